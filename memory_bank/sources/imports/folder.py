"""Read a folder of Markdown notes, each into its front matter and its text."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from memory_bank import limits
from memory_bank.errors import BankError, clip
from memory_bank.markdown import dates, encoding, front_matter, lines
from memory_bank.markdown.front_matter import FrontMatter
from memory_bank.sources.imports.records import Skipped
from memory_bank.storage import credentials, files, projects
from memory_bank.storage.names import is_markdown

_PACKAGE_FOLDERS = {*projects.PACKAGE_FOLDERS, "venv"}
# A value that YAML refuses unless it is quoted, as in "description: Tests: never mock".
_NEEDS_QUOTES = re.compile(r"^([ ]*\w+: +)([`@%*].*|[^\s\"'{|>].*: .*)$", re.MULTILINE)
# A value that YAML would cut short as if by a comment, as in "description: Mends issue #12".
_HAS_HASH = re.compile(r"^((?:title|name|description): +)([^\s\"'\[{|>#].* #.*)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class NoteFile:
    """One Markdown file. Front matter that cannot be read is left in its text."""

    # Its path within the folder, with forward slashes.
    name: str
    front: FrontMatter
    text: str


@dataclass(slots=True)
class Folder:
    """The notes of a folder, and what else it has."""

    path: Path
    notes: list[NoteFile] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def read_all(path: Path, bank: Path) -> Folder:
    """Read the notes at any depth, leaving out hidden files, packages and the folder `bank`."""
    found = Folder(path)
    for count, listed in enumerate(_walk(path, bank), 1):
        if count > limits.IMPORTED_FILES:
            message = f"{path} has over {limits.IMPORTED_FILES:,} files. Name a smaller folder."
            raise BankError("too_large", message)
        outcome = _read_note(path, listed) if isinstance(listed, str) else listed
        if isinstance(outcome, Skipped):
            found.skipped.append(outcome)
        else:
            found.notes.append(outcome)
            if problem := outcome.front.problem:
                reason = f"Its front matter {problem}, so that comes in only as text."
                found.skipped.append(Skipped(outcome.name, reason))
    return found


def read_one(path: Path) -> Folder:
    """Read one note, as if its folder had nothing else."""
    outcome = _read_note(path.parent, path.name)
    if isinstance(outcome, Skipped):
        raise BankError("invalid_argument", f"{path}: {outcome.reason}")
    return Folder(path.parent, [outcome])


def flatten(values: Mapping[str, object], prefix: str = "") -> dict[str, str]:
    """Return nested values as texts, so that {"author": {"name": "Ann"}} has "author_name"."""
    flat: dict[str, str] = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}_")
        elif value is not None:
            flat[f"{prefix}{key}"] = _spell(value)
    return flat


def take_date(properties: dict[str, str], *keys: str) -> str:
    """Remove and return the first of these properties that is a clear date."""
    for key in keys:
        if dates.parse(properties.get(key, "")):
            return properties.pop(key)
    return ""


def take_tags(properties: dict[str, str]) -> list[str]:
    """Remove and return the tags, which may be written as "a, b" or as "#a #b"."""
    tags = properties.pop("tags", "")
    if tags.startswith('["') and tags.endswith('"]'):  # Models send a list as a text.
        tags = tags[1:-1].replace('"', "")
    return re.split(r",|\s(?=#)", tags)


def quote(text: str) -> str:
    """Return a name from the source, fit for a message."""
    return f'"{clip(" ".join(credentials.mask(encoding.scrub(text)).split()))}"'


def _spell(value: object) -> str:
    if isinstance(value, dict):
        return f"({', '.join(f'{key}: {_spell(inner)}' for key, inner in value.items())})"
    return ", ".join(map(_spell, value)) if isinstance(value, list) else str(value)


def _walk(root: Path, bank: Path) -> Iterator[str | Skipped]:
    """Yield the name of each note, from the top level downwards."""
    prefixes = [""]
    for prefix in prefixes:
        try:
            children = sorted(os.listdir(root / prefix))
            statuses = {child: os.lstat(root / prefix / child) for child in children}
        except OSError as error:
            if not prefix:
                raise
            yield Skipped(prefix, f"The folder cannot be read: {error.strerror}.")
            continue
        for child, status in statuses.items():
            name = prefix + child
            if child.startswith(".") or child in _PACKAGE_FOLDERS:
                continue
            if files.is_link(status):
                yield Skipped(name, "It is a link, which is not followed.")
            elif stat.S_ISDIR(status.st_mode):
                if root / name != bank:
                    prefixes.append(f"{name}/")
            elif is_markdown(name):
                yield name
            else:
                yield Skipped(name, "It is not Markdown.")


def _read_note(root: Path, name: str) -> NoteFile | Skipped:
    try:
        contents = files.read(root / name, "It")
    except BankError as error:
        return Skipped(name, error.message)
    if not contents:
        return Skipped(name, "It has gone since its folder was listed.")
    source = encoding.decode(contents.data)
    if source.damage:
        return Skipped(name, f"It {source.damage}. Save it as UTF-8.")
    text = lines.to_lf(source.text).lstrip("\n")
    front = front_matter.read(text)
    block = front.text
    # Models write front matter by hand. Claude Code makes the second of these repairs too.
    mended = _HAS_HASH.sub(_quote_value, block)
    if mended != block:
        front = front_matter.read(mended)
    if front.problem:
        front = front_matter.read(_NEEDS_QUOTES.sub(_quote_value, mended))
    if front.problem:
        return NoteFile(name, FrontMatter(problem=front.problem), text)
    return NoteFile(name, front, text[len(block) :].strip())


def _quote_value(line: re.Match[str]) -> str:
    value = line[2].replace("'", "''")
    return f"{line[1]}'{value}'"
