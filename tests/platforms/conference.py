"""One small conference, in each platform's export format and as the equivalent venue tables."""

import json
from dataclasses import dataclass
from xml.sax.saxutils import escape

import numpy as np

from tests.spreadsheet.file_variants import format_csv

PLATFORM_NAMES = ("hotcrp", "cmt", "easychair", "matcher")
CONFIG_FILES = frozendict(
    {
        "confaudit.toml": 'name = "V"\naccept_score = 3\n[properties.abroad]\n'
        'column = "institution"\nauthor = "first"\none_of = ["École Nord"]\n'
    }
)
EASYCHAIR_REVIEW_HEADER = (
    "#,submission #,member #,member name,number,version,text,scores,total score,reviewer first name,"
    "reviewer last name,reviewer email,reviewer person #,date,time,attachment?"
)


@dataclass(frozen=True)
class Person:
    number: int
    institution: str
    last_name: str = "O'Neil"

    @property
    def email(self):
        return f"p{self.number}@gmail.com"

    @property
    def first_name(self):
        return f"Zoë{self.number}"

    @property
    def name(self):
        return f"{self.first_name} {self.last_name}"

    @property
    def contact_cells(self):
        return [self.first_name, self.last_name, self.email]

    @property
    def member_number(self):
        """EasyChair's member number. It deliberately equals another person's person number."""
        return 21 - self.number


_rng = np.random.default_rng(5)
COMMITTEE = [Person(number, f"Lab {number}") for number in range(1, 21)]
PAPERS = list(range(1, 41))
TITLES = {paper: f'On "things", part {paper}' for paper in PAPERS} | {2: "=1+1 considered harmful"}
AUTHORS = {
    paper: [
        Person(100 + paper, "École Nord" if paper % 2 else "South (Main; Annex)"),
        Person(200 + paper, ""),
    ]
    for paper in PAPERS
}
AUTHORS[1][1] = COMMITTEE[0]
_SHUFFLED_REVIEWERS = {paper: [COMMITTEE[1 + index] for index in _rng.permutation(19)] for paper in PAPERS}
CONFLICTS = [(paper, _SHUFFLED_REVIEWERS[paper][0]) for paper in PAPERS[::4]]
BIDS = [
    (paper, reviewer, bool(index % 2))
    for paper in PAPERS
    for index, reviewer in enumerate(_SHUFFLED_REVIEWERS[paper][1:6])
]
BIDS.append((1, COMMITTEE[0], True))  # An author of paper 1.
_QUALITY = {paper: _rng.normal(2.5, 0.8) for paper in PAPERS}
REVIEWS = [
    (
        paper,
        reviewer,
        int(np.clip(round(_QUALITY[paper] + _rng.normal(0, 0.7)), 1, 4)),
        int(_rng.integers(1, 4)),
    )
    for paper in PAPERS
    for reviewer in _SHUFFLED_REVIEWERS[paper][1:4]
]
DECISIONS = {paper: "Accept" if _QUALITY[paper] + _rng.normal(0, 0.6) > 2.8 else "Reject" for paper in PAPERS}
COMMENT = 'Good, "mostly".\nScore: see above; fine.'


def get_reviewer_id(platform, person):
    return str(person.member_number) if platform == "easychair" else person.email


def build_venue_files(platform):
    """Return the venue tables, by filename, that an import of `platform`'s final exports must equal."""
    score_offset = -3 if platform == "easychair" else 0
    dates = {"submitted": "2026-03-02 02:21:00"} if platform in ("cmt", "easychair") else {}
    return {
        "papers.csv": [["paper", "title", "decision"], *([p, TITLES[p], DECISIONS[p]] for p in PAPERS)],
        "authors.csv": [
            ["paper", "position", "author", "institution"],
            *([p, i, a.email, a.institution] for p in PAPERS for i, a in enumerate(AUTHORS[p], 1)),
        ],
        "reviews.csv": [
            ["paper", "reviewer", "score", "confidence", *dates],
            *(
                [
                    paper,
                    get_reviewer_id(platform, reviewer),
                    score + score_offset,
                    confidence,
                    *dates.values(),
                ]
                for paper, reviewer, score, confidence in REVIEWS
            ),
        ],
    }


