"""One bank: what its files say now, and the one way to change them."""

import gc
import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from memory_bank.errors import BankError, Problem, write_failure
from memory_bank.markdown import changes as text_changes
from memory_bank.markdown import encoding
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import is_private
from memory_bank.markdown.repeats import Repeat
from memory_bank.search.searchable import Indexes, Searchable
from memory_bank.search.storing import IndexStore
from memory_bank.storage import displaced, guard, lock, names, private_notes
from memory_bank.storage.displaced import Displaced
from memory_bank.storage.draft import EDITOR_PAUSE, Draft, Overtaken
from memory_bank.storage.journal import Journal
from memory_bank.storage.locate import Location
from memory_bank.storage.parsed_files import ParsedFiles, Snapshot
from memory_bank.storage.transaction import Transaction
from memory_bank.storage.trash import EDITORS_SAVE, Record
from memory_bank.storage.tree import Tree

T = TypeVar("T")

_ATTEMPTS = 10
# A file with fewer entries is parsed in no time when it is first edited.
_LONG_FILE_ENTRIES = 100


class Written(NamedTuple, Generic[T]):
    """What a plan returned, and the trash's record if the write removed any text."""

    result: T
    trashed: Record | None = None
    # The journal's id for the write, by which it can be undone. Empty if nothing was written.
    write_id: str = ""

    @property
    def trash_id(self) -> str:
        """Return the id that `memory-bank restore` takes, or "" if nothing was removed."""
        return self.trashed.id if self.trashed else ""


