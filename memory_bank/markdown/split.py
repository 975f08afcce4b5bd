"""Split a document's entries in two, as archiving does.

`separable` says which entries can leave without harming those that stay. `text_of` copies them,
with the headings, labels and table heads that give them their meaning. `without` takes them out,
and checks that the others read as they did. All three work on sets of line numbers, so that many
entries cost only one parse.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Collection, Iterable

from memory_bank.markdown import (
    carry,
    details,
    edit,
    groups,
    outline,
    places,
    ticks,
    vocabulary,
)
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.outline import Section
from memory_bank.markdown.pieces import Piece
from memory_bank.markdown.revision import Revision

# The names of the columns, and the row of dashes.
_TABLE_HEAD_LINES = 2


def is_sound(document: Document) -> bool:
    """Tell whether a file has no faults. A damaged one is for a person to look at first."""
    return not document.faults()


def separable(document: Document, entries: Collection[Entry]) -> list[Entry]:
    """Return those of `entries` that can leave the document together, and their details.

    A task is never parted from its sub-tasks, a dated line from its details, nor a heading from
    what stays under it.
    """
    details_by_line = details.find_details(document)
    leaving = set(entries)
    for line, own in details_by_line.items():
        if line in leaving:
            leaving.update(filter(details.may_go_along, own))
    while True:
        free = set(_select_free(document, leaving))
        for line, own in details_by_line.items():
            if not free.issuperset([line, *own]):
                free.difference_update([line, *own])
        if free == leaving:
            return [entry for entry in document.entries if entry in free]
        leaving = free


def _select_free(document: Document, entries: Collection[Entry]) -> list[Entry]:
    """Return those of `entries` whose lines no other entry needs."""
    leaving = {
        entry: piece
        for entry, piece in _find_pieces(document, entries).items()
        if not any(block.is_part for block in piece.blocks)
    }
    staying_starts = _list_staying_starts(document, {piece.line for piece in leaving.values()})
    narratives = _find_narratives(document)
    open_starts = {line for entry, line in document.entries.items() if entry.is_open}

    result = []
    for entry, piece in leaving.items():
        index = _find_block(document, piece.line)
        block_type = document.blocks[index].type
        own_sections = _list_own_sections(document, piece)
        stands_by_itself = entry.fields or entry.label or own_sections
        if not stands_by_itself and outline.section_at(document.sections, index) in narratives:
            continue
        if block_type == "paragraph" and piece.end in open_starts:
            continue  # A task directly below a dated line belongs to it.
        extent = _find_extent(document, piece, own_sections)
        if block_type != "fence" and not _has_line_in(staying_starts, extent):
            result.append(entry)
    return result


def text_of(document: Document, entries: Collection[Entry], *, has_title: bool) -> str:
    """Return a copy of some entries with their headings, with LF line ends.

    The file's title is copied only with `has_title`.
    """
    document, entries = _note_origins(document, entries, has_title)
    copied: set[int] = set()
    for piece in _find_pieces(document, entries).values():
        section = outline.section_at(document.sections, _find_block(document, piece.line))
        copied.update(range(piece.line, piece.end))
        copied.update(_find_introduction(document, piece, section))
        copied.update(_find_heading_lines(document, section, has_title))

    text = document.lines_at(0, document.line_numbers[-1])
    copy: list[str] = []
    follows_list = False
    for run in _group_into_runs(copied):
        goes_on = _is_in_list(document, run.start) and _may_follow_item(document, text, run.start)
        if copy and not (follows_list and goes_on):
            copy.append("")
        copy += text[run.start : run.stop]
        follows_list = _is_in_list(document, run[-1])
    return "".join(f"{line}\n" for line in copy)


def without(document: Document, entries: Collection[Entry]) -> Document | None:
    """Return the document without some entries, or None if the others would read differently.

    A dated heading that is left with nothing under it goes too.
    """
    text = document.lines_at(0, document.line_numbers[-1])
    removed = _find_lines_to_remove(document, list(_find_pieces(document, entries).values()))
    spans = []
    for run in _group_into_runs(_with_spare_blank_lines(removed, text)):
        # The lines on both sides must not run together, unless they are in one list or one table.
        is_between_text = _has_text(text, run.start - 1) and _has_text(text, run.stop)
        if is_between_text and not _may_follow_item(document, text, run.stop):
            spans.append((run.start, run.stop, [""]))
        else:
            spans.append((run.start, run.stop, []))
    smaller = document.with_spans(spans) if spans else document

    leaving = set(entries)
    staying = [entry for entry in document.entries if entry not in leaving]
    lost = _count_meanings(staying) - _count_meanings(smaller.entries)
    reopened = _count_open(smaller) - _count_open(document)
    if lost or reopened:
        return None
    return smaller


def _note_origins(
    document: Document, entries: Collection[Entry], has_title: bool
) -> tuple[Document, Collection[Entry]]:
    """Write down what the copied headings will not say about where entries stood."""
    has_topics = any(section.level and not section.is_title for section in document.sections)
    predecessors = carry.find_predecessors(document)
    revisions = {}
    for entry in entries:
        origin = carry.locate(document, entry, predecessors[entry])
        # The copy of an entry that is under no heading may come to stand below any.
        if has_topics and not has_title and not origin.section:
            revisions[entry] = Revision(fields=origin.fields())
        else:
            revisions[entry] = Revision(fields={carry.MOVED_AFTER: origin.after})
    noted = edit.revise_together(document, revisions) if revisions else None
    if not noted:
        return document, entries
    ids = {entry.id for entry in entries}
    return noted, [entry for entry in noted.entries if entry.id in ids]


def _find_pieces(document: Document, entries: Iterable[Entry]) -> dict[Entry, Piece]:
    pieces = {}
    for entry in entries:
        if piece := document.piece_of(entry):
            pieces[entry] = piece
    return pieces


def _list_staying_starts(document: Document, leaving_lines: Collection[int]) -> list[int]:
    """Return the first lines of the entries that stay, in order."""
    return [
        piece.line
        for piece in document.pieces
        if piece.line not in leaving_lines and piece.form != "bare"
    ]


def _find_narratives(document: Document) -> set[Section]:
    """Return the sections that tell one story, from which no single line can be taken.

    Such a section has undated text, under a heading that names no list. Beside that text,
    "- 2026-01-17: done" is a part of the story.
    """
    with_undated_text = {
        outline.section_at(document.sections, _find_block(document, line))
        for entry, line in document.entries.items()
        if not (entry.stamp or entry.is_open or entry.is_search_only)
    }
    return {
        section
        for section in with_undated_text
        if section.level and not section.is_title and not vocabulary.role(section.title)
    }


def _list_own_sections(document: Document, piece: Piece) -> list[Section]:
    """Return the sections whose headings are a part of a piece."""
    first = _find_block(document, piece.line)
    last = _find_block(document, piece.end - 1)
    return [
        outline.section_at(document.sections, index)
        for index in range(first, last + 1)
        if document.blocks[index].level
    ]


def _find_extent(document: Document, piece: Piece, own_sections: list[Section]) -> range:
    """Return the lines that can only leave together with a piece.

    That is its whole top-level block, unless it is a row, and all that is under its headings.
    """
    index = _find_block(document, piece.line)
    start, end = piece.line, piece.end
    if document.blocks[index].type != "table":
        start = document.line_numbers[index]
        end = max(document.line_numbers[index + 1], piece.end)
    if own_sections:
        end = max(document.line_numbers[section.end] for section in own_sections)
    return range(start, end)


def _find_introduction(document: Document, piece: Piece, section: Section) -> range:
    """Return the lines of the head of a piece's table, or of the label above its list."""
    index = _find_block(document, piece.line)
    if document.blocks[index].type == "table":
        start = document.line_numbers[index]
        return range(start, start + _TABLE_HEAD_LINES)
    if piece.place.label:
        for above in reversed(range(section.body_start, index)):
            if places.label_of(document.blocks[above]) == (piece.place.label, ""):
                start = document.line_numbers[above]
                return range(start, start + 1)
    return range(0)


