"""Arrange an audit's findings into sections, so that every finding is in exactly one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from confaudit.analysis.findings import Audit, CommonDetails, Exclusion, Finding
from confaudit.report.components.estimates import build_estimate_blocks
from confaudit.report.components.formatting import capitalize_first, format_list, replace_underscores
from confaudit.report.components.section import Block, FindingSet, Records, Section, SectionSpec
from confaudit.report.components.statements import StatementTemplate, describe_findings
from confaudit.report.components.units import NUMBER
from confaudit.report.sections import decisions, experiment, groups, protocol, reproducibility, reviews
from confaudit.report.sections.trends import TRENDS

SECTION_SPECS = (
    TRENDS,
    *experiment.SECTION_SPECS,
    *protocol.SECTION_SPECS,
    decisions.AREA_CHAIRS_SECTION,
    decisions.MODELS_SECTION,
    decisions.LENIENCY_SECTION,
    decisions.FIT_SECTION,
    groups.ACCEPTANCE_SECTION,
    groups.REPRESENTATION_SECTION,
    groups.GAPS_SECTION,
    groups.RANK_SECTION,
    groups.TIME_ONLINE_SECTION,
    reproducibility.REPRODUCIBILITY,
    reproducibility.AGREEMENT,
    reviews.CALIBRATION,
    reviews.IMPACT,
    reviews.SCORES,
    reviews.COVERAGE,
    reviews.CHANGES,
    reviews.PAPERS,
)
_SPEC_BY_ANALYSIS = {analysis: spec for spec in SECTION_SPECS for analysis in spec.analyses}
_GENERIC_STATEMENT = StatementTemplate(
    NUMBER,
    "there is an effect for {subjects}",
    "the estimate for {subjects} is {amount} {direction} zero",
    ("above", "below"),
)


@dataclass(frozen=True)
class Part:
    """The sections about one venue, or about the trends over several."""

    title: str
    sections: Sequence[Section]
    earlier: bool = False
    """Whether it is about a venue before the latest."""


def get_venue_names(audit: Audit) -> list[str]:
    """The venues' names, oldest first."""
    finding_venues = (finding.venue for finding in audit.findings if finding.analysis != "trend")
    return list(dict.fromkeys([*audit.provenance.inputs, *finding_venues]))


def select_venue_findings(audit: Audit, venue: str) -> FindingSet:
    return FindingSet([f for f in audit.findings if f.venue == venue and f.analysis != "trend"])


def get_section_title(analysis: str) -> str:
    return _SPEC_BY_ANALYSIS[analysis].title


def build_contents(audit: Audit) -> list[Part]:
    """The trends first, then the venues from the latest back."""
    trends = FindingSet([finding for finding in audit.findings if finding.analysis == "trend"])
    parts = [Part("Trends", list(_build_sections(trends, "")))]
    for age, venue in enumerate(reversed(get_venue_names(audit))):
        sections = _build_sections(select_venue_findings(audit, venue), f"-{age + 1}" if age else "")
        parts.append(Part(venue, list(sections), earlier=age > 0))
    return [part for part in parts if part.sections]


def _build_sections(findings: FindingSet, suffix: str) -> Iterator[Section]:
    unlisted_analyses = dict.fromkeys(
        f.analysis for f in findings.all_findings if f.analysis not in _SPEC_BY_ANALYSIS
    )
    for spec in (
        *SECTION_SPECS,
        *(_build_generic_spec(name, index) for index, name in enumerate(unlisted_analyses)),
    ):
        if section_findings := [
            finding for finding in findings.all_findings if finding.analysis in spec.analyses
        ]:
            blocks = list(spec.build_blocks(findings)) if findings.select(*spec.analyses) else []
            yield Section(
                spec.name + suffix,
                spec.title,
                spec.description,
                blocks,
                spec.method,
                _flatten_findings(spec.name, section_findings),
                _describe_too_few(section_findings),
                spec.confidential,
                spec.shows_all_tables,
            )


