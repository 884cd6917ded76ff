"""Audits to render: a simulated venue that reaches every section, and hand-built findings."""

from dataclasses import replace
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from tempfile import TemporaryDirectory

import confaudit
from confaudit.analysis.findings import Audit, Finding, Provenance

PROVENANCE = Provenance("1.0", 0, {"Conf": {"papers.csv": "ab" * 32}})
_BOOST_DETAILS = {"coefficient": 1.0, "coefficient_error": 0.3, "boost_error": 0.15} | dict.fromkeys(
    ("noise_bound", "noise_bound_error", "reliability", "p_beyond_noise")
)
_ALL_REVIEWS_DETAILS = {
    "alpha": 0.05,
    "group_papers": 50,
    "other_papers": 90,
    "candidates": 2000,
} | dict.fromkeys(("shift_in_group", "shift_in_rest"))
REQUIRED_DETAILS = {
    "all_reviews": _ALL_REVIEWS_DETAILS,
    "all_reviews_votes": _ALL_REVIEWS_DETAILS,
    "disagreement": {"alpha": 0.05, "group_pairs": 50, "other_pairs": 90, "disagreements": 40},
    "ac_bias": _BOOST_DETAILS,
    "ac_model": _BOOST_DETAILS
    | {"model": "m", "term": "t", "numeric": False, "rows": "paper", "withdrawn": "left_out"}
    | {"unknown": "left_out", "within": [], "without": [], "other_terms": []},
    "ac_leniency": {"area_chairs": 12, "noise_bound": None},
    "rank_score": {"bands": []},
    "score_impact": {"level": "all", "measure": "citations"},
}


def build_audit(*findings, **options):
    return Audit(findings, options.pop("left_out", ()), PROVENANCE, **options)


def build_finding(analysis, verdict, subject="famous", numbers=(0.4, 0.1, 0.7), **details):
    if verdict == "too_few":
        return Finding("Conf", analysis, subject, verdict=verdict, details={"reason": "Only a handful."})
    plan_details = {"planned": True} if verdict == "bias" else {}
    details = REQUIRED_DETAILS.get(analysis, {"alpha": 0.05}) | plan_details | details
    return Finding("Conf", analysis, subject, *numbers, 0.01, 0.02, 500, verdict, details)


def build_plan_finding(**changes):
    details = {
        "design": "balanced",
        "planned_test": "all_reviews",
        "digest": "cd" * 32,
        "created": "2026-03-01T09:30:00+00:00",
        "alpha": 0.05,
        "accept_score": 6,
        "bidding": "blind",
        "reviews_from": "The tests use the frozen copy.",
        "frozen": True,
        "changes": [],
        "primary": "famous",
    }
    return Finding("Conf", "experiment", "plan", n=2000, details=details | changes)


def build_acceptance_finding(accepted_count, decided_count, venue="Conf", **details):
    rate, details = accepted_count / decided_count, {"accepted": accepted_count} | details
    return Finding(
        venue, "acceptance_rate", "all", rate, rate - 0.1, rate + 0.1, n=decided_count, details=details
    )


def build_verification_finding(status, day=2):
    checks = [{"name": "authors_hidden", "status": status, "message": "Seen by two groups.", "papers": 0}]
    details = {"phase": "reviewing", "passed": status == "passed", "checks": checks}
    return Finding("Conf", "verification", f"2026-03-{day:02}T10:00:00+00:00", details=details)


@cache
def _run_demo():
    temporary_directory = TemporaryDirectory()
    confaudit.demo(Path(temporary_directory.name) / "demo")
    return temporary_directory


def get_demo_venue():
    """The demo's venue directory, made once. Do not write in it."""
    return Path(_run_demo().name) / "demo" / "venue"


@cache
def get_full_audit(confidential=False):
    """The demo's venue, after an earlier year of it, with checks of its blinding."""
    venue = confaudit.read_venue(get_demo_venue(), ("papers", "reviews"))
    earlier = venue.replace(confaudit.Config(name="DemoConf 1", accept_score=6))
    audit = confaudit.audit(earlier, get_demo_venue(), confidential=confidential)
    checks = [
        replace(build_verification_finding(status, day), venue="DemoConf")
        for day, status in [(2, "failed"), (3, "passed")]
    ]
    findings = [f for f in audit.findings if f.venue != "DemoConf 1" or f.analysis == "agreement"]
    return replace(audit, findings=(*findings, *checks))


class ParsedPage(HTMLParser):
    """A page's elements and its visible text."""

    def __init__(self, html):
        super().__init__()
        self.html, self.elements, self._texts = html, [], []
        self.feed(html)
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self._texts.append(data)

    def get_attribute_values(self, attribute, tag=None):
        return [
            attributes[attribute]
            for name, attributes in self.elements
            if attribute in attributes and tag in (None, name)
        ]


@cache
def get_full_page(confidential=False):
    from confaudit.report.html import render_report

    return ParsedPage(render_report(get_full_audit(confidential)))
