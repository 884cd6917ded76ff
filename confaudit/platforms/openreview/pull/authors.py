"""The tables of authors, reviewers and institutions, with affiliations as of the year of submission."""

import time
from collections import Counter

import pandas as pd

from confaudit.platforms.openreview.edges import iterate_rows
from confaudit.platforms.openreview.live_venue import LiveVenue
from confaudit.platforms.openreview.notes import Author
from confaudit.platforms.openreview.profiles import Affiliation, is_person

_NO_AFFILIATION = Affiliation()


def build_authors_table(venue: LiveVenue) -> pd.DataFrame:
    """An affiliation on the submission form takes precedence over the author's current profile."""
    rows, profiles = [], venue.profiles
    for paper in venue.submissions:
        year = time.gmtime((paper.created_ms or venue.now_ms) // 1000).tm_year
        for position, author in enumerate(paper.authors or (), 1):
            is_valid_alias = author.alias and is_person(author.alias) and "*" not in author.alias
            alias = author.alias if is_valid_alias else None
            profile = profiles.get_profile(alias) if alias else None
            source: Author | Affiliation = author
            if not (author.institution or author.domain):
                source = (profile and profile.find_affiliation(year)) or _NO_AFFILIATION
            email = alias.lower() if alias and not alias.startswith("~") else None
            identity = paper.paper_id, position, alias and profiles.get_table_id(alias), email
            affiliation = source.institution or source.domain, source.domain, source.country
            rows.append((*identity, *affiliation, profile and profile.gender))
    columns = ["paper", "position", "author", "email", "institution", "domain", "country", "gender"]
    return pd.DataFrame(rows, columns=columns)


def build_reviewers_table(venue: LiveVenue, aliases: list[str]) -> pd.DataFrame:
    latest_ms = max((paper.created_ms or 0 for paper in venue.submissions), default=venue.now_ms)
    rows, year = {}, time.gmtime(latest_ms // 1000).tm_year
    for alias in aliases:
        profile, reviewer_id = venue.profiles.get_profile(alias), venue.profiles.get_table_id(alias)
        affiliation = (profile and profile.find_affiliation(year)) or _NO_AFFILIATION
        rows[reviewer_id] = reviewer_id, affiliation.institution or affiliation.domain, affiliation.domain
    return pd.DataFrame(list(rows.values()), columns=["reviewer", "institution", "domain"])


def build_institutions_table(*tables: pd.DataFrame) -> pd.DataFrame:
    """Give each name its most frequent domain, so that one wrong entry cannot merge two institutions."""
    pairs = pd.concat([table[["institution", "domain"]] for table in tables]).dropna(subset="institution")
    counts = Counter(iterate_rows(pairs.dropna(), "institution", "domain"))
    domains: dict[str, str | None] = dict.fromkeys(pairs["institution"].unique())
    for name, domain in sorted(counts, key=lambda pair: (counts[pair], pair)):
        domains[name] = domain.lower()
    return pd.DataFrame(list(domains.items()), columns=["institution", "domain"])
