"""Keep entries' ids through a rewrite by a caller that does not care for them.

An entry's id is in a comment at the end of its first line. Models often copy an entry's text and
leave that comment out, or add lines that push it down. Either would make the entry a new one.
"""

import re
from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterable
from operator import attrgetter
from typing import Literal, NamedTuple

from memory_bank.markdown import bookkeeping, compare, items, ticks
from memory_bank.markdown.blocks import flatten
from memory_bank.markdown.document import Document
from memory_bank.markdown.items import Item
from memory_bank.markdown.pieces import Piece

_WHITESPACE = re.compile(r"\s+")
_WORD = re.compile(r"\S+")

# The share of their words that two texts must have in common to be one entry, reworded,
_ALIKE = 0.8
# if one only has some words more,
_ALIKE_IF_EXTENDED = 0.7
# or if both have the same time stamp.
_ALIKE_AT_SAME_TIME = 0.5
# How much better a match must be than the next best.
_LEAD = 0.15
_MOST_COMPARISONS = 250_000
# A heading, and the block below it.
_OPENING_BLOCKS = 2

# Where a comment stands: at the end of an item's first line, in a row's last cell, or on a line of
# its own above prose or below a record's heading.
Place = Literal["end", "cell", "above", "below"]
_PLACES: tuple[Place, ...] = ("end", "cell", "above", "below")


class Stripped(NamedTuple):
    """A comment that is gone, and the line that it belongs to."""

    id: str
    comment: str
    line: int
    place: Place
    # Where in the line it goes, if not at the end.
    column: int | None = None

    def put_in(self, line: str) -> str:
        """Return an item's line with the comment in it."""
        column = len(line) if self.column is None else self.column
        return f"{line[:column]} {self.comment}{line[column:]}"


class _LostEntry(NamedTuple):
    """An entry whose id is gone from the document."""

    id: str
    # As it reads without its comment.
    item: Item
    comment: str
    place: Place
    # What stood before the comment, without white space.
    lead: str = ""


def substitute(text: str, start: int, end: int, new: str) -> str:
    """Replace `text[start:end]`, keeping any comment after it on its entry's first line."""
    rest_of_line, newline, below = text[end:].partition("\n")
    comment = bookkeeping.find(rest_of_line)
    if not comment or "\n" not in new or "\n" in text[start:end]:
        return text[:start] + new + text[end:]

    line_start = text.rfind("\n", 0, start) + 1
    start_of_line = text[line_start:start]
    new_lines = (start_of_line + new + bookkeeping.cut_out(comment)).split("\n")
    first_line = 0
    if not start_of_line.strip():
        # The passage takes in the bullet, so it may have put whole items above the entry.
        first_line = _find_closest_item(new_lines, text[line_start:end] + rest_of_line)
    new_lines[first_line] += f" {comment[0]}"
    return text[:line_start] + "\n".join(new_lines) + newline + below


def _find_closest_item(new_lines: list[str], old_line: str) -> int:
    """Return the index of the list item that starts most like `old_line`, or 0 if there is none."""
    bullets = [index for index, line in enumerate(new_lines) if ticks.MARKER.match(line)]
    return max(bullets, key=lambda index: _count_shared(new_lines[index], old_line), default=0)


def _count_shared(one: str, other: str) -> int:
    """Count the characters that two texts share at their start."""
    count = 0
    while count < min(len(one), len(other)) and one[count] == other[count]:
        count += 1
    return count


def find_dropped_comments(
    old: Document, new: Document, written_lines: Collection[int]
) -> list[Stripped]:
    """Return the comments to put back, each with the line of `new` that lost it.

    Each entry whose id is gone is looked for among the items that have a written line.
    """
    lost = [
        entry for entry in _find_lost_entries(old, _list_written_ids(new)) if entry.place == "end"
    ]
    candidates = {
        line: block.item
        for block, line in flatten(new.blocks, new.line_numbers[0])
        if block.item
        and not block.has_id
        and any(number in written_lines for number in range(line, line + block.lines))
    }
    return [_locate(entry, new, line) for line, entry in _match_exactly(lost, candidates).items()]


def _locate(entry: _LostEntry, document: Document, first_line: int) -> Stripped:
    """Find where a comment goes in its entry, whose first line a formatter may have wrapped."""
    left = entry.lead
    number = first_line
    while left and (found := document.lines_at(number, number + 1)):
        for word in _WORD.finditer(found[0]):
            if not left.startswith(word[0]):
                return Stripped(entry.id, entry.comment, first_line, entry.place)
            left = left.removeprefix(word[0])
            # The text may have been joined to its title, and only the comment parts the two.
            if not left and "title:yes" in entry.comment:
                return Stripped(entry.id, entry.comment, number, entry.place, word.end())
        if not left:
            return Stripped(entry.id, entry.comment, number, entry.place)
        number += 1
    return Stripped(entry.id, entry.comment, first_line, entry.place)


