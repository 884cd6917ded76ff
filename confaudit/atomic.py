"""Atomic file writes: a write either completes or leaves the existing files unchanged."""

import os
import shutil
import stat
import uuid
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_COMMITTED_DIRECTORY = ".confaudit-ready"
_STAGING_THREAD_COUNT = 32


def write_file(path: Path, data: bytes | str, *, private: bool = False) -> None:
    """Replace `path` atomically. With `private`, only its owner can read it."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
    temporary_path = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    try:
        _stage_file(temporary_path, path, data, private=private)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_files(directory: Path, files: Mapping[str, bytes | str], *, private: bool = False) -> None:
    """Replace several files of `directory` atomically.

    They are written to a staging directory, which one rename commits. A process killed before that rename
    changes nothing. After it, `complete_pending_write`, which every reader calls, completes the write.
    """
    directory.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
    complete_pending_write(directory)
    staging_directory = directory / f".confaudit-draft-{uuid.uuid4().hex}"
    staging_directory.mkdir(mode=0o700)
    try:
        # Concurrent fsync calls share disk commits, which matters for an export's thousands of sheets.
        with ThreadPoolExecutor(_STAGING_THREAD_COUNT) as pool:
            futures = [
                pool.submit(_stage_file, staging_directory / name, directory / name, data, private=private)
                for name, data in files.items()
            ]
        for future in futures:
            future.result()
        staging_directory.rename(directory / _COMMITTED_DIRECTORY)
    finally:
        shutil.rmtree(staging_directory, ignore_errors=True)
    complete_pending_write(directory)


def complete_pending_write(directory: Path) -> None:
    """Move into `directory` any files that `write_files` has committed but not yet moved."""
    if (committed_directory := directory / _COMMITTED_DIRECTORY).is_dir():
        for path in list(committed_directory.iterdir()):
            path.replace(directory / path.name)
        committed_directory.rmdir()


def _stage_file(path: Path, target: Path, data: bytes | str, *, private: bool) -> None:
    """Create `path` with the permissions of `target`, the file that it will replace."""
    mode = 0o600 if private else stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666
    path.touch(mode=mode | stat.S_IWUSR, exist_ok=False)
    with path.open("wb") as file:
        file.write(data.encode() if isinstance(data, str) else data)
        file.flush()
        os.fsync(file.fileno())  # Otherwise a power failure can persist the rename without the data.
