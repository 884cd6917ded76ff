"""Derive the default confaudit.toml from the venue's OpenReview settings."""

import math
import re

import msgspec
import pandas as pd

from confaudit.platforms.openreview.invitations import get_nested_value, get_reply_form
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.pull.reviews import get_current_reviews, parse_scores
from confaudit.venue.config import Config, Decisions, Property
from confaudit.venue.decisions import classify_decision

_ACCEPT_PATTERN = re.compile(r"\baccept|above (the )?acceptance", re.IGNORECASE)
_REJECT_PATTERN = re.compile(r"reject|below|\bnot\b", re.IGNORECASE)


def build_default_config(venue: LiveVenue, tables: dict[str, pd.DataFrame], *, is_first: bool) -> Config:
    """Define a property only if `is_first`: once a config exists, the chair chooses the properties."""
    platform = msgspec.structs.replace(venue.platform, baseurl=None, v1_baseurl=None, affinities=True)
    properties = {"female_first_author": Property("gender", "first", one_of=("female",))}
    return Config(
        name=venue.naming.title,
        accept_score=_infer_accept_score(venue),
        properties=properties if is_first and "gender" in tables.get("authors", ()) else {},
        decisions=_infer_decisions(venue, get_decision_labels(tables["papers"])),
        platform=msgspec.to_builtins(platform),
    )


def _infer_accept_score(venue: LiveVenue) -> float | None:
    """Return the lowest score whose label recommends acceptance, if it is above every rejecting score."""
    values = {reply.verdict: reply.verdict for _, reply in get_current_reviews(venue) if reply.verdict}
    form = get_reply_form(venue.get_stage(venue.naming.review_names[0]))
    for name in venue.naming.score_fields:
        for option in get_nested_value(form, "content", name, "value", "param", "enum") or ():
            entry = option if isinstance(option, dict) else {"description": option, "value": option}
            values[str(entry.get("description"))] = str(entry.get("value"))
    scores = zip(values, parse_scores(values.values(), venue.platform.scores), strict=True)
    scale = {label: score for label, score in scores if not math.isnan(score)}
    reject_scores = {label: score for label, score in scale.items() if _REJECT_PATTERN.search(label)}
    accept_scores = [scale[label] for label in scale.keys() - reject_scores if _ACCEPT_PATTERN.search(label)]
    is_ordered = accept_scores and reject_scores and max(reject_scores.values()) < min(accept_scores)
    return min(accept_scores) if is_ordered else None


def get_decision_labels(papers: pd.DataFrame) -> list[str]:
    return sorted(papers["decision"].dropna().unique()) if "decision" in papers else []


def _infer_decisions(venue: LiveVenue, labels: list[str]) -> Decisions:
    """If a venue sets `accept_decision_options`, OpenReview treats every other decision as a rejection."""
    key, stage = "accept_decision_options", venue.get_stage(venue.naming.decision_name)
    accept_labels = venue.naming.get_setting(key) or get_nested_value(stage and stage.content, key, "value")
    if not accept_labels:
        return Decisions()
    posted_labels = {r.verdict for paper in venue.submissions for r in paper.replies if r.kind == "decision"}
    other_labels = [label for label in labels if label in posted_labels and label not in accept_labels]
    reject_labels = [
        label for label in other_labels if classify_decision(label, Decisions()) in (None, "accept")
    ]
    return Decisions(tuple(accept_labels), tuple(reject_labels))
