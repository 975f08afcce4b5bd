"""Find the decision records that a later one seems to undo, though neither says "supersedes"."""

import re
from collections import defaultdict
from collections.abc import Sequence

# What a title gives up: "Remove Redis", "Use Vite instead of Gulp" or "Move from Gulp to Vite".
_GIVEN_UP = re.compile(
    r"\b(?:remove|drop|abandon|retire|replace|get rid of|stop using|instead of|rather than"
    r"|(?:move|migrate|switch)(?: away)? from) (?:the )?"
    r"([\w .+#-]+?)(?= (?:with|by|to|for|in|from|as|and) | ?[(,:]|$)"
)
_WORD = re.compile(r"[\w+#]+")


def find_undone(titles: Sequence[str]) -> set[int]:
    """Return the positions of those titles, oldest first, that a later one goes against."""
    # For each word, the positions of the titles that have it and do not give it up.
    keepers = defaultdict(set)
    given_up = []
    for position, title in enumerate(map(str.lower, titles)):
        given_up += [(position, _WORD.findall(words)) for words in _GIVEN_UP.findall(title)]
        for word in _WORD.findall(_GIVEN_UP.sub("", title)):
            keepers[word].add(position)
    undone = set()
    for position, words in given_up:
        others = set.intersection(*(keepers[word] for word in words)) if words else set()
        # The later of the two either gives it up, or takes it up again.
        undone |= {min(position, other) for other in others - {position}}
    return undone
