"""The default bank's files as MCP resources, and the notices that are sent when they change.

A client with a session calls `resources/subscribe`, and gets its notices through that session. A
client of the stateless revision keeps a `subscriptions/listen` request open instead.
"""

import asyncio
import re
import threading
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote, unquote

import anyio
from anyio.to_thread import run_sync
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    ResourcesListChanged,
    ResourceUpdated,
)
from mcp.shared.exceptions import MCPError

from memory_bank.errors import BankError
from memory_bank.markdown.hidden import reveal
from memory_bank.memory.workspaces import Workspaces
from memory_bank.server.roots import STATELESS_REVISION, RootsTracker, request_roots
from memory_bank.server.watch import WatchedBanks
from memory_bank.storage.parsed_files import Snapshot

_URI_PREFIX = "memory-bank:///"
_MIME_TYPE = "text/markdown"
_PAGE_SIZE = 500
# A cursor is the position of a page's first file, such as "500".
_CURSOR = re.compile(r"[0-9]{1,9}")
_MAX_SUBSCRIBERS = 1000
_SEND_TIMEOUT_SECONDS = 5
# The error code for a missing resource. The stateless revision uses INVALID_PARAMS instead.
_RESOURCE_NOT_FOUND = -32002


def build_uri(name: str) -> str:
    """Return a file's URI: "a b.md" gives "memory-bank:///a%20b.md"."""
    return _URI_PREFIX + quote(name)


def _parse_uri(uri: str) -> str:
    """Return the name of the file in a URI."""
    return unquote(uri.removeprefix(_URI_PREFIX))


class _Subscriber(NamedTuple):
    """A client with a session that has used resources, and the URIs that it subscribed to."""

    session: ServerSession
    uris: set[str]


