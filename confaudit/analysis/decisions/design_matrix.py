"""The design matrix of an area-chair model: one row per paper, or per paper and institution or rank."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from confaudit.analysis.exclusions import find_model_exclusions
from confaudit.analysis.paper_table import get_paper_table
from confaudit.analysis.tracks import get_tracks
from confaudit.analysis.within_tracks import get_common_scale_scores
from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.venue.config import Model, Number, Property
from confaudit.venue.model import Venue
from confaudit.venue.properties import (
    aggregate_author_values,
    evaluate_author_rule,
    evaluate_rule,
    get_author_affiliations,
    get_author_paper_indices,
)


@dataclass(frozen=True)
class DesignMatrix:
    """Rows of reviewed papers with no missing term. The noise bound uses all; the fit uses `fit_mask`."""

    term_names: tuple[str, ...]
    binary_terms: dict[str, FloatArray]
    """The columns of `terms` that are yes/no properties, by name."""
    terms: FloatArray
    paper_index: IndexArray
    tracks: IndexArray
    scale_factors: FloatArray
    scores: FloatArray
    """The mean final scores, on the largest track's scale."""
    accepted: FloatArray
    fit_mask: BoolArray
    exclusions: dict[str, pd.Series]
    """Masks of the papers that have no row in `fit_mask`, by reason."""

    @property
    def fit_data(self) -> tuple[FloatArray, FloatArray]:
        """The predictors (the mean score, then the terms) and the outcome, for the rows in `fit_mask`."""
        return np.column_stack([self.scores, self.terms])[self.fit_mask], self.accepted[self.fit_mask]

    @property
    def fit_tracks(self) -> IndexArray:
        return self.tracks[self.fit_mask]

    def count_papers(self, row_mask: BoolArray | bool = True) -> int:
        """Count the distinct papers in the rows of both `fit_mask` and `row_mask`."""
        return int(np.count_nonzero(np.bincount(self.paper_index[self.fit_mask & row_mask])))


def build_design_matrix(venue: Venue, model: Model) -> DesignMatrix:
    table, rules = get_paper_table(venue), venue.config.rules
    terms = {name: rules[name] for name in model.terms}
    terms |= {name: Property("institution", "any", one_of=(name,)) for name in model.institutions}
    paper_index, author_rows = _build_row_indexes(venue, model)

    def evaluate_term(name: str, rule: Property | Number) -> FloatArray:
        if author_rows is not None and rule.author not in (None, "first", "last"):
            author_values = evaluate_author_rule(venue, name, rule)[author_rows >= 0]
            values = aggregate_author_values(author_values, author_rows[author_rows >= 0], str(rule.author))
        else:
            is_cached = venue.config.properties.get(name) == rule
            values = (venue.properties[name] if is_cached else evaluate_rule(venue, name, rule)).iloc[
                paper_index
            ]
        fill_value = 0 if model.unknown == "no" and isinstance(rule, Property) else np.nan
        return values.to_numpy(dtype=float, na_value=fill_value)

    def find_absent_papers(row_mask: BoolArray | slice) -> pd.Series:
        return pd.Series(np.bincount(paper_index[row_mask], minlength=len(table)) == 0, table.index)

    values = np.reshape([evaluate_term(*term) for term in terms.items()], (len(terms), len(paper_index))).T
    in_subgroup = np.ones(len(paper_index), dtype=bool)
    for names, required_value in ((model.within, 1), (model.without, 0)):
        for name in names:
            in_subgroup &= evaluate_term(name, rules[name]) == required_value
    scores = get_common_scale_scores(venue)[paper_index]
    keep_mask = in_subgroup & np.isfinite(values).all(axis=1) & ~np.isnan(scores)

    exclusions = find_model_exclusions(table)
    if model.withdrawn == "rejected":
        del exclusions["withdrawn"]
    is_decided = ~np.any(list(exclusions.values()), axis=0)
    exclusions[f"with no {model.rows}"] = find_absent_papers(slice(None))
    exclusions["outside its subgroup"] = find_absent_papers(in_subgroup)
    exclusions["for which a term is unknown"] = find_absent_papers(keep_mask)
    paper_index, values, scores = paper_index[keep_mask], values[keep_mask], scores[keep_mask]
    binary = {name: values[:, i] for i, name in enumerate(terms) if isinstance(terms[name], Property)}
    accepted, fit_mask = table["accepted"].to_numpy(dtype=float)[paper_index], is_decided[paper_index]
    tracks, factors = get_tracks(venue).index[paper_index], get_tracks(venue).scale_factor[paper_index]
    return DesignMatrix(
        tuple(terms), binary, values, paper_index, tracks, factors, scores, accepted, fit_mask, exclusions
    )


def _build_row_indexes(venue: Venue, model: Model) -> tuple[IndexArray, IndexArray | None]:
    """Return each row's paper index and, unless rows are papers, each author's row index (-1 for none)."""
    if model.rows == "paper":
        return np.arange(len(venue.papers)), None
    if model.rows == "rank":
        codes = pd.factorize(evaluate_author_rule(venue, 'rows = "rank"', Number("rank")), sort=True)[0]
    else:
        institutions = get_author_affiliations(venue)
        codes = institutions[~institutions.index.duplicated()].cat.codes.to_numpy(dtype=int) + 1
    has_row, stride = codes >= 0, codes.max(initial=0) + 1
    author_keys, author_rows = get_author_paper_indices(venue) * stride + codes, np.full(len(codes), -1)
    row_keys, author_rows[has_row] = np.unique(author_keys[has_row], return_inverse=True)
    return row_keys // stride, author_rows
