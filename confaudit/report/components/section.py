"""The record that every report section fills, and the specification that builds it from findings."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from confaudit.analysis.findings import Finding
from confaudit.report.components.charts import Chart
from confaudit.report.components.table import Table


@dataclass(frozen=True)
class Facts:
    entries: Mapping[str, str]


type Block = str | Facts | Chart | Table
type Records = Sequence[Mapping[str, object]]


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    description: str
    blocks: Sequence[Block]
    """Sentences, facts, charts and tables, in the order of reading."""
    method: str
    data: Mapping[str, Records] = field(default_factory=dict)
    """The rows of each CSV file to offer, by the file's stem."""
    too_few: Sequence[str] = ()
    """What could not be estimated, and why."""
    confidential: bool = False
    shows_all_tables: bool = False


@dataclass(frozen=True)
class FindingSet:
    """Findings of one venue. `select` and `find` skip those with the verdict `too_few`."""

    all_findings: Sequence[Finding]

    def select(self, *analyses: str) -> list[Finding]:
        return [f for f in self.all_findings if f.analysis in analyses and f.verdict != "too_few"]

    def find(self, analysis: str, subject: str | None = None) -> Finding | None:
        return next((f for f in self.select(analysis) if subject in (None, f.subject)), None)


@dataclass(frozen=True)
class SectionSpec:
    """How to build a section from the findings of `analyses`."""

    name: str
    title: str
    analyses: Sequence[str]
    description: str
    build_blocks: Callable[[FindingSet], Iterable[Block]]
    method: str
    confidential: bool = False
    shows_all_tables: bool = False
    """Whether the terminal shows every table, and not only the first."""
