"""Work out the current focus, from the several ways in which banks record it."""

import re
from collections import defaultdict
from dataclasses import dataclass

from memory_bank.markdown import dates, vocabulary
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief.pool import EntryPool, is_marked_done, is_under_known_heading
from memory_bank.memory.entries.catalog import normalize_name

# A focus is out of date once the work has gone on for this long after it.
_SHELF_LIFE_SECONDS = 7 * 24 * 3600
# A log of focus lines is a history. Only the few just before the last may still hold.
_MAX_EARLIER = 2
# Entries under sub-headings of the focus are a report, and no focus, if there are more than this.
_MAX_NESTED = 6
# How far into a note to look for a label that says "Current Focus".
_LABEL_REACH = 300

# The "Current Focus" of a line that starts "**Current Focus:** the parser".
LEADING_LABEL = re.compile(r"^\W{0,4}([^:：\n]{2,40})[:：]", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Focus:
    """What the work is about at present."""

    # The most important first.
    entries: list[Entry]
    # The ids of those entries that a later one may have replaced.
    earlier_ids: set[str]
    # The entries that are current according to their heading, but were judged not to be.
    held_back: list[Entry]

    @property
    def doubted(self) -> int:
        """Count the focus entries that are held back."""
        return sum(entry.kind == "focus" for entry in self.held_back)


def find_focus(pool: EntryPool) -> Focus:
    """Choose the focus: keyed and latest lines, then undated ones, then a few earlier lines."""
    candidates = _list_candidates(pool)
    keyed, rivals = _split_keyed(pool, [entry for entry in candidates if entry.field("key")])
    unkeyed = [entry for entry in candidates if not entry.field("key")]
    log = pool.newest_first(entry for entry in unkeyed if entry.stamp)
    latest, earlier = _split_log(pool, log, keyed)
    earlier = rivals + earlier

    undated = [entry for entry in unkeyed if not entry.stamp]
    if log:
        # A line of the log whose date cannot be read cannot be shown to be the last.
        undated = [entry for entry in undated if not dates.split_leading_date(entry.content)]

    entries = sorted([*keyed, *latest], key=lambda entry: -pool.time_of(entry))
    entries += _choose_undated(pool, undated)
    entries += earlier
    chosen_ids = {entry.id for entry in entries}
    held_back = [entry for entry in candidates if entry.id not in chosen_ids]
    return Focus(entries, {entry.id for entry in earlier}, held_back)


def find_stale_date(pool: EntryPool, focus: Focus, recent: list[Entry]) -> str:
    """Return the last date in an undated focus's file, if `recent` work is much later than it."""
    if not focus.entries or not recent or focus.entries[0].stamp:
        return ""
    neighbours = pool.in_files(focus.entries[0].file)
    dated = pool.newest_first(entry for entry in neighbours if entry.stamp)
    if not dated or pool.time_of(recent[0]) - pool.time_of(dated[0]) <= _SHELF_LIFE_SECONDS:
        return ""
    assert dated[0].stamp
    return dated[0].stamp.moment.date().isoformat()


def _list_candidates(pool: EntryPool) -> list[Entry]:
    candidates = [
        entry
        for entry in pool.active("focus")
        if pool.is_current_work(entry) and not is_marked_done(entry)
    ]
    # Roo's habit is a dated line at the end of the file, with "Current Focus:" in its text.
    for entry in pool.in_files(*pool.context_files):
        if entry.stamp and entry.kind == "note" and entry.status == "active":
            labels = LEADING_LABEL.findall(entry.content[:_LABEL_REACH])
            if any(map(_means_focus, labels)):
                candidates.append(entry)
    return candidates


def _split_keyed(pool: EntryPool, keyed: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Return the latest value of each key, and the few before it that merged branches brought."""
    values_by_key: dict[str, list[Entry]] = defaultdict(list)
    for entry in pool.newest_first(keyed):
        values_by_key[normalize_name(entry.field("key"))].append(entry)
    latest = []
    earlier = []
    for newest, *older in values_by_key.values():
        latest.append(newest)
        earlier += older[:_MAX_EARLIER]
    return latest, earlier


def _split_log(
    pool: EntryPool, log: list[Entry], keyed: list[Entry]
) -> tuple[list[Entry], list[Entry]]:
    """Return the latest lines of a newest-first log, and the earlier ones that may still hold.

    Both are empty if a keyed focus is much newer than the whole log.
    """
    if not log:
        return [], []
    latest = log[:1]
    stamp = log[0].stamp
    if stamp and not stamp.has_time:
        # The lines of one day are one list.
        latest = [entry for entry in reversed(log) if entry.stamp == stamp]
    newest_time = max(map(pool.time_of, keyed + latest))
    fresh = [entry for entry in log if newest_time - pool.time_of(entry) < _SHELF_LIFE_SECONDS]
    if not fresh:
        return [], []
    return latest, fresh[len(latest) :][:_MAX_EARLIER]


def _choose_undated(pool: EntryPool, undated: list[Entry]) -> list[Entry]:
    """Put what stands directly under a focus heading before what is under its sub-headings."""
    headings = []
    direct = []
    nested = []
    for entry in sorted(undated, key=pool.file_rank):
        if _is_heading(pool, entry):
            if _is_last_heading(pool, entry):
                headings.append(entry)
        elif is_under_known_heading(entry):
            direct.append(entry)
        else:
            nested.append(entry)
    direct = headings + direct
    if direct and len(nested) > _MAX_NESTED:
        return direct
    return direct + nested


def _is_heading(pool: EntryPool, entry: Entry) -> bool:
    """Say whether an entry is a heading that reads like "Current Focus: the new parser"."""
    if not entry.title:
        return False
    return pool.documents[entry.file].recall_of(entry, _is_focus_heading)


def _is_focus_heading(document: Document, entry: Entry) -> bool:
    piece = document.piece_of(entry)
    return piece is not None and piece.is_focus_heading


def _is_last_heading(pool: EntryPool, heading: Entry) -> bool:
    """Say whether no such heading follows in its file, be that one resolved or not."""
    entries = reversed(pool.documents[heading.file].entries)
    return heading == next(entry for entry in entries if _is_heading(pool, entry))


def _means_focus(label: str) -> bool:
    role = vocabulary.role(label)
    return role is not None and role.kind == "focus"
