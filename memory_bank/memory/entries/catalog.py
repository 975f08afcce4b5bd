"""Find the entry that a caller or a link means: by id, path, title or key."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Protocol

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip, nearest
from memory_bank.markdown import hidden, mentions, pages, tables
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.storage import credentials
from memory_bank.storage.names import BANK_PREFIX, is_markdown

# The start of a path that is written from outside the bank, such as "../memory-bank/".
_BANK_PREFIX = re.compile(rf"^(?:\.\./)*{BANK_PREFIX}")
# An id as the brief prints it, such as "[k3f9x2ab 2026-03-02]".
_ID_AS_IN_BRIEF = re.compile(r"\[?(\w+)(?: [\d-]{10})?\]?")
# "**Storage**", but not the stars of a glob such as "src/**/a/**".
_BOLD = re.compile(r"(?<![\w/])\*\*([^\s/][^*]{0,500})\*\*")
_LONGEST_NAME = 200
_MOST_LISTED = 8
# A label is taken from this much of an entry's start, which is room for a whole token.
_LABEL_SOURCE_CHARACTERS = 5000
# difflib is slow, so it only gets the names that share the most letter triples with a miss.
_MOST_COMPARED = 200
_MOST_TRIPLES = 30


class HasText(Protocol):
    """An entry, as it was parsed or as an operation returns it."""

    @property
    def title(self) -> str:
        """Return the title, or ""."""

    @property
    def content(self) -> str:
        """Return the text."""


class Catalog:
    """The entries of one version of a bank. Each look-up table is built when first needed."""

    def __init__(self, documents: Mapping[str, Document]) -> None:
        self.documents = documents
        self._whole_files: dict[str, Entry] = {}

    def __iter__(self) -> Iterator[Entry]:
        for document in self.documents.values():
            yield from document.entries

    def line(self, entry: Entry) -> int:
        """Return the entry's line number, counted from 1."""
        return self.documents[entry.file].entries.get(entry, 0) + 1

    def file(self, name: str) -> Entry:
        """Return a whole file as one entry. Unless it is a page, the file's name is its id."""
        if name not in self._whole_files:
            document = self.documents[name]
            self._whole_files[name] = document.page or _as_one_entry(document)
        return self._whole_files[name]

    def is_whole_file(self, entry: Entry) -> bool:
        """Say whether the entry stands for all of its file, be that a page or an ordinary one."""
        return is_file(entry) or entry == self.documents[entry.file].page

    def find(self, reference: str, *, by_name: bool = True) -> Entry:
        """Return the one entry that `reference` means, or raise an error that names candidates.

        Without `by_name`, only an id or a path counts.
        """
        if by_name:
            matches = self.candidates(reference)
        else:
            matches = self._match_id_or_path(reference)
        if not matches and (printed := _ID_AS_IN_BRIEF.fullmatch(reference)):
            matches = self.with_id(printed[1])
        if not matches:
            raise self._not_found_error(reference, by_name)
        if len(matches) > 1:
            raise self._ambiguous_error(reference, matches)
        return matches[0]

    def find_to_change(self, reference: str, *, sets_status: bool) -> Entry:
        """Find an entry, and refuse a name that is one's title or key and another's first line.

        A file's status passes to its entries, so for that a file must be named by its whole path.
        """
        entry = self.find(reference)
        if self.with_id(reference) or is_markdown(reference):
            return entry
        if sets_status and is_file(entry):
            message = f'"{clip(reference)}" is no entry. For all of that file, give {entry.file}.'
            raise BankError("not_found", message)
        namesakes = self._by_first_line.get(normalize_name(reference), [])
        if rivals := [other for other in namesakes if other != entry and not other.is_obsolete]:
            raise self._ambiguous_error(reference, [entry, *rivals])
        return entry

    def candidates(self, reference: str, source: str = "") -> list[Entry]:
        """Return all that `reference` could mean. For a link's target, `source` is its file."""
        if reference.startswith(mentions.RELATIVE) or is_markdown(reference):
            return self._match_path(reference, source) or self._match_name(reference)
        matches = (
            self.with_id(reference)
            or self._match_name(reference)
            or self._match_path(reference, source)
            or _prefer_current(self._by_first_line.get(normalize_name(reference), []))
        )
        if matches or not source:
            return matches
        # A link to "page#heading" counts as a link to the page.
        page = reference.partition("#")[0].strip()
        if page and page != reference:
            return self.candidates(page, source)
        return []

    def names_a_section(self, reference: str) -> bool:
        """Say whether a reference is "page#heading", and not a title with a # in it."""
        page, mark, _ = reference.partition("#")
        return bool(mark and not self.candidates(reference) and self.candidates(page.strip()))

    def path(self, reference: str, source: str = "") -> str | None:
        """Return the name of the file that a path means, with or without its extension.

        The path may start from the folder of `source` or from the bank's. In a link, it may also
        be the last part of the name alone.
        """
        reference = reference.replace("\\", "/")
        for folder in (posixpath.dirname(source), ""):
            path = _BANK_PREFIX.sub("", posixpath.normpath(posixpath.join(folder, reference)))
            for name in (path, f"{path}.md", f"{path}.markdown"):
                if name in self.documents:
                    return name
                if normalize_name(name) in self._names_by_folded_name:
                    return self._names_by_folded_name[normalize_name(name)]
        if source:
            names = self._names_by_stem.get(normalize_name(reference).removesuffix(".md"), [])
            if len(names) == 1:
                return names[0]
        return None

    def with_id(self, entry_id: str) -> list[Entry]:
        """Return the entries that have this id: more than one only in a merge conflict."""
        return self._by_id.get(entry_id, [])

    def describe(self, entries: Sequence[Entry]) -> str:
        """Name some entries in a message, each with its id, kind, place and first words."""
        described = "; ".join(self._describe_one(entry) for entry in entries[:_MOST_LISTED])
        if len(entries) > _MOST_LISTED:
            described += f", and {len(entries) - _MOST_LISTED} more"
        return described

    def _describe_one(self, entry: Entry) -> str:
        kind = entry.kind
        if kind == "entity" and entry.field("key"):
            kind += f" {entry.field('key')}"
        return f'{entry.id} ({kind}, {clip(entry.file)}:{self.line(entry)}) "{short_label(entry)}"'

    def _match_id_or_path(self, reference: str) -> list[Entry]:
        # A path needs its extension here: "notes" could as well be meant as a title.
        if not self.with_id(reference) and is_markdown(reference):
            return self._match_path(reference)
        return self.with_id(reference)

    def _match_path(self, reference: str, source: str = "") -> list[Entry]:
        name = self.path(reference, source)
        return [self.file(name)] if name else []

    def _match_name(self, reference: str) -> list[Entry]:
        return _prefer_current(self._by_title_or_key.get(normalize_name(reference), []))

    def _ambiguous_error(self, reference: str, matches: list[Entry]) -> BankError:
        if len({entry.id for entry in matches}) > 1:
            advice = "Name one by its id."
        elif self.documents[matches[0].file].has_conflict_markers:
            advice = "Settle the merge conflict first, by hand or with `memory-bank resolve`."
        else:
            advice = if_offered(
                "Remove all but one with write_memory_bank_file.", "Edit out all but one."
            )
        return BankError(
            "ambiguous",
            f'"{clip(reference)}" names {len(matches)} entries: {self.describe(matches)}. {advice}',
        )

    def _not_found_error(self, reference: str, by_name: bool) -> BankError:
        if not by_name and (matches := self.candidates(reference)):
            return BankError(
                "not_found",
                f"This takes an id, or a path with its .md. Did you mean {self.describe(matches)}?",
            )
        files = {normalize_name(name): [self.file(name)] for name in self.documents}
        known = self._by_first_line | self._by_title_or_key | files | self._by_id
        near = find_nearest(reference, {name: entries[0] for name, entries in known.items()})
        message = f'No entry has the id, title, key or path "{clip(reference)}". '
        if near:
            message += f"Nearest: {self.describe(near)}. "
        message += "A hand-written entry gets a new id when its text or heading changes."
        return BankError("not_found", message + if_offered(" search_memory finds it again."))

    @cached_property
    def _by_id(self) -> dict[str, list[Entry]]:
        table: dict[str, list[Entry]] = {}
        for entry in self:
            table.setdefault(entry.id, []).append(entry)
        return table

    @cached_property
    def _by_title_or_key(self) -> dict[str, list[Entry]]:
        table: dict[str, list[Entry]] = {}
        for entry in self:
            if not entry.title and not entry.has_bookkeeping:
                continue
            names = {normalize_name(entry.title)}
            # An entity's key is its type and an observation's is its entity: neither is a name.
            if entry.kind not in ("entity", "observation"):
                names.add(normalize_name(entry.field("key")))
            for name in names - {""}:
                table.setdefault(name, []).append(entry)
        for document in self.documents.values():
            if not document.page and _has_own_title(document):
                whole_file = self.file(document.name)
                table.setdefault(normalize_name(whole_file.title), [whole_file])
            # What a note tool calls the file.
            for name in (document.front.word("id"), *document.front.words("aliases")):
                if name:
                    table.setdefault(normalize_name(name), [self.file(document.name)])
        return table

    @cached_property
    def _by_first_line(self) -> dict[str, list[Entry]]:
        """Index the entries that have no title, which are known by their first line."""
        table: dict[str, list[Entry]] = {}
        for entry in self:
            first_line = entry.content.partition("\n")[0]
            if not entry.title and not entry.is_search_only and len(first_line) <= _LONGEST_NAME:
                table.setdefault(normalize_name(first_line), []).append(entry)
        return table

    @cached_property
    def _names_by_folded_name(self) -> dict[str, str]:
        return {normalize_name(name): name for name in self.documents}

    @cached_property
    def _names_by_stem(self) -> dict[str, list[str]]:
        table: dict[str, list[str]] = {}
        for name in self.documents:
            stem = posixpath.basename(name).rpartition(".")[0]
            table.setdefault(normalize_name(stem), []).append(name)
        return table


