"""Read Claude Code's auto memory, which is in ~/.claude/projects/PROJECT/memory/.

Each memory is a file with a `name`, a `description` and a `type`. Newer versions keep the type
under `metadata`, with the time of the last change. Older ones wrote notes with no front matter.
MEMORY.md has a line for each file, and may hold notes of its own.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from memory_bank.errors import BankError
from memory_bank.markdown import compare
from memory_bank.sources.imports import folder, linking
from memory_bank.sources.imports.folder import Folder, NoteFile
from memory_bank.sources.imports.records import Note, Store

FOLDER = "memory"
INDEX = "MEMORY.md"

# Who the user is, and how they want the assistant to work.
_PERSONAL_TYPES = ("user", "feedback")
_PROJECT_TYPES = ("project", "reference")
# These mean something only to Claude Code.
_BOOKKEEPING = ("node_type", "originsessionid")
# "- [Title](file.md) — hook"
_POINTER = re.compile(r"[-*+] +\[([^\]]+)\]\((?:\./)?([^()]+)\)[\s:—–-]*(.*)")
_HEADING = re.compile(r"#{1,6} +(.*)")


class _Pointer(NamedTuple):
    """What the index says of one file."""

    title: str = ""
    hook: str = ""


def is_project_folder(path: Path) -> bool:
    """Say whether this is the folder above the memory, which also has the transcripts."""
    memory = path / FOLDER
    return path.match(".claude*/projects/*") and memory.is_dir() and not memory.is_symlink()


def recognises(found: Folder) -> bool:
    """Say whether the top of a folder has the index, or a memory."""
    return any(
        file.name == INDEX or _is_memory(file)
        for file in found.notes
        if "/" not in file.name and not file.front.word("permalink")
    )


def read(found: Folder) -> Store:
    """Make a note of each memory, and one of whatever the index says besides pointing at them."""
    memories = [file for file in found.notes if file.name != INDEX]
    index = next((file.text for file in found.notes if file.name == INDEX), None)
    pointers, own_text = _read_index(
        _read_index_beside(found) if index is None else index, {file.name for file in memories}
    )
    notes = [_read_memory(file, pointers.get(file.name, _Pointer())) for file in memories]
    if index and own_text:
        notes.append(Note(INDEX, INDEX, INDEX, "Claude Code's memory", own_text, is_personal=True))
    notes = linking.follow_links(notes, linking.Names(notes), found.skipped)
    why_private = "Claude Code keeps this memory for you alone"
    return Store("claude-code", "Claude Code", found.path, notes, found.skipped, why_private)


def _is_memory(file: NoteFile) -> bool:
    properties = _list_properties(file)
    return "name" in properties and properties.get("type") in (*_PERSONAL_TYPES, *_PROJECT_TYPES)


def _list_properties(file: NoteFile) -> dict[str, str]:
    properties = folder.flatten(file.front.values)
    return {key.lower().removeprefix("metadata_"): value for key, value in properties.items()}


def _read_index_beside(found: Folder) -> str:
    """Return the index for a memory that is read alone, since that has its title."""
    with suppress(BankError):
        if not (found.path / INDEX).is_symlink():
            return folder.read_one(found.path / INDEX).notes[0].text
    return ""


def _read_index(text: str, files: Collection[str]) -> tuple[dict[str, _Pointer], str]:
    """Return the pointer to each file, and the other lines if they are more than headings."""
    pointers: dict[str, _Pointer] = {}
    others = []
    for line in text.split("\n"):
        match = _POINTER.fullmatch(line)
        file = unquote(match[2]) if match else ""
        if match and file in files and file not in pointers:
            pointers[file] = _Pointer("" if match[1] == file else match[1], match[3])
        else:
            others.append(line)
    if all(_HEADING.match(line) or not line.strip() for line in others):
        return pointers, ""
    return pointers, "\n".join(others).strip()


def _read_memory(file: NoteFile, pointer: _Pointer) -> Note:
    properties = _list_properties(file)
    for key in _BOOKKEEPING:
        properties.pop(key, "")
    name = properties.pop("name", "").strip()
    memory_type = properties.pop("type", "").strip().lower()
    tags = folder.take_tags(properties)
    description = properties.pop("description", "").strip()
    heading = _HEADING.match(file.text)
    title = pointer.title or name or (heading[1] if heading else PurePosixPath(file.name).stem)

    if _repeats(pointer.hook, description):
        pointer = pointer._replace(hook="")
    summaries = [text for text in (description, pointer.hook) if not _repeats(text, file.text)]
    return Note(
        file.name,
        file.name,
        name or file.name,
        title,
        f"{' — '.join(summaries)}\n\n{file.text}".strip(),
        kind="preference" if memory_type in _PERSONAL_TYPES else "note",
        date=folder.take_date(properties, "created", "date", "modified", "updated"),
        updated=folder.take_date(properties, "modified", "updated"),
        tags=(memory_type, *tags),
        aliases=(name,) if name not in ("", title) else (),
        properties=properties,
        # A note with no type may be about anything.
        is_personal=memory_type not in _PROJECT_TYPES,
    )


def _repeats(summary: str, text: str) -> bool:
    words = compare.join_words(summary)
    return not words or f" {words} " in f" {compare.join_words(text)} "
