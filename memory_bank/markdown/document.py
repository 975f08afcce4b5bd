"""One version of one file, parsed. An edit gives a new document that reuses all it left alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar, cast

from memory_bank import limits
from memory_bank.errors import BankError
from memory_bank.markdown import changes, front_matter, lines
from memory_bank.markdown.blocks import Block, scan
from memory_bank.markdown.encoding import Source
from memory_bank.markdown.entry import HASH_LENGTH, Entry, digest
from memory_bank.markdown.extract import EntryCache, extract
from memory_bank.markdown.faults import Fault, find_faults
from memory_bank.markdown.front_matter import FrontMatter
from memory_bank.markdown.groups import Group
from memory_bank.markdown.outline import Section
from memory_bank.markdown.pieces import Layout, Piece, lay_out
from memory_bank.markdown.places import FileFacts, describe_file

T = TypeVar("T")

_VERSION_LENGTH = 12


class Structure(NamedTuple):
    """How a file's text is built. Editing needs this, but a search or a brief seldom does."""

    blocks: list[Block]
    sections: list[Section]
    groups: list[Group]
    offsets: list[int]
    line_numbers: list[int]
    pieces: list[Piece]
    made: EntryCache


@dataclass(slots=True, eq=False, weakref_slot=True)
class Document:
    """A file's text and everything that was read from it. Lines are counted from 0.

    Treat it as frozen. One that comes from the stored index is decoded and parsed when needed.
    """

    file: FileFacts
    # Use `source`. A function stands for a text that has not been decoded yet.
    stored_source: Source | Callable[[], Source]
    front: FrontMatter
    # In file order, each with the line where it starts.
    entries: dict[Entry, int]
    # Its front matter makes the whole file one entry.
    is_page: bool
    # The ids that are hashes of the text as it stands.
    hashed_ids: frozenset[str]
    # The ids that began as such hashes, and have since been written into the file.
    adopted_ids: frozenset[str]
    # None until the text has been parsed. Use `structure`.
    parsed: Structure | None = None
    # What `recall` has worked out: by a name, with a line if it is about one entry. A copy that is
    # made with `replace` starts without any.
    findings: dict[str | tuple[str, int], Any] = field(default_factory=dict, init=False)

    @property
    def source(self) -> Source:
        """Return the text, with the encoding that its file has."""
        source = self.stored_source
        if not isinstance(source, Source):
            source = self.stored_source = source()
        return source

    @property
    def structure(self) -> Structure:
        """Return the structure, and parse the text if that has not been done."""
        if not self.parsed:
            self.parsed = parse(self.name, self.source).structure
        return self.parsed

    @property
    def blocks(self) -> list[Block]:
        """Return the blocks below the front matter."""
        return self.structure.blocks

    @property
    def sections(self) -> list[Section]:
        """Return the sections, starting with the text above the first heading."""
        return self.structure.sections

    @property
    def groups(self) -> list[Group]:
        """Return the records that have several parts."""
        return self.structure.groups

    @property
    def offsets(self) -> list[int]:
        """Return the offset where each block starts, and then where the file ends."""
        return self.structure.offsets

    @property
    def line_numbers(self) -> list[int]:
        """Return the line where each block starts, and then where the file ends."""
        return self.structure.line_numbers

    @property
    def pieces(self) -> list[Piece]:
        """Return the runs of lines that make one entry each."""
        return self.structure.pieces

    @property
    def made(self) -> EntryCache:
        """Return the entry that each run of blocks made."""
        return self.structure.made

    @property
    def name(self) -> str:
        """Return the file's path inside the bank, such as "specs/sync.md"."""
        return self.file.name

    @property
    def text(self) -> str:
        """Return the whole text, with its front matter and its own line ends."""
        return self.source.text

    @property
    def checksum(self) -> str:
        """Return a hash of the text."""
        return self.recall("checksum", lambda: version(self.text))

    @property
    def page(self) -> Entry | None:
        """Return the entry that the whole file is, if it is one."""
        return next(iter(self.entries)) if self.is_page else None

    def recall(self, name: str | tuple[str, int], work_out: Callable[[], T]) -> T:
        """Return a finding about this version of the file, which is worked out only once.

        Findings are stored with the index, so they must be made of built-in types alone, and must
        depend on nothing but the document.
        """
        if name not in self.findings:
            self.findings[name] = work_out()
        return cast(T, self.findings[name])

    def recall_of(self, entry: Entry, ask: Callable[["Document", Entry], T]) -> T:
        """Do `recall` for what a function finds out about one entry."""
        name = (f"{ask.__qualname__} {entry.id}", self.entries[entry])
        return self.recall(name, lambda: ask(self, entry))

    def recall_faults(self, name: str, find: Callable[[], Iterable[Fault]]) -> list[Fault]:
        """Do `recall` for a list of faults."""
        return list(map(Fault._make, self.recall(name, lambda: list(map(tuple, find())))))

    def text_of(self, section: Section) -> str:
        """Return a section's exact text, with its heading and sub-sections."""
        return self.text[self.offsets[section.start] : self.offsets[section.end]]

    def piece_of(self, entry: Entry) -> Piece | None:
        """Return the piece that an entry was made from. A page and front matter have none."""
        line = self.entries[entry]
        index = bisect_left(self.pieces, line, key=attrgetter("line"))
        # Two pieces can start on one line, if one of them is a bare heading.
        for piece in self.pieces[index : index + 2]:
            if piece.line == line and (piece.form == "bare") == entry.is_search_only:
                return piece
        return None

    def list_entries_between(self, start: int, end: int) -> list[Entry]:
        """Return the listed entries that start from line `start` up to `end`, less the page."""
        return [
            entry
            for entry, line in self.entries.items()
            if start <= line < end and not entry.is_search_only and entry != self.page
        ]

    def find_line(self, entry: Entry, excerpt: str = "") -> str:
        """Return an entry's first line of text, or its first that holds `excerpt`, or ""."""
        start, end = self.line_numbers[0], self.line_numbers[-1]
        if piece := self.piece_of(entry):
            start, end = piece.line, piece.end
        for line in self.lines_at(start, end):
            if excerpt in line and line.strip() and not line.startswith("<!--"):
                return line
        return ""

    def written(self, entry_id: str) -> Entry | None:
        """Return the last entry that has this id written in the file."""
        for entry in reversed(self.entries):
            if entry.id == entry_id and entry.fields:
                return entry
        return None

    def offset_of(self, line: int) -> int:
        """Return the offset in the text where a line starts, or the text's end if there is none."""
        if line < self.line_numbers[0]:
            return _measure_lines(self.front.text, line)
        index = bisect_right(self.line_numbers, line) - 1
        if index == len(self.blocks):
            return self.offsets[index]
        lines_above = line - self.line_numbers[index]
        return self.offsets[index] + _measure_lines(self.blocks[index].text, lines_above)

    def lines_at(self, start: int, end: int) -> list[str]:
        """Return the lines from `start` up to `end`, without their line ends."""
        text = self.text[self.offset_of(max(start, 0)) : self.offset_of(max(end, 0))]
        return [line.rstrip("\r\n") for line in lines.split(text)]

    def faults(self) -> list[Fault]:
        """Return what is wrong with the file's form."""
        return self.recall_faults("faults", lambda: find_faults(self))

    def warnings(self) -> list[str]:
        """Return each fault as a message that names the file and the line."""
        return [
            f"{self.name}:{fault.line}: {fault.problem} {fault.remedy}" for fault in self.faults()
        ]

    @property
    def has_conflict_markers(self) -> bool:
        """Return whether git has left a conflict in the file, outside any fence."""
        return any(fault.check == "conflict_markers" for fault in self.faults())

    def avoiding(self, taken: frozenset[str]) -> "Document":
        """Return a copy with another id for each hand-written entry whose own id is taken."""
        entries = {}
        for entry, line in self.entries.items():
            while not entry.fields and entry.id in taken:
                entry = entry._replace(id=digest(entry.id))
            entries[entry] = line
        return replace(self, entries=entries)

    def splice(self, start: int, end: int, new: str) -> "Document":
        """Return the document with `new` in place of `text[start:end]`."""
        # Checked before the parse, so that the refusal is quick. Saving checks the size in bytes.
        if len(self.text) - (end - start) + len(new) > limits.FILE:
            raise too_large(self.name)
        # A CR and an LF that meet at either edge must not turn into one line end.
        before = self.text[start - 1 : start]
        after = self.text[end : end + 1]
        new = lines.join([before, new, after]).removeprefix(before).removesuffix(after)
        source = self.source.splice(start, end, new, self.name)
        if limits.has_too_many_lines(source.text):
            raise too_large(self.name)
        return parse(self.name, source, self)

    def with_lines(self, start: int, end: int, new: Sequence[str]) -> "Document":
        """Return the document with `new` in place of some lines, in the line ends they had."""
        return self.with_spans([(start, end, new)])

    def with_spans(self, spans: Sequence[tuple[int, int, Sequence[str]]]) -> "Document":
        """Do `with_lines` for several runs of lines, given in file order, with only one parse."""
        first_line, _, _ = spans[0]
        first_offset = self.offset_of(first_line)
        parts = []
        reached = first_offset
        for start_line, end_line, new in spans:
            start = self.offset_of(start_line)
            end = self.offset_of(end_line)
            parts += [self.text[reached:start], self._fit_line_ends(start, end, new)]
            reached = end
        return self.splice(first_offset, reached, lines.join(parts))

    def _fit_line_ends(self, start: int, end: int, new: Sequence[str]) -> str:
        """Join new lines with the line ends that suit the place of `text[start:end]`."""
        old_text = self.text[start:end]
        new_text = "".join(f"{line}\n" for line in new)
        lacks_final_line_end = self.text and not self.text.endswith(("\r", "\n"))
        if new and end == len(self.text) and lacks_final_line_end:
            # A changed last line stays without one. Added lines need one above them.
            new_text = new_text.removesuffix("\n") if old_text else "\n" + new_text
        return changes.with_line_ends(old_text, new_text, lines.line_end(self.text, start))


