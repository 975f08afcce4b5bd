"""Carry out a person's action, such as "done" or "pin", on entries of any kinds in a draft."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from memory_bank.markdown.entry import OPEN_STATUSES, TASK_KINDS, Entry
from memory_bank.markdown.outline import Heading
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, homes, statuses, unarchiving, updating
from memory_bank.memory.entries.catalog import Catalog, is_file
from memory_bank.memory.entries.updating import EntryChanges
from memory_bank.storage.draft import Draft

# Any other action is a status.
ACTIONS = ("pin", "unpin", "archive", "unarchive", "delete", "confirm")


def choose_status(entry: Entry, action: str) -> str:
    """Return the status that an action means for an entry: a question that is done is resolved."""
    if entry.kind in TASK_KINDS:
        status = statuses.parse_status(entry.kind, action)
        if status == "active":
            return entry.status if entry.status in OPEN_STATUSES else "todo"
        return status
    for_others = {"done": "resolved", "dropped": "archived"}
    return statuses.parse_status(entry.kind, for_others.get(action, action))


def is_archived(catalog: Catalog, entry: Entry) -> bool:
    """Say whether an entry is archived, by its status or by its folder."""
    return entry.status == "archived" or catalog.documents[entry.file].file.archived


def has_effect(catalog: Catalog, entry: Entry, action: str) -> bool:
    """Say whether an entry is not yet as the action would leave it."""
    if action in ("pin", "unpin"):
        return entry.pinned != (action == "pin")
    if action in ("archive", "unarchive"):
        return is_archived(catalog, entry) != (action == "archive")
    return action in ACTIONS or entry.outdated or entry.status != choose_status(entry, action)


def adopt(draft: Draft, entries: Sequence[Entry]) -> None:
    """Write down the ids of entries, some of which may be sub-tasks of others."""
    documents = draft.documents()

    def is_inner(entry: Entry) -> bool:
        piece = None if is_file(entry) else documents[entry.file].piece_of(entry)
        return piece is not None and piece.is_inner

    # A task and its sub-task share lines, so they cannot be changed in one edit.
    editing.adopt(draft, [entry for entry in entries if not is_inner(entry)])
    for entry in filter(is_inner, entries):
        editing.adopt(draft, reread(draft, [entry]))


def reread(draft: Draft, entries: Sequence[Entry]) -> list[Entry]:
    """Return those of the entries that the draft still has, as they are now."""
    catalog = Catalog(draft.documents())
    found = []
    for entry in entries:
        if is_file(entry) and entry.file in catalog.documents:
            found.append(catalog.file(entry.file))
        else:
            found += catalog.with_id(entry.id)[:1]
    return found


def apply(
    draft: Draft, entries: Sequence[Entry], action: str, confirmations: Mapping[str, str]
) -> list[Entry]:
    """Do anything but delete, and return the entries as they are afterwards."""
    adopt(draft, entries)
    if action in ("pin", "unpin"):
        fields = {"pinned": "yes" if action == "pin" else ""}
        return _change(draft, entries, EntryChanges(fields=fields))
    if action == "confirm":
        return _change(draft, entries, EntryChanges(confirmations=dict(confirmations)))
    if action == "unarchive":
        return _unarchive(draft, entries)

    by_status = defaultdict(list)
    for entry in entries:
        by_status["archived" if action == "archive" else choose_status(entry, action)].append(entry)
    changed = []
    for status, group in by_status.items():
        # In the archive, the new status would show nowhere.
        ready = group if status == "archived" else _unarchive(draft, group)
        changed += _change(draft, ready, EntryChanges(status=status))
    return changed


def _change(draft: Draft, entries: Sequence[Entry], changes: EntryChanges) -> list[Entry]:
    current = reread(draft, entries)
    if not current:
        return []
    catalog = Catalog(draft.documents())
    return reread(draft, updating.apply_changes(draft, catalog, current, changes))


def _unarchive(draft: Draft, entries: Sequence[Entry]) -> list[Entry]:
    """Give each archived entry the status and the place that it had, and leave the others."""
    catalog = Catalog(draft.documents())
    returning: list[Entry] = []
    others: list[Entry] = []
    for entry in reread(draft, entries):
        can_return = unarchiving.can_return(catalog, entry)
        (returning if can_return or entry.status == "archived" else others).append(entry)
    entries = [*others, *_change(draft, returning, EntryChanges(status="active"))]
    for entry in entries:
        if _is_homeless(catalog, entry):
            _move_home(draft, entry)
    return reread(draft, entries)


def _move_home(draft: Draft, entry: Entry) -> None:
    """Move an entry to where a new one of its kind would go."""
    document, _ = homes.find_place(draft, entry.kind, entry.status, private=entry.private)
    heading = Heading(homes.HOMES[entry.kind].heading)
    moved = unarchiving.move_entry(draft, entry, document.name, heading).entry
    if entry.status not in (moved.status, "archived"):  # The heading has given it another.
        editing.revise(draft, moved, Revision(status=entry.status), None)


def _is_homeless(catalog: Catalog, entry: Entry) -> bool:
    """Say whether an entry is in an archive that was made by hand, with no file to go back to."""
    is_in_folder = entry.file in catalog.documents and catalog.documents[entry.file].file.archived
    return is_in_folder and entry.kind in homes.HOMES and not unarchiving.can_return(catalog, entry)
