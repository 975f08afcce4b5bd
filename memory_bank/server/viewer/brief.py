"""Show the brief, with links to what it leaves out where a terminal would have commands."""

import re

from memory_bank.memory.operations import context
from memory_bank.memory.scope import Scope
from memory_bank.server.viewer import addresses
from memory_bank.server.viewer.cards import close_markup
from memory_bank.server.viewer.render import Setting, render
from memory_bank.tools.replies import Reply

_LEFT_OUT = "\n## Left out\n"
# "- Open tasks (11 more): memory-bank search --status open --kind task"
_POINTER = re.compile(r"- (?P<what>.+?): memory-bank (?P<command>\w+)(?P<how>.*)")
_FILTER = re.compile(r"--(\w+) (\S+)")


def show_brief(scope: Scope, task: str = "") -> Reply:
    """Return the brief for a task. It `is_empty` if all it says is that there is no bank."""
    brief = context.write_brief(scope, task)
    body, _, left_out = brief.partition(_LEFT_OUT)
    if links := [_link_pointer(match, task) for match in _POINTER.finditer(left_out)]:
        body += _LEFT_OUT + "".join(links)
    body = "\n".join(close_markup(line) if "…" in line else line for line in body.split("\n"))
    catalog = scope.catalog()
    return {
        "html": render(body, Setting(catalog, is_ours=True)),
        "is_empty": not catalog.documents and body.count("\n## ") <= 1,
    }


def _link_pointer(pointer: re.Match[str], task: str) -> str:
    """Return a line that links to the view where a person sees what was left out."""
    place = addresses.to_view("review")
    if pointer["command"] == "search":
        query = task if "task's words" in pointer["how"] else ""
        place = addresses.to_view("search", query=query, **dict(_FILTER.findall(pointer["how"])))
    return f"- [{pointer['what']}]({place.href})\n"
