"""The entry, which is the unit of memory, with its kinds, statuses and ids."""

import os
import re
from datetime import UTC
from typing import NamedTuple

from memory_bank.markdown.stamp import Stamp

TASK_KINDS = ("plan", "task", "change")
# These have one value for each key.
KEYED_KINDS = ("convention", "pattern", "focus")
# These stay in force until something replaces them.
RULING_KINDS = ("decision", "convention", "pattern", "preference")
# Each of these is a file of its own.
FILE_KINDS = ("entity", "spec", "session")
KINDS = (
    "decision",
    *KEYED_KINDS,
    "question",
    *TASK_KINDS,
    "error",
    "solution",
    "dead_end",
    "preference",
    "note",
    "annotation",
    "trace",
    *FILE_KINDS,
    "observation",
)
# A passage of a collection has one of these kinds, unless it is a plan or a session.
PASSAGE_KINDS = ("document", "ledger")

OPEN_STATUSES = ("todo", "doing", "blocked")
OBSOLETE_STATUSES = ("dropped", "superseded", "archived", "rejected", "deprecated")
TASK_STATUSES = (*OPEN_STATUSES, "done", "dropped")
STATUSES = (*TASK_STATUSES, "active", "resolved", "superseded", "archived")
# Of a session. It follows from the time of its end, so it is never written as a status.
ENDED = "ended"
# Only a decision record in the project's own files has one of these. None of them is in force.
RECORD_STATUSES = ("proposed", "rejected", "deprecated", "unclear")

OUTCOMES = ("succeeded", "partial", "failed")
_OUTCOME_SYNONYMS = {
    "partial_plus": "partial",
    "partial_minus": "partial",
    "success": "succeeded",
    "failure": "failed",
}

# The relation of a link that names none.
PLAIN_LINK = "links_to"
SUPERSEDES = "supersedes"

# The names of the files of private notes start with this.
PRIVATE_FOLDER = ".private/"

# Each sort of id has its own length, so ids of two sorts can never be equal.
_RANDOM_ID_LENGTH = 8
HASH_LENGTH = 10
_SESSION_ID_LENGTH = 11
PASSAGE_ID_LENGTH = 12

# Ids are in Crockford's base 32, which has no i, l, o or u to misread.
ID_DIGIT = "[0-9a-hjkmnp-tv-z]"
_TO_CROCKFORD = bytes.maketrans(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", b"0123456789abcdefghjkmnpqrstvwxyz"
)
# Five bytes make eight digits.
_RANDOM_ID_BYTES = 5
_HASH_BYTES = 15

# The names and values in an entry's bookkeeping comment: (("id", "k3f9x2ab"), ("kind", "task")).
Fields = tuple[tuple[str, str], ...]
# Marks a passage of a project's file that teammates lack. No note can have a name with a space.
UNSHARED = ("not shared", "yes")


class Link(NamedTuple):
    """A link from an entry, as in `depends_on [[7hq2m0cd]]`. The target is as it was written."""

    relation: str
    target: str


class Entry(NamedTuple):
    """One thing that is remembered: a decision, a task, a paragraph of notes.

    Its document keeps its line number, so an entry that has only moved is still equal.
    """

    id: str
    file: str
    section: str
    content: str
    kind: str
    status: str
    stamp: Stamp | None = None
    title: str = ""
    # The line that stands for a heading above the entry's list, such as "Next steps:".
    label: str = ""
    tags: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    # The bookkeeping as written, fields of later versions included. Empty if the id is a hash.
    fields: Fields = ()
    # It reads as open, but is history: its heading is repeated later, or its file is archived.
    outdated: bool = False
    # A heading with nothing under it, or front matter: a query can find it, but it is never listed.
    is_search_only: bool = False

    def field(self, name: str) -> str:
        """Return the value of a bookkeeping field, or "" if the entry has no such field."""
        for key, value in self.fields:
            if key == name:
                return value
        return ""

    @property
    def has_bookkeeping(self) -> bool:
        """Return whether a tool has saved or changed the entry. If not, it is hand-written."""
        return bool(self.fields)

    @property
    def has_written_id(self) -> bool:
        """Return whether the id stands in the file, rather than being a hash of the text."""
        return bool(self.field("id"))

    @property
    def pinned(self) -> bool:
        """Return whether the entry is pinned, however a person has spelt the yes."""
        return self.field("pinned") in ("yes", "true", "1")

    @property
    def private(self) -> bool:
        """Return whether this is one of its reader's private notes, or marked as unshared."""
        return is_private(self.file) or UNSHARED in self.fields

    @property
    def is_imported(self) -> bool:
        """Return whether this is a page that came from another memory program."""
        return bool(self.field("imported"))

    @property
    def sort_time(self) -> float:
        """Return a time to sort by, or 0 if it is undated. A date with no zone is read as UTC."""
        if not self.stamp:
            return 0
        return self.stamp.at(UTC).timestamp()

    @property
    def paths(self) -> tuple[str, ...]:
        """Return the globs of the files that the entry applies to. With none, it is general."""
        return tuple(filter(None, map(str.strip, self.field("paths").split(","))))

    @property
    def revision(self) -> int | None:
        """Return the revision number, or None if it is missing or is not a number."""
        number = self.field("revision")
        if re.fullmatch("[0-9]{1,9}", number):
            return int(number)
        return None

    @property
    def shown_status(self) -> str:
        """Return the status as readers are given it, in which a handoff has ended."""
        is_handoff = self.kind == "session" and bool(self.field("ended") or self.content)
        return ENDED if is_handoff and self.status == "active" else self.status

    @property
    def is_open(self) -> bool:
        """Return whether this is an unfinished task or an unanswered question."""
        is_unanswered = self.kind == "question" and self.status == "active"
        return not self.outdated and (self.status in OPEN_STATUSES or is_unanswered)

    @property
    def is_obsolete(self) -> bool:
        """Return whether the entry no longer holds. A finished task still does."""
        return self.outdated or self.status in OBSOLETE_STATUSES


