"""Find a project's own documents where people usually keep them, and never leave the project.

Every brief and search does this, so it visits only the likely folders.
"""

import fnmatch
import os
import posixpath
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from memory_bank import limits
from memory_bank.errors import BankError
from memory_bank.markdown import encoding, lines, vocabulary
from memory_bank.sources.documents import folder
from memory_bank.sources.documents.folder import DocumentListing
from memory_bank.storage import client_folders, collections, files, git_folders, projects, registry
from memory_bank.storage.collections import Registered
from memory_bank.storage.files import FileStamp
from memory_bank.storage.ignore_rules import IgnoreRules
from memory_bank.storage.locate import Location

Role = Literal["readme", "record", "rules"]

_TEXT_FILE = re.compile(r".+\.(?:md|markdown|mdx|mdc|rst|adoc|asciidoc|txt)", re.IGNORECASE)
# Group 1 is the language of a translation, as in "README.zh-CN.md".
_README = re.compile(
    r"readme([._-][a-z]{2}(?:[_-][a-z]{2,4})?)??(?:\.(?:md|markdown|mdx|rst|adoc|asciidoc|txt))?",
    re.IGNORECASE,
)
_README_FOLDERS = ("", ".github", "docs")

# These are one person's by convention, even if nobody has told git so.
_PERSONAL_FILE = re.compile(r"(?:.+\.local|AGENTS\.override)\.md")

_RECORD_FOLDER = re.compile(
    r"(?:\d+|[._])?[-_ ]?"
    r"(?:m?adrs?|(?:(?:architectur(?:e|al)|design|tech(?:nical)?)[-_ ]?)?"
    r"decisions?(?:[-_ ]?(?:records?|logs?))?)",
    re.IGNORECASE,
)
# These hold other documents too, so there a record must have a number.
_DESIGN_FOLDER = re.compile(r"arch(?:itecture)?", re.IGNORECASE)
_DOCS_FOLDER = re.compile(r"(?:\w+[-_])?(?:docs?|documentation)|\.github", re.IGNORECASE)
_FOLDER_ON_THE_WAY = re.compile(
    r"design|dev\w*|contribut\w+|internals?|reference|technical|source|src|content|en",
    re.IGNORECASE,
)
_SAMPLE_FOLDER = re.compile(
    r"(?<![a-z])(?:example|sample|demo|template|fixture|test|mock)s?(?![a-z])", re.IGNORECASE
)
_NAMED_AS_RECORD = re.compile(r"adr[-_ ]?\d", re.IGNORECASE)
_LONG_NUMBER = re.compile(r"\d{3}")
# Where log4brains' settings name a folder of records.
_ADR_FOLDER_SETTING = re.compile(r"^[ \t-]*adrFolder:[ \t]*[\"']?([^\"'#\n]+)", re.MULTILINE)

_DEEPEST_FOLDER = 5
_MOST_FOLDERS = 2_000


@dataclass(slots=True)
class ProjectListing(DocumentListing):
    """What a sweep of the project found, and what each file is."""

    roles: dict[str, Role] = field(default_factory=dict)


def find_root(location: Location) -> Path | None:
    """Return the folder whose documents are about a bank's project, if there is one."""
    project = location.project
    if location.folder == registry.global_bank() or not projects.can_be_project(project):
        return None
    # With no repository, the folder above some notes may hold anything.
    is_only_a_parent = project == location.folder.parent and not projects.repository_of(project)
    if is_only_a_parent and location.folder.name not in projects.FOLDERS:
        return None
    return project


def is_sample(folder_name: str) -> bool:
    """Say whether a folder such as "example-app" is likely to be about another project."""
    return bool(_SAMPLE_FOLDER.search(folder_name))


def split_record_path(path: str) -> tuple[str, str]:
    """Return the folder that a record shares with others, and its file's or own folder's name."""
    parent, name = posixpath.split(path.rstrip("/"))
    has_own_folder = name.lower().startswith(("readme.", "index."))
    return posixpath.split(parent) if has_own_folder else (parent, name)


