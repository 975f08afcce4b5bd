"""Get one entry or passage whole, with the entries that it is linked with."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import TYPE_CHECKING, Literal

from memory_bank import limits
from memory_bank.errors import BankError, clip
from memory_bank.markdown.entry import Entry, is_passage_id
from memory_bank.markdown.outline import Heading
from memory_bank.memory import inputs, lookup
from memory_bank.memory.entries import linking
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.entries.graph import Connection, Graph, PlanProgress
from memory_bank.memory.entries.updating import version_of
from memory_bank.memory.evidence import priority
from memory_bank.memory.evidence.checker import Checker
from memory_bank.memory.operations.read import find_sections
from memory_bank.memory.own_documents import find_own_document, find_passage
from memory_bank.memory.results import HistoryEvent, StoredEntry
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage import collections

if TYPE_CHECKING:
    from memory_bank.sources.documents.artifacts import Document

_MOST_EVENTS = 200
_MOST_COPIES_NAMED = 3


@dataclass(frozen=True, slots=True)
class EntryLink:
    """A link from an entry, or to it."""

    relation: str
    direction: Literal["out", "in"]
    # The link's target as it is written.
    target: str
    # The entry at the other end. None if the link is broken, or could mean several `candidates`.
    entry: StoredEntry | None
    candidates: list[str]
    # How many links away it is, and the id of the entry that it was reached from.
    depth: int
    via: str


@dataclass(kw_only=True)
class EntryDetails(StoredEntry):
    """An entry with all that belongs to it."""

    # For the `expected_version` of an update. A section, a passage or a deleted entry has none.
    version: str = ""
    # Why it may no longer be true, or "".
    doubt: str = ""
    links: list[EntryLink] = field(default_factory=list)
    # For an entity.
    observations: list[StoredEntry] = field(default_factory=list)
    # For a plan.
    progress: PlanProgress | None = None
    # Newest first, if it was asked for. It also finds an entry that has been `deleted`.
    history: list[HistoryEvent] = field(default_factory=list)
    deleted: bool = False
    # For a passage: the ids of those on either side.
    previous: str = ""
    next: str = ""
    warnings: list[str] = field(default_factory=list)


@operation
def get(
    scope: Scope,
    id: str,
    *,
    depth: int = 1,
    relation: str = "",
    history: bool = False,
    collection: str = "",
) -> EntryDetails:
    """Return what an id, a title, a key, a path or "title#heading" names."""
    inputs.check_text(inputs.NAME, id=id, relation=relation, collection=collection)
    inputs.require(id=id)
    inputs.check_count("depth", depth, 1, limits.LINK_DEPTH)
    reference = id.strip()
    collection = collection.strip()
    if collection and collection.lower() != collections.NONE:
        return _get_passage(scope, reference, collection)

    snapshot = scope.bank.refresh()
    catalog = Catalog(snapshot.documents)
    copies = catalog.with_id(reference)
    may_be_own = not collection and lookup.may_be_own_document(catalog, reference)
    if may_be_own and (found := find_own_document(scope, reference)):
        return _describe_passage(*found, scope.zone())
    if not copies and not collection and is_passage_id(reference):
        # It may as well be a title, which bad settings must not hide.
        with suppress(BankError):
            if collections.load():
                return _get_passage(scope, reference, collections.ALL)

    zone = scope.zone()
    with lookup.explaining_absence(scope, reference):
        events, warnings = _read_history(scope, catalog, reference) if history else ([], [])
        if events and not copies and _is_deleted(catalog, reference, events[0].entry):
            last_known = vars(events[0].entry)
            return EntryDetails(**last_known, history=events, deleted=True, warnings=warnings)
        if not copies and catalog.names_a_section(reference):
            return _get_section(catalog, reference, zone)
        entry = copies[0] if copies else catalog.find(reference)

    graph = Graph(catalog)
    relations = linking.parse_relations(relation)
    connections = graph.around(entry, depth, relations)
    warnings += _warn_of_copies(catalog, copies)
    if relations and not connections:
        warnings += _suggest_relations(graph, entry)
    doubts = Checker(scope.bank, snapshot).find_doubts([entry], sees_uncommitted=False)
    return EntryDetails.of(
        entry,
        zone,
        catalog.line(entry),
        version=version_of(entry),
        doubt=priority.word_evidence(doubts.get(entry, ())),
        links=[_describe_link(catalog, connection, zone) for connection in connections],
        observations=[
            StoredEntry.of(observation, zone, catalog.line(observation))
            for observation in graph.observations(entry)
        ],
        progress=graph.progress(entry) if entry.kind == "plan" else None,
        history=events,
        warnings=warnings,
    )


def _read_history(
    scope: Scope, catalog: Catalog, reference: str
) -> tuple[list[HistoryEvent], list[str]]:
    """Return an entry's changes, and the warnings that go with them."""
    from memory_bank.memory.operations import history  # Git is not needed to start a server.

    events = history.list_events(scope, catalog, reference, since=None, limit=_MOST_EVENTS)
    return events, history.write_warnings(scope)


