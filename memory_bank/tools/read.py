"""read_memory_bank_file: exact text in pages, or an outline."""

from memory_bank import limits
from memory_bank.errors import BankError, clip
from memory_bank.markdown import outline as outlines
from memory_bank.markdown.document import Document, version
from memory_bank.markdown.outline import Section
from memory_bank.tools import replies
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply
from memory_bank.tools.tool import FILE_NAME, OFFSET, Call, Tool, heading


def read(
    call: Call, file_name: str, section_header: str | None = None, offset: int = 0, outline: bool = False
) -> Reply:
    document = call.bank.read(file_name)
    section, warnings = document.sections[0], []
    if wanted := heading(section_header):
        found = outlines.find(document.sections, wanted, extra_words=True)
        if not found:
            raise outlines.missing(document.name, document.sections, wanted)
        section = found[-1]
        if len(found) > 1:
            warnings.append(f"{len(found)} headings match; this is the last. The outline gives the others' offsets.")
    if outline:
        return _outline(call, document, section, offset)
    if document.source.damage:
        warnings.append(f"The file {document.source.damage}, so some characters may be wrong.")
    text = document.text_of(section) if wanted else document.text
    return _page(call, (document.name, section.path), text, offset, {"warnings": warnings} if warnings else {})


def _page(call: Call, what: tuple[str, str], text: str, offset: int, extras: Reply) -> Reply:
    current = version(text)
    pages = call.bank.pages
    # Otherwise the last page would hand out a version for text that the earlier pages did not show.
    started_on, next_offset = pages.get(what, (current, 0))
    if offset and offset == next_offset and started_on != current:
        raise BankError("conflict", f"{what[0]} has changed since the previous page. Read it again from the start.")
    replies.check_offset(offset, len(text))

    def build(end: int) -> Reply:
        rest = {"version": current} if end == len(text) else {"next_offset": end, "total_chars": len(text)}
        return {"content": text[offset:end]} | rest | extras

    end = len(text)
    if call.max_reply or end - offset > limits.READ_CHARACTERS:
        end = replies.page_end(text, offset, build, call.max_reply or limits.READ_CHARACTERS)
    if end < len(text):
        pages[what] = current, end
    else:
        pages.pop(what, None)
    return build(end)


def _outline(call: Call, document: Document, within: Section, offset: int) -> Reply:
    sections = [each for each in document.sections[1:] if within.start <= each.start < within.end]
    replies.check_offset(offset, len(sections))
    rows = [
        {
            "heading": f"{'#' * each.level} {clip(each.title, 200)}",
            "line": document.line_numbers[each.start] + 1,
            "offset": document.offsets[each.start],
            "chars": document.offsets[each.end] - document.offsets[each.start],
        }
        for each in sections[offset : offset + call.room]
    ]

    def build(count: int) -> Reply:
        more = {"next_offset": offset + count} if offset + count < len(sections) else {}
        return {"outline": rows[:count], "total_chars": len(document.text)} | more

    return build(replies.most_that_fits(build, len(rows), call.room))


TOOL = Tool(
    "read_memory_bank_file",
    "Read a file's exact text, one section of it, or its outline. To find something in a long log, use search_memory.",
    (
        FILE_NAME,
        Argument("section_header", 'Read only this heading, or "Parent > Child".'),
        OFFSET,
        Argument("outline", "List the headings instead.", "boolean"),
    ),
    read,
    read_only=True,
)
