"""Order doubted entries by how much harm they could do, and word their evidence."""

from collections.abc import Mapping, Sequence

from memory_bank.markdown.entry import Entry
from memory_bank.memory.evidence.doubt import Doubt

# An assistant acts on the first of these without looking.
_KINDS = ("focus", "convention", "preference", "decision", "task", "plan", "question", "pattern")
_MOST_DOUBTS_WORDED = 3


def sort(doubts: Mapping[Entry, Sequence[Doubt]]) -> list[Entry]:
    """Return the entries, the weightiest first. Those of equal weight keep their order."""
    return sorted(doubts, key=lambda entry: (rank(entry), not doubts[entry][0].is_certain))


def rank(entry: Entry) -> tuple[bool, int]:
    """Return what sorts the entries that could do the most harm first."""
    return not entry.pinned, _KINDS.index(entry.kind) if entry.kind in _KINDS else len(_KINDS)


def word_evidence(doubts: Sequence[Doubt]) -> str:
    """Return the evidence against one entry as a few sentences, or "" if there is none."""
    sentences = list(dict.fromkeys(doubt.evidence for doubt in doubts))
    if (others := len(sentences) - _MOST_DOUBTS_WORDED) > 0:
        sentences[_MOST_DOUBTS_WORDED:] = [f"And {others} more."]
    return " ".join(sentences)