def _is_deleted(catalog: Catalog, reference: str, latest: StoredEntry) -> bool:
    return latest.id == reference and reference not in catalog.documents


def _get_section(catalog: Catalog, reference: str, zone: tzinfo) -> EntryDetails:
    name, _, heading = reference.partition("#")
    entry = catalog.find(name.strip())
    if entry != catalog.file(entry.file):
        message = f"{entry.id} is not a whole file, so it has no sections. Leave out the #."
        raise BankError("invalid_argument", message)
    document = catalog.documents[entry.file]
    section = find_sections(document, Heading.parse(heading.lstrip("#")))[-1]
    part = entry._replace(section=section.path, content=document.text_of(section).strip())
    return EntryDetails.of(part, zone, line=document.line_numbers[section.start] + 1)


def _get_passage(scope: Scope, reference: str, collection: str) -> EntryDetails:
    """Return the passage with this id, or the first of the document at this path."""
    from memory_bank.sources.documents import library  # Most banks have no use for it.

    location = scope.bank.location
    name = "" if collection.lower() == collections.ALL else collection
    if name in ("", collections.PROJECT) and (found := find_own_document(scope, reference)):
        return _describe_passage(*found, scope.zone())
    if name == collections.PROJECT:
        searched = scope.workspaces.library.meant(location, name)
    else:
        searched = scope.workspaces.library.named(location, name)
    warnings = library.catch_up([(opened, location) for opened in searched])
    for opened in searched:
        if found := find_passage(opened.documents().values(), reference):
            return _describe_passage(*found, scope.zone())
    advice = warnings[0] if warnings else "Its id changes with its text, so search again."
    message = f'No passage or document in {clip(collection)} is "{clip(reference)}". {advice}'
    raise BankError("not_found", message)


def _describe_passage(document: "Document", passage: Entry, zone: tzinfo) -> EntryDetails:
    passages = list(document.entries)
    position = passages.index(passage)
    return EntryDetails.of(
        passage,
        zone,
        document.entries[passage] + 1,
        previous=passages[position - 1].id if position > 0 else "",
        next=passages[position + 1].id if position + 1 < len(passages) else "",
    )


def _describe_link(catalog: Catalog, connection: Connection, zone: tzinfo) -> EntryLink:
    end = connection.end
    return EntryLink(
        connection.link.relation,
        connection.direction,
        connection.link.target,
        entry=StoredEntry.of(end, zone, catalog.line(end)) if end else None,
        candidates=[] if end else [candidate.id for candidate in connection.ends],
        depth=connection.depth,
        via=connection.via,
    )


def _warn_of_copies(catalog: Catalog, copies: list[Entry]) -> list[str]:
    others = copies[1 : 1 + _MOST_COPIES_NAMED]
    if not others:
        return []
    places = ", ".join(f"{clip(copy.file)}:{catalog.line(copy)}" for copy in others)
    return [f"Copies with the same id are at {places}."]


def _suggest_relations(graph: Graph, entry: Entry) -> list[str]:
    relations = sorted({connection.link.relation for connection in graph.around(entry)})
    if not relations:
        return []
    return [f"No link has that relation. Its links have: {clip(', '.join(relations), 120)}."]
