"""Build proposed edges and assignment configurations from the venue's invitation templates."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import openreview

from confaudit.errors import ConfauditError
from confaudit.platforms.openreview.invitations import get_nested_value
from confaudit.platforms.openreview.notes import Submission

type Pair = tuple[str, str]
"""A submission's note id and a reviewer's profile id."""


def build_proposed_edge(invitation: Any, venue_id: str, paper: Submission, reviewer: str, title: str) -> Any:
    """All edges have the same label and weight, because the reviewer and the area chairs can read them."""
    permissions = {}
    for key in ("readers", "nonreaders", "writers"):
        templates = invitation.edit.get(key, [])
        permissions[key] = [
            str(template).replace("${{2/head}/number}", str(paper.number)).replace("${2/tail}", reviewer)
            for template in templates
        ]
        if not isinstance(templates, list) or any("{" in group_id for group_id in permissions[key]):
            raise ConfauditError(
                f"{invitation.id} has an unsupported template for {key} ({templates}). Use "
                "`confaudit export`, and upload the assignment manually."
            )
    return openreview.api.Edge(
        paper.id, reviewer, invitation.id, signatures=[venue_id], weight=1, label=title, **permissions
    )


def build_configuration(
    invitation: Any, note_id: str | None, title: str, status: str, pairs: Collection[Pair]
) -> Any:
    """Return the note that makes the edges labelled `title` deployable; a new one if `note_id` is None."""
    form = get_nested_value(invitation.edit, "note", "content") or {}
    parameters = {name: get_nested_value(field, "value", "param") or {} for name, field in form.items()}
    content = {
        name: parameter[key]
        for name, parameter in parameters.items()
        for key in ("default", "const")
        if key in parameter and not parameter.get("optional")
    }
    # A field's `value` may also be a string literal instead of a `param`.
    values = {name: get_nested_value(field, "value") for name, field in form.items()}
    content |= {name: value for name, value in values.items() if isinstance(value, str) and "${" not in value}
    content |= {
        "title": title,
        "user_demand": str(max(Counter(head for head, _ in pairs).values())),
        "max_papers": str(max(Counter(tail for _, tail in pairs).values())),
        "min_papers": "0",
        "alternates": "0",
        # The form requires a solver, although none is run.
        "solver": (get_nested_value(parameters, "solver", "enum") or ["MinMax"])[0],
        "status": status,
    }
    return openreview.api.Note(id=note_id, content={name: {"value": v} for name, v in content.items()})
