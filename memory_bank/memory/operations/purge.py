"""Remove one text, such as a secret, from all the private copies that are kept of notes."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from memory_bank.errors import BankError
from memory_bank.git import changes
from memory_bank.markdown import pages
from memory_bank.memory import inputs
from memory_bank.memory.scope import Scope, operation
from memory_bank.search import storing
from memory_bank.sources.capture import daemon
from memory_bank.storage import atomic, lock, private
from memory_bank.storage.tree import Tree

_MARK = "[purged]"
# The name of a file cannot have brackets everywhere.
_MARK_IN_NAME = "purged"
# A page's name, such as "offline-sync-k3f9x2ab.md", is made from its title's first words.
_PAGE_NAME = re.compile(r"(?<![\w-])(?P<slug>[\w-]+)(?=-\w{8}\.md)")
_SIGNS = re.compile(r"[\W_]+")
# A shorter text would be found in the records' own ids and times.
_SHORTEST_TEXT = 6
# These hold a record's or a candidate's identity, and none of a note's text.
_KEYS_TO_KEEP = ("id", "time", "commit", "encoding", "bom", "changed", "entries")
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be", "cp1252")


@dataclass(frozen=True, slots=True)
class Purged:
    """How many private files held the text, and which of the bank's own notes still do."""

    file_count: int
    notes: list[str]


@operation
def purge(scope: Scope, text: str) -> Purged:
    """Blank a text out of the journal, the trash and the rest, for every bank in the repository."""
    inputs.check_text(inputs.ENTRY, text=text)
    if len(text.strip()) < _SHORTEST_TEXT:
        raise BankError("invalid_argument", f"Give at least {_SHORTEST_TEXT} characters to purge.")
    text = text.strip()
    documents = scope.bank.refresh().documents
    eraser = _Eraser(text, documents.keys())
    file_count = 0
    if any(_list_private_files(scope.bank.tree)):
        with lock.hold(scope.bank.folder):
            paths = list(_list_private_files(scope.bank.tree))
            file_count = sum(_purge_file(path, eraser) for path in paths)
    # An index holds a text as stems in any order, so it cannot be blanked out.
    storing.discard_all()
    notes = [name for name, note in documents.items() if eraser.finds(f"{name}\n{note.text}")]
    return Purged(file_count, notes)


class _Eraser:
    """Blanks one text out of others, also where we have cut it short or made a name of it."""

    def __init__(self, text: str, notes: Collection[str]) -> None:
        self.text = text
        self._notes = notes
        self._whole = _make_pattern(text)
        self._slug = "-".join(re.findall(r"[^\W_]+", text.lower()))
        # A label ends in "…" wherever it has run out of room, which may be within the text.
        start = _SIGNS.sub(r"[\\W_]{0,9}", text[:_SHORTEST_TEXT])
        self._cut_short = re.compile(rf"{start}[^…\n]{{0,200}}…")

    def finds(self, text: str) -> bool:
        return self.erase(text) != text

    def erase(self, text: str) -> str:
        if text in self._notes:
            return text  # A record must still find its file, whose name anybody can see.
        if ".md" in text and len(self._slug) >= _SHORTEST_TEXT:
            text = _PAGE_NAME.sub(self._erase_in_name, text)
        return self._cut_short.sub(self._erase_start, self._whole.sub(_blank_out, text))

    def _erase_in_name(self, match: re.Match[str]) -> str:
        slug = match["slug"].replace(self._slug, _MARK_IN_NAME)
        is_cut_short = len(slug) >= pages.LONGEST_SLUG - 1
        for start in range(len(slug) - _SHORTEST_TEXT + 1):
            if is_cut_short and self._slug.startswith(slug[start:]):
                return slug[:start] + _MARK_IN_NAME
        return slug

    def _erase_start(self, match: re.Match[str]) -> str:
        start = _SIGNS.sub("", match[0])
        return _MARK if start and _SIGNS.sub("", self.text).startswith(start) else match[0]


def _make_pattern(text: str) -> re.Pattern[str]:
    """Match the text as a note may have it: escaped, indented, wrapped, or in the bookkeeping."""
    # A link's label has blanks for some signs.
    or_blank = "| ?" if len(_SIGNS.sub("", text)) >= _SHORTEST_TEXT else ""

    def match_character(character: str) -> str:
        if character.isalnum():
            return character
        return rf"(?:\\*{re.escape(character)}|%{character.encode().hex('%').upper()}{or_blank})"

    words = ["".join(map(match_character, word)) for word in text.split()]
    # The bookkeeping comes between an entry's first line and its second.
    gap = rf"(?:\s|{quote(' ')}|<!-- id:[^<>]*-->)+"
    return re.compile(f"(?P<text>{gap.join(words)})", re.IGNORECASE)


def _list_private_files(tree: Tree) -> Iterator[Path]:
    for folder in (
        *private.list_readable(tree, whole_repository=True),
        changes.get_snapshot_folder(),
    ):
        yield from (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    if daemon.log_file().is_file():
        yield daemon.log_file()


def _purge_file(path: Path, eraser: _Eraser) -> bool:
    old = path.read_bytes()
    if path.suffix == ".jsonl":
        new = b"\n".join(_purge_json(line, eraser) for line in old.split(b"\n"))
    elif path.suffix == ".json":
        new = _purge_json(old, eraser)
    else:
        new = _purge_bytes(old, eraser.text)
    if new != old:
        atomic.replace(path, new, path.parent)
    return new != old


def _purge_json(data: bytes, eraser: _Eraser) -> bytes:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return _purge_bytes(data, eraser.text)
    purged = _purge_value(value, eraser)
    return data if purged == value else json.dumps(purged).encode()


def _purge_value(value: object, eraser: _Eraser) -> object:
    if isinstance(value, str):
        return eraser.erase(value)
    if isinstance(value, list):
        return [_purge_value(item, eraser) for item in value]
    if not isinstance(value, dict):
        return value
    purged = {}
    for key, item in value.items():
        # A key is the name of a note, or else of a field, without which nothing could be read.
        name = key if key.isidentifier() else eraser.erase(key)
        purged[name] = item if key in _KEYS_TO_KEEP else _purge_value(item, eraser)
    return purged


def _blank_out(match: re.Match[str]) -> str:
    """Keep the bookkeeping and the count of lines, so that the record can still be restored."""
    comments = re.findall(r" ?<!-- id:[^<>]*-->", match[0])
    return _MARK + "".join(comments) + "\n" * match[0].count("\n")


def _purge_bytes(data: bytes, text: str) -> bytes:
    """Blank the text out of a file whose encoding is not known, such as a converted note's copy."""
    for encoding in _ENCODINGS:
        with suppress(UnicodeError):
            data = data.replace(text.encode(encoding), _MARK.encode(encoding))
    return data
