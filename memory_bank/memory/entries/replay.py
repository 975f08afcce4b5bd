"""Recognise a write that is repeated with the same request id, so that it happens only once."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from memory_bank.audience import if_offered
from memory_bank.bank import Bank
from memory_bank.errors import BankError
from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries.author import Author
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.storage import answers
from memory_bank.storage.draft import Draft

_REMEMBERED_FOR = timedelta(days=30)


@dataclass(frozen=True, slots=True)
class FirstAnswer:
    """Where the entry now is that answered the first call with some request id."""

    id: str
    file: str
    section: str
    # That call wrote nothing, because the entry was there already.
    was_duplicate: bool = False


def find_first_answer(bank: Bank, draft: Draft, author: Author) -> FirstAnswer | None:
    """Return the entry that the author's request has made or found already, if that is still there.

    If a tool has removed it since, raise: writing it again would undo that removal. If it has
    vanished in another way, return None, so that it is written again.
    """
    if not author.request:
        return None
    since = author.now() - _REMEMBERED_FOR
    catalog = Catalog(draft.documents())
    if entry := _find_written(catalog, author, since):
        return FirstAnswer(entry.id, entry.file, entry.section)

    overwritten_id = bank.trash.answer_to(author.request, since)
    entry_id = overwritten_id or answers.find(bank.folder, author.request, since)
    if not entry_id:
        return None
    if entries := catalog.with_id(entry_id):
        return FirstAnswer(entry_id, entries[0].file, entries[0].section, not overwritten_id)
    if bank.trash.that_removed(entry_id):
        raise BankError(
            "conflict",
            "This request was carried out before, and its entry has been removed since. "
            "Nothing was written." + if_offered(" To write it again, use another request_id."),
        )
    return None


def remember_duplicate(bank: Bank, author: Author, existing: Entry) -> None:
    """Record that the author's request was answered with an entry that was already there.

    By the time of a retry that entry may be finished, and the call would no longer be a duplicate.
    """
    if author.request:
        since = author.now() - _REMEMBERED_FOR
        answers.keep(bank.folder, author.request, existing.id, existing.file, since)


def _find_written(catalog: Catalog, author: Author, since: datetime) -> Entry | None:
    for document in catalog.documents.values():
        if author.request not in document.text:
            continue
        for entry in document.entries:
            if entry.field("req") != author.request:
                continue
            # A page keeps the date of its first version, which says nothing of its last save.
            if not entry.stamp or entry == document.page or entry.stamp.at(author.zone) >= since:
                return entry
    return None
