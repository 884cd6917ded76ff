"""Select and read the overall score, initial score and confidence fields of a review form."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.files.venue_builder import VenueBuilder
from confaudit.platforms.score_stages import combine_stages, find_stage_fields
from confaudit.spreadsheet.cells import format_cell, normalize_header
from confaudit.spreadsheet.numbers import parse_score
from confaudit.venue.column_parsers import factorize_cells, parse_column
from confaudit.venue.headers import abbreviate_header

# These also match the abbreviations in HotCRP's `scores` file, such as OveMer and RevExp.
_OVERALL = re.compile(r"(?i)overall|merit|recommend|rating|score|evaluation|final|verdict|^ove|mer$|rec$")
_CONFIDENCE = re.compile(r"(?i)confiden(?!tial)|^(rev\W?)?con$")
_EXPERTISE = re.compile(r"(?i)expertise|familiar|^(rev\W?)?exp$")
_MAX_LABEL_LENGTH = 400


def has_scores(cells: pd.Series, *, parse_cell: Callable[[object], float] = parse_score) -> bool:
    """Whether `parse_cell` accepts at least half of the non-blank `cells`. The others are reported later."""
    codes, unique_cells = factorize_cells(cells)
    signs = [_classify_cell(cell, parse_cell) for cell in unique_cells]
    return 1 in signs and np.array([*signs, 0])[codes].sum() >= 0


def _classify_cell(cell: object, parse_cell: Callable[[object], float]) -> int:
    """Return 1 for a score, -1 for other text and 0 for a blank cell."""
    if isinstance(cell, str) and len(cell) > _MAX_LABEL_LENGTH:
        return -1
    if not format_cell(cell):
        return 0
    try:
        parse_cell(cell)
    except ValueError:
        return -1
    return 1


@dataclass(frozen=True)
class FormScores:
    columns: dict[str, pd.Series]
    """The cells of `score`, and `initial_score` and `confidence` if the form has them."""
    score_fields: list[str]
    """The fields that `score` comes from, earliest stage first."""


def read_form_scores(
    fields: Collection[str], read_field: Callable[[str], pd.Series], source: str, builder: VenueBuilder
) -> FormScores:
    """Select among `fields`, and call `read_field` for the cells of each selected one."""

    @cache
    def parse_field(name: str) -> pd.Series:
        return parse_column(read_field(name), "score", source)

    score_field = _select_score_field(fields, source, builder)
    stage_fields = find_stage_fields(score_field, fields)
    stage_fields = stage_fields[: stage_fields.index(score_field) + 1]
    descriptions = [f"the score is {score_field!r}"]
    if len(stage_fields) == 1:
        columns = {"score": read_field(score_field)}
    elif (scores := combine_stages(list(map(parse_field, stage_fields)))) is not None:
        columns = {"score": scores, "initial_score": parse_field(stage_fields[0])}
        descriptions.append(f"the initial score is {stage_fields[0]!r} (a blank score means unchanged)")
    elif builder.score_field:
        builder.add_note(source, f"{stage_fields[0]!r} is on another scale, so it is not the initial score.")
        columns, stage_fields = {"score": read_field(score_field)}, [score_field]
    else:
        raise _build_selection_error(score_field, fields, source)
    if confidence_field := _select_confidence_field(fields, source, builder):
        columns["confidence"] = read_field(confidence_field)
        descriptions.append(f"the confidence is {confidence_field!r}")
    builder.add_note(source, " and ".join(descriptions) + ".")
    return FormScores(columns, stage_fields)


def _select_score_field(fields: Collection[str], source: str, builder: VenueBuilder) -> str:
    if not fields:
        raise ConfauditError(f"{source} has no field with scores. Export the reviews with their scores.")
    if builder.score_field:
        return _find_field(builder.score_field, fields, source, "--score")
    candidates = [
        name
        for name in fields
        if _OVERALL.search(name) and not _CONFIDENCE.search(name) and not _EXPERTISE.search(name)
    ]
    if candidates and set(candidates) <= set(stage_fields := find_stage_fields(candidates[0], fields)):
        return stage_fields[-1]
    raise _build_selection_error((candidates or list(fields))[0], fields, source)


def _build_selection_error(example: str, fields: Collection[str], source: str) -> ConfauditError:
    return ConfauditError(
        f"{source}: cannot infer which field is the overall score. Choose one with --score, as in "
        f'--score "{example}". {_format_field_list(fields)}'
    )


def _select_confidence_field(fields: Collection[str], source: str, builder: VenueBuilder) -> str | None:
    if builder.confidence_field:
        return _find_field(builder.confidence_field, fields, source, "--confidence")
    candidates = list(filter(_CONFIDENCE.search, fields)) or list(filter(_EXPERTISE.search, fields))
    if len(candidates) > 1:
        names = format_truncated_list(map(repr, candidates))
        builder.add_note(source, f"{names} could be the confidence; choose with --confidence.")
    return candidates[0] if len(candidates) == 1 else None


def _format_field_list(fields: Collection[str]) -> str:
    return "\n  ".join(["The fields with scores are:", *fields])


def _find_field(query: str, fields: Collection[str], source: str, option: str) -> str:
    """Match `query` to one field: by full name, then by whole words such as `Q3`, then by abbreviation."""
    key, abbreviation = normalize_header(query), abbreviate_header(query)
    word_pattern = re.compile(rf"(?<!\w){re.escape(query.strip())}(?!\w)", re.IGNORECASE)
    for matches in (
        [name for name in fields if normalize_header(name) == key],
        [name for name in fields if word_pattern.search(name)],
        [name for name in fields if normalize_header(name) == abbreviation or abbreviate_header(name) == key],
    ):
        if len(matches) == 1:
            return matches[0]
    raise ConfauditError(f"{source}: {option} {query!r} must match one field. {_format_field_list(fields)}")
