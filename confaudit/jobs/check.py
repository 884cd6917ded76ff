"""Validate a venue: list its contents, its errors, and the analyses that its data allows."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.experiment.dataset import get_submitted_reviews
from confaudit.analysis.registry import ANALYSES
from confaudit.errors import collect_errors, format_truncated_list
from confaudit.experiment.delivery import is_delivered
from confaudit.experiment.freeze import read_freeze
from confaudit.experiment.storage import Experiment, read_experiment
from confaudit.experiment.verification import read_verifications
from confaudit.jobs.load import VenueSource
from confaudit.platforms.files.uploads import describe_unlisted_replacements, select_single_blind_pairs
from confaudit.venue.column_parsers import format_row_numbers
from confaudit.venue.config import Config
from confaudit.venue.consistency import find_inconsistencies, find_unknown_ids
from confaudit.venue.decisions import classify_decision
from confaudit.venue.model import NormalizedTable, Venue
from confaudit.venue.properties import evaluate_rule
from confaudit.venue.repeated_reviews import exclude_repeated_reviews
from confaudit.venue.schema import TABLES
from confaudit.venue.score_direction import find_direction_error
from confaudit.venue.storage.directory import (
    TABLE_SUFFIXES,
    find_table_file,
    open_venue_directory,
    read_config,
    read_table,
)


@dataclass(frozen=True)
class CheckResult:
    """Confidential: it names rows, papers and people, and counts groups of any size."""

    name: str
    problems: tuple[str, ...]
    """The errors. Each names the file, the row and the next step."""
    notes: tuple[str, ...]
    """Ignored rows and files, ineffective settings, and the state of the experiment."""
    tables: pd.DataFrame = field(repr=False)
    """By table: file, rows, columns."""
    decisions: pd.DataFrame = field(repr=False)
    """By label: outcome, papers."""
    properties: pd.DataFrame = field(repr=False)
    """By property: yes, no, unknown."""
    analyses: dict[str, str | None] = field(repr=False)
    """The missing data of each analysis; None for one that can run. Empty while there are problems."""

    @property
    def ok(self) -> bool:
        return not self.problems


def check(venue: VenueSource) -> CheckResult:
    """Validate a venue directory or a Venue. Its errors are returned in `problems`, not raised."""
    problems: list[str] = []
    if isinstance(venue, Venue):
        context, has_property_tables, notes = Context(venue), True, []
    else:
        venue_directory = open_venue_directory(venue)
        venue, has_property_tables = _read_valid_tables(venue_directory, problems)
        context = Context(
            venue,
            _call_collecting_errors(lambda: read_experiment(venue_directory), problems),
            _call_collecting_errors(lambda: read_freeze(venue_directory), problems),
            _call_collecting_errors(lambda: read_verifications(venue_directory), problems) or (),
        )
        notes = list(_describe_ignored_files(venue_directory))
    venue, repeat_error = exclude_repeated_reviews(context.venue)
    context = replace(context, venue=venue)
    problems += find_inconsistencies(venue)
    problems += filter(None, [repeat_error, find_direction_error(venue)])
    _call_collecting_errors(lambda: venue.outcomes, problems)
    # A rule about a file that could not be read would only repeat that file's problem, misleadingly.
    properties = _count_properties(venue, problems if has_property_tables else [])
    if context.experiment:
        notes += _describe_experiment(context, context.experiment, problems)
    missing_data = (
        None
        if problems
        else _call_collecting_errors(
            lambda: {a.name: a.find_missing_data(context) for a in ANALYSES}, problems
        )
    )
    return CheckResult(
        venue.name,
        tuple(dict.fromkeys(problems)),
        (*_describe_excluded_rows(venue), *_describe_ineffective_settings(venue, properties), *notes),
        _describe_tables(venue),
        _count_decisions(venue),
        properties,
        missing_data or {},
    )


def _call_collecting_errors[Result](step: Callable[[], Result], problems: list[str]) -> Result | None:
    with collect_errors(problems):
        try:
            return step()
        except OSError as error:
            problems.append(
                f"{error.filename}: {error.strerror}. Restore the file, or check its permissions."
            )
    return None


def _read_valid_tables(venue_directory: Path, problems: list[str]) -> tuple[Venue, bool]:
    """Return a venue of the readable tables, and whether it has every table that properties depend on."""

    def read_optional_table(name: str) -> NormalizedTable | None:
        path = find_table_file(venue_directory, TABLES[name])
        return read_table(path, TABLES[name]) if path else None

    config = _call_collecting_errors(partial(read_config, venue_directory), problems)
    tables, unreadable = {}, set()
    for name in TABLES:
        problem_count = len(problems)
        if table := _call_collecting_errors(partial(read_optional_table, name), problems):
            tables[name] = table
        elif len(problems) > problem_count:
            unreadable.add(name)
    if not tables and not unreadable:
        problems.append(
            f"{venue_directory} has no venue table. Add papers.csv, or run `confaudit import` or `pull`."
        )
    if config is None and "papers" in tables:  # its own decision labels may be in the unreadable config
        frame, origin = tables["papers"]
        tables["papers"] = frame.drop(columns="decision", errors="ignore"), origin
    venue = Venue.create_unchecked(config or Config(name=venue_directory.resolve().name), tables)
    return venue, not unreadable & {"papers", "authors", "institutions"}


def _describe_ignored_files(venue_directory: Path) -> Iterator[str]:
    for path in sorted(venue_directory.iterdir()):
        stem, suffix = path.stem.casefold(), path.suffix.casefold()
        similar_names = get_close_matches(stem.partition(".")[0], TABLES, n=1, cutoff=0.75)
        is_table_file = stem in TABLES and suffix in TABLE_SUFFIXES
        if similar_names and not is_table_file and path.is_file() and not re.search(r"\.before-\d", stem):
            yield (
                f"{path} is not read. If it is the {similar_names[0]} table, name it "
                f"{TABLES[similar_names[0]].filename}."
            )


def _describe_excluded_rows(venue: Venue) -> Iterator[str]:
    for name in venue.table_names:
        origin = venue.origins[name]
        row_lists = filter(None, (origin.excluded_rows, origin.repeated_rows))
        for sentence, rows in zip(origin.exclusion_notes, row_lists, strict=True):
            yield f"{sentence} See {format_row_numbers(rows)}."
    for name in ("bids", "affinities", "conflicts"):
        for column in ("paper", "reviewer"):
            if unknown := find_unknown_ids(venue, name, column):
                yield (
                    f"{venue.origins[name].source}: the rows of {column} {format_truncated_list(unknown)} "
                    f"play no part, as {column}s.csv has no such {column}."
                )


def _describe_ineffective_settings(venue: Venue, properties: pd.DataFrame) -> Iterator[str]:
    """Describe valid settings that leave nothing to compare, before `randomize` stores them in the plan."""
    for name, yes, no, unknown in properties.itertuples():
        if not (yes and no):
            advice = "A blank cell is unknown, not no." if unknown else "Check its rule."
            yield f"No paper is a {'no' if yes else 'yes'} for {name!r}, so nothing is compared. {advice}"
    threshold, sign, scores = venue.config.accept_score, venue.config.score_sign, venue.reviews["score"]
    if venue.has_data("reviews", "recommend"):
        return
    if threshold is None and len(properties) and scores.empty:
        yield "accept_score is not set. An experiment tests votes only if it is set before the draw."
    elif threshold is not None and (sign * scores >= sign * threshold).nunique() == 1:
        boundary = "highest" if venue.config.lower_is_better else "lowest"
        yield (
            f"accept_score is {threshold:g}, but the scores run from {scores.min():g} to {scores.max():g}, "
            f"so every review votes the same way. Set it to your form's {boundary} score for acceptance."
        )


def _describe_tables(venue: Venue) -> pd.DataFrame:
    frames = {name: getattr(venue, name) for name in venue.table_names}
    rows = [
        (Path(venue.origins[name].source).name, len(frame), list(frame)) for name, frame in frames.items()
    ]
    return pd.DataFrame(rows, pd.Index(frames, name="table"), ["file", "rows", "columns"])


def _count_decisions(venue: Venue) -> pd.DataFrame:
    counts = venue.papers.get("decision", pd.Series(dtype="str")).value_counts()
    outcomes = [
        _call_collecting_errors(partial(classify_decision, text, venue.config.decisions), [])
        for text in counts.index
    ]
    return pd.DataFrame({"outcome": pd.Series(outcomes, counts.index, "str"), "papers": counts})


def _count_properties(venue: Venue, problems: list[str]) -> pd.DataFrame:
    config = venue.config
    counts = {}
    for name in (*config.properties, *config.terms, *config.numbers):
        values = _call_collecting_errors(partial(evaluate_rule, venue, name, config.rules[name]), problems)
        if values is not None and name in config.properties:
            counts[name] = (int(values.sum()), int((~values).sum()), int(values.isna().sum()))
    return pd.DataFrame(counts.values(), pd.Index(counts, name="property"), ["yes", "no", "unknown"])


def _describe_experiment(context: Context, experiment: Experiment, problems: list[str]) -> Iterator[str]:
    _call_collecting_errors(partial(select_single_blind_pairs, experiment.assignments, experiment), problems)
    arms = experiment.arms.value_counts()
    frozen = (
        f"frozen as of {context.freeze.stamp.as_of:%Y-%m-%d %H:%M} UTC" if context.freeze else "not frozen"
    )
    delivered = is_delivered(experiment, get_submitted_reviews(context), context.venue).sum()
    yield (
        f"Experiment: {experiment.plan.design} design, {arms.get('SB', 0):,} SB and {arms.get('DB', 0):,} DB "
        f"reviewers, {len(experiment.planned_pairs):,} planned reviews, of which {delivered:,} are in. "
        f"The reviews are {frozen}."
    )
    yield from describe_unlisted_replacements(context.venue, experiment)
