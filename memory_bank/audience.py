"""Facts about the caller of the current call: which tools it lacks, and how it counts text.

Advice and sizes are worked out in every layer, so these facts travel in a context variable and
not as an argument.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import NamedTuple

from memory_bank import limits


class Audience(NamedTuple):
    """The client that will read a reply. The defaults suit a client with every tool."""

    # The tools that `serve --tools` left out. A person lacks them all, and their arguments.
    withheld: frozenset[str] = frozenset()
    # Cline puts a reply into JSON once more, and applies its size limit to that.
    encodes_again: bool = False
    # Raises if the caller has cancelled the call.
    check_cancelled: Callable[[], None] = lambda: None
    # For a person: the command or flag that stands for a tool or an argument.
    spellings: Mapping[str, str] = MappingProxyType({})


_ANYONE = Audience()
_current = ContextVar("audience", default=_ANYONE)


@contextmanager
def addressing(audience: Audience) -> Iterator[None]:
    """Make `audience` the reader of every reply that is worked out in this block."""
    token = _current.set(audience)
    try:
        yield
    finally:
        _current.reset(token)


def if_offered(advice: str, otherwise: str = "") -> str:
    """Return `advice` in the caller's terms, or `otherwise` if it names something they lack.

    `advice` must hold none of the user's text, which might mention a tool by chance.
    """
    caller = _current.get()
    for name, spelling in caller.spellings.items():
        advice = advice.replace(name, spelling)
    return otherwise if any(name in advice for name in caller.withheld) else advice


def size(text: str) -> int:
    """Count the characters of `text` as the caller will."""
    if _current.get().encodes_again:
        text = json.dumps(text, ensure_ascii=False)[1:-1]
    return limits.characters(text)


def check_cancelled() -> None:
    """Raise if the caller has cancelled the current call."""
    _current.get().check_cancelled()
