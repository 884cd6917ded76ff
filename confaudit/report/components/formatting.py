"""Format numbers, names and timestamps for display."""

import re
from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

MINUS = "\N{MINUS SIGN}"
MISSING_VALUE = "\N{EN DASH}"

# Control characters move a terminal's cursor, and direction overrides reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def replace_unprintable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def format_p_value(p: float | None) -> str:
    """Two significant digits, or more where rounding would equal a common significance level."""
    if p is None:
        return MISSING_VALUE
    if p < 0.0001:
        return "<\N{NO-BREAK SPACE}0.0001"
    text = f"{p:#.2g}"
    return f"{p:.4g}" if float(text) in (0.01, 0.05, 0.1) else text


def format_confidence_level(alpha: float) -> str:
    """The confidence level, 1 - `alpha`, as a percentage."""
    return f"{100 * (1 - alpha):g}%"


def format_percent(share: float) -> str:
    return f"{100 * share:g}%"


def format_decimal(value: float) -> str:
    """Format a configured number without an exponent or trailing zeros."""
    return f"{Decimal(str(value)).normalize():f}"


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_list(items: Iterable[str], conjunction: str = "and") -> str:
    *first, final = items
    return f"{', '.join(first)} {conjunction} {final}" if first else final


def quote_name(name: str) -> str:
    return f"\N{LEFT DOUBLE QUOTATION MARK}{name}\N{RIGHT DOUBLE QUOTATION MARK}"


def replace_underscores(name: str) -> str:
    return name.replace("_", " ")


def capitalize_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def format_timestamp(time: datetime | str) -> str:
    timestamp = datetime.fromisoformat(time) if isinstance(time, str) else time
    return f"{timestamp.day} {timestamp:%B %Y, %H:%M %Z}".rstrip()
