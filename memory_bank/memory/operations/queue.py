"""The one list that a person reviews. `answers` settles its items.

It joins `doctor`'s findings, the doubts, the open items that nobody has vouched for lately, and
capture's candidates.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from memory_bank import limits
from memory_bank.markdown.entry import Entry, digest
from memory_bank.memory.brief import current
from memory_bank.memory.entries import updating
from memory_bank.memory.entries.bookmarks import Bookmark, Bookmarks
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.evidence import age, priority
from memory_bank.memory.operations import candidates, check, restore
from memory_bank.memory.operations.answers import ACTIONS, Key, parse_key, preview_fix
from memory_bank.memory.recovery.losses import Loss
from memory_bank.memory.scope import Scope, operation
from memory_bank.memory.upkeep import archiving, checks, unattended
from memory_bank.memory.upkeep.findings import Finding
from memory_bank.sources.capture.candidates import Candidate

Source = Literal["doubt", "old", "finding", "candidate"]

# The controls for a finding on an entry, by its check. Any other has `edit` and `archive`.
_CONTROLS = {
    "anchor_unchecked": (),
    "broken_link": ("edit", "delete"),
    "duplicate": ("delete",),
    "near_duplicate": ("archive", "delete", "edit"),
    "repeated_id": (),
    "repeated_key": ("archive", "delete", "edit"),
    "unfilled_template": ("delete", "edit"),
}
_FIX = "doctor --fix"
_VANISHED = "vanished"
_MOST_WORDED = 3
_CLOSED = ("done", "resolved")


@dataclass(frozen=True, slots=True)
class Item:
    """One thing to look at. What it lacks is empty, as the id is for a finding on a whole file."""

    key: str
    source: Source
    # Of the entry or the candidate.
    id: str
    kind: str
    file: str
    line: int
    section: str
    content: str
    version: str
    # Such as "missing_path" or "stale_task". Of several, the weightiest.
    reason: str
    evidence: str
    remedy: str
    is_damage: bool
    # Some of `ACTIONS`, in that order.
    actions: tuple[str, ...]
    title: str = ""

    @property
    def group(self) -> tuple[str, str]:
        """Return what is the same for the items of one section, and for all candidates."""
        return self.file, self.section if self.id else self.key


@operation
def list_items(scope: Scope) -> list[Item]:
    """Return all that waits for a person: damage, doubts, candidates, advice, and what is old.

    The items of one section follow the weightiest of them, in the order of their lines.
    """
    bank = check.open_bank(scope)
    state = current.gather(bank.catalog, scope.zone())
    by_entry: dict[Entry, list[Finding]] = defaultdict(list)
    items: list[Item] = []
    found = [part for finding in checks.run(bank) for part in finding.parts or [finding]]
    for finding in [*found, *unattended.find(bank, state)]:
        if entries := bank.catalog.with_id(finding.id):
            by_entry[entries[0]].append(finding)
        elif finding.check == _VANISHED and bank.tree.has_private:
            # The text may have been deleted on purpose, so only its owner is shown it.
            items += map(_describe_loss, bank.list_losses())
        else:
            items.append(_describe_finding(finding))

    shown = set(state.list_claims())
    bookmarks = Bookmarks(bank.catalog)
    for entry in sorted(by_entry, key=lambda entry: (entry not in shown, priority.rank(entry))):
        findings = sorted(by_entry[entry], key=_weigh_finding)
        items.append(_describe_entry(entry, bookmarks.make(entry), findings))
    items = sorted([*dict.fromkeys(items), *list_candidates(scope)], key=_weigh)

    groups = defaultdict(list)
    for item in _show_reach_of_fix(scope, items):
        groups[item.group].append(item)
    return [item for group in groups.values() for item in sorted(group, key=lambda item: item.line)]


@operation
def list_candidates(scope: Scope) -> list[Item]:
    """Return the part of the list that capture has found, newest first."""
    return [_describe_candidate(candidate) for candidate in candidates.list_waiting(scope)]


@operation
def refresh(scope: Scope, item: Item) -> Item | None:
    """Return an item with its entry's present text, or None if it no longer needs an answer."""
    parsed = parse_key(item.key)
    if parsed.type == "loss":
        losses = restore.list_losses(scope, only_recent=True)
        return item if any(loss.id == item.id for loss in losses) else None
    if parsed.type != "entry":
        return item
    catalog = scope.catalog()
    bookmark = Bookmark.parse(parsed.target)
    # An id has several entries while a merge is unfinished.
    entry = next(iter(catalog.with_id(bookmark.id)), None) or Bookmarks(catalog).follow(bookmark)
    if not entry or (item.source != "finding" and (entry.is_obsolete or entry.status in _CLOSED)):
        return None
    version = updating.version_of(entry)
    line = item.line if version == item.version else catalog.line(entry)
    return replace(
        item, id=entry.id, line=line, title=entry.title, content=entry.content, version=version
    )


def _weigh_finding(finding: Finding) -> tuple[bool, bool, bool, bool]:
    return not finding.is_damage, not finding.is_doubt, _is_age(finding), not finding.is_certain