def find_stripped(old: Document, new: Document, ids: Collection[str]) -> list[Stripped]:
    """Return the comments with these ids that `old` has, each with its entry's place in `new`.

    Nobody vouches that `new` is a rewrite of `old`, so an entry that is in doubt is left out.
    """
    all_lost = _find_lost_entries(old, _list_written_ids(new))
    found: dict[str, Stripped] = {}
    for place in _PLACES:
        lost = [entry for entry in all_lost if entry.place == place]
        if not any(entry.id in ids for entry in lost):
            continue
        # Text that stood there without an id already is another entry, however alike.
        others = set(map(_get_date_and_text, _list_candidates(old, place).values()))
        candidates = {
            line: item
            for line, item in _list_candidates(new, place).items()
            if _get_date_and_text(item) not in others
        }
        matches = {
            line: entry
            for line, entry in _match_exactly(lost, candidates).items()
            if _may_have_same_date(entry.item, candidates[line])
        }
        matched_ids = {entry.id for entry in matches.values()}
        matches |= _match_reworded(
            [entry for entry in lost if entry.id not in matched_ids],
            {line: item for line, item in candidates.items() if line not in matches},
        )
        for line, entry in matches.items():
            found.setdefault(entry.id, _locate(entry, new, line))
    return [stripped for stripped in found.values() if stripped.id in ids]


def put_back(document: Document, comments: Iterable[Stripped]) -> Document:
    """Write comments where they were. No two of them may be for one line."""
    spans = []
    for stripped in sorted(comments, key=attrgetter("line")):
        (line,) = document.lines_at(stripped.line, stripped.line + 1)
        if stripped.place == "end":
            new_lines = [stripped.put_in(line.rstrip())]
        elif stripped.place == "cell":
            text = line.rstrip().removesuffix("|").rstrip()
            new_lines = [f"{text} {stripped.comment}{line.removeprefix(text)}"]
        elif stripped.place == "above":
            new_lines = [stripped.comment, "", line]
        else:
            new_lines = [line, "", stripped.comment]
        if stripped.place == "below" and any(
            document.lines_at(stripped.line + 1, stripped.line + 2)
        ):
            new_lines.append("")
        spans.append((stripped.line, stripped.line + 1, new_lines))
    return document.with_spans(spans) if spans else document


def _match_exactly(lost: list[_LostEntry], candidates: dict[int, Item]) -> dict[int, _LostEntry]:
    """Pair lines with the lost entries that say the same, the surest signs first."""
    matches: dict[int, _LostEntry] = {}
    for signature in (_get_date_and_text, _get_date_and_first_line, _get_words):
        free_lines: dict[Hashable, deque[int]] = defaultdict(deque)
        for line, item in candidates.items():
            if line not in matches and signature(item):
                free_lines[signature(item)].append(line)
        still_lost = []
        for entry in lost:
            if matching_lines := free_lines.get(signature(entry.item)):
                matches[matching_lines.popleft()] = entry
            else:
                still_lost.append(entry)
        lost = still_lost
    return matches


def _match_reworded(lost: list[_LostEntry], candidates: dict[int, Item]) -> dict[int, _LostEntry]:
    """Pair a line and a lost entry if each is clearly more like the other than anything else is."""
    if len(lost) * len(candidates) > _MOST_COMPARISONS:
        return {}
    words_by_line = {line: compare.words_of(item.content) for line, item in candidates.items()}
    pairs = []
    for entry in lost:
        words = compare.words_of(entry.item.content)
        for line, item in candidates.items():
            score = compare.likeness(words, words_by_line[line])
            if score >= _ALIKE_AT_SAME_TIME - _LEAD and _may_have_same_date(entry.item, item):
                pairs.append((score, line, entry))

    scores: dict[int | str, list[float]] = defaultdict(list)
    for score, line, entry in pairs:
        scores[line].append(score)
        scores[entry.id].append(score)
    matches = {}
    for score, line, entry in pairs:
        # The pair's own score is in both lists.
        close_scores = sum(other > score - _LEAD for other in scores[line] + scores[entry.id])
        if close_scores == 2 and _is_reworded(entry.item, candidates[line], score):
            matches[line] = entry
    return matches


