from pathlib import Path
from typing import Any

import click

from confaudit.cli import assign
from confaudit.cli.options import DIRECTORY_PATH, venue_directory_argument
from confaudit.experiment.designs.registry import DEFAULT_DESIGN, DESIGNS
lazy from confaudit.jobs.randomize import add_latecomers, randomize

_BIDDING_MESSAGES = frozendict(
    blind="Bidding was verified to be blind.",
    not_blind="Bidding was NOT blind: reviewers could see authors' names, and the plan records that. "
    "The test stays valid, but DB reviewers who remember a name make a real bias look smaller.",
    unverified="The plan records that blind bidding was not verified (`verify` does so on OpenReview).",
)
_INFERRED_OPTION_HELP = "`paired` and `random`: by default as in assignments.csv."


@click.command("randomize")
@venue_directory_argument
@click.option(
    "--design",
    type=click.Choice(list(DESIGNS)),
    default=DEFAULT_DESIGN,
    help="`balanced` keeps assignments.csv; the others make their own assignment.",
)
@click.option(
    "--seed", type=click.IntRange(0), help="For rehearsals. By default it comes from the operating system."
)
@click.option(
    "--outcome",
    type=click.Choice(["scores", "votes"]),
    help="What the planned test compares: by default scores for `balanced`, else votes.",
)
@click.option("--alpha", type=float, default=0.05, help="The chance of a false alarm that the plan allows.")
@click.option(
    "--like",
    type=DIRECTORY_PATH,
    metavar="DIR",
    help="Last year's venue, whose noise the power estimate assumes.",
)
@assign.reviews_per_paper_option(type=click.IntRange(2), help=_INFERRED_OPTION_HELP)
@assign.max_papers_option(help=_INFERRED_OPTION_HELP)
@assign.min_papers_option(help="`paired` and `random`: as for `assign`.")
@assign.bid_weight_option(help="`paired`: as for `assign`.")
@assign.affinity_weight_option(help="`paired`: as for `assign`.")
@click.option(
    "--dry-run", is_flag=True, help="Show what the plan would fix, and its power, but write nothing."
)
@click.option(
    "--add",
    multiple=True,
    metavar="REVIEWER",
    help="After the draw: give a latecomer an arm by a coin. Repeat for several.",
)
def command(venue_directory: Path, add: tuple[str, ...], **options: Any) -> None:
    """Put reviewers into SB and DB arms, and fix the plan.

    Example: confaudit randomize venue
    """
    if add and options["dry_run"]:
        raise click.UsageError("--add cannot be combined with --dry-run: a latecomer's arm is drawn once.")
    if add:
        for reviewer, arm in add_latecomers(venue_directory, add).itertuples(index=False):
            click.echo(f"{reviewer} joins the {arm} arm.")
        return
    result = randomize(venue_directory, **options)
    plan, paper_count = result.plan, sum(result.splits.values())
    properties = (f"{name} ({len(p.yes):,} yes, {len(p.no):,} no)" for name, p in plan.properties.items())
    splits = (f"{count:,} with {split} ({count / paper_count:.0%})" for split, count in result.splits.items())
    click.echo(f"Planned test: {plan.test.replace('_', '-')}, on {plan.outcome}, at alpha {plan.alpha:g}.")
    click.echo(f"Properties, the primary one first: {', '.join(properties)}.")
    if plan.accept_score is None:
        click.echo("accept_score is not set, so tests on votes will need a recommend column in reviews.csv.")
    click.echo(
        f"Arms: {len(plan.single_blind):,} SB and {len(plan.double_blind):,} DB reviewers, "
        f"{result.reserve_count:,} of them reserves."
    )
    click.echo(f"Papers by SB+DB reviewers: {', '.join(splits)}.")
    click.echo(_BIDDING_MESSAGES[plan.bidding])
    click.echo(result.power)
    if result.preregistration is None:
        click.echo("This was a dry run: nothing was written, and the real draw will differ.", err=True)
        return
    click.echo(f"Plan digest (SHA-256): {result.digest}")
    click.echo(f"Publish the digest, or {result.preregistration}, before reviewing starts.", err=True)
    click.echo("Back up the experiment folder, and keep the rest of it secret.", err=True)
    if options["seed"] is not None:
        warning = "Whoever knows or guesses this seed can work out the arms. Leave it out for a real draw."
        click.echo(warning, err=True)
