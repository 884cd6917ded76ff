"""The sections on scores, citations, calibration, missing reviews, score changes and single papers."""

import heapq
from collections.abc import Iterator, Sequence

from confaudit.analysis.disclosure.bin_details import HistogramBin, MeanBin
from confaudit.analysis.initial_scores import MIN_REVIEW_RELIABILITY
from confaudit.analysis.reviews import details
from confaudit.report.components.charts import Forest, Row
from confaudit.report.components.estimates import build_bin_blocks, build_estimate_blocks, create_labeler
from confaudit.report.components.section import Block, FindingSet, SectionSpec
from confaudit.report.components.statements import (
    StatementTemplate,
    describe_finding,
    format_finding_interval,
)
from confaudit.report.components.table import EstimateColumn, NumberColumn, Table, TextColumn
from confaudit.report.components.units import COUNT, NUMBER, POINTS, ROUNDED_SHARE, SHARE, SIGNED, Unit

_OUTCOME_LABELS = frozendict(all="All papers", accept="Accepted", reject="Rejected", withdrawn="Withdrawn")
_IMPACT_TEMPLATE = StatementTemplate(
    SIGNED,
    "scores go with later citations",
    "papers with better scores were cited {direction}: the rank correlation is {value}",
    ("more", "less"),
    effect_noun="a correlation",
)
_MAX_LISTED_PAPERS = 20
_SCORE_SOURCES = frozendict(
    freeze="These figures use the scores that were frozen before discussion.",
    initial_score="These figures use the scores from before discussion, in the column initial_score.",
    no_discussion="These figures take the scores as independent, because the venue had no discussion.",
    final="These figures use final scores. Discussion may have pulled those together, so wherever a single "
    f"review's reliability is above {MIN_REVIEW_RELIABILITY}, the mean of published studies, the intervals "
    "also allow for that value. To rule this out, add the column initial_score to reviews.csv, or set "
    "discussion = false if no score was revised.",
)


def format_score_basis(basis: details.ScoreBasisDetails) -> str:
    """Return the sentences that say which scores are behind a section's figures."""
    track_note = " Papers are compared within their tracks, and score points are those of the largest track."
    return _SCORE_SOURCES[basis.scores] + (track_note if basis.within_tracks else "")


def build_bin_means(title: str, bins: Sequence[MeanBin], *, header: str, unit: Unit) -> Iterator[Block]:
    rows = [Row(b.label, b.estimate, b.ci_low, b.ci_high) for b in bins]
    return build_bin_blocks(title, rows, [b.papers for b in bins], headers=("Mean score", header), unit=unit)


def _build_histogram(
    title: str, bins: Sequence[HistogramBin], *, bin_header: str, count_header: str
) -> Iterator[Block]:
    rows = [Row(b.label, b.share) for b in bins]
    yield Forest(title, f"Share of {count_header.lower()}", rows, SHARE, bars=True)
    label_column = TextColumn(bin_header, [b.label for b in bins])
    count_column = NumberColumn(count_header, [b.count for b in bins])
    yield Table(title, [label_column, count_column, NumberColumn("Share", [b.share for b in bins], SHARE)])


def _compose_scores(findings: FindingSet) -> Iterator[Block]:
    for finding in findings.select("score_distribution"):
        mean = f"{NUMBER(finding.estimate)}{format_finding_interval(finding, NUMBER)}"
        yield f"The {COUNT(finding.n)} {finding.subject} average {mean}."
    if reviews := findings.find("score_distribution", "reviews"):
        bins = reviews.get_details(details.ScoreDistributionDetails).bins
        yield from _build_histogram("Scores given", bins, bin_header="Score", count_header="Reviews")
    if papers := findings.find("score_distribution", "papers"):
        title, bins = "Papers' mean scores", papers.get_details(details.ScoreDistributionDetails).bins
        yield from _build_histogram(title, bins, bin_header="Mean score", count_header="Papers")


