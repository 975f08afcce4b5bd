"""The folders of documents that the user has registered as collections.

They are listed in the user's settings, and never in a repository.
"""

import os
from collections.abc import Callable, Mapping, MutableMapping
from pathlib import Path
from typing import Any, NamedTuple

from memory_bank.errors import clip
from memory_bank.storage import git_folders, registry, user

# Reserved names for a search's `collection`: every one that is not restricted, and none of them.
ALL = "all"
NONE = "none"
# The name of the collection that every project has, and that is in no settings.
PROJECT = "project"

_RULE = (
    "each [[collections]] must have a name, an absolute path and project (or global), "
    "and restricted as true or false"
)


class Registered(NamedTuple):
    """One [[collections]] table of the user's settings."""

    name: str
    # A project's folder, or "global" for a collection that every project sees.
    project: str
    path: Path
    # If true, the collection is searched only by a call that names it.
    restricted: bool = False
    # In lower case and without dots. Empty means every format that can be read.
    extensions: tuple[str, ...] = ()


def load() -> list[Registered]:
    """Read the collections of all projects.

    One invalid table fails them all, because it may be meant to restrict a folder that lies inside
    another collection.
    """
    tables = user.settings().get("collections", [])
    if not isinstance(tables, list):
        raise user.invalid(_RULE)
    return [_parse_collection(table) for table in tables]


def restricted_folders() -> list[Path]:
    """List the folders of restricted collections, and their copies in other worktrees.

    A restriction holds in every project, whichever one made it.
    """
    folders = []
    for collection in load():
        if collection.restricted:
            folders += git_folders.find_in_all_worktrees(collection.path)
    return folders


def put(choose: Callable[[list[Registered]], Registered]) -> Registered:
    """Save and return the collection that `choose` returns, replacing any of its name and project.

    `choose` is given the existing collections, and runs under the lock on the settings.
    """
    import tomlkit  # Slow to import, and not needed to read the settings.

    def save(settings: MutableMapping[str, Any]) -> Registered:
        existing = load()
        collection = choose(existing)
        table = collection._asdict()
        table["path"] = user.check_path(collection.path)
        table["extensions"] = list(collection.extensions)
        user.check_path(Path(collection.project))

        position = _find_position(existing, collection)
        if position is not None:
            settings["collections"][position].update(table)
        elif existing:
            settings["collections"].append(table)
        else:
            settings["collections"] = tomlkit.item([table])
        return collection

    return user.edit(save)


def remove(collection: Registered) -> None:
    """Take a collection out of the settings, if it is there. Its documents are not touched."""

    def delete(settings: MutableMapping[str, Any]) -> None:
        existing = load()
        position = _find_position(existing, collection)
        if position is None:
            return
        if len(existing) == 1:
            del settings["collections"]
        else:
            del settings["collections"][position]

    user.edit(delete)


def _find_position(existing: list[Registered], collection: Registered) -> int | None:
    """Find the collection with the same name and project in `existing`."""
    for position, other in enumerate(existing):
        if other.name == collection.name and other.project == collection.project:
            return position
    return None


def _parse_collection(table: object) -> Registered:
    if not isinstance(table, Mapping):
        raise user.invalid(_RULE)
    # An unknown key may be a mistyped attempt to restrict the folder.
    for key in table:
        if key not in Registered._fields:
            known = ", ".join(Registered._fields)
            raise user.invalid(f'a collection has "{clip(key)}", but takes only {known}')

    extensions = table.get("extensions", [])
    if not isinstance(extensions, list) or not all(isinstance(item, str) for item in extensions):
        raise user.invalid('a collection\'s extensions must be a list, such as ["md", "pdf"]')
    restricted = table.get("restricted", False)
    if not isinstance(restricted, bool):
        raise user.invalid(_RULE)
    name = _require_text(table, "name")
    project = os.path.expanduser(_require_text(table, "project"))
    path = os.path.expanduser(_require_text(table, "path"))
    if not os.path.isabs(path) or not (project == registry.GLOBAL or os.path.isabs(project)):
        raise user.invalid(_RULE)

    return Registered(
        name=name,
        # Projects are compared as text, and people type a final slash, or "/" on Windows.
        project=str(Path(project)),
        path=Path(path),
        restricted=restricted,
        extensions=tuple(extension.lstrip(".").lower() for extension in extensions),
    )


def _require_text(table: Mapping[str, object], key: str) -> str:
    value = table.get(key)
    if not isinstance(value, str) or "\0" in value:
        raise user.invalid(_RULE)
    return value
