"""Fold each group of exact duplicates into one entry, which keeps all that the others had.

First one entry of each group, the survivor, takes over the others' tags, pin and links, and links
to them are pointed at it. Only then are the others removed, and their files are saved last. So a
run that is killed can neither lose a tag nor break a link.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from memory_bank.errors import BankError
from memory_bank.markdown import repeats, split
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, linking, settling
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.entries.graph import Graph
from memory_bank.memory.upkeep import duplicates
from memory_bank.storage.draft import Draft
from memory_bank.storage.privacy import Privacy

_REASON = "folded duplicates"
# The id in "[[7hq2m0cd]]" or "[[7hq2m0cd|Use Postgres]]".
_LINK_TARGET = re.compile(r"(?<=\[\[)[^\[\]|\n]+(?=\]\]|\|)")
_INHERITED_FIELDS = ("pinned", "confidence")


def fold(draft: Draft) -> list[Entry]:
    """Fold the bank's exact duplicates, and return the copies that were removed."""
    removed = _settle_repeated_ids(draft)
    survivor_ids = _hand_over_to_survivors(draft)
    return removed + _remove_duplicates(draft, survivor_ids)


def _settle_repeated_ids(draft: Draft) -> list[Entry]:
    """Remove the copies that have their original's id too, and return them."""
    removed = []
    for name, document in draft.documents().items():
        if ids := {copy.id for copy in repeats.find_identical_copies(document)}:
            with suppress(BankError):
                removed += settling.remove_identical_copies(draft, name, ids)
    for repeat in sorted(draft.repeats, key=lambda repeat: not repeat.has_new_id):
        if repeat.is_safe_to_settle:
            with suppress(BankError):
                settling.settle(draft, [repeat])
                removed += repeat.stale
    return removed


def _hand_over_to_survivors(draft: Draft) -> set[str]:
    """Give each group's survivor what its copies have, and return the survivors' ids."""
    catalog = Catalog(draft.documents())
    graph = Graph(catalog)
    survivor_ids = set()
    revisions = {}
    survivors_by_copy_id = {}
    for group in _find_foldable_groups(catalog, draft.privacy):
        survivor = _choose_survivor(graph, group)
        survivor_ids.add(survivor.id)
        revision = _collect_inheritance(catalog, draft.privacy, survivor, group)
        if revision != Revision():
            revisions[survivor] = revision
        for entry in group:
            if entry.id != survivor.id and graph.incoming(entry):
                survivors_by_copy_id[entry.id] = survivor
    editing.adopt(draft, [*revisions, *survivors_by_copy_id.values()])
    editing.revise_all(draft, revisions)
    if survivors_by_copy_id:
        _redirect_links(draft, survivors_by_copy_id)
    return survivor_ids


def _redirect_links(draft: Draft, survivors_by_copy_id: Mapping[str, Entry]) -> None:
    def redirect(target: re.Match[str]) -> str:
        survivor = survivors_by_copy_id.get(target[0])
        return survivor.id if survivor else target[0]

    for document in draft.documents().values():
        text = _LINK_TARGET.sub(redirect, document.text)
        if text != document.text:
            draft.put(document.splice(0, len(document.text), text), _REASON)


def _remove_duplicates(draft: Draft, survivor_ids: set[str]) -> list[Entry]:
    """Remove all of each group but its survivor, and return the entries that were removed."""
    # The handover has edited the files, so the groups must be found again.
    catalog = Catalog(draft.documents())
    graph = Graph(catalog)
    copies_by_file: dict[str, list[Entry]] = {}
    for group in _find_foldable_groups(catalog, draft.privacy):
        heirs = [entry for entry in group if entry.id in survivor_ids and entry.has_bookkeeping]
        survivor = heirs[0] if heirs else _choose_survivor(graph, group)
        for entry in group:
            if entry is not survivor:
                copies_by_file.setdefault(entry.file, []).append(entry)

    removed = []
    for name, copies in copies_by_file.items():
        if document := split.without(catalog.documents[name], copies):
            draft.put(document, _REASON)
            draft.save_last(name)
            removed += copies
    return removed


def _find_foldable_groups(catalog: Catalog, privacy: Privacy) -> list[list[Entry]]:
    """Return the groups of duplicates whose files can all be changed safely."""
    groups = duplicates.find_exact_duplicates(catalog, privacy)
    damaged = duplicates.find_damaged_files(catalog, groups)
    return [group for group in groups if damaged.isdisjoint(entry.file for entry in group)]


def _choose_survivor(graph: Graph, group: list[Entry]) -> Entry:
    """Choose the entry to keep: the first, unless somebody may be holding another's id."""
    if retaken := _find_retaken_decision(graph.catalog, group):
        return retaken
    return min(group, key=lambda entry: (not entry.has_written_id, not graph.incoming(entry)))


def _find_retaken_decision(catalog: Catalog, group: list[Entry]) -> Entry | None:
    """Return the last copy of a decision, if it may have undone another that came in between."""
    days = {entry: entry.stamp.moment.date() for entry in group if entry.stamp}
    if group[0].kind != "decision" or len(set(days.values())) < 2:
        return None
    first_day = min(days.values())
    last_day = max(days.values())
    for other in catalog.documents[group[0].file].entries:
        if other.stamp and other not in days and first_day < other.stamp.moment.date() < last_day:
            return max(days, key=lambda entry: days[entry])
    return None


def _collect_inheritance(
    catalog: Catalog, privacy: Privacy, survivor: Entry, group: list[Entry]
) -> Revision:
    """Return the revision that gives a survivor the fields, tags and links that it lacks."""
    fields = {}
    # In reverse, so that the first entry's value wins.
    for entry in reversed(group):
        for name, value in entry.fields:
            if name in _INHERITED_FIELDS and not survivor.field(name):
                fields[name] = value
    tags = _merge_tags([survivor, *group])
    if tags != survivor.field("tags"):
        fields["tags"] = tags

    own_ids = {entry.id for entry in group}
    links = {}
    for entry in group:
        for link in entry.links:
            if link not in survivor.links and link.target not in own_ids:
                targets = catalog.with_id(link.target)
                links[link] = (
                    linking.label_for(targets[0], privacy, survivor.file) if targets else ""
                )
    return Revision(fields=fields, link=links)


def _merge_tags(entries: list[Entry]) -> str:
    tags = []
    for entry in entries:
        tags += entry.field("tags").split(",")
    return ",".join(dict.fromkeys(filter(None, tags)))
