"""Group recurring errors and dead ends, and save each group as an entry that links to them."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from memory_bank import limits
from memory_bank.audience import if_offered
from memory_bank.errors import BankError
from memory_bank.markdown.entry import Entry, digest
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, homes, linking, saving, sessions
from memory_bank.memory.entries.author import Author
from memory_bank.memory.entries.catalog import Catalog, mark_if_private, short_label
from memory_bank.memory.entries.linking import ResolvedLink
from memory_bank.memory.entries.saving import NewEntry
from memory_bank.memory.scope import Scope, operation
from memory_bank.memory.upkeep import recurring_problems
from memory_bank.memory.upkeep.recurring_problems import Pattern
from memory_bank.search import by_meaning
from memory_bank.search.semantic.models import Unavailable
from memory_bank.storage.draft import Draft

Change = Literal["", "added", "updated", "unchanged", "set_aside"]

# Each is an edit under the bank's lock.
MOST_SAVED_AT_ONCE = 20

_KEY_PREFIX = "found/"
_RELATION = "seen_in"
_TITLES = {
    "recurring_error": "Recurring error",
    "repeated_dead_end": "Repeated dead end",
    "problem_solution": "Solved problem",
}
# The content of a pattern entry that no person has edited.
_GENERATED_CONTENT = re.compile(r"Seen in \d+ entries\. The latest.{0,215}")
_MOST_MEMBERS = 30
# The share of its members that a group must have in common with a saved one to be the same.
_SAME_GROUP_SHARE = 0.5


@dataclass(frozen=True, slots=True)
class FoundPattern:
    """A group of entries that tell the same story."""

    type: str
    title: str
    confidence: float
    count: int
    # The latest members' ids, and the first words of the very latest.
    member_ids: list[str]
    latest: str
    # Once it is saved: the id of its entry, and what became of that.
    id: str = ""
    change: Change = ""


@dataclass(frozen=True, slots=True)
class PatternReport:
    """The groups, the most certain first, and whether the model helped to find them."""

    patterns: list[FoundPattern]
    mode: Literal["hybrid", "keyword"]
    warnings: list[str]


@operation
def find_patterns(
    scope: Scope, *, apply: bool = False, min_confidence: float = limits.DEFAULT_CONFIDENCE
) -> PatternReport:
    """Find the groups, and with `apply` save them."""
    if not 0 <= min_confidence <= 1:
        name = if_offered("min_confidence", "A confidence")
        raise BankError("invalid_argument", f"{name} is from 0 to 1.")
    catalog = scope.catalog()
    entries = recurring_problems.list_candidates(catalog)
    report = PatternReport([], "hybrid", [])
    if apply:
        shareable = scope.bank.preview(lambda draft: _select_shareable(draft, entries))
        if left_out := len(entries) - len(shareable):
            report.warnings.append(f"Left out of the saved patterns as private: {left_out}.")
        entries = shareable
    try:
        cosines = by_meaning.compare_entries(scope.bank.searchable(catalog.documents), entries)
    except Unavailable as reason:
        cosines = {}
        report = replace(report, mode="keyword")
        if reason.is_fault:
            report.warnings.append(str(reason))
    groups = recurring_problems.find(catalog, entries, cosines)
    groups = [group for group in groups if group.confidence >= min_confidence]
    if not apply or not groups:
        return replace(report, patterns=[_describe(group) for group in groups])
    author = scope.author()
    saved = scope.bank.change(lambda draft: _save_all(draft, groups, author)).result
    return replace(report, patterns=saved)


def _describe(group: Pattern) -> FoundPattern:
    latest = group.members[-1]
    return FoundPattern(
        group.type,
        mark_if_private(_write_title(group), any(member.private for member in group.members)),
        group.confidence,
        count=len(group.members),
        member_ids=[member.id for member in group.members[-_MOST_MEMBERS:]],
        latest=mark_if_private(short_label(latest, 120), latest.private),
    )


def _select_shareable(draft: Draft, entries: list[Entry]) -> list[Entry]:
    """Return the entries whose words may stand in each file to which a pattern could be saved."""
    home, _ = homes.find_place(draft, "pattern", "active")
    holders = {home.name, *(saved.file for saved in _list_saved(draft) if not saved.is_obsolete)}
    shareable_files = {
        file
        for file in {entry.file for entry in entries}
        if all(draft.privacy.may_carry(file, holder) for holder in holders)
    }
    return [entry for entry in entries if entry.file in shareable_files]


def _list_saved(draft: Draft) -> list[Entry]:
    return [
        entry
        for entry in Catalog(draft.documents())
        if entry.kind == "pattern" and entry.field("key").startswith(_KEY_PREFIX)
    ]


def _save_all(draft: Draft, groups: list[Pattern], author: Author) -> list[FoundPattern]:
    unclaimed = _list_saved(draft)
    results = []
    saved_count = 0
    for group in groups:
        found = _describe(group)
        if saved_count < MOST_SAVED_AT_ONCE:
            old = _find_saved_version(unclaimed, group)
            if old:
                unclaimed.remove(old)
                found = replace(found, id=old.id, change=_update(draft, group, old, author))
            else:
                found = replace(found, id=_add(draft, group, author).id, change="added")
            saved_count += found.change in ("added", "updated")
        results.append(found)
    return results


def _find_saved_version(saved: list[Entry], group: Pattern) -> Entry | None:
    """Recognise a group by its members, since its label and size change as it grows."""
    member_ids = {member.id for member in group.members}

    def share_in_common(entry: Entry) -> float:
        linked_ids = {link.target for link in entry.links if link.relation == _RELATION}
        smaller_size = max(min(len(linked_ids), len(member_ids)), 1)
        return len(linked_ids & member_ids) / smaller_size

    best = max(saved, key=share_in_common, default=None)
    if best and share_in_common(best) >= _SAME_GROUP_SHARE:
        return best
    return None


def _add(draft: Draft, group: Pattern, author: Author) -> Entry:
    catalog = Catalog(draft.documents())
    links = _link_to_members(catalog, group)
    key = _KEY_PREFIX + digest(*(link.target.id for link in links), length=6)
    fields = {"confidence": str(group.confidence)}
    new = NewEntry("pattern", _write_content(group), _write_title(group), key, fields=fields)
    return saving.place(draft, catalog, new, links, author).entry


def _update(draft: Draft, group: Pattern, old: Entry, author: Author) -> Change:
    if old.is_obsolete:
        return "set_aside"
    links = _link_to_members(Catalog(draft.documents()), group)
    labels = linking.with_labels(links, draft.privacy, old.file)
    old_links = {link for link in old.links if link.relation == _RELATION}
    if old_links == labels.keys():
        return "unchanged"
    editing.adopt(draft, [link.target for link in links])
    # What a person has written in it stays.
    is_our_content = _GENERATED_CONTENT.fullmatch(old.content)
    is_our_title = old.title.partition(":")[0] in _TITLES.values()
    revision = Revision(
        _write_content(group) if is_our_content else old.content,
        title=_write_title(group) if is_our_title else old.title,
        now=author.now(),
        fields={"confidence": str(group.confidence)},
        link={link: words for link, words in labels.items() if link not in old_links},
        unlink=tuple(old_links - labels.keys()),
    )
    editing.revise(draft, old, revision, f'updated "{short_label(old)}"')
    sessions.record_write(draft, author, [old])
    return "updated"


def _link_to_members(catalog: Catalog, group: Pattern) -> list[ResolvedLink]:
    """Link to the latest members, as the draft has them now."""
    links = []
    for member in group.members[-_MOST_MEMBERS:]:
        if current := catalog.with_id(member.id):
            links.append(ResolvedLink(_RELATION, current[0]))
    return links


def _write_title(group: Pattern) -> str:
    return f"{_TITLES[group.type]}: {group.label}"


def _write_content(group: Pattern) -> str:
    solutions = [member for member in group.members if member.kind == "solution"]
    if solutions:
        example = f"The latest solution: {short_label(solutions[-1], 200)}"
    else:
        example = f"The latest: {short_label(group.members[-1], 200)}"
    # Brackets would read as links of this entry's own.
    example = example.replace("[", "(").replace("]", ")")
    return f"Seen in {len(group.members)} entries. {example}"
