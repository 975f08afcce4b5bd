"""Sort a bank's entries into what is true now, with the most important first."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import chain

from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief import open_work, template_text
from memory_bank.memory.brief.focus import Focus, find_focus, find_stale_date
from memory_bank.memory.brief.open_work import OpenItems
from memory_bank.memory.brief.pool import (
    README,
    EntryPool,
    interleave,
    is_marked_done,
    is_under_known_heading,
)
from memory_bank.memory.entries.catalog import Catalog

_MAX_SAVED_NOTES = 3
_MAX_IMPORTED_RULES = 5
# A dated note up to this long, in a file of prose, only says that the file was edited.
_LONGEST_EDIT_NOTICE = 200


@dataclass(frozen=True, slots=True)
class CurrentState:
    """What is true now in a bank. One entry may be in several of the lists."""

    # The ids of the entries that a hand-written link supersedes.
    superseded_ids: set[str]
    project: list[Entry]
    pinned: list[Entry]
    focus: Focus
    # The last date in the file of an undated focus, if the work has gone on well past it.
    stale_focus_date: str
    plans: list[Entry]
    tasks: OpenItems
    # The number of open tasks in each file that is not a working file.
    checklists: Counter[str]
    questions: OpenItems
    conventions: list[Entry]
    decisions: list[Entry]
    problems: list[Entry]
    recent: list[Entry]
    notes: list[Entry]
    design: list[Entry]
    # The files that those lists are drawn from.
    usual_files: list[str]

    def without(self, ids: set[str]) -> "CurrentState":
        """Return the state with these entries left out of its rules and its background."""

        def keep(entries: list[Entry]) -> list[Entry]:
            return [entry for entry in entries if entry.id not in ids]

        return replace(
            self,
            pinned=keep(self.pinned),
            conventions=keep(self.conventions),
            decisions=keep(self.decisions),
            problems=keep(self.problems),
            notes=keep(self.notes),
            design=keep(self.design),
        )

    def list_claims(self, most: int | None = None) -> list[Entry]:
        """Return what is shown as true at present, with at most so many entries from each list."""
        work = (self.focus.entries, self.tasks.entries, self.plans, self.questions.entries)
        rules = (self.pinned, self.conventions, self.decisions, self.problems)
        background = (self.project, self.notes, self.design)
        return [entry for entries in (*work, *rules, *background) for entry in entries[:most]]


def gather(catalog: Catalog, zone: tzinfo) -> CurrentState:
    """Work out what is true now. Dates without a time zone are read in `zone`."""
    pool = EntryPool(catalog, zone)
    focus = find_focus(pool)
    recent = _find_recent_work(pool)
    return CurrentState(
        superseded_ids=pool.superseded_ids,
        project=_find_project_description(pool),
        pinned=pool.newest_first(entry for entry in pool if entry.has_bookkeeping and entry.pinned),
        focus=focus,
        stale_focus_date=find_stale_date(pool, focus, recent),
        plans=open_work.find_plans(pool),
        tasks=open_work.find_tasks(pool),
        checklists=open_work.count_checklists(pool),
        questions=open_work.find_questions(pool),
        conventions=_find_conventions(pool),
        decisions=_find_decisions(pool),
        problems=_find_problems(pool),
        recent=recent,
        notes=_find_working_notes(pool),
        design=_find_design(pool),
        usual_files=pool.usual_files,
    )


def _find_project_description(pool: EntryPool) -> list[Entry]:
    readmes = [name for name in pool.documents if name.lower() == README]
    return _find_prose(pool, pool.project_files) or _find_prose(pool, readmes)


def _find_conventions(pool: EntryPool) -> list[Entry]:
    saved_patterns = [entry for entry in pool.active("pattern") if entry.has_bookkeeping]
    rules = pool.dated_first(pool.active("convention", "preference") + saved_patterns)
    # An import must not crowd out the rules that were written for this bank.
    imported = [entry for entry in rules if entry.is_imported]
    return [entry for entry in rules if not entry.is_imported] + imported[:_MAX_IMPORTED_RULES]


def _find_decisions(pool: EntryPool) -> list[Entry]:
    """Alternate the log's newest decisions with those that the main files list as active."""
    logged = []
    listed = []
    others = []
    for entry in pool.active("decision"):
        if open_work.is_proposal(pool, entry):
            continue
        if entry.has_bookkeeping or pool.documents[entry.file].file.kind == "decision":
            if _is_whole_decision(entry):
                logged.append(entry)
            else:
                others.append(entry)
        elif pool.is_in_working_file(entry) or entry.file in pool.design_files:
            listed.append(entry)
        else:
            others.append(entry)
    return interleave([pool.newest_first(logged), pool.dated_first(listed)]) + others


