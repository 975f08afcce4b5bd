"""The names of the tools, and which of them a value of `--tools` selects.

This loads none of the tools, since a client's hook needs only their names and must start quickly.
"""

from collections.abc import Collection

from memory_bank.audience import Audience
from memory_bank.errors import BankError, clip, nearest

_CORE = (
    "initialize_memory_bank",
    "check_memory_bank_status",
    "read_memory_bank_file",
    "append_memory_bank_entry",
    "search_memory",
    "get_context",
)
_EVERYDAY = (*_CORE, "save_memory", "get_memory", "update_memory", "manage_session")
# In the order in which clients list them.
ALL = (
    *_CORE,
    "save_memory",
    "get_memory",
    "update_memory",
    "delete_memory",
    "write_memory_bank_file",
    "manage_session",
    "query_code_graph",
    "maintain_memory",
    "sync_memory",
)
_GROUPS = {"core": _CORE, "everyday": _EVERYDAY, "all": ALL}

# The arguments whose names are not plain words.
_CODE_WORDS = (
    *("expected_version", "file_name", "max_chars", "max_nodes", "min_confidence", "move_to"),
    *("next_steps", "old_text", "older_than_days", "project_brief_content", "request_id"),
    *("save_as", "section_header"),
)
# Somebody at a terminal or in the viewer. Advice that cannot be spelt as a command is left out.
PERSON = Audience(
    withheld=frozenset([*ALL, *_CODE_WORDS]),
    spellings={
        "check_memory_bank_status": "memory-bank status",
        "initialize_memory_bank": "memory-bank init",
        "maintain_memory action=candidates": "memory-bank capture review",
        "maintain_memory action=review": "memory-bank review",
        "manage_session action=get": "memory-bank search --kind session",
        "save_memory": "memory-bank save",
        "search_memory": "memory-bank search",
        "kind=": "--kind ",
        "status=": "--status ",
        "workspace=": "--workspace ",
        "as workspace": "as --workspace",
        "max_chars": "--max-chars",
        "max_nodes": "--max-nodes",
        "outline: true": "--outline",
        "pass template": "pass --template",
        "request_id": "--request-id",
        "with workspace global": "with --workspace global",
    },
)


def parse(given: str) -> list[str]:
    """Return the tools that some names and groups stand for. An empty text means all."""
    if not given:
        return list(ALL)
    names: set[str] = set()
    for word in given.replace(",", " ").split() or [given]:
        if word not in _GROUPS and word not in ALL:
            raise no_such_tool(word, [*_GROUPS, *ALL])
        names.update(_GROUPS.get(word, [word]))
    return [name for name in ALL if name in names]


def withheld(offered: Collection[str]) -> frozenset[str]:
    """Return the names of the tools that are not offered."""
    return frozenset(ALL).difference(offered)


def no_such_tool(name: str, offered: Collection[str]) -> BankError:
    """Return the error for an unknown tool, which suggests others."""
    suggestions = ", ".join(nearest(name, offered) or offered)
    return BankError("not_found", f'There is no tool "{clip(name)}". Try {suggestions}.')
