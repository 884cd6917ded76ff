"""The data requirements of the analyses. Each returns a sentence that names the missing data, or None."""

from collections.abc import Callable

from confaudit.analysis.context import Context
from confaudit.analysis.disclosure.groups import has_ranks
from confaudit.analysis.experiment.dataset import find_outstanding_reviews, get_submitted_reviews
from confaudit.venue.config import CONFIG_FILE, Model
from confaudit.venue.model import Venue
from confaudit.venue.properties import evaluate_rule
from confaudit.venue.topics import has_topics

type Requirement = Callable[[Context], str | None]


def find_missing_review_data(context: Context) -> str | None:
    return (
        None
        if context.venue.has_data("reviews")
        else "Add reviews.csv, with the columns `paper` and `score`."
    )


def find_missing_decisions(context: Context) -> str | None:
    """Withdrawals alone, or early rejections with the other papers undecided, do not count as decisions."""
    outcomes = context.venue.outcomes
    kinds = {"accept", "reject"}.intersection(outcomes.unique())
    if not kinds:
        return "Fill in the `decision` column of papers.csv: no paper is accepted or rejected yet."
    if "papers" in context.unreadable and "reject" not in kinds:
        return "The account that pulled this venue sees no rejected paper. Pull it again as a program chair."
    if len(kinds) == 1 and outcomes.isna().any():
        missing = "rejected" if "accept" in kinds else "accepted"
        return f"Fill in the rest of the `decision` column of papers.csv: no paper is {missing} yet."
    return None


def find_missing_properties(context: Context) -> str | None:
    if context.venue.config.properties:
        return None
    return f"Name a group of papers under [properties] in {CONFIG_FILE}."


def create_column_requirement(table: str, column: str) -> Requirement:
    reason = f"Add the column `{column}` to {table}.csv."
    return lambda context: None if context.venue.has_data(table, column) else reason


def combine_requirements(*requirements: Requirement) -> Requirement:
    """A requirement that returns the message of the first unmet one in `requirements`."""
    return lambda context: next(filter(None, (check(context) for check in requirements)), None)


def find_missing_topics(context: Context) -> str | None:
    return (
        None if has_topics(context.venue) else "Add the column `topics`, `title` or `abstract` to papers.csv."
    )


GAP_REQUIREMENTS = {
    "acceptance_gap": combine_requirements(find_missing_properties, find_missing_decisions),
    "topic_adjusted_gap": combine_requirements(
        find_missing_properties, find_missing_decisions, find_missing_topics
    ),
    "score_gap": combine_requirements(find_missing_properties, find_missing_review_data),
    "citation_gap": combine_requirements(
        find_missing_properties, create_column_requirement("papers", "citations")
    ),
}
"""The gaps are one family of tests, so the correction depends on which of them can run."""


def get_audited_models(venue: Venue) -> dict[str, Model]:
    """The config's models; without any, those on reputation and preprints that the data allows."""
    if venue.config.models:
        return venue.config.models
    models = {}
    if venue.has_data("authors", "position", "citations", "publications"):
        models["reputation"] = Model(("last_author_reputation",))
    if not find_missing_dates(Context(venue)):
        models["preprint"] = Model(("preprint",))
    return models


def find_missing_dates(context: Context) -> str | None:
    venue = context.venue
    if venue.has_data("papers", "first_online") and not (
        venue.config.deadline or venue.has_data("papers", "submitted")
    ):
        return f"Add the column `submitted` to papers.csv, or set `deadline` in {CONFIG_FILE}."
    return create_column_requirement("papers", "first_online")(context)


def find_missing_models(context: Context) -> str | None:
    venue = context.venue
    # A term that names no column is a config error, which `check` should report too.
    for name in dict.fromkeys(
        n for m in venue.config.models.values() for n in (*m.terms, *m.within, *m.without)
    ):
        if name not in venue.config.properties:
            evaluate_rule(venue, name, venue.config.rules[name])
    if get_audited_models(venue):
        return None
    return (
        f"Set [models] in {CONFIG_FILE}, or add `first_online` to papers.csv, or `position`, `citations` and "
        "`publications` to authors.csv."
    )


def find_missing_ranks(context: Context) -> str | None:
    if has_ranks(context.venue):
        return None
    return "Add the column `rank` to institutions.csv, and `institution` to authors.csv."


def find_missing_freeze(context: Context) -> str | None:
    if context.freeze or context.venue.has_data("reviews", "initial_score"):
        return None
    return (
        "Run `confaudit freeze` once the reviews are in, before discussion, or add the column "
        "`initial_score` to reviews.csv."
    )


def find_missing_confidential_option(context: Context) -> str | None:
    return (
        find_missing_review_data(context)
        if context.confidential
        else "Pass --confidential: it lists single papers."
    )


def find_missing_experiment(context: Context) -> str | None:
    reviews = get_submitted_reviews(context)
    filled_columns = reviews.columns[reviews.notna().any()]
    if context.experiment is None and reviews.empty:
        return "Draw arms with `confaudit randomize`, before any review exists."
    if context.experiment is None and "arm" not in filled_columns:
        return (
            "The reviews have no arms. If an experiment was run, add an arm column (SB or DB) to reviews.csv."
        )
    if reviews.empty:
        return "The experiment has no reviews yet. Add reviews.csv or, on OpenReview, run `confaudit freeze`."
    if "reviewer" not in filled_columns:
        return "Add a reviewer column to reviews.csv."
    if context.experiment is None and not context.venue.config.properties:
        return "Add a [properties.NAME] section to confaudit.toml."
    return find_outstanding_reviews(context, context.experiment) if context.experiment else None


def find_missing_verifications(context: Context) -> str | None:
    return None if context.verifications else "Run `confaudit verify` on a venue pulled from OpenReview."


def is_live(context: Context) -> bool:
    return bool(context.verifications or context.venue.config.platform)
