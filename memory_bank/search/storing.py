"""Keep a copy of a bank's index in the user's cache folder. `stored` says how that is kept safe.

The index's own database gains tables for the entries and the files. Those are brought up to date by
the difference, and then the whole database is copied to a new file, which replaces the old one.
A later process copies it back into memory, and parses only the files that have changed.
"""

import gc
import hashlib
import marshal
import os
import sqlite3
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from memory_bank.markdown import ambiguities
from memory_bank.markdown.document import Document
from memory_bank.markdown.encoding import Source
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.front_matter import FrontMatter
from memory_bank.markdown.places import FileFacts
from memory_bank.markdown.stamp import Stamp
from memory_bank.search import stored
from memory_bank.search.index import Index, list_superseded_ids, list_words
from memory_bank.search.searchable import Indexes
from memory_bank.search.stored import DAMAGE, Header
from memory_bank.storage import user
from memory_bank.storage.files import FileStamp
from memory_bank.storage.parsed_files import Recalled, Snapshot
from memory_bank.storage.tree import Tree

_TABLES = """
    CREATE TABLE IF NOT EXISTS header (data BLOB);
    -- Each entry, by its row in the index.
    CREATE TABLE IF NOT EXISTS records (row INTEGER PRIMARY KEY, data BLOB);
    -- The rows of the entries that supersede another.
    CREATE TABLE IF NOT EXISTS successors (row INTEGER PRIMARY KEY);
    -- Each word as it is spelt, and how many entries have it.
    CREATE TABLE IF NOT EXISTS words (word PRIMARY KEY, uses) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS texts (name PRIMARY KEY, data BLOB);
    -- The rows of each file's entries, their lines, and all else that its document is made from.
    CREATE TABLE IF NOT EXISTS layouts (name PRIMARY KEY, data BLOB);
"""
_COUNT_WORD = (
    "INSERT INTO words VALUES (?, ?) ON CONFLICT (word) DO UPDATE SET uses = uses + excluded.uses"
)

_VERSION_LENGTH = 16
_NEGLIGIBLE_SHARE = 0.01
# A seal is this far in the past, and even, since some file systems count in steps of two seconds.
_SEAL_AGE_SECONDS = 10
_LONGEST_KEPT_SECONDS = 30 * 86_400
_LONGEST_WRITE_SECONDS = 600
_UNFINISHED = ".unfinished"


