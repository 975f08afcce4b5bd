"""List and read the bank's files, with stamps that tell when to read them again."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from memory_bank import limits
from memory_bank.errors import BankError, Problem
from memory_bank.markdown.encoding import scrub
from memory_bank.storage import names

_SECOND_NS = 10**9
# How long after a change a file's times may fail to show another. Some file systems count in one
# or two whole seconds, and the others tick at least every 16 ms.
_COARSE_TICK_NS = 3 * _SECOND_NS
_FINE_TICK_NS = _SECOND_NS // 10

_READ_FLAGS = (
    os.O_RDONLY
    | getattr(os, "O_NOFOLLOW", 0)
    | getattr(os, "O_NONBLOCK", 0)  # Without it, a named pipe called x.md would hang the server.
    | getattr(os, "O_BINARY", 0)
)
_OPEN_RETRY_SECONDS = (0.005, 0.02, 0.1)
# The reparse tag of a Windows junction, which Python does not count as a link.
_JUNCTION_TAG = 0xA0000003
_get_stamp_fields = attrgetter("st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


class FileStamp(NamedTuple):
    """The facts about a file that change when it is written or replaced."""

    size: int
    modified: int
    changed: int
    inode: int

    @classmethod
    def of(cls, status: os.stat_result) -> "FileStamp":
        """Make a stamp from the result of `stat` or `lstat`.

        Do not use `fstat`: on Windows it gives the same file another `st_ctime`.
        """
        # This runs for every file on every request, and is twice as quick as calling the class.
        return tuple.__new__(cls, _get_stamp_fields(status))


class Contents(NamedTuple):
    """A file's bytes, and the stamp that it had just before they were read."""

    data: bytes
    stamp: FileStamp
    # False if the file was read within a clock tick of its last change. A second change of the
    # same size in that tick would leave the stamp as it is, so the file must be read once more
    # before an unchanged stamp proves anything.
    settled: bool


class Listing(NamedTuple):
    """The Markdown files of a bank, by their names relative to it."""

    stamps: dict[str, FileStamp]
    # Links to other files of the bank. Indexing them would find each of their entries twice.
    aliases: list[str]
    skipped: list[Problem]
    # Each folder that was listed, such as "" and "archive/", with its device and its inode.
    folders: dict[str, tuple[int, int]]
    # Every link, whatever it leads to.
    links: list[str]


def is_link(status: os.stat_result) -> bool:
    """Say whether this is a symbolic link, or Windows' other kind of link to a folder."""
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG


def identify(path: int | str) -> tuple[int, int]:
    """Return the device and the inode that a path or a descriptor leads to."""
    status = os.stat(path)
    return status.st_dev, status.st_ino


class Sources:
    """The files that an answer rests on, which need not exist. Add each before reading it."""

    def __init__(self) -> None:
        self._stamps: dict[str, FileStamp | None] = {}
        self._are_settled = True

    def add(self, *paths: Path) -> None:
        """Note how some files are now."""
        now = time.time_ns()
        for path in map(str, paths):
            self._stamps[path] = None
            with suppress(OSError):
                status = os.stat(path)
                self._stamps[path] = FileStamp.of(status)
                self._are_settled &= _is_settled(status, now)

    def are_unchanged(self) -> bool:
        """Say whether every file is surely as it was when it was added."""
        stamps = self._stamps.items()
        return self._are_settled and all(_find_stamp(path) == stamp for path, stamp in stamps)


def _find_stamp(path: str) -> FileStamp | None:
    try:
        return FileStamp.of(os.stat(path))
    except OSError:
        return None


def sweep(folder: Path) -> Listing:
    """List every Markdown file in the bank that is not hidden.

    Links to folders are not followed. One inside the bank is reached by its real name anyway.
    """
    return _BankWalker(folder).walk()


