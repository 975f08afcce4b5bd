"""Ask the client where its project is. Only the last resort but one: many clients have no roots."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from memory_bank.errors import BankError
from memory_bank.workspaces import Workspaces

# The first protocol revision without a handshake.
STATELESS = "2026-07-28"

_WAIT_SECONDS = 5
_KEY = "roots"


class Roots:
    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces
        # Some clients advertise roots and then fail or stay silent. They are asked once.
        self._has_failed = False
        self._has_answered = False

    async def update(self, ctx: ServerRequestContext[Any], responses: types.InputResponses | None = None) -> bool:
        """Learn the roots if they are needed. False means that the request must be answered with `question()`."""
        capabilities = ctx.session.client_capabilities
        if (
            self._has_failed
            or not capabilities
            or capabilities.roots is None
            or not self._workspaces.needs_client_roots()
        ):
            return True
        answer: object
        if ctx.protocol_version < STATELESS:
            answer = await self._ask(ctx)
        elif responses:
            answer = responses.get(_KEY)
        else:
            # The stateless revision has no requests from the server: the client repeats its call with the answer.
            return False
        if isinstance(answer, types.ListRootsResult):
            uris = [urlsplit(str(root.uri)) for root in answer.roots]
            local = [uri for uri in uris if uri.scheme == "file" and uri.netloc in ("", "localhost")]
            self._workspaces.client_roots = [Path(url2pathname(uri.path)) for uri in local]
        return True

    async def _ask(self, ctx: ServerRequestContext[Any]) -> types.ListRootsResult | None:
        try:
            with anyio.fail_after(_WAIT_SECONDS):
                answer = await ctx.session.list_roots()
        except (MCPError, TimeoutError, ValueError) as error:
            # Its roots may have changed, so going on with the last ones could write to the wrong project.
            if self._has_answered:
                message = "The client did not say which project is open. Repeat the call, or pass workspace."
                raise BankError("busy", message, retryable=True) from error
            self._has_failed = True
            return None
        self._has_answered = True
        return answer


def question() -> types.InputRequiredResult:
    return types.InputRequiredResult(input_requests={_KEY: types.ListRootsRequest()})
