"""The reviews table: each review's reviewer and numeric score."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

import pandas as pd

from confaudit.errors import format_truncated_list
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.notes import Reply, Submission
from confaudit.platforms.score_stages import Stage, combine_stages, get_stage
from confaudit.spreadsheet.cells import normalize_label
from confaudit.venue.column_parsers import parse_single_cell
from confaudit.venue.config import CONFIG_FILE

type Review = tuple[Submission, Reply]


def _parse_score(text: str) -> float:
    try:
        score = parse_single_cell(text, "score")
    except ValueError:
        return math.nan
    return float(score) if isinstance(score, int | float) else math.nan


def parse_scores(texts: Iterable[str | None], label_scores: Mapping[str, float]) -> list[float]:
    """Return each text's value in `label_scores`, else its leading number, else NaN."""
    scale = {normalize_label(text): score for text, score in label_scores.items()}
    texts = list(texts)
    scores = {
        text: scale.get(normalize_label(text), _parse_score(text)) if text else math.nan
        for text in set(texts)
    }
    return [scores[text] for text in texts]


def convert_timestamps(timestamps_ms: Iterable[int | None]) -> pd.Series:
    seconds = pd.Series([ms // 1000 if ms else None for ms in timestamps_ms], dtype="float64")
    return pd.to_datetime(seconds, unit="s").astype("datetime64[s]")


def get_current_reviews(venue: LiveVenue) -> list[Review]:
    return [(p, reply) for p in venue.submissions for reply in p.replies if reply.kind == "review"]


def find_papers_with_missing_reviews(venue: LiveVenue, reviews: list[Review]) -> list[str]:
    """A hidden or deleted review is detectable only by its reviewer's membership of the `Submitted` group."""
    group_name = f"{venue.naming.panel_name}/{venue.naming.submitted_name}"
    papers, counts = venue.submissions, Counter(paper.id for paper, _ in reviews)
    return [p.paper_id for p in papers if len(venue.get_paper_members(p, group_name)) > counts[p.id]]


def resolve_signer(venue: LiveVenue, reply: Reply) -> str | None:
    """Return the signer's profile id or email, or None unless the signature resolves to one person."""
    aliases = venue.resolve_aliases(reply.signature)
    is_chair_group = reply.signature in (venue.id, venue.naming.program_chairs_id)
    return aliases[0] if len(aliases) == 1 and not is_chair_group else None


def get_score_field_by_paper(reviews: list[Review]) -> dict[str, str]:
    """Return the field with each paper's earliest scores."""
    fields: dict[str, set[str]] = {}
    for paper, reply in reviews:
        if reply.score_texts:
            fields.setdefault(paper.paper_id, set()).update(reply.score_texts)
    return {paper: min(names, key=lambda name: (get_stage(name), name)) for paper, names in fields.items()}


def _read_scores(venue: LiveVenue, replies: list[Reply]) -> tuple[dict[str, pd.Series], list[str]]:
    """Return the columns `score` and, if the form has several stages, `initial_score`; and notes."""

    def parse_texts(texts: Iterable[str | None]) -> pd.Series:
        return pd.Series(parse_scores(texts, venue.platform.scores), dtype=float)

    verdicts = parse_texts(reply.verdict for reply in replies)
    names = sorted({name for reply in replies for name in reply.score_texts}, key=lambda n: (get_stage(n), n))
    if all(get_stage(name) == Stage.UNMARKED for name in names):
        return {"score": verdicts}, []
    texts_by_stage = [{get_stage(name): text for name, text in r.score_texts.items()} for r in replies]
    stages = [parse_texts(texts.get(stage) for texts in texts_by_stage) for stage in Stage]
    stages = [scores for scores in stages if scores.notna().any()]
    field_list = format_truncated_list(map(repr, names))
    is_parsed = len(stages) == len(set(map(get_stage, names)))
    if not is_parsed or (scores := combine_stages(stages)) is None:
        return {"score": verdicts}, [
            f"The fields {field_list} are not numbers on one scale, so they are not read as initial and "
            f"final scores. For words, give each a number under [platform.scores] in {CONFIG_FILE}."
        ]
    if len(stages) == 1:
        return {"score": scores}, []
    note = f"Of the fields {field_list}, the first is initial_score, and the last with a number is score."
    return {"score": scores, "initial_score": stages[0]}, [note]


def build_reviews_table(venue: LiveVenue, reviews: list[Review]) -> tuple[pd.DataFrame, list[str]]:
    """Return one row for each review with a score, and notes on the score fields and the excluded reviews."""
    replies = [reply for _, reply in reviews]
    signers = [resolve_signer(venue, reply) for reply in replies]
    venue.profiles.load_profiles(filter(None, signers))
    scores, notes = _read_scores(venue, replies)
    table = pd.DataFrame(
        {
            "paper": pd.Series([paper.paper_id for paper, _ in reviews], dtype="str"),
            **scores,
            "reviewer": pd.Series([s and venue.profiles.get_table_id(s) for s in signers], dtype="str"),
            "confidence": pd.Series(parse_scores((r.confidence for r in replies), {}), dtype=float),
            "submitted": convert_timestamps(reply.created_ms for reply in replies),
        }
    )
    notes += _describe_unscored_reviews(venue, [reviews[row] for row in table.index[table["score"].isna()]])
    table = table.dropna(subset="score").sort_values("submitted", kind="stable")
    is_superseded = table.duplicated(["paper", "reviewer"], keep="last") & table["reviewer"].notna()
    if is_superseded.any():
        notes.append(
            f"{is_superseded.sum():,} reviews are left out because the same person reviewed the paper again "
            f"later (papers {format_truncated_list(table['paper'][is_superseded].unique())})."
        )
    empty_columns = [name for name in ("reviewer", "confidence") if table[name].isna().all()]
    return table[~is_superseded].drop(columns=empty_columns), notes


def _describe_unscored_reviews(venue: LiveVenue, reviews: list[Review]) -> list[str]:
    notes = []
    if paper_ids := [paper.paper_id for paper, reply in reviews if not reply.verdict]:
        field_names = sorted({name for _, reply in reviews for name in reply.field_names or ()})
        notes.append(
            f"{len(paper_ids):,} reviews are left out because this account can read no "
            f"{' or '.join(map(repr, venue.naming.score_fields))} in them (papers "
            f"{format_truncated_list(dict.fromkeys(paper_ids))}). Their fields are "
            f"{format_truncated_list(field_names, 20)}. If one is the score, name it as score_field under "
            f"[platform] in {CONFIG_FILE}."
        )
    if score_texts := [reply.verdict[:40] for _, reply in reviews if reply.verdict]:
        notes.append(
            f"{len(score_texts):,} reviews are left out because the score is not a number: "
            f"{format_truncated_list(map(repr, sorted(set(score_texts))))}. Give each a number under "
            f"[platform.scores] in {CONFIG_FILE}."
        )
    return notes
