"""Find the entries that a prompt or some files call for."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memory_bank.memory.recall.cards import Card, CardBox, Cards, Trigger
from memory_bank.search.stored import StoredIndex, StoredIndexError
from memory_bank.storage.locate import Location

if TYPE_CHECKING:
    from memory_bank.bank import Bank
    from memory_bank.memory.recall.writing import Writer
    from memory_bank.search.index import Keywords

_MOST_FOR_PROMPT = 4
# These come after the notes, and so only if the message has room.
_MOST_RECORDS = 2
# Some matches are obsolete, or share a successor.
_MOST_MATCHES = 12
# A hook that has had to open the bank writes cards for later hooks until it has run this long.
_AHEAD_SECONDS = 1.5


class Recalled(NamedTuple):
    """An entry to show, and why."""

    card: Card
    # The prompt's words that matched, or the glob, path or symbol that did.
    matched: tuple[str, ...]
    # The file that called for it. Empty for a prompt.
    file: str = ""


class Finder:
    """Answers one hook from one bank. Call `close` afterwards."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._deadline = time.monotonic() + _AHEAD_SECONDS
        self._stored = StoredIndex.open(location.folder)
        if not self._stored:
            self._bank.store_index()
            self._stored = StoredIndex.open(location.folder)
        # Without a cache all still works, from the bank itself.
        self._box = CardBox(location, self._stored.version) if self._stored else None

    @property
    def version(self) -> str:
        """Return a text that changes with the bank's files, or "" if there is no cache."""
        return self._stored.version if self._stored else ""

    def close(self) -> None:
        """Let go of the stored index."""
        if self._stored:
            self._stored.db.close()

    def find_for_prompt(self, prompt: str, shown: Collection[str]) -> list[Recalled]:
        """Return the few entries that clearly bear on a prompt, the strongest first."""
        from memory_bank.memory.recall import records

        matches = self._match_prompt(prompt)
        cards = self._get_cards(list(matches))
        best: dict[str, Recalled] = {}
        for entry_id, words in matches.items():
            for card in cards[entry_id]:
                best.setdefault(card.mark, Recalled(card, words))
        # Those that were shown keep their places, or asking twice would bring ever weaker ones.
        few = list(best.values())[:_MOST_FOR_PROMPT]
        few += starmap(Recalled, records.find_for_prompt(self._location, prompt, _MOST_RECORDS))
        return [each for each in few if not each.card.is_among(shown)]

    def find_for_files(
        self, root: Path, files: Sequence[str], shown: Collection[str]
    ) -> list[Recalled]:
        """Return the rules for some files below `root`, and the warnings about them."""
        return self._set_off(self._get_triggers(), root, files, shown)

    def find_global_rules(
        self, own: "Finder", root: Path, files: Sequence[str], shown: Collection[str]
    ) -> list[Recalled]:
        """Return this global bank's rules for some files, unless the project's `own` bank differs.

        As in the brief, the project's convention wins over a global one with the same key.
        """
        own_keys = {trigger.key for trigger in own._get_triggers() if trigger.key}
        rules = [each for each in self._get_triggers() if each.globs and each.key not in own_keys]
        return [
            each._replace(card=each.card._replace(prefix=f"(global bank) {each.card.prefix}"))
            for each in self._set_off(rules, root, files, shown)
        ]

    def _set_off(
        self, candidates: list[Trigger], root: Path, files: Sequence[str], shown: Collection[str]
    ) -> list[Recalled]:
        from memory_bank.memory.recall import triggers

        waiting = [trigger for trigger in candidates if trigger.id not in shown]
        causes: dict[str, tuple[str, str]] = {}
        for file in files:
            for trigger, matched in triggers.find_for_file(waiting, root, file):
                causes.setdefault(trigger.id, (file, matched))
        cards = self._get_cards(list(causes))
        found: dict[str, Recalled] = {}
        for entry_id, (file, matched) in causes.items():
            for card in cards[entry_id]:
                if not card.is_among(shown):
                    found.setdefault(card.mark, Recalled(card, (matched,), file))
        return list(found.values())

    def _match_prompt(self, prompt: str) -> dict[str, tuple[str, ...]]:
        if self._stored:
            with suppress(StoredIndexError):
                return _match(self._stored, prompt)
        with self._bank.searchable(self._bank.refresh().documents).index() as index:
            return _match(index, prompt)

    def _get_cards(self, entry_ids: list[str]) -> Cards:
        cards = self._box.load_cards(entry_ids) if self._box else {}
        missing = [entry_id for entry_id in entry_ids if entry_id not in cards]
        if not missing:
            return cards
        cards |= self._writer.write_cards(missing)
        if self._box and self._is_unchanged():
            self._writer.write_ahead(self._box, self._deadline)
            self._box.store_cards(cards)
        return cards

    def _get_triggers(self) -> list[Trigger]:
        triggers = self._box.load_triggers() if self._box else None
        if triggers is None:
            triggers = self._writer.list_triggers()
            if self._box and self._is_unchanged():
                self._box.store_triggers(triggers)
        return triggers

    def _is_unchanged(self) -> bool:
        """Say whether the writer has read the same files as the stored index has."""
        now = StoredIndex.open(self._location.folder)
        if not now:
            return False
        with now:
            return now.version == self.version

    @cached_property
    def _bank(self) -> "Bank":
        from memory_bank.bank import Bank

        return Bank(self._location)

    @cached_property
    def _writer(self) -> "Writer":
        from memory_bank.memory.recall.writing import Writer

        return Writer(self._bank)


def _match(index: "Keywords", prompt: str) -> dict[str, tuple[str, ...]]:
    from memory_bank.search.strength import find_strong

    matches = find_strong(index, prompt, _MOST_MATCHES)
    return {index.entries[match.row].id: match.words for match in matches}
