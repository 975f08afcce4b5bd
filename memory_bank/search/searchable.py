"""The keyword index and the vectors of one bank or collection."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memory_bank.search.index import File, Index
from memory_bank.search.semantic import models
from memory_bank.search.semantic.models import Model, Unavailable
from memory_bank.search.semantic.vector_index import VectorIndex
from memory_bank.storage import user


class Indexes:
    """The indexes of one bank or collection, which last from one request to the next."""

    def __init__(self, cache_folder: Path | None = None) -> None:
        """Keep vectors in `cache_folder`, or else in the folder that all banks share.

        Sharing means that a worktree or a second clone embeds nothing anew.
        """
        self._cache_folder = cache_folder
        self._keywords: Index | None = None
        self._vectors: VectorIndex | None = None
        self._lock = threading.Lock()

    def start_from(self, keywords: Index) -> bool:
        """Take over a keyword index, unless there is one already. Return whether it was taken."""
        with self._lock:
            self._keywords = self._keywords or keywords
            return self._keywords is keywords

    @contextmanager
    def hold_keywords(self, files: Mapping[str, File]) -> Iterator[Index]:
        """Bring the keyword index in line with `files`, and keep other threads from using it."""
        with self._lock:
            if not self._keywords:
                self._keywords = Index()
            self._keywords.update(files)
            yield self._keywords

    def start_embedding(self, files: Mapping[str, File], model: Model) -> VectorIndex:
        """Have the model embed whatever has no vectors yet, and return without waiting for it."""
        with self.hold_keywords(files) as index:
            if not self._vectors or self._vectors.model != model:
                self.close()
                self._vectors = VectorIndex(
                    model, self._cache_folder or user.cache_folder() / "vectors"
                )
            self._vectors.follow(index)
            return self._vectors

    def close(self) -> None:
        """Stop embedding, and drop the vectors."""
        if self._vectors:
            self._vectors.stop()
        self._vectors = None


@dataclass(frozen=True, slots=True)
class Searchable:
    """The files of a bank or collection as one request sees them, ready to be searched."""

    indexes: Indexes
    files: Mapping[str, File]

    @contextmanager
    def index(self) -> Iterator[Index]:
        """Hold the keyword index of these files, for this thread alone."""
        with self.indexes.hold_keywords(self.files) as index:
            yield index

    def vectors(self, model: Model) -> VectorIndex:
        """Return the vectors of these files, some of which may still be in the making."""
        return self.indexes.start_embedding(self.files, model)

    def warm(self) -> None:
        """Do the next search's indexing ahead of time."""
        with self.index():
            pass
        with suppress(Unavailable):
            self.vectors(models.find_configured())


@contextmanager
def hold_indexes(places: Sequence[Searchable]) -> Iterator[list[Index]]:
    """Hold the keyword index of each of several places, for this thread alone."""
    with ExitStack() as stack:
        # Every search takes the locks in the same order, so that two cannot wait for each other.
        ordered = sorted(places, key=lambda place: id(place.indexes))
        held = {place.indexes: stack.enter_context(place.index()) for place in ordered}
        yield [held[place.indexes] for place in places]
