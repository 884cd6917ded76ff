"""Run the experiment's tests, or the whole audit."""

import hashlib
import platform
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from confaudit.analysis import registry
from confaudit.analysis.context import Analysis, Context
from confaudit.analysis.findings import Audit, Finding, Omission, Provenance
from confaudit.analysis.requirements import find_missing_experiment
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.experiment.serialization import EXPERIMENT_DIRECTORY
from confaudit.experiment.storage import PLAN_FILE
from confaudit.jobs.load import VenueSource, load_context
from confaudit.progress import show_progress
from confaudit.report.components.plan_labels import describe_rule
from confaudit.venue.config import CONFIG_FILE
from confaudit.version import __version__
lazy from confaudit.analysis.trends import analyze_trends

_LIBRARIES = "numpy", "pandas", "scipy"


def test(venue: VenueSource, *, seed: int = 0, confidential: bool = False) -> Audit:
    """Test an experiment for bias. `venue` is a directory, or a Venue whose reviews have arms."""
    context = load_context(venue, seed=seed, confidential=confidential)
    if reason := find_missing_experiment(context):
        can_audit = context.experiment is None and context.venue.has_data("reviews")
        suggestion = " For all that needs no experiment, run `confaudit audit`." if can_audit else ""
        raise ConfauditError(f"{context.venue.name} cannot be tested. {reason}{suggestion}")
    return _build_audit([venue], [context], _run_analyses([context], registry.EXPERIMENT_ANALYSES))


test.__test__ = False  # type: ignore[attr-defined]  # Keeps pytest from collecting it.


def audit(*venues: VenueSource, seed: int = 0, confidential: bool = False) -> Audit:
    """Run every analysis that the data allows. Several venues, oldest first, add trends."""
    if not venues:
        raise ConfauditError("Give at least one venue to audit.")
    contexts = [load_context(venue, seed=seed, confidential=confidential) for venue in venues]
    if duplicate_names := [
        name for name, count in Counter(c.venue.name for c in contexts).items() if count > 1
    ]:
        raise ConfauditError(
            f"Two venues are named {format_truncated_list(duplicate_names)}. Give each its own name in "
            f"{CONFIG_FILE}."
        )
    for source, context in zip(venues, contexts, strict=True):
        if context.venue.papers.empty:
            location = source if isinstance(source, str | Path) else context.venue.name
            raise ConfauditError(
                f"{location} has no papers. Add papers.csv and reviews.csv; see docs/formats.md."
            )
    results = _run_analyses(contexts, registry.ANALYSES)
    if len(contexts) > 1:
        results += analyze_trends(contexts, [result for result in results if isinstance(result, Finding)])
    return _build_audit(venues, contexts, results)


def _run_analyses(contexts: Sequence[Context], analyses: Sequence[Analysis]) -> list[Finding | Omission]:
    steps = [(analysis, context) for context in contexts for analysis in analyses]
    results: list[Finding | Omission] = []
    with show_progress("Analysing", len(steps)) as advance:
        for analysis, context in steps:
            results += registry.run_analysis(analysis, context)
            advance(1)
    return results


def _build_audit(
    sources: Sequence[VenueSource], contexts: Sequence[Context], results: list[Finding | Omission]
) -> Audit:
    excluded_rows = [
        Omission(context.venue.name, Path(origin.source).name, reason)
        for context in contexts
        for origin in context.venue.origins.values()
        for reason in origin.exclusion_notes
    ]
    excluded_rows += [
        Omission(
            c.venue.name, "The pull", f"The account could not read all of these: {', '.join(c.unreadable)}."
        )
        for c in contexts
        if c.unreadable
    ]
    access_notes = tuple(
        f"{context.venue.name} was fetched by an account that may not see every submission. "
        "The figures describe "
        "the papers that it saw. If rejected papers are hidden, the acceptance rates here are too high."
        for context in contexts
        if "papers" in context.unreadable
    )
    provenance = Provenance(
        __version__,
        contexts[0].seed,
        inputs={
            c.venue.name: _collect_input_hashes(source, c)
            for source, c in zip(sources, contexts, strict=True)
        },
        properties={context.venue.name: _describe_properties(context) for context in contexts},
        libraries={"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
    )
    return Audit(
        tuple(result for result in results if isinstance(result, Finding)),
        (*(result for result in results if isinstance(result, Omission)), *excluded_rows),
        provenance,
        contexts[0].confidential,
        notes=access_notes,
    )


def _collect_input_hashes(source: VenueSource, context: Context) -> dict[str, str]:
    hashes = {Path(o.source).name: o.sha256 for o in context.venue.origins.values() if o.sha256}
    if isinstance(source, str | Path) and (config := Path(source) / CONFIG_FILE).exists():
        hashes[CONFIG_FILE] = hashlib.sha256(config.read_bytes()).hexdigest()
    if context.experiment:
        hashes[f"{EXPERIMENT_DIRECTORY}/{PLAN_FILE}"] = context.experiment.digest
    if context.freeze:
        hashes[f"{EXPERIMENT_DIRECTORY}/{context.freeze.stamp.file}"] = context.freeze.stamp.sha256
    return hashes


def _describe_properties(context: Context) -> dict[str, str]:
    descriptions = {name: describe_rule(rule) for name, rule in context.venue.config.properties.items()}
    for name, planned in (context.experiment.plan.properties if context.experiment else {}).items():
        planned_text = describe_rule(planned.rule)
        current_text = descriptions.get(name, planned_text)
        descriptions[name] = (
            planned_text
            if current_text == planned_text
            else f"{current_text} (in the experiment: {planned_text})"
        )
    return descriptions
