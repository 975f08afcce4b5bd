"""Make again the writes of entries that an editor or git has destroyed."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from memory_bank.errors import BankError
from memory_bank.markdown import bookkeeping, document, move
from memory_bank.markdown.document import Document
from memory_bank.markdown.encoding import Source
from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries import editing
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.recovery import aspects
from memory_bank.memory.recovery.losses import Loss, Successors, find_reverted
from memory_bank.memory.recovery.reapply import reapply
from memory_bank.memory.recovery.renames import Renames
from memory_bank.storage.draft import Draft
from memory_bank.storage.journal import Summary
from memory_bank.storage.trash import BROUGHT_BACK, EXISTS, Record

_ADDED = ["", "yes"]
_REMOVED = ["yes", ""]


class Redo:
    """The bringing back of some entries in a draft, beside all that is there now."""

    def __init__(self, draft: Draft, writes: list[Summary]) -> None:
        """Take all the `writes` in the journal, oldest first."""
        self._draft = draft
        self._writes = writes
        self._last_writes = {id: write for write in writes for id in write.changed}
        before = Catalog(draft.documents())
        self._successors = Successors(before, writes)
        self._renames = Renames(before.documents)
        # The file of each entry, kept up to date so that no step has to read the whole bank.
        self._files = {entry.id: entry.file for entry in before}
        self._excerpts: dict[str, list[str]] = defaultdict(list)

    def run(self, losses: Sequence[Loss]) -> list[str]:
        """Put each entry back as it was last written, and return a sentence on each."""
        remarks = [self._bring_back(loss) for loss in losses]
        for name, excerpts in self._excerpts.items():
            self._draft.vouch_for(name, "\n".join([self._draft.vouched_for(name), *excerpts]))
        return remarks

    def _bring_back(self, loss: Loss) -> str:
        if not loss.lines:
            raise BankError("not_found", f"The journal's record of {loss.id} has been deleted.")
        if not loss.is_vanished:
            if loss.id not in self._files:
                self._add_entry(loss)  # The lost write had moved it out of a page that is now back.
            self._redo_changes(loss)
            return f"Brought back the {' and '.join(loss.reverted)} of {loss.id}."
        if retried := self._successors.find_retry(loss):
            return f"{loss.id} is back already: a retry of its request wrote it as {retried.id}."

        if loss.id not in self._files:
            if loss.has_written_id and loss.is_page:
                self._add_page(loss)
            elif loss.has_written_id:
                self._add_entry(loss)
            else:
                self._redo_rewrites(loss.latest)
        # Even its last version may lack a change that was overwritten before that was written.
        self._redo_changes(loss)
        remark = f"Brought {loss.id} back in {self._files.get(loss.id, loss.latest.file)}."
        if (newer := self._successors.find_newer_value(loss)) and (entry := self._find(loss.id)):
            editing.supersede(self._draft, [entry])
            remark += f" It is superseded, since {newer.id} now has its key."
        return remark

    def _find(self, id: str) -> Entry | None:
        entries = self._draft.open(self._files[id]).entries if id in self._files else {}
        return next((entry for entry in entries if entry.id == id), None)

    def _redo_changes(self, loss: Loss) -> None:
        if all(EXISTS in write.changed[loss.id] for write in loss.writes) and not loss.is_rewritten:
            return
        entry = self._find(loss.id)
        if not entry:
            return
        reverted = loss.reverted if loss.is_rewritten else find_reverted(loss.writes, entry)
        for write in loss.writes:
            names = [name for name, last_write in reverted.items() if last_write == write]
            record = write.load() if names else None
            versions = aspects.read_entries(write.file, record.new_excerpt) if record else {}
            if record and loss.id in versions:
                before = self._draft.open(entry.file)
                entry = aspects.copy_aspects(
                    self._draft, entry, versions[loss.id], names, BROUGHT_BACK
                )
                if "content" in names and loss.is_page:
                    self._note_entries(before, self._put_ids_back(entry.file, record))
        self._files[loss.id] = entry.file

    def _put_ids_back(self, file: str, record: Record) -> Document:
        """Give the lines of a page's text the ids that they had, which its content leaves out."""
        page = self._draft.open(file)
        written = document.parse(file, Source(record.new_excerpt))
        with_ids = [
            written.lines_at(line, line + 1)[0]
            for entry, line in written.entries.items()
            if self._files.get(entry.id, file) == file and not page.written(entry.id)
        ]
        end = page.line_numbers[-1]
        page = page.with_lines(
            0, end, bookkeeping.with_adopted_ids(page.lines_at(0, end), with_ids)
        )
        self._draft.put(page, BROUGHT_BACK)
        return page

    def _add_page(self, loss: Loss) -> None:
        """Add a page with the entries in it, except those that have since been taken out."""
        page = document.parse(loss.latest.file, Source(loss.record.new_excerpt))
        for id in [entry.id for entry in page.entries if entry.id in self._last_writes]:
            if self._has_left(id, loss.latest) and (entry := page.written(id)):
                page = move.remove(page, entry)
        self._merge(replace(loss.record, new_excerpt=page.text), "")

    def _add_entry(self, loss: Loss) -> None:
        """Add one entry that has a written id, and none of the neighbours lost with it."""
        record = loss.record
        current = self._draft.open(self._renames.find_target(self._draft, record))
        if added := _insert_below_neighbour(current, loss):
            self._put(added, record)
            self._files[loss.id] = added.name
        else:
            self._merge(record, _cut_out(record, [loss.id]))

    def _redo_rewrites(self, last: Summary) -> None:
        """Make a write of text that has no ids, after the lost writes that it was made on."""
        chain = [last]
        replaced = _list_ids(last, _REMOVED)
        for write in reversed(self._writes if replaced else []):
            if write.time >= last.time or write.file != last.file:
                continue
            if any(id not in self._files for id in replaced & _list_ids(write, _ADDED)):
                chain.append(write)
                replaced |= _list_ids(write, _REMOVED)

        for write in reversed(chain):
            if record := write.load():
                added = _list_ids(write, _ADDED) - replaced
                wanted = _cut_out(record, [id for id in added if self._has_left(id, write)])
                self._merge(replace(record, new_excerpt=wanted), record.old_excerpt)

    def _has_left(self, id: str, write: Summary) -> bool:
        """Say whether an entry that a write added has been removed by a tool, or lives on apart."""
        last = self._last_writes[id]
        return last != write and (id in self._files or last.changed[id].get(EXISTS) == _REMOVED)

    def _merge(self, record: Record, source: str) -> None:
        current = self._draft.open(self._renames.find_target(self._draft, record))
        text = reapply(current, source, record.new_excerpt).text
        if self._draft.exists(current.name):
            merged = current.splice(0, len(current.text), text)
        else:
            merged = document.parse(current.name, Source(text))
        self._put(merged, record)
        self._note_entries(current, merged)

    def _note_entries(self, old: Document, new: Document) -> None:
        for entry in old.entries:
            if self._files.get(entry.id) == old.name:
                del self._files[entry.id]
        self._files |= {entry.id: new.name for entry in new.entries}

    def _put(self, file: Document, record: Record) -> None:
        self._excerpts[file.name].append(record.new_excerpt)
        self._draft.put(
            file, BROUGHT_BACK, mode=0 if self._draft.exists(file.name) else record.mode
        )


