"""Say what a bank holds, and what is wrong with it."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from memory_bank.audience import if_offered
from memory_bank.errors import BankError
from memory_bank.memory import hazards
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.recovery import notice
from memory_bank.memory.scope import Scope, operation
from memory_bank.search.searchable import Searchable
from memory_bank.search.semantic import encoder, models
from memory_bank.search.semantic.models import Unavailable
from memory_bank.storage import collections, git_folders, settings
from memory_bank.storage.locate import KnownWorkspace
from memory_bank.storage.parsed_files import Snapshot

if TYPE_CHECKING:
    from memory_bank.memory.operations.scan import CollectionStatus

# How long to wait for the cache to say how many entries still need the model.
_CACHE_LOOKUP_SECONDS = 3
# What this version can do, for a client that must choose between servers or versions.
_FEATURES = (
    "keyword_search",
    "typed_memory",
    "graph",
    "brief",
    "sessions",
    "workspaces",
    "trash",
    "git",
    "upkeep",
    "collections",
    "code_graph",
    "capture",
    "patterns",
)


@dataclass(frozen=True, slots=True)
class FileStatus:
    """One file of a bank. A link has only its name, and an unreadable file has no entry count."""

    name: str
    size: int | None = None
    modified: datetime | None = None
    entry_count: int | None = None

    @property
    def age_days(self) -> int | None:
        """Return the whole days since the file last changed."""
        if not self.modified:
            return None
        return max((datetime.now(UTC) - self.modified).days, 0)


@dataclass(frozen=True, slots=True)
class ModelStatus:
    """Whether search by meaning works, and how many entries it has yet to embed."""

    is_ready: bool
    name: str = ""
    entry_count: int = 0
    waiting: int = 0
    # Empty if there is simply no model.
    problem: str = ""


@dataclass(frozen=True, slots=True)
class CaptureStatus:
    """Whether lessons are being captured from transcripts, and how many wait for review."""

    is_on: bool = False
    is_running: bool = False
    waiting: int = 0
    last_read: str = ""
    problem: str = ""


@dataclass(slots=True)
class Details:
    """Counts and settings, which take longer to gather than the list of files."""

    files: list[FileStatus]
    kinds: Counter[str]
    agents: Counter[str]
    tags: Counter[str]
    model: ModelStatus
    capture: CaptureStatus
    branch: str
    # Each of these two lists comes from the user's settings, which may be unreadable.
    workspaces: list[KnownWorkspace] = field(default_factory=list)
    workspaces_problem: str = ""
    collections: "list[CollectionStatus]" = field(default_factory=list)
    collections_problem: str = ""

    @property
    def features(self) -> list[str]:
        """Return the names of the things that this installation can do."""
        if self.model.is_ready:
            return [*_FEATURES, "semantic_search"]
        return list(_FEATURES)


@dataclass(frozen=True, slots=True)
class Status:
    """Where a bank is, its files, and a sentence on each thing that is wrong."""

    folder: Path
    exists: bool
    files: list[str]
    warnings: list[str]
    details: Details | None


@operation
def check_status(scope: Scope, *, detail: bool = False) -> Status:
    """Describe the bank, with `details` only if they are asked for."""
    bank = scope.bank
    exists = bank.tree.exists()
    snapshot = bank.refresh() if exists else Snapshot([], {}, {}, [])
    if exists:
        warnings = _list_damage(bank.folder, snapshot)
    else:
        warnings = [
            f"This repository has a bank at {other}. "
            + if_offered("To use it, pass its project's folder as workspace.")
            for other in scope.workspaces.other_banks(bank)
        ]
    warnings[:0] = notice.write_warnings(bank, Catalog(snapshot.documents))
    details = _gather_details(scope, snapshot) if detail else None
    return Status(bank.folder, exists, snapshot.names, warnings, details)


def _list_damage(folder: Path, snapshot: Snapshot) -> list[str]:
    warnings = [settings.load(folder).problem, *map(str, snapshot.skipped)]
    for document in snapshot.documents.values():
        warnings += document.warnings()
    warnings += hazards.list_warnings(snapshot.documents.values())
    return [warning for warning in warnings if warning]


def _gather_details(scope: Scope, snapshot: Snapshot) -> Details:
    entries = [entry for entry in Catalog(snapshot.documents) if not entry.is_search_only]
    current = [entry for entry in entries if entry.status != "archived"]
    details = Details(
        files=[_describe_file(snapshot, name) for name in snapshot.names],
        kinds=Counter(entry.kind for entry in entries),
        agents=Counter(entry.field("agent") for entry in entries if entry.field("agent")),
        tags=Counter(tag for entry in current for tag in entry.tags),
        model=_check_model(scope.bank.searchable(snapshot.documents)),
        capture=_check_capture(scope),
        branch=git_folders.branch(scope.bank.folder),
    )
    try:
        details.workspaces = scope.workspaces.list_known()
    except BankError as error:
        details.workspaces_problem = error.message
    try:
        if collections.load():
            from memory_bank.memory.operations.scan import list_collections

            details.collections = list_collections(scope)
    except BankError as error:
        details.collections_problem = error.message
    return details


def _describe_file(snapshot: Snapshot, name: str) -> FileStatus:
    stamp = snapshot.stamps.get(name)
    if not stamp:
        return FileStatus(name)
    modified = datetime.fromtimestamp(max(stamp.modified / 1e9, 0), UTC)
    document = snapshot.documents.get(name)
    if not document:
        return FileStatus(name, stamp.size, modified)
    entry_count = sum(not entry.is_search_only for entry in document.entries)
    return FileStatus(name, stamp.size, modified, entry_count)


def _check_model(bank: Searchable) -> ModelStatus:
    try:
        model = models.find_configured()
        encoder.load(model)
    except Unavailable as reason:
        return ModelStatus(is_ready=False, problem=str(reason) if reason.is_fault else "")
    vectors = bank.vectors(model)
    vectors.wait(_CACHE_LOOKUP_SECONDS, most_uncached=0)
    return ModelStatus(True, model.name, vectors.size, vectors.waiting)


def _check_capture(scope: Scope) -> CaptureStatus:
    from memory_bank.sources.capture import candidates, daemon
    from memory_bank.sources.capture import settings as capture_settings

    try:
        is_on = capture_settings.is_on(scope.bank.location)
        state = candidates.load(scope.bank.folder)
    except BankError as error:
        return CaptureStatus(problem=error.message)
    is_running = is_on and daemon.running_pid() is not None
    return CaptureStatus(is_on, is_running, candidates.count(scope.bank.tree), state.last_run)
