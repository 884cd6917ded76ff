"""Evaluate the rules of the config: for each paper, a nullable boolean or a number."""

import numpy as np
import pandas as pd

from confaudit.errors import ConfauditError, format_truncated_list
from confaudit.spreadsheet.cells import normalize_label
from confaudit.venue.cache import cache_per_venue
from confaudit.venue.column_parsers import parse_column
from confaudit.venue.config import CONFIG_FILE, Number, Property, Rule
from confaudit.venue.institutions import NON_RESPONSES, InstitutionIndex
from confaudit.venue.schema import ColumnKind
from confaudit.venue.tables import VenueTables
from confaudit.venue.topics import get_paper_topics, has_topic_data, has_topics


def evaluate_rule(venue: VenueTables, name: str, rule: Rule) -> pd.Series:
    """Return the value of `rule` for each paper. An unknown value is missing, never False."""
    if rule.author is None:
        values = _evaluate_paper_rule(venue, name, rule)
    elif rule.author in ("first", "last"):
        is_selected = _is_at_position(venue, name, rule.author)
        by_paper = evaluate_author_rule(venue, name, rule)[is_selected].groupby(
            get_author_paper_indices(venue)[is_selected]
        )
        # If several authors share the position, their values must all be known and equal.
        minimum, maximum = by_paper.min(skipna=False), by_paper.max(skipna=False)
        values = minimum.where((minimum == maximum).fillna(False))
    else:
        values = aggregate_author_values(
            evaluate_author_rule(venue, name, rule), get_author_paper_indices(venue), rule.author
        )
    return values.reindex(range(len(venue.papers))).set_axis(venue.paper_ids).rename(name)


def evaluate_author_rule(venue: VenueTables, name: str, rule: Rule) -> pd.Series:
    """Return the value of `rule` for each row of authors.csv."""
    if isinstance(rule, Property) and normalize_label(rule.column) == "institution" and rule.one_of:
        if "institution" not in venue.authors and get_author_affiliations(venue).isna().all():
            raise _build_missing_column_error(venue, name, rule.column, "authors")
        members = {_get_institution_index(venue).resolve_name(str(value)) or "" for value in rule.one_of}
        return _map_to_authors(venue, pd.Series(True, list(members), "boolean"), default_false=True)
    is_rank_property = isinstance(rule, Property) and normalize_label(rule.column) == "rank"
    if _find_column(venue, "authors", rule.column) is None and venue.has_data("authors"):
        if _find_column(venue, "institutions", rule.column) is None:
            raise _build_missing_column_error(venue, name, rule.column, "authors")
        institutions = venue.institutions["institution"].map(_get_institution_index(venue).resolve_name)
        values = _evaluate_rows(venue, "institutions", name, rule).groupby(institutions).first().dropna()
        return _map_to_authors(venue, values, default_false=is_rank_property and not values.empty)
    values = _evaluate_rows(venue, "authors", name, rule)
    if is_rank_property and values.notna().any():
        return values.mask(
            values.isna() & get_author_affiliations(venue).notna().groupby(level=0).any(), False
        )
    return values


def aggregate_author_values(values: pd.Series, group_indices: np.ndarray, method: str) -> pd.Series:
    """Aggregate `values` in each group of authors; missing if the unknown values could change the result."""
    grouped = values.groupby(group_indices)
    if method in ("mean", "max", "min"):
        return grouped.agg(method)
    yes_count, known_count, size = grouped.sum(), grouped.count(), grouped.size()
    if method == "any":
        return (yes_count > 0).astype("boolean").mask(known_count == 0)
    threshold = size if method == "all" else size // 2 + 1
    is_undetermined = (yes_count < threshold) & (yes_count + size - known_count >= threshold)
    return (yes_count >= threshold).astype("boolean").mask(is_undetermined)


def compute_days_online(venue: VenueTables) -> pd.Series | None:
    """Return, for each row of papers.csv, the whole days from `first_online` to the deadline."""
    papers, deadline = venue.papers, venue.config.deadline
    if "first_online" not in papers or (deadline is None and "submitted" not in papers):
        return None
    end_date = pd.Timestamp(deadline) if deadline else papers["submitted"].dt.normalize()
    return (end_date - papers["first_online"].dt.normalize()).dt.days.astype(float).rename("days_online")


@cache_per_venue
def get_author_paper_indices(venue: VenueTables) -> np.ndarray:
    """Return, for each row of authors.csv, the index of its paper."""
    return venue.paper_ids.get_indexer(venue.authors["paper"])


@cache_per_venue
def _get_institution_index(venue: VenueTables) -> InstitutionIndex:
    return InstitutionIndex(venue.institutions)


@cache_per_venue
def get_author_affiliations(venue: VenueTables) -> pd.Series:
    return _get_institution_index(venue).find_affiliations(venue.authors).astype("category")


def _map_to_authors(venue: VenueTables, values: pd.Series, *, default_false: bool) -> pd.Series:
    """Map `values` from institutions to authors. Of several, take any True or the first number."""
    names = get_author_affiliations(venue)
    by_name = values.reindex(names.cat.categories)
    if default_false:
        members = values.index[values.fillna(False)]
        is_nonmember = _get_institution_index(venue).find_definite_nonmembers(by_name.index, members)
        by_name = by_name.mask(by_name.isna() & np.array(is_nonmember, dtype=bool), False)
    by_author = pd.Series(by_name.array.take(names.cat.codes.to_numpy(), allow_fill=True), names.index)
    if by_author.index.is_unique:
        return by_author
    return by_author.groupby(level=0).agg("max" if by_author.dtype == "boolean" else "first")


