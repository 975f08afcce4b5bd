"""Serve MCP, REST and the viewer over HTTP."""

import os
import socket
import zlib
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from http import HTTPStatus
from pathlib import Path

import anyio
import uvicorn
from mcp.server.context import ServerRequestContext
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from memory_bank.errors import BankError, Code
from memory_bank.server import protocol, responses, rest
from memory_bank.server.access import oauth
from memory_bank.server.access.offer import Offer, OfferedWorkspaces
from memory_bank.server.calls import Requester, ToolRunner
from memory_bank.server.gate import METADATA_PATH, Gate
from memory_bank.server.resources import Resources
from memory_bank.server.site import Site
from memory_bank.server.viewer import routes, sign_in
from memory_bank.server.watch import WatchedBanks
from memory_bank.storage.locate import Launch

_SHUTDOWN_SECONDS = 5
# Below those that systems hand out for outgoing connections.
_OWN_PORTS = range(20_000, 32_000)


def listen(host: str, port: int) -> socket.socket:
    """Open the server's socket. This comes first, because port 0 leaves the port to the system."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        message = f"Cannot listen on {host}, port {port}: {error}. Try another --port."
        raise BankError("io_error", message) from error
    # Accepted sockets inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def listen_as_before(host: str, bank: Path) -> socket.socket:
    """Listen on the same port each time for one bank, or on any if that is taken.

    A browser keeps drafts by port, and open tabs and bookmarks have it in their addresses.
    """
    try:
        return listen(host, _OWN_PORTS[zlib.crc32(os.fsencode(bank)) % len(_OWN_PORTS)])
    except BankError:
        return listen(host, 0)


def serve(listener: socket.socket, site: Site, on_ready: Callable[[], None]) -> None:
    """Serve the site until the process is told to stop. Call `on_ready` once its banks are open."""

    async def main() -> None:
        gate = build(site, on_ready)
        config = uvicorn.Config(
            gate,
            # The log would hold the one-time link, and any token that a client puts in a URL.
            access_log=False,
            log_level="warning",
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        server = uvicorn.Server(config)
        gate.is_closing = lambda: server.should_exit
        await server.serve([listener])

    anyio.run(main)


def build(site: Site, on_ready: Callable[[], None] = lambda: None) -> Gate:
    """Return the ASGI app: every route, behind the gate. This needs a running event loop."""
    watched = WatchedBanks(Launch(None), has_private=site.is_for_owner)
    runner = ToolRunner(site.options)
    mcp_apps = _build_mcp_apps(site.offer, runner, watched)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for mcp_app in mcp_apps.values():
                await stack.enter_async_context(mcp_app.router.lifespan_context(mcp_app))
            # Opening a bank starts its watcher, which indexes it ahead of the first search.
            for location in site.offer.banks.values():
                watched.workspaces.open(location, keep_others=True)
            on_ready()
            yield

    app = Starlette(
        routes=[
            Route("/mcp", _DefaultBankRouter(mcp_apps)),
            *_build_status_routes(site),
            *rest.build_routes(runner, site.address.url),
            *sign_in.build_routes(site),
            *routes.build_routes(site, runner),
        ],
        lifespan=lifespan,
        exception_handlers={BankError: _handle_error, HTTPException: _handle_error},
    )
    app.router.redirect_slashes = False
    return Gate(app, site, watched.workspaces)


def _build_mcp_apps(
    offer: Offer, runner: ToolRunner, watched: WatchedBanks
) -> dict[str, Starlette]:
    """Return an MCP app for each bank, by name.

    One app would not do: its resources are the files of the caller's default bank, and which bank
    that is depends on the token.
    """
    # The gate checks Host and Origin for every route, so the SDK need not.
    security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    apps = {}
    for name, location in offer.banks.items():
        one_bank = Offer({name: location}, offer.collections)
        resources = Resources(watched, OfferedWorkspaces(watched.workspaces, one_bank))
        server = protocol.build_server(runner, resources, _identify)
        apps[name] = server.streamable_http_app(transport_security=security)
    return apps


class _DefaultBankRouter:
    """An ASGI app that hands each request to the MCP app of its caller's default bank."""

    def __init__(self, apps: Mapping[str, ASGIApp]) -> None:
        self._apps = apps

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        offer: Offer = scope["requester"].workspaces.offer
        await self._apps[offer.default_name](scope, receive, send)


def _identify(ctx: ServerRequestContext) -> Requester:
    """Return the requester that the gate found for this request."""
    assert ctx.request
    requester: Requester = ctx.request.scope["requester"]
    return requester


def _build_status_routes(site: Site) -> list[Route]:
    """Return the routes that tell anyone that the server is up, and which OAuth issuer it uses."""

    async def report_health(request: Request) -> Response:
        return responses.from_reply({"status": "ok"})

    async def describe_oauth(request: Request) -> Response:
        issuer = site.authenticator.issuer
        if not issuer:
            message = "This server takes bearer tokens, and has no OAuth issuer."
            raise BankError("not_found", message)
        metadata = {
            "resource": f"{site.address.url}/mcp",
            "authorization_servers": [issuer.url],
            "scopes_supported": [oauth.READ_SCOPE, oauth.WRITE_SCOPE],
            "bearer_methods_supported": ["header"],
        }
        return responses.from_reply(metadata)

    return [
        Route("/health", report_health),
        Route(METADATA_PATH, describe_oauth),
        Route(f"{METADATA_PATH}/mcp", describe_oauth),
    ]


async def _handle_error(request: Request, error: Exception) -> Response:
    """Answer with our usual JSON, both for our own errors and for the router's."""
    if isinstance(error, BankError):
        return responses.from_error(error)
    assert isinstance(error, HTTPException)
    code: Code = "not_found" if error.status_code == HTTPStatus.NOT_FOUND else "invalid_argument"
    message = f"{error.detail}. MCP is at /mcp, and /api/openapi.json describes the rest."
    return responses.from_error(BankError(code, message), error.status_code, error.headers)
