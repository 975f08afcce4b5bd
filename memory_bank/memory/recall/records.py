"""The project's decision records in force, kept in the user's cache for the prompt hook.

Only a record's title and ruling are matched. The rest has the options that lost, and so many words
that most prompts would share a few.
"""

import marshal
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from typing import Any, NamedTuple

from memory_bank.memory.evidence.signatures import sign
from memory_bank.memory.recall.cards import Card
from memory_bank.search import stored
from memory_bank.search.index import Keywords
from memory_bank.search.strength import find_strong
from memory_bank.storage.blob_cache import BlobCache
from memory_bank.storage.locate import Location

_KEY = b"records"

_Found = tuple[Card, tuple[str, ...]]


class Shelf(NamedTuple):
    """The records as they were last read."""

    # Signatures by path: of their folders and the user's settings, and of their own files.
    places: dict[str, str]
    files: dict[str, str]
    # A keyword index, and the fields of the card for each of its rows.
    database: bytes
    cards: dict[int, tuple[Any, ...]]


class _ShelfIndex(Keywords):
    entries: Mapping[int, Any]

    def __init__(self, shelf: Shelf) -> None:
        super().__init__(sqlite3.connect(":memory:"))
        self.db.deserialize(shelf.database)
        self.entries = shelf.cards


def find_for_prompt(location: Location, prompt: str, most: int) -> list[_Found]:
    """Return the records that clearly bear on a prompt, each with the words that matched."""
    shelf = _load(location)
    if shelf and _are_unchanged(location, shelf.places):
        found = _match(shelf, prompt, most)
        # Most prompts match nothing, and are spared a look at every file.
        if not found or _are_unchanged(location, shelf.files):
            return found
    return _match(renew(location), prompt, most)


def renew(location: Location) -> Shelf:
    """Look for the records again. A folder of them that is new is noticed only here."""
    from memory_bank.memory.recall.writing import write_shelf  # It imports the parsers.

    old = _load(location)
    shelf = write_shelf(location, old)
    if shelf is not old:
        _open_cache(location).put({_KEY: marshal.dumps((_get_version(location), *shelf))})
    return shelf


def _match(shelf: Shelf, prompt: str, most: int) -> list[_Found]:
    if not shelf.cards:
        return []
    index = _ShelfIndex(shelf)
    with closing(index.db):
        matches = find_strong(index, prompt, most)
    return [(Card._make(shelf.cards[match.row]), match.words) for match in matches]


def _load(location: Location) -> Shelf | None:
    data = _open_cache(location).get([_KEY]).get(_KEY)
    if not data:
        return None
    version, *fields = marshal.loads(data)
    return Shelf(*fields) if version == _get_version(location) else None


def _are_unchanged(location: Location, signatures: Mapping[str, str]) -> bool:
    return all(sign(location.project, path) == old for path, old in signatures.items())


def _get_version(location: Location) -> str:
    return f"{stored.get_code_version()} {location.project}"


def _open_cache(location: Location) -> BlobCache:
    # Among the indexes, so that it is purged and cleared away along with them.
    return BlobCache(stored.get_path(location.folder).with_suffix(".records"))
