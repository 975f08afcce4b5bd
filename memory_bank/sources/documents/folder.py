"""List a collection's documents, leaving out links, restricted folders and other files."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memory_bank import limits
from memory_bank.errors import Problem
from memory_bank.markdown.encoding import scrub
from memory_bank.sources.documents import artifacts
from memory_bank.sources.documents.reader import READERS
from memory_bank.storage import collections, files, names
from memory_bank.storage.collections import Registered
from memory_bank.storage.files import FileStamp
from memory_bank.storage.projects import PACKAGE_FOLDERS

# The file name under which a problem of the whole folder is listed.
WHOLE = "."

# Word marks an open document with a small file whose name starts with "~$".
_HIDDEN_PREFIXES = (".", "~$")
# Anywhere but among handoffs, these files are settings, which often hold secrets.
_SETTINGS_EXTENSIONS = ("yaml", "yml")


@dataclass(slots=True)
class DocumentListing:
    """What a sweep found, by path within the collection."""

    stamps: dict[str, FileStamp] = field(default_factory=dict)
    # Each message is worded to follow the file's name.
    problems: dict[str, Problem] = field(default_factory=dict)


def get_extension(name: str) -> str:
    """Return a file's extension in lower case, without the dot."""
    return os.path.splitext(name)[1][1:].lower()


def is_within(folder: Path, other: Path) -> bool:
    """Say whether `folder` is `other` or lies below it, by whatever path either is reached."""
    if folder.is_relative_to(other):
        return True
    return bool(identify([folder, *folder.parents]) & identify([other]))


def list_documents(registered: Registered, bank: Path | None) -> DocumentListing:
    """Sweep the collection's folder. Markdown within `bank` is left out, as it is the notes."""
    restricted = collections.restricted_folders()
    if problem := find_reason_to_close(registered, restricted):
        return DocumentListing(problems={WHOLE: problem})
    listing = DocumentListing()
    for name, outcome in _walk(registered, bank, restricted):
        if isinstance(outcome, Problem):
            listing.problems[name] = outcome
        elif len(listing.stamps) < limits.COLLECTION_FILES:
            listing.stamps[name] = outcome
        else:
            message = (
                f"has over {limits.COLLECTION_FILES:,} documents, "
                f"and those from {name} on are left out."
            )
            listing.problems[WHOLE] = Problem(WHOLE, message, "Add smaller folders.")
            break
    return listing


def find_reason_to_close(registered: Registered, restricted: list[Path]) -> Problem | None:
    """Return the problem, if there is one, for which none of the folder may be read."""
    root = registered.path
    if not os.path.isdir(root):
        return Problem(WHOLE, "is gone.", "Put it back, or remove the collection.")
    if Path(os.path.realpath(root)) != root:
        message = "is reached by a link, which is not followed."
        return Problem(WHOLE, message, "Add it again by its real path.")
    if registered.restricted:
        return None
    if any(is_within(root, folder) for folder in restricted):
        message = "is inside a restricted collection, so it is left out."
        return Problem(WHOLE, message, "Remove one of them.")
    for other in collections.load():
        # A restricted folder that is missing may only have been renamed, and still be in this one.
        if other.restricted and other.path.is_relative_to(root) and not os.path.isdir(other.path):
            message = f"held the restricted collection {other.name}, which has moved or gone."
            return Problem(WHOLE, message, "Put it back, or remove it.")
    return None


def _walk(
    registered: Registered, bank: Path | None, restricted: list[Path]
) -> Iterator[tuple[str, FileStamp | Problem]]:
    """Yield each document's name and stamp, and each problem, from the top level downwards."""
    root = registered.path
    barred = identify(restricted)
    prefixes = [""]
    for prefix in prefixes:
        folder = root / prefix
        try:
            children = _list_visible_children(folder)
        except OSError as error:
            name = prefix or WHOLE
            message = f"cannot be listed: {error.strerror}."
            yield name, Problem(name, message, "Check its permissions.")
            continue
        is_in_bank = bank is not None and folder.is_relative_to(bank)
        for child, status in children:
            name = prefix + child.name
            is_note = is_in_bank and names.is_markdown(name)
            is_document = _is_document(registered, name) and not is_note
            is_link = files.is_link(status)
            is_folder = stat.S_ISDIR(status.st_mode) and not is_link
            if is_folder and (child.name in PACKAGE_FOLDERS or _get_identity(status) in barred):
                continue
            if (is_folder or is_document) and scrub(name) != name:
                name = scrub(name)
                yield name, Problem(name, "has a name that is not valid Unicode.", "Rename it.")
            elif is_folder:
                prefixes.append(f"{name}/")
            elif is_link:
                # The target of a link that stays inside is found by its real name.
                if (is_document or os.path.isdir(child)) and _leads_out(child, root):
                    name = scrub(name)
                    remedy = "Add its target as a collection."
                    yield name, Problem(name, "is a link out of the folder.", remedy)
            elif is_document and stat.S_ISREG(status.st_mode):
                yield name, FileStamp.of(status)


def _list_visible_children(folder: Path) -> list[tuple[os.DirEntry[str], os.stat_result]]:
    """Return what the folder holds, sorted by name, with the status of each."""
    with os.scandir(folder) as entries:
        visible = [entry for entry in entries if not entry.name.startswith(_HIDDEN_PREFIXES)]
    children = []
    for entry in sorted(visible, key=os.fspath):
        try:
            children.append((entry, os.lstat(entry)))
        except OSError:
            continue  # It has gone since the folder was listed.
    return children


def _is_document(registered: Registered, name: str) -> bool:
    extension = get_extension(name)
    if extension not in READERS:
        return False
    if registered.extensions:
        return extension in registered.extensions
    if extension in _SETTINGS_EXTENSIONS:
        return artifacts.classify(registered.path, name) == "session"
    return True


def _leads_out(link: os.DirEntry[str], root: Path) -> bool:
    return not Path(os.path.realpath(link)).is_relative_to(root)


def identify(folders: Iterable[Path]) -> set[tuple[int, int]]:
    """Return the identities of those of the folders that exist."""
    identities = set()
    for folder in folders:
        with suppress(OSError):
            identities.add(_get_identity(os.stat(folder)))
    return identities


def _get_identity(status: os.stat_result) -> tuple[int, int]:
    """Return what, unlike a path, stays the same under another letter case, link or mount."""
    return status.st_dev, status.st_ino