def _find_heading_lines(document: Document, section: Section, with_title: bool) -> list[int]:
    """Return the lines of a section's heading, and of the headings that it stands under."""
    heading_lines: list[int] = []
    while section.parent:
        if with_title or not section.is_title:
            start = document.line_numbers[section.start]
            line_count = document.blocks[section.start].body.count("\n") + 1
            heading_lines += range(start, start + line_count)
        section = section.parent
    return heading_lines


def _is_in_list(document: Document, line: int) -> bool:
    return document.blocks[_find_block(document, line)].type in ("item", "table")


def _may_follow_item(document: Document, text: list[str], line: int) -> bool:
    """Tell whether a line needs no blank one above: it starts an item, or is inside a block."""
    return bool(ticks.MARKER.match(text[line])) or line not in document.line_numbers


def _find_lines_to_remove(document: Document, pieces: list[Piece]) -> set[int]:
    """Return the lines of some pieces, and what remains of each dated section that they empty."""
    removed: set[int] = set()
    for piece in pieces:
        removed.update(range(piece.line, piece.end))
    staying_starts = _list_staying_starts(document, removed)
    leaving_starts = sorted(piece.line for piece in pieces)
    for section in document.sections[1:]:
        span = range(document.line_numbers[section.start], document.line_numbers[section.end])
        is_emptied = _has_line_in(leaving_starts, span) and not _has_line_in(staying_starts, span)
        if is_emptied and groups.heading_date(section):
            removed.update(line for line in span if _is_scaffolding(document, line))
    return removed


