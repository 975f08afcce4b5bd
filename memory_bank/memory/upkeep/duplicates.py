"""Find the entries that say the same thing, exactly or nearly.

Exact duplicates are found by grouping the entries on everything that gives them their meaning.

Near duplicates share most of their words. Comparing every pair would be too slow for a large bank,
but two texts that share most of their words must share one of their rarest words. So each entry is
indexed by its few rarest words, and compared only with the entries that are indexed by the same.
"""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from math import ceil

from memory_bank.markdown import compare, move, outline, repeats, split
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import TASK_KINDS, Entry
from memory_bank.memory.entries.catalog import Catalog, short_label
from memory_bank.memory.upkeep.findings import CheckedBank, Finding
from memory_bank.storage.privacy import Privacy

_FOLD = "`memory-bank doctor --fix` folds them into one."
# The likeness, from 0 to 1, at which two entries are near duplicates.
_NEAR = 0.85
# A shorter entry is never a near duplicate.
_FEWEST_WORDS = 5
# How many earlier entries to try for each word, so that a repetitive bank is not quadratic.
_MOST_CANDIDATES = 200
# The only kinds of hand-written entry that are compared. Other prose repeats itself for its
# readers' sake, and so do the lists of a side plan.
_RULE_KINDS = ("decision", "convention", "preference")
# The start of "2. Run the tests".
_NUMBERED_STEP = re.compile(r" *\d+[.)] ")
# The "2" in "Step 2", or the "B" in "Plan B".
_NUMBER_OR_LETTER = re.compile(r"\d+|\b[A-Z]\b")


def check_duplicates(bank: CheckedBank) -> Iterator[Finding]:
    """Report each entry that `doctor --fix` would fold into another."""
    groups = find_exact_duplicates(bank.catalog, bank.privacy)
    damaged = find_damaged_files(bank.catalog, groups)
    for first, *copies in groups:
        remedy = _FOLD
        if in_the_way := damaged.intersection(entry.file for entry in [first, *copies]):
            remedy = f"They can be folded into one once the damage in {min(in_the_way)} is mended."
        for entry in copies:
            problem = f'"{short_label(entry)}" repeats {bank.format_place(first)}.'
            yield bank.make_finding(entry, "duplicate", problem, remedy)
    copies = [repeat.entry for repeat in bank.snapshot.repeats if repeat.stale and not repeat.doubt]
    for document in bank.snapshot.documents.values():
        copies += repeats.find_identical_copies(document)
    for entry in copies:
        problem = f'"{short_label(entry)}" stands twice, with one id.'
        yield bank.make_finding(entry, "duplicate", problem, _FOLD)


def check_near_duplicates(bank: CheckedBank) -> Iterator[Finding]:
    """Report each current entry that says nearly what an earlier one of its kind does."""
    exact_copies: set[Entry] = set()
    for _, *copies in find_exact_duplicates(bank.catalog, bank.privacy):
        exact_copies.update(copies)
    entries_by_kind: dict[str, list[Entry]] = defaultdict(list)
    for entry in bank.current_entries:
        if entry not in exact_copies and (entry.has_bookkeeping or entry.kind in _RULE_KINDS):
            entries_by_kind[entry.kind].append(entry)

    remedy = "Supersede or delete one of them, if they are one thing."
    for entries in entries_by_kind.values():
        for entry, earlier in _find_near_pairs(entries):
            place = bank.format_place(earlier)
            problem = f'"{short_label(entry)}" says nearly what {place} ({earlier.id}) does.'
            yield from bank.make_guess(entry, "near_duplicate", earlier, problem, remedy)


def find_exact_duplicates(catalog: Catalog, privacy: Privacy) -> list[list[Entry]]:
    """Return each group of entries of which one would do, in the order of the files.

    A private copy does not do for a shared one, nor the other way round.
    """
    groups: dict[Hashable, list[Entry]] = defaultdict(list)
    for document in catalog.documents.values():
        if document.page:
            continue
        for entry in document.entries:
            if not entry.is_search_only:
                groups[_make_meaning_key(entry), _identify_checklist(document, entry)].append(entry)

    duplicates = []
    for group in groups.values():
        if len(group) > 1:
            removable = [entry for entry in group if _is_removable(catalog, entry)]
            duplicates += [part for part in _split_by_audience(removable, privacy) if len(part) > 1]
    return duplicates


