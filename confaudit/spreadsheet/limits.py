"""Size limits for input files. Row limits are in the schema."""

from confaudit.errors import ConfauditError

MAX_FILE_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000
"""Applies to a workbook's uncompressed content, and to an XML or JSON file."""
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_WORKBOOK_CELLS = 50_000_000
MAX_CONFIG_BYTES = 10_000_000


def validate_row_count(source: str, row_count: int, max_rows: int) -> None:
    if row_count > max_rows:
        raise ConfauditError(
            f"{source} has more than {max_rows:,} rows, the limit for this table. Check that it is the "
            "correct file, or split the venue by track."
        )


def validate_byte_count(source: str, byte_count: int, max_bytes: int) -> None:
    if byte_count > max_bytes:
        raise ConfauditError(
            f"{source} is {byte_count / 1e6:,.0f} MB, which exceeds the limit of {max_bytes / 1e6:,.0f} MB "
            "for its file type. Check that it is the correct file, or remove the columns that are not needed."
        )


def validate_shape(source: str, row_count: int, column_count: int, *, max_cells: int = MAX_CELLS) -> None:
    if column_count > MAX_COLUMNS or row_count * column_count > max_cells:
        raise ConfauditError(
            f"{source} spans {row_count:,} rows and {column_count:,} columns, which exceeds the limit of "
            f"{MAX_COLUMNS:,} columns or {max_cells:,} cells. Delete the rows and columns outside the table."
        )
