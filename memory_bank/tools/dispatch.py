"""The table of tools, and the boundary at which every failure becomes a reply."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import replace

from memory_bank.errors import BankError, system_failure
from memory_bank.limits import REPLY_CHARACTERS
from memory_bank.memory.scope import Caller, Progress, Scope, no_progress
from memory_bank.memory.workspaces import Workspaces
from memory_bank.tools import (
    append,
    arguments,
    code,
    context,
    delete,
    fitting,
    get,
    initialize,
    maintain,
    placeholders,
    read,
    replies,
    save,
    search,
    session,
    status,
    sync,
    update,
    write,
)
from memory_bank.tools.replies import Reply
from memory_bank.tools.selection import no_such_tool
from memory_bank.tools.tool import FILE_NAME, Call, Tool

_MODULES = (
    initialize,
    status,
    read,
    append,
    search,
    context,
    save,
    get,
    update,
    delete,
    write,
    session,
    code,
    maintain,
    sync,
)
TOOLS: dict[str, Tool] = {module.TOOL.name: module.TOOL for module in _MODULES}


def call_tool(
    workspaces: Workspaces,
    name: str,
    given: Mapping[str, object],
    max_reply: int | None = None,
    caller: Caller | None = None,
    progress: Progress = no_progress,
    patience: float = math.inf,
) -> Reply:
    """Run a tool, and never raise: a failure is a reply too, with "status": "error"."""
    caller = caller or Caller()

    def run() -> Reply:
        if name not in TOOLS:
            raise no_such_tool(name, TOOLS)
        tool = TOOLS[name]
        values = arguments.parse(name, tool.arguments, given)
        scope = Scope.open(
            workspaces,
            caller,
            values.pop("workspace", "").strip(),
            may_be_new=tool is initialize.TOOL,
            may_be_all=tool is search.TOOL,
        )
        if caller.read_only and tool.writes(values):
            message = f"This token is read-only, and this call of {name} would write."
            raise BankError("forbidden", message)
        values = placeholders.settle(scope.bank, values, needs_file=FILE_NAME in tool.arguments)
        scope = replace(scope, progress=progress, patience=patience)
        return tool.run(Call(scope, max_reply), **values)

    reply = reply_or_error(name, run)
    return fitting.shorten_message(replies.reveal(reply), max_reply or REPLY_CHARACTERS)


def reply_or_error(name: str, work: Callable[[], Reply]) -> Reply:
    """Return what `work` does, or else its failure as a reply. `name` says what was at work."""
    try:
        return work()
    except BankError as error:
        return replies.error(error)
    except OSError as error:
        return replies.error(system_failure(error))
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", name)
        message = (
            f"{name} hit a fault in Memory Bank ({type(error).__name__}). "
            "The server's log has the details to report."
        )
        return replies.error(BankError("internal", message))


def may_write(name: str, given: Mapping[str, object], *, unless_slow: bool = False) -> bool:
    """Say whether a call could change anything. One with bad arguments cannot."""
    tool = TOOLS[name]
    if tool.read_only:
        return False
    try:
        values = arguments.parse(name, tool.arguments, given)
    except BankError:
        return False
    if unless_slow and tool.is_slow(values):
        return False
    return tool.writes(values)


def is_error(reply: Reply) -> bool:
    """Say whether a reply reports a failure."""
    return reply.get("status") == "error"
