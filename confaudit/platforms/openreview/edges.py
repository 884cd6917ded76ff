"""Fetch all edges of an invitation, and check their number against the server's count."""

import io
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from functools import partial
from typing import Any, NoReturn

import msgspec
import pandas as pd

from confaudit.errors import ConfauditError
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.progress import show_progress
from confaudit.retries import ApiError, suppress_api_error

MAX_EDGES_PER_RESPONSE = 3_000_000
"""Above this count, edges are fetched one paper per request, as in OpenReview's matcher."""


class _EdgeGroup(msgspec.Struct, array_like=True, gc=False):
    head: str
    tails: list[str]
    values: list[float | str | None]


class EdgeQuery:
    """Selects the edges of `invitation_id`, and one `field` of each: `weight`, `label` or `id`."""

    def __init__(self, venue: LiveVenue, invitation_id: str, field: str, *, label: str | None = None) -> None:
        self.venue, self.invitation_id, self.field = venue, invitation_id, field
        self._filters: dict[str, Any] = {"invitation": invitation_id, "label": label, **venue.domain_filter}
        self._action = f"read {invitation_id}"
        self._send_request = partial(venue.send_request, self._action)
        self._interned_tails: dict[str, str] = {}

    def fetch_count(self, head: str | None = None) -> int:
        """Return the server's edge count, or 0 if the invitation does not exist."""
        with suppress_api_error(404):
            return self._send_request(self.venue.client.get_edges_count, head=head, **self._filters)
        return 0

    def fetch_table(self, expected_count: int | None = None) -> pd.DataFrame:
        """Return `head`, `tail` and `value` of every edge except those of `authored_papers`, or raise."""
        groups = self._fetch_all_groups(self.fetch_count() if expected_count is None else expected_count)
        return pd.DataFrame(
            {
                "head": pd.Categorical([g.head for g in groups]).repeat([len(g.tails) for g in groups]),
                "tail": pd.Categorical(pd.Series([tail for g in groups for tail in g.tails], dtype=object)),
                "value": pd.Series([value for g in groups for value in g.values], dtype=object),
            }
        )

    def _fetch_all_groups(self, expected_count: int) -> list[_EdgeGroup]:
        venue, invitation_id = self.venue, self.invitation_id
        if not expected_count:
            return self._fetch_archived_edges()
        if expected_count <= MAX_EDGES_PER_RESPONSE:
            with show_progress(f"Reading {expected_count:,} edges of {invitation_id}"):
                fetch = partial(self._send_request, self._fetch_groups)
                groups = venue.checkpoints.get_or_fetch(invitation_id, list[_EdgeGroup], fetch)
            received_count = sum(len(group.tails) for group in groups)
            if received_count >= expected_count:
                return groups
            # The count may include edges that were deleted since, and those of `authored_papers`.
            heads = {group.head for group in groups}
            hidden_count = sum(self.fetch_count(p.id) for p in venue.authored_papers if p.id not in heads)
            if received_count >= self.fetch_count() - hidden_count:
                return groups
            if not groups:
                message = f"This account cannot read the edges of {invitation_id}. Log in as a program chair."
                raise ApiError(message, 403)
            if venue.naming.reviewers_id in heads:
                self._raise_incomplete()
        return self._fetch_groups_by_paper()

    def _fetch_groups(self, head: str | None = None) -> list[_EdgeGroup]:
        query = {"groupby": "head", "head": head, "select": f"tail,{self.field}", **self._filters}
        groups = self.venue.client.get_grouped_edges(**query)
        return [self._build_group(group["id"]["head"], group["values"]) for group in groups]

    def _build_group(self, head: str, edges: Sequence[dict[str, Any]]) -> _EdgeGroup:
        # Interning stores one string per reviewer, not one for each of millions of edges.
        intern, field = self._interned_tails.setdefault, self.field
        return _EdgeGroup(head, [intern(e["tail"], e["tail"]) for e in edges], [e.get(field) for e in edges])

    def _fetch_groups_by_paper(self) -> list[_EdgeGroup]:
        venue, heads = self.venue, [paper.id for paper in self.venue.submissions]
        groups_by_head = venue.checkpoints.fetch_by_id(
            self._action, self._fetch_groups, heads, list[_EdgeGroup]
        )
        groups = [group for head in heads for group in groups_by_head[head]]
        # The total includes deleted papers, so check the largest group, which a size limit would truncate.
        largest_group = max(groups, key=lambda group: len(group.tails), default=None)
        if not largest_group or self.fetch_count(largest_group.head) > len(largest_group.tails):
            self._raise_incomplete()
        return groups

    def _fetch_archived_edges(self) -> list[_EdgeGroup]:
        venue, invitation = self.venue, self.venue.invitations.get(self.invitation_id)
        archive_ms = invitation and invitation.responseArchiveDate
        if not archive_ms or archive_ms >= venue.now_ms:
            return []
        with redirect_stdout(io.StringIO()):  # `get_archived_edges` prints its query.
            edges = self._send_request(venue.client.get_archived_edges, self.invitation_id)
        edges = [edge for edge in edges if not edge.ddate and self._filters["label"] in (None, edge.label)]
        return [self._build_group(edge.head, [vars(edge)]) for edge in edges]

    def _raise_incomplete(self) -> NoReturn:
        self.venue.checkpoints.clear_cache()
        raise ConfauditError(
            f"OpenReview sent fewer edges of {self.invitation_id} than it counted, so nothing was changed. "
            "Run the same command again."
        )


def build_reviewer_query(venue: LiveVenue, invitation_name: str) -> EdgeQuery:
    """Return a query for the weights of one of the reviewers' edge invitations, such as `Conflict`."""
    return EdgeQuery(venue, venue.naming.get_edge_invitation_id(invitation_name), "weight")


def iterate_rows(table: pd.DataFrame, *columns: str) -> Iterable[tuple[Any, ...]]:
    return zip(*(table[column].tolist() for column in columns), strict=True)
