"""The tables and columns of a venue. The reader, the validation and docs/formats.md derive from them."""

from dataclasses import dataclass, replace
from typing import Literal

type ColumnKind = Literal[
    "id", "person", "text", "number", "measure", "count", "score", "bid", "date", "yes_no", "arm"
]


@dataclass(frozen=True)
class Column:
    name: str
    kind: ColumnKind
    description: str
    required: bool = False
    synonyms: tuple[str, ...] = ()
    """Alternative headers. A file that has two of `name` and `synonyms` is ambiguous."""
    fallbacks: tuple[str, ...] = ()
    """Less specific headers, used only if the file has neither `name` nor a synonym."""
    blank_meaning: str = ""
    """What a blank required cell means. If set, such a row is excluded instead of raising an error."""
    has_lenient_fallbacks: bool = False
    """If set, a column with a fallback header and an invalid cell is kept as text instead of raising."""


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...]
    """The columns that identify a row, and by which the rows are sorted."""
    max_rows: int

    @property
    def filename(self) -> str:
        return f"{self.name}.csv"

    @property
    def required_names(self) -> list[str]:
        return [column.name for column in self.columns if column.required]


_PAPER_NUMBER_HEADERS = ("paper #", "submission #", "paper number", "submission number", "paper no")
PAPER = Column(
    "paper",
    "id",
    "The paper's id.",
    required=True,
    synonyms=("paper id", "submission id"),
    fallbacks=("submission", *_PAPER_NUMBER_HEADERS, "pid"),
)
REVIEWER = Column(
    "reviewer",
    "person",
    "The reviewer's id or email.",
    required=True,
    synonyms=("reviewer id",),
    fallbacks=("reviewer email", "user", "email"),
)
ARM = Column("arm", "arm", "`SB` (sees the authors) or `DB` (does not).")
_EMAIL = Column(
    "email", "person", "Links an author to the same person as a reviewer.", fallbacks=("email address",)
)
_NAME = Column("name", "text", "Shown only on the sheets for SB reviewers.", fallbacks=("full name",))
_INSTITUTION = Column(
    "institution", "text", "Blank means unknown.", fallbacks=("affiliation", "organization", "organisation")
)
_SUBMITTED = Column(
    "submitted",
    "date",
    "When it was submitted.",
    fallbacks=("submitted at", "submitted on", "submission date"),
)
_INITIAL_SCORE_HEADERS = (
    "initial rating",
    *(
        f"{stage} {noun}"
        for stage in ("preliminary", "pre-rebuttal", "pre-discussion", "original")
        for noun in ("score", "rating")
    ),
    *(f"{noun} before {event}" for noun in ("score", "rating") for event in ("rebuttal", "discussion")),
)
_PAIR_KEY = ("paper", "reviewer")

