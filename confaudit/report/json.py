"""An audit as JSON, for chairs' own scripts."""

import json
from dataclasses import asdict
from pathlib import Path

from confaudit.analysis.findings import Audit
from confaudit.atomic import write_file

FORMAT = 1


def format_json(audit: Audit) -> str:
    """Serialize the findings, omissions and provenance of `audit`, deterministically."""
    document = {
        "format": FORMAT,
        "confidential": audit.confidential,
        "notes": audit.notes,
        "findings": [vars(finding) for finding in audit.findings],
        "left_out": [{"venue": o.venue, "what": o.what, "reason": o.reason} for o in audit.left_out],
        "provenance": asdict(audit.provenance),
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


def write_json(audit: Audit, path: str | Path) -> None:
    """Write the findings as JSON. The confidential edition is readable by its owner only."""
    write_file(Path(path), format_json(audit), private=audit.confidential)
