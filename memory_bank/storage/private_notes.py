"""Where a person's private notes on a project are kept.

They are outside the checkout, so no command of git can add, stash or clean them, and every branch
and worktree has the same ones. The folder is laid out as a bank is, with its own `.local/`.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from memory_bank.errors import BankError
from memory_bank.storage import files, git_folders, names, projects, user
from memory_bank.storage.git_folders import GitFolders

if TYPE_CHECKING:
    from memory_bank.storage.lock import Held

_IN_GIT = "memory-bank-private"
_IN_DATA_FOLDER = "private"
# In the bank's `.local/`, which moves with it: the bank's path when its notes got their folder.
_ORIGIN = "private-origin"
_LONGEST_ORIGIN = 4096


def locate(bank: Path) -> Path:
    """Return the folder of a bank's private notes, which may not exist yet.

    It is in the project's git folder, and so moves with the project. Where that is missing or
    read-only, it is in the user's data folder, and stays there once it has been made. A bank that
    has been moved or renamed keeps the folder that it had.
    """
    git = git_folders.of_code(bank)
    folder = _choose_folder(bank, git)
    return folder if os.path.isdir(folder) else _find_earlier_folder(bank, git) or folder


def remember_origin(bank: Path, scratch: Path) -> None:
    """Leave in the bank what `locate` needs after a move. The caller must hold the bank's lock."""
    from memory_bank.storage import atomic

    git = git_folders.of_code(bank)
    folder = _choose_folder(bank, git)
    if os.path.isdir(folder):
        # A folder in git's moves with the repository, so its bank is named from there.
        origin = bank.relative_to(git.root) if git and folder.is_relative_to(git.common) else bank
        if _read_origin(bank) != origin:
            atomic.replace(bank / names.LOCAL / _ORIGIN, os.fsencode(origin), scratch)


def list_stranded(bank: Path) -> list[Path]:
    """List the repository's folders of private notes that no bank in any worktree leads to."""
    git = git_folders.of_code(bank)
    if not git:
        return []
    roots = git_folders.find_in_all_worktrees(git.root)
    folders = {
        folder
        for folder in (git.common / _IN_GIT).glob("*/")
        if not any(projects.is_bank(root.joinpath(*folder.name.split("+"))) for root in roots)
        and any(folder.rglob("*.md"))
    } - {locate(bank)}
    if folders:
        # A bank that has moved may still use one.
        folders -= set(map(locate, projects.find_banks_below(git.root)))
    return sorted(folders)


def _read_origin(bank: Path) -> Path | None:
    with suppress(BankError):
        if contents := files.read(bank / names.LOCAL / _ORIGIN, _ORIGIN, _LONGEST_ORIGIN):
            return Path(os.fsdecode(contents.data))
    return None


def _find_earlier_folder(bank: Path, git: GitFolders | None) -> Path | None:
    origin = _read_origin(bank)
    if not origin or ".." in origin.parts or "\0" in str(origin):
        return None
    if git:
        origin = git.root / origin
    if projects.is_bank(origin):
        return None  # This is a copy, and the notes are the original's.
    folder = _choose_folder(origin, git if git and origin.is_relative_to(git.root) else None)
    return folder if os.path.isdir(folder) else None


def _choose_folder(bank: Path, git: GitFolders | None) -> Path:
    in_data_folder, in_git = _name_folders(bank, git, user.data_folder())
    if not git or not in_git or os.path.isdir(in_data_folder):
        return in_data_folder
    return in_git if os.path.isdir(in_git) or os.access(git.common, os.W_OK) else in_data_folder


@contextmanager
def hold(folder: Path) -> Iterator["Held"]:
    """Hold the lock that the worktrees share, and make the folder if it is new."""
    from memory_bank.storage import atomic, lock  # A hook only reads.

    if not os.path.isfile(folder / ".gitignore"):
        atomic.make_folders(folder)
        user.make_private(folder)
    with lock.hold(folder) as held:
        # A home folder may be a repository of dotfiles.
        if not os.path.isfile(folder / ".gitignore"):
            atomic.replace(folder / ".gitignore", b"*\n", held.scratch)
        yield held


@lru_cache(maxsize=64)  # Every request needs them, and working with paths is slow.
def _name_folders(bank: Path, git: GitFolders | None, data: Path) -> tuple[Path, Path | None]:
    """Return the place in the user's data folder, and the one in the git folder."""
    in_git = None
    if git:
        relative_path = bank.relative_to(git.root)
        in_git = git.common / _IN_GIT / "+".join(relative_path.parts)
        # Every worktree goes by the main one, which had this path before it had a repository too.
        main_checkout = git.common.parent if git.common.name == ".git" else git.common
        bank = main_checkout / relative_path
    path = os.fsencode(bank)
    # The name is for a person who has moved the project, and looks for its notes.
    name = f"{bank.parent.name[:40]}-{zlib.crc32(path):08x}{zlib.adler32(path):08x}"
    return Path(os.path.realpath(data), _IN_DATA_FOLDER, name), in_git
