"""Turn a caller's file name into a file of the bank.

A "name" here is a path relative to the bank, with forward slashes, such as "archive/2025.md".
Every read and write of a name that a caller gave passes through `confine`.
"""

import os
import posixpath
import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from memory_bank import limits
from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip, nearest, quoted
from memory_bank.markdown import hidden
from memory_bank.markdown.encoding import REPLACEMENT_CHARACTER

LOCAL = ".local"
SETTINGS = "config.toml"
# A pattern for the path from a project to its bank, such as "memory-bank/". Callers and links
# often put that before a name.
BANK_PREFIX = r"(?:\.kilocode/rules/)?memory[-_]bank/"

_MARKDOWN_EXTENSIONS = (".md", ".markdown")
_BANK_PREFIX = re.compile(BANK_PREFIX, re.IGNORECASE)
# The start of "/etc", "~/notes" or "C:/notes".
_ABSOLUTE_START = re.compile(r"/|~/|[A-Za-z]:/")
# The end of "notes.txt", but not of "release-1.2".
_EXTENSION = re.compile(r"\.[A-Za-z]{1,5}$")
# These are refused on every system, because teammates may check the bank out on Windows.
_UNPORTABLE = re.compile(
    r"""
      [\x00-\x1f\x7f<>:"|?*]                                    # a forbidden character
    | \$\{                                                      # an unexpanded variable
    | [. ]$                                                     # a final dot or space
    | ^(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]) [ ]* (?:\.|$)     # a device, such as NUL.md
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LONGEST_PART_BYTES = 255


def is_markdown(name: str) -> bool:
    """Say whether `name` ends in .md or .markdown, in any case."""
    return name.lower().endswith(_MARKDOWN_EXTENSIONS)


def fold_case(text: str) -> str:
    """Return `text` in a form that compares equal whatever its case or its encoding of accents."""
    return unicodedata.normalize("NFC", text).casefold()


class Spellings:
    """How the names in some folders are spelt. Each folder is listed once, when it is first met."""

    def __init__(self) -> None:
        self._children: dict[Path, set[str]] = {}
        self._by_folded_name: dict[Path, dict[str, list[str]]] = {}

    def find(self, folder: Path, name: str) -> str:
        """Give each part of `name` the spelling of an existing one that differs only in case."""
        parts: list[str] = []
        for part in name.split("/"):
            parts.append(self._find_part(folder.joinpath(*parts), part))
        return "/".join(parts)

    def _find_part(self, parent: Path, part: str) -> str:
        children = self._list(parent)
        if part in children:
            return part
        if parent not in self._by_folded_name:
            table = self._by_folded_name[parent] = {}
            for child in sorted(children):
                table.setdefault(fold_case(child), []).append(child)
        matches = self._by_folded_name[parent].get(fold_case(part), [])
        if not matches and REPLACEMENT_CHARACTER in part:
            # The caller was shown the name with its hidden characters replaced.
            matches = sorted(child for child in children if hidden.blur(child) == hidden.blur(part))
        if len(matches) > 1:
            raise BankError(
                "ambiguous",
                f"{quoted(matches)} differ only in case or hidden characters. "
                "Give one of them exactly.",
            )
        return matches[0] if matches else part

    def _list(self, parent: Path) -> set[str]:
        if parent not in self._children:
            self._children[parent] = set()
            with suppress(OSError):
                self._children[parent].update(os.listdir(parent))
        return self._children[parent]


def resolve(folder: Path, file_name: str, spellings: Spellings | None = None) -> str:
    """Return the name, as it is spelt on disk, of the file that a caller means by `file_name`.

    For example, "memory-bank/Progress" gives "progress.md". The file need not exist yet.
    A caller that resolves many names passes the same `spellings` each time.
    """
    spellings = spellings or Spellings()
    size = len(file_name.encode())
    limits.check(
        if_offered("file_name", "The name"),
        size,
        limits.NAME,
        "Give a file's name inside the bank.",
    )
    candidates = _list_candidates(folder, file_name)
    for candidate in candidates:
        for spelling in _add_extensions(candidate):
            name = spellings.find(folder, spelling)
            if os.path.lexists(folder / name):
                return name
    # A new file gets the name without the bank's prefix, and the usual extension.
    return spellings.find(folder, _add_extensions(candidates[-1])[0])


def resolve_folder(folder: Path, folder_name: str) -> str | None:
    """Return the name, as it is spelt on disk, of a folder in the bank, or None if it has none."""
    for candidate in _list_candidates(folder, folder_name):
        name = Spellings().find(folder, candidate)
        if os.path.isdir(folder / name):
            return name
    return None


def target(folder: Path, file_name: str, spellings: Spellings | None = None) -> Path:
    """Return the real path to write for `file_name`. Raise if a new file must not be called so."""
    name = resolve(folder, file_name, spellings)
    if not os.path.exists(folder / name):
        _check_new_name(name, file_name)
    return confine(folder, name)


def confine(folder: Path, name: str) -> Path:
    """Return the real path of a bank's file. Raise if a link leads out of the bank's Markdown."""
    unresolved = folder / name
    # The file itself is resolved only if it is a link. On Windows, resolving a file while another
    # writer replaces it gives the path of the one that was deleted.
    path = Path(os.path.realpath(unresolved.parent), unresolved.name)
    if os.path.islink(path):
        path = Path(os.path.realpath(path))
    parts = path.relative_to(folder).parts if path.is_relative_to(folder) else ()
    if not parts or any(part.startswith(".") for part in parts) or not is_markdown(path.name):
        raise BankError(
            "outside_bank",
            f"{clip(name)} is a link that leads out of the bank's Markdown, so it is not used.",
        )
    return path


def may_exist(path: Path, *allowed_folders: Path) -> bool:
    """Tell whether a path exists, and assume that it does if it is outside the allowed folders.

    If we looked outside, whoever can write a note could learn what else is on this machine.
    """
    real_path = Path(os.path.realpath(path))
    is_allowed = any(real_path.is_relative_to(folder) for folder in allowed_folders)
    return not is_allowed or os.path.lexists(path)


def in_project(path: str, project: Path) -> str:
    """Spell a caller's path to a project's file as git would: relative, with forward slashes."""
    path = posixpath.normpath(path.strip().replace("\\", "/"))
    prefix = f"{project.as_posix()}/"
    # On Windows, editors write the drive's letter in either case.
    if os.path.normcase(path).startswith(os.path.normcase(prefix)):
        return path[len(prefix) :]
    return path


def close_to(name: str, names: Iterable[str]) -> list[str]:
    """Suggest those of `names` that a mistyped `name` may have meant, ignoring extensions."""
    name_by_stem = {other.rpartition(".")[0]: other for other in names}
    return [name_by_stem[stem] for stem in nearest(PurePosixPath(name).stem, name_by_stem)]


def not_found_error(name: str, names: Collection[str]) -> BankError:
    """Build the error for a file that is not among the bank's `names`, with advice."""
    if suggestions := close_to(name, names):
        advice = f" Did you mean {quoted(suggestions)}?"
    elif names:
        advice = if_offered(" check_memory_bank_status lists the files.")
    else:
        ending = if_offered("; initialize_memory_bank creates them.", ".")
        advice = f" The bank has no files yet{ending}"
    return BankError("not_found", f'There is no file "{clip(name)}" in the bank.{advice}')


def _check_new_name(name: str, file_name: str) -> None:
    """Refuse a name that would surprise its owner or break a checkout on another system.

    `file_name` is what the caller wrote, and `name` is what it was resolved to.
    """
    if _EXTENSION.search(file_name.strip()) and not is_markdown(file_name.strip()):
        message = f'A bank holds Markdown only. End "{clip(file_name)}" in .md.'
        raise BankError("invalid_argument", message)
    from memory_bank.storage import credentials  # Slow to import, and a hook only lists names.

    credentials.refuse_secrets(name)
    if any(hidden.find(name)):
        raise BankError("invalid_argument", f"{clip(name)!r} has hidden characters. Remove them.")
    names_a_folder = file_name.endswith(("/", "\\"))
    for part in name.split("/"):
        if _UNPORTABLE.search(part) or len(part.encode()) > _LONGEST_PART_BYTES or names_a_folder:
            raise BankError(
                "invalid_argument",
                f"{clip(part)!r} is not a file name that works on every system. Keep it short, and "
                'avoid < > : " | ? *, a final dot or space, and device names such as CON or NUL.',
            )


def _list_candidates(folder: Path, file_name: str) -> list[str]:
    """List the names that a caller may mean: as written, then without a leading "memory-bank/"."""
    name = _make_relative(folder, file_name)
    candidates = [name]
    prefix = _BANK_PREFIX.match(name) or re.match(re.escape(f"{folder.name}/"), name)
    if prefix:
        candidates.append(name[prefix.end() :])
    visible = [candidate for candidate in candidates if _is_visible(candidate)]
    if not visible:
        message = f'"{clip(file_name)}" is hidden or no file. Give a name such as progress.md.'
        raise BankError("invalid_argument", message)
    return visible


def _make_relative(folder: Path, file_name: str) -> str:
    """Tidy a caller's path into one that is relative to the bank. Raise if it leads outside."""
    path = file_name.strip().replace("\\", "/")
    if "\0" in path:
        message = "The file's name holds a NUL character. Give a plain name such as progress.md."
        raise BankError("invalid_argument", message)
    if os.path.isabs(path):
        real_path = Path(os.path.realpath(path))
        if real_path.is_relative_to(folder):
            path = real_path.relative_to(folder).as_posix()
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if _ABSOLUTE_START.match(path) or ".." in parts:
        message = f'"{clip(file_name)}" is not inside the bank. Give a name such as progress.md.'
        raise BankError("outside_bank", message)
    return "/".join(parts)


def _is_visible(name: str) -> bool:
    return all(part and not part.startswith(".") for part in name.split("/"))


def _add_extensions(name: str) -> list[str]:
    """Return `name` with each Markdown extension, or as it is if it has one already."""
    if is_markdown(name):
        return [name]
    return [name + extension for extension in _MARKDOWN_EXTENSIONS]
