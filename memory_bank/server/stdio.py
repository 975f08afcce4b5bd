"""Serve the tools over stdio."""

import warnings
from contextlib import nullcontext, suppress
from typing import Any

import anyio
from anyio.to_thread import run_sync
from mcp import types
from mcp.server import NotificationOptions, Server
from mcp.server.context import ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPDeprecationWarning

from memory_bank import __version__
from memory_bank.errors import BankError
from memory_bank.server import roots
from memory_bank.server.resources import Resources
from memory_bank.store.locate import Launch
from memory_bank.tools import replies, table
from memory_bank.tools.tool import Tool

INSTRUCTIONS = (
    "This project's memory is a folder of Markdown. Before a task, call check_memory_bank_status, read "
    "activeContext.md, and use search_memory for earlier decisions instead of reading whole logs. Record each decision "
    "and finished step with append_memory_bank_entry."
)

_READ_WAIT_SECONDS = 2


def serve(launch: Launch, max_reply: int | None) -> None:
    # Older Roo versions show anything on stderr as an error, and roots are all that some clients offer.
    warnings.simplefilter("ignore", MCPDeprecationWarning)
    anyio.run(_serve, launch, max_reply)


async def _serve(launch: Launch, max_reply: int | None) -> None:
    server = build(launch, max_reply)
    options = server.create_initialization_options(NotificationOptions(resources_changed=True))
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, options)


def build(launch: Launch, max_reply: int | None) -> Server[Any]:
    """Touches no file, so the handshake takes the same time for any bank. Needs a running event loop."""
    resources = Resources(launch)
    workspaces = resources.workspaces
    # The bank's lock keeps writes apart. This one keeps those sent without waiting in the order they came in.
    write_queue = anyio.Lock(fast_acquire=True)

    def warm() -> None:
        with suppress(BankError, OSError):
            if not workspaces.needs_client_roots():
                workspaces.bank()

    async def list_tools(ctx: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        # The first request of every client in every revision, and the cue to start indexing.
        await run_sync(warm)
        return types.ListToolsResult(tools=[_describe(tool) for tool in table.TOOLS.values()])

    async def call_tool(
        ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        given = params.arguments or {}
        tool = table.TOOLS.get(params.name)
        is_write = tool is not None and not tool.read_only
        if not is_write:
            # A read should see the writes sent before it, but not sit out a lock that they are stuck on.
            with anyio.move_on_after(_READ_WAIT_SECONDS):
                async with write_queue:
                    pass
        async with write_queue if is_write else nullcontext():
            try:
                if not given.get("workspace") and not await resources.roots.update(ctx, params.input_responses):
                    return roots.question()
                reply = await run_sync(table.call_tool, workspaces, params.name, given, max_reply)
            except BankError as error:
                reply = replies.error(error)
        text = types.TextContent(type="text", text=replies.to_json(reply))
        return types.CallToolResult(content=[text], is_error=table.is_error(reply))

    return Server(
        "memory-bank",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=resources.list,
        on_list_resource_templates=resources.templates,
        on_read_resource=resources.read,
        on_subscribe_resource=resources.subscribe,
        on_unsubscribe_resource=resources.unsubscribe,
        on_subscriptions_listen=resources.listen,
    )


def _describe(tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=tool.read_only, open_world_hint=False)
    if not tool.read_only:
        hints.destructive_hint = tool.destructive
    return types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema(), annotations=hints)
