"""`confaudit.toml`: the venue's name, its acceptance threshold, and the properties and models to test."""

import datetime
import difflib
import math
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import NoneType, UnionType
from typing import Any, Literal, get_args, get_origin

import msgspec
lazy import tomlkit

from confaudit.errors import ConfauditError, format_truncated_list

CONFIG_FILE = "confaudit.toml"
FORMAT_VERSION = 1


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A section of the config. An unknown key is an error."""


class Property(Settings, frozen=True):
    """A rule that classifies each paper as yes, no or unknown."""

    column: str
    author: Literal["any", "all", "majority", "first", "last"] | None = None
    at_most: float | None = None
    at_least: float | None = None
    one_of: tuple[str | int | float, ...] | None = None

    def __post_init__(self) -> None:
        if self.one_of is not None and (self.at_most is not None or self.at_least is not None):
            raise ValueError("use one_of, or at_most and at_least, but not both")
        if self.one_of is not None and not self.one_of:
            raise ValueError("one_of is empty, so no paper can match")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError(f"at_least ({self.at_least:g}) is greater than at_most ({self.at_most:g})")


class Number(Settings, frozen=True):
    """A rule that computes a number for each paper, for use as a term of a model."""

    column: str
    author: Literal["first", "last", "mean", "max", "min"] | None = None
    per: str | None = None
    """A column to divide by."""
    log: bool = False
    """Take log(value + 1)."""


class Model(Settings, frozen=True):
    """A regression of acceptance on the mean score and these terms."""

    terms: tuple[str, ...] = ()
    institutions: tuple[str, ...] = ()
    """Each becomes a separate yes/no term."""
    within: tuple[str, ...] = ()
    """Keep only the rows for which all of these terms are true."""
    without: tuple[str, ...] = ()
    """Keep only the rows for which none of these terms is true."""
    rows: Literal["paper", "rank", "institution"] = "paper"
    withdrawn: Literal["left_out", "rejected"] = "left_out"
    unknown: Literal["left_out", "no"] = "left_out"

    def __post_init__(self) -> None:
        names = self.terms + self.institutions
        if len(set(names)) < len(names):
            raise ValueError("a term is listed twice")


type Rule = Property | Number

BUILT_IN_TERMS: Mapping[str, Rule] = frozendict(
    preprint=Property("days_online", at_least=1),
    first_author_reputation=Number("citations", "first", per="publications", log=True),
    last_author_reputation=Number("citations", "last", per="publications", log=True),
)


class Decisions(Settings, frozen=True):
    """Venue-specific decision labels, which take precedence over the default ones."""

    accept: tuple[str, ...] = ()
    reject: tuple[str, ...] = ()
    withdrawn: tuple[str, ...] = ()
    desk_reject: tuple[str, ...] = ()
    undecided: tuple[str, ...] = ()


class Config(Settings, frozen=True):
    """The settings of `confaudit.toml`."""

    format: int = FORMAT_VERSION
    name: str | None = None
    accept_score: float | None = None
    citations_as_of: datetime.date | None = None
    deadline: datetime.date | None = None
    """The submission deadline. Without it, time online is counted up to each paper's `submitted`."""
    design: Literal["random"] | None = None
    """Declares that the arms in reviews.csv, and the assignment within them, were drawn at random."""
    properties: dict[str, Property] = {}
    terms: dict[str, Property] = {}
    """Yes/no rules for models only: no other analysis tests them."""
    numbers: dict[str, Number] = {}
    models: dict[str, Model] = {}
    topics: dict[str, tuple[str, ...]] = {}
    """Keywords by topic, which replace the default list."""
    decisions: Decisions = Decisions()
    platform: dict[str, Any] = {}
    """Settings of the venue's platform, which its adapter validates."""
    discussion: bool = True
    """False declares that no score was revised after reviewers saw each other's."""
    lower_is_better: bool = False

    @property
    def score_sign(self) -> int:
        """The factor that converts a score in the files to one on which higher is better, and back."""
        return -1 if self.lower_is_better else 1

    def __post_init__(self) -> None:
        if "all" in self.properties:
            raise ValueError("a property cannot be named 'all', which is reserved for all papers")
        if "score_only" in self.models:
            raise ValueError("a model cannot be named 'score_only', the name of the model with no terms")
        names = [*self.properties, *self.terms, *self.numbers]
        if duplicates := sorted({name for name in names if names.count(name) > 1}):
            raise ValueError(f"{duplicates[0]!r} is defined twice among [properties], [terms] and [numbers]")
        for name, model in self.models.items():
            if error_message := self.find_model_error(model):
                raise ValueError(f"under [models.{name}], {error_message}")

    @property
    def rules(self) -> dict[str, Rule]:
        """Every rule that a model can refer to, by name."""
        return {**BUILT_IN_TERMS, **self.properties, **self.terms, **self.numbers}

    def find_model_error(self, model: Model) -> str | None:
        rules = self.rules
        for name in (*model.terms, *model.within, *model.without):
            if name not in rules:
                return f"{name!r} is not a property, term or number{_suggest_names(name, rules)}"
        for name in (*model.within, *model.without):
            if isinstance(rules[name], Number):
                return f"{name!r} is a number, but within and without take yes/no terms"
        return None


