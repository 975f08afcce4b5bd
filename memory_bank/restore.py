"""Bring text back from the trash."""

from memory_bank.bank import Bank, Edit
from memory_bank.errors import BankError, clip, nearest, quoted
from memory_bank.markdown import changes
from memory_bank.markdown.document import Document
from memory_bank.store.trash import Record


def find(bank: Bank, record_id: str, *, whole_repository: bool = False) -> Record:
    records = {record.id: record for record in bank.trash.records(whole_repository=whole_repository)}
    if record_id not in records:
        near = nearest(record_id, records)
        advice = "memory-bank restore --all lists the trash of every bank and worktree in the repository."
        advice = f"Did you mean {quoted(near)}?" if near else advice
        raise BankError("not_found", f'The trash has no "{clip(record_id)}". {advice}')
    return records[record_id]


def restore(bank: Bank, record: Record) -> str:
    """Undo the write that made `record`, and say what happened. What this removes goes to the trash in turn."""

    def change(document: Document, exists: bool) -> Edit[str]:
        text = changes.revert(document.text, record.change)
        if text == document.text:
            return Edit(None, f"{record.file} already has that text.")
        message = f"Restored the text in {record.file}."
        if not exists:
            message += " The file was gone, so it now holds only those lines."
        elif not changes.is_intact(document.text, record.change):
            message += " That part had been edited since, and the later text was kept too, so look it over."
        return Edit(document.splice(0, len(document.text), text), message, f"restored {record.id}")

    message, trashed = bank.write(record.file, change)
    return f"{message} The text that it replaced is in the trash as {trashed.id}." if trashed else message
