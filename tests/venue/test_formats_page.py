from confaudit import Config
from confaudit.spreadsheet import limits, sheets
from tests.venue.format_reference import PAGE, render_page

PAGE_TEXT = PAGE.read_text(encoding="utf-8")


def test_formats_page_matches_schema():
    assert "### papers.csv" in PAGE_TEXT
    assert render_page() == PAGE_TEXT, "run python -m tests.venue.format_reference"


def test_formats_page_describes_every_config_key():
    assert [
        key for key in Config.__struct_fields__ if f"`{key}`" not in PAGE_TEXT and f"`[{key}" not in PAGE_TEXT
    ] == []


def test_formats_page_states_current_limits():
    sizes = limits.MAX_FILE_BYTES, limits.MAX_WORKBOOK_BYTES, limits.MAX_CONFIG_BYTES
    counts = limits.MAX_COLUMNS, limits.MAX_CELLS, limits.MAX_WORKBOOK_CELLS
    assert all(f"| {size // 10**6:,} MB |" in PAGE_TEXT for size in sizes)
    assert all(f"| {count:,} |" in PAGE_TEXT for count in counts)
    assert f"first {sheets.MAX_HEADER_ROW} rows" in PAGE_TEXT
