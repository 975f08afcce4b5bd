"""Turn pieces into entries: work out each one's id, content, kind, status, time and tags."""

import re
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

from memory_bank.markdown import (
    bookkeeping,
    cutter,
    dates,
    lines,
    link_items,
    mentions,
    pages,
    pieces,
    places,
    properties,
    vocabulary,
)
from memory_bank.markdown.blocks import Block, join, scan
from memory_bank.markdown.entry import KINDS, Entry, digest
from memory_bank.markdown.front_matter import FrontMatter
from memory_bank.markdown.groups import without_date
from memory_bank.markdown.items import Item
from memory_bank.markdown.pieces import Form, Layout, Piece
from memory_bank.markdown.places import FileFacts, Place

# The start of a fence that is marked as Markdown, or that opens with a `#` heading.
_WRAPPER = re.compile(r" *(?:`{3,}|~{3,})[ \t]*(?:(?:markdown|md)[ \t]*\n|\n\s*# )", re.IGNORECASE)


class CachedEntry(NamedTuple):
    """The entry that some blocks gave, which holds as long as their place and form are the same."""

    place: Place
    form: Form
    entry: Entry


# The entries made for one version of a file, to be reused by the next.
EntryCache = dict[tuple[Block, ...], CachedEntry]


class Extraction(NamedTuple):
    """A file's entries, and what they were made from."""

    # In file order, each with the line where it starts, counted from 0.
    entries: dict[Entry, int]
    pieces: list[Piece]
    cache: EntryCache
    # The whole file is one entry, which is the first.
    is_page: bool


def extract(file: FileFacts, front: FrontMatter, layout: Layout, earlier: EntryCache) -> Extraction:
    """Return a file's entries, reusing those of an `earlier` version that have not changed."""
    located: list[tuple[Entry, int]] = []
    file_pieces = _cut_file(file, layout)
    is_page = pages.is_page(front, file, file_pieces)
    if is_page:
        page = _make_page(file, front, layout.blocks)
        located.append((page, 0))
        file_pieces = [piece for piece in file_pieces if _is_own_entry(piece, page)]
    elif front.text:
        item = Item(lines.to_lf(front.text).strip("- \t\n"))
        located.append((_make_entry(item, front.text, Place(), file, is_search_only=True), 0))

    cache: EntryCache = {}
    for piece in file_pieces:
        cached = earlier.get(piece.blocks)
        if not cached or cached.place != piece.place or cached.form != piece.form:
            cached = CachedEntry(piece.place, piece.form, _read_piece(piece, file))
        cache[piece.blocks] = cached
        located.append((cached.entry, piece.line))

    entries = dict(_tell_twins_apart(located))
    if len(entries) < len(located):
        # Identical copies of an entry with an id are one entry. It has the last copy's line, and
        # so must take that copy's turn in the order too.
        entries = dict(sorted(entries.items(), key=itemgetter(1)))
    return Extraction(entries, file_pieces, cache, is_page)


def _cut_file(file: FileFacts, layout: Layout) -> list[Piece]:
    """Cut a file into pieces, even if an assistant has saved it all inside a ```markdown fence."""
    index = _find_wrapper(layout.blocks)
    if index is None:
        return cutter.cut(layout, file)
    wrapper = layout.blocks[index]
    wrapped_text = _unwrap_fence(wrapper)
    inside = pieces.lay_out(scan(wrapped_text), first_line=layout.line_numbers[index] + 1)
    other_blocks = list(layout.blocks)
    other_blocks[index] = Block("blank", "", wrapper.lines, filler=True)
    outside = layout._replace(blocks=other_blocks)
    return sorted(cutter.cut(inside, file) + cutter.cut(outside, file), key=attrgetter("line"))


def without_wrapper(blocks: Sequence[Block]) -> str:
    """Return the text with empty lines for the ```markdown fence round it, or "" if it has none."""
    index = _find_wrapper(blocks)
    if index is None:
        return ""
    texts = [block.text for block in blocks]
    inside = _unwrap_fence(blocks[index])
    texts[index] = "\n" + inside + "\n" * (blocks[index].lines - len(lines.split(inside)) - 1)
    return "".join(texts)


def _unwrap_fence(fence: Block) -> str:
    """Return the text inside a fence."""
    return "".join(lines.split(fence.body + "\n")[1:-1])


def _find_wrapper(blocks: Sequence[Block]) -> int | None:
    """Return the index of the first block that is not blank, if it is a fence round Markdown."""
    for index, block in enumerate(blocks):
        if block.type == "fence" and _WRAPPER.match(block.body):
            return index
        if block.type != "blank":
            break
    return None


def _is_own_entry(piece: Piece, page: Entry) -> bool:
    """Return whether a piece of a page is an entry too, because it has an id or is a task."""
    block = piece.blocks[0]
    if block.type == "mark" or not block.item:
        return False
    # A handoff's next steps are a record of that day, and not the task list. Nor are the boxes in a
    # note from another program.
    has_tasks = page.kind != "session" and not page.is_imported
    return block.has_id or (block.item.mark == "box" and has_tasks)


