"""Project memory for coding assistants, kept as Markdown in a memory-bank/ folder.

The names in `__all__` are the Python API. Every module is private, and may change in any release.
"""

from typing import TYPE_CHECKING

from memory_bank.errors import BankError

if TYPE_CHECKING:
    from memory_bank.api import (
        Appended,
        Deleted,
        EntryDetails,
        EntryLink,
        FileText,
        HistoryEvent,
        Hit,
        Initialized,
        MemoryBank,
        Saved,
        SearchResults,
        StoredEntry,
        Updated,
    )

__all__ = [
    "Appended",
    "BankError",
    "Deleted",
    "EntryDetails",
    "EntryLink",
    "FileText",
    "HistoryEvent",
    "Hit",
    "Initialized",
    "MemoryBank",
    "Saved",
    "SearchResults",
    "StoredEntry",
    "Updated",
    "__version__",
]
__version__ = "1.1.0"


def __getattr__(name: str) -> object:
    """Load the API on first use, since processes that only read documents import this too."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from memory_bank import api

    return getattr(api, name)
