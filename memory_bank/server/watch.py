"""Notice when the files of an open bank change.

A missed event only costs time, because every request checks the files too.
"""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, cast

from memory_bank.bank import Bank
from memory_bank.memory.workspaces import Workspaces
from memory_bank.storage.locate import Launch
from memory_bank.storage.tree import Tree

if TYPE_CHECKING:
    from watchdog.events import FileSystemEvent, FileSystemEventHandler
    from watchdog.observers.api import BaseObserver

# One save causes several events and a checkout causes hundreds, so they are taken in bursts.
_SETTLE_SECONDS = 0.05
_POLL_SECONDS = 2.0
# What no request waits for is done once there has been no event for this long.
_QUIET_SECONDS = 0.5


class WatchedBanks:
    """A server's workspaces, with a watcher on each bank for as long as it is open."""

    def __init__(self, launch: Launch, *, has_private: bool = True) -> None:
        self.workspaces = Workspaces(launch, self._start_watcher, has_private=has_private)
        # These are called on a watcher's thread whenever any bank may have changed.
        self.listeners: list[Callable[[], None]] = []

    def _start_watcher(self, bank: Bank) -> Callable[[], None]:
        """Watch a bank that has just been opened, and return the function that stops that."""
        stack = ExitStack()
        stack.enter_context(bank.for_a_server())
        watcher = Watcher(bank.tree, lambda: self._on_change(bank), lambda: _catch_up(bank))
        stack.callback(watcher.stop)
        return stack.close

    def _on_change(self, bank: Bank) -> None:
        """Tell the listeners, then update the index so that the next search need not."""
        try:
            for listener in self.listeners:
                listener()
            bank.searchable().warm()
        except Exception:
            logging.getLogger(__name__).exception("Could not refresh %s", bank.folder)


def _catch_up(bank: Bank) -> None:
    try:
        bank.catch_up()
    except Exception:
        logging.getLogger(__name__).exception("Could not store the index of %s", bank.folder)


class Watcher:
    """A thread that calls `on_change` once at the start, and then after each burst of events.

    It calls `on_quiet` when no further burst follows. Neither may raise. If the system has no
    watches left, both are called every few seconds.
    """

    def __init__(
        self, tree: Tree, on_change: Callable[[], None], on_quiet: Callable[[], None]
    ) -> None:
        self._tree = tree
        self._folder = tree.folder
        # Where the private notes are, or will be once the first is saved.
        self._private_folder: Path | None = None
        self._on_change = on_change
        self._on_quiet = on_quiet
        self._changed = threading.Event()
        # Set when the watches no longer cover the folder, and must be made again.
        self._detached = threading.Event()
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name="memory-bank watcher", daemon=True).start()

    def stop(self) -> None:
        """Tell the thread to end, without waiting for it."""
        self._stopped.set()
        self._changed.set()

    def dispatch(self, event: FileSystemEvent) -> None:
        """Wake our thread if this event matters. Watchdog calls this on a thread of its own."""
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path) if path]
        # A watch ends when its folder is deleted, and follows the folder when it is renamed.
        if not paths or any(top.is_relative_to(path) for top in self._tops for path in paths):
            self._detached.set()
            self._changed.set()
        elif any(self._is_visible(path) for path in paths):
            self._changed.set()

    @property
    def _tops(self) -> list[Path]:
        return [folder for folder in (self._private_folder, self._folder) if folder]

    def _find_private_folder(self) -> Path | None:
        return self._tree.find_private_folder() if self._tree.has_private else None

    def _is_visible(self, path: Path) -> bool:
        """Say whether the path is in a watched folder and has no hidden part, as `.local`."""
        for folder in self._tops:
            if path.is_relative_to(folder):
                return not any(part.startswith(".") for part in path.relative_to(folder).parts)
        return False

    def _run(self) -> None:
        observer = None
        while not self._stopped.is_set():
            self._changed.clear()
            is_outdated = self._find_private_folder() != self._private_folder
            if observer is None or self._detached.is_set() or is_outdated:
                self._detached.clear()
                if observer:
                    observer.stop()
                observer = self._attach()
            self._on_change()
            if not self._changed.wait(_QUIET_SECONDS):
                self._on_quiet()
            if observer:
                self._changed.wait()
            else:
                self._changed.wait(_POLL_SECONDS)
            self._stopped.wait(_SETTLE_SECONDS)
        if observer:
            observer.stop()

    def _attach(self) -> BaseObserver | None:
        """Start watching the folder. Return None if the system has no watches left."""
        # Imported here, on the watcher's thread, to keep watchdog off the server's start-up path.
        from watchdog import events
        from watchdog.observers import Observer

        # Opening and closing are left out, or each refresh would set off the next.
        kinds: list[type[FileSystemEvent]] = [
            events.FileCreatedEvent,
            events.FileModifiedEvent,
            events.FileDeletedEvent,
            events.FileMovedEvent,
            events.DirCreatedEvent,
            events.DirDeletedEvent,
            events.DirMovedEvent,
            events.EventsLostEvent,
        ]
        handler = cast("FileSystemEventHandler", self)
        observer = Observer()
        self._private_folder = self._find_private_folder()
        try:
            observer.start()
            for folder in self._tops:
                # A watch on the folder above reports when this is created, deleted or replaced.
                ancestor = _find_existing_ancestor(folder)
                observer.schedule(handler, str(ancestor), event_filter=kinds)
                if folder.is_dir():
                    observer.schedule(handler, str(folder), recursive=True, event_filter=kinds)
                elif ancestor != _find_existing_ancestor(folder):
                    # A folder on the way came or went before the watch began.
                    self._detached.set()
                    self._changed.set()
        except OSError:
            observer.stop()
            return None
        return observer


def _find_existing_ancestor(folder: Path) -> Path:
    return next(filter(Path.is_dir, folder.parents), folder.parent)
