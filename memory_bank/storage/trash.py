"""The trash: the part of the journal that holds the text which writes replaced or deleted.

Such a write leaves one JSON file for each note that it changed. They are private state, outside
version control, and they never expire.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from memory_bank.markdown.changes import Change
from memory_bank.markdown.entry import digest, is_private, random_id
from memory_bank.storage import atomic, private
from memory_bank.storage.tree import Tree

# The first word of the reason that is stored for a deletion.
DELETED = "deleted"
# The first word of the reason for an undo. The id of the write that it undid follows.
RESTORED = "restored"
BROUGHT_BACK = "brought back what was lost"
EDITORS_SAVE = "merged an editor's save"
# The reason of a record that changes no file, and lists vanished entries to keep quiet about.
DISMISSED = "dismissed"

# Each aspect of an entry that a write changed, such as "status", with its hash before and after.
AspectChanges = dict[str, list[str]]
# The only aspect of an entry that was added or removed. Its values are "yes" and "".
EXISTS = "exists"

_FORMAT = 1
_FOLDER = "trash"
# A record's file, such as "20250131T093000000000-k3x9a2bc_7fq2.json". Names sort by time.
_RECORD_NAME = re.compile(r"\d{8}T\d{12}-\w+\.json")


@dataclass(frozen=True, slots=True)
class Record:
    """What one write did to one file. The fields' names are the keys of the stored JSON."""

    # All the records of one write have the same id and time.
    id: str
    time: str
    file: str = ""
    reason: str = ""
    # Where the change starts, and the exact text there before and after it.
    line: int = 0
    before: str = ""
    after: str = ""
    # The reply to each request that wrote a removed entry, so that a retry does not write it again.
    requests: dict[str, dict[str, str]] = field(default_factory=dict)
    # The ids of the removed entries, so that one can be restored by its own id.
    entries: list[str] = field(default_factory=list)
    # True if the write made the file, as a rename does. Undoing it then removes the file.
    created: bool = False
    # Set only for a deleted file, so that it can be restored with the same bytes.
    encoding: str = ""
    bom: str = ""
    # The file's permissions, in case it has to be made again.
    mode: int = 0
    # The change with its surroundings, and each changed entry's lines in the second excerpt.
    # Release 1 stored none of the fields from here on.
    old_excerpt: str = ""
    new_excerpt: str = ""
    spans: dict[str, list[int]] = field(default_factory=dict)
    # What became of each entry, by its id.
    changed: dict[str, AspectChanges] = field(default_factory=dict)
    # The commit that was checked out.
    commit: str = ""
    # Where each entry went that left this file for another. Of private notes, only their folder.
    moved: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, data: bytes) -> "Record | None":
        """Read a record, or return None if it is damaged, so that it does not hide the others."""
        try:
            stored = json.loads(data)
            # A later version may have added fields, which are ignored.
            record = cls(**{name: stored[name] for name in cls.__slots__ if name in stored})
            datetime.fromisoformat(record.time)
        except (ValueError, KeyError, TypeError, RecursionError):
            return None
        return record

    def to_json(self, indent: int | None = None) -> bytes:
        """Return the record as it is stored: on one line, unless it is to be indented."""
        values = {name: getattr(self, name) for name in self.__slots__}
        return json.dumps({"format": _FORMAT, **values}, ensure_ascii=False, indent=indent).encode()

    @property
    def is_deletion(self) -> bool:
        """Say whether the write deleted an entry or a file, and did not just edit one."""
        return self.reason.startswith(DELETED)

    @property
    def change(self) -> Change:
        """Return the edit that the write made to the file's text."""
        return Change(self.line, self.before, self.after)


