"""Replaced text, kept out of git's reach: one JSON file a write, never deleted by us."""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path

from memory_bank.markdown.changes import Change
from memory_bank.markdown.entry import digest
from memory_bank.store import atomic, git_folders, lock

FORMAT = 1

_NAME = re.compile(r"\d{8}T\d{12}-\w+\.json")


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    time: str
    file: str
    reason: str
    line: int
    before: str
    after: str
    # What each removed entry's `req` was answered with, so that a retry does not write the entry again.
    requests: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def change(self) -> Change:
        return Change(self.line, self.before, self.after)


class Trash:
    def __init__(self, bank: Path) -> None:
        self._bank = bank
        # Records never change, so each is read once to learn its requests.
        self._requests: dict[Path, dict[str, dict[str, str]]] = {}

    def put(self, record: Record) -> Path:
        """Store a record durably. The caller holds the bank's lock."""
        name = f"{_stamp(datetime.fromisoformat(record.time))}-{record.id}.json"
        data = json.dumps({"format": FORMAT, **asdict(record)}, ensure_ascii=False, indent=1).encode()
        *preferred, fallback = self._folders()
        for folder in preferred:
            with suppress(PermissionError):  # Sandboxes often mount .git read-only.
                if os.access(next(each for each in folder.parents if each.exists()), os.W_OK):
                    return _store(folder / name, data)
        return _store(fallback / name, data)

    def records(self, *, whole_repository: bool = False) -> list[Record]:
        """Newest first. The whole repository includes worktrees that were removed and banks that were renamed."""
        return [record for path in self._paths(whole_repository) if (record := _load(path))]

    def unreadable(self) -> list[Path]:
        return [path for path in self._paths() if not _load(path)]

    def answer_to(self, request: str, since: datetime) -> dict[str, str] | None:
        oldest = _stamp(since)
        for path in self._paths():
            if path.name < oldest:
                break
            if path not in self._requests:
                record = _load(path)
                self._requests[path] = record.requests if record else {}
            if request in self._requests[path]:
                return self._requests[path][request]
        return None

    def _folders(self) -> list[Path]:
        local = lock.local_folder(self._bank) / "trash"
        git = git_folders.find(self._bank)
        if not git:
            return [local]
        # Relative, so that the trash stays with the bank when the repository is moved.
        key = digest(git.worktree, self._bank.relative_to(git.root).as_posix().encode(errors="replace").decode())
        return [git.common / "memory-bank" / key / "trash", local]

    def _paths(self, whole_repository: bool = False) -> list[Path]:
        *in_git, local = self._folders()
        if whole_repository and in_git:
            in_git = list(in_git[0].parent.parent.glob("*/trash"))
        paths = [folder / name for folder in (*in_git, local) if folder.is_dir() for name in os.listdir(folder)]
        return sorted((path for path in paths if _NAME.fullmatch(path.name)), key=lambda path: path.name, reverse=True)


def _stamp(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y%m%dT%H%M%S%f}"


def _store(path: Path, data: bytes) -> Path:
    atomic.make_folders(path.parent)
    atomic.replace(path, data, path.parent, mode=0o600)
    return path


def _load(path: Path) -> Record | None:
    """None for a damaged record, which must not hide the others. Fields of later versions are ignored."""
    try:
        stored = {} if path.is_symlink() else json.loads(path.read_bytes())
        return Record(**{each.name: stored[each.name] for each in fields(Record)})
    except (OSError, ValueError, KeyError, TypeError):
        return None
