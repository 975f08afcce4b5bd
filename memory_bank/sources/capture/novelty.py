"""Decide whether a lesson only repeats something that is already known."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC
from functools import lru_cache

from memory_bank.bank import Bank
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import is_private
from memory_bank.search import ranking, scoring, words
from memory_bank.search.filters import Filters
from memory_bank.search.ranking import Source

# A lesson is a repeat if an older text has this share of its words.
_REPEAT_SHARE = 0.85
_ENTRIES_COMPARED = 10
# A shorter note is within many texts by chance.
_FEWEST_TELLING_STEMS = 3
# Words are compared by their first letters, so that "decide" matches "decided".
_STEM_LENGTH = 5
# These stems show that a sentence is a lesson, but not which lesson it is.
_CUE_STEMS = {
    *("alway", "pleas", "prefe", "remem", "use", "using", "now", "no", "ok", "actua", "here"),
    *("decid", "decis", "chose", "go", "going", "let", "inste"),
    *("tried", "faile", "fixed", "runni", "editi"),
}
_NEGATIONS = {"not", "never", "don", "didn", "doesn", "won", "stop", "avoid"}
# What a sentence turns down: "npm" in "Use pnpm instead of npm".
_REJECTED_OPTION = re.compile(
    r"(?:\b(?:instead of|rather than|over)|, not) ([^,.;\n]+)", re.IGNORECASE
)


def is_in_bank(bank: Bank, lesson: str) -> bool:
    """Say whether one of the bank's entries already says what the lesson does."""
    with bank.searchable().index() as index:
        (scores,) = scoring.by_keyword([index], words.parse(lesson).terms)
        entries = ranking.top(Source(index, Filters(UTC)), scores, _ENTRIES_COMPARED)
    return is_repeat(lesson, (f"{entry.title}\n{entry.content}" for entry in entries))


def is_repeat(lesson: str, older_texts: Iterable[str]) -> bool:
    """Say whether an older text has nearly all of the lesson's words, and is not its opposite."""
    new = _find_stems(lesson)
    subject = new - _NEGATIONS
    for text in older_texts:
        old = _find_stems(text)
        if len(subject & old) >= _REPEAT_SHARE * len(subject) and not _is_opposite(new, old):
            return True
    return False


def list_private_notes(documents: Mapping[str, Document]) -> list[str]:
    """Return the texts that a lesson must not give away."""
    files = [document for name, document in documents.items() if is_private(name)]
    return [entry.content for document in files for entry in document.entries]


def gives_away(lesson: str, notes: Sequence[str]) -> bool:
    """Say whether a lesson repeats one of some notes, or holds one as a handoff may."""
    telling = [note for note in notes if len(_find_stems(note)) >= _FEWEST_TELLING_STEMS]
    return is_repeat(lesson, notes) or any(is_repeat(note, [lesson]) for note in telling)


def _is_opposite(new: frozenset[str], old: frozenset[str]) -> bool:
    """Say whether only one of the two is negated, as with "Never use Redis" and "Use Redis"."""
    is_old_negated = bool(old & _NEGATIONS)
    if new & _NEGATIONS:
        return not is_old_negated
    # In a much longer text, the negation is probably about something else.
    return is_old_negated and len(old) < 2 * len(new)


# Cached because every lesson is compared with every earlier candidate.
@lru_cache(maxsize=4096)
def _find_stems(text: str) -> frozenset[str]:
    """Return the stems of the text's words, with a "-" before those of a rejected option.

    The mark keeps "A instead of B" from being a repeat of "B instead of A".
    """
    stated = _stem_words(_REJECTED_OPTION.sub(" ", text))
    rejected = _stem_words(" ".join(_REJECTED_OPTION.findall(text)))
    return frozenset(stated | {f"-{stem}" for stem in rejected})


def _stem_words(text: str) -> set[str]:
    return {word[:_STEM_LENGTH] for word in words.significant_words(text)} - _CUE_STEMS
