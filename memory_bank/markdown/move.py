"""Take an entry out of a document, and put it down somewhere else.

An entry gets some of its meaning from its place: its kind from the file, its date from a heading,
the names of its cells from a table. `lift` writes all that into the entry, and cuts it out.
`put_down` fits the text to its new place, and keeps it only if it reads back as the same entry.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from typing import NamedTuple

from memory_bank.markdown import (
    blocks,
    edit,
    forms,
    insertion,
    items,
    lines,
    lists,
    outline,
    tables,
    ticks,
)
from memory_bank.markdown.append import DEEPEST_LEVEL, Spot
from memory_bank.markdown.blocks import Block
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.pieces import Piece
from memory_bank.markdown.revision import Revision

# "-", "*" or "+", or a number as in "1." and "2)".
_BULLET = re.compile(r" *(?:(?P<symbol>[-*+])|(?P<number>\d{1,8})(?P<delimiter>[.)]))")
# The "##" of "## Title".
_HASHES = re.compile(r"#{1,6}(?= )")


@dataclass(frozen=True, slots=True)
class Lifted:
    """An entry that has been cut out of its document, with its id written down."""

    entry: Entry
    # The candidates for its lines in the new place, the most faithful first.
    texts: list[list[str]]


class _Cut(NamedTuple):
    """A run of lines, and those that take its place."""

    start: int
    end: int
    kept: list[str]


def remove(document: Document, entry: Entry) -> Document:
    """Delete an entry, and no other.

    Tasks that are nested in it move up a level, and a heading that others stand under is kept.
    """
    changed, _ = remove_apart(document, [entry])
    return changed


def remove_apart(document: Document, entries: Sequence[Entry]) -> tuple[Document, list[Entry]]:
    """Do `remove` for several entries, with one parse. Return the rest, and the entries that wait.

    An entry waits for another call if it touches one that goes, since that changes how to cut it.
    """
    cuts: list[_Cut] = []
    waiting = []
    other_ids = edit.written_ids(document)
    for entry in sorted(entries, key=document.entries.__getitem__):
        piece = edit.get_editable_piece(document, entry)
        end = end_with_nested(document, piece)
        kept = _promote_nested(document, piece, end) or _find_shared_heading(document, piece)
        cut = _plan_cut(document, piece, end, kept)
        if cuts and cut.start <= cuts[-1].end:
            waiting.append(entry)
            continue
        cuts.append(cut)
        if entry.has_written_id and not piece.is_inner:
            other_ids.remove(entry.id)
    changed = document.with_spans(cuts)
    if edit.written_ids(changed) == other_ids:
        return changed, waiting
    if len(entries) > 1:
        return remove(document, entries[0]), list(entries[1:])
    raise edit.refusal(entries[0], "cannot go without changing the entries around it")


def lift(document: Document, entry: Entry) -> tuple[Document, Lifted]:
    """Cut an entry out, with any items nested in it. Return the rest, and the entry."""
    document, entry = edit.adopt(document, entry)
    if not entry.field("kind"):
        document, entry = edit.revise(document, entry, Revision(fields={"kind": entry.kind}))
    piece = edit.get_editable_piece(document, entry)
    end = end_with_nested(document, piece)
    old = document.lines_at(piece.line, end)
    first_block = piece.blocks[0]
    if _is_list_item(piece):
        texts = [_detach_item(entry, first_block, old)]
    elif piece.is_focus_heading:
        texts = [forms.render_focus_as_item(entry, piece, Revision())]
    elif first_block.type == "row":
        texts = [_convert_row(entry, first_block)]
    else:
        item = forms.render_as_item(entry, [old[0].lstrip(), *old[1:]], Revision())
        texts = [old, item] if first_block.level else [item]
    cut = _plan_cut(document, piece, end, _find_shared_heading(document, piece))
    return document.with_lines(*cut), Lifted(entry, texts)


def put_down(
    document: Document, spot: Spot, lifted: Lifted, *, is_named: bool = True
) -> tuple[Document, Entry]:
    """Write a lifted entry at a spot. Return the new document, and the entry as it reads there.

    `is_named` is false if the spot is merely the end of the file, where a record keeps its level.
    Any remarks about the write are added to the spot's.
    """
    for text in lifted.texts:
        is_record = bool(_HASHES.match(text[0]))
        place = spot
        if not is_record:
            text = _with_bullet(text, _choose_bullet(document, spot, text[0]))
        elif is_named:
            place, level = _place_record(document, spot)
            text = _with_level(text, level)
        joined = "".join(f"{line}\n" for line in text)
        inserted = insertion.insert(document, place.before, place.headings, joined)
        changed = inserted.document
        moved = changed.written(lifted.entry.id)
        new_sections = len(changed.sections) - len(document.sections) - len(spot.headings)
        if moved and _is_intact(changed, moved, lifted.entry, is_record, new_sections):
            spot.remarks += inserted.remarks
            return changed, moved
    raise edit.refusal(lifted.entry, f"would not read back from that place in {document.name}")


def is_nested(document: Document, entry: Entry) -> bool:
    """Tell whether an entry stands inside another list item."""
    line = document.entries[entry]
    index = bisect_right(document.line_numbers, line) - 1
    if index < 0:
        return False
    return document.line_numbers[index] != line and document.blocks[index].type == "item"


def parent_of(document: Document, entry_id: str) -> Entry | None:
    """Return the outermost item that an entry is nested in, or None if it is not nested."""
    if document.page:
        return None
    outermost = None
    for entry in document.entries:
        nested = is_nested(document, entry)
        if entry.id == entry_id:
            return outermost if nested else None
        if not nested:
            outermost = entry
    return None


def end_with_nested(document: Document, piece: Piece) -> int:
    """Return the line after a piece and after any items that are nested in it."""
    if not _is_list_item(piece):
        return piece.end
    depth = _measure_indent(document, piece)
    # In a file that is wrapped in a fence, the block is that fence, so only indentation can tell.
    block_end = document.line_numbers[bisect_left(document.line_numbers, piece.end)]
    end = piece.end
    for number, line in enumerate(document.lines_at(piece.end, block_end), piece.end):
        if not line.strip():
            continue
        if lines.indent_width(line) <= depth:
            break
        end = number + 1
    return end


def _is_list_item(piece: Piece) -> bool:
    return piece.form == "item" and piece.blocks[0].type == "item"


def _measure_indent(document: Document, piece: Piece) -> int:
    return lines.indent_width(document.lines_at(piece.line, piece.line + 1)[0])


def _promote_nested(document: Document, piece: Piece, end: int) -> list[str]:
    """Return the lines that are nested in a piece, moved out to the piece's own indentation."""
    nested = document.lines_at(piece.end, end)
    indent = min((lines.indent_width(line) for line in nested if line.strip()), default=0)
    excess = indent - _measure_indent(document, piece)
    return [lines.dedent(line, excess) for line in nested]