def _is_at_position(venue: VenueTables, name: str, role: str) -> np.ndarray:
    """Mask the authors who are certainly first or last, by `role`. A blank position could be either."""
    if "position" not in venue.authors:
        raise ConfauditError(
            f"authors.csv: {name!r} refers to the {role} author, which requires a `position` column. Add it."
        )
    position = venue.authors["position"].astype(float)
    by_paper = position.groupby(get_author_paper_indices(venue))
    size = by_paper.transform("size")
    if role == "first":
        is_match = (position == by_paper.transform("min")) & (position <= 1)
    else:
        is_complete = by_paper.transform("count") == size
        is_match = (position == by_paper.transform("max")) & (is_complete | (position == size))
    return (is_match | (position.isna() & (size == 1))).to_numpy()


def _evaluate_paper_rule(venue: VenueTables, name: str, rule: Rule) -> pd.Series:
    if (
        isinstance(rule, Property)
        and normalize_label(rule.column) == "topics"
        and rule.one_of
        and has_topics(venue)
    ):
        topics = get_paper_topics(venue)
        matches = topics.index[_is_one_of(topics, rule.one_of).to_numpy(dtype=bool, na_value=False)]
        return pd.Series(venue.papers.index.isin(matches), dtype="boolean").where(has_topic_data(venue))
    return _evaluate_rows(venue, "papers", name, rule)


def _evaluate_rows(venue: VenueTables, table: str, name: str, rule: Rule) -> pd.Series:
    def read_values(column: str, kind: ColumnKind | None) -> pd.Series:
        if (cells := _find_column(venue, table, column)) is None:
            raise _build_missing_column_error(venue, name, column, table)
        if kind is None:
            return cells
        origin = venue.origins[table]
        return parse_column(cells.set_axis(origin.rows), kind, origin.source).set_axis(cells.index)

    if isinstance(rule, Number):
        values = read_values(rule.column, "number")
        if rule.per:
            divisor = read_values(rule.per, "number")
            values = values / divisor.where(divisor != 0)
        return np.log1p(values.where(values > -1)) if rule.log else values
    if rule.one_of is not None:
        return _is_one_of(read_values(rule.column, None), rule.one_of)
    if rule.at_most is None and rule.at_least is None:
        return read_values(rule.column, "yes_no")
    values = read_values(rule.column, "number")
    lower_bound = -np.inf if rule.at_least is None else rule.at_least
    upper_bound = np.inf if rule.at_most is None else rule.at_most
    return values.between(lower_bound, upper_bound).astype("boolean").mask(values.isna())


def _is_one_of(cells: pd.Series, choices: tuple[str | int | float, ...]) -> pd.Series:
    codes, uniques = pd.factorize(cells)
    is_numeric = pd.api.types.is_numeric_dtype(cells)
    texts = {_normalize_choice(choice) for choice in choices if isinstance(choice, str)}
    numbers = pd.to_numeric(pd.Series([c for c in choices if is_numeric or not isinstance(c, str)]), "coerce")
    number_matches = pd.to_numeric(uniques, "coerce").isin(numbers.dropna())
    blanks = NON_RESPONSES - {"na"} if cells.name == "country" else NON_RESPONSES  # NA is Namibia.
    results = [
        True if is_match or _normalize_choice(text) in texts else None if text.casefold() in blanks else False
        for text, is_match in zip(map(str, uniques), number_matches, strict=True)
    ]
    return pd.Series(pd.array(results, dtype="boolean").take(codes, allow_fill=True), cells.index)


def _normalize_choice(text: str) -> str:
    # `normalize_label` treats - and _ as spaces, which would equate different emails, or -1 and 1.
    text = text.strip()
    return text.casefold() if "@" in text or text.startswith(("-", "~")) else normalize_label(text)


def _find_column(venue: VenueTables, table: str, name: str) -> pd.Series | None:
    frame, key = getattr(venue, table), normalize_label(name)
    cells = next((frame[column] for column in frame if normalize_label(column) == key), None)
    return (
        compute_days_online(venue) if cells is None and (table, key) == ("papers", "days online") else cells
    )


def _build_missing_column_error(venue: VenueTables, name: str, column: str, table: str) -> ConfauditError:
    sources = [t for t in ("papers", "authors", "institutions") if _find_column(venue, t, column) is not None]
    if table == "authors" and not venue.has_data("authors"):
        hint = "but there is no authors.csv. Add it, with one row for each author of each paper"
    elif table == "papers" and sources:
        hint = f'which is in {sources[0]}.csv. Set `author`, as in author = "any"'
    elif sources == ["papers"]:
        hint = "which is in papers.csv. Remove the `author` setting"
    elif normalize_label(column) == "rank":
        hint = "which comes from institutions.csv. Add that file, with the columns `institution` and `rank`"
    elif normalize_label(column) == "days online":
        hint = "which is computed from `first_online` and `submitted` in papers.csv. Add those columns"
    else:
        columns = format_truncated_list(getattr(venue, table).columns, 20)
        hint = f"but {table}.csv has only {columns}. Add the column, or correct its name"
    return ConfauditError(f"{CONFIG_FILE}: {name!r} requires the column {column!r}, {hint}.")
