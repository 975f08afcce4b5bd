"""Offer the ways to write a changed entry in its place, for each form that an entry can have.

A list item or a dated line has its bookkeeping at the end of its first line, and a table's row in
its last cell. A record (a heading with its body) and prose have a *mark*: a line of its own.

Whether some lines mean what is wanted depends on what stands round them. For example, an item under
"## Done" needs no word to be done. So each function here yields *candidates*, the closest to what
is there first, and `edit` takes the first that reads back. Lines have no line ends here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memory_bank.markdown import blocks as scanner
from memory_bank.markdown import (
    bookkeeping,
    groups,
    items,
    lines,
    link_items,
    mentions,
    properties,
    row_forms,
    ticks,
    vocabulary,
)
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import TASK_KINDS, Entry, marks_for
from memory_bank.markdown.items import Head
from memory_bank.markdown.pieces import OF_HEADING, Piece
from memory_bank.markdown.revision import Revision

# This many characters of a text are enough to tell whether it starts with a heading.
_HEADING_SCAN_LENGTH = 1000
# An item that is indented this much further than another is nested in it.
_NESTING_INDENT = 2
# The task statuses by which a checkbox shows those of other kinds.
_BOX_STATUSES = {"resolved": "done", "active": "todo"}


def list_candidates(
    document: Document, entry: Entry, piece: Piece, revision: Revision
) -> Iterator[list[str]]:
    """Yield the lines that might take the place of an entry's own, the closest to those first."""
    old = document.lines_at(piece.line, piece.end)
    first_block = piece.blocks[0]
    if first_block.type == "row":
        yield from row_forms.list_candidates(document, entry, old[0], revision)
        return
    if piece.form == "item":
        quote = ticks.find_quote(old[0])
        old = items.unwrap(ticks.unquote(old))
        for candidate in _rewrite_item(document, entry, piece, old, revision):
            yield [quote + line if line else quote.rstrip() for line in candidate]
    elif piece.is_focus_heading:
        yield from _rewrite_focus_heading(document, entry, piece, old, revision)
        return
    elif _is_emptied(piece, old, revision):
        return
    else:
        yield from _rewrite_with_mark(document, entry, piece, old, revision)

    # The last resort is to become a list item, since only that can hold any text at all.
    if piece.form == "record":
        # A record would lose its headings in an item, so that is only for one whose text is new.
        if revision.content is not None:
            yield [*_keep_heading(piece), *render_as_item(entry, old, revision)]
    elif piece.form != "item" or first_block.type != "item":
        yield render_as_item(entry, old, revision)


def render_as_item(entry: Entry, old: Sequence[str], revision: Revision) -> list[str]:
    """Write an entry as a list item with its own date and status, which means the same anywhere.

    The item takes its indentation and its link items from the entry's `old` lines.
    """
    box, status_word = marks_for(revision.resolve_kind(entry), revision.resolve_status(entry))
    date = items.format_stamp(revision.now) if revision.now else render_date(entry)
    marker = " " * lines.indent_width(old[0]) + "- "
    head = Head(marker, box, date, status_word, fields=revision.resolve_fields(entry))
    content = revision.resolve_content(entry)
    links = _revise_links(_find_links_to_keep(entry, old, content), revision)
    # A title that was only read from the text is still a part of that text.
    old_title = entry.title if entry.field("title") else ""
    return _render(head, content, revision.resolve_title(old_title), links)


def render_date(entry: Entry) -> str:
    """Return an entry's date as it opens an item, such as "[2025-04-27] - ", or "" if undated."""
    if not entry.stamp:
        return ""
    if entry.stamp.has_time:
        return f"[{entry.stamp.moment.isoformat(' ')}] - "
    return f"[{entry.stamp.moment.date()}] - "


def without_blank_end(text: list[str]) -> list[str]:
    """Return some lines without the blank ones at their end."""
    end = len(text)
    while end and not text[end - 1].strip():
        end -= 1
    return text[:end]


def scan_first_block(text: str) -> scanner.Block | None:
    """Return the block that a text opens with, parsing no more than it takes to see a heading."""
    return next(iter(scanner.scan(text[:_HEADING_SCAN_LENGTH])), None)


def _render(head: Head, content: str, title: str, links: list[str]) -> list[str]:
    return items.render(head, content, title, links).removesuffix("\n").split("\n")


