"""What every reader gives: notes as their source has them, and what it had to leave out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


class Skipped(NamedTuple):
    """A record, or a part of one, that does not come in."""

    # A file of the source, with a line if that helps: "memory.jsonl:12".
    place: str
    reason: str


class Relation(NamedTuple):
    """A link to another note of the same source."""

    # In the source's own words, such as "works at".
    relation: str
    # The `place` of the note that it leads to.
    target: str


@dataclass(frozen=True, slots=True)
class Note:
    """A note, or an entity with its observations."""

    # Where it stands. No two notes of a source have the same.
    place: str
    # The file that it was read from, within the source's folder.
    file: str
    # What the source knows it by, which stays the same when the source grows.
    name: str
    title: str
    text: str
    kind: str = "note"
    # An entity's type.
    key: str = ""
    # Each as the source wrote it, or "" if that has none.
    date: str = ""
    updated: str = ""
    tags: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    # What else the source says of it, and a bank has no field for.
    properties: Mapping[str, str] = field(default_factory=dict)
    observations: tuple[str, ...] = ()
    relations: tuple[Relation, ...] = ()
    # The `place` that each link in the text leads to, by its target as `mentions` gives it.
    mentions: Mapping[str, str] = field(default_factory=dict)
    # It is about the user, and so is never shared.
    is_personal: bool = False


@dataclass(frozen=True, slots=True)
class Store:
    """All that was read from one source."""

    # Such as "basic-memory". It names the folder in the bank, and is a part of every id.
    format: str
    # Such as "Basic Memory".
    program: str
    # The folder of notes, or the one file that has them all.
    path: Path
    notes: list[Note]
    skipped: list[Skipped]
    # Why the whole of it is one person's, if it is. Worded to follow "because".
    why_private: str = ""

    @property
    def folder(self) -> Path:
        """Return the folder that each note's `file` is in."""
        return self.path if self.path.is_dir() else self.path.parent
