"""Save a draft's files all together, or take back those that were saved."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from memory_bank import limits
from memory_bank.errors import BankError, write_failure
from memory_bank.markdown import document
from memory_bank.markdown.entry import is_private
from memory_bank.storage import atomic, files, lock, recording
from memory_bank.storage.displaced import Displaced
from memory_bank.storage.draft import FileChange, Overtaken
from memory_bank.storage.files import FileStamp
from memory_bank.storage.journal import Journal


class Transaction:
    """The saving of one draft, while the bank's lock is held."""

    def __init__(self, journal: Journal, held: lock.Held) -> None:
        self._journal = journal
        self._held = held
        # Each file that a save has displaced, and the text that we took it to hold.
        self.displaced: dict[Displaced, document.Document] = {}

    def commit(self, changes: Sequence[FileChange]) -> recording.WriteRecords:
        """Save every change or none, and return the records that were made of it."""
        if not changes:
            return recording.WriteRecords([], [])
        for change in changes:
            if change.data and len(change.data) > limits.FILE:
                raise document.too_large(change.name)
        records = recording.describe_write(changes, self._journal.tree.folder)
        erasers: list[Callable[[], None]] = []
        saved: list[FileChange] = []
        try:
            for change in changes:
                atomic.check_writable(change.path)
            # The records come first, so that no kill can leave a write without them.
            for record in records.trashed:
                erasers.append(self._journal.trash.put(record).unlink)
            for private in (False, True):
                if part := [each for each in records.others if is_private(each.file) == private]:
                    erasers.append(self._journal.append(part))
            for change in changes:
                if not self._save(change):
                    raise Overtaken
                saved.append(change)
        except atomic.Unconfirmed:
            raise  # Its file may stay, so the files before it must too.
        except (OSError, Overtaken, BankError) as error:
            self._take_back(saved)
            for erase in erasers:
                with suppress(OSError):
                    erase()
            if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
                raise write_failure(error, change.name) from error
            raise
        return records

    def _save(self, change: FileChange) -> bool:
        old_data = change.before.data if change.before else None
        is_safe = partial(self._is_untouched, change)
        return self._exchange(change, change.old, old_data, change.data, is_safe)

    def _take_back(self, saved: Sequence[FileChange]) -> None:
        """Undo the saves, but stop at a file that somebody has saved since: it is theirs now."""
        for change in reversed(saved):
            old_data = change.before.data if change.before else None
            is_safe = partial(_is_as_we_saved_it, change)
            with suppress(OSError, BankError):
                if self._exchange(change, change.new, change.data, old_data, is_safe):
                    continue
            raise BankError(
                "io_error",
                f"The change stopped after {change.name} was written, and could not be taken back: "
                "another program saved that file, or the disk failed. Nothing is lost. "
                "Look at it before repeating the call.",
            )

    def _exchange(
        self,
        change: FileChange,
        expected: document.Document | None,
        old_data: bytes | None,
        new_data: bytes | None,
        is_safe: Callable[[], bool],
    ) -> bool:
        """Put `new_data` in the place of a file, or remove it, and keep what was there."""
        scratch = self._held.over(change.name).scratch
        place = Displaced.make(scratch, change.name, old_data or b"", new_data or b"")
        self.displaced[place] = expected or document.empty(change.name)
        if new_data is None:
            return atomic.remove(change.path, is_safe=is_safe, keep_old_at=place.path)
        return atomic.replace(
            change.path,
            new_data,
            scratch,
            is_safe=is_safe,
            mode=change.mode,
            keep_old_at=place.path,
        )

    def _is_untouched(self, change: FileChange) -> bool:
        """Say whether the file is still as the draft read it. Editors and git ignore our lock."""
        if not self._held.over(change.name).is_intact():
            return False
        current = files.read(change.path, change.path.name)
        if not change.before or not current:
            return change.before is current
        # The bytes catch a change within one tick of the clock, and the stamp one since this read.
        is_same_stamp = FileStamp.of(change.path.lstat()) == current.stamp
        return current.data == change.before.data and is_same_stamp


def _is_as_we_saved_it(change: FileChange) -> bool:
    current = files.read(change.path, change.path.name)
    if not current:
        return change.data is None
    return current.data == change.data
