"""Who may ask the console for what."""

import hmac
from ipaddress import ip_address

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from roadear.annotations.cells import quoted
from roadear.errors import RoadearError
from roadear.monitoring.settings import Console

LARGEST_BODY = 4096
_SESSION_S = 400 * 86_400  # The most that browsers allow. A control room's screen must not sign itself out.
_OPEN_PATHS = ("/", "/healthz", "/api/session")
_OPEN_FOLDERS = ("/static/", "/web/")
_MAKE_TOKEN = "make one with `openssl rand -hex 24`"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; media-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Access:
    def __init__(self, settings: Console) -> None:
        self.token = None if settings.token is None else settings.token.get_secret_value()
        if self.token is None:
            exposed = [name for name in (settings.host, *settings.allowed_hosts) if not _is_loopback(name)]
            if exposed:
                raise RoadearError(
                    f"console: other machines could reach {quoted(exposed[0])}, so it needs a token; "
                    f"{_MAKE_TOKEN}"
                )
        elif not 16 <= len(self.token) <= 512 or len(set(self.token)) < 6:
            raise RoadearError(
                f"console: a token needs 16 to 512 characters, of 6 kinds or more; {_MAKE_TOKEN}"
            )
        elif not all("!" <= character <= "~" for character in self.token):
            raise RoadearError(f"console: a token is ASCII without spaces; {_MAKE_TOKEN}")
        self._proxies = {name.lower() for name in settings.allowed_hosts}
        self._names = {"localhost", settings.host.lower(), *map(_without_port, self._proxies)}
        # Derived from the token, so a session outlasts a restart and ends when the token is changed.
        self._session = hmac.new((self.token or "").encode(), b"roadear session 1", "sha256").hexdigest()
        # Browsers share cookies between ports, and one host may run several consoles.
        self._cookie = f"roadear-{settings.port}"

    def is_token(self, given: str) -> bool:
        return self.token is None or _same(given, self.token)

    def sign_in(self, request: Request, response: Response) -> None:
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            self._cookie, self._session, _SESSION_S, secure=secure, httponly=True, samesite="strict"
        )

    def sign_out(self, response: Response) -> None:
        response.delete_cookie(self._cookie, httponly=True, samesite="strict")

    def refusal(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host", "").lower()
        if not self._is_own(_without_port(host)):
            return _refuse(400, "unknown Host; add the name to console.allowed_hosts")
        if "origin" in headers and headers["origin"].partition("://")[2] not in {host, *self._proxies}:
            return _refuse(403, "requests from other sites' pages are refused")
        if "transfer-encoding" in headers:
            return _refuse(411, "a body needs a Content-Length")
        if int(headers.get("content-length", 0)) > LARGEST_BODY:
            return _refuse(413, f"a body may have {LARGEST_BODY} bytes at most")
        if path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS):
            return None
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        if self.is_token(bearer if scheme.lower() == "bearer" else ""):
            return None
        if _same(request.cookies.get(self._cookie, ""), self._session):
            return None
        return _refuse(401, "the token is missing or wrong", {"WWW-Authenticate": "Bearer"})

    def _is_own(self, name: str) -> bool:
        """DNS rebinding needs a name, so an address is safe wherever the console may be reached by one."""
        try:
            return name in self._names or ip_address(name).is_loopback or self.token is not None
        except ValueError:
            return False


class Guard:
    """Stands before the whole application, so that no route can be left out."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._access.refusal(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)


def _refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_loopback(name: str) -> bool:
    try:
        return name.lower() == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