def _read_piece(piece: Piece, file: FileFacts) -> Entry:
    mark = None if piece.form == "item" else piece.mark
    blocks = [block for block in piece.blocks if block is not mark]
    text = join(blocks)
    if piece.form == "item":
        item = _read_item(blocks)
    elif piece.form == "record":
        item = _read_record(blocks, text, file)
    else:
        item = Item(text)
    if mark and mark.item:
        item = item._replace(
            fields=mark.item.fields,
            status=mark.item.status or item.status,
            has_word=mark.item.has_word,
        )
        item = _take_out_links(item)
    return _make_entry(item, text, piece.place, file, is_search_only=piece.form == "bare")


def _read_item(blocks: Sequence[Block]) -> Item:
    """Return what a list item or dated line says, with the blocks that continue it."""
    first, *continuation = blocks
    assert first.item
    if not continuation:
        return first.item
    gap = "\n\n" if first.has_gap else "\n"
    item = first.item._replace(content=first.item.content + gap + join(continuation))
    if item.fields:
        return _take_out_links(item)
    return item


def _read_record(blocks: Sequence[Block], text: str, file: FileFacts) -> Item:
    """Return what a heading and its body say, with any status and date that the body gives."""
    title = without_date(blocks[0].title)
    if vocabulary.is_stock(title):
        title = ""
    stamps = (block.item.stamp for block in blocks if block.item)
    stamp = next(filter(None, stamps), None) or properties.find_date(text)
    if blocks[0].level == 1:
        stamp = stamp or file.record_stamp
    return Item(text, properties.find_status(text), dated=bool(stamp), stamp=stamp, title=title)


def _take_out_links(item: Item) -> Item:
    """Move the link items at the end of an item's content to its links."""
    first_line, *rest = item.content.split("\n")
    tail = link_items.split(rest)
    content = "\n".join([first_line, *tail.text]).rstrip()
    return item._replace(content=content, links=(*item.links, *tail.links))


def _make_page(file: FileFacts, front: FrontMatter, blocks: Sequence[Block]) -> Entry:
    fields = {name: front.word(name) for name in pages.FIELDS}
    fields["paths"] = fields["paths"] or ",".join(front.words("paths"))
    kind = fields["kind"].lower()
    fields["kind"] = kind if kind in KINDS else file.kind
    stamps = (dates.parse(front.word(key)) for key in ("date", "created", "updated"))
    text, links = pages.read_body(blocks)
    item = Item(
        bookkeeping.unescape(text),
        file.status,
        dated=True,
        stamp=next(filter(None, stamps), None),
        title=pages.title(file.name, front, blocks),
        links=links,
        fields=tuple((name, value) for name, value in fields.items() if value),
    )
    entry = _make_entry(item, text, Place(), file, is_page=True)
    # Without its text in the hash, a page keeps its id when it is edited.
    page_id = fields["id"] or digest(file.name, "", "", "")
    return entry._replace(id=page_id, label=lines.to_lf(front.text))


def _make_entry(
    item: Item,
    text: str,
    place: Place,
    file: FileFacts,
    *,
    is_search_only: bool = False,
    is_page: bool = False,
) -> Entry:
    """Combine what an item says with where it stands. `text` is the item as it is written."""
    fields = dict(item.fields)
    kind, status = places.infer_role(item, place, file, is_search_only=is_search_only)
    written_tags = filter(None, fields.get("tags", "").split(","))
    tags = [*written_tags, *mentions.find_tags(item.content), *file.tags]
    # Inside an item that a tool wrote, a line that looks like a link item is only text.
    if item.is_from_tool and not is_page:
        mentioned_links = mentions.find_links(item.content)
    else:
        mentioned_links = mentions.find_links(item.content, as_written=text)
    entry = Entry(
        id=fields.get("id") or digest(file.name, place.section, place.label, text),
        file=file.name,
        section=place.section,
        content=item.content,
        kind=kind,
        status=status,
        # A line whose own date cannot be read does not borrow its heading's.
        stamp=item.stamp if item.dated else place.stamp or file.stamp,
        title=item.title,
        label=place.label,
        tags=tuple(dict.fromkeys(tags)),
        links=tuple(dict.fromkeys([*item.links, *mentioned_links])),
        fields=item.fields,
        is_search_only=is_search_only,
    )
    if _is_history(item, place, file) and _reads_as_current(entry):
        return entry._replace(outdated=True)
    return entry


def _is_history(item: Item, place: Place, file: FileFacts) -> bool:
    # A repeated heading restates what was written by hand, and not a status that a tool keeps.
    tool_keeps_status = item.fields and (item.has_word or (item.mark and item.stamp))
    return file.archived or (place.outdated and not tool_keeps_status)


def _reads_as_current(entry: Entry) -> bool:
    return entry.is_open or (entry.kind == "focus" and entry.status == "active")


def _tell_twins_apart(located: list[tuple[Entry, int]]) -> list[tuple[Entry, int]]:
    """Give different ids to hand-written entries that have the same text and place.

    A twin's id depends on how many there are, so that when one goes, no other takes over its id.
    """
    hashes = [entry.id for entry, _ in located if not entry.fields]
    totals = Counter(hashes)
    if len(totals) == len(hashes):
        return located
    seen = Counter[str]()
    distinct = []
    for entry, line in located:
        if not entry.fields and totals[entry.id] > 1:
            seen[entry.id] += 1
            entry = entry._replace(id=digest(entry.id, str(seen[entry.id]), str(totals[entry.id])))
        distinct.append((entry, line))
    return distinct
