"""Settle the items of the review that `queue` lists, by their keys.

A key carries all that this takes, so no check runs again, and it still finds its entry after others
have been settled.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memory_bank.errors import BankError, clip
from memory_bank.markdown.entry import Entry
from memory_bank.memory import inputs
from memory_bank.memory.entries.bookmarks import Bookmark, Bookmarks
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.evidence.checker import Checker
from memory_bank.memory.evidence.doubt import write_confirmation
from memory_bank.memory.operations import candidates, check, restore, tend
from memory_bank.memory.operations.tend import Done
from memory_bank.memory.scope import Scope, operation

ACTIONS = (
    *("confirm", "done", "drop", "pin", "archive", "delete", "edit"),
    *("accept", "reject", "fix", "restore", "dismiss"),
)
# The types of item that an action is for, unless that is entries alone.
_TYPES = {
    "accept": ("candidate",),
    "reject": ("candidate",),
    "fix": ("entry", "finding"),
    "restore": ("loss",),
    "dismiss": ("loss",),
}

# So that mending one thing archives nothing.
_NEVER = 10**6
_WOULD_DO = {"mend": "mend", "fold": "fold", "archive": "archive"}
_HAS_DONE = {"mend": "mended", "fold": "folded", "archive": "archived"}


class Key(NamedTuple):
    """What an item's key says."""

    type: str
    # For an entry, the tokens of its doubts. For another finding, its check.
    detail: str
    # A bookmark, the id of a candidate or of a lost entry, or a hash of the finding.
    target: str

    def __str__(self) -> str:
        return ":".join(self)


class _Text(NamedTuple):
    title: str
    content: str


@operation
def settle(scope: Scope, keys: Sequence[str], action: str, content: str = "") -> Done:
    """Do one of the items' actions, in one write. `content` is new text for a candidate.

    Items of another sort, such as candidates among entries that are done, are left alone. For
    `edit`, give `tend.edit` the entry that `find_entry` returns.
    """
    action = inputs.parse_choice("action", action, [name for name in ACTIONS if name != "edit"])
    given = [parse_key(key) for key in dict.fromkeys(keys)]
    chosen = [key for key in given if key.type in _TYPES.get(action, ("entry",))]
    if not chosen:
        raise BankError("invalid_argument", f'"{action}" applies to none of these items.')
    if action == "fix":
        done = _fix(scope, chosen)
    elif action in ("accept", "reject"):
        done = _decide(scope, [key.target for key in chosen], action, content)
    elif action in ("restore", "dismiss"):
        done = _settle_losses(scope, {key.target for key in chosen}, action)
    else:
        done = _settle_entries(scope, chosen, action)
    if others := len(given) - len(chosen):
        return replace(done, remarks=[*done.remarks, f"That does not apply to {others} more."])
    return done


@operation
def find_entry(scope: Scope, key: str) -> Entry | None:
    """Return an item's entry as it is now, or None if it has none any longer."""
    parsed = parse_key(key)
    if parsed.type != "entry":
        return None
    return Bookmarks(scope.catalog()).follow(Bookmark.parse(parsed.target))


@operation
def preview_fix(scope: Scope) -> str:
    """Return what `fix` would do but for archiving: "fold 2 of the entries in notes.md", or ""."""
    return _count_changes(_compact(scope, archives=False, apply=False), _WOULD_DO)


def parse_key(text: str) -> Key:
    """Read an item's key, which a caller may have made up."""
    try:
        type, detail, target = text.split(":", 2)
        if type == "entry":
            Bookmark.parse(target)
        # The tokens go into the file.
        if not re.fullmatch(r"[a-z0-9_,]*", detail):
            raise ValueError
    except ValueError:
        message = f'"{clip(text)}" is no key of an item to review.'
        raise BankError("invalid_argument", message) from None
    return Key(type, detail, target)


