"""Decide which of a bank's files are private, and where the text of each may go.

A file is private if git ignores it and does not track it. A rule that ignores the whole bank holds
nothing back from sync, so what only such a rule covers is less private than what a finer one does.
Private notes are the most private of all, since no change of a rule can share them.
Apart from git, text may not go where more people have permission to read it.
"""

import os
import stat
from collections.abc import Hashable
from contextlib import suppress
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memory_bank.errors import BankError
from memory_bank.markdown.entry import is_private
from memory_bank.storage import git_folders

if TYPE_CHECKING:
    from memory_bank.storage.ignore_rules import IgnoreRules

# Set by `sync init` in the bank's own repository, where no clone or pull can set it.
SYNC_SETTING = "memory-bank.sync"

_GROUP = stat.S_IRWXG
_OTHERS = stat.S_IRWXO
_EVERYBODY = _GROUP | _OTHERS


class _Secrecy(IntEnum):
    SHARED = 0
    IGNORED_WITH_THE_BANK = 1
    PRIVATE = 2
    PRIVATE_NOTE = 3


class Privacy:
    """The answers for one write or one sync, about files that need not exist.

    Git is not run until a question needs it. It is then asked once for its settings, and once for
    the tracked files if a rule matches. If it cannot be run, no text may leave its file.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._secrecies: dict[str, _Secrecy | None] = {}
        self._planned_readers: dict[str, int] = {}
        # Why git could not be asked, once that has happened.
        self._failure = ""

    def is_private(self, name: str) -> bool:
        """Say whether a rule keeps this file in particular out of git, or may do so."""
        return self._find_secrecy(name) not in (_Secrecy.SHARED, _Secrecy.IGNORED_WITH_THE_BANK)

    def is_more_private(self, name: str, other: str) -> bool:
        """Say whether git may send the file `other` somewhere that it would not send `name`."""
        if name == other:
            return False
        if is_private(name) or is_private(other):
            return not is_private(other)
        secrecy = self._find_secrecy(name)
        others_secrecy = self._find_secrecy(other)
        return secrecy is None or others_secrecy is None or secrecy > others_secrecy

    def may_carry(self, source: str, target: str) -> bool:
        """Say whether words from `source` may be written in `target`, with its mode as it is."""
        return not self.would_widen(source, target) and not self.is_more_private(source, target)

    def would_widen(self, source: str, target: str) -> bool:
        """Say whether somebody has permission to read `target`, but not `source`."""
        return bool(self._find_readers(target) & ~self._find_readers(source))

    def is_wider_than(self, name: str, mode: int) -> bool:
        """Say whether somebody can read a file who could not if it had this mode."""
        return bool(self._find_readers(name) & ~_select_permitted(mode, stat.S_IROTH))

    def audience(self, name: str) -> Hashable:
        """Return a value that is equal for files between which text may go both ways."""
        secrecy = self._find_secrecy(name)
        return name if secrecy is None else (secrecy, self._find_readers(name))

    def pass_on_permissions(self, source: str, new_file: str) -> None:
        """Note that a file which does not exist yet is to have no more readers than `source`."""
        planned = self._planned_readers.get(new_file, _EVERYBODY)
        self._planned_readers[new_file] = planned & self._find_readers(source)

    def narrow(self, new_file: str, mode: int) -> int:
        """Take from a new file's mode what `pass_on_permissions` has ruled out."""
        return mode & ~(_EVERYBODY ^ self._planned_readers.get(new_file, _EVERYBODY))

    def refusal(self, source: str, target: str) -> BankError:
        """Return the error for a write that would carry text from `source` to `target`."""
        if is_private(source):
            return BankError(
                "unsafe_write",
                f"{source} holds private notes, and {target} is shared. Nothing was changed. "
                "To share a note, save it again without making it private.",
            )
        if not self.is_more_private(source, target):
            reason = f"More people have permission to read {target} than {source}."
            remedy = "give the two files the same permissions"
        elif self._failure:
            reason = f"Git could not say whether {source} is private. {self._failure}"
            remedy = "mend that"
        else:
            reason = f"{source} is private, because git ignores it, and {target} is not."
            remedy = "change the ignore rule"
        return BankError(
            "unsafe_write",
            f"{reason} Nothing was changed. To share that text, a person can move it by hand "
            f"in an editor, or {remedy}.",
        )

    def refusal_to_hide(self, source: str, target: str) -> BankError:
        """Return the error for a write that would leave shared text only in a private file."""
        return BankError(
            "unsafe_write",
            f"That would take text from {source} to {target}, which is private, so others would "
            "lose it. Nothing was changed. If that is meant, move the entry there yourself.",
        )

    def _find_secrecy(self, name: str) -> _Secrecy | None:
        if is_private(name):
            return _Secrecy.PRIVATE_NOTE
        if name not in self._secrecies:
            try:
                self._secrecies[name] = None if self._failure else self._ask_rules(name)
            except (BankError, OSError) as error:
                self._failure = str(error)
                self._secrecies[name] = None
        return self._secrecies[name]

    def _ask_rules(self, name: str) -> _Secrecy:
        if not self._checkouts:
            return _Secrecy.SHARED
        from memory_bank.storage.ignore_rules import is_singled_out

        own = self._checkouts[0]
        is_synced = git_folders.is_root(self._folder) and own.settings.get(SYNC_SETTING) == "true"
        if is_singled_out(self._checkouts, name):
            secrecy = _Secrecy.PRIVATE
        elif own.ignores(name) and not is_synced:
            secrecy = _Secrecy.IGNORED_WITH_THE_BANK
        else:
            return _Secrecy.SHARED
        return _Secrecy.SHARED if own.tracks(name) else secrecy

    @cached_property
    def _checkouts(self) -> "list[IgnoreRules]":
        """Return the rules of the bank's repository, and the project's if that is another."""
        # Not needed to start a server.
        from memory_bank.storage.ignore_rules import IgnoreRules, find_roots

        checkouts = []
        for root in find_roots(self._folder):
            if git := git_folders.find(root):
                checkouts.append(IgnoreRules(git, self._folder))
            elif os.path.isfile(root / ".git"):
                # A worktree in a container, say. Outside that, its rules do apply.
                raise BankError("no_git", f"The repository that {root} belongs to is out of reach.")
        return checkouts

    def _find_readers(self, name: str) -> int:
        """Return the permission bits of those, of the group and others, who can read a file."""
        if is_private(name):
            return 0  # Their folder is closed.
        readers = self._planned_readers.get(name, _EVERYBODY)
        path = self._folder / name
        folders = [self._folder / folder for folder in Path(name).parents]
        # The bank's own folder is the same for all its files. But it hints at the umask, and so
        # at who could read a new one.
        if os.path.lexists(path):
            folders.pop()
        needs = [(path, stat.S_IROTH), *((folder, stat.S_IXOTH) for folder in folders)]
        for place, bit_for_others in needs:
            with suppress(OSError):
                readers &= _select_permitted(place.stat().st_mode, bit_for_others)
        return readers


def _select_permitted(mode: int, bit_for_others: int) -> int:
    """Return everybody, the group or nobody, by who has one permission in a mode."""
    if mode & bit_for_others:
        return _EVERYBODY
    return _GROUP if mode & (bit_for_others << 3) else 0
