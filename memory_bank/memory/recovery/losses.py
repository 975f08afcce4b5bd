"""Compare the journal with the files, and find the writes that the files no longer show.

An entry has *vanished* if no tool removed it and it is not there. An aspect of an entry, such as
its status, has been *reverted* if it is not what the last write made it, but what it was earlier.
Any other value is somebody's own edit.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memory_bank.markdown import document
from memory_bank.markdown.compare import words_of
from memory_bank.markdown.encoding import Source
from memory_bank.markdown.entry import KEYED_KINDS, Entry, is_adopted
from memory_bank.memory.entries.catalog import Catalog, normalize_name
from memory_bank.memory.recovery.aspects import read_entries
from memory_bank.storage.journal import Summary
from memory_bank.storage.recording import hash_aspects
from memory_bank.storage.trash import BROUGHT_BACK, DISMISSED, EXISTS, RESTORED, Record


@dataclass(frozen=True)
class Loss:
    """An entry that has vanished, or has lost some of its changes."""

    id: str
    # The writes of this entry, oldest first, up to the last that is lost.
    writes: list[Summary]
    is_vanished: bool
    # Each reverted aspect, and the write that it should be as.
    reverted: dict[str, Summary]
    is_dismissed: bool
    # An edit was overwritten, and the old text was then changed in another way.
    is_rewritten: bool = False

    @property
    def latest(self) -> Summary:
        """Return the entry's last write."""
        return self.writes[-1]

    @cached_property
    def record(self) -> Record:
        """Return the whole record of the last write, or an empty one if it has been deleted."""
        return self.latest.load() or Record(self.latest.id, self.latest.time)

    @property
    def span(self) -> range:
        """Return the numbers of the entry's lines in the record's new excerpt."""
        return range(*self.record.spans.get(self.id, [0]))

    @cached_property
    def lines(self) -> list[str]:
        """Return the entry's lines as they were last written."""
        return self.record.new_excerpt.split("\n")[self.span.start : self.span.stop]

    @property
    def has_written_id(self) -> bool:
        """Say whether the id stood in the entry's lines, rather than being a hash of them."""
        return any(self.id in line for line in self.lines)

    @cached_property
    def entry(self) -> Entry | None:
        """Return the entry as it was last written."""
        return read_entries(self.latest.file, self.record.new_excerpt).get(self.id)

    @cached_property
    def is_page(self) -> bool:
        """Say whether the entry is a whole file, in which other entries may stand."""
        if self.span.start > 0:
            return False
        page = document.parse(self.latest.file, Source(self.record.new_excerpt)).page
        return page is not None and page.id == self.id


class Successors:
    """The entries that tools have saved since, which may stand in for a vanished one."""

    def __init__(self, catalog: Catalog, writes: list[Summary]) -> None:
        self._catalog = catalog
        self._writes = writes

    def find_retry(self, loss: Loss) -> Entry | None:
        """Return the entry that a repeat of the very same request has written."""
        for entry in self._list_same_text(loss):
            if loss.entry and entry.field("req") and entry.field("req") == loss.entry.field("req"):
                return entry
        return None

    def has_same_text(self, loss: Loss) -> bool:
        """Say whether the entry has been saved again."""
        return any(self._is_later(entry, loss) for entry in self._list_same_text(loss))

    def find_newer_value(self, loss: Loss) -> Entry | None:
        """Return the entry that would have replaced the lost one, since it has the same key."""
        lost = loss.entry if self._by_key else None
        if not lost or lost.is_obsolete:
            return None
        newer = self._by_key.get((lost.kind, normalize_name(lost.field("key"))))
        return newer if newer and self._is_later(newer, loss) else None

    def _is_later(self, entry: Entry, loss: Loss) -> bool:
        if saved_at := self._first_written.get(entry.id):
            return saved_at > loss.latest.time
        lost = loss.entry
        if not lost or not lost.stamp or not entry.stamp:
            return False
        return str(entry.stamp.moment) > str(lost.stamp.moment)

    @cached_property
    def _first_written(self) -> dict[str, str]:
        return {id: write.time for write in reversed(self._writes) for id in write.changed}

    def _list_same_text(self, loss: Loss) -> list[Entry]:
        lost = loss.entry
        return self._by_text.get((lost.content, lost.title, lost.kind), []) if lost else []

    @cached_property
    def _by_text(self) -> dict[tuple[str, str, str], list[Entry]]:
        table = defaultdict(list)
        for entry in self._catalog:
            table[entry.content, entry.title, entry.kind].append(entry)
        return table

    @cached_property
    def _by_key(self) -> dict[tuple[str, str], Entry]:
        return {
            (entry.kind, normalize_name(entry.field("key"))): entry
            for entry in self._catalog
            if entry.kind in KEYED_KINDS and entry.field("key") and not entry.is_obsolete
        }


