"""The sections on acceptance rates, and on unadjusted differences between groups of papers."""

from collections.abc import Iterator

from msgspec import UNSET

from confaudit.analysis.findings import MIN_GROUP_SIZE, Finding
from confaudit.analysis.groups.details import (
    AcceptanceDetails,
    GapDetails,
    RankScoreDetails,
    RepresentationDetails,
    TopicGapDetails,
)
from confaudit.report.components.charts import Row
from confaudit.report.components.estimates import (
    build_bin_blocks,
    build_estimate_blocks,
    create_labeler,
    format_subject,
)
from confaudit.report.components.section import Block, FindingSet, SectionSpec
from confaudit.report.components.statements import (
    StatementTemplate,
    describe_finding,
    describe_findings,
    format_finding_interval,
)
from confaudit.report.components.table import EstimateColumn, NumberColumn
from confaudit.report.components.track_labels import is_within_tracks, qualify_template
from confaudit.report.components.units import COUNT, NUMBER, POINTS, SHARE, SHARE_GAP, SIGNED, Unit

GAP_TEMPLATES = frozendict(
    acceptance_gap=StatementTemplate(
        SHARE_GAP,
        "the acceptance rate of {subjects} differs from the rest",
        "the acceptance rate of {subjects} was {amount} {direction} than the rest",
        effect_noun="a gap",
    ),
    topic_adjusted_gap=StatementTemplate(
        SHARE_GAP,
        "the acceptance rate of {subjects} differs within topics",
        "the acceptance rate of {subjects} was {amount} {direction} than others in the same topics",
        effect_noun="a gap",
    ),
    score_gap=StatementTemplate(
        POINTS,
        "the scores of {subjects} differ from the rest",
        "the mean score of {subjects} was {amount} {direction} than the rest",
        ("better", "worse"),
        effect_noun="a gap",
    ),
    citation_gap=StatementTemplate(
        SIGNED,
        "the citations of {subjects} differ from the rest",
        "typically, {subjects} were cited {direction} than the rest, by {amount} on a scale from 0 to 1",
        ("more", "less"),
        effect_noun="a gap",
    ),
)
# The title, the axis label, and the unit of the two values that each gap compares.
_GAP_FORMATS = frozendict(
    acceptance_gap=("Gap in acceptance", "Group minus rest, in percentage points", SHARE),
    topic_adjusted_gap=(
        "Gap in acceptance, allowing for topics",
        "Actual minus expected, in percentage points",
        SHARE,
    ),
    score_gap=("Gap in mean score", "The group's advantage, in score points", NUMBER),
    citation_gap=("Gap in citations", "Chance of more citations, minus chance of fewer", Unit(1)),
)
_RANK_TEMPLATE = StatementTemplate(
    SIGNED,
    "scores go with the rank of the authors' institutions",
    "papers from better-ranked institutions got {direction} scores: the rank correlation is {value}",
    ("worse", "better"),
    effect_noun="a correlation",
)


def _describe_acceptance(overall: Finding) -> str:
    share, interval = SHARE(overall.estimate), format_finding_interval(overall, SHARE)
    if (undecided := overall.get_details(AcceptanceDetails).undecided) is UNSET:
        return f"{share} of {COUNT(overall.n)} papers were accepted{interval}."
    count = f"Fewer than {MIN_GROUP_SIZE}" if undecided is None else COUNT(undecided)
    return (
        f"{share} of {COUNT(overall.n)} decided papers were accepted{interval}. {count} other "
        f"{'paper is' if undecided == 1 else 'papers are'} undecided, so the final rate may differ."
    )


def _build_acceptance_blocks(findings: FindingSet) -> Iterator[Block]:
    if overall := findings.find("acceptance_rate", "all"):
        yield _describe_acceptance(overall)
    groupings = {
        "acceptance_rate": ("property", lambda f: "All papers" if f.subject == "all" else format_subject(f)),
        "acceptance_by_track": ("track", create_labeler({})),
        "acceptance_by_topic": ("topic", create_labeler({})),
    }
    for analysis, (grouping, label) in groupings.items():
        yield from build_estimate_blocks(
            f"Acceptance by {grouping}",
            findings.select(analysis),
            SHARE,
            "Share accepted",
            headers=(grouping.capitalize(), "Accepted", "Papers"),
            label=label,
            reference=overall.estimate if overall else None,
            note="The dashed line is the rate for all papers." if overall else "",
            axis_range=(0,),
        )


def _build_representation_blocks(findings: FindingSet) -> Iterator[Block]:
    submission_shares = findings.select("representation")
    accepted_shares = [f.get_details(RepresentationDetails).among_accepted for f in submission_shares]
    values = [(share.estimate, share.ci_low, share.ci_high) if share else None for share in accepted_shares]
    yield from build_estimate_blocks(
        "Share of submissions",
        submission_shares,
        SHARE,
        "Share of the papers for which it is known",
        headers=("Property", "Submitted", "Papers"),
        extra_columns=[EstimateColumn("Among accepted", values, SHARE)],
        axis_range=(0,),
    )


