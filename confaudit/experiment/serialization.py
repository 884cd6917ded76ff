"""The directory, JSON encoding and timestamps of the experiment's records."""

import datetime
from pathlib import Path

import msgspec

from confaudit.errors import ConfauditError

EXPERIMENT_DIRECTORY = "experiment"


class _FormatHeader(msgspec.Struct):
    format: int


def get_timestamp() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC).replace(microsecond=0)


def encode_record(record: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n"


def decode_record[Record: msgspec.Struct](path: Path, record_type: type[Record]) -> Record:
    data = path.read_bytes()
    try:
        if (version := msgspec.json.decode(data, type=_FormatHeader).format) != 1:
            raise ConfauditError(f"{path} has format {version}, from a newer confaudit. Upgrade confaudit.")
        return msgspec.json.decode(data, type=record_type)
    except msgspec.DecodeError as error:
        raise ConfauditError(f"{path} is corrupt ({error}). Restore it from your backup.") from None
