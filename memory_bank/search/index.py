"""The keyword index: an SQLite FTS5 table in memory, brought up to date entry by entry."""

import itertools
import math
import re
import sqlite3
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from memory_bank.markdown.entry import SUPERSEDES, Entry
from memory_bank.markdown.letters import fold
from memory_bank.markdown.stamp import MONTHS
from memory_bank.search import words

# How much a word counts in each column. The lead is part of the body too, so its words count
# twice. A word in a heading or a file's name is shared by many entries, and so says less.
_COLUMN_WEIGHTS = {"body": 1, "lead": 1, "heading": 0.4, "context": 0.4}
_COLUMNS = ", ".join(_COLUMN_WEIGHTS)
_WEIGHTS = ", ".join(map(str, _COLUMN_WEIGHTS.values()))

# The table is "contentless": it keeps no copy of the text, because the files hold that already.
_CREATE = (
    f'CREATE VIRTUAL TABLE entries USING fts5({_COLUMNS}, content="", tokenize="{words.TOKENIZER}")'
)
_INSERT = f"INSERT INTO entries(rowid, {_COLUMNS}) VALUES (?, ?, ?, ?, ?)"
# A contentless table can forget a row only if it is given the text that was indexed.
_DELETE = f"INSERT INTO entries(entries, rowid, {_COLUMNS}) VALUES ('delete', ?, ?, ?, ?, ?)"
# Sorting must not spill notes onto the disk.
_NO_TEMPORARY_FILES = "PRAGMA temp_store = MEMORY"
_SELECT_ROWS = "SELECT rowid FROM entries WHERE entries MATCH ?"
_SELECT_COUNT = "SELECT count(*) FROM entries WHERE entries MATCH ?"
_SELECT_WEIGHTS = f"SELECT rowid, bm25(entries, {_WEIGHTS}) FROM entries WHERE entries MATCH ?"

# What FTS5 uses as the rarity of a term that is in half of the rows or more.
_FTS5_LEAST_RARITY = 1e-6
# Each takes 16 bytes.
_MAX_CACHED_MATCHES = 500_000

_LONGEST_LEAD = 200
# A full stop among the first characters more likely ends a number or an abbreviation.
_SHORTEST_SENTENCE = 4
# A Latin sentence mark before white space, a Chinese or Japanese one, or the end of the line.
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？\n]")


class File(Protocol):
    """A file of notes, or a document of a collection. A changed file must be a new object."""

    @property
    def entries(self) -> Mapping[Entry, int]:
        """Return the entries in file order, each with the line, counted from 0, where it starts."""


class Matches(NamedTuple):
    """The rows that have a term, and how strongly each has it.

    A row's weight times `scale` is the part of its BM25 score that rises with how often it has the
    term and falls with its length. The term's rarity is left for the caller to put in.
    """

    rows: Sequence[int]
    weights: Sequence[float]
    scale: float


class _FileOrder(NamedTuple):
    """A file's entries and their lines as parallel lists, so that they can be bisected."""

    entries: list[Entry]
    lines: list[int]


class Keywords:
    """Entries that can be searched by their words: an `Index`, or the stored copy of one.

    Each entry has a row number, which stands for it in results because it is far quicker to hash.
    An "expression" is a query in the syntax of FTS5's MATCH.
    """

    entries: Mapping[int, Entry]

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        db.execute(_NO_TEMPORARY_FILES)
        self._cached_matches: dict[str, Matches] = {}
        self._cached_match_count = 0

    def having(self, expression: str) -> set[int]:
        """Find the rows that match `expression`."""
        return {row for (row,) in self.select(_SELECT_ROWS, expression)}

    def count(self, expression: str) -> int:
        """Count the rows that match `expression`."""
        [(count,)] = self.select(_SELECT_COUNT, expression)
        return int(count)

    def weigh_matches(self, expression: str) -> Matches:
        """Find and weigh the rows that match the expression of a single term.

        A session keeps coming back to the same words, so results are kept until the index changes.
        """
        if expression not in self._cached_matches:
            matches = self._query_matches(expression)
            if self._cached_match_count > _MAX_CACHED_MATCHES:
                self._clear_cached_matches()
            self._cached_matches[expression] = matches
            # The expression counts too, so that terms without matches cannot pile up for ever.
            self._cached_match_count += len(matches.rows) + len(expression)
        return self._cached_matches[expression]

    def select(self, query: str, *values: object) -> list[Any]:
        """Run a query, and return its rows."""
        return self.db.execute(query, values).fetchall()

    def _query_matches(self, expression: str) -> Matches:
        results = self.select(_SELECT_WEIGHTS, expression)
        rows = array("q", [row for row, _ in results])
        weights = array("d", [weight for _, weight in results])
        # FTS5 has multiplied each weight by -1 and by its own measure of the term's rarity, which
        # gives next to nothing for a word in half of the entries. The scale undoes both.
        rarity = math.log((len(self.entries) - len(rows) + 0.5) / (len(rows) + 0.5))
        if rarity <= 0:
            rarity = _FTS5_LEAST_RARITY
        return Matches(rows, weights, scale=-1 / rarity)

    def _clear_cached_matches(self) -> None:
        self._cached_matches = {}
        self._cached_match_count = 0


