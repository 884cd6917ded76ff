"""The parameter types, arguments, options and note output that several commands share."""

from collections.abc import Callable, Iterable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from confaudit.platforms.registry import PLATFORMS
lazy from confaudit.platforms.openreview.client.login import Login

DIRECTORY_PATH = click.Path(file_okay=False, path_type=Path)
_FILE_PATH = click.Path(dir_okay=False, path_type=Path)

venue_directory_argument = click.argument("venue_directory", metavar="DIR", type=DIRECTORY_PATH)
platform_argument = click.argument("platform", type=click.Choice(PLATFORMS, case_sensitive=False))
apply_option = click.option("--apply", is_flag=True, help="Make the change. Without it, this is a preview.")
# Each command passes its own help text.
seed_option = partial(click.option, "--seed", type=click.IntRange(0), default=0)
output_directory_option = partial(click.option, "--out", type=DIRECTORY_PATH, metavar="DIR")
html_output_option = partial(click.option, "--out", type=_FILE_PATH, metavar="FILE.html")

# The keyword arguments of `click.option`, by `Login` field.
_LOGIN_OPTIONS = frozendict[str, dict[str, Any]](
    baseurl={"metavar": "URL", "help": "The API's address, if not the last pull's or OpenReview's own."},
    v1_baseurl={"metavar": "URL", "help": "API v1's address, on a server that is not OpenReview's."},
    username={"metavar": "EMAIL", "help": "The account, if not OPENREVIEW_USERNAME or the last one."},
    as_venue={"is_flag": True, "help": "Act as the venue, to include your own submissions."},
    timeout={
        "type": click.FloatRange(0, 86_400, min_open=True),
        "default": 180,
        "metavar": "SECONDS",
        "help": "How long to wait for an answer before trying again.",
    },
)


def add_login_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the login options to `command`, which receives their values as one `login` argument."""

    @wraps(command)
    def run_with_login(**options: Any) -> None:
        login = Login(**{name: options.pop(name) for name in _LOGIN_OPTIONS})
        command(login=login, **options)

    decorated_command: Callable[..., None] = run_with_login
    for name, settings in reversed(_LOGIN_OPTIONS.items()):
        decorated_command = click.option(f"--{name.replace('_', '-')}", **settings)(decorated_command)
    return decorated_command


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(note, err=True)
