"""The text of a cell: formatting, normalization for comparisons, and escaping of formulas."""

import datetime
import re
import unicodedata
from functools import lru_cache

import numpy as np

# Control and zero-width characters, and ANSI colour sequences.
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff](?:(?<=\x1b)\[[0-9;]*m)?")
# A spreadsheet that is set to another separator also starts a cell after `;`, a tab or a line break.
_CELL_START = r"(?:^|(?<=[;\t\n]))"
_FORMULA_PREFIX = "['\" ]*+[=+@\\-\uff1d\uff0b\uff20\uff0d]"
_FORMULA_START = re.compile(f"{_CELL_START}(?={_FORMULA_PREFIX})")
_FORMULA_ESCAPE = re.compile(f"{_CELL_START}'(?={_FORMULA_PREFIX})")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


class CellError(ValueError):
    """A cell cannot be parsed. The message completes the sentence "score is 'x', which ..."."""


def format_cell(cell: object) -> str:
    """Return `cell` as normalized text, without invisible characters or surrounding whitespace."""
    if isinstance(cell, str):
        if not cell.replace("\n", " ").isprintable():
            cell = _INVISIBLE.sub("", cell).replace("\r\n", "\n").replace("\r", "\n")
        return (cell if cell.isascii() else normalize_unicode(cell)).strip()
    if isinstance(cell, float | np.floating):
        # Spreadsheets and pandas both store the id 12 as 12.0.
        return str(int(cell)) if float(cell).is_integer() and abs(float(cell)) < 2**53 else str(cell)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, list | tuple):
        return ";".join(map(format_cell, cell))
    return "" if cell is None else str(cell)


def quote_cell(cell: object) -> str:
    """Quote `cell` for an error message, truncated to 60 characters."""
    text = format_cell(cell)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def normalize_unicode(text: str) -> str:
    """Compose accents, which macOS stores decomposed, and replace no-break spaces."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def fold_case(text: str) -> str:
    """Case-fold `text`, and replace full-width characters by their ASCII equivalents."""
    return unicodedata.normalize("NFKC", text).casefold()


def normalize_label(text: str) -> str:
    """Return a comparison key that ignores case and treats any run of whitespace, `_` and `-` as a space."""
    return " ".join(fold_case(text).replace("_", " ").replace("-", " ").split())


@lru_cache(maxsize=4096)
def normalize_header(header: str) -> str:
    """Return a comparison key under which `Paper ID`, `paper_id` and `# PaperID` are equal."""
    return re.sub(r"[^\w#]|_|^#(?=.)", "", fold_case(header)) or header


def escape_formula(text: str) -> str:
    """Insert an apostrophe, the spreadsheet prefix for literal text, wherever a formula could start."""
    return text if _NEGATIVE_NUMBER.fullmatch(text) else _FORMULA_START.sub("'", text)


def unescape_formula(text: str) -> str:
    return _FORMULA_ESCAPE.sub("", text) if "'" in text else text
