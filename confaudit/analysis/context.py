"""The input of every analysis, and the record that declares an analysis and its requirements."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from confaudit.analysis.findings import MIN_GROUP_SIZE, Finding, Omission
from confaudit.experiment.freeze import Freeze
from confaudit.experiment.storage import Experiment
from confaudit.experiment.verification import Verification
from confaudit.venue.model import Venue


@dataclass(frozen=True)
class Context:
    venue: Venue
    """Higher scores are better here and in `freeze`: with `lower_is_better`, `load_context` negates them.

    An analysis multiplies by `venue.config.score_sign` to report a score level on the scale of the files.
    """
    experiment: Experiment | None = None
    freeze: Freeze | None = None
    verifications: tuple[Verification, ...] = ()
    unreadable: tuple[str, ...] = ()
    """What the account that fetched the venue could not read, wholly or in part, such as `papers`."""
    seed: int = 0
    """Only recorded in the provenance: no analysis uses a random stream."""
    confidential: bool = False
    cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def min_group_size(self) -> int:
        """The fewest papers or people that a figure may describe in this edition."""
        return 1 if self.confidential else MIN_GROUP_SIZE


@dataclass(frozen=True)
class Analysis:
    name: str
    """The `analysis` of its main findings."""
    run: Callable[[Context], Iterable[Finding | Omission]]
    find_missing_data: Callable[[Context], str | None]
    """One sentence that names the missing data, or None. `check` calls it, so it computes no statistic."""
    is_applicable: Callable[[Context], bool] = lambda _: True
    """False where no data could enable it, so that the report need not mention it."""
