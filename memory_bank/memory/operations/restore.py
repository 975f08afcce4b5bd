"""Undo a write, or bring back an entry that an editor or git has destroyed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

from memory_bank.errors import BankError, clip, nearest, quoted
from memory_bank.markdown.entry import PRIVATE_FOLDER, random_id
from memory_bank.memory import inputs
from memory_bank.memory.importing import matching
from memory_bank.memory.recovery import notice
from memory_bank.memory.recovery.losses import Loss, find_losses, with_companions
from memory_bank.memory.recovery.redo import Redo
from memory_bank.memory.recovery.undo import Undo
from memory_bank.memory.scope import Scope, operation
from memory_bank.sources.capture import candidates
from memory_bank.storage import git_folders, lock, private
from memory_bank.storage.draft import Draft
from memory_bank.storage.journal import Summary
from memory_bank.storage.trash import DISMISSED, RESTORED, Record


@operation
def list_losses(
    scope: Scope, *, only_recent: bool = False, whole_repository: bool = False
) -> list[Loss]:
    """Return the losses, oldest first: all of them, or only those that the brief mentions."""
    if only_recent:
        return notice.list_recent(scope.bank, scope.catalog())
    return notice.list_all(scope.bank, scope.catalog(), _list_writes(scope, whole_repository))


@operation
def find_loss(scope: Scope, id: str, *, whole_repository: bool = False) -> Loss | None:
    """Return what the files lack of an entry's writes, even if git or a reworded copy has it."""
    writes = [write for write in _list_writes(scope, whole_repository) if id in write.changed]
    losses = find_losses(writes, scope.catalog(), or_rewritten=True)
    return next((loss for loss in losses if loss.id == id), None)


@dataclass(frozen=True, slots=True)
class Undone:
    """What taking something back did."""

    # A sentence on each thing that happened.
    remarks: list[str]
    # Those of them that say why all is not as it was.
    cautions: list[str] = field(default_factory=list)
    # What undoes the undo. Empty if no file was changed.
    write_id: str = ""
    # The entries of that write which are there now.
    ids: list[str] = field(default_factory=list)
    # It took back an answer, which need not have changed a file. The last remark says which.
    is_of_answer: bool = False


@operation
def find_records(scope: Scope, id: str, *, whole_repository: bool = False) -> list[Record]:
    """Return the records of one write, named by its id or by that of an entry which it removed."""
    writes = scope.bank.journal.list_writes(whole_repository=whole_repository)
    writes = [write for write in writes if write.file]
    for write in reversed(writes):
        if id == write.id or id in write.entries:
            loaded = [other.load() for other in writes if other.id == write.id]
            if records := [record for record in loaded if record]:
                return records
    if entries := scope.catalog().with_id(id):
        raise BankError("not_found", f"{id} is in {entries[0].file}, and has lost nothing.")
    advice = (
        "memory-bank restore --all lists the trash of every bank and worktree in the repository."
    )
    if whole_repository:
        advice = "No bank or worktree in the repository has it."
    if near := nearest(id, list(dict.fromkeys(write.id for write in writes))):
        advice = f"Did you mean {quoted(near)}?"
    raise BankError("not_found", f'The trash has no "{clip(id)}". {advice}')


@operation
def undo(scope: Scope, write_id: str) -> list[str]:
    """Undo any write, and return a sentence on each thing that happened."""
    return take_back(scope, write_id).remarks


@operation
def take_back(scope: Scope, id: str, *, whole_repository: bool = False) -> Undone:
    """Undo a write, a dismissal, or a decision on candidates, which may have written nothing."""
    inputs.check_text(inputs.NAME, id=id)
    inputs.require(id=id)
    if is_dismissal(scope, id):
        _record(scope, f"{RESTORED} {id}")
        return Undone(["What had vanished is mentioned again."], is_of_answer=True)
    if not is_decision(scope, id):
        return _undo_records(scope, find_records(scope, id, whole_repository=whole_repository))
    undone = Undone([])
    if any(write.id == id for write in scope.bank.journal.list_writes()):
        undone = _undo_records(scope, find_records(scope, id))
    with candidates.changing(scope.bank.folder) as state:
        reopened = [candidate.id for candidate in state.reopen(id)]
    subject = "The candidate waits" if len(reopened) == 1 else f"{len(reopened)} candidates wait"
    remarks = [*undone.remarks, f"{subject} again."]
    return replace(undone, remarks=remarks, is_of_answer=bool(reopened))