def parse(name: str, source: Source, previous: Document | None = None) -> Document:
    """Parse the file `name`, reusing what has not changed since a `previous` version."""
    if limits.has_too_many_lines(source.text):
        raise BankError(
            "too_large",
            f"{name} has over {limits.FILE_LINES:,} lines. "
            "It is skipped; split it into smaller files.",
        )
    if previous and not previous.parsed:
        previous = None
    front = front_matter.read(source.text)
    file = describe_file(name, front)
    blocks = scan(source.text[len(front.text) :], previous.blocks if previous else ())
    layout = lay_out(blocks, first_line=len(lines.split(front.text)))
    earlier = previous.made if previous and previous.file == file else {}
    readable = _without_nuls(layout) if source.damage else layout
    entries, pieces, cache, is_page = extract(file, front, readable, earlier)
    hash_sized = [entry for entry in entries if len(entry.id) == HASH_LENGTH]
    offsets = list(accumulate([len(block.text) for block in blocks], initial=len(front.text)))
    return Document(
        file=file,
        stored_source=source,
        front=front,
        entries=entries,
        is_page=is_page,
        parsed=Structure(
            blocks, layout.sections, layout.groups, offsets, layout.line_numbers, pieces, cache
        ),
        hashed_ids=frozenset(entry.id for entry in hash_sized if not entry.fields),
        adopted_ids=frozenset(entry.id for entry in hash_sized if entry.fields),
    )


def empty(name: str) -> Document:
    """Return the document of a file that does not exist yet."""
    return parse(name, Source(""))


def version(text: str) -> str:
    """Return a hash that stands for exactly this text: a file's, a section's or an entry's."""
    return digest(text, length=_VERSION_LENGTH)


def too_large(name: str) -> BankError:
    """Return the error for a write that would make the file `name` too large to be read."""
    return BankError(
        "too_large",
        f"This write would take {name} past the limit of {limits.describe(limits.FILE)} or "
        f"{limits.FILE_LINES:,} lines. Write to a new file instead.",
    )


def _without_nuls(layout: Layout) -> Layout:
    """Blank out the blocks that hold NULs, which would be garbage in a search or in the brief."""
    blocks = list(layout.blocks)
    for index, block in enumerate(blocks):
        if "\0" in block.text:
            blocks[index] = Block("blank", "", block.lines, filler=True)
    return layout._replace(blocks=blocks)


def _measure_lines(text: str, count: int) -> int:
    """Return the number of characters in the first `count` lines of a text."""
    return sum(map(len, lines.split(text)[:count]))
