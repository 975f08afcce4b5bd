"""Put the matching entries in their final order.

An entry starts with its match score from `scoring`, which is then adjusted in four steps:

1. In a conversation, it rises part of the way to the score of a better match next to it, and most
   of the way if that one asks it a question. A reply seldom repeats the words that it answers.
   Notes that only stand side by side do not lift each other.
2. It gains or loses 1% for each vote, and gains 2% if it is pinned and up to 1% if it is recent.
   That is enough to break a near tie, and no more.
3. Its score is halved if it is obsolete, or is front matter or a heading with no text.
4. If it was superseded by an entry that matches too, it is kept just below that entry.

Before all that, the matches among a project's own documents give way to the notes: the best loses a
little, and each next one more. Nobody chose to have those searched, and one subject may fill many
of their passages.

Among equal scores the newest entry comes first. So the order depends only on the files, the votes
and the day, and never on the order in which the index was filled.
"""

import heapq
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from memory_bank.markdown.entry import Entry
from memory_bank.search.filters import Filters
from memory_bank.search.index import Index
from memory_bank.search.scoring import Scores

_DAY_SECONDS = 86_400

_ANSWER_SHARE = 0.75
_CONVERSATION_SHARE = 0.4
# A longer entry stands by itself, even if it has a question somewhere.
_LONGEST_TURN = 500
# Not the question mark of a URL or of "a ? b : c".
_QUESTION = re.compile(r"(?<=\S)[?؟](?!\S)|？")
_SECOND_PERSON = re.compile(r"\b[Yy]our?\b")
# Entries that were written this far apart or more only happen to be neighbours.
_ONE_SITTING_SECONDS = 3600
_VOTE_BONUS = 0.01
_PIN_BONUS = 0.02
_RECENCY_BONUS = 0.01
_RECENCY_HALF_LIFE_SECONDS = 90 * _DAY_SECONDS
_OBSOLETE_FACTOR = 0.5
_JUST_BELOW = 0.999
# The nth best of a project's passages, or of its decision records, is divided by 1 + n times this.
_PASSAGE_STEP = 0.6
_RECORD_STEP = 0.2


class RankedEntry(NamedTuple):
    """An entry that a search found, and where it is."""

    entry: Entry
    # Counted from 1.
    line: int
    # The position of the entry's source in the list of those that were searched.
    source: int = 0


@dataclass(frozen=True, slots=True)
class Source:
    """One bank or collection to search: its index, the filters to apply, and the user's votes."""

    index: Index
    filters: Filters
    # The net votes, by entry id.
    votes: Mapping[str, int] = field(default_factory=dict)
    # It is a project's own documents, which must not crowd out the notes.
    gives_way: bool = False


class _DateOrder(NamedTuple):
    """A sort key that puts the newest entry first, and undated entries last in file order."""

    negated_time: float
    file: str
    position: int


def rank(
    sources: Sequence[Source], scores: Sequence[Scores], count: int, *, with_neighbours: bool
) -> list[RankedEntry]:
    """Return the best `count` hits of all the sources, given the match scores of each source."""
    candidates = []
    for number, source in enumerate(sources):
        matches = _give_way(source, scores[number]) if source.gives_way else scores[number]
        final_scores = best(source, matches, count, with_neighbours=with_neighbours)
        for entry, score in final_scores.items():
            candidates.append((score, RankedEntry(entry, source.index.line(entry), number)))

    def sort_key(candidate: tuple[float, RankedEntry]) -> tuple[float, bool, _DateOrder, int]:
        score, hit = candidate
        return (
            -score,
            hit.entry.is_search_only,
            _order_by_date(sources[hit.source], hit.entry),
            hit.source,
        )

    return [hit for _, hit in sorted(candidates, key=sort_key)[:count]]


def top(source: Source, scores: Scores, count: int) -> list[Entry]:
    """Return the best `count` entries of one source, with no lift from their neighbours."""
    return [hit.entry for hit in rank([source], [scores], count, with_neighbours=False)]


