"""Keep a bank's files parsed, and read again only those that have changed."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from memory_bank.errors import BankError, Problem
from memory_bank.markdown import document, encoding, repeats
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import is_private
from memory_bank.markdown.repeats import Repeat
from memory_bank.storage import files
from memory_bank.storage.change_queue import ChangeQueue
from memory_bank.storage.files import Contents, FileStamp, Listing
from memory_bank.storage.tree import Tree, join, leave_out

# Files that an earlier process parsed, each with its stamp if that had settled.
Recalled = Mapping[str, tuple[Document, FileStamp | None]]


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A bank's files at one moment."""

    # Top-level names first, then nested ones. Includes the files that could not be read.
    names: list[str]
    # Here each id stands for one entry, even if a merge or a person has repeated it.
    documents: Mapping[str, Document]
    stamps: Mapping[str, FileStamp]
    skipped: list[Problem]
    # The same files with every copy of an entry: for editing, and for comparing with git's.
    as_written: Mapping[str, Document] = field(default_factory=dict)
    repeats: Sequence[Repeat] = ()
    # Each file as it reads alone, whatever ids the others have.
    parsed: Mapping[str, Document] = field(default_factory=dict)
    # Each stamp that is sure to mean its file as it is here, or as too large to be.
    settled: Mapping[str, FileStamp] = field(default_factory=dict)

    @property
    def shared(self) -> dict[str, Document]:
        """Return `as_written` without the private notes, of which git has no version."""
        return {name: file for name, file in self.as_written.items() if not is_private(name)}


@dataclass(frozen=True, slots=True)
class _CachedFile:
    document: Document
    # None while the file is so new that it could change again and keep its stamp.
    stamp: FileStamp | None
    # Kept while there is no stamp, so that reading the file again costs only a comparison.
    data: bytes | None = None


@dataclass(frozen=True, slots=True)
class _Reading:
    """Some files as each was parsed alone, and what they mean together. See `Snapshot`."""

    parsed: dict[str, Document]
    documents: dict[str, Document]
    as_written: dict[str, Document]
    repeats: list[Repeat]


class _Swept(NamedTuple):
    """The listings of a bank's folder and of its private notes, and the files that they meant."""

    shared: Listing
    private: Listing
    # The names in `shared` that were not for the reader.
    withheld: set[str]
    snapshot: Snapshot


