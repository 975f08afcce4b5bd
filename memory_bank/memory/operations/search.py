"""Search the notes and the documents of one bank, or of all."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memory_bank.bank import Bank
from memory_bank.errors import BankError, clip
from memory_bank.markdown.entry import RECORD_STATUSES, Link
from memory_bank.memory import criteria as filtering
from memory_bank.memory import inputs
from memory_bank.memory.criteria import Criteria
from memory_bank.memory.evidence import priority
from memory_bank.memory.evidence.checker import Checker, Doubts
from memory_bank.memory.own_documents import read_project
from memory_bank.memory.results import StoredEntry
from memory_bank.memory.scope import Scope, operation
from memory_bank.memory.workspaces import AllBanks
from memory_bank.search import excerpts, recall, words
from memory_bank.search.ranking import RankedEntry
from memory_bank.search.recall import Answer, Target
from memory_bank.storage import collections, feedback, registry

if TYPE_CHECKING:
    from memory_bank.sources.documents.collection import Collection
    from memory_bank.sources.documents.project.collection import ProjectDocuments

DEFAULT_LIMIT = 10

_NO_LIMIT = sys.maxsize // 4


@dataclass(kw_only=True)
class Hit(StoredEntry):
    """An entry that a search found."""

    # The name of its bank, in a search of all.
    workspace: str
    # Its links that have one of the relations that were asked for.
    matching_links: list[Link]
    # Why it may no longer be true, or "".
    doubt: str
    # The words that were searched for, and the offset in `content` that is closest in meaning.
    query_words: tuple[str, ...] = field(repr=False)
    closest_offset: int | None = field(repr=False)

    def excerpt(self, length: int) -> str:
        """Return at most `length` characters of the content: those that show why it matched."""
        if len(self.content) <= length:
            return self.content
        return excerpts.cut_around(self.content, self._occurrences, length)

    @cached_property
    def _occurrences(self) -> list[tuple[int, str]]:
        return excerpts.find_occurrences(self.content, self.query_words, self.closest_offset)


class SearchResults(list[Hit]):
    """A list of hits, best first, that also says how they were found."""

    def __init__(self, hits: Iterable[Hit] = ()) -> None:
        super().__init__(hits)
        # Such as "hybrid" or "keyword". Empty if there was no query.
        self.mode = ""
        # Each word that no entry has, and the word that was searched for as well.
        self.corrected: dict[str, str] = {}
        self.warnings: list[str] = []
        # Whether a higher limit would give more.
        self.has_more = False


class _NamedTarget(NamedTuple):
    workspace: str
    target: Target
    # None for a collection.
    checker: Checker | None = None
    # Only for a project's own documents.
    documents: "ProjectDocuments | None" = None


class _OwnDocuments(NamedTuple):
    workspace: str
    bank: Bank
    documents: "ProjectDocuments"


@operation
def search(
    scope: Scope,
    query: str,
    criteria: Criteria,
    *,
    mode: str = "",
    collection: str = "",
    limit: int | None = DEFAULT_LIMIT,
) -> SearchResults:
    """Return the best matches, or with no query the newest entries. A `limit` of None gives all.

    A query covers the notes, the project's own documents and every collection that is not
    restricted, unless `collection` is a name, "all" for the collections alone, or "none" for the
    notes alone.
    """
    inputs.check_text(inputs.QUERY, query=query)
    inputs.check_text(inputs.NAME, mode=mode, collection=collection)
    if mode:
        mode = inputs.parse_choice("mode", mode, recall.MODES)
    if limit is None:
        limit = _NO_LIMIT
    inputs.check_count("limit", limit, 1)
    parsed = words.parse(query)
    collection = collection.strip()
    banks = scope.workspaces.open_all() if scope.is_all else AllBanks({"": scope.bank})

    results = SearchResults()
    targets = []
    has_query = bool(parsed.text)
    covers_notes = collection.lower() in ("", collections.NONE)
    own = []
    if _covers_own_documents(criteria, collection, has_query=has_query):
        own = _open_own_documents(scope, banks, results.warnings)
    if covers_notes:
        targets += _target_notes(scope, banks, criteria, own)
    if not covers_notes or (has_query and not collection and not criteria.file):
        found = _open_collections(scope, banks, collection, results.warnings)
        targets += _target_documents(found, criteria, own, has_query=has_query)
    targets += _target_own_documents(own, criteria, has_query=has_query)
    # One more than was asked for tells whether there are more.
    answer = recall.search([named.target for named in targets], parsed, mode, limit + 1)

    if covers_notes:
        results.warnings += _warn_of_missing_bank(scope, answer)
    results.warnings += _warn_of_skipped(banks, covers_notes=covers_notes)
    results.warnings += answer.warnings
    results.mode = answer.mode
    results.corrected = answer.corrected
    results.has_more = len(answer.hits) > limit
    query_words = (*parsed.words, *answer.corrected.values())
    if answer.mode == "exact":
        query_words = (parsed.literal,)
    hits = answer.hits[:limit]
    doubts = _find_doubts(hits, targets)
    for ranked in hits:
        doubt = priority.word_evidence(doubts.get(ranked.entry, ()))
        results.append(_make_hit(ranked, targets[ranked.source], answer, query_words, doubt))
    _mark_private_files(results, [targets[ranked.source] for ranked in hits])
    return results


def _mark_private_files(hits: list[Hit], sources: list[_NamedTarget]) -> None:
    for source in {id(source): source for source in sources}.values():
        if source.documents:
            own = [hit for hit, other in zip(hits, sources, strict=True) if other is source]
            private = source.documents.folder.find_private({hit.file for hit in own})
            for hit in own:
                hit.private = hit.file in private


def _find_doubts(hits: list[RankedEntry], targets: list[_NamedTarget]) -> Doubts:
    doubts: Doubts = {}
    for source in {hit.source for hit in hits}:
        if checker := targets[source].checker:
            entries = [hit.entry for hit in hits if hit.source == source]
            doubts |= checker.find_doubts(entries, sees_uncommitted=False)
    return doubts


def _target_notes(
    scope: Scope, banks: AllBanks, criteria: Criteria, own: list[_OwnDocuments]
) -> list[_NamedTarget]:
    targets = []
    place = filtering.to_path(criteria.file)
    is_own_place = any(
        f"{name}/".startswith(f"{place}/") for each in own for name in each.documents.files
    )
    for workspace, bank in banks.by_name.items():
        snapshot = bank.refresh()
        documents = snapshot.documents
        try:
            filters = filtering.for_bank(criteria, bank, documents)
        except BankError as error:
            if (scope.is_all or is_own_place) and error.code == "not_found":
                continue  # Not every bank has that file.
            raise
        target = Target(bank.searchable(documents), filters, feedback.load(bank.folder))
        targets.append(_NamedTarget(workspace, target, Checker(bank, snapshot)))
    return targets


def _covers_own_documents(criteria: Criteria, collection: str, *, has_query: bool) -> bool:
    """Say whether to search the README, rules and decision records. Only a kind lists them."""
    if collection:
        return collection == collections.PROJECT or collection.lower() == collections.ALL
    if criteria.tags or criteria.relation or criteria.key or criteria.agent or criteria.session:
        return False
    if kinds := filtering.parse_kinds(criteria):
        return "decision" in kinds or "document" in kinds
    return has_query or bool(criteria.file) or not set(RECORD_STATUSES).isdisjoint(criteria.status)


def _open_own_documents(scope: Scope, banks: AllBanks, warnings: list[str]) -> list[_OwnDocuments]:
    by_root: dict[Path, _OwnDocuments] = {}
    for workspace, bank in banks.by_name.items():
        if documents := read_project(replace(scope, bank=bank)):
            by_root.setdefault(documents.folder.root, _OwnDocuments(workspace, bank, documents))
            warnings += documents.warnings
    return [own for own in by_root.values() if own.documents.files]


def _target_own_documents(
    own: list[_OwnDocuments], criteria: Criteria, *, has_query: bool
) -> list[_NamedTarget]:
    targets = []
    for workspace, bank, documents in own:
        filters = filtering.for_collection(criteria, bank, documents.files, has_query=has_query)
        target = Target(documents.prepare_search(), filters, votes={}, gives_way=True)
        targets.append(_NamedTarget(workspace, target, documents=documents))
    return targets


def _open_collections(
    scope: Scope, banks: AllBanks, collection: str, warnings: list[str]
) -> "dict[Collection, tuple[str, Bank]]":
    """Return the collections to search, up to date, each with the workspace that it belongs to."""
    try:
        if not collections.load() and not collection:
            return {}
    except BankError as error:
        if collection:
            raise
        warnings.append(f"No collection was searched. {clip(error.message, 240)}")
        return {}
    from memory_bank.sources.documents import library  # Most banks have no use for it.

    name = "" if collection.lower() == collections.ALL else collection
    found: dict[Collection, tuple[str, Bank]] = {}
    for workspace, bank in (banks.by_name or {registry.GLOBAL: scope.bank}).items():
        for candidate in scope.workspaces.library.meant(bank.location, name):
            # One name can stand for an ordinary collection here and a restricted one elsewhere.
            if not (scope.is_all and candidate.registered.restricted):
                found.setdefault(candidate, (workspace, bank))
    if name not in ("", collections.PROJECT) and not found:
        raise scope.workspaces.library.unknown(name, scope.bank.location)
    warnings += library.catch_up([(opened, bank.location) for opened, (_, bank) in found.items()])
    return found


def _target_documents(
    found: "dict[Collection, tuple[str, Bank]]",
    criteria: Criteria,
    own: list[_OwnDocuments],
    *,
    has_query: bool,
) -> list[_NamedTarget]:
    targets = []
    for collection, (workspace, bank) in found.items():
        searchable = collection.searchable()
        filters = filtering.for_collection(criteria, bank, searchable.files, has_query=has_query)
        filters = replace(filters, other_than=_find_doubles(collection, own))
        targets.append(_NamedTarget(workspace, Target(searchable, filters, votes={})))
    return targets


def _find_doubles(collection: "Collection", own: list[_OwnDocuments]) -> set[str]:
    """Return the names in a collection of the files that are searched as a project's own."""
    folder = collection.registered.path
    paths = [each.documents.folder.root / name for each in own for name in each.documents.files]
    return {path.relative_to(folder).as_posix() for path in paths if path.is_relative_to(folder)}


def _warn_of_missing_bank(scope: Scope, answer: Answer) -> list[str]:
    if answer.hits or scope.is_all or scope.bank.tree.exists():
        return []
    return [f"There is no memory bank at {clip(str(scope.bank.folder), 300)}."]


def _warn_of_skipped(banks: AllBanks, *, covers_notes: bool) -> list[str]:
    skipped = list(banks.problems)
    if covers_notes:
        skipped += [str(problem) for bank in banks.by_name.values() for problem in bank.skipped]
    if not skipped:
        return []
    return [f"Not all was searched ({len(skipped)} skipped): {clip(skipped[0], 160)}"]


def _make_hit(
    ranked: RankedEntry,
    named: _NamedTarget,
    answer: Answer,
    query_words: tuple[str, ...],
    doubt: str,
) -> Hit:
    filters = named.target.filters
    links = [link for link in ranked.entry.links if link.relation.casefold() in filters.relations]
    return Hit.of(
        ranked.entry,
        filters.zone,
        ranked.line,
        workspace=named.workspace,
        matching_links=links,
        doubt=doubt,
        query_words=query_words,
        closest_offset=answer.closest.get(ranked),
    )
