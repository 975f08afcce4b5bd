"""Gather the changes that one call makes to a bank's files, in memory."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from memory_bank.errors import BankError
from memory_bank.markdown import document
from memory_bank.markdown.document import Document
from memory_bank.markdown.encoding import conversion_advice
from memory_bank.markdown.repeats import Repeat
from memory_bank.storage import names
from memory_bank.storage.files import Contents
from memory_bank.storage.parsed_files import ParsedFiles, Snapshot
from memory_bank.storage.privacy import Privacy

# The seconds that an editor is given to finish a save.
EDITOR_PAUSE = 0.05
# The permissions of a new file, before the umask.
DEFAULT_MODE = 0o666


class Overtaken(Exception):
    """Another program changed a file first. We wrote nothing, so the call can start again."""


@dataclass(frozen=True)
class FileChange:
    """One file as a draft found it, and as the draft wants it."""

    name: str
    path: Path
    # These two are None if the file is new.
    before: Contents | None
    old: Document | None
    # None removes the file.
    new: Document | None
    # Why text is removed, for the trash. None for a change that only adds.
    reason: str | None = None
    # For a new file.
    mode: int = DEFAULT_MODE

    @cached_property
    def data(self) -> bytes | None:
        """Return the bytes to save, or None if the file is to be removed."""
        if not self.new:
            return None
        return self.new.source.encode()

    @property
    def has_effect(self) -> bool:
        """Say whether saving would create, remove or alter the file."""
        if self.old and self.new:
            return self.old.text != self.new.text
        return bool(self.old or self.new)


class Draft:
    """Changes to files, which `Bank.change` saves all together or not at all.

    Files are saved in the order in which they were first changed, and removed last, so that a kill
    in between may leave a copy but loses nothing.
    """

    def __init__(self, parsed_files: ParsedFiles) -> None:
        self.tree = parsed_files.tree
        self.folder = self.tree.folder
        self.privacy = Privacy(self.folder)
        self._parsed_files = parsed_files
        # The whole bank, once it has been asked for. A draft sweeps the folder at most once.
        self._snapshot: Snapshot | None = None
        self._spellings = names.Spellings()
        self._opened: dict[str, FileChange] = {}
        self._changed: dict[str, FileChange] = {}
        # What the guard is to let through: pairs of a source and a target, and texts by file.
        self._carried: set[tuple[str, str]] = set()
        self._vouched: dict[str, str] = {}

    @property
    def swept(self) -> Mapping[str, Document]:
        """Return the bank as it was before the draft, or nothing if no plan has asked for it."""
        return self._snapshot.as_written if self._snapshot else {}

    @property
    def repeats(self) -> Sequence[Repeat]:
        """Return the entries whose ids were repeated before the draft, once it has swept."""
        return self._snapshot.repeats if self._snapshot else ()

    def documents(self) -> dict[str, Document]:
        """Return every file of the bank, with the changes so far."""
        if self._snapshot is None:
            self._snapshot = self._parsed_files.refresh()
        documents = dict(self._snapshot.documents)
        for name, change in self._changed.items():
            if change.new:
                documents[name] = change.new
            else:
                documents.pop(name, None)
        return documents

    def has_seen_every_change(self) -> bool:
        """Say whether the draft has swept the bank, and no file has come, gone or changed since."""
        if self._snapshot is None:
            return False
        now = self._parsed_files.refresh().as_written
        return now.keys() == self.swept.keys() and all(
            now[name].source == old.source for name, old in self.swept.items()
        )

    def open(self, file_name: str) -> Document:
        """Return the file that a caller's name means, or an empty document if it would be new."""
        name = self.tree.target(file_name, self._spellings)
        return self._change_of(name).new or document.empty(name)

    def exists(self, name: str) -> bool:
        """Say whether the file would be there if the draft were saved now."""
        return self._change_of(name).new is not None

    def put(self, new: Document, reason: str | None = None, *, mode: int = 0) -> None:
        """Replace a file with `new`. With a `reason`, any text that it loses goes to the trash.

        `mode` is what the text had before. A new file gets it, and an existing one must not be
        open to more readers.
        """
        change = self._change_of(new.name)
        if mode and change.old and self.privacy.is_wider_than(new.name, mode):
            raise BankError(
                "unsafe_write",
                f"That text was in a file of mode {mode:o}, and more people can read {new.name}. "
                f"Nothing was changed. Run `chmod {mode:o}` on it, then try again.",
            )
        mode = self.privacy.narrow(new.name, mode or change.mode)
        self._changed[new.name] = replace(
            change, new=new, reason=change.reason or reason, mode=mode
        )

    def put_first(self, new: Document, reason: str, *, mode: int = 0) -> None:
        """Put a file, and save it before the others, since it receives what they will lose."""
        self.put(new, reason, mode=mode)
        self._changed = {new.name: self._changed[new.name]} | self._changed

    def save_last(self, name: str) -> None:
        """Save a changed file after those that have been changed so far."""
        self._changed[name] = self._changed.pop(name)

    def remove(self, name: str, reason: str) -> None:
        """Move a file to the trash."""
        change = self._change_of(name)
        if change.old and change.old.source.damage:
            raise BankError(
                "unsafe_write",
                f"{name} {change.old.source.damage}, so the trash could not keep it. "
                + conversion_advice(name),
            )
        self._changed[name] = replace(change, new=None, reason=reason)
        self.save_last(name)

    def changes(self) -> list[FileChange]:
        """Return the files that need saving, in order."""
        return [change for change in self._changed.values() if change.has_effect]

    def opened(self) -> list[FileChange]:
        """Return every file that was opened, changed or not."""
        return list((self._opened | self._changed).values())

    def can_carry(self, source: str, target: str) -> bool:
        """Say whether text may go from one file to another, which if new gets a mode to suit."""
        if self._change_of(target).old:
            return self.privacy.may_carry(source, target)
        return not self.privacy.is_more_private(source, target)

    def carry(self, source: str, target: str) -> None:
        """Prepare for text to go from one file to another on purpose, or raise if it may not."""
        if not self.can_carry(source, target):
            raise self.privacy.refusal(source, target)
        self._carried.add((source, target))
        change = self._change_of(target)
        if not change.old:
            self.privacy.pass_on_permissions(source, target)
            if change.new:
                self.put(change.new)  # Again, for its mode.

    def is_carried(self, source: str, target: str) -> bool:
        """Say whether `carry` has allowed text to go this way."""
        return (source, target) in self._carried

    def vouch_for(self, name: str, text: str) -> None:
        """Tell the guard that a file may have this text, as it is from no other file of the bank.

        That is so for what the remote has under its name, and for what the file itself once held.
        """
        self._vouched[name] = text

    def vouched_for(self, name: str) -> str:
        """Return what `vouch_for` was given for a file."""
        return self._vouched.get(name, "")

    def _change_of(self, name: str) -> FileChange:
        if name not in self._opened:
            self._opened[name] = self._read(name)
        return self._changed.get(name) or self._opened[name]

    def _read(self, name: str) -> FileChange:
        path = self.tree.path(name)
        before, old = self._parsed_files.open(name) or (None, None)
        if before and not before.data and not before.settled:
            # An editor that saves in place empties the file first. Give it time to fill it again.
            time.sleep(EDITOR_PAUSE)
        if name in self.swept:
            if not old or old.source != self.swept[name].source:
                raise Overtaken
            old = self.swept[name]
        return FileChange(name, path, before, old, new=old)
