"""Keep up with a project's README, decision records and rules, which nobody has to register."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from memory_bank import limits
from memory_bank.errors import BankError
from memory_bank.markdown.entry import UNSHARED, Entry
from memory_bank.search import snapshots
from memory_bank.search.searchable import Indexes, Searchable
from memory_bank.sources.documents import artifacts
from memory_bank.sources.documents.artifacts import Document
from memory_bank.sources.documents.cache import DocumentRecord
from memory_bank.sources.documents.collection import Collection, LoadedDocument
from memory_bank.sources.documents.project.listing import (
    ProjectFolder,
    ProjectListing,
    Role,
    split_record_path,
)
from memory_bank.sources.documents.reader import ReadResult
from memory_bank.storage import collections
from memory_bank.storage.collections import Registered
from memory_bank.storage.files import FileStamp

# The 7 of "0007-use-postgres.md" or of "adr-7.md".
_NUMBER = re.compile(r"(?:[a-z]{2,4}[-_ ]?)?0*(\d+)", re.IGNORECASE)

# What one record may do to another, the weakest first.
_EFFECTS = ("amended", "unclear", "superseded")


class DecisionRecord(NamedTuple):
    """A decision record: the whole of it as an entry, and the start of what it decides."""

    entry: Entry
    ruling: str
    # Some of it has been replaced, which may be what the ruling says.
    is_amended: bool

    @property
    def folder(self) -> str:
        """Return the folder that it shares with other records."""
        return split_record_path(self.entry.file)[0]


@dataclass(frozen=True, slots=True)
class ProjectDocuments:
    """What a project's own documents say at one moment. Each file is named by its path."""

    folder: ProjectFolder
    files: Mapping[str, Document]
    # Makes them ready for a search, which takes time that a plain brief need not spend.
    prepare_search: Callable[[], Searchable]
    readme: str
    # What the README says that the project is, as plain text with no secret, or "".
    description: str
    records: list[DecisionRecord]
    # The files that have rules of the project's own.
    rules: list[str]
    warnings: list[str]

    @property
    def in_force(self) -> list[DecisionRecord]:
        """Return the records that hold."""
        return [record for record in self.records if record.entry.status == "active"]

    def mark_private(self, entries: Sequence[Entry]) -> list[Entry]:
        """Mark those of these passages that are one person's. This runs git."""
        private = self.folder.find_private({entry.file for entry in entries})
        return [
            entry._replace(fields=(*entry.fields, UNSHARED)) if entry.file in private else entry
            for entry in entries
        ]


