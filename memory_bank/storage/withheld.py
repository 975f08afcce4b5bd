"""Know which of a bank's files a shared server must keep back, because git ignores them.

Every request asks, so the answers are kept until one of the files that they rest on changes.
"""

import shutil
import threading
from collections.abc import Iterable
from pathlib import Path

from memory_bank.errors import BankError
from memory_bank.storage import git_folders, ignore_rules
from memory_bank.storage.ignore_rules import IgnoreRules


class Withheld:
    """The private files of one bank, as `privacy` defines them. Thread-safe.

    A rule for the whole bank withholds nothing. Where there is no git to ask, the files of rules
    are still obeyed, and nothing counts as tracked. Where those cannot be read, asking raises.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._roots: list[Path] = []
        self._checkouts: list[IgnoreRules] = []
        # The names that the rules have been asked about, and those which they single out.
        self._asked: set[str] = set()
        self._singled_out: set[str] = set()
        self._lock = threading.Lock()

    def select(self, names: Iterable[str]) -> set[str]:
        """Return those of `names` that are withheld now. The files need not exist."""
        wanted = set(names)
        with self._lock:
            self._renew()
            for name in wanted - self._asked:
                try:
                    if ignore_rules.is_singled_out(self._checkouts, name):
                        self._singled_out.add(name)
                except OSError as error:
                    raise BankError(
                        "io_error",
                        f"A file of git's ignore rules cannot be read: {error.strerror}. Until its "
                        "owner mends that, this server cannot tell which notes are private.",
                    ) from error
                self._asked.add(name)
            ignored = wanted & self._singled_out
            return self._drop_tracked(ignored) if ignored else ignored

    def _renew(self) -> None:
        roots = ignore_rules.find_roots(self._folder)
        if roots == self._roots and all(rules.is_current() for rules in self._checkouts):
            return
        self._checkouts = [self._open(root) for root in roots]
        self._roots = roots
        self._asked.clear()
        self._singled_out.clear()

    def _open(self, root: Path) -> IgnoreRules:
        git = git_folders.find(root)
        if git and shutil.which("git"):
            return IgnoreRules(git, self._folder)
        # A container may have no git, or a worktree whose repository is out of reach.
        git = git or git_folders.GitFolders(root, root / ".git", "", root / ".git")
        return IgnoreRules(git, self._folder, settings={})

    def _drop_tracked(self, names: set[str]) -> set[str]:
        own = self._checkouts[0]
        own.notice_staging()
        try:
            return {name for name in names if not own.tracks(name)}
        except BankError:
            return names