def find_losses(
    writes: list[Summary], catalog: Catalog, *, or_rewritten: bool = False
) -> list[Loss]:
    """Return what the files lack of some writes, oldest first, whatever the cause may be.

    With `or_rewritten`, include edits that were overwritten by an old text, which was then changed.
    """
    writes_by_id: dict[str, list[Summary]] = defaultdict(list)
    dismissed_at = {}
    reasons = {write.reason for write in writes}
    for write in writes:
        for id in write.changed:
            writes_by_id[id].append(write)
        if write.reason == DISMISSED and f"{RESTORED} {write.id}" not in reasons:
            dismissed_at.update(dict.fromkeys(write.entries, write.time))

    losses = []
    for id, own_writes in writes_by_id.items():
        latest = own_writes[-1]
        if latest.changed[id].get(EXISTS) == ["yes", ""]:
            continue
        copies = catalog.with_id(id)
        if copies and len(own_writes) == 1 and EXISTS in latest.changed[id]:
            continue  # It was added and is there, as most are.
        # Of two copies, as a merge may leave, one that has a change is enough.
        reverted = min((find_reverted(own_writes, copy) for copy in copies), key=len, default={})
        is_dismissed = dismissed_at.get(id, "") > latest.time
        if reverted or not copies:
            losses.append(Loss(id, own_writes, not copies, reverted, is_dismissed))
        elif or_rewritten and (edit := _find_bypassed_edit(own_writes, copies[0])):
            up_to_it = own_writes[: own_writes.index(edit) + 1]
            reverted = {"content": edit}
            losses.append(Loss(id, up_to_it, False, reverted, is_dismissed, is_rewritten=True))
    return losses


def with_companions(asked: Sequence[Loss], all_losses: Sequence[Loss]) -> list[Loss]:
    """Return the losses that were asked for and those that must come back with them, pages first.

    An entry that came back before its page would make that page look present, or edited by hand,
    and the page's own text would stay lost with nothing to show it.
    """
    chosen = {loss.id: loss for loss in asked}
    files = {write.file for loss in asked for write in loss.writes}
    # A next step or a checkbox is a part of its page's text. An observation only needs the file.
    files_of_text = {write.file for loss in asked if is_adopted(loss.id) for write in loss.writes}
    for loss in all_losses:
        file = loss.latest.file
        lacks_file = loss.is_vanished and file in files
        lacks_text = "content" in loss.reverted and file in files_of_text
        if (lacks_file or lacks_text) and loss.is_page:
            chosen.setdefault(loss.id, loss)

    # A write that superseded an entry, say, changed that one too.
    write_ids = {write.id for loss in chosen.values() for write in loss.writes}
    for loss in all_losses:
        if any(write.id in write_ids for write in loss.reverted.values()):
            chosen.setdefault(loss.id, loss)
    return sorted(chosen.values(), key=lambda loss: not loss.is_page)


def _find_bypassed_edit(own_writes: list[Summary], entry: Entry) -> Summary | None:
    """Return the last edit of the entry's text that no later version was made from."""
    edits = [write for write in own_writes if "content" in write.changed[entry.id]]
    if not edits:
        return None
    later_texts = {hash_aspects(entry)["content"]}
    is_last = True
    for edit in reversed(edits):
        old_text, new_text = edit.changed[entry.id]["content"]
        # After the last edit, a person may have started from either text. Only the words can tell.
        is_suspect = new_text not in later_texts and (is_last or old_text in later_texts)
        if is_suspect and _lacks_new_words(entry, edit):
            return edit
        later_texts |= {old_text, new_text}
        # Bringing back one line of a page says nothing of the rest.
        is_last = is_last and edit.reason == BROUGHT_BACK
    return None


def _lacks_new_words(entry: Entry, edit: Summary) -> bool:
    record = edit.load()
    if not record:
        return False
    old = read_entries(record.file, record.old_excerpt).get(entry.id)
    written = document.parse(record.file, Source(record.new_excerpt))
    new = next((version for version in written.entries if version.id == entry.id), None)
    added = words_of(new.content) - words_of(old.content) if old and new else frozenset()
    if new and new == written.page:
        # An entry within the page may have come back alone, with its heading.
        for inner in written.entries.keys() - {new}:
            if inner.has_bookkeeping:
                added -= words_of(f"{inner.section} {inner.content}")
    return bool(added) and added.isdisjoint(words_of(entry.content))


def find_reverted(own_writes: list[Summary], entry: Entry) -> dict[str, Summary]:
    """Return each aspect that is back at an earlier value, with the last write that changed it."""
    last_writes = {}
    earlier_values = defaultdict(set)
    for write in own_writes:
        for aspect, (old_value, _) in write.changed[entry.id].items():
            if aspect != EXISTS:
                last_writes[aspect] = write
                earlier_values[aspect].add(old_value)
    if not last_writes:
        return {}
    values = hash_aspects(entry)
    reverted = {}
    for aspect, write in last_writes.items():
        _, written_value = write.changed[entry.id][aspect]
        value = values.get(aspect)
        if value != written_value and value in earlier_values[aspect]:
            reverted[aspect] = write
    return reverted
