"""Remember what was read from a collection's documents, so that a restart reads none again."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_bank.markdown.entry import digest
from memory_bank.sources.documents.reader import ReadResult
from memory_bank.storage import blob_cache, user
from memory_bank.storage.blob_cache import BlobCache
from memory_bank.storage.collections import Registered
from memory_bank.storage.files import Contents, FileStamp

# Stored with every record. Raise it when the readers would make something else of the same bytes.
_READER_VERSION = 3


class DocumentRecord(NamedTuple):
    """What was read from a document, and which version of the file that was."""

    # None if the file was read so soon after a change that its stamp may miss the next one.
    stamp: FileStamp | None
    size: int
    checksum: str
    result: ReadResult

    @classmethod
    def from_contents(cls, contents: Contents, result: ReadResult) -> "DocumentRecord":
        """Record `result` as what these contents of a file say."""
        stamp = contents.stamp if contents.settled else None
        return cls(stamp, len(contents.data), hashlib.sha256(contents.data).hexdigest(), result)


def cache_folder(registered: Registered) -> Path:
    """Return the folder that holds all that is cached for a collection, its vectors included."""
    key = digest(registered.project, registered.name, str(registered.path), length=16)
    return user.cache_folder() / "collections" / key


class DocumentCache:
    """One collection's records, by file name. If they cannot be stored, only time is lost."""

    def __init__(self, registered: Registered) -> None:
        self.folder = cache_folder(registered)
        self._blobs = BlobCache(self.folder / "documents.sqlite")

    def load(self, names: Iterable[str]) -> dict[str, DocumentRecord]:
        """Return the records that are stored for any of these files."""
        names_by_key = {_make_key(name): name for name in names}
        records = {}
        for key, data in self._blobs.get(list(names_by_key)).items():
            version, fields = json.loads(data)
            if version == _READER_VERSION:
                stamp, size, checksum, result = fields
                records[names_by_key[key]] = DocumentRecord(
                    FileStamp(*stamp) if stamp else None,
                    size,
                    checksum,
                    ReadResult.from_json(result),
                )
        return records

    def store(self, records: Mapping[str, DocumentRecord]) -> None:
        """Store these records, and erase the files' earlier ones."""
        blobs = {
            _make_key(name): json.dumps([_READER_VERSION, record]).encode()
            for name, record in records.items()
        }
        self._blobs.put(blobs)

    def keep_only(self, names: Iterable[str]) -> int | None:
        """Erase every other file's record. Return how many there were, or None if that failed."""
        # Release 1 kept each document's text in a file of its own, which may be of a document
        # that has since been deleted or restricted.
        with suppress(OSError):
            for path in self.folder.glob("*.read"):
                path.unlink(missing_ok=True)
        return self._blobs.keep_only({_make_key(name) for name in names})


def _make_key(name: str) -> bytes:
    return blob_cache.make_key(name.encode())
