"""Keep one collection up to date with its folder, reading changed documents in the background."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from typing import NamedTuple

from memory_bank import limits
from memory_bank.errors import BankError, Problem, clip
from memory_bank.search.searchable import Indexes, Searchable
from memory_bank.sources.documents import artifacts, folder, reader
from memory_bank.sources.documents.artifacts import Document
from memory_bank.sources.documents.cache import DocumentCache, DocumentRecord
from memory_bank.sources.documents.folder import DocumentListing
from memory_bank.sources.documents.reader import ReaderProcess, ReadResult
from memory_bank.storage import files
from memory_bank.storage.background import Worker
from memory_bank.storage.collections import Registered
from memory_bank.storage.files import Contents, FileStamp

# Records are fetched from the cache in batches, so that those of a collection which is far over
# its limit are never all in memory.
_LOOKUP_BATCH_SIZE = 100
_MAX_EXAMPLE_CHARACTERS = 160
_INSTALL_ADVICE = 'In a clone of Memory Bank, run pip install ".[documents]".'


class RefreshCounts(NamedTuple):
    """How many of a collection's documents a refresh found in each state."""

    to_read: int
    unchanged: int
    removed: int


class LoadedDocument(NamedTuple):
    """A document that can be searched, and the record that it was made from."""

    record: DocumentRecord
    document: Document


