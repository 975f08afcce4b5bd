"""Checks on the bank's files as a whole: whether they can be read, shared and merged safely."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from memory_bank import limits
from memory_bank.errors import BankError
from memory_bank.git import driver, staged
from memory_bank.markdown import ambiguities, encoding, hidden
from memory_bank.markdown.faults import Fault
from memory_bank.memory import hazards
from memory_bank.memory.upkeep.findings import CheckedBank, Finding
from memory_bank.storage import files, names, settings
from memory_bank.storage.run_git import Repository


def check_syntax(bank: CheckedBank) -> Iterator[Finding]:
    """Report the faults that the parser met, such as conflict markers or an unclosed fence."""
    for name, document in bank.snapshot.documents.items():
        for fault in document.faults():
            yield Finding(
                fault.check, name, fault.line, fault.problem, fault.remedy, is_damage=True
            )


def check_ambiguities(bank: CheckedBank) -> Iterator[Finding]:
    """Report the hand-written lines that can be read in two ways."""
    for name, document in bank.snapshot.documents.items():
        for doubt in ambiguities.find(document):
            yield Finding(doubt.check, name, doubt.line, doubt.problem, doubt.remedy)


def check_settings(bank: CheckedBank) -> Iterator[Finding]:
    """Report a settings file that cannot be used."""
    if problem := settings.load(bank.location.folder).problem:
        remedy = "Until then nothing can be saved."
        yield Finding("settings", settings.NAME, 1, problem, remedy, is_damage=True)


def check_hazards(bank: CheckedBank) -> Iterator[Finding]:
    """Report secrets and hidden text, in the files on disk and in what git has staged."""
    texts = _read_unparsed_files(bank)
    faults = {name: hazards.find(text) for name, text in texts.items()}
    for name, document in bank.snapshot.documents.items():
        texts[name] = document.text
        faults[name] = hazards.find_in(document)
    for name in faults:
        yield from (_report_hazard(name, fault) for fault in faults[name])

    for name, text in _read_staged_files(bank):
        is_binary = "\0" in text and not names.is_markdown(name)
        if is_binary or text == texts.get(name):
            continue
        # What is on disk too has been reported, though it may have moved to another line.
        on_disk = Counter(fault.problem for fault in faults.get(name, ()))
        for fault in hazards.find(text):
            on_disk[fault.problem] -= 1
            if on_disk[fault.problem] < 0 and _is_worth_reporting_staged(name, fault):
                problem = f"In the copy that git has staged: {fault.problem}"
                remedy = "Mend the file if need be, then stage it again or unstage it."
                yield _report_hazard(name, fault._replace(problem=problem, remedy=remedy))


def check_names(bank: CheckedBank) -> Iterator[Finding]:
    """Report the files whose names have hidden characters."""
    for name in bank.snapshot.names:
        if characters := "".join(name[start:end] for start, end in hidden.find(name)):
            problem = f"Its name has hidden {hidden.describe(characters)}."
            yield Finding(hazards.HIDDEN_TEXT, name, 1, problem, "Rename it.", is_damage=True)


def check_skipped_files(bank: CheckedBank) -> Iterator[Finding]:
    """Report the files that were left out of the bank, as too large or unreadable."""
    too_large = [name for name, stamp in bank.snapshot.stamps.items() if stamp.size > limits.FILE]
    for name in too_large:
        problem = f"It is over {limits.describe(limits.FILE)}, so it is skipped."
        yield Finding("oversized", name, 1, problem, "Split it into smaller files.", is_damage=True)
    for skipped in bank.snapshot.skipped:
        if skipped.file not in too_large:
            remedy = skipped.remedy or "Make it an ordinary file that can be read."
            yield Finding("unreadable", skipped.file, 1, skipped.message, remedy, is_damage=True)


def check_long_files(bank: CheckedBank) -> Iterator[Finding]:
    """Report the files outside the archive that are too long to be read in one reply."""
    remedy = "Archive what is finished with `memory-bank doctor --fix`, or split it."
    for name, document in bank.snapshot.documents.items():
        if len(document.text) > limits.READ_CHARACTERS and not document.file.archived:
            problem = f"It has {len(document.text):,} characters, more than one read gives."
            yield Finding("oversized", name, 1, problem, remedy)


def check_merge_driver(bank: CheckedBank) -> Iterator[Finding]:
    """Report git settings that would merge the bank by line instead of by entry."""
    try:
        repository = Repository.of(bank.location.folder)
        driver_by_file = driver.merged_by(repository, list(bank.snapshot.shared))
    except BankError:
        # A bank need not be in a repository.
        return
    remedy = "Run `memory-bank setup git`."
    if driver.NAME in driver_by_file.values() and not driver.is_installed(repository):
        problem = (
            "The merge driver is declared but not installed in this clone, "
            "so git merges the bank by line."
        )
        yield Finding("merge_driver", driver.ATTRIBUTES, 1, problem, remedy)
    merged_by_union = [file for file, name in driver_by_file.items() if name == "union"]
    if merged_by_union:
        problem = "merge=union mixes up entries of several lines, with no warning."
        yield Finding("merge_driver", merged_by_union[0], 1, problem, remedy)


def _report_hazard(name: str, fault: Fault) -> Finding:
    is_damage = fault.check != hazards.STRAY_CHARACTER
    return Finding(fault.check, name, fault.line, fault.problem, fault.remedy, is_damage)


def _is_worth_reporting_staged(name: str, fault: Fault) -> bool:
    """Say whether a fault matters. No model is shown an attachment, so only its secrets do."""
    return fault.check == hazards.SECRET or names.is_markdown(name)


def _read_unparsed_files(bank: CheckedBank) -> dict[str, str]:
    """Return the texts of the settings file and of the notes that are past the limits."""
    texts = {}
    for name in [settings.NAME, *bank.snapshot.stamps]:
        if name not in bank.snapshot.documents:
            # Another check reports a file that cannot be read.
            with suppress(BankError):
                if contents := files.read(bank.tree.path(name), name, limits.SEARCHED_NOTE):
                    texts[name] = encoding.decode(contents.data).text
    return texts


def _read_staged_files(bank: CheckedBank) -> Iterator[tuple[str, str]]:
    # A bank need not be in a repository.
    with suppress(BankError):
        for name, data in staged.read_files(Repository.of(bank.location.folder)):
            yield name, encoding.decode(data).text
