"""Load a job's input: a venue directory, or a Venue made from DataFrames."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from confaudit.analysis.context import Context
from confaudit.errors import raise_errors
from confaudit.experiment.freeze import read_freeze
from confaudit.experiment.storage import read_experiment
from confaudit.experiment.verification import read_verifications
from confaudit.platforms.openreview.settings import read_last_pull
from confaudit.venue.model import Venue
from confaudit.venue.repeated_reviews import exclude_repeated_reviews, find_repeated_rows
from confaudit.venue.schema import TABLES
from confaudit.venue.score_direction import find_direction_error
from confaudit.venue.storage.directory import read_venue

type VenueSource = Venue | str | Path

# Bids, affinities and conflicts can be a hundred times larger, and no analysis reads them.
AUDITED_TABLES = ("papers", "reviews", "authors", "institutions", "reviewers", "assignments")


def load_venue(source: VenueSource, tables: Iterable[str] = TABLES) -> Venue:
    """Return the venue without its repeated review rows. Raise if they cannot be told from other reviews."""
    venue = source if isinstance(source, Venue) else read_venue(source, tables)
    venue, error_message = exclude_repeated_reviews(venue)
    raise_errors(filter(None, [error_message]))
    return venue


def load_context(
    source: VenueSource, tables: Iterable[str] = AUDITED_TABLES, *, seed: int = 0, confidential: bool = False
) -> Context:
    """Return the input of the analyses, in which higher scores are better. Raise if they clearly are not."""
    venue = load_venue(source, tables)
    raise_errors(filter(None, [find_direction_error(venue)]))
    if venue.config.lower_is_better and venue.has_data("reviews"):
        venue = venue.replace_reviews(_negate_scores(venue.reviews))
    if isinstance(source, Venue):
        return Context(venue, seed=seed, confidential=confidential)
    venue_directory = Path(source)
    freeze = read_freeze(venue_directory)
    if freeze and (repeats := find_repeated_rows(freeze.reviews).certain).size:
        freeze = replace(freeze, reviews=freeze.reviews.drop(index=repeats).reset_index(drop=True))
    if freeze and venue.config.lower_is_better:
        freeze = replace(freeze, reviews=_negate_scores(freeze.reviews))
    return Context(
        venue,
        experiment=read_experiment(venue_directory),
        freeze=freeze,
        verifications=read_verifications(venue_directory),
        unreadable=tuple(pull.unreadable) if (pull := read_last_pull(venue_directory)) else (),
        seed=seed,
        confidential=confidential,
    )


def _negate_scores(reviews: pd.DataFrame) -> pd.DataFrame:
    return reviews.assign(
        **{name: 0 - reviews[name] for name in ("score", "initial_score") if name in reviews}
    )