def _is_whole_decision(entry: Entry) -> bool:
    """Tell a decision from a detail of one, such as undated text under "Files Modified"."""
    if entry.has_bookkeeping or entry.stamp or entry.title:
        return True
    return not entry.section or is_under_known_heading(entry)


def _find_problems(pool: EntryPool) -> list[Entry]:
    return pool.dated_first(
        entry
        for entry in pool.active("error", "dead_end")
        if pool.is_current_work(entry) and not is_marked_done(entry)
    )


def _find_recent_work(pool: EntryPool) -> list[Entry]:
    """List changes, finished tasks and hand-written log lines: newest first, then the undated."""
    entries = [
        entry for entry in pool.of_kind("change") if entry.stamp or entry.file in pool.context_files
    ]
    entries += [task for task in pool.of_kind("task") if task.status == "done" and task.stamp]
    entries += [note for note in _find_dated_notes(pool) if not note.has_bookkeeping]
    return pool.dated_first(filter(pool.is_current_work, entries))


def _find_working_notes(pool: EntryPool) -> list[Entry]:
    """List the working files' text that no heading gave a kind, and the last saved notes.

    This is how a bank gets into the brief if we know no headings in its language.
    """
    files = pool.working_files
    if not pool.uses_custom_layout:
        # A file whose headings we can read has already given what is current in it.
        understood = {
            task.file
            for task in pool.of_kind("task")
            if not task.has_bookkeeping and is_under_known_heading(task)
        }
        files = [name for name in files if name in pool.context_files or name not in understood]
    undated = _keep_prose(entry for entry in pool.in_files(*files) if not entry.stamp)
    saved = pool.newest_first(note for note in _find_dated_notes(pool) if note.has_bookkeeping)
    return undated + saved[:_MAX_SAVED_NOTES]


def _find_dated_notes(pool: EntryPool) -> list[Entry]:
    return [note for note in pool.active("note") if note.stamp and pool.is_in_working_file(note)]


def _find_design(pool: EntryPool) -> list[Entry]:
    """List the first entry of each section of the design files, and then the others."""
    openings_by_file = []
    prose_by_file = [_find_prose(pool, [name]) for name in pool.design_files]
    for prose in prose_by_file:
        # Going backwards, each section's first entry overwrites its later ones.
        by_section = {entry.section: entry for entry in reversed(prose)}
        openings_by_file.append(reversed(by_section.values()))
    openings = interleave(openings_by_file)
    return list(dict.fromkeys(chain(openings, *prose_by_file)))


def _find_prose(pool: EntryPool, files: list[str]) -> list[Entry]:
    """List the notes and patterns of these files that have something to say."""
    return _keep_prose(pool.in_files(*files))


def _keep_prose(entries: Iterable[Entry]) -> list[Entry]:
    prose = []
    for entry in entries:
        if entry.kind not in template_text.PROSE_KINDS or entry.status != "active":
            continue
        is_short = entry.stamp and len(entry.content) <= _LONGEST_EDIT_NOTICE
        if is_short and entry.kind == "note" and not entry.section.endswith("Project Brief"):
            continue
        if template_text.without_filler(entry):
            prose.append(entry)
    return prose
