"""Read a decision record, in the forms of adr-tools, MADR and log4brains, or one like them."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from memory_bank.errors import clip
from memory_bank.markdown import dates, front_matter, vocabulary
from memory_bank.sources.documents.project import (
    cautions,
    outline,
    prose,
    rulings,
    statuses,
)
from memory_bank.sources.documents.project.listing import split_record_path
from memory_bank.sources.documents.project.outline import Section

_LONGEST_TITLE = 160
_LONGEST_RULING = 300
# A notice of a status is within so many lines of the title.
_OPENING_LINES = 6
_LINKS_HEADING = re.compile(r"links|more information|related(?: \w+)?|references|updates?")
_SAYS_CHANGED = re.compile(
    r"[\W_]*(?:(?:this \w+ (?:is|was|has been)) )?(?:part|amend|super)", re.I
)
_SUPERSEDES = re.compile(r"\b(?:super[sc]edes|replaces)\b", re.IGNORECASE)
# The end of a sentence, but not the stop in "[1. Redis](0001-redis.md)".
_SENTENCE_BREAK = re.compile(r"[.;] (?![^\[\]]*\])")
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


class Record(NamedTuple):
    """What a decision record says. Its title and ruling are plain text, with no secret."""

    title: str
    # "active", or one of `entry.RECORD_STATUSES`, or "superseded".
    status: str
    # As YYYY-MM-DD, or "".
    date: str
    # The start of what was decided.
    ruling: str
    # "yes" if it says that some of it has been changed since, or else "".
    amended: str
    # A line such as "superseded 7" for each record that it bears on, with that one's name or
    # number. The first word may also be "amended", or "unclear" if it could be either.
    effects: str


def read(name: str, text: str, extension: str) -> Record | None:
    """Read the file at the path `name`. Return None if it is no record."""
    markdown = prose.to_markdown(text, extension)
    front = front_matter.read(markdown)
    sections = outline.split_sections(markdown.removeprefix(front.text))
    head = outline.select_head(sections)
    fields = outline.list_fields(front, head)
    heading = outline.find_title(front, sections)
    written = _list_written_statuses(fields, sections)
    decided = outline.select_rulings(sections)
    has_name_of_record = _NUMBER_IN_NAME.search(name) and not _CHAPTER.search(name)
    is_record = written or decided or has_name_of_record
    if not is_record or _BLANK_TITLE.fullmatch(heading) or not markdown.strip():
        return None

    remarks = [f"{key}: {value}" for key, value in fields] + _list_remarks(head, sections)
    ruling = rulings.quote(decided)
    if any(map(statuses.names_successor, remarks)):
        status = "superseded"
    elif written:
        status = _read_status(written)
    else:
        status = _find_implied_status(name, heading, sections)
    if status == "active":
        said = outline.drop_unsaid(text)
        labels = [name, heading, *front.text.split("\n"), *_list_opening(sections)]
        is_sure = written or _holds_without_status(said, labels, fields, sections)
        is_undecided = statuses.read_alone(ruling.partition(":")[0]) == "proposed"
        if not is_sure or is_undecided or cautions.may_have_ended(said, labels):
            status = "unclear"
    title = prose.to_plain(heading or posixpath.basename(name).rpartition(".")[0])
    about_status = [line for lines in written for line in lines]
    about_status += [remark for remark in remarks if _SAYS_CHANGED.match(remark)]
    return Record(
        clip(_TITLE_PREFIX.sub("", title), _LONGEST_TITLE),
        status,
        _find_date(name, fields),
        clip(prose.to_plain(ruling), _LONGEST_RULING),
        "yes" if any(map(statuses.is_amended, about_status)) else "",
        "\n".join(dict.fromkeys(_list_effects(remarks))),
    )


def _list_written_statuses(
    fields: list[tuple[str, str]], sections: list[Section]
) -> list[list[str]]:
    """Return the lines of each place in which the record states its status."""
    values = [value for name, value in fields if outline.STATUS_NAME.fullmatch(name) and value]
    # "State" may as well be about the design, so it counts only with a status after it.
    states = [value for name, value in fields if name == "state"]
    written = [[value] for value in (*values, *states) if statuses.read(value)]
    # A second heading of this name is more likely an option's than the record's.
    for section in [each for each in sections if _is_status_heading(each.title)][:1]:
        written.append([line for line in section.lines if "[ ]" not in line])
    return written or [[value] for value in values[:1]]


def _is_status_heading(title: str) -> bool:
    return bool(outline.STATUS_NAME.fullmatch(vocabulary.plain(title)))


def _read_status(written: list[list[str]]) -> str:
    """Return the status that all the places agree on. Several lines in one tell a history."""
    found = set()
    for first, *others in filter(None, written):
        steps = [statuses.read(first), *map(statuses.read_step, others)]
        found.add(next(filter(None, reversed(steps)), ""))
    status, *rivals = found - {""} or {"unclear"}
    changes = {each for lines in written for line in lines for each in statuses.list_changes(line)}
    return "unclear" if rivals or (status == "active" and changes - {"amended"}) else status


def _list_opening(sections: list[Section]) -> list[str]:
    """List the lines by the title, where a notice would be, and any section on a successor."""
    lines = [line for part in outline.select_top(sections) for line in part.lines[:_OPENING_LINES]]
    return lines + [
        "superseded"
        for section in sections
        if section.lines and statuses.names_successor(f"{section.title} {section.lines[0]}")
    ]


def _holds_without_status(
    text: str, labels: list[str], fields: list[tuple[str, str]], sections: list[Section]
) -> bool:
    """Say whether a record plainly decides something, and has no status that was overlooked."""
    first_lines = [line for section in sections for line in section.lines[:1] if ":" not in line]
    if cautions.may_have_status(text, labels + first_lines):
        return False
    if decided := outline.select_rulings(sections):
        # An empty section may go on under lesser headings.
        following = sections[sections.index(decided[0]) + 1 :][:1]
        if not decided[0].lines:
            return any(each.level > decided[0].level and each.lines for each in following)
        return not rulings.is_unwritten(decided[0].text.strip())
    titles = {vocabulary.plain(section.title) for section in sections[2:]}
    # Some records state the decision right below the title, and give no context.
    has_context = any(title.startswith("context") for title in titles)
    if "consequences" in titles or ("considered options" in titles and not has_context):
        return True
    # In a language that is not known, any heading or any field of one word may be a status.
    return not titles and not any(value.isalpha() for _, value in fields)


def _find_implied_status(name: str, heading: str, sections: list[Section]) -> str:
    """Take the status from the title, folder or changelog. With none, it is "active"."""
    remark = _REMARK.search(heading)
    places = [remark[1] or remark[2]] if remark else []
    places += name.split("/")[-2:-1]
    for section in sections:
        if vocabulary.plain(section.title) in ("changelog", "history") and section.lines:
            # Its lines start with dates, and may run either way.
            places.append(max(section.lines).rpartition(":")[2])
    return next(filter(None, map(statuses.read_alone, places)), "active")


def _list_remarks(head: list[Section], sections: list[Section]) -> list[str]:
    """List the lines where a record tells of what it replaces, or what replaces it."""
    links = [part for part in sections if _LINKS_HEADING.fullmatch(vocabulary.plain(part.title))]
    return [line for section in (*head, *links) for line in section.lines if "|" not in line]


def _list_effects(remarks: list[str]) -> Iterator[str]:
    for remark in remarks:
        before, *after = _SUPERSEDES.split(remark, maxsplit=1)
        if not after or _REFERENCE.search(before):
            continue
        claim = _SENTENCE_BREAK.split(after[0])[0]
        first, *others = [
            vocabulary.plain(text) for text in _REFERENCE.sub("\0", claim).split("\0")
        ]
        is_bare = set(" ".join([first, *others]).split()) <= {"and", "adr"}
        if statuses.is_hedged(" ".join([before, first, *others])) or first not in ("", "adr"):
            effect = "amended"  # "Supersedes the retry policy of ADR 3"
        else:
            # What follows the number may be that record's title, or the part that is meant.
            effect = "superseded" if is_bare else "unclear"
        for reference in _REFERENCE.finditer(claim):
            if path := reference["link"] or reference["file"]:
                yield f"{effect} {split_record_path(path.strip())[1]}"
            elif is_bare or not reference[0].isdigit():
                yield f"{effect} {int(reference['number'])}"


def _find_date(name: str, fields: list[tuple[str, str]]) -> str:
    written = (dates.find(value) for key, value in fields if outline.DATE_NAME.fullmatch(key))
    stamp = next(filter(None, written), None) or dates.find_in_file_name(name)
    return stamp.moment.date().isoformat() if stamp else ""
