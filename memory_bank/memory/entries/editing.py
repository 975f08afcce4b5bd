"""Apply revisions to entries in a draft, whichever files and forms those entries have."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from memory_bank.audience import if_offered
from memory_bank.errors import BankError
from memory_bank.markdown import append, edit, move, outline, pages, vocabulary
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import TASK_KINDS, Entry, default_status, is_adopted, random_id
from memory_bank.markdown.revision import Revision
from memory_bank.markdown.vocabulary import Role
from memory_bank.memory.entries import homes, set_aside, settling, statuses
from memory_bank.memory.entries.catalog import is_file, short_label
from memory_bank.storage.draft import Draft


def adopt(draft: Draft, entries: Iterable[Entry]) -> None:
    """Write down the ids of hand-written entries. Do this before any other edit.

    Until then such an id is a hash of the text and its place, which an edit could change. An id
    that other lines have too is made the entry's own.
    """
    entries = list(entries)
    documents = draft.documents()
    revisions_by_file: dict[str, dict[Entry, Revision]] = {}
    for entry in entries:
        if not entry.has_written_id and not is_file(entry):
            revisions_by_file.setdefault(entry.file, {})[entry] = Revision(fields={"id": entry.id})
    for name, revisions in revisions_by_file.items():
        draft.put(_write_ids(documents[name], revisions))
    settling.prepare(draft, entries)


def current(draft: Draft, entry: Entry) -> tuple[Document, Entry]:
    """Return an entry with a written id, and its file, as the draft has them now."""
    document = draft.open(entry.file)
    current_entry = document.written(entry.id)
    if not current_entry:
        raise edit.refusal(entry, "was changed by another part of this call")
    return document, current_entry


def revise(draft: Draft, entry: Entry, revision: Revision, reason: str | None) -> Entry:
    """Apply one revision, and return the entry as it is afterwards. `reason` is for the trash."""
    if is_file(entry):
        _check_file_status(draft.open(entry.file), revision.status)
        draft.put(_revise_front_matter(draft.open(entry.file), revision), reason)
        return entry
    original, entry = current(draft, entry)
    document = original
    if revision.status and _must_change_heading(document, entry, revision):
        document, lifted = move.lift(document, entry)
        spot = append.spot_for(document, Role(entry.kind, revision.status))
        assert spot
        document, entry = move.put_down(document, spot, lifted)
    document, entry = edit.revise(document, entry, revision)
    draft.put(edit.with_next_revision(original, document), reason)
    return entry


def revise_all(draft: Draft, revisions: Mapping[Entry, Revision]) -> None:
    """Apply many revisions, in one edit for each file where possible, to free the lock sooner."""
    applied: set[Entry] = set()
    counts = Counter(entry.file for entry in revisions if not is_file(entry))
    for name, count in counts.items():
        if count > 1:
            applied.update(_revise_in_one_edit(draft, name, revisions))
    for entry, revision in revisions.items():
        if entry not in applied:
            revise(draft, entry, revision, f'changed "{short_label(entry)}"')


def supersede(draft: Draft, entries: Iterable[Entry]) -> None:
    """Give each entry the status "superseded"."""
    for entry in entries:
        if entry.status != "superseded":
            document, now = (
                (draft.open(entry.file), entry) if is_file(entry) else current(draft, entry)
            )
            fields = {set_aside.FIELD: set_aside.remember(document, now)}
            revision = Revision(status="superseded", fields=fields)
            revise(draft, entry, revision, f'superseded "{short_label(entry)}"')


def check_files_are_named(superseded: Iterable[Entry], references: Sequence[str]) -> None:
    """Refuse to supersede a whole file for a link that gave only its title or a heading."""
    for entry in filter(is_file, superseded):
        name = posixpath.basename(entry.file).casefold()
        if not any(name in reference.casefold() for reference in references):
            raise BankError(
                "unsafe_write",
                f"That link would supersede all of {entry.file}. Name one of its entries by id, "
                "or the file by that path.",
            )


def reinstate(draft: Draft, entry: Entry, earlier: set_aside.Earlier) -> Entry:
    """Give an entry the status that it had before it was set aside, in the words that it had."""
    reason = f'revived "{short_label(entry)}"'
    fields = {set_aside.FIELD: earlier.remembered}
    document = draft.open(entry.file)
    if is_file(entry) or (document.page and document.page.id == entry.id):
        values = {"status": earlier.status, **fields}
        if any(document.front.word(name) != value for name, value in values.items()):
            changed = edit.with_front_matter(document, edit.front_matter_values(values))
            draft.put(edit.with_next_revision(document, changed), reason)
        return draft.open(entry.file).page or entry

    # Without our word, its own box, heading or status line speaks again, and is mostly right.
    entry = revise(draft, entry, Revision(status="", fields=fields), reason)
    status = earlier.status if statuses.is_status_of(entry.kind, earlier.status) else ""
    if not status and (entry.kind not in TASK_KINDS or entry.status in set_aside.STATUSES):
        status = default_status(entry.kind)
    if status in ("", entry.status):
        return entry
    return revise(draft, entry, Revision(status=status), reason)


def create_page(
    draft: Draft,
    kind: str,
    title: str,
    now: datetime,
    fields: Mapping[str, str],
    body: Revision,
    *,
    private: bool = False,
) -> Entry:
    """Create an entry that is a file of its own, with `fields` as its front matter."""
    entry_id = fields.get("id") or random_id()
    if kind == "session":
        # Sessions are put in order by these times, and two can start within one second.
        date = now.isoformat(timespec="milliseconds")
        name = f"{now:%Y-%m-%d %H%M}"
    else:
        date = f"{now:%Y-%m-%d %H:%M:%S}"
        name = title
    front_matter = {"id": entry_id, "kind": kind, "title": title, "date": date, **fields}
    document = draft.open(pages.file_name(homes.find_folder(kind, private=private), name, entry_id))
    document = edit.with_front_matter(document, edit.front_matter_values(front_matter))
    assert document.page
    document, _ = edit.revise(document, document.page, body)
    if kind == "spec":
        document = edit.with_front_matter(document, {"revision": "1"})
    draft.put(document)
    assert document.page
    return document.page


def _write_ids(document: Document, revisions: dict[Entry, Revision]) -> Document:
    in_body = {entry: revision for entry, revision in revisions.items() if entry != document.page}
    if in_body:
        revised = edit.revise_together(document, in_body)
        if not revised:
            reason = "would not read back with an id"
            if len(in_body) > 1:
                reason += ", or one beside it"
            raise edit.refusal(next(iter(in_body)), reason)
        document = revised
    if len(in_body) < len(revisions) and document.page:
        document, _ = edit.adopt(document, document.page)
    return document


def _revise_in_one_edit(
    draft: Draft, name: str, revisions: Mapping[Entry, Revision]
) -> list[Entry]:
    """Apply the revisions that leave their entries in place in one file. Return those entries."""
    document = draft.open(name)
    by_id = {
        entry.id: entry
        for entry in document.entries
        if entry.has_bookkeeping and entry != document.page
    }
    in_place = [
        entry
        for entry, revision in revisions.items()
        if entry.id in by_id and not _must_change_heading(document, by_id[entry.id], revision)
    ]
    if not in_place:
        return []
    revised = edit.revise_together(document, {by_id[old.id]: revisions[old] for old in in_place})
    if not revised:
        return []
    draft.put(edit.with_next_revision(document, revised), f"changed {len(in_place)} entries")
    return in_place


def _must_change_heading(document: Document, entry: Entry, revision: Revision) -> bool:
    """Say whether a new status means moving the entry, as from "## Doing" to "## Done".

    That is so for a top-level list item whose heading gives its status, in a file that has a
    heading for the new status too.
    """
    if not revision.status:
        return False
    piece = document.piece_of(entry)
    if not piece or piece.form != "item" or piece.line not in document.line_numbers:
        return False
    block = piece.blocks[0]
    role = piece.place.role
    if block.type != "item" or not block.item or not role:
        return False
    if role.kind != entry.kind or role.kind != revision.fields.get("kind", entry.kind):
        return False
    if block.item.mark and revision.status in ("done", "resolved"):
        return False  # Its box is ticked where it stands.
    if role.status == revision.status and not entry.outdated:
        return False
    # Under "Doing > Backend", a move would lose what the lower heading says.
    section = outline.section_at(document.sections, document.line_numbers.index(piece.line))
    if vocabulary.role(entry.label or section.title) != role:
        return False
    return bool(append.spot_for(document, Role(role.kind, revision.status)))


def _check_file_status(document: Document, status: str | None) -> None:
    """Refuse to resolve or supersede a file that collects entries, each of which would close too.

    A file about one matter, such as a decision record, can be closed. Any file can be archived.
    """
    if status not in ("resolved", "superseded") or document.file.status == "archived":
        return
    active = [
        entry for entry in document.entries if entry.status == "active" and not entry.is_search_only
    ]
    home_files = {name.lower() for home in homes.HOMES.values() for name in home.files}
    is_home = document.name.lower() in home_files and len(active) > 1
    if is_home or any(entry.has_written_id and not is_adopted(entry.id) for entry in active):
        raise BankError(
            "invalid_argument",
            f"{document.name} is a whole file, and every active entry in it would be {status} "
            f"too ({len(active)}). Name the entries by id, or archive the file.",
        )


def _revise_front_matter(document: Document, revision: Revision) -> Document:
    """Revise an ordinary file, which can take only a title, tags and a status."""
    values = edit.front_matter_values(revision.fields)
    if revision.title is not None:
        values["title"] = revision.title
    if revision.status == "active":
        values["status"] = ""
    elif revision.status is not None:
        values["status"] = revision.status

    changes_body = replace(revision, title=None, status=None, fields={}) != Revision()
    if changes_body or values.keys() - {"title", "status", "tags", set_aside.FIELD}:
        advice = if_offered("change its text with write_memory_bank_file.", "edit the file itself.")
        move = if_offered("move_to", "a new name")
        raise BankError(
            "invalid_argument",
            f"{document.name} is a file of several entries, and takes only title, tags, status "
            f"and {move}. Name one of its entries by id, or {advice}",
        )
    if not any(values.values()) and not document.front.text:
        return document
    return edit.with_front_matter(document, values)