def _detach_item(entry: Entry, block: Block, old: list[str]) -> list[str]:
    """Return an item's lines unindented, and with the date that it had from its heading."""
    first_line, *rest = items.unwrap(ticks.unquote(old))
    depth = lines.indent_width(first_line)
    if entry.stamp and not block.is_dated:
        head = items.head_of(first_line, listed=True)
        first_line = head._replace(date=forms.render_date(entry)).line()
    return [lines.dedent(line, depth) for line in [first_line, *rest]]


def _convert_row(entry: Entry, block: Block) -> list[str]:
    """Return a table's row as a list item, with a line such as "Owner: Ada" for each cell."""
    names = tables.cells_of(entry.label)
    cells = tables.cells_of(entry.content, len(names))
    content = "\n".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=False) if cell)
    links = block.item.links if block.item else ()
    # The row's own line has no indentation or link items to pass on.
    return forms.render_as_item(entry, [""], Revision(content, link=dict.fromkeys(links, "")))


def _is_intact(
    document: Document, moved: Entry, original: Entry, is_record: bool, new_sections: int
) -> bool:
    """Tell whether a moved entry has kept its form and date, and all new sections are its own."""
    piece = document.piece_of(moved)
    if not piece or new_sections != sum(1 for block in piece.blocks if block.level):
        return False
    if is_record:
        return piece.form == "record" and original.stamp in (None, moved.stamp)
    return piece.form == "item"


