"""Cut a file into the spans that a person edits one at a time, and replace one of them."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from memory_bank.errors import BankError
from memory_bank.markdown import document, extract, hidden, lines
from memory_bank.markdown.document import Document, version
from memory_bank.markdown.encoding import Source
from memory_bank.markdown.entry import digest
from memory_bank.markdown.outline import Section
from memory_bank.memory.operations import write
from memory_bank.memory.operations.write import FileWritten
from memory_bank.memory.scope import Scope, operation

# A longer section, such as a log of years, is cut into several spans.
_SPAN_CHARACTERS = 50_000
_CONFLICT_EDGE = re.compile(r"^([<>])\1{6}(?!\S)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Span:
    """A heading with its own text, less its sub-sections, or the text above the first heading."""

    # Its headings, with a hash of its text if they repeat. Changes elsewhere leave it as it is.
    # It ends as "1/2" does if two spans are identical, so that neither takes over the other's.
    key: str
    title: str
    # Counted from 1. `end` is the line after its last.
    line: int
    end: int
    # With LF line ends.
    text: str


def unwrap(file: Document) -> Document:
    """Return a file as it reads without the fence that all of it may be in. No line moves."""
    if text := extract.without_wrapper(file.blocks):
        return document.parse(file.name, Source(file.front.text + text))
    return file


def list_spans(file: Document) -> list[Span]:
    """Return the spans that together are the whole file. There is always one."""
    starts = _find_starts(file)
    ends = [*list(starts)[1:], file.line_numbers[-1]]
    path_counts = Counter(section.path for section in starts.values())
    spans = []
    for (start, section), end in zip(starts.items(), ends, strict=True):
        text = lines.to_lf(file.text[file.offset_of(start) : file.offset_of(end)])
        key = section.path if path_counts[section.path] == 1 else f"{section.path} {digest(text)}"
        spans.append(Span(key, section.title, start + 1, end + 1, text))
    totals = Counter(span.key for span in spans)
    seen = Counter[str]()
    for index, span in enumerate(spans):
        seen[span.key] += 1
        spans[index] = replace(span, key=f"{span.key} {seen[span.key]}/{totals[span.key]}")
    return spans


def _find_starts(file: Document) -> dict[int, Section]:
    """Return the line where each span starts, counted from 0, with the section that it is in."""
    readable = unwrap(file)
    starts = {0: readable.sections[0]}
    # A conflict must be settled whole, though its two sides have headings.
    open_conflicts = 0
    for section in readable.sections:
        last_offset = readable.offsets[section.start]
        for block in range(section.start, section.own_end):
            is_heading = section.level and block == section.start
            is_far = readable.offsets[block] - last_offset > _SPAN_CHARACTERS
            if (is_heading or is_far) and open_conflicts <= 0:
                starts[readable.line_numbers[block]] = section
                last_offset = readable.offsets[block]
            if file.has_conflict_markers:
                markers = _CONFLICT_EDGE.findall(readable.blocks[block].text)
                open_conflicts += markers.count("<") - markers.count(">")
    return starts


@operation
def rewrite(scope: Scope, file: str, key: str, old_text: str, content: str) -> FileWritten:
    """Replace a span with `content`, if it still reads as the `old_text` that a person saw."""
    current = scope.bank.read(file)
    spans = list_spans(current)
    span = next((span for span in spans if span.key == key), None)
    if not span or hidden.reveal(span.text) != old_text:
        message = f"That part of {current.name} has changed meanwhile, so nothing was saved."
        raise BankError("conflict", message)

    content = hidden.put_back(lines.to_lf(content), span.text).rstrip("\n")
    if content:
        # The blank lines above the next heading stay, however many the person typed.
        content += span.text[len(span.text.rstrip("\n")) :]
    text = "".join(content if other is span else other.text for other in spans)
    return write.write(scope, current.name, text, expected_version=version(current.text))
