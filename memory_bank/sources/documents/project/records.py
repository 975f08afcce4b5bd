"""Read a decision record, in the forms of adr-tools, MADR and log4brains, or one like them."""

import posixpath
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memory_bank.errors import clip
from memory_bank.markdown import claims, dates, front_matter, tables, vocabulary
from memory_bank.markdown.front_matter import FrontMatter
from memory_bank.sources.documents.project import prose, statuses

_LONGEST_TITLE = 160
_LONGEST_RULING = 300
_LONGEST_LINE = 2_000
_MOST_PREAMBLE = 2

_FENCED = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
# Stands for fenced code. Like a table, it is never quoted.
_CODE = "\n\n|\n\n"
# Comments, and what has been struck out.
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
_STATUS_NAME = re.compile(rf"(?:(?:adr|decision|current) )?{vocabulary.STATUS_LABEL}")
_DATE_NAME = re.compile(r"(?:decision )?date|datum|fecha|decided(?: on)?|created")
_RULING_HEADING = re.compile(r"(?:the |final |our )?decisions?|(?:chosen )?solution|outcome")
_LINKS_HEADING = re.compile(r"links|more information|related(?: \w+)?|references|updates?")
# A line about the record itself, as opposed to one of the options or the other records.
_ABOUT_ITSELF = re.compile(
    r"(?:(?:note|update|warning|important) )?[\d ]*"
    r"(?:this (?:adr|decision|record|document)(?: \w+){1,3} )?(?:super[sc]|replaced|obsoleted)"
)
_SUPERSEDES = re.compile(r"\b(?:super[sc]edes|replaces)\b", re.IGNORECASE)
# Another record, by its file or by its number.
_REFERENCE = re.compile(
    r"\[[^\[\]]*\]\((?P<link>[^()#]+)[^()]*\)|(?<![\w.-])"
    r"(?:(?P<file>[\w.-]+\.md)|(?:adr[-_ ]?)?(?P<number>\d{1,4})(?![\w-]|\.\w))",
    re.IGNORECASE,
)
_NUMBER_IN_NAME = re.compile(
    r"(?:^|/)(?:[a-z]{2,4}[-_ ]?)?\d+[^/]*(?:/(?:readme|index)\.\w+)?$", re.I
)
_CHAPTER = re.compile(r"(?:^|/)arch(?:itecture)?/\d[^/]*$", re.IGNORECASE)
_TITLE_PREFIX = re.compile(r"^(?:adr|(?:architect\w+ )?decision(?: record)?) ?[:–—-] +", re.I)
# "[short title of solved problem]" or "ADR-NNN: Title"
_BLANK_TITLE = re.compile(r"(?:adr|[\W\d]|\b[nx]{3,}\b)*(?:[\[{<].*[\]}>]|title|template)", re.I)
_REMARK = re.compile(r"^\W*[\[(]([^\])]+)[\])]|[\[(]([^\])]+)[\])]\W*$")
_CHOICE = re.compile(
    r"^we |\b(?:we(?:'ll| will| (?:have )?(?:decided|opted|chose))|chosen option|decision is)\b",
    re.I,
)
# What stands for a sub-heading: "**Why a queue?**" or "**How jobs are retried**".
_QUESTION = re.compile(r"\*\*(?:How|Why|What) [^*]*\*\*|[^.]*\?\W*")
_LIST_MARKER = re.compile(r"^[ \t]*(?:[-*+>]|\d+[.)])[ \t]+", re.MULTILINE)


class Record(NamedTuple):
    """What a decision record says. Its title and ruling are plain text, with no secret."""

    title: str
    # "active", or one of `entry.RECORD_STATUSES`, or "superseded".
    status: str
    # As YYYY-MM-DD, or "".
    date: str
    # The start of what was decided.
    ruling: str
    # The names or numbers of the records that it replaces, with "/" between them.
    supersedes: str


class _Section(NamedTuple):
    title: str
    text: str

    @property
    def lines(self) -> list[str]:
        return [line[:_LONGEST_LINE] for line in self.text.split("\n") if line.strip()]


