"""Say what has changed in a bank, and exchange it with a remote."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from memory_bank.errors import BankError
from memory_bank.git import changes, outgoing, remote, sync
from memory_bank.git.merge.conflicts import Choice
from memory_bank.git.remote import Remote
from memory_bank.memory import inputs
from memory_bank.memory.results import EntryChange
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage import git_folders
from memory_bank.storage.run_git import Repository


@dataclass(frozen=True, slots=True)
class SyncMode:
    """How a bank travels: as a repository of its `own`, `with_code`, or not at all."""

    name: Literal["own", "with_code", "none"]
    # The URL, for a repository of its own. The other two have an explanation instead.
    remote: str = ""
    explanation: str = ""


_WITH_CODE = SyncMode(
    "with_code",
    explanation="This bank is tracked with the project's code and travels with it: "
    "commit, pull and push it with git.",
)
_NOT_SYNCED = SyncMode(
    "none",
    explanation="This bank is not synced by itself. "
    "The user can opt in with `memory-bank sync init URL`.",
)


@dataclass(slots=True)
class SyncStatus:
    """Where a bank stands against its remote."""

    mode: SyncMode
    # The rest is only known if the bank is in a repository.
    is_in_git: bool = False
    # Counts of commits that touch the bank.
    unsent: int = 0
    behind: int = 0
    # Names of files.
    uncommitted: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    # The notes that a sync leaves out, because git ignores them.
    private: list[str] = field(default_factory=list)
    is_merging: bool = False
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class ChangesSince:
    """The entries that were added, changed and deleted since some point."""

    changes: list[EntryChange]
    # Give this as `since` to get only what happens from now on.
    cursor: str
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class Exchange:
    """What a pull or a push did. It does nothing unless the bank is a repository of its own."""

    mode: SyncMode
    received: list[EntryChange] = field(default_factory=list)
    sent: list[EntryChange] = field(default_factory=list)
    has_pushed: bool = False
    commit: str = ""

    @property
    def why_nothing_was_done(self) -> str:
        """Explain why a bank that is not a repository of its own was left alone."""
        if self.mode == _WITH_CODE:
            return f"{self.mode.explanation} Nothing was done."
        return self.mode.explanation


@operation
def check_status(scope: Scope) -> SyncStatus:
    """Fetch from the remote, if the bank has its own, and compare the two."""
    if not git_folders.find(scope.bank.folder):
        return SyncStatus(_NOT_SYNCED)
    repository = Repository.of(scope.bank.folder)
    origin = Remote.of(repository)
    status = SyncStatus(_find_mode(repository, origin), is_in_git=True)
    if origin and origin.branch:
        try:
            origin.fetch()
        except BankError as error:
            status.warnings.append(f"behind is as of the last sync. {error.message}")

    ours = repository.commit("HEAD")
    theirs = repository.commit(origin.tracking if origin else "@{upstream}")
    status.unsent = _count_commits(repository, ours, not_in=theirs)
    status.behind = _count_commits(repository, theirs, not_in=ours)
    if origin:
        unsent = outgoing.list_files(repository)
        status.uncommitted = sorted(unsent.changed + unsent.new)
        status.private = unsent.private if scope.bank.tree.has_private else []
        try:
            outgoing.check_files(repository, unsent, ours)
            outgoing.check_commits(repository, ours, theirs)
        except BankError as error:
            status.warnings.append(f"A push would be refused. {error.message}")
    else:
        status.uncommitted = repository.uncommitted()
    status.is_merging = remote.is_unfinished(repository)

    documents = scope.bank.refresh().documents
    conflicts = list(repository.unmerged())
    conflicts += [name for name, document in documents.items() if document.has_conflict_markers]
    if origin and status.behind and not status.is_merging:
        conflicts += sync.disputed_files(scope.bank, origin)
    status.conflicts = list(dict.fromkeys(conflicts))
    return status


@operation
def list_changes(scope: Scope, since: str = "") -> ChangesSince:
    """Compare the bank with a commit, a time, an age or a cursor, or else with the last commit."""
    inputs.check_text(inputs.NAME, since=since)
    repository = Repository.of(scope.bank.folder)
    zone = scope.zone()
    start: str | datetime = since.strip()
    with suppress(BankError):  # If it is no time, it is a commit or a cursor.
        start = inputs.parse_time(since.strip(), zone)
    found = changes.since(repository, scope.bank.tree, scope.bank.refresh().shared, start)
    return ChangesSince(
        [EntryChange.of(difference, zone) for difference in found.differences],
        found.cursor,
        [found.warning] if found.warning else [],
    )


@operation
def exchange(scope: Scope, *, push: bool, prefer: Choice = "") -> Exchange:
    """Pull, and then push if asked to. Raise `Disputed` if `prefer` leaves a conflict."""
    repository = Repository.of(scope.bank.folder)
    origin = Remote.of(repository)
    mode = _find_mode(repository, origin)
    if not origin:
        return Exchange(mode)
    if push:
        synced = sync.push(scope.bank, origin, prefer)
    else:
        synced = sync.pull(scope.bank, origin, prefer)
    zone = scope.zone()
    return Exchange(
        mode,
        received=[EntryChange.of(difference, zone) for difference in synced.received],
        sent=[EntryChange.of(difference, zone) for difference in synced.sent],
        has_pushed=synced.has_pushed,
        commit=synced.commit,
    )


def _find_mode(repository: Repository, origin: Remote | None) -> SyncMode:
    if origin:
        return SyncMode("own", origin.url)
    not_ignored = repository.fields(
        "ls-files", "-z", "--cached", "--others", "--exclude-standard", *repository.paths
    )
    if repository.prefix and not_ignored:
        return _WITH_CODE
    return _NOT_SYNCED


def _count_commits(repository: Repository, commit: str, *, not_in: str) -> int:
    if not commit:
        return 0
    revisions = [commit, f"^{not_in}"] if not_in else [commit]
    return int(repository.text("rev-list", "--count", "--no-merges", *revisions, *repository.paths))
