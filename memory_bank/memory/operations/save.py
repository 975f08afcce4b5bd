"""Save a typed entry in the place where its kind lives."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from datetime import tzinfo

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.markdown import items
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import PLAIN_LINK, RULING_KINDS, SUPERSEDES, Entry, is_private
from memory_bank.memory import inputs, lookup
from memory_bank.memory.entries import (
    annotations,
    checkboxes,
    editing,
    kinds,
    linking,
    reach,
    replay,
    saving,
    sessions,
    statuses,
)
from memory_bank.memory.entries.catalog import Catalog, short_label
from memory_bank.memory.entries.replay import FirstAnswer
from memory_bank.memory.entries.saving import NewEntry, Placed
from memory_bank.memory.entries.similar import find_similar
from memory_bank.memory.evidence.checker import Checker
from memory_bank.memory.own_documents import read_project
from memory_bank.memory.results import StoredEntry
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage.draft import Draft
from memory_bank.storage.parsed_files import Snapshot

_MOST_FOCUS_IDS = 5
_MOST_NAMED = 10
_LONGEST_LINK_LIST = 200
_LONGEST_PATH = 200


@dataclass(frozen=True, slots=True)
class Saved:
    """The entry that now says what was to be saved."""

    id: str
    file: str
    # The bank said this already, so nothing was added.
    duplicate: bool = False
    # It took the place of the entry that had its key, whose old text is in the trash.
    replaced: bool = False
    trash_id: str = ""
    # An earlier call with the same request id did the work, and this one wrote nothing.
    replayed: bool = False
    # Entries that say nearly the same, and that this one should perhaps supersede.
    similar: list[StoredEntry] = field(default_factory=list)
    # The ids of the decisions and rules in force that say otherwise.
    contradicts: list[str] = field(default_factory=list)
    # The ids of the entries that link to a decision which this one has superseded.
    to_check: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # What undoes it. Empty if nothing had to be written.
    write_id: str = ""

    @property
    def private(self) -> bool:
        """Say whether the entry is a private note."""
        return is_private(self.file)


@dataclass(frozen=True, slots=True)
class _Drafted:
    """What a save put in its draft."""

    placed: Placed
    remarks: list[str]
    warnings: list[str]
    # The whole bank afterwards, which spares a second sweep of its folder.
    documents: Mapping[str, Document]
    dependents: list[Entry]


@operation
def save(
    scope: Scope,
    kind: str,
    content: str,
    *,
    title: str = "",
    key: str = "",
    tags: Iterable[str] = (),
    paths: Iterable[str] = (),
    status: str = "",
    confidence: str = "",
    pinned: bool = False,
    private: bool = False,
    links: Iterable[str] = (),
    supersedes: str | Sequence[str] = "",
    request_id: str = "",
    session: str = "",
) -> Saved:
    """Add an entry, unless the bank has it already or it replaces the one with its key."""
    new = _parse_entry(kind, content, title, key, tags, status, confidence)
    if not isinstance(private, bool):
        raise BankError("invalid_argument", "private must be True or False.")
    new = replace(new, private=private)
    if pinned:
        new = replace(new, fields=new.fields | {"pinned": "yes"})
    if globs := reach.parse_paths(paths, scope.bank.location.project):
        new = replace(new, fields=new.fields | {"paths": globs})
    links = inputs.parse_list("links", links, inputs.LINKS)
    supersedes = lookup.parse_references("supersedes", supersedes)
    inputs.check_text(inputs.NAME, request_id=request_id, session=session)
    inputs.check_storable(*links)

    request: tuple[str, ...] = ()
    if request_id:
        # The hash of this is stored in the entry, so its form must stay the same in every release.
        *said, _ = astuple(new)
        verb = "save privately" if private else "save"
        request = (verb, request_id, json.dumps([*said, links, supersedes, session]))
    author = scope.author(session, request)
    anchor = annotations.Anchor()
    if new.kind == "annotation":
        anchor = annotations.anchor_to_code(scope.bank.location.project, new.key)
        new = replace(new, fields=new.fields | anchor.fields)

    def plan(draft: Draft) -> FirstAnswer | _Drafted:
        if first := replay.find_first_answer(scope.bank, draft, author):
            return first
        catalog = Catalog(draft.documents())
        superseded = lookup.find_entries(scope, catalog, supersedes) if supersedes else []
        lookup.refuse_links_to_documents(scope, catalog, links)
        resolved = linking.resolve(catalog, links, superseded)
        linked = [entry for entry in linking.find_superseded(resolved) if entry not in superseded]
        editing.check_files_are_named(linked, links)
        placed = saving.place(draft, catalog, new, resolved, author)
        _refuse_unnamed_replacement(catalog, new, placed)

        warnings = [*anchor.warnings, *linking.warn_of_rivals(catalog, placed.entry, resolved)]
        if session and placed.how != "duplicate" and not sessions.is_known(catalog, author.session):
            warnings.append(
                f"No session had the id {author.session}, so this entry begins one of that name."
            )
        remarks = _write_remarks(catalog, placed, linking.find_superseded(resolved))
        dependents = linking.list_dependents(catalog, resolved, placed.entry)
        warnings += linking.warn_of_dependents(dependents)
        return _Drafted(placed, remarks, warnings, draft.documents(), dependents)

    written = scope.bank.change(plan)
    if isinstance(written.result, FirstAnswer):
        first = written.result
        return Saved(first.id, first.file, duplicate=first.was_duplicate, replayed=True)

    drafted = written.result
    entry = drafted.placed.entry
    saved = Saved(entry.id, entry.file, remarks=drafted.remarks, warnings=drafted.warnings)
    saved = replace(saved, write_id=written.write_id)
    saved = replace(saved, to_check=[other.id for other in drafted.dependents[:_MOST_NAMED]])
    if drafted.placed.how == "duplicate":
        replay.remember_duplicate(scope.bank, author, entry)
        return replace(saved, duplicate=True)
    saved = _with_opponents(scope, drafted, saved)
    if drafted.placed.how == "replaced":
        saved = replace(saved, replaced=True, trash_id=written.trash_id)
    else:
        saved = replace(saved, similar=_list_similar(scope, drafted, author.zone))
    return _with_records(scope, entry, saved, author.zone)


@operation
def list_similar(scope: Scope, kind: str, content: str) -> list[Entry]:
    """Return the entries that a new one might supersede, before it is saved."""
    inputs.check_text(inputs.ENTRY, content=content)
    if not content.strip():
        return []
    unsaved = Entry("", "", "", content, kinds.parse_kind(kind), "active")
    return find_similar(scope.bank.searchable(), unsaved)


def _parse_entry(
    kind: str, content: str, title: str, key: str, tags: Iterable[str], status: str, confidence: str
) -> NewEntry:
    inputs.check_text(inputs.ENTRY, content=content)
    inputs.check_text(inputs.NAME, kind=kind, title=title, key=key)
    inputs.check_text(inputs.NAME, status=status, confidence=confidence)
    inputs.require(kind=kind, content=content)
    kind = kinds.parse_kind(kind)
    tags = inputs.parse_tags(tags)
    inputs.check_storable(content, title, key, *tags)
    if kind == "observation" and not key.strip():
        message = "An observation needs key: the id or name of its entity."
        raise BankError("invalid_argument", message)
    ticked, content = checkboxes.read(kind, items.clean(content))
    return NewEntry(
        kind,
        content,
        inputs.one_line(title),
        inputs.one_line(key),
        statuses.parse_status(kind, status) if status.strip() else ticked,
        inputs.format_fields(tags, confidence),
    )


def _refuse_unnamed_replacement(before: Catalog, new: NewEntry, placed: Placed) -> None:
    """Refuse to replace an entity's text because the new text happens to open with its name."""
    if placed.how != "replaced" or new.kind != "entity" or new.title:
        return
    old = before.with_id(placed.entry.id)[0]
    if old.content != placed.entry.content:
        raise BankError(
            "conflict",
            f"{before.describe([old])} is named as this text begins, and nothing was written. "
            "Give its title to replace it, or another title for a new entity.",
        )


