"""Replace a file, a section or a passage, keeping all that the caller did not mean to change.

That includes the front matter, the section's heading, each line's line end and each entry's id.

A caller proves that it has read what it replaces by giving that text's *version*, which is a hash.
It gets back the version of the new text, but never of more than it has seen.
"""

from dataclasses import dataclass

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip, quoted
from memory_bank.markdown import (
    append,
    changes,
    front_matter,
    hidden,
    insertion,
    keep_ids,
    lines,
    outline,
)
from memory_bank.markdown import blocks as scanner
from memory_bank.markdown.document import Document, version
from memory_bank.markdown.encoding import REPLACEMENT_CHARACTER
from memory_bank.markdown.forms import scan_first_block
from memory_bank.markdown.outline import Heading, Section

# How many headings a message names at most.
_MAX_LOST_HEADINGS = 5
_MAX_AMBIGUOUS_HEADINGS = 6


@dataclass(frozen=True, slots=True)
class Replaced:
    """A document with some text replaced."""

    document: Document
    # The version of what the caller now knows: the file, the section or only the passage.
    version: str
    # Sentences for the caller about anything that it may not have expected.
    remarks: list[str]


def replace_file(document: Document, content: str, expected: str | None) -> Replaced:
    """Replace a file's text. Its front matter stays, unless `content` has some."""
    _check_version(document.name, expected, document.text)
    content = hidden.put_back(content, document.text)
    remarks = []
    if document.front.text and not front_matter.read(content).text:
        content = lines.to_lf(document.front.text).removesuffix("\n") + "\n" + content
        ending = if_offered("; remove it with old_text if it should go.", ".")
        remarks.append(f"The front matter was kept{ending}")
    changed = _replace_lines(document, 0, len(document.text), content)
    return Replaced(changed, version(changed.text), remarks)


def replace_section(
    document: Document, heading: Heading, content: str, expected: str | None
) -> Replaced:
    """Replace a section's text and sub-sections, and its heading too if `content` starts with one.

    The section is added if the document lacks it.
    """
    section = _find_section(document, heading)
    if not section:
        return _add_section(document, heading, content, expected)
    what = f'"{clip(section.path)}" in {document.name}'
    known = _check_version(what, expected, document.text_of(section), document.text)
    content = hidden.put_back(content, document.text_of(section))
    # The file's version does not tell whether this section is meant, or a new one beside it.
    if known != document.text_of(section) and not outline.find(document.sections, heading):
        raise BankError(
            "ambiguous",
            f'"{clip(heading.title)}" is only the start of {what}, so nothing was written. '
            "To replace that section, give its whole heading.",
        )

    start, end = document.offsets[section.start], document.offsets[section.end]
    changed = _replace_lines(document, start, end, _complete_section(document, section, content))
    new_end = end + len(changed.text) - len(document.text)
    sections_by_offset = {changed.offsets[new.start]: new for new in changed.sections[1:]}
    is_last = section.end == len(document.blocks)
    if not is_last and new_end not in sections_by_offset:
        raise _swallowed_heading_error(document)

    new_section = next((new for offset, new in sections_by_offset.items() if offset >= start), None)
    if not new_section:
        raise BankError(
            "invalid_argument",
            "The heading in content would become a part of the text above it in "
            f"{document.name}, so nothing was written. Remove its indentation and try again.",
        )
    remarks = []
    if lost := _find_lost_titles(document, section, changed, new_section):
        remarks.append(f"Its sub-sections were replaced with it; these are gone: {quoted(lost)}.")
    inner_sections = [new for offset, new in sections_by_offset.items() if start < offset < new_end]
    if any(inner.level < section.level for inner in inner_sections):
        remarks.append(
            "content has a higher heading than this section's, "
            "so the sections below it now belong to that."
        )
    return Replaced(changed, version(changed.text_of(new_section)), remarks)


def replace_passage(
    document: Document, heading: Heading | None, old: str, content: str, expected: str | None
) -> Replaced:
    """Replace the passage `old`, which must occur once in the section, or else in the file.

    No version is needed, since the passage itself shows that the caller has read it.
    """
    start, end = 0, len(document.text)
    if heading:
        section = _find_section(document, heading)
        if not section:
            raise outline.not_found_error(document.name, document.sections, heading)
        start, end = document.offsets[section.start], document.offsets[section.end]
    scope = document.text[start:end]
    text = lines.to_lf(scope)
    position = _find_passage(text, old, document.name)
    old = text[position : position + len(old)]
    content = hidden.put_back(content, old)
    known_before = None
    if expected:
        known_before = _check_version(document.name, expected, document.text, scope, old)

    new_text = keep_ids.substitute(text, position, position + len(old), content)
    changed = _replace_lines(document, start, end, new_text)
    if known_before == document.text:
        known_now = changed.text
    elif known_before == scope:
        known_now = changed.text[start : end + len(changed.text) - len(document.text)]
    else:
        known_now = content
    return Replaced(changed, version(known_now), [])


def _find_section(document: Document, heading: Heading) -> Section | None:
    """Return the section that a heading names, if any. Refuse a heading that names several."""
    sections = outline.find(document.sections, heading, extra_words=True)
    if len(sections) > 1:
        places = ", ".join(
            f'"{clip(section.path)}" (line {document.line_numbers[section.start] + 1})'
            for section in sections[:_MAX_AMBIGUOUS_HEADINGS]
        )
        raise BankError(
            "ambiguous",
            f'"{clip(heading.title)}" matches {len(sections)} headings in {document.name}: '
            f'{places}. Name one as "Parent > Child"'
            + if_offered(", or use old_text with no section_header.", "."),
        )
    return sections[0] if sections else None


