"""The lock that lets only one thread or process at a time write to a bank."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memory_bank import audience
from memory_bank.errors import BankError
from memory_bank.markdown.entry import is_private
from memory_bank.storage import atomic
from memory_bank.storage.names import LOCAL

WAIT_SECONDS = 10.0

_POLL_SECONDS = 0.005
_LOCK_FILE = "lock"
# Everything that this program may write in `.local/`.
_LOCAL_NAMES = (
    _LOCK_FILE,
    ".gitignore",
    "trash",
    "journal",
    "answers",
    "feedback.json",
    "capture.json",
    "private-origin",
)
_IGNORE_EVERYTHING = b"*\n"


@dataclass(frozen=True, slots=True)
class Held:
    """A bank's lock, while this thread holds it."""

    # The lock's folder. It suits temporary files: git ignores it, and it is on the bank's disk.
    scratch: Path
    # The lock file's inode at the time when the lock was taken.
    inode: int
    # The lock of the private notes, which is taken only for a write to them.
    private: "Held | None" = None

    def over(self, name: str) -> "Held":
        """Return the lock that covers a file."""
        return self.private if self.private and is_private(name) else self

    def is_intact(self) -> bool:
        """Say whether the lock file is still the one that was locked.

        `git clean -x` can delete it while it is held, which lets a second writer in.
        """
        try:
            return (self.scratch / _LOCK_FILE).stat().st_ino == self.inode
        except OSError:
            return False


@contextmanager
def hold(folder: Path) -> Iterator[Held]:
    """Hold the lock of the bank in `folder`. Raise if it is not free within WAIT_SECONDS."""
    from filelock import FileLock, Timeout  # Slow to import, and not needed to read a bank.

    scratch = find_local_folder(folder)
    atomic.make_folders(scratch)
    path = scratch / _LOCK_FILE
    # The system frees this kind of lock when its process dies. A soft lock would outlive a kill.
    lock = FileLock(path, timeout=WAIT_SECONDS, poll_interval=_POLL_SECONDS, fallback_to_soft=False)
    has_waited = False

    def on_wait() -> bool:
        nonlocal has_waited
        has_waited = True
        audience.check_cancelled()
        return False  # Go on waiting.

    try:
        lock.acquire(cancel_check=on_wait)
    except Timeout:
        raise BankError(
            "busy",
            f"Another process has held the bank's lock for {WAIT_SECONDS:g} seconds. "
            "Nothing was changed. Repeat the call; if it fails again, look for a suspended "
            "memory-bank process.",
            retryable=True,
        ) from None
    try:
        if has_waited:
            # If the call was cancelled meanwhile, nobody would learn that it had written.
            audience.check_cancelled()
        held = Held(scratch, path.stat().st_ino)
        atomic.give_to_folder_owner(path)
        atomic.clear_temporary_files(scratch)
        _hide_from_git(scratch)
        yield held
    finally:
        lock.release()


def find_local_folder(folder: Path) -> Path:
    """Return the bank's `.local/`. Raise if it, or anything that we write in it, is a link.

    A cloned repository could use such a link to steer our writes elsewhere.
    """
    local = folder / LOCAL
    for path in (str(local), *(os.path.join(local, name) for name in _LOCAL_NAMES)):
        if os.path.islink(path):
            message = f"{path} is a link, but must be the bank's own. Delete it."
            raise BankError("outside_bank", message)
    return local


def _hide_from_git(scratch: Path) -> None:
    if not os.path.lexists(scratch / ".gitignore"):
        with suppress(atomic.Unconfirmed):  # If it is lost, the next write makes it again.
            atomic.replace(scratch / ".gitignore", _IGNORE_EVERYTHING, scratch)
