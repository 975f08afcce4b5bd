"""The get_memory tool: one entry whole, in pages if need be."""

from dataclasses import asdict
from typing import Any, NamedTuple

from memory_bank import limits
from memory_bank.errors import clip
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.operations.get import EntryDetails, EntryLink, get
from memory_bank.memory.results import StoredEntry
from memory_bank.tools import describe, fitting
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply, unless_empty
from memory_bank.tools.tool import OFFSET, Call, Tool

LINK_LABEL_LENGTH = 100

_MOST_CANDIDATES = 5


class _Related(NamedTuple):
    """One item of the lists that follow an entry's text."""

    list_name: str
    item: Reply


def _run(call: Call, offset: int = 0, **others: Any) -> Reply:
    return to_reply(call, get(call.scope, **others), offset)


def to_reply(call: Call, details: EntryDetails, offset: int) -> Reply:
    """Return one page. An offset counts the text's characters, and then the related items.

    The first page has some related items however long the text is.
    """
    text = details.content
    fields = _describe_entry(details, call.room)
    related = _list_related(details, call.room)
    early_count = fitting.most_that_fits(
        lambda count: _group(related[:count]), len(related), call.room // 4, least=0
    )
    early = [] if offset else related[:early_count]
    late = related[early_count:]
    total = len(text) + len(late)
    fitting.check_offset(offset, total)

    def build(end: int) -> Reply:
        entry = fields | {"content": text[offset:end]}
        if end < len(text):
            entry.pop("version", None)  # A version stands for all of the text.
        shown = early + late[max(offset - len(text), 0) : max(end - len(text), 0)]
        reply = {"entry": entry} | _group(shown)
        if end < total:
            reply |= {"next_offset": end, "total_chars": len(text)}
        return reply | unless_empty(warnings=details.warnings)

    if offset < len(text):
        end = fitting.find_page_end(text, offset, build, call.room)
        if end < len(text):
            return build(end)
        least = len(text)
    else:
        least = min(offset + 1, total)
    return fitting.fit(build, min(total, least + call.room), call.room, least)


def _describe_entry(details: EntryDetails, room: int) -> Reply:
    reply = describe.entry(details)
    if details.collection:
        neighbours = unless_empty(previous=details.previous, next=details.next)
        return reply | neighbours | {"read_only": True}
    # These are on every page, so they must leave most of it for the text.
    reply |= unless_empty(**fitting.fit_list("tags", details.tags, room // 8))
    reply |= unless_empty(**fitting.fit_list("paths", details.paths, room // 8))
    reply |= unless_empty(pinned=details.pinned, doubt=clip(details.doubt, room // 8))
    for name in ("title", "key", "confidence", "agent", "session", "branch", "outcome"):
        if value := getattr(details, name):
            reply[name] = clip(value, room // 20)
    if details.revision is not None:
        reply["revision"] = details.revision
    if details.progress:
        reply["progress"] = asdict(details.progress)
    return reply | unless_empty(deleted=details.deleted, version=details.version)


def _list_related(details: EntryDetails, room: int) -> list[_Related]:
    related = [_Related("history", describe.event(event, room // 6)) for event in details.history]
    related += [_Related("links", _describe_link(link)) for link in details.links]
    related += [
        _Related("observations", _describe_observation(observation, room // 8))
        for observation in details.observations
    ]
    return related


def _group(related: list[_Related]) -> Reply:
    lists: Reply = {"links": []}
    for list_name, item in related:
        lists.setdefault(list_name, []).append(item)
    return lists


def _describe_link(link: EntryLink) -> Reply:
    reply: Reply = {"relation": clip(link.relation), "direction": link.direction}
    if other := link.entry:
        reply |= {"id": other.id, "title": short_label(other, LINK_LABEL_LENGTH)}
        reply |= {"kind": other.kind, "status": other.status, "file": other.file}
        reply |= unless_empty(private=other.private)
    elif link.candidates:
        reply |= {"target": clip(link.target), "candidates": link.candidates[:_MOST_CANDIDATES]}
    else:
        reply |= {"target": clip(link.target), "missing": True}
    reply["depth"] = link.depth
    if link.depth > 1:
        reply["via"] = link.via
    return reply


def _describe_observation(observation: StoredEntry, longest_text: int) -> Reply:
    text = observation.title_and_content
    reply = {"id": observation.id, "content": clip(text, longest_text)}
    return reply | {"status": observation.status} | unless_empty(cut=len(text) > longest_text)


TOOL = Tool(
    "get_memory",
    "Get one entry whole, with its links.",
    (
        Argument("id", "Id, title, key or path", required=True, takes_any_word=True),
        Argument("depth", f"Link steps, 1-{limits.LINK_DEPTH}", "integer"),
        Argument("relation", "Only such links", separator=","),
        Argument("history", "Add earlier texts", "boolean"),
        Argument("collection", "Of a passage"),
        OFFSET,
    ),
    _run,
    read_only=True,
)
