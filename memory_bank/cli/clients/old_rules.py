"""Find the user's rules that tell an assistant to read the whole bank, which defeats the brief."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memory_bank.cli.clients.plan import read_text
from memory_bank.errors import clip
from memory_bank.storage import client_folders

# Where any client keeps rules, as globs for files and folders.
_IN_PROJECT = (*client_folders.PROJECT_RULES, ".roomodes", ".roo/system-prompt-*")
_IN_HOME = (
    "Documents/Cline/Rules",
    ".cline/rules",
    ".roo/rules*",
    ".kilocode/rules",
    ".claude/CLAUDE.md",
    ".gemini/GEMINI.md",
    ".codex/AGENTS.md",
    ".codeium/windsurf/memories/global_rules.md",
)
# Kilo keeps the bank itself among its rules.
_KILO_BANK = ".kilocode/rules/memory-bank"
_QUOTE_LENGTH = 160

# Up to 40 characters of the same sentence.
_GAP = r"(?:(?!\. )[^\n]){0,40}?"
_BANK = r"memory[\s_-]?bank"
_ALL = r"(?<![a-z])(?:all|every|each|entire|whole)(?![a-z])"
# "Read ALL memory bank files" or "load the memory bank files", unless it follows a "not".
_READ_EVERYTHING = re.compile(
    rf"(?<!not )(?<!n't )(?<!never )\b(?:read|load)s?\b{_GAP}"
    rf"(?:{_ALL}\s*{_GAP}{_BANK}|{_BANK}\W+files)",
    re.IGNORECASE,
)


class OldRule(NamedTuple):
    """A line that tells an assistant to read the whole bank."""

    path: Path
    # Counted from 1.
    line_number: int
    text: str


def find_old_rules(project: Path) -> list[OldRule]:
    """Return the first such line of each file of rules, in the project and in the home folder."""
    paths = [*_list_files(project, _IN_PROJECT), *_list_files(Path.home(), _IN_HOME)]
    old_rules = []
    for path in dict.fromkeys(paths):
        if path.is_relative_to(project / _KILO_BANK):
            continue
        text = read_text(path)
        if match := _READ_EVERYTHING.search(text):
            index = text.count("\n", 0, match.start())
            line = text.split("\n")[index].strip()
            old_rules.append(OldRule(path, index + 1, clip(line, _QUOTE_LENGTH)))
    return old_rules


def _list_files(root: Path, globs: tuple[str, ...]) -> Iterator[Path]:
    for glob in globs:
        for path in sorted(root.glob(glob)):
            if path.is_dir() and not path.is_symlink():
                yield from sorted(path.rglob("*"))
            else:
                yield path
