"""Classify decision labels as outcomes."""

import re

import msgspec

from confaudit.errors import ConfauditError
from confaudit.spreadsheet.cells import fold_case
from confaudit.venue.config import CONFIG_FILE, Decisions

OUTCOMES = ("accept", "reject", "withdrawn", "desk_reject")

_PRESENTATION = (
    r"(as |for |an? )*(oral|poster|spotlight|talk|presentation|(notable )?top \d+"
    r"|(full|long|short|regular)( paper)?)"
)
_NOUN = r"( submission| paper)?"
# A pattern must match the whole label: "Accept to workshop" is ambiguous, so the config must list it.
_DEFAULT_PATTERNS = frozendict(
    accept=rf"accept(ed|ance)?{_NOUN}( {_PRESENTATION})*|{_PRESENTATION}( {_PRESENTATION})*( accept(ed)?)?",
    reject=(
        rf"(early |round \d |phase \d )?reject(ed|ion)?{_NOUN}( after (review|rebuttal))?"
        r"|not accepted|declined?|invited? to workshop( track)?"
    ),
    withdrawn=rf"withdraw(n|al)?{_NOUN}( by (the )?authors?)?",
    desk_reject=rf"(desk ?|summary |administrative )reject(ed|ion)?{_NOUN}|reject(ed)? (desk|without review)",
    undecided=(
        r"undecided|pending|no decision|awaiting decision|unspecified|under review|submitted|tbd"
        r"|n ?a|none|null|nan|-+"
    ),
)


def _normalize_decision(decision: str) -> str:
    # Keep the question mark: EasyChair's "accept?" is a tentative decision.
    return " ".join(re.findall(r"[^\W_]+|\?", fold_case(decision))) or decision


def find_configured_outcome(decision: str, configured: Decisions) -> str | None:
    """Return the name of the list in `configured` that has `decision`, preferring exact punctuation."""
    label_lists = msgspec.structs.asdict(configured).items()
    for normalize in (str.casefold, _normalize_decision):
        outcomes = [name for name, labels in label_lists if normalize(decision) in map(normalize, labels)]
        if len(outcomes) > 1:
            raise ConfauditError(
                f"{CONFIG_FILE}: under [decisions], {decision!r} is both {outcomes[0]} and {outcomes[1]}. "
                "List it, with exactly this spelling, under only one of them."
            )
        if outcomes:
            return outcomes[0]
    return None


def classify_decision(decision: str, configured: Decisions) -> str | None:
    """Return one of `OUTCOMES` or `undecided`, or None if the label `decision` is not recognized."""
    normalized = _normalize_decision(decision)
    defaults = (name for name, pattern in _DEFAULT_PATTERNS.items() if re.fullmatch(pattern, normalized))
    return find_configured_outcome(decision, configured) or next(defaults, None)
