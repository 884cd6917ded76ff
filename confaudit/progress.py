"""Progress bars on standard error, shown only if it is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_active_displays: list[Progress] = []


@contextmanager
def show_progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar, indeterminate if `total` is None, and yield a function that advances it.

    Nested calls share the display of the outermost one.
    """
    if not sys.stderr.isatty():
        yield lambda steps: None
        return
    with ExitStack() as cleanup:
        if not _active_displays:
            _active_displays.append(cleanup.enter_context(_create_display()))
            cleanup.callback(_active_displays.clear)
        display = _active_displays[0]
        task = display.add_task(label, total=total)
        cleanup.callback(display.remove_task, task)
        yield lambda steps: display.advance(task, steps)


def _create_display() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    console = Console(stderr=True)
    return Progress(*columns, TimeElapsedColumn(), console=console, transient=True, redirect_stdout=False)
