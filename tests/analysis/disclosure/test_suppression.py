from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from confaudit.analysis.disclosure.suppression import (
    format_public_count,
    is_publishable_with,
    select_publishable_groups,
    thin_group,
)


def has_isolated_small_group(masks, min_size):
    """Brute force: deleting `min_size - 1` members lowers the rank iff a combination isolates them."""
    matrix = np.array(masks, dtype=float)
    rank = np.linalg.matrix_rank(matrix)
    subsets = combinations(range(matrix.shape[1]), min_size - 1)
    return any(np.linalg.matrix_rank(np.delete(matrix, members, axis=1)) < rank for members in subsets)


@settings(max_examples=80)
@given(st.lists(st.lists(st.booleans(), min_size=12, max_size=12), max_size=6), st.integers(2, 4))
def test_select_publishable_groups_isolates_no_small_group_by_brute_force(masks, min_size):
    groups = dict(enumerate([[True] * 12, *masks]))
    selected_keys = select_publishable_groups(groups, min_size)
    assert selected_keys[0] == 0
    assert not has_isolated_small_group([groups[key] for key in selected_keys], min_size)


@given(st.lists(st.integers(1, 12), min_size=1, max_size=8))
def test_select_publishable_groups_suppresses_small_rows_and_at_most_one_more(sizes):
    sizes = sorted(sizes, reverse=True)
    track = np.repeat(np.arange(len(sizes)), sizes)
    selected_keys = select_publishable_groups(
        {"all": track >= 0} | {index: track == index for index in range(len(sizes))}, 5
    )
    suppressed_sizes = [size for index, size in enumerate(sizes) if index not in selected_keys]
    assert not suppressed_sizes or sum(suppressed_sizes) >= 5 or "all" not in selected_keys
    assert sum(size >= 5 for size in suppressed_sizes) == (0 < sum(s for s in sizes if s < 5) < 5 <= sizes[0])


@given(st.integers(0, 999), st.integers(1, 2))
def test_thin_group_isolates_no_small_group_by_brute_force(seed, unknown_count):
    rng, member_index = np.random.default_rng(seed), np.arange(16)
    all_mask, yes_mask = member_index >= 0, member_index < rng.integers(3, 7)
    no_mask = ~yes_mask & (member_index < 16 - unknown_count)
    keep_mask = thin_group(no_mask, [all_mask, yes_mask], rng.permutation(16), 3)
    assert has_isolated_small_group([all_mask, yes_mask, no_mask], 3) and not has_isolated_small_group(
        [all_mask, yes_mask, keep_mask], 3
    )
    assert not (keep_mask & ~no_mask).any() and (no_mask & ~keep_mask).sum() == 3 - unknown_count


def test_format_public_count_gives_upper_bound_below_min_size():
    assert [format_public_count(n, 5) for n in (4, 5)] == ["fewer than 5 papers", "5 papers"]
    assert format_public_count(1, 1) == "1 paper"


@settings(max_examples=25, derandomize=True)
@given(st.integers(0, 9999))
def test_is_publishable_with_never_lets_weighted_sums_isolate_two_members(seed):
    rng, published = np.random.default_rng(seed), [np.ones(12, dtype=bool)]
    for index in range(8):
        group = rng.choice([0, 0.5, -1], 12, p=[0.6, 0.3, 0.1]) if index % 2 else rng.random(12) < 0.4
        if is_publishable_with(group, published, 3):
            published.append(group)
    matrix = np.array(published, dtype=float)
    ranks = {np.linalg.matrix_rank(np.delete(matrix, pair, axis=1)) for pair in combinations(range(12), 2)}
    assert ranks == {np.linalg.matrix_rank(matrix)}
