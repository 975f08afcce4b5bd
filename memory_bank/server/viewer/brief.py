"""Show the brief that an assistant gets, with links where that has advice about tools."""

import re

from memory_bank import audience
from memory_bank.audience import Audience
from memory_bank.memory.operations import context
from memory_bank.memory.scope import Scope
from memory_bank.server.viewer import addresses
from memory_bank.server.viewer.render import Setting, render
from memory_bank.tools import selection
from memory_bank.tools.replies import Reply

_LEFT_OUT = "\n## Left out\n"
# "- Open tasks (11 more): search_memory status=open kind=task"
_POINTER = re.compile(rf"- (?P<what>.+?): (?P<tool>{'|'.join(selection.ALL)})(?P<how>.*)")
_FILTER = re.compile(r"(\w+)=(\S+)")


def show_brief(scope: Scope, task: str = "") -> Reply:
    """Return the brief for a task, and its length as an assistant gets it."""
    with audience.addressing(Audience()):
        brief = context.write_brief(scope, task)
    body, _, left_out = brief.partition(_LEFT_OUT)
    links = [_link_pointer(match, task) for match in _POINTER.finditer(left_out)]
    if any(links):
        body += _LEFT_OUT + "".join(links)
    return {"html": render(body, Setting(scope.catalog(), is_ours=True)), "length": len(brief)}


def _link_pointer(pointer: re.Match[str], task: str) -> str:
    """Return a line that links to the view where a person sees what was left out."""
    filters = dict(_FILTER.findall(pointer["how"]))
    if pointer["tool"] == "get_memory":
        return ""  # Each line has a link of its own.
    if pointer["tool"] == "search_memory":
        query = task if "task's words" in pointer["how"] else ""
        place = addresses.to_view("search", query=query, **filters)
    elif pointer["tool"] == "manage_session":
        place = addresses.to_view("search", kind="session")
    else:
        place = addresses.to_view("review")
    return f"- [{pointer['what']}]({place.href})\n"