def _insert_below_neighbour(current: Document, loss: Loss) -> Document | None:
    """Put the entry under the one that was above it, if that is untouched. Otherwise return None.

    A merge would do the same, but it reads the whole file anew for each of thousands of entries.
    """
    excerpt = document.parse(current.name, Source(loss.record.new_excerpt))
    above = [entry for entry, line in excerpt.entries.items() if line < loss.span.start]
    lost = excerpt.written(loss.id)
    if not lost or not above or not above[-1].has_written_id or above[-1] not in current.entries:
        return None
    neighbour = above[-1]
    then, now = excerpt.piece_of(neighbour), current.piece_of(neighbour)
    if not then or not now:
        return None
    if excerpt.lines_at(then.line, then.end) != current.lines_at(now.line, now.end):
        return None
    gap = excerpt.lines_at(then.end, loss.span.start)
    if any(line.strip() for line in gap):
        return None
    added = current.with_lines(now.end, now.end, [*gap, *loss.lines])
    # Whatever follows must not have become a part of it.
    is_apart = len(added.entries) == len(current.entries) + 1 and neighbour in added.entries
    return added if is_apart and lost in added.entries else None


def _cut_out(record: Record, ids: Collection[str]) -> str:
    """Return the record's new excerpt without the lines of some entries."""
    numbers = {number for id in ids for number in range(*record.spans.get(id, [0]))}
    excerpt_lines = enumerate(record.new_excerpt.split("\n"))
    return "\n".join(line for number, line in excerpt_lines if number not in numbers)


def _list_ids(write: Summary, existence: list[str]) -> set[str]:
    return {id for id, change in write.changed.items() if change.get(EXISTS) == existence}
