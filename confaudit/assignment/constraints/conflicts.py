"""Conflicts of interest: declared, own paper, co-author of an author, and same institution."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from confaudit.arrays import BoolArray, IntArray
from confaudit.assignment.pair_codes import NO_PAIRS, is_member, merge_codes, select_rows
from confaudit.errors import ConfauditError
from confaudit.venue.identities import IdentityIndex
from confaudit.venue.institutions import InstitutionIndex
from confaudit.venue.model import Venue
from confaudit.venue.schema import CONFLICTS


@dataclass(frozen=True)
class Conflicts:
    """Institutions are stored as memberships, because a large one has too many conflicted pairs to list."""

    pairs_by_reason: dict[str, IntArray]
    personal_pairs: IntArray
    """The union of `pairs_by_reason`."""
    reviewer_institutions: IntArray
    """Row n has each reviewer's nth institution, numbered from 1, or 0 if they have fewer."""
    institution_count: int
    paper_institutions: IntArray
    """`paper * institution_count + institution`, for each institution of a paper's authors."""

    def is_conflicted(self, pairs: IntArray) -> BoolArray:
        return is_member(pairs, self.personal_pairs) | self._has_shared_institution(pairs)

    def build_institution_mask(self, papers: IntArray, reviewers: IntArray) -> BoolArray:
        """Return a `papers` x `reviewers` matrix that is True where the two share an institution."""
        memberships = np.zeros((len(papers), self.institution_count), bool)
        memberships[select_rows(self.paper_institutions, papers, self.institution_count)] = True
        is_shared = np.zeros((len(papers), len(reviewers)), bool)
        for institutions in self.reviewer_institutions[:, reviewers]:
            if institutions.any():
                is_shared |= memberships.take(institutions, axis=1)
        return is_shared

    def get_reason(self, pair: int) -> str:
        return next((r for r, pairs in self.pairs_by_reason.items() if pair in pairs), "same institution")

    def count_by_reason(self) -> dict[str, int]:
        """Count the conflicted pairs, each under the first reason that applies."""
        counts, counted_pairs = {}, NO_PAIRS
        for reason, pairs in self.pairs_by_reason.items():
            previous_count, counted_pairs = len(counted_pairs), merge_codes(counted_pairs, pairs)
            counts[reason] = len(counted_pairs) - previous_count
        paper, institution = np.divmod(self.paper_institutions, self.institution_count)
        boundaries = np.bincount(institution, minlength=self.institution_count).cumsum()
        papers_by_institution = np.split(paper[institution.argsort()], boundaries)
        groups = Counter(map(tuple, self.reviewer_institutions.T.tolist())).items()
        total = sum(size * len(merge_codes(*(papers_by_institution[i] for i in ids))) for ids, size in groups)
        overlap = self._has_shared_institution(self.personal_pairs).sum()
        return counts | {"same institution": int(total - overlap)}

    def _has_shared_institution(self, pairs: IntArray) -> BoolArray:
        is_shared, pool_size = np.zeros(len(pairs), bool), self.reviewer_institutions.shape[1]
        if len(self.paper_institutions):
            reviewer, rows = pairs % pool_size, np.arange(len(pairs))
            for institutions in self.reviewer_institutions:
                rows = rows[institutions[reviewer[rows]] > 0]
                codes = pairs[rows] // pool_size * self.institution_count + institutions[reviewer[rows]]
                is_shared[rows[is_member(codes, self.paper_institutions)]] = True
        return is_shared


def find_conflicts(
    venue: Venue, papers: pd.Index, identities: IdentityIndex, declared_pairs: IntArray
) -> Conflicts:
    """Two people are co-authors if they share any submission of this venue, even a withdrawn one."""
    pool_size, submission = len(identities.pool), venue.paper_ids.get_indexer(venue.authors["paper"])
    paper = papers.get_indexer(venue.paper_ids)[submission]
    authorships = pd.DataFrame(
        {"submission": submission, "person": identities.author_identities, "paper": paper}
    )
    pairs_by_reason = {"declared": declared_pairs, "own paper": NO_PAIRS, "co-author": NO_PAIRS}
    identified = authorships[authorships["person"] >= 0]
    if len(in_pool := identified[identified["person"] < pool_size].rename(columns={"person": "reviewer"})):
        coauthors = _join_tables(in_pool[["reviewer", "submission"]], identified[["submission", "person"]])
        coauthor_papers = _join_tables(coauthors, identified[["person", "paper"]])
        pairs_by_reason["own paper"] = _encode_rows(in_pool, "reviewer", pool_size)
        pairs_by_reason["co-author"] = _encode_rows(coauthor_papers, "reviewer", pool_size)
    memberships = _build_memberships(venue, authorships, identities.pool)
    return Conflicts(pairs_by_reason, merge_codes(*pairs_by_reason.values()), *memberships)


def _build_memberships(
    venue: Venue, authorships: pd.DataFrame, pool: pd.Index
) -> tuple[IntArray, int, IntArray]:
    """A person who is both an author and a reviewer has the institutions of both tables."""
    institution_index = InstitutionIndex(venue.institutions)
    pool_table = venue.reviewers if venue.has_data("reviewers") else pool.to_frame(index=False)
    reviewers, authors = (
        institution_index.find_affiliations(t).dropna() for t in (pool_table, venue.authors)
    )
    reviewer_rows = pd.DataFrame({"person": reviewers.index.to_numpy(np.int64), "paper": -1})
    members = pd.concat([reviewer_rows, authorships.iloc[authors.index]], join="inner", ignore_index=True)
    members["institution"] = pd.factorize(pd.concat([reviewers, authors]))[0] + 1
    is_in_pool = members["person"].between(0, len(pool) - 1)
    pool_members = members.loc[is_in_pool, ["person", "institution"]].drop_duplicates()
    if pool_members.empty:
        return np.zeros((0, len(pool)), np.int64), 1, NO_PAIRS
    ordinals = pool_members.groupby("person").cumcount()
    reviewer_institutions = np.zeros((ordinals.max() + 1, len(pool)), np.int64)
    reviewer_institutions[ordinals, pool_members["person"]] = pool_members["institution"]
    rows = pd.concat([members, _join_tables(authorships[["paper", "person"]], pool_members)], join="inner")
    institution_count = int(members["institution"].max()) + 1
    return reviewer_institutions, institution_count, _encode_rows(rows, "institution", institution_count)


def _join_tables(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Inner-join on the one shared column and drop it. Raise if the result would have too many rows."""
    (key,) = left.columns.intersection(right.columns)
    left, right = left.drop_duplicates(), right.drop_duplicates()
    if left[key].value_counts().mul(right[key].value_counts()).sum() > CONFLICTS.max_rows:
        raise ConfauditError(
            f"authors.csv implies more than {CONFLICTS.max_rows:,} conflicts. Look for a placeholder, "
            "such as 'Anonymous', that many papers have as an author, and leave those cells blank."
        )
    return left.merge(right, on=key).drop(columns=key)


def _encode_rows(rows: pd.DataFrame, column: str, width: int) -> IntArray:
    rows = rows[rows["paper"] >= 0]
    return merge_codes(rows["paper"].to_numpy() * width + rows[column].to_numpy())
