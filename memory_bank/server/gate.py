"""The checks that every HTTP request passes first, so that no route is left open by accident."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from http import HTTPStatus

import anyio
from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memory_bank import limits
from memory_bank.errors import BankError
from memory_bank.memory.scope import Caller
from memory_bank.memory.workspaces import Workspaces
from memory_bank.server import responses
from memory_bank.server.access import oauth, tokens
from memory_bank.server.access.offer import OfferedWorkspaces
from memory_bank.server.access.rates import RateLimiter
from memory_bank.server.access.tokens import Grant
from memory_bank.server.calls import Requester
from memory_bank.server.site import Address, Site
from memory_bank.server.viewer import sign_in

METADATA_PATH = "/.well-known/oauth-protected-resource"
# The only paths that need no token.
OPEN_PATHS = (
    "/health",
    "/sign-in",
    "/sign-in/style.css",
    "/sign-in/script.js",
    METADATA_PATH,
    f"{METADATA_PATH}/mcp",
)

# The viewer's scripts send this header. A page on another site can add a header only after a CORS
# preflight, and our answer to one never allows cookies.
_VIEWER_HEADER = "x-memory-bank-viewer"
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, a browser would send the sign-in form's Origin as null.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}
# The limits for each address from which requests come without a valid token.
_ANONYMOUS_PER_MINUTE = 120
_ANONYMOUS_BURST = 100
_RECHECK_SECONDS = 1
_BODY_TIMEOUT_SECONDS = 60
_MAX_CALLERS = 1000
# Enough digits of a Content-Length to show that it is too large. int() refuses thousands of them.
_LENGTH_DIGITS = 20


class _EarlyResponse(Exception):
    """Raised to answer a request at the gate, without letting it reach the app."""

    def __init__(self, response: Response) -> None:
        self.response = response


class _ResponseSender:
    """A wrapper for ASGI's `send` that adds our headers, and knows how far the response has got."""

    def __init__(self, send: Send) -> None:
        self.has_started = False
        self._has_ended = False
        self._send = send
        self._headers = dict(_SECURITY_HEADERS)

    def allow_origin(self, origin: str) -> None:
        """Add the CORS headers that let a page of another site read the response."""
        self._headers |= {
            "Access-Control-Allow-Origin": origin,
            "Access-Control-Expose-Headers": "Mcp-Session-Id, WWW-Authenticate, Retry-After",
            "Vary": "Origin",
        }

    async def send(self, message: Message) -> None:
        """Send one ASGI message."""
        if message["type"] == "http.response.start":
            self.has_started = True
            MutableHeaders(scope=message).update(self._headers)
        self._has_ended = message["type"] == "http.response.body" and not message.get("more_body")
        await self._send(message)

    async def finish(self) -> None:
        """End the response properly if the app was cancelled while it streamed."""
        if self.has_started and not self._has_ended:
            await self._send({"type": "http.response.body"})


