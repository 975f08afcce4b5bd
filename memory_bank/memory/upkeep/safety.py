"""Checks that nothing has been lost, and that a failing merge could lose nothing."""

from collections.abc import Iterator
from contextlib import suppress

from memory_bank.errors import BankError
from memory_bank.git import driver, stash
from memory_bank.markdown.entry import PRIVATE_FOLDER
from memory_bank.memory.recovery import notice
from memory_bank.memory.upkeep.findings import CheckedBank, Finding
from memory_bank.storage import private_notes
from memory_bank.storage.run_git import Repository


def check_vanished_entries(bank: CheckedBank) -> Iterator[Finding]:
    """Report in one finding the uncommitted entries that an editor or git has lately destroyed."""
    if losses := bank.list_losses():
        yield Finding("vanished", losses[-1].latest.file, 1, notice.describe(losses), notice.REMEDY)


def check_stashed_files(bank: CheckedBank) -> Iterator[Finding]:
    """Report each file whose stashed entries git cannot bring back."""
    for note in stash.find_blocked(bank.location.folder, bank.snapshot.documents):
        yield Finding("stashed", note.name, 1, stash.describe(note), stash.REMEDY)


def check_stranded_notes(bank: CheckedBank) -> Iterator[Finding]:
    """Report private notes whose bank has gone, as when a pull has renamed it."""
    if not bank.tree.has_private:
        return
    for folder in private_notes.list_stranded(bank.location.folder):
        problem = f"{folder} has private notes for a bank that is no longer at that path."
        remedy = f"If that is this bank, move them to {bank.tree.find_private_folder()}."
        yield Finding("stranded", PRIVATE_FOLDER, 1, problem, remedy)


def check_driver_fallback(bank: CheckedBank) -> Iterator[Finding]:
    """Report a merge driver that is registered without git's own merge to fall back on."""
    with suppress(BankError):  # A bank need not be in a repository.
        if driver.lacks_fallback(Repository.of(bank.location.folder)):
            problem = "If the merge driver cannot start, git will leave out the other side."
            remedy = "Run `memory-bank setup git` again."
            yield Finding("merge_driver", driver.ATTRIBUTES, 1, problem, remedy)
