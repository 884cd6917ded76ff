"""The first screen: what we found, how sure we are, and what to do.

`state` reads the audit once. Every sentence and chart is derived from that state alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from confaudit.analysis.findings import Audit
from confaudit.report.components.charts import Forest
from confaudit.report.summary.actions import recommend_actions
from confaudit.report.summary.certainty import describe_certainty
from confaudit.report.summary.forests import build_forests
from confaudit.report.summary.headline import build_headline
from confaudit.report.summary.results import describe_results
from confaudit.report.summary.state import build_state


@dataclass(frozen=True)
class Summary:
    """The summary of the latest venue."""

    title: str
    headline: str
    answers: dict[str, Sequence[str]]
    """Sentences, under the question that they answer."""
    forests: Sequence[Forest]


def build_summary(audit: Audit) -> Summary:
    state = build_state(audit)
    first, *later = state.venue_names
    answers: dict[str, Sequence[str]] = {
        "What we found": describe_results(state),
        "How sure we are": describe_certainty(state),
        "What to do": recommend_actions(state),
    }
    title = f"{first} to {later[-1]}" if later else first
    return Summary(title, build_headline(state), answers, build_forests(state))
