"""Find what a write changed, in lines, and take it back.

A change is stored as one run of lines, before and after, with a few unchanged lines round it. To
revert it, that run is looked for in the file as it is now. If somebody has edited the run since,
it is undone hunk by hunk, in such a way that no later text is lost.

Lines are always compared without their line ends.
"""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from typing import NamedTuple

from memory_bank.markdown import lines

_CONTEXT_LINES = 3
# How many characters are compared at a time.
_STRIDE = 4096


class Change(NamedTuple):
    """The lines that differ, with a few unchanged ones on both sides to find the place again."""

    # Where both texts start in the file, counted from 0.
    line: int
    before: str
    after: str

    @property
    def lost_lines(self) -> list[str]:
        """Return the lines with text that the write took away, as opposed to moved."""
        before = Counter(_strip_ends(lines.split(self.before)))
        after = Counter(_strip_ends(lines.split(self.after)))
        return [line for line in (before - after).elements() if line.strip()]


def difference(old: str, new: str) -> Change:
    """Return the change that turns `old` into `new`."""
    # Every write needs this, and splitting all of a long log would add half to an append's time.
    start, end = _find_far_ends(old, new)
    above = old[:start]
    before = lines.split(old[start : len(old) - end])
    after = lines.split(new[start : len(new) - end])
    head, tail = _count_common_ends(before, after)
    head = max(head - _CONTEXT_LINES, 0)
    tail = max(tail - _CONTEXT_LINES, 0)
    return Change(
        line=lines.to_lf(above).count("\n") + head,
        before="".join(before[head : len(before) - tail]),
        after="".join(after[head : len(after) - tail]),
    )


def only_adds(old: str, new: str) -> bool:
    """Tell whether `new` only adds lines in one place, so that there is nothing to bring back."""
    before = lines.split(old)
    head, tail = _count_common_ends(before, lines.split(new))
    return head + tail == len(before)


def find_written_lines(old: str, new: str) -> list[int]:
    """Return the numbers of the lines in `new` that were written, as opposed to kept or moved."""
    before = lines.split(old)
    after = lines.split(new)
    head, tail = _count_common_ends(before, after)
    unclaimed = Counter(_strip_ends(before[head : len(before) - tail]))
    written = []
    for number in range(head, len(after) - tail):
        line = _strip_end(after[number])
        if unclaimed[line]:
            unclaimed[line] -= 1
        else:
            written.append(number)
    return written


def with_line_ends(old: str, new: str, default: str) -> str:
    """Return `new` with each line ending as it did in `old`, and new lines ending in `default`."""
    before = lines.split(old)
    after = lines.split(new)
    head, tail = _count_common_ends(before, after)
    # In the part that changed, a line may have moved, so it is found by its text.
    ends_by_text: dict[str, deque[str]] = defaultdict(deque)
    for line in before[head : len(before) - tail]:
        ends_by_text[_strip_end(line)].append(_get_end(line))

    old_ends = [_get_end(line) for line in before[:head]]
    for line in after[head : len(after) - tail]:
        ends = ends_by_text.get(_strip_end(line))
        old_ends.append(ends.popleft() if ends else "")
    old_ends += [_get_end(line) for line in before[len(before) - tail :]]

    ended = [_replace_end(line, end or default) for line, end in zip(after, old_ends, strict=True)]
    return _join(ended, default)


def revert(text: str, change: Change) -> str:
    """Undo a change in a file that may have been edited since. Lines written since are kept."""
    current = lines.split(text)
    before = lines.split(change.before)
    after = lines.split(change.after)
    if _has_other_line_ends(current, after):
        # A checkout has converted the file since.
        before = [_replace_end(line, _get_end(current[0])) for line in before]

    start = _find_run(current, after, near=change.line)
    has_old_lines = _find_run(current, before, near=change.line) is not None
    # If both runs are there, one lies within the other, and the longer shows the file's state.
    if has_old_lines and (start is None or len(before) > len(after)):
        return text
    if start is None:
        reverted = _apply_hunks(current, source=after, target=before)
    else:
        reverted = [*current[:start], *before, *current[start + len(after) :]]
    return _join(reverted, lines.line_end(text))


def is_intact(text: str, change: Change) -> bool:
    """Tell whether the lines that a change wrote are as it left them, so that `revert` is exact."""
    return _find_run(lines.split(text), lines.split(change.after), near=change.line) is not None


def carry_over(text: str, base: str, theirs: str) -> str:
    """Make in `text` the edit that turned `base` into `theirs`."""
    edited = _apply_hunks(lines.split(text), source=lines.split(base), target=lines.split(theirs))
    return _join(edited, lines.line_end(text))


def find_common_lines(one: str, other: str) -> str:
    """Return the lines that two texts share, in order: a base from which both only add."""
    own_lines = lines.split(one)
    return "".join(own_lines[index] for index in pair_lines(own_lines, lines.split(other)))


