"""The base class of `Venue`, for the modules that `Venue` itself imports."""

from functools import cached_property

import pandas as pd

from confaudit.venue.config import Config
from confaudit.venue.normalization import Origin


class VenueTables:
    """A venue's config and normalized tables, without the values that are derived from them."""

    config: Config
    origins: dict[str, Origin]
    papers: pd.DataFrame
    reviews: pd.DataFrame
    authors: pd.DataFrame
    institutions: pd.DataFrame
    reviewers: pd.DataFrame
    bids: pd.DataFrame
    affinities: pd.DataFrame
    conflicts: pd.DataFrame
    forced: pd.DataFrame
    assignments: pd.DataFrame

    def has_data(self, table: str, *columns: str) -> bool:
        """Return whether `table` has rows, and at least one value in each of `columns`."""
        frame = getattr(self, table)
        return not frame.empty and all(name in frame and frame[name].notna().any() for name in columns)

    @cached_property
    def paper_ids(self) -> pd.Index:
        return pd.Index(self.papers["paper"])
