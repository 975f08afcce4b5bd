"""Find the open items that nobody has vouched for lately. A review asks about them.

`doctor` does not: that an item is undated, or older than the last commit, is no fault of a bank.
"""

from collections.abc import Iterator
from datetime import UTC, datetime

from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief.current import CurrentState
from memory_bank.memory.evidence import age
from memory_bank.memory.evidence.doubt import find_confirmed_day
from memory_bank.memory.upkeep.findings import CheckedBank, Finding

CHECK = "old_open"

# Or every task would be asked about after the next commit, and the list would never be empty.
_FRESH_DAYS = 14
_REMEDY = "Say that it still holds, or finish, drop or pin it."


def find(bank: CheckedBank, state: CurrentState) -> Iterator[Finding]:
    """Report the focus, tasks, questions and issues that are old, or whose age is not known."""
    work = [*state.focus.entries, *state.tasks.entries, *state.plans, *state.questions.entries]
    # What the brief holds back would take the place of what is settled.
    work += [*state.focus.held_back, *state.tasks.held_back, *state.questions.held_back]
    # A list of known issues goes stale as tasks do. A dated error is a lesson, which keeps.
    work += [entry for entry in state.problems if entry.kind == "error" and not entry.stamp]
    for entry in dict.fromkeys(work):
        if not entry.pinned and (problem := _describe_age(bank, entry)):
            yield bank.make_finding(entry, CHECK, problem, _REMEDY)


def _describe_age(bank: CheckedBank, entry: Entry) -> str:
    """Say why an entry may be out of date, or return "" if it is fresh."""
    now = datetime.now(UTC)
    shelf_life = age.get_shelf_life(entry.kind)
    if confirmed := find_confirmed_day(entry):
        passed = (now - confirmed).days
        return f"It was last confirmed {passed} days ago." if passed > shelf_life else ""
    later = sum(bool(commit.changes) for commit in bank.checker.dating.later_commits(entry))
    days = (now - entry.stamp.at(bank.checker.project.zone)).days if entry.stamp else None
    if later and (days is None or days > _FRESH_DAYS):
        commits = "1 commit has" if later == 1 else f"{later:,} commits have"
        return f"{commits} changed the project since it was written."
    if days is None:
        return "It has no date, and nobody has confirmed it."
    return f"It was written {days} days ago." if days > shelf_life else ""
