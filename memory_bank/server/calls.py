"""Run the requests of MCP, REST and the viewer: on worker threads, with writes in order."""

from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

import anyio
from anyio.to_thread import run_sync

from memory_bank import audience
from memory_bank.audience import Audience
from memory_bank.memory.scope import Caller, Progress, no_progress
from memory_bank.memory.workspaces import Workspaces
from memory_bank.tools import dispatch, replies, selection
from memory_bank.tools.replies import Reply

_READ_WAIT_SECONDS = 2
# Clients give up on a call after a minute, so longer work then goes on in the background.
PATIENCE_SECONDS = 45
_MAX_TOOL_THREADS = 40


@dataclass(frozen=True, slots=True)
class ServerOptions:
    """What a server offers and how it sizes its replies, whichever transport it uses."""

    max_reply: int | None = None
    # The name to record on writes, in place of the one that the client gives.
    agent: str = ""
    tools: Sequence[str] = tuple(dispatch.TOOLS)
    has_resources: bool = True
    # True if the client counts a reply's characters after encoding it as JSON once more.
    encodes_again: bool = False

    @property
    def audience(self) -> Audience:
        """Describe the reader of the replies, for a call that runs on a worker thread."""
        return Audience(
            selection.withheld(self.tools), self.encodes_again, anyio.from_thread.check_cancelled
        )


class Requester(NamedTuple):
    """Who made a request, and the workspaces that they can reach."""

    workspaces: Workspaces
    caller: Caller


class WriteQueue:
    """A queue that runs writes one at a time, in order of arrival.

    The bank's lock keeps writes apart too, but in no order, so an unlucky one could time out.
    """

    def __init__(self) -> None:
        self._lock = anyio.Lock(fast_acquire=True)

    @asynccontextmanager
    async def take_turn(self, *, is_write: bool) -> AsyncIterator[None]:
        """Wait for the earlier writes. A write then holds the queue until its block ends."""
        if is_write:
            async with self._lock:
                yield
            return
        if self._lock.locked():
            # A read should see the writes sent before it, but not wait long if they are stuck.
            with anyio.move_on_after(_READ_WAIT_SECONDS):
                async with self._lock:
                    pass
        yield


class ToolRunner:
    """The one route by which a server's requests reach the tools."""

    def __init__(self, options: ServerOptions) -> None:
        self.options = options
        self._queue = WriteQueue()
        # The SDK reads and writes stdio on the default threads, so tools must not use those up.
        self._threads = anyio.CapacityLimiter(_MAX_TOOL_THREADS)

    async def run(
        self,
        requester: Requester,
        name: str,
        arguments: Mapping[str, object],
        progress: Progress = no_progress,
        options: ServerOptions | None = None,
    ) -> Reply:
        """Run one tool and return its reply. `options` replace the server's own for this call."""
        options = options or self.options
        if name not in options.tools:
            return replies.error(selection.no_such_tool(name, options.tools))

        def call() -> Reply:
            with audience.addressing(options.audience):
                return dispatch.call_tool(
                    requester.workspaces,
                    name,
                    arguments,
                    options.max_reply,
                    requester.caller,
                    progress,
                    PATIENCE_SECONDS,
                )

        is_write = dispatch.may_write(name, arguments, unless_slow=True)
        return await self.run_in_turn(requester, call, is_write=is_write)

    async def run_in_turn(
        self, requester: Requester, work: Callable[[], Reply], *, is_write: bool
    ) -> Reply:
        """Run `work` on a thread, after the writes that came before it."""
        async with self._take_turn(requester, is_write):
            return await run_sync(work, limiter=self._threads)

    def _take_turn(self, requester: Requester, is_write: bool) -> AbstractAsyncContextManager[None]:
        if requester.workspaces.is_remote and not is_write:
            # The writes that a remote read would wait for are mostly other people's.
            return nullcontext()
        return self._queue.take_turn(is_write=is_write)
