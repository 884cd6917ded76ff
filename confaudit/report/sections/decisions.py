"""The sections on area chairs' decisions: boosts, goodness of fit and leniency."""

from collections.abc import Iterable, Iterator, Sequence

from confaudit.analysis.decisions.details import BoostDetails, FitDetails, LeniencyDetails, ModelTermDetails
from confaudit.analysis.findings import Finding
from confaudit.analysis.initial_scores import MIN_REVIEW_RELIABILITY
from confaudit.report.components.charts import Forest, Lines, Point
from confaudit.report.components.estimates import (
    LabelFunction,
    build_estimate_blocks,
    build_estimate_table,
    build_row,
    create_labeler,
    format_subject,
)
from confaudit.report.components.formatting import format_list, quote_name, replace_underscores
from confaudit.report.components.section import Block, FindingSet, SectionSpec
from confaudit.report.components.statements import (
    StatementTemplate,
    describe_finding,
    describe_findings,
    format_finding_interval,
)
from confaudit.report.components.table import IntervalColumn, NumberColumn, PValueColumn, Table, TextColumn
from confaudit.report.components.track_labels import is_within_tracks, qualify_template
from confaudit.report.components.units import NUMBER, POINTS, SHARE


def _format_terms(findings: Sequence[Finding]) -> str:
    if len(findings) > 3:
        return f"any of {len(findings)} terms"
    return format_list((_format_term(finding.get_details(ModelTermDetails)) for finding in findings), "or")


def _format_term(details: ModelTermDetails) -> str:
    suffix = (
        ""
        if details.model == details.term
        else f" in the model {quote_name(replace_underscores(details.model))}"
    )
    return (
        f"{'one unit more of ' if details.numeric else ''}{quote_name(replace_underscores(details.term))}"
        f"{suffix}"
    )


BOOST_TEMPLATE = StatementTemplate(
    POINTS,
    "decisions on {subjects} differ from others with the same scores",
    "in decisions, {subjects} fared as if their mean were {amount} {direction}",
    ("better", "worse"),
)
NOISE_BAND_LABEL = "what noise in the scores could produce"
_TERM_TEMPLATE = StatementTemplate(
    POINTS,
    "decisions differ with {subjects}",
    "with {subjects}, papers fared as if their mean were {amount} {direction}",
    ("better", "worse"),
    describe_subjects=_format_terms,
    subject_noun="terms",
)
_LENIENCY_TEMPLATE = StatementTemplate(
    NUMBER,
    "area chairs differ in the score that they require",
    "the score that area chairs require varies among them, or their areas, with a standard deviation of "
    "{amount} score points",
    effect_noun="a standard deviation",
)
_RELIABILITY_SENTENCES = frozendict(
    initial_scores="The noise bound uses the reliability of the scores from before any discussion.",
    final_scores="The noise bound uses the reliability of the final scores, which is low enough to need no "
    "allowance for discussion.",
    floor="Discussion makes final scores look more reliable than they are, and the earlier scores are not "
    f"known. So the noise bound assumes a reliability of {MIN_REVIEW_RELIABILITY} for one review, the mean "
    "in published studies.",
)


def _describe_reliability(records: Iterable[BoostDetails | LeniencyDetails]) -> Iterator[str]:
    sources = {record.reliability_source for record in records}
    if sources >= {"floor", "final_scores"}:
        yield f"{_RELIABILITY_SENTENCES['floor']} Where the measured reliability is lower, it uses that."
    else:
        yield from (sentence for source, sentence in _RELIABILITY_SENTENCES.items() if source in sources)


def _format_term_label(finding: Finding) -> str:
    """Return the subject, without the name of a model that is named after the term."""
    details = finding.get_details(ModelTermDetails)
    return replace_underscores(details.term if details.model == details.term else finding.subject)


def _build_boost_blocks(
    title: str, boosts: Sequence[Finding], header: str, label: LabelFunction
) -> Iterator[Block]:
    bounds = [finding.get_details(BoostDetails).noise_bound for finding in boosts]
    rows = [build_row(finding, label(finding), bound) for finding, bound in zip(boosts, bounds, strict=True)]
    yield Forest(title, "Boost, in score points", rows, POINTS, reference=0, band_label=NOISE_BAND_LABEL)
    headers, columns = (header, "Boost", "Papers"), [NumberColumn("Noise bound", bounds, POINTS)]
    yield build_estimate_table(title, boosts, POINTS, headers=headers, label=label, extra_columns=columns)
    yield from _describe_reliability(finding.get_details(BoostDetails) for finding in boosts)


def _build_bias_blocks(findings: FindingSet) -> Iterator[Block]:
    boosts = findings.select("ac_bias")
    yield from describe_findings(boosts, qualify_template(BOOST_TEMPLATE, boosts))
    yield from _build_boost_blocks("Boost at the same mean score", boosts, "Property", format_subject)


def _build_model_blocks(findings: FindingSet) -> Iterator[Block]:
    boosts = findings.select("ac_model")
    # Summarize binary and numeric terms separately: a boost per unit is not comparable with a binary boost.
    for is_numeric in (False, True):
        comparable_boosts = [f for f in boosts if f.get_details(ModelTermDetails).numeric == is_numeric]
        yield from describe_findings(comparable_boosts, qualify_template(_TERM_TEMPLATE, boosts))
    title = "Boost for each term of each model"
    yield from _build_boost_blocks(title, boosts, "Model and term", _format_term_label)
    scopes = {d.model: _format_scope(d) for d in (f.get_details(ModelTermDetails) for f in boosts)}
    columns = [
        TextColumn("Model", list(map(replace_underscores, scopes))),
        TextColumn("Data", list(scopes.values())),
    ]
    yield Table("What each model is fitted to", columns)


