"""Write a bank's cards and triggers. This opens the bank, so a hook imports it only at need."""

import re
import time
from collections.abc import Iterable
from contextlib import closing
from functools import cached_property

from memory_bank.bank import Bank
from memory_bank.markdown import hidden
from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief import fill, lines, pool, project_files, relevant, template_text
from memory_bank.memory.brief.masking import MaskedBank
from memory_bank.memory.entries import mentions
from memory_bank.memory.entries.catalog import Catalog, normalize_name
from memory_bank.memory.entries.graph import Graph
from memory_bank.memory.evidence import naming, priority
from memory_bank.memory.evidence.checker import Checker
from memory_bank.memory.evidence.signatures import sign
from memory_bank.memory.recall.cards import Card, CardBox, Cards, Trigger
from memory_bank.memory.recall.records import Shelf
from memory_bank.search import everyday
from memory_bank.search.index import Index
from memory_bank.sources.documents.artifacts import Document
from memory_bank.sources.documents.library import Library
from memory_bank.storage import user
from memory_bank.storage.locate import Location

_BATCH = 1000
_WARNING_KINDS = ("error", "dead_end", "annotation")
# People also list warnings under headings that give an entry no kind.
_WARNING_HEADING = re.compile(
    r"\b(?:gotchas?|pitfalls?|traps?|caveats?|troubleshooting|known (?:issues?|bugs?))\b", re.I
)
# "Queue.claim", "Queue::claim" or "Queue#claim", in backticks or not.
_METHOD = re.compile(r"(?<![\w./-])([A-Z]\w+)(?:\.|::|#)(\w{3,})\b(?!\.\w)", re.ASCII)
_IN_FILE = re.compile(r"\.\w+::")
# A name with an acronym in it: "parseURL" or "HTTPClient".
_WITH_ACRONYM = re.compile(r"(?<![\w/-])(?=\w*[A-Z]{2})(?=\w*[a-z]{2})\w+(?![\w/-]|\.\w)", re.ASCII)


class Writer:
    """Reads a bank once, for as many cards as are wanted."""

    def __init__(self, bank: Bank) -> None:
        self._bank = bank
        self._snapshot = bank.refresh()
        self._graph = Graph(Catalog(self._snapshot.documents))
        self._superseded_ids = pool.find_superseded_by_hand(self._graph.catalog)

    def write_cards(self, entry_ids: Iterable[str]) -> Cards:
        """Return what to show for each of these entries."""
        catalog = self._graph.catalog
        shown = {
            entry_id: self._choose_shown(catalog.with_id(entry_id)[:1]) for entry_id in entry_ids
        }
        checker = Checker(self._bank, self._snapshot)
        cards = self._write(shown, checker)
        checker.keep()
        return cards

    def write_ahead(self, box: CardBox, deadline: float) -> None:
        """Write other entries' cards in batches until a deadline, from where the last hook stopped.

        It writes one batch however late it is, so that a slow machine gets there too.
        """
        done = box.load_progress()
        if not done:
            box.erase_cards()
        entries = sorted(self._graph.catalog, key=lambda entry: entry.sort_time, reverse=True)
        checker = Checker(self._bank, self._snapshot)
        while done < len(entries):
            batch = entries[done : done + _BATCH]
            cards = self._write({entry.id: self._choose_shown([entry]) for entry in batch}, checker)
            if checker.project.is_cut_short:
                # Git had too little time, so these might lack a doubt. Trying again is no use.
                done = len(entries)
            else:
                box.store_cards(cards)
                done += len(batch)
            box.store_progress(done)
            if time.monotonic() > deadline:
                break

    def list_triggers(self) -> list[Trigger]:
        """Return the rules, and then the warnings that name code, the newest first."""
        entries = [
            entry
            for entry in self._graph.catalog
            if (_is_rule(entry) or _is_warning(entry)) and self._still_applies(entry)
        ]
        entries.sort(key=lambda entry: (not entry.paths, not entry.pinned, -entry.sort_time))
        triggers = map(_make_trigger, entries)
        return [each for each in triggers if each.globs or each.files or each.symbols or each.key]

    def _still_applies(self, entry: Entry) -> bool:
        """Say no for what is replaced or finished, unless it is an error with a solution."""
        shown = self._choose_shown([entry])
        if entry.status in ("done", "resolved") or pool.is_marked_done(entry):
            return len(shown) > 1
        # A successor that has paths of its own has no use for those of the old rule.
        return bool(shown) and (shown[0] == entry or not _is_rule(entry))

    def _choose_shown(self, hits: list[Entry]) -> list[Entry]:
        hits = [self._follow_typed_links(hit) for hit in hits]
        return list(filter(self._can_be_shown, relevant.follow_links(self._graph, hits)))

    def _follow_typed_links(self, entry: Entry) -> Entry:
        """Go to the successor of an entry that a person has superseded with only a link."""
        passed = set()
        while entry.id in self._superseded_ids and entry.id not in passed:
            passed.add(entry.id)
            if successors := self._graph.successors(entry):
                entry = successors[-1].source
        return entry

    def _can_be_shown(self, entry: Entry) -> bool:
        document = self._snapshot.documents[entry.file]
        if entry.is_search_only or document.file.is_guide or document.file.archived:
            return False
        is_prose = entry.kind == "note" and not entry.has_bookkeeping and not _is_warning(entry)
        # Beside other files, a README is about the bank itself.
        if is_prose and entry.file.lower() == pool.README and len(self._snapshot.documents) > 1:
            return False
        # An old handoff or focus would read as today's.
        if entry.kind == "session" or self._is_past_focus(entry):
            return False
        if entry.id in self._superseded_ids or template_text.is_stand_in(entry, document.text):
            return False
        return bool(template_text.without_filler(entry))

    def _is_past_focus(self, entry: Entry) -> bool:
        """Say whether an entry is a line of a hand-written log of the focus, and not its last."""
        if entry.kind != "focus" or entry.has_bookkeeping or not entry.stamp:
            return False
        return entry.sort_time < self._last_focus_time

    @cached_property
    def _last_focus_time(self) -> float:
        return max(entry.sort_time for entry in self._graph.catalog if entry.kind == "focus")

    @cached_property
    def _masked(self) -> MaskedBank:
        return MaskedBank(self._snapshot.documents)

    def _write(self, shown: dict[str, list[Entry]], checker: Checker) -> Cards:
        entries = list(dict.fromkeys(entry for group in shown.values() for entry in group))
        doubts = checker.find_doubts(entries)
        cards = {}
        for entry in entries:
            masked = self._masked.mask(entry)
            line = fill.word_any_kind(self._graph, template_text.without_filler(masked) or masked)
            doubt = priority.word_evidence(doubts.get(entry, ()))
            texts = map(hidden.reveal, (line.prefix, line.text, line.suffix, doubt))
            cards[entry] = Card._make((entry.id, *texts, checker.list_watched(entry)))
        return {name: [cards[entry] for entry in group] for name, group in shown.items()}


