"""Pair the fields of a review form that ask for one score before and after discussion."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import pandas as pd


class Stage(IntEnum):
    INITIAL = 0
    UNMARKED = 1
    FINAL = 2


# The three-letter forms are HotCRP's abbreviations, as in IniMer and PosRebMer.
_EVENT = r" ?(the )?(rebuttal|reb|discussion|dis|(author )?response|res)"
_STAGE_PATTERNS = frozendict(
    {
        Stage.INITIAL: re.compile(rf"\b(initial|ini|preliminary|original|(pre|before){_EVENT})\b"),
        Stage.FINAL: re.compile(rf"\b(final|fin|updated|revised|(post|pos|after){_EVENT})\b"),
    }
)
_OVERALL_WORDS = frozenset(("overall", "ove"))
_SCORE_WORDS = frozenset(("rating", "score", "merit", "recommendation", "evaluation", "assessment"))
_MIN_REVIEW_COUNT = 20


@dataclass(frozen=True)
class _FieldName:
    stage: Stage
    words: frozenset[str]
    """Without the stage, `overall` and a question number."""
    has_overall: bool


@cache
def _parse_field_name(name: str) -> _FieldName:
    text = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
    text = re.sub(r"^q\d+\b", "", text)
    stages = [stage for stage, pattern in _STAGE_PATTERNS.items() if pattern.search(text)]
    stage = stages[0] if len(stages) == 1 else Stage.UNMARKED
    words = frozenset((_STAGE_PATTERNS[stage].sub("", text) if len(stages) == 1 else text).split())
    return _FieldName(stage, words - _OVERALL_WORDS, bool(words & _OVERALL_WORDS))


def _is_same_question(left: _FieldName, right: _FieldName) -> bool:
    if Stage.UNMARKED not in (left.stage, right.stage) and left.words | right.words <= _SCORE_WORDS:
        return True
    if left.words and right.words:
        return left.words == right.words
    return left.has_overall and right.has_overall


def get_stage(name: str) -> Stage:
    return _parse_field_name(name).stage


def find_stage_fields(name: str, fields: Iterable[str]) -> list[str]:
    """Return `name` and the `fields` that ask the same question at another stage, earliest first.

    A stage with several such fields is ambiguous, and is omitted.
    """
    parsed_name = _parse_field_name(name)
    names_by_stage = {parsed_name.stage: [name]}
    for field in fields:
        parsed = _parse_field_name(field)
        if parsed.stage != parsed_name.stage and _is_same_question(parsed_name, parsed):
            names_by_stage.setdefault(parsed.stage, []).append(field)
    return [names[0] for _, names in sorted(names_by_stage.items()) if len(names) == 1]


def combine_stages(scores: Sequence[pd.Series]) -> pd.Series | None:
    """Return each review's latest score in `scores`, which is in stage order: a blank means unchanged.

    Return None if the latest scores are evidently on another scale than the first.
    """
    initial = latest = scores[0]
    for stage_scores in scores[1:]:
        latest = stage_scores.fillna(latest)
    if initial.count() >= _MIN_REVIEW_COUNT and (margin := (initial.max() - initial.min()) / 2):
        is_in_range = initial.min() - margin <= latest.min() and latest.max() <= initial.max() + margin
        if not is_in_range or (latest - initial).abs().mean() > initial.std():
            return None
    return latest
