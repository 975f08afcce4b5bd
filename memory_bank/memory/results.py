"""The data classes that several operations return."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, Literal, Self

from memory_bank.markdown.compare import Difference
from memory_bank.markdown.entry import Entry


@dataclass(kw_only=True)
class StoredEntry:
    """An entry of a bank or a passage of a document, whole. Text that it lacks is ""."""

    id: str
    kind: str
    status: str
    title: str
    content: str
    file: str
    # Counted from 1. It is 0 for an entry that is no longer in its file.
    line: int
    # The headings above it, as in "Parent > Child".
    section: str
    time: datetime | None
    # False if only a date was written, in which case `time` is that day's start.
    has_time_of_day: bool
    tags: tuple[str, ...]
    key: str
    # The globs of the files that it applies to.
    paths: tuple[str, ...]
    confidence: str
    pinned: bool
    # It is one of its reader's private notes.
    private: bool
    # It reads as open, but is history: its heading is repeated later, or its file is archived.
    outdated: bool
    # It has no bookkeeping, so its id is a hash of its text, and its title is part of `content`.
    hand_written: bool
    agent: str
    session: str
    # For a spec.
    revision: int | None
    # For a session.
    branch: str
    outcome: str
    # For a passage: the name of its collection, and its page if the document has pages.
    collection: str
    page: int | None

    @classmethod
    def of(cls, entry: Entry, zone: tzinfo, line: int = 0, **other_fields: Any) -> Self:
        """Describe a parsed entry. `other_fields` are those that a subclass adds."""
        fields = dict(reversed(entry.fields))  # Of two fields with one name, the first counts.
        # Writing these two into a note's bookkeeping does not make the note a passage.
        collection = "" if fields.get("id") else fields.get("collection", "")
        page = fields.get("page", "") if collection else ""
        return cls(
            id=entry.id,
            kind=entry.kind,
            status=entry.shown_status,
            title=entry.title,
            content=entry.content,
            file=entry.file,
            line=line,
            section=entry.section,
            time=entry.stamp.at(zone) if entry.stamp else None,
            has_time_of_day=bool(entry.stamp and entry.stamp.has_time),
            tags=entry.tags,
            key=fields.get("key", ""),
            paths=entry.paths,
            confidence=fields.get("confidence", ""),
            pinned=entry.pinned,
            private=entry.private,
            outdated=entry.outdated,
            hand_written=not fields,
            agent=fields.get("agent", ""),
            session=fields.get("session", ""),
            revision=entry.revision,
            branch=fields.get("branch", ""),
            outcome=fields.get("outcome", ""),
            collection=collection,
            page=int(page) if page else None,
            **other_fields,
        )

    @property
    def iso_time(self) -> str | None:
        """Return `time` in ISO 8601, as a date alone if that is all that was written."""
        if not self.time:
            return None
        if not self.has_time_of_day:
            return self.time.date().isoformat()
        return self.time.isoformat().replace("+00:00", "Z")

    @property
    def title_and_content(self) -> str:
        """Return the title, if there is one, as a line above the content."""
        return f"{self.title}\n{self.content}".strip()


@dataclass(kw_only=True)
class EntryChange:
    """How one entry differs between two versions of a bank."""

    type: Literal["added", "changed", "deleted"]
    # A deleted entry is given as it last was.
    entry: StoredEntry
    # For a changed entry: what it was, and which of its aspects differ, such as "status".
    before: StoredEntry | None
    aspects: list[str]

    @classmethod
    def of(cls, difference: Difference, zone: tzinfo, **other_fields: Any) -> Self:
        """Describe a difference. `other_fields` are those that a subclass adds."""
        before = None
        if difference.old and difference.new:
            before = StoredEntry.of(difference.old, zone)
        return cls(
            type=difference.change,
            entry=StoredEntry.of(difference.entry, zone),
            before=before,
            aspects=difference.aspects if before else [],
            **other_fields,
        )


@dataclass(kw_only=True)
class HistoryEvent(EntryChange):
    """A change to an entry, and the commit that made it. All four are "" until it is committed."""

    commit: str
    author: str
    # In ISO 8601.
    time: str
    subject: str
