"""The edges that are inputs to an assignment: bids, affinities, conflicts and loads."""

from functools import partial

import numpy as np
import pandas as pd

from confaudit.errors import format_truncated_list
from confaudit.platforms.openreview.edges import EdgeQuery, build_reviewer_query
from confaudit.platforms.openreview.invitations import get_nested_value
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.retries import ApiError
from confaudit.spreadsheet.cells import normalize_label
from confaudit.venue.column_parsers import BID_LABELS, CONFLICT_BID
from confaudit.venue.config import CONFIG_FILE
from confaudit.venue.schema import AFFINITIES

_TAGS_PER_PAGE = 1000


def fetch_bids(venue: LiveVenue) -> pd.DataFrame:
    """Return edges with the label as `value`. ICLR 2018 and 2019 use `Add_Bid`, and 2018 uses tags."""
    bids = EdgeQuery(venue, venue.naming.bid_invitation_id, "label").fetch_table()
    if venue.is_v2 or len(bids):
        return bids
    invitation_id = f"{venue.id}/-/Add_Bid"
    bids = EdgeQuery(venue, invitation_id, "label").fetch_table()
    return bids if len(bids) else _fetch_bid_tags(venue, invitation_id)


def _fetch_bid_tags(venue: LiveVenue, invitation_id: str) -> pd.DataFrame:
    tags: dict[str, tuple[str, str, str]] = {}
    get_tags = partial(venue.client.get_tags, invitation=invitation_id, limit=_TAGS_PER_PAGE)
    while True:
        try:
            page = venue.send_request(f"read {invitation_id}", get_tags, offset=len(tags))
        except ApiError as error:
            if error.status != 404 or tags:
                raise
            page = []
        if all(tag.id in tags for tag in page):
            edges = pd.DataFrame(list(tags.values()), columns=["head", "tail", "value"], dtype=object)
            return edges.astype({"head": "category", "tail": "category"})
        tags.update((tag.id, (tag.forum, tag.signatures[0], tag.tag)) for tag in page)


def fetch_affinities(venue: LiveVenue, notes: list[str]) -> pd.DataFrame:
    query, max_rows = build_reviewer_query(venue, "Affinity_Score"), AFFINITIES.max_rows
    if (edge_count := query.fetch_count()) > max_rows:
        notes.append(f"The {edge_count:,} affinities are left out: confaudit takes at most {max_rows:,}.")
        return pd.DataFrame()
    return query.fetch_table(edge_count)


def fetch_conflicts(venue: LiveVenue, notes: list[str]) -> pd.DataFrame:
    """As in OpenReview's matcher, only a negative weight is a conflict."""
    edges = build_reviewer_query(venue, "Conflict").fetch_table()
    is_nonnegative = edges["value"].astype(float) >= 0
    if ignored_count := is_nonnegative.sum():
        notes.append(f"{ignored_count:,} conflict edges are left out: a weight of 0 or more is no conflict.")
    return edges[~is_nonnegative]


def _parse_bid_labels(venue: LiveVenue, labels: pd.Series, notes: list[str]) -> pd.Series:
    """Map `labels` to numbers. `[platform.bids]` overrides `translate_map`, which overrides `BID_LABELS`."""
    stage = venue.invitations.get(venue.naming.bid_invitation_id)
    translate_map = get_nested_value(stage and stage.content, "scores_spec", "value", "translate_map") or {}
    scale = (
        BID_LABELS | {"no bid": 0.0} | {normalize_label(text): float(v) for text, v in translate_map.items()}
    )
    scale |= {"conflict": CONFLICT_BID} | {
        normalize_label(text): value for text, value in venue.platform.bids.items()
    }
    labels = labels.fillna("")
    values = labels.map({text: scale.get(normalize_label(text)) for text in labels.unique()}).astype(float)
    if len(unknown_labels := labels[values.isna()]):
        notes.append(
            f"{len(unknown_labels):,} bids are left out because their labels are not known: "
            f"{format_truncated_list(map(repr, unknown_labels.unique()))}. Give each a number under "
            f"[platform.bids] in {CONFIG_FILE}."
        )
    return values


def add_max_loads(venue: LiveVenue, reviewers: pd.DataFrame, loads: pd.DataFrame) -> pd.DataFrame:
    reviewer_ids = [venue.profiles.get_table_id(tail) for tail in loads["tail"].tolist()]
    max_loads = loads["value"].astype(float).groupby(np.array(reviewer_ids)).min()
    return reviewers.assign(max_papers=reviewers["reviewer"].map(max_loads))


def build_pair_table(
    venue: LiveVenue, table_name: str, edges: pd.DataFrame, reviewer_ids: pd.Index, notes: list[str]
) -> pd.DataFrame:
    """Convert `edges` to paper, reviewer and value. For a duplicate pair, keep the lowest value."""
    paper_ids = pd.Index([paper.paper_id for paper in venue.submissions])
    heads, tails = edges["head"].cat, edges["tail"].cat
    paper_codes = pd.Index([p.id for p in venue.submissions]).get_indexer(heads.categories)[heads.codes]
    tail_ids = [venue.profiles.get_table_id(tail) for tail in tails.categories]
    reviewer_codes = reviewer_ids.get_indexer(tail_ids)[tails.codes]
    is_valid = (paper_codes >= 0) & (reviewer_codes >= 0)
    if not is_valid.all():
        notes.append(
            f"{(~is_valid).sum():,} {table_name} are left out because the paper is deleted or the person is "
            "no longer a reviewer."
        )
    if table_name == "bids":
        values = _parse_bid_labels(venue, edges["value"], notes).to_numpy()
    else:
        values = np.nan_to_num(edges["value"].to_numpy(dtype=float))
    rows = np.flatnonzero(is_valid & ~np.isnan(values))
    pair_codes = paper_codes * len(reviewer_ids) + reviewer_codes
    if not pd.Index(pair_codes[rows]).is_unique:
        rows = rows[np.lexsort((values[rows], pair_codes[rows]))]
        is_duplicate = np.diff(pair_codes[rows], prepend=-1) == 0
        notes.append(f"{is_duplicate.sum():,} {table_name} repeat a pair; the lowest of each is kept.")
        rows = rows[~is_duplicate]
    papers = pd.Categorical.from_codes(paper_codes[rows], paper_ids)
    reviewers = pd.Categorical.from_codes(reviewer_codes[rows], reviewer_ids)
    table, values = pd.DataFrame({"paper": papers, "reviewer": reviewers}), values[rows]
    if table_name == "bids":
        return table.assign(bid=pd.Series(values, dtype=object).mask(values == CONFLICT_BID, "conflict"))
    return table.assign(affinity=values) if table_name == "affinities" else table
