"""An MCP server and command line over a memory-bank/ folder of Markdown.

The names in `__all__` are the Python API. Every module is private, and may change in any release.
"""

from typing import TYPE_CHECKING

from memory_bank.errors import BankError

if TYPE_CHECKING:
    from memory_bank.api import MemoryBank

__all__ = ["BankError", "MemoryBank", "__version__"]
__version__ = "1.0.0"


def __getattr__(name: str) -> object:
    """Every module imports this one first, and the document reader's process has no use for the tools."""
    if name == "MemoryBank":
        from memory_bank.api import MemoryBank

        return MemoryBank
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
