"""Refuse a draft that takes text across the line between private and shared files.

Every write passes here, so an operation cannot leak by forgetting to ask `Privacy`. The guard
compares texts first, and asks about two files only if text has gone from one to the other. So an
ordinary write runs no git. It knows lines, entries and the labels of links. An operation that makes
new words out of an entry's, as a summary does, must ask `Privacy.may_carry` itself.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memory_bank.errors import BankError
from memory_bank.markdown import changes as text_changes
from memory_bank.markdown import lines, link_items
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import ID_DIGIT, is_private
from memory_bank.storage.draft import Draft, FileChange
from memory_bank.storage.trash import EDITORS_SAVE

_WORD = re.compile(r"\w")
_ID = re.compile(rf"\b{ID_DIGIT}{{8,}}\b")
# In an entry's comment, or in front matter.
_WRITTEN_ID = re.compile(r"""\bid: *["']?([^\s"']+)""")
# "[[7hq2m0cd|Use Postgres]]", with the target and the label.
_LABELLED_LINK = re.compile(r"\[\[([^\[\]|\n]+)\|([^\[\]\n]*)\]\]")


class _Holder(NamedTuple):
    """A file that had some text before the write."""

    name: str
    has_lost_it: bool = False


class _Gain(NamedTuple):
    """Some text that is new in the file `target`, and the files that it may have come from."""

    target: str
    holders: list[_Holder]


def check(draft: Draft) -> None:
    """Raise if the draft leaks or hides text, and narrow the modes of new files that need it."""
    _refuse_withheld(draft)
    changes = [change for change in draft.changes() if change.new]
    for gain in [*_find_taken_text(draft, changes), *_find_new_labels(draft, changes)]:
        _admit(draft, gain)
    _refuse_private_ids(draft, changes)


def _refuse_withheld(draft: Draft) -> None:
    """Raise if a file is written that the reader may not see, and has therefore taken for new."""
    for name in sorted(draft.tree.select_withheld([change.name for change in draft.changes()])):
        # What a pull brings in is tracked from then on, whatever the rules say.
        if os.path.lexists(draft.tree.path(name)) or not draft.vouched_for(name):
            raise BankError(
                "forbidden",
                f"Git ignores {name}, so it is private, and this server is shared. Nothing was "
                "written. Name another file, or ask the bank's owner to change the ignore rule.",
            )


def _refuse_private_ids(draft: Draft, changes: list[FileChange]) -> None:
    """Raise if a shared file gains the id of a private note, as a link or in its text."""
    # What a person has saved in an editor is their own doing.
    shared = [each for each in changes if not is_private(each.name) and each.reason != EDITORS_SAVE]
    if not shared or not draft.tree.has_private_folder():
        return
    documents = draft.swept or draft.documents()
    private = [document for name, document in documents.items() if is_private(name)]
    ids = {entry.id for document in private for entry in document.entries}
    # An entry that was once shared is known by its id already.
    known = [each.old.text for each in draft.opened() if each.old and not is_private(each.name)]
    for change in shared:
        assert change.new
        gained = text_changes.difference(change.old.text if change.old else "", change.new.text)
        for entry_id in sorted(ids.intersection(_ID.findall(gained.after))):
            if not any(entry_id in text for text in [*known, draft.vouched_for(change.name)]):
                raise BankError(
                    "unsafe_write",
                    f"{entry_id} is a private note, so its id may not stand in {change.name}, "
                    "which is shared. Nothing was changed. Leave it out, or link from the "
                    "private note.",
                )


def _admit(draft: Draft, gain: _Gain) -> None:
    """Let some text into a file if it may come from any of the files that had it."""
    privacy = draft.privacy
    target = gain.target
    if any(
        holder.name == target or draft.is_carried(holder.name, target) for holder in gain.holders
    ):
        return
    sources = [holder for holder in gain.holders if draft.can_carry(holder.name, target)]
    if not sources:
        raise privacy.refusal(gain.holders[0].name, target)
    for source in sorted(sources, key=lambda source: privacy.would_widen(source.name, target)):
        if not (source.has_lost_it and privacy.is_more_private(target, source.name)):
            draft.carry(source.name, target)
            return
    raise privacy.refusal_to_hide(sources[0].name, target)


def _find_taken_text(draft: Draft, changes: list[FileChange]) -> Iterator[_Gain]:
    """Find the lines and entries that a file has gained from another which the draft opened."""
    opened = draft.opened()
    if len(opened) < 2:
        return
    gainers = defaultdict(list)
    for change in changes:
        for text in _list_gains(change, draft.vouched_for(change.name)):
            gainers[text].append(change.name)

    holders = defaultdict(list)
    taken = set()
    for change in opened if gainers else ():
        held = _list_texts(change.old) & gainers.keys()
        lost = held - _list_texts(change.new) if held else held
        for text in held:
            holders[text].append(_Holder(change.name, text in lost))
        taken |= lost
        if held != lost and change.old:
            # A caller may well type a line again, but not with the id and time that start an entry.
            taken |= held & _list_entry_starts(change.old)
    for text in sorted(taken):
        for target in gainers[text]:
            yield _Gain(target, holders[text])


def _find_new_labels(draft: Draft, changes: list[FileChange]) -> Iterator[_Gain]:
    """Find the new link items whose label stands for an entry, which only a sweep can have read."""
    if not draft.swept:
        return
    added = []
    for change in changes:
        links = _list_links(change.new) - _list_links(change.old)
        links -= set(_LABELLED_LINK.findall(draft.vouched_for(change.name)))
        if links and change.new:
            added += [(change.name, *link) for link in sorted(links & _list_link_items(change.new))]
    if not added:
        return
    files_by_id = _index_files(draft.swept)
    # A label that was written earlier may move with its entry, or be pointed at another id.
    files_by_label = defaultdict(list)
    for change in draft.opened():
        for _, label in _list_links(change.old):
            files_by_label[label].append(change.name)
    for name, target_id, label in added:
        if target_id in files_by_id:
            sources = dict.fromkeys([files_by_id[target_id], *files_by_label[label]])
            yield _Gain(name, [_Holder(source) for source in sources])


def _list_gains(change: FileChange, vouched: str) -> set[str]:
    assert change.new
    # An id that is a hash was not taken from anywhere.
    gains = _list_texts(change.new) - _list_texts(change.old) - change.new.hashed_ids
    if vouched:
        gains -= {line.strip() for line in lines.split(vouched)}
        gains -= set(_WRITTEN_ID.findall(vouched))
    # A link item is checked for its label instead.
    return {text for text in gains if _WORD.search(text) and not link_items.read(text)}


def _list_texts(document: Document | None) -> set[str]:
    """Return a file's ids, and its lines below the front matter."""
    if not document:
        return set()
    body = lines.split(document.text[len(document.front.text) :])
    return {*map(str.strip, body), *(entry.id for entry in document.entries)}


def _list_entry_starts(document: Document) -> set[str]:
    """Return each entry's id and its first line."""
    all_lines = lines.split(document.text)
    starts = set()
    for entry, number in document.entries.items():
        if not entry.is_search_only:
            starts |= {entry.id, all_lines[number].strip()}
    return starts


def _list_links(document: Document | None) -> set[tuple[str, str]]:
    return set(_LABELLED_LINK.findall(document.text)) if document else set()


def _list_link_items(document: Document) -> set[tuple[str, str]]:
    """Return the labelled links that stand alone as we write them, and not in a caller's text."""
    link_lines = [
        line for line in lines.split(document.text) if "|" in line and link_items.read(line.strip())
    ]
    return set(_LABELLED_LINK.findall("".join(link_lines)))


def _index_files(documents: Mapping[str, Document]) -> dict[str, str]:
    """Map each entry's id, and each file's name, to its file."""
    files = {name: name for name in documents}
    for name, document in documents.items():
        files.update((entry.id, name) for entry in document.entries)
    return files
