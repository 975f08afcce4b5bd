"""Get the model ready for one query, and compare that query with entries."""

import time
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from memory_bank.markdown.entry import Entry
from memory_bank.search.index import Index
from memory_bank.search.scoring import Scores
from memory_bank.search.searchable import Searchable
from memory_bank.search.semantic import encoder as encoders
from memory_bank.search.semantic import models
from memory_bank.search.semantic.encoder import Encoder, Vector
from memory_bank.search.semantic.models import Unavailable
from memory_bank.search.semantic.vector_index import VectorIndex

# Below this cosine, the default model's nearest entries have nothing to do with the query.
RELATED = 0.2

# A search waits for a backlog that the model can clear in about this time, and for no longer one.
_WAIT_SECONDS = 3
_LONGEST_BACKLOG = 200
# The same for a place that may lag.
_SHORT_WAIT_SECONDS = 0.5
_SHORT_BACKLOG = 20
# With more than this share of entries still to embed, the few that are done crowd out the rest.
_MOST_MISSING = 0.1
# Enough of a text to tell whether the model knows its script.
_SAMPLE_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class QueryEmbedding:
    """A query as a vector, with the vectors of each bank or collection that it is asked of."""

    encoder: Encoder
    vector: Vector
    vector_indexes: list[VectorIndex]
    warnings: list[str] = field(default_factory=list)

    def cosines(self, index: Index, place: int = 0) -> Scores:
        """Return the cosine of the query with each entry of `index`, which the caller holds.

        `place` is the position of its bank or collection among those that were searched.
        """
        vectors = self.vector_indexes[place]
        vectors.follow(index)
        if not _is_ready(vectors):
            return {}
        return vectors.closeness(self.vector)


def embed_query(
    text: str, places: Sequence[Searchable], may_lag: Container[int] = ()
) -> QueryEmbedding:
    """Embed `text`, and wait briefly for new entries to be embedded too.

    The places at the positions in `may_lag` go by keywords until they are ready, with no warning.
    Raises Unavailable if the search must go by keywords. Hold no index while calling this, since
    writes need those.
    """
    model = models.find_configured()
    vector_indexes = [place.vectors(model) for place in places]
    encoder = encoders.load(model)
    if not encoder.can_read(text):
        raise Unavailable(f"The model {model.name} does not know this script.", is_fault=False)
    vector = encoder.embed(text)

    deadline = time.monotonic() + _WAIT_SECONDS
    needed = []
    for position, vectors in enumerate(vector_indexes):
        if position in may_lag:
            vectors.wait(_SHORT_WAIT_SECONDS, _SHORT_BACKLOG)
        else:
            vectors.wait(deadline - time.monotonic(), _LONGEST_BACKLOG)
            needed.append(vectors)
    problems = [vectors.take_problem() for vectors in vector_indexes]
    warnings = list(dict.fromkeys(filter(None, problems)))

    if waiting := sum(vectors.waiting for vectors in needed):
        total = sum(vectors.size for vectors in needed)
        backlog = (
            f"{waiting:,} of {total:,} entries are not embedded yet. "
            "A server goes on in the background; `memory-bank model embed` does it at once."
        )
        if not any(vectors.size and _is_ready(vectors) for vectors in needed):
            raise Unavailable(" ".join([backlog, *warnings]))
        warnings.append(backlog)
    return QueryEmbedding(encoder, vector, vector_indexes, warnings)


def embed_if_loaded(text: str, place: Searchable) -> QueryEmbedding | None:
    """Embed `text` only if that needs no waiting, since a write must not wait for the model."""
    try:
        model = models.find_configured()
    except Unavailable:
        return None
    encoder = encoders.if_loaded(model)
    if not encoder or not encoder.can_read(text):
        return None
    vector = encoder.embed(text, encoders.WINDOW_TOKENS)
    return QueryEmbedding(encoder, vector, [place.vectors(model)])


def compare_entries(place: Searchable, entries: Sequence[Entry]) -> dict[tuple[int, int], float]:
    """Return the cosine of each pair that is at all alike, by their positions in `entries`.

    Raises Unavailable if there is no model.
    """
    embedding = embed_query("", [place])
    rows = []
    with place.index() as index:
        for entry in entries:
            if embedding.encoder.can_read(entry.content[:_SAMPLE_CHARACTERS]):
                rows.append(index.rows.get(entry, 0))
            else:
                rows.append(0)  # No entry has this row, so it is like no other.
    return embedding.vector_indexes[0].among(rows, 2 * RELATED)


def _is_ready(vectors: VectorIndex) -> bool:
    """Say whether enough entries have vectors. One may always be missing, unless it is alone."""
    if vectors.waiting == 1 and vectors.size > 1:
        return True
    return vectors.waiting <= vectors.size * _MOST_MISSING