def _keep_heading(piece: Piece) -> list[str]:
    """Return the lines of the heading that a piece opens with and a blank one, or else none."""
    block = piece.blocks[0]
    if not block.level:
        return []
    heading = [line.rstrip("\r\n") for line in lines.split(block.text) if line.strip()]
    return [*heading, ""]


def _rewrite_item(
    document: Document, entry: Entry, piece: Piece, old: list[str], revision: Revision
) -> Iterator[list[str]]:
    """Yield the candidates for a list item or a dated line."""
    first_line, *rest = old
    old_head = items.head_of(first_line, listed=piece.blocks[0].type == "item")
    head = old_head._replace(fields=revision.resolve_fields(entry))
    if revision.now:
        head = head._replace(date=items.format_stamp(revision.now))
    if not entry.has_bookkeeping:
        rest = [_indent_below(head, line) for line in rest]

    for new_head in _list_heads(document, entry, head, revision):
        if revision.content is None and revision.title is None:
            line = first_line if new_head == old_head else new_head.line()
            yield [line, *_revise_links(rest, revision, new_head)]
        else:
            links = _revise_links(_find_final_links(rest), revision)
            title = revision.resolve_title(entry.title)
            rendered = _render(new_head, revision.resolve_content(entry), title, links)
            yield bookkeeping.with_adopted_ids(rendered, rest)


def _list_heads(document: Document, entry: Entry, head: Head, revision: Revision) -> Iterator[Head]:
    """Yield the first lines that might give an item its status, the least explicit first."""
    kind = revision.resolve_kind(entry)
    status = revision.status
    if kind != entry.kind and (head.marker or head.box):
        box, _ = marks_for(kind, status or entry.status)
        head = head._replace(box=box)
    if status is None:
        yield head
        yield head._replace(status=entry.status)
        return

    head = head._replace(status="")
    if head.box:
        box = ticks.box_like(head.box, _BOX_STATUSES.get(status, status), document.text)
        head = head._replace(box=box)
    if kind in TASK_KINDS:
        head = head._replace(text=ticks.with_closing_status(head.text, status))
    yield head
    if status == "done" and head.marker and not head.box:
        yield head._replace(box="[x] ")
    yield head._replace(status=status)


def _indent_below(head: Head, line: str) -> str:
    """Indent a line of an item that is getting an id, since it would end at an unindented one."""
    width = lines.indent_width(line)
    if not line.strip() or width >= len(head.indent):
        return line
    if width >= lines.indent_width(head.marker) + _NESTING_INDENT and ticks.MARKER.match(line):
        return line
    return head.indent + line.lstrip(" \t")


def _rewrite_with_mark(
    document: Document, entry: Entry, piece: Piece, old: list[str], revision: Revision
) -> Iterator[list[str]]:
    """Yield the candidates for a record or for prose.

    The mark goes below a record's first heading, and above prose.
    """
    is_record = piece.form == "record"
    # The only title that this form has room for is the one in a record's heading.
    if revision.title is not None and not (is_record and entry.title and revision.title):
        return
    text = _revise_text(entry, piece, _without_mark(piece, old), revision)

    # Each option is a text, and the status word for the mark that goes with it.
    if revision.status is None:
        old_word = ""
        if piece.mark and piece.mark.item:
            old_word = piece.mark.item.status
        options = [(text, old_word), (text, entry.status)]
    elif is_record:
        with_status = _with_status_line(text, revision.status, entry.kind)
        options = [(with_status, ""), (text, revision.status)]
    else:
        options = [(text, ""), (text, revision.status)]

    indent = old[0].removesuffix(old[0].lstrip(" \t"))
    for body, status_word in options:
        mark = indent + Head("", status=status_word, fields=revision.resolve_fields(entry)).line()
        position = _find_end_of_heading(body) if is_record else 0
        above, below = body[:position], body[position:]
        if not above and any(document.lines_at(piece.line - 1, piece.line)):
            above = [""]  # The mark must not touch the text above the entry.
        if below:
            below = ["", *below]
        yield [*above, mark, *below]


def _rewrite_focus_heading(
    document: Document, entry: Entry, piece: Piece, old: list[str], revision: Revision
) -> Iterator[list[str]]:
    """Yield the candidates for "## Current Focus: the parser", which has room for one line.

    Anything more makes it an item below what is left of the heading.
    """
    heading = piece.blocks[0]
    focus = groups.stated_focus(heading.title)
    content = focus if revision.content is None else items.clean(revision.content)
    if "\n" not in content and not revision.link:
        is_whole_heading = content.startswith("#")
        start, _, end = old[0].rpartition(focus)
        first_line = content if is_whole_heading else start + content + end
        of_heading = replace(
            revision, content=None, fields={**revision.fields, **dict([OF_HEADING])}
        )
        yield from _rewrite_with_mark(document, entry, piece, [first_line, *old[1:]], of_heading)
    yield [*without_focus(heading), "", *render_focus_as_item(entry, piece, revision)]


