from typing import get_args

import numpy as np
import pytest

from confaudit import ConfauditError
from confaudit.assignment.problem import AssignmentOptions
from confaudit.experiment.designs.registry import DESIGNS, DesignName, draw_arms
from tests.assignment.small_venues import build_venue


def test_designs_lists_the_analyses_of_every_design_name():
    assert tuple(DESIGNS) == get_args(DesignName.__value__)
    assert {name: design.analyses for name, design in DESIGNS.items()} == {
        "balanced": ("all_reviews", "all_reviews_votes"),
        "paired": ("disagreement",),
        "random": ("disagreement",),
    }


def test_get_tables_omits_bids_only_for_balanced_design_with_reviewer_table():
    assert [name for name in DESIGNS if "bids" not in DESIGNS[name].get_tables(True)] == ["balanced"]
    assert "bids" in DESIGNS["balanced"].get_tables(False)


def test_resolve_outcome_defaults_to_first_and_rejects_unsupported():
    assert [design.resolve_outcome(None) for design in DESIGNS.values()] == ["scores", "votes", "votes"]
    with pytest.raises(ConfauditError, match="paired design has no outcome 'scores'"):
        DESIGNS["paired"].resolve_outcome("scores")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("balanced", AssignmentOptions(min_papers=0), "takes no min_papers"),
        ("balanced", AssignmentOptions(), "there is no assignments.csv"),
        ("random", AssignmentOptions(max_papers=2), "Give --reviews-per-paper"),
    ],
)
def test_draw_arms_rejects_options_that_do_not_fit_the_design(name, options, message):
    with pytest.raises(ConfauditError, match=message):
        draw_arms(build_venue(4, 4), name, options, np.random.default_rng(0))
