"""Microsoft CMT's exports, and its XML format for importing assignments."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import zip_longest
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.platforms.files.exports import ExportDocument, ExportTable
from confaudit.platforms.files.platform import ExportFormat, Platform, strip_trailing_blanks
from confaudit.platforms.files.score_fields import has_scores, read_form_scores
from confaudit.platforms.files.upload_ids import require_emails, require_numeric_ids
from confaudit.platforms.files.venue_builder import VenueBuilder
from confaudit.spreadsheet.dates import build_date_parser
from confaudit.venue.column_parsers import MISSING_MARKERS, parse_column, parse_distinct_cells
from confaudit.venue.model import Venue
from confaudit.venue.schema import AFFINITIES, BIDS, CONFLICTS, PAPERS, REVIEWERS, REVIEWS

_PAPER, _EMAIL = "Paper ID|Submission ID", "Reviewer Email|Email"
_PAIR = f"{_PAPER},{_EMAIL}"
_AFFINITY = "Relevance|TPMS Score|Score|value"
_PAPER_DETAILS = "Paper Title,Status|Author Emails|Authors|Abstract"
_QUESTION_PREFIX = re.compile(r"Q\d+\b", re.IGNORECASE)
_VALUE_SUFFIX = re.compile(r" ?- ?Value(?=\)$)", re.IGNORECASE)
_NAME_AND_INSTITUTION = re.compile(r"(?P<name>.*?)\s*\((?P<institution>(?:[^()]|\([^()]*\))*)\)")


def _parse_creation_times(export: ExportTable) -> pd.Series:
    cells, build_parser = export["Created"], partial(build_date_parser, month_first=True)
    return parse_distinct_cells(
        cells, "datetime64[s]", build_parser, export.source, MISSING_MARKERS
    ).to_series(cells)


def _split_people(cell: object) -> list[str]:
    """Split at `;` outside parentheses: `A (X; Y)*; B (Z)` is two people. `*` marks the primary contact."""
    people: list[str] = []
    depth = 0
    for token in cell.split(";") if isinstance(cell, str) else ():
        people.append(f"{people.pop()};{token}" if depth > 0 else token)
        depth = people[-1].count("(") - people[-1].count(")")
    if depth > 0:  # An unclosed parenthesis does not group tokens.
        people[-1:] = people[-1].split(";")
    return list(strip_trailing_blanks([person.strip().strip("*").strip() for person in people]))


def _read_papers(export: ExportTable, builder: VenueBuilder) -> None:
    builder.has_submissions = True
    areas = export.read_text("Primary Subject Area") + ";" + export.read_text("Secondary Subject Areas")
    area_chairs = export.read_values("MetaReviewer Emails").map(_split_people)
    builder.add_rows(
        "papers",
        export,
        paper=export[_PAPER],
        title=export["Paper Title"],
        abstract=export["Abstract"],
        decision=export["Status"],
        track=export["Track Name"],
        topics=areas.str.replace(r"\s*;\s*", ";", regex=True).str.strip(";"),
        area_chair=area_chairs.map(lambda emails: emails[0] if emails else None),
        submitted=_parse_creation_times(export),
    )
    builder.add_frame("authors", export.source, _parse_authors(export))
    reviewers = export.read_values("Reviewer Emails").map(_split_people).explode().dropna()
    builder.add_rows("assignments", export, paper=export[_PAPER].loc[reviewers.index], reviewer=reviewers)


def _parse_authors(export: ExportTable) -> pd.DataFrame:
    rows = []
    lists = [export.read_values(key).map(_split_people) for key in ("Authors|Author Names", "Author Emails")]
    for row_number, paper, names, emails in zip(export.cells.index, export[_PAPER], *lists, strict=True):
        if names and emails and len(names) != len(emails):
            raise ConfauditError(
                f"{export.source}, row {row_number}: {len(names)} authors have {len(emails)} emails. Correct "
                "the two cells, so that each has `;` between people and nowhere else."
            )
        for position, (name, email) in enumerate(zip_longest(names, emails, fillvalue=""), 1):
            match = _NAME_AND_INSTITUTION.fullmatch(name)
            rows.append((row_number, paper, position, email, *(match.groups() if match else (name, None))))
    columns = ["row", "paper", "position", "author", "name", "institution"]
    return pd.DataFrame(rows, columns=columns, dtype=object).set_index("row")


def _get_question_columns(export: ExportTable) -> tuple[dict[str, pd.Series], dict[str, pd.Series]]:
    """Return the answer columns and the numeric value columns, each keyed by question."""
    columns = {" ".join(name.split()): export[name] for name in export.cells if _QUESTION_PREFIX.match(name)}
    answers = {name: cells for name, cells in columns.items() if not _VALUE_SUFFIX.search(name)}
    return answers, {_VALUE_SUFFIX.sub("", name): columns[name] for name in columns if name not in answers}


def _read_reviews(export: ExportTable, builder: VenueBuilder) -> None:
    builder.add_rows("papers", export, paper=export[_PAPER], title=export["Paper Title"])
    answers, values = _get_question_columns(export)
    fields = {name: cells for name, cells in (answers | values).items() if has_scores(cells)}
    form = read_form_scores(fields, fields.__getitem__, export.source, builder)
    scores, question = dict(form.columns), form.score_fields[0]
    # Fall back on all tracks, because a small track may have no accept or no reject answer.
    if (_infer_direction(question, [export]) or _infer_direction(question, builder.same_format_exports)) < 0:
        for column in scores.keys() - {"confidence"}:
            scores[column] = -parse_column(scores[column], "score", export.source)
        note = f"{question!r} gives acceptance the lower values, so signs are reversed."
        builder.add_note(export.source, note)
        question = f"reversed {question}"
    builder.record_score_field(export.read_values(_PAPER, "id"), question)
    _add_pairs("reviews", export, builder, submitted=_parse_creation_times(export), **scores)


def _infer_direction(question: str, exports: Sequence[ExportTable]) -> int:
    """Return 1 if accept answers to `question` have higher values than reject answers, -1 if lower, else 0.

    Chairs configure the value of each answer, and some give the best answer the lowest value.
    """
    accept_scores, reject_scores = [], []
    for export in exports:
        answers, values = _get_question_columns(export)
        if question in answers:
            labels = parse_column(answers[question], "text", export.source).str.casefold().str[:20]
            is_accept, is_reject = labels.str.contains("accept"), labels.str.contains("reject")
            scores = parse_column(values.get(question, answers[question]), "score", export.source)
            accept_scores += scores[is_accept & ~is_reject].dropna().tolist()
            reject_scores += scores[is_reject & ~is_accept].dropna().tolist()
    if not accept_scores or not reject_scores:
        return 0
    return int(np.sign(np.median(accept_scores) - np.median(reject_scores)))


def _add_pairs(table: str, export: ExportTable, builder: VenueBuilder, **columns: pd.Series) -> str:
    builder.add_rows(table, export, paper=export[_PAPER], reviewer=export[_EMAIL], **columns)
    return table


def _read_area_chairs(export: ExportTable, builder: VenueBuilder) -> None:
    builder.add_rows("papers", export, paper=export[_PAPER], area_chair=export["Meta-Reviewer Email"])


def _read_bids(export: ExportTable, builder: VenueBuilder) -> None:
    # The label takes precedence over a numeric prefix, as in "5 - Eager".
    bids = export.read_values("Bid").str.replace(r"^\d+\s*[-:.]\s*(?=[^\W\d])", "", regex=True)
    _add_pairs("bids", export, builder, bid=bids)


def _read_affinities(export: ExportTable, builder: VenueBuilder) -> None:
    _add_pairs("affinities", export, builder, affinity=export[_AFFINITY])


def _infer_affinity_header(cells: Sequence[str]) -> Sequence[str] | None:
    is_match = len(cells) == 3 and cells[0].isdigit() and "@" in cells[1] and re.match(r"-?\d", cells[2])
    return ("Paper ID", "Email", "value") if is_match else None


def _read_pairs(export: ExportTable, builder: VenueBuilder) -> str:
    table = "conflicts" if export.has_column("Conflict Type|Conflict Reasons") else export.infer_pair_table()
    return _add_pairs(table, export, builder)


def _read_committee(export: ExportTable, builder: VenueBuilder) -> None:
    if export.has_column("Roles"):
        is_reviewer = export.read_labels("Roles").str.contains(r"(?<!meta)(?<!meta[- ])reviewer")
        export = builder.drop_rows(export, ~is_reviewer, "users who are not reviewers")
    builder.has_committee = True
    name = export.read_full_names("First Name", "Last Name")
    columns = {"reviewer": export["Email"], "name": name, "institution": export["Organization"]}
    builder.add_rows("reviewers", export, **columns, max_papers=export["Quota"])


def _read_assignments_xml(document: ExportDocument, builder: VenueBuilder) -> str:
    root = document.content
    if not isinstance(root, Element) or root.tag != "assignments":
        raise ConfauditError(
            f"{document.source} is not CMT's <assignments> XML. For other data, import its Excel export."
        )
    pairs = [(paper.get("submissionId"), user.get("email")) for paper in root for user in paper]
    cells = pd.DataFrame(pairs, range(1, len(pairs) + 1), ["paper", "reviewer"], object)
    builder.add_frame("assignments", document.source, cells)
    return "assignments"


def _build_assignments_xml(pairs: pd.DataFrame, venue: Venue) -> bytes:
    papers = require_numeric_ids(pairs["paper"], "CMT")
    root = Element("assignments")
    elements: dict[str, Element] = {}
    for paper, email in zip(papers, require_emails(pairs["reviewer"], venue, "CMT"), strict=True):
        if paper not in elements:
            elements[paper] = SubElement(root, "submission", submissionId=paper)
        SubElement(elements[paper], "user", email=email)
    indent(root)
    return tostring(root, encoding="utf-8") + b"\n"


_FORMATS = (
    ExportFormat("papers", PAPERS, f"{_PAPER},{_PAPER_DETAILS}", _read_papers, excluded=_EMAIL),
    ExportFormat("area chairs", PAPERS, f"{_PAPER},Meta-Reviewer Email", _read_area_chairs),
    ExportFormat("bids", BIDS, f"{_PAIR},Bid", _read_bids),
    ExportFormat("reviews", REVIEWS, f"{_PAPER},Reviewer Number|Last Modified|Created", _read_reviews),
    ExportFormat(
        "affinities",
        AFFINITIES,
        f"{_PAIR},{_AFFINITY}",
        _read_affinities,
        infer_header=_infer_affinity_header,
    ),
    ExportFormat("conflicts or assignments", CONFLICTS, _PAIR, _read_pairs),
    ExportFormat("committee", REVIEWERS, "First Name,Last Name,Email", _read_committee),
)
PLATFORM = Platform(
    name="CMT",
    formats=_FORMATS,
    numeric_id_headers=_PAPER,
    upload_filename="cmt-assignments.xml",
    build_upload=_build_assignments_xml,
    next_step="Import it in CMT as reviewer assignments. Everyone in it must already hold the reviewer role.",
    read_document=_read_assignments_xml,
)
