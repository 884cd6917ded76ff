import pandas as pd
import pytest

from confaudit import ConfauditError, Venue
from confaudit.venue.config import Number
from confaudit.venue.institutions import InstitutionIndex
from confaudit.venue.properties import evaluate_rule

INSTITUTIONS = pd.DataFrame(
    [
        ("MIT", 2, "mit.edu", "Massachusetts Institute of Technology"),
        ("Lincoln Laboratory", None, "ll.mit.edu", None),
        ("ETH Zurich", 10, "ethz.ch; eth.ch", None),
        ("Swiss Federal Institute of Technology", None, "ethz.ch", None),
    ],
    columns=["institution", "rank", "domain", "aliases"],
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("massachusetts inst. of technology", "MIT"),
        ("Ada@CSAIL.mit.edu", "MIT"),
        ("x@radar.ll.mit.edu", "Lincoln Laboratory"),
        ("x@summit.edu", "summit.edu"),
        ("ETH Zürich", "ETH Zurich"),
        ("Swiss Federal Institute of Technology", "ETH Zurich"),
        ("cs.ox.ac.uk", "ox.ac.uk"),
        ("x@mail.utoronto.ca", "utoronto.ca"),
        *(
            (text, None)
            for text in ("x@gmail.com", "x@yahoo.co.jp", "x@vip.163.com", "gmail.com", "N/A", "-")
        ),
    ],
)
def test_resolve_name_maps_names_domains_and_emails(text, expected):
    assert InstitutionIndex(INSTITUTIONS).resolve_name(text) == expected


def test_resolve_name_merges_spellings_but_not_distinct_institutions():
    resolve_name = InstitutionIndex(INSTITUTIONS).resolve_name
    assert resolve_name("The Univ. of St. Gallen") == resolve_name("university of st gallen")
    distinct_names = [
        "University of Washington",
        "Washington University",
        "北京大学",
        "清华大学",
        "ox.ac.uk",
        "cam.ac.uk",
    ]
    assert len(set(map(resolve_name, distinct_names))) == len(distinct_names)


def test_find_affiliations_uses_email_only_for_blank_institution():
    people = pd.DataFrame(
        {
            "reviewer": ["a@mit.edu", "b@mit.edu", "c@gmail.com", "j.doe"],
            "institution": ["eth.ch", None, None, None],
        },
        index=[7, 5, 3, 1],
    )
    assert InstitutionIndex(INSTITUTIONS).find_affiliations(people).fillna("").tolist() == [
        "ETH Zurich",
        "MIT",
        "",
        "",
    ]
    authors = people.rename(columns={"reviewer": "author"}).assign(paper=[1, 2, 3, 4])
    ranks = evaluate_rule(Venue(authors=authors, institutions=INSTITUTIONS), "rank", Number("rank", "min"))
    assert ranks.fillna(0).tolist() == [10, 2, 0, 0]


def test_institution_index_rejects_two_ranks_for_one_institution():
    with pytest.raises(ConfauditError, match="differ in rank"):
        InstitutionIndex(INSTITUTIONS.assign(rank=[1, 2, 3, 4]))


def test_resolve_name_returns_first_row_of_transitively_linked_rows():
    institutions = pd.DataFrame(
        {"institution": ["A", "B", "C", "D"], "aliases": ["x", "y", "y; x", None], "domain": None}
    )
    assert list(map(InstitutionIndex(institutions).resolve_name, "ABCDxy")) == list("AAADAA")
