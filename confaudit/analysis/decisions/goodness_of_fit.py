"""Goodness of fit of an area-chair model: hold-out accuracy, the Hosmer-Lemeshow test and calibration."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from msgspec import UNSET
from scipy.special import chdtrc

from confaudit.analysis.context import Context
from confaudit.analysis.decisions.details import CalibrationPoint, FitDetails, HosmerLemeshowTest
from confaudit.analysis.decisions.models import fit_model, get_public_models
from confaudit.analysis.decisions.regression import Regression
from confaudit.analysis.disclosure.groups import assign_quantile_bands, get_public_groups
from confaudit.analysis.exclusions import report_exclusions
from confaudit.analysis.findings import MIN_GROUP_SIZE, Finding, Omission, create_too_few_finding
from confaudit.analysis.requirements import get_audited_models
from confaudit.analysis.within_tracks import get_track_flag
from confaudit.arrays import BoolArray, FloatArray
from confaudit.stats.intervals import compute_wilson_interval
from confaudit.stats.stratified_logistic import fit_stratified_logistic
from confaudit.venue.config import Model

_HOLD_OUT_SHARE = 0.3
# With fewer training papers, a track's own intercept predicts worse than one shared by the small tracks.
_MIN_TRAINING_TRACK_SIZE = 20


def analyze_model_fit(context: Context) -> Iterator[Finding | Omission]:
    venue = context.venue
    design, regression = fit_model(venue, Model())
    if isinstance(regression, str):
        yield create_too_few_finding(venue.name, "ac_fit", "score_only", regression)
    else:
        yield evaluate_fit(context, "score_only", regression, calibrate=True)
    for name, model in get_audited_models(venue).items():
        _, regression = fit_model(venue, model)
        if not isinstance(regression, str) and name in get_public_models(venue, context.min_group_size):
            yield evaluate_fit(context, name, regression)
    yield from report_exclusions(context, "ac_fit", design.exclusions)


def evaluate_fit(context: Context, name: str, regression: Regression, *, calibrate: bool = False) -> Finding:
    """Return the hold-out accuracy. A paper counts once, and all its rows are on one side of the split."""
    x, y = regression.design.fit_data
    paper_index = regression.design.paper_index[regression.design.fit_mask]
    _, first_rows, paper_ids = np.unique(paper_index, return_index=True, return_inverse=True)
    test_mask = select_hold_out(context.venue.paper_ids[paper_index[first_rows]])
    is_training, tracks = ~test_mask[paper_ids], regression.design.fit_tracks
    training_sizes = np.bincount(tracks[first_rows], ~test_mask)
    strata = np.where(training_sizes[tracks] >= _MIN_TRAINING_TRACK_SIZE, tracks, len(training_sizes))
    training_fit = fit_stratified_logistic(y[is_training], x[is_training], strata[is_training])
    if training_fit is None or test_mask.sum() < MIN_GROUP_SIZE:
        return create_too_few_finding(
            context.venue.name, "ac_fit", name, "Too few papers are left to fit after a hold-out."
        )

    def average_by_paper(probabilities: FloatArray) -> FloatArray:
        return np.bincount(paper_ids, probabilities) / np.bincount(paper_ids)

    accepted = y[first_rows]
    is_correct = ((average_by_paper(training_fit.predict(x, strata)) > 0.5) == accepted)[test_mask]
    # The model reproduces a track with one decision exactly, whatever the shape of its curve.
    is_tested = np.isfinite(regression.track_fit.offsets[tracks[first_rows]])
    probabilities = average_by_paper(regression.probabilities)
    details = FitDetails(
        within_tracks=get_track_flag(context.venue),
        calibration=list(_compute_calibration(context, regression)) if calibrate else UNSET,
        # Over all papers, this would be an acceptance rate that bypasses the small-group rule.
        baseline=max(accepted[test_mask].mean(), 1 - accepted[test_mask].mean()),
        hosmer_lemeshow=compute_hosmer_lemeshow(accepted[is_tested], probabilities[is_tested]),
    ).to_dict()
    accuracy = compute_wilson_interval(int(is_correct.sum()), len(is_correct))
    return Finding(context.venue.name, "ac_fit", name, *accuracy, n=len(is_correct), details=details)


def select_hold_out(paper_ids: pd.Index) -> BoolArray:
    """Return the mask of the held-out papers, which depends only on the set of `paper_ids`.

    The hash is salted with the whole set. Otherwise two models that differ in one paper would have nearly the
    same hold-out, and the difference of their baselines would disclose that paper's decision.
    """
    hashes = pd.util.hash_array(paper_ids.to_numpy(dtype=object))
    ranks = np.argsort(np.argsort(pd.util.hash_array(hashes + hashes.sum()), kind="stable"))
    return ranks < round(_HOLD_OUT_SHARE * len(ranks))


def compute_hosmer_lemeshow(accepted: FloatArray, probabilities: FloatArray) -> HosmerLemeshowTest | None:
    """Compare observed and expected acceptances by decile of `probabilities`; None for under three bands."""
    band_ids = assign_quantile_bands(probabilities, 10)
    sizes, observed, expected = (np.bincount(band_ids, w) for w in (None, accepted, probabilities))
    if (df := len(sizes) - 2) < 1:
        return None
    statistic = ((observed - expected) ** 2 / np.maximum(expected * (1 - expected / sizes), 1e-12)).sum()
    return HosmerLemeshowTest(statistic=statistic, df=df, p_value=chdtrc(df, statistic))


def _compute_calibration(context: Context, regression: Regression) -> Iterator[CalibrationPoint]:
    design, min_size = regression.design, context.min_group_size
    for (kind, _), mask in get_public_groups(context.venue, "acceptance", min_size).items():
        in_band = mask[design.paper_index[design.fit_mask]]
        if kind == "score" and (paper_count := int(in_band.sum())) >= min_size:
            predicted = regression.probabilities[in_band].mean()
            acceptance_rate = compute_wilson_interval(
                design.accepted[design.fit_mask][in_band].sum(), paper_count
            )
            yield CalibrationPoint(predicted=predicted, **acceptance_rate._asdict(), n=paper_count)
