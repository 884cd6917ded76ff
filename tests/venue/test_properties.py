import io
from itertools import product

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from confaudit import ConfauditError, Property, Venue
from confaudit.venue.config import Number
from confaudit.venue.properties import evaluate_rule


def evaluate_on_tables(rule, **tables):
    venue = Venue(
        **{
            name: pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
            for name, text in tables.items()
        }
    )
    return [None if pd.isna(value) else value for value in evaluate_rule(venue, "x", rule)]


@given(
    st.lists(st.sampled_from(["yes", "no", ""]), min_size=1, max_size=5), st.sampled_from(["all", "majority"])
)
def test_evaluate_rule_is_known_exactly_when_all_completions_agree(cells, method):
    completions = product(*[[cell == "yes"] if cell else [True, False] for cell in cells])
    answers = {all(team) if method == "all" else 2 * sum(team) > len(team) for team in completions}
    authors = "paper,position,student\n" + "".join(
        f"1,{position},{cell}\n" for position, cell in enumerate(cells, 1)
    )
    assert evaluate_on_tables(Property("student", method), authors=authors) == [
        answers.pop() if len(answers) == 1 else None
    ]


def test_evaluate_rule_is_unknown_when_blank_position_could_be_first_or_last():
    authors = "paper,position,gender\n1,1,F\n1,,m\n2,2,f\n2,,m\n3,,f\n4,1,Prefer not to say\n4,2,m"
    assert evaluate_on_tables(Property("gender", "first", one_of=("f",)), authors=authors) == [
        True,
        None,
        True,
        None,
    ]
    assert evaluate_on_tables(Property("gender", "last", one_of=("f",)), authors=authors) == [
        None,
        True,
        True,
        False,
    ]


def test_evaluate_rule_matches_one_of_numerically_and_per_topic():
    papers = "paper,pages,citations,topics\n1,8.0,3,Theory; graphs\n2,-8,4,vision\n3,N/A,,"
    for rule in (("Pages", 8), ("citations", "3"), ("topics", "Graphs")):
        assert evaluate_on_tables(Property(rule[0], one_of=rule[1:]), papers=papers) == [True, False, None]


def test_evaluate_rule_reads_rank_from_institutions():
    authors = "paper,institution\n1,mit\n2,Acme\n3,\n4,n/a\n5,Acme; MIT\n6,Yale"
    rule = Property("rank", "any", at_most=10)
    results = evaluate_on_tables(rule, authors=authors, institutions="institution,rank\nMIT,2\nYale,30")
    assert results == [True, False, None, None, True, False]
    assert evaluate_on_tables(rule, authors=authors, institutions="institution,rank\nMIT,") == [None] * 6
    with pytest.raises(ConfauditError, match=r"institutions\.csv\. Add that file"):
        evaluate_on_tables(rule, authors=authors)


def test_evaluate_rule_is_false_for_unlisted_domain_only_if_members_have_domains():
    authors, rule = (
        "paper,email\n1,a@csail.mit.edu\n2,b@yale.edu\n3,c@gmail.com",
        Property("rank", "any", at_most=10),
    )
    assert evaluate_on_tables(rule, authors=authors, institutions="institution,rank\nMIT,2") == [
        None,
        None,
        None,
    ]
    assert evaluate_on_tables(
        rule, authors=authors, institutions="institution,rank,domain\nMIT,2,mit.edu"
    ) == [
        True,
        False,
        None,
    ]
    assert evaluate_on_tables(Property("institution", "any", one_of=("mit.edu",)), authors=authors) == [
        True,
        False,
        None,
    ]


def test_evaluate_rule_divides_and_aggregates_numbers():
    authors = "paper,position,citations,publications\n1,1,0,1\n1,2,30,10\n2,1,5,0"
    assert evaluate_on_tables(Number("citations", "last", per="publications"), authors=authors) == [3, None]
    assert evaluate_on_tables(Number("citations", "mean"), authors=authors) == [15, 5]


def test_evaluate_rule_error_names_file_that_contains_column():
    tables = {"authors": "paper,institution\n1,B", "institutions": "institution,public\nA,yes\nB,perhaps"}
    with pytest.raises(ConfauditError, match=r"institutions, row 2.*perhaps"):
        evaluate_on_tables(Property("public", "any"), **tables)
    with pytest.raises(ConfauditError, match='author = "any"'):
        evaluate_on_tables(Property("public"), **tables)