class Collection:
    """What a folder's documents say now. It is thread-safe.

    A document that has changed is left out of search until it has been read again.
    """

    document_limit = limits.DOCUMENT

    def __init__(self, registered: Registered) -> None:
        self.registered = registered
        self._cache = DocumentCache(registered)
        self._indexes = Indexes(self._cache.folder)
        # Each file that the last sweep found is in one of these three, by name.
        self._loaded: dict[str, LoadedDocument] = {}
        self._unread: dict[str, FileStamp] = {}
        self._skipped: dict[str, Problem] = {}
        self._passage_count = 0
        # The files that there were when the cache was last cleared of all others.
        self._cached_names: set[str] | None = None
        self._worker = Worker(
            "document reader", lambda: bool(self._unread), self._read_all, exit_seconds=0
        )

    @property
    def waiting(self) -> int:
        """Return how many documents are still to be read."""
        return len(self._unread)

    def refresh(
        self, sweep: Callable[[], DocumentListing], *, retry: bool = False
    ) -> RefreshCounts:
        """Compare the folder, as `sweep` lists it, with what has been read, and queue the rest.

        With `retry`, documents whose failure may not happen again are queued too.
        """
        with self._worker.lock:
            listing = sweep()
            earlier = self._loaded
            self._loaded = {}
            self._unread = {}
            self._skipped = listing.problems
            self._passage_count = 0
            for name, record in self._match_records(listing.stamps, earlier):
                stamp = listing.stamps[name]
                if stamp.size > self.document_limit:
                    message = f"is over the limit of {limits.describe(self.document_limit)}."
                    self._skip(name, message, "Split it.")
                elif record and (record.result.is_final or not retry):
                    self._load(name, record, earlier.get(name))
                elif reader.lacks_package(folder.get_extension(name)):
                    self._skip(name, "needs the documents extra.", _INSTALL_ADVICE)
                else:
                    self._unread[name] = stamp
            removed = self._erase_removed(listing.stamps, earlier)
            return RefreshCounts(len(self._unread), len(self._loaded), removed)

    def start_reading(self) -> None:
        """Start to read the queued documents in the background."""
        self._worker.start()

    def wait(self, deadline: float, progress: Callable[[int, str], None] | None = None) -> None:
        """Wait until every document has been read, or until the monotonic `deadline`.

        Meanwhile `progress` is given the number of documents left, and the name of the next one.
        """

        def report_progress() -> None:
            with self._worker.lock:
                left = len(self._unread)
                next_name = next(iter(self._unread), "")
            if progress:
                progress(left, next_name)

        self._worker.wait_until(deadline, report_progress)

    def documents(self) -> Mapping[str, Document]:
        """Return the documents that have been read and hold some text, sorted by file name."""
        with self._worker.lock:
            return {
                name: loaded.document
                for name, loaded in sorted(self._loaded.items())
                if loaded.document.entries
            }

    def searchable(self) -> Searchable:
        """Make the documents that have been read so far ready for a search."""
        return Searchable(self._indexes, self.documents())

    def problems(self) -> dict[str, Problem]:
        """Return what is wrong, sorted by file name, or under `folder.WHOLE` for the folder.

        A message is worded to follow the file's name: "is encrypted." A file that is also among
        the `documents` was read in spite of its problem.
        """
        with self._worker.lock:
            problems = dict(self._skipped)
            for name, loaded in self._loaded.items():
                result = loaded.record.result
                if result.problem:
                    problems[name] = Problem(name, result.problem, result.remedy)
        return dict(sorted(problems.items()))

    def describe_gaps(self) -> str:
        """Say which of the documents cannot be searched, or return "" if all can."""
        name = self.registered.name
        if self.waiting:
            return (
                f"{self.waiting:,} documents of {name} are not read yet. "
                "A server goes on in the background; `memory-bank collection scan` does it at once."
            )
        problems = self.problems()
        documents = self.documents() if problems else {}
        skipped = [problem for file, problem in problems.items() if file not in documents]
        if not skipped:
            return ""
        first = skipped[0]
        subject = "Its folder" if first.file == folder.WHOLE else first.file
        example = clip(f"{subject} {first}", _MAX_EXAMPLE_CHARACTERS)
        return f"Not all of {name} was searched ({len(skipped)} skipped): {example}"

    def close(self) -> None:
        """Stop reading and embedding the documents."""
        with self._worker.lock:
            self._unread = {}
        self._indexes.close()

    def _match_records(
        self, stamps: dict[str, FileStamp], earlier: dict[str, LoadedDocument]
    ) -> Iterator[tuple[str, DocumentRecord | None]]:
        """Yield each file's name, with the record of its present bytes if there is one."""
        names = iter(stamps)
        while batch := list(islice(names, _LOOKUP_BATCH_SIZE)):
            records = {name: earlier[name].record for name in batch if name in earlier}
            # Another process may have read the files that are new or changed.
            records |= self._cache.load(
                name for name in batch if name not in records or records[name].stamp != stamps[name]
            )
            restamped = {}
            for name in batch:
                record = records.get(name)
                if record and record.stamp != stamps[name]:
                    record = self._restamp(name, stamps[name], record)
                    if record and record.stamp:
                        restamped[name] = record
                yield name, record
            self._cache.store(restamped)

    def _restamp(self, name: str, stamp: FileStamp, old: DocumentRecord) -> DocumentRecord | None:
        """Renew a record if only the file's stamp has changed, as after a checkout or a copy."""
        if old.size != stamp.size:
            return None
        try:
            contents = self._read_file(name)
        except BankError:
            return None
        if not contents:
            return None
        new = DocumentRecord.from_contents(contents, old.result)
        return new if new.checksum == old.checksum else None

    def _load(
        self, name: str, record: DocumentRecord, earlier: LoadedDocument | None = None
    ) -> None:
        """Make a document searchable, if the collection has room for its passages."""
        passage_count = self._passage_count + len(record.result.passages)
        if passage_count > limits.COLLECTION_PASSAGES:
            message = f"would take the collection past {limits.COLLECTION_PASSAGES:,} passages."
            self._skip(name, message, "Add smaller folders.")
            return
        self._passage_count = passage_count
        if earlier and earlier.record.result is record.result:
            document = earlier.document
        else:
            document = self._make_document(name, record.result)
        self._loaded[name] = LoadedDocument(record, document)

    def _make_document(self, name: str, result: ReadResult) -> Document:
        kind = artifacts.classify(self.registered.path, name)
        return artifacts.make_document(self.registered, name, result, kind)

    def _skip(self, name: str, message: str, remedy: str) -> None:
        self._skipped[name] = Problem(name, message, remedy)

    def _erase_removed(
        self, stamps: dict[str, FileStamp], earlier: dict[str, LoadedDocument]
    ) -> int:
        """Erase the cached text of files that are no longer listed, and count those files."""
        if self._cached_names == stamps.keys():
            return 0
        erased = self._cache.keep_only(stamps)
        # After a failure, such as another server holding the cache, the next refresh tries again.
        self._cached_names = None if erased is None else set(stamps)
        return max(erased or 0, len(earlier.keys() - stamps.keys()))

    def _read_all(self) -> None:
        with closing(ReaderProcess()) as process:
            while queued := self._peek_queue():
                name, stamp = queued
                record = self._read_document(process, name, stamp)
                with self._worker.lock:
                    # Meanwhile it may have changed again, or its folder may have been restricted.
                    if self._unread.get(name) != stamp:
                        continue
                    del self._unread[name]
                    if record:
                        self._cache.store({name: record})
                        self._load(name, record)

    def _peek_queue(self) -> tuple[str, FileStamp] | None:
        with self._worker.lock:
            return next(iter(self._unread.items()), None)

    def _read_document(
        self, process: ReaderProcess, name: str, stamp: FileStamp
    ) -> DocumentRecord | None:
        """Read a document, recording any failure as its problem. Return None if it is gone."""
        try:
            contents = self._read_file(name)
            if not contents:
                return None
            result = process.read(folder.get_extension(name), contents.data)
            return DocumentRecord.from_contents(contents, result)
        except Exception as error:
            if not isinstance(error, BankError | OSError):
                logging.getLogger(__name__).exception("Could not read a document")
            cause = error.__cause__ or error
            reason = getattr(cause, "strerror", None) or type(cause).__name__
            result = ReadResult.failure(
                f"cannot be read: {reason}.", "Check its permissions.", is_final=False
            )
            return DocumentRecord(stamp, stamp.size, checksum="", result=result)

    def _read_file(self, name: str) -> Contents | None:
        return files.read(self.registered.path / name, name, self.document_limit)
