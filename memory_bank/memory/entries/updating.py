"""Change what entries say in a draft, and keep the entries that they are linked with in step."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.markdown.document import version
from memory_bank.markdown.entry import (
    FILE_KINDS,
    KEYED_KINDS,
    OPEN_STATUSES,
    SUPERSEDES,
    TASK_KINDS,
    Entry,
    Link,
    default_status,
)
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, linking, set_aside, statuses, unarchiving
from memory_bank.memory.entries.catalog import Catalog, is_file, normalize_name, short_label
from memory_bank.memory.entries.graph import Backlink, Graph
from memory_bank.memory.entries.linking import ResolvedLink
from memory_bank.memory.entries.set_aside import Earlier
from memory_bank.storage.draft import Draft

# These are stored in their own ways, so no entry can change to or from them.
_FIXED_KINDS = (*FILE_KINDS, "observation")


@dataclass(frozen=True, slots=True)
class EntryChanges:
    """What a caller wants changed. Each default leaves that part as it is."""

    content: str | None = None
    title: str | None = None
    status: str = ""
    # An empty value removes its field.
    fields: dict[str, str] = field(default_factory=dict)
    links: Sequence[str] = ()
    unlink: Sequence[str] = ()
    unlink_all: bool = False
    move_to: str = ""
    # By id: the `confirmed` field, which differs from entry to entry.
    confirmations: dict[str, str] = field(default_factory=dict)


def version_of(entry: Entry) -> str:
    """Return a short hash that changes with anything that the entry says."""
    if is_file(entry):
        return version(entry.content)
    text_and_kind = (entry.content, entry.title, entry.kind, entry.status)
    return version(repr((*text_and_kind, entry.fields, entry.links, entry.tags)))


def check_version(entry: Entry, expected: str) -> None:
    """Raise a conflict that shows the entry, if it has changed since the `expected` version."""
    if not expected or expected == version_of(entry):
        return
    facts = entry.status
    if entry.title:
        facts = f'titled "{entry.title}", {facts}'
    # The version comes last, so that a reply which is too short for the text does not give it away.
    raise BankError(
        "conflict",
        f"{entry.id} has changed since that version, and nothing was written. Redo the change on "
        f"what it is now ({facts}):\n{entry.content}\nIts version is {version_of(entry)}.",
    )


def apply_changes(
    draft: Draft, catalog: Catalog, entries: Sequence[Entry], changes: EntryChanges
) -> list[Entry]:
    """Make every change but a move, and return the entries as they are afterwards."""
    graph = Graph(catalog)
    links = linking.resolve(catalog, changes.links)
    editing.check_files_are_named(linking.find_superseded(links), changes.links)
    reinstated = {}
    revisions = {}
    for entry in entries:
        if changes.status.lower() == "active" and (earlier := _find_earlier(graph, entry, changes)):
            reinstated[entry] = earlier
        revision = _make_revision(draft, catalog, entry, changes, links, reinstated.get(entry))
        if revision != Revision():
            revisions[entry] = revision

    # Superseding is written in two places, a status and a link. Undoing either undoes both.
    revived = [entry for entry in revisions if _is_revived(entry, revisions[entry].status)]
    revived += [entry for entry in reinstated if _is_revived(entry, reinstated[entry].status)]
    links_to_cut: list[Backlink] = []
    for entry in revived:
        if entry not in reinstated or entry.status == "superseded":
            links_to_cut += graph.successors(entry)
    freed: list[Entry] = []
    for entry, revision in revisions.items():
        freed += _find_no_longer_superseded(graph, entry, revision.unlink)
    for entry in entries:
        _check_links(entry, links, is_revived=entry in revived)

    touched = [*revisions, *reinstated]
    if changes.move_to and not catalog.is_whole_file(entries[0]):
        touched = list(entries)
    touched += [backlink.source for backlink in links_to_cut]
    by_private = all(entry.private for entry in entries)
    editing.adopt(draft, [*touched, *freed, *linking.list_to_adopt(links, by_private=by_private)])
    editing.revise_all(draft, revisions)

    revised = {}
    for entry, revision in revisions.items():
        revised[entry] = entry if is_file(entry) else editing.current(draft, entry)[1]
        if not changes.unlink_all:
            _check_unlinked(revised[entry], revision.unlink)
    editing.supersede(draft, linking.find_to_mark(links, by_private=by_private))
    for link, source in links_to_cut:
        editing.revise(draft, source, Revision(unlink=[link]), f'changed "{short_label(source)}"')
    for entry in freed:
        _undo_superseding(draft, catalog, entry)
    for entry, earlier in reinstated.items():
        now = revised.get(entry, entry)
        if not changes.move_to and unarchiving.can_return(catalog, entry):
            now = unarchiving.bring_back(draft, now)
        revised[entry] = editing.reinstate(draft, now, earlier)
    return [revised.get(entry, entry) for entry in entries]


def _find_earlier(graph: Graph, entry: Entry, changes: EntryChanges) -> Earlier | None:
    """Return what the status "active" takes an entry back to, or None if it was not set aside.

    It undoes one step. So an entry that leaves the archive may still be superseded.
    """
    document = graph.catalog.documents[entry.file]
    remembered = set_aside.read(document, entry)
    if entry.status == "archived":
        earlier = set_aside.recall(remembered)
        # Release 1 did not record that an entry was superseded, but its successor's link does.
        has_successor = any(source.has_bookkeeping for _, source in graph.successors(entry))
        if has_successor and not remembered.lower().startswith("superseded"):
            return Earlier("superseded", remembered)
        return earlier
    if document.file.archived and (changes.move_to or unarchiving.can_return(graph.catalog, entry)):
        return Earlier(set_aside.as_written(document, entry), remembered)
    if entry.status == "superseded":
        return Earlier(remembered)
    return None


def _undo_superseding(draft: Draft, catalog: Catalog, entry: Entry) -> None:
    """Revive an entry that has lost its successor, or let it leave the archive revived one day."""
    remembered = set_aside.read(catalog.documents[entry.file], entry)
    if entry.status == "superseded":
        editing.reinstate(draft, entry, Earlier(remembered))
    elif (earlier := set_aside.recall(remembered)).status == "superseded":
        revision = Revision(fields={set_aside.FIELD: earlier.remembered})
        editing.revise(draft, entry, revision, f'changed "{short_label(entry)}"')


def _make_revision(
    draft: Draft,
    catalog: Catalog,
    entry: Entry,
    changes: EntryChanges,
    links: list[ResolvedLink],
    earlier: Earlier | None,
) -> Revision:
    """Return only what differs, so that a call which changes nothing writes nothing.

    The status is left out for an entry that is to get an `earlier` one back.
    """
    document = catalog.documents[entry.file]
    fields = dict(changes.fields)
    if entry.id in changes.confirmations:
        fields["confirmed"] = changes.confirmations[entry.id]
    fields = _find_changed_fields(catalog, entry, fields)
    kind = fields.get("kind", entry.kind)
    title = _if_different(changes.title, entry.title)
    status = None if earlier else _choose_status(entry, kind, changes.status)

    next_status = earlier.status if earlier else status
    is_archived = entry.status == "archived" or (earlier is not None and document.file.archived)
    leaves_archive = is_archived and next_status not in (None, *set_aside.STATUSES)
    if "key" in fields or "kind" in fields or title or leaves_archive:
        key = fields.get("key", entry.field("key"))
        _check_unique(catalog, entry, kind, key, title or entry.title)
    if status in OPEN_STATUSES and document.file.archived and not changes.move_to:
        move = if_offered("a move_to", "another file")
        raise BankError(
            "invalid_argument",
            f"Nothing in the archive folder is open. Give {entry.id} {move} as well, "
            "or bring it back first with status active.",
        )

    if status is not None:
        remembered = set_aside.remember(document, entry) if status in set_aside.STATUSES else ""
        if remembered != set_aside.read(document, entry):
            fields[set_aside.FIELD] = remembered
    needs_other_statuses = (kind in TASK_KINDS) != (entry.kind in TASK_KINDS)
    if status is None and needs_other_statuses and not entry.is_obsolete:
        status = default_status(kind)

    by_id = linking.links_by_id(catalog, entry)
    to_remove: Sequence[Link] = entry.links
    if not changes.unlink_all:
        to_remove = linking.find_links_to_remove(catalog, entry, changes.unlink)
    # A link that is removed and added in one call stays.
    to_keep = {resolved.link for resolved in links}
    to_add = [new for new in links if new.link not in by_id.values()]
    return Revision(
        content=_if_different(changes.content, entry.content),
        title=title,
        status=status,
        fields=fields,
        link=linking.with_labels(to_add, draft.privacy, entry.file),
        unlink=tuple(link for link in to_remove if by_id[link] not in to_keep),
    )


def _if_different(new: str | None, old: str) -> str | None:
    return None if new == old else new


def _find_changed_fields(catalog: Catalog, entry: Entry, fields: dict[str, str]) -> dict[str, str]:
    """Return the fields that differ from the entry's, and refuse those that cannot change."""
    current = dict(entry.fields) | {"kind": entry.kind}
    if catalog.is_whole_file(entry):
        current["tags"] = ",".join(catalog.documents[entry.file].file.tags)
    changed = {name: value for name, value in fields.items() if value != current.get(name, "")}
    kind = changed.get("kind", entry.kind)
    if kind != entry.kind and (kind in _FIXED_KINDS or entry.kind in _FIXED_KINDS):
        raise BankError(
            "invalid_argument",
            f"A {entry.kind} cannot become a {kind}, because they are stored differently. "
            "Save a new entry that supersedes it.",
        )
    if "key" in changed and kind == "observation":
        raise BankError(
            "invalid_argument",
            "An observation belongs to its entity. Save it again for another one.",
        )
    return changed