class IndexStore:
    """The stored index of one bank. Thread-safe. No failure of the cache raises."""

    def __init__(self, tree: Tree, indexes: Indexes) -> None:
        self._tree = tree
        self._bank_folder = tree.folder
        self._indexes = indexes
        # Set by a command or a server, for the quickest first answer. The index is then read from
        # its file until it changes or is told to move, and Python's garbage collector is steered.
        self.owns_process = False
        # What the tables in the index's database hold.
        self._entries: dict[int, Entry] = {}
        self._documents: Mapping[str, Document] = {}
        self._finding_counts: dict[str, int] = {}
        self._lock = threading.Lock()

    def restore(self) -> Recalled:
        """Start the keyword index from the stored one, and return the files as they were then."""
        opened = stored.connect(self._tree)
        if not opened:
            return {}
        db, header = opened
        try:
            index = Index(db)
            if not self.owns_process:
                index.move_into_memory()
            with _sparing_collector() if self.owns_process else nullcontext():
                documents, as_parsed = _resume(index)
        except DAMAGE:
            db.close()
            self.discard()
            return {}
        with self._lock:
            if self._indexes.start_from(index):
                self._entries = dict(index.entries)
                self._documents = documents
                self._finding_counts = _count_findings(documents)
        stamps = {name: FileStamp._make(stamp) for name, stamp in header.stamps.items() if stamp}
        return {name: (documents[name], stamps.get(name)) for name in as_parsed}

    def store(self, snapshot: Snapshot) -> None:
        """Make the stored index match a snapshot, unless it does already."""
        with self._lock, suppress(*DAMAGE):
            if not snapshot.stamps and not self._bank_folder.is_dir():
                self.discard()
                return
            for document in snapshot.documents.values():
                if document.parsed:
                    # Every brief asks for these, and would have to parse the file for them.
                    document.faults()
                    ambiguities.find(document)
            header = self._make_header(snapshot)
            if not self._is_stored(snapshot, header):
                self._write(snapshot, header)
                _clear_away_old()

    def discard(self) -> None:
        """Remove the stored index, and with it any text that the files no longer have."""
        _discard(stored.get_path(self._bank_folder).stem)

    def _make_header(self, snapshot: Snapshot) -> Header:
        contents = hashlib.sha256()
        for name, document in snapshot.documents.items():
            contents.update(f"{name}\0{document.checksum}\0".encode())
        settled = snapshot.settled
        return Header(
            folder=os.fsencode(self._bank_folder),
            code_version=stored.get_code_version(),
            seal=(int(time.time()) - _SEAL_AGE_SECONDS) // 2 * 2,
            version=contents.hexdigest()[:_VERSION_LENGTH],
            entry_count=sum(len(document.entries) for document in snapshot.documents.values()),
            findings_weight=sum(map(_weigh_findings, snapshot.documents.values())),
            stamps={
                name: tuple(settled[name]) if name in settled else None for name in snapshot.stamps
            },
        )

    def _is_stored(self, snapshot: Snapshot, header: Header) -> bool:
        opened = stored.connect(self._tree)
        if not opened:
            return False
        db, old = opened
        db.close()
        # A few findings are quicker to make again than to store, unless they take a parse.
        has_parsed = any(document.parsed for document in snapshot.documents.values())
        negligible = 0 if has_parsed else header.entry_count * _NEGLIGIBLE_SHARE
        if header.findings_weight - old.findings_weight > negligible:
            return False
        return (old.version, old.stamps) == (header.version, header.stamps)

    def _write(self, snapshot: Snapshot, header: Header) -> None:
        path = stored.get_path(self._bank_folder, has_private=self._tree.has_private)
        user.make_private(path.parent)
        descriptor, unfinished = tempfile.mkstemp(_UNFINISHED, path.stem, path.parent)
        try:
            with open(descriptor, "wb") as file:
                with (
                    closing(sqlite3.connect(unfinished)) as copy,
                    self._indexes.hold_keywords(snapshot.documents) as index,
                ):
                    self._update_tables(index, snapshot, header)
                    copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
                    index.db.backup(copy)
                # Or a power cut could leave the seal on a file with holes.
                os.fsync(file.fileno())
            os.utime(unfinished, (header.seal, header.seal))
            os.replace(unfinished, path)
        finally:
            Path(unfinished).unlink(missing_ok=True)

    def _update_tables(self, index: Index, snapshot: Snapshot, header: Header) -> None:
        index.move_into_memory()
        db = index.db
        db.executescript(_TABLES)
        finding_counts = _count_findings(snapshot.documents)
        with db:
            added = self._update_entries(index)
            self._update_files(index, snapshot, {entry.file for entry in added})
            db.execute("DELETE FROM header")
            db.execute("INSERT INTO header VALUES (?)", (marshal.dumps(tuple(header)),))
        self._entries = dict(index.entries)
        self._documents = snapshot.documents
        self._finding_counts = finding_counts
        index.erase_removed()

    def _update_entries(self, index: Index) -> Iterable[Entry]:
        """Return the entries that have new rows."""
        db = index.db
        removed = {row: self._entries[row] for row in self._entries.keys() - index.entries.keys()}
        added = {row: entry for row, entry in index.entries.items() if row not in self._entries}
        db.executemany("DELETE FROM records WHERE row = ?", zip(removed))
        db.executemany("DELETE FROM successors WHERE row = ?", zip(removed))
        records = zip(added, map(stored.pack_entry, added.values()), strict=True)
        db.executemany("INSERT INTO records VALUES (?, ?)", records)
        successors = [row for row, entry in added.items() if list_superseded_ids(entry)]
        db.executemany("INSERT INTO successors VALUES (?)", zip(successors))

        uses = Counter(word for entry in added.values() for word in list_words(entry))
        uses.subtract(word for entry in removed.values() for word in list_words(entry))
        db.executemany(_COUNT_WORD, sorted(uses.items()))
        if removed:
            db.execute("DELETE FROM words WHERE uses <= 0")
        return added.values()

    def _update_files(self, index: Index, snapshot: Snapshot, renumbered: set[str]) -> None:
        db = index.db
        for name in self._documents.keys() - snapshot.documents.keys():
            db.execute("DELETE FROM texts WHERE name = ?", (name,))
            db.execute("DELETE FROM layouts WHERE name = ?", (name,))
        for name, document in snapshot.documents.items():
            is_new = document is not self._documents.get(name)
            if is_new:
                db.execute("REPLACE INTO texts VALUES (?, ?)", (name, document.source.encode()))
            has_new_findings = len(document.findings) != self._finding_counts.get(name)
            if is_new or has_new_findings or name in renumbered:
                # Repeated ids may have given the file other entries than it has when read alone.
                is_as_parsed = document is snapshot.parsed[name]
                layout = _pack_layout(document, index, is_as_parsed)
                db.execute("REPLACE INTO layouts VALUES (?, ?)", (name, layout))


