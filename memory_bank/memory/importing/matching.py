"""Find the page that each note of a source has in the bank, or is to have.

An imported page's id is a hash of its note's name. So any later import finds it, wherever it has
been moved and whatever it now says. Further pages for one name are numbered.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal

from memory_bank.markdown import compare, hidden, pages
from memory_bank.markdown.entry import PRIVATE_FOLDER, Entry, fixed_id, is_private
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.importing.cleaning import as_name
from memory_bank.memory.importing.history import History, list_taken
from memory_bank.sources.imports.folder import quote
from memory_bank.sources.imports.records import Note, Skipped, Store
from memory_bank.storage import credentials

FOLDER = "imported"

# "changed": the source has a new text, and the page still has one that was imported.
# "relabelled": the page keeps its text, and gets the source's new title, tags or dates.
State = Literal["new", "changed", "relabelled", "known", "deleted"]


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

    def __init__(
        self, catalog: Catalog, history: History, store: Store, skipped: list[Skipped]
    ) -> None:
        self._catalog = catalog
        self._history = history
        self._store = store
        self._skipped = skipped
        self._list_ids = cache(self._find_ids)
        # The number to try first for a name's next page.
        self._next_numbers: dict[str, int] = {}
        # A copy of a note goes by the first.
        self._firsts: dict[tuple[str, str], Note] = {}
        for note in store.notes:
            first = self._firsts.setdefault((note.name, note.text), note)
            if first is not note:
                self._skip(note, f"It is a copy of {quote(first.place)}.")
        self._old_ids = self._share_out_ids(self._firsts.values())

    def has_only_private_pages(self) -> bool:
        """Say whether some of the notes are in the bank already, and none of them is shared."""
        found = filter(None, map(self._find_page, self._old_ids.values()))
        return {page.private for page in found} == {True}

    def match_all(self, must_be_private: Callable[[Note], bool]) -> dict[str, Match]:
        """Return each note's match by its place. A copy of a note has the match of the first."""
        own = {key: self._match(note, must_be_private(note)) for key, note in self._firsts.items()}
        return {note.place: own[note.name, note.text] for note in self._store.notes}

    def name_folder(self, *, private: bool) -> str:
        """Return the folder for this source's new files."""
        return f"{PRIVATE_FOLDER if private else ''}{FOLDER}/{self._store.format}"

    def _share_out_ids(self, notes: Iterable[Note]) -> dict[str, str]:
        """Return the id of each note's page by its place. No page goes to two notes."""
        history = self._history
        # The surest sign first.
        signs: list[Callable[[str, Note], bool]] = [
            history.has_had_text,
            lambda id, note: history.has_had_words(id, note.text),
            history.is_from_here,
            lambda id, note: not history.has_page(id),
        ]
        old_ids: dict[str, str] = {}
        claimed = set()
        for sign in signs:
            for note in notes:
                if note.place in old_ids:
                    continue
                # A file goes by its path until its program gives it a name.
                for id in (*self._list_ids(note.name), *self._list_ids(as_name(note.place))):
                    if id not in claimed and sign(id, note):
                        old_ids[note.place] = id
                        claimed.add(id)
                        break
        return old_ids

    def _find_ids(self, name: str) -> list[str]:
        """Return the ids of the pages that have been made for a name, the newest first."""
        numbers = list_taken(lambda number: self._is_used(self._make_id(name, number)))
        return [self._make_id(name, number) for number in reversed(numbers)]

    def _match(self, note: Note, private: bool) -> Match:
        page_id = self._old_ids.get(note.place)
        if not page_id:
            return self._match_new(note, private)
        history = self._history
        page = self._find_page(page_id)
        change = history.find_change(page_id, note)
        has_new_words = change == "text" and not history.has_had_words(page_id, note.text)
        if not page:
            if has_new_words:
                self._skip(note, "It has a new text, but was deleted from this bank.")
            return Match(note, page_id, "deleted", "", private)
        if not change:
            if not history.has_page(page_id):
                self._check_without_receipt(note, page)
            return Match(note, page_id, "known", page.file, private, page)

        is_untouched = history.has_had_words(page_id, page.content) and not page.is_obsolete
        if change == "text" and is_untouched and (page.private or not private):
            return Match(note, page_id, "changed", page.file, private, page)
        if not has_new_words:
            return Match(note, page_id, "relabelled", page.file, private, page)
        self._skip(note, f"Its new text does not replace {page.file}, but comes in beside that.")
        return self._match_new(note, private or page.private)

    def _check_without_receipt(self, note: Note, page: Entry) -> None:
        """Report a difference, since nothing tells whether the source made it or the user."""
        in_page = compare.join_words(self._catalog.documents[page.file].text).split()
        if set(compare.join_words(note.text).split()).difference(in_page):
            advice = "To have the source's text, delete that and import again."
            self._skip(note, f"It differs from {page.file}, whose receipt is gone. {advice}")

    def _match_new(self, note: Note, private: bool) -> Match:
        number = self._next_numbers.get(note.name, 0)
        while self._is_used(id := self._make_id(note.name, number)) or self._catalog.with_id(id):
            number += 1
        self._next_numbers[note.name] = number + 1
        folder = self.name_folder(private=private)
        file = pages.file_name(folder, hidden.remove(note.title), id)
        if not _is_usable(file):
            file = pages.file_name(folder, "", id)
        return Match(note, id, "new", file, private)

    def _make_id(self, name: str, number: int) -> str:
        return fixed_id(self._store.format, name, *([str(number)] if number else []))

    def _is_used(self, page_id: str) -> bool:
        return self._history.has_page(page_id) or bool(self._find_page(page_id))

    def _find_page(self, page_id: str) -> Entry | None:
        entries = self._catalog.with_id(page_id)
        return next((entry for entry in entries if entry.is_imported), None)

    def _skip(self, note: Note, reason: str) -> None:
        self._skipped.append(Skipped(note.place, reason))


def _is_usable(file: str) -> bool:
    try:
        os.fsencode(file)
    except UnicodeEncodeError:
        return False
    # Hyphens can make harmless words look like a key, and no file may have such a name.
    return not any(credentials.find(file))
