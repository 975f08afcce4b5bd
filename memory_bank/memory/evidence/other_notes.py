"""The rules that compare an entry with the rest of the bank."""

import re
from collections.abc import Hashable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from memory_bank.markdown import move
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import RULING_KINDS, SUPERSEDES, TASK_KINDS, Entry
from memory_bank.memory.entries.catalog import normalize_name, short_label
from memory_bank.memory.entries.graph import Graph
from memory_bank.memory.evidence import stances, wording
from memory_bank.memory.evidence.case import Case, Found
from memory_bank.memory.evidence.doubt import Doubt

# The share of its words that a finished entry must have in common with an open one.
_LEAST_LIKENESS = 0.75
_UNDATED = datetime.min.replace(tzinfo=UTC)
# A list of what was done also has lines such as "Began the migration".
_ONLY_IN_PART = re.compile(
    r"^\W*(?:began|begun|started|starting|planned|remaining)\b"
    r"|\b(?:partial(?:ly)?|wip|in progress)\b",
    re.IGNORECASE,
)


def read_stances(entry: Entry) -> tuple[stances.Stance, ...]:
    """Return what a decision or rule in force is for and against."""
    if entry.kind not in RULING_KINDS or entry.status != "active" or entry.is_search_only:
        return ()
    found = stances.read(wording.headline(entry))
    if entry.title and entry.has_bookkeeping:
        return found + stances.read(wording.headline(entry._replace(title="")))
    return found


def _recall_stances(case: Case, entry: Entry) -> tuple[stances.Stance, ...]:
    """Keep stances with the index for the hundreds in a brief, but not for a search's few."""
    document = case.snapshot.documents.get(entry.file)
    if case.is_glance or entry.kind not in RULING_KINDS or not document:
        return read_stances(entry)
    if entry not in document.entries:
        return read_stances(entry)
    return tuple(map(stances.Stance._make, document.recall_of(entry, _pack_stances)))


def _pack_stances(_: Document, entry: Entry) -> list[tuple[Any, ...]]:
    return list(map(tuple, read_stances(entry)))


def _list_stance_keys(entry: Entry) -> Iterator[Hashable]:
    for stance in read_stances(entry):
        yield (stance.is_against, stance.choice)
        if stance.is_exclusive:
            yield stance.subject


def _read_words(entry: Entry) -> frozenset[str]:
    return wording.find_telling(wording.headline(entry))


def _list_finished_keys(entry: Entry) -> Iterable[Hashable]:
    is_finished = entry.kind in TASK_KINDS and entry.status == "done"
    return _read_words(entry) if is_finished else ()


def find_contradicted(case: Case) -> Found:
    """Doubt a decision or rule if a later one says the opposite, or chooses something else."""
    for entry in case.entries:
        later = [other for other in list_opponents(case, entry) if _is_later(case, other, entry)]
        if later:
            other = later[0]
            evidence = f'A later {other.kind} says "{short_label(other, 90)}" [{other.id}].'
            remedy = "Have one supersede the other, or confirm this if both hold."
            file = case.project.bank + other.file
            yield entry, Doubt("contradicted", evidence, other.id, remedy, file=file)


def list_opponents(case: Case, entry: Entry) -> list[Entry]:
    """Return the decisions and rules in force that disagree with an entry, the latest first."""
    own = _recall_stances(case, entry)
    if not own:
        return []
    keys: list[Hashable] = [(not stance.is_against, stance.choice) for stance in own]
    keys += [stance.subject for stance in own if stance.is_exclusive]
    opponents = [
        other
        for other in case.look_up(_list_stance_keys, keys)
        if other.id != entry.id
        and _may_speak_of(other, entry)
        and any(stances.disagree(ours, theirs) for ours in own for theirs in read_stances(other))
        and not _are_kept_apart(entry, other)
    ]
    return sorted(opponents, key=lambda other: _find_turn(case, other), reverse=True)


def _may_speak_of(other: Entry, entry: Entry) -> bool:
    """Let no private note doubt a shared one, since settling that would change it for all."""
    return entry.private or not other.private