PAPERS = Table(
    "papers",
    "One row a submission, withdrawn ones included.",
    (
        replace(PAPER, fallbacks=(*PAPER.fallbacks, "id", "#", "number")),
        Column("decision", "text", "Blank until it is made.", fallbacks=("final decision",)),
        Column("title", "text", "Searched for topic keywords.", fallbacks=("paper title",)),
        Column("abstract", "text", "Searched for topic keywords."),
        Column("track", "text", "The track it was submitted to.", fallbacks=("track name",)),
        Column("topics", "text", "Topics, with `;` between them."),
        Column("area_chair", "person", "The id of its area chair.", fallbacks=("ac", "meta reviewer")),
        _SUBMITTED,
        Column("first_online", "date", "When it first appeared in public, as a preprint or otherwise."),
        Column("citations", "number", "Its citations on the date `citations_as_of`."),
    ),
    key=("paper",),
    max_rows=500_000,
)
REVIEWS = Table(
    "reviews",
    "One row a review.",
    (
        PAPER,
        Column(
            "score",
            "score",
            "The overall score; higher is better, unless `lower_is_better` is set.",
            required=True,
            synonyms=("rating",),
            fallbacks=("overall score", "overall rating", "overall merit", "overall evaluation", "overall"),
            blank_meaning="a review not delivered",
        ),
        replace(REVIEWER, required=False),
        Column(
            "initial_score",
            "score",
            "The score before any discussion or rebuttal.",
            fallbacks=_INITIAL_SCORE_HEADERS,
            has_lenient_fallbacks=True,
        ),
        Column("confidence", "score", "The reviewer's confidence.", fallbacks=("reviewer confidence",)),
        ARM,
        Column("recommend", "yes_no", "Whether it recommends acceptance; overrides `accept_score`."),
        _SUBMITTED,
    ),
    key=_PAIR_KEY,
    max_rows=5_000_000,
)
AUTHORS = Table(
    "authors",
    "One row for each author of each paper.",
    (
        PAPER,
        Column("position", "count", "1 for the first author, and so on.", fallbacks=("author position",)),
        Column("author", "person", "The author's id or email.", synonyms=("author id",)),
        _NAME,
        _EMAIL,
        _INSTITUTION,
        Column("country", "text", "Blank means unknown."),
        Column("gender", "text", "As given; it is never guessed from a name."),
        Column("citations", "number", "The author's career citations."),
        Column("publications", "number", "The author's career publications."),
    ),
    key=(),
    max_rows=5_000_000,
)
INSTITUTIONS = Table(
    "institutions",
    "Facts about institutions, joined onto authors.",
    (
        replace(
            _INSTITUTION, description="Its name.", required=True, fallbacks=(*_INSTITUTION.fallbacks, "name")
        ),
        Column("rank", "number", "1 is the highest.", fallbacks=("ranking",)),
        Column("domain", "text", "Its email domains, with `;` between them.", fallbacks=("domains",)),
        Column("aliases", "text", "Its other names, with `;` between them."),
    ),
    key=(),
    max_rows=500_000,
)
REVIEWERS = Table(
    "reviewers",
    "One row a reviewer.",
    (
        replace(REVIEWER, fallbacks=("id", *REVIEWER.fallbacks)),
        Column("min_papers", "count", "This reviewer's smallest load."),
        Column("max_papers", "count", "This reviewer's largest load.", fallbacks=("quota", "max load")),
        _INSTITUTION,
        _NAME,
        _EMAIL,
    ),
    key=("reviewer",),
    max_rows=500_000,
)
_BID = Column(
    "bid",
    "bid",
    "A number, a label or `conflict`.",
    required=True,
    synonyms=("preference",),
    blank_meaning="no bid",
)
BIDS = Table("bids", "Reviewers' bids.", (PAPER, REVIEWER, _BID), key=_PAIR_KEY, max_rows=50_000_000)
_AFFINITY = Column(
    "affinity",
    "measure",
    "Higher is better.",
    required=True,
    fallbacks=("affinity score", "similarity", "score"),
    blank_meaning="an unlisted pair",
)
AFFINITIES = Table(
    "affinities",
    "How well each reviewer suits each paper; an unlisted pair is worth 0.",
    (PAPER, REVIEWER, _AFFINITY),
    key=_PAIR_KEY,
    max_rows=50_000_000,
)
CONFLICTS = Table("conflicts", "Pairs never to assign.", (PAPER, REVIEWER), key=(), max_rows=50_000_000)
FORCED = Table("forced", "Pairs always to assign.", (PAPER, REVIEWER), key=_PAIR_KEY, max_rows=5_000_000)
ASSIGNMENTS = Table("assignments", "Who reviews what.", (PAPER, REVIEWER), key=_PAIR_KEY, max_rows=5_000_000)

_PAIR_TABLES = (BIDS, AFFINITIES, CONFLICTS, FORCED, ASSIGNMENTS)
TABLES = frozendict({t.name: t for t in (PAPERS, REVIEWS, AUTHORS, INSTITUTIONS, REVIEWERS, *_PAIR_TABLES)})
