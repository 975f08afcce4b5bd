"""Describe a write for the journal: one record for each file that it changes."""

import os
import stat
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from memory_bank.markdown import changes as text_changes
from memory_bank.markdown import compare, document, surroundings
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import PRIVATE_FOLDER, Entry, digest, is_private, random_id
from memory_bank.storage import git_folders
from memory_bank.storage.draft import FileChange
from memory_bank.storage.trash import EDITORS_SAVE, EXISTS, AspectChanges, Record

_HASH_LENGTH = 6


class WriteRecords(NamedTuple):
    """The records of one write: those for the trash, which hold removed text, and the others."""

    trashed: list[Record]
    others: list[Record]

    @property
    def id(self) -> str:
        """Return the id that they all have, or "" if there are none."""
        return next((record.id for record in (*self.trashed, *self.others)), "")


class _Touched(NamedTuple):
    """The entries of one file that a write changes: as they were, and as they become."""

    old: list[Entry]
    new: list[Entry]


class _Kept:
    """What the files of a write still have after it."""

    def __init__(self, changes: Sequence[FileChange]) -> None:
        entries = [entry for change in changes for entry in _entries(change.new)]
        self.ids = {entry.id for entry in entries}
        self.requests = {entry.field("req") for entry in entries}
        self.texts = Counter(entry.content for entry in entries)


def describe_write(changes: Sequence[FileChange], bank: Path) -> WriteRecords:
    """Make the records of a write. If it removes any text, those with a reason go to the trash.

    That includes files that only gain text, or undoing a move would leave a copy.
    """
    touched = [_find_touched(change) for change in changes]
    removes_text = not all(_only_adds(change) for change in changes if change.reason)
    old_by_id = {entry.id: entry for entries in touched for entry in entries.old}
    new_by_id = {entry.id: entry for entries in touched for entry in entries.new}
    kept = _Kept(changes if removes_text else [])
    blank = Record(random_id(), datetime.now(UTC).isoformat(), commit=git_folders.head(bank))

    records = WriteRecords([], [])
    for change, entries in zip(changes, touched, strict=True):
        excerpts = surroundings.cut(
            change.old or document.empty(change.name),
            change.new or document.empty(change.name),
            entries.old,
            entries.new,
        )
        difference = text_changes.difference(_text(change.old), _text(change.new))
        record = replace(
            blank,
            file=change.name,
            reason=_choose_reason(change),
            line=difference.line,
            before=difference.before,
            after=difference.after,
            created=not change.old,
            old_excerpt=excerpts.old,
            new_excerpt=excerpts.new,
            spans=excerpts.spans,
            moved=_list_moves(entries, new_by_id),
            mode=stat.S_IMODE(os.stat(change.path).st_mode) if change.old else change.mode,
        )
        # What an editor's save adds or drops is its own doing, even if we merge it in.
        if change.reason != EDITORS_SAVE:
            record = replace(record, changed=_list_changes(entries, old_by_id, new_by_id))
        if removes_text and change.reason:
            records.trashed.append(_add_removed_text(record, change, kept))
        else:
            records.others.append(record)
    return records


def hash_aspects(entry: Entry) -> dict[str, str]:
    """Return a short hash of each thing that an entry says, such as its content and its status."""
    aspects = compare.list_aspects(entry)
    return {name: digest(repr(value), length=_HASH_LENGTH) for name, value in aspects.items()}


def _choose_reason(change: FileChange) -> str:
    """Others may read the record of a shared file, so it does not name a private one."""
    reason = change.reason or ""
    if is_private(change.name):
        return reason
    return "made private" if f" to {PRIVATE_FOLDER}" in reason else reason


def _find_touched(change: FileChange) -> _Touched:
    old = change.old.entries if change.old else {}
    new = change.new.entries if change.new else {}
    # Between sets and dicts the stored hashes are used, so unchanged entries cost little.
    return _Touched(
        [entry for entry in set(old).difference(new) if not entry.is_search_only],
        [entry for entry in set(new).difference(old) if not entry.is_search_only],
    )


def _list_changes(
    in_file: _Touched, old_by_id: dict[str, Entry], new_by_id: dict[str, Entry]
) -> dict[str, AspectChanges]:
    """Say what became of each entry that is now in this file, or was last in it."""
    changed: dict[str, AspectChanges] = {}
    for entry in in_file.old:
        if entry.id not in new_by_id:
            changed[entry.id] = {EXISTS: ["yes", ""]}
    for entry in in_file.new:
        if entry.id not in old_by_id:
            changed[entry.id] = {EXISTS: ["", "yes"]}
            continue
        old = hash_aspects(old_by_id[entry.id])
        new = hash_aspects(entry)
        names = {name for name in new if old[name] != new[name]}
        # A move chooses the file and the section, even if the entry had one of them already. A new
        # status may take it to another heading, which says nothing of the file.
        if "file" in names or ("section" in names and "status" not in names):
            names |= {"file", "section"}
        if names:
            changed[entry.id] = {name: [old[name], new[name]] for name in new if name in names}
    return changed


def _list_moves(in_file: _Touched, new_by_id: dict[str, Entry]) -> dict[str, str]:
    """Say which file each entry has gone to that has left this one."""
    pairs = [(old, new_by_id.get(old.id, old)) for old in in_file.old]
    return {
        old.id: PRIVATE_FOLDER if new.private else new.file
        for old, new in pairs
        if new.file != old.file
    }


def _only_adds(change: FileChange) -> bool:
    return bool(change.new) and text_changes.only_adds(_text(change.old), _text(change.new))


def _add_removed_text(record: Record, change: FileChange, kept: _Kept) -> Record:
    """Add what the change took away: entries, their requests, or a whole file."""
    old_entries = _entries(change.old)
    if change.reason != EDITORS_SAVE:
        requests = _find_lost_requests(old_entries, kept)
        record = replace(record, requests=requests, entries=_find_lost_ids(old_entries, kept))
    if change.old and not change.new:
        source = change.old.source
        return replace(record, encoding=source.encoding, bom=source.bom.hex())
    return record


def _find_lost_requests(old: list[Entry], kept: _Kept) -> dict[str, dict[str, str]]:
    """Return where each removed entry with a request id stood, so that a retry still finds it."""
    lost = {}
    for entry in old:
        request = entry.field("req")
        if request and request not in kept.requests:
            lost[request] = {"id": entry.id, "file": entry.file, "section": entry.section}
    return lost


def _find_lost_ids(old: list[Entry], kept: _Kept) -> list[str]:
    # Equal hand-written entries all get new ids when one is changed, so their texts must go too.
    old_texts = Counter(entry.content for entry in old)
    lost_texts = {text for text, count in old_texts.items() if count > kept.texts[text]}
    return [
        entry.id
        for entry in old
        if entry.id not in kept.ids and (entry.has_bookkeeping or entry.content in lost_texts)
    ]


def _entries(file: Document | None) -> list[Entry]:
    return list(file.entries) if file else []


def _text(file: Document | None) -> str:
    return file.text if file else ""
