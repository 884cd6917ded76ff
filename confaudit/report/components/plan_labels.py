"""Descriptions of a plan's design, tests and property rules, for the report and the pre-registration."""

from confaudit.report.components.formatting import format_decimal, format_list, quote_name
from confaudit.venue.config import Property

DESIGN_DESCRIPTIONS = frozendict(
    balanced="The assignment of papers is kept. Reviewers are put into arms by one random pick among many "
    "allocations that each split every paper's reviewers as evenly as they can.",
    paired="Pairs of reviewers are assigned to papers, and a coin in each pair decides who sees the authors.",
    random="Reviewers are split into arms at random, and assigned at random within each arm.",
)
TEST_LABELS = frozendict(
    all_reviews="All-reviews test, on scores",
    all_reviews_votes="All-reviews test, on votes to accept",
    disagreement="Disagreement test",
)
BIDDING_LABELS = frozendict(
    blind="Blind: when checked before the draw, reviewers could not see the authors",
    not_blind="Not blind: reviewers could see the authors when they bid",
    unverified="Not verified: no check has shown that authors were hidden during bidding",
)
_AUTHOR_SCOPES = frozendict(
    any="at least one author",
    all="every author",
    majority="most authors",
    first="the first author",
    last="the last author",
)
# The values of any other column could identify a person or a paper, so a rule does not list them.
_CATEGORY_COLUMNS = ("gender", "country", "institution", "domain", "rank", "track", "topics")


def describe_design(design: str | None) -> str:
    if design is None:
        return "Not declared. The experiment was run elsewhere, so its tests cannot show cause."
    return f"{design.capitalize()}. {DESIGN_DESCRIPTIONS[design]}"


def describe_vote_threshold(accept_score: float | None, *, lower_is_better: bool = False) -> str:
    if accept_score is None:
        return "No threshold is set, so only a review that gives its own recommendation has a vote"
    return (
        f"A score of {format_decimal(accept_score)} or {'less' if lower_is_better else 'more'}, unless the "
        "review gives its own recommendation"
    )


def describe_rule(rule: Property) -> str:
    """Return `rule` as a clause that is safe to publish."""
    if rule.one_of is None:
        bounds = {"at least": rule.at_least, "at most": rule.at_most}
        condition = (
            " and ".join(f"{k} {format_decimal(v)}" for k, v in bounds.items() if v is not None) or "yes"
        )
    elif rule.one_of and rule.column.strip().lower() in _CATEGORY_COLUMNS:
        condition = format_list((quote_name(str(value)) for value in rule.one_of), "or")
    else:
        condition = "on a list set by the chairs"
    scope = _AUTHOR_SCOPES[rule.author] if rule.author else "the paper"
    return f"For {scope}, {quote_name(rule.column)} is {condition}"
