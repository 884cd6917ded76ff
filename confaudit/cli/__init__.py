"""The `confaudit` command. Each subcommand parses, calls one job and prints its result."""

from typing import Any

import click

from confaudit.cli import (
    assign,
    audit,
    check,
    demo,
    export,
    freeze,
    import_files,
    power,
    pull,
    push,
    randomize,
    reveal,
    simulate,
    test,
    verify,
)
from confaudit.errors import ConfauditError
from confaudit.version import __version__

# In the order in which a chair runs them.
COMMANDS = tuple(
    module.command
    for module in (
        *(demo, pull, import_files, check),
        *(power, assign, randomize, export, push),
        *(reveal, verify, freeze),
        *(test, audit, simulate),
    )
)


class CommandGroup(click.Group):
    """Lists the subcommands in workflow order, and prints an input error without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except ConfauditError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            advice = "Check the path and its permissions."
            raise click.ClickException(f"{error.filename}: {error.strerror}. {advice}") from error


@click.group(
    cls=CommandGroup,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(__version__, prog_name="confaudit")
def main() -> None:
    """Find out whether a conference's peer review is fair. Start with `confaudit demo`."""
