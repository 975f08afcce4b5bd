"""Check a bank, and compact it: what `memory-bank doctor` does. The checks are in `upkeep`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Literal

from memory_bank import limits
from memory_bank.audience import if_offered
from memory_bank.errors import BankError
from memory_bank.markdown.document import Document
from memory_bank.memory import inputs
from memory_bank.memory.entries.catalog import Catalog, short_label
from memory_bank.memory.evidence.checker import Checker
from memory_bank.memory.own_documents import list_record_names
from memory_bank.memory.recovery import notice
from memory_bank.memory.scope import Scope, operation
from memory_bank.memory.upkeep import archiving, changed_since, checks, folding, stripped
from memory_bank.memory.upkeep.findings import CheckedBank, Finding
from memory_bank.storage.draft import Draft

Action = Literal["mend", "fold", "archive"]

# A greater age would lead to a date before the year 1.
_MOST_DAYS = 36_500


@dataclass(frozen=True, slots=True)
class CompactedEntry:
    """An entry that gets its bookkeeping back, is folded away, or goes to the archive."""

    action: Action
    id: str
    file: str
    label: str


@dataclass(frozen=True, slots=True)
class Compaction:
    """What compacting did, or if it was not `applied`, what it would do."""

    applied: bool
    entries: list[CompactedEntry]
    # The size of all but the archive, which is what a person or an assistant would read.
    bytes_before: int
    bytes_after: int
    trash_id: str = ""
    # What undoes it. Empty if nothing had to be written.
    write_id: str = ""

    def count_by_file(self) -> Counter[tuple[Action, str]]:
        """Count the entries for each action and file."""
        return Counter((entry.action, entry.file) for entry in self.entries)


@operation
def compact(
    scope: Scope, *, apply: bool = False, older_than_days: int = limits.DEFAULT_ARCHIVE_DAYS
) -> Compaction:
    """Mend bookkeeping, fold duplicates and archive old entries. Without `apply`, preview that."""
    _require_bank(scope)
    cutoff = datetime.now(scope.zone()) - timedelta(days=min(older_than_days, _MOST_DAYS))
    # Git is asked before the lock is taken.
    earlier = stripped.read_earlier(scope.bank.folder, scope.bank.refresh().documents)

    def plan(draft: Draft) -> Compaction:
        bytes_before = _measure(draft.documents())
        entries = [
            CompactedEntry("mend", entry.id, entry.file, short_label(entry))
            for entry in stripped.mend(draft, earlier)
        ]
        entries += [
            CompactedEntry("mend", repeat.entry.id, repeat.entry.file, short_label(repeat.entry))
            for repeat in draft.repeats
            if repeat.has_new_id and repeat.is_safe_to_settle and repeat.entry.has_written_id
        ]
        entries += [
            CompactedEntry("fold", entry.id, entry.file, short_label(entry))
            for entry in folding.fold(draft)
        ]
        entries += [
            CompactedEntry("archive", entry.id, entry.file, short_label(entry))
            for entry in archiving.archive(draft, cutoff)
        ]
        return Compaction(apply, entries, bytes_before, _measure(draft.documents()))

    if not apply:
        return scope.bank.preview(plan)
    written = scope.bank.change(plan)
    return replace(written.result, trash_id=written.trash_id, write_id=written.write_id)


@operation
def check(scope: Scope, *, since: str = "") -> list[Finding]:
    """Run every check, and return the findings with damage first.

    With `since`, which names a commit, keep only what the changes from there on have raised.
    """
    bank = open_bank(scope)
    inputs.check_text(inputs.NAME, since=since)
    if not since:
        return checks.run(bank)
    project = bank.checker.project
    project.base = changed_since.find_base(project, since)
    findings = checks.run(bank)
    return list(filter(changed_since.ChangedSince(project).raised, findings))


def open_bank(scope: Scope) -> CheckedBank:
    """Return the bank as it is now, ready for the checks."""
    _require_bank(scope)
    snapshot = scope.bank.refresh()
    list_losses = partial(notice.list_recent, scope.bank, Catalog(snapshot.documents))
    checker = Checker(scope.bank, snapshot, scope.read_code)
    list_names = cache(partial(list_record_names, scope))
    bank = scope.bank
    return CheckedBank(bank.location, bank.tree, snapshot, checker, list_losses, list_names)


def _require_bank(scope: Scope) -> None:
    if not scope.bank.tree.exists():
        # `git clean` takes a whole bank that was never committed.
        advice = notice.write_warnings(scope.bank, Catalog({}))
        advice = advice or [if_offered("initialize_memory_bank makes one.")]
        message = f"There is no memory bank at {scope.bank.folder}. {advice[0]}"
        raise BankError("not_found", message.strip())


def _measure(documents: Mapping[str, Document]) -> int:
    current = [document for document in documents.values() if not document.file.archived]
    return sum(len(document.source.encode()) for document in current)
