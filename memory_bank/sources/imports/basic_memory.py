"""Read a Basic Memory project: a folder of notes with a `title`, a `type` and a `permalink`.

Its observations, such as "- [method] Pour slowly #brewing", are lines of the text, and stay so.
Its database holds nothing that the files lack, apart from when it first saw each.
"""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from memory_bank.markdown import dates, mentions
from memory_bank.sources.imports import folder, linking
from memory_bank.sources.imports.folder import Folder, NoteFile
from memory_bank.sources.imports.records import Note, Relation, Store

# '- requires [[Grinder]] (burr)', or '- "pairs well with" [[Water]]'.
_RELATION = re.compile(
    r"""^[ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+(?P<relation>"[^"\n]+"|'[^'\n]+'|[^\s\[]+)[ \t]*"""
    r"(?P<link>\[\[[^\[\]\n]+\]\])[ \t]*(?:\([^\n]*\)[ \t]*)?$",
    re.MULTILINE,
)


def recognises(found: Folder) -> bool:
    """Say whether any note has Basic Memory's front matter. A site's pages have no type."""
    return any(file.front.word("permalink") and file.front.word("type") for file in found.notes)


def read(found: Folder) -> Store:
    """Make a note of each file. One that a person added may have no front matter yet."""
    notes = [_read_note(file) for file in found.notes]
    notes = linking.follow_links(notes, linking.Names(notes), found.skipped)
    notes = [replace(note, relations=_list_relations(note)) for note in notes]
    return Store("basic-memory", "Basic Memory", found.path, notes, found.skipped)


def _read_note(file: NoteFile) -> Note:
    properties = folder.flatten(file.front.values)
    title = properties.pop("title", "").strip() or PurePosixPath(file.name).stem
    note_type = properties.pop("type", "note")
    tags = folder.take_tags(properties)
    aliases = properties.pop("aliases", "").split(",")
    if isinstance(file.front.values.get("aliases"), list):
        aliases = file.front.words("aliases")  # One of these may hold a comma.
    date = folder.take_date(properties, "created", "date")
    if not date and (day := dates.find_in_file_name(file.name)):
        date = f"{day.moment:%Y-%m-%d}"
    return Note(
        file.name,
        file.name,
        properties.get("permalink") or file.name,
        title,
        file.text,
        date=date or folder.take_date(properties, "modified", "updated"),
        updated=folder.take_date(properties, "modified", "updated"),
        # The type is any word. As a kind, "decision" or "task" would put the note in the brief.
        tags=(*tags, "" if note_type == "note" else note_type),
        aliases=tuple(filter(None, map(str.strip, aliases))),
        properties=properties,
    )


def _list_relations(note: Note) -> tuple[Relation, ...]:
    relations = []
    for line in _RELATION.finditer(mentions.without_code(note.text)):
        for mention in mentions.targets(line["link"]):
            if place := note.mentions.get(mention.target):
                relations.append(Relation(line["relation"], place))
    return tuple(relations)
