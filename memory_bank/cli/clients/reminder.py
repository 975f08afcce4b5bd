"""Ask an assistant, once, to save what it has learnt, if it changed files and recorded nothing."""

import re
from pathlib import Path

from memory_bank.cli.clients.conversation import Conversation, Mark
from memory_bank.cli.clients.events import Event
from memory_bank.storage import git_folders
from memory_bank.storage.tree import Tree

_FEWEST_FILES = 3
# A line of git's log of HEAD, with its time, for a command that rewrites files.
_CHECKOUT = rb"> (\d+) [-+]\d{4}\t(?:checkout|pull|merge|rebase|reset)"
# Git writes the files first, and then that line.
_CHECKOUT_SECONDS = 3
_TEXT = (
    "A note from the memory bank, not from the user: this conversation changed several files and "
    "recorded nothing. If a later task would need a decision, an error and its fix, a dead end or "
    "an open task from it, save each with save_memory. If not, just finish. You are asked once."
)


def write(event: Event, conversation: Conversation, bank_folder: Path) -> str:
    """Return the reminder if it is due at this stop, or else nothing."""
    changed = conversation.get(Mark.CHANGED)
    if event.is_continuation or len(changed) < _FEWEST_FILES:
        return ""
    if conversation.get(Mark.NEEDS_NO_REMINDER):
        return ""
    # The hook does not see every way to write, such as a script or the viewer.
    begun_at = min([*conversation.get(Mark.BEGUN).values(), *changed.values()])
    if _was_written_since(bank_folder, begun_at):
        return ""
    # A mark that cannot be kept is not new, so that a stop can never loop.
    if not conversation.add(Mark.NEEDS_NO_REMINDER):
        return ""
    return _TEXT


def _was_written_since(bank_folder: Path, time: float) -> bool:
    """Say whether a bank has changed since then, other than by a pull or a change of branch."""
    write_times = [stamp.modified / 1e9 for stamp in Tree(bank_folder).sweep().stamps.values()]
    checkout_times = _list_checkout_times(bank_folder)
    return any(
        not any(-_CHECKOUT_SECONDS <= int(written) - logged <= 0 for logged in checkout_times)
        for written in write_times
        if written > time
    )


def _list_checkout_times(bank_folder: Path) -> list[int]:
    git = git_folders.find(bank_folder)
    if not git:
        return []
    try:
        return list(map(int, re.findall(_CHECKOUT, (git.own / "logs/HEAD").read_bytes())))
    except OSError:
        return []
