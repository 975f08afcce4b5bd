"""Make one pass over a project's transcripts, and store their new lessons as candidates."""

import time
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from memory_bank.bank import Bank
from memory_bank.markdown.encoding import scrub
from memory_bank.markdown.entry import digest
from memory_bank.sources.capture import candidates, extractor, novelty, transcripts
from memory_bank.sources.capture.candidates import Candidate, CandidateSource, CaptureState
from memory_bank.sources.capture.conversation import Conversation
from memory_bank.sources.capture.extractor import CommandFailed
from memory_bank.sources.capture.sentences import Lesson
from memory_bank.sources.capture.settings import CaptureSettings
from memory_bank.sources.capture.transcripts import Transcript, TranscriptTruncated

# A conversation that has been quiet for this long has ended.
_IDLE_SECONDS = 30 * 60
_MAX_WAITING_HANDOFFS = 3
_ID_LENGTH = 8


@dataclass
class CaptureReport:
    """What one pass did."""

    transcripts: int = 0
    # The number of new candidates.
    found: int = 0
    problems: list[str] = field(default_factory=list)


@dataclass
class Bookmark:
    """How far one transcript has been read, and what its conversation held up to there."""

    # Where the rules have read to, and where the user's command has.
    position: int = 0
    extracted: int = 0
    # When the last message was sent, or 0 if the transcript does not say.
    last_message_time: float = 0
    # When the conversation was last active, by that message or else by the file.
    last_active: float = 0
    has_ended: bool = False
    conversation: Conversation = field(default_factory=Conversation)
    # The file's size and time of modification.
    stamp: list[int] = field(default_factory=list)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Rebuild a bookmark from what `to_json` returned."""
        return cls(
            position=stored["position"],
            extracted=stored["extracted"],
            last_message_time=stored["said"],
            last_active=stored["time"],
            has_ended=stored["has_ended"],
            conversation=Conversation.from_json(stored["conversation"]),
            stamp=stored["stamp"],
        )

    def to_json(self) -> dict[str, Any]:
        """Return the bookmark as it is stored."""
        return {
            "position": self.position,
            "extracted": self.extracted,
            "said": self.last_message_time,
            "time": self.last_active,
            "has_ended": self.has_ended,
            "conversation": asdict(self.conversation),
            "stamp": self.stamp,
        }

    def is_idle(self) -> bool:
        """Say whether the conversation has been quiet for long enough to count as ended."""
        return time.time() - self.last_active > _IDLE_SECONDS


def run(bank: Bank, settings: CaptureSettings, *, is_asked_for: bool = False) -> CaptureReport:
    """Read what is new in the project's transcripts, and store the lessons as candidates.

    The user's command costs time or money, so it is only given conversations that have ended,
    unless the user has asked for this pass.
    """
    bookmarks = candidates.load(bank.folder).transcripts
    report = CaptureReport()
    for transcript in transcripts.find_transcripts(bank.location.project):
        report.transcripts += 1
        name = _name_transcript(transcript)
        bookmark = Bookmark.from_json(bookmarks[name]) if name in bookmarks else Bookmark()
        try:
            outcome = _capture_transcript(bank, transcript, bookmark, settings, is_asked_for)
        except (OSError, ValueError) as error:
            report.problems.append(
                f"{name} could not be read: {_describe_error(error)}. It is tried again next time."
            )
        else:
            report.found += outcome.found
            report.problems += outcome.problems
    return report


def _capture_transcript(
    bank: Bank,
    transcript: Transcript,
    bookmark: Bookmark,
    settings: CaptureSettings,
    is_asked_for: bool,
) -> CaptureReport:
    """Read one transcript on from its bookmark, if there is anything new to learn from it."""
    report = CaptureReport(transcripts=1)
    status = transcript.path.stat()
    stamp = [status.st_size, status.st_mtime_ns]
    has_just_ended = not bookmark.has_ended and bookmark.is_idle()
    is_command_due = is_asked_for and settings.command and bookmark.extracted != bookmark.position
    if stamp == bookmark.stamp and not has_just_ended and not is_command_due:
        return report

    project = bank.location.project
    try:
        lessons, bookmark = _apply_rules(transcript, project, bookmark, status.st_mtime)
    except TranscriptTruncated:
        lessons, bookmark = _apply_rules(transcript, project, Bookmark(), status.st_mtime)
    bookmark.stamp = stamp

    if settings.command and (bookmark.has_ended or is_asked_for):
        try:
            lessons = _ask_command(transcript, project, bookmark.extracted, settings) + lessons
        except CommandFailed as failure:
            report.problems.append(
                f"The capture command {failure}, so only the rules read {transcript.path.name}."
            )
        # Each part of a conversation is given to the command once, even if the command fails.
        bookmark.extracted = bookmark.position

    report.found = _store_lessons(bank, transcript, lessons, bookmark)
    return report


def _apply_rules(
    transcript: Transcript, project: Path, start: Bookmark, modified: float
) -> tuple[list[Lesson], Bookmark]:
    """Follow the conversation from `start`. Return its lessons, and a bookmark at its end."""
    bookmark = deepcopy(start)
    lessons: list[Lesson] = []
    for message in transcripts.read(transcript, start.position, project):
        for event in message.events:
            lessons += bookmark.conversation.follow(event, project)
        bookmark.position = message.end
        bookmark.last_message_time = message.time or bookmark.last_message_time
    bookmark.last_active = min(bookmark.last_message_time or modified, modified)
    bookmark.has_ended = bookmark.is_idle()
    if bookmark.has_ended and (handoff := bookmark.conversation.make_handoff()):
        lessons.append(handoff)
    return lessons, bookmark


def _ask_command(
    transcript: Transcript, project: Path, start: int, settings: CaptureSettings
) -> list[Lesson]:
    """Return the lessons that the user's command finds in the transcript from `start` on."""
    events = []
    for message in transcripts.read(transcript, start, project):
        events += message.events
    if not events:
        return []
    return extractor.extract_lessons(settings, events)