class ParsedFiles:
    """The parsed Markdown files of one bank. Thread-safe."""

    def __init__(self, tree: Tree, recall: Callable[[], Recalled] = dict) -> None:
        """Have the first refresh call `recall`, and parse only what has changed since then."""
        self.tree = tree
        self._recall = recall
        # What the latest refresh could not read.
        self.skipped: list[Problem] = []
        self._cache: dict[str, _CachedFile] = {}
        self._reading = _Reading({}, {}, {}, [])
        # The last listing and its snapshot, if the same listing is sure to mean the same files.
        self._reusable: _Swept | None = None
        self._changes: ChangeQueue | None = None
        self._lock = threading.RLock()

    @property
    def repeats(self) -> Sequence[Repeat]:
        """Return the entries whose ids the latest refresh found more than once."""
        return self._reading.repeats

    @contextmanager
    def following_changes(self) -> Iterator[None]:
        """Meanwhile, skip the sweep whenever the system can vouch that nothing has changed."""
        changes = self._changes = ChangeQueue(self.tree.folder)
        try:
            yield
        finally:
            with self._lock:
                changes.close()

    def refresh(self) -> Snapshot:
        """Sweep the folder, and return the files as they are now."""
        with self._lock:
            for name, (recalled, stamp) in self._recall().items():
                self._cache.setdefault(name, _CachedFile(recalled, stamp))
            self._recall = dict
            changes = self._changes
            private = self.tree.sweep_private()
            last = self._reusable if self._reusable and self._reusable.private == private else None
            is_quiet = changes and changes.is_quiet() and last
            shared = last.shared if last and is_quiet else files.sweep(self.tree.folder)
            # The rules may change while the files do not.
            withheld = self.tree.find_withheld(shared)
            if last and last.withheld == withheld and (is_quiet or last.shared == shared):
                if changes and not is_quiet:
                    changes.cover(shared)
                return last.snapshot

            listing = join(leave_out(shared, withheld), private)
            self._cache, errors = self._read_changed(listing)
            unreadable = [Problem(name, error.message) for name, error in errors.items()]
            self.skipped = sorted([*listing.skipped, *unreadable])
            names = sorted([*listing.stamps, *listing.aliases], key=_top_level_first)
            documents = {name: self._cache[name].document for name in names if name in self._cache}
            if documents != self._reading.parsed:
                self._reading = _read_together(documents)
            reading = self._reading
            settled = {name: cached.stamp for name, cached in self._cache.items() if cached.stamp}
            has_every_stamp = len(settled) == len(listing.stamps)
            for name, error in errors.items():
                if error.code == "too_large":
                    settled[name] = listing.stamps[name]
            snapshot = Snapshot(
                names,
                reading.documents,
                listing.stamps,
                self.skipped,
                reading.as_written,
                reading.repeats,
                reading.parsed,
                settled,
            )

            if has_every_stamp:
                self._reusable = _Swept(shared, private, withheld, snapshot)
            else:
                self._reusable = None
            return snapshot

    def open(self, name: str) -> tuple[Contents, Document] | None:
        """Read one file from the disk, whatever its stamp says. Return None if it is not there."""
        with self._lock:
            path = self.tree.path(name)
            if os.path.lexists(path) and self.tree.withholds(name):
                return None
            contents = files.read(path, name)
            if not contents:
                return None
            self._cache[name] = self._parse(name, contents)
            return contents, self._cache[name].document

    def remember(self, written: Document, data: bytes) -> None:
        """Keep a document that was just saved as `data`, so that it need not be parsed again."""
        with self._lock:
            self._cache[written.name] = _CachedFile(written, None, data)

    def _read_changed(
        self, listing: Listing
    ) -> tuple[dict[str, _CachedFile], dict[str, BankError]]:
        """Return the new cache for the listed files, and the reason for each that is not in it."""
        cache = {}
        errors = {}
        for name, stamp in listing.stamps.items():
            cached = self._cache.get(name)
            if cached and cached.stamp == stamp:
                cache[name] = cached
                continue
            try:
                if contents := files.read(self.tree.path(name), name):
                    cache[name] = self._parse(name, contents)
            except BankError as error:
                errors[name] = error
        return cache, errors

    def _parse(self, name: str, contents: Contents) -> _CachedFile:
        cached = self._cache.get(name)
        if not cached:
            parsed = document.parse(name, encoding.decode(contents.data))
        elif cached.data == contents.data:
            parsed = cached.document
        else:
            source = encoding.decode(contents.data)
            parsed = cached.document
            if source != parsed.source:
                parsed = document.parse(name, source, cached.document)
        if contents.settled:
            return _CachedFile(parsed, contents.stamp)
        return _CachedFile(parsed, None, contents.data)


def _read_together(parsed: dict[str, Document]) -> _Reading:
    """Sort out the ids that more than one entry has, within a file or across the bank."""
    found = repeats.find_repeats(parsed)
    repeats_by_file: dict[str, list[Repeat]] = defaultdict(list)
    for repeat in found:
        for name in {copy.file for copy in (repeat.kept, *repeat.stale)}:
            repeats_by_file[name].append(repeat)
    as_written = _keep_hashes_apart(parsed)
    if not found:
        return _Reading(parsed, as_written, as_written, found)
    views = {name: repeats.read_once(parsed[name], own) for name, own in repeats_by_file.items()}
    return _Reading(parsed, _keep_hashes_apart(parsed | views), as_written, found)


def _keep_hashes_apart(documents: dict[str, Document]) -> dict[str, Document]:
    """Give another id to each hand-written entry whose hash is already some entry's written id.

    That happens when an entry is moved, which writes its id down, and somebody then types the
    same text where it used to stand.
    """
    written_ids = frozenset[str]().union(*(file.adopted_ids for file in documents.values()))
    return {
        name: file if file.hashed_ids.isdisjoint(written_ids) else file.avoiding(written_ids)
        for name, file in documents.items()
    }


def _top_level_first(name: str) -> tuple[bool, str]:
    return "/" in name, name
