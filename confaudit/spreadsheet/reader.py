"""Read a file, detect its format and encoding, and return its sheets."""

from pathlib import Path

from bs4 import UnicodeDammit

from confaudit.spreadsheet.delimited import DelimitedSheet
from confaudit.spreadsheet.limits import MAX_FILE_BYTES, validate_byte_count
from confaudit.spreadsheet.sheets import Sheet
from confaudit.spreadsheet.workbooks import read_workbook, read_xml_workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_bytes(path: Path, *, max_bytes: int = MAX_FILE_BYTES) -> bytes:
    validate_byte_count(str(path), path.stat().st_size, max_bytes)
    return path.read_bytes()


def decode_text(data: bytes) -> str:
    """Decode `data` as UTF-8, as UTF-16 with a byte-order mark, or else as Windows-1252."""
    return (data and UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup) or ""


def read_sheets(source: str, data: bytes) -> list[Sheet]:
    """Detect the format from `data`, because exports often have the wrong file extension."""
    if data.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(source, data)
    text = decode_text(data)
    if text[:1000].lstrip().casefold().startswith(("<?xml", "<workbook", "<html", "<!doctype")):
        return read_xml_workbook(source, text)
    return [DelimitedSheet(source, text)]
