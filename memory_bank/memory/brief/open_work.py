"""Find the tasks and questions that are really still open."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from memory_bank.markdown import claims, dates, move, properties
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief import lines
from memory_bank.memory.brief.pool import EntryPool
from memory_bank.memory.entries.catalog import normalize_name

_URGENCY = {"doing": 0, "blocked": 1, "todo": 2}


@dataclass(frozen=True, slots=True)
class OpenItems:
    """The open tasks, or the open questions, with the most important first."""

    entries: list[Entry]
    # Those that are open according to their heading, but were judged not to be.
    held_back: list[Entry]

    @property
    def doubted(self) -> int:
        """Count the entries that are held back."""
        return len(self.held_back)


class _TaskOrder(NamedTuple):
    """What tasks are sorted by. The smallest goes first, compared field by field."""

    is_subtask: bool
    urgency: int
    is_hand_written: bool
    position: float


def find_plans(pool: EntryPool) -> list[Entry]:
    """List the open steps of the plan, in their written order."""
    return [plan for plan in pool.of_kind("plan") if plan.is_open and pool.is_current_work(plan)]


def count_checklists(pool: EntryPool) -> Counter[str]:
    """Count the open tasks of each file that is not part of the record of current work."""
    return Counter(
        entry.file
        for entry in pool.of_kind("task", "plan")
        if entry.is_open and not pool.is_current_work(entry)
    )


def find_tasks(pool: EntryPool) -> OpenItems:
    """Find the open tasks: those being done, then the blocked, then the rest."""
    tracked = [task for task in pool.of_kind("task") if pool.is_current_work(task)]
    listed_as_open = [task for task in tracked if task.is_open]
    done_in_file = {
        normalize_name(task.content): task.file for task in tracked if task.status == "done"
    }
    tasks = []
    for task in listed_as_open:
        # People tick a task off in progress.md and forget its copy in activeContext.md.
        is_done_elsewhere = done_in_file.get(normalize_name(task.content), task.file) != task.file
        if not is_done_elsewhere or task.has_bookkeeping or _states_own_status(pool, task):
            tasks.append(task)
    tasks = sorted(_drop_history(pool, tasks), key=partial(_order_task, pool))
    return OpenItems(tasks, _list_others(listed_as_open, tasks))


def find_questions(pool: EntryPool) -> OpenItems:
    """Find the open questions, newest first."""
    questions = [entry for entry in pool.active("question") if pool.is_current_work(entry)]
    # Cline's "Active Decisions and Considerations" holds what is still to be decided too.
    undecided = [
        entry
        for entry in pool.active("decision")
        if (_is_question(entry) and pool.is_current_work(entry)) or is_proposal(pool, entry)
    ]
    still_open = _drop_history(pool, questions + undecided)
    return OpenItems(pool.dated_first(still_open), _list_others(questions, still_open))


def is_proposal(pool: EntryPool, decision: Entry) -> bool:
    """Say whether a decision record calls itself proposed or a draft, and so is not in force."""
    if not decision.content.startswith("#"):
        return False
    status = properties.find_status_text(decision.content)
    return properties.is_undecided(status or pool.documents[decision.file].front.word("status"))


def _list_others(entries: list[Entry], kept: list[Entry]) -> list[Entry]:
    kept_ids = {entry.id for entry in kept}
    return [entry for entry in entries if entry.id not in kept_ids]


def _order_task(pool: EntryPool, task: Entry) -> _TaskOrder:
    """Order saved tasks newest first, and hand-written ones by their file."""
    urgency = _URGENCY[task.status]
    if task.has_bookkeeping:
        position = -pool.time_of(task) if task.stamp else 0
        return _TaskOrder(False, urgency, is_hand_written=False, position=position)
    position = pool.file_rank(task)
    if task.stamp:
        # The next steps in some day's record are older news than the standing lists.
        position += len(pool.working_files)
    is_subtask = pool.documents[task.file].recall_of(task, move.is_nested)
    return _TaskOrder(is_subtask, urgency, is_hand_written=True, position=position)


def _drop_history(pool: EntryPool, entries: list[Entry]) -> list[Entry]:
    """Drop the entries that record the past, unless they state their own status."""
    # In a journal, each day's "Next steps" restates the day before's.
    last_written: dict[tuple[str, str], float] = {}
    for entry in filter(_is_in_journal, entries):
        name = _name_list(entry)
        last_written[name] = max(last_written.get(name, 0), pool.time_of(entry))

    def is_history(entry: Entry) -> bool:
        if _reports_work(entry):
            return True
        return _is_in_journal(entry) and pool.time_of(entry) < last_written[_name_list(entry)]

    return [entry for entry in entries if not is_history(entry) or _states_own_status(pool, entry)]


def _reports_work(entry: Entry) -> bool:
    """Say whether an entry reads as a line of a log.

    The parser has settled that for a dated line written by hand. For any other it is only a guess.
    """
    if claims.reports_work(entry.content, is_dated=bool(entry.stamp)):
        return True
    role = claims.labelled_role(entry.content) if entry.stamp else None
    return role is not None and role.kind in ("focus", "change")


def _is_in_journal(entry: Entry) -> bool:
    """Say whether a hand-written entry takes its date from a heading above it."""
    return bool(
        entry.stamp and not entry.has_bookkeeping and dates.find(entry.section) == entry.stamp
    )


def _name_list(entry: Entry) -> tuple[str, str]:
    """Return the file and title of an entry's list, which are the same on each day of a journal."""
    return entry.file, normalize_name(entry.label or lines.nearest_heading(entry))


def _states_own_status(pool: EntryPool, entry: Entry) -> bool:
    """Say whether an entry's status is written on it, as by a checkbox, and not by its heading."""
    return pool.documents[entry.file].recall_of(entry, _has_marked_item)


def _has_marked_item(document: Document, entry: Entry) -> bool:
    piece = document.piece_of(entry)
    if not piece:
        return False
    item = piece.blocks[0].item
    if not item:
        return False
    return bool(item.status or (entry.kind == "question" and item.fields))


def _is_question(entry: Entry) -> bool:
    """Say whether an entry is one hand-written line that ends in a question mark."""
    if entry.has_bookkeeping or "\n" in entry.content:
        return False
    return entry.content.rstrip("* ").endswith(("?", "？"))