class ProjectFolder:
    """The files of a project that one call may read, by their paths within it.

    That leaves out the bank, restricted folders, other repositories and whatever a link leads to
    outside. With `only_shared`, it also leaves out what git ignores.
    """

    def __init__(self, registered: Registered, bank: Path, *, only_shared: bool) -> None:
        self.root = registered.path
        self._only_shared = only_shared
        restricted = collections.restricted_folders()
        self._barred = folder.identify([bank, *restricted])
        self._reason_to_close = folder.find_reason_to_close(registered, restricted)
        self._children: dict[str, dict[str, os.DirEntry[str]]] = {}

    def list_documents(self) -> ProjectListing:
        """List the README, the decision records and the rules."""
        if self._reason_to_close:
            return ProjectListing(problems={folder.WHOLE: self._reason_to_close})
        found: dict[str, Role] = {}
        for name in self._follow_links(self._find_readmes())[:1]:
            found[name] = "readme"
        for name in self._follow_links(self._find_rules()):
            found.setdefault(name, "rules")
        for name in self._follow_links(self._find_records()):
            found.setdefault(name, "record")
        listing = ProjectListing()
        for name in self._keep_shared(list(found)):
            with suppress(OSError):
                listing.stamps[name] = FileStamp.of(os.lstat(f"{self.root}/{name}"))
                listing.roles[name] = found[name]
        return listing

    def list_files(self, path: str = "") -> list[str]:
        """Return the names of the ordinary files in one folder."""
        children = self._list_children(path).values()
        return [child.name for child in children if child.is_file(follow_symlinks=False)]

    def list_folders(self, path: str = "") -> list[str]:
        """Return the names of the folders in one folder."""
        children = self._list_children(path).values()
        return [child.name for child in children if child.is_dir(follow_symlinks=False)]

    def read(self, names: Iterable[str]) -> dict[str, str]:
        """Return the text of each of these small files that exists and may be read."""
        texts = {}
        for name in self._keep_shared([name for name in names if self._is_file(name)]):
            with suppress(BankError):
                if contents := files.read(self.root / name, name, limits.SOURCE_FILE):
                    texts[name] = lines.to_lf(encoding.decode(contents.data).text)
        return texts

    def find_private(self, names: Collection[str]) -> set[str]:
        """Return those of the listed files that are known to be one person's. This runs git."""
        with suppress(BankError, OSError):
            if not self._only_shared:
                return self._ask_which_are_private(names)
        return set()

    def _find_readmes(self) -> list[str]:
        """List the READMEs, with the one that a visitor would be shown first."""
        ranked = []
        for position, path in enumerate(_README_FOLDERS):
            for name in self._list_children(path):
                if match := _README.fullmatch(name):
                    rank = (bool(match[1]), position, folder.get_extension(name) != "md")
                    ranked.append((rank, posixpath.join(path, name)))
        return [name for _, name in sorted(ranked)]

    def _find_rules(self) -> Iterator[str]:
        for glob in client_folders.PROJECT_RULES:
            parent, _, pattern = glob.rpartition("/")
            for name in fnmatch.filter(self._list_children(parent), pattern):
                path = posixpath.join(parent, name)
                yield path
                yield from self._walk(path)

    def _find_records(self) -> Iterator[str]:
        for path in self._read_configured_folders():
            yield from filter(_may_be_record, self._walk(path))
        paths = [""]
        for path in paths:
            is_design = _DESIGN_FOLDER.fullmatch(posixpath.basename(path))
            for name in filter(_TEXT_FILE.fullmatch, self.list_files(path)):
                is_numbered = is_design and _LONG_NUMBER.match(name)
                if (is_numbered or _NAMED_AS_RECORD.match(name)) and _may_be_record(name):
                    yield posixpath.join(path, name)
            for name in self.list_folders(path):
                child = posixpath.join(path, name)
                if _RECORD_FOLDER.fullmatch(name):
                    yield from filter(_may_be_record, self._walk(child))
                elif _may_lead_to_records(path, name):
                    paths.append(child)

    def _read_configured_folders(self) -> list[str]:
        """Return the folders of records that adr-tools or log4brains has been told of."""
        settings = self.read([".adr-dir", ".log4brains.yml"])
        paths = settings.get(".adr-dir", "").splitlines()[:1]
        paths += _ADR_FOLDER_SETTING.findall(settings.get(".log4brains.yml", ""))
        return [posixpath.normpath(path.strip().replace("\\", "/")) for path in paths]

    def _walk(self, top: str) -> Iterator[str]:
        """Yield the text files in and below a folder."""
        paths = [top]
        for path in paths:
            for name, child in self._list_children(path).items():
                if name.startswith(".") or name in projects.PACKAGE_FOLDERS:
                    continue
                if child.is_dir(follow_symlinks=False):
                    paths.append(f"{path}/{name}")
                elif _TEXT_FILE.fullmatch(name):
                    yield f"{path}/{name}"

    def _follow_links(self, names: Iterable[str]) -> list[str]:
        """Keep the files that exist. A link stands for its target, if that is a document here."""
        kept = []
        for name in names:
            child = self._find(name)
            if child and child.is_symlink():
                target = Path(os.path.realpath(child))
                if not (target.is_relative_to(self.root) and _TEXT_FILE.fullmatch(target.name)):
                    continue
                name = target.relative_to(self.root).as_posix()
                if ".git" in name.lower().split("/"):
                    continue  # The private notes are there.
            if self._is_file(name):
                kept.append(name)
        return kept

    def _keep_shared(self, names: list[str]) -> list[str]:
        if not self._only_shared:
            return names
        try:
            private = self._ask_which_are_private(names)
        except (BankError, OSError):
            return []  # Any of them may be private.
        return [name for name in names if name not in private]

    def _ask_which_are_private(self, names: Collection[str]) -> set[str]:
        private = {name for name in names if _PERSONAL_FILE.fullmatch(posixpath.basename(name))}
        others = set(names) - private
        if not others or not git_folders.find_root(self.root):
            return private
        git = git_folders.find(self.root)
        if not git:
            raise BankError("no_git", f"The repository of {self.root} cannot be read.")
        rules = IgnoreRules(git, self.root)
        return private | {name for name in others if rules.ignores(name) and not rules.tracks(name)}

    def _is_file(self, name: str) -> bool:
        child = self._find(name)
        return bool(child and child.is_file(follow_symlinks=False))

    def _find(self, name: str) -> os.DirEntry[str] | None:
        parent, _, last = name.rpartition("/")
        return self._list_children(parent).get(last)

    def _list_children(self, path: str) -> dict[str, os.DirEntry[str]]:
        """Return what a folder holds, by name. One that may not be read holds nothing.

        A folder is only ever reached through its parent's listing, so no path can lead outside.
        """
        if path not in self._children:
            children = {}
            with suppress(OSError):
                if self._may_enter(path):
                    with os.scandir(self.root / path) as found:
                        children = {child.name: child for child in found}
            if path and ".git" in children:
                children = {}
            names = sorted(name for name in children if encoding.scrub(name) == name)
            self._children[path] = {name: children[name] for name in names if name != ".git"}
        return self._children[path]

    def _may_enter(self, path: str) -> bool:
        if self._reason_to_close or len(self._children) >= _MOST_FOLDERS:
            return False
        if path and (path.startswith("/") or not self._find(path)):
            return False
        status = os.lstat(self.root / path)
        is_folder = stat.S_ISDIR(status.st_mode) and not files.is_link(status)
        return is_folder and (status.st_dev, status.st_ino) not in self._barred


def _may_lead_to_records(parent: str, name: str) -> bool:
    if parent.count("/") + 1 >= _DEEPEST_FOLDER or is_sample(name):
        return False
    if _DOCS_FOLDER.fullmatch(name) or _DESIGN_FOLDER.fullmatch(name):
        return True
    if not parent or name.startswith(".") or name in projects.PACKAGE_FOLDERS:
        return False
    is_in_top_folder = "/" not in parent
    return is_in_top_folder or bool(_FOLDER_ON_THE_WAY.fullmatch(name))


def _may_be_record(path: str) -> bool:
    """Rule out templates and indexes. `records` judges the rest by what they say."""
    parent, _, name = path.rpartition("/")
    parent = posixpath.basename(parent)
    stem = name.rpartition(".")[0].lower().lstrip("_")
    if stem in ("readme", "index"):
        # Some projects give each record a folder: "0007-use-postgres/README.md".
        return bool(_LONG_NUMBER.search(parent))
    return not vocabulary.is_template(stem) and not vocabulary.is_template(parent.removesuffix("s"))
