"""Where a person's private notes on a project are kept.

They are outside the checkout, so no command of git can add, stash or clean them, and every branch
and worktree has the same ones. The folder is laid out as a bank is, with its own `.local/`.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from memory_bank.storage import git_folders, user
from memory_bank.storage.git_folders import GitFolders

if TYPE_CHECKING:
    from memory_bank.storage.lock import Held

_IN_GIT = "memory-bank-private"
_IN_DATA_FOLDER = "private"


def locate(bank: Path) -> Path:
    """Return the folder of a bank's private notes, which may not exist yet.

    It is in the project's git folder, and so moves with the project. Where that is missing or
    read-only, it is in the user's data folder, and stays there once it has been made.
    """
    git = git_folders.of_code(bank)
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
