import datetime

import pytest
from bs4 import BeautifulSoup

from confaudit.experiment.plan import Plan, PlannedProperty
from confaudit.report.preregistration import render_preregistration
from confaudit.venue.config import Property
from tests.report.audits import ParsedPage
from tests.report.html_tables import parse_tables

PAPERS = tuple(f"paper{index}" for index in range(60))


def render_page(*, yes_count=17, no_count=43, outcome="scores", **other_properties):
    rule = Property("rank", "any", at_most=10)
    primary = PlannedProperty(rule, PAPERS[:yes_count], PAPERS[yes_count : yes_count + no_count])
    plan = Plan(
        confaudit="1",
        created=datetime.datetime(2026, 3, 1, tzinfo=datetime.UTC),
        venue="<b>Conf</b>",
        design="balanced",
        test="all_reviews",
        outcome=outcome,
        alpha=0.05,
        accept_score=6,
        bidding="blind",
        seed="987654321",
        venue_assignments_sha256="",
        properties={"top_ten": primary} | other_properties,
        single_blind=("~Ada1",),
        double_blind=("~Bo1",),
        assignments=dict.fromkeys(PAPERS, ("~Ada1", "~Bo1")),
    )
    return ParsedPage(render_preregistration(plan, "ef" * 32, "It is worth running."))


def test_render_preregistration_shows_plan_without_seed_or_ids():
    page = render_page()
    for expected in ("<b>Conf</b>", "Balanced", "All-reviews", "at most 10 17 43", "5%", "ef" * 32):
        assert expected in page.text
    assert "worth running" in page.text
    for secret in ("987654321", "~Ada1", "~Bo1", "paper1"):
        assert secret not in page.html


@pytest.mark.parametrize(("outcome", "outcome_label"), [("scores", "scores"), ("votes", "votes to accept")])
def test_render_preregistration_facts_match_plan(outcome, outcome_label):
    document = BeautifulSoup(render_page(outcome=outcome).html, "html.parser")
    facts = {term.text: term.find_next("dd").text for term in document("dt")}
    assert facts.pop("Design").startswith("Balanced. The assignment of papers is kept.")
    assert facts.pop("Bidding").startswith("Blind:")
    assert facts.pop("A vote to accept").startswith("A score of 6 or more")
    assert facts == {
        "Fixed on": "1 March 2026, 00:00 UTC",
        "Papers": "60",
        "Reviewers": "Fewer than 5",
        "Planned test": f"All-reviews test, on {outcome_label}",
        "Significance level": "5%, two-sided, for all the properties together",
    }


def test_render_preregistration_property_table_matches_plan():
    page = render_page(
        local=PlannedProperty(
            Property("country", "first", one_of=("NZ",)), PAPERS[::3], PAPERS[1::3] + PAPERS[2::3]
        ),
        rare=PlannedProperty(Property("award"), PAPERS[:2], PAPERS[2:]),
    )
    expected_rows = [
        ["Property", "Rule", "Yes", "No"],
        ["top ten (primary)", "For at least one author, “rank” is at most 10", "17", "43"],
        ["local", "For the first author, “country” is “NZ”", "20", "40"],
        ["rare", "For the paper, “award” is yes", "\N{EN DASH}", "\N{EN DASH}"],
    ]
    assert parse_tables(page.html) == [("Properties to be tested", expected_rows)]


def test_render_preregistration_notices_omit_property_names():
    notices = render_page().text.partition("To authors")[2]
    assert "Dear reviewers" in notices and "top ten" not in notices and "rank" not in notices


@pytest.mark.parametrize(("yes_count", "no_count"), [(3, 57), (57, 3), (17, 41)])
def test_render_preregistration_withholds_counts_that_reveal_small_group(yes_count, no_count):
    text = render_page(yes_count=yes_count, no_count=no_count).text
    assert "withheld" in text and f" {max(yes_count, no_count)} " not in text


def test_render_preregistration_withholds_second_property_differing_by_two_papers():
    text = render_page(similar=PlannedProperty(Property("famous"), PAPERS[:19], PAPERS[19:])).text
    assert "17 43" in text and "19 41" not in text