def _is_revived(entry: Entry, status: str | None) -> bool:
    return entry.status in set_aside.STATUSES and status not in (None, *set_aside.STATUSES)


def _choose_status(entry: Entry, kind: str, requested: str) -> str | None:
    """Return the status to write, or None for no change."""
    if not requested:
        return None
    status = statuses.parse_status(kind, requested)
    if status == "active" and kind in TASK_KINDS:
        status = entry.status if entry.status in OPEN_STATUSES else default_status(kind)
    if status == entry.status and kind == entry.kind and not entry.outdated:
        return None
    return status


def _find_no_longer_superseded(
    graph: Graph, entry: Entry, removed_links: Collection[Link]
) -> list[Entry]:
    """Return the entries that only `entry` superseded, by a link that is being removed."""
    freed = []
    for link in entry.links:
        if link.relation != SUPERSEDES or link not in removed_links:
            continue
        for old in graph.catalog.candidates(link.target, entry.file):
            if entry.private and not old.private:
                continue  # That link never set it aside.
            if old.status in set_aside.STATUSES and len(graph.successors(old)) == 1:
                freed.append(old)
    return freed


def _check_links(entry: Entry, links: list[ResolvedLink], *, is_revived: bool) -> None:
    if any(link.target.id == entry.id for link in links):
        raise BankError("invalid_argument", f"{entry.id} cannot be linked to itself.")
    if linking.find_superseded(links) and entry.status == "superseded" and not is_revived:
        raise BankError(
            "invalid_argument",
            f"{entry.id} is superseded itself. Give status active in the same call.",
        )


def _check_unlinked(revised: Entry, removed_links: Collection[Link]) -> None:
    for link in removed_links:
        if link in revised.links:
            raise BankError(
                "invalid_argument",
                f'The link to "{clip(link.target)}" is part of the text of {revised.id}. '
                "Give content without it.",
            )


def _check_unique(catalog: Catalog, entry: Entry, kind: str, key: str, title: str) -> None:
    """Refuse a key that another entry in force has, or for an entity, its name and type."""
    is_entity = kind == "entity"
    if not is_entity and not (kind in KEYED_KINDS and key):
        return
    for other in catalog:
        if other.kind != kind or other.id == entry.id or other.is_obsolete:
            continue
        if other.private != entry.private:
            continue
        if normalize_name(other.field("key")) != normalize_name(key):
            continue
        if is_entity and normalize_name(other.title) != normalize_name(title):
            continue
        what = "name and type" if is_entity else "key"
        raise BankError(
            "conflict",
            f"{catalog.describe([other])} already has that {what}. Change that one instead.",
        )
