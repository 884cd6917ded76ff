"""Sheets that list the authors of each SB reviewer's papers, for platforms without per-arm visibility."""

import hashlib
import re
from pathlib import Path

import pandas as pd

from confaudit.atomic import complete_pending_write, write_files
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.platforms.files.upload_ids import get_emails
from confaudit.venue.model import Venue
from confaudit.venue.storage.csv_writer import add_byte_order_mark, encode_csv, encode_csv_rows

MAIL_MERGE_FILE = "mail-merge.csv"
_SHEET_FILENAME = re.compile(r"sheet-[a-z0-9_]*-[0-9a-f]{12}\.csv")


def get_sheet_filename(reviewer: str) -> str:
    """The name is valid on any file system, and unique even if ids differ only in case or punctuation."""
    slug = re.sub("[^a-z0-9]+", "_", reviewer.lower()).strip("_")[:60]
    return f"sheet-{slug}-{hashlib.sha256(reviewer.encode()).hexdigest()[:12]}.csv"


def _format_author_lists(venue: Venue) -> dict[str, str]:
    """Map each paper to its authors in order. Omit a paper if an author has no name, id or email."""
    authors = venue.authors.reindex(columns=["paper", "name", "author", "email", "institution"]).astype("str")
    names = authors["name"].fillna(authors["author"]).fillna(authors["email"])
    labels = names + (" (" + authors["institution"] + ")").fillna("")
    papers = authors["paper"]
    is_complete = ~papers.isin(papers[names.isna()])
    labels_by_paper: dict[str, list[str]] = {}
    for paper, label in zip(papers[is_complete].tolist(), labels[is_complete].tolist(), strict=True):
        labels_by_paper.setdefault(paper, []).append(label)
    return {paper: "; ".join(paper_labels) for paper, paper_labels in labels_by_paper.items()}


def build_author_sheets(pairs: pd.DataFrame, venue: Venue) -> dict[str, bytes]:
    """Return, by filename, a sheet for each reviewer in `pairs` and a mail merge file with a row for each."""
    titles = venue.papers.reindex(columns=["paper", "title"]).set_index("paper")["title"].astype("str")
    papers = pairs["paper"]
    table = pairs.assign(title=papers.map(titles).fillna(""), authors=papers.map(_format_author_lists(venue)))
    if len(incomplete_papers := papers[table["authors"].isna()].unique()):
        raise ConfauditError(
            f"authors.csv does not name every author of paper {format_truncated_list(incomplete_papers)}, "
            "as the SB sheets require. Import the platform's authors, or fill in the `name` column."
        )
    header = ("paper", "title", "authors")
    sheets: dict[str, list[tuple[str, ...]]] = {}
    for reviewer, *row in table[["reviewer", *header]].to_numpy().tolist():
        sheets.setdefault(reviewer, []).append(tuple(row))
    reviewers = pd.Series(sorted(sheets), dtype="str")
    names = venue.reviewers.reindex(columns=["reviewer", "name"]).set_index("reviewer")["name"]
    mail_merge = {
        "reviewer": reviewers,
        "name": reviewers.map(names),
        "email": get_emails(reviewers, venue),
        "sheet": reviewers.map(get_sheet_filename),
        "papers": ["\n\n".join(f"Paper {p}: {t}\nAuthors: {a}" for p, t, a in sheets[r]) for r in reviewers],
    }
    files = {
        get_sheet_filename(reviewer): encode_csv_rows([header, *rows]) for reviewer, rows in sheets.items()
    }
    files[MAIL_MERGE_FILE] = encode_csv(pd.DataFrame(mail_merge))
    return {filename: add_byte_order_mark(data) for filename, data in files.items()}


def write_author_sheets(directory: Path, files: dict[str, bytes]) -> None:
    """Delete stale sheets, which could show authors to a former reviewer of the paper, then write `files`."""
    complete_pending_write(directory)
    for path in directory.glob("*.csv"):
        if path.name not in files and (_SHEET_FILENAME.fullmatch(path.name) or path.name == MAIL_MERGE_FILE):
            path.unlink()
    if files:
        write_files(directory, files, private=True)
