"""Bring in the notes of another memory program, in one write."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from memory_bank.errors import BankError
from memory_bank.markdown.encoding import scrub
from memory_bank.memory.importing import cleaning
from memory_bank.memory.importing.writing import ImportedPage, Outcome, Writer
from memory_bank.memory.scope import Scope, operation
from memory_bank.sources.imports import formats
from memory_bank.sources.imports.records import Note, Skipped, Store
from memory_bank.storage import credentials, git_folders
from memory_bank.storage.draft import Draft
from memory_bank.storage.ignore_rules import IgnoreRules


@dataclass(frozen=True, slots=True)
class Imported:
    """What an import brought, or would bring."""

    format: str
    program: str
    pages: list[ImportedPage]
    # How many notes had come in before, and have nothing new.
    known: int
    # How many of those are shared though the caller asked for private, or the other way round.
    misplaced: int
    skipped: list[Skipped]
    # Why notes are private though the caller did not ask for that. Worded to follow "because".
    why_private: str
    # What `memory-bank restore` takes, or "" if nothing was written.
    write_id: str = ""


@operation
def import_store(
    scope: Scope, path: Path, *, private: bool | None = None, dry_run: bool = False
) -> Imported:
    """Add what the store at `path` has, and this bank has never had.

    Unless `private` says otherwise, notes are private if their source is, or all its earlier ones.
    """
    store = formats.read(path, scope.bank.folder)
    skipped = list(store.skipped)
    store = replace(store, notes=list(cleaning.clean_all(store.notes, skipped)))
    privacy = cache(partial(_choose_privacy, store, private))
    today = datetime.now(scope.zone()).date()

    def plan(draft: Draft) -> Outcome:
        return Writer(draft, store, scope.bank.location.project.resolve(), privacy).run(today)

    write_id = ""
    if dry_run:
        outcome = scope.bank.preview(plan)
    else:
        written = scope.bank.change(plan)
        outcome, write_id = written.result, written.write_id
    # A file's name may hold a secret too.
    reported = [
        Skipped(credentials.mask(scrub(place)), scrub(reason))
        for place, reason in dict.fromkeys([*skipped, *outcome.skipped])
    ]
    return Imported(
        store.format,
        store.program,
        outcome.pages,
        outcome.known,
        0 if private is None else outcome.misplaced,
        reported,
        outcome.why_private if any(page.private for page in outcome.pages) else "",
        write_id,
    )


def _choose_privacy(
    store: Store, asked: bool | None, was_private: bool
) -> tuple[Callable[[Note], bool], str]:
    """Return the test of whether a note must stay out of git, and the reason for that."""
    if asked:
        return lambda note: True, ""
    if asked is False:
        return lambda note: note.is_personal, "they may be about you"
    if store.why_private:
        return lambda note: True, store.why_private
    if was_private:
        return lambda note: True, "all that came from this source before is"
    ignored = _find_ignored(store)
    return lambda note: note.is_personal or note.file in ignored, "git ignores their source"


def _find_ignored(store: Store) -> set[str]:
    """Return the source's files that git ignores, or all of them if git cannot say."""
    files = {note.file for note in store.notes}
    git = git_folders.find(store.folder)
    if not git:
        return set()
    try:
        rules = IgnoreRules(git, store.folder)
        return {file for file in files if rules.ignores(file) and not rules.tracks(file)}
    except (BankError, OSError):
        return files
