"""An on-disk cache of fetched results, from which an interrupted read resumes."""

import hashlib
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from confaudit.atomic import write_file
from confaudit.platforms.openreview.client.connection import Connection
from confaudit.progress import show_progress

_MAX_AGE_SECONDS = 6 * 3600
_BATCH_SIZE = 200


class Checkpoints:
    """Results by key, in a private `directory`. If it is None, nothing is cached."""

    def __init__(self, connection: Connection, directory: Path | None = None) -> None:
        self._connection, self.directory = connection, directory
        self.oldest_fetch_time = now = time.time()
        self.hit_count = 0
        if directory:
            # The cache directory may contain unrelated files, so expire only names from `get_cache_path`.
            prefix, _, digest = directory.name.partition("-")
            for sibling in directory.parent.glob(f"{prefix}-{'[0-9a-f]' * len(digest)}"):
                with suppress(FileNotFoundError):
                    if any(now - path.stat().st_mtime > _MAX_AGE_SECONDS for path in sibling.iterdir()):
                        shutil.rmtree(sibling, ignore_errors=True)

    def get_or_fetch[T](self, key: str, result_type: type[T], fetch: Callable[[], T]) -> T:
        if not self.directory:
            return fetch()
        path = self.directory / hashlib.sha256(key.encode()).hexdigest()[:24]
        with suppress(FileNotFoundError, msgspec.DecodeError):
            result = msgspec.msgpack.decode(path.read_bytes(), type=result_type)
            self.oldest_fetch_time = min(self.oldest_fetch_time, path.stat().st_mtime)
            self.hit_count += 1
            return result
        result = fetch()
        write_file(path, msgspec.msgpack.encode(result), private=True)
        return result

    def fetch_by_id[T](
        self, action: str, request: Callable[[str], T], ids: list[str], result_type: Any
    ) -> dict[str, T]:
        """Call `request` for each of `ids`, and cache the results in batches."""
        results: dict[str, T] = {}
        with show_progress(f"One request each to {action}", len(ids)) as advance:
            for start in range(0, len(ids), _BATCH_SIZE):
                batch = ids[start : start + _BATCH_SIZE]
                fetch = partial(self._connection.send_requests, action, request, batch)
                results |= self.get_or_fetch(f"{action} {batch}", dict[str, result_type], fetch)
                advance(len(batch))
        return results

    def clear_cache(self) -> None:
        if self.directory:
            shutil.rmtree(self.directory, ignore_errors=True)
