"""Resolve each alias (an email, or the id of a current or merged profile) to one id per person."""

from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any

import msgspec

from confaudit.platforms.openreview.client.checkpoints import Checkpoints
from confaudit.platforms.openreview.client.connection import Connection
from confaudit.platforms.openreview.notes import INSTITUTION_KEYS, convert_to_text
from confaudit.progress import show_progress
from confaudit.retries import ApiError

_BATCH_SIZE = 1000
_UNSPECIFIED_GENDERS = ("not specified", "prefer not to say", "prefer not to answer", "unspecified", "n/a")


class Affiliation(msgspec.Struct, array_like=True, gc=False):
    institution: str | None = None
    domain: str | None = None
    country: str | None = None
    start_year: int | None = None
    end_year: int | None = None
    is_temporary: bool = False
    """True for an internship or a visit, which is concurrent with a primary affiliation."""


class Profile(msgspec.Struct, array_like=True, gc=False):
    id: str
    aliases: list[str]
    gender: str | None
    history: list[Affiliation]

    def find_affiliation(self, year: int) -> Affiliation | None:
        """Return the primary affiliation in `year`. Ties resolve to the first in `history`."""
        matches = [a for a in self.history if (a.start_year or year) <= year <= (a.end_year or year)]
        if len(matches) > 1:
            matches.sort(key=lambda entry: (not (entry.start_year or entry.end_year), entry.is_temporary))
        return matches[0] if matches else None


def is_person(member: str) -> bool:
    """Return whether `member` is a profile id or an email, not a group id."""
    return member.startswith("~") or ("@" in member and "/" not in member)


def _normalize_alias(alias: str) -> str:
    return alias if alias.startswith("~") else alias.strip().lower()


def _parse_year(value: Any) -> int | None:
    return int(value) if str(value).isdecimal() else None


def parse_profile(profile: Any) -> Profile:
    content = profile.content or {}
    usernames = [name.get("username") for name in content.get("names") or []]
    # Other accounts' emails are masked as ****@domain, which would merge all people with that domain.
    emails = [email.lower() for email in content.get("emailsConfirmed") or [] if "*" not in email]
    history = []
    for entry in content.get("history") or []:
        institution, position = entry.get("institution") or {}, str(entry.get("position")).casefold()
        name, domain, country = (convert_to_text(institution.get(key)) for key in INSTITUTION_KEYS)
        if name or domain:
            start_year, end_year = _parse_year(entry.get("start")), _parse_year(entry.get("end"))
            is_temporary = "intern" in position.split() or "visit" in position
            history.append(Affiliation(name, domain, country, start_year, end_year, is_temporary))
    gender = (convert_to_text(content.get("gender")) or "unspecified").lower()
    aliases = [profile.id, *filter(None, usernames), *emails]
    return Profile(profile.id, aliases, None if gender in _UNSPECIFIED_GENDERS else gender, history)


class ProfileCache:
    """The fetched profiles, by alias. An alias with no profile is its own id."""

    def __init__(self, connection: Connection, checkpoints: Checkpoints) -> None:
        self._checkpoints = checkpoints
        self._search = partial(connection.send_request, "read profiles", connection.v2_client.search_profiles)
        self._profiles: dict[str, Profile] = {}
        self._requested_aliases: set[str] = set()
        self._pinned_ids: dict[str, str] = {}
        self.is_unreadable = False

    def get_profile(self, alias: str) -> Profile | None:
        return self._profiles.get(alias) or self._profiles.get(_normalize_alias(alias))

    def get_id(self, alias: str) -> str:
        """Return the current profile id of `alias`."""
        return profile.id if (profile := self.get_profile(alias)) else _normalize_alias(alias)

    def get_table_id(self, alias: str) -> str:
        """Return the id for the venue's tables: any pinned id, so that a merged profile keeps its arm."""
        current_id = self.get_id(alias)
        return self._pinned_ids.get(current_id, current_id)

    def pin_ids(self, planned_ids: list[str]) -> None:
        """Make `get_table_id` return `planned_ids`, the first for each person. Call `load_profiles` first."""
        self._pinned_ids = {self.get_id(alias): alias for alias in reversed(planned_ids)}

    def load_profiles(self, aliases: Iterable[str]) -> None:
        """Fetch the profiles of `aliases` that are not yet cached, in batches of `_BATCH_SIZE`."""
        new_aliases = {_normalize_alias(a) for a in set(aliases) if is_person(a)} - self._requested_aliases
        self._requested_aliases |= new_aliases
        # One person's ids often differ only in the last digit. Sorting by it makes the later ones cache hits.
        ids = sorted((a for a in new_aliases if a[0] == "~"), key=lambda alias: (alias[-1], alias))
        emails = sorted(alias for alias in new_aliases if alias[0] != "~" and "*" not in alias)
        with show_progress("Reading profiles", len(new_aliases)) as advance:
            for queue in (ids, emails):
                uncached_aliases = (alias for alias in queue if alias not in self._profiles)
                while not self.is_unreadable and (batch := list(islice(uncached_aliases, _BATCH_SIZE))):
                    self._profiles.update((alias, p) for p in self._fetch_batch(batch) for alias in p.aliases)
                    advance(len(batch))

    def _fetch_batch(self, batch: list[str]) -> list[Profile]:
        fetch = partial(self._search_profiles, batch)
        try:
            return self._checkpoints.get_or_fetch(" ".join(batch), list[Profile], fetch)
        except ApiError as error:
            if error.status != 403 or self._profiles:
                raise
            self.is_unreadable = True
            return []

    def _search_profiles(self, batch: list[str]) -> list[Profile]:

        if batch[0].startswith("~"):
            return list(map(parse_profile, self._search(ids=batch)))
        profiles = []
        for email, profile in self._search(confirmedEmails=batch).items():
            if "*" not in email:
                profiles.append(parse_profile(profile))
                profiles[-1].aliases.append(email.lower())
        return profiles
