"""Serve a seeded venue on this machine, or move one that is being served to a later stage."""

import functools
import os
import threading

import click
import requests

from tests.openreview.standin.api import PASSWORD
from tests.openreview.standin.conference import STAGES, Conference
from tests.openreview.standin.seeded import (
    CHAIR_EMAIL,
    FAMOUS_INSTITUTION,
    VENUE_ID,
    VISITOR_EMAIL,
    format_email,
)
from tests.openreview.standin.server import StandInServer

_EVENT_HANDLERS = frozendict(
    {
        "settle-workflow": Conference.reschedule_workflow,
        "reset-readers": Conference.reset_readers,
        "open-comments": Conference.open_comments,
        "publish": Conference.publish_papers,
    }
)
_PROGRAM_NAME = "python -m tests.openreview.standin"


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--papers", type=click.IntRange(2, 50_000), default=200)
@click.option(
    "--workflow", is_flag=True, help="A workflow venue, with timed steps, instead of a classic one."
)
@click.option("--stage", type=click.Choice(STAGES), default=STAGES[0], help="The stage to start at.")
@click.option(
    "--bias", default=1.0, help=f"What reviewers add when they see an author of {FAMOUS_INSTITUTION}."
)
@click.option("--affinities", type=click.IntRange(0), default=40, help="For each paper.")
@click.option("--seed", default=0)
@click.option("--port", type=click.IntRange(0, 65_535), default=0, help="0 takes a free one.")
@click.option(
    "--send",
    type=click.Choice([*STAGES[1:], *_EVENT_HANDLERS]),
    help="Tell the stand-in on --port to move on.",
)
def main(papers, workflow, stage, bias, affinities, seed, port, send):
    if send:
        return _send_control_request(port, send)
    conference = Conference(
        papers, workflow=workflow, seed=seed, bias=bias, affinities_per_paper=affinities, review_length=2500
    )
    conference.advance_to_stage(stage)
    with StandInServer(conference.site, port=port) as server:
        for name in STAGES:
            server.control_handlers[name] = lambda name=name: conference.advance_to_stage(name).stage
        for name, handler in _EVENT_HANDLERS.items():
            server.control_handlers[name] = functools.partial(handler, conference)
        server.control_handlers["statistics"] = server.pop_statistics
        reviewer_email = format_email(conference.reviewers[0])
        click.echo(
            f"{server.url} serves {VENUE_ID} at the stage {stage!r} "
            f"(process {os.getpid()}; Ctrl-C stops it).\n"
            f"  export OPENREVIEW_USERNAME={CHAIR_EMAIL} OPENREVIEW_PASSWORD='{PASSWORD}'\n"
            f"  confaudit pull {VENUE_ID} --out venue --baseurl {server.url}\n"
            f"Other accounts, with that password: {VISITOR_EMAIL}, {reviewer_email}.\n"
            f"To move on: {_PROGRAM_NAME} --port {server.server_port} --send STAGE\n"
            f"  stages, in order: {', '.join(STAGES[1:])}\n"
            f"  other events: {', '.join(_EVENT_HANDLERS)}"
        )
        threading.Event().wait()


def _send_control_request(port, name):
    if not port:
        raise click.UsageError("--send needs the --port that the stand-in printed.")
    try:
        response = requests.post(f"http://127.0.0.1:{port}/standin/{name}", timeout=600)
    except requests.ConnectionError:
        raise click.ClickException(f"No stand-in is listening on port {port}.") from None
    if not response.ok:
        raise click.ClickException(response.json()["message"])
    click.echo(f"The venue is at the stage {response.json()!r}." if name in STAGES else f"Done: {name}.")


if __name__ == "__main__":
    main(prog_name=_PROGRAM_NAME)
