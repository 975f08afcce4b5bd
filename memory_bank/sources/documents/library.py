"""Open the collections that a project can see, and work out which of them a call means."""

import threading
import time
from collections.abc import Iterable, Sequence
from copy import copy
from pathlib import Path

from memory_bank.errors import BankError, clip, quoted
from memory_bank.sources.documents import folder
from memory_bank.sources.documents.collection import Collection, RefreshCounts
from memory_bank.sources.documents.project import listing
from memory_bank.sources.documents.project.collection import ProjectCollection, ProjectDocuments
from memory_bank.storage import collections, registry
from memory_bank.storage.collections import Registered
from memory_bank.storage.locate import Location

# A search waits this long for new and changed documents, and then says how many it lacks.
_WAIT_SECONDS = 5
_MAX_NAMES_SUGGESTED = 10
_MOST_PROJECTS = 8


def get_project_key(location: Location) -> str:
    """Return what the user's settings give as the `project` of this bank's own collections."""
    if location.folder == registry.global_bank():
        return registry.GLOBAL
    return str(location.project)


def visible(location: Location, registrations: Sequence[Registered]) -> dict[str, Registered]:
    """Return the collections that a project sees, by name. Its own hide global ones."""
    by_name = {}
    for project in (registry.GLOBAL, get_project_key(location)):
        for registered in registrations:
            if registered.project == project:
                by_name[registered.name] = registered
    return by_name


def make_not_found_error(name: str, known: Iterable[Registered]) -> BankError:
    """Make the error for an unknown name. It suggests only collections that are not restricted."""
    others = [registered.name for registered in known if not registered.restricted]
    if others:
        advice = f"Use {quoted(others[:_MAX_NAMES_SUGGESTED])}."
    else:
        advice = "`memory-bank collection add NAME PATH` adds one."
    return BankError("not_found", f'There is no collection named "{clip(name)}". {advice}')


class Library:
    """The collections that this process has open. It follows the user's settings as they change."""

    def __init__(self) -> None:
        self._open: dict[Registered, Collection] = {}
        # The one that was used longest ago comes first.
        self._projects: dict[tuple[Path, bool], ProjectCollection] = {}
        self._lock = threading.Lock()
        self._is_remote = False
        self._allowed_names: frozenset[str] | None = None

    def only(self, names: frozenset[str] | None) -> "Library":
        """Return a view for a remote caller, which knows only these names, or all for None.

        It has a project's own documents too, except those that are private.
        """
        view = copy(self)
        view._allowed_names = names
        view._is_remote = True
        return view

    def read_project(self, location: Location) -> ProjectDocuments | None:
        """Return a project's own documents, or None if there is no project or none may be read."""
        root = listing.find_root(location)
        if not root:
            return None
        key = (root, self._is_remote)
        with self._lock:
            opened = self._projects.pop(key, None)
            opened = opened or ProjectCollection(root, only_shared=self._is_remote)
            self._projects[key] = opened
            if len(self._projects) > _MOST_PROJECTS:
                self._projects.pop(next(iter(self._projects))).close()
        try:
            return opened.catch_up(location.folder)
        except BankError:
            return None  # The user's settings cannot be read, and might restrict any folder.

    def every(self, location: Location) -> list[Collection]:
        """Return all of a project's collections.

        That includes the restricted ones, so this is for counting and not for reading.
        """
        registrations = collections.load()
        opened = []
        with self._lock:
            for removed in self._open.keys() - set(registrations):
                self._open.pop(removed).close()
            for name, registered in visible(location, registrations).items():
                if self._allowed_names is not None and name not in self._allowed_names:
                    continue
                if registered not in self._open:
                    self._open[registered] = Collection(registered)
                opened.append(self._open[registered])
        return opened

    def meant(self, location: Location, name: str = "") -> list[Collection]:
        """Return the collection with this name, if any. With no name, return all unrestricted."""
        opened = self.every(location)
        if name:
            return [collection for collection in opened if collection.registered.name == name]
        return [collection for collection in opened if not collection.registered.restricted]

    def named(self, location: Location, name: str) -> list[Collection]:
        """Return the collection with this name, or raise. With no name, return all unrestricted."""
        selected = self.meant(location, name)
        if name and not selected:
            raise self.unknown(name, location)
        return selected

    def unknown(self, name: str, location: Location) -> BankError:
        """Make the error for a name that none of the project's collections has."""
        known = (collection.registered for collection in self.every(location))
        return make_not_found_error(name, known)


def refresh(collection: Collection, location: Location, *, retry: bool = False) -> RefreshCounts:
    """Sweep the collection's folder, and queue its new and changed documents for reading."""
    registered = collection.registered
    # A global collection is the same for every project, so it leaves out no project's notes.
    bank = None if registered.project == registry.GLOBAL else location.folder
    return collection.refresh(lambda: folder.list_documents(registered, bank), retry=retry)


def catch_up(searched: Sequence[tuple[Collection, Location]]) -> list[str]:
    """Bring collections up to date for a search, and return warnings about what it will lack."""
    for collection, location in searched:
        refresh(collection, location)
        collection.start_reading()
    deadline = time.monotonic() + _WAIT_SECONDS
    warnings = []
    for collection, _ in searched:
        collection.wait(deadline)
        if warning := collection.describe_gaps():
            warnings.append(warning)
    return warnings
