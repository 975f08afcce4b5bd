"""One bank: what its files say now, and the one way to change them."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from memory_bank import limits
from memory_bank.errors import BankError, write_failure
from memory_bank.markdown import changes, document, encoding
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import random_id
from memory_bank.search.index import Index
from memory_bank.store import atomic, files, lock, names
from memory_bank.store.files import Contents, FileStamp
from memory_bank.store.locate import Location
from memory_bank.store.trash import Record, Trash

T = TypeVar("T")

_ATTEMPTS = 10
_EDITOR_PAUSE = 0.05


@dataclass(frozen=True, slots=True)
class Snapshot:
    # Top-level names first, then nested ones. Includes the files that could not be read.
    names: list[str]
    documents: Mapping[str, Document]
    stamps: Mapping[str, FileStamp]
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class Edit(Generic[T]):
    """What a change returns: the new document, or None to write nothing, and the result for its caller."""

    document: Document | None
    result: T
    # Why text goes, for the trash. Only a change that cannot remove anything may set it to None.
    reason: str | None = "replaced"


class Written(NamedTuple, Generic[T]):
    result: T
    trashed: Record | None = None


class _Known(NamedTuple):
    document: Document
    # None until the stamp can be trusted to change with the file.
    stamp: FileStamp | None


class Bank:
    def __init__(self, location: Location) -> None:
        self.location = location
        self.folder = location.folder
        self.trash = Trash(self.folder)
        # The latest read of each file or section from its start: the version that it began on, and its next offset.
        self.pages: dict[tuple[str, str], tuple[str, int]] = {}
        # What the latest refresh could not read.
        self.skipped: list[str] = []
        self._known: dict[str, _Known] = {}
        self._known_lock = threading.RLock()
        self._index: Index | None = None
        self._index_lock = threading.Lock()

    def refresh(self) -> Snapshot:
        """The files as they are now. Only those whose stamps have changed are read again."""
        with self._known_lock:
            listing = files.sweep(self.folder)
            fresh = {}
            for name, stamp in listing.stamps.items():
                known = self._known.get(name)
                try:
                    if known and known.stamp == stamp:
                        fresh[name] = known
                    elif contents := files.read(self.folder / name, name):
                        fresh[name] = self._learn(name, contents)
                except BankError as error:
                    listing.warnings.append(error.message)
            listing.warnings.sort()
            self._known, self.skipped = dict(fresh), listing.warnings
        listed = sorted([*listing.stamps, *listing.aliases], key=lambda name: ("/" in name, name))
        documents = {name: fresh[name].document for name in listed if name in fresh}
        return Snapshot(listed, documents, listing.stamps, listing.warnings)

    @contextmanager
    def index(self) -> Iterator[Index]:
        """The index, up to date and for this thread alone. It is built on first use."""
        with self._index_lock:
            self._index = self._index or Index()
            self._index.update(self.refresh().documents)
            yield self._index

    def read(self, file_name: str) -> Document:
        name = names.resolve(self.folder, file_name)
        found = self._open(names.confine(self.folder, name))[1]
        if not found:
            raise names.missing(name, files.sweep(self.folder).stamps)
        return found

    def write(self, file_name: str, change: Callable[[Document, bool], Edit[T]]) -> Written[T]:
        """Apply `change` to the file as it is under the lock, and return once the result is on disk.

        `change` is given the document, an empty one if the file is new, and whether the file exists. It is called
        again if anything else touches the file meanwhile, so it must have no effect of its own.
        """
        self._target(file_name)  # A bad name is refused before the lock's folder is made.
        for attempt in range(_ATTEMPTS):
            time.sleep(_EDITOR_PAUSE * attempt / 2)
            try:
                with lock.hold(self.folder) as held:
                    if written := self._attempt(file_name, change, held):
                        return written
            except FileNotFoundError:
                continue  # A checkout or a clean removed a folder under us.
            except OSError as error:
                raise write_failure(error, file_name) from error
        raise BankError(
            "busy", f"Another program keeps changing {file_name}. Nothing was written. Try again.", retryable=True
        )

    def _attempt(
        self, file_name: str, change: Callable[[Document, bool], Edit[T]], held: lock.Held
    ) -> Written[T] | None:
        path = self._target(file_name)
        name = path.relative_to(self.folder).as_posix()
        before, old = self._open(path)
        if before and not before.data and not before.settled:
            # An editor that saves in place empties the file first. Give it time to fill it again.
            time.sleep(_EDITOR_PAUSE)
        edit = change(old or document.empty(name), old is not None)
        new = edit.document
        if not new or (old and new.text == old.text):
            return Written(edit.result)
        data = new.source.encode()
        if len(data) > limits.FILE:
            raise document.too_large(name)

        record = _record(old, new, edit.reason) if old and edit.reason else None
        with files.kept_open(path, before) as read_old:
            if not self._save(path, data, before, record, held):
                return None
            with self._known_lock:
                self._known[name] = _Known(new, None)
            # Our write is done, and must be acknowledged whatever becomes of the editor's.
            with suppress(OSError, BankError):
                if old and before and read_old() not in (b"", before.data):
                    self._rescue(old, read_old, held)
        return Written(edit.result, record)

    def _save(self, path: Path, data: bytes, before: Contents | None, record: Record | None, held: lock.Held) -> bool:
        trashed = self.trash.put(record) if record else None
        try:
            is_saved = atomic.replace(
                path, data, held.scratch, is_safe=lambda: held.is_intact() and _is_as(path, before)
            )
        except OSError:
            _discard(trashed)
            raise
        if not is_saved:
            _discard(trashed)
        return is_saved

    def _rescue(self, old: Document, read_old: Callable[[], bytes], held: lock.Held) -> None:
        """An editor had the file open across our rename, and saved into the copy that we unlinked. Merge that in."""
        time.sleep(_EDITOR_PAUSE)
        theirs = encoding.decode(read_old())
        if theirs.damage or not theirs.text:
            return

        def merge(current: Document, exists: bool) -> Edit[None]:
            text = changes.carry_over(current.text, old.text, theirs.text)
            return Edit(current.splice(0, len(current.text), text), None, "merged an editor's save")

        for _ in range(_ATTEMPTS):
            if self._attempt(old.name, merge, held):
                return

    def _target(self, file_name: str) -> Path:
        name = names.resolve(self.folder, file_name)
        path = names.confine(self.folder, name)
        if not os.path.lexists(path):
            names.check_new(name, file_name)
        return path

    def _open(self, path: Path) -> tuple[Contents | None, Document | None]:
        name = path.relative_to(self.folder).as_posix()
        with self._known_lock:
            contents = files.read(path, name)
            return contents, self._learn(name, contents).document if contents else None

    def _learn(self, name: str, contents: Contents) -> _Known:
        source = encoding.decode(contents.data)
        previous = self._known[name].document if name in self._known else None
        parsed = previous if previous and previous.source == source else document.parse(name, source, previous)
        known = self._known[name] = _Known(parsed, contents.stamp if contents.settled else None)
        return known


def _is_as(path: Path, before: Contents | None) -> bool:
    """Editors and git ignore our lock. The bytes catch a change within one tick, and the stamp one since the read."""
    now = files.read(path, path.name)
    if not (before and now):
        return before is now
    return now.data == before.data and FileStamp.of(path.stat()) == now.stamp


def _record(old: Document, new: Document, reason: str) -> Record | None:
    change = changes.difference(old.text, new.text)
    if not change:
        return None
    kept = {entry.field("req") for entry in new.entries}
    requests = {
        entry.field("req"): {"id": entry.id, "file": entry.file, "section": entry.section}
        for entry in old.entries
        if entry.field("req") and entry.field("req") not in kept
    }
    return Record(random_id(), datetime.now(UTC).isoformat(), old.name, reason, *change, requests)


def _discard(record: Path | None) -> None:
    if record:
        with suppress(OSError):
            record.unlink()