def _are_kept_apart(entry: Entry, other: Entry) -> bool:
    """Say whether their writer knew of both, or gave each a field of its own."""
    targets = {link.target for link in (*entry.links, *other.links)}
    keys = {normalize_name(entry.field("key")), normalize_name(other.field("key"))}
    has_two_keys = len(keys - {""}) == 2
    # Such as "Conventions > Python" and "Conventions > Go".
    are_in_topics = " > " in entry.section and " > " in other.section and not entry.stamp
    has_two_topics = are_in_topics and entry.section != other.section
    are_linked = entry.id in targets or other.id in targets
    return are_linked or has_two_keys or has_two_topics or entry.paths != other.paths


def _is_later(case: Case, entry: Entry, other: Entry) -> bool:
    return _find_turn(case, entry) > _find_turn(case, other)


def _find_turn(case: Case, entry: Entry) -> tuple[datetime, str, int]:
    """Order entries by their dates, the undated first, and then by their places in the bank."""
    moment = entry.stamp.at(UTC) if entry.stamp else _UNDATED
    return moment, entry.file, case.graph.catalog.line(entry)


def find_resting_on_superseded(case: Case) -> Found:
    """Doubt an entry that links to a decision which has been superseded."""
    for entry in case.entries:
        for old in list_superseded_targets(case.graph, entry):
            evidence = f'It links to "{short_label(old)}" [{old.id}], which is superseded'
            file = ""
            if successor := case.graph.in_force(old):
                evidence += f' by "{short_label(successor)}" [{successor.id}]'
                file = case.project.bank + successor.file
            yield entry, Doubt("superseded_link", f"{evidence}.", old.id, file=file)


def list_superseded_targets(graph: Graph, entry: Entry) -> list[Entry]:
    """Return the superseded decisions that an entry links to, but for those that it replaced."""
    replaced = set()
    targets = []
    for link in entry.links:
        ends = graph.catalog.candidates(link.target, entry.file)
        if len(ends) == 1 and ends[0].kind == "decision" and ends[0].status == "superseded":
            targets.append(ends[0])
            if link.relation == SUPERSEDES:
                replaced.add(ends[0])
    return [old for old in dict.fromkeys(targets) if old not in replaced]


def find_done_elsewhere(case: Case) -> Found:
    """Doubt an open task that another note calls done, or all of whose sub-tasks are."""
    for entry in case.entries:
        if entry.kind not in ("task", "plan", "question") or not entry.is_open:
            continue
        document = case.snapshot.documents[entry.file]
        if not entry.has_bookkeeping and document.recall_of(entry, _has_only_finished_parts):
            yield entry, Doubt("seems_done", "All that is listed under it is done.", "parts")
        elif other := _find_report(case, entry):
            evidence = f'{other.file} has "{short_label(other, 90)}" [{other.id}] as done.'
            file = case.project.bank + other.file
            yield entry, Doubt("seems_done", evidence, other.id, file=file)


def _has_only_finished_parts(document: Document, task: Entry) -> bool:
    piece = document.piece_of(task)
    if not piece:
        return False
    end = move.end_with_nested(document, piece)
    if end == piece.end:
        return False
    parts = [entry for entry, line in document.entries.items() if piece.end <= line < end]
    return "\n" not in task.content and all(part.status == "done" for part in parts)


def _find_report(case: Case, task: Entry) -> Entry | None:
    """Return the latest finished entry that has nearly the same words, and is not older."""
    topic = _read_words(task)
    if len(topic) < 2:
        return None
    reports = []
    for other in case.look_up(_list_finished_keys, sorted(topic)):
        other_topic = _read_words(other)
        likeness = 2 * len(topic & other_topic) / (len(topic) + len(other_topic))
        if likeness >= _LEAST_LIKENESS and topic <= other_topic and _may_report(case, other, task):
            reports.append(other)
    return max(reports, key=lambda report: _find_turn(case, report), default=None)


def _may_report(case: Case, finished: Entry, task: Entry) -> bool:
    if not _may_speak_of(finished, task):
        return False
    if _ONLY_IN_PART.search(wording.headline(finished)) and not _ONLY_IN_PART.search(task.content):
        return False
    if task.stamp and finished.stamp:
        is_same_day = task.stamp.moment.date() == finished.stamp.moment.date()
        if is_same_day and not (task.stamp.has_time and finished.stamp.has_time):
            return False
        return _is_later(case, finished, task)
    # "Write the tests" under two features is two tasks, and a task saved anew is meant.
    has_same_text = normalize_name(finished.content) == normalize_name(task.content)
    is_twin = has_same_text and finished.file == task.file
    return not task.has_bookkeeping and not (is_twin and " > " in task.section)
