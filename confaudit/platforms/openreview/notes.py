"""Parse submissions and replies into compact records, which contain only the fields that confaudit uses."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from confaudit.platforms.openreview.naming import ReplyKind, Status, VenueNaming
from confaudit.platforms.score_stages import find_stage_fields

AUTHOR_FIELDS = ("authors", "authorids")
INSTITUTION_KEYS = ("name", "domain", "country")
# Free text can contain an author's name for many reasons, and a chair could not clear such a false positive.
_FREE_TEXT_FIELDS = frozenset(("title", "abstract", "keywords", "TLDR", "TL;DR", "venue", "venueid", "pdf"))
_TOPIC_FIELDS = ("primary_area", "subject_areas", "keywords")
_ANONYMOUS_BIBTEX = re.compile(r"author\s*=\s*\{+\s*anonymous\s*\}", re.IGNORECASE)


class Author(msgspec.Struct, array_like=True, gc=False):
    alias: str | None
    """A profile id or an email, as entered on the submission form."""
    institution: str | None = None
    domain: str | None = None
    country: str | None = None


class Reply(msgspec.Struct, array_like=True, gc=False):
    id: str
    kind: ReplyKind
    signature: str
    readers: list[str]
    nonreaders: list[str]
    created_ms: int
    modified_ms: int
    deleted_ms: int | None
    verdict: str | None
    """A review's score, a meta-review's recommendation, or the decision."""
    confidence: str | None
    field_names: list[str] | None
    """Stored only if `verdict` is missing."""
    score_texts: dict[str, str]
    """A review's score by field, earliest stage first, such as `preliminary_rating` and `final_rating`."""


class Submission(msgspec.Struct, array_like=True, gc=False):
    id: str
    number: int
    paper_id: str
    """The id in papers.csv. `id` is the note id."""
    status: Status
    created_ms: int | None
    title: str | None
    abstract: str | None
    track: str | None
    topics: str | None
    authors: list[Author] | None
    """None if the account cannot read them."""
    signatures: list[str]
    readers: list[str]
    nonreaders: list[str]
    field_readers: dict[str, list[str] | None]
    """The readers of each field that identifies the authors; None if it inherits the note's readers."""
    pdf_readers: list[str] | None
    replies: list[Reply]

    @property
    def author_aliases(self) -> list[str]:
        return [author.alias for author in self.authors or () if author.alias]


def convert_to_text(value: Any) -> str | None:
    if value is None or isinstance(value, dict):
        return None
    text = ";".join(map(str, value)) if isinstance(value, list) else str(value)
    # Text pasted from a PDF can contain NULs and unpaired surrogates, which are invalid in a CSV file.
    return text.encode(errors="replace").decode().replace("\0", "").strip() or None


def _get_field_values(content: Mapping[str, Any] | None, naming: VenueNaming) -> Mapping[str, Any]:
    """Unwrap the `value` of each API v2 field. A hidden or deleted field has no value."""
    if not naming.is_v2:
        return content or {}
    return {name: field.get("value") for name, field in (content or {}).items() if isinstance(field, dict)}


def get_first_text(values: Mapping[str, Any], field_names: Iterable[str]) -> str | None:
    for name in field_names:
        if text := convert_to_text(values.get(name)):
            return text
    return None


def get_score_texts(values: Mapping[str, Any], naming: VenueNaming) -> dict[str, str]:
    """Return the non-blank `values` of the score field and of its other stages, earliest first."""
    for name in sorted(naming.score_fields, key=lambda name: not convert_to_text(values.get(name))):
        fields = find_stage_fields(name, values)
        if name == naming.platform.score_field:  # The chair's choice is not replaced by a later stage.
            fields = fields[: fields.index(name) + 1]
        if texts := {field: text for field in fields if (text := convert_to_text(values.get(field)))}:
            return texts
    return {}