def _build_gap_columns(gap_findings: list[Finding], unit: Unit) -> Iterator[NumberColumn]:
    if gap_findings[0].analysis == "topic_adjusted_gap":
        rates = [finding.get_details(TopicGapDetails) for finding in gap_findings]
        yield NumberColumn("Actual", [rate.observed for rate in rates], unit)
        yield NumberColumn("Expected", [rate.expected for rate in rates], unit)
    else:
        means = [finding.get_details(GapDetails) for finding in gap_findings]
        statistic = "rate" if unit is SHARE else "mean"
        yield NumberColumn(f"Group {statistic}", [mean.group.estimate for mean in means], unit)
        yield NumberColumn(f"Others' {statistic}", [mean.rest.estimate for mean in means], unit)


def _build_gap_blocks(findings: FindingSet) -> Iterator[Block]:
    for analysis, (title, axis, unit) in _GAP_FORMATS.items():
        if gap_findings := findings.select(analysis):
            yield from describe_findings(
                gap_findings, qualify_template(GAP_TEMPLATES[analysis], gap_findings)
            )
            headers, columns = ("Property", "Gap", "Papers"), list(_build_gap_columns(gap_findings, unit))
            yield from build_estimate_blocks(
                title,
                gap_findings,
                GAP_TEMPLATES[analysis].unit,
                axis,
                headers=headers,
                extra_columns=columns,
            )
    if is_within_tracks(findings.select("acceptance_gap", "score_gap", "citation_gap")):
        yield (
            "Each gap compares papers of the same track. The rates and means of the group and of the "
            "others cover all tracks, so their difference need not equal the gap."
        )


def _build_rank_blocks(findings: FindingSet) -> Iterator[Block]:
    for finding in findings.select("rank_score"):
        yield describe_finding(finding, qualify_template(_RANK_TEMPLATE, [finding]))
        rank_bands = finding.get_details(RankScoreDetails).bands
        rows = [Row(band.band, band.estimate, band.ci_low, band.ci_high) for band in rank_bands]
        title = "Mean score by the best rank among a paper's institutions"
        yield from build_bin_blocks(
            title, rows, [band.n for band in rank_bands], headers=("Rank", "Mean score")
        )


def _build_time_online_blocks(findings: FindingSet) -> Iterator[Block]:
    for analysis, quantity, unit, axis in (
        ("acceptance_by_time_online", "Acceptance", SHARE, "Share accepted"),
        ("score_by_time_online", "Score", NUMBER, "Mean score"),
    ):
        title = f"{quantity} by time online before the deadline"
        yield from build_estimate_blocks(
            title, findings.select(analysis), unit, axis, headers=("Online", axis, "Papers")
        )


ACCEPTANCE_SECTION = SectionSpec(
    "acceptance",
    "Acceptance rates",
    ("acceptance_rate", "acceptance_by_track", "acceptance_by_topic"),
    "The share of papers accepted. These are raw rates: groups of papers can differ in quality.",
    _build_acceptance_blocks,
    "Wilson intervals. Papers withdrawn after review count as not accepted. A paper can have several topics.",
)
REPRESENTATION_SECTION = SectionSpec(
    "representation",
    "Who submits, and who is accepted",
    ("representation",),
    "Each group's share of the submissions, and of the accepted papers.",
    _build_representation_blocks,
    "Wilson intervals. A paper whose property is unknown is left out, never counted as a no. Gender comes "
    "only from the data given, and is not guessed from names.",
)
GAPS_SECTION = SectionSpec(
    "gaps",
    "Gaps between groups",
    tuple(GAP_TEMPLATES),
    "Differences between the papers with a property and the rest. The papers themselves may differ, so "
    "a gap does not show that anyone was treated differently.",
    _build_gap_blocks,
    "Scores and citations are compared by the two-sided Mann-Whitney test. The gap allowing for topics "
    "sets the group's acceptance rate against the rest's in the same mix of topics. Holm's method adjusts "
    "over all the gaps of all the properties. A positive gap favours the group. If there are tracks, a gap "
    "is the weighted mean of the gaps within tracks, with stratified tests, and scores are in the points "
    "of the largest track.",
)
RANK_SECTION = SectionSpec(
    "rank",
    "Institution rank and scores",
    ("rank_score",),
    "Whether papers from better-ranked institutions get better scores. They may also be better papers.",
    _build_rank_blocks,
    "Spearman's correlation of a paper's mean score with the best rank among its authors' institutions. "
    "Rank 1 is best, so a negative value means that better-ranked institutions score better. If there are "
    "tracks, both are ranked within each track.",
)
TIME_ONLINE_SECTION = SectionSpec(
    "preprints",
    "Papers that were online early",
    ("acceptance_by_time_online", "score_by_time_online"),
    "Acceptance and scores by how long a paper was public before the deadline. Authors choose when to "
    "post, so a difference may come from the papers themselves.",
    _build_time_online_blocks,
    "Bands of the time from a paper's first appearance online to the deadline. These are descriptions, not "
    "tests.",
)
