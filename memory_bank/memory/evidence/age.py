"""Advice on focus lines and open tasks that are old. Age alone puts nothing in doubt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from memory_bank.errors import BankError
from memory_bank.git import commits
from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.evidence.case import Case, Found
from memory_bank.memory.evidence.doubt import Doubt, find_confirmed_day
from memory_bank.storage.run_git import Repository


class _Limit(NamedTuple):
    """When an entry of one kind is old, and the words for saying so."""

    most_days: int
    state: str
    action: str


_LIMITS = {
    "focus": _Limit(most_days=30, state="in focus", action="Resolve or replace"),
    "task": _Limit(most_days=90, state="open", action="Finish, drop or pin"),
}
# The kind of entry that each reason is about.
REASONS = {f"stale_{kind}": kind for kind in _LIMITS}


def find_old(case: Case) -> Found:
    """Point out the focus lines and open tasks that are old and not pinned."""
    for entry, days in _measure_ages(case):
        limit = _LIMITS[entry.kind]
        if days > limit.most_days:
            evidence = f'"{short_label(entry)}" has been {limit.state} for {days} days.'
            yield entry, Doubt(f"stale_{entry.kind}", evidence, str(days), f"{limit.action} it.")


def sum_up(doubts: Sequence[Doubt]) -> Doubt:
    """Put in one what `find_old` says of several entries of one kind."""
    reason = doubts[0].reason
    limit = _LIMITS[REASONS[reason]]
    youngest = min(int(doubt.subject) for doubt in doubts)
    evidence = f"{len(doubts)} entries have been {limit.state} for {youngest} days or more."
    return Doubt(reason, evidence, "", f"{limit.action} them.")


def get_shelf_life(kind: str) -> int:
    """Return for how many days an open entry stays fresh. A question keeps as well as a task."""
    return _LIMITS.get(kind, _LIMITS["task"]).most_days


def _measure_ages(case: Case) -> Iterator[tuple[Entry, int]]:
    """Yield each entry that can go stale, with the days since it was written or confirmed."""
    entries = list(filter(_can_go_stale, case.entries))
    # An undated entry is at least as old as the last change to its file.
    last_changes = _find_last_changes(case, {entry.file for entry in entries if not entry.stamp})
    for entry in entries:
        written = entry.stamp.at(case.project.zone) if entry.stamp else last_changes[entry.file]
        yield entry, (datetime.now(UTC) - (find_confirmed_day(entry) or written)).days


def _can_go_stale(entry: Entry) -> bool:
    is_ongoing = entry.kind == "focus" or (entry.kind == "task" and entry.is_open)
    return is_ongoing and not entry.pinned


def _find_last_changes(case: Case, names: set[str]) -> dict[str, datetime]:
    """Return when each file last changed. Prefer git's answer, as a checkout resets the disk's."""
    times = {
        name: datetime.fromtimestamp(max(case.snapshot.stamps[name].modified / 1e9, 0), UTC)
        for name in names
    }
    if names:
        with suppress(BankError):
            times |= commits.find_last_changes(Repository.of(case.project.bank_folder), names)
    return times