def write_shelf(location: Location, old: Shelf | None) -> Shelf:
    """Make the project's records in force ready to be matched, unless `old` has them so."""
    documents = Library().read_project(location)
    records = documents.records if documents else []
    # The settings say which folders are restricted.
    folders = {str(user.settings_file()), *(record.folder for record in records)}
    places = {path: sign(location.project, path) for path in folders}
    files = {record.entry.file: sign(location.project, record.entry.file) for record in records}
    if old and (old.places, old.files) == (places, files):
        return old
    if not (documents and records):
        return Shelf(places, files, b"", {})
    # A prompt that names their folder is not about every record in it.
    entries = [each._replace(file="") for each in project_files.abridge_records(documents).values()]
    index = Index()
    index.update({"": Document(dict.fromkeys(entries, 0))})
    graph = Graph(Catalog({}))
    cards = {}
    for entry in entries:
        line = fill.word_any_kind(graph, entry)
        texts = map(hidden.reveal, (line.prefix, line.text, line.suffix))
        cards[index.rows[entry]] = tuple(Card._make((entry.id, *texts, "", {})))
    with closing(index.db):
        return Shelf(places, files, index.db.serialize(), cards)


def _is_rule(entry: Entry) -> bool:
    """Say whether an entry has paths, or a key by which it overrides a global rule."""
    return bool(entry.paths or (entry.kind == "convention" and entry.field("key")))


def _is_warning(entry: Entry) -> bool:
    if entry.kind in _WARNING_KINDS:
        return True
    return not entry.has_bookkeeping and bool(
        _WARNING_HEADING.search(f"{lines.nearest_heading(entry)} {entry.label}")
    )


def _make_trigger(entry: Entry) -> Trigger:
    if _is_rule(entry):
        return Trigger(entry.id, list(entry.paths), [], [], normalize_name(entry.field("key")))
    if entry.kind == "annotation" and (file := entry.field("key").partition("::")[0]):
        return Trigger(entry.id, [], [file.replace("\\", "/").removeprefix("./")], [])
    modules = [module.name for module in naming.list_modules(entry)]
    return Trigger(entry.id, [], mentions.list_paths(entry) + modules, _list_symbols(entry))


def _list_symbols(entry: Entry) -> list[str]:
    text = naming.read_text(entry)
    methods = {name: f"{owner}.{name}" for owner, name in _METHOD.findall(text)}
    # In "queue.py::claim" the path says which file is meant.
    names = [
        symbol.name for symbol in naming.list_symbols(entry) if not _IN_FILE.search(symbol.text)
    ]
    names += _WITH_ACRONYM.findall(text)
    telling = [name for name in names if name not in methods and not _is_stock(name)]
    return [*methods.values(), *telling]


def _is_stock(name: str) -> bool:
    """Say whether any file might define this name, such as `main`, `update` or `__init__`."""
    return name.startswith("__") or (name.isalpha() and name.islower() and everyday.is_stock(name))
