"""EasyChair's conference data download, and the files of its Assignment menu.

A committee member has two ids. The member number is the reviewer id here, because bids, reviews and the
upload use it. The person number links members to authors and subreviewers.
"""

import re
from collections.abc import Sequence

import pandas as pd

from confaudit.platforms.files.exports import ExportTable
from confaudit.platforms.files.platform import ExportFormat, Platform
from confaudit.platforms.files.score_fields import has_scores, read_form_scores
from confaudit.platforms.files.upload_ids import require_numeric_ids
from confaudit.platforms.files.venue_builder import VenueBuilder
from confaudit.spreadsheet.cells import normalize_label
from confaudit.spreadsheet.numbers import normalize_integer_text
from confaudit.venue.column_parsers import BID_LABELS, parse_column
from confaudit.venue.model import Venue
from confaudit.venue.schema import AUTHORS, BIDS, CONFLICTS, PAPERS, REVIEWERS, REVIEWS
from confaudit.venue.storage.csv_writer import encode_csv

_PAPER, _MEMBER = "submission #", "member #"
_PAIR = f"{_MEMBER},{_PAPER}"
_REVIEW_HEADER = (
    "#,submission #,member #,member name,number,version,text,scores,total score,reviewer first name,"
    "reviewer last name,reviewer email,reviewer person #,date,time,attachment?"
)
# Both the field name and the score may contain a colon: "Q1: Overall: 2: accept".
_SCORE_LINE = re.compile(r"^\s*(.+?):[ \t]*([+\-\N{MINUS SIGN}]?\d.*|[^:\n]*)$", re.MULTILINE)


def _read_committee(export: ExportTable, builder: VenueBuilder) -> None:
    builder.has_committee = True
    name = export["name"] if export.has_column("name") else export.read_full_names("first name", "last name")
    builder.add_rows(
        "reviewers",
        export,
        reviewer=export["#|id"],
        name=name,
        email=export["email"],
        institution=export["affiliation|organization"],
        role=export["role"],
        person=export.read_values("person #", "id"),
    )


def _read_papers(export: ExportTable, builder: VenueBuilder) -> None:
    builder.has_submissions = True
    if export.has_column("deleted?"):
        is_deleted = export.read_labels("deleted?").isin(["yes", "true", "1", "\N{HEAVY CHECK MARK}"])
        papers = export.read_values("#", "id")
        builder.active_papers.update(papers[~is_deleted])
        builder.withdrawn_papers.update(papers[is_deleted])
        if count := is_deleted.sum():
            builder.add_note(export.source, f"deleted submissions, which count as withdrawn: {count:,}.")
    columns = {name: export[name] for name in ("title", "abstract", "decision", "submitted")}
    builder.add_rows("papers", export, paper=export["#"], track=export["track name|track"], **columns)


def _read_topics(export: ExportTable, builder: VenueBuilder) -> None:
    builder.add_topics(export, export.read_values(_PAPER, "id"), export.read_text("topic"))


def _read_authors(export: ExportTable, builder: VenueBuilder) -> None:
    paper = export.read_values(_PAPER, "id")
    # The author id is the email, because a person number could equal another person's member number.
    builder.add_authors(export, paper, export.read_full_names("first name", "last name"))
    authors = pd.DataFrame({"paper": paper, "person": export.read_values("person #", "id")}).dropna()
    members = builder.get_rows("reviewers", "reviewer", "person").set_index("person")
    conflicts = authors.join(members, on="person", how="inner")
    builder.add_frame("conflicts", export.source, conflicts[["paper", "reviewer"]])


def _read_reviews(export: ExportTable, builder: VenueBuilder) -> None:
    versions = export.read_values("version", "count").fillna(0)
    review_key = [export.read_text(name) for name in (_PAPER, _MEMBER, "number")]
    is_superseded = versions < versions.groupby(review_key).transform("max")
    records = [dict(_SCORE_LINE.findall(cell)) for cell in export.read_text("scores")]
    answers = pd.DataFrame(records, index=export.cells.index, dtype=object)
    fields = [name for name, cells in answers.items() if has_scores(cells[~is_superseded])]
    form = read_form_scores(fields, answers.__getitem__, export.source, builder)
    builder.record_score_field(export.read_values(_PAPER, "id"), form.score_fields[0])
    scores = dict(form.columns)
    if is_superseded.any():
        cells = scores.get("initial_score", scores["score"])
        earliest = parse_column(cells, "score", export.source).loc[versions.sort_values(kind="stable").index]
        # If the export lacks a review's first version, its initial score is unknown.
        has_first_version = versions.groupby(review_key).transform("min") <= 1
        scores["initial_score"] = earliest.groupby(review_key).transform("first").where(has_first_version)
    description = "earlier versions of reviews, apart from the first version's score as initial_score"
    export = builder.drop_rows(export, is_superseded, description)
    scores = {column: cells.loc[export.cells.index] for column, cells in scores.items()}

    member = export.read_values(_MEMBER, "person")
    reviewer = _find_subreviewers(export, member, builder).fillna(member)
    is_delegated = reviewer != member
    if count := is_delegated.sum():
        builder.add_note(export.source, f"reviews by subreviewers, which count as theirs: {count:,}.")
    times = export.read_text("time").str.extract(r"^(\d\d?:\d\d)", expand=False)
    dates = export.read_values("date", "date")
    submitted = (dates.dt.normalize() + pd.to_timedelta(times + ":00")).fillna(dates)
    columns = {"submitted": submitted, "on_behalf_of": member.where(is_delegated), **scores}
    builder.add_rows("reviews", export, paper=export[_PAPER], reviewer=reviewer, **columns)


