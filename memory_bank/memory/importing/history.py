"""What the receipts say about a page: which texts it has had, from where, and which came last.

A receipt is only a set of hashes. So each fact is a hash, and a question is a look-up of one.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from memory_bank.markdown import compare
from memory_bank.markdown.entry import Entry
from memory_bank.memory.importing.receipts import make_hash
from memory_bank.sources.imports.records import Note

# Undoing an earlier import takes numbers out of a series.
_WIDEST_GAP = 2


def list_taken(is_taken: Callable[[int], bool]) -> list[int]:
    """Return the numbers that are in use, of a series that starts at 0."""
    taken: list[int] = []
    number = 0
    while number <= (taken[-1] + 1 if taken else 0) + _WIDEST_GAP:
        if is_taken(number):
            taken.append(number)
        number += 1
    return taken


class History:
    """The earlier imports into a bank, as one source sees them."""

    def __init__(self, received: set[str], source: Path, project: Path) -> None:
        self._received = received
        self._source = source
        self._project = project

    def has_page(self, page_id: str) -> bool:
        """Say whether an import has made this page, which may have been deleted since."""
        return make_hash("page", page_id) in self._received

    def has_had_text(self, page_id: str, note: Note) -> bool:
        """Say whether the note's very text has come into this page."""
        return _hash_text(page_id, note) in self._received

    def has_had_words(self, page_id: str, text: str) -> bool:
        """Say whether an import gave the page these words, however they are formatted now."""
        return _hash_words(page_id, text) in self._received

    def has_its_title(self, page: Entry) -> bool:
        """Say whether the page's title is one that an import gave it."""
        return make_hash("title", page.id, page.title) in self._received

    def is_from_here(self, page_id: str, note: Note) -> bool:
        """Say whether the page came from this source, and not from a namesake in another."""
        return self._find_turn(page_id, note)[1] >= 0

    def find_change(self, page_id: str, note: Note) -> Literal["text", "labels", ""]:
        """Say what has changed in the note since this source last gave it to the page."""
        origin, turn = self._find_turn(page_id, note)
        text, labels = _hash_version(page_id, origin, turn, note)
        if turn >= 0 and text not in self._received:
            return "text"
        return "labels" if turn >= 0 and labels not in self._received else ""

    def record(self, page_id: str, note: Note, written: str) -> list[str]:
        """Return the hashes for one more version of a note, whose text was `written` so."""
        origin, turn = self._find_turn(page_id, note)
        return [
            make_hash("page", page_id),
            make_hash("title", page_id, note.title),
            make_hash("turn", page_id, origin, str(turn + 1)),
            *_hash_version(page_id, origin, turn + 1, note),
            _hash_text(page_id, note),
            _hash_words(page_id, note.text),
            _hash_words(page_id, written),
        ]

    def _find_turn(self, page_id: str, note: Note) -> tuple[str, int]:
        """Return the name that this source has in the page's receipts, and its last turn or -1.

        Turns are counted because a note may go back to a text that it has had.
        """
        if self.has_page(page_id):
            # The import may have been of a larger or a smaller part of the same folder.
            for path in (self._source, *(self._source / note.file).parents):
                origin = self._name(path)
                if turns := self._list_turns(page_id, origin):
                    return origin, turns[-1]
        return self._name(self._source), -1

    def _list_turns(self, page_id: str, origin: str) -> list[int]:
        return list_taken(lambda n: make_hash("turn", page_id, origin, str(n)) in self._received)

    def _name(self, path: Path) -> str:
        # A source within the project is the same one in every clone and worktree.
        if path.is_relative_to(self._project):
            path = path.relative_to(self._project)
        return ascii(path.as_posix())


def _hash_text(page_id: str, note: Note) -> str:
    return make_hash("text", page_id, note.name, note.text)


def _hash_words(page_id: str, text: str) -> str:
    return make_hash("words", page_id, compare.join_words(text))


def _hash_version(page_id: str, origin: str, turn: int, note: Note) -> tuple[str, str]:
    names = (note.title, note.key, *sorted(note.tags), "", *sorted(note.aliases))
    values = (f"{name}: {value}" for name, value in sorted(note.properties.items()))
    version = ("version", page_id, origin, str(turn))
    labels = (note.date, note.updated, *names, "", *values)
    return make_hash(*version, note.text), make_hash(*version, *labels)
