"""Find the entries that say nearly what a new one does, which its author may want to supersede."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC
from typing import NamedTuple, Self

from memory_bank.markdown.entry import Entry
from memory_bank.search import by_meaning, ranking, scoring, words
from memory_bank.search.by_meaning import QueryEmbedding
from memory_bank.search.filters import Filters
from memory_bank.search.ranking import Source
from memory_bank.search.searchable import Searchable

# The share of words in common from which two texts are similar.
# "Use Redis for the queue" and "Use Postgres for the queue" have 0.67.
_SIMILAR_IN_WORDS = 0.6
# The cosine from which two texts say the same in other words.
_SIMILAR_IN_MEANING = 0.7
_COMPARED_CHARACTERS = 1000
# Candidates are found by the rarest words near the start.
_SEARCHED_CHARACTERS = 300
_RAREST_WORDS = 20
_CANDIDATES = 30
_MOST_RETURNED = 5
# Words count as the same if this many of their first letters are.
_STEM_LENGTH = 5


class _Wording(NamedTuple):
    """The stems of a text and of its first sentence: two rulings on a matter differ in reasons."""

    whole: set[str]
    opening: set[str]

    @classmethod
    def of(cls, text: str) -> Self:
        return cls(_stems(text), _stems(_first_sentence(text)))

    def compare(self, other: Self) -> float:
        return max(_overlap(self.whole, other.whole), _overlap(self.opening, other.opening))


def find_similar(bank: Searchable, entry: Entry) -> list[Entry]:
    """Return a few entries in force of the same kind as `entry`, the most similar first."""
    if entry.kind in ("change", "session"):
        return []  # A log repeats itself by nature.
    of_same_kind = Filters(UTC, kinds=(entry.kind,), statuses=("open", "active"))
    key = entry.field("key").casefold()
    with_same_key = replace(of_same_kind, fields=(("key", {key}),))
    # For these two, the key says what the entry is about, and other subjects do not matter.
    is_about_its_key = entry.kind in ("observation", "annotation")

    embedding = by_meaning.embed_if_loaded(_compared_text(entry), bank)
    with bank.index() as index:
        source = Source(index, with_same_key if is_about_its_key else of_same_kind)
        scores = _score_by_words(source, entry)
        if embedding:
            for other, cosine in _score_by_meaning(source, embedding).items():
                scores[other] = max(scores.get(other, 0), cosine)
        # An entity's key is only its type. For any other kind, the same key means the same topic.
        if key and not is_about_its_key and entry.kind != "entity":
            for other in ranking.newest(Source(index, with_same_key), _CANDIDATES):
                scores[other] = 1

    others = [other for other in scores if other.id != entry.id]
    in_force = [other for other in others if not other.is_obsolete and not other.is_search_only]
    return sorted(in_force, key=lambda other: -scores[other])[:_MOST_RETURNED]


def select_similar(statements: Mapping[Entry, Iterable[str]], entry: Entry) -> list[Entry]:
    """Return a few of some other entries, by how like `entry` any of their statements is."""
    wording = _Wording.of(_compared_text(entry))
    scores = {
        other: max(wording.compare(_Wording.of(text)) for text in texts)
        for other, texts in statements.items()
    }
    alike = [other for other in scores if scores[other] >= _SIMILAR_IN_WORDS]
    return sorted(alike, key=lambda other: -scores[other])[:_MOST_RETURNED]


def _score_by_words(source: Source, entry: Entry) -> dict[Entry, float]:
    text = _compared_text(entry)
    terms = words.parse(text[:_SEARCHED_CHARACTERS]).terms
    (matches,) = scoring.by_keyword([source.index], terms, _RAREST_WORDS)
    wording = _Wording.of(text)
    scores = {}
    for other in ranking.top(source, matches, _CANDIDATES):
        score = wording.compare(_Wording.of(_compared_text(other)))
        if score >= _SIMILAR_IN_WORDS:
            scores[other] = score
    return scores


def _score_by_meaning(source: Source, embedding: QueryEmbedding) -> dict[Entry, float]:
    (cosines,) = scoring.by_meaning([embedding.cosines(source.index)], _SIMILAR_IN_MEANING)
    closest = ranking.top(source, cosines, _CANDIDATES)
    return {other: cosines[source.index.rows[other]] for other in closest}


def _compared_text(entry: Entry) -> str:
    return f"{entry.title}\n{entry.content[:_COMPARED_CHARACTERS]}".strip()


def _first_sentence(text: str) -> str:
    return text.partition("\n")[0].partition(". ")[0]


def _stems(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in words.significant_words(text)}


def _overlap(one: set[str], other: set[str]) -> float:
    """Return Dice's coefficient: 1 for equal sets, and 0 for sets that share nothing."""
    if not one or not other:
        return 0
    return 2 * len(one & other) / (len(one) + len(other))