def _write_remarks(before: Catalog, placed: Placed, superseded: list[Entry]) -> list[str]:
    entry = placed.entry
    if placed.how == "duplicate":
        advice = if_offered(" update_memory changes its status or other fields.")
        return [f"This is already stored, as {entry.status}.{advice}"]
    if placed.how == "replaced":
        return []
    remarks = list(placed.remarks)
    if links := _find_links_left_behind(entry, superseded):
        listed = clip(", ".join(links), _LONGEST_LINK_LIST)
        remarks.append(f"The old entry's links were not copied: {listed}.")
    if _is_in_focus(entry):
        others = [
            other.id
            for other in before
            if _is_in_focus(other) and other not in superseded and other.id != entry.id
        ]
        if others:
            advice = if_offered(" Set any that are over to resolved with update_memory.")
            remarks.append(f"Also still in focus: {', '.join(others[-_MOST_FOCUS_IDS:])}.{advice}")
    return remarks


def _find_links_left_behind(new: Entry, superseded: list[Entry]) -> list[str]:
    old_links = {link for entry in superseded for link in entry.links}
    return sorted(
        f"{link.relation}:{link.target}"
        for link in old_links.difference(new.links)
        if link.relation not in (SUPERSEDES, PLAIN_LINK)
    )


def _is_in_focus(entry: Entry) -> bool:
    return entry.kind == "focus" and entry.status == "active" and not entry.outdated


