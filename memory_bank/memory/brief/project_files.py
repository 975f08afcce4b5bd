"""Put into the brief what the project's own files say: its README, manifests and records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from memory_bank.audience import if_offered
from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief import parts, reversals
from memory_bank.memory.brief.current import CurrentState
from memory_bank.memory.brief.layout import Part
from memory_bank.memory.brief.lines import Line, collapse_spaces, format_prefix
from memory_bank.memory.brief.pool import interleave
from memory_bank.memory.stack import survey
from memory_bank.memory.stack.survey import Stack
from memory_bank.sources.documents.project import boilerplate
from memory_bank.sources.documents.project.collection import DecisionRecord, ProjectDocuments
from memory_bank.storage import credentials

# The field in which a record names its folder. No note can have it, because of the space.
SOURCE = "found in"

# One record is shown for each so many characters of room. More would crowd out the notes.
_ROOM_FOR_A_RECORD = 400
_FEWEST_RECORDS = 5
_SOURCE_LENGTH = 80


class ProjectFiles:
    """The brief's view of a project's own files. With no `documents`, it has nothing to say."""

    def __init__(self, documents: ProjectDocuments | None, room: int) -> None:
        self._documents = documents
        self._stack = survey.survey(documents.folder) if documents else Stack()
        self._records = documents.records if documents else []
        self._in_force = documents.in_force if documents else []
        self._abridged = abridge_records(documents) if documents else {}
        self._most_shown = max(room // _ROOM_FOR_A_RECORD, _FEWEST_RECORDS)

    def describe_project(self) -> Part:
        """Return the description for a bank that has none: the README's, or else a manifest's."""
        lines = []
        if self._documents and self._documents.description:
            lines.append(_word_fact(self._documents.description, self._documents.readme))
        for text, source in self._stack.descriptions:
            # `npm init` copies the README's first line, which may be a badge or a heading.
            if not text.startswith(("[", "!", "<", "#")) and not boilerplate.is_in(text):
                lines.append(_word_fact(text, source))
        return Part.from_lines(parts.PROJECT, lines[:1])

    def describe_stack(self) -> Part:
        """Return a line for each test command and each language."""
        lines = [_word_fact(text, source) for text, source in self._stack.languages]
        tests = [
            _word_fact(f"Test with `{text}`", path) for text, path in self._stack.test_commands
        ]
        return Part.from_lines(parts.STACK, interleave([lines, tests]))

    def list_decisions(self) -> list[Entry]:
        """Return the newest records that are in force, each cut to its title and its ruling."""
        by_folder = _group_by_folder(self._in_force)
        # The folder nearest the top is the whole project's.
        folders = sorted(by_folder, key=lambda folder: (folder.count("/"), folder))
        newest = interleave(by_folder[name][::-1][: self._most_shown] for name in folders)
        return [self._abridged[record.entry.id] for record in newest[: self._most_shown]]

    def count_other_decisions(self, offered: Iterable[Entry]) -> int:
        """Count the records in force that are not among these entries."""
        ids = {entry.id for entry in offered}
        return sum(record.entry.id not in ids for record in self._in_force)

    def abridge(self, hits: Iterable[Entry]) -> list[Entry]:
        """Return the hits of a search, with each record among them as `list_decisions` gives it."""
        return [self._abridged.get(hit.id, hit) for hit in hits]

    def report_others(self) -> Part:
        """Return a part with no lines, so that "Left out" counts the other records."""
        return Part(parts.RECORDS_NOT_IN_FORCE, iter(()), len(self._records) - len(self._in_force))

    def suggest_describing(self, state: CurrentState) -> Part:
        """Return a line that says which of the purpose, design and conventions the bank lacks."""
        if not self._documents or not if_offered("save_memory"):
            return Part.from_lines(parts.UNDESCRIBED, [])
        kinds = {entry.kind for entry in state.conventions}
        has_rules = self._documents.rules or any(not entry.fields for entry in state.design)
        is_present = {
            "purpose": state.project,
            "design": state.design or "pattern" in kinds,
            "conventions": kinds - {"pattern"} or has_rules,
        }
        missing = [subject for subject, found in is_present.items() if not found]
        return Part.from_lines(parts.UNDESCRIBED, [_word_suggestion(missing)] if missing else [])


def abridge_records(documents: ProjectDocuments) -> dict[str, Entry]:
    """Return each record in force by its id, cut to its title and its ruling."""
    entries = []
    for records in _group_by_folder(documents.in_force).values():
        undone = reversals.find_undone([record.entry.title for record in records])
        entries += [_abridge(each, may_be_undone=n in undone) for n, each in enumerate(records)]
    return {entry.id: entry for entry in documents.mark_private(entries)}


def _group_by_folder(records: Iterable[DecisionRecord]) -> dict[str, list[DecisionRecord]]:
    """Return each folder's records, oldest first."""
    by_folder = defaultdict(list)
    for record in sorted(records, key=_order_by_name):
        by_folder[record.folder].append(record)
    return by_folder


def _word_suggestion(missing: Sequence[str]) -> Line:
    """Say enough for an assistant to act on, since some clients offer no prompts."""
    subjects = " and ".join(filter(None, [", ".join(missing[:-1]), missing[-1]]))
    text = f"The assistant can save the {subjects} from the code: prompt describe_project"
    if "purpose" in missing:
        text += if_offered(" (purpose: initialize_memory_bank project_brief_content)")
    return Line(text)


def _word_fact(text: str, source: str) -> Line:
    prefix = format_prefix([credentials.mask(source)], _SOURCE_LENGTH)
    return Line(collapse_spaces(credentials.mask(text)), prefix)


def _abridge(record: DecisionRecord, *, may_be_undone: bool) -> Entry:
    entry = record.entry
    source = (SOURCE, credentials.mask(record.folder))
    caution = ""
    if record.is_amended:
        caution = "(since changed in part) "
    elif may_be_undone:
        caution = "(a later record may undo this) "
    text = f"{entry.title}: {caution}{record.ruling}".removesuffix(": ").rstrip()
    return entry._replace(title="", content=text, fields=(*entry.fields, source))


def _order_by_name(record: DecisionRecord) -> tuple[list[int], float, str]:
    """Go by the number or the date in the name. The date in the text is often the last edit's."""
    entry = record.entry
    name = entry.file.removeprefix(record.folder)
    numbers = re.match(r"/?(?:[A-Za-z]{2,4}[-_ ]?)?([\d-]{0,20})", name)
    assert numbers
    return [int(number) for number in numbers[1].split("-") if number], entry.sort_time, name
