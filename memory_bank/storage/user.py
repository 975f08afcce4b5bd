"""What belongs to the user and not to a project: their settings, data folder and cache folder.

Every hook needs the cache folder, so whatever is slow to import is imported where it is used.
"""

import os
import stat
import sys
from collections.abc import Callable, Mapping, MutableMapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from memory_bank.errors import BankError, clip, find_misspelling, write_failure
from memory_bank.markdown import encoding

T = TypeVar("T")

_APPLICATION = "memory-bank"
_TABLES = ("workspaces", "collections", "semantic", "capture")
_OWNER_ONLY = 0o700


def settings_file() -> Path:
    """Return the path of the user's `config.toml`, which need not exist."""
    import platformdirs

    folder = platformdirs.user_config_dir(_APPLICATION, appauthor=False, roaming=True)
    return Path(folder, "config.toml")


def data_folder() -> Path:
    """Return the folder for what cannot be made again, such as the global bank."""
    if folder := _find_xdg_folder("XDG_DATA_HOME", "~/.local/share"):
        return folder
    import platformdirs

    return platformdirs.user_data_path(_APPLICATION, appauthor=False, roaming=True)


def cache_folder() -> Path:
    """Return the folder for what can be deleted and made again, such as vectors."""
    if folder := _find_xdg_folder("XDG_CACHE_HOME", "~/.cache"):
        return folder
    import platformdirs

    return platformdirs.user_cache_path(_APPLICATION, appauthor=False)


def make_private(folder: Path) -> None:
    """Make sure that `folder` exists and that only its owner can open it.

    A cache needs this because it holds the same text as the notes and documents.
    """
    folder.parent.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
    folder.mkdir(_OWNER_ONLY, exist_ok=True)
    if folder.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        folder.chmod(_OWNER_ONLY)


def make_private_file(path: Path) -> None:
    """Create an empty file for its owner alone, in a private folder, unless it exists."""
    make_private(path.parent)
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))


def settings() -> Mapping[str, Any]:
    """Read the settings file as it is now. Callers share the result, so they must not change it."""
    path = settings_file()
    try:
        return _parse(_read_text(path))
    except (ValueError, RecursionError) as error:
        message = f"{path} is not valid TOML: {clip(str(error))}. Correct it."
        raise BankError("invalid_settings", message) from error


def edit(change: Callable[[MutableMapping[str, Any]], T]) -> T:
    """Call `change` on the settings under a lock, save them, and return what it returned.

    The user's comments and other settings are kept.
    """
    import tomlkit

    from memory_bank.storage import atomic, lock

    # A settings file is often a link into a repository of dotfiles, and must stay one.
    path = Path(os.path.realpath(settings_file()))
    try:
        with lock.hold(settings_file().parent):
            settings()  # Raises if the file is invalid.
            document = tomlkit.parse(_read_text(path))
            result = change(document)
            atomic.replace(path, tomlkit.dumps(document).encode(), path.parent)
    except OSError as error:
        raise write_failure(error, str(path)) from error
    return result


def invalid(rule: str) -> BankError:
    """Build the error for a settings file that breaks `rule`, a clause in lower case."""
    return BankError("invalid_settings", f"In {settings_file()}, {rule}. Correct it.")


def check_path(path: Path) -> str:
    """Return `path` as text for the settings file. Raise if it is not valid Unicode."""
    text = str(path)
    if encoding.scrub(text) != text:
        raise BankError("invalid_argument", "That folder's name is not valid Unicode. Rename it.")
    return text


def _find_xdg_folder(variable: str, default: str) -> Path | None:
    """Answer the plain case on Linux, without the time that importing platformdirs takes."""
    base = os.environ.get(variable) or os.path.expanduser(default)
    is_plain = sys.platform == "linux" and os.path.isabs(base) and base == base.strip()
    return Path(base, _APPLICATION) if is_plain else None


# Every search reads the settings, and parsing them takes much longer than reading them.
@lru_cache(maxsize=1)
def _parse(text: str) -> dict[str, Any]:
    import tomllib

    tables = tomllib.loads(text)
    # If a mistyped [[collections]] were ignored, its folder would no longer be restricted.
    if misspelling := find_misspelling(tables, _TABLES):
        raise invalid(f'"{clip(misspelling.written)}" must be spelt {misspelling.meant}')
    return tables


def _read_text(path: Path) -> str:
    """Return the file's text, or "" if it is missing. Raise ValueError if it does not decode."""
    try:
        source = encoding.decode(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return ""
    if source.damage:
        raise ValueError(f"it {source.damage}")
    return source.text
