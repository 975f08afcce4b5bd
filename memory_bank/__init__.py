"""An MCP server and command line over a memory-bank/ folder of Markdown."""

__version__ = "0.1.0"
