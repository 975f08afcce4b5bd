"""Read the copy of a bank's index that is kept in the user's cache folder.

A hook runs on every prompt, so this module imports very little. `storing` writes the copy.

The file is never changed, only replaced, so reading it needs no lock. Its writer seals it by giving
it a time of modification in the past, which is also recorded inside. Whatever else writes to the
file breaks that seal, and the file is then ignored.
"""

import marshal
import os
import sqlite3
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from memory_bank import __version__
from memory_bank.errors import BankError
from memory_bank.markdown import encoding
from memory_bank.markdown.entry import Entry, Link
from memory_bank.markdown.stamp import Stamp
from memory_bank.search.index import Keywords
from memory_bank.storage import files, user
from memory_bank.storage.tree import Tree

SUFFIX = ".sqlite"
# The packages whose code decides what is stored.
_SOURCE_FOLDERS = (
    *("markdown", "search", "storage", "memory"),
    *("memory/brief", "memory/entries", "memory/evidence", "memory/recall"),
)
# Places in an entry.
_STAMP, _LINKS, _FIELDS = map(Entry._fields.index, ("stamp", "links", "fields"))
_OFTEN_SHARED = tuple(map(Entry._fields.index, ("file", "section", "kind", "status")))
# What reading a damaged file may raise.
DAMAGE = (sqlite3.Error, OSError, ValueError, EOFError, TypeError, LookupError)


class StoredIndexError(Exception):
    """The stored index failed after it was opened. `Bank.searchable` does not depend on it."""


class Header(NamedTuple):
    """What a stored index is a copy of."""

    folder: bytes
    code_version: str
    # The file's time of modification, in seconds.
    seal: int
    # A hash of the names and contents of the bank's files.
    version: str
    entry_count: int
    # How much `Document.recall` had worked out, in entries that it had to look at.
    findings_weight: int
    # The fields of each file's `FileStamp`, or None if that had not settled.
    stamps: dict[str, tuple[int, ...] | None]


class StoredIndex(Keywords):
    """A bank's index, read straight from the cache. Use it in a `with` statement.

    Any method, and `entries`, may raise `StoredIndexError`.
    """

    def __init__(self, db: sqlite3.Connection, header: Header) -> None:
        super().__init__(db)
        # Changes whenever the bank's files do.
        self.version = header.version
        self.entries = _StoredEntries(self, header.entry_count)

    @classmethod
    def open(cls, bank_folder: Path) -> Self | None:
        """Return the owner's stored index, or None unless it is exactly as the files are now."""
        tree = Tree(bank_folder)
        opened = connect(tree)
        if not opened:
            return None
        db, header = opened
        with suppress(*DAMAGE):
            if _is_current(db, header, tree):
                return cls(db, header)
        db.close()
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()

    def select(self, query: str, *values: object) -> list[Any]:
        """Run a query, and return its rows."""
        try:
            return super().select(query, *values)
        except sqlite3.Error as error:
            raise StoredIndexError(str(error)) from error


class _StoredEntries(Mapping[int, Entry]):
    """The entries by row, each of which is read when it is first asked for."""

    def __init__(self, index: StoredIndex, count: int) -> None:
        self._index = index
        self._count = count
        self._read: dict[int, Entry] = {}

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        return (row for (row,) in self._index.select("SELECT row FROM records ORDER BY row"))

    def __getitem__(self, row: int) -> Entry:
        if row not in self._read:
            found = self._index.select("SELECT data FROM records WHERE row = ?", row)
            if not found:
                raise KeyError(row)
            try:
                self._read[row] = unpack_entry(found[0][0])
            except DAMAGE as error:
                raise StoredIndexError(f"Row {row} is damaged.") from error
        return self._read[row]


def get_folder() -> Path:
    """Return the folder that holds the stored index of every bank."""
    return user.cache_folder() / "indexes"


