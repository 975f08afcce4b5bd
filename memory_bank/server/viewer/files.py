"""Show a file, section by section, so that each can be edited where it stands."""

import re
from bisect import bisect_right
from collections import Counter
from contextlib import suppress

from memory_bank.errors import BankError
from memory_bank.markdown import lines, outline, quoted_markers
from memory_bank.markdown.document import Document
from memory_bank.markdown.outline import Heading, Section
from memory_bank.memory.operations import sections
from memory_bank.memory.operations.sections import Span
from memory_bank.memory.scope import Scope
from memory_bank.server.viewer.render import Setting, render, strip_markup
from memory_bank.tools.replies import Reply

# A longer file comes in several parts.
_PART_CHARACTERS = 200_000
# Longer than any fence that front matter is likely to hold.
_FENCE = "~~~~~~~~"
_NOT_IN_SLUG = re.compile(r"[^\w -]")


def show_file(
    scope: Scope, name: str, part: int = 0, heading: str = "", line: int = 0, at: str = ""
) -> Reply:
    """Return one part of a file, counted from 1, and the lines that are to be `marked`.

    Those are of a `heading`, a `line`, or the entry with the id `at`. They decide the part too.
    """
    catalog = scope.catalog()
    document = catalog.documents.get(name) or scope.bank.read(name)
    spans = sections.list_spans(document)
    readable = sections.unwrap(document)
    marked = _find_marked(document, readable, heading, line, at)
    parts = _group_in_parts(spans)
    if marked and not part:
        part = bisect_right(parts, marked.start, key=lambda spans: spans[0].line)
    part = min(max(part, 1), len(parts))

    shown = parts[part - 1]
    starts = [span.line for span in shown]
    entries: list[dict[int, str]] = [{} for _ in shown]
    for entry, start in document.entries.items():
        if not entry.is_search_only and starts[0] <= start + 1 < shown[-1].end:
            entries[bisect_right(starts, start + 1) - 1][start + 1] = entry.id
    return {
        "name": document.name,
        "sections": [
            _describe_span(span, readable, Setting(catalog, document.name, span.line, inside))
            for span, inside in zip(shown, entries, strict=True)
        ],
        "outline": _list_headings(readable),
        "marked": [marked.start, marked.stop] if marked else None,
        "part": part,
        "parts": len(parts),
    }


def find_section(document: Document, heading: str) -> Section:
    """Return the section that a link names, by its title or as GitHub spells that in an address."""
    by_slug = _index_by_slug(document)
    if heading.lower() in by_slug:
        return by_slug[heading.lower()]
    wanted = Heading.parse(heading)
    if matches := outline.find(document.sections, wanted, extra_words=True):
        return matches[0]
    raise outline.not_found_error(document.name, document.sections, wanted)


def _index_by_slug(document: Document) -> dict[str, Section]:
    seen = Counter[str]()
    by_slug = {}
    for section in document.sections[1:]:
        slug = _NOT_IN_SLUG.sub("", strip_markup(section.title).lower()).replace(" ", "-")
        by_slug[f"{slug}-{seen[slug]}" if seen[slug] else slug] = section
        seen[slug] += 1
    return by_slug


def _list_headings(document: Document) -> list[Reply]:
    return [
        {"slug": slug, "level": section.level, "title": strip_markup(section.title)}
        for slug, section in _index_by_slug(document).items()
    ]


def _find_marked(
    document: Document, readable: Document, heading: str, line: int, at: str
) -> range | None:
    """Return the lines that an address points at, counted from 1."""
    for entry, start in document.entries.items():
        if entry.id == at:
            piece = document.piece_of(entry)
            return range(start + 1, (piece.end if piece else start + 1) + 1)
    if heading:
        with suppress(BankError):
            line = readable.line_numbers[find_section(readable, heading).start] + 1
    return range(line, line + 1) if line > 0 else None


def _group_in_parts(spans: list[Span]) -> list[list[Span]]:
    parts: list[list[Span]] = [[]]
    size = 0
    for span in spans:
        if size >= _PART_CHARACTERS:
            parts.append([])
            size = 0
        parts[-1].append(span)
        size += len(span.text)
    return parts


def _describe_span(span: Span, readable: Document, setting: Setting) -> Reply:
    return {
        "key": span.key,
        "title": strip_markup(span.title),
        "line": span.line,
        "end": span.end,
        "text": span.text,
        "html": render(_to_markdown(span, readable), setting),
    }


def _to_markdown(span: Span, readable: Document) -> str:
    """Return a span's text as it should be rendered, with every line where it was."""
    start, end = readable.offset_of(span.line - 1), readable.offset_of(span.end - 1)
    text = lines.to_lf(readable.text[start:end])
    if readable.has_conflict_markers:
        # Or they would turn into a heading and seven quotations.
        text = quoted_markers.escape(text)
    front = lines.to_lf(readable.front.text)
    if span.line > 1 or not front:
        return text
    yaml = "".join(lines.split(front)[1:-1])
    return f"{_FENCE}yaml\n{yaml}{_FENCE}\n{text[len(front) :]}"
