"""get_memory: one entry, whole."""

from memory_bank.errors import BankError, clip
from memory_bank.markdown.document import version
from memory_bank.markdown.entry import Entry
from memory_bank.search.ranking import Hit
from memory_bank.store import settings
from memory_bank.tools import replies
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply
from memory_bank.tools.tool import OFFSET, Call, Tool

_SHOWN_FIELDS = ("key", "confidence", "agent", "session")


def get(call: Call, id: str, offset: int = 0) -> Reply:
    wanted = id.strip()
    found = [
        Hit(entry, line + 1)
        for document in call.bank.refresh().documents.values()
        for entry, line in document.entries.items()
        if entry.id == wanted
    ]
    if not found:
        raise BankError(
            "not_found",
            f'No entry has the id "{clip(wanted)}". A hand-written entry gets a new id when its text or heading '
            "changes, so look it up again with search_memory.",
        )
    entry = found[0].entry
    about = replies.hit(found[0], settings.load(call.bank.folder).timezone) | _other_fields(entry, call.room)
    copies = ", ".join(f"{clip(hit.entry.file)}:{hit.line}" for hit in found[1:4])
    extras = {"warnings": [f"Copies with the same id are at {copies}."]} if copies else {}
    replies.check_offset(offset, len(entry.content))

    def build(end: int) -> Reply:
        page = about | {"content": entry.content[offset:end]}
        if end < len(entry.content):
            return {"entry": page, "links": [], "next_offset": end, "total_chars": len(entry.content)} | extras
        return {"entry": page | {"version": _version(entry)}, "links": []} | extras

    return build(replies.page_end(entry.content, offset, build, call.room))


def _other_fields(entry: Entry, room: int) -> Reply:
    """These are on every page, so they must leave most of it for the text."""
    tags = list(entry.tags)
    count = replies.most_that_fits(lambda count: {"tags": tags[:count]}, len(tags), room // 8, 0)
    fields: Reply = {"tags": tags[:count], "tags_not_shown": len(tags) - count, "pinned": entry.pinned}
    texts = {"title": entry.title} | {name: entry.field(name) for name in _SHOWN_FIELDS}
    fields |= {name: clip(text, room // 20) for name, text in texts.items()}
    return {name: value for name, value in fields.items() if value}


def _version(entry: Entry) -> str:
    return version(repr((entry.content, entry.title, entry.kind, entry.status, entry.fields, entry.links)))


TOOL = Tool(
    "get_memory",
    "Get one entry, with its whole text and all its fields.",
    (Argument("id", "The id from a search hit or an append.", required=True), OFFSET),
    get,
    read_only=True,
)
