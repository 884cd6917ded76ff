import pandas as pd
import pytest

from confaudit import ConfauditError, Venue
from confaudit.venue.identities import build_identity_index, resolve_identities


def build_venue(emails_by_reviewer, author_rows=()):
    reviewers = pd.DataFrame(emails_by_reviewer.items(), columns=["reviewer", "email"])
    authors = pd.DataFrame(author_rows, columns=["author", "email"]).assign(paper="1")
    return Venue(reviewers=reviewers, authors=authors)


def resolve_names(venue, *names):
    resolved = resolve_identities(venue, pd.Series(names, dtype="str"))
    return [None if pd.isna(name) else name for name in resolved]


def test_resolve_identities_follows_links_through_reviewers_and_authors():
    venue = build_venue(
        {"ada": "ada@x.org", "bob": None},
        [("~Ada1", "ada@x.org"), ("~Ada1", "ada@y.org"), ("cy", "cy@x.org")],
    )
    assert resolve_names(venue, "ada", "ada@x.org", "~Ada1", "ada@y.org", "bob") == [*["ada"] * 4, "bob"]
    assert resolve_names(venue, "cy", "cy@x.org", "unlisted") == ["cy", "cy@x.org", "unlisted"]


def test_resolve_identities_preserves_missing_names_index_and_dtype():
    venue = build_venue({"ada": "ada@x.org", "bob": None})
    names = pd.Series([None, "ada@x.org"], index=[7, 7], dtype="str", name="reviewer")
    expected = pd.Series([None, "ada"], index=[7, 7], dtype="str", name="reviewer")
    pd.testing.assert_series_equal(resolve_identities(venue, names), expected)
    assert resolve_names(venue, None) == [None]
    assert resolve_names(venue) == []


def test_resolve_identities_returns_names_unchanged_without_reviewers_table():
    venue = Venue(authors=pd.DataFrame({"paper": ["1"], "author": "ada", "email": "ada@x.org"}))
    assert resolve_names(venue, "ada", "ada@x.org", None) == ["ada", "ada@x.org", None]


def test_resolve_identities_ignores_placeholder_and_masked_emails():
    venue = build_venue({"ada": "n/a", "bob": "****@x.org"})
    assert resolve_names(venue, "n/a", "****@x.org") == ["n/a", "****@x.org"]


@pytest.fixture(
    params=[
        pytest.param(("a@x.org", []), id="shared email"),
        pytest.param((None, [("a2", "a@x.org")]), id="linked by authors.csv"),
    ]
)
def ambiguous_venue(request):
    """A venue in which the reviewers a1 and a2 are one person."""
    second_email, author_rows = request.param
    return build_venue({"a1": "a@x.org", "a2": second_email, "b1": "b@x.org"}, author_rows)


def test_resolve_identities_leaves_only_ambiguous_person_unresolved(ambiguous_venue):
    assert resolve_names(ambiguous_venue, "a1", "a2", "a@x.org", "b@x.org") == ["a1", "a2", "a@x.org", "b1"]


def test_build_identity_index_raises_for_two_rows_of_one_person(ambiguous_venue):
    with pytest.raises(ConfauditError, match="row 2: a1, a2 are one person"):
        build_identity_index(ambiguous_venue)
