"""Find a bank's entries by keys of their own, at the cost of only what has changed."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import islice
from typing import TypeVar

from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry

T = TypeVar("T")
ListKeys = Callable[[Entry], Iterable[Hashable]]

# Of the entries that share a key, only so many are found: the last in the bank.
_MOST_FOR_A_KEY = 30
# A log has its latest entries at one of its ends.
_ENTRIES_AT_AN_END = 250


class EntryIndex:
    """The entries of one bank, by the keys that a function gives for each.

    The keys are stored under the function's name, as `Document.recall` describes. What is
    found depends on the files alone, and not on the order in which they changed.
    """

    def __init__(self, list_keys: ListKeys, *, skips_middles: bool) -> None:
        self.skips_middles = skips_middles
        self._list_keys = list_keys
        self._documents: Mapping[str, Document] = {}
        self._by_key: dict[Hashable, dict[Entry, None]] = defaultdict(dict)
        # The keys whose entries may no longer be in the order of the bank.
        self._disordered: set[Hashable] = set()

    def update(self, documents: Mapping[str, Document]) -> None:
        """Bring the index up to date with the bank's files."""
        if documents is self._documents:
            return
        for name in sorted({*self._documents, *documents}):
            old, new = self._documents.get(name), documents.get(name)
            if new and not old:
                self._add_file(new)
            elif old and old is not new:
                self._replace(old.entries, new.entries if new else {})
        self._documents = documents

    def find(self, keys: Iterable[Hashable]) -> list[Entry]:
        """Return the entries that have any of some keys."""
        found: dict[Entry, None] = {}
        for key in keys:
            if key in self._disordered:
                self._put_in_order(key)
            found |= dict.fromkeys(islice(reversed(self._by_key.get(key, {})), _MOST_FOR_A_KEY))
        return list(found)

    def _put_in_order(self, key: Hashable) -> None:
        def find_place(entry: Entry) -> tuple[str, int]:
            return entry.file, self._documents[entry.file].entries[entry]

        self._by_key[key] = dict.fromkeys(sorted(self._by_key[key], key=find_place))
        self._disordered.remove(key)

    def _add(self, key: Hashable, entry: Entry) -> None:
        self._by_key[key][entry] = None
        # The first reading goes through the bank in order.
        if self._documents:
            self._disordered.add(key)

    def _add_file(self, document: Document) -> None:
        entries = list(document.entries)

        def list_keyed() -> list[tuple[int, Hashable]]:
            positions = self._choose(list(range(len(entries))))
            return [(at, key) for at in positions for key in self._list_keys(entries[at])]

        name = f"{self._list_keys.__qualname__} {self.skips_middles}"
        for position, key in document.recall(name, list_keyed):
            self._add(key, entries[position])

    def _replace(self, old: dict[Entry, int], new: dict[Entry, int]) -> None:
        for entry in set(old).difference(new):
            for key in self._list_keys(entry):
                self._by_key[key].pop(entry, None)
        for entry in self._choose(sorted(set(new).difference(old), key=new.__getitem__)):
            for key in self._list_keys(entry):
                self._add(key, entry)

    def _choose(self, added: list[T]) -> list[T]:
        if self.skips_middles:
            del added[_ENTRIES_AT_AN_END:-_ENTRIES_AT_AN_END]
        return added