def get_path(bank_folder: Path, *, has_private: bool = True) -> Path:
    """Return where a bank's index is stored. Its header tells apart banks that share a name."""
    name = os.fsencode(bank_folder)
    reader = "" if has_private else "-shared"
    return get_folder() / f"{zlib.crc32(name):08x}{zlib.adler32(name):08x}{reader}{SUFFIX}"


@cache
def get_code_version() -> str:
    """Return a text that changes with anything that could read the same files differently."""
    package = Path(__file__).parent.parent
    sources = []
    for folder in _SOURCE_FOLDERS:
        with suppress(OSError), os.scandir(package / folder) as children:
            for child in children:
                if child.name.endswith(".py"):
                    status = child.stat()
                    sources.append(f"{child.name} {status.st_size} {status.st_mtime_ns}")
    checksum = zlib.crc32(os.fsencode("".join(sorted(sources))))
    return f"{__version__} {checksum} {sys.hexversion} {sqlite3.sqlite_version}"


def connect(tree: Tree) -> tuple[sqlite3.Connection, Header] | None:
    """Open a bank's stored index, however out of date, if this code wrote it and it is whole."""
    path = get_path(tree.folder, has_private=tree.has_private)
    db = None
    with suppress(*DAMAGE):
        if path.is_file():
            db = open_read_only(path)
            header = read_header(db)
            expected = (os.fsencode(tree.folder), get_code_version(), path.stat().st_mtime)
            if (header.folder, header.code_version, header.seal) == expected:
                return db, header
    if db:
        db.close()
    return None


def open_read_only(path: Path) -> sqlite3.Connection:
    """Open a stored index without taking a lock, or waiting for one."""
    address = f"{path.absolute().as_uri()}?immutable=1"
    return sqlite3.connect(address, uri=True, check_same_thread=False)


def read_header(db: sqlite3.Connection) -> Header:
    """Return the header of a stored index. May raise any of `DAMAGE`."""
    (data,) = db.execute("SELECT data FROM header").fetchone()
    return Header(*marshal.loads(data))


def pack_entry(entry: Entry) -> bytes:
    """Return an entry as bytes. Of the formats in Python, marshal's is the quickest to read."""
    values: list[object] = list(entry)
    # Interned strings are read back as one object, however many entries have them.
    for place in _OFTEN_SHARED:
        values[place] = sys.intern(str(entry[place]))
    values[_STAMP] = entry.stamp and entry.stamp.pack()
    values[_LINKS] = tuple(map(tuple, entry.links))
    values[_FIELDS] = tuple((sys.intern(name), value) for name, value in entry.fields)
    return marshal.dumps(values)


def unpack_entry(data: bytes) -> Entry:
    """Undo `pack_entry`."""
    values = marshal.loads(data)
    if values[_STAMP]:
        values[_STAMP] = Stamp.unpack(values[_STAMP])
    if values[_LINKS]:
        values[_LINKS] = tuple(map(Link._make, values[_LINKS]))
    # This runs for every entry at a start, and is twice as quick as calling the class.
    return tuple.__new__(Entry, values)


def _is_current(db: sqlite3.Connection, header: Header, tree: Tree) -> bool:
    stamps = tree.sweep().stamps
    if stamps.keys() != header.stamps.keys():
        return False
    for name, stamp in stamps.items():
        if stamp != header.stamps[name] and not _has_same_bytes(db, tree, name):
            return False
    return True


def _has_same_bytes(db: sqlite3.Connection, tree: Tree, name: str) -> bool:
    """Compare a file whose stamp proves nothing. One that cannot be read must not be stored."""
    stored = db.execute("SELECT data FROM texts WHERE name = ?", (name,)).fetchone()
    try:
        contents = files.read(tree.path(name), name)
    except BankError:
        return stored is None
    if not (contents and stored):
        return False
    # A file that does not decode is stored as it was read.
    data: bytes = stored[0]
    return data == contents.data or data == encoding.decode(contents.data).encode()
