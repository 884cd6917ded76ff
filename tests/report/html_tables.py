"""Read the tables of a rendered page."""

from bs4 import BeautifulSoup


def parse_tables(html):
    """Return each table as its caption and its rows of cell texts, the header row first."""
    return [
        (table.caption.text, [[cell.text.strip() for cell in row(["th", "td"])] for row in table("tr")])
        for table in BeautifulSoup(html, "html.parser")("table")
    ]
