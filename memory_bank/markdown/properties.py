"""Read the status and date that a record states in its text, as people and ADR tools write them."""

import re

from memory_bank.markdown import dates, inline, vocabulary
from memory_bank.markdown.stamp import Stamp

# The value in "**Status:** accepted" or "| Status | accepted |", or below a "## Status" heading.
# A bold name counts in mid-line too, where a formatter has joined such lines.
_PROPERTY = (
    r"(?:^[-*+_# ]{{0,10}}{name}(?:[*_]*[:：][*_ ]{{0,4}}|[ \t]*\n+)"
    r"|^\|[* ]*{name}[*: ]*\| *|(?<= )\*\*{name}(?::\*\*|\*\*:)\s+)(.{{1,60}})"
)
_FLAGS = re.IGNORECASE | re.MULTILINE
STATUS_LINE = re.compile(_PROPERTY.format(name=vocabulary.STATUS_LABEL), _FLAGS)
_DATE_LINE = re.compile(_PROPERTY.format(name="date"), _FLAGS)
# All that is under a "## Status" heading.
_STATUS_SECTION = re.compile(
    rf"^#+ +{vocabulary.STATUS_LABEL}[ \t]*\n((?:(?!#).*\n?){{1,30}})", _FLAGS
)
_STRUCK_OUT = re.compile(r"~~[^~]*~~")
_UNDECIDED = re.compile(
    r"(?:proposed|draft|under (?:review|discussion)|in review|rfc|vorgeschlagen|entwurf|proposée?"
    r"|propuest[oa]|propost[oa]|предложено|提议|提案中?)\b"
)
# These are never written over a status line or a status cell of the user's own.
UNSPELT_STATUSES = ("", "archived")
# What a status line or cell may hold, besides the words that `vocabulary` knows.
_PLAIN_STATUS_WORDS = ("accepted", "active", "open", "x", "")
# A status with a date or an agent: "done 2025-01-02", "superseded by the new queue".
_STATUS_DETAIL = re.compile(r"\d| (?:by|durch|par|por) ")


def find_status(text: str) -> str:
    """Return the status that a record states, or "".

    adr-tools adds a line to the Status section for each event, so one that ends the record wins.
    """
    if section := _STATUS_SECTION.search(text):
        for line in section[1].split("\n"):
            if vocabulary.leading_status(_STRUCK_OUT.sub("", line)) == "superseded":
                return "superseded"
    return vocabulary.leading_status(find_status_text(text))


def find_status_text(text: str) -> str:
    """Return what a record gives as its status, in its own words, less any that are struck out."""
    line = STATUS_LINE.search(text)
    return _STRUCK_OUT.sub("", inline.unescape(line[1])) if line else ""


def is_only_status(text: str) -> bool:
    """Tell whether a text says a status and no more, so that nothing is lost by replacing it."""
    word = vocabulary.plain(text)
    if word in _PLAIN_STATUS_WORDS:
        return True
    return bool(vocabulary.is_status(word)) and not _STATUS_DETAIL.search(word)


def is_undecided(status_text: str) -> bool:
    """Return whether a status such as "Proposed" says that a decision is not taken yet."""
    return bool(_UNDECIDED.match(vocabulary.plain(status_text)))


def find_date(text: str) -> Stamp | None:
    """Return the date in a line such as "Date: 2025-04-27"."""
    line = _DATE_LINE.search(text)
    return dates.find(line[1]) if line else None
