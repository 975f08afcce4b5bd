"""The MCP front end. No other package imports `mcp`, which takes about a second to load."""
