"""The stand-in's HTTP server on loopback, with fault injection."""

import datetime
import threading
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import msgspec

from tests.openreview.standin.api import MEMBER_CACHE_PATH, Api, ApiError

_READ_ONLY_ROUTES = ("GET", "POST /login", "POST /profiles/search", "POST /impersonate")


@dataclass
class InjectedFault:
    kind: object
    """An HTTP status, `hang`, `truncate` (send half the body), `expire` (every token), or a callback."""
    route: str
    _: KW_ONLY
    skip_count: int = 0
    failure_count: float = 1
    after_commit: bool = False
    """Whether the request takes effect before the failure, so that only its response is lost."""
    retry_delay_seconds: float = 0.05
    use_retry_after_header: bool = False
    """Whether a 429 gives the delay in `Retry-After` instead of in the body's `resetTime`."""
    query_substring: str = ""
    triggered: threading.Event = field(default_factory=threading.Event)


class StandInServer(ThreadingHTTPServer):
    def __init__(self, site, *, port=0):
        super().__init__(("127.0.0.1", port), _RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.api = Api(site)
        self.request_log = []
        """The route and query of each request."""
        self.faults = []
        self.control_handlers = {}
        """Callbacks by name, which POST /standin/NAME runs."""
        self.lock = threading.Lock()
        self.shutdown_event = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.shutdown_event.set()
        self.shutdown()
        self.server_close()

    def inject_fault(self, kind, route, **options):
        """Serve `skip_count` requests to `route`, such as `GET /notes`, then fail `failure_count`."""
        self.faults.append(fault := InjectedFault(kind, route, **options))
        return fault

    def count_requests(self, route):
        return sum(logged_route == route for logged_route, _ in self.request_log)

    def pop_statistics(self):
        """Return the numbers of API requests and distinct profiles served, and reset both."""
        statistics = {
            "request_count": sum("/standin/" not in route for route, _ in self.request_log),
            "profile_count": len(self.api.served_profile_ids),
        }
        self.request_log.clear()
        self.api.served_profile_ids.clear()
        return statistics

    def get_write_requests(self):
        return [route for route, _ in self.request_log if not route.startswith(_READ_ONLY_ROUTES)]

    def consume_fault(self, route, query):
        """Count this request against the matching faults, and return the one that it triggers, or None."""
        for fault in self.faults:
            if fault.route == route and fault.failure_count > 0 and fault.query_substring in str(query):
                fault.skip_count -= 1
                if fault.skip_count < 0:
                    fault.failure_count -= 1
                    return fault
        return None


class _RequestHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        request_body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = MEMBER_CACHE_PATH if url.path.startswith(MEMBER_CACHE_PATH) else url.path
        route, query = f"{self.command} {path}", dict(parse_qsl(url.query))
        with server.lock:
            server.request_log.append((route, query))
            fault = server.consume_fault(route, query)
            kind = fault and fault.kind
            if kind == "expire":
                server.api.tokens.clear()
            elif callable(kind):
                kind()
            if fault and not fault.after_commit and (kind == "hang" or isinstance(kind, int)):
                status, body = 0, b""
            else:
                status, body = self._build_response(url.path, query, request_body)
        if fault:
            fault.triggered.set()
        if kind == "hang":
            server.shutdown_event.wait(60)
            self.close_connection = True
        elif isinstance(kind, int):
            self._send_fault_response(fault)
        else:
            self._write_response(status, body, truncate=kind == "truncate")

    do_POST = do_DELETE = do_GET

    def _build_response(self, path, query, request_body):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        control_handler = self.server.control_handlers.get(path.removeprefix("/standin/"))
        try:
            if self.command == "POST" and control_handler:
                response = control_handler()
            else:
                body = request_body and msgspec.json.decode(request_body)
                response = self.server.api.dispatch_request(self.command, path, query, body, token)
        except ApiError as error:
            return error.status, msgspec.json.encode(error.body)
        return 200, msgspec.json.encode(response)

    def _send_fault_response(self, fault):
        status = fault.kind
        if status >= 500:
            return self._write_response(
                status, b"<h1>Bad gateway</h1>", headers={"Content-Type": "text/html"}
            )
        error, headers = ApiError(status, "ForbiddenError", "Forbidden"), {}
        if status == 429:
            details = {}
            if fault.use_retry_after_header:
                headers["Retry-After"] = int(fault.retry_delay_seconds)
            else:
                delay = datetime.timedelta(seconds=fault.retry_delay_seconds)
                reset_time = (datetime.datetime.now(datetime.UTC) + delay).isoformat(timespec="milliseconds")
                details = {"limit": 98, "remaining": 0, "resetTime": reset_time.replace("+00:00", "Z")}
            error = ApiError(status, "RateLimitError", "Too many requests", **details)
        return self._write_response(status, msgspec.json.encode(error.body), headers=headers)

    def _write_response(self, status, body, *, headers=frozendict(), truncate=False):
        self.send_response(status)
        default_headers = {"Content-Type": "application/json; charset=utf-8", "Content-Length": len(body)}
        for name, value in {**default_headers, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if truncate else body)
        self.close_connection |= truncate
