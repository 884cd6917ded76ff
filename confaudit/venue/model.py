"""`Venue`: a conference's tables, validated against the schema and against each other."""

from collections.abc import Mapping
from functools import cache, cached_property

import numpy as np
import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list, raise_errors
from confaudit.venue.config import CONFIG_FILE, Config
from confaudit.venue.consistency import find_inconsistencies
from confaudit.venue.decisions import classify_decision
from confaudit.venue.normalization import Origin, normalize_table
from confaudit.venue.properties import evaluate_rule
from confaudit.venue.schema import TABLES
from confaudit.venue.tables import VenueTables

type NormalizedTable = tuple[pd.DataFrame, Origin]


@cache
def _build_empty_table(name: str) -> NormalizedTable:
    return normalize_table(pd.DataFrame(columns=TABLES[name].required_names), TABLES[name], name)


class Venue(VenueTables):
    """A conference's tables and config. Treat it as read-only; `replace` returns a modified copy.

    Each table has the schema's column names and dtypes, a canonical row order and a range index. An omitted
    table is empty, and an omitted optional column is absent: test for both with `has_data`.
    """

    def __init__(self, config: Config | None = None, **tables: pd.DataFrame | NormalizedTable) -> None:
        self._set_contents(config, tables)
        raise_errors(find_inconsistencies(self))

    @classmethod
    def create_unchecked(cls, config: Config, tables: Mapping[str, pd.DataFrame | NormalizedTable]) -> Venue:
        """Skip the consistency checks between `tables`, so that the caller can report every error."""
        venue = cls.__new__(cls)
        venue._set_contents(config, tables)
        return venue

    def _set_contents(
        self, config: Config | None, tables: Mapping[str, pd.DataFrame | NormalizedTable]
    ) -> None:
        if unknown := sorted(set(tables) - set(TABLES)):
            raise ConfauditError(
                f"A venue has no table {format_truncated_list(unknown)}. Use "
                f"{format_truncated_list(TABLES, 20)}."
            )
        self.config, self.origins = config or Config(), {}
        self.table_names = tuple(name for name in TABLES if name in tables)
        for name in TABLES:
            self._set_table(name, tables[name] if name in tables else _build_empty_table(name))
        if "papers" not in tables:
            id_columns = [frame["paper"] for name in TABLES if "paper" in (frame := getattr(self, name))]
            self._set_table("papers", pd.DataFrame({"paper": pd.concat(id_columns).unique()}))

    def _set_table(self, name: str, table: pd.DataFrame | NormalizedTable) -> None:
        if isinstance(table, pd.DataFrame):
            if any(table.index.names) and not set(table.index.names) & set(table.columns):
                table = table.reset_index()
            table = normalize_table(table.set_axis(np.arange(1, len(table) + 1)), TABLES[name], name)
        elif not isinstance(table, tuple):
            raise ConfauditError(f"{name} must be a pandas DataFrame, not a {type(table).__name__}.")
        frame, self.origins[name] = table
        setattr(self, name, frame)

    def replace(self, config: Config | None = None, **tables: pd.DataFrame | NormalizedTable) -> Venue:
        current_tables = {name: (getattr(self, name), self.origins[name]) for name in self.table_names}
        return Venue(config or self.config, **(current_tables | tables))

    def replace_reviews(self, reviews: pd.DataFrame) -> Venue:
        """Return a copy with `reviews`, which must be normalized already. Nothing is validated again."""
        tables = {name: (getattr(self, name), self.origins[name]) for name in (*self.table_names, "papers")}
        return Venue.create_unchecked(self.config, tables | {"reviews": (reviews, self.origins["reviews"])})

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(getattr(self, name)):,} {name}" for name in self.table_names)
        return f"<Venue {self.name!r}: {sizes}>"

    @property
    def name(self) -> str:
        return self.config.name or "Venue"

    @cached_property
    def outcomes(self) -> pd.Series:
        """`accept`, `reject`, `withdrawn` or `desk_reject` by paper; missing where there is no decision."""
        decisions = self.papers.get("decision", pd.Series(None, self.papers.index, "str"))
        by_label = {
            text: classify_decision(text, self.config.decisions) for text in decisions.dropna().unique()
        }
        if unknown := [text for text, outcome in by_label.items() if outcome is None]:
            location = self.origins["papers"].format_location(int(np.argmax(decisions == unknown[0])))
            raise ConfauditError(
                f"{location}: unknown decision {format_truncated_list(map(repr, unknown))}. List it in "
                f"{CONFIG_FILE} under [decisions], as in accept = [{unknown[0]!r}]; the other lists are "
                "reject, withdrawn, desk_reject and undecided."
            )
        outcomes = decisions.map(by_label).astype("str").set_axis(self.paper_ids).rename("outcome")
        return outcomes.mask(outcomes == "undecided")

    @cached_property
    def is_active(self) -> pd.Series:
        """By paper: False if it was withdrawn or desk-rejected."""
        return ~self.outcomes.isin(["withdrawn", "desk_reject"])

    @cached_property
    def properties(self) -> pd.DataFrame:
        """One nullable boolean column for each property, by paper. The first is the primary one."""
        values = {name: evaluate_rule(self, name, rule) for name, rule in self.config.properties.items()}
        return pd.DataFrame(values, index=self.paper_ids)

    @cached_property
    def paper_scores(self) -> pd.DataFrame:
        """By paper: `reviews` (the count), and the `mean` and sample `variance` of the scores."""
        scores = self.reviews.groupby("paper", sort=False)["score"]
        summary = scores.agg(reviews="size", mean="mean", variance="var").reindex(self.paper_ids)
        return summary.assign(reviews=summary["reviews"].fillna(0).astype("int64"))
