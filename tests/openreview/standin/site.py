"""The server's data store and read permissions. It shares no code with confaudit, so it is a test oracle."""

import hashlib
import itertools
import time
from collections import defaultdict

SUPPORT_GROUP = "OpenReview.net/Support"
HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS


class Site:
    def __init__(self):
        self.profiles = {}
        self.profile_id_by_alias = {}
        self.groups = {}
        self.invitations = {}
        self.notes = {}
        self.replies = defaultdict(list)
        self.edits = defaultdict(list)
        self.edges = defaultdict(list)
        self.archived_edges = defaultdict(list)
        self.tags = defaultdict(list)
        self.process_logs = defaultdict(list)
        self.clock_offset_ms = 0
        self._id_counter = itertools.count()
        self._cached_groups_by_member = defaultdict(set)
        self._stale_groups_by_member = defaultdict(set)

    def get_time_ms(self):
        return int(time.time() * 1000) + self.clock_offset_ms

    def generate_id(self):
        """Return a hashed counter, because the real server's ids do not sort in creation order."""
        return hashlib.blake2b(str(next(self._id_counter)).encode(), digest_size=6).hexdigest()

    def add_profile(self, profile_id, emails, *, merged_ids=(), **content):
        usernames = (profile_id, *merged_ids)
        names = [{"fullname": name[1:-1].replace("_", " "), "username": name} for name in usernames]
        content = {"names": names, "emailsConfirmed": emails, **content}
        self.profiles[profile_id] = {"id": profile_id, "content": content}
        self.profile_id_by_alias.update(dict.fromkeys((*usernames, *emails), profile_id))

    def merge_profiles(self, source_id, target_id):
        source, target = self.profiles.pop(source_id)["content"], self.profiles[target_id]["content"]
        target["names"] += source["names"]
        target["emailsConfirmed"] += source["emailsConfirmed"]
        for alias, profile_id in self.profile_id_by_alias.items():
            if profile_id == source_id:
                self.profile_id_by_alias[alias] = target_id

    def add_group(self, group_id, members, readers, **fields):
        self.groups[group_id] = {"id": group_id, "members": [], "readers": readers, **fields}
        self.add_members(group_id, members)

    def add_members(self, group_id, members):
        self.groups[group_id]["members"] += members
        for member in members:
            self._cached_groups_by_member[member].add(group_id)

    def remove_member(self, group_id, member):
        self.groups[group_id]["members"].remove(member)
        self._cached_groups_by_member[member].discard(group_id)

    def edit_group(self, group):
        """Create or update `group`. A member's permissions change only after `flush_member_cache`."""
        previous = self.groups.get(group["id"], {"members": []})
        self.groups[group["id"]] = updated = previous | group
        for member in {*previous["members"], *updated["members"]}:
            self._stale_groups_by_member[member].add(group["id"])

    def flush_member_cache(self, member):
        for group_id in self._stale_groups_by_member.pop(member, ()):
            self._cached_groups_by_member[member].discard(group_id)
            if member in self.groups[group_id]["members"]:
                self._cached_groups_by_member[member].add(group_id)

    def get_principals(self, user):
        """Return the aliases and transitive groups of `user`, a profile id or an impersonated venue's id."""
        if user in self.profiles:
            content = self.profiles[user]["content"]
            stack = [name["username"] for name in content["names"] if "username" in name]
            stack += content["emailsConfirmed"]
        else:
            stack = [user, f"{user}/Program_Chairs"]
        principals = {"everyone", "~", user}
        while stack:
            principals.add(principal := stack.pop())
            stack += self._cached_groups_by_member[principal] - principals
        return principals

    def add_note(self, note):
        now = self.get_time_ms()
        note = {"id": self.generate_id(), "cdate": now, "tcdate": now, "tmdate": now, **note}
        note.setdefault("forum", note["id"])
        self.notes[note["id"]] = note
        if note["forum"] != note["id"]:
            self.replies[note["forum"]].append(note)
        self._record_edit({"id": note["id"], "content": dict(note["content"])}, note["readers"], now)
        return note

    def edit_note(self, note_id, patch, *, edit_readers=None):
        """Update only the keys in `patch`. In a content field, the value `{"delete": True}` removes a key."""
        note = self.notes[note_id]
        note.update(
            {key: value for key, value in patch.items() if key != "content"}, tmdate=self.get_time_ms()
        )
        for name, field in patch.get("content", {}).items():
            merged = note["content"].get(name, {}) | field
            note["content"][name] = {key: value for key, value in merged.items() if value != {"delete": True}}
        return self._record_edit({"id": note_id, **patch}, edit_readers or note["readers"], note["tmdate"])

    def _record_edit(self, patch, readers, now):
        edit = {"id": self.generate_id(), "note": patch, "readers": readers, "tcdate": now, "tmdate": now}
        self.edits[patch["id"]].append(edit)
        return edit

    def add_edge(self, invitation, head, tail, readers, **fields):
        edge = {"id": self.generate_id(), "invitation": invitation, "head": head, "tail": tail}
        self.edges[invitation].append(edge := edge | {"readers": readers, **fields})
        return edge


def is_readable(principals, entity):
    nonreaders = entity.get("nonreaders") or ()
    return not principals.isdisjoint(entity["readers"]) and principals.isdisjoint(nonreaders)


def filter_readable(principals, entities):
    return [entity for entity in entities if is_readable(principals, entity)]


def redact_note(principals, note):
    """Return a copy of `note` without the content fields that `principals` cannot read."""
    content = {
        name: field
        for name, field in note["content"].items()
        if not (isinstance(field, dict) and "readers" in field and principals.isdisjoint(field["readers"]))
    }
    return note | {"content": content}
