"""Checks for two entries that claim one place: an id, a key, or the succession of a decision."""

from collections import defaultdict
from collections.abc import Iterator

from memory_bank.markdown.entry import KEYED_KINDS, TASK_KINDS, Entry
from memory_bank.memory.entries.catalog import normalize_name, short_label
from memory_bank.memory.upkeep.findings import CheckedBank, Finding


def check_repeated_ids(bank: CheckedBank) -> Iterator[Finding]:
    """Report each entry that has another's id. Plain copies are `duplicates`' to report."""
    for repeat in bank.snapshot.repeats:
        entry = repeat.entry
        if repeat.doubt:
            problem, remedy = repeat.doubt
            is_damage = entry.has_written_id and not repeat.is_safe_to_settle
            yield bank.make_finding(entry, "repeated_id", problem, remedy, is_damage=is_damage)
        elif repeat.has_new_id and entry.has_written_id:
            place = bank.format_place(bank.catalog.with_id(repeat.shared_id)[0])
            problem = (
                f"{repeat.shared_id} is also the id of {place}, so this is read as {entry.id}."
            )
            remedy = "`memory-bank doctor --fix` writes that id down."
            # Two files of one session are no fault of anybody's, and links cannot mistake them.
            is_damage = entry.kind != "session"
            yield bank.make_finding(entry, "repeated_id", problem, remedy, is_damage=is_damage)

    # Between conflict markers, the two sides are left as they are.
    remedy = "Settle the merge conflict, by hand or with `memory-bank resolve`."
    for entry in bank.catalog:
        first = bank.catalog.with_id(entry.id)[0]
        if entry.has_bookkeeping and first is not entry:
            place = bank.format_place(first)
            problem = f"{entry.id} is also the id of {place}, so no tool can change either."
            yield bank.make_finding(entry, "repeated_id", problem, remedy, is_damage=True)


def check_repeated_keys(bank: CheckedBank) -> Iterator[Finding]:
    """Report two current values for one key, and two entities with one name and type.

    A private file may have its own value beside the shared one. So may the focus of each branch
    that was merged.
    """
    holders: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for entry in bank.current_entries:
        key = entry.field("key")
        if entry.kind == "entity":
            rivals = holders[entry.kind, normalize_name(key), normalize_name(entry.title)]
            repeated = f'The entity "{short_label(entry)}"'
        elif entry.kind in KEYED_KINDS and entry.kind != "focus" and key:
            rivals = holders[entry.kind, normalize_name(key)]
            repeated = f'The key "{key}"'
        else:
            continue
        rivals.append(entry)
        first = next(rival for rival in rivals if _is_equally_private(bank, rival, entry))
        if first.id != entry.id and (entry.kind == "entity" or first.content != entry.content):
            problem = f"{repeated} is also at {bank.format_place(first)} ({first.id})."
            remedy = "Supersede one with the other."
            yield bank.make_finding(entry, "repeated_key", problem, remedy, is_damage=True)


def check_rival_successors(bank: CheckedBank) -> Iterator[Finding]:
    """Report two entries in force that supersede the same one.

    That happens when two branches each reverse one decision, as they merge without a conflict.
    """
    remedy = "If they disagree, supersede one with the other."
    for old in bank.catalog:
        if old.status != "superseded":
            continue
        successors = _list_successors_in_force(bank, old)
        for rival in successors[1:]:
            first = successors[0]
            # One task may well be replaced by several.
            if rival.kind == first.kind and rival.kind not in TASK_KINDS:
                place = bank.format_place(first)
                problem = (
                    f'"{short_label(rival)}" and {place} ({first.id}) both supersede {old.id}.'
                )
                yield from bank.make_guess(rival, "rival_successors", first, problem, remedy)


def _is_equally_private(bank: CheckedBank, first: Entry, second: Entry) -> bool:
    if first.file == second.file:
        return True
    return bank.privacy.is_private(first.file) == bank.privacy.is_private(second.file)


def _list_successors_in_force(bank: CheckedBank, entry: Entry) -> list[Entry]:
    """Follow each chain of successors to its end, and return the distinct ends still in force."""
    ends = [bank.graph.in_force(successor) for _, successor in bank.graph.successors(entry)]
    return list(dict.fromkeys(filter(None, ends)))
