"""Bin scores for a chart, so that no bin describes fewer than `min_group_size` papers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec.structs import asdict

from confaudit.analysis.disclosure.bin_details import HistogramBin, MeanBin, ScoreBin
from confaudit.analysis.disclosure.groups import get_removal_ranks
from confaudit.analysis.disclosure.suppression import thin_group
from confaudit.arrays import BoolArray, FloatArray, IndexArray
from confaudit.stats.intervals import compute_mean_interval
from confaudit.venue.model import Venue

_MAX_SCALE_POINTS = 21
_MAX_BINS = 10


def bin_scores(
    values: FloatArray, min_group_size: int, *, paper: IndexArray | None = None, discrete: bool = False
) -> Iterator[tuple[ScoreBin, BoolArray]]:
    """Yield each bin with its mask over `values`, in ascending order. Every value is in exactly one bin.

    A bin has at least `min_group_size` papers, if there are that many; `paper` gives each value's paper, when
    a paper has several. Edges are round numbers, never one paper's value. With `discrete`, the values are
    points of a scale, and each point of a short scale gets a separate bin.
    """
    lows = highs = np.unique(values)
    if discrete and lows.size <= _MAX_SCALE_POINTS:
        bin_index = np.searchsorted(lows, values)
    else:
        width = _choose_bin_width(np.ptp(values) or 1)
        multiples = np.floor((values / width).round(9))
        # The maximum of a scale, such as 10 out of 10, belongs to the bin below it.
        multiples = np.minimum(multiples, max(np.ceil((values.max() / width).round(9)) - 1, multiples.min()))
        distinct_multiples, bin_index = np.unique(multiples, return_inverse=True)
        lows, highs = distinct_multiples * width, (distinct_multiples + 1) * width

    members = pd.DataFrame({"bin": bin_index, "paper": np.arange(values.size) if paper is None else paper})
    members = members.drop_duplicates().groupby("bin").head(min_group_size)
    last_indices: list[int] = []
    pending_papers: set[int] = set()
    for index, papers in enumerate(members.groupby("bin")["paper"].agg(set)):
        pending_papers |= papers
        if len(pending_papers) >= min_group_size:
            last_indices.append(index)
            pending_papers = set()
    last_indices[-1:] = [lows.size - 1]
    for first, last in zip([0, *np.add(last_indices[:-1], 1)], last_indices, strict=True):
        low, high = float(f"{lows[first]:.10g}") + 0.0, float(f"{highs[last]:.10g}") + 0.0
        label = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        yield ScoreBin(label=label, low=low, high=high), (first <= bin_index) & (bin_index <= last)


def _choose_bin_width(span: float) -> float:
    widths = 10 ** np.floor(np.log10(span / _MAX_BINS)) * np.array([1, 2, 5, 10])
    return float(widths[widths * _MAX_BINS >= span * (1 - 1e-9)][0])


def build_histogram(
    values: FloatArray, min_group_size: int, *, paper: IndexArray | None = None, discrete: bool = False
) -> list[HistogramBin]:
    bins = bin_scores(values, min_group_size, paper=paper, discrete=discrete)
    return [HistogramBin(**asdict(edges), count=int(mask.sum()), share=mask.mean()) for edges, mask in bins]


def compute_bin_means(
    scores: FloatArray, values: FloatArray, min_group_size: int, *, max_value: float = np.inf
) -> Iterator[MeanBin]:
    """Yield the mean of the papers' `values`, which lie between 0 and `max_value`, by bin of `scores`."""
    for edges, mask in bin_scores(scores, max(min_group_size, 2)) if scores.size else ():
        estimate, low, high = np.clip(compute_mean_interval(values[mask]), 0, max_value)
        yield MeanBin(**asdict(edges), papers=int(mask.sum()), estimate=estimate, ci_low=low, ci_high=high)


def select_chart_papers(
    venue: Venue, paper_mask: BoolArray, min_group_size: int, *other_masks: BoolArray
) -> BoolArray:
    """Return the subset of `paper_mask` that a chart by score bin may use beside charts of `other_masks`.

    If the chart omitted only a few reviewed papers, the full histogram minus the chart would reveal their
    scores. The overall mean minus the chart's describes the removed papers, so at least `min_group_size` of
    them are removed, or none.
    """
    published_masks = [venue.paper_scores["reviews"].to_numpy() > 0, *other_masks]
    keep_mask = thin_group(
        paper_mask, published_masks, get_removal_ranks(venue), min_group_size, min_removed=min_group_size
    )
    return np.zeros_like(paper_mask) if keep_mask is None else keep_mask


def select_spread_papers(venue: Venue, min_group_size: int) -> BoolArray:
    """Return the mask of the papers in the chart of score spread."""
    return select_chart_papers(venue, venue.paper_scores["reviews"].to_numpy() > 1, min_group_size)