def _build_generic_spec(analysis: str, index: int) -> SectionSpec:
    def build_blocks(findings: FindingSet) -> Iterator[Block]:
        results = findings.select(analysis)
        yield from describe_findings(results, _GENERIC_STATEMENT)
        yield from build_estimate_blocks(
            title, results, NUMBER, "Estimate", headers=("Subject", "Estimate", "n")
        )

    title = capitalize_first(replace_underscores(analysis))
    description = "Further findings, as their analysis gave them."
    return SectionSpec(
        f"other{index + 1}", title, (analysis,), description, build_blocks, "The download has the details."
    )


def _describe_too_few(findings: Sequence[Finding]) -> list[str]:
    subjects: dict[str, list[str]] = {}
    for f in findings:
        if f.verdict == "too_few":
            subjects.setdefault(f.get_details(CommonDetails).reason or "", []).append(
                f"{_get_display_name(f.analysis)}, {replace_underscores(f.subject)}"
            )
    return [f"{'; '.join(names)}: {reason}" for reason, names in subjects.items()]


def group_omissions(audit: Audit, venue: str) -> list[tuple[str, str]]:
    """What was left out and why. Analyses with one reason share a row, as do the reasons of one analysis."""
    names: dict[str | Exclusion, dict[str, None]] = {}
    for omission in audit.left_out:
        if omission.venue == venue:
            names.setdefault(omission.exclusion or omission.reason, {})[_get_display_name(omission.what)] = (
                None
            )
    reasons: dict[str, list[str | Exclusion]] = {}
    for reason, analyses in names.items():
        reasons.setdefault("; ".join(analyses), []).append(reason)
    return [(what, " ".join(_merge_reasons(row_reasons))) for what, row_reasons in reasons.items()]


def _merge_reasons(reasons: Sequence[str | Exclusion]) -> Iterator[str]:
    """One sentence for each reason, and one for all the exclusions that differ only in their subject."""
    subjects: dict[str | Exclusion, list[str]] = {}
    for reason in reasons:
        if isinstance(reason, str):
            subjects[reason] = []
        elif reason.subject:
            subjects.setdefault(replace(reason, subject=""), []).append(reason.subject)
        else:
            subjects[f"{capitalize_first(reason.row_count)}."] = []
    for reason, names in subjects.items():
        yield (
            reason
            if isinstance(reason, str)
            else replace(reason, subject=format_list(names)).format_sentence()
        )


def _get_display_name(what: str) -> str:
    """The name that the report shows for the analysis or file `what`."""
    names = {
        "ac_bias": "Area-chair boost",
        "ac_model": "Area-chair models",
        "ac_fit": "Fit of the models",
        "ac_leniency": "Area chairs' leniency",
        "score_impact": "Scores and citations",
        "rank_score": "Institution rank",
        "calibration": "Reviewer calibration",
    }
    return what if "." in what else names.get(what, capitalize_first(replace_underscores(what)))


def _flatten_findings(name: str, findings: Sequence[Finding]) -> dict[str, Records]:
    """The CSV downloads: one for the findings, and one for each list of records in their details."""
    files: dict[str, list[dict[str, object]]] = {name: []}
    for finding in findings:
        record = {key: value for key, value in vars(finding).items() if key != "details"}
        key_columns = {"venue": finding.venue, "analysis": finding.analysis, "subject": finding.subject}
        for key, value in finding.details.items():
            if isinstance(value, dict):
                record |= {f"{key}_{inner}": item for inner, item in value.items()}
            elif not isinstance(value, list):
                record.setdefault(key, value)
            elif value and isinstance(value[0], dict):
                files.setdefault(f"{name}-{key}", []).extend(key_columns | item for item in value)
            else:
                record.setdefault(key, "; ".join(map(str, value)))
        files[name].append(record)
    return dict(files)
