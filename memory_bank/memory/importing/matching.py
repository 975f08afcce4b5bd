"""Find the page that each note of a source has in the bank, or is to have.

An imported page's id is a hash of its note's name. So any later import finds it, wherever it has
been moved and whatever it now says.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from memory_bank.markdown import compare, hidden, pages
from memory_bank.markdown.entry import PRIVATE_FOLDER, Entry, fixed_id, is_private
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.importing import receipts
from memory_bank.sources.imports.folder import quote
from memory_bank.sources.imports.records import Note, Skipped, Store
from memory_bank.storage import credentials

FOLDER = "imported"

# "changed": the source has a new text, and the page still has the one that was imported.
State = Literal["new", "changed", "known", "deleted"]


@dataclass(frozen=True, slots=True)
class Match:
    """A note, and its page."""

    note: Note
    id: str
    state: State
    # Empty if the page was deleted.
    file: str
    # The note must stay out of git. Its page may be an older one that does not.
    must_be_private: bool
    # The page, if the bank has it already.
    page: Entry | None = None

    @property
    def private(self) -> bool:
        """Return whether the page is among the private notes."""
        return is_private(self.file)


class Matcher:
    """What a bank knows of one source's notes."""

    def __init__(self, catalog: Catalog, store: Store) -> None:
        self.catalog = catalog
        self.received = receipts.read_all(self.catalog.documents.values())
        self._store = store
        self._new_ids: set[str] = set()

    def match_all(
        self, notes: Iterable[Note], must_be_private: Callable[[Note], bool], skipped: list[Skipped]
    ) -> dict[str, Match]:
        """Return each note's match by its place. A copy of a note has the match of the first."""
        matches = {}
        firsts: dict[tuple[str, str], Match] = {}
        for note in notes:
            if first := firsts.get((note.name, note.text)):
                skipped.append(Skipped(note.place, f"It is a copy of {quote(first.note.place)}."))
            else:
                first = firsts[note.name, note.text] = self._match(note, must_be_private(note))
            matches[note.place] = first
        return matches

    def list_hashes(self, note: Note, page: Entry) -> list[str]:
        """Return the hashes that record this text of a note, and the page as it was written."""
        return [_hash_page(page.id), _hash_text(page.id, note), self._hash_copy(note, page)]

    def name_folder(self, *, private: bool) -> str:
        """Return the folder for this source's new files."""
        return f"{PRIVATE_FOLDER if private else ''}{FOLDER}/{self._store.format}"

    def _match(self, note: Note, private: bool) -> Match:
        own_id = fixed_id(self._store.format, note.name)
        # For a note that has to come in beside another of its name.
        second_id = fixed_id(self._store.format, note.name, note.text)
        if _hash_page(second_id) in self.received or self._find_page(second_id):
            return self._match_old(note, second_id, private)
        if _hash_text(own_id, note) in self.received:
            return self._match_old(note, own_id, private)

        page = self._find_page(own_id)
        if _hash_page(own_id) not in self.received:
            if page:  # Its receipt is gone.
                return self._match_old(note, own_id, private)
            if own_id not in self._new_ids and not self.catalog.with_id(own_id):
                return self._match_new(note, own_id, private)
        elif page and self._may_replace(page, note, private):
            return Match(note, own_id, "changed", page.file, private, page)
        return self._match_new(note, second_id, private)

    def _may_replace(self, page: Entry, note: Note, private: bool) -> bool:
        """Say whether the page came from this very file, and nobody has changed its words."""
        if page.is_obsolete or self._hash_copy(note, page) not in self.received:
            return False
        return not private or page.private

    def _match_old(self, note: Note, page_id: str, private: bool) -> Match:
        if page := self._find_page(page_id):
            return Match(note, page_id, "known", page.file, private, page)
        return Match(note, page_id, "deleted", "", private)

    def _match_new(self, note: Note, page_id: str, private: bool) -> Match:
        self._new_ids.add(page_id)
        folder = self.name_folder(private=private)
        file = pages.file_name(folder, hidden.remove(note.title), page_id)
        if not _is_usable(file):
            file = pages.file_name(folder, "", page_id)
        return Match(note, page_id, "new", file, private)

    def _find_page(self, page_id: str) -> Entry | None:
        entries = self.catalog.with_id(page_id)
        return next((entry for entry in entries if entry.is_imported), None)

    def _hash_copy(self, note: Note, page: Entry) -> str:
        path = ascii(str(self._store.folder / note.file))
        return receipts.make_hash("copy", page.id, path, compare.join_words(page.content))


def _is_usable(file: str) -> bool:
    try:
        os.fsencode(file)
    except UnicodeEncodeError:
        return False
    # Hyphens can make harmless words look like a key, and no file may have such a name.
    return not any(credentials.find(file))


def _hash_page(page_id: str) -> str:
    return receipts.make_hash("page", page_id)


def _hash_text(page_id: str, note: Note) -> str:
    return receipts.make_hash("text", page_id, note.name, note.text)
