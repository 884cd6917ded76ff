"""Read and edit the text of `confaudit.toml`, preserving its comments and layout."""

import re
import tomllib
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any

lazy import tomlkit

from confaudit.errors import ConfauditError
from confaudit.spreadsheet.cells import normalize_unicode
from confaudit.spreadsheet.limits import MAX_CONFIG_BYTES
from confaudit.spreadsheet.reader import decode_text, read_bytes
from confaudit.venue.config import CONFIG_FILE, Config, format_config, parse_config
from confaudit.venue.decisions import find_configured_outcome

_EXAMPLES = """
# A review at or above this score recommends acceptance. Take it from your own review form: "weak accept"
# is often 6 out of 10, or 3 out of 5. For an experiment, set it before `confaudit randomize`.
# accept_score = 6

# A property is a yes / no / unknown fact about each paper. The first one listed is the primary one.
# Remove the # from those that you want, add their columns, and run `confaudit check`.

# [properties.top_ten]          # needs institutions.csv, with the columns institution and rank
# column = "rank"
# author = "any"                # any | all | majority | first | last
# at_most = 10

# [properties.famous]           # needs a yes/no column named famous in papers.csv
# column = "famous"

# [properties.female_first_author]
# column = "gender"             # a column of authors.csv
# author = "first"
# one_of = ["female"]

# Decision labels of your own, if `confaudit check` does not know them.
# [decisions]
# accept = ["Accept with shepherd"]
"""


def read_config_text(directory: Path) -> str | None:
    if (path := directory / CONFIG_FILE).exists():
        return re.sub(
            r"\r\n?", "\n", normalize_unicode(decode_text(read_bytes(path, max_bytes=MAX_CONFIG_BYTES)))
        )
    for path in directory.glob("*"):
        if path.name.casefold().removesuffix(".txt") == CONFIG_FILE:
            raise ConfauditError(f"{path} would not be read under that name. Rename it {CONFIG_FILE}.")
    return None


def format_initial_config(config: Config) -> str:
    """Format `config` with commented examples after its top-level keys, where any can be uncommented."""
    text = format_config(config)
    top_level, _, sections = text.partition("\n[")
    used_keys = [f"# {key}" for key in re.findall(r"(?m)^(?:\[.*\]|accept_score =)", text)]
    examples = "\n\n".join(e for e in _EXAMPLES.split("\n\n") if not any(key in e for key in used_keys))
    return f"{top_level.rstrip()}\n\n{examples.strip()}\n" + (f"\n[{sections}" if sections else "")


def add_missing_settings(text: str, config: Config, source: str) -> str:
    """Add to `text` the settings of `config` that it lacks, and update those under `[platform]`."""
    decisions = parse_config(text, source).decisions
    document: MutableMapping[str, Any] = tomlkit.parse(text)
    defaults = tomllib.loads(format_config(config))
    del defaults["format"]
    # Merging the keys of two rules with the same name would change the meaning of the existing one.
    for name in document.get("properties", ()):
        defaults.get("properties", {}).pop(name, None)
    # New labels appear as decisions are made. A label that is already listed keeps its outcome.
    for outcome, labels in defaults.pop("decisions", {}).items():
        if new_labels := [label for label in labels if not find_configured_outcome(label, decisions)]:
            document.setdefault("decisions", {})[outcome] = [*getattr(decisions, outcome), *new_labels]
    _set_defaults(document, defaults)
    for key, value in defaults.get("platform", {}).items():
        if document["platform"][key] != value:
            document["platform"][key] = value
    return tomlkit.dumps(document)


def _set_defaults(section: MutableMapping[str, Any], defaults: Mapping[str, Any]) -> None:
    for key, value in defaults.items():
        if key not in section:
            section[key] = value
        elif isinstance(value, dict) and isinstance(section[key], MutableMapping):
            _set_defaults(section[key], value)


def apply_settings(text: str, config: Config, source: str) -> str:
    """Return `text`, edited only where its settings differ from `config`."""
    document: MutableMapping[str, Any] = tomlkit.parse(text)
    old_settings = tomllib.loads(format_config(parse_config(text, source)))
    _apply_changes(document, old_settings, tomllib.loads(format_config(config)))
    # The order of the properties matters: the first is the primary one.
    if list(properties := document.get("properties", {})) != list(config.properties):
        rules = {name: properties[name] for name in config.properties}
        del document["properties"]
        document["properties"] = rules
    return tomlkit.dumps(document)


def _apply_changes(section: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    for key in old.keys() - new.keys():
        section.pop(key, None)
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict) and key in section:
            _apply_changes(section[key], old[key], value)
        elif old.get(key) != value:
            section[key] = value
