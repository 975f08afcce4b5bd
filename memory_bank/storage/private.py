"""Where a bank keeps state that is neither committed nor a cache, such as its trash.

That is inside the git folder if possible, where `git clean` does not delete it.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from memory_bank.markdown.entry import digest
from memory_bank.storage import atomic, git_folders, lock
from memory_bank.storage.tree import Tree

T = TypeVar("T")


def folders(bank: Path) -> list[Path]:
    """List the folders that may hold the bank's state, the preferred one first.

    The last is always `.local/`, for a bank with no git folder that can be written to.
    """
    local = lock.find_local_folder(bank)
    checkouts = [git_folders.find(bank)]
    # A bank that has become a repository of its own left its earlier state in the project's.
    if git_folders.is_root(bank):
        checkouts.append(git_folders.find(bank.parent))
    in_git = [_name_state_folder(git, bank) for git in checkouts if git]
    return [*in_git, local]


def store(bank: Path, name: str, data: bytes) -> Path:
    """Write a file of state durably, readable by its owner alone, and return its path.

    The caller must hold the bank's lock.
    """
    return _write_to_best_folder(bank, name, lambda folder: store_in(folder, name, data))


def store_in(folder: Path, name: str, data: bytes) -> Path:
    """Write a file of state as `store` does, but in this folder."""
    atomic.make_folders(folder)
    atomic.clear_temporary_files(folder)
    atomic.replace(folder / name, data, folder, mode=0o600)
    return folder / name


def append(bank: Path, name: str, data: bytes) -> tuple[Path, int]:
    """Add to a file of state as `store` writes one. Return its path, and its size before."""

    def write(folder: Path) -> tuple[Path, int]:
        return folder / name, atomic.append(folder / name, data)

    return _write_to_best_folder(bank, name, write)


def list_readable(tree: Tree, *, whole_repository: bool = False) -> list[Path]:
    """List the folders whose records this reader may see. Private notes have one of their own."""
    shared = list_repository_folders(tree.folder) if whole_repository else folders(tree.folder)
    return [*shared, tree.find_private_state()] if tree.has_private else shared


def list_repository_folders(bank: Path) -> list[Path]:
    """List the folders of state of every bank and worktree in the bank's repository."""
    *in_git, local = folders(bank)
    return [*(sibling for folder in in_git for sibling in folder.parent.glob("*")), local]


def _write_to_best_folder(bank: Path, name: str, write: Callable[[Path], T]) -> T:
    *in_git, local = folders(bank)
    for folder in in_git:
        with suppress(PermissionError):  # Sandboxes often mount .git read-only.
            if _can_create(folder / name):
                return write(folder)
    return write(local)


@lru_cache(maxsize=64)  # Every request needs it, and working with paths is slow.
def _name_state_folder(git: git_folders.GitFolders, bank: Path) -> Path:
    # The path is relative, so that the state stays with the bank when the repository is moved.
    relative_path = bank.relative_to(git.root).as_posix()
    key = digest(git.worktree, relative_path.encode(errors="replace").decode())
    return git.common / "memory-bank" / key


def _can_create(path: Path) -> bool:
    nearest_existing = next(parent for parent in path.parents if parent.exists())
    return os.access(nearest_existing, os.W_OK)
