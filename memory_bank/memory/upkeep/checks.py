"""The checks that `doctor` runs.

To add a check, write a function that takes the bank and yields findings, in the module that suits
it. Then add it to `CHECKS` below, and to the manual's table of checks. For example:

    def check_untitled_decisions(bank: CheckedBank) -> Iterator[Finding]:
        for entry in bank.current_entries:
            if entry.kind == "decision" and not entry.title:
                yield bank.make_finding(entry, "untitled", "It has no title.", "Give it one.")

A check that compares a note with the code belongs in `evidence/rules.py`, where the brief and the
review get it too.

A check only reads. `findings` describes what it is given and what it yields.
"""

from collections.abc import Callable, Iterable

from memory_bank.memory.upkeep import (
    blanks,
    clashes,
    doubts,
    duplicates,
    files,
    links,
    safety,
    stripped,
)
from memory_bank.memory.upkeep.findings import CheckedBank, Finding
from memory_bank.storage import credentials

Check = Callable[[CheckedBank], Iterable[Finding]]

# Findings on one line are reported in this order.
CHECKS: tuple[Check, ...] = (
    files.check_syntax,
    files.check_ambiguities,
    files.check_settings,
    files.check_hazards,
    files.check_names,
    files.check_skipped_files,
    files.check_long_files,
    stripped.check_stripped_bookkeeping,
    clashes.check_repeated_ids,
    clashes.check_repeated_keys,
    clashes.check_rival_successors,
    duplicates.check_duplicates,
    duplicates.check_near_duplicates,
    links.check_links,
    doubts.check_evidence,
    blanks.check_unfilled_templates,
    files.check_merge_driver,
    safety.check_driver_fallback,
    safety.check_vanished_entries,
    safety.check_stashed_files,
    safety.check_stranded_notes,
)


def run(bank: CheckedBank) -> list[Finding]:
    """Run every check, and return the findings with damage first, then by file and line."""
    findings: list[Finding] = []
    for check in CHECKS:
        findings += map(_without_secrets, check(bank))
    return sorted(findings, key=lambda finding: (not finding.is_damage, finding.file, finding.line))


def _without_secrets(finding: Finding) -> Finding:
    """Mask what a finding quotes, since `doctor`'s output goes into the logs of CI."""
    problem, remedy = credentials.mask(finding.problem), credentials.mask(finding.remedy)
    parts = tuple(map(_without_secrets, finding.parts))
    return finding._replace(problem=problem, remedy=remedy, parts=parts)
