"""Where git keeps its folders. Read from `.git` itself, which needs no git and no process."""

import os
from pathlib import Path
from typing import NamedTuple


class GitFolders(NamedTuple):
    root: Path
    # Shared by all the worktrees of a repository.
    common: Path
    # Empty in the main worktree.
    worktree: str


def is_root(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def root_above(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if is_root(folder)), None)


def find(start: Path) -> GitFolders | None:
    root = root_above(start)
    if not root:
        return None
    try:
        git = root / ".git"
        if git.is_file():
            git = (root / _pointer(git).removeprefix("gitdir:").strip()).resolve()
        if not (git / "HEAD").is_file():
            return None
        if (git / "commondir").is_file():
            return GitFolders(root, (git / _pointer(git / "commondir")).resolve(), git.name)
    except (OSError, ValueError):
        return None
    return GitFolders(root, git, "")


def _pointer(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip()
