"""The check that reports what the rules in `evidence` find."""

from collections import defaultdict
from collections.abc import Iterator

from memory_bank.markdown.entry import Entry
from memory_bank.memory.evidence import age
from memory_bank.memory.evidence.doubt import Doubt
from memory_bank.memory.upkeep.findings import CheckedBank, Finding

# More old entries than this, of one kind in one file, share a single finding.
_MOST_NAMED = 3


def check_evidence(bank: CheckedBank) -> Iterator[Finding]:
    """Report each doubt, and then the advice that is none, such as an entry's age."""
    for entry, doubts in bank.checker.find_doubts(bank.current_entries).items():
        for doubt in doubts:
            yield _report(bank, entry, doubt)._replace(is_doubt=True)
    old: dict[tuple[str, str], dict[Entry, Doubt]] = defaultdict(dict)
    for entry, advice in bank.checker.find_advice(bank.current_entries).items():
        for doubt in advice:
            if doubt.reason in age.REASONS:
                old[entry.file, entry.kind][entry] = doubt
            else:
                yield _report(bank, entry, doubt)
    for group in old.values():
        yield from _report_old(bank, group)
    bank.checker.keep()


def _report_old(bank: CheckedBank, group: dict[Entry, Doubt]) -> tuple[Finding, ...]:
    # Confirming an old entry makes it young again, so it needs no token.
    parts = tuple(_report(bank, *found)._replace(token="") for found in group.items())
    if len(parts) <= _MOST_NAMED:
        return parts
    summary = age.sum_up(list(group.values()))
    return (parts[0]._replace(problem=summary.evidence, remedy=summary.remedy, parts=parts),)


def _report(bank: CheckedBank, entry: Entry, doubt: Doubt) -> Finding:
    finding = bank.make_finding(
        entry, doubt.reason, doubt.evidence, doubt.remedy, excerpt=doubt.excerpt
    )
    return finding._replace(is_certain=doubt.is_certain, cause=doubt.file, token=doubt.token)