def list_newest(sources: Sequence[Source], count: int) -> list[RankedEntry]:
    """Return the newest `count` hits of all the sources, for a search that has no query."""
    hits_by_source = []
    for number, source in enumerate(sources):
        entries = newest(source, count)
        hits_by_source.append(
            [RankedEntry(entry, source.index.line(entry), number) for entry in entries]
        )

    def sort_key(hit: RankedEntry) -> float:
        return _order_by_date(sources[hit.source], hit.entry).negated_time

    return list(islice(heapq.merge(*hits_by_source, key=sort_key), count))


def newest(source: Source, count: int) -> list[Entry]:
    """Return the newest `count` entries that pass the source's filters, and may be listed.

    If only plans are asked for, return them in file order, which is the order to do them in.
    """
    entries = _filter_entries(source)
    if source.filters.kinds == ("plan",):
        return list(islice(entries, count))
    return heapq.nsmallest(count, entries, key=lambda entry: _order_by_date(source, entry))


def best(
    source: Source, scores: Scores, count: int, *, with_neighbours: bool = False
) -> dict[Entry, float]:
    """Work out the final scores of the best `count` entries, and perhaps of some more.

    Entries are visited from the best match down. The work stops at the first that could not get
    into the best `count` even with every bonus.
    """
    adjuster = _ScoreAdjuster(source, scores, with_neighbours)
    most_votes = max([0, *source.votes.values()])
    greatest_boost = (1 + _VOTE_BONUS * most_votes) * (1 + _PIN_BONUS + _RECENCY_BONUS)
    final_scores: dict[Entry, float] = {}
    # A heap of the best `count` final scores so far, with the lowest of them first.
    leaders: list[float] = []
    visited = set()
    for matching_row in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(leaders) == count and scores[matching_row] * greatest_boost < leaders[0]:
            break
        # This entry may lift its neighbours, so visit them now: the loop may stop before them.
        for row in (matching_row, *adjuster.find_neighbours(matching_row)):
            if row in visited:
                continue
            visited.add(row)
            entry = source.index.entries[row]
            if source.filters.accepts(entry):
                score = min(adjuster.adjust(row), adjuster.find_ceiling(entry))
                final_scores[entry] = score
                heapq.heappush(leaders, score)
                if len(leaders) > count:
                    heapq.heappop(leaders)
    return final_scores


def _give_way(source: Source, scores: Scores) -> Scores:
    entries = source.index.entries
    rows = [row for row in scores if source.filters.accepts(entries[row])]
    # What no longer holds must not take the place of what does.
    rows.sort(key=lambda row: (entries[row].is_obsolete, -scores[row], entries[row].id))
    divisors: dict[str, float] = {}
    lowered = {}
    for row in rows:
        kind = entries[row].kind
        step = _RECORD_STEP if kind == "decision" else _PASSAGE_STEP
        divisors[kind] = divisors.get(kind, 1) + step
        lowered[row] = scores[row] / divisors[kind]
    return lowered


