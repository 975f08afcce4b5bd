"""List what has changed in the bank since a commit, a time or a cursor.

A cursor stands for the bank exactly as it was: a commit, plus a *snapshot* of the files that
differed from that commit. Snapshots are kept in the user's cache, since asking for changes must
write nothing to the repository.
"""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from memory_bank.errors import BankError, clip
from memory_bank.git import shallow, versions
from memory_bank.markdown import compare, document, lines
from memory_bank.markdown.compare import Difference
from memory_bank.markdown.document import Document
from memory_bank.markdown.encoding import Source
from memory_bank.markdown.entry import digest
from memory_bank.storage import atomic, user
from memory_bank.storage.run_git import Repository
from memory_bank.storage.tree import Tree

# The text of each uncommitted file, by its name. None stands for a file that is gone.
_Snapshot = dict[str, str | None]

# What a cursor has in place of a commit, in a repository that has none yet.
_NO_COMMIT = "none"
_SNAPSHOT_NAME_LENGTH = 16
# "COMMIT", or "COMMIT+SNAPSHOT".
_CURSOR = re.compile(
    rf"(?P<commit>[0-9a-f]{{40,64}}|{_NO_COMMIT})"
    rf"(?:\+(?P<snapshot>[0-9a-z]{{{_SNAPSHOT_NAME_LENGTH}}}))?"
)
_SNAPSHOT_LIFETIME_SECONDS = 30 * 24 * 60 * 60
_MAX_SNAPSHOTS = 200
# Git does not read a number of fewer than nine digits as a timestamp.
_EARLIEST_TIMESTAMP = 100_000_000
_SNAPSHOT_LOST = (
    "What was uncommitted at that cursor is no longer known, so this lists all since its commit."
)


@dataclass(frozen=True, slots=True)
class Changes:
    """The entries that changed since some point, and a cursor from which to ask next time."""

    differences: list[Difference]
    cursor: str
    warning: str = ""


def since(
    repository: Repository, tree: Tree, current: Mapping[str, Document], start: str | datetime
) -> Changes:
    """Compare the `current` notes with the bank at `start`.

    `start` is a time, a cursor or a git revision. An empty one means the last commit.
    """
    head = repository.commit("HEAD")
    committed = versions.read_notes(repository, head, current)
    cursor = head or _NO_COMMIT
    if uncommitted := _take_snapshot(committed, current):
        cursor += f"+{_save_snapshot(uncommitted)}"

    snapshot: _Snapshot | None = {}
    if isinstance(start, datetime):
        commit = _find_commit_before(repository, head, start)
    elif match := _CURSOR.fullmatch(start):
        commit = _resolve_revision(repository, match["commit"], start)
        if match["snapshot"]:
            snapshot = _load_snapshot(match["snapshot"])
    elif start:
        commit = _resolve_revision(repository, start, start)
    else:
        commit = head

    before = committed if commit == head else versions.read_notes(repository, commit, current)
    if snapshot is None:
        differences = compare.differences(before.values(), current.values())
        return Changes(differences, cursor, _SNAPSHOT_LOST)
    # The cursor may be the owner's, or older than an ignore rule.
    withheld = tree.select_withheld(snapshot)
    for name, text in snapshot.items():
        if name not in withheld:
            before[name] = document.parse(name, Source(text or ""), current.get(name))
    is_cut_short = not commit and shallow.list_first_commits(repository)
    warning = shallow.WARNING if is_cut_short else ""
    return Changes(compare.differences(before.values(), current.values()), cursor, warning)


def _find_commit_before(repository: Repository, head: str, moment: datetime) -> str:
    """Return the branch's last commit before a moment, or "" if it had none."""
    if not head:
        return ""
    timestamp = max(int(moment.timestamp()) - 1, _EARLIEST_TIMESTAMP)
    return repository.text("rev-list", "-1", "--first-parent", f"--before=@{timestamp}", head, "--")


def _resolve_revision(repository: Repository, revision: str, argument: str) -> str:
    """Return a revision's commit. `argument` is what the caller gave, for the error message."""
    if revision == _NO_COMMIT:
        return ""
    if commit := repository.commit(revision):
        return commit
    raise BankError(
        "not_found",
        f'since "{clip(argument)}" is no commit, date or cursor here. '
        "Give one such as HEAD~3, 2026-03-02 or 7d.",
    )


def _take_snapshot(committed: Mapping[str, Document], current: Mapping[str, Document]) -> _Snapshot:
    snapshot = {}
    for name in sorted(committed.keys() | current.keys()):
        text = _get_text(current.get(name))
        if text != _get_text(committed.get(name)):
            snapshot[name] = text
    return snapshot


def _get_text(note: Document | None) -> str | None:
    return lines.to_lf(note.text) if note else None


def _save_snapshot(snapshot: _Snapshot) -> str:
    """Save a snapshot if the cache can be written, and return its name, which is its hash."""
    text = json.dumps(snapshot)
    name = digest(text, length=_SNAPSHOT_NAME_LENGTH)
    folder = get_snapshot_folder()
    with suppress(OSError):
        user.make_private(folder)
        atomic.replace(folder / f"{name}.json", text.encode(), folder, mode=0o600)
        _delete_old_snapshots(folder)
    return name


def _load_snapshot(name: str) -> _Snapshot | None:
    """Return a saved snapshot, or None if it is gone or damaged."""
    with suppress(OSError, ValueError):
        text = (get_snapshot_folder() / f"{name}.json").read_bytes().decode()
        if digest(text, length=_SNAPSHOT_NAME_LENGTH) == name:
            snapshot: _Snapshot = json.loads(text)
            return snapshot
    return None


def _delete_old_snapshots(folder: Path) -> None:
    oldest_kept = time.time() - _SNAPSHOT_LIFETIME_SECONDS
    saved = [(path.stat().st_mtime, path) for path in folder.glob("*.json")]
    for index, (modified, path) in enumerate(sorted(saved, reverse=True)):
        if index >= _MAX_SNAPSHOTS or modified < oldest_kept:
            path.unlink()


def get_snapshot_folder() -> Path:
    """Return the folder of the snapshots, which hold copies of uncommitted notes."""
    return user.cache_folder() / "cursors"