class Trash:
    """The records of one bank."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._bank = tree.folder
        # Records never change, so each is read only once to learn which requests it answers.
        self._indexed_names: set[str] = set()
        self._path_by_request: dict[str, Path] = {}

    def put(self, record: Record) -> Path:
        """Store a record durably, and return its path. The caller must hold the bank's lock."""
        time = _format_time(datetime.fromisoformat(record.time))
        # The digest keeps the records of one write apart.
        name = f"{_FOLDER}/{time}-{record.id}_{digest(record.file)}.json"
        data = record.to_json(indent=1)
        try:
            if is_private(record.file):
                return private.store_in(self._tree.find_private_state(), name, data)
            return private.store(self._bank, name, data)
        except atomic.Unconfirmed as error:
            # The write that this record describes will not happen now.
            with suppress(OSError):
                error.path.unlink()
            raise error.reason from None

    def records(self, *, whole_repository: bool = False) -> list[Record]:
        """Return the readable records, newest first.

        With `whole_repository`, include those of every bank and worktree in the repository, even
        of worktrees that were removed and banks that were renamed.
        """
        records = list(self._load_newest_first(whole_repository))
        withheld = self._tree.select_withheld({record.file for record in records})
        return [record for record in records if record.file not in withheld]

    def that_removed(self, entry_id: str) -> Record | None:
        """Find the latest record of a write that removed the entry with this id."""
        # Records are read one by one, so that years of them are never in memory together.
        for record in self._load_newest_first():
            if entry_id in record.entries and not self._tree.withholds(record.file):
                return record
        return None

    def list_files(self, since: datetime, *, whole_repository: bool = False) -> list[Path]:
        """List the files of the records from `since` on, in no particular order."""
        oldest_name = _format_time(since)
        return [Path(file) for file in self._scan(whole_repository) if file.name >= oldest_name]

    def keep_bytes(self, data: bytes) -> Path:
        """Keep a file that cannot be read as text. The caller must hold the bank's lock."""
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{random_id()}.original"
        return private.store(self._bank, f"{_FOLDER}/{name}", data)

    def list_kept_bytes(self) -> list[Path]:
        """List the files that `keep_bytes` has stored."""
        folders = [state / _FOLDER for state in private.folders(self._bank)]
        return sorted(path for folder in folders for path in folder.glob("*.original"))

    def unreadable(self) -> list[Path]:
        """List the files of the damaged records, newest first."""
        return [path for path in self._list_newest_first() if not _load(path)]

    def answer_to(self, request: str, since: datetime) -> str | None:
        """Return the id of a request's entry, if that was removed or replaced since `since`."""
        oldest_name = _format_time(since)
        self._index_requests(oldest_name)
        path = self._path_by_request.get(request)
        if not path or path.name < oldest_name:
            return None
        # Read it again, because the user may have emptied the trash.
        record = _load(path)
        if not record or self._tree.withholds(record.file):
            return None
        return record.requests.get(request, {}).get("id")

    def _index_requests(self, oldest_name: str) -> None:
        new_paths = [
            Path(file)
            for file in self._scan()
            if file.name >= oldest_name and file.name not in self._indexed_names
        ]
        for path in sorted(new_paths):
            if record := _load(path):
                self._path_by_request.update(dict.fromkeys(record.requests, path))
            self._indexed_names.add(path.name)

    def _load_newest_first(self, whole_repository: bool = False) -> Iterator[Record]:
        for path in self._list_newest_first(whole_repository):
            if record := _load(path):
                yield record

    def _list_newest_first(self, whole_repository: bool = False) -> Iterator[Path]:
        files = sorted(self._scan(whole_repository), key=lambda file: file.name, reverse=True)
        return map(Path, files)

    def _scan(self, whole_repository: bool = False) -> Iterator[os.DirEntry[str]]:
        """Yield the records' files in no particular order."""
        states = private.list_readable(self._tree, whole_repository=whole_repository)
        folders = [state / _FOLDER for state in states]
        for folder in filter(Path.is_dir, folders):
            with os.scandir(folder) as files:
                yield from (file for file in files if _RECORD_NAME.fullmatch(file.name))


def _format_time(time: datetime) -> str:
    """Format a time as the start of a record's name."""
    return f"{time.astimezone(UTC):%Y%m%dT%H%M%S%f}"


def _load(path: Path) -> Record | None:
    with suppress(OSError):
        if not path.is_symlink():
            return Record.parse(path.read_bytes())
    return None
