"""Consistency checks between the tables of a venue."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from confaudit.errors import format_truncated_list
from confaudit.spreadsheet.numbers import normalize_integer_text
from confaudit.venue.tables import VenueTables

PAPER_DEPENDENT_TABLES = ("reviews", "authors", "forced", "assignments")
"""Their papers must be in papers.csv. The other tables may also refer to papers that have been removed."""


def find_inconsistencies(venue: VenueTables) -> Iterator[str]:
    for table in PAPER_DEPENDENT_TABLES:
        if unknown := find_unknown_ids(venue, table, "paper"):
            yield (
                f"{_format_id_location(venue, table, 'paper', unknown[0])}: {venue.origins['papers'].source} "
                f"has no paper {format_truncated_list(map(repr, unknown))}. Add it there, or correct the id."
            )
    for table in ("bids", "affinities", "conflicts"):
        yield from _find_reformatted_id(venue, table, "paper")
    for table in ("bids", "conflicts"):
        yield from _find_reformatted_id(venue, table, "reviewer")
    yield from _find_duplicate_paper(venue)
    yield from _find_reviewers_in_both_arms(venue)


def find_unknown_ids(venue: VenueTables, table: str, column: str) -> list[str]:
    """Return the ids in `column` of `table` that are not in papers.csv, or in a non-empty reviewers.csv."""
    ids, valid_ids = getattr(venue, table)[column], getattr(venue, f"{column}s")[column]
    if ids.empty or (column == "reviewer" and valid_ids.empty):
        return []
    texts = np.asarray(ids.array)
    if column == "paper":  # Rows are sorted by paper, so duplicates are adjacent and need no hashing.
        texts = texts[np.append(True, texts[1:] != texts[:-1])]
    uniques = pd.Index(pd.unique(texts), dtype="str").dropna()
    return uniques[pd.Index(valid_ids).get_indexer(uniques) < 0].tolist()


def _format_id_location(venue: VenueTables, table: str, column: str, value: str) -> str:
    origin = venue.origins[table]
    return f"{origin.source}, row {origin.rows[getattr(venue, table)[column] == value].min()}"


def _normalize_id(text: str) -> str:
    return normalize_integer_text(text).casefold().lstrip("0")


def _find_reformatted_id(venue: VenueTables, table: str, column: str) -> Iterator[str]:
    """A spreadsheet converts 007 to 7. Treating those as different ids would silently drop a conflict."""
    if not (unknown := find_unknown_ids(venue, table, column)):
        return
    valid_ids = {_normalize_id(text): text for text in getattr(venue, f"{column}s")[column].tolist()}
    if text := next((text for text in unknown if _normalize_id(text) in valid_ids), None):
        yield (
            f"{_format_id_location(venue, table, column, text)}: {column} {text!r} is not in "
            f"{venue.origins[f'{column}s'].source}, but {valid_ids[_normalize_id(text)]!r} is. Ids are "
            "compared as text: write them identically in every file."
        )


def _find_duplicate_paper(venue: VenueTables) -> Iterator[str]:
    for text in venue.paper_ids.tolist():
        normalized = text if text.isascii() and text.isalnum() else normalize_integer_text(text)
        if normalized != text and normalized in venue.paper_ids:
            yield f"Papers {normalized!r} and {text!r} look like one id. Write it identically in every file."
            return


def _find_reviewers_in_both_arms(venue: VenueTables) -> Iterator[str]:
    if not venue.has_data("reviews", "reviewer", "arm"):
        return
    reviewers = venue.reviews[["reviewer", "arm"]].dropna().drop_duplicates()["reviewer"]
    if len(duplicates := reviewers[reviewers.duplicated()]):
        yield (
            f"{venue.origins['reviews'].format_location(duplicates.index[0])}: reviewer "
            f"{format_truncated_list(duplicates)} is in both arms. All reviews by one reviewer must have "
            "the same arm; correct the arm column."
        )
