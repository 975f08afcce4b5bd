"""The check for links that lead nowhere, or to more than one entry."""

import posixpath
from collections.abc import Iterator

from memory_bank.errors import clip
from memory_bank.markdown import mentions
from memory_bank.markdown.entry import Entry
from memory_bank.memory.upkeep.findings import CheckedBank, Finding
from memory_bank.storage import credentials, names
from memory_bank.storage.names import may_exist

_MOST_IDS_LISTED = 5
# Each suggestion compares a name with those of all files. Once these are mended, others get one.
_MOST_SUGGESTIONS = 10


def check_links(bank: CheckedBank) -> Iterator[Finding]:
    """Report each link that is ambiguous, or that leads to neither an entry nor a file."""
    suggestions: dict[str, list[str]] = {}
    for entry in bank.catalog:
        # What a session changed may well have been deleted since.
        if entry.kind == "session":
            continue
        for link in entry.links:
            candidates = bank.catalog.candidates(link.target, entry.file)
            target = link.target.removeprefix(mentions.RELATIVE)
            if len(candidates) == 1:
                continue
            shown = clip(credentials.mask(target))
            if candidates:
                ids = [candidate.id for candidate in candidates[:_MOST_IDS_LISTED]]
                problem = f'The link to "{shown}" could mean {len(candidates)} entries.'
                remedy = f"Link by id: {', '.join(ids)}."
            elif _may_be_a_file(bank, entry, target) or link.target in bank.list_record_names():
                continue
            else:
                problem = f'The link to "{shown}" leads nowhere.'
                remedy = _suggest_remedy(bank, target, suggestions)
            yield bank.make_finding(entry, "broken_link", problem, remedy, excerpt=target)


def _may_be_a_file(bank: CheckedBank, entry: Entry, target: str) -> bool:
    """Tell whether a target may be a file, relative to the entry's folder or to the project."""
    folder = bank.location.folder
    project = bank.location.project
    entry_folder = posixpath.dirname(entry.file)
    if names.is_markdown(target) and "/" in target:
        path = posixpath.normpath(posixpath.join(entry_folder, target))
        if path.startswith("../") or not (folder / path.partition("/")[0]).is_dir():
            # Leave a link out of the bank to `check_paths`, which knows if the code is there.
            return True
    starts = (folder / entry_folder, project)
    return any(may_exist(start / target, project, folder) for start in starts)


def _suggest_remedy(bank: CheckedBank, target: str, suggestions: dict[str, list[str]]) -> str:
    """Return the advice for a broken link. `suggestions` has the names close to earlier ones."""
    is_new = names.is_markdown(target) and target not in suggestions
    if is_new and len(suggestions) < _MOST_SUGGESTIONS:
        suggestions[target] = names.close_to(target, bank.snapshot.names)
    if similar := suggestions.get(target):
        return f"Did you mean {similar[0]}?"
    return "Correct or remove it. `memory-bank log` shows deletions."
