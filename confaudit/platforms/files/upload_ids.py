"""Validate the ids in an upload file before anything is written."""

import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.venue.model import Venue

# Excludes a leading formula character, because escaping it would change the address.
_VALID_EMAIL = r"""[^\s@=+\-'",;<>][^\s@",;<>]*@[^\s@",;<>]+"""


def require_numeric_ids(ids: pd.Series, platform_name: str) -> pd.Series:
    """Return `ids` if all are numeric. HotCRP treats other text as a search, and assigns every match."""
    if len(invalid_ids := ids[~ids.str.fullmatch("[0-9]+")].unique()):
        raise ConfauditError(
            f"{platform_name} requires numeric {ids.name} ids, but the assignment has "
            f"{format_truncated_list(map(repr, invalid_ids))}. Use its ids, as `confaudit import` does."
        )
    return ids


def get_emails(reviewers: pd.Series, venue: Venue) -> pd.Series:
    """Return each reviewer's id if it is a valid email, else a valid email from reviewers.csv, else NaN."""
    email_by_id = venue.reviewers.reindex(columns=["reviewer", "email"]).set_index("reviewer")["email"]
    emails = reviewers.where(reviewers.str.fullmatch(_VALID_EMAIL), reviewers.map(email_by_id).astype("str"))
    return emails.where(emails.str.fullmatch(_VALID_EMAIL))


def require_emails(reviewers: pd.Series, venue: Venue, platform_name: str) -> pd.Series:
    emails = get_emails(reviewers, venue)
    if len(invalid_ids := reviewers[emails.isna()].unique()):
        raise ConfauditError(
            f"Reviewer {format_truncated_list(map(repr, invalid_ids))} has no valid email address, which "
            f"{platform_name} requires. Add it to the `email` column of reviewers.csv."
        )
    return emails
