"""Small venues with missing values and a marker in every id, and the invariants of any audit of them."""

import datetime
import re

import numpy as np
import pandas as pd

from confaudit import Config, Property, Venue
from confaudit.report.html import render_report
from confaudit.report.json import format_json

ID_MARKER = "qzx"
SCALES = [
    (5,),
    (0, 1),
    (1, 3, 6, 8),
    (-3, -2, -1),
    (-2, -1, 0, 1, 2),
    (0.1, 0.2, 0.3),
    tuple(range(0, 101, 5)),
]
DECISIONS = [
    ("Accept",),
    ("Reject",),
    ("Accept", "Reject"),
    ("Oral", "Poster", "Poster", "Reject", "Reject", "Reject", "Withdrawn", "Desk Reject", None),
]


def build_small_venue(
    seed, papers, reviews_each, scale, decisions, reviewers=12, share=0.4, missing_share=0.0
):
    """An experiment run elsewhere, with every column that some analysis reads."""
    rng = np.random.default_rng(seed)

    def mask_randomly(values):
        return pd.Series(values).mask(rng.random(len(values)) < missing_share)

    def draw_column(options, probabilities=None):
        return mask_randomly(rng.choice(np.array(options, dtype=object), papers, p=probabilities))

    def build_ids(kind, numbers):
        return np.array([f"{ID_MARKER}{kind}{number}" for number in numbers], dtype=object)

    ids, quality = build_ids("paper", range(papers)), rng.normal(size=papers)
    panel_size = min(reviews_each, reviewers)
    paper = np.repeat(np.arange(papers), panel_size)
    reviewer = rng.permuted(np.tile(np.arange(reviewers), (papers, 1)), axis=1)[:, :panel_size].ravel()
    level = (0.5 + (quality[paper] + rng.normal(size=paper.size)) / 5) * len(scale)
    assignments = pd.DataFrame({"paper": ids[paper], "reviewer": build_ids("reviewer", reviewer)})
    reviews = assignments.assign(
        reviewer=mask_randomly(assignments["reviewer"]),
        score=np.take(scale, level.astype(int), mode="clip"),
        arm=np.where(reviewer % 2, "SB", "DB"),
    )
    quality_rank = np.argsort(np.argsort(-quality + rng.normal(size=papers) / 2))
    tables = {
        "papers": {
            "paper": ids,
            "title": build_ids("title", range(papers)),
            "decision": np.array(decisions, dtype=object)[quality_rank * len(decisions) // papers],
            "track": draw_column(["Main", "Industry", "Demo"], [0.7, 0.25, 0.05]),
            "topics": draw_column(["vision", "theory", "vision;theory", "graphs"], [0.5, 0.3, 0.15, 0.05]),
            "area_chair": draw_column(build_ids("chair", range(7))),
            "first_online": draw_column(["2025-01-01", "2025-08-20", "2025-09-10"]),
            "citations": mask_randomly(rng.poisson(np.exp(quality))),
            "famous": draw_column(["yes", "no"], [share, 1 - share]),
        },
        "authors": {
            "paper": ids,
            "position": 1,
            "author": build_ids("author", range(papers)) + "@example.org",
            "institution": draw_column(build_ids("university", range(9))),
            "citations": rng.poisson(50, papers),
            "publications": rng.poisson(3, papers),
        },
        "institutions": {"institution": build_ids("university", range(9)), "rank": np.arange(1, 10) ** 2},
        "reviews": reviews[rng.random(len(reviews)) >= missing_share],
        "assignments": assignments,
    }
    config = Config(
        name=f"Venue {seed}",
        accept_score=scale[len(scale) // 2],
        design="random",
        deadline=datetime.date(2025, 9, 1),
        citations_as_of=datetime.date(2026, 9, 1),
        properties={"famous": Property("famous"), "top_ten": Property("rank", "any", at_most=10)},
    )
    return Venue(config, **{name: pd.DataFrame(table) for name, table in tables.items()})


def collect_group_sizes(value):
    """Every count of papers that a figure in these details describes."""
    if isinstance(value, list):
        return [size for item in value for size in collect_group_sizes(item)]
    if not isinstance(value, dict):
        return []
    direct_sizes = [value[key] for key in ("n", "papers") if "estimate" in value and key in value]
    return direct_sizes + collect_group_sizes(list(value.values()))


def assert_audit_invariants(audit):
    for finding in audit.findings:
        estimate, low, high = finding.estimate, finding.ci_low, finding.ci_high
        alpha = finding.details.get("alpha", 0.05)
        if finding.verdict == "too_few":
            assert estimate is None and finding.details["reason"], finding
        elif estimate is None:
            assert finding.analysis in ("experiment", "verification", "paper_scores", "decisions_at_odds")
        elif finding.n > 1:
            assert low - 1e-9 <= estimate <= high + 1e-9, finding
        if finding.verdict not in (None, "too_few"):
            significant = finding.verdict != "inconclusive"
            assert significant == ((finding.p_adjusted or finding.p_value) <= alpha), finding
            # The interval of an experiment's explainable result spans the explanation, which is no effect.
            assert not significant or low > 0 or high < 0 or "explained_by" in finding.details, finding
            assert finding.p_value <= alpha or low <= 0 <= high, finding
        assert finding.verdict != "bias" or finding.details["planned"]
        if not audit.confidential and estimate is not None:
            assert min([finding.n, *collect_group_sizes(dict(finding.details))]) >= 5, finding
    page = render_report(audit)
    assert not re.search(r"\b(nan|inf)\b|[a-z] None\b", re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", page))
    assert audit.confidential or ID_MARKER not in (page + format_json(audit)).lower()
