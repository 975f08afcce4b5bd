"""A bank's files as one reader sees them: its folder, and for their owner the private notes too.

Those appear under `.private/`. No file in the folder can have such a name, since it is hidden. So
in a tree without them, nothing lists them and no name leads to them. Such a tree, which is for
other people, also lacks the files that git ignores.
"""

import os
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memory_bank.errors import BankError
from memory_bank.markdown.entry import PRIVATE_FOLDER, is_private
from memory_bank.storage import files, names, private_notes, projects
from memory_bank.storage.files import Listing
from memory_bank.storage.names import Spellings

if TYPE_CHECKING:
    from memory_bank.storage.withheld import Withheld


class Tree(NamedTuple):
    """Turns the names of a bank's files into places on disk. See `names` for what a name is."""

    folder: Path
    # What is kept from the reader. None for the owner.
    withheld: "Withheld | None" = None

    @classmethod
    def for_others(cls, folder: Path) -> "Tree":
        """Return the tree that a shared server shows."""
        from memory_bank.storage.withheld import Withheld  # A hook has no use for it.

        return cls(folder, Withheld(folder))

    @property
    def has_private(self) -> bool:
        """Say whether the reader is the owner, from whom nothing is kept."""
        return self.withheld is None

    def select_withheld(self, file_names: Collection[str]) -> set[str]:
        """Return those of some names, of files that need not exist, that are not for the reader."""
        if not self.withheld:
            return set()
        private = set(filter(is_private, file_names))
        return private | self.withheld.select(set(file_names) - private - {""})

    def withholds(self, name: str) -> bool:
        """Say whether one name is not for the reader."""
        return bool(self.select_withheld([name]))

    def find_withheld(self, listing: Listing) -> set[str]:
        """Return the names in a listing of the bank's folder that are not for the reader."""
        if not self.withheld:
            return set()
        skipped = [problem.file for problem in listing.skipped]
        return self.withheld.select([*listing.stamps, *listing.aliases, *skipped])

    def withholds_anything(self) -> bool:
        """Say whether the owner keeps notes that are not for the reader, or once did."""
        if not self.withheld:
            return False
        has_notes = os.path.isdir(private_notes.locate(self.folder))
        return has_notes or bool(self.find_withheld(files.sweep(self.folder)))

    def find_private_folder(self) -> Path:
        """Return where the private notes are, or raise if this reader may not have them."""
        if not self.has_private:
            raise BankError(
                "forbidden",
                "This server is shared, so it has no private notes and takes none. Nothing was "
                "written. Keep those through a server or a command on your own machine.",
            )
        return private_notes.locate(self.folder)

    def find_private_state(self) -> Path:
        """Return the folder that has the trash and the journal of the private notes."""
        return self.find_private_folder() / names.LOCAL

    def exists(self) -> bool:
        """Say whether there is a bank to read, which may be private notes alone."""
        return projects.is_bank(self.folder) or self.has_private_folder()

    def has_private_folder(self) -> bool:
        """Say whether this reader has ever saved a private note here."""
        return self.has_private and os.path.isdir(self.find_private_folder())

    def path(self, name: str) -> Path:
        """Return the place of a name that came from a listing or from this class."""
        if is_private(name):
            return self.find_private_folder() / name.removeprefix(PRIVATE_FOLDER)
        return self.folder / name

    def sweep(self) -> Listing:
        """List every Markdown file."""
        shared = files.sweep(self.folder)
        return join(leave_out(shared, self.find_withheld(shared)), self.sweep_private())

    def sweep_private(self) -> Listing:
        """List the private notes alone. No folder or link is listed, as none is watched."""
        if not self.has_private_folder():
            return Listing({}, [], [], {}, [])
        listing = files.sweep(self.find_private_folder())
        stamps = {PRIVATE_FOLDER + name: stamp for name, stamp in listing.stamps.items()}
        skipped = [
            problem._replace(
                file=PRIVATE_FOLDER + problem.file,
                message=f"In {PRIVATE_FOLDER}, {problem.message}",
            )
            for problem in listing.skipped
        ]
        return Listing(stamps, [], skipped, {}, [])

    def resolve(self, file_name: str) -> str:
        """Return the name, as it is spelt on disk, of the file that a caller means."""
        folder, prefix, rest = self._split(file_name)
        return prefix + names.resolve(folder, rest)

    def resolve_folder(self, folder_name: str) -> str | None:
        """Return the name of the folder that a caller means, or None if there is none."""
        folder, prefix, rest = self._split(f"{folder_name}/")
        if prefix and not rest.strip("/"):
            return prefix.removesuffix("/")
        name = names.resolve_folder(folder, rest if prefix else folder_name)
        return prefix + name if name else None

    def confine(self, name: str) -> str:
        """Return the name of the file that `name` leads to. Raise if a link leads out."""
        folder, prefix, rest = self._split(name)
        return prefix + names.confine(folder, rest).relative_to(folder).as_posix()

    def target(self, file_name: str, spellings: Spellings | None = None) -> str:
        """Return the name to write for `file_name`. Raise if a new file must not be called so."""
        folder, prefix, rest = self._split(file_name)
        return prefix + names.target(folder, rest, spellings).relative_to(folder).as_posix()

    def _split(self, file_name: str) -> tuple[Path, str, str]:
        """Return the folder that a name is in, that folder's prefix, and the rest of the name."""
        tidied = file_name.strip().replace("\\", "/").removeprefix("./")
        tidied = tidied.removeprefix(f"{self.folder.name}/")
        if is_private(tidied):
            return self.find_private_folder(), PRIVATE_FOLDER, tidied.removeprefix(PRIVATE_FOLDER)
        return self.folder, "", file_name


def leave_out(listing: Listing, withheld: set[str]) -> Listing:
    """Return a listing without some of its files."""
    if not withheld:
        return listing
    return listing._replace(
        stamps={name: stamp for name, stamp in listing.stamps.items() if name not in withheld},
        aliases=[name for name in listing.aliases if name not in withheld],
        skipped=[problem for problem in listing.skipped if problem.file not in withheld],
    )


def join(shared: Listing, private: Listing) -> Listing:
    """Return one listing of a bank's folder and its private notes."""
    if not private.stamps and not private.skipped:
        return shared
    stamps = shared.stamps | private.stamps
    return shared._replace(stamps=stamps, skipped=shared.skipped + private.skipped)
