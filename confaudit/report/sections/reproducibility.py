"""The sections on the reproducibility of decisions and on agreement between reviewers."""

from collections.abc import Iterator

from confaudit.analysis.findings import Finding
from confaudit.analysis.reviews import details
from confaudit.report.components.estimates import LabelFunction, build_estimate_blocks, create_labeler
from confaudit.report.components.formatting import format_count
from confaudit.report.components.section import Block, FindingSet, SectionSpec
from confaudit.report.components.statements import format_finding_interval
from confaudit.report.components.table import NumberColumn
from confaudit.report.components.units import NUMBER, ROUNDED_SHARE, SHARE
from confaudit.report.sections.reviews import build_bin_means, format_score_basis

_METHODS = frozendict(corrected="Corrected for noise", published="Published recipe", anova="Gaussian model")
_SOURCES = frozendict(quality="Between papers", noise="Between reviews", all="One paper, on average")


def format_reproducibility(finding: Finding) -> str:
    source = finding.get_details(details.ScoreBasisDetails).scores
    if source == "final":
        return (
            f"With new reviewers, between {ROUNDED_SHARE(finding.ci_low)} and "
            f"{ROUNDED_SHARE(finding.ci_high)} of accepted papers would be accepted again. The final scores "
            f"give {ROUNDED_SHARE(finding.estimate)}, but discussion may have pulled them together, and the "
            "scores from before it are not known."
        )
    later_steps = (
        "area chairs add to the"
        if source == "no_discussion"
        else "discussion and area chairs add to the initial"
    )
    return (
        f"With new reviewers, about {ROUNDED_SHARE(finding.estimate)} of accepted papers would be accepted "
        f"again{format_finding_interval(finding, ROUNDED_SHARE)}, if what {later_steps} scores is "
        "chance; more if it is insight."
    )


def _format_panel_size(finding: Finding) -> str:
    reviewer_count = finding.get_details(details.PublishedEstimateDetails).reviewers
    return format_count(reviewer_count, "reviewer") if reviewer_count else "No limit"


def _compose_reproducibility(findings: FindingSet) -> Iterator[Block]:
    lottery_rate = None
    if corrected := findings.find("reproducibility", "corrected"):
        lottery_rate = corrected.get_details(details.ReproducibilityDetails).acceptance_rate
        yield f"{format_reproducibility(corrected)} A lottery would give {ROUNDED_SHARE(lottery_rate)}."
        yield format_score_basis(corrected.get_details(details.ScoreBasisDetails))
    table_specs: dict[str, tuple[str, str, LabelFunction]] = {
        "reproducibility": ("Reproducibility, by three methods", "Method", create_labeler(_METHODS)),
        "reproducibility_by_reviewers": ("Reproducibility by reviewers a paper", "Panel", _format_panel_size),
        "reproducibility_by_topic": ("Reproducibility by topic", "Topic", create_labeler({})),
        "reproducibility_equal_rate": (
            "At the venues' average acceptance rate",
            "Method",
            create_labeler(_METHODS),
        ),
    }
    for analysis, (title, header, label) in table_specs.items():
        reference = lottery_rate if analysis in ("reproducibility", "reproducibility_by_reviewers") else None
        results, extra_columns = findings.select(analysis), []
        if analysis in ("reproducibility_by_reviewers", "reproducibility_by_topic"):
            published = [f.get_details(details.PublishedEstimateDetails).published for f in results]
            extra_columns = [NumberColumn("Published recipe", published, SHARE)]
        yield from build_estimate_blocks(
            title,
            results,
            SHARE,
            "Accepted papers that would be accepted again",
            headers=(header, "Estimate", "Papers"),
            label=label,
            extra_columns=extra_columns,
            reference=reference,
            note="The dashed line is what a lottery would give." if reference else "",
        )


def _compose_agreement(findings: FindingSet) -> Iterator[Block]:
    if alpha := findings.find("agreement", "ordinal"):
        value = f"{NUMBER(alpha.estimate)}{format_finding_interval(alpha, NUMBER)}"
        yield f"Reviewers' agreement is {value}, on a scale where 0 is chance and 1 is perfect."
        yield format_score_basis(alpha.get_details(details.ScoreBasisDetails))
    yield from build_estimate_blocks(
        "Agreement between reviewers",
        findings.select("agreement"),
        NUMBER,
        "Krippendorff's alpha: 0 is chance, 1 is perfect",
        headers=("Scores read as", "Alpha", "Papers"),
        label=create_labeler({"ordinal": "Ranks (ordinal)", "interval": "Numbers (interval)"}),
        axis_range=(0, 1),
    )
    if reliability := findings.find("score_variance", "reliability"):
        yield (
            f"{ROUNDED_SHARE(reliability.estimate)} of the variance in mean scores comes from the papers"
            f"{format_finding_interval(reliability, ROUNDED_SHARE)}; the rest comes from who happened to "
            "review them."
        )
    yield from build_estimate_blocks(
        "Where scores vary",
        [f for f in findings.select("score_variance", "score_spread") if f is not reliability],
        NUMBER,
        "Standard deviation, in score points",
        headers=("Variation", "Points", "Papers"),
        label=create_labeler(_SOURCES),
        axis_range=(0,),
    )
    if (spread := findings.find("score_spread")) and (
        bins := spread.get_details(details.ScoreSpreadDetails).ranges
    ):
        title = "Spread of a paper's scores, by its mean score"
        yield from build_bin_means(title, bins, header="Standard deviation", unit=NUMBER)


REPRODUCIBILITY = SectionSpec(
    "reproducibility",
    "Would the same papers be accepted again?",
    (
        "reproducibility",
        "reproducibility_by_reviewers",
        "reproducibility_by_topic",
        "reproducibility_equal_rate",
    ),
    "An estimate of what would happen if the same submissions were reviewed a second time, by other people.",
    _compose_reproducibility,
    "A second round is modelled on the venue's own scores and decisions. The published recipe (Tran et "
    "al., 2020) takes mean scores for true quality, which overstates the result; the corrected estimate "
    "first takes the noise out of them. All treat what area chairs add to the mean score as chance, which "
    "one round of reviews cannot check. Each track has its own threshold. With final scores only, every "
    "interval but the published recipe's reaches down to the result for reviews of typical reliability.",
)
AGREEMENT = SectionSpec(
    "agreement",
    "How much do reviewers agree?",
    ("agreement", "score_variance", "score_spread"),
    "How alike the scores of one paper are, compared with the scores of different papers.",
    _compose_agreement,
    "Krippendorff's alpha over the papers with two or more reviews. The variation between papers is the "
    "variance component of a one-way analysis of variance: the spread of their quality once review noise "
    "is taken out. The spread of one paper's scores, on average and by mean score, always describes the "
    "final scores.",
)
