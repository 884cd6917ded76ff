"""Read xlsx, xls and ods workbooks with calamine, and the XML workbooks that CMT names `.xls`."""

import io
import re
import zipfile
import zlib
from functools import partial
lazy from xml.etree.ElementTree import Element

lazy import python_calamine as calamine
lazy from defusedxml import DefusedXmlException, ElementTree

from confaudit.errors import ConfauditError
from confaudit.spreadsheet import limits
from confaudit.spreadsheet.sheets import Sheet, WorkbookSheet

_NAMESPACE = "{urn:schemas-microsoft-com:office:spreadsheet}"
_DIMENSION = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError)
_validate_shape = partial(limits.validate_shape, max_cells=limits.MAX_WORKBOOK_CELLS)
_validate_byte_count = partial(limits.validate_byte_count, max_bytes=limits.MAX_WORKBOOK_BYTES)


def read_workbook(source: str, data: bytes) -> list[Sheet]:
    _validate_byte_count(source, len(data))
    sheets: list[Sheet] = []
    try:
        if data.startswith(b"PK"):
            _validate_archive_size(source, data)
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [s.name for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
        for name in names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            _validate_shape(source, sheet.total_height, sheet.total_width)
            # Without `preserve_errors`, an error such as #REF! would be read as a blank cell.
            raw_rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
            rows = [[str(c) if isinstance(c, calamine.CellError) else c for c in row] for row in raw_rows]
            sheets.append(WorkbookSheet(_format_sheet_source(source, name, len(names)), name, rows))
    except (calamine.CalamineError, *_ARCHIVE_ERRORS) as error:
        raise ConfauditError(
            f"{source} cannot be opened as a workbook ({error}). Save it again as .xlsx, with no password."
        ) from None
    return sheets


def _validate_archive_size(source: str, data: bytes) -> None:
    """Check the declared sizes first, because calamine allocates every cell up to the last used one."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _validate_byte_count(source, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                match = _DIMENSION.search(member.read(4096))
            if match:
                width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(match[1])))
                _validate_shape(source, int(match[2]), width)


def _format_sheet_source(source: str, sheet_name: str, sheet_count: int) -> str:
    return f"{source}, sheet {sheet_name!r}" if sheet_count > 1 else source


def parse_xml(source: str, text: str) -> Element:
    _validate_byte_count(source, len(text))
    try:
        return ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise ConfauditError(f"{source} declares XML entities, which are unsafe. Export it again.") from None
    except ElementTree.ParseError as error:
        raise ConfauditError(f"{source} is not well-formed XML ({error}). Export it again.") from None


def read_xml_workbook(source: str, text: str) -> list[Sheet]:
    """Read SpreadsheetML 2003, in which `ss:Index` skips empty rows and cells."""
    if not (worksheets := parse_xml(source, text).findall(f"{_NAMESPACE}Worksheet")):
        raise ConfauditError(f"{source} is XML or HTML, but not a workbook. Save the table as .xlsx or CSV.")
    sheets: list[Sheet] = []
    for worksheet in worksheets:
        name = worksheet.get(f"{_NAMESPACE}Name", "")
        sheet_source = _format_sheet_source(source, name, len(worksheets))
        try:
            sheets.append(WorkbookSheet(sheet_source, name, _read_xml_rows(sheet_source, worksheet)))
        except ValueError as error:
            raise ConfauditError(f"{sheet_source} is corrupt ({error}). Export it again.") from None
    return sheets


def _read_xml_rows(source: str, worksheet: Element) -> list[list[object]]:
    rows: list[list[object]] = []
    width = 1
    for row in worksheet.iter(f"{_NAMESPACE}Row"):
        row_number = max(len(rows) + 1, int(row.get(f"{_NAMESPACE}Index", 0)))
        cells: list[object] = []
        column_number = 0
        for cell in row.iterfind(f"{_NAMESPACE}Cell"):
            column_number = max(column_number + 1, int(cell.get(f"{_NAMESPACE}Index", 0)))
            if (data := cell.find(f"{_NAMESPACE}Data")) is not None:
                width = max(width, column_number)
                _validate_shape(source, row_number, width)
                cells += [None] * (column_number - 1 - len(cells))
                cells.append("".join(data.itertext()) or None)
            column_number += int(cell.get(f"{_NAMESPACE}MergeAcross", 0))
        _validate_shape(source, row_number, width)
        rows += [[]] * (row_number - 1 - len(rows))
        rows.append(cells)
    return rows
