"""Remember what has happened in a conversation, from one run of the hook to the next.

A conversation is a set of marks in a small database in the user's cache. Tools run side by side,
and so do their hooks: of those that add the same mark, only one is told that it was new.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from enum import StrEnum, auto

from memory_bank.storage import user

_LIFETIME_SECONDS = 90 * 24 * 3600
_BUSY_SECONDS = 1
_SET_UP = """
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS marks (
        conversation TEXT, sort TEXT, value TEXT, time REAL, PRIMARY KEY (conversation, sort, value)
    ) WITHOUT ROWID;
"""
_ITS_MARKS = "FROM marks WHERE conversation = ? AND sort = ?"


class Mark(StrEnum):
    """The sorts of mark. Some have values, such as an id, and the others are only there or not."""

    # The entries that the assistant has in front of it, by id or by `Card.mark`.
    SHOWN = auto()
    # The files whose notes have all been shown, each with the bank's version at the time.
    LOOKED_UP = auto()
    # The times of the compactions that were announced, and of those that the brief has followed.
    COMPACTED = auto()
    BRIEFED_AFTER = auto()
    # The brief came in a message that a resume keeps.
    BRIEF_IN_HISTORY = auto()
    BEGUN = auto()
    # A hash of each prompt that a brief was chosen for.
    BRIEFED_FOR = auto()
    # The project's files that the assistant has changed.
    CHANGED = auto()
    # It has written to the bank, or has been asked to.
    NEEDS_NO_REMINDER = auto()


class Conversation:
    """One conversation's marks. Without an id or a usable cache, it forgets each at once."""

    def __init__(self, session: str) -> None:
        self._session = session
        self._path = user.cache_folder() / "conversations.sqlite"

    def get(self, sort: Mark) -> dict[str, float]:
        """Return the values of a sort, each with the time when it was added."""
        if self._session and os.path.exists(self._path):
            with suppress(OSError, sqlite3.Error), self._connect() as db:
                return dict(db.execute(f"SELECT value, time {_ITS_MARKS}", (self._session, sort)))
        return {}

    def add(self, sort: Mark, values: Iterable[str] = ("",)) -> list[str] | None:
        """Add marks, and return those that are new. Return None if they cannot be kept."""
        values = list(values)
        if not values:
            return []
        if self._session:
            with suppress(OSError, sqlite3.Error), self._connect() as db, db:
                return [value for value in values if self._insert(db, sort, value)]
        return None

    def clear(self, *sorts: Mark) -> None:
        """Remove the marks of some sorts, and the old marks of every conversation."""
        if self._session:
            with suppress(OSError, sqlite3.Error), self._connect() as db, db:
                db.executemany(f"DELETE {_ITS_MARKS}", [(self._session, sort) for sort in sorts])
                db.execute("DELETE FROM marks WHERE time < ?", (time.time() - _LIFETIME_SECONDS,))

    def _insert(self, db: sqlite3.Connection, sort: Mark, value: str) -> bool:
        row = (self._session, sort, value, time.time())
        return db.execute("INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?)", row).rowcount == 1

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if not os.path.exists(self._path):
            user.make_private_file(self._path)
        try:
            with closing(sqlite3.connect(self._path, timeout=_BUSY_SECONDS)) as db:
                db.executescript(_SET_UP)
                yield db
        except sqlite3.OperationalError:
            # It is locked or read-only, and waiting for it again would hold up the client.
            self._session = ""
            raise
        except sqlite3.DatabaseError:
            self._path.unlink()  # It is damaged.
            raise
