"""The journal, which has a private record of every write that was acknowledged.

All records have one form. One that holds removed text is a file in the trash. Any other is a line
in the day's file, which takes less room, and one sync of the disk and not two.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from memory_bank.markdown.entry import is_private
from memory_bank.storage import atomic, private
from memory_bank.storage.files import FileStamp
from memory_bank.storage.trash import EXISTS, AspectChanges, Record, Trash
from memory_bank.storage.tree import Tree

_FOLDER = "journal"
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d\.jsonl")


@dataclass(frozen=True, slots=True)
class Summary:
    """A record without its texts, which may be large, and where to find them."""

    id: str
    time: str
    file: str
    reason: str
    commit: str
    changed: dict[str, AspectChanges]
    entries: list[str]
    moved: dict[str, str]
    path: Path
    # Where its line starts in a day's file. None for a file of the trash.
    offset: int | None

    def load(self) -> Record | None:
        """Read the whole record, unless it has been deleted or damaged meanwhile."""
        with suppress(OSError), open(self.path, "rb") as file:
            if self.offset is None:
                return Record.parse(file.read())
            file.seek(self.offset)
            return Record.parse(file.readline())
        return None


class Journal:
    """The records of one bank."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.trash = Trash(tree)
        # Of the files that were read last time, so that only today's need be read again.
        self._summaries: dict[tuple[Path, FileStamp], list[Summary]] = {}

    def append(self, records: Sequence[Record]) -> Callable[[], None]:
        """Store records durably, and return a function that erases them again.

        They must be all of private notes, or none. The caller must hold the lock of their files.
        """
        # The first line end parts them from half a line that a power cut may have left.
        data = b"".join(b"\n" + record.to_json() for record in records) + b"\n"
        name = f"{_FOLDER}/{datetime.fromisoformat(records[0].time).date()}.jsonl"
        if is_private(records[0].file):
            path = self.tree.find_private_state() / name
            old_size = atomic.append(path, data)
        else:
            path, old_size = private.append(self.tree.folder, name, data)
        return lambda: os.truncate(path, old_size)

    def list_writes(
        self, since: datetime | None = None, *, whole_repository: bool = False
    ) -> list[Summary]:
        """Return all the records from the day of `since` on, oldest first.

        With `whole_repository`, include those of the other banks and worktrees, past and present.
        """
        summaries = {}
        for path in self._list_files(since, whole_repository):
            with suppress(OSError):
                key = (path, FileStamp.of(path.lstat()))
                summaries[key] = self._summaries.get(key) or list(_summarise(path))
        self._summaries = summaries
        return self._arrange([summary for in_file in summaries.values() for summary in in_file])

    def list_writes_of(self, entry_id: str) -> list[Summary]:
        """Return the records that change one entry, oldest first. No other is parsed or kept."""
        writes: list[Summary] = []
        for path in self._list_files(None, whole_repository=False):
            with suppress(OSError):
                writes += _summarise(path, having=entry_id.encode())
        return [write for write in self._arrange(writes) if entry_id in write.changed]

    def _list_files(self, since: datetime | None, whole_repository: bool) -> list[Path]:
        since = (since or datetime.fromtimestamp(0, UTC)).astimezone(UTC)
        trashed = self.trash.list_files(since, whole_repository=whole_repository)
        return [*self._list_day_files(since, whole_repository), *trashed]

    def _arrange(self, writes: list[Summary]) -> list[Summary]:
        if not self.tree.has_private:
            writes = self._without_withheld(writes)
        return sorted(writes, key=lambda summary: summary.time)

    def _without_withheld(self, writes: list[Summary]) -> list[Summary]:
        """Drop the records of withheld files. An entry that was moved to one has been removed."""
        withheld = self.tree.select_withheld(
            {name for write in writes for name in (write.file, *write.moved.values())}
        )

        def redact(write: Summary) -> Summary:
            gone = {id: {EXISTS: ["yes", ""]} for id, to in write.moved.items() if to in withheld}
            return replace(write, changed=write.changed | gone) if gone else write

        return [redact(write) for write in writes if write.file not in withheld]

    def _list_day_files(self, since: datetime, whole_repository: bool) -> Iterator[Path]:
        first_day = since.date().isoformat()
        for folder in private.list_readable(self.tree, whole_repository=whole_repository):
            with suppress(OSError):
                for name in os.listdir(folder / _FOLDER):
                    if name >= first_day and _DAY_FILE.fullmatch(name):
                        yield folder / _FOLDER / name


def _summarise(path: Path, having: bytes = b"") -> Iterator[Summary]:
    if path.is_symlink() or not path.is_file():
        return
    data = path.read_bytes()
    if path.suffix == ".json":
        texts: dict[int | None, bytes] = {None: data}
    else:
        texts = {line.start(): line[0] for line in re.finditer(rb"[^\n]+", data)}
    for offset, text in texts.items():
        if having in text and (record := Record.parse(text)):
            yield Summary(
                record.id,
                record.time,
                record.file,
                record.reason,
                record.commit,
                record.changed,
                record.entries,
                record.moved,
                path,
                offset,
            )
