"""The reviewer pool, and the ids and emails that the venue's tables link to one person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from confaudit.arrays import IntArray
from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.venue.graph import label_components
from confaudit.venue.institutions import NON_RESPONSES
from confaudit.venue.model import Venue
from confaudit.venue.normalization import rank_ids

_PAIR_TABLES = ("bids", "affinities", "conflicts", "forced")


@dataclass(frozen=True)
class IdentityIndex:
    """Identities are numbered from 0. The reviewers come first, in the order of `pool`."""

    pool: pd.Index
    author_identities: IntArray
    """The identity of each row of authors.csv; -1 if it has neither an id nor an email."""
    aliases: pd.Index
    """Every id and email of a reviewer in `pool`."""
    alias_identities: IntArray

    def get_pool_indices(self, names: pd.Series) -> IntArray:
        """Return the index in `pool` of each id or email in `names`; -1 if it is not a reviewer's."""
        return np.append(self.alias_identities, -1)[self.aliases.get_indexer(names)]


def build_identity_index(venue: Venue) -> IdentityIndex:
    """The pool is reviewers.csv, whose rows must be distinct people, or else everyone in `_PAIR_TABLES`."""
    pool = venue.reviewers["reviewer"] if venue.has_data("reviewers") else _collect_reviewer_ids(venue)
    if pool.empty:
        raise ConfauditError("There are no reviewers to assign. List them in reviewers.csv.")
    aliases, identities, author_identities = _link_aliases(venue, pool)
    pool_identities = identities[: len(pool)]
    is_duplicate = pd.Index(pool_identities).duplicated()
    if venue.has_data("reviewers") and is_duplicate.any():
        row = int(is_duplicate.argmax())
        raise ConfauditError(
            f"{venue.origins['reviewers'].format_location(row)}: "
            f"{format_truncated_list(pool[pool_identities == identities[row]])} are one person, according "
            "to the emails here and in authors.csv. Keep one row, or correct the email."
        )
    unique_pool = pd.Index(pool[~is_duplicate], name="reviewer")
    is_reviewer = identities < len(unique_pool)
    return IdentityIndex(unique_pool, author_identities, aliases[is_reviewer], identities[is_reviewer])


def resolve_identities(venue: Venue, names: pd.Series) -> pd.Series:
    """Replace each id or email in `names` by its person's id in reviewers.csv. Never raises.

    A name is unchanged if it is missing, or if its person has no row or several rows in reviewers.csv.
    """
    if not venue.has_data("reviewers"):
        return names
    pool = venue.reviewers["reviewer"]
    aliases, identities, _ = _link_aliases(venue, pool)
    reviewer_ids = pd.Series(pool.array, identities[: len(pool)])
    unambiguous_ids = reviewer_ids[~reviewer_ids.index.duplicated(keep=False)]
    resolved = unambiguous_ids.reindex(np.append(identities, -1)[aliases.get_indexer(names)])
    return names.where(resolved.isna().to_numpy(), resolved.to_numpy())


def _link_aliases(venue: Venue, pool: pd.Series) -> tuple[pd.Index, IntArray, IntArray]:
    """Return all ids and emails (`pool` first), their identities, and those of the rows of authors.csv."""
    authors = venue.authors.reindex(columns=["author"])["author"].astype("str")
    ids = pd.concat([pool, authors.mask(authors.str.casefold().isin(NON_RESPONSES | {"anonymous"}))])
    emails = pd.concat([_filter_emails(venue.reviewers).reindex(pool.index), _filter_emails(venue.authors)])
    codes, aliases = pd.factorize(pd.concat([ids, emails]))
    id_codes, email_codes = codes.reshape(2, -1)
    has_both = (id_codes >= 0) & (email_codes >= 0)
    identities = pd.factorize(label_components(id_codes[has_both], email_codes[has_both], len(aliases)))[0]
    author_codes = np.where(id_codes >= 0, id_codes, email_codes)[len(pool) :]
    return aliases, identities, np.append(identities, -1)[author_codes]


def _collect_reviewer_ids(venue: Venue) -> pd.Series:
    ids = pd.concat([getattr(venue, table)["reviewer"].drop_duplicates() for table in _PAIR_TABLES])
    ids = ids.dropna().drop_duplicates()
    return ids.iloc[np.argsort(rank_ids(ids))].reset_index(drop=True)


def _filter_emails(people: pd.DataFrame) -> pd.Series:
    """A placeholder such as `n/a`, or a masked `****@example.org`, would link unrelated people."""
    emails = people.reindex(columns=["email"])["email"].astype("str")
    return emails.where(emails.str.match(r"[^*@]+@"))
