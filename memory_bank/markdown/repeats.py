"""Work out what it means that one id stands on several entries. There are two everyday causes.

- A conflict that is settled with "accept both" leaves an entry as each side had it. Those copies
  say the same thing, and are one entry, in the later of their states.
- A person copies a line, comment and all, and retypes it. That is another entry, and gets an id
  of its own, which is a hash until a write puts it in the file.

An entry that one side reworded looks like a line that was retyped. Both are then read as entries,
since to hide a task is worse than to show it twice, and the doubt is reported.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from memory_bank.markdown import compare, spelling
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import (
    KEYED_KINDS,
    PRIVATE_FOLDER,
    Entry,
    derive_id,
    digest,
    is_private,
)

# Work moves up these steps far more often than down.
_STEPS = (
    ("todo", "active"),
    ("doing", "blocked"),
    ("done", "dropped", "resolved"),
    ("superseded",),
    ("archived",),
)
_STEP_OF_STATUS = {status: step for step, names in enumerate(_STEPS) for status in names}
# Two texts that share this much of their words may be one entry, before and after an edit.
_ALIKE = 0.5
# What either side of a merge may have added to an entry's bookkeeping.
_ADDED_FIELDS = ("pinned", "confidence", "paths")
_ARCHIVE = "archive/"


class Doubt(NamedTuple):
    """Why a reading is a guess, and how to settle it."""

    problem: str
    remedy: str


@dataclass(frozen=True, slots=True)
class Repeat:
    """One of the entries that a repeated id stands for."""

    # As it is to be read, with an id that no other entry has.
    entry: Entry
    # As the files have them: the copy that stands for the entry, and those that are left over.
    kept: Entry
    stale: tuple[Entry, ...] = ()
    # What a person should check, if the reading is a guess.
    doubt: Doubt | None = None
    # The files may be made to say what is read, with nobody asked.
    is_safe_to_settle: bool = True

    @property
    def shared_id(self) -> str:
        """Return the id that the files repeat."""
        return self.kept.id

    @property
    def has_new_id(self) -> bool:
        """Say whether the entry is read with another id than its file gives it."""
        return self.entry.id != self.kept.id


def find_repeats(documents: Mapping[str, Document]) -> list[Repeat]:
    """Return each entry of each id that several have. A merge in progress is left as it is."""
    ids = [entry.id for document in documents.values() for entry in document.entries]
    taken = set(ids)
    # This runs after every write, and a set is much quicker than a count.
    if len(taken) == len(ids):
        return []
    repeated = {entry_id for entry_id, count in Counter(ids).items() if count > 1}
    groups: dict[str, list[Entry]] = defaultdict(list)
    unmerged: set[str] = set()
    for document in documents.values():
        entries = [entry for entry in document.entries if entry.id in repeated]
        for entry in entries:
            groups[entry.id].append(entry)
        if entries and document.has_conflict_markers:
            unmerged.update(entry.id for entry in entries)
    return [
        repeat
        for entry_id, group in groups.items()
        if entry_id not in unmerged
        for repeat in _sort_out(documents, group, taken)
    ]


def step_of(entry: Entry) -> int:
    """Return how far an entry's status has come. Of two copies, the higher is the later."""
    return _STEP_OF_STATUS.get(entry.status, 0)


def read_once(document: Document, repeats: Collection[Repeat]) -> Document:
    """Return a copy of a document whose entries are as some repeats say. The text is the same."""
    stale = {copy for repeat in repeats for copy in repeat.stale}
    readings = {repeat.kept: repeat.entry for repeat in repeats}
    entries = {
        readings.get(entry, entry): line
        for entry, line in document.entries.items()
        if entry not in stale
    }
    return replace(document, entries=entries)


def find_identical_copies(document: Document) -> list[Entry]:
    """Return an entry once for each extra time that it stands in its section, id and all.

    The parser reads such copies as one entry, so they make no `Repeat`.
    """
    seen = Counter(
        document.made[piece.blocks].entry for piece in document.pieces if piece.blocks[0].has_id
    )
    return [entry for entry, count in seen.items() for _ in range(count - 1)]


def _sort_out(
    documents: Mapping[str, Document], group: list[Entry], taken: set[str]
) -> Iterator[Repeat]:
    """Split the entries of one id into sets of copies. The likeliest original keeps the id.

    The others get ids that are not in `taken`, which holds all of the bank's, and are added to it.
    """
    copy_sets: list[list[Entry]] = []
    for entry in sorted(group, key=lambda entry: _rank_as_original(documents[entry.file], entry)):
        for copies in copy_sets:
            if _is_copy(documents, copies[0], entry):
                copies.append(entry)
                break
        else:
            copy_sets.append([entry])

    original, *others = (_combine(documents, copies) for copies in copy_sets)
    yield original
    for other in others:
        entry = _with_own_id(other.entry, taken)
        taken.add(entry.id)
        other = replace(other, entry=entry)
        if _may_be_one_entry(original.entry, other.kept):
            doubt = Doubt(
                f"{entry.id} and {original.entry.id} may be one entry that a merge left twice.",
                "If so, delete the older. If not, change either one to keep both.",
            )
            other = replace(other, doubt=doubt, is_safe_to_settle=False)
        yield other


