"""Generate the sentences about findings from their verdicts.

Every statement about a test is made here, so that two rules hold everywhere: only the verdict `bias` is
called bias, and an inconclusive result always comes with the largest effect that it does not rule out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from confaudit.analysis.findings import CommonDetails, Finding
from confaudit.report.components.formatting import (
    capitalize_first,
    format_confidence_level,
    format_list,
    quote_name,
    replace_underscores,
)
from confaudit.report.components.units import Unit
from confaudit.stats.intervals import ALPHA

VERDICTS = {
    "bias": "The planned test of a randomized experiment found an effect. It shows cause.",
    "association": "Unlikely to be chance, but the data cannot show what caused it.",
    "explainable": "Unlikely to be chance, but it could arise with every paper treated alike.",
    "inconclusive": "Could be chance. Any effect inside the interval remains possible.",
    "too few": "The data cannot support the analysis.",
}
"""From the strongest to the weakest."""

SIGNIFICANT = ("bias", "association", "explainable")
_MAX_NAMED_GROUPS = 3


def filter_by_verdict(findings: Sequence[Finding], *verdicts: str) -> list[Finding]:
    """Return the findings that have one of `verdicts`, in the order of `verdicts`."""
    return [finding for verdict in verdicts for finding in findings if finding.verdict == verdict]


def prefix_sentence(phrase: str, sentence: str) -> str:
    """Put `phrase` before `sentence`, whose first word must not be a proper noun."""
    return f"{phrase}, {sentence[:1].lower()}{sentence[1:]}"


def describe_groups(findings: Sequence[Finding], conjunction: str = "or") -> str:
    if len(findings) > _MAX_NAMED_GROUPS:
        return f"{len(findings)} groups of papers"
    return (
        f"{format_list((quote_name(replace_underscores(f.subject)) for f in findings), conjunction)} papers"
    )


@dataclass(frozen=True)
class StatementTemplate:
    """The sentence fragments for one kind of test.

    Its texts may use {subjects}; `effect` also has the signed {value}, or its {amount} and {direction}.
    """

    unit: Unit
    question: str
    """Follows "whether"."""
    effect: str
    directions: tuple[str, str] = ("higher", "lower")
    alternative_cause: str | Callable[[Finding], str] = "noise in the scores"
    """What could produce an explainable result; a function if that depends on the finding."""
    describe_subjects: Callable[[Sequence[Finding]], str] = describe_groups
    subject_noun: str = "groups"
    effect_noun: str = "an effect"
    caveat: str = "This is an association: it does not show cause."


def format_finding_level(finding: Finding) -> str:
    return format_confidence_level(finding.get_details(CommonDetails).alpha or ALPHA)


def format_finding_interval(finding: Finding, unit: Unit) -> str:
    """The interval in brackets, with a space before it; nothing when there is none."""
    if finding.ci_low is None and finding.ci_high is None:
        return ""
    caveat = ", before allowing for several tests" if is_significant_unadjusted(finding) else ""
    return (
        f" ({format_finding_level(finding)} interval "
        f"{unit.format_interval(finding.ci_low, finding.ci_high)}{caveat})"
    )


def is_significant_unadjusted(finding: Finding) -> bool:
    """Whether the result is inconclusive although its own interval excludes zero."""
    adjusted = finding.verdict == "inconclusive" and finding.p_adjusted not in (None, finding.p_value)
    return adjusted and (finding.ci_low or 0) * (finding.ci_high or 0) > 0


def describe_finding(finding: Finding, template: StatementTemplate) -> str:
    """Describe `finding` in sentences that can be quoted without their context."""
    subjects = template.describe_subjects([finding])
    if finding.verdict == "too_few" or finding.estimate is None:
        return describe_too_few([finding], template)
    if finding.verdict == "inconclusive":
        return _describe_inconclusive([finding], template)
    amount, direction = (
        template.unit.format_amount(finding.estimate),
        template.directions[finding.estimate < 0],
    )
    effect = capitalize_first(
        template.effect.format(
            subjects=subjects, amount=amount, direction=direction, value=template.unit(finding.estimate)
        )
    )
    cause = template.alternative_cause
    cause = cause if isinstance(cause, str) else cause(finding)
    endings = {
        "bias": ". This is evidence of bias.",
        "association": f". {template.caveat}",
        "explainable": f", but {cause} could produce that alone.",
        None: ".",
    }
    return effect + format_finding_interval(finding, template.unit) + endings[finding.verdict]


def describe_findings(
    findings: Sequence[Finding], template: StatementTemplate, max_sentences: int | None = None
) -> list[str]:
    """A sentence for each significant test, the strongest first, and one for all the inconclusive ones."""
    sentences = [describe_finding(f, template) for f in filter_by_verdict(findings, *SIGNIFICANT)]
    if max_sentences and len(sentences) > max_sentences + 1:
        sentences[max_sentences:] = [
            f"{len(sentences) - max_sentences} more results of this test are significant; see its section."
        ]
    if inconclusive := filter_by_verdict(findings, "inconclusive"):
        others = (
            f"the {len(inconclusive)} other {template.subject_noun}"
            if sentences and len(inconclusive) > _MAX_NAMED_GROUPS
            else None
        )
        sentences.append(_describe_inconclusive(inconclusive, template, others))
    return sentences


def describe_too_few(findings: Sequence[Finding], template: StatementTemplate) -> str:
    return (
        "There are too few data to say whether "
        f"{template.question.format(subjects=template.describe_subjects(findings))}."
    )


def _describe_inconclusive(
    findings: Sequence[Finding], template: StatementTemplate, subjects: str | None = None
) -> str:
    prefix = (
        "The data are inconclusive on whether "
        f"{template.question.format(subjects=subjects or template.describe_subjects(findings))}"
    )
    widest = max(findings, key=_get_max_effect)
    qualifier = f" for {template.describe_subjects([widest])}" if len(findings) > 1 else ""
    if _get_max_effect(widest) == float("inf"):
        return (
            f"{prefix}: {template.effect_noun} of any size is not ruled "
            f"out{qualifier}{format_finding_interval(widest, template.unit)}."
        )
    size = template.unit.format_amount(_get_max_effect(widest))
    return (
        f"{prefix}: {template.effect_noun} as large as {size} is not ruled "
        f"out{qualifier}{format_finding_interval(widest, template.unit)}."
    )


def _get_max_effect(finding: Finding) -> float:
    """The size of the largest effect that the interval allows."""
    if finding.ci_low is None or finding.ci_high is None:
        return float("inf")
    return max(abs(finding.ci_low), abs(finding.ci_high))
