"""The instructions that an assistant gets, and finding the older ones that work against them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import resources
from pathlib import Path

from memory_bank import limits
from memory_bank.clients import blocks
from memory_bank.clients.plan import Plan
from memory_bank.clients.table import Client
from memory_bank.errors import clip
from memory_bank.markdown import encoding
from memory_bank.store.locate import FOLDERS

_PLACES = (
    *(".clinerules*", ".cline/rules", ".roorules*", ".roomodes", ".roo/rules*", ".roo/system-prompt-*"),
    *(".kilocoderules*", ".kilocode/rules*", ".kilo/rules", ".cursorrules", ".cursor/rules", ".claude/rules"),
    *(".windsurfrules", ".windsurf/rules", ".devin/rules", ".github/copilot-instructions.md", ".github/instructions"),
    *("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md"),
)
_PERSONAL_PLACES = (
    *("Documents/Cline/Rules", ".cline/rules", ".roo/rules*", ".kilocode/rules", ".claude/CLAUDE.md"),
    *(".gemini/GEMINI.md", ".codex/AGENTS.md", ".codeium/windsurf/memories/global_rules.md"),
)
_GAP, _BANK = r"(?:(?!\. )[^\n]){0,40}?", r"memory[\s_-]?bank"
_READ_EVERYTHING = re.compile(
    rf"(?<!not )(?<!n't )(?<!never )\b(?:read|load)s?\b{_GAP}"
    rf"(?:(?<![a-z])(?:all|every|each|entire|whole)(?![a-z])\s*{_GAP}{_BANK}|{_BANK}\W+files)",
    re.IGNORECASE,
)


def text(client: Client, project: Path | None = None) -> str:
    """`project` is for text that no file will hold."""
    folder = resources.files("memory_bank") / "templates" / "rules"
    names = ["memory-bank.md", *(["workspace.md"] if client.names_workspace else [])]
    rules = "".join((folder / name).read_text(encoding="utf-8") for name in names)
    return rules + (f"  That path is {project}\n" if project else "")


def edit(plan: Plan, client: Client) -> str | None:
    """Returns the name of the file of our own, if that is where the rules are."""
    own = [name for name in client.rules if can_hold(plan.project, name)]
    shared = [name for name in client.shared_rules if not own or (plan.project / name).is_file()]
    chosen = [name for name in own + shared if is_ours(plan, name)]
    if not chosen and not plan.removing:
        hides_nothing = own and any((plan.project / own[0]).parent.glob("*"))
        free = [name for name in own if not os.path.lexists(plan.project / name)]
        chosen = (free if hides_nothing else shared + free)[:1]
        if not chosen and client.rules:
            plan.warnings.append(f"The rules were not added, because {client.rules[0]} is taken.")
    if client.rules_override and not plan.removing and text_of(plan.project / client.rules_override).strip():
        plan.warnings.append(
            f"{client.title} reads {client.rules_override} in place of {chosen[0]}. Copy the rules there."
        )
    for name in chosen:
        blocks.edit(plan, name, text(client), client.rules_head if name in own else None)
    return next((name for name in chosen if name in own), None)


def can_hold(project: Path, name: str) -> bool:
    """`.clinerules` may be a plain file."""
    return not any((project / folder).is_file() for folder in Path(name).parents)


def is_ours(plan: Plan, name: str) -> bool:
    return blocks.is_marked(text_of(plan.project / name))


def outdated(project: Path) -> list[dict[str, object]]:
    """The first line of each file that tells an assistant to read the whole bank."""
    found: list[dict[str, object]] = []
    for path in dict.fromkeys([*_files(project, _PLACES), *_files(Path.home(), _PERSONAL_PLACES)]):
        content = "" if path.is_relative_to(project / FOLDERS[2]) else text_of(path)
        if match := _READ_EVERYTHING.search(content):
            number = content.count("\n", 0, match.start())
            found.append({"file": path, "line": number + 1, "text": clip(content.split("\n")[number].strip(), 160)})
    return found


def _files(root: Path, patterns: tuple[str, ...]) -> Iterator[Path]:
    for pattern in patterns:
        for path in sorted(root.glob(pattern)):
            yield from sorted(path.rglob("*")) if path.is_dir() and not path.is_symlink() else [path]


def text_of(path: Path) -> str:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= limits.FILE:
            return encoding.decode(path.read_bytes()).text
    return ""
