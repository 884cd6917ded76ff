"""HotCRP's CSV downloads, and its bulk assignment file."""

import re

import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.platforms.files.exports import ExportTable
from confaudit.platforms.files.platform import ExportFormat, Platform
from confaudit.platforms.files.score_fields import has_scores, read_form_scores
from confaudit.platforms.files.upload_ids import require_emails, require_numeric_ids
from confaudit.platforms.files.venue_builder import VenueBuilder
from confaudit.platforms.hotcrp.papers_json import read_papers_json
from confaudit.spreadsheet.cells import CellError, format_cell, normalize_header
from confaudit.spreadsheet.numbers import parse_score
from confaudit.venue.column_parsers import CONFLICT_BID
from confaudit.venue.model import Venue
from confaudit.venue.schema import ASSIGNMENTS, AUTHORS, BIDS, CONFLICTS, PAPERS, REVIEWERS, REVIEWS
from confaudit.venue.storage.csv_writer import encode_csv

_FIRST_NAME, _LAST_NAME = "given_name|first", "family_name|last"
_FULL_NAME = f"{_FIRST_NAME},{_LAST_NAME}"
_METADATA_HEADERS = ("paper", "title", "decision", "review", "reviewername", "email")
_REVIEW_ACTIONS = r"(primary|secondary|pc|optional|external)(review)?|review"
_MAX_CONFLICT_PREFERENCE = -100
_TOPIC_SCORE_DIVISOR = 100  # Scales topic scores so that they only break ties between preferences.


def _read_papers(export: ExportTable, builder: VenueBuilder) -> None:
    columns = {"paper": export["paper|id"], "title": export["title"], "decision": export["decision"]}
    builder.add_rows("papers", export, **columns)


def _read_committee(export: ExportTable, builder: VenueBuilder) -> None:
    if export.has_column("roles"):
        is_on_committee = export.read_labels("roles").str.contains(r"\b(?:pc|unlistedpc|chair)\b")
        export = builder.drop_rows(export, ~is_on_committee, "users who are not on the committee")
    builder.has_committee = True
    _add_reviewers(export, builder)


def _add_reviewers(export: ExportTable, builder: VenueBuilder) -> None:
    export = export.select_rows(~export["email"].duplicated())
    columns = {"name": export.read_full_names(_FIRST_NAME, _LAST_NAME), "institution": export["affiliation"]}
    builder.add_rows("reviewers", export, reviewer=export["email"], role=export["roles"], **columns)


def _read_authors(export: ExportTable, builder: VenueBuilder) -> None:
    _read_papers(export, builder)
    is_nonauthor = export.read_labels("iscontact") == "nonauthor"
    export = builder.drop_rows(export, is_nonauthor, "contacts who are not authors")
    paper = export.read_values("paper", "id")
    builder.add_authors(export, paper, export.read_full_names(_FIRST_NAME, _LAST_NAME))


def _read_topics(export: ExportTable, builder: VenueBuilder) -> None:
    _read_papers(export, builder)
    paper = export.read_values("paper", "id")
    builder.add_topics(export, paper, export.read_text("topic").replace("<none>", ""))


def _add_pairs(table: str, export: ExportTable, builder: VenueBuilder, **columns: pd.Series) -> None:
    builder.add_rows(table, export, paper=export["paper"], reviewer=export["email"], **columns)


def _read_conflicts(export: ExportTable, builder: VenueBuilder) -> None:
    _read_papers(export, builder)
    if not builder.has_committee:
        _add_reviewers(export, builder)
    _add_pairs("conflicts", export, builder)


def _parse_preference(cell: object) -> float:
    """Parse a number with an optional expertise suffix: X, Y or Z."""
    value = parse_score(re.sub(r"(?i)(?<=\d)\s*[xyz]$", "", format_cell(cell)))
    return CONFLICT_BID if value <= _MAX_CONFLICT_PREFERENCE else value


def _read_preferences(export: ExportTable, builder: VenueBuilder) -> None:
    if not export.has_column("email"):
        raise ConfauditError(
            f"{export.source} has preferences but no `email` column to identify the reviewer. Add the "
            "column, or download the whole committee's preferences (allprefs)."
        )
    _read_papers(export, builder)
    if not builder.has_committee:
        _add_reviewers(export, builder)
    is_conflict = export.read_labels("conflict|notes").str.contains("conflict")
    _add_pairs("conflicts", export.select_rows(is_conflict), builder)
    bid = export.map_cells("preference", _parse_preference, "float64")
    has_bid = bid.fillna(0) != 0
    _add_pairs("bids", export.select_rows(has_bid), builder, bid=bid[has_bid])
    affinity = export.read_values("topic_score", "number") / _TOPIC_SCORE_DIVISOR
    _add_pairs("affinities", export.select_rows(affinity.notna()), builder, affinity=affinity.dropna())


