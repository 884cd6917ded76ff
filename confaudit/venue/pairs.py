"""Look up (paper, reviewer) pairs in a table of reviews or assignments."""

import numpy as np
import pandas as pd

from confaudit.arrays import BoolArray, IndexArray


def find_pairs(pairs: pd.DataFrame, reviews: pd.DataFrame) -> IndexArray:
    """Return the row index in `reviews` of each pair; -1 if it is absent or has no reviewer id."""
    pair_keys, review_keys = _encode_pairs(pairs, reviews)
    return review_keys.get_indexer(pair_keys)


def is_member(pairs: pd.DataFrame, table: pd.DataFrame) -> BoolArray:
    """Return, for each row of `pairs`, whether `table` has a row with the same paper and reviewer."""
    pair_keys, table_keys = _encode_pairs(pairs, table)
    return pair_keys.isin(table_keys)


def _encode_pairs(left: pd.DataFrame, right: pd.DataFrame) -> tuple[pd.Index, pd.Index]:
    combined = pd.concat([table.reindex(columns=["paper", "reviewer"]) for table in (left, right)])
    paper, reviewer = (pd.factorize(column)[0] for _, column in combined.items())
    # A row without a reviewer id gets a unique negative key, so that it matches no other row.
    keys = pd.Index(np.where(reviewer < 0, -1 - np.arange(paper.size), reviewer * paper.size + paper))
    return keys[: len(left)], keys[len(left) :]