def _settle_entries(scope: Scope, keys: list[Key], action: str) -> Done:
    head = ""
    if action == "confirm":
        head = Checker(scope.bank, scope.bank.refresh()).project.head
    confirmations = {}
    missing = set()

    def find(catalog: Catalog) -> list[Entry]:
        bookmarks = Bookmarks(catalog)
        entries: list[Entry] = []
        for key in keys:
            bookmark = Bookmark.parse(key.target)
            entry = bookmarks.follow(bookmark, taken=entries)
            # A second click on a copy that has been deleted must not take the original.
            if entry and action == "delete" and bookmarks.is_last_twin(bookmark, entry, entries):
                entry = None
            if entry:
                entries.append(entry)
                tokens = filter(None, key.detail.split(","))
                confirmations[entry.id] = write_confirmation(entry, head, tokens)
            else:
                missing.add(key)
        if not entries:
            message = "That has been changed or removed since it was listed, so nothing was done."
            raise BankError("not_found", message)
        return list(dict.fromkeys(entries))

    done = tend.carry_out(scope, find, "dropped" if action == "drop" else action, confirmations)
    if missing:
        remark = f"{len(missing)} more had been changed or removed since they were listed."
        return replace(done, remarks=[*done.remarks, remark])
    return done


def _decide(scope: Scope, ids: list[str], action: str, content: str) -> Done:
    waiting = {candidate.id: candidate for candidate in candidates.list_waiting(scope)}
    ids = [id for id in ids if id in waiting]
    if not ids:
        return Done("Nothing had to change: that has been decided already.")
    subject = f"{len(ids)} candidates"
    if len(ids) == 1:
        subject = tend.name_one(_Text("", content.strip() or waiting[ids[0]].content))
    if action == "reject":
        return Done(f"Rejected {subject}.", candidates.decide(scope, [], ids).undo_id)
    decided = candidates.decide(scope, ids, [], content)
    files = " and ".join(dict.fromkeys(accepted.file for accepted in decided.accepted))
    entry_ids = [accepted.id for accepted in decided.accepted]
    return Done(f"Saved {subject} to {files}.", decided.undo_id, entry_ids)


def _settle_losses(scope: Scope, ids: set[str], action: str) -> Done:
    if not scope.bank.tree.has_private:
        raise BankError("forbidden", "Only the bank's owner can say what was deleted on purpose.")
    losses = [loss for loss in restore.list_losses(scope, only_recent=True) if loss.id in ids]
    if not losses:
        return Done("Nothing had to change: that has been decided already.")
    subject = f"{len(losses)} entries"
    if len(losses) == 1:
        subject = tend.name_one(losses[0].entry) if losses[0].entry else losses[0].id
    if action == "dismiss":
        return Done(f"Left {subject} out.", restore.dismiss(scope, losses))
    redone = restore.bring_back(scope, losses)
    more = len(redone.ids) - len(losses)
    remarks = [f"{more} more had to come back too."] if more else []
    return Done(f"Brought back {subject}.", redone.write_id, redone.ids, remarks)


def _fix(scope: Scope, keys: list[Key]) -> Done:
    archives = any(key.detail == "oversized" for key in keys)
    compaction = _compact(scope, archives=archives, apply=True)
    if not compaction.write_id:
        return Done("Nothing was left that could be mended safely.")
    message = _count_changes(compaction, _HAS_DONE) or "mended the bank"
    return Done(f"{message[0].upper()}{message[1:]}.", compaction.write_id)


def _compact(scope: Scope, *, archives: bool, apply: bool) -> check.Compaction:
    if archives:
        return check.compact(scope, apply=apply)
    return check.compact(scope, apply=apply, older_than_days=_NEVER)


def _count_changes(compaction: check.Compaction, verbs: dict[str, str]) -> str:
    return ", ".join(
        f"{verbs[action]} {count} of the entries in {file}"
        for (action, file), count in compaction.count_by_file().items()
    )
