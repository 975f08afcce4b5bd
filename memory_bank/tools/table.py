"""The one table of tools, and the boundary where every failure becomes a reply."""

import logging
from collections.abc import Mapping

from memory_bank import limits
from memory_bank.errors import BankError, clip, nearest
from memory_bank.tools import append, arguments, get, initialize, read, replies, search, status, write
from memory_bank.tools.replies import Reply
from memory_bank.tools.tool import Call
from memory_bank.workspaces import Workspaces

TOOLS = {module.TOOL.name: module.TOOL for module in (initialize, status, read, append, search, get, write)}


def call_tool(workspaces: Workspaces, name: str, given: Mapping[str, object], max_reply: int | None = None) -> Reply:
    """Run a tool. A failure is a reply too, with "status": "error"."""
    try:
        reply = _run(workspaces, name, given, max_reply)
    except BankError as error:
        reply = replies.error(error)
    except OSError as error:
        reply = replies.error(BankError("io_error", f"{error}. Check the bank's folder and its permissions."))
    except Exception as error:
        logging.getLogger(__name__).exception("%s failed", name)
        message = (
            f"{name} hit a fault in Memory Bank ({type(error).__name__}). The server's log has the details to report."
        )
        reply = replies.error(BankError("internal", message))
    return replies.shorten_message(reply, max_reply or limits.REPLY_CHARACTERS) if "message" in reply else reply


def is_error(reply: Reply) -> bool:
    return reply.get("status") == "error"


def _run(workspaces: Workspaces, name: str, given: Mapping[str, object], max_reply: int | None) -> Reply:
    tool = TOOLS.get(name)
    if not tool:
        choices = ", ".join(nearest(name, TOOLS) or TOOLS)
        raise BankError("not_found", f'There is no tool "{clip(name)}". Try {choices}.')
    values = arguments.check(name, tool.arguments, given)
    bank = workspaces.bank(values.pop("workspace", "").strip(), may_be_new=tool is initialize.TOOL)
    reply: Reply = tool.run(Call(bank, max_reply), **values)
    return reply
