"""The entries that a brief may choose from, and what their files and dates say about them.

In this package, an entry with `fields` was saved by a tool, and one without was written by hand.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import tzinfo
from itertools import chain, zip_longest
from typing import TypeVar

from memory_bank.markdown import ticks, vocabulary
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import SUPERSEDES, Entry
from memory_bank.memory.brief import lines, template_text
from memory_bank.memory.entries import next_steps
from memory_bank.memory.entries.catalog import Catalog

T = TypeVar("T")

# The usual file names, in lower case. An earlier one is more likely to be up to date.
_CONTEXT_FILES = ("activecontext.md", "context.md")
_WORKING_FILES = (*_CONTEXT_FILES, "progress.md", "tasks.md", "todo.md", "learnings.md", "notes.md")
_PROJECT_FILES = ("projectbrief.md", "brief.md", "productcontext.md", "product.md")
_DESIGN_FILES = ("systempatterns.md", "architecture.md", "techcontext.md", "tech.md")
README = "readme.md"


class EntryPool:
    """A bank's entries, less those that are obsolete, empty or a template's examples."""

    def __init__(self, catalog: Catalog, zone: tzinfo) -> None:
        self.documents = catalog.documents
        self.superseded_ids = find_superseded_by_hand(catalog)
        # Keyed by id(entry), because hashing an entry hashes all of its text.
        self._times: dict[int, float] = {}
        self._by_kind: dict[str, list[Entry]] = defaultdict(list)
        for document in self.documents.values():
            self._add_entries(document, zone)

        top_level = {name.lower(): name for name in self.documents if "/" not in name}

        def find_files(names: Iterable[str]) -> list[str]:
            return [top_level[name] for name in names if name in top_level]

        self.context_files = find_files(_CONTEXT_FILES)
        self.project_files = find_files(_PROJECT_FILES)
        self.design_files = find_files(_DESIGN_FILES)
        self.working_files = find_files(_WORKING_FILES)
        self.usual_files = [*self.working_files, *self.project_files, *self.design_files]
        # If nothing hand-written is in the usual files, the work may be tracked in any file.
        self.uses_custom_layout = all(entry.fields for entry in self.in_files(*self.usual_files))
        if self.uses_custom_layout:
            self.working_files += find_files(
                name for name in top_level if name not in (*_WORKING_FILES, README)
            )
        self._file_ranks = {name: rank for rank, name in enumerate(self.working_files)}

    def _add_entries(self, document: Document, zone: tzinfo) -> None:
        first_stamp = next((entry.stamp for entry in document.entries if entry.stamp), None)
        time = first_stamp.at(zone).timestamp() if first_stamp else 0.0
        for entry in document.entries:
            if entry.stamp:
                time = entry.stamp.at(zone).timestamp()
            if entry.is_obsolete or entry.id in self.superseded_ids:
                continue
            if entry.is_search_only:
                continue
            if not entry.fields and template_text.is_stand_in(entry, document.text):
                continue
            self._times[id(entry)] = time
            self._by_kind[entry.kind].append(entry)

    def __iter__(self) -> Iterator[Entry]:
        return chain(*self._by_kind.values())

    def of_kind(self, *kinds: str) -> list[Entry]:
        """List the entries of these kinds, one kind after another."""
        return list(chain.from_iterable(self._by_kind[kind] for kind in kinds))

    def active(self, *kinds: str) -> list[Entry]:
        """List the entries of these kinds whose status is "active"."""
        return [entry for entry in self.of_kind(*kinds) if entry.status == "active"]

    def in_files(self, *names: str) -> list[Entry]:
        """List the entries of these files, in the order that they are written."""
        entries = chain.from_iterable(self.documents[name].entries for name in names)
        return [entry for entry in entries if id(entry) in self._times]

    def time_of(self, entry: Entry) -> float:
        """Return a timestamp to sort by. An undated entry is as old as the one above it."""
        return self._times[id(entry)]

    def file_rank(self, entry: Entry) -> int:
        """Return the position of an entry's file among the working files. Others come last."""
        return self._file_ranks.get(entry.file, len(self._file_ranks))

    def is_in_working_file(self, entry: Entry) -> bool:
        """Say whether an entry is in one of the files where the work is tracked."""
        return entry.file in self._file_ranks

    def is_current_work(self, entry: Entry) -> bool:
        """Say whether an entry is part of the record of current work.

        An entry with a written id counts wherever it is, unless it is in a page and no handoff's
        step. Hand-written lists outside the working files do not: they are plans and reports.
        """
        if self.is_in_working_file(entry) or next_steps.is_step(entry):
            return True
        return entry.has_written_id and not self.documents[entry.file].page

    def newest_first(self, entries: Iterable[Entry]) -> list[Entry]:
        """Sort by time. Of two entries from the same moment, the one further down is newer."""
        return sorted(entries, key=self.time_of)[::-1]

    def dated_first(self, entries: Iterable[Entry]) -> list[Entry]:
        """Sort the dated entries newest first, and put the undated ones after them.

        Those keep their order in each file, which is usually the author's order of importance.
        """
        entries = list(entries)
        dated = [entry for entry in entries if entry.stamp]
        undated = [entry for entry in entries if not entry.stamp]
        return self.newest_first(dated) + sorted(undated, key=self.file_rank)


def is_under_known_heading(entry: Entry) -> bool:
    """Say whether an entry stands directly under a heading or label such as "Next steps"."""
    return bool(vocabulary.role(entry.label) or vocabulary.role(lines.nearest_heading(entry)))


def is_marked_done(entry: Entry) -> bool:
    """Say whether a hand-written entry ends by saying that it is done."""
    return not entry.has_bookkeeping and ticks.closing_status(entry.content) == "done"


def interleave(lists: Iterable[Iterable[T]]) -> list[T]:
    """Take the first item of each list, then the second of each, and so on."""
    return [item for item in chain(*zip_longest(*lists)) if item is not None]


def find_superseded_by_hand(catalog: Catalog) -> set[str]:
    """Return the ids of the entries that a hand-written link supersedes.

    A tool marks the old entry as superseded. A person who only writes the link means the same.
    So does a private note, which leaves a shared entry unmarked.
    """
    ids = set()
    for entry in catalog:
        if entry.has_bookkeeping and not (entry.links and entry.private and not entry.is_obsolete):
            continue
        for link in entry.links:
            # An imported note's link may lead to one of ours only because the titles are alike.
            if link.relation == SUPERSEDES and not entry.is_imported:
                targets = catalog.candidates(link.target, entry.file)
                if len(targets) == 1:
                    ids.add(targets[0].id)
    return ids