class Bank:
    """A memory-bank/ folder, with its parsed files, its search index and its trash."""

    def __init__(self, location: Location, *, has_private: bool = True) -> None:
        """Without `has_private`, no file, record or index here holds anything that is private."""
        self.location = location
        self.folder = location.folder
        self.tree = Tree(self.folder) if has_private else Tree.for_others(self.folder)
        self.journal = Journal(self.tree)
        self.trash = self.journal.trash
        self.indexes = Indexes()
        self._index_store = IndexStore(self.tree, self.indexes)
        self._parsed_files = ParsedFiles(self.tree, self._index_store.restore)

    @property
    def skipped(self) -> list[Problem]:
        """Return what the latest refresh could not read."""
        return self._parsed_files.skipped

    @property
    def repeats(self) -> Sequence[Repeat]:
        """Return the entries whose ids the latest refresh found more than once."""
        return self._parsed_files.repeats

    def refresh(self) -> Snapshot:
        """Return the files as they are now. Only those that have changed are read again."""
        return self._parsed_files.refresh()

    def searchable(self, documents: Mapping[str, Document] | None = None) -> Searchable:
        """Make the files ready for a search. Pass `documents` if they have just been read."""
        if documents is None:
            documents = self.refresh().documents
        return Searchable(self.indexes, documents)

    def store_index(self) -> None:
        """Bring the index in the user's cache up to date, for other processes, if that can be."""
        self._index_store.store(self.refresh())

    @contextmanager
    def for_one_command(self) -> Iterator[None]:
        """Suit the index to a process that answers once and ends, and then store it."""
        self._index_store.owns_process = True
        try:
            yield
        except SystemExit:
            self._end_command()
            raise
        self._end_command()

    def for_a_server(self) -> AbstractContextManager[None]:
        """Suit the bank to a server, which must call `catch_up` whenever the files are quiet."""
        self._index_store.owns_process = True
        return self._parsed_files.following_changes()

    def catch_up(self) -> None:
        """Do what no request should wait for: store the index, and finish loading a stored one."""
        self.store_index()
        snapshot = self.refresh()
        with self.searchable(snapshot.documents).index() as index:
            index.move_into_memory()
        for document in snapshot.as_written.values():
            if len(document.entries) >= _LONG_FILE_ENTRIES:
                _ = document.structure

    def discard_stored_index(self) -> None:
        """Remove the index from the user's cache, and with it any text that has been deleted."""
        self._index_store.discard()

    def read(self, file_name: str) -> Document:
        """Return the one file that a caller's name means, without reading the others."""
        name = self.tree.resolve(file_name)
        opened = self._parsed_files.open(self.tree.confine(name))
        if not opened:
            raise names.not_found_error(name, self.tree.sweep().stamps)
        _, document = opened
        return document

    def change(self, plan: Callable[[Draft], T]) -> Written[T]:
        """Run `plan` on a draft of the files, under the lock, and return once it is on disk.

        `plan` is called again if another program touches those files meanwhile, so it must have no
        effect outside its draft.
        """
        if not os.path.lexists(self.folder / names.LOCAL):
            # Taking the lock creates its folder. A call that is refused, or has nothing to write,
            # must not leave that behind, so the first write to a bank is tried without the lock.
            draft = Draft(self._parsed_files)
            with suppress(Overtaken):
                result = plan(draft)
                if not draft.changes():
                    return Written(result)
        for attempt in range(_ATTEMPTS):
            time.sleep(EDITOR_PAUSE * attempt / 2)
            try:
                with lock.hold(self.folder) as held:
                    self._rescue_left_overs(held.scratch, held)
                    return self._attempt(plan, held)
            except (Overtaken, FileNotFoundError):
                continue  # An editor saved, or a checkout or a clean removed a folder under us.
            except OSError as error:
                raise write_failure(error, "the bank") from error
        raise _busy_error()

    def preview(self, plan: Callable[[Draft], T]) -> T:
        """Run `plan` on a draft, and save nothing."""
        for _ in range(_ATTEMPTS):
            with suppress(Overtaken):
                draft = Draft(self._parsed_files)
                result = plan(draft)
                guard.check(draft)
                return result
        raise _busy_error()

    def _end_command(self) -> None:
        self.store_index()
        gc.freeze()  # Or Python would go through every entry once more on its way out.

    def _attempt(self, plan: Callable[[Draft], T], held: lock.Held) -> Written[T]:
        draft = Draft(self._parsed_files)
        result = plan(draft)
        guard.check(draft)
        if held.private or not any(is_private(change.name) for change in draft.changes()):
            return self._commit(draft, result, held)
        # Other worktrees write to these too, and may have done so before we have their lock.
        with private_notes.hold(self.tree.find_private_folder()) as private:
            held = replace(held, private=private)
            private_notes.remember_origin(self.folder, held.scratch)
            self._rescue_left_overs(private.scratch, held)
            if draft.has_seen_every_change():
                return self._commit(draft, result, held)
            return self._attempt(plan, held)

    def _commit(self, draft: Draft, result: T, held: lock.Held) -> Written[T]:
        changes = draft.changes()
        transaction = Transaction(self.journal, held)
        try:
            records = transaction.commit(changes)
            for change in changes:
                if change.new and change.data is not None:
                    self._parsed_files.remember(change.new, change.data)
        finally:
            for place, expected in transaction.displaced.items():
                self._rescue(place, expected, held)
        return Written(result, next(iter(records.trashed), None), records.id)

    def _rescue_left_overs(self, scratch: Path, held: lock.Held) -> None:
        """Deal with the displaced files that a killed write has left, or a very slow editor."""
        for left_over in displaced.list_all(scratch):
            self._rescue(left_over, None, held)

    def _rescue(self, place: Displaced, expected: Document | None, held: lock.Held) -> None:
        """Merge in whatever another program had saved in a file that a write of ours displaced.

        A failure here must not fail that write. The file then stays, for the next write to try.
        """
        with suppress(OSError, BankError):
            data = place.take_save()
            if data is None:
                return
            saved = encoding.decode(data)
            name = expected.name if expected else place.find_note(self.tree.sweep().stamps)
            if not name or saved.damage:
                self.trash.keep_bytes(data)
                place.delete()
                return
            for _ in range(_ATTEMPTS):
                with suppress(Overtaken):
                    self._attempt(partial(_merge_save, name, expected, saved.text), held)
                    place.delete()
                    return


def _merge_save(name: str, base: Document | None, saved_text: str, draft: Draft) -> None:
    """Make the edit that turned `base` into `saved_text`. With no base, remove nothing."""
    current = draft.open(name)
    if not saved_text:
        return  # The editor had emptied the file, and was stopped before it could fill it again.
    if base and draft.exists(name):
        base_text = base.text
    else:
        base_text = text_changes.find_common_lines(current.text, saved_text)
    text = text_changes.carry_over(current.text, base_text, saved_text)
    draft.put(current.splice(0, len(current.text), text), EDITORS_SAVE)


def _busy_error() -> BankError:
    return BankError(
        "busy",
        "Another program keeps changing the bank. Nothing was written. Try again.",
        retryable=True,
    )