def read(name: str, markdown: str) -> Record | None:
    """Read the file at the path `name`. Return None if it is no record."""
    front = front_matter.read(markdown)
    body = _FENCED.sub(_CODE, markdown.removeprefix(front.text))
    sections = _split_sections(_UNSAID.sub("", body))
    head = _select_head(sections)
    fields = [*_list_front_fields(front), *(field for part in head for field in _list_fields(part))]
    heading = _find_title(front, sections)
    written_status = _find_written_status(fields, sections)
    ruling = _find_ruling(sections)
    has_name_of_record = _NUMBER_IN_NAME.search(name) and not _CHAPTER.search(name)
    is_record = written_status or ruling is not None or has_name_of_record
    if not is_record or _BLANK_TITLE.fullmatch(heading) or not markdown.strip():
        return None

    remarks = [f"{key} {value}" for key, value in fields] + _list_remarks(head, sections)
    if any(map(_says_superseded, remarks)):
        status = "superseded"
    elif written_status:
        status = _read_status(written_status)
    else:
        status = _find_implied_status(name, heading, sections)
    title = prose.to_plain(heading or posixpath.basename(name).rpartition(".")[0])
    return Record(
        clip(_TITLE_PREFIX.sub("", title), _LONGEST_TITLE),
        status,
        _find_date(name, fields),
        clip(prose.to_plain(ruling or ""), _LONGEST_RULING),
        "/".join(dict.fromkeys(_list_superseded(remarks))),
    )


def _split_sections(text: str) -> list[_Section]:
    headings = list(_HEADING.finditer(text))
    starts = [heading.start() for heading in headings] + [len(text)]
    sections = [_Section("", text[: starts[0]])]
    for heading, end in zip(headings, starts[1:], strict=True):
        title = heading["title"] or heading["underlined"] or heading["bold"] or ""
        sections.append(_Section(title.strip(" #\t")[:_LONGEST_LINE], text[heading.end() : end]))
    return sections


def _select_head(sections: list[_Section]) -> list[_Section]:
    """Return the sections that are about the record as a whole: its top, and its status."""
    top = 2 if len(sections) > 1 and not _is_part(sections[1].title) else 1
    others = [
        section
        for section in sections[top:]
        if re.match(rf"{_STATUS_NAME.pattern}|meta ?data|date", vocabulary.plain(section.title))
    ]
    return sections[:top] + others


def _is_part(title: str) -> bool:
    return vocabulary.is_decision_part(title) or _is_ruling_heading(title)


def _is_ruling_heading(title: str) -> bool:
    is_bare = vocabulary.decision_heading(title) == "bare" and vocabulary.plain(title) != "adr"
    return is_bare or bool(_RULING_HEADING.fullmatch(vocabulary.plain(title)))


def _list_front_fields(front: FrontMatter) -> Iterator[tuple[str, str]]:
    if front.problem:
        # "status: superseded by [7](7.md): too slow" is no YAML, and is clear all the same.
        yield from _list_fields(_Section("", front.text))
    for key, value in front.values.items():
        text = ", ".join(front.words(key)) if isinstance(value, list) else front.word(key)
        yield vocabulary.plain(key), text


def _list_fields(section: _Section) -> Iterator[tuple[str, str]]:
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
    if _DATE_NAME.fullmatch(vocabulary.plain(section.title)) and section.lines:
        yield "date", section.lines[0]
    # A table's names may run along its top, or down its side.
    if len(rows) > 1 and (len(rows) == 2 or len(rows[0]) > 2):
        for name, value in zip(rows[0], rows[-1], strict=False):
            if not _DATE_NAME.fullmatch(vocabulary.plain(value)):
                yield vocabulary.plain(name), value
    for row in rows:
        for name, value in list(pairwise(row))[:1]:
            yield vocabulary.plain(name), value


def _find_title(front: FrontMatter, sections: list[_Section]) -> str:
    headings = [section.title for section in sections[1:2] if not _is_part(section.title)]
    return next(iter(headings), "") or front.word("title")


