"""Parse dates in the formats that people and spreadsheets write, to UTC at a resolution of one second."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta

from confaudit.spreadsheet.cells import CellError, format_cell

# Explicit patterns, because a general date parser reads "March" or "12" as a day of the current year.
_MONTHS = "january february march april may june july august september october november december"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(st|nd|rd|th)?"
_WEEKDAY = r"((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"((,? +(at )?|t)(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d)([.,]\d+)?)? ?(?P<meridiem>[ap]m)?"
    r" ?(z|utc|gmt|(?P<aoe>aoe))?(?P<offset>[+-]\d\d(:?\d\d)?)?)?"
)
_AMBIGUOUS_FORMAT = re.compile(rf"(?P<left>\d\d?)[/-](?P<right>\d\d?)[/-]{_YEAR}{_TIME}")
_UNAMBIGUOUS_FORMATS = (
    re.compile(rf"(?P<year>\d{{4}})[/.-](?P<month>\d\d?)[/.-]{_DAY}{_TIME}"),
    re.compile(rf"{_DAY}\. ?(?P<month>\d\d?)\. ?{_YEAR}{_TIME}"),
    re.compile(rf"{_WEEKDAY}{_DAY}\.?[ /-](?P<month>[a-z]{{3,9}})[.,]?[ /-]{_YEAR}{_TIME}"),
    re.compile(rf"{_WEEKDAY}(?P<month>[a-z]{{3,9}})\.? {_DAY},? {_YEAR}{_TIME}"),
)
_ISO_FORMAT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(Z|[+-]\d\d:\d\d)?)?|(19|20)\d{6}")
_SERIAL_FORMAT = re.compile(r"[2-7]\d{4}([.,]\d+)?")
_SERIAL_EPOCH = datetime(1899, 12, 30)
_MONTH_NUMBERS = frozendict(
    {name[:end]: number for number, name in enumerate(_MONTHS.split(), 1) for end in range(3, 10)}
)
_FORMAT_HINT = "Write dates as 2024-01-31; in a spreadsheet, give the column the format yyyy-mm-dd."


def build_date_parser(
    column: Sequence[object], *, month_first: bool | None = None
) -> Callable[[object], datetime]:
    """Return a parser for the cells of `column`.

    It accepts `01/02/2024` only if other cells determine the day order or, failing that, `month_first` does.
    """
    texts = (_normalize_text(cell) for cell in column if isinstance(cell, str) and not cell[:4].isdigit())
    matches = filter(None, map(_AMBIGUOUS_FORMAT.fullmatch, texts))
    if orders := {int(m["right"]) > 12 for m in matches if max(int(m["left"]), int(m["right"])) > 12}:
        month_first = orders.pop() if len(orders) == 1 else None

    def parse_cell(cell: object) -> datetime:
        try:
            value = cell if isinstance(cell, datetime) else _parse_date(cell, month_first=month_first)
            if value.tzinfo:
                value = value.astimezone(UTC)
        except CellError:
            raise
        except ValueError, OverflowError:
            raise CellError(f"is not a date. {_FORMAT_HINT}") from None
        return datetime(value.year, value.month, value.day, value.hour, value.minute, value.second)

    return parse_cell


def _normalize_text(text: str) -> str:
    return " ".join(text.casefold().split())


def _parse_date(cell: object, *, month_first: bool | None) -> datetime:
    text = cell.isoformat() if isinstance(cell, date) else format_cell(cell)
    if _ISO_FORMAT.fullmatch(text):
        return datetime.fromisoformat(text)
    if _SERIAL_FORMAT.fullmatch(text):
        return _SERIAL_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
    if text.isdigit() and len(text) in (10, 13):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(text[:10]), UTC)
    text = _normalize_text(text)
    if match := _AMBIGUOUS_FORMAT.fullmatch(text):
        left, right = int(match["left"]), int(match["right"])
        if month_first is None and left != right:
            raise CellError(f"is ambiguous: it could be day/month or month/day. {_FORMAT_HINT}")
        return _build_datetime(match, left, right) if month_first else _build_datetime(match, right, left)
    for pattern in _UNAMBIGUOUS_FORMATS:
        if match := pattern.fullmatch(text):
            month = _MONTH_NUMBERS.get(match["month"]) or int(match["month"])
            return _build_datetime(match, month, int(match["day"]))
    raise ValueError


def _build_datetime(match: re.Match[str], month: int, day: int) -> datetime:
    if (year := int(match["year"])) < 100:
        year += 2000 if year < 69 else 1900
    hour, minute, second = (int(match[name] or 0) for name in ("hour", "minute", "second"))
    if match["meridiem"]:
        hour = hour % 12 + (12 if match["meridiem"] == "pm" else 0)
    offset = match["offset"] or ("-12" if match["aoe"] else "")
    return datetime.fromisoformat(datetime(year, month, day, hour, minute, second).isoformat() + offset)