def _is_scaffolding(document: Document, line: int) -> bool:
    """Tell whether a line only arranges entries: a heading, rule, label or the head of a table.

    A line with words of its own is never dropped: it is either copied or kept.
    """
    block = document.blocks[_find_block(document, line)]
    if block.level or block.filler or block.type == "table":
        return True
    label = places.label_of(block)
    if not label:
        return False
    _, text_after = label
    return not text_after


def _with_spare_blank_lines(removed: set[int], text: list[str]) -> set[int]:
    """Return `removed` plus the blank lines that would be doubled, or be left at the file's end."""
    result = set(removed)
    for run in _group_into_runs(removed):
        start, end = run.start, run.stop
        while start - 1 in result:
            start -= 1
        if not _has_text(text, start - 1):
            while end < len(text) and not _has_text(text, end):
                end += 1
        if end == len(text):
            while start and not _has_text(text, start - 1):
                start -= 1
        result.update(range(start, end))
    return result


def _has_text(text: list[str], line: int) -> bool:
    """Tell whether a line exists and is not blank."""
    return 0 <= line < len(text) and bool(text[line].strip())


def _count_meanings(entries: Iterable[Entry]) -> Counter[object]:
    """Count entries by what they say, wherever they stand.

    Prose is left out, because it is cut into other pieces once the entries in it are gone.
    """
    return Counter(
        (entry.kind, entry.status, entry.stamp, entry.content)
        for entry in entries
        if entry.has_bookkeeping or entry.stamp or entry.kind == "task"
    )


def _count_open(document: Document) -> Counter[str]:
    return Counter(entry.content for entry in document.entries if entry.is_open)


def _find_block(document: Document, line: int) -> int:
    """Return the index of the block that holds a line."""
    return bisect_right(document.line_numbers, line) - 1


def _has_line_in(sorted_lines: list[int], span: range) -> bool:
    return bisect_left(sorted_lines, span.start) != bisect_left(sorted_lines, span.stop)


def _group_into_runs(line_numbers: Collection[int]) -> list[range]:
    """Group consecutive numbers: {1, 2, 5} gives [range(1, 3), range(5, 6)]."""
    runs: list[range] = []
    for number in sorted(line_numbers):
        if runs and runs[-1].stop == number:
            runs[-1] = range(runs[-1].start, number + 1)
        else:
            runs.append(range(number, number + 1))
    return runs