def find_damaged_files(catalog: Catalog, groups: Iterable[list[Entry]]) -> set[str]:
    """Return the groups' files that cannot be changed safely. No group in one of them is folded."""
    files = {entry.file for group in groups for entry in group}
    return {name for name in files if not split.is_sound(catalog.documents[name])}


def _split_by_audience(entries: list[Entry], privacy: Privacy) -> list[list[Entry]]:
    if len({entry.file for entry in entries}) < 2:
        return [entries]
    parts: dict[Hashable, list[Entry]] = defaultdict(list)
    for entry in entries:
        parts[privacy.audience(entry.file)].append(entry)
    return list(parts.values())


def _make_meaning_key(entry: Entry) -> Hashable:
    """Return all that gives an entry its meaning.

    The same words under another heading, or done on another day, usually mean something else.
    """
    is_saved_rule = (
        entry.fields and entry.status == "active" and entry.kind not in (*TASK_KINDS, "note")
    )
    place = None if is_saved_rule else (entry.file, entry.section, entry.label)
    is_finished = entry.status != "active" and not entry.is_open
    is_event = is_finished or entry.kind in ("note", "focus", "error")
    stamp = entry.stamp if is_event else None
    subject = (entry.title, entry.field("key"), entry.paths)
    return place, stamp, entry.kind, entry.status, subject, entry.content


def _identify_checklist(document: Document, entry: Entry) -> int:
    """Return where a hand-written task's section starts, or 0 for any other entry.

    Two checklists under headings with the same name are still two lists.
    """
    if entry.kind not in TASK_KINDS or entry.has_bookkeeping:
        return 0
    block_index = bisect_right(document.line_numbers, document.entries[entry]) - 1
    return outline.section_at(document.sections, block_index).start


def _is_removable(catalog: Catalog, entry: Entry) -> bool:
    """Tell whether an entry can go without spoiling the text around it.

    Prose and numbered steps cannot. Nor can a task with a parent or sub-tasks, which tell it from
    its twin.
    """
    document = catalog.documents[entry.file]
    piece = document.piece_of(entry)
    if not piece or piece.form == "prose" or _NUMBERED_STEP.match(piece.blocks[0].text):
        return False
    if move.is_nested(document, entry) or move.end_with_nested(document, piece) != piece.end:
        return False
    return piece.form == "item" or len(piece.blocks) > 1


def _find_near_pairs(entries: Iterable[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Yield each entry that is nearly the same as an earlier one, with one such earlier entry."""
    words = {entry: compare.words_of(f"{entry.title} {entry.content}") for entry in entries}
    frequencies: Counter[str] = Counter()
    for entry_words in words.values():
        frequencies.update(entry_words)

    entries_by_word: dict[str, list[Entry]] = defaultdict(list)
    for entry, entry_words in words.items():
        if len(entry_words) < _FEWEST_WORDS:
            continue
        candidates = []
        for word in _select_rarest(entry_words, frequencies):
            candidates += entries_by_word[word][-_MOST_CANDIDATES:]
            entries_by_word[word].append(entry)
        for earlier in dict.fromkeys(candidates):
            is_alike = compare.likeness(entry_words, words[earlier]) >= _NEAR
            if is_alike and earlier.id != entry.id and _have_one_subject(entry, earlier):
                yield entry, earlier
                break


def _select_rarest(words: Collection[str], frequencies: Counter[str]) -> list[str]:
    """Return so many of a text's rarest words that any near duplicate must have one of them."""
    # Likeness is twice the shared words over the sum of both lengths. It is highest when the other
    # text has nothing but shared words, and even then it needs this many to reach _NEAR.
    fewest_shared = ceil(len(words) * _NEAR / (2 - _NEAR))
    rarest_first = sorted(words, key=lambda word: (frequencies[word], word))
    return rarest_first[: len(words) - fewest_shared + 1]


def _have_one_subject(first: Entry, second: Entry) -> bool:
    """Tell "Step 1" from "Step 2", and a note on one symbol from the same note on another."""
    if (first.field("key"), first.paths) != (second.field("key"), second.paths):
        return False
    first_numbers = set(_NUMBER_OR_LETTER.findall(first.content))
    return first_numbers == set(_NUMBER_OR_LETTER.findall(second.content))
