"""One folder of a project that may have manifests."""

import posixpath
import re
from functools import cache

from memory_bank.memory.evidence import manifests
from memory_bank.memory.evidence.manifests import Manifest
from memory_bank.sources.documents.project.listing import ProjectFolder
from memory_bank.storage import projects

# These are programs, or declare nothing that `manifests` reads. They are only searched for a word.
_OTHER_BUILD_FILE = re.compile(
    r"setup\.(?:py|cfg)|tox\.ini|Rakefile|CMakeLists\.txt|meson\.build|mix\.exs|build\.(?:sbt|zig)"
    r"|Package\.swift|pubspec\.yaml|project\.clj|settings\.gradle(?:\.kts)?|.+\.(?:slnx?|gemspec|cabal)"
    r"|DESCRIPTION|Makefile\.am"
)
_COMMENT = re.compile(r"^[ \t]*(?:#|//|-- ).*", re.MULTILINE)


class Package:
    """A folder's build files, by their names within it."""

    def __init__(self, project: ProjectFolder, path: str) -> None:
        self.path = path
        self._project = project
        self.files = set(project.list_files(path))
        self.folders = set(project.list_folders(path))
        wanted = [self.locate(name) for name in sorted(self.files) if _is_build_file(name)]
        self._texts = {
            posixpath.basename(name): text for name, text in project.read(wanted).items()
        }
        self.manifest = cache(self._parse)

    def locate(self, name: str) -> str:
        """Return a file's path in the project."""
        return posixpath.join(self.path, name)

    def list_files(self, folder: str) -> list[str]:
        """Return the names of the files in one of the package's folders."""
        return self._project.list_files(self.locate(folder).rstrip("/"))

    def find(self, pattern: str) -> str:
        """Return the name of the first build file that matches, or ""."""
        return next(iter(self.find_all(pattern)), "")

    def find_all(self, pattern: str) -> list[str]:
        """Return the names of the build files that match, unless they are malformed."""
        names = [name for name in self._texts if re.fullmatch(pattern, name)]
        return [name for name in names if not manifests.is_manifest(name) or self.manifest(name)]

    def says(self, name: str, pattern: str) -> bool:
        """Say whether a build file has a match for `pattern`, other than in a line of comment."""
        return bool(re.search(pattern, _COMMENT.sub("", self.get_text(name)), re.MULTILINE))

    def get_text(self, name: str) -> str:
        """Return what a build file holds, or "" if there is none."""
        return self._texts.get(name, "")

    def declared(self, name: str) -> Manifest:
        """Return what a manifest declares, which is nothing if it is missing or malformed."""
        return self.manifest(name) or Manifest()

    def choose_by_lock_file(self, choices: dict[str, str]) -> str:
        """Return the choice for the nearest of these files. A workspace has one at its top."""
        for folder in projects.up_to_root(self._project.root / self.path):
            for name, choice in choices.items():
                if (folder / name).is_file():
                    return choice
        return ""

    def _parse(self, name: str) -> Manifest | None:
        if name not in self._texts:
            return None
        return manifests.read(name, self._texts[name].encode())


def _is_build_file(name: str) -> bool:
    return manifests.is_manifest(name) or bool(_OTHER_BUILD_FILE.fullmatch(name))
