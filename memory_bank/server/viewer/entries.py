"""Show one entry whole, or one section, with its links and what can be done to it."""

from rapidfuzz import fuzz

from memory_bank.errors import BankError
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.operations import get, save, sections, tend
from memory_bank.memory.operations.get import EntryLink
from memory_bank.memory.scope import Scope
from memory_bank.server.viewer import addresses, files
from memory_bank.server.viewer.cards import Cards, make_label
from memory_bank.server.viewer.render import Setting, render, strip_markup
from memory_bank.tools.replies import Reply

_NEIGHBOURS = 20
_COMPARED_CHARACTERS = 2000
# From 0 to 100.
_LEAST_LIKENESS = 60


def show_entry(
    scope: Scope,
    id: str,
    collection: str = "",
    file: str = "",
    content: str = "",
    around: tuple[str, ...] = (),
) -> Reply:
    """Return an entry or a passage, or the section that "file#heading" names.

    A hand-written entry's id changes with its text. So the page also sends the `file`, `content`
    and `around` that it was last given, by which the entry is found again.
    """
    cards = Cards(scope)
    catalog = cards.catalog
    if not collection and catalog.names_a_section(id):
        return _show_section(scope, catalog, id)
    if id in around and not catalog.with_id(id):
        id = _find_again(catalog, file, id, content, around).id
    try:
        details = get.get(scope, id, collection=collection)
    except BankError as error:
        if error.code != "not_found":
            raise
        message = "This entry has been reworded or removed. A search may find it."
        raise BankError("not_found", message) from error
    described = cards.of_stored(details, details.content) | {
        "content": details.content,
        "own_title": details.title,
        "version": details.version,
        "doubt": cards.word_doubt(details.doubt),
        "links": [_describe_link(link) for link in details.links],
        "previous": details.previous,
        "next": details.next,
    }
    entry = cards.find(details)
    if entry:
        described |= {
            "ids": [entry.id],
            "statuses": tend.list_statuses(entry),
            "around": _list_around(catalog.documents[entry.file], entry),
        }
    return described


def list_similar(scope: Scope, kind: str, content: str, replaces: tuple[str, ...] = ()) -> Reply:
    """Return the entries that a new one may supersede: those that it `replaces`, and its like."""
    cards = Cards(scope)
    entries = [entry for id in replaces for entry in cards.catalog.with_id(id)]
    entries += save.list_similar(scope, kind, content)
    return {"cards": [cards.of_entry(entry) for entry in dict.fromkeys(entries)]}


def _show_section(scope: Scope, catalog: Catalog, reference: str) -> Reply:
    """Return a section. An action on it reaches the entries in it, and no others."""
    name, _, heading = reference.partition("#")
    document = catalog.documents[catalog.find(name.strip()).file]
    readable = sections.unwrap(document)
    section = files.find_section(readable, heading)
    start, end = readable.line_numbers[section.start], readable.line_numbers[section.end]
    inside = document.list_entries_between(start, end)
    if len(inside) == 1:
        return show_entry(scope, inside[0].id)
    statuses = {entry.status for entry in inside}
    entries = {catalog.line(entry): entry.id for entry in inside}
    setting = Setting(catalog, document.name, start + 1, entries)
    return {
        "id": reference,
        "ids": [entry.id for entry in inside],
        "kind": "section",
        "status": statuses.pop() if len(statuses) == 1 else "",
        "pinned": bool(inside) and all(entry.pinned for entry in inside),
        "html": render(readable.text_of(section), setting),
        "file": document.name,
        "line": start + 1,
        "headings": [strip_markup(section.title)],
    }


def _list_around(document: Document, entry: Entry) -> list[str]:
    """Return the ids of an entry and of those near it, in order."""
    ids = [other.id for other in document.entries if not other.is_search_only]
    if entry.id not in ids:
        return []
    position = ids.index(entry.id)
    return ids[max(position - _NEIGHBOURS, 0) : position + _NEIGHBOURS + 1]


def _find_again(
    catalog: Catalog, file: str, id: str, content: str, around: tuple[str, ...]
) -> Entry:
    """Return what an entry has become: the one new entry in its place, or else the most alike."""
    document = catalog.documents.get(file)
    entries = [entry for entry in document.entries if not entry.is_search_only] if document else []
    positions = {entry.id: position for position, entry in enumerate(entries)}
    index = around.index(id)
    start = max((positions[id] + 1 for id in around[:index] if id in positions), default=0)
    end = min((positions[id] for id in around[index:] if id in positions), default=len(entries))
    in_its_place = [entry for entry in entries[start:end] if entry.id not in around]

    def measure_likeness(entry: Entry) -> float:
        return fuzz.ratio(content[:_COMPARED_CHARACTERS], entry.content[:_COMPARED_CHARACTERS])

    closest = max(in_its_place, key=measure_likeness, default=None)
    if closest and (len(in_its_place) == 1 or measure_likeness(closest) >= _LEAST_LIKENESS):
        return closest
    raise BankError("not_found", f"This entry is no longer in {file}.")


def _describe_link(link: EntryLink) -> Reply:
    described: Reply = {"relation": link.relation, "direction": link.direction}
    if not link.entry:
        return described | {"label": link.target}
    place = addresses.to_entry_or_file(link.entry.id, link.entry.file)
    return described | {"label": make_label(link.entry), **place._asdict()}
