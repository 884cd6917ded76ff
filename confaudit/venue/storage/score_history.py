"""Merge the reviews table, and keep each review's earliest score as `initial_score`.

The stored base has extra columns for this: each review's `_State`, and hashes of its score field's name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np
import pandas as pd

from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.spreadsheet.cells import normalize_header
from confaudit.venue.headers import abbreviate_header
from confaudit.venue.storage.merge import MergeResult, get_hashes, hash_cells, merge_table

_INITIAL = "initial_score"
_STATE, _FIELD, _ABBREVIATION = "\tstate", "\tscore field", "\tabbreviated score field"
_MIN_REVIEW_COUNT = 20


class _State(IntEnum):
    UNKNOWN = 0
    """The chair added the review, or the base has no state column."""
    PENDING = 1
    """First seen before any decision, and unchanged since."""
    FINAL = 2
    """First seen after a decision."""
    RECORDED = 3
    """An update wrote its `initial_score`. If that is now blank, the chair erased it."""


@dataclass(frozen=True, kw_only=True)
class ScoreSource:
    """The circumstances of an update's scores."""

    field_by_paper: Mapping[str, str]
    """The name of the form's field that has each paper's earliest scores, where it is known."""
    had_decisions: bool
    """Whether any paper was accepted or rejected before this update."""
    has_decisions: bool
    """Whether any paper is accepted or rejected before or in this update."""

    @property
    def first_state(self) -> int:
        return _State.FINAL if self.has_decisions else _State.PENDING


@dataclass(frozen=True)
class ReviewsMerge:
    result: MergeResult
    recorded_count: int
    """The number of earlier scores that this update copied to `initial_score`."""
    cleared_rows: IndexArray
    """The local rows whose `initial_score` was removed, because it answered another question."""


def build_first_base(remote: pd.DataFrame, source: ScoreSource) -> pd.DataFrame:
    """Return the base for a directory that has no reviews yet."""
    has_initial = ~np.isnan(_take_scores(remote, _INITIAL, np.arange(len(remote))))
    states = np.where(has_initial, _State.RECORDED, source.first_state).astype(np.uint64)
    return hash_cells(_drop_initial(remote)).join(_hash_fields(remote, source)).assign(**{_STATE: states})


def merge_reviews(
    base: pd.DataFrame, local: pd.DataFrame, remote: pd.DataFrame, source: ScoreSource, *, complete: bool
) -> ReviewsMerge:
    """Merge as `merge_table` does, but take `initial_score` from `local`, else `remote`, else the history.

    The history is used once a score that was first seen before any decision changes. Every such review then
    gets its `local` score, and each later one its first score.
    """
    result = merge_table("reviews", base, _drop_initial(local), _drop_initial(remote), complete=complete)
    local_rows, remote_rows, base_rows = result.local_rows, result.remote_rows, result.base_rows
    old_scores, scores = _take_scores(local, "score", local_rows), result.frame["score"].to_numpy()
    initial_scores = _take_scores(local, _INITIAL, local_rows)
    had_initial = not np.isnan(initial_scores).all()
    states = get_hashes(base, _STATE, base_rows).astype(np.intp)
    states[states == _State.UNKNOWN] = _State.FINAL if source.had_decisions or had_initial else _State.PENDING

    fields = _hash_fields(remote, source)
    is_changed = (local_rows >= 0) & (scores != old_scores)
    is_other_question = _is_other_question(base, fields, result, is_changed)
    is_cleared = is_other_question & (states == _State.RECORDED) & ~np.isnan(initial_scores)
    is_new = (local_rows < 0) | is_other_question
    initial_scores[is_cleared] = np.nan
    states[is_new] = source.first_state

    def fill_blanks(mask: BoolArray, values: FloatArray) -> int:
        mask = mask & np.isnan(initial_scores) & ~np.isnan(values)
        initial_scores[mask], states[mask] = values[mask], _State.RECORDED
        return int(mask.sum())

    has_changes = bool((is_changed & ~is_new & (states == _State.PENDING)).any())
    fill_blanks(states != _State.RECORDED, _take_scores(remote, _INITIAL, remote_rows))
    recorded_count = fill_blanks(has_changes & ~is_new & (states == _State.PENDING), old_scores)
    if _INITIAL not in remote and not np.isnan(initial_scores).all():
        fill_blanks((local_rows < 0) & (states == _State.PENDING), scores)

    history = {name: get_hashes(result.next_base, name).copy() for name in (_STATE, _FIELD, _ABBREVIATION)}
    has_base = result.next_base_rows >= 0
    history[_STATE][result.next_base_rows[has_base]] = states[has_base]
    for name, hashes in fields.items():
        np.copyto(history[str(name)][: len(remote)], hashes.to_numpy(), where=hashes.to_numpy() != 0)
    frame = result.frame
    if not np.isnan(initial_scores).all() or (_INITIAL in local and not had_initial):
        frame = frame.assign(**{_INITIAL: initial_scores})
    has_initial = ~np.isnan(_take_scores(local, _INITIAL, result.dropped_rows))
    result = replace(
        result,
        frame=frame,
        next_base=result.next_base.assign(**history),
        dropped_edited_rows=np.union1d(result.dropped_edited_rows, result.dropped_rows[has_initial]),
    )
    return ReviewsMerge(result, recorded_count, local_rows[is_cleared])


def _drop_initial(reviews: pd.DataFrame) -> pd.DataFrame:
    return reviews.drop(columns=_INITIAL, errors="ignore")


def _take_scores(reviews: pd.DataFrame, name: str, rows: IndexArray) -> FloatArray:
    """Return column `name` at `rows`; NaN at row -1, and if there is no such column."""
    return np.append(reviews[name], np.nan)[rows] if name in reviews else np.full(len(rows), np.nan)


def _hash_fields(remote: pd.DataFrame, source: ScoreSource) -> pd.DataFrame:
    names = set(source.field_by_paper.values())
    fields = remote["paper"].map(dict(source.field_by_paper))
    keys = {
        _FIELD: fields.map({name: normalize_header(name) for name in names}),
        _ABBREVIATION: fields.map({name: abbreviate_header(name) for name in names}),
    }
    return hash_cells(pd.DataFrame(keys, dtype="str"))


def _is_other_question(
    base: pd.DataFrame, fields: pd.DataFrame, result: MergeResult, is_changed: BoolArray
) -> BoolArray:
    """Mask the merged rows whose score now comes from another field than at the last update."""
    old, old_abbreviation = (get_hashes(base, name, result.base_rows) for name in (_FIELD, _ABBREVIATION))
    new, new_abbreviation = (get_hashes(fields, name, result.remote_rows) for name in (_FIELD, _ABBREVIATION))
    is_updated = (result.base_rows >= 0) & (new != 0)
    is_other = is_updated & (old != 0) & (old != new) & (old != new_abbreviation) & (old_abbreviation != new)
    # If the base does not name the field: discussion changes a minority of scores, another question most.
    is_unnamed = is_updated & (old == 0)
    if is_unnamed.sum() >= _MIN_REVIEW_COUNT and is_changed[is_unnamed].mean() > 0.5:
        is_other |= is_unnamed
    return is_other