def _build_hotcrp_paper(paper, *, is_final):
    authors = [
        {
            "email": a.email,
            "given_name": a.first_name,
            "family_name": a.last_name,
            "affiliation": a.institution,
        }
        for a in AUTHORS[paper]
    ]
    decision = {"status": DECISIONS[paper].lower(), "decision": f"{DECISIONS[paper]}ed"} if is_final else {}
    return {"pid": paper, "title": TITLES[paper], "authors": authors, "status": "submitted"} | decision


def _build_hotcrp_exports(*, is_final):
    pair_header = ["paper", "title", "given_name", "family_name", "email"]
    files = {
        "c-data.json": json.dumps([_build_hotcrp_paper(p, is_final=is_final) for p in PAPERS], indent=4),
        "c-pcinfo.csv": [
            ["given_name", "family_name", "email", "affiliation", "roles"],
            *([*r.contact_cells, r.institution, "pc"] for r in COMMITTEE),
        ],
        "c-allprefs.csv": [
            [*pair_header, "conflict", "preference"],
            *([p, TITLES[p], *r.contact_cells, "", 20 if is_high else 5] for p, r, is_high in BIDS),
        ],
        "c-pcconflicts.csv": [
            [*pair_header, "conflicttype"],
            *([p, TITLES[p], *r.contact_cells, "Personal"] for p, r in CONFLICTS),
        ],
    }
    if is_final:
        field_names = ["Overall merit", "Reviewer expertise", "Comments"]
        rows = files["c-reviews.csv"] = [["paper", "title", "review", "reviewername", "email", *field_names]]
        for paper, reviewer, score, confidence in REVIEWS:
            answers = ["DCBA"[score - 1], "ZYX"[confidence - 1], COMMENT]
            rows.append([paper, TITLES[paper], f"{paper}A", reviewer.name, reviewer.email, *answers])
    return files


def build_xml_workbook(**sheets):
    """Return SpreadsheetML in which each sheet has a title in row 1 and its header in row 3."""

    def format_row(cells, *, attributes=""):
        elements = (f'<Cell><Data ss:Type="String"><![CDATA[{cell}]]></Data></Cell>' for cell in cells)
        return f"<Row{attributes}>{''.join(elements)}</Row>"

    namespace = "urn:schemas-microsoft-com:office:spreadsheet"
    worksheets = (
        f'<Worksheet ss:Name="{escape(name)}"><Table>{format_row([name])}'
        + format_row(rows[0], attributes=' ss:Index="3"')
        + "\n".join(map(format_row, rows[1:]))
        + "</Table></Worksheet>"
        for name, rows in sheets.items()
    )
    root = f'<Workbook xmlns="{namespace}" xmlns:ss="{namespace}">{"".join(worksheets)}</Workbook>'
    return f'<?xml version="1.0"?>\n{root}'


def _build_two_track_workbook(header, rows):
    return build_xml_workbook(
        Research=[header, *(row for row in rows if row[0] <= 30)],
        Industry=[header, *(row for row in rows if row[0] > 30)],
    )


def _build_cmt_exports(*, is_final):
    files = {
        "Papers.xls": _build_two_track_workbook(
            ["Paper ID", "Paper Title", "Authors", "Author Emails", "Status"],
            [
                [
                    paper,
                    TITLES[paper],
                    "*; ".join(f"{author.name} ({author.institution})" for author in AUTHORS[paper]),
                    "*; ".join(author.email for author in AUTHORS[paper]),
                    DECISIONS[paper] if is_final else "Awaiting Decision",
                ]
                for paper in PAPERS
            ],
        ),
        "Reviewers.txt": format_csv(
            [
                ["# First Name", "Middle Initial (optional)", "Last Name", "E-mail", "Organization"],
                *([r.first_name, "", r.last_name, r.email, r.institution] for r in COMMITTEE),
            ],
            "\t",
        ),
        "Bids.xls": _build_two_track_workbook(
            ["Paper ID", "Paper Title", "Reviewer Email", "Bid"],
            [[p, TITLES[p], r.email, "Eager" if is_high else "Willing"] for p, r, is_high in BIDS],
        ),
        "ReviewerConflicts.txt": format_csv(
            [["# Paper ID", "Reviewer Email"], *([p, r.email] for p, r in CONFLICTS)], "\t"
        ),
    }
    if is_final:
        labels = ["Reject", "Weak Reject", "Weak Accept", "Accept"]
        header = ["Paper ID", "Paper Title", "Reviewer Name", "Reviewer Email", "Reviewer Number", "Created"]
        header += ["Q1 (Comments)", "Q2 (Overall\nRating)", "Q2 (Overall\nRating - Value)"]
        header += ["Q3 (Confidence - Value)"]
        rows = []
        for paper, reviewer, score, confidence in REVIEWS:
            metadata = [paper, TITLES[paper], reviewer.name, reviewer.email, 1, "3/1/2026 6:21:00 PM -08:00"]
            rows.append([*metadata, COMMENT, labels[score - 1], score, confidence])
        files["Reviews.xls"] = _build_two_track_workbook(header, rows)
    return files


