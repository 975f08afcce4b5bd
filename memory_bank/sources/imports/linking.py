"""Find the note that a link in a folder of notes leads to."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from memory_bank.markdown import letters, mentions
from memory_bank.sources.imports import folder
from memory_bank.sources.imports.records import Note, Skipped

_EXTENSION = re.compile(r"\.(?:md|markdown)$", re.IGNORECASE)
_SEPARATORS = re.compile(r"[\s_-]+")
# "[[diagram.png]]" shows a file, which has been reported as such.
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|pdf|canvas)$", re.IGNORECASE)


class Names:
    """All that the notes may be called: by path, by name, by title or by an alias."""

    def __init__(self, notes: Iterable[Note]) -> None:
        self._files = set()
        # For each rank of name, the first note that has it in a folder, and in any folder (None).
        self._places: dict[tuple[int, str | None, str], str] = {}
        self._ranks = 0
        for note in notes:
            self._files.add(note.file)
            for rank, names in enumerate(_list_names(note)):
                self._ranks = max(self._ranks, rank + 1)
                for name in names:
                    for near in (posixpath.dirname(note.file), None):
                        self._places.setdefault((rank, near, _loosen(name)), note.place)

    def find(self, target: str, source: str) -> str | None:
        """Return the place of the note that a link in the file `source` means."""
        near = posixpath.dirname(source)
        target = target.removeprefix("memory://").replace("::", "/")
        # "C#" may be a name, and "Setup#Linux" a heading in one.
        for name in (target, target.partition("#")[0]):
            path = posixpath.normpath(posixpath.join(near, name))
            for file in (path, f"{path}.md"):
                if file in self._files:
                    return file
            loose = _loosen(name.removeprefix(mentions.RELATIVE).lstrip("/"))
            for rank in range(self._ranks):
                for where in (near, None):
                    if place := self._places.get((rank, where, loose)):
                        return place
        return None


def follow_links(notes: list[Note], names: Names, skipped: list[Skipped]) -> list[Note]:
    """Fill in where the links in each note's text lead, and report those that lead nowhere."""
    linked = []
    for note in notes:
        places = {}
        for target in _list_targets(note.text):
            if place := names.find(target, note.file):
                places[target] = place
            elif not _ATTACHMENT.search(target):
                name = folder.quote(target.removeprefix(mentions.RELATIVE))
                reason = f"The link to {name} leads to no note of the source. Its text is kept."
                skipped.append(Skipped(note.place, reason))
        linked.append(replace(note, mentions=places))
    return linked


def _list_targets(text: str) -> Iterable[str]:
    found = (mention.target for mention in mentions.targets(text) if mention.is_note)
    return dict.fromkeys(target for target in found if not target.startswith("#"))


def _list_names(note: Note) -> Iterator[Iterable[str]]:
    """Yield a note's names, the most exact sort first."""
    yield [note.name]
    yield [note.title]
    yield [note.file]
    yield note.aliases
    # A permalink may start with its project's name, which links leave out.
    yield [note.name.partition("/")[2]] if "/" in note.name else []
    yield [posixpath.basename(note.file), posixpath.basename(note.name)]


def _loosen(name: str) -> str:
    """Return what "Water Quality", "water-quality" and "water_quality.md" have in common."""
    return _SEPARATORS.sub(" ", letters.fold(_EXTENSION.sub("", name))).strip()
