"""Divide a number of characters among the parts of the brief, and say what did not fit.

Each part has a share, and a list of lines with the most important first.

1. Room is set aside for the title and for the closing list of what was left out.
2. The parts take turns to add one line each. The turn always goes to the part that has used the
   fewest characters for its share, so room is handed out in proportion to the shares. Minor
   parts start with a handicap, which lets every main part show its first line before they do.
3. A part drops out when it has no more lines, or when its next line does not fit. What it did
   not use goes to the others.
4. A part may hold back all but its first lines until the others are done, as the decisions do.
5. Lines are cut to their part's usual length. If room is left, they are lengthened, starting with
   the part that has the largest share.
6. What is left then goes to the background: a map of the files, and the design in full.
"""

import heapq
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from memory_bank.audience import if_offered, size
from memory_bank.memory.brief import shares
from memory_bank.memory.brief.lines import MAX_READ_CHARACTERS, Line

# In a smaller brief, a full list of what was left out would crowd out the entries themselves.
_ROOM_FOR_FULL_FOOTER = 2500
# However small the room, lines may be this long.
_MIN_LINE_LENGTH = 50
# A part's first line is cut to this if need be: half a line is better than no sign of the part.
_STUB_LENGTH = 25
# Spare room lengthens lines to these multiples of their usual length, one round for each.
# A part joins a round only if its share is at least as large as the multiple.
_GROWTH_ROUNDS = (1, 2, 4, 8)
_MOST_FOR_A_MAP = 1200


class Listing(NamedTuple):
    """How "Left out" describes a part's missing lines: their name, and the call that lists them."""

    noun: str
    call: str


@dataclass(frozen=True, slots=True)
class PartSpec:
    """What is fixed about a part of the brief, whatever the bank holds."""

    heading: str
    share: float
    # Where a line is cut, unless there is room to spare.
    line_length: int
    max_lines: int | None = None
    # A part without one is background, which "Left out" does not name.
    listing: Listing | None = None
    # Any lines after so many get only the room that the other parts leave.
    first_lines: int | None = None
    # A sentence below the heading, if the reader has the tools that it names.
    advice: str = ""


@dataclass(frozen=True, slots=True)
class Part:
    """A part of the brief, with the lines that it would like to show."""

    spec: PartSpec
    # The most important first. An iterator, so that only the lines that are shown get worded.
    lines: Iterator[Line]
    # How many things the part stands for, including those that `lines` does not offer.
    total: int

    @classmethod
    def from_lines(cls, spec: PartSpec, lines: Sequence[Line]) -> "Part":
        """Make a part from lines that are already worded."""
        return cls(spec, iter(lines[: spec.max_lines]), len(lines))


@dataclass(slots=True)
class _ShownLine:
    line: Line
    length: int


class _Section:
    """A part as it will be printed: the lines that it has been given room for so far."""

    def __init__(self, part: Part) -> None:
        self._part = part
        self._heading = f"\n## {part.spec.heading}\n"
        if advice := if_offered(part.spec.advice):
            self._heading += f"{advice}\n"
        self.spec = part.spec
        # A line did not fit, so no later one may take its place.
        self._is_full = False
        self.shown: list[_ShownLine] = []

    @property
    def left_out(self) -> int:
        """Return how many of the part's lines are not shown."""
        return self._part.total - len(self.shown)

    @property
    def has_cut_line(self) -> bool:
        """Say whether any line is shown without all of its text."""
        return any(len(shown.line.text) > shown.length for shown in self.shown)

    def add_line(self, free: int, length: int) -> int:
        """Show the next line if it fits in `free` characters. Return its cost, or else 0."""
        line = None if self._is_full else next(self._part.lines, None)
        if line is None:
            return 0
        lengths = [length, min(length, self.spec.line_length)]
        heading_cost = 0
        if not self.shown:
            lengths.append(_STUB_LENGTH)
            heading_cost = size(self._heading)
        for fitted in dict.fromkeys(lengths):
            cost = heading_cost + size(f"{line.render(fitted)}\n")
            if cost <= free:
                self.shown.append(_ShownLine(line, fitted))
                return cost
        self._is_full = True
        return 0

    def lengthen(self, length: int, free: int) -> int:
        """Let lines run to `length`, as far as `free` characters allow. Return the cost."""
        spent = 0
        for shown in self.shown:
            cost = size(shown.line.render(length)) - size(shown.line.render(shown.length))
            if spent + cost <= free:
                spent += cost
                shown.length = length
        return spent

    def render(self) -> str:
        """Return the heading and the lines, or nothing if no line was given room."""
        if not self.shown:
            return ""
        lines = (f"{shown.line.render(shown.length)}\n" for shown in self.shown)
        return self._heading + "".join(lines)


