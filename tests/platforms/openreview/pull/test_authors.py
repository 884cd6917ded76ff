"""How `pull` reads authors and their institutions."""

import time

from tests.openreview.standin.site import DAY_MS


def test_pull_uses_institution_at_submission_and_accepts_incomplete_profiles(harness_factory):
    harness = harness_factory(workflow=True)
    year = time.gmtime().tm_year
    affiliations = {
        name: {"institution": {"name": name, "domain": f"{name}.org"}} for name in ("Now", "Then", "Summer")
    }
    history = [
        affiliations["Now"] | {"start": year, "end": None},
        affiliations["Summer"] | {"start": year - 2, "end": year - 2, "position": "Research Intern"},
        affiliations["Then"] | {"start": str(year - 5), "end": year - 1},
    ]
    harness.site.add_profile("~Moved1", [], history=history)
    harness.site.add_profile("~Bare1", [])
    harness.site.profiles["~Bare1"]["content"]["names"] = [{"fullname": "No Username"}]
    harness.site.add_profile(
        "~Odd1", [], history=[{}, {"institution": None}, {"institution": {"domain": "odd.io"}}], gender=None
    )
    authors = [
        {"fullname": "A B", "username": profile_id}
        for profile_id in ("~Moved1", "~Bare1", "~Odd1", "~Gone1", "New@Lab.org")
    ]
    authors += [
        {"fullname": "C D"},
        {"username": "~Moved1", "institutions": [{"name": "Stated", "country": "FR"}]},
    ]
    harness.conference.papers[1]["content"]["authors"]["value"] = authors
    harness.conference.papers[1]["cdate"] -= (2 * 365 - (10 if time.gmtime().tm_yday < 20 else 0)) * DAY_MS
    author_rows = (
        harness.run_pull().venue.authors.query("paper == '1'").fillna({"author": "", "institution": ""})
    )
    expected_ids = ["~Moved1", "~Bare1", "~Odd1", "~Gone1", "new@lab.org", "", "~Moved1"]
    assert author_rows["author"].tolist() == expected_ids
    assert author_rows["institution"].tolist() == ["Then", "", "odd.io", "", "", "", "Stated"]


def test_pull_writes_one_row_per_author_when_ids_are_missing(harness_factory):
    harness = harness_factory()
    del harness.conference.papers[1]["content"]["authorids"]
    authors = harness.run_pull().venue.authors.query("paper == '1'")
    assert len(authors) == len(harness.conference.author_ids[1])
    assert authors["author"].isna().all()