class Resources:
    """The handlers of MCP's requests about resources. Creating them needs a running event loop."""

    def __init__(self, watched: WatchedBanks, workspaces: Workspaces) -> None:
        self.workspaces = workspaces
        self.roots = RootsTracker(workspaces)
        self._loop = asyncio.get_running_loop()
        self._bus = InMemorySubscriptionBus()
        self._listen_handler = ListenHandler(self._bus)
        # By session id, with the least recently active first.
        self._subscribers: dict[str, _Subscriber] = {}
        # Every URI that a client of either kind subscribed to, as that client spelt it. The set is
        # replaced rather than changed, because a watcher's thread reads it.
        self._watched_uris: frozenset[str] = frozenset()
        # The files as clients last heard of them, or None until a client uses resources.
        self._announced: Snapshot | None = None
        self._announced_lock = threading.Lock()
        watched.listeners.append(self._on_change)

    async def list_files(
        self, ctx: ServerRequestContext, params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        """Return one page of the bank's files."""
        await self._register_client(ctx)
        start = _parse_cursor(params)
        end = start + _PAGE_SIZE
        file_names = await run_sync(self._start_watching)
        page = [
            types.Resource(uri=build_uri(name), name=reveal(name), mime_type=_MIME_TYPE)
            for name in file_names[start:end]
        ]
        next_cursor = str(end) if end < len(file_names) else None
        return types.ListResourcesResult(resources=page, next_cursor=next_cursor)

    async def list_templates(
        self, ctx: ServerRequestContext, params: object
    ) -> types.ListResourceTemplatesResult:
        """Return the pattern of our URIs. Cline asks every server for this."""
        template = types.ResourceTemplate(
            uri_template=_URI_PREFIX + "{+file}", name="Memory bank file", mime_type=_MIME_TYPE
        )
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read(
        self, ctx: ServerRequestContext, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        """Return the whole text of one file."""
        try:
            if not await self.roots.update(ctx, params.input_responses):
                return request_roots()
            text = await run_sync(self._read_text, params.uri)
        except BankError as error:
            code = types.INVALID_PARAMS
            if error.code == "not_found" and ctx.protocol_version < STATELESS_REVISION:
                code = _RESOURCE_NOT_FOUND
            raise MCPError(code, reveal(error.message), {"uri": reveal(params.uri)}) from error
        contents = types.TextResourceContents(uri=params.uri, text=text, mime_type=_MIME_TYPE)
        return types.ReadResourceResult(contents=[contents])

    async def subscribe(
        self, ctx: ServerRequestContext, params: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        """Start telling this client's session about changes to one file."""
        await self._register_client(ctx)
        await run_sync(self._start_watching)
        self._track_subscriber(ctx).uris.add(params.uri)
        self._watched_uris |= {params.uri}
        return types.EmptyResult()

    async def unsubscribe(
        self, ctx: ServerRequestContext, params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        """Stop telling this client's session about changes to one file."""
        self._track_subscriber(ctx).uris.discard(params.uri)
        return types.EmptyResult()

    async def listen(
        self, ctx: ServerRequestContext, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        """Stream notices to a stateless client for as long as its request stays open."""
        await run_sync(self._start_watching)
        self._watched_uris |= set(params.notifications.resource_subscriptions or ())
        return await self._listen_handler(ctx, params)

    def _read_text(self, uri: str) -> str:
        if not uri.startswith(_URI_PREFIX):
            raise BankError("not_found", f"A resource's URI starts with {_URI_PREFIX}.")
        return reveal(self.workspaces.bank().read(_parse_uri(uri)).text)

    def _start_watching(self) -> list[str]:
        """Make sure that every change from now on is noticed, and return the files' names."""
        with self._announced_lock:
            try:
                snapshot = self.workspaces.bank().refresh()
            except BankError:
                snapshot = Snapshot([], {}, {}, [])
            if self._announced is None:
                self._announced = snapshot
        return snapshot.names

    async def _register_client(self, ctx: ServerRequestContext) -> None:
        """Learn which project the client is in, and start telling it when files come or go."""
        with suppress(BankError):
            await self.roots.update(ctx)
        self._track_subscriber(ctx)

    def _track_subscriber(self, ctx: ServerRequestContext) -> _Subscriber:
        """Return this client's record, and keep it as the most recently active one."""
        uris: set[str] = set()
        if ctx.protocol_version >= STATELESS_REVISION:
            # There is no session to send notices through, so this record is not kept.
            return _Subscriber(ctx.session, uris)
        session_id = ""  # Over stdio there is one client, and no HTTP request.
        if ctx.request:
            session_id = ctx.request.headers.get("mcp-session-id", "")
        if session_id in self._subscribers:
            uris = self._subscribers.pop(session_id).uris
        self._subscribers[session_id] = _Subscriber(ctx.session, uris)
        if len(self._subscribers) > _MAX_SUBSCRIBERS:
            del self._subscribers[next(iter(self._subscribers))]
        return self._subscribers[session_id]

    def _on_change(self) -> None:
        with self._announced_lock, suppress(BankError):
            self._announce_changes()

    def _announce_changes(self) -> None:
        """Find what changed since the last notices, and have the event loop send new ones."""
        before = self._announced
        if before is None or self._loop.is_closed():
            return
        # Looked up each time, because a rename or new roots can make another bank the default.
        bank = self.workspaces.bank()
        after = bank.refresh()
        self._announced = after
        updated_uris = []
        for uri in self._watched_uris:
            with suppress(BankError):
                name = bank.tree.resolve(_parse_uri(uri))
                if before.documents.get(name) is not after.documents.get(name):
                    updated_uris.append(uri)
        has_list_changed = before.names != after.names
        if updated_uris or has_list_changed:
            notices = self._send_notices(updated_uris, has_list_changed)
            asyncio.run_coroutine_threadsafe(notices, self._loop)

    async def _send_notices(self, updated_uris: list[str], has_list_changed: bool) -> None:
        for uri in updated_uris:
            await self._bus.publish(ResourceUpdated(uri=uri))
        if has_list_changed:
            await self._bus.publish(ResourcesListChanged())
        for subscriber in list(self._subscribers.values()):
            # A client that has gone, or that does not read, must not hold up the others' notices.
            with (
                suppress(anyio.BrokenResourceError, anyio.ClosedResourceError),
                anyio.move_on_after(_SEND_TIMEOUT_SECONDS),
            ):
                for uri in updated_uris:
                    if uri in subscriber.uris:
                        await subscriber.session.send_resource_updated(uri)
                if has_list_changed:
                    await subscriber.session.send_resource_list_changed()


def _parse_cursor(params: types.PaginatedRequestParams | None) -> int:
    """Return the position at which the requested page starts."""
    if not params or not params.cursor:
        return 0
    if not _CURSOR.fullmatch(params.cursor):
        raise MCPError(types.INVALID_PARAMS, "The cursor is not one that this server gave.")
    return int(params.cursor)
