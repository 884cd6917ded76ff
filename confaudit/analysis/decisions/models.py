"""The area-chair regressions of an audit: one for each property, and one for each model in the config."""

import math
from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from confaudit.analysis.context import Context
from confaudit.analysis.decisions.design_matrix import DesignMatrix, build_design_matrix
from confaudit.analysis.decisions.details import BoostDetails, ModelTermDetails
from confaudit.analysis.decisions.regression import Regression, add_verdicts, compute_boosts, fit_regression
from confaudit.analysis.disclosure.groups import Quantity, get_public_groups, is_gap_fully_public
from confaudit.analysis.disclosure.suppression import build_withheld_finding, select_publishable_groups
from confaudit.analysis.exclusions import find_model_exclusions, report_exclusions
from confaudit.analysis.findings import Finding, Omission, create_too_few_finding
from confaudit.analysis.initial_scores import get_initial_scores
from confaudit.analysis.paper_table import get_paper_table
from confaudit.analysis.requirements import get_audited_models
from confaudit.arrays import BoolArray
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.config import Model
from confaudit.venue.model import Venue

_BOOST_QUANTITIES: tuple[Quantity, ...] = ("chair_decision", "score")


@cache_per_venue
def fit_model(venue: Venue, model: Model) -> tuple[DesignMatrix, Regression | str]:
    design = build_design_matrix(venue, model)
    return design, fit_regression(design)


def analyze_property_boosts(context: Context) -> Iterator[Finding | Omission]:
    venue, min_size = context.venue, context.min_group_size
    for finding in add_verdicts(_fit_property_boost(context, name) for name in venue.properties):
        is_gap_public = is_gap_fully_public(venue, "score", finding.subject, min_size)
        yield finding if is_gap_public else _round_noise_bound(context, finding, BoostDetails)
    table = get_paper_table(venue)
    yield from report_exclusions(context, "ac_bias", find_model_exclusions(table))
    for name, values in venue.properties.items():
        reasons = {"with a decision, for which it is unknown": values.isna() & table["chair_decided"]}
        yield from report_exclusions(context, "ac_bias", reasons, name)


def _fit_property_boost(context: Context, name: str) -> Finding:
    venue, min_size = context.venue, context.min_group_size
    if isinstance(regression := fit_regression(build_design_matrix(venue, Model((name,)))), str):
        return create_too_few_finding(venue.name, "ac_bias", name, regression)
    if any(("yes", name) not in get_public_groups(venue, q, min_size) for q in _BOOST_QUANTITIES):
        return build_withheld_finding(venue.name, "ac_bias", name, min_size)
    return next(compute_boosts(venue, "ac_bias", regression, get_initial_scores(context)))


def _round_noise_bound(context: Context, finding: Finding, record_type: type[BoostDetails]) -> Finding:
    """Round the noise bound to the precision of its error, and drop the fields that would restore it.

    The bound is a multiple of a gap in mean scores, so its exact value could disclose an unpublishable gap.
    """
    details = None if finding.verdict == "too_few" else finding.get_details(record_type)
    if context.confidential or details is None or details.noise_bound is None:
        return finding
    error = details.noise_bound_error or 0
    digits = -math.floor(math.log10(error)) if error else 0
    bound, error = round(details.noise_bound, digits) + 0.0, round(error, digits)
    details = msgspec.structs.replace(
        details,
        noise_bound=bound,
        noise_bound_error=error,
        reliability=None,
        spread_bound=None,
        p_beyond_noise=None,
    )
    return replace(finding, details=details.to_dict())


def analyze_chair_models(context: Context) -> Iterator[Finding | Omission]:
    venue, min_size = context.venue, context.min_group_size
    family, placeholders = [], []
    for name, model in get_audited_models(venue).items():
        design, regression = fit_model(venue, model)
        if isinstance(regression, str):
            family.append(create_too_few_finding(venue.name, "ac_model", name, regression))
        elif name not in get_public_models(venue, min_size):
            family.append(build_withheld_finding(venue.name, "ac_model", name, min_size))
            # One finding replaces the tests of all terms, and Holm's correction must count each of them.
            placeholders += [family[-1]] * (len(design.term_names) - 1)
        else:
            boosts = compute_boosts(venue, "ac_model", regression, get_initial_scores(context))
            family += (_add_model_details(finding, name, model, design) for finding in boosts)
        yield from report_exclusions(context, "ac_model", design.exclusions, name)
    for finding in add_verdicts(family + placeholders)[: len(family)]:
        yield _round_noise_bound(context, finding, ModelTermDetails)


def _add_model_details(finding: Finding, name: str, model: Model, design: DesignMatrix) -> Finding:
    term, details = finding.subject, finding.details
    if finding.verdict != "too_few":
        details = ModelTermDetails(
            **details,
            within=model.within,
            without=model.without,
            rows=model.rows,
            withdrawn=model.withdrawn,
            unknown=model.unknown,
            model=name,
            term=term,
            numeric=term not in design.binary_terms,
            other_terms=tuple(other for other in design.term_names if other != term),
        ).to_dict()
    return replace(finding, subject=f"{name}: {term}", details=details)


@cache_per_venue
def get_public_models(venue: Venue, min_size: int) -> set[str]:
    """Return the models with no group that differs by only a few papers from a property's or another term's.

    The difference between the boosts of two such groups would disclose the decisions on those papers.
    """
    is_decided = get_paper_table(venue)["chair_decided"].to_numpy()
    public_groups: dict[object, BoolArray] = dict(
        get_public_groups(venue, "chair_decision", min_size).items()
    )
    public_models = set()
    for name, model in get_audited_models(venue).items():
        design, regression = fit_model(venue, model)
        term_groups: dict[object, BoolArray] = {
            (name, term, "term"): is_decided & (np.bincount(design.paper_index, values, len(is_decided)) > 0)
            for term, values in design.binary_terms.items()
        }
        candidates = public_groups | term_groups
        if not isinstance(regression, str) and term_groups.keys() <= set(
            select_publishable_groups(candidates, min_size)
        ):
            public_groups = candidates
            public_models.add(name)
    return public_models
