"""Bytes to outline to entries, and the edits made on them. Nothing here does I/O."""