class Index(Keywords):
    """The entries of one bank or collection, in memory.

    The class is not thread-safe, so its owner must guard it with a lock.
    """

    def __init__(self, stored: sqlite3.Connection | None = None) -> None:
        """Start empty, or with a stored database. For that, `resume` must be called next."""
        super().__init__(stored or _open_in_memory())
        self._is_in_memory = not stored
        if not stored:
            self.db.execute(_CREATE)
        self._has_removed = False
        self._row_numbers = itertools.count(1)

        self.files: Mapping[str, File] = {}
        self.rows: dict[Entry, int] = {}
        # By row number. A number is never used again, so the latest to be indexed come last.
        self.entries: dict[int, Entry] = {}
        # For an entry's id, the entries that supersede it.
        self.successors: dict[str, set[Entry]] = {}
        # Rises whenever entries come or go.
        self.version = 0

        self._file_orders: dict[str, _FileOrder] = {}
        self._vocabulary: set[str] = set()
        self._last_row_in_vocabulary = 0
        self._has_stored_vocabulary = False

    def resume(
        self, files: Mapping[str, File], entries: dict[int, Entry], successors: Iterable[int]
    ) -> None:
        """Carry on from a stored database, given the files and the entries that it holds.

        `entries` must be in the order of their rows. `successors` are the rows that supersede any.
        """
        self.files = files
        self.entries = entries
        self.rows = dict(zip(entries.values(), entries, strict=True))
        for row in successors:
            for old_id in list_superseded_ids(entries[row]):
                self.successors.setdefault(old_id, set()).add(entries[row])
        self.version += 1
        self._last_row_in_vocabulary = next(reversed(entries), 0)
        self._row_numbers = itertools.count(self._last_row_in_vocabulary + 1)
        self._has_stored_vocabulary = True

    def move_into_memory(self) -> None:
        """Copy a stored database, which must never be changed, and let go of its file."""
        if not self._is_in_memory:
            copy = _open_in_memory()
            self.db.backup(copy)
            self.db.close()
            self.db = copy
            self._is_in_memory = True

    def update(self, files: Mapping[str, File]) -> None:
        """Make the index match `files`, touching only the entries that have come or gone."""
        if files is self.files:
            return
        removed: list[Entry] = []
        added: list[Entry] = []
        for name in self.files.keys() | files.keys():
            old_file = self.files.get(name)
            new_file = files.get(name)
            if old_file is not new_file:
                old_entries = _collect_entries(old_file)
                new_entries = _collect_entries(new_file)
                removed += old_entries - new_entries
                added += new_entries - old_entries
                self._file_orders.pop(name, None)
        if removed or added:
            self._apply_changes(removed, added)
        self.files = files

    def erase_removed(self) -> None:
        """Erase the words of removed entries from the database. FTS5 has only marked them."""
        if self._has_removed:
            with self.db:
                self.db.execute("INSERT INTO entries(entries) VALUES ('optimize')")
            self._has_removed = False

    def line(self, entry: Entry) -> int:
        """Return the number of the line where `entry` starts, counted from 1."""
        return self.files[entry.file].entries[entry] + 1

    def find_adjacent(self, row: int) -> list[int]:
        """Find the rows of the entries just above and just below this one in its file."""
        entry = self.entries[row]
        line_by_entry = self.files[entry.file].entries
        if len(line_by_entry) == 1:
            return []
        order = self._file_orders.get(entry.file)
        if order is None:
            order = _FileOrder(list(line_by_entry), list(line_by_entry.values()))
            self._file_orders[entry.file] = order
        # Several entries may start on one line, so bisecting finds only where to start looking.
        position = order.entries.index(entry, bisect_left(order.lines, line_by_entry[entry]))
        return [
            self.rows[order.entries[adjacent]]
            for adjacent in (position - 1, position + 1)
            if 0 <= adjacent < len(order.entries)
        ]

    def collect_vocabulary(self) -> set[str]:
        """Return the entries' words as they are spelt, since FTS5 keeps only their stems.

        Each call reads only the entries that are new. The words of removed entries stay in the set.
        """
        if self._has_stored_vocabulary:
            self._vocabulary.update(word for (word,) in self.select("SELECT word FROM words"))
            self._has_stored_vocabulary = False
        for row, entry in reversed(self.entries.items()):
            if row <= self._last_row_in_vocabulary:
                break
            self._vocabulary |= list_words(entry)
        self._last_row_in_vocabulary = next(reversed(self.entries), 0)
        return self._vocabulary

    def _apply_changes(self, removed: list[Entry], added: list[Entry]) -> None:
        self.move_into_memory()
        new_rows = {next(self._row_numbers): entry for entry in added}
        deletions = ((self.rows[entry], *_columns(entry)) for entry in removed)
        insertions = ((row, *_columns(entry)) for row, entry in new_rows.items())
        with self.db:
            self.db.executemany(_DELETE, deletions)
            self.db.executemany(_INSERT, insertions)

        for entry in removed:
            row = self.rows.pop(entry)
            del self.entries[row]
            for old_id in list_superseded_ids(entry):
                self.successors[old_id].discard(entry)
        for row, entry in new_rows.items():
            self.entries[row] = entry
            self.rows[entry] = row
            for old_id in list_superseded_ids(entry):
                self.successors.setdefault(old_id, set()).add(entry)
        self.version += 1
        self._has_removed |= bool(removed)
        self._clear_cached_matches()