class _ScoreAdjuster:
    """Applies the steps in the module's docstring to the match scores of one source."""

    def __init__(self, source: Source, scores: Scores, with_neighbours: bool) -> None:
        self._source = source
        self._index = source.index
        self._scores = scores
        self._with_neighbours = with_neighbours
        self._neighbours: dict[int, list[int]] = {}
        self._ceilings: dict[Entry, float] = {}
        # Ages are measured from the end of the day, so that the pages of one search agree.
        self._end_of_today = (time.time() // _DAY_SECONDS + 1) * _DAY_SECONDS

    def adjust(self, row: int) -> float:
        """Return a row's score after steps 1 to 3."""
        entry = self._index.entries[row]
        match_score = self._scores[row]
        score = match_score
        for neighbour in self.find_neighbours(row):
            gap = self._scores[neighbour] - match_score
            if gap > 0:
                score = max(score, match_score + self._find_share(row, neighbour) * gap)
        score *= self._compute_boost(entry)
        if entry.is_obsolete or entry.is_search_only:
            score *= _OBSOLETE_FACTOR
        return score

    def find_ceiling(self, entry: Entry) -> float:
        """Return the most that `entry` may score under step 4.

        That is just below every matching entry that supersedes it, directly or through others.
        """
        if entry.id not in self._index.successors:
            return math.inf
        # Each ceiling follows from those of the successors, so a chain is walked only once. There
        # is no recursion, since a chain may be thousands long.
        waiting = [entry]
        entered = set()
        while waiting:
            current = waiting[-1]
            successors = self._find_successors(current)
            if current in self._ceilings:
                waiting.pop()
            elif current not in entered:
                entered.add(current)
                waiting += [successor for successor in successors if successor not in entered]
            else:
                # The factor applies at each step, so that a whole chain comes out newest first.
                lowest = min(map(self._find_limit_from, successors), default=math.inf)
                self._ceilings[current] = lowest * _JUST_BELOW
        return self._ceilings[entry]

    def find_neighbours(self, row: int) -> Sequence[int]:
        """Find the adjacent rows that match the query too, and are in conversation with it."""
        if not self._with_neighbours:
            return ()
        if row not in self._neighbours:
            self._neighbours[row] = [
                other
                for other in self._index.find_adjacent(row)
                if other in self._scores and self._are_in_conversation(row, other)
            ]
        return self._neighbours[row]

    def _compute_boost(self, entry: Entry) -> float:
        """Return the factor, close to 1, for the entry's votes, pin and age."""
        boost = 1.0
        if entry.pinned:
            boost += _PIN_BONUS
        if entry.stamp:
            age = max(self._end_of_today - self._find_time(entry), 0)
            boost += _RECENCY_BONUS * 0.5 ** (age / _RECENCY_HALF_LIFE_SECONDS)
        votes = self._source.votes.get(entry.id, 0)
        return (1 + _VOTE_BONUS * votes) * boost

    def _find_successors(self, entry: Entry) -> set[Entry]:
        """Find the entries that directly supersede an obsolete one."""
        if not entry.is_obsolete:
            return set()
        return self._index.successors.get(entry.id, set()) - {entry}

    def _find_limit_from(self, successor: Entry) -> float:
        """Return the score that a successor keeps its predecessors below."""
        # In a circle of entries that supersede each other, one has no ceiling yet.
        ceiling = self._ceilings.get(successor, math.inf)
        row = self._index.rows[successor]
        if row in self._scores and self._source.filters.accepts(successor):
            return min(ceiling, self.adjust(row))
        return ceiling

    def _find_share(self, row: int, neighbour_row: int) -> float:
        """Return how much of the way to a better neighbour's score a row rises."""
        entry = self._index.entries[row]
        neighbour = self._index.entries[neighbour_row]
        if _asks(neighbour) and self._index.line(neighbour) < self._index.line(entry):
            return _ANSWER_SHARE
        return _CONVERSATION_SHARE

    def _are_in_conversation(self, row: int, other_row: int) -> bool:
        entry = self._index.entries[row]
        other = self._index.entries[other_row]
        if entry.section != other.section or not (_is_turn(entry) or _is_turn(other)):
            return False
        return abs(self._find_time(entry) - self._find_time(other)) < _ONE_SITTING_SECONDS

    def _find_time(self, entry: Entry) -> float:
        """Return the entry's time in seconds. Undated entries all get 0, so they are together."""
        if not entry.stamp:
            return 0
        return entry.stamp.at(self._source.filters.zone).timestamp()


def _asks(entry: Entry) -> bool:
    return len(entry.content) <= _LONGEST_TURN and bool(_QUESTION.search(entry.content))


def _is_turn(entry: Entry) -> bool:
    """Say whether the entry speaks to someone, as a turn of a conversation does."""
    if len(entry.content) > _LONGEST_TURN:
        return False
    return _asks(entry) or bool(_SECOND_PERSON.search(entry.content))


def _filter_entries(source: Source) -> Iterator[Entry]:
    """Yield, in file order, the entries that pass the source's filters, and may be listed."""
    for file in source.index.files.values():
        for entry in file.entries:
            if not entry.is_search_only and source.filters.accepts(entry):
                yield entry


def _order_by_date(source: Source, entry: Entry) -> _DateOrder:
    line = source.index.line(entry)
    if not entry.stamp:
        return _DateOrder(math.inf, entry.file, line)
    timestamp = entry.stamp.at(source.filters.zone).timestamp()
    # Of two entries from the same second, the one further down was written later.
    return _DateOrder(-timestamp, entry.file, -line)
