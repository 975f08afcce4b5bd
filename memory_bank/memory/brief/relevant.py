"""Find the entries that bear on a task and its files, however old they are."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from datetime import UTC
from pathlib import Path
from typing import NamedTuple

from memory_bank.bank import Bank
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief.pool import interleave
from memory_bank.memory.entries import mentions
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.entries.graph import Graph
from memory_bank.search import ranking, scoring, words
from memory_bank.search.by_meaning import QueryEmbedding, embed_query
from memory_bank.search.filters import Filters
from memory_bank.search.index import Index
from memory_bank.search.ranking import Source
from memory_bank.search.scoring import Scores
from memory_bank.search.searchable import Searchable, hold_indexes
from memory_bank.search.semantic.models import Unavailable
from memory_bank.search.words import Query
from memory_bank.sources.documents.project.collection import ProjectDocuments
from memory_bank.storage import feedback

# How many of the task's files, and how many hits of each search, are looked at.
_MAX_FILES = 20
_MAX_CANDIDATES = 40
# How many entries each way of finding them may contribute.
_MAX_BY_WORDS = 8
_MAX_BY_MEANING = 4
_MAX_BY_FILE = 8
_MAX_ON_CODE = 24
_MAX_PITFALLS = 4
_MAX_RECORDS = 3
_MAX_LINKED_TO_ERROR = 2
# The fraction of the best score that a hit needs. A pitfall is worth a mention on less evidence.
_MIN_SCORE_FRACTION = 0.4
_MIN_PITFALL_SCORE_FRACTION = 0.2
# A record is long, and has some of any task's words by chance.
_MIN_RECORD_SCORE_FRACTION = 0.6
# An entry with none of the task's words needs this cosine, and this fraction of the best one.
_MIN_COSINE = 0.3
_MIN_COSINE_FRACTION = 0.75

_PITFALL_KINDS = ("error", "dead_end", "solution")
_LASTING_KINDS = ("annotation", "convention", "decision", *_PITFALL_KINDS)

# File names and words that any task could have, and that say nothing of its subject.
_STOCK_FILE_NAME = re.compile("index|main|init|mod|lib|app|run|utils|types|tests?|readme")
# This matches the "fix" of "fix the parser", but not that of "fix_links.py".
_STOCK_WORD = re.compile(
    r"\b(?:add|fix|implement|update|make|use|new|work|change|please|need|want|let|continue"
    r"|task|code|file)s?\b(?![-_./]\w)",
    re.IGNORECASE,
)


class Relevance(NamedTuple):
    """What a search for the task found."""

    # The best first.
    entries: list[Entry]
    # The words that were searched for.
    keywords: tuple[str, ...]


def find_relevant(
    bank: Bank,
    documents: Mapping[str, Document],
    own_documents: ProjectDocuments | None,
    task: str,
    files: Sequence[str],
) -> Relevance:
    """Search the bank for a task and for the paths that the task will touch.

    The ways of finding entries take turns, so that each one's best comes early.
    """
    query = _build_query(task, files[:_MAX_FILES])
    if not query.terms and not files:
        return Relevance([], query.words)

    # Imported here so that a brief with no task, as most hooks ask for, skips the code parsers.
    from memory_bank.sources.code import anchors

    files = files[:_MAX_FILES]
    project = bank.location.project
    searchable = bank.searchable(documents)
    graph = Graph(Catalog(documents))
    embedding = _embed_task(searchable, task)
    symbols = anchors.symbols_in(project, files)
    with searchable.index() as index:
        cosines = embedding.cosines(index) if embedding else {}
        on_code = []
        if symbols:
            on_code = list(anchors.notes_on(index, project, symbols))[:_MAX_ON_CODE]
        votes = feedback.load(bank.folder)
        by_words, pitfalls = _find_by_words(index, graph, query, votes)
        by_meaning = _find_by_meaning(index, cosines, votes)
        by_file = interleave(_find_mentions(index, project, path) for path in files)
        hits = interleave([by_words, on_code, by_meaning, by_file, pitfalls])
    records = _find_records(searchable, own_documents, query)
    return Relevance(interleave([follow_links(graph, hits), records]), query.words)


def _build_query(task: str, files: Sequence[str]) -> Query:
    """Query for the telling words of the task and its file names, or else for all its words."""
    stems = [posixpath.basename(path).partition(".")[0] for path in files]
    stems = [stem for stem in stems if not _STOCK_FILE_NAME.fullmatch(stem.strip("_").lower())]
    query = words.parse(f"{_STOCK_WORD.sub(' ', task)} {' '.join(stems)}")
    if query.terms:
        return query
    return words.parse(task)


def _embed_task(bank: Searchable, task: str) -> QueryEmbedding | None:
    """Return the task's embedding, or None if there is no task or no model."""
    if not task.strip():
        return None
    try:
        return embed_query(task, [bank])
    except Unavailable:
        return None


