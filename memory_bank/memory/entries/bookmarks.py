"""Find an entry again although its id has shifted.

A hand-written entry's id is a hash of its text, its heading and how many equal entries there are.
So it changes when a twin, a sub-task or the heading above is changed, though the entry has not.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from memory_bank.markdown.entry import Entry, digest
from memory_bank.memory.entries.catalog import Catalog

_HASH_LENGTH = 8


class Bookmark(NamedTuple):
    """What an entry is known by."""

    # Hashes of its file, kind and first line, and of the headings above it.
    start: str
    place: str
    # How many entries above it start in the same way, and how many do under its heading.
    position: int
    twins: int
    # The start of the first entry below it that is no twin.
    neighbour: str
    id: str

    def __str__(self) -> str:
        return ".".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> "Bookmark":
        """Read what `str` gave, or raise a ValueError."""
        start, place, position, twins, neighbour, id = text.split(".", 5)
        return cls(start, place, int(position), int(twins), neighbour, id)


class Bookmarks:
    """Makes and follows bookmarks in one version of a bank."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def make(self, entry: Entry) -> Bookmark:
        """Return a bookmark for an entry."""
        start, place = _hash_start(entry), _hash_place(entry)
        position = self._by_start[start][entry]
        twins = len(self._list_twins(start, place))
        return Bookmark(start, place, position, twins, self._neighbours[entry], entry.id)

    def follow(self, bookmark: Bookmark, taken: Collection[Entry] = ()) -> Entry | None:
        """Return the entry, or None if it is gone or has been reworded by hand.

        Of several twins, it is none of those that other bookmarks have `taken`.
        """
        if self._catalog.with_id(bookmark.id):
            return self._catalog.find(bookmark.id)
        positions = self._by_start.get(bookmark.start, {})
        twins = self._list_twins(bookmark.start, bookmark.place)
        if len(twins) == bookmark.twins > 1:
            # None has come or gone, so it is where it was, perhaps with another id written down.
            for entry in twins:
                if positions[entry] == bookmark.position:
                    return entry
        hand_written = [
            entry for entry in positions if not entry.has_written_id and entry not in taken
        ]
        in_place = [entry for entry in hand_written if _hash_place(entry) == bookmark.place]
        # Under another heading the same words are another entry, unless the heading was changed.
        if not in_place and bookmark.place not in self._places:
            in_place = [entry for entry in hand_written if positions[entry] == bookmark.position]

        # When a twin above it has gone, its position is that of the next twin, wherever that is.
        def measure_distance(entry: Entry) -> tuple[bool, int]:
            is_elsewhere = self._neighbours[entry] != bookmark.neighbour
            return is_elsewhere, abs(positions[entry] - bookmark.position)

        return min(in_place, key=measure_distance, default=None)

    def is_last_twin(self, bookmark: Bookmark, entry: Entry, taken: Collection[Entry]) -> bool:
        """Say whether a bookmark has led to an entry of another id that has no equal left."""
        others = (other for other in self._by_start.get(bookmark.start, ()) if other not in taken)
        equal = [other for other in others if other.content == entry.content]
        return entry.id != bookmark.id and len(equal) == 1

    def _list_twins(self, start: str, place: str) -> list[Entry]:
        return [entry for entry in self._by_start.get(start, ()) if _hash_place(entry) == place]

    @cached_property
    def _places(self) -> set[str]:
        return set(map(_hash_place, self._catalog))

    @cached_property
    def _starts(self) -> dict[Entry, str]:
        return {entry: _hash_start(entry) for entry in self._catalog}

    @cached_property
    def _neighbours(self) -> dict[Entry, str]:
        neighbours: dict[Entry, str] = {}
        below = ""
        for start, twins in groupby(reversed(self._starts), self._starts.__getitem__):
            neighbours |= dict.fromkeys(twins, below)
            below = start
        return neighbours

    @cached_property
    def _by_start(self) -> dict[str, dict[Entry, int]]:
        table: dict[str, dict[Entry, int]] = defaultdict(dict)
        for entry, start in self._starts.items():
            alike = table[start]
            alike[entry] = len(alike)
        return table


def _hash_start(entry: Entry) -> str:
    return digest(entry.file, entry.kind, entry.content.partition("\n")[0], length=_HASH_LENGTH)


def _hash_place(entry: Entry) -> str:
    return digest(entry.file, entry.section, entry.label, length=_HASH_LENGTH)
