"""The page that chairs publish at the draw, before any review exists."""

from typing import Any

import pandas as pd

from confaudit.analysis.disclosure.suppression import select_publishable_groups
from confaudit.analysis.findings import MIN_GROUP_SIZE
from confaudit.experiment.plan import Plan
from confaudit.report.components import plan_labels
from confaudit.report.components.formatting import format_percent, format_timestamp, replace_underscores
from confaudit.report.components.table import Column, NumberColumn, Table, TextColumn
from confaudit.report.components.units import COUNT
from confaudit.report.rendering import render_page


def render_preregistration(
    plan: Plan, digest: str, power_sentence: str | None, *, lower_is_better: bool = False
) -> str:
    """Return the page as HTML. The template gets no seed, arm, reviewer or paper, so it cannot show one."""
    facts = {
        "Fixed on": format_timestamp(plan.created),
        "Papers": _format_public_count(len(plan.assignments)),
        "Reviewers": _format_public_count(len(plan.single_blind) + len(plan.double_blind)),
        "Design": plan_labels.describe_design(plan.design),
        "Bidding": plan_labels.BIDDING_LABELS[plan.bidding],
        "Planned test": plan_labels.TEST_LABELS[plan.analysis],
        "A vote to accept": plan_labels.describe_vote_threshold(
            plan.accept_score, lower_is_better=lower_is_better
        ),
        "Significance level": f"{format_percent(plan.alpha)}, two-sided, for all the properties together",
    }
    return render_page(
        "preregistration.html",
        kicker="Pre-registration of a peer-review experiment",
        title=plan.venue,
        facts=facts,
        properties=_build_property_table(plan),
        digest=digest,
        power_sentence=power_sentence,
    )


def _build_property_table(plan: Plan) -> Table:
    """List each property's rule, and its two counts unless they reveal a small group by subtraction."""
    papers, names = pd.Index(list(plan.assignments)), list(plan.properties)
    masks = {("", "all"): papers.notna()}
    for name, planned in plan.properties.items():
        masks |= {(name, "yes"): papers.isin(planned.yes), (name, "no"): papers.isin(planned.no)}
    publishable_keys = set(select_publishable_groups(masks, MIN_GROUP_SIZE))
    public_names = [name for name in names if {(name, "yes"), (name, "no")} <= publishable_keys]
    counts = {key: int(mask.sum()) for key, mask in masks.items() if key[0] in public_names}
    columns: list[Column[Any]] = [
        TextColumn(
            "Property",
            [replace_underscores(name) + (" (primary)" if name == names[0] else "") for name in names],
        ),
        TextColumn("Rule", [plan_labels.describe_rule(planned.rule) for planned in plan.properties.values()]),
        NumberColumn("Yes", [counts.get((name, "yes")) for name in names]),
        NumberColumn("No", [counts.get((name, "no")) for name in names]),
    ]
    note = f"A dash is a count withheld because a group of fewer than {MIN_GROUP_SIZE} papers would follow."
    return Table("Properties to be tested", columns, "" if public_names == names else note)


def _format_public_count(count: int) -> str:
    return COUNT(count) if count >= MIN_GROUP_SIZE else f"Fewer than {MIN_GROUP_SIZE}"
