"""A reason to doubt an entry, and the record that somebody has settled it."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from memory_bank.markdown.entry import Entry, digest

# The field that `confirm` writes: the commit and the day that it was as of, and a token for each
# doubt settled. The three are told apart by their lengths.
CONFIRMED = "confirmed"
# What to do about something that a note names and that is gone.
CORRECT_OR_ARCHIVE = "Correct the note, or archive it."

_TOKEN_LENGTH = 4
_DAY_LENGTH = 8
_DAY_FORMAT = "%Y%m%d"
_COMMIT_LENGTH = 9


class Doubt(NamedTuple):
    """What a rule found against one entry."""

    # The name that users see, such as "missing_path". `doctor` calls it the check.
    reason: str
    evidence: str
    # What it is about, such as the path that is gone. A confirmation holds while this is the same.
    subject: str
    remedy: str = "Correct or close it, or confirm it if it still holds."
    # It is a fact that something which the note names is gone or renamed, and not a guess.
    is_certain: bool = False
    # The project's file that it concerns, if any.
    file: str = ""
    # Words of the entry, which say on which of its lines the trouble is.
    excerpt: str = ""

    @property
    def token(self) -> str:
        """Return what stands for this doubt in a confirmation."""
        return digest(self.reason, self.subject, length=_TOKEN_LENGTH)


def write_confirmation(entry: Entry, head: str, tokens: Iterable[str]) -> str:
    """Return the value of the field that settles the doubts with these tokens, as of now."""
    settled = [token for token in _read(entry) if len(token) == _TOKEN_LENGTH]
    today = datetime.now(UTC).strftime(_DAY_FORMAT)
    return ",".join(dict.fromkeys([head[:_COMMIT_LENGTH] or "yes", today, *settled, *tokens]))


def find_confirmed_day(entry: Entry) -> datetime | None:
    """Return the start of the last day on which an entry was confirmed, if it has been."""
    days = []
    for token in _read(entry):
        if len(token) == _DAY_LENGTH:
            with suppress(ValueError):
                days.append(datetime.strptime(token, _DAY_FORMAT).replace(tzinfo=UTC))
    return max(days, default=None)


def list_confirmed_commits(entry: Entry) -> list[str]:
    """Return the short hashes of the commits as of which an entry was confirmed.

    There are several after a merge of branches that each confirmed it.
    """
    return [token for token in _read(entry) if len(token) == _COMMIT_LENGTH]


def is_settled(entry: Entry, doubt: Doubt) -> bool:
    """Return whether somebody has confirmed the entry in the face of this very doubt."""
    return doubt.token in _read(entry)


def _read(entry: Entry) -> list[str]:
    return list(filter(None, entry.field(CONFIRMED).split(",")))
