"""Bring a note to the assistant unasked, when a prompt or a file calls for it.

A hook does this, as a new process, on every prompt. So `finding` works from the user's cache alone:
the stored index says which entries match, and their `cards` say what to show. Only if the cache
lacks something is `writing` imported, which opens the bank. `records` does the same for the
project's decision records. `message` words the result, and `log` keeps it for the user to look up.
"""
