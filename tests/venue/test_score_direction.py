import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import mannwhitneyu, norm

import confaudit
from confaudit import ConfauditError, Config, Venue
from confaudit.venue.score_direction import _sum_ranks, find_direction_error


def draw_track(paper_count=80, *, name="main", seed=0, slope=1.0, mean=5, accept_rate=0.3, noise=0.5):
    """Return one row a paper, with one review."""
    rng = np.random.default_rng(seed)
    quality = rng.normal(size=paper_count)
    merit = quality + noise * rng.normal(size=paper_count)
    return pd.DataFrame(
        {
            "paper": [f"{name}{index}" for index in range(paper_count)],
            "track": name,
            "score": np.round(mean + slope * quality),
            "decision": np.where(merit > np.quantile(merit, 1 - accept_rate), "Accept", "Reject"),
        }
    )


def build_venue(*tracks, lower_is_better=False):
    rows = pd.concat(tracks)
    config = Config(lower_is_better=lower_is_better)
    return Venue(config, papers=rows.drop(columns="score"), reviews=rows[["paper", "score"]])


def test_sum_ranks_matches_scipy_mann_whitney():
    rows = draw_track(noise=3)
    is_accepted = rows["decision"] == "Accept"
    sums = _sum_ranks(rows["score"], is_accepted, rows["track"]).iloc[0]
    expected = mannwhitneyu(rows["score"][is_accepted], rows["score"][~is_accepted], False, "less")
    assert norm.cdf(sums["deviation"] / np.sqrt(sums["variance"])) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize(("slope", "lower_is_better", "verb"), [(-1, False, "add"), (1, True, "remove")])
def test_analyses_refuse_reversed_scale(slope, lower_is_better, verb, tmp_path):
    confaudit.write_venue(build_venue(draw_track(slope=slope), lower_is_better=lower_is_better), tmp_path)
    confaudit.freeze(tmp_path)
    (problem,) = confaudit.check(tmp_path).problems
    assert f"{verb} lower_is_better = true" in problem
    for job in (confaudit.audit, confaudit.test, confaudit.regress):
        with pytest.raises(ConfauditError, match=f"{verb} lower_is_better = true"):
            job(tmp_path)
    assert confaudit.check(build_venue(draw_track(slope=slope), lower_is_better=not lower_is_better)).ok


@given(st.integers(0, 10**6), st.sampled_from([2, 6, 20, 200]), st.sampled_from([0.5, 3, 10]))
def test_find_direction_error_accepts_noisy_tracks_on_different_scales(seed, paper_count, noise):
    main = draw_track(paper_count, seed=seed, slope=2, mean=7, accept_rate=0.1, noise=noise)
    workshop = draw_track(paper_count, name="workshop", seed=seed + 1, mean=2, accept_rate=0.9, noise=noise)
    assert find_direction_error(build_venue(main, workshop)) is None


@pytest.mark.parametrize("paper_count", [60, 600])
def test_find_direction_error_names_single_reversed_track(paper_count):
    venue = build_venue(draw_track(), draw_track(paper_count, name="grants", slope=-1))
    assert "in track 'grants'" in find_direction_error(venue)


@pytest.mark.parametrize("slope", [-1, 1])
def test_find_direction_error_uses_recommendations_without_decisions(slope):
    reviews = draw_track(slope=slope).rename(columns={"decision": "recommend"})
    assert (find_direction_error(Venue(reviews=reviews)) is None) == (slope == 1)


def test_check_does_not_import_scipy(tmp_path):
    confaudit.write_venue(build_venue(draw_track(slope=-1)), tmp_path)
    script = (
        "import sys, confaudit; assert not confaudit.check(sys.argv[1]).ok and 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_find_direction_error_pools_spellings_of_one_track():
    reversed_track = draw_track(60, name="grants", slope=-1)
    reversed_track["track"] = ["grants", "grants", "Grants", "GRANTS", "gRants"] * 12
    assert "in track 'grants'," in find_direction_error(build_venue(draw_track(), reversed_track))