def is_dismissal(scope: Scope, id: str) -> bool:
    """Say whether an id is one that `dismiss` has returned."""
    writes = scope.bank.journal.list_writes()
    return any(write.id == id and write.reason == DISMISSED for write in writes)


def is_decision(scope: Scope, id: str) -> bool:
    """Say whether an id is that of a decision on candidates, which can still be taken back."""
    with suppress(BankError):  # Damage to capture's file must not keep text in the trash.
        return id in candidates.load(scope.bank.folder).decisions
    return False


def _undo_records(scope: Scope, records: Sequence[Record]) -> Undone:
    if scope.bank.tree.select_withheld({to for record in records for to in record.moved.values()}):
        raise BankError("forbidden", "That write made text private, so only its owner can undo it.")
    writes = scope.bank.journal.list_writes()

    def plan(draft: Draft) -> Undone:
        undoing = Undo(draft, records, writes)
        return Undone(undoing.run(), undoing.cautions)

    written = scope.bank.change(plan)
    _remove_emptied_folders(scope, records)
    remarks = _mention_trash(written.result.remarks, written.trash_id)
    catalog = scope.catalog()
    ids = [id for record in records for id in record.changed if catalog.with_id(id)]
    return Undone(remarks, written.result.cautions, written.write_id, ids)


def _remove_emptied_folders(scope: Scope, records: Sequence[Record]) -> None:
    """Remove the empty folders of an undone import. Any other may be a person's own."""
    folders = {folder for record in records for folder in PurePosixPath(record.file).parents}
    for folder in sorted(map(str, folders), reverse=True):
        if folder.removeprefix(PRIVATE_FOLDER).partition("/")[0] == matching.FOLDER:
            with suppress(OSError, BankError):
                scope.bank.tree.path(folder).rmdir()


@operation
def bring_back(scope: Scope, losses: Sequence[Loss], *, whole_repository: bool = False) -> Undone:
    """Make the lost writes of some entries again."""
    writes = _list_writes(scope, whole_repository)
    losses = with_companions(losses, find_losses(writes, scope.catalog()))
    written = scope.bank.change(lambda draft: Redo(draft, writes).run(losses))
    remarks = _mention_trash(written.result, written.trash_id)
    return Undone(remarks, write_id=written.write_id, ids=[loss.id for loss in losses])


@operation
def dismiss(scope: Scope, losses: Sequence[Loss]) -> str:
    """Stop mentioning some losses, which can still be brought back. Return the id to undo it."""
    return _record(scope, DISMISSED, [loss.id for loss in losses])


def _record(scope: Scope, reason: str, entry_ids: Sequence[str] = ()) -> str:
    """Put something in the journal that changes no file, and return its id."""
    with lock.hold(scope.bank.folder):
        now = datetime.now(UTC).isoformat()
        record = Record(random_id(), now, reason=reason, entries=list(entry_ids))
        scope.bank.journal.append([record])
    return record.id


def _list_writes(scope: Scope, whole_repository: bool) -> list[Summary]:
    bank = scope.bank.folder
    writes = scope.bank.journal.list_writes(whole_repository=whole_repository)
    if not whole_repository:
        return writes
    # What a worktree that still exists has written is not lost just because this one lacks it.
    in_use = {
        state
        for other in git_folders.find_in_all_worktrees(bank)
        if other.is_dir()
        for state in private.folders(other)
    }.difference(private.folders(bank))
    return [write for write in writes if write.path.parent.parent not in in_use]


def _mention_trash(remarks: list[str], trash_id: str) -> list[str]:
    if trash_id:
        return [*remarks, f"The text that it replaced is in the trash as {trash_id}."]
    return remarks