def _weigh(item: Item) -> tuple[bool, int]:
    return not item.is_damage, ("doubt", "candidate", "finding", "old").index(item.source)


def _is_age(finding: Finding) -> bool:
    return finding.check in (*age.REASONS, unattended.CHECK)


def _describe_entry(entry: Entry, bookmark: Bookmark, findings: list[Finding]) -> Item:
    first = findings[0]
    source: Source = "finding"
    if first.is_doubt or _is_age(first):
        source = "doubt" if first.is_doubt else "old"
    # Its age is worth a sentence only if there is nothing else to say.
    telling = [finding for finding in findings if not _is_age(finding)] or [first]
    evidence = list(dict.fromkeys(_without_subject(finding.problem, entry) for finding in telling))[
        :_MOST_WORDED
    ]
    controls = {action for finding in findings for action in _list_controls(entry, finding)}
    tokens = ",".join(dict.fromkeys(finding.token for finding in findings if finding.token))
    return Item(
        str(Key("entry", tokens, str(bookmark))),
        source,
        entry.id,
        entry.kind,
        entry.file,
        first.line,
        entry.section,
        entry.content,
        updating.version_of(entry),
        first.check,
        " ".join(evidence),
        first.remedy,
        first.is_damage,
        tuple(action for action in ACTIONS if action in controls),
        entry.title,
    )


def _without_subject(problem: str, entry: Entry) -> str:
    """Say "It" where a finding quotes the entry, since that is shown right above."""
    quotation = f'"{short_label(entry)}" '
    if problem.startswith(quotation):
        return f"It {problem.removeprefix(quotation)}"
    return problem


def _list_controls(entry: Entry, finding: Finding) -> list[str]:
    can_end = entry.is_open or entry.kind in ("focus", "error")
    if _is_age(finding):
        return ["confirm", "done", "drop", "pin", "edit"]
    if finding.is_doubt:
        return ["confirm", "edit", *(["done", "drop"] if can_end else ["archive"])]
    controls = list(_CONTROLS.get(finding.check, ("edit", "archive")))
    if controls and finding.token:
        controls.append("confirm")
    if _FIX in finding.remedy:
        controls.append("fix")
    return controls


def _describe_finding(finding: Finding) -> Item:
    return Item(
        str(
            Key("finding", finding.check, digest(finding.file, str(finding.line), finding.problem))
        ),
        "finding",
        id="",
        kind="",
        file=finding.file,
        line=finding.line,
        section="",
        content="",
        version="",
        reason=finding.check,
        evidence=finding.problem,
        remedy=finding.remedy,
        is_damage=finding.is_damage,
        actions=("fix",) if _FIX in finding.remedy else (),
    )


def _describe_loss(loss: Loss) -> Item:
    entry = loss.entry
    problem = "It is gone" if loss.is_vanished else "This wording of it has been overwritten"
    return Item(
        str(Key("loss", "", loss.id)),
        "finding",
        loss.id,
        entry.kind if entry else "",
        loss.latest.file,
        line=1,
        section="",
        content=entry.content if entry else "\n".join(loss.lines),
        version="",
        reason=_VANISHED,
        evidence=f"{problem}, and was never committed. An editor or git may have done that.",
        remedy="Bring it back, or leave it out if that was meant.",
        is_damage=False,
        actions=("restore", "dismiss"),
        title=entry.title if entry else "",
    )


def _describe_candidate(candidate: Candidate) -> Item:
    source = candidate.source
    evidence = f"From a conversation with {source.client} on {source.time.partition('T')[0]}."
    if candidate.private:
        evidence += " It repeats a private note, so it is private too."
    return Item(
        str(Key("candidate", "", candidate.id)),
        "candidate",
        candidate.id,
        candidate.kind,
        file="",
        line=0,
        section="",
        content=candidate.content,
        version="",
        reason="captured",
        evidence=evidence,
        remedy="Accept it, as it is or corrected, or reject it.",
        is_damage=False,
        actions=("edit", "accept", "reject"),
    )


def _show_reach_of_fix(scope: Scope, items: list[Item]) -> list[Item]:
    """Say all that `fix` would do, since it mends the whole bank and not just one item."""
    if not any("fix" in item.actions for item in items):
        return items
    mending = preview_fix(scope)
    cutoff = datetime.now(scope.zone()) - timedelta(days=limits.DEFAULT_ARCHIVE_DAYS)
    due = archiving.count_due(scope.catalog().documents, cutoff)
    moving = f"archive up to {due.total():,} finished entries, from {len(due):,} of the files"

    def show_reach(item: Item) -> Item:
        is_oversized = item.reason == "oversized"
        if is_oversized and not due[item.file]:
            return replace(item, actions=())
        changes = " and ".join(filter(None, [moving if is_oversized else "", mending]))
        if "fix" in item.actions and changes:
            return replace(item, remedy=f"Fixing all would {changes}.")
        return item

    return [show_reach(item) for item in items]
