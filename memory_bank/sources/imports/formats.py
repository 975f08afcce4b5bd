"""Tell which program wrote a file or a folder, and read it."""

import os
from pathlib import Path

from memory_bank.errors import BankError
from memory_bank.sources.imports import basic_memory, claude_code, folder, mcp_memory
from memory_bank.sources.imports.records import Store
from memory_bank.storage.names import is_markdown

_FORMATS = (
    "the MCP memory server's memory.jsonl, Claude Code's auto memory "
    "(~/.claude/projects/PROJECT/memory), or the folder of a Basic Memory project"
)


def read(given: Path, bank: Path) -> Store:
    """Read the store at a path, leaving out the folder `bank`. Raise if its format is unknown."""
    # The user has named this path, so it may be a link. Links below it are not followed.
    path = Path(os.path.realpath(given))
    if not path.exists():
        raise BankError("not_found", f"There is no {given}. Give {_FORMATS}.")
    if path.is_relative_to(bank):
        raise BankError("invalid_argument", f"{given} is a part of this bank already.")
    if path.is_file() and not path.stat().st_size:
        raise BankError("invalid_argument", f"{given} is empty. Give {_FORMATS}.")
    if path.is_dir():
        store = _read_folder(path, bank)
    elif path.name == claude_code.INDEX:
        store = _read_notes(folder.read_all(path.parent, bank))
    elif is_markdown(path.name):
        store = _read_notes(folder.read_one(path))
    else:
        store = mcp_memory.read(path)
    if not store:
        message = f"{given} is in no format that can be imported. Give {_FORMATS}."
        raise BankError("invalid_argument", message)
    return store


def _read_folder(path: Path, bank: Path) -> Store | None:
    if claude_code.is_project_folder(path):
        return _read_notes(folder.read_all(path / claude_code.FOLDER, bank))
    if store := _read_notes(folder.read_all(path, bank)):
        return store
    graphs = (path / name for name in mcp_memory.FILES)
    graph = next((file for file in graphs if file.is_file() and not file.is_symlink()), None)
    return mcp_memory.read(graph) if graph else None


def _read_notes(found: folder.Folder) -> Store | None:
    # In doubt, the format whose notes are private comes first.
    if claude_code.recognises(found):
        return claude_code.read(found)
    if basic_memory.recognises(found):
        return basic_memory.read(found)
    return None
