"""The read_memory_bank_file tool: exact text in pages, or an outline."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple
from weakref import WeakKeyDictionary

from memory_bank import limits
from memory_bank.bank import Bank
from memory_bank.errors import BankError, clip
from memory_bank.memory.operations.read import FileText, Outline, OutlineItem, read, read_outline
from memory_bank.tools import fitting
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply, unless_empty
from memory_bank.tools.tool import FILE_NAME, OFFSET, Call, Tool

_LONGEST_HEADING = 200


class _Bookmark(NamedTuple):
    """How far a caller has read, and in which version of the text."""

    version: str
    next_offset: int


# For each open bank, by agent, file and section.
_bookmarks: WeakKeyDictionary[Bank, dict[tuple[str, str, str], _Bookmark]] = WeakKeyDictionary()


def _run(
    call: Call, file_name: str, section_header: str = "", offset: int = 0, outline: bool = False
) -> Reply:
    if outline:
        headings = read_outline(call.scope, file_name, section=section_header)
        return outline_to_reply(call, headings, offset)
    return to_reply(call, read(call.scope, file_name, section=section_header), offset)


def to_reply(call: Call, text: FileText, offset: int) -> Reply:
    """Return one page of the text.

    A version lets its holder replace the text. So only the last page has one, and only if the
    pages before it showed the rest of this same text.
    """
    bookmarks = _bookmarks.setdefault(call.scope.bank, {})
    key = (call.scope.caller.agent, text.file, text.section)
    bookmark = bookmarks.get(key, _Bookmark(text.version, 0))
    if offset and offset == bookmark.next_offset and bookmark.version != text.version:
        message = f"{text.file} has changed since the previous page. Read it again from the start."
        raise BankError("conflict", message)
    fitting.check_offset(offset, len(text.content))

    end = _find_page_end(call, text, offset)
    reply = _build_page(text, offset, end)
    if offset in (0, bookmark.next_offset):
        bookmarks[key] = _Bookmark(text.version, end)
    elif "version" in reply and not _is_start_of_a_page(call, text, offset):
        del reply["version"]
    return reply


def outline_to_reply(call: Call, outline: Outline, offset: int) -> Reply:
    """Return one page of the headings."""

    def build(items: Sequence[OutlineItem]) -> Reply:
        rows = [_describe_heading(item) for item in items]
        return {"outline": rows, "total_chars": outline.file_length}

    return fitting.page(outline.items, build, offset, call.room)


def _build_page(text: FileText, start: int, end: int) -> Reply:
    reply: Reply = {"content": text.content[start:end]}
    if end == len(text.content):
        reply["version"] = text.version
    else:
        reply |= {"next_offset": end, "total_chars": len(text.content)}
    return reply | unless_empty(warnings=text.warnings)


def _find_page_end(call: Call, text: FileText, start: int) -> int:
    if not call.max_reply and len(text.content) - start <= limits.READ_CHARACTERS:
        return len(text.content)
    room = call.max_reply or limits.READ_CHARACTERS
    return fitting.find_page_end(text.content, start, partial(_build_page, text, start), room)


def _is_start_of_a_page(call: Call, text: FileText, offset: int) -> bool:
    """Say whether paging from the start leads to `offset`, as when another process served those."""
    reached = 0
    while reached < offset:
        reached = _find_page_end(call, text, reached)
    return reached == offset


def _describe_heading(item: OutlineItem) -> Reply:
    return {
        "heading": f"{'#' * item.level} {clip(item.title, _LONGEST_HEADING)}",
        "line": item.line,
        "offset": item.offset,
        "chars": item.length,
    }


TOOL = Tool(
    "read_memory_bank_file",
    "Read a file or one section.",
    (
        FILE_NAME,
        Argument("section_header", "A heading", takes_any_word=True),
        OFFSET,
        Argument("outline", "Headings only", "boolean"),
    ),
    _run,
    read_only=True,
)
