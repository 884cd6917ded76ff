"""Resolve names, domains and emails to institutions, using institutions.csv."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

import numpy as np
import pandas as pd
lazy from publicsuffixlist import PublicSuffixList

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.venue.column_parsers import MISSING_MARKERS
from confaudit.venue.graph import label_components

_DECLINED_RESPONSES = {"unspecified", "not specified", "undisclosed", "prefer not to say", "not given"}
NON_RESPONSES = MISSING_MARKERS | _DECLINED_RESPONSES | {""}
"""Form responses that are equivalent to a blank cell."""

_NO_INSTITUTION = NON_RESPONSES | {"no affiliation", "unaffiliated"}
_FREE_MAIL = re.compile(
    r"(gmail|googlemail|outlook|hotmail|live|yahoo|ymail|aol|gmx|yandex|protonmail|fastmail|zohomail|tutanota)"
    r"\.((com?\.)?[a-z]{2}|com|net)"
    r"|(msn|icloud|me|mac|mail|email|zoho|qq|foxmail|163|126|139|sina|sohu|aliyun|naver|rediffmail|hey)\.com"
    r"|(proton|pm)\.me|(mail|bk|list|inbox|rambler|ya)\.ru|(web|posteo|t-online)\.de|(free|orange)\.fr"
    r"|(yeah|daum|hanmail|comcast|laposte)\.net|sina\.(com\.)?cn|seznam\.cz|libero\.it|wp\.pl|mailbox\.org"
    # These societies forward mail for members of any institution.
    r"|(acm|ieee)\.org"
)
_DOMAIN = re.compile(r"(?:[^@\s]*@|https?://)?(?:www\.)?((?:[a-z0-9-]+\.)+[a-z]{2,})/?")
_ACCENTS = re.compile("[\u0300-\u036f]")
_COMMERCIAL_SUFFIXES = (".com", ".ai", ".io")
_ABBREVIATIONS = frozendict(univ="university", inst="institute")
_LEGAL_FORMS = {"inc", "ltd", "llc", "gmbh", "plc"}


@cache
def _load_public_suffixes() -> PublicSuffixList:
    """Load the bundled Public Suffix List. A domain with an unlisted suffix has no registered domain."""
    return PublicSuffixList(accept_unknown=False)


def _tokenize_name(name: str) -> list[str]:
    """Split `name` into words, ignoring case, accents and punctuation."""
    unaccented = _ACCENTS.sub("", unicodedata.normalize("NFKD", name.casefold()))
    return re.findall(r"[^\W_]+", unaccented.replace("&", " and ").replace("'", "").replace("\u2019", ""))


def _build_key(text: str) -> str:
    """Return the domain in `text`, or its normalized words. Word order distinguishes universities."""
    if domain := _DOMAIN.fullmatch(text.strip().lower()):
        return domain[1]
    words = [_ABBREVIATIONS.get(word, word) for word in _tokenize_name(text)]
    if words[1:] and words[0] == "the":
        del words[0]
    if words[1:] and words[-1] in _LEGAL_FORMS:
        del words[-1]
    return " ".join(words) or text.strip()


def _is_domain(text: str) -> bool:
    return _DOMAIN.fullmatch(text) is not None


class InstitutionIndex:
    """A lookup table for institutions.csv. Rows that share a name, alias or domain are one institution."""

    def __init__(self, institutions: pd.DataFrame) -> None:
        table = institutions.reindex(columns=["institution", "aliases", "domain"]).to_numpy(dtype=object)
        keys = [
            (_build_key(text), row)
            for row, (name, aliases, domains) in enumerate(table.tolist())
            for text in (name, *_split_list(aliases), *_split_list(domains))
        ]
        row_by_key = dict(keys)
        links = [(row, row_by_key[key]) for key, row in keys if key]
        edges = np.array(links, dtype=np.int64).reshape(-1, 2)
        canonical_names = table[label_components(edges[:, 0], edges[:, 1], len(table)), 0]
        self._name_by_key = {key: canonical_names[row] for key, row in row_by_key.items()}
        self._names_with_domain = {name for key, name in self._name_by_key.items() if _is_domain(key)}
        self._listed_names = set(canonical_names)
        if "rank" in institutions:
            has_several_ranks = institutions["rank"].groupby(canonical_names).nunique() > 1
            if has_several_ranks.any():
                names = table[canonical_names == has_several_ranks.idxmax(), 0]
                raise ConfauditError(
                    f"institutions.csv: {format_truncated_list(map(repr, names))} share a name, alias or "
                    "domain, but differ in rank. Give them the same rank, or distinct names and domains."
                )

    def resolve_name(self, text: str) -> str | None:
        """Return the institution of a name, domain or email; None for free mail and for non-responses.

        That is its name in institutions.csv or, if unlisted, its normalized name or its registered domain.
        """
        if text.strip().casefold() in _NO_INSTITUTION:
            return None
        if not _is_domain(key := _build_key(text)):
            return self._name_by_key.get(key, key)
        parts = key.split(".")
        parents = [".".join(parts[start:]) for start in range(len(parts) - 1)]
        # A mail provider's staff are indistinguishable from its customers, even if its domain is listed.
        is_free_mail = any(map(_FREE_MAIL.fullmatch, parents))
        if is_free_mail and "@" in text:
            return None
        if name := next(filter(None, map(self._name_by_key.get, parents)), None):
            return name
        return None if is_free_mail else _load_public_suffixes().privatesuffix(key) or key

    def find_definite_nonmembers(self, names: Iterable[str], group: Iterable[str]) -> list[bool]:
        """For each of `names` outside `group`, return whether it cannot be an alias of a member.

        An unlisted domain could belong to any member without listed domains. A company's domain is usually
        its name (and some names, like JD.com, are domains), so it can only be a member with a matching name.
        """
        domainless = [name for name in group if name not in self._names_with_domain and not _is_domain(name)]
        member_words = {word for name in domainless for word in _tokenize_name(name)}

        def is_possible_member(name: str) -> bool:
            if not domainless or not _is_domain(name) or name in self._listed_names:
                return False
            return not name.endswith(_COMMERCIAL_SUFFIXES) or name.split(".")[0] in member_words

        return [not is_possible_member(name) for name in names]

    def find_affiliations(self, people: pd.DataFrame) -> pd.Series:
        """Return the institutions of each row of `people`, indexed by row position; missing if unknown.

        They come from the `;`-separated column `institution`, or else from an email address.
        """
        name_tuples: list[tuple[str, ...]] = [()]
        tuple_indices = np.zeros(len(people), dtype=int)
        for column in ("institution", "email", "author", "reviewer"):
            if column not in people:
                continue
            unresolved_rows = np.flatnonzero(tuple_indices == 0)
            codes, cells = pd.factorize(people[column].iloc[unresolved_rows])
            texts = cells.tolist() if column == "institution" else [*map(_get_email_domain, cells.tolist())]
            index_by_text = dict.fromkeys(texts, 0)
            for text in index_by_text:
                if names := self._resolve_cell(text):
                    index_by_text[text] = len(name_tuples)
                    name_tuples.append(names)
            cell_indices = [index_by_text[text] for text in texts]
            tuple_indices[unresolved_rows] = np.array([*cell_indices, 0])[codes]
        uniques = pd.Series(name_tuples, dtype=object)
        if all(len(names) < 2 for names in name_tuples):
            return uniques.explode().astype("str").take(tuple_indices).reset_index(drop=True)
        return uniques.take(tuple_indices).reset_index(drop=True).explode().astype("str")

    def _resolve_cell(self, cell: str) -> tuple[str, ...]:
        parts = [cell] if ";" not in cell or _build_key(cell) in self._name_by_key else _split_list(cell)
        return tuple(dict.fromkeys(filter(None, map(self.resolve_name, parts))))


def _split_list(cell: object) -> list[str]:
    return [part for part in map(str.strip, cell.split(";")) if part] if isinstance(cell, str) else []


def _get_email_domain(address: str) -> str:
    domain = "@" + address.rpartition("@")[2].strip("> ").lower()
    return domain if "@" in address and _is_domain(domain) else ""