class _BankWalker:
    """One walk through a bank's folders. Every request makes one, so it must be quick."""

    def __init__(self, bank: Path) -> None:
        self._bank = bank
        self._listing = Listing({}, [], [], {}, [])
        # The folders to visit, such as "" and "archive/". It grows during the walk.
        self._prefixes = [""]

    def walk(self) -> Listing:
        for prefix in self._prefixes:
            try:
                self._visit_folder(prefix)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                message = f"{scrub(prefix) or 'The bank'} cannot be listed: {error.strerror}."
                self._skip(prefix or ".", message)
        return self._listing

    def _visit_folder(self, prefix: str) -> None:
        with _open_folder(self._bank / prefix) as folder, os.scandir(folder) as children:
            self._listing.folders[prefix] = identify(folder)
            for child in children:
                if child.name[0] == ".":
                    continue
                name = prefix + child.name
                try:
                    if child.is_file(follow_symlinks=False):
                        self._visit_file(name, child)
                    elif is_link(child.stat(follow_symlinks=False)):
                        self._visit_link(name)
                    elif child.is_dir(follow_symlinks=False):
                        self._prefixes.append(f"{name}/")
                except FileNotFoundError:
                    continue
                except OSError as error:
                    self._skip(name, f"{scrub(name)} cannot be read: {error.strerror}.")
                except BankError as error:
                    self._skip(name, error.message)

    def _visit_file(self, name: str, child: os.DirEntry[str]) -> None:
        # The first test is a short cut for nearly every file.
        if (name[-3:] == ".md" and name.isascii()) or self._accept_name(name):
            if sys.platform == "win32":
                # The folder's own copy of a file's times can lag behind the file's.
                status = os.lstat(child)
            else:
                status = child.stat(follow_symlinks=False)
            self._listing.stamps[name] = FileStamp.of(status)
        elif name.lower() == names.SETTINGS and name != names.SETTINGS:
            self._skip(name, f"{name} is ignored on Linux.", f"Rename it {names.SETTINGS}.")

    def _visit_link(self, name: str) -> None:
        self._listing.links.append(name)
        path = self._bank / name
        if names.is_markdown(name):
            if self._accept_name(name) and names.confine(self._bank, name).is_file():
                self._listing.aliases.append(name)
        elif os.path.isdir(path) and not Path(os.path.realpath(path)).is_relative_to(self._bank):
            message = f"{scrub(name)} is a link to a folder outside the bank, so it is skipped."
            self._skip(name, message)

    def _accept_name(self, name: str) -> bool:
        """Say whether `name` is a usable Markdown name, and report it if it is not Unicode."""
        if not names.is_markdown(name):
            return False
        if scrub(name) != name:
            message = f"{scrub(name)} is skipped because its name is not valid Unicode."
            self._skip(name, message, "Rename it.")
            return False
        return True

    def _skip(self, name: str, message: str, remedy: str = "") -> None:
        self._listing.skipped.append(Problem(scrub(name), message, remedy))


@contextmanager
def _open_folder(folder: Path) -> Iterator[int | str]:
    """Give `os.scandir` a descriptor for `folder`, or on Windows its path.

    With a descriptor, the system need not walk each file's whole path to find its stamp. That
    makes a search of a bank with thousands of files about a tenth quicker.
    """
    if sys.platform == "win32":
        yield str(folder)
    else:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            yield descriptor
        finally:
            os.close(descriptor)


def read(path: Path, name: str, limit: int = limits.FILE) -> Contents | None:
    """Read an ordinary file of at most `limit` bytes, or return None if it does not exist.

    `path` must not be a link, so take it from `names.confine` or a listing. `name` is for messages.
    """
    now = time.time_ns()
    try:
        # The stamp is taken first. If the file changes before it is read, the stamp will be out of
        # date, so the file will be read again.
        status = os.lstat(path)
        _check_readable(name, status, limit)
        descriptor = _open_for_reading(path)
        try:
            _check_readable(name, os.fstat(descriptor), limit)
            with open(descriptor, "rb", closefd=False) as file:
                data = file.read()
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        message = f"{name} cannot be read: {error.strerror}. Check its name and permissions."
        raise BankError("io_error", message) from error
    return Contents(data, FileStamp.of(status), _is_settled(status, now))


def _is_settled(status: os.stat_result, now_ns: int) -> bool:
    """Say whether the file system's clock has surely ticked since the file last changed."""
    age_ns = now_ns - max(status.st_mtime_ns, status.st_ctime_ns)
    if status.st_mtime_ns % _SECOND_NS == 0:
        return age_ns > _COARSE_TICK_NS
    return age_ns > _FINE_TICK_NS


def _open_for_reading(path: Path) -> int:
    """Open a file, but never through a link, and without waiting if it is a named pipe."""
    if sys.platform == "win32":
        # Windows refuses to open a file in the moment that another process replaces it.
        for pause in _OPEN_RETRY_SECONDS:
            with suppress(PermissionError):
                return os.open(path, _READ_FLAGS)
            time.sleep(pause)
    return os.open(path, _READ_FLAGS)


def _check_readable(name: str, status: os.stat_result, limit: int) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise BankError("invalid_argument", f"{name} is not an ordinary file. Name another.")
    limits.check(name, status.st_size, limit, "It is skipped; split it into smaller files.")
