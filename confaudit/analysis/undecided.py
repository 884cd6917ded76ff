"""How far a venue's decisions have progressed, according to its published acceptance rate."""

from dataclasses import dataclass

from msgspec import UNSET

from confaudit.analysis.findings import Finding
from confaudit.analysis.groups.details import AcceptanceDetails

MAX_UNDECIDED_SHARE = 0.1
"""With a larger share of the papers undecided, every figure on decisions is provisional."""


@dataclass(frozen=True)
class DecisionProgress:
    decided_count: int
    undecided_count: int | None
    """None if the small-group rule withholds it."""

    @property
    def paper_count(self) -> int:
        """The total, without the undecided papers if their count is withheld."""
        return self.decided_count + (self.undecided_count or 0)

    @property
    def is_provisional(self) -> bool:
        return (self.undecided_count or 0) > MAX_UNDECIDED_SHARE * self.paper_count


def get_decision_progress(finding: Finding) -> DecisionProgress | None:
    """Return the counts if `finding` is the acceptance rate of all papers, and some paper is undecided."""
    if (finding.analysis, finding.subject) != ("acceptance_rate", "all") or finding.verdict == "too_few":
        return None
    undecided_count = finding.get_details(AcceptanceDetails).undecided
    return None if undecided_count is UNSET else DecisionProgress(finding.n or 0, undecided_count)