def _compose_impact(findings: FindingSet) -> Iterator[Block]:
    if overall := findings.find("score_impact", "all"):
        yield describe_finding(overall, _IMPACT_TEMPLATE)
    correlations = findings.select("score_impact")
    yield from build_estimate_blocks(
        f"Mean score against {correlations[0].get_details(details.ScoreImpactDetails).measure}",
        correlations,
        SIGNED,
        "Spearman's rank correlation",
        headers=("Among", "Correlation", "Papers"),
        label=create_labeler(_OUTCOME_LABELS),
    )
    if overall and (bins := overall.get_details(details.ScoreImpactDetails).bins):
        yield from build_bin_means("Citations by mean score", bins, header="Citation percentile", unit=COUNT)


def _compose_calibration(findings: FindingSet) -> Iterator[Block]:
    if share := findings.find("calibration", "share"):
        model = share.get_details(details.CalibrationDetails)
        yield (
            f"{ROUNDED_SHARE(share.estimate)} of the disagreement between two reviews of a paper comes from "
            f"some reviewers being kinder than others{format_finding_interval(share, ROUNDED_SHARE)}. "
            "Allowing for that would take the typical error of a paper's score from "
            f"{NUMBER(model.raw_error)} to {NUMBER(model.calibrated_error)} points."
        )
        yield format_score_basis(model)
    yield from build_estimate_blocks(
        "Why reviews of one paper differ",
        [f for f in findings.select("calibration") if f is not share],
        NUMBER,
        "Standard deviation, in score points",
        headers=("Source", "Points", "Reviewers"),
        label=create_labeler({"leniency": "Reviewers' leniency", "noise": "Everything else"}),
        axis_range=(0,),
    )


def _compose_coverage(findings: FindingSet) -> Iterator[Block]:
    if counts := findings.find("review_counts"):
        yield (
            f"Papers got {NUMBER(counts.estimate)} reviews on "
            f"average{format_finding_interval(counts, NUMBER)}."
        )
    if missing := findings.find("missing_reviews"):
        share, bounds = SHARE(missing.estimate), format_finding_interval(missing, SHARE)
        yield f"{share} of the {COUNT(missing.n)} assigned reviews never came{bounds}."
    if counts:
        title, bins = "Papers by number of reviews", counts.get_details(details.ReviewCountsDetails).bins
        yield from _build_histogram(title, bins, bin_header="Reviews", count_header="Papers")


def _compose_changes(findings: FindingSet) -> Iterator[Block]:
    changed = findings.find("score_changes", "changed")
    has_freeze = not changed or changed.get_details(details.ScoreChangesDetails).as_of is not None
    baseline = "the freeze" if has_freeze else "the initial scores"
    if changed:
        yield (
            f"{SHARE(changed.estimate)} of scores have changed since "
            f"{baseline}{format_finding_interval(changed, SHARE)}."
        )
    yield from build_estimate_blocks(
        f"Average change since {baseline}",
        [f for f in findings.select("score_changes") if f is not changed],
        POINTS,
        "Change, in score points",
        headers=("Change in", "Points", "n"),
        label=create_labeler({"shift": "A review's score", "spread": "A paper's spread"}),
    )
    if changed:
        changes = changed.get_details(details.ScoreChangesDetails)
        labels = TextColumn("Change", ["Raised", "Lowered", "Added", "Removed"])
        counts = NumberColumn("Reviews", [changes.raised, changes.lowered, changes.added, changes.removed])
        note = "A dash is a count withheld because it would describe a small group."
        yield Table(f"Reviews since {baseline}", [labels, counts], note if None in counts.values else "")