def parse_config(text: str, source: str) -> Config:
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise ConfauditError(
            f'{source}: {error}. Correct that line; text needs straight double quotes, as in name = "ICLR".'
        ) from None
    if (version := settings.get("format", FORMAT_VERSION)) != FORMAT_VERSION:
        raise ConfauditError(
            f"{source}: format {version!r} is not supported, only format {FORMAT_VERSION}. Upgrade confaudit."
        )
    return convert_settings(settings, Config, source)


def format_config(config: Config) -> str:
    settings = msgspec.to_builtins(config, builtin_types=[datetime.date])
    return tomlkit.dumps({"format": FORMAT_VERSION} | {k: v for k, v in settings.items() if v != {}})


def convert_settings(value: object, target: Any, source: str, path: tuple[str, ...] = ()) -> Any:
    """Convert `value` to the type `target` key by key, because msgspec's errors omit dictionary keys."""
    if isinstance(value, dict) and get_origin(target) is dict:
        return {key: convert_settings(value[key], get_args(target)[1], source, (*path, key)) for key in value}
    if not (isinstance(value, dict) and isinstance(target, type) and issubclass(target, Settings)):
        return _convert_value(value, target, source, path)
    location = _format_section_location(source, path)
    fields = {field.name: field for field in msgspec.structs.fields(target)}
    arguments = {}
    for key, item in value.items():
        if (name := _normalize_key(key)) in arguments:
            raise ConfauditError(f"{location}: {name} is set twice. Remove one.")
        if name not in fields:
            is_top_level = path and name in Config.__struct_fields__
            hint = ". Move it above the first [section]" if is_top_level else _suggest_names(name, fields)
            raise ConfauditError(f"{location}: there is no setting {key!r}{hint}.")
        arguments[name] = convert_settings(item, fields[name].type, source, (*path, name))
    if missing := [name for name, field in fields.items() if field.required and name not in arguments]:
        raise ConfauditError(f"{location}: {missing[0]} is not set. Add it; see docs/properties.md.")
    try:
        return target(**arguments)
    except ValueError as error:
        raise ConfauditError(f"{location}: {error}. Correct that; see docs/properties.md.") from None


_TYPE_DESCRIPTIONS = {
    str: "text in double quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    datetime.date: "a date such as 2020-07-31",
    tuple: 'a list such as ["one", "two"]',
}


def _convert_value(value: object, target: Any, source: str, path: tuple[str, ...]) -> Any:
    if get_origin(target) is UnionType:
        (target,) = set(get_args(target)) - {NoneType}
    base_type = get_origin(target) or target
    normalized = value
    if base_type is Literal and isinstance(value, str):
        normalized = _normalize_key(value)
    elif base_type is tuple and not isinstance(value, list | tuple):
        normalized = [value]
    with suppress(msgspec.ValidationError):
        converted = msgspec.convert(normalized, target, strict=False)
        if not isinstance(converted, float) or math.isfinite(converted):
            return converted
    if base_type is Literal:
        expected = " or ".join(f'"{choice}"' for choice in get_args(target))
    else:
        expected = _TYPE_DESCRIPTIONS.get(base_type, f"a separate section, headed [{'.'.join(path)}]")
    location = _format_section_location(source, path[:-1])
    raise ConfauditError(f"{location}: {path[-1]} is {value!r}. Make it {expected}.")


def _format_section_location(source: str, path: tuple[str, ...]) -> str:
    return f"{source}, under [{'.'.join(path)}]" if path else source


def _normalize_key(key: str) -> str:
    return "_".join(key.casefold().replace("-", " ").split())


def _suggest_names(name: str, valid_names: Iterable[str]) -> str:
    matches = difflib.get_close_matches(name, list(valid_names), n=1)
    return (
        f"; the closest is {matches[0]!r}"
        if matches
        else f"; the choices are {format_truncated_list(valid_names, 20)}"
    )
