"""Generate the reference of `details` keys in docs/report.md: `python -m tests.report.details_reference`."""

import ast
import inspect
import re
from itertools import pairwise
from pathlib import Path

import msgspec.inspect

from confaudit.analysis import trend_details
from confaudit.analysis.decisions import details as decision_details
from confaudit.analysis.experiment import details as experiment_details
from confaudit.analysis.findings import CommonDetails
from confaudit.analysis.groups import details as group_details
from confaudit.analysis.reviews import details as review_details

PAGE = Path(__file__).resolve().parents[2] / "docs" / "report.md"
MODULES = experiment_details, decision_details, group_details, review_details, trend_details
RECORDS = {analysis: records for module in MODULES for analysis, records in module.RECORDS.items()}
_GENERATED = re.compile(
    r"(?<=<!-- generated from the records -->\n).*(?=<!-- end of generated -->)", re.DOTALL
)


def read_field_docstrings(record):
    docstrings = {}
    for base in record.__mro__[: record.__mro__.index(msgspec.Struct)]:
        for field, following in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(field, ast.AnnAssign):
                docstrings.setdefault(field.target.id, following.value.value)
    return docstrings


def find_nested_record(field_type):
    match field_type:
        case msgspec.inspect.StructType():
            return field_type.cls
        case msgspec.inspect.CollectionType():
            return find_nested_record(field_type.item_type)
        case msgspec.inspect.UnionType():
            return next(filter(None, map(find_nested_record, field_type.types)), None)
    return None


def describe_keys(record, prefix=""):
    docstrings = read_field_docstrings(record)
    for field in msgspec.inspect.type_info(record).fields:
        yield f"`{prefix}{field.encode_name}` | {docstrings[field.name]}"
        if nested_record := find_nested_record(field.type):
            yield from describe_keys(nested_record, f"{prefix}{field.encode_name}.")


def build_page():
    analyses_by_record = {CommonDetails: ["any"]}
    for analysis, records in RECORDS.items():
        for record in records:
            analyses_by_record.setdefault(record, []).append(f"`{analysis}`")
    lines = ["", "| Analysis | Key | Holds |", "|---|---|---|"]
    for record, analyses in analyses_by_record.items():
        keys = list(describe_keys(record))
        base = record.__base__
        if base in analyses_by_record:
            keys = [
                f"| The keys of {analyses_by_record[base][0]}, and:",
                *keys[len(base.__struct_fields__) :],
            ]
        lines += [f"| {'' if index else ', '.join(analyses)} | {key} |" for index, key in enumerate(keys)]
    return _GENERATED.sub(lambda _: "\n".join([*lines, "", ""]), PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(build_page(), encoding="utf-8")
