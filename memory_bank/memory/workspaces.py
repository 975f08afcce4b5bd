"""The banks that one process has open. Cline starts one server for all of its projects."""

import copy
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from memory_bank.bank import Bank
from memory_bank.errors import BankError
from memory_bank.storage import locate, projects, registry
from memory_bank.storage.locate import KnownWorkspace, Launch, Location

if TYPE_CHECKING:
    from memory_bank.sources.code.index import CodeIndex
    from memory_bank.sources.documents.library import Library

# Called for each bank that is opened. It returns a function to call when that bank is closed.
OnOpen = Callable[[Bank], Callable[[], None]]

_MOST_OPEN = 8


@dataclass(slots=True)
class AllBanks:
    """Every bank that a caller can reach, by name, and why any other could not be opened."""

    by_name: dict[str, Bank]
    problems: list[str] = field(default_factory=list)

    def has(self, bank: Bank) -> bool:
        """Say whether this bank is among them, under any name."""
        return any(bank.folder == other.folder for other in self.by_name.values())


class _OpenBanks:
    """The banks, code indexes and collections in memory. The least recently used are dropped."""

    def __init__(self, on_open: OnOpen | None, has_private: bool) -> None:
        # This one is never closed to make room, because clients subscribe to its files.
        self.default: Location | None = None
        self._on_open = on_open
        self._has_private = has_private
        self._banks: OrderedDict[Location, Bank] = OrderedDict()
        self._on_close: dict[Location, Callable[[], None]] = {}
        self._code_indexes: OrderedDict[Path, CodeIndex] = OrderedDict()
        self._library: Library | None = None
        self._lock = threading.Lock()

    def library(self) -> "Library":
        from memory_bank.sources.documents.library import Library

        with self._lock:
            if not self._library:
                self._library = Library()
            return self._library

    def code(self, project: Path) -> "CodeIndex":
        from memory_bank.sources.code.index import CodeIndex

        with self._lock:
            if project not in self._code_indexes:
                self._code_indexes[project] = CodeIndex(project)
            self._code_indexes.move_to_end(project)
            if len(self._code_indexes) > _MOST_OPEN:
                self._code_indexes.popitem(last=False)
            return self._code_indexes[project]

    def bank(self, location: Location, keep_others: bool) -> Bank:
        with self._lock:
            if location not in self._banks:
                bank = Bank(location, has_private=self._has_private)
                if self._on_open:
                    self._on_close[location] = self._on_open(bank)
                self._banks[location] = bank
            self._banks.move_to_end(location)
            if len(self._banks) > _MOST_OPEN and not keep_others:
                self._close_oldest()
            return self._banks[location]

    def _close_oldest(self) -> None:
        oldest = next(location for location in self._banks if location != self.default)
        if on_close := self._on_close.pop(oldest, None):
            on_close()
        self._banks.pop(oldest).indexes.close()


class Workspaces:
    """The banks that a caller on this machine can reach: by name, by path, or by default."""

    # Whether the caller came over HTTP, and so may name no place on this machine.
    is_remote = False

    def __init__(
        self, launch: Launch, on_open: OnOpen | None = None, *, has_private: bool = True
    ) -> None:
        """Without `has_private`, every bank is opened without its owner's private notes."""
        self.launch = launch
        self.client_roots: Sequence[Path] = ()
        self._open_banks = _OpenBanks(on_open, has_private)

    def seen_from(self, launch: Launch) -> "Workspaces":
        """Return a view of the same banks for one call, unaffected by the client's later moves."""
        view = copy.copy(self)
        view.launch = launch
        return view

    @property
    def library(self) -> "Library":
        """Return the collections of documents."""
        return self._open_banks.library()

    def code(self, project: Path) -> "CodeIndex":
        """Return the index of a project's source code."""
        return self._open_banks.code(project)

    def bank(self, workspace: str | None = None, *, may_be_new: bool = False) -> Bank:
        """Return the bank of a workspace, or else the default one.

        It is located anew each time, because a branch switch can bring a bank or take it away.
        """
        if workspace:
            location = locate.workspace_bank(self.launch, workspace, may_be_new=may_be_new)
        else:
            location = locate.default_bank(self.launch, self.client_roots, may_be_new=may_be_new)
            self._open_banks.default = location
        return self.open(location)

    def open(self, location: Location, *, keep_others: bool = False) -> Bank:
        """Return the bank at a location. With `keep_others`, close none to make room for it."""
        return self._open_banks.bank(location, keep_others)

    def list_known(self) -> list[KnownWorkspace]:
        """List the workspaces that have names."""
        return locate.list_known_workspaces()

    def other_banks(self, bank: Bank) -> list[Path]:
        """List the other banks in the same repository."""
        return locate.other_banks(bank.location)

    def global_bank(self) -> Bank | None:
        """Return the user's global bank, if it exists."""
        if not projects.is_bank(registry.global_bank()):
            return None
        return self.bank(registry.GLOBAL)

    def open_all(self) -> AllBanks:
        """Open this project's bank, the registered ones and the global one."""
        banks = AllBanks({})
        for name in (*registry.load(), registry.GLOBAL):
            try:
                bank = self.global_bank() if name == registry.GLOBAL else self.bank(name)
            except BankError as error:
                banks.problems.append(error.message)
                continue
            if bank and not banks.has(bank):
                banks.by_name[name] = bank
        with suppress(BankError):  # A search of all needs no project.
            own = self._own_bank()
            if not banks.has(own):
                banks.by_name = {str(own.location.project): own} | banks.by_name
        return banks

    def _own_bank(self) -> Bank:
        if self.launch.workspace == registry.ALL:
            return self.seen_from(self.launch._replace(workspace="")).bank()
        return self.bank()

    def needs_client_roots(self) -> bool:
        """Say whether the default bank can only be found by asking the client for its folders."""
        try:
            return locate.without_roots(self.launch) is None
        except BankError:
            return False