def _is_reworded(old: Item, new: Item, score: float) -> bool:
    """Tell whether `new` is like enough to `old`. A time to the second is half the evidence."""
    if old.stamp and old.stamp.has_time and old.stamp == new.stamp:
        return score >= _ALIKE_AT_SAME_TIME
    old_words, new_words = compare.words_of(old.content), compare.words_of(new.content)
    # One word in the place of another is what tells "Test the login" from "Test the logout".
    only_adds_or_drops = old_words <= new_words or new_words <= old_words
    has_other_numbers = any(word.isdigit() for word in old_words ^ new_words)
    least = _ALIKE_IF_EXTENDED if only_adds_or_drops else _ALIKE
    return score >= least and not has_other_numbers


def _may_have_same_date(old: Item, new: Item) -> bool:
    if not old.stamp or not new.stamp:
        return True
    if old.stamp.has_time and new.stamp.has_time:
        return old.stamp.moment.replace(second=0) == new.stamp.moment.replace(second=0)
    return old.stamp.moment.date() == new.stamp.moment.date()


def _list_written_ids(document: Document) -> set[str]:
    return {entry.id for entry in document.entries if entry.has_written_id}


def _find_lost_entries(old: Document, kept_ids: Collection[str]) -> list[_LostEntry]:
    lost = []
    for piece in old.pieces:
        block = piece.mark or piece.blocks[0]
        if not block.item or not block.has_id:
            continue
        entry_id = dict(block.item.fields)["id"]
        first_line, *rest = items.unwrap(block.body.split("\n"))
        comment = bookkeeping.find(first_line)
        if entry_id in kept_ids or not comment:
            continue
        if block.type == "mark":
            lost.append(_describe_lost_mark(old, piece, entry_id, first_line.strip()))
        elif block.type == "row":
            row = Item(bookkeeping.cut_out(comment).strip())
            lost.append(_LostEntry(entry_id, row, comment[0], "cell"))
        else:
            text = "\n".join([bookkeeping.cut_out(comment), *rest])
            item = items.parse(text, listed=block.type == "item")
            lead = _WHITESPACE.sub("", first_line[: comment.start()])
            lost.append(_LostEntry(entry_id, item, comment[0], "end", lead))
    return lost


def _describe_lost_mark(old: Document, piece: Piece, entry_id: str, comment: str) -> _LostEntry:
    """Know a record by its heading and what follows that, and prose by its first block."""
    for offset, block in enumerate(piece.blocks):
        if block.level:
            index = bisect_left(old.line_numbers, piece.line) + offset
            return _LostEntry(entry_id, _read_record(old, index), comment, "below")
    return _LostEntry(entry_id, Item(piece.blocks[1].body), comment, "above")


def _list_candidates(document: Document, place: Place) -> dict[int, Item]:
    """Return what could take a comment in this place and has none, by its line."""
    candidates = {}
    if place == "cell":
        for piece in document.pieces:
            if piece.blocks[0].type == "row" and not piece.blocks[0].has_id:
                candidates[piece.line] = Item(piece.blocks[0].body.strip())
    elif place == "end":
        for block, line in flatten(document.blocks, document.line_numbers[0]):
            if block.item and not block.has_id and not block.filler:
                candidates[line] = block.item
    else:
        blocks = document.blocks
        for index, block in enumerate(blocks):
            neighbour = index + 1 if place == "below" else index - 1
            is_marked = 0 <= neighbour < len(blocks) and blocks[neighbour].type == "mark"
            if is_marked or block.has_id or block.filler or bool(block.level) != (place == "below"):
                continue
            line = document.line_numbers[index]
            if place == "below":
                last_line = line + block.body.count("\n")
                candidates[last_line] = _read_record(document, index)
            else:
                candidates[line] = Item(block.body)
    return candidates


def _read_record(document: Document, heading: int) -> Item:
    """Return a heading with the first text below it, since it may only say "Decision"."""
    blocks = document.blocks[heading : heading + _OPENING_BLOCKS + 1]
    bodies = [block.body for block in blocks if block.type != "mark"]
    return Item("\n".join(bodies[:_OPENING_BLOCKS]))


def _get_date_and_text(item: Item) -> Hashable:
    return item.stamp, item.content


def _get_date_and_first_line(item: Item) -> Hashable:
    """Return None for an undated item, whose first line alone is too little to go by."""
    if not item.stamp:
        return None
    return item.stamp, item.content.partition("\n")[0]


def _get_words(item: Item) -> Hashable:
    return _WHITESPACE.sub(" ", item.content)
