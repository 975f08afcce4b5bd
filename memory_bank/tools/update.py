"""The update_memory tool."""

from typing import Any

from memory_bank.markdown import hidden
from memory_bank.markdown.encoding import REPLACEMENT_CHARACTER
from memory_bank.markdown.entry import KINDS
from memory_bank.memory import inputs, lookup
from memory_bank.memory.entries import kinds
from memory_bank.memory.operations.update import Updated, update
from memory_bank.tools import describe, fitting
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply, success, unless_empty
from memory_bank.tools.tool import CONFIDENCE, PIN, PINNED, Call, Tool


def _run(call: Call, pinned: str = "", **others: Any) -> Reply:
    for name in ("content", "title", "key"):
        if REPLACEMENT_CHARACTER in others.get(name, ""):
            entries = lookup.find_entries(call.scope, call.scope.catalog(), others["id"])
            stored = {"content": entries[0].content, "title": entries[0].title}
            others[name] = hidden.put_back(others[name], stored.get(name, entries[0].field(name)))
    return to_reply(call, update(call.scope, pinned=PINNED[pinned], **others))


def to_reply(call: Call, updated: Updated) -> Reply:
    """Say where the first entry now is, and if there were several, list as many ids as fit."""
    reply = success(id=updated.id, version=updated.version, file=updated.file)
    reply |= unless_empty(section=describe.section(updated.section))
    if updated.revision is not None:
        reply["revision"] = updated.revision
    reply |= unless_empty(message=" ".join(updated.remarks), trash=updated.trash_id)
    if len(updated.ids) == 1:
        return reply

    def build(count: int) -> Reply:
        return reply | {"count": len(updated.ids), "ids": updated.ids[:count]}

    return fitting.fit(build, len(updated.ids), call.room)


TOOL = Tool(
    "update_memory",
    "Finish, correct, pin, link or move an entry. Only what you give changes.",
    (
        Argument("id", "Id, or id,id", required=True, separator=",", limit=inputs.IDS),
        Argument("content", "New text", limit=inputs.ENTRY),
        Argument("title", "New title"),
        Argument("kind", "New kind", choices=KINDS, synonyms=kinds.SYNONYMS),
        Argument("key", "New key"),
        Argument("status", "todo, doing, blocked, done, dropped, resolved, archived, active"),
        Argument("tags", "Replaces all", "array"),
        Argument("paths", "New globs", "array", limit=inputs.PATH),
        CONFIDENCE,
        PIN,
        Argument("confirm", "Checked: still true", "boolean"),
        Argument("links", "relation:target to add", "array", limit=inputs.LINKS),
        Argument("unlink", "Links to remove", "array", limit=inputs.LINKS),
        Argument("clear", "Fields to empty", "array"),
        Argument("move_to", "file or file#section", takes_any_word=True),
        Argument("feedback", "helpful or unhelpful"),
        Argument("expected_version", "Refuse if changed"),
    ),
    _run,
    destructive=True,
)
