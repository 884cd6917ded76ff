"""Every analysis of an audit, in the order of the report.

A lambda wraps each function, because reading a lazy name imports its module, and `check` runs none.
"""

from collections.abc import Iterator
from functools import partial

from confaudit.analysis.context import Analysis, Context
from confaudit.analysis.findings import Finding, Omission
from confaudit.analysis.requirements import (
    GAP_REQUIREMENTS,
    combine_requirements,
    create_column_requirement,
    find_missing_confidential_option,
    find_missing_dates,
    find_missing_decisions,
    find_missing_experiment,
    find_missing_freeze,
    find_missing_models,
    find_missing_properties,
    find_missing_ranks,
    find_missing_review_data,
    find_missing_topics,
    find_missing_verifications,
    is_live,
)
lazy from confaudit.analysis.decisions.chair_leniency import analyze_chair_leniency
lazy from confaudit.analysis.decisions.goodness_of_fit import analyze_model_fit
lazy from confaudit.analysis.decisions.models import analyze_chair_models, analyze_property_boosts
lazy from confaudit.analysis.experiment.protocol import analyze_experiment, summarize_verifications
lazy from confaudit.analysis.groups.gaps import analyze_gaps, analyze_representation
lazy from confaudit.analysis.groups.rank_score import analyze_rank_score
lazy from confaudit.analysis.groups.rates import analyze_acceptance_rates, analyze_by_group
lazy from confaudit.analysis.reviews.agreement import analyze_agreement
lazy from confaudit.analysis.reviews.calibrated_papers import analyze_paper_scores
lazy from confaudit.analysis.reviews.calibration import analyze_calibration
lazy from confaudit.analysis.reviews.missing_reviews import analyze_missing_reviews
lazy from confaudit.analysis.reviews.reproducibility import analyze_reproducibility
lazy from confaudit.analysis.reviews.score_changes import analyze_score_changes
lazy from confaudit.analysis.reviews.score_distribution import analyze_score_distribution
lazy from confaudit.analysis.reviews.score_impact import analyze_score_impact

_DECIDED = combine_requirements(find_missing_decisions, find_missing_review_data)

EXPERIMENT_ANALYSES = (
    Analysis("experiment", lambda context: analyze_experiment(context), find_missing_experiment),
    Analysis(
        "verification",
        lambda context: summarize_verifications(context),
        find_missing_verifications,
        is_applicable=is_live,
    ),
)
DECISION_ANALYSES = (
    Analysis("acceptance_rate", lambda context: analyze_acceptance_rates(context), find_missing_decisions),
    Analysis(
        "ac_bias",
        lambda context: analyze_property_boosts(context),
        combine_requirements(_DECIDED, find_missing_properties),
    ),
    Analysis(
        "ac_model",
        lambda context: analyze_chair_models(context),
        combine_requirements(_DECIDED, find_missing_models),
    ),
    Analysis("ac_fit", lambda context: analyze_model_fit(context), _DECIDED),
    Analysis(
        "ac_leniency",
        lambda context: analyze_chair_leniency(context),
        combine_requirements(_DECIDED, create_column_requirement("papers", "area_chair")),
    ),
    Analysis("representation", lambda context: analyze_representation(context), find_missing_properties),
    *(
        Analysis(name, partial(lambda name, context: analyze_gaps(context, name), name), lacks)
        for name, lacks in GAP_REQUIREMENTS.items()
    ),
    Analysis(
        "rank_score",
        lambda context: analyze_rank_score(context),
        combine_requirements(find_missing_review_data, find_missing_ranks),
    ),
    Analysis(
        "acceptance_by_track",
        lambda context: analyze_by_group(context, "acceptance", "track"),
        combine_requirements(find_missing_decisions, create_column_requirement("papers", "track")),
    ),
    Analysis(
        "acceptance_by_topic",
        lambda context: analyze_by_group(context, "acceptance", "topic"),
        combine_requirements(find_missing_decisions, find_missing_topics),
    ),
    Analysis(
        "acceptance_by_time_online",
        lambda context: analyze_by_group(context, "acceptance", "time_online"),
        combine_requirements(find_missing_decisions, find_missing_dates),
    ),
    Analysis(
        "score_by_time_online",
        lambda context: analyze_by_group(context, "score", "time_online"),
        combine_requirements(find_missing_review_data, find_missing_dates),
    ),
)
REVIEW_ANALYSES = (
    Analysis(
        "reproducibility",
        lambda context: analyze_reproducibility(context),
        combine_requirements(find_missing_review_data, find_missing_decisions),
    ),
    Analysis("agreement", lambda context: analyze_agreement(context), find_missing_review_data),
    Analysis(
        "score_distribution", lambda context: analyze_score_distribution(context), find_missing_review_data
    ),
    Analysis(
        "score_impact",
        lambda context: analyze_score_impact(context),
        combine_requirements(find_missing_review_data, create_column_requirement("papers", "citations")),
    ),
    Analysis(
        "calibration",
        lambda context: analyze_calibration(context),
        combine_requirements(find_missing_review_data, create_column_requirement("reviews", "reviewer")),
    ),
    Analysis("missing_reviews", lambda context: analyze_missing_reviews(context), find_missing_review_data),
    Analysis(
        "score_changes",
        lambda context: analyze_score_changes(context),
        combine_requirements(find_missing_review_data, find_missing_freeze),
    ),
    Analysis("paper_scores", lambda context: analyze_paper_scores(context), find_missing_confidential_option),
)
ANALYSES = (*EXPERIMENT_ANALYSES, *DECISION_ANALYSES, *REVIEW_ANALYSES)


def run_analysis(analysis: Analysis, context: Context) -> Iterator[Finding | Omission]:
    """The analysis's results, or one omission that says which data would enable it."""
    if not analysis.is_applicable(context):
        return
    if reason := analysis.find_missing_data(context):
        yield Omission(context.venue.name, analysis.name, reason)
    else:
        yield from analysis.run(context)
