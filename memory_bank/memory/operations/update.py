"""Change, link, move or rate entries."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.markdown import items
from memory_bank.markdown.entry import OPEN_STATUSES, Entry
from memory_bank.memory import inputs, lookup
from memory_bank.memory.entries import (
    annotations,
    checkboxes,
    editing,
    kinds,
    linking,
    reach,
    sessions,
    unarchiving,
    updating,
)
from memory_bank.memory.entries.author import Author
from memory_bank.memory.entries.catalog import Catalog, is_file, normalize_name, short_label
from memory_bank.memory.entries.graph import Graph
from memory_bank.memory.entries.moving import Moved
from memory_bank.memory.entries.updating import EntryChanges
from memory_bank.memory.evidence.checker import Checker
from memory_bank.memory.evidence.doubt import write_confirmation
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage import feedback as votes
from memory_bank.storage.draft import Draft
from memory_bank.storage.parsed_files import Snapshot

_CLEARABLE = ("title", "key", "tags", "paths", "confidence", "pinned", "links")
_VOTES = {"helpful": 1, "unhelpful": -1, "not_helpful": -1}
# "notes.md" or "notes.md#Done". The file's own name may have a # in it.
_FILE_AND_SECTION = re.compile(r"(?P<file>\S+?\.md)(?:#(?P<section>.*))?")
_LONGEST_ID_LIST = 120


@dataclass(frozen=True, slots=True)
class Updated:
    """Where the first of the changed entries now is, and the ids of them all."""

    id: str
    file: str
    section: str
    # For the `expected_version` of a later update.
    version: str
    # For a spec.
    revision: int | None
    ids: list[str]
    remarks: list[str]
    # Set if text was replaced or moved.
    trash_id: str = ""
    # What undoes it. Empty if nothing had to be written.
    write_id: str = ""


@operation
def update(
    scope: Scope,
    id: str | Sequence[str],
    *,
    content: str = "",
    title: str = "",
    kind: str = "",
    key: str = "",
    status: str = "",
    tags: Iterable[str] | None = None,
    paths: Iterable[str] | None = None,
    confidence: str = "",
    pinned: bool | None = None,
    confirm: bool = False,
    links: Iterable[str] = (),
    unlink: Iterable[str] = (),
    clear: Iterable[str] = (),
    move_to: str = "",
    feedback: str = "",
    expected_version: str = "",
) -> Updated:
    """Change what is given, and leave the rest. `clear` names the fields to empty.

    `confirm` says that the entries are still true, which settles the doubts that they are in now.
    """
    references = lookup.parse_references("id", id)
    if not references:
        raise BankError("invalid_argument", "id is missing or empty.")
    inputs.check_text(inputs.ENTRY, content=content)
    inputs.check_text(inputs.NAME, title=title, status=status, move_to=move_to)
    inputs.check_text(inputs.NAME, feedback=feedback, expected_version=expected_version)
    cleared = [
        inputs.parse_choice("field to clear", name, _CLEARABLE)
        for name in inputs.parse_words("clear", clear)
    ]
    new_title = inputs.one_line(title)
    fields = _parse_fields(cleared, kind, key, tags, confidence, pinned)
    if paths is not None:
        fields["paths"] = reach.parse_paths(paths, scope.bank.location.project)
    changes = EntryChanges(
        content=items.clean(content) or None,
        title=new_title if new_title or "title" in cleared else None,
        status=status.strip(),
        fields=fields,
        links=tuple(inputs.parse_list("links", links, inputs.LINKS)),
        unlink=tuple(inputs.parse_list("unlink", unlink, inputs.LINKS)),
        unlink_all="links" in cleared,
        move_to=move_to.strip(),
    )
    vote = _VOTES[inputs.parse_choice("feedback", feedback, tuple(_VOTES))] if feedback else 0
    if changes == EntryChanges() and not (vote or confirm):
        message = "Nothing to change. Give content, status, tags, links or another field."
        raise BankError("invalid_argument", message)
    author = scope.author(needs_zone=False)
    if confirm:
        snapshot = scope.bank.refresh()
        named = _find_entries(scope, Catalog(snapshot.documents), references, sets_status=False)
        changes = replace(changes, confirmations=write_confirmations(scope, snapshot, named))

    def plan(draft: Draft) -> Updated:
        catalog = Catalog(draft.documents())
        entries = _find_entries(scope, catalog, references, sets_status=bool(changes.status))
        _check_changes(catalog, entries, changes, expected_version.strip())
        return _apply(scope, draft, catalog, entries, _read_checkbox(entries[0], changes), author)

    written = scope.bank.change(plan)
    if changes != EntryChanges():
        scope.remember_updates(author, written.result.ids)
    if vote:
        votes.vote(scope.bank.folder, written.result.ids, vote)
    trash_id = written.trash_id if changes.content or changes.move_to else ""
    return replace(written.result, trash_id=trash_id, write_id=written.write_id)


def write_confirmations(scope: Scope, snapshot: Snapshot, entries: list[Entry]) -> dict[str, str]:
    """Return the `confirmed` field for each entry by its id. Call it outside the lock."""
    if file := next(filter(is_file, entries), None):
        raise BankError("invalid_argument", f"{file.id} is a file. Confirm its entries by id.")
    # The brief and the review may each have seen a doubt that the other has not.
    checkers = (Checker(scope.bank, snapshot), Checker(scope.bank, snapshot, scope.read_code))
    hasty, thorough = (checker.find_doubts(entries) for checker in checkers)
    head = checkers[0].project.head
    confirmations = {}
    for entry in entries:
        tokens = [doubt.token for doubt in (*hasty.get(entry, ()), *thorough.get(entry, ()))]
        confirmations[entry.id] = write_confirmation(entry, head, tokens)
    return confirmations


def _parse_fields(
    cleared: list[str],
    kind: str,
    key: str,
    tags: Iterable[str] | None,
    confidence: str,
    pinned: bool | None,
) -> dict[str, str]:
    """Return the bookkeeping to write. An empty value removes its field."""
    inputs.check_text(inputs.NAME, kind=kind, key=key, confidence=confidence)
    fields = {name: "" for name in cleared if name not in ("title", "links")}
    if kind:
        fields["kind"] = kinds.parse_kind(kind)
    if key.strip():
        fields["key"] = inputs.one_line(key)
    if tags is not None:
        fields["tags"] = ""  # The new tags replace the old, even if there are none.
    fields |= inputs.format_fields(inputs.parse_tags(tags or ()), confidence)
    if isinstance(pinned, bool):
        fields["pinned"] = "yes" if pinned else ""
    elif pinned is not None:
        raise BankError("invalid_argument", "pinned must be True, False or None.")
    return fields


def _find_entries(
    scope: Scope, catalog: Catalog, references: str | list[str], *, sets_status: bool
) -> list[Entry]:
    """Find the entries, and refuse "page#section", which can be read but not updated."""
    if isinstance(references, str) and catalog.names_a_section(references):
        page = catalog.candidates(references.partition("#")[0].strip())[0]
        how = if_offered("use write_memory_bank_file on", "edit")
        message = f"content would replace all of it. For one section, {how} {page.file}."
        raise BankError("invalid_argument", message)
    return lookup.find_entries(scope, catalog, references, sets_status=sets_status)


def _check_changes(
    catalog: Catalog, entries: list[Entry], changes: EntryChanges, expected_version: str
) -> None:
    key = changes.fields.get("key", "")
    for_one_entry = (changes.content, changes.title, key, changes.move_to, expected_version)
    if len(entries) > 1 and any(for_one_entry):
        message = if_offered(
            "content, title, key, move_to and expected_version take one id.",
            "That change is for one entry at a time.",
        )
        raise BankError("invalid_argument", message)
    inputs.check_storable(
        changes.content or "",
        changes.title or "",
        *changes.fields.values(),
        *changes.links,
        already_stored=catalog.documents[entries[0].file].text,
    )
    inputs.check_storable(changes.move_to)
    updating.check_version(entries[0], expected_version)


def _read_checkbox(entry: Entry, changes: EntryChanges) -> EntryChanges:
    """Take a checkbox at the start of the new text for a status, unless one is given too."""
    if not changes.content or changes.content == entry.content or is_file(entry):
        return changes
    kind = changes.fields.get("kind", entry.kind)
    ticked, content = checkboxes.read(kind, changes.content)
    # A task that is under way, blocked or set aside has an empty box too.
    if ticked in ("todo", "active") and (entry.status in OPEN_STATUSES or entry.is_obsolete):
        ticked = ""
    return replace(changes, content=content, status=changes.status or ticked)


def _apply(
    scope: Scope,
    draft: Draft,
    catalog: Catalog,
    entries: list[Entry],
    changes: EntryChanges,
    author: Author,
) -> Updated:
    first = entries[0]
    anchor = _renew_anchor(scope, first, changes)
    changes = replace(changes, fields=changes.fields | anchor.fields)
    lookup.refuse_links_to_documents(scope, catalog, changes.links)
    changed = updating.apply_changes(draft, catalog, entries, changes)

    remarks = [*anchor.warnings, *report_other_statuses(draft, entries)]
    remarks += _warn_of_links_by_title(catalog, first, changes.title)
    links = linking.resolve(catalog, changes.links)
    remarks += linking.warn_of_rivals(catalog, first, links)
    remarks += linking.warn_of_dependents(linking.list_dependents(catalog, links, first))
    is_still_superseded = changed[0].status == "superseded"
    if changes.content and is_still_superseded and (successor := Graph(catalog).in_force(first)):
        remarks.append(f"It is superseded; the entry in force is {successor.id}.")
    if changes.move_to:
        is_whole_file = catalog.is_whole_file(first)
        moved = _move(draft, changed[0], changes.move_to, is_whole_file=is_whole_file)
        changed[0] = moved.entry
        remarks += moved.remarks
        if is_whole_file and scope.bank.skipped:
            skipped = scope.bank.skipped[0]
            remarks.append(f"Links in a file that was skipped may be broken: {skipped}")
    if draft.changes():
        sessions.record_write(draft, author, changed)

    final = _reread(draft, changed[0])
    ids = [entry.id for entry in changed]
    version = updating.version_of(final)
    return Updated(final.id, final.file, final.section, version, final.revision, ids, remarks)


def _renew_anchor(scope: Scope, entry: Entry, changes: EntryChanges) -> annotations.Anchor:
    """Tie an annotation to today's code if its text or key is given, since that vouches for it."""
    is_annotation = changes.fields.get("kind", entry.kind) == "annotation"
    if is_annotation and (changes.content or changes.fields.get("key")):
        key = changes.fields.get("key", entry.field("key"))
        return annotations.anchor_to_code(scope.bank.location.project, key)
    return annotations.Anchor()