def _find_passage(text: str, passage: str, file_name: str) -> int:
    """Return the offset of a passage. Refuse one that does not occur exactly once."""
    if REPLACEMENT_CHARACTER in passage:
        text, passage = hidden.blur(text), hidden.blur(passage)
    position = text.find(passage)
    what = if_offered("old_text", "That passage")
    if position < 0:
        raise BankError(
            "not_found",
            f"{what} is not in {file_name}. Read it again and copy the passage exactly.",
        )
    if text.find(passage, position + 1) >= 0:
        # `count` misses occurrences that overlap.
        count = max(text.count(passage), 2)
        raise BankError(
            "ambiguous",
            f"{what} occurs {count} times in {file_name}. Give more of the text around it"
            + if_offered(", or a section_header.", "."),
        )
    return position


def _complete_section(document: Document, section: Section, content: str) -> str:
    """Return a section's whole new text: `content`, with a heading above and blank lines below."""
    content = content.lstrip("\n")
    first_block = scan_first_block(content)
    if not first_block or first_block.level != section.level:
        # The same title at another level is a slip, which would give sections another parent.
        content = _without_heading(content, section.title)
        heading = document.blocks[section.start]
        was_empty = section.own_end == section.body_start
        gap = "\n\n" if heading.has_gap or was_empty else "\n"
        content = lines.trimmed(heading.text) + gap + content
    content = lines.trimmed(content) + "\n"

    old = document.text_of(section)
    if blank_lines := old[lines.end_of_text(old) :]:
        return content + lines.to_lf(blank_lines)
    # Without a blank line, an HTML block at the end of the text would take in the next heading.
    if section.end < len(document.blocks) and scanner.scan(content)[-1].type == "html":
        return content + "\n"
    return content


def _without_heading(content: str, title: str) -> str:
    """Return `content` without its first heading, if it opens with one that has this title."""
    first_block = scan_first_block(content)
    if first_block and first_block.level and outline.same_title(first_block.title, title):
        return content[len(first_block.text) :]
    return content


def _find_lost_titles(
    old: Document, old_section: Section, new: Document, new_section: Section
) -> list[str]:
    """Return the first few titles of sub-sections that a section had, and no longer has."""
    kept = {
        section.title
        for section in new.sections
        if new_section.start <= section.start < new_section.end
    }
    lost = [
        section.title
        for section in old.sections
        if old_section.start < section.start < old_section.end and section.title not in kept
    ]
    return lost[:_MAX_LOST_HEADINGS]


def _add_section(
    document: Document, heading: Heading, content: str, expected: str | None
) -> Replaced:
    # A caller with a section's version means to replace one, and has misnamed it or lost it to
    # another writer.
    if expected and expected != version(document.text):
        raise outline.not_found_error(document.name, document.sections, heading)
    spot = append.find_spot_for_new_section(document, heading)
    content = _without_heading(content.lstrip("\n"), spot.headings[-1].title)
    inserted = insertion.insert(document, spot.before, spot.headings, lines.trimmed(content) + "\n")
    changed = inserted.document

    added = outline.find(changed.sections, heading)
    below = [section.title for section in document.sections[1:] if section.start >= spot.before]
    new_titles = [section.title for section in changed.sections]
    if not added or (below and new_titles[-len(below) :] != below):
        raise _swallowed_heading_error(document)
    return Replaced(changed, version(changed.text_of(added[-1])), spot.remarks + inserted.remarks)


def _check_version(what: str, expected: str | None, *texts: str) -> str:
    """Return the one of `texts` whose version is `expected`, or raise an error about `what`."""
    # Neither message gives the current version away: the caller must see what it replaces.
    if not expected:
        raise BankError(
            "version_required",
            f"{what} already exists, and nothing was changed. "
            + if_offered("To add to it, use append_memory_bank_entry. ")
            + if_offered(
                "To change a passage, give old_text. "
                "To replace it, read it and pass its version as expected_version.",
                "Edit it instead.",
            ),
        )
    for text in texts:
        if expected == version(text):
            return text
    raise BankError(
        "conflict",
        if_offered("expected_version is not the version of ", "That is not the latest version of ")
        + f"{what}: it has changed since it was read, or the version is of something else. "
        "Nothing was written. Read it again, then redo the edit.",
    )


def _swallowed_heading_error(document: Document) -> BankError:
    return BankError(
        "invalid_argument",
        "content leaves a fence, comment or list open that would swallow the next heading of "
        f"{document.name}. Nothing was written. Close it and try again.",
    )


def _replace_lines(document: Document, start: int, end: int, content: str) -> Document:
    """Replace the whole lines between two offsets with `content`, which has LF line ends.

    Lines that stay keep their line ends, and entries that stay keep their ids.
    """
    old = document.text[start:end]
    default_end = lines.line_end(document.text, start)
    changed = document.splice(start, end, changes.with_line_ends(old, content, default_end))

    first_line = len(lines.split(document.text[:start]))
    written_lines = {first_line + number for number in changes.find_written_lines(old, content)}
    comments = keep_ids.find_dropped_comments(document, changed, written_lines)
    if not comments:
        return changed
    new_lines = content.split("\n")
    for stripped in comments:
        index = stripped.line - first_line
        if 0 <= index < len(new_lines):
            new_lines[index] = stripped.put_in(new_lines[index])
    content = "\n".join(new_lines)
    return document.splice(start, end, changes.with_line_ends(old, content, default_end))