class _Turn(NamedTuple):
    """A section's place in the queue. The smallest goes first, compared field by field."""

    used_for_share: float
    negated_share: float
    position: int


def lay_out(title: str, parts: Sequence[Part], entry_ids: Set[str], room: int) -> str:
    """Return the brief's text, within `room` characters. `entry_ids` are the whole bank's."""
    sections = [_Section(part) for part in parts if part.total]

    def render(*, longest: bool = False) -> str:
        body = "".join(section.render() for section in sections)
        return f"{title}\n{body}{_write_footer(sections, entry_ids, room, longest=longest)}"

    def find_free_room() -> int:
        return room - size(render(longest=True))

    max_length = max(int(room * shares.LONGEST_LINE), _MIN_LINE_LENGTH)
    _deal_lines(sections, find_free_room(), max_length, is_first_round=True)
    listed = [section for section in sections if section.spec.listing]
    _deal_lines(listed, find_free_room(), max_length, is_first_round=False)
    _lengthen_lines(listed, find_free_room())
    unlisted = [section for section in sections if not section.spec.listing]
    background = [section for section in unlisted if section.spec.first_lines is not None]
    _fill_with_background(background, find_free_room())
    return render()


def _deal_lines(
    sections: Sequence[_Section], free: int, max_length: int, *, is_first_round: bool
) -> None:
    """Let the sections take turns to add a line, until none can."""
    queue: list[_Turn] = []
    for position, section in enumerate(sections):
        share = section.spec.share
        handicap = 0 if share >= shares.MAIN_PART else shares.MINOR_PART_HANDICAP
        heapq.heappush(queue, _Turn(handicap / share, -share, position))
    while queue:
        turn = heapq.heappop(queue)
        section = sections[turn.position]
        if is_first_round and len(section.shown) == section.spec.first_lines:
            continue
        if cost := section.add_line(free, min(section.spec.line_length, max_length)):
            free -= cost
            used_for_share = turn.used_for_share + cost / section.spec.share
            heapq.heappush(queue, turn._replace(used_for_share=used_for_share))


def _fill_with_background(sections: Sequence[_Section], free: int) -> None:
    """Show the rest of these sections. One that has shown nothing yet goes first, in short."""
    for section in sorted(sections, key=lambda section: bool(section.shown)):
        length = MAX_READ_CHARACTERS if section.shown else section.spec.line_length
        allowance = free if section.shown else min(free, _MOST_FOR_A_MAP)
        spent = section.lengthen(length, allowance)
        while cost := section.add_line(allowance - spent, length):
            spent += cost
        free -= spent


def _lengthen_lines(sections: Sequence[_Section], free: int) -> None:
    """Spend spare room on lines that were cut."""
    by_share = sorted(sections, key=lambda section: -section.spec.share)
    for multiple in _GROWTH_ROUNDS:
        for section in by_share:
            if multiple <= section.spec.share:
                free -= section.lengthen(section.spec.line_length * multiple, free)


def _write_footer(
    sections: Sequence[_Section], entry_ids: Set[str], room: int, *, longest: bool
) -> str:
    """Say what the brief leaves out, if anything, and how to get it.

    With `longest`, include whatever might still come to be true as lines are added.
    """
    shown_ids = {id for section in sections for shown in section.shown for id in shown.line.ids}
    has_others = not entry_ids <= shown_ids
    has_cut_line = any(section.has_cut_line for section in sections)
    if room < _ROOM_FOR_FULL_FOOTER:
        left_out = sum(section.left_out for section in sections if section.spec.first_lines != 0)
        return _write_short_footer(left_out, has_others=has_others or has_cut_line or longest)
    lines = []
    for section in sections:
        listing = section.spec.listing
        if listing and section.left_out:
            how = if_offered(f": {listing.call}")
            lines.append(f"{listing.noun} ({section.left_out:,} more){how}")
    if has_others:
        how = if_offered(": search_memory")
        count = len(entry_ids)
        lines.append(f"Finished, superseded and other entries (the bank has {count:,} in all){how}")
    if has_cut_line or longest:
        how = if_offered("get_memory with its [id]", "`memory-bank show ID`")
        lines.append(f"The rest of a line that is cut with …: {how}")
    if not lines:
        return ""
    return "\n## Left out\n" + "".join(f"- {line}\n" for line in lines)


def _write_short_footer(left_out: int, *, has_others: bool) -> str:
    if left_out:
        how = if_offered(", or use search_memory")
        return f"\nLeft out: {left_out:,} more; raise {if_offered('max_chars')}{how}.\n"
    if has_others:
        return f"\nLeft out: older notes{if_offered('; use search_memory')}.\n"
    return ""