def _find_by_words(
    index: Index, graph: Graph, query: Query, votes: Mapping[str, int]
) -> tuple[list[Entry], list[Entry]]:
    """Return the best matches of any kind, and the best among the pitfalls."""
    if not query.terms:
        return [], []
    (matches,) = scoring.by_keyword([index], query.terms)
    scores = ranking.best(Source(index, Filters(UTC), votes), matches, _MAX_CANDIDATES)
    # Only what can be shown sets the bar, and a superseded entry stands for its successor.
    scores = {entry: score for entry, score in scores.items() if graph.in_force(entry)}
    best_score = max(scores.values(), default=0)
    hits = _rank_above(scores, best_score * _MIN_SCORE_FRACTION)

    only_pitfalls = Source(index, Filters(UTC, _PITFALL_KINDS), votes)
    pitfall_scores = ranking.best(only_pitfalls, matches, _MAX_CANDIDATES)
    pitfalls = _rank_above(pitfall_scores, best_score * _MIN_PITFALL_SCORE_FRACTION)
    return hits[:_MAX_BY_WORDS], pitfalls[:_MAX_PITFALLS]


def _find_records(
    notes: Searchable, own_documents: ProjectDocuments | None, query: Query
) -> list[Entry]:
    """Return the decision records in force that match about as well as the best note or record."""
    if not (own_documents and own_documents.records and query.terms):
        return []
    with hold_indexes([notes, own_documents.prepare_search()]) as indexes:
        note_scores, own_scores = scoring.by_keyword(indexes, query.terms)
        in_force = Source(indexes[1], Filters(UTC, ("decision",), ("active",)))
        scores = ranking.best(in_force, own_scores, _MAX_RECORDS)
    best_score = max([0, *note_scores.values(), *scores.values()])
    return _rank_above(scores, best_score * _MIN_RECORD_SCORE_FRACTION)[:_MAX_RECORDS]


def _rank_above(scores: Mapping[Entry, float], min_score: float) -> list[Entry]:
    """List the entries that reach `min_score`, the best first and then the newest."""
    entries = [entry for entry, score in scores.items() if score >= min_score]
    return sorted(entries, key=lambda entry: (-scores[entry], -entry.sort_time, entry.id))


def _find_by_meaning(index: Index, cosines: Scores, votes: Mapping[str, int]) -> list[Entry]:
    min_cosine = max(_MIN_COSINE, max(cosines.values(), default=0) * _MIN_COSINE_FRACTION)
    (scores,) = scoring.by_meaning([cosines], min_cosine)
    return ranking.top(Source(index, Filters(UTC), votes), scores, _MAX_BY_MEANING)


def _find_mentions(index: Index, project: Path, path: str) -> list[Entry]:
    """List the entries that mention a file, with lasting kinds first and then the newest."""
    name = posixpath.basename(path)
    expression = " OR ".join(term.expression for term in words.parse(name).terms)
    if not expression:
        return []
    entries = []
    for row in index.having(expression):
        entry = index.entries[row]
        is_mentioned = any(
            mentions.is_same_file(other, path, project) for other in mentions.list_paths(entry)
        )
        if is_mentioned and not entry.is_obsolete:
            entries.append(entry)
    entries.sort(key=lambda entry: (entry.kind not in _LASTING_KINDS, -entry.sort_time, entry.id))
    return entries[:_MAX_BY_FILE]


def follow_links(graph: Graph, hits: list[Entry]) -> list[Entry]:
    """Replace each superseded hit with its successor, and add what is linked to an error."""
    entries = []
    for hit in hits:
        entry = graph.in_force(hit)
        if not entry:
            continue
        entries.append(entry)
        if entry.kind == "error":
            entries += _find_linked_pitfalls(graph, entry)[:_MAX_LINKED_TO_ERROR]
    return list(dict.fromkeys(entries))


def _find_linked_pitfalls(graph: Graph, error: Entry) -> list[Entry]:
    linked = [edge.ends[0] for edge in graph.around(error) if len(edge.ends) == 1]
    return [entry for entry in linked if entry.kind in _PITFALL_KINDS and not entry.is_obsolete]
