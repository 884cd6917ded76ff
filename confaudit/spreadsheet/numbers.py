"""Parse numbers and scores, with either decimal mark and with optional thousands separators."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

from confaudit.spreadsheet.cells import CellError, format_cell

_UNGROUPED = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")
AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
"""A number whose only mark could be a decimal mark or a thousands separator."""

_SCORE = r"(?P<score>[+-]?\d+([.,]\d+)?)"
_LABELLED_SCORE_FORMATS = (
    re.compile(rf"{_SCORE}(\s*[:=(]|[.)]\s|\s+-\s)\s*[^\W\d].*", re.DOTALL),  # 10: Top 5% of papers
    re.compile(rf"{_SCORE}(\s*:|\s+[^\W\d]\D*)"),  # 6 weak accept, but not 6 or 7
    re.compile(rf"[^\W\d]\D*\({_SCORE}\)"),  # Weak accept (6)
)
_ASCII_SIGNS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{RIGHT SINGLE QUOTATION MARK}", "---'")


def _normalize_characters(cell: object) -> str:
    text = format_cell(cell)
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_ASCII_SIGNS)


def _parse_float(text: str) -> float:
    if not _UNGROUPED.fullmatch(text) or not math.isfinite(value := float(text)):
        raise CellError("is not a number. Correct the cell.")
    return value


def parse_score(cell: object) -> float:
    """Parse a number with an optional label. No score scale reaches 1,000, so a comma is a decimal mark."""
    text = _normalize_characters(cell)
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _LABELLED_SCORE_FORMATS)), None)
    return _parse_float((match["score"] if match else text).replace(",", "."))


def normalize_integer_text(text: str) -> str:
    """Restore an integer that a spreadsheet or an input method reformatted: `12.0`, `1.2E+01`, full width."""
    normalized = _normalize_characters(text)
    if re.fullmatch(r"[0-9]+[.,]0+|[0-9]([.,][0-9]+)?E\+0[0-9]", normalized):
        return format_cell(float(normalized.replace(",", ".")))
    return normalized if normalized.isdigit() else text


def infer_decimal_mark(text: str) -> str | None:
    """Return the decimal mark that the format of `text` implies, or None if it implies neither."""
    if AMBIGUOUS_NUMBER.fullmatch(text):
        return None
    if grouped := _GROUPED.fullmatch(text):
        if grouped["mark"] in ".,":
            return "," if grouped["mark"] == "." else "."
    elif not _UNGROUPED.fullmatch(text.replace(",", ".")):
        return None
    return next((mark for mark in ".," if mark in text), None)


def build_number_parser(column: Sequence[object], *, is_count: bool = False) -> Callable[[object], float]:
    """Return a parser for `column`. It accepts `1,234` only if other cells determine the decimal mark."""
    texts = [_normalize_characters(cell) for cell in column if isinstance(cell, str)]
    has_ambiguous = any(map(AMBIGUOUS_NUMBER.fullmatch, texts))
    decimal_marks = set(map(infer_decimal_mark, texts)) - {None} if has_ambiguous else set()
    if not decimal_marks and not any(text.isdigit() or "," in text for text in texts):
        decimal_marks = {"."}

    def parse_number(cell: object) -> float:
        text = _normalize_characters(cell)
        if not isinstance(cell, str):
            return _parse_float(text)
        if AMBIGUOUS_NUMBER.fullmatch(text):
            if len(decimal_marks) != 1:
                as_integer, as_decimal = re.sub("[.,]", "", text), text.replace(",", ".")
                raise CellError(f"is ambiguous. Write {as_integer} or {as_decimal}0.")
            if text[-4] not in decimal_marks:
                text = text.replace(text[-4], "")
        elif grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped["mark"], "")
        return _parse_float(text.replace(",", "."))

    def parse_count(cell: object) -> float:
        if (value := parse_number(cell)) < 0 or not value.is_integer():
            raise CellError("is not a whole number, 0 or more. Correct the cell.")
        return value

    return parse_count if is_count else parse_number
