import hashlib
import json
import shutil
import stat

import numpy as np
import pandas as pd
import pytest

import confaudit
from confaudit import ConfauditError, Scenario
from confaudit.experiment.storage import read_experiment
from confaudit.simulation.scenario import draw_ground_truth
from confaudit.simulation.venues import add_reviews, build_reviewer_ids, draw_preferences, draw_submissions

SCENARIO = Scenario(papers=160, reviewers=161, group_share=0.5, bias=3.5)
TRUTH = draw_ground_truth(SCENARIO, np.random.default_rng(0))


@pytest.fixture(scope="module")
def assigned_template(tmp_path_factory):
    directory, rng = tmp_path_factory.mktemp("assigned"), np.random.default_rng(0)
    confaudit.write_venue(
        draw_submissions(SCENARIO, TRUTH, rng, "Trial").replace(**draw_preferences(SCENARIO, rng)), directory
    )
    confaudit.assign(directory, reviews_per_paper=4, max_papers=6)
    return directory


@pytest.fixture
def assigned_directory(assigned_template, tmp_path):
    return shutil.copytree(assigned_template, tmp_path / "venue")


def run_experiment(directory, **options):
    randomization = confaudit.randomize(directory, seed=1, **options)
    arms = randomization.arms.set_index("reviewer")["arm"].reindex(build_reviewer_ids(SCENARIO))
    venue = confaudit.read_venue(directory).replace(assignments=randomization.assignments)
    reviews = add_reviews(venue, SCENARIO, TRUTH, (arms == "SB").to_numpy(), np.random.default_rng(2)).reviews
    reviews.to_csv(directory / "reviews.csv", index=False)
    return randomization


@pytest.fixture(scope="module")
def finished_template(assigned_template, tmp_path_factory):
    directory = shutil.copytree(assigned_template, tmp_path_factory.mktemp("finished") / "venue")
    run_experiment(directory)
    return directory


@pytest.fixture
def finished_directory(finished_template, tmp_path):
    return shutil.copytree(finished_template, tmp_path / "venue")


def edit_csv(path, transform):
    transform(pd.read_csv(path, dtype=str)).to_csv(path, index=False)


def append_text(path, text):
    path.write_text(path.read_text() + text)


def get_changes(result):
    return " ".join(result.find("experiment", "plan").details["changes"])


def test_randomize_keeps_assignment_and_prints_digest_of_private_plan(assigned_directory, cli):
    original = (assigned_directory / "assignments.csv").read_bytes()
    output = cli("randomize", assigned_directory).stdout
    experiment_directory = assigned_directory / "experiment"
    assert (
        (experiment_directory / "assignments.csv").read_bytes()
        == (assigned_directory / "assignments.csv").read_bytes()
        == original
    )
    digest = hashlib.sha256((experiment_directory / "plan.json").read_bytes()).hexdigest()
    assert digest in output and "worth running" in output
    assert len(pd.read_csv(experiment_directory / "arms.csv")) == SCENARIO.reviewers
    assert all(
        stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
        for path in [experiment_directory, *experiment_directory.iterdir()]
    )
    seed, page = (
        json.loads((experiment_directory / "plan.json").read_text())["seed"],
        (experiment_directory / "preregistration.html").read_text(),
    )
    assert int(seed) > 2**64 and seed not in page + output and digest in page


def test_randomize_prints_plan_and_writes_nothing_in_dry_run(assigned_directory, cli):
    output = cli("randomize", assigned_directory, "--design", "random", "--dry-run").stdout
    assert "famous (80 yes, 80 no)" in output and "160 with 2+2" in output and "digest" not in output
    assert not (assigned_directory / "experiment").exists()


def test_randomize_never_overwrites_plan(finished_directory, cli):
    plan = (finished_directory / "experiment/plan.json").read_bytes()
    result = cli("randomize", finished_directory)
    assert result.exit_code == 1 and "never overwritten" in result.stderr
    assert (finished_directory / "experiment/plan.json").read_bytes() == plan


