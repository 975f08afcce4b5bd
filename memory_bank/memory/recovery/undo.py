"""Take one write back, whatever has been written or undone since.

If its lines are as it left them, they are put back byte for byte. Otherwise the undo is merged in.
An entry that this would double, because it has since been moved or edited, is then made one again.
What a write added stays if it has been changed since, and so does a file or heading that it made
if later entries stand there.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from memory_bank.errors import BankError
from memory_bank.markdown import bookkeeping, changes, compare, document, move
from memory_bank.markdown.encoding import Source
from memory_bank.markdown.entry import Entry, is_adopted, random_id
from memory_bank.memory.entries import moving
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.recovery import aspects
from memory_bank.memory.recovery.reapply import Reapplied, reapply
from memory_bank.memory.recovery.renames import Renames
from memory_bank.storage.draft import Draft
from memory_bank.storage.journal import Summary
from memory_bank.storage.recording import hash_aspects
from memory_bank.storage.trash import DELETED, EXISTS, RESTORED, Record

# Each costs two small merges.
_MOST_EARLIER_DELETIONS = 20
_MOST_FILES_NAMED = 3


class Undo:
    """The undoing of one write in a draft."""

    def __init__(self, draft: Draft, records: Sequence[Record], writes: list[Summary]) -> None:
        """Take the write's own `records`, and all the `writes` in the journal, oldest first."""
        self._draft = draft
        # What `run` has to say of anything that is not quite as it was.
        self.cautions: list[str] = []
        # Files that regain text are saved first, so that a kill in between loses nothing.
        self._records = sorted(records, key=lambda record: len(record.after) - len(record.before))
        self._reason = f"{RESTORED} {records[0].id}"
        self._before = Catalog(draft.documents())
        undone_ids = _find_undone(writes)
        time = records[0].time
        self._later = [write for write in writes if write.time > time]
        self._undone_earlier = [
            write for write in writes if write.time < time and write.id in undone_ids
        ]

    def run(self) -> list[str]:
        """Put the undo in the draft, and return a sentence on each thing that happened."""
        if remarks := self._rename_back():
            return remarks
        renames = Renames(self._before.documents)
        self._records = [
            replace(record, file=renames.find_target(self._draft, record))
            for record in self._records
        ]
        results = {record.file: self._undo_file(record) for record in self._records}
        kept_apart = self._settle_doubles()
        kept = self._report_kept()
        self.cautions += kept + kept_apart
        changed_files = {change.name for change in self._draft.changes()}
        remarks = []
        removed = {file for file in changed_files if not self._draft.exists(file)}
        if len(removed) > _MOST_FILES_NAMED:
            remarks.append(f"Removed {len(removed):,} files, which that write made.")
            results = {file: remark for file, remark in results.items() if file not in removed}
        for file, remark in results.items():
            if file in changed_files:
                remarks.append(remark)
            elif not kept:
                remarks.append(f"{file} already has that text.")
        return remarks + self._report_removed() + kept + kept_apart

    def _rename_back(self) -> list[str]:
        """If the write renamed a file that has changed since, give that file its old name."""
        created = next((record for record in self._records if record.created), None)
        deleted = next((record for record in self._records if record.encoding), None)
        if not created or not deleted or self._draft.exists(deleted.file):
            return []
        if not self._draft.exists(created.file):
            return []
        if self._draft.open(created.file).text == created.after:
            return []
        return moving.rename_file(self._draft, created.file, deleted.file).remarks

    def _undo_file(self, record: Record) -> str:
        draft = self._draft
        current = draft.open(record.file)
        exists = draft.exists(current.name)
        draft.vouch_for(current.name, f"{record.old_excerpt}\n{record.before}")
        if record.encoding and not exists:
            source = Source(record.before, record.encoding, bytes.fromhex(record.bom))
            draft.put(document.parse(current.name, source), self._reason, mode=record.mode)
            return f"Restored {record.file}."
        if record.created and exists and _is_as_made(current, record):
            draft.remove(current.name, self._reason)
            return f"Removed {record.file}, which that write made."
        if not record.encoding and self._would_disturb_later_entries(current, record):
            self._remove_added(record)
            return f"Restored the text in {record.file}."

        text, kept_both = self._revert(current, record)
        if text != current.text:
            draft.put(current.splice(0, len(current.text), text), self._reason, mode=record.mode)
        remark = f"Restored the text in {record.file}."
        if not exists:
            remark += " The file was gone, so it now holds only those lines."
        elif kept_both:
            remark += " That part had been edited since, so both versions are there: look it over."
        elif record.encoding:
            remark += " That part had been edited since, so look it over."
        else:
            return remark
        if text != current.text:
            self.cautions.append(remark)
        return remark

    def _would_disturb_later_entries(self, current: document.Document, record: Record) -> bool:
        """Say whether a write only added lines, and later ones need its file or its heading."""
        if record.created:
            is_moved_into = any(other.change.lost_lines for other in self._records)
            return not (record.reason and is_moved_into)
        if record.change.lost_lines or not _list_added(record):
            return False
        if not changes.is_intact(current.text, record.change):
            return False
        reverted = current.splice(0, len(current.text), changes.revert(current.text, record.change))
        written = aspects.read_entries(record.file, record.new_excerpt)
        later = {entry for entry in current.entries if entry.id not in written}
        return any(not entry.is_search_only for entry in later.difference(reverted.entries))

    def _remove_added(self, record: Record) -> None:
        """Take out the entries that a write added, if they are as it left them."""
        if self._draft.open(record.file).page:
            return  # They are parts of its text.
        written = aspects.read_entries(record.file, record.new_excerpt)
        for id in _list_added(record):
            now = (entry for entry in self._draft.open(record.file).entries if entry.id == id)
            if (entry := next(now, None)) and not compare.Difference(
                written.get(id), entry
            ).aspects:
                self._remove(entry)

    def _revert(self, current: document.Document, record: Record) -> Reapplied:
        is_intact = changes.is_intact(current.text, record.change) and not record.encoding
        if not record.old_excerpt and not record.new_excerpt:
            # Release 1 kept only the lines.
            return Reapplied(changes.revert(current.text, record.change), not is_intact)
        if is_intact and not any(self._before.with_id(id) for id in record.entries):
            return Reapplied(changes.revert(current.text, record.change), kept_both=False)
        source = record.new_excerpt
        target = record.old_excerpt
        # Entries that were deleted earlier, and are back, show where among them this one stood.
        for deletion in self._load_earlier_deletions(record):
            source = _undo_in_excerpt(deletion, source)
            target = _undo_in_excerpt(deletion, target)
        return reapply(current, source, target)

    def _load_earlier_deletions(self, record: Record) -> list[Record]:
        """Return the undone deletions that came before `record` in its file, newest first."""
        deletions = [
            write
            for write in reversed(self._undone_earlier)
            if write.file == record.file and _only_removes(write)
        ]
        loaded = [write.load() for write in deletions[:_MOST_EARLIER_DELETIONS]]
        return [deletion for deletion in loaded if deletion]

    def _settle_doubles(self) -> list[str]:
        """Make one entry of each that is now there twice. Return a remark on any that must stay."""
        old_versions: dict[str, Entry] = {}
        written_versions: dict[str, Entry] = {}
        for record in self._records:
            old_versions |= aspects.read_entries(record.file, record.old_excerpt or record.before)
            written_versions |= aspects.read_entries(
                record.file, record.new_excerpt or record.after
            )

        remarks = []
        now = Catalog(self._draft.documents())
        for id, old in old_versions.items():
            existing = self._before.with_id(id)
            copies = now.with_id(id)
            if len(existing) != 1 or len(copies) != 2 or existing[0] not in copies:
                continue
            (restored,) = (copy for copy in copies if copy != existing[0])
            written = written_versions.get(id, old)
            if self._is_retyped(existing[0], old, written) or not self._join(
                existing[0], restored, old, written
            ):
                remarks += self._give_new_id(restored)
        return remarks

    def _is_retyped(self, existing: Entry, old: Entry, written: Entry) -> bool:
        """Say whether a person has since changed the very text that is to be taken back."""
        texts = [compare.join_words(entry.content) for entry in (existing, old, written)]
        if len(set(texts)) < len(texts):
            return False
        is_from_tool = _has_value(self._later, existing, "content", after=True)
        return not is_from_tool and not _has_value(self._undone_earlier, existing, "content")

    def _join(self, existing: Entry, restored: Entry, old: Entry, written: Entry) -> bool:
        """Keep one of two copies, with the write's own changes undone and all later ones kept."""
        to_undo = {
            name
            for name in compare.Difference(old, written).aspects
            # Undoing an earlier write has taken the entry further back already.
            if not _has_value(self._undone_earlier, existing, name)
        }
        if to_undo & aspects.PLACE and not self._draft.can_carry(existing.file, restored.file):
            return False  # What was changed in a private file must not come back with the entry.
        with suppress(BankError):
            if to_undo & aspects.PLACE:
                since = set(compare.Difference(restored, existing).aspects) - aspects.PLACE
                self._remove(existing)
                aspects.copy_aspects(self._draft, restored, existing, since - to_undo, self._reason)
            else:
                self._remove(restored)
                aspects.copy_aspects(self._draft, existing, old, to_undo, self._reason)
            return True
        return False

    def _remove(self, entry: Entry) -> None:
        file = self._draft.open(entry.file)
        if entry == file.page:
            self._draft.remove(file.name, self._reason)
        else:
            self._draft.put(move.remove(file, entry), self._reason)

    def _give_new_id(self, restored: Entry) -> list[str]:
        file = self._draft.open(restored.file)
        if restored not in file.entries or not restored.has_written_id:
            return []
        start = file.text.find(f"id:{restored.id}", file.offset_of(file.entries[restored]))
        if start < 0 or not bookkeeping.COMMENT.search(file.text, max(start - len("<!-- "), 0)):
            return []
        new_id = random_id()
        end = start + len(f"id:{restored.id}")
        self._draft.put(file.splice(start, end, f"id:{new_id}"), self._reason)
        return [f"The old text of {restored.id} is now {new_id}."]

    def _report_removed(self) -> list[str]:
        now = Catalog(self._draft.documents())
        # An id that the write gave to hand-written text goes too, but that text stays.
        removed = [
            entry
            for entry in self._before
            if entry.has_written_id and not is_adopted(entry.id) and not now.with_id(entry.id)
        ]
        if not removed:
            return []
        return [f"That also took out what the write had added: {self._before.describe(removed)}."]

    def _report_kept(self) -> list[str]:
        now = Catalog(self._draft.documents())
        added = [id for record in self._records for id in _list_added(record)]
        kept = [entry for id in added for entry in now.with_id(id) if entry.has_written_id]
        if not kept:
            return []
        return [f"What the write added has been changed since, so it stays: {now.describe(kept)}."]


