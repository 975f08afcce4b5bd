"""Move old entries that are over from `FILE` to `archive/FILE`, under the headings they had.

Markdown can read differently in another place, so nothing is taken on trust. The entries are added
to a copy of the archive, and the copy is parsed. If one does not read back the same, it stays where
it is and the others are tried again. The archive is saved before the file that it takes from, so a
run that is killed leaves entries in both places, and the next run finishes the job.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from memory_bank.errors import BankError
from memory_bank.markdown import edit, lines, split
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import PRIVATE_FOLDER, Entry, is_private
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import moving
from memory_bank.storage.draft import Draft

FOLDER = "archive/"

_FINISHED_STATUSES = ("done", "dropped", "resolved", "superseded", "archived")
_REASON = "archived old entries"
_ATTEMPTS = 3


def archive(draft: Draft, before: datetime) -> list[Entry]:
    """Archive the finished entries dated before a time, and return those that moved.

    A file that cannot be changed safely is left as it is. So is one whose archive would be more
    or less private than itself.
    """
    moved = []
    pages = []
    for name, swept in draft.documents().items():
        if swept.file.archived or not any(_is_old(entry, before) for entry in swept.entries):
            continue
        with suppress(BankError):
            document = draft.open(name)
            if not split.is_sound(document) or not _keeps_its_readers(draft, name):
                continue
            old_entries = [entry for entry in document.entries if _is_old(entry, before)]
            if not document.page:
                moved += _archive_entries(draft, document, old_entries)
            elif document.page in old_entries and _can_move_whole(document, document.page):
                pages.append(document.page)
    return moved + _archive_pages(draft, pages)


def count_due(documents: Mapping[str, Document], before: datetime) -> Counter[str]:
    """Count by file the entries that `archive` would try to move. This costs far less."""
    current = [document for document in documents.values() if not document.file.archived]
    entries = (entry for document in current for entry in document.entries)
    return Counter(entry.file for entry in entries if _is_old(entry, before))


def _name_archive(name: str) -> str:
    """Return where a file's old entries go. Private notes have an archive of their own."""
    if is_private(name):
        return PRIVATE_FOLDER + FOLDER + name.removeprefix(PRIVATE_FOLDER)
    return FOLDER + name


def _archive_pages(draft: Draft, pages: list[Entry]) -> list[Entry]:
    """Move as many whole files as can go, and return their entries.

    They go together, since any file of the bank may have links to repair. If that is refused, each
    half is tried, until the file that cannot go is alone.
    """
    if not pages:
        return []
    with suppress(BankError):
        moving.rename_files(draft, {page.file: _name_archive(page.file) for page in pages})
        return pages
    if len(pages) == 1:
        return []
    middle = len(pages) // 2
    return _archive_pages(draft, pages[:middle]) + _archive_pages(draft, pages[middle:])


def _is_old(entry: Entry, before: datetime) -> bool:
    """Tell whether an entry is due for the archive. An undated one has no age, and so stays."""
    if (
        entry.status not in _FINISHED_STATUSES
        or entry.pinned
        or entry.is_search_only
        or not entry.stamp
    ):
        return False
    return entry.stamp.at(before.tzinfo or UTC) < before


def _keeps_its_readers(draft: Draft, name: str) -> bool:
    """Tell whether archiving a file's text would neither share it nor hide it."""
    target = draft.open(_name_archive(name)).name
    return draft.can_carry(name, target) and not draft.privacy.is_more_private(target, name)


def _can_move_whole(document: Document, page: Entry) -> bool:
    """Tell whether a file that is one entry, such as a spec, may go with all that is in it."""
    return page.is_obsolete and not any(entry.pinned for entry in document.entries)


def _archive_entries(draft: Draft, source: Document, entries: Collection[Entry]) -> list[Entry]:
    """Move as many of a file's entries as can go safely, and return them."""
    target = draft.open(_name_archive(source.name))
    if not split.is_sound(target):
        return []
    leaving = split.separable(source, entries)
    for _ in range(_ATTEMPTS):
        if not leaving:
            break
        expected = {entry: _describe_as_moved(draft, entry, source, target) for entry in leaving}
        to_copy = _select_not_yet_archived(target, expected)
        new_target = _copy_entries(draft, source, target, to_copy)
        if not new_target:
            break
        if spoiled := _select_spoiled(to_copy, expected, target, new_target):
            leaving = split.separable(source, [entry for entry in leaving if entry not in spoiled])
            continue
        new_source = split.without(source, leaving)
        if not new_source:
            break
        draft.put_first(new_target, _REASON)
        draft.put(new_source, _REASON)
        return leaving
    return []


def _describe(entry: Entry) -> str:
    """Return all that must stay the same when an entry moves, in a form that can be compared."""
    return repr((entry.kind, entry.status, entry.stamp, entry.title, entry.content.split()))


def _describe_as_moved(draft: Draft, entry: Entry, source: Document, target: Document) -> str:
    """Describe an entry as it should read in the archive, where its relative links differ."""
    content = moving.rebase_links(draft.folder, entry.content, source.name, target.name)
    return _describe(entry._replace(content=content))


def _select_not_yet_archived(target: Document, expected: Mapping[Entry, str]) -> list[Entry]:
    """Leave out the entries that a run which was cut short has copied already."""
    unmatched = Counter(_describe(entry) for entry in target.entries)
    archived_ids = {entry.id for entry in target.entries}
    entries = []
    for entry, description in expected.items():
        # A hand-written entry is known by its text alone. A saved one must be there by id too.
        has_copy = unmatched[description] > 0 and (
            not entry.has_bookkeeping or entry.id in archived_ids
        )
        unmatched[description] -= 1
        if not has_copy:
            entries.append(entry)
    return entries


def _copy_entries(
    draft: Draft, source: Document, target: Document, entries: list[Entry]
) -> Document | None:
    """Return the archive with the entries added, or None if their ids cannot be written down."""
    # A hand-written entry gets its id and kind from where it stands, so write them down first.
    revisions = {
        entry: Revision(fields={"id": entry.id, "kind": entry.kind})
        for entry in entries
        if not entry.field("kind")
    }
    adopted = edit.revise_together(source, revisions) if revisions else source
    if not adopted:
        return None
    ids = {entry.id for entry in entries}
    adopted_entries = [entry for entry in adopted.entries if entry.id in ids]
    text = split.text_of(adopted, adopted_entries, has_title=not target.text)
    return _append(target, moving.rebase_links(draft.folder, text, source.name, target.name))


def _select_spoiled(
    copied: list[Entry], expected: Mapping[Entry, str], old_target: Document, new_target: Document
) -> set[Entry]:
    """Return the copied entries that do not read back as expected, or whose ids were taken."""
    taken_ids = {entry.id for entry in old_target.entries}
    actual = {entry.id: _describe(entry) for entry in new_target.entries if entry.fields}
    return {
        entry
        for entry in copied
        if entry.id in taken_ids or actual.get(entry.id) != expected[entry]
    }


def _append(document: Document, text: str) -> Document:
    """Add text to a document after a blank line, in the document's own line ends."""
    if not text:
        return document
    if document.text:
        tail = lines.to_lf(document.text[lines.end_of_text(document.text) - 1 :])
        missing_newlines = max(2 - tail.count("\n"), 0)
        text = "\n" * missing_newlines + text
    end = len(document.text)
    return document.splice(end, end, text.replace("\n", lines.line_end(document.text, end)))
