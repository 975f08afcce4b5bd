"""Say who wrote a line of the bank: the author of the commit that first held its words.

`git blame` would name whoever last pinned, moved or rewrapped it, and needs a run for each file.
"""

import re
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from memory_bank.errors import BankError
from memory_bank.git import births
from memory_bank.git.births import Births
from memory_bank.markdown import bookkeeping, vocabulary
from memory_bank.markdown.items import STATUS_WORD
from memory_bank.storage import git_folders
from memory_bank.storage.run_git import Repository

_MOST_COMMITS = 5000
_SECONDS = 3
_MOST_BANKS_KEPT = 8
# A short cell of a table, from the bar before it.
_CELL = re.compile(r"\|([^|\n]{1,60})(?=\|)")


class _History(NamedTuple):
    births: Births
    # By commit.
    names: dict[str, str]


class Authors:
    """The authors of a bank's lines. Git runs on the first question, and once for each commit."""

    def __init__(self, bank: Path) -> None:
        self._bank = bank

    def of_line(self, line: str) -> str:
        """Return a line's author, or "" if there is no git or it is older than all that is read."""
        history = self._history
        commit = history.births.of_line(_without_statuses(line))
        if history.births.floor and commit in ("", history.births.floor):
            return ""
        return history.names.get(commit) or find_user(self._bank)

    @cached_property
    def _history(self) -> _History:
        try:
            return _read_history(Repository.of(self._bank), git_folders.head(self._bank))
        except BankError:
            return _History(Births(), {})


@lru_cache(maxsize=_MOST_BANKS_KEPT)
def find_user(bank: Path) -> str:
    """Return the name of whoever commits in this checkout, or ""."""
    try:
        return Repository.of(bank).setting("user.name")
    except BankError:
        return ""


@lru_cache(maxsize=_MOST_BANKS_KEPT)
def _read_history(repository: Repository, head: str) -> _History:
    if not head:
        return _History(Births(), {})
    found, _ = births.read(repository, head, _SECONDS, _MOST_COMMITS, _without_statuses)
    listing = ("log", f"-{_MOST_COMMITS}", "--date-order", "--no-show-signature", "-z")
    names = {}
    for record in repository.fields(*listing, "--format=%H %aN", head, *repository.paths):
        commit, _, name = record.partition(" ")
        names[commit] = name
    return _History(found, names)


def _without_statuses(text: str) -> str:
    """Take out what gives an entry its status, since whoever set that did not write the entry."""
    text = STATUS_WORD.sub("", bookkeeping.COMMENT.sub("", text))
    return _CELL.sub(lambda cell: "|" if vocabulary.is_status(cell[1]) else cell[0], text)
