"""The routes that openreview-py calls, for API v2 and v1."""

import re
import secrets
from collections import defaultdict
from urllib.parse import unquote

from tests.openreview.standin.site import filter_readable, is_readable, redact_note

PASSWORD = "stand-in password"
MFA_CODE = "246810"
MEMBER_CACHE_PATH = "/groups/members/cache/"


class ApiError(Exception):
    def __init__(self, status, name, message, **details):
        self.status = status
        self.body = {"name": name, "message": message, "status": status, "details": details}


class Api:
    """One handler per route, named `<method>_<path>`. Each takes the caller's principals, query and body."""

    def __init__(self, site):
        self.site = site
        self.tokens = {}
        self.mfa_users = set()
        self.max_page_size = 1000
        self.max_grouped_edges = None
        self.has_separate_v1_host = False
        """Whether API v1 notes are served only under /v1, which simulates a second host."""
        self.returns_caller_profile = True
        """Whether GET /profiles without `id` returns the caller's profile, which is undocumented."""
        self.served_profile_ids = set()
        self._users_by_mfa_token = {}

    def issue_token(self, user):
        token = secrets.token_hex(16)
        self.tokens[token] = user
        return {"token": token, "user": {"profile": {"id": user}}}

    def dispatch_request(self, method, path, query, body, token):
        is_v1_path, path = path.startswith("/v1/"), path.removeprefix("/v1")
        if (method, path, is_v1_path) == ("POST", "/login", False):
            return self._authenticate_user(body)
        if (method, path, is_v1_path) == ("POST", "/mfa/verify", False):
            if body["code"] != MFA_CODE:
                raise ApiError(400, "MfaError", "Invalid verification code")
            return self.issue_token(self._users_by_mfa_token.pop(body["mfaPendingToken"]))
        if not token:
            raise ApiError(403, "ChallengeRequiredError", "Challenge verification required")
        if token not in self.tokens:
            raise ApiError(401, "TokenExpiredError", "Token has expired")
        if method == "DELETE" and path.startswith(MEMBER_CACHE_PATH):
            self.site.flush_member_cache(unquote(path.removeprefix(MEMBER_CACHE_PATH)))
            return {"status": "ok"}
        if not (handler := getattr(self, method.lower() + path.replace("/", "_"), None)):
            raise ApiError(404, "NotFoundError", f"No route {method} {path}")
        self._caller = self.tokens[token]
        self._includes_v1_notes = is_v1_path or not self.has_separate_v1_host
        return handler(self.site.get_principals(self._caller), query, body)

    def _authenticate_user(self, body):
        user = self.site.profile_id_by_alias.get(body["id"])
        if not user or body["password"] != PASSWORD:
            raise ApiError(400, "Error", "Invalid username or password")
        if user not in self.mfa_users:
            return self.issue_token(user)
        self._users_by_mfa_token[mfa_token := secrets.token_hex(8)] = user
        return {"mfaPending": True, "mfaPendingToken": mfa_token, "mfaMethods": ["totp"]}

    def post_impersonate(self, principals, query, body):
        _require_membership(principals, [body["groupId"]])
        return self.issue_token(body["groupId"])

    def _get_page(self, entities, query):
        if query.get("stream") == "true":
            return entities
        offset = int(query.get("offset", 0))
        return entities[offset : offset + min(int(query.get("limit", 1000)), self.max_page_size)]

    def get_profiles(self, principals, query, body):
        alias = query.get("id", self._caller if self.returns_caller_profile else None)
        profile_id = self.site.profile_id_by_alias.get(alias)
        return {"profiles": [self.site.profiles[profile_id]] if profile_id else []}

    def post_profiles_search(self, principals, query, body):
        requested_aliases = body.get("ids") or body["confirmedEmails"]
        if len(requested_aliases) > 1000:
            raise ApiError(400, "ValidationError", "must NOT have more than 1000 items")
        aliases_by_profile_id = defaultdict(list)
        for alias in requested_aliases:
            if profile_id := self.site.profile_id_by_alias.get(alias):
                aliases_by_profile_id[profile_id].append(alias)
        self.served_profile_ids.update(aliases_by_profile_id)
        is_chair = any(principal.endswith("/Program_Chairs") for principal in principals)
        profiles = []
        for profile_id, aliases in aliases_by_profile_id.items():
            content = dict(self.site.profiles[profile_id]["content"])
            content["emailsConfirmed"] = [re.sub(".*@", "****@", e) for e in content["emailsConfirmed"]]
            if not is_chair:
                content.pop("gender", None)
            matched_emails = {} if "ids" in body else {"confirmedEmails": aliases}
            profiles.append({"id": profile_id, "content": content, **matched_emails})
        return {"profiles": profiles}

    def get_groups(self, principals, query, body):
        if "id" in query:
            return {"groups": [_get_entity(principals, self.site.groups, query["id"])]}
        pattern = re.compile(query.get("regex") or re.escape(query["prefix"]))
        matches = (group for group_id, group in self.site.groups.items() if pattern.match(group_id))
        return {"groups": self._get_page(filter_readable(principals, matches), query)}

    def get_invitations(self, principals, query, body):
        if "id" in query:
            return {"invitations": [_get_entity(principals, self.site.invitations, query["id"])]}
        min_expdate = 0 if query.get("expired") == "true" else self.site.get_time_ms()
        matches = (
            invitation
            for invitation_id, invitation in self.site.invitations.items()
            if invitation_id.startswith(query["prefix"])
            and invitation.get("expdate", min_expdate) >= min_expdate
        )
        return {"invitations": filter_readable(principals, matches)}

    def get_logs_process(self, principals, query, body):
        return {"logs": self.site.process_logs[query.get("invitation") or query["id"]]}

    def get_notes(self, principals, query, body):
        def is_match(note):
            invitations = note.get("invitations") or [note["invitation"]]
            return (
                ("invitation" not in query or query["invitation"] in invitations)
                and all(query.get(key, note.get(key)) == note.get(key) for key in ("id", "parentInvitations"))
                and ("ddate" not in note or query.get("trash") == "true")
                and ("domain" in note or self._includes_v1_notes)
                and is_readable(principals, note)
            )

        notes = sorted(filter(is_match, self.site.notes.values()), key=lambda note: note["id"])
        page = self._get_page([note for note in notes if note["id"] > query.get("after", "")], query)
        detail_names = query.get("details", "").split(",")
        response = {"notes": [self._serialize_note(principals, note, detail_names) for note in page]}
        if query.get("count") == "true" or "domain" not in query:
            response["count"] = len(notes)
        return response

    def _serialize_note(self, principals, note, detail_names):
        all_replies = self.site.replies.get(note["id"], ())
        replies = [reply for reply in all_replies if "ddate" not in reply and is_readable(principals, reply)]
        details = {}
        if "replies" in detail_names:
            details["replies"] = [redact_note(principals, reply) for reply in replies]
        if "directReplies" in detail_names:
            details["directReplies"] = [
                redact_note(principals, reply) for reply in replies if reply["replyto"] == note["id"]
            ]
        if "original" in detail_names and "original" in note:
            original = self.site.notes[note["original"]]
            if is_readable(principals, original):
                details["original"] = original
        return redact_note(principals, note) | {"details": details}

    def get_notes_edits(self, principals, query, body):
        return {"edits": filter_readable(principals, self.site.edits[query["note.id"]])}

    def _authorize_invitation(self, principals, invitation_id):
        """Return the invitation, or raise `ApiError` if it has expired or the caller is not an invitee."""
        invitation = _get_entity(principals, self.site.invitations, invitation_id)
        _require_membership(principals, invitation["invitees"])
        if invitation.get("expdate", float("inf")) < self.site.get_time_ms():
            raise ApiError(400, "InvitationExpiredError", f"The Invitation {invitation_id} has expired")
        return invitation

    def post_notes_edits(self, principals, query, body):
        invitation, note = self._authorize_invitation(principals, body["invitation"]), body["note"]
        _require_membership(principals, body["signatures"])
        if invitation["edit"] is True:
            if not (body.get("readers") and body.get("writers")):
                raise ApiError(400, "ValidationError", "readers and writers are required")
        else:
            _validate_content(note["content"], invitation["edit"]["note"]["content"])
        if "id" in note:
            return self.site.edit_note(note["id"], note, edit_readers=body.get("readers"))
        template_fields = {key: invitation["edit"]["note"][key] for key in ("readers", "signatures")}
        note = self.site.add_note(
            note | template_fields | {"invitations": [invitation["id"]], "domain": invitation["domain"]}
        )
        return self.site.edits[note["id"]][0]

    def post_groups_edits(self, principals, query, body):
        invitation = self._authorize_invitation(principals, body["invitation"])
        _require_membership(principals, body["signatures"])
        if not all(body["group"].get(key) for key in ("readers", "writers", "signatures", "signatories")):
            raise ApiError(
                400, "ValidationError", "readers, writers, signatures and signatories are required"
            )
        self.site.edit_group(body["group"] | {"domain": invitation["domain"]})
        return body | {"id": self.site.generate_id(), "domain": invitation["domain"]}

    def post_invitations_edits(self, principals, query, body):
        domain = self._authorize_invitation(principals, body["invitations"])["domain"]
        invitation = body["invitation"] | {"domain": domain, "tmdate": self.site.get_time_ms()}
        self.site.process_logs[f"{invitation['id']}-0-1"].append({"status": "ok"})
        previous = {} if body.get("replacement") else self.site.invitations.get(invitation["id"], {})
        self.site.invitations[invitation["id"]] = previous | invitation
        return {"id": self.site.generate_id(), "invitation": invitation}

    def _find_edges(self, query):
        edges = self.site.edges.get(query["invitation"], [])
        for key in ("id", "head", "tail", "label"):
            if query.get(key):
                edges = [edge for edge in edges if edge.get(key) == query[key]]
        return [edge for edge in edges if "ddate" not in edge]

    def get_edges_count(self, principals, query, body):
        """Count unreadable edges too: the real behavior is unknown, and this is the client's worst case."""
        if query["invitation"] not in self.site.invitations:
            raise ApiError(404, "NotFoundError", f"The Invitation {query['invitation']} was not found")
        return {"count": len(self._find_edges(query))}

    def get_edges(self, principals, query, body):
        edges = filter_readable(principals, self._find_edges(query))
        if "groupBy" not in query:
            return {"edges": self._get_page(edges, query), "count": len(edges)}
        group_by = query["groupBy"]
        selected_fields = query["select"].split(",") if "select" in query else None
        groups = defaultdict(list)
        for edge in edges[: self.max_grouped_edges]:
            groups[edge[group_by]].append(
                {name: edge[name] for name in selected_fields or edge if name in edge}
            )
        return {"groupedEdges": [{"id": {group_by: key}, "values": values} for key, values in groups.items()]}

    def get_edges_archive(self, principals, query, body):
        return {"edges": filter_readable(principals, self.site.archived_edges[query["invitation"]])}

    def post_edges_bulk(self, principals, query, body):
        """Store the edges without validation or deduplication, as the real server does."""
        self._authorize_invitation(principals, body[0]["invitation"])
        return [self.site.add_edge(**edge) for edge in body]

    def delete_edges(self, principals, query, body):
        """Without `id`, `head`, `tail` or `label`, delete every edge, as the real server does."""
        self._authorize_invitation(principals, body["invitation"])
        for edge in self._find_edges(body):
            edge["ddate"] = self.site.get_time_ms()
        return {"status": "ok"}

    def get_tags(self, principals, query, body):
        tags = filter_readable(principals, self.site.tags[query["invitation"]])
        return {"tags": self._get_page(tags, query)}


def _require_membership(principals, group_ids):
    if principals.isdisjoint(group_ids):
        raise ApiError(403, "ForbiddenError", f"User is not a member of {group_ids}")


def _get_entity(principals, entities, entity_id):
    if entity_id not in entities:
        raise ApiError(404, "NotFoundError", f"{entity_id} was not found")
    if not is_readable(principals, entities[entity_id]):
        raise ApiError(403, "ForbiddenError", f"User is not reader of {entity_id}")
    return entities[entity_id]


def _validate_content(content, form):
    if unknown_fields := content.keys() - form.keys():
        raise ApiError(400, "ValidationError", f"The property {min(unknown_fields)} must NOT be present")
    for name, field in form.items():
        constraints = field["value"]["param"]
        if name not in content:
            if not constraints.get("optional"):
                raise ApiError(400, "ValidationError", f"{name} is required")
            continue
        value = content[name]["value"]
        if not (
            (constraints["type"] != "string" or isinstance(value, str))
            and value == constraints.get("const", value)
            and value in constraints.get("enum", [value])
            and re.fullmatch(constraints.get("regex", ".*"), str(value))
        ):
            raise ApiError(400, "ValidationError", f"{name} value {value!r} is not valid")
