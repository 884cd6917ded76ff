"""Timeouts, retries with exponential backoff, and concurrent requests for an HTTP API."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from confaudit.errors import ConfauditError
from confaudit.progress import show_progress

MAX_ATTEMPTS = 6
_MAX_WORKERS = 4
_logger = logging.getLogger("confaudit")


class ApiError(ConfauditError):
    """An HTTP error response. `name` is the API's error type, and `retry_after` is in seconds."""

    def __init__(self, message: str, status: int, name: str = "", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.name, self.retry_after = status, name, retry_after


class UnconfirmedWriteError(ConfauditError):
    """A non-idempotent request failed, and the server may or may not have applied it."""


@contextmanager
def suppress_api_error(*statuses: int) -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status not in statuses:
            raise


class TimeoutAdapter(HTTPAdapter):
    """Applies `timeout` seconds to every request, and leaves retries to `RetryPolicy`."""

    def __init__(self, timeout: float) -> None:
        super().__init__(max_retries=0)
        self.timeout = timeout

    def send(self, request: requests.PreparedRequest, *args: Any, **options: Any) -> requests.Response:
        options["timeout"] = min(self.timeout, 20), self.timeout
        return super().send(request, *args, **options)


@dataclass(kw_only=True)
class RetryPolicy:
    """Retries the requests to one service. Durations are in seconds."""

    service_name: str
    base_url: str | None
    timeout: float
    initial_backoff: float
    max_rate_limit_wait: float
    """The maximum total wait for rate limits, per request."""
    _cancelled: threading.Event = field(default_factory=threading.Event, init=False)

    def call_with_retries[T](self, action: str, request: Callable[[], T], *, idempotent: bool = True) -> T:
        """Call `request`, which raises `ApiError` on an error status. Messages name it by the verb `action`.

        Status 429 is always retried; a 5xx status or a network error is retried only if `idempotent`.
        """
        failure_count, total_wait = 0, 0.0
        while True:
            try:
                return request()
            except ApiError as error:
                if error.status == 429:
                    total_wait += self._wait_for_rate_limit(action, error.retry_after, total_wait)
                    continue
                if error.status < 500:
                    raise
                cause = str(error)
            except requests.Timeout:
                cause = f"timeout after {self.timeout:g} s"
            except requests.JSONDecodeError:
                cause = "the response is not valid JSON"
            except requests.RequestException as error:
                # Report only the type: some of these errors quote the request's headers.
                cause = f"the connection failed: {type(error).__name__}"
            if not idempotent:
                raise UnconfirmedWriteError(
                    f"{self.service_name} did not confirm the request to {action} ({cause})."
                )
            failure_count += 1
            if failure_count == MAX_ATTEMPTS:
                raise ConfauditError(
                    f"Could not {action} at {self.base_url} in {MAX_ATTEMPTS} attempts ({cause}). Check the "
                    "URL and the network, then run the same command again: it resumes safely."
                )
            self.wait_for_backoff(f"Could not {action} ({cause})", failure_count)

    def wait_for_backoff(self, reason: str, failure_count: int) -> None:
        self._log_and_wait(reason, self.initial_backoff * 2 ** (failure_count - 1))

    def _wait_for_rate_limit(self, action: str, retry_after: float | None, total_wait: float) -> float:
        # Clock skew can make `retry_after` too small, so wait at least a tenth of `total_wait`.
        retry_after = total_wait if retry_after is None else retry_after
        seconds = max(retry_after, total_wait / 10, self.initial_backoff)
        if total_wait + seconds > self.max_rate_limit_wait:
            raise ConfauditError(
                f"{self.service_name}'s rate limit blocks the request to {action} for at least another "
                f"{seconds:,.0f} s. Run the same command again later: it resumes safely."
            )
        self._log_and_wait(f"{self.service_name}'s rate limit is reached", seconds)
        return seconds

    def _log_and_wait(self, reason: str, seconds: float) -> None:
        _logger.warning("%s; trying again in %.0f s.", reason, seconds)
        deadline = time.monotonic() + seconds
        with show_progress(f"Waiting for {self.service_name}", round(seconds)) as advance:
            while (remaining_seconds := deadline - time.monotonic()) > 0:
                if self._cancelled.wait(min(remaining_seconds, 1)):
                    raise ConfauditError(f"Cancelled while waiting for {self.service_name}.")
                advance(1)

    def map_concurrently[Item, T](
        self, label: str, function: Callable[[Item], T], items: Sequence[Item]
    ) -> Generator[tuple[Item, T]]:
        """Yield each item with its result, in order of completion. The first exception cancels the rest."""
        if not items:
            return
        with show_progress(label, len(items)) as advance, ThreadPoolExecutor(_MAX_WORKERS) as pool:
            try:
                for future in as_completed(pool.submit(lambda x: (x, function(x)), item) for item in items):
                    yield future.result()
                    advance(1)
            finally:
                self._cancelled.set()
                pool.shutdown(cancel_futures=True)
                self._cancelled.clear()
