"""The default bank's files as MCP resources, with change notifications for both protocol eras."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

import anyio
from anyio.to_thread import run_sync
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourcesListChanged, ResourceUpdated
from mcp.shared.exceptions import MCPError

from memory_bank.bank import Bank, Snapshot
from memory_bank.errors import BankError
from memory_bank.markdown.encoding import scrub
from memory_bank.server import roots
from memory_bank.store.locate import Launch
from memory_bank.store.watch import Watcher
from memory_bank.workspaces import Workspaces

_PREFIX = "memory-bank:///"
_MIME_TYPE = "text/markdown"
_PAGE = 500
_NOT_FOUND = -32002


def uri_of(name: str) -> str:
    return _PREFIX + quote(name)


class Resources:
    def __init__(self, launch: Launch) -> None:
        self.workspaces = Workspaces(launch, self._watch)
        self.roots = roots.Roots(self.workspaces)
        self._bus = InMemorySubscriptionBus()
        self._listen = ListenHandler(self._bus)
        self._loop = asyncio.get_running_loop()
        # For a client of the handshake era: its session once it shows an interest, and what it subscribed to.
        self._session: ServerSession | None = None
        self._subscribed: set[str] = set()
        # The state that the client was last told about, for each bank.
        self._told: dict[Bank, Snapshot] = {}

    async def list(
        self, ctx: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        await self._note(ctx)
        cursor = params.cursor if params else None
        if cursor and not (cursor.isascii() and cursor.isdigit() and len(cursor) < 10):
            raise MCPError(types.INVALID_PARAMS, "The cursor is not one that this server gave.")
        start = int(cursor or 0)
        names = await run_sync(self._start_watching)
        listed = [
            types.Resource(uri=uri_of(name), name=name, mime_type=_MIME_TYPE) for name in names[start : start + _PAGE]
        ]
        return types.ListResourcesResult(
            resources=listed, next_cursor=str(start + _PAGE) if start + _PAGE < len(names) else None
        )

    async def templates(self, ctx: ServerRequestContext[Any], params: object) -> types.ListResourceTemplatesResult:
        """Cline asks every server for these."""
        template = types.ResourceTemplate(
            uri_template=_PREFIX + "{+file}", name="Memory bank file", mime_type=_MIME_TYPE
        )
        return types.ListResourceTemplatesResult(resource_templates=[template])

    async def read(
        self, ctx: ServerRequestContext[Any], params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        if not await self.roots.update(ctx, params.input_responses):
            return roots.question()
        try:
            if not params.uri.startswith(_PREFIX):
                raise BankError("not_found", f"A resource's URI starts with {_PREFIX}.")
            document = await run_sync(lambda: self.workspaces.bank().read(unquote(params.uri.removeprefix(_PREFIX))))
        except BankError as error:
            raise MCPError(
                _NOT_FOUND if error.code == "not_found" else types.INVALID_PARAMS, scrub(error.message)
            ) from error
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, text=document.text, mime_type=_MIME_TYPE)]
        )

    async def subscribe(
        self, ctx: ServerRequestContext[Any], params: types.SubscribeRequestParams
    ) -> types.EmptyResult:
        await self._note(ctx)
        await run_sync(self._start_watching)
        self._subscribed.add(params.uri)
        return types.EmptyResult()

    async def unsubscribe(
        self, ctx: ServerRequestContext[Any], params: types.UnsubscribeRequestParams
    ) -> types.EmptyResult:
        self._subscribed.discard(params.uri)
        return types.EmptyResult()

    async def listen(
        self, ctx: ServerRequestContext[Any], params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        await run_sync(self._start_watching)
        return await self._listen(ctx, params)

    def _start_watching(self) -> Sequence[str]:
        """Make sure that every change from now on is noticed, and return the files' names."""
        try:
            bank = self.workspaces.bank()
        except BankError:
            return []
        snapshot = bank.refresh()
        self._told.setdefault(bank, snapshot)
        return snapshot.names

    async def _note(self, ctx: ServerRequestContext[Any]) -> None:
        await self.roots.update(ctx)
        if ctx.protocol_version < roots.STATELESS:
            self._session = ctx.session

    def _watch(self, bank: Bank) -> Callable[[], None]:
        watcher = Watcher(bank.folder, lambda: self._on_change(bank))

        def close() -> None:
            watcher.stop()
            self._told.pop(bank, None)

        return close

    def _on_change(self, bank: Bank) -> None:
        """On the watcher's thread: tell the client, then do the next search's work ahead of time."""
        try:
            if before := self._told.get(bank):
                now = self._told[bank] = bank.refresh()
                names = before.documents.keys() | now.documents.keys()
                changed = [name for name in names if before.documents.get(name) is not now.documents.get(name)]
                if not self._loop.is_closed():
                    asyncio.run_coroutine_threadsafe(self._notify(changed, before.names != now.names), self._loop)
            with bank.index():
                pass
        except Exception:
            logging.getLogger(__name__).exception("Could not refresh %s", bank.folder)

    async def _notify(self, changed: Sequence[str], is_list_changed: bool) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            for uri in map(uri_of, changed):
                await self._bus.publish(ResourceUpdated(uri=uri))
                if self._session and uri in self._subscribed:
                    await self._session.send_resource_updated(uri)
            if is_list_changed:
                await self._bus.publish(ResourcesListChanged())
                if self._session:
                    await self._session.send_resource_list_changed()
