"""Count the papers that an analysis excludes, by cause."""

from collections.abc import Iterator, Mapping

import pandas as pd

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.groups import Quantity, get_quantity_values
from confaudit.analysis.disclosure.suppression import format_public_count
from confaudit.analysis.findings import Exclusion, Omission
from confaudit.analysis.paper_table import get_paper_table
from confaudit.venue.model import Venue


def report_exclusions(
    context: Context, analysis: str, reasons: Mapping[str, pd.Series], subject: str = "", *, scope: str = ""
) -> Iterator[Omission]:
    """Yield at most one omission, which counts each paper under the first mask in `reasons` that has it."""
    counts, excluded_mask = [], False
    for reason, mask in reasons.items():
        if count := int((mask & ~pd.Series(excluded_mask, mask.index)).sum()):
            counts.append(f"{format_public_count(count, context.min_group_size)} {reason}")
        excluded_mask = mask | excluded_mask
    if counts:
        exclusion = Exclusion("; ".join(counts), subject, scope)
        yield Omission.from_exclusion(context.venue.name, analysis, exclusion)


def find_rate_exclusions(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Return masks of the papers in `table` that no acceptance rate includes, by reason."""
    return _find_undecided_papers(table) | {"withdrawn with no review": ~table["counted"]}


def find_quantity_exclusions(venue: Venue, quantity: Quantity) -> dict[str, pd.Series]:
    """Return masks of the papers that have no value of `quantity`, by reason."""
    if quantity == "acceptance":
        return find_rate_exclusions(get_paper_table(venue))
    reason = "with no review" if quantity == "score" else "with no citation count"
    return {reason: pd.Series(get_quantity_values(venue, quantity), venue.paper_ids).isna()}


def find_model_exclusions(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Return masks of the papers in `table` that no area-chair model includes, by reason."""
    reasons = {"withdrawn": table["outcome"] == "withdrawn", "with no review": table["reviews"] == 0}
    return _find_undecided_papers(table) | reasons


def _find_undecided_papers(table: pd.DataFrame) -> dict[str, pd.Series]:
    return {"with no decision": table["outcome"].isna(), "desk-rejected": table["outcome"] == "desk_reject"}