def _rank_as_original(document: Document, entry: Entry) -> tuple[bool, bool, float, bool]:
    """Put first what has the id written, a handoff, the oldest, and what is where its kind goes."""
    piece = document.piece_of(entry)
    role = piece.place.role if piece else None
    is_at_home = entry.kind in (document.file.kind, role and role.kind)
    return not entry.has_written_id, not entry.field("ended"), entry.sort_time, not is_at_home


def _name_original(file: str) -> str:
    """Return the name of the file whose archive this is, or else its own."""
    if is_private(file):
        return PRIVATE_FOLDER + file.removeprefix(PRIVATE_FOLDER).removeprefix(_ARCHIVE)
    return file.removeprefix(_ARCHIVE)


def _is_copy(documents: Mapping[str, Document], first: Entry, second: Entry) -> bool:
    """Tell whether two entries are surely one, as the two sides of a merge had it."""
    if _name_original(first.file) != _name_original(second.file):
        return False  # One of the files may be private, and must not speak for the other.
    page = documents[first.file].page or documents[second.file].page
    if page and (first.file != second.file or first.id == page.id):
        return False
    if not (first.has_written_id and second.has_written_id):
        # A line that was typed by hand, beside the same line with its id written down.
        is_in_one_list = (first.file, first.section) == (second.file, second.section)
        return is_in_one_list and _has_same_text(first, second)
    if _have_different_times(first, second):
        # A tool changes an entry's time only when it gives its key a new value.
        key = first.field("key")
        return first.kind in KEYED_KINDS and bool(key) and key == second.field("key")
    return _has_same_text(first, second)


def _has_same_text(first: Entry, second: Entry) -> bool:
    """Compare two texts. Git puts the lines that both sides share below the last copy alone."""
    if _squeeze(first.title) != _squeeze(second.title):
        return False
    shorter, longer = sorted((first.content, second.content), key=lambda text: len(_squeeze(text)))
    wanted = _squeeze(shorter)
    if wanted == _squeeze(longer):
        return True
    start = ""
    for line in longer.split("\n"):
        if len(start) >= len(wanted):
            break
        start += _squeeze(line)
    return start == wanted


def _squeeze(text: str) -> str:
    """Remove all that a formatter may have changed on one side."""
    return "".join(spelling.plain(text).split())


def _may_be_one_entry(first: Entry, second: Entry) -> bool:
    if first.kind == "session" or _have_different_times(first, second):
        return False
    if first.kind in KEYED_KINDS and first.field("key"):
        return first.field("key") == second.field("key")
    words = [compare.words_of(f"{entry.title} {entry.content}") for entry in (first, second)]
    return compare.likeness(*words) >= _ALIKE


def _combine(documents: Mapping[str, Document], copies: list[Entry]) -> Repeat:
    """Make one entry of some copies: the latest, with whatever only the others were given."""

    def measure_progress(entry: Entry) -> tuple[bool, float, int, bool]:
        is_archived = documents[entry.file].file.archived
        return entry.has_written_id, entry.sort_time, step_of(entry), is_archived

    *stale, kept = sorted(copies, key=lambda copy: (measure_progress(copy), len(copy.content)))
    entry = kept
    for copy in stale:
        if not _have_different_times(kept, copy):
            entry = _take_additions(entry, copy)
    repeat = Repeat(entry, kept, tuple(stale))

    for copy in stale:
        if copy.status != kept.status and measure_progress(copy) == measure_progress(kept):
            doubt = Doubt(
                f"{kept.id} is read as {kept.status}, but a copy of it says {copy.status}.",
                "Remove the wrong line.",
            )
            return replace(repeat, doubt=doubt, is_safe_to_settle=False)
        if not copy.has_written_id:
            doubt = Doubt(
                f"{kept.id} stands again without its id, which is read as an old copy.",
                "Reword that line if it is new, or else run `memory-bank doctor --fix`.",
            )
            repeat = replace(repeat, doubt=doubt)
    return repeat


def _take_additions(entry: Entry, copy: Entry) -> Entry:
    fields = {name: copy.field(name) for name in _ADDED_FIELDS if not entry.field(name)}
    tags = f"{entry.field('tags')},{copy.field('tags')}".split(",")
    fields["tags"] = ",".join(dict.fromkeys(filter(None, tags)))
    return _with_fields(entry, fields)._replace(
        content=max(entry.content, copy.content, key=lambda text: len(_squeeze(text))),
        tags=tuple(dict.fromkeys(entry.tags + copy.tags)),
        links=tuple(dict.fromkeys(entry.links + copy.links)),
    )


def _with_own_id(entry: Entry, taken: set[str]) -> Entry:
    if not entry.has_written_id:
        return entry._replace(id=digest(entry.id))  # As `Document.avoiding` would.
    new_id = derive_id(entry.id, compare.join_words(f"{entry.title} {entry.content}"))
    # A stale save can bring a line back after a write has given it this very id.
    while new_id in taken:
        new_id = derive_id(new_id)
    fields = {"id": new_id}
    if entry.kind == "session":
        # The two files are one session, which was open on two branches.
        fields["session"] = entry.field("session") or entry.id
    return _with_fields(entry, fields)._replace(id=new_id)


def _with_fields(entry: Entry, fields: Mapping[str, str]) -> Entry:
    added = {name: value for name, value in fields.items() if value}
    return entry._replace(fields=tuple((dict(entry.fields) | added).items()))


def _have_different_times(first: Entry, second: Entry) -> bool:
    return bool(first.stamp and second.stamp) and first.stamp != second.stamp
