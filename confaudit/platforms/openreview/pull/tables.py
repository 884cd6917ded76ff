"""Fetch a live venue's tables, and record which data was unreadable or excluded."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.platforms.openreview.edges import EdgeQuery, build_reviewer_query, iterate_rows
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.notes import Submission
from confaudit.platforms.openreview.pull import authors, preferences, reviews
from confaudit.platforms.openreview.pull.missing_data import find_unreadable_data
from confaudit.retries import ApiError

_DECISION_BY_STATUS = frozendict(
    accepted="Accept", rejected="Reject", withdrawn="Withdrawn", desk_rejected="Desk Rejected"
)


@dataclass
class FetchedTables:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Only the tables with rows: one that is unreadable or still empty is absent."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """The reason for each kind of data that the account could not read completely."""
    notes: list[str] = field(default_factory=list)
    score_field_by_paper: dict[str, str] = field(default_factory=dict)


def fetch_tables(venue: LiveVenue, planned_ids: list[str]) -> FetchedTables:
    """Fetch every table. Reviewers keep their `planned_ids`, even after a profile merge."""
    if not venue.submissions:
        venue.checkpoints.clear_cache()
        raise ConfauditError(
            f"{venue.id} has no submissions yet. Pull it after the first submission."
            if venue.is_chair
            else f"{venue.id}: submissions are unreadable to {venue.account_aliases[0]}. Log in as a chair."
        )
    result, naming, profiles = FetchedTables(), venue.naming, venue.profiles
    edges = _fetch_edges(venue, result) if venue.is_chair else {}
    committee = venue.resolve_aliases(naming.reviewers_id) if venue.is_chair else []
    panels = _resolve_panels(venue, naming.panel_name, edges.pop("assignments", None))
    area_chairs = _resolve_panels(venue, naming.area_chairs_name, edges.pop("area chairs", None))
    committee += [alias for panel in panels.values() for alias in panel]
    current_reviews = reviews.get_current_reviews(venue)
    aliases = [*planned_ids, *committee, *(alias for panel in area_chairs.values() for alias in panel)]
    aliases += [tail for table in edges.values() for tail in table["tail"].cat.categories]
    aliases += [alias for paper in venue.submissions for alias in paper.author_aliases]
    aliases += filter(None, (reviews.resolve_signer(venue, reply) for _, reply in current_reviews))
    profiles.load_profiles(aliases)
    profiles.pin_ids(planned_ids)

    authors_table = authors.build_authors_table(venue)
    reviewers = authors.build_reviewers_table(venue, committee)
    if "loads" in edges:
        reviewers = preferences.add_max_loads(venue, reviewers, edges.pop("loads"))
    pairs = {(paper, profiles.get_table_id(alias)) for paper, panel in panels.items() for alias in panel}
    reviews_table, review_notes = reviews.build_reviews_table(venue, current_reviews)
    result.notes += review_notes
    result.score_field_by_paper = reviews.get_score_field_by_paper(current_reviews)
    tables = {
        "papers": _build_papers_table(venue, area_chairs),
        "reviews": reviews_table,
        "authors": authors_table.drop(columns="domain"),
        "institutions": authors.build_institutions_table(authors_table, reviewers),
        "reviewers": reviewers.drop(columns="domain"),
        "assignments": pd.DataFrame(list(pairs), columns=["paper", "reviewer"]),
    }
    reviewer_ids = pd.Index(reviewers["reviewer"])
    for name, table in edges.items():
        tables[name] = preferences.build_pair_table(venue, name, table, reviewer_ids, result.notes)
    result.tables = {name: table.dropna(axis=1, how="all") for name, table in tables.items() if len(table)}
    result.unreadable |= find_unreadable_data(venue, result.tables)
    return result


def _fetch_edges(venue: LiveVenue, result: FetchedTables) -> dict[str, pd.DataFrame]:
    default_id = f"{venue.id}/{venue.naming.area_chairs_name}/-/Assignment"
    area_chair_invitation_id = venue.naming.get_setting("area_chairs_assignment_id", default_id)
    fetchers: dict[str, Callable[[], pd.DataFrame]] = {
        "assignments": build_reviewer_query(venue, "Assignment").fetch_table,
        "area chairs": EdgeQuery(venue, area_chair_invitation_id, "weight").fetch_table,
        "bids": lambda: preferences.fetch_bids(venue),
        "conflicts": lambda: preferences.fetch_conflicts(venue, result.notes),
        "loads": build_reviewer_query(venue, "Custom_Max_Papers").fetch_table,
    }
    if venue.platform.affinities:
        fetchers["affinities"] = lambda: preferences.fetch_affinities(venue, result.notes)
    edges = {}
    for name, fetch in fetchers.items():
        try:
            if len(table := fetch()):
                edges[name] = table
        except ApiError as error:
            if error.status != 403:
                raise
            result.unreadable[name] = "OpenReview does not show their edges to this account"
    return edges


def _resolve_panels(venue: LiveVenue, group_name: str, edges: pd.DataFrame | None) -> dict[str, list[str]]:
    """Return each paper's reviewers or area chairs. The group controls access, so `edges` is a fallback."""
    if not venue.is_chair:
        return {}
    tails_by_head: dict[str, list[str]] = {}
    for head, tail in () if edges is None else iterate_rows(edges, "head", "tail"):
        tails_by_head.setdefault(head, []).append(tail)
    is_v1_area_chair = not venue.is_v2 and group_name == venue.naming.area_chairs_name
    group_names = [group_name, "Area_Chair1"] if is_v1_area_chair else [group_name]
    return {
        paper.paper_id: [alias for name in group_names for alias in venue.resolve_panel(paper, name)]
        or tails_by_head.get(paper.id, [])
        for paper in venue.submissions
    }


def _get_latest_verdict(paper: Submission, reply_kind: str) -> str | None:
    replies = [reply for reply in paper.replies if reply.kind == reply_kind and reply.verdict]
    return max(replies, key=lambda reply: reply.created_ms).verdict if replies else None


def _build_papers_table(venue: LiveVenue, area_chairs: dict[str, list[str]]) -> pd.DataFrame:
    papers, get_id = venue.submissions, venue.profiles.get_table_id
    recommendations = [_get_latest_verdict(paper, "meta_review") for paper in papers]
    decisions = [_get_latest_verdict(paper, "decision") for paper in papers]
    if not venue.is_v2 and "/2019/" in venue.id and not any(decisions):
        # At ICLR 2019, the meta-review was the decision.
        decisions = recommendations
    decisions = [d or _DECISION_BY_STATUS.get(p.status) for d, p in zip(decisions, papers, strict=True)]
    return pd.DataFrame(
        {
            "paper": [paper.paper_id for paper in papers],
            "decision": decisions,
            "title": [paper.title for paper in papers],
            "abstract": [paper.abstract for paper in papers],
            "track": [paper.track for paper in papers],
            "topics": [paper.topics for paper in papers],
            "area_chair": [min(map(get_id, area_chairs.get(p.paper_id, ())), default=None) for p in papers],
            "submitted": reviews.convert_timestamps(paper.created_ms for paper in papers),
            "meta_review": recommendations,
            "forum": [paper.id for paper in papers],
        }
    )