def _store_lessons(
    bank: Bank, transcript: Transcript, lessons: list[Lesson], bookmark: Bookmark
) -> int:
    """Store the bookmark, and the lessons that are new. Return how many candidates were added."""
    name = _name_transcript(transcript)
    source = CandidateSource(transcript.client, name, _format_time(bookmark.last_active))
    offered = []
    for kind, content in dict.fromkeys(lessons):
        if kind == "session":
            # Its id comes from the transcript, so a later handoff replaces the earlier one.
            offered.append(Candidate(digest(kind, name, length=_ID_LENGTH), kind, content, source))
        elif not novelty.is_in_bank(bank, content):
            lesson_id = digest(kind, content, length=_ID_LENGTH)
            offered.append(Candidate(lesson_id, kind, content, source))

    added = 0
    with candidates.changing(bank.folder) as state:
        for candidate in offered:
            if _is_already_known(candidate, state):
                continue
            if candidate.id not in state.waiting:
                added += 1
            state.waiting[candidate.id] = candidate
        for handoff in _find_stale_handoffs(state):
            del state.waiting[handoff.id]
        _mark_private(state, bank)
        state.transcripts[name] = bookmark.to_json()
        state.last_run = _format_time(time.time())
    return added


def _mark_private(state: CaptureState, bank: Bank) -> None:
    """Check all that wait, since a user says a thing before the assistant saves it privately."""
    notes = novelty.list_private_notes(bank.refresh().documents)
    for id, candidate in state.waiting.items():
        if not candidate.private and novelty.gives_away(candidate.content, notes):
            state.waiting[id] = replace(candidate, private=True)


def _is_already_known(candidate: Candidate, state: CaptureState) -> bool:
    """Say whether the candidate has been settled, or repeats one that is settled or waiting."""
    if candidate.id in state.settled:
        return True
    if candidate.kind == "session":
        return False
    waiting = [other.content for other in state.waiting.values() if other.kind != "session"]
    return novelty.is_repeat(candidate.content, [*state.settled.values(), *waiting])


def _find_stale_handoffs(state: CaptureState) -> list[Candidate]:
    """Return all but the newest few of the waiting handoffs."""
    handoffs = [candidate for candidate in state.waiting.values() if candidate.kind == "session"]
    handoffs.sort(key=lambda handoff: handoff.source.time)
    return handoffs[:-_MAX_WAITING_HANDOFFS]


def _describe_error(error: Exception) -> str:
    if isinstance(error, OSError):
        return error.strerror or str(error)
    # The parser's own message may quote the conversation.
    return "it is not whole JSON"


def _name_transcript(transcript: Transcript) -> str:
    return scrub(str(transcript.path))


def _format_time(timestamp: float) -> str:
    return f"{datetime.fromtimestamp(max(timestamp, 0), UTC):%Y-%m-%dT%H:%M:%SZ}"
