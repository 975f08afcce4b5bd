"""List the lessons that were captured from transcripts, and accept or reject some."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from memory_bank.bank import Written
from memory_bank.errors import BankError, quoted
from memory_bank.markdown import items
from memory_bank.markdown.entry import random_id
from memory_bank.memory import inputs
from memory_bank.memory.entries import saving, sessions
from memory_bank.memory.entries.author import Author
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.entries.saving import NewEntry
from memory_bank.memory.scope import Scope, operation
from memory_bank.sources.capture import candidates, novelty, settings
from memory_bank.sources.capture.candidates import Candidate
from memory_bank.storage.draft import Draft

_MOST_ACCEPTED_AT_ONCE = 20
_MOST_UNKNOWN_NAMED = 5


@dataclass(frozen=True, slots=True)
class Accepted:
    """A candidate's id, and the entry that it has become."""

    candidate: str
    id: str
    file: str


@dataclass(frozen=True, slots=True)
class Review:
    """The candidates that were saved, and the ids of those that were dropped."""

    accepted: list[Accepted]
    rejected: list[str]
    # What takes the decision back.
    undo_id: str = ""


@operation
def list_waiting(scope: Scope) -> list[Candidate]:
    """Return the candidates that wait for review, newest first."""
    return list(reversed(candidates.list_waiting(scope.bank.tree).values()))


@operation
def is_capture_on(scope: Scope) -> bool:
    """Say whether the user has turned capture on for this project."""
    return settings.is_on(scope.bank.location)


@operation
def review(scope: Scope, *, accept: Iterable[str] = (), reject: Iterable[str] = ()) -> Review:
    """Save some candidates to the bank, and drop others for good."""
    accept = _parse_ids("accept", accept)
    reject = _parse_ids("reject", reject)
    if set(accept) & set(reject) or len(accept) > _MOST_ACCEPTED_AT_ONCE:
        message = f"Accept at most {_MOST_ACCEPTED_AT_ONCE} at once, and none that you also reject."
        raise BankError("invalid_argument", message)
    return decide(scope, accept, reject)


@operation
def decide(scope: Scope, accept: list[str], reject: list[str], content: str = "") -> Review:
    """Review any number of candidates. `content` is new text for the one that is accepted."""
    inputs.check_text(inputs.ENTRY, content=content)
    if content.strip() and len(accept) != 1:
        raise BankError("invalid_argument", "New text goes with accepting one candidate.")
    waiting = candidates.list_waiting(scope.bank.tree)
    if unknown := [id for id in accept + reject if id not in waiting]:
        listed = quoted(unknown[:_MOST_UNKNOWN_NAMED])
        message = f"No candidate waits with the id {listed}. Nothing was changed."
        raise BankError("not_found", message)

    # The entries come first. If this stops in between, accepting again finds them as duplicates.
    chosen = [replace(waiting[id], content=content.strip() or waiting[id].content) for id in accept]
    written = _save_all(scope, chosen) if chosen else Written([])
    undo_id = written.write_id or random_id()
    with candidates.changing(scope.bank.folder) as state:
        state.settle(undo_id, [waiting[id] for id in accept + reject])
    return Review(written.result, reject, undo_id)


def _parse_ids(name: str, given: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(inputs.parse_list(name, given, inputs.IDS)))


def _save_all(scope: Scope, chosen: list[Candidate]) -> Written[list[Accepted]]:
    inputs.check_storable(*(candidate.content for candidate in chosen))
    author = scope.author()

    def plan(draft: Draft) -> list[Accepted]:
        return [_save(draft, candidate, author) for candidate in chosen]

    return scope.bank.change(plan)


def _save(draft: Draft, candidate: Candidate, author: Author) -> Accepted:
    # The note may have been saved since capture last ran.
    notes = novelty.list_private_notes(draft.documents())
    private = candidate.private or novelty.gives_away(candidate.content, notes)
    new = NewEntry(candidate.kind, items.clean(candidate.content), private=private)
    if candidate.kind == "session":
        # It keeps its own date, or it would displace a later handoff.
        ended = datetime.fromisoformat(candidate.source.time).astimezone(author.zone)
        new = replace(new, title=sessions.make_title(ended))
        author = replace(author, agent=candidate.source.client, session="", moment=ended)
    entry = saving.place(draft, Catalog(draft.documents()), new, [], author).entry
    return Accepted(candidate.id, entry.id, entry.file)
