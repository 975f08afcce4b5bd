"""Store a bank's candidates, and how far each transcript has been read.

Both are in one private file, so that they always change together.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from memory_bank.errors import BankError, write_failure
from memory_bank.storage import lock, private
from memory_bank.storage.tree import Tree

_FILE_NAME = "capture.json"
_FORMAT = 1
_MOST_DECISIONS = 200


@dataclass(frozen=True, slots=True)
class CandidateSource:
    """The conversation that a candidate came from."""

    client: str
    # The path of the transcript's file.
    transcript: str
    # When the conversation was last active, such as "2026-01-05T14:30:00Z".
    time: str


@dataclass(frozen=True, slots=True)
class Candidate:
    """A lesson or handoff that stays out of the bank until somebody accepts it."""

    id: str
    kind: str
    content: str
    source: CandidateSource
    # It says what a private note does, so it is for the owner alone, and is saved privately.
    private: bool = False


@dataclass
class CaptureState:
    """Everything that capture remembers about one bank."""

    # The candidates that wait for review, by id, oldest first.
    waiting: dict[str, Candidate] = field(default_factory=dict)
    # The text of each accepted or rejected candidate, by id, so that neither it nor a rewording
    # of it is offered again.
    settled: dict[str, str] = field(default_factory=dict)
    # A `run.Bookmark` for each transcript, as JSON, by the transcript's path.
    transcripts: dict[str, dict[str, Any]] = field(default_factory=dict)
    last_run: str = ""
    # The candidates of the latest decisions, by the id that undoes each, oldest first.
    decisions: dict[str, list[Candidate]] = field(default_factory=dict)

    def settle(self, undo_id: str, decided: list[Candidate]) -> None:
        """Stop offering some candidates, which have been accepted or rejected."""
        for candidate in decided:
            self.waiting.pop(candidate.id, None)
            # A lesson's text is kept so that it is not offered again in other words.
            self.settled[candidate.id] = "" if candidate.kind == "session" else candidate.content
        self.decisions = dict([*self.decisions.items(), (undo_id, decided)][-_MOST_DECISIONS:])

    def reopen(self, undo_id: str) -> list[Candidate]:
        """Let the candidates of one decision wait again, and return them."""
        decided = self.decisions.pop(undo_id, [])
        for candidate in decided:
            self.settled.pop(candidate.id, None)
            self.waiting[candidate.id] = candidate
        self.waiting = dict(sorted(self.waiting.items(), key=lambda item: item[1].source.time))
        return decided


def load(bank: Path) -> CaptureState:
    """Read the bank's capture state, which is empty if capture has never run."""
    for folder in private.folders(bank):
        path = folder / _FILE_NAME
        try:
            return _parse_state(json.loads(path.read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise BankError(
                "io_error",
                f"{path} cannot be read. Delete it to read the transcripts afresh; "
                "rejected candidates will then return.",
            ) from error
    return CaptureState()


def list_waiting(tree: Tree) -> dict[str, Candidate]:
    """Return the waiting candidates that a reader may see, by id, oldest first."""
    waiting = load(tree.folder).waiting
    # They quote the owner's conversations, where no rule can tell a private note in other words.
    if waiting and tree.withholds_anything():
        return {}
    return {id: each for id, each in waiting.items() if tree.has_private or not each.private}


def count(tree: Tree) -> int:
    """Return how many candidates wait for review, or 0 if their file cannot be read."""
    try:
        return len(list_waiting(tree))
    except BankError:
        return 0


@contextmanager
def changing(bank: Path) -> Iterator[CaptureState]:
    """Load the state under the bank's lock, and store it again when the block ends."""
    try:
        with lock.hold(bank):
            state = load(bank)
            yield state
            stored = {"format": _FORMAT, **asdict(state)}
            private.store(bank, _FILE_NAME, json.dumps(stored).encode())
    except OSError as error:
        raise write_failure(error, "the candidates") from error


def _parse_state(stored: dict[str, Any]) -> CaptureState:
    waiting = {key: _parse_candidate(fields) for key, fields in dict(stored["waiting"]).items()}
    # Release 1 kept none.
    decisions = {
        id: [_parse_candidate(fields) for fields in decided]
        for id, decided in dict(stored.get("decisions", {})).items()
    }
    return CaptureState(
        waiting, dict(stored["settled"]), dict(stored["transcripts"]), stored["last_run"], decisions
    )


def _parse_candidate(fields: dict[str, Any]) -> Candidate:
    source = fields["source"]
    return Candidate(
        fields["id"],
        fields["kind"],
        fields["content"],
        CandidateSource(source["client"], source["transcript"], source["time"]),
        bool(fields.get("private")),
    )
