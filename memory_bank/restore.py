"""Bring text back from the trash."""

from memory_bank.bank import Bank, Edit
from memory_bank.errors import BankError, clip, nearest, quoted
from memory_bank.markdown import changes
from memory_bank.markdown.document import Document
from memory_bank.store.trash import Record


def find(bank: Bank, record_id: str) -> Record:
    records = {record.id: record for record in bank.trash.records()}
    if record_id not in records:
        near = nearest(record_id, records)
        advice = f"Did you mean {quoted(near)}?" if near else "Run memory-bank restore with no id to list it."
        raise BankError("not_found", f'The trash has no "{clip(record_id)}". {advice}')
    return records[record_id]


def restore(bank: Bank, record: Record) -> str:
    """Undo the write that made `record`, and say what happened. What this removes goes to the trash in turn."""

    def change(document: Document, exists: bool) -> Edit[bool]:
        text = changes.revert(document.text, record.change)
        if text == document.text:
            return Edit(None, False)
        return Edit(document.splice(0, len(document.text), text), True, f"restored {record.id}")

    is_restored, trashed = bank.write(record.file, change)
    if not is_restored:
        return f"{record.file} already has that text."
    undo = f" The text that it replaced is in the trash as {trashed.id}." if trashed else ""
    return f"Restored the text in {record.file}.{undo}"
