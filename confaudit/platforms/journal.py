"""A record of the ids that confaudit has added on a platform. It removes only ids that are recorded here."""

from pathlib import Path

import msgspec

from confaudit.atomic import write_file
from confaudit.experiment.serialization import EXPERIMENT_DIRECTORY, decode_record, encode_record

type IdSets = dict[str, set[str]]


class _JournalFile(msgspec.Struct, frozen=True):
    entries: dict[str, dict[str, list[str]]]
    format: int = 1


class Journal:
    """One `section` of `name`.json: ids by note or group. Save additions before posting, removals after."""

    def __init__(self, venue_directory: Path, name: str, section: str) -> None:
        self._path, self._section = venue_directory / EXPERIMENT_DIRECTORY / f"{name}.json", section
        self._sections = decode_record(self._path, _JournalFile).entries if self._path.exists() else {}
        self.is_new = section not in self._sections
        self._entries = {key: set(ids) for key, ids in self._sections.get(section, {}).items()}

    def get_ids(self, key: str) -> set[str]:
        return self._entries.get(key, set())

    def add_ids(self, entries: IdSets) -> None:
        self.replace_ids({key: self.get_ids(key) | ids for key, ids in entries.items()})

    def replace_ids(self, entries: IdSets) -> None:
        self._entries |= entries
        self.is_new = False
        self._sections[self._section] = {k: sorted(ids) for k, ids in sorted(self._entries.items()) if ids}
        write_file(self._path, encode_record(_JournalFile(self._sections)), private=True)