def test_randomize_draws_same_arms_for_any_row_order(assigned_directory, finished_template):
    for name in ("assignments.csv", "reviewers.csv", "papers.csv"):
        edit_csv(assigned_directory / name, lambda rows: rows.sample(frac=1, random_state=0))
    confaudit.randomize(assigned_directory, seed=1)
    expected = (finished_template / "experiment/arms.csv").read_bytes()
    assert (assigned_directory / "experiment/arms.csv").read_bytes() == expected


def test_randomize_draws_one_of_the_stored_candidates(finished_template):
    experiment = read_experiment(finished_template)
    agreement = (experiment.candidates == (experiment.arms == "SB").to_numpy()).mean(axis=1)
    assert len(agreement) >= 2000 and np.isin(agreement, (0, 1)).any()


@pytest.mark.parametrize(
    ("invalidate", "message"),
    [
        (lambda directory: (directory / "reviews.csv").write_text("paper,score\n1,5\n"), "before any review"),
        (lambda directory: (directory / "confaudit.toml").write_text(""), "no property"),
        (
            lambda directory: edit_csv(directory / "papers.csv", lambda rows: rows.assign(famous="no")),
            "primary property",
        ),
        (lambda directory: (directory / "assignments.csv").unlink(), "confaudit assign"),
    ],
)
def test_randomize_rejects_plan_that_could_give_no_result(assigned_directory, invalidate, message):
    invalidate(assigned_directory)
    with pytest.raises(ConfauditError, match=message):
        confaudit.randomize(assigned_directory)
    assert not (assigned_directory / "experiment/plan.json").exists()


def test_randomize_rejects_person_assigned_under_two_aliases(assigned_directory):
    edit_csv(
        assigned_directory / "reviewers.csv",
        lambda rows: rows.assign(email=rows["reviewer"] + "@example.org"),
    )
    paper, reviewer = pd.read_csv(assigned_directory / "assignments.csv").iloc[0]
    append_text(assigned_directory / "assignments.csv", f"{paper + 100},{reviewer}@example.org\n")
    with pytest.raises(ConfauditError, match="two names"):
        confaudit.randomize(assigned_directory)


def test_verdict_is_bias_only_for_planned_test(finished_template):
    result = confaudit.test(finished_template)
    verdicts = {f.analysis: f.verdict for f in result.findings if f.subject == "famous"}
    assert verdicts == {
        "all_reviews": "bias",
        "all_reviews_votes": "association",
        "disagreement": "association",
        "tomkins": None,
        "attrition": None,
    }
    assert result.find("all_reviews", "female_first_author").verdict == "inconclusive"
    assert get_changes(result) == ""
    assert confaudit.test(finished_template, seed=5).findings == result.findings


@pytest.mark.parametrize("design", ["paired", "random"])
def test_randomize_splits_papers_evenly_and_plans_disagreement_in_other_designs(assigned_directory, design):
    randomization = run_experiment(assigned_directory, design=design)
    result = confaudit.test(assigned_directory)
    assert randomization.splits == {"2+2": SCENARIO.papers}
    assert result.find("disagreement", "famous").details["planned"]
    assert result.find("disagreement", "famous").estimate > 0
    assert "all_reviews" not in set(result.tidy()["analysis"]) and get_changes(result) == ""


def test_analysis_uses_frozen_reviews_and_verifies_their_hash(finished_directory):
    unfrozen = confaudit.test(finished_directory)
    confaudit.freeze(finished_directory)
    edit_csv(finished_directory / "reviews.csv", lambda rows: rows.assign(score="5"))
    frozen = confaudit.test(finished_directory)
    assert frozen.find("all_reviews", "famous") == unfrozen.find("all_reviews", "famous")
    assert [r.find("experiment", "plan").details["frozen"] for r in (unfrozen, frozen)] == [False, True]
    edit_csv(finished_directory / "experiment/frozen-reviews-1.csv", lambda rows: rows[1:])
    with pytest.raises(ConfauditError, match="changed since it was frozen"):
        confaudit.test(finished_directory)


def test_analysis_treats_added_property_as_unplanned(finished_directory, finished_template):
    append_text(finished_directory / "confaudit.toml", '\n[properties.again]\ncolumn = "famous"\n')
    result = confaudit.test(finished_directory)
    assert result.find("all_reviews", "again").verdict == "association"
    expected_finding = confaudit.test(finished_template).find("all_reviews", "famous")
    assert result.find("all_reviews", "famous") == expected_finding
    assert "again was added" in get_changes(result)