def parse_reply(note: Mapping[str, Any], naming: VenueNaming) -> Reply:
    kind = naming.classify_reply(note.get("invitations") or [note.get("invitation") or ""])
    values = _get_field_values(note.get("content"), naming) if kind != "other" else {}
    verdict = get_first_text(values, naming.verdict_fields[kind])
    created_ms = note.get("tcdate") or note.get("cdate") or 0
    return Reply(
        id=note["id"],
        kind=kind,
        signature=(note.get("signatures") or [""])[0],
        readers=note.get("readers") or [],
        nonreaders=note.get("nonreaders") or [],
        created_ms=created_ms,
        modified_ms=note.get("tmdate") or note.get("mdate") or created_ms,
        deleted_ms=note.get("ddate"),
        verdict=verdict,
        confidence=convert_to_text(values.get(naming.confidence_field)),
        field_names=None if verdict else list(values),
        score_texts=get_score_texts(values, naming) if kind == "review" else {},
    )


def parse_submission(note: Any, naming: VenueNaming) -> Submission:
    details, platform = note.details or {}, naming.platform
    values = _get_field_values(note.content, naming)
    replies = details.get("replies") or details.get("directReplies") or []
    topic_fields = (platform.topics_field,) if platform.topics_field else _TOPIC_FIELDS
    content = (note.content or {}) if naming.is_v2 else {}
    identifying_fields = _find_identifying_fields(values, naming)
    return Submission(
        id=note.id,
        number=note.number,
        paper_id=str(note.number),
        status=naming.status_by_venue_id.get(values.get("venueid") or "", "active"),
        created_ms=note.cdate or note.tcdate,
        title=convert_to_text(values.get("title")),
        abstract=convert_to_text(values.get("abstract")),
        track=convert_to_text(values.get(platform.track_field or "track")),
        topics=";".join(filter(None, (convert_to_text(values.get(name)) for name in topic_fields))) or None,
        # In API v1, the note that reviewers read is an anonymized copy of `original`.
        authors=_parse_authors((details.get("original") or {}).get("content") or values, naming),
        signatures=note.signatures or [],
        readers=note.readers or [],
        nonreaders=note.nonreaders or [],
        field_readers={name: content[name].get("readers") for name in identifying_fields if name in content},
        pdf_readers=content["pdf"].get("readers") if "pdf" in content else [],
        replies=[parse_reply(reply, naming) for reply in replies if not reply.get("ddate")],
    )


def _parse_authors(values: Mapping[str, Any], naming: VenueNaming) -> list[Author] | None:
    names, ids = _parse_list(values.get("authors")), _parse_list(values.get("authorids"))
    if names and isinstance(names[0], dict):
        return [_parse_author_object(author) for author in names]
    if ids and not str(ids[0]).startswith(f"{naming.venue_id}/"):
        return [Author(convert_to_text(alias)) for alias in ids]
    return [Author(None) for _ in names] if names and names != ["Anonymous"] else None


def _parse_author_object(author: Mapping[str, Any]) -> Author:
    institution = (author.get("institutions") or [{}])[0]
    name, domain, country = (convert_to_text(institution.get(key)) for key in INSTITUTION_KEYS)
    return Author(convert_to_text(author.get("username")), name, domain, country)


def _parse_list(value: Any) -> list[Any]:
    """Some early forms stored a list as one comma-separated string."""
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else list(value or [])


def _find_identifying_fields(values: Mapping[str, Any], naming: VenueNaming) -> list[str]:
    field_names = [*AUTHOR_FIELDS, "paperhash", *naming.platform.identifying_fields]
    if values.get("_bibtex") and not _ANONYMOUS_BIBTEX.search(str(values["_bibtex"])):
        field_names.append("_bibtex")
    if custom_fields := values.keys() - _FREE_TEXT_FIELDS - {*field_names, "_bibtex"}:
        terms = _parse_list(values.get("authorids"))
        for author in _parse_list(values.get("authors")):
            terms += map(author.get, ("fullname", "username")) if isinstance(author, dict) else [author]
        # A one-word name would produce too many false positives.
        terms = [term for term in terms if term and (" " in term or "@" in term or term[0] == "~")]
        for name in sorted(custom_fields):
            text = str(values[name])
            if any(term in text and re.search(rf"(?<!\w){re.escape(term)}(?!\w)", text) for term in terms):
                field_names.append(name)
    return field_names
