"""Authenticated openreview-py clients, with retries and token renewal."""

import getpass
import logging
import sys
import threading
import time
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any

import openreview
import requests

from confaudit.errors import ConfauditError
from confaudit.platforms.openreview.client.login import Login, Token, load_token, parse_profile_id, save_token
from confaudit.retries import ApiError, RetryPolicy, TimeoutAdapter

_TOKEN_TTL_SECONDS = 7 * 24 * 3600
_logger = logging.getLogger("confaudit")


def _raise_api_error(response: requests.Response, **_: Any) -> None:
    """A response hook. openreview-py's exception omits the status and the headers, which retries require."""
    if response.ok:
        return
    status, name, message, retry_after = response.status_code, "", response.reason, None
    with suppress(ValueError, KeyError):
        retry_after = float(response.headers["Retry-After"])
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        body = response.json()
        name, message = body.get("name", ""), body.get("message", message)
        if retry_after is None:
            retry_after = datetime.fromisoformat(body["details"]["resetTime"]).timestamp() - time.time()
    raise ApiError(f"{status} {name}".strip() + f": {message}", status, name, retry_after)


class Connection:
    """An authenticated session. Pass every client call through `send_request`."""

    def __init__(self, login: Login, venue_id: str) -> None:
        self.login, self.venue_id = login, venue_id
        self.retry_policy = RetryPolicy(
            service_name="OpenReview",
            base_url=login.baseurl,
            timeout=login.timeout,
            initial_backoff=login.first_pause,
            max_rate_limit_wait=login.longest_wait,
        )
        self._token, self._renewal_lock = "", threading.RLock()
        self._clients: list[Any] = []
        self.v2_client = self._create_client(openreview.api.OpenReviewClient, login.baseurl)
        if login.token:
            self._profile_id = parse_profile_id(login.token)
            self._set_token(login.token)
        elif token := load_token(login):
            self.login, self._profile_id = replace(login, username=token.username), token.profile
            self._set_token(token.token)
        else:
            self._log_in("OpenReview needs a login, even for a public venue")
        self._is_impersonating = False
        if login.as_venue:
            self.send_request(f"act as {venue_id}", self._act_as_venue)

    @cached_property
    def v1_client(self) -> Any:
        return self._create_client(openreview.Client, self.login.v1_baseurl)

    def close(self) -> None:
        for client in self._clients:
            client.session.close()

    def _create_client(self, client_class: Any, baseurl: str | None) -> Any:
        # With a token that is not a JWT, the constructor sends no request. Otherwise it would log in with no
        # timeout, and the v1 client would do so at a host other than `baseurl`.
        client = client_class(baseurl=baseurl, token="placeholder")
        # Read the proxy and certificate settings once. With `trust_env`, the session would read them for
        # every request, and would send a password from ~/.netrc instead of the token.
        session = client.session
        settings = session.merge_environment_settings(baseurl, {}, None, None, None)
        session.proxies, session.verify, session.trust_env = settings["proxies"], settings["verify"], False
        for prefix in list(session.adapters):
            session.mount(prefix, TimeoutAdapter(self.login.timeout))
        session.hooks["response"].append(_raise_api_error)
        self._clients.append(client)
        self._set_token(self._token)
        return client

    def _set_token(self, token: str) -> None:
        self._token = token.removeprefix("Bearer ").strip()
        if not (self._token.isascii() and self._token.isprintable()):
            raise ConfauditError("The token contains characters other than printable ASCII. Copy it again.")
        for client in self._clients:
            client.token = self._token
            client.headers["Authorization"] = f"Bearer {self._token}"

    def _act_as_venue(self) -> None:
        self._set_token(self.v2_client.impersonate(self.venue_id)["token"])
        self._is_impersonating = True

    def _log_in(self, reason: str) -> None:
        username, password = self.login.username, self.login.password
        if not (username and password):
            if not sys.stdin.isatty():
                raise ConfauditError(
                    f"{reason}. Set OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD, or a new OPENREVIEW_TOKEN, "
                    "or run this command once in a terminal to be prompted."
                )
            if self._token:
                # A progress bar can overwrite the prompts, but not a log line.
                _logger.warning("%s. Type your password, and then any code, to continue.", reason)
            with redirect_stdout(sys.stderr):
                username = username or input(f"Email at {self.login.baseurl}: ").strip()
            password = getpass.getpass(f"Password of {username} at {self.login.baseurl}: ")
            self.login = replace(self.login, username=username, password=password)
        # Use a separate client, because other threads may be reading the headers of `v2_client`.
        client = self._create_client(openreview.api.OpenReviewClient, self.login.baseurl)
        del client.headers["Authorization"]
        get_code = self.login.mfa_code or (lambda: None)
        request = partial(client.login_user, username, password, _TOKEN_TTL_SECONDS, lambda _: get_code())
        try:
            with redirect_stdout(sys.stderr):
                response = self.retry_policy.call_with_retries("log in", request)
        except openreview.MfaRequiredException:
            raise ConfauditError(
                f"{username} needs a second factor. Run this command once in a terminal (the token is valid "
                "for a week), or set OPENREVIEW_MFA_CODE to the code in your authenticator app."
            ) from None
        except (ApiError, openreview.OpenReviewException) as error:
            cause = str(error).replace(password, "***") if password else error
            raise ConfauditError(
                f"OpenReview refused the login of {username} ({cause}). Check the URL, the email, the "
                "password and any authenticator code."
            ) from None
        self._set_token(response["token"])
        self._profile_id = profile_id = response["user"]["profile"]["id"]
        save_token(self.login, Token(username, self._token, profile_id))

    def fetch_account_profile(self) -> Any:
        try:
            return self.send_request("read its own profile", self.v2_client.get_profile, self._profile_id)
        except openreview.OpenReviewException:
            raise ConfauditError(
                "OpenReview has no profile for this login, so the account's own submissions cannot be "
                "identified. Log in with a chair's email and password, or pass --as-venue."
            ) from None

    def send_request[T](
        self, action: str, method: Callable[..., T], /, *args: Any, idempotent: bool = True, **kwargs: Any
    ) -> T:
        """Call `method(*args, **kwargs)` through `call_with_retries`. On status 401, renew the token once."""
        request, is_renewed = partial(method, *args, **kwargs), False
        while True:
            sent_token = self._token
            try:
                return self.retry_policy.call_with_retries(action, request, idempotent=idempotent)
            except ApiError as error:
                if error.status != 401 or is_renewed:
                    raise ApiError(
                        f"OpenReview refused to let this account {action} ({error}). Check the venue id, and "
                        "that the account is one of its program chairs.",
                        error.status,
                        error.name,
                    ) from None
            is_renewed = True
            with self._renewal_lock:
                if self._token == sent_token:
                    self._log_in("The OpenReview token has expired or is not valid")
                    if self._is_impersonating:
                        self.retry_policy.call_with_retries(f"act as {self.venue_id}", self._act_as_venue)

    def send_requests[T](self, action: str, request: Callable[[str], T], ids: list[str]) -> dict[str, T]:
        """Send one idempotent request for each of `ids`, concurrently, and return the results by id."""
        send = partial(self.send_request, action, request)
        return dict(self.retry_policy.map_concurrently(action.capitalize(), send, ids))