def _build_easychair_exports(*, is_final):
    files = {
        "submission.csv": [
            ["#", "title", "authors", "decision", "deleted?"],
            *([p, TITLES[p], "A and B", DECISIONS[p].upper() if is_final else "", "no"] for p in PAPERS),
        ],
        "author.csv": [
            ["submission #", "first name", "last name", "email", "affiliation", "person #", "corresponding?"],
            *([p, *a.contact_cells, a.institution, a.number, "yes"] for p in PAPERS for a in AUTHORS[p]),
        ],
        "committee.csv": [
            ["#", "person #", "first name", "last name", "email", "affiliation", "role"],
            *([r.member_number, r.number, *r.contact_cells, r.institution, "PC member"] for r in COMMITTEE),
        ],
        "bidding.csv": [
            ["member #", "member name", "submission #", "bid"],
            *([r.member_number, r.name, p, "yes" if is_high else "maybe"] for p, r, is_high in BIDS),
        ],
        "conflict.csv": [[r.member_number, p] for p, r in CONFLICTS],
    }
    if is_final:
        rows = files["review.csv"] = [EASYCHAIR_REVIEW_HEADER.split(",")]
        for index, (paper, reviewer, score, confidence) in enumerate(REVIEWS):
            metadata = [index, paper, reviewer.member_number, reviewer.name, index % 3 + 1, 1]
            scores = f"Overall evaluation: {score - 3}\nReviewer's confidence: {confidence}"
            rows.append([*metadata, COMMENT, scores, score - 3, "", "", "", "", "2026-03-02", "02:21", "no"])
    return files


def _build_matcher_exports(*, is_final):
    assignments = {
        paper: [{"user": r.email, "aggregate_score": 1} for p, r, *_ in REVIEWS if p == paper]
        for paper in PAPERS
    }
    return {
        "scores.csv": [[p, r.email, 0.875 if is_high else 0.25] for p, r, is_high in BIDS],
        "constraints.csv": [[p, r.email, -1] for p, r in CONFLICTS],
        "max_papers.csv": [[r.email, 10] for r in COMMITTEE],
    } | ({"assignments.json": json.dumps(assignments)} if is_final else {})


_EXPORT_BUILDERS = frozendict(
    hotcrp=_build_hotcrp_exports,
    cmt=_build_cmt_exports,
    easychair=_build_easychair_exports,
    matcher=_build_matcher_exports,
)


def build_exports(platform, *, is_final):
    """Return `platform`'s exports by filename. Reviews and decisions are included only if `is_final`."""
    return _EXPORT_BUILDERS[platform](is_final=is_final)


def save_files(files, directory):
    """Write `files`, a mapping from filename to bytes, text or CSV rows, and return their paths."""
    directory.mkdir(parents=True, exist_ok=True)
    for filename, content in files.items():
        if not isinstance(content, bytes | str):
            content = format_csv(content)
        (directory / filename).write_bytes(content.encode() if isinstance(content, str) else content)
    return [directory / filename for filename in files]


def get_rows(frame, columns):
    """Return the space-separated `columns` of `frame` as lists, with "" for a missing value."""
    return frame[columns.split()].astype(object).fillna("").to_numpy().tolist()