def is_file(entry: Entry) -> bool:
    """Say whether the entry stands for an ordinary file of several entries, and not for a page."""
    return entry.id == entry.file


def normalize_name(name: str) -> str:
    """Return a name without the differences of case, spacing, Unicode form and being shown."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name)
    return " ".join(hidden.blur(name).casefold().split())


def short_label(entry: HasText, length: int = 60) -> str:
    """Return a few words to call an entry by: its title, or else the start of its text.

    Labels are copied into other files and into messages, so they hold no secret or hidden text.
    """
    if entry.title:
        return clip(credentials.mask(hidden.remove(entry.title)), length)
    start = credentials.mask(hidden.remove(entry.content[:_LABEL_SOURCE_CHARACTERS]))
    for line in start.split("\n"):
        if line.startswith("|"):
            line = " · ".join(filter(None, tables.cells_of(line)))
        if words := _BOLD.sub(r"\1", line).strip("#*- \t"):
            return clip(words, length)
    return ""


def mark_if_private(label: str, private: bool) -> str:
    """Return an entry's words as they are shown among those of others."""
    return f"(private) {label}" if private else label


def find_nearest(reference: str, entries_by_name: Mapping[str, Entry]) -> list[Entry]:
    """Return the few entries whose names a mistyped `reference` may have meant."""
    text = normalize_name(reference)[:_LONGEST_NAME]
    triple_count = min(max(len(text) - 2, 1), _MOST_TRIPLES)
    triples = {text[start : start + 3] for start in range(triple_count)}

    def count_shared_triples(name: str) -> int:
        return sum(triple in name for triple in triples)

    likely = sorted(entries_by_name, key=count_shared_triples, reverse=True)[:_MOST_COMPARED]
    return list(dict.fromkeys(entries_by_name[name] for name in nearest(text, likely)))


def _as_one_entry(document: Document) -> Entry:
    status = document.file.status
    if not status:
        status = "archived" if document.file.archived else "active"
    links = dict.fromkeys(link for entry in document.entries for link in entry.links)
    return Entry(
        id=document.name,
        file=document.name,
        section="",
        content=document.text,
        kind="note",
        status=status,
        title=document.recall(
            "title", lambda: pages.title(document.name, document.front, document.blocks)
        ),
        tags=document.file.tags,
        links=tuple(links),
    )


def _has_own_title(document: Document) -> bool:
    if document.front.word("title"):
        return True
    return document.recall(
        "has title", lambda: any(section.is_title for section in document.sections[:2])
    )


def _prefer_current(matches: list[Entry]) -> list[Entry]:
    """Drop the obsolete matches if that leaves just one, which then is not ambiguous."""
    current = [entry for entry in matches if not entry.is_obsolete]
    return current if len(current) == 1 else matches
