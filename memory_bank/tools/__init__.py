"""The tools. Every front end calls them through `table.call_tool`."""