def _with_opponents(scope: Scope, drafted: _Drafted, saved: Saved) -> Saved:
    """Add the entries in force that the new one goes against."""
    entry = drafted.placed.entry
    if entry.kind not in RULING_KINDS:
        return saved
    snapshot = Snapshot(list(drafted.documents), drafted.documents, {}, [])
    opponents = Checker(scope.bank, snapshot).find_opponents(entry)[:_MOST_NAMED]
    if not opponents:
        return saved
    advice = if_offered(
        f"If it replaces that, call update_memory with id {entry.id} and links supersedes:OLD_ID.",
        "Have one supersede the other.",
    )
    named = "; ".join(f'{other.id} "{short_label(other)}"' for other in opponents)
    warnings = [*saved.warnings, f"This contradicts {named}. {advice}"]
    return replace(saved, contradicts=[other.id for other in opponents], warnings=warnings)


def _with_records(scope: Scope, entry: Entry, saved: Saved, zone: tzinfo) -> Saved:
    """Add the project's decision records that the new entry repeats or goes against."""
    documents = read_project(scope) if entry.kind in RULING_KINDS else None
    if not (documents and documents.records):
        return saved
    from memory_bank.memory.entries.rival_records import find_rivals  # Few projects have any.

    rivals = find_rivals(documents, entry)
    if not saved.replaced:
        similar = [StoredEntry.of(record, zone, 1) for record in rivals.similar]
        saved = replace(saved, similar=[*saved.similar, *similar])
    opposed = rivals.opposed[:_MOST_NAMED]
    if not opposed:
        return saved
    named = "; ".join(
        f'{clip(other.file, _LONGEST_PATH)} "{short_label(other)}"' for other in opposed
    )
    warning = f"This contradicts {named}. If that no longer holds, change its status in that file."
    return replace(
        saved,
        contradicts=[*saved.contradicts, *(other.id for other in opposed)],
        warnings=[*saved.warnings, warning],
    )


def _list_similar(scope: Scope, drafted: _Drafted, zone: tzinfo) -> list[StoredEntry]:
    try:
        similar = find_similar(scope.bank.searchable(drafted.documents), drafted.placed.entry)
    except Exception:
        # The entry is on disk, and an error now would have it saved twice.
        logging.getLogger(__name__).exception("Could not look for similar entries")
        return []
    catalog = Catalog(drafted.documents)
    # What a private note supersedes may still be active.
    replaced = {link.target for link in drafted.placed.entry.links if link.relation == SUPERSEDES}
    return [
        StoredEntry.of(each, zone, catalog.line(each))
        for each in similar
        if each.id not in replaced
    ]
