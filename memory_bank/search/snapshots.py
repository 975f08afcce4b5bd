"""Keep the keyword index of a few documents whole, so that a command need not build it again.

Unlike a bank's, it is never brought up to date. It is used only for the very same entries.
"""

import marshal
import sqlite3
from pathlib import Path

from memory_bank.search import stored
from memory_bank.search.index import Index
from memory_bank.search.searchable import Searchable
from memory_bank.storage import blob_cache
from memory_bank.storage.blob_cache import BlobCache

_FILE = "index.sqlite"


def restore_or_store(searchable: Searchable, folder: Path) -> None:
    """Start from the index in `folder` if it is of these files, or else build it and store it."""
    entries = [entry for file in searchable.files.values() for entry in file.entries]
    if not entries:
        return
    source = "\0".join(f"{entry.id} {entry.title} {entry.content}" for entry in entries)
    key = blob_cache.make_key(f"{stored.get_code_version()} {source}".encode())
    cache = BlobCache(folder / _FILE, capacity=1)
    if data := cache.get([key]).get(key):
        rows, database = marshal.loads(data)
        db = sqlite3.connect(":memory:", check_same_thread=False)
        db.deserialize(database)
        index = Index(db)
        index.resume(searchable.files, dict(sorted(zip(rows, entries, strict=True))), ())
        searchable.indexes.start_from(index)
        return
    with searchable.index() as index:
        with index.db:
            index.db.execute("CREATE TABLE IF NOT EXISTS words (word)")
            index.db.executemany("INSERT INTO words VALUES (?)", zip(index.collect_vocabulary()))
        data = marshal.dumps(([index.rows[entry] for entry in entries], index.db.serialize()))
    cache.put({key: data})


def discard(folder: Path) -> None:
    """Erase the stored index, and with it any words that the documents no longer have."""
    BlobCache(folder / _FILE).keep_only(set())
