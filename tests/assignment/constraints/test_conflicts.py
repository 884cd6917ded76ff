import numpy as np
import pandas as pd
import pytest

from confaudit import ConfauditError, assign
from confaudit.assignment.problem import AssignmentOptions, build_problem
from tests.assignment.small_venues import build_pair_table, build_venue


def list_conflicts(**tables):
    problem = build_problem(build_venue(3, 4, **tables), AssignmentOptions(reviews_per_paper=1, max_papers=3))
    all_pairs = np.arange(len(problem.papers) * len(problem.reviewers))
    pairs = all_pairs[problem.conflicts.is_conflicted(all_pairs)]
    assert sum(problem.conflicts.count_by_reason().values()) == len(pairs)
    return {
        (*row, problem.conflicts.get_reason(code))
        for row, code in zip(problem.decode_pairs(pairs).values, pairs, strict=True)
    }


def test_find_conflicts_detects_declared_own_paper_and_coauthor():
    authors = pd.DataFrame({"paper": list("00112"), "author": ["r0", "ann", "ann", "bob", "bob"]})
    assert list_conflicts(
        authors=authors,
        conflicts=build_pair_table(("0", "r1")),
        bids=build_pair_table(("2", "r2"), bid="conflict"),
    ) == {
        ("0", "r0", "own paper"),
        ("1", "r0", "co-author"),
        ("0", "r1", "declared"),
        ("2", "r2", "declared"),
    }


def test_find_conflicts_links_by_email_except_placeholders():
    reviewers = pd.DataFrame(
        {"reviewer": ["r0", "r1", "r2"], "email": ["Ann@gmail.com", "****@gmail.com", "n/a"]}
    )
    authors = pd.DataFrame(
        {
            "paper": list("012"),
            "author": ["ann@gmail.com", "bob", "cy"],
            "email": [None, "****@gmail.com", "n/a"],
        }
    )
    assert list_conflicts(
        reviewers=reviewers, authors=authors, conflicts=build_pair_table(("2", "ann@gmail.com"))
    ) == {
        ("0", "r0", "own paper"),
        ("2", "r0", "declared"),
    }


def test_find_conflicts_matches_any_shared_institution_except_blank():
    reviewers = pd.DataFrame({"reviewer": ["r0", "r1", "r2"], "institution": ["north; South", None, "East"]})
    authors = pd.DataFrame({"paper": list("012"), "institution": ["North", "SOUTH", None]})
    assert list_conflicts(reviewers=reviewers, authors=authors) == {
        (p, "r0", "same institution") for p in "01"
    }


def test_assign_counts_and_avoids_conflicts_of_large_institution():
    size, institutions = 4000, np.where(np.arange(4000) % 2, "Big", "Other")
    reviewers = pd.DataFrame({"reviewer": [f"r{r}" for r in range(size)], "institution": institutions})
    authors = pd.DataFrame({"paper": np.arange(size).astype(str), "institution": institutions})
    venue = build_venue(size, size, reviewers=reviewers, authors=authors)
    result = assign(venue, reviews_per_paper=2, max_papers=2)
    assert result.conflicts["same institution"] == size**2 // 2
    assert (
        (result.assignments["paper"].astype(int) + result.assignments["reviewer"].str[1:].astype(int)) % 2
    ).all()


def test_build_problem_rejects_conflicted_forced_pair():
    with pytest.raises(ConfauditError, match=r"row 1: paper 0 is forced on r1.*declared"):
        list_conflicts(conflicts=build_pair_table(("0", "r1")), forced=build_pair_table(("0", "r1")))


def test_build_problem_rejects_person_with_two_reviewer_rows():
    with pytest.raises(ConfauditError, match="r0, r1 are one person"):
        list_conflicts(reviewers=pd.DataFrame({"reviewer": ["r0", "r1"], "email": "ann@example.org"}))
