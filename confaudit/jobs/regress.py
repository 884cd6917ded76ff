"""Fit one area-chair model, and return its table of coefficients."""

from collections.abc import Mapping, Sequence

import msgspec
import pandas as pd

from confaudit.analysis.decisions.design_matrix import build_design_matrix
from confaudit.analysis.decisions.details import BoostDetails, FitDetails
from confaudit.analysis.decisions.goodness_of_fit import evaluate_fit
from confaudit.analysis.decisions.regression import add_verdicts, compute_boosts, fit_regression
from confaudit.analysis.exclusions import report_exclusions
from confaudit.analysis.initial_scores import get_initial_scores
from confaudit.analysis.requirements import (
    combine_requirements,
    find_missing_decisions,
    find_missing_review_data,
)
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.jobs.load import VenueSource, load_context
from confaudit.stats.intervals import compute_two_sided_p
from confaudit.venue.config import Config, Model, Number, Property, convert_settings


def regress(
    venue: VenueSource,
    terms: str | Sequence[str] = (),
    *,
    model: str | None = None,
    define: Mapping[str, Property | Number] | None = None,
    seed: int = 0,
    **settings: str | Sequence[str],
) -> pd.DataFrame:
    """Regress acceptance on the mean score and `terms`. Return one row per coefficient, indexed by term.

    `settings` are the other keys of a [models] section: institutions, within, without, rows, withdrawn and
    unknown. `model` names a model in the config to use as defaults, and `define` adds new terms.
    With `lower_is_better`, `mean_score` is the negated mean, so a positive result is always an advantage.
    `std_error` allows for papers with several rows; `naive_std_error` does not. The table's `attrs` hold
    the counts, the excluded papers and the goodness of fit. It is confidential: no small-group rule applies.
    """
    context = load_context(venue, seed=seed, confidential=True)
    if reason := combine_requirements(find_missing_decisions, find_missing_review_data)(context):
        raise ConfauditError(reason)
    venue = context.venue.replace(_add_terms(context.venue.config, define)) if define else context.venue
    if model is not None and model not in venue.config.models:
        names = format_truncated_list(venue.config.models) or "none"
        raise ConfauditError(
            f"regress: the config has no model {model!r}; it has {names}. Correct `model`, or pass `terms`."
        )
    defaults = msgspec.to_builtins(venue.config.models[model]) if model else {}
    specification = convert_settings(
        defaults | settings | ({"terms": terms} if terms else {}), Model, "regress"
    )
    if error_message := venue.config.find_model_error(specification):
        raise ConfauditError(f"regress: {error_message}.")
    design = build_design_matrix(venue, specification)
    if isinstance(regression := fit_regression(design), str):
        raise ConfauditError(
            f"regress: the model cannot be fitted. {regression} Remove a term, or widen the subgroup."
        )

    index = pd.Index(["mean_score", *design.term_names, "constant"], name="term")
    table = pd.DataFrame({"coefficient": regression.fit.coefficients}, index)
    for prefix, errors in (("", regression.standard_errors), ("naive_", regression.fit.standard_errors)):
        table[f"{prefix}std_error"] = errors
        table[f"{prefix}z"] = table["coefficient"] / errors
        table[f"{prefix}p_value"] = table[f"{prefix}z"].map(compute_two_sided_p)
    boost_rows = []
    for finding in add_verdicts(compute_boosts(venue, "ac_model", regression, get_initial_scores(context))):
        bound = None if finding.verdict == "too_few" else finding.get_details(BoostDetails).noise_bound
        interval = finding.estimate, finding.ci_low, finding.ci_high
        boost_rows.append((*interval, bound, finding.p_adjusted, finding.verdict))
    columns = ["boost", "ci_low", "ci_high", "noise_bound", "p_adjusted", "verdict"]
    table = table.join(pd.DataFrame(boost_rows, design.term_names, columns)).rename_axis("term")
    fit = evaluate_fit(context, "model", regression)
    fit_test = None if fit.verdict == "too_few" else fit.get_details(FitDetails).hosmer_lemeshow
    table.attrs = {
        "papers": design.count_papers(),
        "rows": int(design.fit_mask.sum()),
        "left_out": [
            omission.reason for omission in report_exclusions(context, "regress", design.exclusions)
        ],
        "hold_out_accuracy": {key: getattr(fit, key) for key in ("estimate", "ci_low", "ci_high", "n")},
        "hosmer_lemeshow": fit_test.to_dict() if fit_test else None,
    }
    return table


def _add_terms(config: Config, rules: Mapping[str, Property | Number]) -> Config:
    existing_names = {*config.properties, *config.terms, *config.numbers}
    if duplicates := format_truncated_list([repr(name) for name in rules if name in existing_names]):
        raise ConfauditError(f"regress: the config already defines {duplicates}. Rename it in `define`.")
    terms = config.terms | {name: rule for name, rule in rules.items() if isinstance(rule, Property)}
    numbers = config.numbers | {name: rule for name, rule in rules.items() if isinstance(rule, Number)}
    return msgspec.structs.replace(config, terms=terms, numbers=numbers)
