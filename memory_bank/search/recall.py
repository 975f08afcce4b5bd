"""Answer one query from several banks and collections, in the best mode that is to be had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from memory_bank.search import by_meaning, ranking, scoring, spelling
from memory_bank.search.by_meaning import RELATED, QueryEmbedding
from memory_bank.search.filters import Filters
from memory_bank.search.index import Index
from memory_bank.search.ranking import RankedEntry, Source
from memory_bank.search.scoring import Scores
from memory_bank.search.searchable import Searchable, hold_indexes
from memory_bank.search.semantic.models import Unavailable
from memory_bank.search.words import Query

MODES = ("hybrid", "keyword", "semantic", "exact", "title")


@dataclass(frozen=True, slots=True)
class Target:
    """A bank or collection to search, with the filters and the user's votes that apply to it."""

    searchable: Searchable
    filters: Filters
    votes: Mapping[str, int]
    # As in `Source`.
    gives_way: bool = False


@dataclass(frozen=True, slots=True)
class Answer:
    """The best hits of a query, and how they were found."""

    hits: list[RankedEntry]
    # The mode that was used. Empty if there was no query.
    mode: str = ""
    # Each word that no entry has, and the word that was searched for as well.
    corrected: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # For each hit, where its passage starts that is closest in meaning, if the model was used.
    closest: dict[RankedEntry, int] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class _Scored:
    # One for each index.
    scores: list[Scores]
    corrected: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def search(targets: Sequence[Target], query: Query, mode: str, count: int) -> Answer:
    """Return the first `count` hits. With no `mode`, use the model if it is there."""
    used_mode = _choose_mode(query, mode)
    embedding = None
    warnings = []
    if used_mode in ("hybrid", "semantic"):
        try:
            searchables = [target.searchable for target in targets]
            # A new project's documents must not hold up a search that has the words to go by.
            may_lag = [
                n for n, target in enumerate(targets) if target.gives_way and used_mode == "hybrid"
            ]
            embedding = by_meaning.embed_query(query.literal, searchables, may_lag)
            warnings += embedding.warnings
        except Unavailable as reason:
            used_mode = "keyword"
            if mode or reason.is_fault:
                warnings.append(f"Searched by keyword. {reason}")

    with hold_indexes([target.searchable for target in targets]) as indexes:
        sources = [
            Source(index, target.filters, target.votes, target.gives_way)
            for index, target in zip(indexes, targets, strict=True)
        ]
        if not used_mode:
            return Answer(ranking.list_newest(sources, count))
        scored = _score(indexes, query, used_mode, embedding)
        with_neighbours = used_mode not in ("exact", "title")
        hits = ranking.rank(sources, scored.scores, count, with_neighbours=with_neighbours)
        closest = _find_closest_passages(hits, indexes, embedding) if embedding else {}
    return Answer(hits, used_mode, scored.corrected, warnings + scored.warnings, closest)


def _choose_mode(query: Query, asked_for: str) -> str:
    if query.terms:
        return asked_for or "hybrid"
    if query.text:
        return "exact"  # Symbols such as "✅" or "->" hold no word.
    return ""


def _score(
    indexes: Sequence[Index], query: Query, mode: str, embedding: QueryEmbedding | None
) -> _Scored:
    if mode == "exact":
        return _Scored([scoring.by_literal(index, query.literal) for index in indexes])
    if mode == "title":
        return _Scored([scoring.by_title(index, query) for index in indexes])

    corrected: dict[str, str] = {}
    if not embedding:
        query, corrected = spelling.correct(indexes, query, None)
        scores = scoring.by_keyword(indexes, query.terms)
    else:
        cosines = [embedding.cosines(index, place) for place, index in enumerate(indexes)]
        if mode == "semantic":
            scores = scoring.by_meaning(cosines, RELATED)
        else:
            query, corrected = spelling.correct(indexes, query, embedding.encoder.knows)
            scores = scoring.by_both(scoring.by_keyword(indexes, query.terms), cosines, RELATED)
    if not query.phrases:
        return _Scored(scores, corrected)

    with_phrases = [
        scoring.with_phrases(index, index_scores, query.phrases)
        for index, index_scores in zip(indexes, scores, strict=True)
    ]
    if query.is_prose and any(with_phrases):
        return _Scored(scoring.put_first(scores, with_phrases), corrected)
    # A question may quote loosely. A phrase on its own is a plain test of whether it is there.
    is_lone_phrase = query.literal != query.text
    if any(with_phrases) or is_lone_phrase or not any(scores):
        return _Scored(with_phrases, corrected)
    warning = "No entry has all that stands in quotes, so the quotes were ignored."
    return _Scored(scores, corrected, [warning])


def _find_closest_passages(
    hits: list[RankedEntry], indexes: Sequence[Index], embedding: QueryEmbedding
) -> dict[RankedEntry, int]:
    closest = {}
    for hit in hits:
        row = indexes[hit.source].rows[hit.entry]
        vectors = embedding.vector_indexes[hit.source]
        closest[hit] = vectors.closest_place(row, hit.entry, embedding.vector)
    return closest
