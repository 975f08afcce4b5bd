"""Cut a file into the spans that a person edits one at a time, and replace one of them."""

from collections import Counter
from dataclasses import dataclass

from memory_bank.errors import BankError
from memory_bank.markdown import hidden, lines
from memory_bank.markdown.document import Document, version
from memory_bank.memory.operations import write
from memory_bank.memory.operations.write import FileWritten
from memory_bank.memory.scope import Scope, operation

# A longer section, such as a log of years, is cut into several spans.
_SPAN_CHARACTERS = 50_000


@dataclass(frozen=True, slots=True)
class Span:
    """A heading with its own text, less its sub-sections, or the text above the first heading."""

    # Its headings, and a number if they repeat. It stays the same when lines are added elsewhere.
    key: str
    title: str
    # Counted from 1. `end` is the line after its last.
    line: int
    end: int
    # With LF line ends.
    text: str


def list_spans(document: Document) -> list[Span]:
    """Return the spans that together are the whole file. There is always one."""
    seen = Counter[str]()
    spans = []
    for section in document.sections:
        starts = [document.line_numbers[section.start] if section.level else 0]
        last_offset = document.offsets[section.start]
        for block in range(section.start, section.own_end):
            if document.offsets[block] - last_offset > _SPAN_CHARACTERS:
                starts.append(document.line_numbers[block])
                last_offset = document.offsets[block]
        ends = [*starts[1:], document.line_numbers[section.own_end]]
        for start, end in zip(starts, ends, strict=True):
            text = document.text[document.offset_of(start) : document.offset_of(end)]
            if text or len(document.sections) == 1:
                seen[section.path] += 1
                key = f"{section.path} {seen[section.path]}"
                spans.append(Span(key, section.title, start + 1, end + 1, lines.to_lf(text)))
    return spans


@operation
def rewrite(scope: Scope, file: str, key: str, old_text: str, content: str) -> FileWritten:
    """Replace a span with `content`, if it still reads as the `old_text` that a person saw."""
    document = scope.bank.read(file)
    spans = list_spans(document)
    span = next((span for span in spans if span.key == key), None)
    if not span or hidden.reveal(span.text) != old_text:
        message = f"That part of {document.name} has changed meanwhile, so nothing was saved."
        raise BankError("conflict", message)

    content = hidden.put_back(lines.to_lf(content), span.text).rstrip("\n")
    if content:
        # The blank lines above the next heading stay, however many the person typed.
        content += span.text[len(span.text.rstrip("\n")) :]
    text = "".join(content if other is span else other.text for other in spans)
    return write.write(scope, document.name, text, expected_version=version(document.text))