def discard_all() -> None:
    """Remove the stored index of every bank."""
    _discard("")


def _discard(prefix: str) -> None:
    for path in _list_stored():
        if path.name.startswith(prefix):
            with suppress(OSError):
                path.unlink()


def _pack_layout(document: Document, index: Index, is_as_parsed: bool) -> bytes:
    rows = [index.rows[entry] for entry in document.entries]
    lines = list(document.entries.values())
    file = document.file._asdict()
    stamps = {key: file.pop(key).pack() for key in list(file) if isinstance(file[key], Stamp)}
    source = (document.source.encoding, document.source.bom, document.source.damage)
    front = (document.front.text, document.front.values, document.front.problem)
    ids = (document.hashed_ids, document.adopted_ids)
    findings = dict(document.findings)
    return marshal.dumps(
        (is_as_parsed, rows, lines, file, stamps, source, front, document.is_page, ids, findings)
    )


def _unpack_layout(layout: list[Any], data: bytes, entries: Mapping[int, Entry]) -> Document:
    rows, lines, file, stamps, (encoding, bom, damage), front, is_page, ids, findings = layout
    file |= {key: Stamp.unpack(stamp) for key, stamp in stamps.items()}
    document = Document(
        FileFacts(**file),
        lambda: Source(data[len(bom) :].decode(encoding), encoding, bom, damage),
        FrontMatter(*front),
        dict(zip(map(entries.__getitem__, rows), lines, strict=True)),
        is_page,
        *ids,
    )
    document.findings = findings
    return document


def _resume(index: Index) -> tuple[dict[str, Document], list[str]]:
    """Fill an index from its database. Return its documents, and name those that are as parsed."""
    records = index.db.execute("SELECT row, data FROM records ORDER BY row")
    entries = {row: stored.unpack_entry(data) for row, data in records}
    documents = {}
    as_parsed = []
    query = "SELECT name, layouts.data, texts.data FROM layouts JOIN texts USING (name)"
    for name, packed, data in index.db.execute(query):
        is_as_parsed, *layout = marshal.loads(packed)
        documents[name] = _unpack_layout(layout, data, entries)
        if is_as_parsed:
            as_parsed.append(name)
    successors = index.select("SELECT row FROM successors")
    index.resume(documents, entries, [row for (row,) in successors])
    return documents, as_parsed


@contextmanager
def _sparing_collector() -> Iterator[None]:
    """Keep Python from looking for garbage among many new objects, which would double the time."""
    gc.disable()
    try:
        yield
    finally:
        # Together, these put every object among the old ones, which are seldom looked at.
        gc.freeze()
        gc.unfreeze()
        gc.enable()


def _weigh_findings(document: Document) -> int:
    whole_file = len(document.entries) + 1
    return sum(whole_file if isinstance(name, str) else 1 for name in document.findings)


def _count_findings(documents: Mapping[str, Document]) -> dict[str, int]:
    return {name: len(document.findings) for name, document in documents.items()}


def _list_stored() -> list[Path]:
    try:
        return list(stored.get_folder().iterdir())
    except OSError:
        return []


def _clear_away_old() -> None:
    """Remove what a killed write left, what is very old, and all that outlived its bank."""
    for path in _list_stored():
        with suppress(OSError):
            age = time.time() - path.stat().st_mtime
            is_unfinished = path.suffix == _UNFINISHED
            if age > (_LONGEST_WRITE_SECONDS if is_unfinished else _LONGEST_KEPT_SECONDS):
                path.unlink()
            elif path.suffix == stored.SUFFIX and _has_lost_its_bank(path):
                _discard(path.stem)


def _has_lost_its_bank(path: Path) -> bool:
    with suppress(*DAMAGE), closing(stored.open_read_only(path)) as db:
        return not os.path.isdir(stored.read_header(db).folder)
    return False