def extract_body(entry: Entry) -> str:
    """Return the entry's own text: its title and its content."""
    return f"{entry.title}\n{entry.content}"


def extract_lead(entry: Entry) -> str:
    """Return the entry's title, or else its first sentence. There people say what it is about."""
    if entry.title:
        return entry.title[:_LONGEST_LEAD]
    start = entry.content[: _LONGEST_LEAD + 1]
    if sentence_end := _SENTENCE_END.search(start, _SHORTEST_SENTENCE):
        return start[: sentence_end.start()]
    if len(start) <= _LONGEST_LEAD:
        return start
    whole_words, _, _ = start.rpartition(" ")
    return whole_words or start


def extract_heading(entry: Entry) -> str:
    """Return the nearest heading above the entry: "Caching" for the section "Design > Caching"."""
    return entry.section.rpartition(" > ")[2]


def list_words(entry: Entry) -> set[str]:
    """Return the entry's words as they are spelt."""
    text = f"{entry.title} {entry.content} {entry.section} {entry.field('key')}"
    return {*words.significant_words(text), *(fold(tag) for tag in entry.tags if tag.isalpha())}


def _open_in_memory() -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", check_same_thread=False)
    db.execute(_NO_TEMPORARY_FILES)
    # The database may be copied to disk, free pages and all.
    db.execute("PRAGMA secure_delete = ON")
    return db


def _collect_entries(file: File | None) -> set[Entry]:
    # A set that is made from a dict reuses its hashes, which keeps this quick for a long log.
    return set(file.entries) if file else set()


def list_superseded_ids(entry: Entry) -> list[str]:
    """Return the ids of the entries that `entry` says that it supersedes."""
    return [link.target for link in entry.links if link.relation == SUPERSEDES]


def _columns(entry: Entry) -> tuple[str, ...]:
    """Return the text to index for `entry`, in the order of _COLUMN_WEIGHTS."""
    outer_headings = entry.section.rpartition(" > ")[0]
    file_stem = entry.file.rpartition(".")[0]
    context = [outer_headings, entry.label, file_stem, *entry.tags]
    if entry.has_written_id:
        context.append(entry.id)
    if entry.stamp:
        moment = entry.stamp.moment
        month_name = MONTHS[moment.month - 1].partition(" ")[0]
        context += [moment.date().isoformat(), month_name]
    columns = (
        extract_body(entry),
        extract_lead(entry),
        f"{extract_heading(entry)} {entry.field('key')}",
        " ".join(context),
    )
    return tuple(map(words.prepare, columns))