def _is_as_made(current: document.Document, record: Record) -> bool:
    """Say whether a file that the write made is unchanged, or at most reformatted."""
    if current.text == record.after:
        return True
    # Saved entries are compared one by one, since a mere sign can be a new status.
    is_one_text = bool(current.page) or not any(entry.fields for entry in current.entries)
    return is_one_text and compare.join_words(current.text) == compare.join_words(record.after)


def _list_added(record: Record) -> list[str]:
    return [id for id, change in record.changed.items() if change.get(EXISTS) == ["", "yes"]]


def _find_undone(writes: list[Summary]) -> set[str]:
    """Return the ids of the writes that were undone, by an undo that has not been undone itself."""
    undone = set()
    for write in reversed(writes):
        verb, _, id = write.reason.partition(" ")
        if verb == RESTORED and write.id not in undone:
            undone.add(id)
    return undone


def _only_removes(write: Summary) -> bool:
    changes = write.changed.values()
    removed = [change.get(EXISTS) == ["yes", ""] for change in changes]
    # Deleting a line of a page's text, such as a next step, changes that page too.
    return any(removed) and (all(removed) or write.reason.startswith(DELETED))


def _undo_in_excerpt(deletion: Record, excerpt: str) -> str:
    parsed = document.parse(deletion.file, Source(excerpt))
    return reapply(parsed, deletion.new_excerpt, deletion.old_excerpt).text


def _has_value(writes: list[Summary], entry: Entry, aspect: str, *, after: bool = False) -> bool:
    """Say whether an aspect of the entry is as it was before one of the writes, or `after` one."""
    value = hash_aspects(entry)[aspect]
    for write in writes:
        if change := write.changed.get(entry.id, {}).get(aspect):
            old_value, new_value = change
            if value == (new_value if after else old_value):
                return True
    return False