def _apply_hunks(current: list[str], source: list[str], target: list[str]) -> list[str]:
    """Make in `current` the edits that turn `source` into `target`.

    A hunk is what lies between two lines that `source` and `target` share. Its source lines are
    removed from `current`, and its target lines are put in their place.
    """
    in_current = pair_lines(source, current)
    removed: set[int] = set()
    inserted_above: dict[int, list[str]] = defaultdict(list)
    # Where in `current` the next hunk starts.
    position = min(in_current.values(), default=len(current))
    source_start = target_start = 0
    shared_lines = [*pair_lines(source, target).items(), (len(source), len(target))]
    for source_end, target_end in shared_lines:
        hunk = range(source_start, source_end)
        replacement = target[target_start:target_end]
        still_there = [in_current[line] for line in hunk if line in in_current]

        # If the hunk's lines are all gone, somebody may have made the same edit already.
        nearby_start = position if source_start else 0
        nearby_end = in_current.get(source_end, position + len(replacement) + _CONTEXT_LINES)
        if still_there or _find_run(current[nearby_start:nearby_end], replacement) is None:
            inserted_above[position] += replacement
        # If somebody has edited the hunk since, it is their text now, and stays as well.
        if len(still_there) == len(hunk):
            removed.update(still_there)

        if source_end in in_current:
            position = in_current[source_end] + 1
        elif still_there:
            position = still_there[-1] + 1
        source_start = source_end + 1
        target_start = target_end + 1

    result = []
    for number, line in enumerate(current):
        result += inserted_above.get(number, [])
        if number not in removed:
            result.append(line)
    return result + inserted_above[len(current)]


def pair_lines(left: list[str], right: list[str]) -> dict[int, int]:
    """Map the index of each line in `left` to that of the same line in `right`, keeping the order.

    This is a patience diff: lines that each side has once serve as anchors, and then the equal
    lines next to each anchor are paired too. difflib can take quadratic time, which is too long to
    hold the bank's lock.
    """
    left = _strip_ends(left)
    right = _strip_ends(right)
    pairs = {}
    left_start = right_start = 0
    for left_end, right_end in [*_find_anchors(left, right), (len(left), len(right))]:
        head, tail = _count_common_ends(left[left_start:left_end], right[right_start:right_end])
        for offset in range(head):
            pairs[left_start + offset] = right_start + offset
        for offset in range(-tail, 0):
            pairs[left_end + offset] = right_end + offset
        if left_end < len(left):
            pairs[left_end] = right_end
        left_start = left_end + 1
        right_start = right_end + 1
    return pairs


def _find_anchors(left: list[str], right: list[str]) -> list[tuple[int, int]]:
    """Return the longest series of lines that each side has once, and in the same order."""
    left_counts = Counter(left)
    right_counts = Counter(right)
    right_indexes = {line: index for index, line in enumerate(right)}
    in_right = {
        index: right_indexes[line]
        for index, line in enumerate(left)
        if left_counts[line] == right_counts[line] == 1 and line.strip()
    }
    # `last_lines[n]` ends the series of n + 1 lines that ends soonest in `right`.
    last_lines: list[int] = []
    previous: dict[int, int] = {}
    for index, right_index in in_right.items():
        length = bisect_left(last_lines, right_index, key=in_right.__getitem__)
        if length:
            previous[index] = last_lines[length - 1]
        last_lines[length : length + 1] = [index]

    series = last_lines[-1:]
    while series and series[-1] in previous:
        series.append(previous[series[-1]])
    return [(index, in_right[index]) for index in reversed(series)]


def _find_run(text: list[str], run: list[str], near: int = 0) -> int | None:
    """Return where a run of lines starts in a text. Of several places, take the nearest."""
    if not run:
        return 0
    text = _strip_ends(text)
    run = _strip_ends(run)
    starts = [
        start
        for start, line in enumerate(text)
        if line == run[0] and text[start : start + len(run)] == run
    ]
    return min(starts, key=lambda start: abs(start - near), default=None)


def _find_far_ends(old: str, new: str) -> tuple[int, int]:
    """Measure the whole lines at the start and the end that two texts share, beyond any context."""
    shortest = min(len(old), len(new))
    start = shared_end = 0
    while start + _STRIDE <= shortest and new.startswith(old[start : start + _STRIDE], start):
        start += _STRIDE
    # The two must not meet, or a run of equal lines would be counted for both.
    while start + shared_end + 2 * _STRIDE <= shortest:
        part = slice(-shared_end - _STRIDE, -shared_end or None)
        if old[part] != new[part]:
            break
        shared_end += _STRIDE
    end = len(old) - shared_end
    # More than the context, since the line with the difference is partly shared too.
    for _ in range(_CONTEXT_LINES + 2):
        start = old.rfind("\n", 0, max(start - 1, 0)) + 1
        end = old.find("\n", end) + 1 or len(old)
    return start, len(old) - end


def _count_common_ends(before: list[str], after: list[str]) -> tuple[int, int]:
    """Count the lines that two texts share at the start, and then at the end of what is left."""
    shortest = min(len(before), len(after))
    head = 0
    while head < shortest and _strip_end(before[head]) == _strip_end(after[head]):
        head += 1
    tail = 0
    while head + tail < shortest and _strip_end(before[-1 - tail]) == _strip_end(after[-1 - tail]):
        tail += 1
    return head, tail


def _has_other_line_ends(current: list[str], earlier: list[str]) -> bool:
    """Tell whether a file now has line ends, and none of the kinds that it had earlier."""
    if not (current and earlier and _get_end(current[0])):
        return False
    return set(map(_get_end, current)).isdisjoint(map(_get_end, earlier))


def _join(text: list[str], default_end: str) -> str:
    """Join lines, giving a line end to each that lacks one, except the last."""
    ended = [line if _get_end(line) else line + default_end for line in text[:-1]]
    return lines.join(ended + text[-1:])


def _replace_end(line: str, end: str) -> str:
    """Give a line another line end. A last line that has none is left as it is."""
    if not _get_end(line):
        return line
    return _strip_end(line) + end


def _strip_ends(text: list[str]) -> list[str]:
    return [_strip_end(line) for line in text]


def _strip_end(line: str) -> str:
    return line.rstrip("\r\n")


def _get_end(line: str) -> str:
    return line[len(_strip_end(line)) :]
