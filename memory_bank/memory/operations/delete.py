"""Move an entry or a whole file to the trash."""

from dataclasses import dataclass, replace

from memory_bank.errors import clip
from memory_bank.markdown import edit, move
from memory_bank.markdown.entry import SUPERSEDES, Entry
from memory_bank.memory import inputs, lookup
from memory_bank.memory.entries import settling, tending
from memory_bank.memory.entries.catalog import Catalog, short_label
from memory_bank.memory.entries.graph import Graph
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage.draft import Draft
from memory_bank.storage.trash import DELETED

_LONGEST_ID_LIST = 120


@dataclass(frozen=True, slots=True)
class Deleted:
    """What was deleted, and the id with which `memory-bank restore` brings it back."""

    id: str
    file: str
    summary: str
    # About links that now lead nowhere, and entries that stay superseded.
    remarks: list[str]
    trash_id: str = ""
    write_id: str = ""


@operation
def delete(scope: Scope, id: str) -> Deleted:
    """Delete the entry with this id, or the file at this path. A title is too easily mistaken."""
    inputs.check_text(inputs.NAME, id=id)
    inputs.require(id=id)
    reference = id.strip()

    def plan(draft: Draft) -> Deleted:
        catalog = Catalog(draft.documents())
        with lookup.explaining_absence(scope, reference):
            entry = catalog.find(reference, by_name=False)
        return remove(draft, catalog, entry)

    written = scope.bank.change(plan)
    scope.bank.discard_stored_index()
    return replace(written.result, trash_id=written.trash_id, write_id=written.write_id)


def remove(draft: Draft, catalog: Catalog, entry: Entry) -> Deleted:
    """Take an entry, or the file that it stands for, out of a draft."""
    if catalog.is_whole_file(entry):
        return _delete_file(draft, catalog, entry)
    return _delete_entry(draft, catalog, entry)


def remove_all(draft: Draft, entries: list[Entry]) -> list[str]:
    """Take several entries or files out of a draft, and return the remarks on them all."""
    catalog = Catalog(draft.documents())
    files = {entry.file: entry for entry in entries if catalog.is_whole_file(entry)}
    parts = [entry for entry in entries if entry.file not in files]
    tending.adopt(draft, parts)  # Or deleting one could shift the id of the next.
    settling.prepare(draft, tending.reread(draft, parts))
    for name in dict.fromkeys(entry.file for entry in parts):
        waiting = [entry for entry in parts if entry.file == name]
        # One may have gone with the task that it is a part of.
        while waiting := tending.reread(draft, waiting):
            old = draft.open(name)
            new, waiting = move.remove_apart(old, [old.written(it.id) or it for it in waiting])
            draft.put(edit.with_next_revision(old, new), f"{DELETED} {len(entries)} entries")
    for file in files.values():
        _delete_file(draft, catalog, file)
    return _write_remarks(catalog, entries)


def _delete_entry(draft: Draft, catalog: Catalog, entry: Entry) -> Deleted:
    settling.prepare(draft, [entry])
    old = draft.open(entry.file)
    if entry not in old.entries:
        entry = old.written(entry.id) or entry
    draft.put(
        edit.with_next_revision(old, move.remove(old, entry)), f'{DELETED} "{short_label(entry)}"'
    )
    summary = f'Deleted "{short_label(entry)}" from {clip(entry.file)}.'
    return Deleted(entry.id, entry.file, summary, _write_remarks(catalog, [entry]))


def _delete_file(draft: Draft, catalog: Catalog, file: Entry) -> Deleted:
    draft.remove(file.file, f"{DELETED} the file")
    inside = _list_inside(catalog, file)
    summary = f"Deleted {clip(file.file)}"
    if inside:
        noun = "entry" if len(inside) == 1 else "entries"
        summary += f", with the {len(inside)} {noun} in it"
    return Deleted(file.id, file.file, f"{summary}.", _write_remarks(catalog, [file]))


def _list_inside(catalog: Catalog, file: Entry) -> list[Entry]:
    entries = catalog.documents[file.file].entries if catalog.is_whole_file(file) else ()
    return [entry for entry in entries if entry != file and not entry.is_search_only]


def _write_remarks(before: Catalog, deleted: list[Entry]) -> list[str]:
    graph = Graph(before)
    gone = [*deleted, *(inner for entry in deleted for inner in _list_inside(before, entry))]
    it, them = ("it", "it") if len(deleted) == 1 else ("they", "them")
    source_ids = {backlink.source.id for entry in gone for backlink in graph.incoming(entry)}
    source_ids -= {entry.id for entry in gone}
    remarks = []
    if source_ids:
        listed = clip(", ".join(sorted(source_ids)), _LONGEST_ID_LIST)
        remarks.append(f"Links to {them} from {listed} now lead nowhere.")
    links = [link for entry in deleted for link in entry.links]
    if superseded := [link.target for link in links if link.relation == SUPERSEDES]:
        listed = clip(", ".join(superseded))
        remarks.append(f"What {it} superseded ({listed}) stays so until it is set active.")
    return remarks
