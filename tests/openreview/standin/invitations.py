"""The invitations of a v2 venue, with the structure that openreview-py 2.9 generates."""

from tests.openreview.standin.site import SUPPORT_GROUP

_SCORE_LABELS = frozendict(
    {
        1: "Trivial or wrong",
        2: "Strong rejection",
        3: "Clear rejection",
        4: "Ok but not good enough - rejection",
        5: "Marginally below acceptance threshold",
        6: "Marginally above acceptance threshold",
        7: "Good paper, accept",
        8: "Clear accept",
        9: "Strong accept",
        10: "Seminal paper",
    }
)


def build_content(**fields):
    return {name: {"value": value} for name, value in fields.items()}


def build_venue_settings(venue_id, *, workflow):
    request_name = "Venue_Request/-/Conference_Review_Workflow" if workflow else "-/Request_Form"
    settings = {
        "subtitle": "Example 2027",
        "request_form_invitation": f"{SUPPORT_GROUP}/{request_name}",
        "program_chairs_id": f"{venue_id}/Program_Chairs",
        "meta_invitation_id": f"{venue_id}/-/Edit",
        "submission_id": f"{venue_id}/-/Submission",
        "submission_name": "Submission",
        "submission_venue_id": f"{venue_id}/Submission",
        "withdrawn_venue_id": f"{venue_id}/Withdrawn_Submission",
        "desk_rejected_venue_id": f"{venue_id}/Desk_Rejected_Submission",
        "rejected_venue_id": f"{venue_id}/Rejected_Submission",
        "reviewers_id": f"{venue_id}/Reviewers",
        "reviewers_name": "Reviewers",
        "reviewer_roles": ["Reviewers"],
        "reviewers_assignment_id": f"{venue_id}/Reviewers/-/Assignment",
        "reviewers_proposed_assignment_id": f"{venue_id}/Reviewers/-/Proposed_Assignment",
        "area_chairs_name": "Area_Chairs",
        "bid_name": "Bid",
        "review_name": "Official_Review",
        "review_rating": "rating",
        "review_confidence": "confidence",
        "decision_name": "Decision",
        "accept_decision_options": [],
    }
    return build_content(**settings)


def build_edge_template(venue_id):
    paper_group = f"{venue_id}/Submission${{{{2/head}}/number}}"
    return {
        "readers": [venue_id, f"{paper_group}/Area_Chairs", "${2/tail}"],
        "nonreaders": [f"{paper_group}/Authors"],
        "writers": [venue_id, f"{paper_group}/Area_Chairs"],
    }


def build_configuration_form(venue_id):
    prefix = f"{venue_id}/Reviewers/-"
    constraints_by_field = {
        "title": {"regex": "^[^,;:]{1,250}$"},
        **{name: {"regex": "[0-9]+"} for name in ("user_demand", "max_papers", "min_papers", "alternates")},
        "paper_invitation": {"default": f"{venue_id}/-/Submission&content.venueid={venue_id}/Submission"},
        "match_group": {"default": f"{venue_id}/Reviewers"},
        "aggregate_score_invitation": {"default": f"{prefix}/Aggregate_Score"},
        "conflicts_invitation": {"default": f"{prefix}/Conflict"},
        "assignment_invitation": {"const": f"{prefix}/Proposed_Assignment"},
        "deployed_assignment_invitation": {"const": f"{prefix}/Assignment"},
        "invite_assignment_invitation": {"const": f"{prefix}/Invite_Assignment"},
        "config_invitation": {"const": f"{prefix}/Assignment_Configuration"},
        "solver": {"enum": ["MinMax", "FairFlow"]},
        "status": {"enum": ["Initialized", "Running", "Complete", "Deployed"], "default": "Initialized"},
        "randomized_fraction_of_opt": {"optional": True, "default": ""},
    }
    content = {
        name: {"value": {"param": {"type": "string", **constraints}}}
        for name, constraints in constraints_by_field.items()
    }
    return {"note": {"readers": [venue_id], "signatures": [venue_id], "content": content}}


def build_paper_group_templates(venue_id, *names):
    return [f"{venue_id}/Submission${{5/content/noteNumber/value}}/{name}" for name in names]


def build_reply_stage(readers, start_ms, *, expiry_ms=None, content=None):
    """Return the `edit` of a stage that creates one invitation per paper."""
    note = {"forum": "${4/content/noteId/value}", "readers": readers, "content": content or {}}
    dates = {"cdate": start_ms} | ({"expdate": expiry_ms} if expiry_ms else {})
    return {"invitation": {**dates, "edit": {"readers": ["${2/note/readers}"], "note": note}}}


def build_review_stage(venue_id, start_ms, expiry_ms):
    score_options = [
        {"value": score, "description": f"{score}: {label}"} for score, label in _SCORE_LABELS.items()
    ]
    readers = [
        f"{venue_id}/Program_Chairs",
        *build_paper_group_templates(venue_id, "Area_Chairs"),
        "${3/signatures}",
    ]
    content = {"rating": {"value": {"param": {"enum": score_options}}}}
    return build_reply_stage(readers, start_ms, expiry_ms=expiry_ms, content=content)


def _build_discussion_readers(venue_id):
    paper_groups = build_paper_group_templates(venue_id, "Area_Chairs", "Reviewers", "Authors")
    return [f"{venue_id}/Program_Chairs", *paper_groups]


def build_comment_stage(venue_id, start_ms):
    items = [{"value": group_id, "optional": True} for group_id in _build_discussion_readers(venue_id)]
    return build_reply_stage({"param": {"items": items}}, start_ms)


def build_review_release_step(venue_id):
    readers = _build_discussion_readers(venue_id)
    return {"invitation": {"edit": {"invitation": {"edit": {"note": {"readers": readers}}}}}}


def build_hide_authors_step(venue_id):
    restricted_field = {"readers": [venue_id, f"{venue_id}/Submission${{{{4/id}}/number}}/Authors"]}
    return {"note": {"content": {"authors": restricted_field}}}
