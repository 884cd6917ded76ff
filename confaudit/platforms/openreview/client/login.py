"""Credentials, API URLs and the token cache."""

import base64
import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import platformdirs

from confaudit.atomic import write_file
from confaudit.errors import ConfauditError
from confaudit.platforms.openreview.settings import Platform

_PRODUCTION_URL, _DEV_URL = "https://api2.openreview.net", "https://api2.dev.openreview.net"
_V1_URLS = frozendict({url: url.replace("api2.", "api.") for url in (_PRODUCTION_URL, _DEV_URL)})
_V2_URLS = frozendict({v1_url: v2_url for v2_url, v1_url in _V1_URLS.items()})
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Login:
    """Connection settings. Unset fields come from the venue directory, the environment or a prompt."""

    username: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    mfa_code: Callable[[], str | None] | None = field(default=None, repr=False)
    """Returns the current code of an authenticator app."""
    baseurl: str | None = None
    v1_baseurl: str | None = None
    as_venue: bool = False
    """Impersonate the venue, which can also read the reviews of a chair's own submissions."""
    timeout: float = 180
    """Seconds without a response after which a request is retried."""
    longest_wait: float = 7200
    """The maximum total wait for rate limits, in seconds per request."""
    first_pause: float = 1
    """The initial backoff in seconds. It doubles after each failure."""

    def resolve_defaults(self, platform: Platform) -> Login:
        """Return a copy with validated URLs, and with unset credentials read from the environment."""
        url = _resolve_url(self.baseurl, platform.baseurl, "OPENREVIEW_API_BASEURL_V2", "--baseurl")
        baseurl = _V2_URLS.get(url or "", url or _PRODUCTION_URL)
        v1_baseurl = _V1_URLS.get(baseurl) or _resolve_url(
            self.v1_baseurl, platform.v1_baseurl, "OPENREVIEW_API_BASEURL", "--v1-baseurl"
        )
        return replace(
            self,
            baseurl=baseurl,
            v1_baseurl=v1_baseurl or baseurl,
            username=self.username or os.getenv("OPENREVIEW_USERNAME") or None,
            password=self.password or os.getenv("OPENREVIEW_PASSWORD") or None,
            token=self.token or (None if self.password else os.getenv("OPENREVIEW_TOKEN") or None),
            mfa_code=self.mfa_code or (lambda: os.getenv("OPENREVIEW_MFA_CODE")),
        )


def _resolve_url(explicit: str | None, stored: str | None, env_variable: str, option: str) -> str | None:
    default = os.getenv(env_variable)
    if not (url := (explicit or stored or default or "").strip().rstrip("/")):
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.username or parts.password:
        raise ConfauditError(f"{option} must not contain a user name or password. Remove them from the URL.")
    is_loopback = parts.hostname in _LOOPBACK_HOSTS
    if not parts.hostname or parts.scheme not in (("http", "https") if is_loopback else ("https",)):
        raise ConfauditError(f"{url} is not an https:// URL. Set {option} to one, such as {_PRODUCTION_URL}.")
    # Chairs share venue directories, so a stored URL alone must not select the host that gets the password.
    if stored and not explicit and not is_loopback and url not in (*_V1_URLS, *_V2_URLS, default):
        raise ConfauditError(
            f"The venue directory specifies {url}, which is not one of OpenReview's URLs. If you trust it "
            f"with your password, pass {option} {url}."
        )
    return url


def get_cache_path(prefix: str, *key: object) -> Path:
    """Return a path in the user's cache directory, outside any venue directory, which may be shared."""
    cache_directory = os.getenv("CONFAUDIT_CACHE") or platformdirs.user_cache_dir("confaudit")
    return Path(cache_directory) / f"{prefix}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}"


class Token(msgspec.Struct, frozen=True):
    username: str
    token: str
    profile: str


def parse_profile_id(jwt: str) -> str | None:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        claims = json.loads(base64.urlsafe_b64decode(jwt.split(".")[1] + "=="))
        return str(claims.get("user", claims)["profile"]["id"])
    return None


def load_token(login: Login) -> Token | None:
    """Return the cached token for `login.baseurl`, unless `login.username` names another account."""
    try:
        token = msgspec.json.decode(get_cache_path("token", login.baseurl).read_bytes(), type=Token)
    except FileNotFoundError, msgspec.DecodeError:
        return None
    return token if (login.username or token.username).casefold() == token.username.casefold() else None


def save_token(login: Login, token: Token) -> None:
    write_file(get_cache_path("token", login.baseurl), msgspec.json.encode(token), private=True)
