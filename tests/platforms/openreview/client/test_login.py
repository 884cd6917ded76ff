"""Authentication, token caching and base URL validation."""

import base64
import getpass
import io

import pytest

from confaudit.errors import ConfauditError
from confaudit.platforms.openreview.client.login import Login
from confaudit.platforms.openreview.settings import Platform
from tests.openreview.standin.api import MFA_CODE, PASSWORD
from tests.openreview.standin.seeded import CHAIR_EMAIL, VENUE_ID, VISITOR_EMAIL
from tests.openreview.standin.server import StandInServer
from tests.openreview.standin.site import Site


class FakeTerminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def harness(harness_factory, monkeypatch):
    """A harness with no credentials in its `Login` or in the environment."""
    harness = harness_factory().update_login(username=None, password=None)
    monkeypatch.delenv("OPENREVIEW_USERNAME")
    monkeypatch.delenv("OPENREVIEW_PASSWORD")
    return harness


def test_login_from_environment_occurs_once_and_never_writes_password(harness_factory, cli, tmp_path):
    harness = harness_factory()
    results = [
        cli("pull", VENUE_ID, "--out", harness.venue_directory),
        cli("verify", harness.venue_directory),
    ]
    assert [result.exit_code for result in results] == [0, 0]
    assert harness.server.count_requests("POST /login") == 1
    file_contents = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert PASSWORD not in str([file_contents, [result.output for result in results], harness.login])
    assert next(iter(harness.server.api.tokens)) not in str(harness.read_files())


def test_login_is_skipped_with_token_and_expired_token_raises(harness, monkeypatch):
    monkeypatch.setenv("OPENREVIEW_TOKEN", harness.server.api.issue_token("~Program_Chair1")["token"])
    harness.run_pull()
    assert harness.server.count_requests("POST /login") == 0
    harness.server.api.tokens.clear()
    with pytest.raises(ConfauditError, match=r"token has expired.*OPENREVIEW_PASSWORD"):
        harness.run_pull()


def test_login_resolves_profile_from_response_or_token_claims(harness):
    api = harness.server.api
    api.returns_caller_profile = False
    claims = base64.urlsafe_b64encode(b'{"user": {"profile": {"id": "~Program_Chair1"}}}').decode()
    jwt = f"header.{claims.rstrip('=')}.signature"
    api.tokens[jwt] = api.tokens["opaque"] = "~Program_Chair1"
    assert harness.update_login(token=jwt).run_pull().unreadable == {}
    with pytest.raises(ConfauditError, match="no profile for this login"):
        harness.update_login(token="opaque").run_verify()
    assert harness.update_login(token=None, username=CHAIR_EMAIL, password=PASSWORD).run_verify().passed
    assert harness.update_login(username=None, password=None).run_verify().passed


def test_login_token_is_not_overridden_by_netrc(harness_factory, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password unrelated\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert harness_factory().run_pull().unreadable == {}


def test_pull_uses_proxy_from_environment(harness_factory, monkeypatch):
    harness = harness_factory()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", harness.server.url)
    with StandInServer(Site()) as origin_server:
        assert harness.update_login(baseurl=origin_server.url).run_pull().unreadable == {}
    assert origin_server.request_log == []


def test_login_prompts_for_email_password_and_mfa_code_in_terminal(harness, monkeypatch, capsys):
    harness.server.api.mfa_users.add("~Program_Chair1")
    monkeypatch.setattr("sys.stdin", FakeTerminal(f"{CHAIR_EMAIL}\n{MFA_CODE}\n"))
    monkeypatch.setattr(getpass, "getpass", lambda prompt: PASSWORD)
    assert harness.run_pull().unreadable == {}
    assert capsys.readouterr().out == ""
    assert harness.run_verify().passed
    assert harness.server.count_requests("POST /mfa/verify") == 1


def test_login_requires_valid_mfa_code_without_terminal(harness_factory, monkeypatch):
    harness = harness_factory()
    harness.server.api.mfa_users.add("~Program_Chair1")
    with pytest.raises(ConfauditError, match="needs a second factor"):
        harness.run_pull()
    with pytest.raises(ConfauditError, match="Invalid verification code"):
        harness.update_login(mfa_code=lambda: "000000").run_pull()
    monkeypatch.setenv("OPENREVIEW_MFA_CODE", MFA_CODE)
    assert harness.update_login(mfa_code=None).run_pull().unreadable == {}


def test_login_raises_on_missing_or_wrong_credentials(harness):
    with pytest.raises(ConfauditError, match="needs a login"):
        harness.run_pull()
    with pytest.raises(ConfauditError, match="refused the login") as error:
        harness.update_login(username=CHAIR_EMAIL, password="wrong-password").run_pull()
    assert "wrong-password" not in str(error.value)
    assert harness.server.count_requests("POST /login") == 1


def test_login_does_not_reuse_cached_token_of_another_account(harness_factory):
    harness = harness_factory()
    harness.run_pull()
    assert harness.update_login(username=VISITOR_EMAIL).find_unpassed_checks() == {"access": ("unknown",)}


@pytest.mark.parametrize(
    ("baseurl", "stored_baseurl", "expected"),
    [
        (None, None, ("https://api2.openreview.net", "https://api.openreview.net")),
        ("https://api.openreview.net/", None, ("https://api2.openreview.net", "https://api.openreview.net")),
        (
            None,
            "https://api2.dev.openreview.net",
            ("https://api2.dev.openreview.net", "https://api.dev.openreview.net"),
        ),
        ("https://own.example", "https://own.example", ("https://own.example", "https://own.example")),
        (None, "https://own.example", "If you trust it"),
        ("http://own.example", None, "not an https"),
        ("https://me:secret@own.example", None, "must not contain a user name"),
    ],
)
def test_login_resolves_and_validates_base_urls_before_any_request(baseurl, stored_baseurl, expected):
    platform = Platform("openreview", VENUE_ID, baseurl=stored_baseurl)
    if isinstance(expected, str):
        with pytest.raises(ConfauditError, match=expected):
            Login(baseurl=baseurl).resolve_defaults(platform)
    else:
        login = Login(baseurl=baseurl).resolve_defaults(platform)
        assert (login.baseurl, login.v1_baseurl) == expected
