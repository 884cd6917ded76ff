"""Generate the table reference in docs/formats.md from the schema.

Run `python -m tests.venue.format_reference` after changing the schema.
"""

import re
from pathlib import Path

from confaudit.venue.schema import TABLES

PAGE = Path(__file__).resolve().parents[2] / "docs" / "formats.md"
_GENERATED_BLOCK = re.compile(
    r"(?<=<!-- generated from the schema -->\n).*(?=<!-- end of generated -->)", re.DOTALL
)
_KIND_LABELS = {"person": "id", "measure": "number", "count": "whole number", "yes_no": "yes/no"}


def _format_section(table):
    key_sentence = (
        f" No two rows have the same {' and '.join(f'`{name}`' for name in table.key)}." if table.key else ""
    )
    lines = [
        f"### {table.filename}\n\n{table.description}{key_sentence} At most {table.max_rows:,} rows.\n",
        "| Column | Holds | Meaning | Other headers |\n|---|---|---|---|",
    ]
    for column in table.columns:
        name = f"**`{column.name}`**" if column.required else f"`{column.name}`"
        blank_sentence = f" Blank means {column.blank_meaning}." if column.blank_meaning else ""
        other_headers = ", ".join([*column.synonyms, *(f"*{header}*" for header in column.fallbacks)])
        kind = _KIND_LABELS.get(column.kind, column.kind)
        lines.append(f"| {name} | {kind} | {column.description}{blank_sentence} | {other_headers} |")
    return "\n".join(lines) + "\n\n"


def render_page():
    tables = "\n" + "".join(map(_format_section, TABLES.values()))
    return _GENERATED_BLOCK.sub(lambda _: tables, PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(render_page(), encoding="utf-8")