def report_other_statuses(draft: Draft, named: list[Entry]) -> list[str]:
    """Name each entry whose status has changed although the caller did not name it."""
    remarks = []
    for change in draft.changes():
        if not change.old or not change.new:
            continue
        old_entries = {entry.id: entry for entry in change.old.entries}
        for entry in change.new.entries:
            old = old_entries.get(entry.id)
            if old and old.status != entry.status and old not in named:
                remarks.append(f'{entry.id} "{short_label(entry)}" is now {entry.status}.')
    return remarks


def _warn_of_links_by_title(before: Catalog, entry: Entry, new_title: str | None) -> list[str]:
    old_title = normalize_name(entry.title)
    if new_title is None or normalize_name(new_title) == old_title:
        return []
    backlinks = Graph(before).incoming(entry)
    ids = [source.id for link, source in backlinks if normalize_name(link.target) == old_title]
    if not ids:
        return []
    listed = clip(", ".join(ids), _LONGEST_ID_LIST)
    return [f"{listed} link to it by its old title; change those links to its id."]


def _move(draft: Draft, entry: Entry, destination: str, *, is_whole_file: bool) -> Moved:
    if parts := _FILE_AND_SECTION.fullmatch(destination):
        file, section = parts["file"], parts["section"] or ""
    else:
        file, _, section = destination.partition("#")
    if not is_whole_file:
        heading = inputs.parse_heading(section.lstrip("#").strip())
        return unarchiving.move_entry(draft, entry, file.strip(), heading)
    if section or not file:
        advice = if_offered("move_to is its new name", "it takes a new name")
        message = f"{entry.file} is a whole file, so {advice}, with no #section."
        raise BankError("invalid_argument", message)
    return unarchiving.rename_file(draft, entry.file, file)


def _reread(draft: Draft, entry: Entry) -> Entry:
    """Return the entry as it will be saved, since a later step may have touched it again."""
    if is_file(entry):
        return Catalog(draft.documents()).file(entry.file)
    if entry.has_written_id:
        _, entry = editing.current(draft, entry)
    return entry
