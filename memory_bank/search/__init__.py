"""Keyword search: words, the index, ranking and excerpts."""