@pytest.mark.parametrize(
    ("file", "transform", "expected"),
    [
        (
            "papers.csv",
            lambda rows: rows.assign(famous=rows["famous"].to_numpy()[::-1]),
            "famous has changed",
        ),
        ("experiment/arms.csv", lambda rows: rows.assign(arm="SB"), "another arm"),
        ("reviews.csv", lambda rows: rows.assign(arm="DB"), "another arm"),
        ("assignments.csv", lambda rows: rows[2:], "2 removed"),
        ("experiment/assignments.csv", lambda rows: rows[3:], "3 removed"),
    ],
)
def test_analysis_lists_later_changes_and_follows_plan(
    finished_directory, finished_template, file, transform, expected
):
    edit_csv(finished_directory / file, transform)
    result = confaudit.test(finished_directory)
    assert expected in get_changes(result)
    expected_finding = confaudit.test(finished_template).find("all_reviews", "famous")
    assert result.find("all_reviews", "famous") == expected_finding


def test_verdict_is_never_bias_for_edited_plan(finished_directory):
    plan = finished_directory / "experiment/plan.json"
    plan.write_text(plan.read_text().replace('"alpha": 0.05', '"alpha": 0.1'))
    result = confaudit.test(finished_directory)
    assert "bias" not in set(result.tidy()["verdict"]) and "edited" in get_changes(result)


def test_add_latecomers_draws_new_arms_and_preserves_existing_ones(finished_directory, cli):
    original = read_experiment(finished_directory)
    latecomer_arms = confaudit.add_latecomers(finished_directory, [f"late{n}" for n in range(40)])
    assert "new@example.org joins" in cli("randomize", finished_directory, "--add", "New@Example.org").stdout
    updated = read_experiment(finished_directory)
    assert 10 <= (latecomer_arms["arm"] == "SB").sum() <= 30
    assert (
        updated.digest == original.digest
        and updated.arms[original.arms.index].equals(original.arms)
        and not updated.mismatched_reviewers
    )
    with pytest.raises(ConfauditError, match="Already in an arm"):
        confaudit.add_latecomers(finished_directory, ["late0"])
    edit_csv(
        finished_directory / "reviewers.csv",
        lambda rows: rows.assign(email=rows["reviewer"] + "@example.org"),
    )
    with pytest.raises(ConfauditError, match="another name"):
        confaudit.add_latecomers(finished_directory, ["r1@example.org"])


def test_add_latecomers_rejects_person_with_two_reviewer_rows(finished_directory):
    email_columns = {"reviewer": ["r1", "late"], "email": "ann@example.org"}
    pd.DataFrame(email_columns).to_csv(finished_directory / "reviewers.csv", index=False)
    with pytest.raises(ConfauditError, match="one person"):
        confaudit.add_latecomers(finished_directory, ["late"])


def test_attrition_accounts_for_every_review(finished_directory):
    reviews = pd.read_csv(finished_directory / "reviews.csv", dtype=str)
    replaced_reviews = reviews.iloc[[10]]
    missing_reviews = reviews.iloc[[20, 30, 40]]
    edit_csv(
        finished_directory / "papers.csv",
        lambda rows: rows.assign(decision=["Withdrawn", "Withdrawn", *[""] * 158]),
    )
    edit_csv(finished_directory / "experiment/assignments.csv", lambda rows: rows.drop(10))
    retained_reviews = reviews[reviews["paper"] != "1"].drop(
        [*replaced_reviews.index, *missing_reviews.index]
    )
    pd.concat([retained_reviews, replaced_reviews.assign(reviewer="replacement")]).to_csv(
        finished_directory / "reviews.csv", index=False
    )
    result = confaudit.test(finished_directory)
    totals = pd.DataFrame(result.find("attrition", "famous").details["rows"]).sum(numeric_only=True).to_dict()
    assert totals == {
        "planned": 640,
        "analysed": 632,
        "withdrawn": 4,
        "replaced": 1,
        "no_show": 3,
        "unplanned": 1,
    }
    assert result.find("all_reviews", "famous").n == 632
    assert any("not in the plan" in omission.reason for omission in result.left_out)
