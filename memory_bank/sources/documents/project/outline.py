"""Cut a decision record into its sections and fields, in whichever form they are written."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memory_bank.markdown import tables, vocabulary
from memory_bank.markdown.front_matter import FrontMatter

_LONGEST_LINE = 2_000

_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
# Stands for fenced code. Like a table, it is never quoted.
_CODE = "\n\n|\n\n"
_UNSAID = re.compile(r"<!--.*?(?:-->|\Z)|~~[^~\n]+~~", re.DOTALL)
# "## Title", a title with a line below it, or "**Status**" on a line of its own.
_HEADING = re.compile(
    r"^(?:(?P<marks>#{1,6})[ \t]+(?P<title>.*)|(?P<underlined>[^\s|*>-].*)\n(?:=+|-{3,})[ \t]*"
    rf"|\*\*(?P<bold>{vocabulary.STATUS_LABEL}|context|decision|consequences):?\*\*:?[ \t]*)$",
    re.MULTILINE | re.IGNORECASE,
)
# "- Status: accepted" or "**Date**: 2025-04-27"
_FIELD = re.compile(r"[\s>*_+-]*(?P<name>[^\W_][\w -]{1,24}?)[*_ ]*[:：][*_: ]*(?P<value>.*)")
# "**Status** Accepted" or "Status - Accepted"
_FIELD_WITHOUT_COLON = re.compile(
    rf"[\s>*_+-]*(?P<name>{vocabulary.STATUS_LABEL}|date)(?:[*_]+\s|[*_]*\s+[-–—=]\s)(?P<value>.*)",
    re.IGNORECASE,
)
_BETWEEN_FIELDS = re.compile(r" [|·•] (?=[*_]*\w+[*_]*:)")
STATUS_NAME = re.compile(rf"(?:(?:adr|decision|current) )?{vocabulary.STATUS_LABEL}")
DATE_NAME = re.compile(r"(?:decision )?date|datum|fecha|decided(?: on)?|created")
_RULING_HEADING = re.compile(r"(?:the |final |our )?decisions?|chosen solution")
# These head the ruling only if nothing else does.
_LESSER_RULING_HEADINGS = ("solution", "outcome", "key decisions", "preferred option")


class Section(NamedTuple):
    """A heading, and the text up to the next one."""

    title: str
    text: str
    # The number of "#" before the title, or 0.
    level: int = 0

    @property
    def lines(self) -> list[str]:
        """Return the lines that are not blank."""
        return [line[:_LONGEST_LINE] for line in self.text.split("\n") if line.strip()]


def split_sections(body: str) -> list[Section]:
    """Return the text before the first heading, and each heading with its text, less any code."""
    text = drop_unsaid(_FENCED.sub(_CODE, body))
    headings = list(_HEADING.finditer(text))
    starts = [heading.start() for heading in headings] + [len(text)]
    sections = [Section("", text[: starts[0]])]
    for heading, end in zip(headings, starts[1:], strict=True):
        title = heading["title"] or heading["underlined"] or heading["bold"] or ""
        title = title.strip(" #\t")[:_LONGEST_LINE]
        sections.append(Section(title, text[heading.end() : end], len(heading["marks"] or "")))
    return sections


def drop_unsaid(text: str) -> str:
    """Drop comments, and what has been struck out."""
    return _UNSAID.sub("", text)


def select_head(sections: list[Section]) -> list[Section]:
    """Return the sections that are about the record as a whole: its top, and its status."""
    top = select_top(sections)
    others = [
        section
        for section in sections[len(top) :]
        if re.match(rf"{STATUS_NAME.pattern}|meta ?data|date", vocabulary.plain(section.title))
    ]
    return top + others


def select_top(sections: list[Section]) -> list[Section]:
    """Return the sections up to the title's, if there is a title."""
    has_title = len(sections) > 1 and not _is_part(sections[1].title)
    return sections[: 2 if has_title else 1]


def _is_part(title: str) -> bool:
    is_lesser = vocabulary.plain(title) in _LESSER_RULING_HEADINGS
    return is_lesser or vocabulary.is_decision_part(title) or _is_ruling_heading(title)


def _is_ruling_heading(title: str) -> bool:
    is_bare = vocabulary.decision_heading(title) == "bare" and vocabulary.plain(title) != "adr"
    return is_bare or bool(_RULING_HEADING.fullmatch(vocabulary.plain(title)))


def list_fields(front: FrontMatter, head: list[Section]) -> list[tuple[str, str]]:
    """Return each field's plain name, and its value as it is written."""
    return [*_list_front_fields(front), *(field for part in head for field in _list_fields(part))]


def _list_front_fields(front: FrontMatter) -> Iterator[tuple[str, str]]:
    if front.problem:
        # "status: superseded by [7](7.md): too slow" is no YAML, and is clear all the same.
        yield from _list_fields(Section("", front.text))
    for key, value in front.values.items():
        text = ", ".join(front.words(key)) if isinstance(value, list) else front.word(key)
        yield vocabulary.plain(key), text


def _list_fields(section: Section) -> Iterator[tuple[str, str]]:
    """Yield each name and value that a heading, a line or a table gives."""
    rows = []
    for line in [section.title, *section.lines]:
        if line.lstrip().startswith("|"):
            if re.search(r"\w", line):
                rows.append(tables.cells_of(line))
            continue
        for part in _BETWEEN_FIELDS.split(line):
            if field := _FIELD_WITHOUT_COLON.match(part) or _FIELD.match(part):
                yield vocabulary.plain(field["name"]), field["value"].strip()
    if DATE_NAME.fullmatch(vocabulary.plain(section.title)) and section.lines:
        yield "date", section.lines[0]
    # A table's names may run along its top, or down its side.
    if len(rows) > 1 and (len(rows) == 2 or len(rows[0]) > 2):
        for name, value in zip(rows[0], rows[-1], strict=False):
            if not DATE_NAME.fullmatch(vocabulary.plain(value)):
                yield vocabulary.plain(name), value
    for row in rows:
        for name, value in list(pairwise(row))[:1]:
            yield vocabulary.plain(name), value


def find_title(front: FrontMatter, sections: list[Section]) -> str:
    """Return the first heading, unless it is one such as "Context", or else the front matter's."""
    headings = [section.title for section in sections[1:2] if not _is_part(section.title)]
    return next(iter(headings), "") or front.word("title")


def select_rulings(sections: list[Section]) -> list[Section]:
    """Return the sections that state the decision."""
    lesser = [each for each in sections if vocabulary.plain(each.title) in _LESSER_RULING_HEADINGS]
    return [each for each in sections if _is_ruling_heading(each.title)] or lesser
