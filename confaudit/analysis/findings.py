"""The records that every analysis returns, and that the terminal, JSON and HTML show."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

import msgspec
import numpy as np
import pandas as pd

type Verdict = Literal["bias", "association", "explainable", "inconclusive", "too_few"]

MIN_GROUP_SIZE = 5
"""The default edition gives no figure for a group of fewer papers or people than this."""


def convert_to_json_types(value: Any) -> Any:
    """Convert `value` recursively to JSON types. NaN, infinity and `pd.NA` become None."""
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): convert_to_json_types(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [convert_to_json_types(item) for item in value]
    if isinstance(value, np.generic):
        return convert_to_json_types(value.item())
    return None if value is pd.NA else value


class Details(msgspec.Struct, frozen=True, kw_only=True):
    """Base of the records behind `Finding.details`. A field is a JSON key; an `UNSET` field is omitted.

    `Finding.details` itself is a plain dict, because users' programs and templates index it.
    """

    def to_dict(self) -> dict[str, Any]:
        return msgspec.to_builtins(self, enc_hook=lambda value: value.tolist())


class CommonDetails(Details, frozen=True, kw_only=True):
    """The keys that have one meaning in the findings of every analysis."""

    alpha: float | msgspec.UnsetType = msgspec.UNSET
    """The significance level, where the analysis states one."""
    reason: str | msgspec.UnsetType = msgspec.UNSET
    """Why the verdict is `too_few` or `explainable`."""
    withheld: bool | msgspec.UnsetType = msgspec.UNSET
    """True if the small-group rule suppressed the figure."""


@dataclass(frozen=True)
class Finding:
    """One result. Fields that don't apply are None; a `too_few` finding says why in `details["reason"]`."""

    venue: str
    analysis: str
    subject: str
    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    n: int | None = None
    verdict: Verdict | None = None
    details: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        vars(self).update({name: convert_to_json_types(value) for name, value in vars(self).items()})

    def get_details[Record: Details](self, record_type: type[Record]) -> Record:
        """Validate `details` as `record_type`, ignoring the keys that it does not declare."""
        return msgspec.convert(self.details, record_type)


def create_too_few_finding(venue: str, analysis: str, subject: str, reason: str) -> Finding:
    return Finding(
        venue, analysis, subject, verdict="too_few", details=CommonDetails(reason=reason).to_dict()
    )


@dataclass(frozen=True)
class Exclusion:
    """Rows that an analysis did not use."""

    row_count: str
    """The count and cause as the edition may publish them, such as `fewer than 5 papers with no review`."""
    subject: str = ""
    """The property, model or chart that lacks the rows; empty for the whole analysis."""
    scope: str = ""
    """The words before `subject`, such as `every figure on`."""

    def format_sentence(self) -> str:
        target = " ".join(filter(None, (self.scope, self.subject)))
        return f"Left out of {target}: {self.row_count}." if target else f"Left out: {self.row_count}."


@dataclass(frozen=True)
class Omission:
    """An analysis that could not run, or rows that were left out, and why. It names no paper or person."""

    venue: str
    what: str
    """The analysis, or the file whose rows were left out."""
    reason: str
    """One sentence. For an analysis that could not run, it names the column that would enable it."""
    exclusion: Exclusion | None = field(default=None, repr=False, compare=False)
    """The parts of `reason`, if it counts rows. The report merges exclusions that differ only in subject."""

    @classmethod
    def from_exclusion(cls, venue: str, what: str, exclusion: Exclusion) -> Omission:
        return cls(venue, what, exclusion.format_sentence(), exclusion)


@dataclass(frozen=True)
class Provenance:
    version: str
    seed: int
    inputs: Mapping[str, Mapping[str, str]]
    """The SHA-256 of each file, by venue and file name."""
    properties: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """What each property means, by venue and name."""
    libraries: Mapping[str, str] = field(default_factory=dict)
    """The versions of Python and of the libraries that compute the findings."""


@dataclass(frozen=True)
class Audit:
    """The result of `test` or `audit`."""

    findings: tuple[Finding, ...]
    left_out: tuple[Omission, ...]
    provenance: Provenance
    confidential: bool = False
    notes: tuple[str, ...] = ()
    """Statements to show above the findings, such as the planted truth of a simulated venue."""

    def tidy(self) -> pd.DataFrame:
        """The findings as a table, one row each."""
        return pd.DataFrame(map(asdict, self.findings), columns=[item.name for item in fields(Finding)])

    def find(self, analysis: str, subject: str, venue: str | None = None) -> Finding:
        """The finding with this analysis and subject; of several venues, the last unless one is named."""
        for finding in reversed(self.findings):
            if (finding.analysis, finding.subject) == (analysis, subject) and venue in (None, finding.venue):
                return finding
        raise KeyError(f"no {analysis!r} finding about {subject!r}")
