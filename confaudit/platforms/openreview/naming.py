"""The names of a venue's groups, invitations and fields, from its settings and the `[platform]` overrides."""

import re
from functools import cached_property
from typing import Any, Literal

from confaudit.platforms.openreview.settings import Platform

type ReplyKind = Literal["review", "meta_review", "decision", "other"]
type Status = Literal["active", "withdrawn", "desk_rejected", "accepted", "rejected"]

_DEFAULT_SCORE_FIELDS = ("rating", "recommendation", "overall_recommendation", "overall_assessment")
_V1_REPLY_KINDS: frozendict[str, ReplyKind] = frozendict(
    {"official/review": "review", "acceptance": "decision", "Acceptance_Decision": "decision"}
)


class VenueNaming:
    """An API v1 venue has no settings, so it defaults to the names that ICLR used from 2017 to 2023."""

    def __init__(self, platform: Platform, venue_group: Any) -> None:
        self.platform = platform
        self.venue_id: str = venue_group.id
        self.is_v2 = bool(venue_group.domain)
        content = (venue_group.content or {}) if self.is_v2 else {}
        self._settings = {key: field for key, field in content.items() if isinstance(field, dict)}
        venue_id, get_setting = self.venue_id, self.get_setting
        self.title: str = get_setting("subtitle") or get_setting("title") or venue_id
        self.program_chairs_id: str = get_setting("program_chairs_id", f"{venue_id}/Program_Chairs")
        self.meta_invitation_id: str = get_setting("meta_invitation_id", f"{venue_id}/-/Edit")
        self.submission_invitation_id: str = get_setting("submission_id", f"{venue_id}/-/Submission")
        v1_name = "paper" if venue_id.endswith("/conference") else "Paper"
        submission_name = get_setting("submission_name", "Submission" if self.is_v2 else v1_name)
        self.paper_prefix = f"{venue_id}/{submission_name}"
        self.authors_name: str = get_setting("authors_name", "Authors")
        self.area_chairs_name: str = get_setting("area_chairs_name", "Area_Chairs")
        reviewers_name: str = platform.reviewers_name or get_setting("reviewers_name", "Reviewers")
        self.reviewers_id = f"{venue_id}/{reviewers_name}"
        self.bid_name: str = get_setting("bid_name", "Bid")
        self.bid_invitation_id = f"{self.reviewers_id}/-/{self.bid_name}"
        self.submitted_name: str = get_setting("reviewers_submitted_name", "Submitted")
        role_ids = [f"{venue_id}/{role}" for role in get_setting("reviewer_roles", [])]
        self.committee_ids = list(dict.fromkeys([self.reviewers_id, *role_ids]))
        self.panel_names: list[str] = get_setting("submission_reviewer_roles", [reviewers_name])
        self.panel_name = reviewers_name if reviewers_name in self.panel_names else self.panel_names[0]
        names = [get_setting("review_name", "Official_Review"), *get_setting("review_names", [])]
        self.review_names = [platform.review_name] if platform.review_name else list(dict.fromkeys(names))
        self.decision_name = platform.decision_name or get_setting("decision_name", "Decision")
        self.confidence_field = platform.confidence_field or get_setting("review_confidence", "confidence")

    def get_setting(self, key: str, default: Any = None) -> Any:
        return self._settings.get(key, {}).get("value") or default

    def get_group_id(self, paper_number: int | str, name: str) -> str:
        return f"{self.paper_prefix}{paper_number}/{name}"

    def get_edge_invitation_id(self, name: str) -> str:
        """Return the id of the reviewers' edge invitation with the default `name`, such as `Conflict`."""
        custom_id = None if self.platform.reviewers_name else self.get_setting(f"reviewers_{name.lower()}_id")
        return custom_id or f"{self.reviewers_id}/-/{name}"

    @cached_property
    def chair_roles(self) -> set[str]:
        """The names of the groups, of the venue or of a paper, that supervise reviewers."""
        roles = ("senior_area_chairs", "secondary_area_chairs", "ethics_chairs", "ethics_reviewers")
        role_list_keys = ("area_chair_roles", "submission_area_chair_roles", "senior_area_chair_roles")
        return {
            self.area_chairs_name,
            *(self.get_setting(f"{role}_name", role.title()) for role in roles),
            *(role for key in role_list_keys for role in self.get_setting(key, [])),
        }

    @cached_property
    def score_fields(self) -> tuple[str, ...]:
        """The fields that may contain a review's score, in order of precedence."""
        setting = self.platform.score_field or self.get_setting("review_rating")
        if isinstance(setting, list):
            # Each entry is a column in OpenReview's consoles, and only one is the overall score.
            setting = next((entry for entry in setting if entry in _DEFAULT_SCORE_FIELDS), setting[0])
        if isinstance(setting, dict):
            return tuple(next(iter(setting.values()), ()))
        return (setting,) if setting else _DEFAULT_SCORE_FIELDS

    @cached_property
    def verdict_fields(self) -> dict[ReplyKind, tuple[str, ...]]:
        decision_field = self.platform.decision_field or self.get_setting("decision_field_name")
        meta_review_field = self.platform.meta_review_field or self.get_setting("meta_review_recommendation")
        return {
            "review": self.score_fields,
            "decision": (decision_field,) if decision_field else ("decision", "recommendation"),
            "meta_review": (meta_review_field or "recommendation",),
            "other": (),
        }

    @cached_property
    def status_by_venue_id(self) -> dict[str, Status]:
        statuses: tuple[Status, ...] = ("withdrawn", "desk_rejected", "rejected")
        ids = [self.get_setting(f"{s}_venue_id", f"{self.venue_id}/{s.title()}_Submission") for s in statuses]
        return {**dict(zip(ids, statuses, strict=True)), self.venue_id: "accepted"}

    @cached_property
    def _reply_kinds(self) -> dict[str, ReplyKind]:
        meta_review = self.platform.meta_review_name or self.get_setting("meta_review_name", "Meta_Review")
        kinds: dict[str, ReplyKind] = {} if self.is_v2 else dict(_V1_REPLY_KINDS)
        kinds |= {meta_review: "meta_review", self.decision_name: "decision"}
        return kinds | dict.fromkeys(self.review_names, "review")

    @cached_property
    def _reply_invitation_pattern(self) -> re.Pattern[str]:
        venue_id, paper_prefix = re.escape(self.venue_id), re.escape(self.paper_prefix)
        return re.compile(rf"(?:{paper_prefix}\d+/-|{venue_id}/-(?:/[Pp]aper\d+)?)/(.+)")

    def classify_reply(self, invitation_ids: list[str]) -> ReplyKind:
        """Compare whole invitation names, because `Meta_Review` and `Official_Review` share a suffix."""
        for match in map(self._reply_invitation_pattern.fullmatch, invitation_ids):
            if match and match[1] in self._reply_kinds:
                return self._reply_kinds[match[1]]
        return "other"
