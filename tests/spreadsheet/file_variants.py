"""Format variants of a table file. Each variant takes rows, and returns a file suffix and bytes."""

import csv
import datetime
import io
import re
import unicodedata

import openpyxl


def format_csv(rows, separator=",", **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator, lineterminator="\n", **options).writerows(rows)
    return buffer.getvalue()


def parse_csv_rows(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def _infer_cell_type(cell):
    if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", cell):
        return float(cell)
    return datetime.date.fromisoformat(cell) if re.fullmatch(r"\d{4}-\d\d-\d\d", cell) else cell or None


def build_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([_infer_cell_type(cell) if isinstance(cell, str) else cell for cell in row])
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _map_cells(rows, transform):
    return [[transform(cell) for cell in row] for row in rows]


def _build_date_variant(format_date):
    def reformat_cell(cell):
        return format_date(day) if isinstance(day := _infer_cell_type(cell), datetime.date) else cell

    return lambda rows: (".csv", format_csv(_map_cells(rows, reformat_cell)).encode())


def _use_decimal_commas(rows):
    return _map_cells(
        rows, lambda cell: cell.replace(".", ",") if isinstance(_infer_cell_type(cell), float) else cell
    )


def _build_row_variant(transform):
    return lambda rows: (".csv", format_csv(transform(rows)).encode())


def _build_text_variant(transform):
    return lambda rows: (".csv", transform(format_csv(rows)).encode())


VARIANTS = {
    "semicolons and decimal commas": lambda rows: (
        ".csv",
        format_csv(_use_decimal_commas(rows), ";").encode(),
    ),
    "quoted decimal commas": _build_row_variant(_use_decimal_commas),
    "tabs": lambda rows: (".tsv", format_csv(rows, "\t").encode()),
    "tabs in a file named csv": lambda rows: (".CSV", format_csv(rows, "\t").encode()),
    "every cell quoted": lambda rows: (".csv", format_csv(rows, quoting=csv.QUOTE_ALL).encode()),
    "UTF-8 with a byte-order mark": lambda rows: (".csv", format_csv(rows).encode("utf-8-sig")),
    "UTF-16": lambda rows: (".tsv", format_csv(rows, "\t").replace("\n", "\r\n").encode("utf-16")),
    "Windows-1252": lambda rows: (".csv", format_csv(rows).replace("\n", "\r\n").encode("cp1252")),
    "decomposed accents": _build_text_variant(lambda lines: unicodedata.normalize("NFD", lines)),
    "CR line endings": _build_text_variant(lambda lines: lines.replace("\n", "\r")),
    "no final newline": _build_text_variant(str.rstrip),
    "a sep= line": _build_text_variant(lambda lines: "sep=,\n" + lines),
    "stray spaces": _build_row_variant(
        lambda rows: _map_cells(rows, lambda cell: f" {cell}\N{NO-BREAK SPACE}")
    ),
    "no-break spaces": _build_text_variant(lambda lines: lines.replace(" ", "\N{NO-BREAK SPACE}")),
    "title rows": _build_row_variant(lambda rows: [["Export, all tracks"], [], ["Papers", ""], *rows]),
    "empty rows": _build_row_variant(
        lambda rows: [rows[0], [], *rows[1:2], ["  "], *rows[2:], [""] * len(rows[0]), []]
    ),
    "an empty last column": _build_row_variant(lambda rows: [[*row, ""] for row in rows]),
    "a separator after each data row": _build_row_variant(
        lambda rows: [rows[0], *([*row, ""] for row in rows[1:])]
    ),
    "xlsx": lambda rows: (".xlsx", build_workbook(Sheet1=rows)),
    "xlsx with a title and notes": lambda rows: (
        ".xlsx",
        build_workbook(Notes=[["Ask Ada"]], Data=[["Our venue"], [], *rows]),
    ),
    "dates with dots": _build_date_variant(lambda day: f"{day:%d.%m.%Y}"),
    "dates with month names": _build_date_variant(lambda day: f"{day:%d %b %Y}"),
    "serial dates": _build_date_variant(lambda day: str((day - datetime.date(1899, 12, 30)).days)),
}
VARIANTS_WITH_HEADER = {
    **VARIANTS,
    "capital headers": _build_row_variant(lambda rows: [[f"{name.upper()} " for name in rows[0]], *rows[1:]]),
    "reversed columns and rows": _build_row_variant(
        lambda rows: [row[::-1] for row in (rows[0], *rows[:0:-1])]
    ),
}