def is_private(file: str) -> bool:
    """Return whether a file's name is that of private notes."""
    return file.startswith(PRIVATE_FOLDER)


def default_status(kind: str) -> str:
    """Return the status of an entry of this kind that states none."""
    if kind == "change":
        return "done"
    if kind in TASK_KINDS:
        return "todo"
    return "active"


def outcome_named(given: str) -> str:
    """Return the one of `OUTCOMES` that a word such as "Success" means, or "" for none."""
    word = re.sub(r"[ -]", "_", given.strip().lower())
    if word in OUTCOMES:
        return word
    return _OUTCOME_SYNONYMS.get(word, "")


def marks_for(kind: str, status: str) -> tuple[str, str]:
    """Return the checkbox and the status word to write, either of which may be empty.

    A blocked task gives ("[ ] ", "blocked"). A change is a line of a log, and gets no checkbox.
    """
    word = "" if status == default_status(kind) else status
    if kind not in ("plan", "task"):
        return "", word
    if status == "done":
        return "[x] ", ""
    return "[ ] ", word


def random_id() -> str:
    """Return a new id for an entry that a tool writes."""
    return _to_base32(os.urandom(_RANDOM_ID_BYTES))


def digest(*parts: str, length: int = HASH_LENGTH) -> str:
    """Return a short hash of some strings, by default in the form of a hand-written entry's id."""
    import hashlib  # Slow to import, and a hook that reads stored entries makes no ids.

    sha256 = hashlib.sha256("\0".join(parts).encode()).digest()
    return _to_base32(sha256[:_HASH_BYTES])[:length]


def fixed_id(*parts: str) -> str:
    """Return an id like those of `random_id`, which is the same whenever these strings are."""
    return digest(*parts, length=_RANDOM_ID_LENGTH)


def derive_id(entry_id: str, *parts: str) -> str:
    """Return an id of the same sort for an entry that has to give up one that it shares."""
    length = HASH_LENGTH if is_adopted(entry_id) else _RANDOM_ID_LENGTH
    return digest(entry_id, *parts, length=length)


def is_adopted(entry_id: str) -> bool:
    """Return whether an id that stands in a file began as the hash of hand-written text.

    Such text is still read by the rules for hand-written text, as it was before it got its id.
    """
    return len(entry_id) == HASH_LENGTH


def looks_like_id(text: str) -> bool:
    """Return whether `text` could be an entry's id: a random one, a hash or a session's."""
    return bool(re.fullmatch(rf"\w{{{_RANDOM_ID_LENGTH},{_SESSION_ID_LENGTH}}}", text))


def is_random_id(text: str) -> bool:
    """Return whether `random_id` could have made `text`."""
    return _is_base32(text, _RANDOM_ID_LENGTH)


def is_passage_id(text: str) -> bool:
    """Return whether `text` has the form of the id of a passage in a collection."""
    return _is_base32(text, PASSAGE_ID_LENGTH)


def _is_base32(text: str, length: int) -> bool:
    return len(text) == length and bool(re.fullmatch(f"{ID_DIGIT}+", text))


def _to_base32(data: bytes) -> str:
    import base64

    return base64.b32encode(data).translate(_TO_CROCKFORD).decode()