class ProjectCollection(Collection):
    """The collection that every project has. With `only_shared`, it has no private file."""

    document_limit = limits.PROJECT_DOCUMENT

    def __init__(self, root: Path, *, only_shared: bool) -> None:
        # The two sorts have a cache each, so that neither erases what the other has read.
        owner = f"shared files of {root}" if only_shared else f"files of {root}"
        super().__init__(Registered(collections.PROJECT, owner, root))
        # Vectors go where the banks' do, so that a new worktree embeds nothing anew.
        self._indexes = Indexes()
        self._only_shared = only_shared
        self._roles: dict[str, Role] = {}
        self._latest: ProjectDocuments | None = None
        self._is_indexed = False

    def catch_up(self, bank: Path) -> ProjectDocuments:
        """Read whatever has changed, and return it all. The files in `bank` are left out."""
        folder = ProjectFolder(self.registered, bank, only_shared=self._only_shared)
        with self._worker.lock:
            listing = folder.list_documents()
            if self._latest and self._has_read(listing):
                return replace(self._latest, folder=folder)
            self._roles = listing.roles
            self.refresh(lambda: listing)
            if self._unread:
                self._read_queued()
            self._latest = self._describe(folder)
            return self._latest

    def documents(self) -> Mapping[str, Document]:
        """Return the documents. A record is superseded if another says so, as well as itself."""
        with self._worker.lock:
            documents = dict(super().documents())
            for name, effect in self._find_effects().items():
                if effect != "amended":
                    [(entry, line)] = documents[name].entries.items()
                    documents[name] = Document({entry._replace(status=effect): line})
            return documents

    def _has_read(self, listing: ProjectListing) -> bool:
        stamps = {name: loaded.record.stamp for name, loaded in self._loaded.items()}
        has_problems = self._skipped or listing.problems
        return not has_problems and stamps == listing.stamps and self._roles == listing.roles

    def _prepare_search(self, documents: Mapping[str, Document]) -> Searchable:
        """Start from the index that the last process left, or else leave one for the next."""
        searchable = Searchable(self._indexes, documents)
        with self._worker.lock:
            if not self._is_indexed:
                snapshots.restore_or_store(searchable, self._cache.folder)
                self._is_indexed = True
        return searchable

    def _match_records(
        self, stamps: dict[str, FileStamp], earlier: dict[str, LoadedDocument]
    ) -> Iterator[tuple[str, DocumentRecord | None]]:
        for name, record in super()._match_records(stamps, earlier):
            has_same_role = record and record.result.header.get("role") == self._roles[name]
            yield name, record if has_same_role else None

    def _make_document(self, name: str, result: ReadResult) -> Document:
        if self._roles[name] == "record":
            return artifacts.make_decision(self.registered, name, result)
        return artifacts.make_document(self.registered, name, result, "document")

    def _erase_removed(
        self, stamps: dict[str, FileStamp], earlier: dict[str, LoadedDocument]
    ) -> int:
        removed = super()._erase_removed(stamps, earlier)
        if removed or self._unread:
            snapshots.discard(self._cache.folder)  # It has the words of what is gone.
        return removed

    def _read_queued(self) -> None:
        # Its parsers take time to load, and most calls find that nothing has changed.
        from memory_bank.sources.documents.project import reading

        records = {}
        for name in self._unread:
            try:
                contents = self._read_file(name)
            except BankError as error:
                self._skip(name, error.message.removeprefix(f"{name} "), "")
                continue
            if contents:
                project_name = self.registered.path.name
                result = reading.read(name, contents.data, self._roles[name], project_name)
                records[name] = DocumentRecord.from_contents(contents, result)
                self._load(name, records[name])
        self._unread = {}
        self._cache.store(records)

    def _describe(self, folder: ProjectFolder) -> ProjectDocuments:
        documents = self.documents()
        by_role: dict[Role, list[str]] = defaultdict(list)
        for name in documents:
            by_role[self._roles[name]].append(name)
        readme = next(iter(by_role["readme"]), "")
        effects = self._find_effects()
        return ProjectDocuments(
            folder,
            documents,
            partial(self._prepare_search, documents),
            readme,
            self._get_header(readme)["description"] if readme else "",
            [
                DecisionRecord(
                    next(iter(documents[name].entries)),
                    self._get_header(name)["ruling"],
                    is_amended=name in effects or bool(self._get_header(name)["amended"]),
                )
                for name in by_role["record"]
            ],
            by_role["rules"],
            list(filter(None, [self.describe_gaps()])),
        )

    def _get_header(self, name: str) -> dict[str, str]:
        return self._loaded[name].record.result.header

    def _find_effects(self) -> dict[str, str]:
        """Return what accepted records say that they do to each record that reads as active."""
        headers = {name: self._get_header(name) for name in self._loaded}
        statuses = {
            name: header["status"] for name, header in headers.items() if "status" in header
        }
        claims = [
            (name, *line.split(" ", 1))
            for name, status in statuses.items()
            if status in ("active", "superseded")
            for line in filter(None, headers[name]["effects"].split("\n"))
        ]
        if not claims:
            return {}
        # A record is referred to by its name, or from its own folder by its number.
        by_reference: dict[tuple[str | None, str], list[str]] = defaultdict(list)
        for name in statuses:
            folder, short_name = split_record_path(name)
            by_reference[None, short_name].append(name)
            by_reference[folder, short_name].append(name)
            if number := _NUMBER.match(short_name):
                by_reference[folder, number[1]].append(name)
        effects: dict[str, str] = {}
        for name, effect, reference in claims:
            folder = split_record_path(name)[0]
            meant = by_reference[folder, reference] or by_reference[None, reference]
            sure_effect = effect if len(meant) == 1 else min(effect, "unclear", key=_EFFECTS.index)
            for other in meant:
                if other != name and statuses[other] == "active":
                    earlier = effects.get(other, sure_effect)
                    effects[other] = max(earlier, sure_effect, key=_EFFECTS.index)
        return effects