def _choose_bullet(document: Document, spot: Spot, first_line: str) -> str:
    """Return the bullet, or the next number, of the list that an item joins."""
    if spot.before and not spot.headings:
        above = document.blocks[spot.before - 1]
        match = _BULLET.match(above.text)
        if match and above.type == "item" and not above.filler:
            return match["symbol"] or f"{int(match['number']) + 1}{match['delimiter']}"
    # The item starts a list. It may keep a symbol, but not the number that it had elsewhere.
    own = items.head_of(first_line, listed=True).marker.strip()
    return lists.find_bullet(document) or (own if own in ("*", "+") else "-")


def _with_bullet(text: list[str], bullet: str) -> list[str]:
    """Return an item's lines with another bullet, and indented to suit it."""
    head = items.head_of(text[0], listed=True)
    if head.marker == f"{bullet} " or (head.marker.strip() == bullet and not head.box):
        return text
    indent = " " * (len(bullet) + 1)
    changed = [f"{bullet} {text[0][len(head.marker) :]}"]
    for line in text[1:]:
        if line:
            line = indent + lines.dedent(line, len(head.indent))
        changed.append(line)
    return changed


def _place_record(document: Document, spot: Spot) -> tuple[Spot, int]:
    """Return the spot and the level for a record: below the other sub-sections, at their level."""
    if spot.headings:
        return spot, spot.headings[-1].level + 1
    parent = document.sections[0]
    if spot.before:
        parent = outline.section_at(document.sections, spot.before - 1)
    return Spot(parent.end), parent.level + 1


def _with_level(text: list[str], level: int) -> list[str]:
    """Return a record's lines with its first heading at `level`, and the others shifted alike."""
    shift = level - len(text[0].partition(" ")[0])
    shifted = list(text)
    for block, index in blocks.flatten(blocks.scan("\n".join(text) + "\n")):
        if block.level:
            hashes = "#" * min(block.level + shift, DEEPEST_LEVEL)
            if match := _HASHES.match(text[index]):
                shifted[index] = hashes + text[index][match.end() :]
    return shifted


def _find_shared_heading(document: Document, piece: Piece) -> list[str]:
    """Return the lines of a record's first heading, if other entries stand under it too."""
    heading = next((block for block in piece.blocks if block.level), None)
    if not heading:
        return []
    if piece.is_focus_heading:
        return forms.without_focus(heading)
    for group in document.groups[1:]:
        if document.blocks[group.head.start] is heading:
            end = document.line_numbers[group.end]
            is_shared = any(piece.end <= other.line < end for other in document.pieces)
            return heading.body.split("\n") if is_shared else []
    return []


def _plan_cut(document: Document, piece: Piece, end: int, kept: list[str]) -> _Cut:
    """Say how to put `kept` in the place of the lines from a piece's start down to `end`.

    One blank line is left where there would be two, so that removing an entry undoes adding it.
    """
    start = piece.line
    kept = list(dropwhile(lambda line: not line.strip(), kept))
    if kept:
        return _Cut(start, end, kept)

    # Each holds one line, or none at the start or the end of the file.
    above = document.lines_at(start - 1, start)
    below = document.lines_at(end, end + 1)
    has_text_above = bool(above and above[0].strip())
    has_text_below = bool(below and below[0].strip())
    if has_text_above and has_text_below:
        # The two must not run together, unless they are in one list or one table.
        if not ticks.MARKER.match(below[0]) and piece.blocks[0].type != "row":
            kept = [""]
    elif not has_text_above and not has_text_below:
        if below:
            end += 1
        elif above:
            start -= 1
    return _Cut(start, end, kept)