def _find_subreviewers(export: ExportTable, member: pd.Series, builder: VenueBuilder) -> pd.Series:
    """Return each review's subreviewer, if any: by member number, else email, person number or name."""
    person = export.read_values("reviewer person #", "id")
    name = export.read_full_names("reviewer first name", "reviewer last name")
    members = builder.get_rows("reviewers", "reviewer", "person")
    member_person = member.map(members.drop_duplicates("reviewer").set_index("reviewer")["person"])
    has_member_name = name == export.read_values("member name")
    is_by_member = (person == member_person) | (member_person.isna() & has_member_name)
    ids = person.map(members.drop_duplicates("person").set_index("person")["reviewer"]).astype("str")
    ids = ids.fillna(export.read_values("reviewer email", "person")).fillna("person " + person)
    return ids.fillna(name.where(name != "")).mask(is_by_member)


def _read_bids(export: ExportTable, builder: VenueBuilder) -> None:
    builder.add_rows("bids", export, paper=export[_PAPER], reviewer=export[_MEMBER], bid=export["bid"])


def _read_pairs(export: ExportTable, builder: VenueBuilder) -> str:
    """Conflicts and assignments have the same columns, both in the download and in the Assignment menu."""
    table = export.infer_pair_table()
    builder.add_rows(table, export, paper=export[_PAPER], reviewer=export[_MEMBER])
    return table


def _is_numeric(cells: Sequence[str]) -> bool:
    return all(normalize_integer_text(cell).isdigit() for cell in cells)


def _infer_committee_header(cells: Sequence[str]) -> Sequence[str] | None:
    return ("#", "name", "email", "role") if len(cells) == 4 and "@" in cells[2] else None


def _infer_review_header(cells: Sequence[str]) -> Sequence[str] | None:
    header = [name for name in _REVIEW_HEADER.split(",") if len(cells) == 16 or name != "total score"]
    return header if len(cells) == len(header) and _is_numeric(cells[:3]) else None


def _infer_bid_header(cells: Sequence[str]) -> Sequence[str] | None:
    return (_MEMBER, _PAPER, "bid") if len(cells) == 3 and normalize_label(cells[2]) in BID_LABELS else None


def _infer_pair_header(cells: Sequence[str]) -> Sequence[str] | None:
    return (_MEMBER, _PAPER) if len(cells) == 2 and _is_numeric(cells) else None


def _build_assignments_csv(pairs: pd.DataFrame, venue: Venue) -> bytes:
    columns = {name: require_numeric_ids(pairs[name], "EasyChair") for name in ("reviewer", "paper")}
    return encode_csv(pd.DataFrame(columns), header=False)


_FORMATS = (
    ExportFormat(
        "committee", REVIEWERS, "#|id,email,role", _read_committee, infer_header=_infer_committee_header
    ),
    ExportFormat(
        "reviews", REVIEWS, f"{_PAPER},{_MEMBER},scores", _read_reviews, infer_header=_infer_review_header
    ),
    ExportFormat("papers", PAPERS, "#,title", _read_papers),
    ExportFormat("authors", AUTHORS, f"{_PAPER},first name,last name", _read_authors),
    ExportFormat("topics", AUTHORS, f"{_PAPER},topic", _read_topics),
    ExportFormat("bids", BIDS, f"{_PAIR},bid", _read_bids, infer_header=_infer_bid_header),
    ExportFormat(
        "conflicts or assignments",
        CONFLICTS,
        _PAIR,
        _read_pairs,
        excluded="text|version",
        infer_header=_infer_pair_header,
    ),
)
PLATFORM = Platform(
    name="EasyChair",
    formats=_FORMATS,
    numeric_id_headers=f"#|id|{_PAPER}|{_MEMBER}|person #|reviewer person #",
    upload_filename="easychair-assignments.csv",
    build_upload=_build_assignments_csv,
    next_step="Upload it in EasyChair's Assignment menu.",
)