def _find_written_status(fields: list[tuple[str, str]], sections: list[_Section]) -> list[str]:
    """Return the lines in which the record states its status."""
    values = [value for name, value in fields if _STATUS_NAME.fullmatch(name) and value]
    # "State" may as well be about the design, so it counts only with a status after it.
    states = [value for name, value in fields if name == "state"]
    if known := [value for value in (*values, *states) if statuses.read(value)]:
        return known[:1]
    for section in sections:
        if _STATUS_NAME.fullmatch(vocabulary.plain(section.title)) and section.lines:
            return [line for line in section.lines if "[ ]" not in line]
    return values[:1]


def _read_status(written: list[str]) -> str:
    """Return the last of the statuses, since several lines tell a history."""
    first, *others = written
    found = [statuses.read(first), *map(statuses.read_step, others)]
    return next(filter(None, reversed(found)), "unclear")


def _find_implied_status(name: str, heading: str, sections: list[_Section]) -> str:
    """Take the status from the title, the folder or the changelog. With none, a record holds."""
    remark = _REMARK.search(heading)
    places = [remark[1] or remark[2]] if remark else []
    places += name.split("/")[-2:-1]
    for section in sections:
        if vocabulary.plain(section.title) in ("changelog", "history") and section.lines:
            # Its lines start with dates, and may run either way.
            places.append(max(section.lines).rpartition(":")[2])
    return next(filter(None, map(statuses.read_alone, places)), "active")


def _list_remarks(head: list[_Section], sections: list[_Section]) -> list[str]:
    """List the lines where a record tells of what it replaces, or what replaces it."""
    links = [part for part in sections if _LINKS_HEADING.fullmatch(vocabulary.plain(part.title))]
    return [line for section in (*head, *links) for line in section.lines if "|" not in line]


def _says_superseded(remark: str) -> bool:
    is_about_itself = _ABOUT_ITSELF.match(vocabulary.plain(remark))
    return bool(is_about_itself) and statuses.names_successor(remark)


def _list_superseded(remarks: list[str]) -> Iterator[str]:
    for remark in remarks:
        before, *after = _SUPERSEDES.split(remark, maxsplit=1)
        if not after or statuses.is_in_part(remark) or _REFERENCE.search(before):
            continue
        # Only a bare list counts. "Supersedes the retry policy of ADR 3" leaves the rest in force.
        rest = vocabulary.plain(_REFERENCE.sub("", after[0]))
        if set(rest.split()) <= {"and", "adr"}:
            for reference in _REFERENCE.finditer(after[0]):
                path = reference["link"] or reference["file"]
                if not path:
                    yield str(int(reference["number"]))
                elif "/" not in path.removeprefix("./"):
                    yield path.removeprefix("./")


def _find_date(name: str, fields: list[tuple[str, str]]) -> str:
    written = (dates.find(value) for key, value in fields if _DATE_NAME.fullmatch(key))
    stamp = next(filter(None, written), None) or dates.find_in_file_name(name)
    return stamp.moment.date().isoformat() if stamp else ""


def _find_ruling(sections: list[_Section]) -> str | None:
    """Return the paragraph that states the decision, or None if there is no heading for that."""
    section = next((section for section in sections if _is_ruling_heading(section.title)), None)
    if not section:
        return None
    paragraphs = [text.strip() for text in re.split(r"\n\s*\n", section.text)]
    paragraphs = [text for text in paragraphs if text.strip("-_* ")]
    # The first may only weigh an option that lost.
    choices = [n for n, text in enumerate(paragraphs[:_MOST_PREAMBLE]) if _CHOICE.search(text)]
    text, following, *_ = [*paragraphs[min(choices, default=0) :], "", ""]
    if text.startswith("|"):
        return ""
    if _leads_on(text) and not following.startswith("|"):
        text += f"\n{following}"
    first, *items = _LIST_MARKER.split(text)
    listed = "; ".join(item.strip().rstrip(".;,") for item in items).replace(":; ", ": ")
    ruling = f"{first} {listed}".strip().removesuffix("because").rstrip(", ")
    if claims.is_placeholder(ruling) or _QUESTION.fullmatch(ruling):
        return ""
    if _leads_on(ruling):
        # What it announces is code or a table.
        return "".join(re.split(r"(?<=[.;。])(\s)", ruling)[:-1]).rstrip("; ")
    return ruling


def _leads_on(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "because", "："))