class Gate:
    """ASGI middleware that checks each request's host, origin, size, rate and credentials.

    The app finds the `Requester` of an authenticated request in `scope["requester"]`.
    """

    def __init__(self, app: ASGIApp, site: Site, shared_workspaces: Workspaces) -> None:
        # Whoever runs the server replaces this, so that open streams end when it shuts down.
        self.is_closing: Callable[[], bool] = lambda: False
        self._app = app
        self._address = site.address
        self._authenticator = site.authenticator
        self._offer = site.offer
        self._shared_workspaces = shared_workspaces
        # Each token keeps its Caller from one request to the next.
        self._get_caller = lru_cache(_MAX_CALLERS)(_make_caller)
        per_minute = site.requests_per_minute
        self._token_rates = RateLimiter(per_minute, burst=per_minute / 3)
        self._anonymous_rates = RateLimiter(_ANONYMOUS_PER_MINUTE, _ANONYMOUS_BURST)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI connection. Any kind but these two, such as a WebSocket, is dropped."""
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            await self._handle_request(scope, receive, _ResponseSender(send))

    async def _handle_request(
        self, scope: Scope, receive: Receive, sender: _ResponseSender
    ) -> None:
        request = Request(scope, receive)
        try:
            _check_host(request, self._address)
            _check_origin(request, self._address, sender)
            _check_declared_size(request)
            grant = await self._authorize(request)
            body = await _read_body(request)
        except _EarlyResponse as early:
            await early.response(scope, receive, sender.send)
            return
        except (ClientDisconnect, TimeoutError):
            await Response(status_code=HTTPStatus.REQUEST_TIMEOUT)(scope, receive, sender.send)
            return
        if grant:
            workspaces = OfferedWorkspaces(self._shared_workspaces, self._offer.limit_to(grant))
            scope["requester"] = Requester(workspaces, self._get_caller(grant))
            # With this, the SDK lets only the token that began an MCP session use it.
            scope["user"] = AuthenticatedUser(AccessToken(token="", client_id=grant.id, scopes=[]))
        async with anyio.create_task_group() as tasks:
            if grant:
                tasks.start_soon(self._cancel_when_access_ends, request, sender, tasks.cancel_scope)
            await self._app(scope, _replay_body(body, receive), sender.send)
            tasks.cancel_scope.cancel()
        await sender.finish()

    async def _authorize(self, request: Request) -> Grant | None:
        """Return what the request may do, or None on an open path. Refuse it otherwise."""
        if request.scope["path"] in OPEN_PATHS:
            self._check_rate(request, grant=None)
            return None
        try:
            grant = await self._authenticate(request)
        except BankError as error:
            self._check_rate(request, grant=None)
            raise _EarlyResponse(self._explain_rejection(error)) from error
        self._check_rate(request, grant)
        if not grant:
            raise _EarlyResponse(self._ask_for_token(request))
        if not self._offer.limit_to(grant).banks:
            message = "This token is for other workspaces than this server's."
            raise _EarlyResponse(responses.from_error(BankError("forbidden", message)))
        return grant

    async def _authenticate(self, request: Request) -> Grant | None:
        """Return what the request's token or cookie allows, or None if it has no valid one."""
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await self._authenticator.check_token(token.strip())
        # A cookie counts only with no other credentials, from our own pages, and outside MCP.
        is_mcp = request.scope["path"].startswith("/mcp")
        if scheme or is_mcp or _is_cross_origin(request, self._address):
            return None
        cookie = request.cookies.get(self._address.cookie_name, "")
        grant = await self._authenticator.check_cookie(cookie)
        may_write = request.method not in ("GET", "HEAD")
        if grant and may_write and _VIEWER_HEADER not in request.headers:
            raise BankError("forbidden", "A cookie can be used only by the viewer's own page.")
        return grant

    def _check_rate(self, request: Request, grant: Grant | None) -> None:
        """Count the request against its token, or against its address if it has no valid one."""
        if grant:
            wait = self._token_rates.count_request(grant.id)
        else:
            client_address = request.client.host if request.client else ""
            wait = self._anonymous_rates.count_request(client_address)
        if wait:
            message = f"Too many requests. Wait {wait} seconds."
            error = BankError("rate_limited", message, retryable=True)
            raise _EarlyResponse(responses.from_error(error, headers={"Retry-After": str(wait)}))

    def _ask_for_token(self, request: Request) -> Response:
        """Answer a request that has no valid credentials. A browser gets the sign-in form."""
        if request.scope["path"] == "/" and "text/html" in request.headers.get("accept", ""):
            response = sign_in.show_form(self._authenticator)
        else:
            message = "Send a valid token, as Authorization: Bearer TOKEN."
            if self._authenticator.lacks_tokens():
                message += f" The server has none yet. {tokens.HOW_TO_MAKE}"
            response = responses.from_error(BankError("unauthorized", message))
        oauth_error = "invalid_token" if "authorization" in request.headers else ""
        response.headers["WWW-Authenticate"] = self._build_challenge(oauth_error)
        return response

    def _explain_rejection(self, error: BankError) -> Response:
        """Answer a request whose credentials could not be checked, or do not allow enough."""
        response = responses.from_error(error)
        oauth_error = "insufficient_scope" if error.code == "forbidden" else ""
        response.headers["WWW-Authenticate"] = self._build_challenge(oauth_error)
        return response

    def _build_challenge(self, oauth_error: str) -> str:
        """Return the WWW-Authenticate header, which tells an OAuth client where to sign in."""
        parameters = []
        if oauth_error:
            parameters.append(f'error="{oauth_error}"')
        if self._authenticator.issuer:
            parameters.append(f'resource_metadata="{self._address.url}{METADATA_PATH}/mcp"')
            parameters.append(f'scope="{oauth.READ_SCOPE} {oauth.WRITE_SCOPE}"')
        return f"Bearer {', '.join(parameters)}".strip()

    async def _cancel_when_access_ends(
        self, request: Request, sender: _ResponseSender, handler: anyio.CancelScope
    ) -> None:
        """Cancel a streaming response once its token is no longer valid, or the server is closing.

        A stream of notifications could otherwise outlive its token by days, and delay shutdown.
        """
        while True:
            await anyio.sleep(_RECHECK_SECONDS)
            if not sender.has_started:
                continue
            with suppress(BankError):
                if self.is_closing() or not await self._authenticate(request):
                    handler.cancel()


