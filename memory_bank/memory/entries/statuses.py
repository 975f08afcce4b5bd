"""Which statuses each kind can have, and the other spellings that callers use."""

from collections.abc import Sequence

from memory_bank.errors import BankError, clip, quoted
from memory_bank.markdown.entry import (
    ENDED,
    OPEN_STATUSES,
    OUTCOMES,
    RECORD_STATUSES,
    STATUSES,
    TASK_KINDS,
    TASK_STATUSES,
    outcome_named,
)
from memory_bank.memory import inputs

_STATUSES_OF_TASKS = (*TASK_STATUSES, "superseded", "archived", "active")
_STATUSES_OF_OTHERS = ("active", "resolved", "superseded", "archived")
_FILTERS = ("open", "pinned", *STATUSES, ENDED, *OUTCOMES, *RECORD_STATUSES)
# These are no tasks, but come to an end as a task does.
ENDING_KINDS = ("question", "focus", "error")

_OTHER_WORDS = {
    "todo": "open planned pending new not_started backlog queued unresolved unanswered incomplete",
    "doing": "in_progress wip started ongoing underway working in_review investigating",
    "blocked": "on_hold waiting stuck paused",
    "done": "complete completed finished closed fixed solved answered shipped implemented",
    "dropped": "cancelled canceled abandoned wont_do wont_fix skipped",
    "active": "current accepted approved adopted decided",
    "superseded": "superceded replaced",
    "archived": "archive",
}
_SYNONYMS = {word: status for status, words in _OTHER_WORDS.items() for word in words.split()}
# In a search, these cover what is under way or blocked too.
_UNFINISHED = ("open", "unresolved", "unanswered", "incomplete")
_OUTCOME_OF_STATUS = {"done": "succeeded", "doing": "partial", "blocked": "partial"}
_MEANINGS = {status: status for status in STATUSES} | _SYNONYMS


def parse_status(kind: str, text: str) -> str:
    """Return the status that `text` means for this kind: "In progress" is a task's "doing"."""
    status = adapt(inputs.find_choice(text, _MEANINGS), kind)
    choices = _STATUSES_OF_TASKS if kind in TASK_KINDS else _STATUSES_OF_OTHERS
    if kind == "session" and inputs.squeeze(text) == ENDED:
        raise BankError(
            "invalid_argument",
            f'A session is "{ENDED}" once it has a handoff, so that status cannot be set.',
        )
    if status not in choices:
        raise BankError(
            "invalid_argument",
            f'"{clip(text)}" is no status of a {kind}. Use one of {quoted(choices)}.',
        )
    return status


def find_meaning(text: str) -> str:
    """Return the status that a word means, whatever the kind, or "" if it is none."""
    status = inputs.find_choice(text, _MEANINGS)
    return status if status in STATUSES else ""


def parse_filter(text: str, kinds: Sequence[str]) -> set[str]:
    """Return the statuses that a search for `text` means, among entries of these kinds or of any.

    A word means what it would in a save, so "fixed" finds a resolved error and a done task.
    """
    status = outcome_named(text) or inputs.parse_choice(
        "status", text, _FILTERS, _SYNONYMS | dict.fromkeys(_UNFINISHED, "open")
    )
    if not kinds:
        is_synonym_of_done = status == "done" and inputs.squeeze(text) != status
        return {"done", "resolved"} if is_synonym_of_done else {status}
    meanings = {status, *(adapt(status, kind) for kind in kinds)}
    if status == "active" and set(kinds) <= set(TASK_KINDS):
        meanings.add("open")
    # An error or a focus is never listed as open work, unless it is what was asked for.
    if status == "open" and "question" not in kinds:
        meanings.add("active")
    if status != "active" and not set(kinds) <= {*TASK_KINDS, *ENDING_KINDS}:
        meanings.discard("active")  # It would let in every decision or note.
    return meanings


def adapt(status: str, kind: str) -> str:
    """Return a kind's own word for a status: a task that is resolved is done."""
    if kind in TASK_KINDS:
        return "done" if status == "resolved" else status
    if kind in ENDING_KINDS and status in TASK_STATUSES:
        return "active" if status in OPEN_STATUSES else "resolved"
    return status


def is_status_of(kind: str, status: str) -> bool:
    """Say whether an entry of this kind can have this status."""
    if kind in TASK_KINDS:
        return status in _STATUSES_OF_TASKS and status != "active"
    return status in _STATUSES_OF_OTHERS


def parse_outcome(text: str) -> str:
    """Return the outcome of a session that `text` means, or "" for no text."""
    status = inputs.find_choice(text, _MEANINGS)
    outcome = outcome_named(text) or _OUTCOME_OF_STATUS.get(status, "")
    if text and not outcome:
        raise BankError(
            "invalid_argument", f'"{clip(text)}" is no outcome. Use one of {quoted(OUTCOMES)}.'
        )
    return outcome