def _format_scope(details: ModelTermDetails) -> str:
    parts = ["One row for each paper" + ("" if details.rows == "paper" else f" and {details.rows}")]
    if details.withdrawn == "rejected":
        parts.append("withdrawn papers count as rejected")
    parts += (f"only papers with {quote_name(replace_underscores(name))}" for name in details.within)
    parts += (f"only papers without {quote_name(replace_underscores(name))}" for name in details.without)
    return "; ".join(parts)


def _build_fit_blocks(findings: FindingSet) -> Iterator[Block]:
    accuracies = findings.select("ac_fit")
    fits = [finding.get_details(FitDetails) for finding in accuracies]
    if score_only := findings.find("ac_fit", "score_only"):
        baseline = SHARE(score_only.get_details(FitDetails).baseline)
        subject = "Within tracks, the" if is_within_tracks([score_only]) else "The"
        yield (
            f"{subject} mean score alone predicts {SHARE(score_only.estimate)} of decisions"
            f"{format_finding_interval(score_only, SHARE)}; always guessing the commoner decision would get "
            f"{baseline}."
        )
    yield from build_estimate_blocks(
        "Decisions predicted on held-out papers",
        accuracies,
        SHARE,
        "Share predicted correctly",
        headers=("Model", "Accuracy", "Papers"),
        label=lambda f: "Mean score alone" if f.subject == "score_only" else replace_underscores(f.subject),
        extra_columns=[
            NumberColumn("By guessing", [fit.baseline for fit in fits], SHARE),
            PValueColumn("Fit p", [f.hosmer_lemeshow.p_value if f.hosmer_lemeshow else None for f in fits]),
        ],
    )
    if score_only and (points := score_only.get_details(FitDetails).calibration):
        title = "Predicted against actual acceptance"
        yield Lines(
            title,
            "Chance predicted from the mean score",
            "Share accepted",
            {"Papers": [Point(p.predicted, p.estimate, p.ci_low, p.ci_high) for p in points]},
            SHARE,
            SHARE,
            caption="Where the model fits, the points lie on the dashed line.",
            diagonal=True,
            axis_range=(0, 1),
        )
        yield Table(
            title,
            [
                NumberColumn("Predicted", [point.predicted for point in points], SHARE),
                NumberColumn("Accepted", [point.estimate for point in points], SHARE),
                IntervalColumn("95% interval", [(point.ci_low, point.ci_high) for point in points], SHARE),
                NumberColumn("Papers", [point.n for point in points]),
            ],
        )


def _build_leniency_blocks(findings: FindingSet) -> Iterator[Block]:
    spreads = findings.select("ac_leniency")
    yield from (
        describe_finding(finding, qualify_template(_LENIENCY_TEMPLATE, spreads)) for finding in spreads
    )
    yield from build_estimate_blocks(
        "Spread among area chairs",
        spreads,
        NUMBER,
        "Standard deviation, in score points",
        headers=("Measure", "Estimate", "Papers"),
        label=create_labeler({"spread": "Score required"}),
        extra_columns=[
            NumberColumn("Area chairs", [f.get_details(LeniencyDetails).area_chairs for f in spreads])
        ],
        axis_range=(0,),
    )
    yield from _describe_reliability(finding.get_details(LeniencyDetails) for finding in spreads)


AREA_CHAIRS_SECTION = SectionSpec(
    "area-chairs",
    "Do equal scores get equal decisions?",
    ("ac_bias",),
    "The boost is how many points of mean score a property was worth when decisions were made. An area "
    "chair who reads the paper sees quality that noisy scores miss, which alone can produce a boost: the "
    "shaded range.",
    _build_bias_blocks,
    "Logistic regression of acceptance on mean score and the property (after Tran et al., 2020), without "
    "withdrawn and desk-rejected papers. The boost is the ratio of the two coefficients, with a "
    "delta-method interval, and p-values are adjusted by Holm's method. A significant boost is an "
    "association only if it clears the whole range from zero to the noise bound; otherwise it is "
    "explainable. It must also clear the bound that results if the group's scores have their own "
    "reliability. If there are tracks, each has its own intercept, the bound is computed within tracks, "
    "and points are those of the largest track. Nothing here was randomized.",
)
MODELS_SECTION = SectionSpec(
    "models",
    "Decisions, with several factors at once",
    ("ac_model",),
    "Each term's boost, with the mean score and the model's other terms held equal.",
    _build_model_blocks,
    "One logistic regression a model, read as in the section on equal scores. Holm's method adjusts over "
    "all the terms of all the models. For a term that is a number, the boost is for one unit of it.",
)
FIT_SECTION = SectionSpec(
    "fit",
    "How closely do decisions follow scores?",
    ("ac_fit",),
    "A check on the models of decisions: how often they predict the decision on papers that they have not "
    "seen.",
    _build_fit_blocks,
    "Accuracy is measured on 30% of the papers, chosen by a hash of their ids and held out of the fit. If "
    "there are tracks, each has its own intercept. Fit p is that of the Hosmer-Lemeshow test: a small "
    "value means that the model's curve fits poorly, so read its boosts with care.",
)
LENIENCY_SECTION = SectionSpec(
    "leniency",
    "Do area chairs set the same bar?",
    ("ac_leniency",),
    "How much the score needed for acceptance varies from one area chair to another.",
    _build_leniency_blocks,
    "The spread among area chairs beyond what chance would give, in score points. Area chairs handle "
    "different subjects, so a spread may belong to the areas as much as to the people. If there are "
    "tracks, area chairs are compared within them.",
)
