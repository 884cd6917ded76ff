"""The wording of results that were computed within tracks."""

from collections.abc import Sequence
from dataclasses import replace

from confaudit.analysis.findings import Finding
from confaudit.analysis.within_tracks import TrackDetails
from confaudit.report.components.statements import StatementTemplate


def is_within_tracks(findings: Sequence[Finding]) -> bool:
    return any(finding.get_details(TrackDetails).within_tracks is True for finding in findings)


def qualify_template(template: StatementTemplate, findings: Sequence[Finding]) -> StatementTemplate:
    """Return `template`, with `within tracks` in its sentences if that is true of `findings`."""
    if not is_within_tracks(findings):
        return template
    return replace(
        template, question=f"{template.question}, within tracks", effect=f"within tracks, {template.effect}"
    )