def _make_caller(grant: Grant) -> Caller:
    return Caller(grant.name, read_only=grant.read_only)


def _check_host(request: Request, address: Address) -> None:
    if not address.is_own_host(request.headers.get("host", "")):
        message = "This server has another name. Its --public-url can add this one."
        error = BankError("forbidden", message)
        raise _EarlyResponse(responses.from_error(error, HTTPStatus.MISDIRECTED_REQUEST))


def _is_cross_origin(request: Request, address: Address) -> bool:
    """Say whether a page of another site sent the request."""
    origin = request.headers.get("origin")
    if origin is None:
        return False
    return not address.is_own_origin(origin, request.headers.get("host", ""))


def _check_origin(request: Request, address: Address, sender: _ResponseSender) -> None:
    """Refuse the pages of other sites, except the allowed ones, whose preflights are answered."""
    if not _is_cross_origin(request, address):
        return
    origin = request.headers["origin"]
    if origin not in address.allowed_origins:
        error = BankError("forbidden", "Pages of that origin may not call. See --allow-origin.")
        raise _EarlyResponse(responses.from_error(error))
    sender.allow_origin(origin)
    if request.method == "OPTIONS":
        requested_headers = request.headers.get("access-control-request-headers", "")
        headers = {
            "Access-Control-Allow-Methods": "GET, POST, DELETE",
            "Access-Control-Allow-Headers": requested_headers,
        }
        raise _EarlyResponse(Response(status_code=HTTPStatus.NO_CONTENT, headers=headers))


def _check_declared_size(request: Request) -> None:
    length = request.headers.get("content-length", "")
    if length.isdigit():
        _check_size(int(length[:_LENGTH_DIGITS]))


def _check_size(byte_count: int) -> None:
    if byte_count > limits.HTTP_BODY:
        message = f"A request's body may be {limits.describe(limits.HTTP_BODY)} at most."
        raise _EarlyResponse(responses.from_error(BankError("too_large", message)))


async def _read_body(request: Request) -> bytes:
    """Read the body and check its size as it arrives, since a chunked request states no length."""
    body = bytearray()
    with anyio.fail_after(_BODY_TIMEOUT_SECONDS):
        async for chunk in request.stream():
            body += chunk
            _check_size(len(body))
    return bytes(body)


def _replay_body(body: bytes, receive: Receive) -> Receive:
    """Return an ASGI `receive` that first gives the app the body that the gate has read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        if unread:
            return unread.pop()
        return await receive()

    return replay