def render_focus_as_item(entry: Entry, piece: Piece, revision: Revision) -> list[str]:
    """Write the focus that a heading states as a list item."""
    focus = entry._replace(content=groups.stated_focus(piece.blocks[0].title))
    name, _ = OF_HEADING
    return render_as_item(focus, [""], replace(revision, fields={**revision.fields, name: ""}))


def without_focus(heading: scanner.Block) -> list[str]:
    """Return the lines of "## Current Focus" for the heading "## Current Focus: the parser"."""
    label = vocabulary.label(heading.title)
    assert label
    return [f"{'#' * heading.level} {label.name}"]


def _is_emptied(piece: Piece, old: list[str], revision: Revision) -> bool:
    """Tell whether prose consists of nothing but the link items that a revision removes."""
    if revision.content is not None:
        return False
    return not any(line.strip() for line in _revise_links(_without_mark(piece, old), revision))


def _without_mark(piece: Piece, old: list[str]) -> list[str]:
    start = 0
    for block in piece.blocks:
        if block.type == "mark":
            return old[:start] + old[start + block.lines :]
        start += block.lines
    return old


def _revise_text(entry: Entry, piece: Piece, text: list[str], revision: Revision) -> list[str]:
    """Return the lines of a record or of prose, with the revision's content, title and links."""
    if revision.content is not None:
        links = _find_links_to_keep(entry, text, revision.content)
        text = _with_heading(piece, items.clean(revision.content))
        if links:
            text += ["", *links]
    if revision.title:
        text = "\n".join(text).replace(entry.title, revision.title, 1).split("\n")
    return without_blank_end(_revise_links(text, revision, Head("")))


def _with_heading(piece: Piece, content: str) -> list[str]:
    """Return the lines of new content, with the record's heading if the caller left that out."""
    heading = piece.blocks[0]
    if heading.level:
        first_block = scan_first_block(content)
        if not first_block or first_block.level != heading.level:
            content = f"{heading.body}\n\n{content}"
    return content.split("\n")


def _find_end_of_heading(text: list[str]) -> int:
    """Count the lines down to the end of a heading in a text's first two blocks, or return 0."""
    end = 0
    for block in scanner.scan("\n".join(text) + "\n")[:2]:
        end += block.lines
        if block.level:
            return end
    return 0


def _with_status_line(text: list[str], status: str, kind: str) -> list[str]:
    """Rewrite a record's "Status:" line, if it has one that holds nothing but a status.

    "Accepted by the board" says more than we could, so it is left alone.
    """
    joined = "\n".join(text)
    match = properties.STATUS_LINE.search(mentions.without_code(joined))
    if not match or status in properties.UNSPELT_STATUSES:
        return text
    before, rest = joined[: match.start(1)], joined[match.start(1) :]
    old_value = rest.partition("\n")[0].rstrip("*. ")
    if not properties.is_only_status(old_value):
        return text
    new_value = status.capitalize()
    if kind == "decision" and status == "active":
        new_value = "Accepted"
    return (before + new_value + rest.removeprefix(old_value)).split("\n")


def _find_links_to_keep(entry: Entry, old: Sequence[str], content: str) -> list[str]:
    """Return the link items that were added below an entry, except those that `content` has."""
    if not entry.has_bookkeeping:
        return []  # A hand-written entry's links are a part of its content.
    return [line for line in _find_final_links(old) if line not in content]


def _find_final_links(text: Sequence[str]) -> list[str]:
    """Return the link items that end a text, each unindented and on one line."""
    return [line.strip() for line in link_items.split(list(text)).link_lines]


def _revise_links(text: Sequence[str], revision: Revision, head: Head | None = None) -> list[str]:
    """Return some lines less the last item for each removed link, plus one for each new link.

    `head` is that of the entry whose text the lines are. Without one, they are only links.
    """
    kept = list(text)
    if revision.unlink:
        kept = link_items.without(kept, revision.unlink)
    if not head:
        return kept + revision.render_links()
    new_links = [head.indent + line for line in revision.render_links()]
    return items.with_links(head, kept, new_links)