def _build_paper_list(title: str, papers: Sequence[details.PaperScore]) -> Iterator[Block]:
    rows = [Row(f"{p.paper}, {p.decision or 'undecided'}", p.calibrated, p.ci_low, p.ci_high) for p in papers]
    yield Forest(title, "Calibrated score", rows)
    probabilities = [None if p.chance is None else (p.chance, p.chance_low, p.chance_high) for p in papers]
    yield Table(
        title,
        [
            TextColumn("Paper", [f"{p.paper}: {p.title}" if p.title else p.paper for p in papers]),
            TextColumn("Decision", [p.decision or None for p in papers]),
            NumberColumn("Mean", [p.mean for p in papers], NUMBER),
            EstimateColumn("Calibrated", [(p.calibrated, p.ci_low, p.ci_high) for p in papers], NUMBER),
            EstimateColumn("Chance of acceptance", probabilities, ROUNDED_SHARE),
        ],
    )


def _compose_papers(findings: FindingSet) -> Iterator[Block]:
    outliers, scores = findings.find("decisions_at_odds"), findings.find("paper_scores")
    if outliers and (papers := outliers.get_details(details.DecisionsAtOddsDetails).rows):
        yield (
            "A decision at odds with its reviews is a prompt to read the case again, not evidence of an "
            "error."
        )
        yield from _build_paper_list("Decisions most at odds with their reviews", papers)
    if scores and (papers := scores.get_details(details.PaperScoresDetails).rows):
        yield f"The download has a row for each of the {COUNT(len(papers))} reviewed papers."
        sign = -1 if scores.get_details(details.PaperScoresDetails).lower_is_better else 1
        top_papers = heapq.nlargest(_MAX_LISTED_PAPERS, papers, key=lambda paper: sign * paper.calibrated)
        yield from _build_paper_list(f"{'Highest' if sign > 0 else 'Lowest'} calibrated scores", top_papers)


SCORES = SectionSpec(
    "scores",
    "The scores",
    ("score_distribution",),
    "How reviewers used the scale, and where that left the papers.",
    _compose_scores,
    "A score or range with few reviews or papers is merged with its neighbour, so the ranges can differ in "
    "width.",
)
IMPACT = SectionSpec(
    "citations",
    "Do scores foretell citations?",
    ("score_impact",),
    "Acceptance itself brings citations, so the correlation among papers with the same decision says more "
    "about the reviews than the overall one does.",
    _compose_impact,
    "Spearman's correlation of mean score with citations, by the day where dates are given, adjusted by "
    "Holm's method. Citations measure attention, which is not the same as quality.",
)
CALIBRATION = SectionSpec(
    "calibration",
    "Are some reviewers kinder than others?",
    ("calibration",),
    "A paper that draws harsh reviewers starts behind. This section measures by how much.",
    _compose_calibration,
    "Each score is modelled as paper plus reviewer plus noise. Reviewers' offsets are shrunk towards zero, "
    "the more so the fewer reviews they wrote.",
)
COVERAGE = SectionSpec(
    "coverage",
    "Did every paper get its reviews?",
    ("review_counts", "missing_reviews"),
    "How many reviews papers received, and how many of those assigned never came.",
    _compose_coverage,
    "Missing reviews are counted against the assignment, without withdrawn and desk-rejected papers.",
)
CHANGES = SectionSpec(
    "changes",
    "What changed in discussion?",
    ("score_changes",),
    "Today's scores against those from before discussion. A score counts as raised, and its change as "
    "positive, when it moved in the paper's favour.",
    _compose_changes,
    "A paper's spread is the standard deviation of its scores; a fall means that its reviewers came closer "
    "together.",
)
PAPERS = SectionSpec(
    "papers",
    "Single papers",
    ("decisions_at_odds", "paper_scores"),
    "Each paper's score once noise is allowed for, and its chance of acceptance at that score.",
    _compose_papers,
    "A calibrated score is shrunk towards its track's mean, and allows for its reviewers' leniency where "
    "their ids are known. Brackets hold 95% intervals. Scores are all that this sees: the area chair also "
    "read the reviews.",
    confidential=True,
)