def _read_assignments(export: ExportTable, builder: VenueBuilder) -> None:
    action = export.read_labels("action").str.replace(r"[\s_]", "", regex=True)
    export = builder.drop_rows(export, action == "none", "papers that HotCRP would not show")
    action = action[action != "none"]
    _read_papers(export, builder)
    is_review, is_metareview = action.str.fullmatch(_REVIEW_ACTIONS), action.isin(["meta", "metareview"])
    _add_pairs("assignments", export.select_rows(is_review), builder)
    _add_pairs("conflicts", export.select_rows(action == "conflict"), builder)
    metareviews = export.select_rows(is_metareview)
    builder.add_rows("papers", metareviews, paper=metareviews["paper"], area_chair=metareviews["email"])
    is_valid = is_review | is_metareview | action.isin(["clearreview", "conflict"])
    if len(invalid_actions := action[~is_valid]):
        raise ConfauditError(
            f"{export.source}, row {invalid_actions.index[0]}: the action {invalid_actions.iloc[0]!r} is not "
            "a review assignment. Correct or remove the row."
        )


def _parse_letter_score(cell: object) -> float:
    """Map A, B, ... to 4, 3, ... and Z, Y, ..., S to 1, 2, ..., 8, regardless of which letters occur."""
    text = format_cell(cell).upper()
    if not re.fullmatch("[A-Z]", text):
        raise CellError("is not a letter, unlike the field's other scores. Correct the cell.")
    return ord("Z") + 1 - ord(text) if text >= "S" else 4 - (ord(text) - ord("A"))


def _read_reviews(export: ExportTable, builder: VenueBuilder) -> str:
    _read_papers(export, builder)
    headers = [header for header in export.cells if normalize_header(header) not in _METADATA_HEADERS]
    letter_fields = [name for name in headers if has_scores(export[name], parse_cell=_parse_letter_score)]
    fields = [name for name in headers if name in letter_fields or has_scores(export[name])]
    if not fields and not export.has_column("review|reviewername|email"):
        return "papers"
    papers = builder.get_rows("papers", "paper", "area_chair").drop_duplicates("paper").set_index("paper")
    area_chair = export.read_values("paper", "id").map(papers["area_chair"])
    export = builder.drop_rows(export, area_chair == export.read_values("email", "person"), "metareviews")

    def read_field(field: str) -> pd.Series:
        if field not in letter_fields:
            return export[field]
        scores = export.map_cells(field, _parse_letter_score, "float64")
        scale = set(zip(export.read_values(field).dropna(), scores.dropna(), strict=True))
        description = ", ".join(f"{letter} is {value:g}" for letter, value in sorted(scale))
        builder.add_note(export.source, f"in {field!r}, {description}.")
        return scores

    form = read_form_scores(fields, read_field, export.source, builder)
    builder.record_score_field(export.read_values("paper", "id"), form.score_fields[0])
    _add_pairs("reviews", export, builder, **form.columns)
    return "reviews"


def _build_assignments_csv(pairs: pd.DataFrame, venue: Venue) -> bytes:
    paper = require_numeric_ids(pairs["paper"], "HotCRP")
    email = require_emails(pairs["reviewer"], venue, "HotCRP")
    return encode_csv(pd.DataFrame({"paper": paper, "action": "primary", "email": email, "round": ""}))


_FORMATS = (
    ExportFormat("committee", REVIEWERS, f"{_FULL_NAME},email", _read_committee, excluded="paper"),
    ExportFormat("preferences", BIDS, "paper,preference", _read_preferences),
    ExportFormat("conflicts", CONFLICTS, "paper,email,conflicttype", _read_conflicts),
    ExportFormat("assignments", ASSIGNMENTS, "paper,action,email", _read_assignments),
    ExportFormat("authors", AUTHORS, f"paper,{_FULL_NAME},affiliation", _read_authors),
    ExportFormat("topics", AUTHORS, "paper,title,topic", _read_topics, excluded="review|email"),
    ExportFormat("reviews", REVIEWS, "paper,title|review|reviewername|decision", _read_reviews),
    ExportFormat("papers", PAPERS, "id,title", _read_papers),
)
PLATFORM = Platform(
    name="HotCRP",
    formats=_FORMATS,
    numeric_id_headers="paper|id",
    upload_filename="hotcrp-assignments.csv",
    build_upload=_build_assignments_csv,
    next_step="Upload it in HotCRP under Assignments, Bulk update, and read the preview before you apply it.",
    read_document=read_papers_json,
)
