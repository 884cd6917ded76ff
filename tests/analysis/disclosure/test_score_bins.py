import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from confaudit.analysis.disclosure.score_bins import bin_scores, build_histogram


@given(
    st.lists(st.tuples(st.integers(-300, 300), st.integers(0, 15)), min_size=1, max_size=80),
    st.sampled_from([1, 0.1, 1 / 3, 1000]),
    st.booleans(),
)
def test_bin_scores_partitions_values_into_bins_of_min_group_size(pairs, unit, discrete):
    values, paper = np.array(pairs).T
    values = values * float(unit)
    bins = list(bin_scores(values, 5, paper=paper, discrete=discrete))
    assert (sum(mask.astype(int) for _, mask in bins) == 1).all()
    for edges, mask in bins:
        assert edges.low - 1e-6 <= values[mask].min() and values[mask].max() <= edges.high + 1e-6
        assert len(set(paper[mask])) >= min(5, len(set(paper)))


def test_build_histogram_uses_round_bin_edges():
    values = np.random.default_rng(0).uniform(1.23, 9.87, 500)
    assert [row.label for row in build_histogram(values, 5)] == [f"{n} to {n + 1}" for n in range(1, 10)]
