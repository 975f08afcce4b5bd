"""Reading and writing an entry as a list item. docs/format.md describes the form.

    - [ ] [2026-03-02 09:14:05] - **(blocked)** First line <!-- id:k3f9x2ab kind:task -->
      Further lines.
      - depends_on [[7hq2m0cd|Another entry]]

The first line has a marker, a box, a date, a status word, text, and a comment with the entry's
bookkeeping. Hand-written items and dated lines are read by the same code, with every part optional.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from memory_bank.markdown import bookkeeping, dates, fences, inline, lines, link_items, ticks
from memory_bank.markdown.dates import DatedText
from memory_bank.markdown.entry import OPEN_STATUSES, STATUSES, Fields, Link, is_adopted
from memory_bank.markdown.stamp import Stamp

# "[2026-03-02 09:14:05] - ", as `format_stamp` writes it.
_OWN_STAMP = re.compile(r"\\?\[((?:19|2\d)\d\d-\d\d-\d\d \d\d:\d\d:\d\d)\\?\] -(?: |$)", re.ASCII)
# "**(blocked)** "
STATUS_WORD = re.compile(rf"\*\*\(({'|'.join(STATUSES)})\)\*\*(?: |$)", re.IGNORECASE | re.ASCII)
# A title such as "(blocked)", which in bold would read as a status word.
_STATUS_AS_TITLE = re.compile(rf"(\\*)\((?:{'|'.join(STATUSES)})\)(?:$|\*\*)", re.IGNORECASE)
# What Obsidian looks for at the very end of a task: its dates, as in "📅 2026-03-02", and "^id".
_LINE_ENDING = re.compile(r"(?: [📅⏳🛫✅➕❌] ?\d{4}-\d\d-\d\d){0,6}(?: \^[A-Za-z\d-]{1,60})?\Z")
_LINE_ENDING_REACH = 150
# Formatters line up the first paragraph of a task with the text after these.
_GITHUB_BOXES = ("[ ] ", "[x] ", "[X] ")
_MOST_WRAPPED_LINES = 4
_LINK_BULLET = re.compile(r"^([ \t]*)[-*+]")
# A fence, heading, list, quote, table or HTML, which Markdown reads only at the start of a line.
_BLOCK_START = re.compile(r"```|~~~|#{1,6}(?:\s|$)|[-*+](?:\s|$)|\d{1,9}[.)](?:\s|$)|[>|<]")
# A line that would make the lines above it a heading or the head of a table.
_UNDERLINE = re.compile(r"[ \t]*[-=|:][-=|: \t]*")


class Item(NamedTuple):
    """What a list item or a paragraph says."""

    content: str
    # From the status word, or failing that the checkbox or symbol.
    status: str = ""
    mark: ticks.Shape = ""
    # It opens with something shaped like a date, even if `stamp` could not be read from that.
    dated: bool = False
    stamp: Stamp | None = None
    title: str = ""
    links: tuple[Link, ...] = ()
    fields: Fields = ()
    # The status is spelt out, so no heading can change it.
    has_word: bool = False

    @property
    def is_from_tool(self) -> bool:
        """Return whether a tool wrote the item, rather than only adding an id to it."""
        if not self.fields:
            return False
        # An id always comes first, and only a page may have none.
        name, value = self.fields[0]
        return name != "id" or not is_adopted(value)


class Head(NamedTuple):
    """An item's first line in parts, each as written, so that an edit can change just one."""

    marker: str = "- "
    box: str = ""
    date: str = ""
    status: str = ""
    text: str = ""
    fields: Fields = ()

    def line(self) -> str:
        """Put the parts together again."""
        status_word = f"**({self.status})**" if self.status else ""
        line = ""
        for part in (self.marker, self.box, self.date, status_word, self.text):
            if part and line and not line[-1].isspace():
                line += " "
            line += part
        if not self.fields:
            return line
        # Reading takes one space away with the comment, so spaces that end the text come back.
        if not self.text:
            line = line.rstrip()
        if not line:
            return bookkeeping.render(self.fields)
        ending = _LINE_ENDING.search(line, max(len(line) - _LINE_ENDING_REACH, 0))
        assert ending
        if ("title", "yes") in self.fields or len(ending[0]) >= len(self.text):
            return f"{line} {bookkeeping.render(self.fields)}"
        return f"{line[: ending.start()]} {bookkeeping.render(self.fields)}{ending[0]}"

    @property
    def indent(self) -> str:
        """Return the indentation that the item's further lines need."""
        if self.marker.strip() and self.marker[-1].isspace():
            return " " * len(self.marker.expandtabs(lines.TAB_WIDTH))
        if self.marker.strip() or self.box:
            return " " * lines.indent_width(self.marker) + "  "
        return ""

    @property
    def bullet(self) -> str:
        """Return the bullet for the items under this one. Linters want one kind in a file."""
        own = self.marker.strip()
        return own if own in ("*", "+") else "-"

    @property
    def hanging_indent(self) -> str:
        """Return how much further than `indent` the rest of the first paragraph is indented."""
        if self.box in _GITHUB_BOXES and self.marker.strip():
            return " " * len(self.box)
        return ""


def parse(body: str, *, listed: bool) -> Item:
    """Take apart a list item, or a paragraph if `listed` is false. `body` has LF line ends."""
    first_line, *rest = unwrap(ticks.unquote(body.split("\n")))
    head, dated = _read_head(first_line, listed)
    if rest and head.indent:
        width = len(head.indent)
        rest = _without_hanging_indent(head, [lines.dedent(line, width) for line in rest])

    status = head.status
    mark: ticks.Shape = ""
    if head.box and (tick := ticks.read(head.box)):
        mark = tick.shape(has_bullet=bool(head.marker.strip()))
        # A person who ticks the box of a task that says "doing" has finished it.
        if not status or (tick.status == "done" and status in OPEN_STATUSES):
            status = tick.status

    title = ""
    links: tuple[Link, ...] = ()
    if head.fields and rest:
        tail = link_items.split(rest)
        rest, links = tail.text, tail.links
    if ("title", "yes") in head.fields:
        title = _parse_title(head.text)
    else:
        rest = [head.text, *rest]
    content = "\n".join(rest).strip()
    if head.fields:
        content = bookkeeping.unescape(fences.reopen(content) if listed else content)
    when = dated.stamp if dated else None
    has_word = bool(head.status)
    return Item(content, status, mark, bool(dated), when, title, links, head.fields, has_word)


def unwrap(text_lines: list[str]) -> list[str]:
    """Return an item's lines with the first one as it was before a formatter wrapped the text.

    That line ends at the bookkeeping comment. Without one, it takes in a date or a bold phrase
    that runs on to the next lines.
    """
    if len(text_lines) == 1 and "title:yes" not in text_lines[0]:
        return text_lines
    end = 1 + count_wrapped(text_lines)
    first_line, rest = text_lines[0], text_lines[end:]
    if end > 1:
        first_line = inline.join([line for line in text_lines[:end] if line.strip()])
    # A title has its line to itself, so what follows its comment is the start of the text.
    found = bookkeeping.find(first_line) if "title:yes" in first_line else None
    if found and (text := first_line[found.end() :].strip()):
        first_line = first_line[: found.end()]
        head = head_of(first_line, listed=True)
        rest = [head.indent + head.hanging_indent + text, *rest]
    return [first_line, *rest]


def count_wrapped(text_lines: list[str]) -> int:
    """Count the lines below an item's first that `unwrap` joins to it."""
    first_line, *rest = text_lines
    if not rest or bookkeeping.find(first_line):
        return 0
    return _count_lines_to_comment(rest) or _count_lines_to_close(first_line, rest)


def _count_lines_to_comment(rest: list[str]) -> int:
    paragraph_end = inline.count_continuing(rest)
    is_below_bullet = False
    for count, line in enumerate(rest[:paragraph_end], 1):
        is_below_bullet = is_below_bullet or ticks.find_marker(line) is not None
        if found := bookkeeping.find(line):
            # Under "• " or "☐ ", which wrapping may also bring to the front, stands another item.
            is_nested = is_below_bullet and is_adopted(dict(bookkeeping.fields_of(found))["id"])
            return 0 if is_nested else count
    # A comment that was wrapped to the start of a line is a block, which may then get a blank line.
    after = rest[paragraph_end : paragraph_end + 2]
    if len(after) == 2 and not after[0].strip() and bookkeeping.COMMENT.match(after[1].lstrip()):
        return paragraph_end + 2
    return 0


def _count_lines_to_close(first_line: str, rest: list[str]) -> int:
    def is_open(line: str) -> bool:
        return line.count("[") > line.count("]") or bool(line.count("**") % 2)

    if not is_open(first_line):
        return 0
    nearby = rest[:_MOST_WRAPPED_LINES]
    for count in range(1, inline.count_continuing(nearby) + 1):
        if not is_open(" ".join([first_line, *nearby[:count]])):
            return count
    return 0


def _without_hanging_indent(head: Head, rest: list[str]) -> list[str]:
    hanging = head.hanging_indent
    count = inline.count_continuing(rest) if hanging else 0
    if not count or not all(line.startswith(hanging) for line in rest[:count]):
        return rest
    return [line.removeprefix(hanging) for line in rest[:count]] + rest[count:]


def head_of(first_line: str, *, listed: bool) -> Head:
    """Take apart the first line of a list item, or of a paragraph if `listed` is false."""
    head, _ = _read_head(first_line, listed)
    return head


def _read_head(text: str, listed: bool) -> tuple[Head, DatedText | None]:
    marker = box = date = status = ""
    if listed and (found := ticks.find_marker(text)) is not None:
        marker = found
        text = text.removeprefix(marker)
        if tick := ticks.read(text):
            box = tick.text
            text = text.removeprefix(box)
    fields: Fields = ()
    if match := bookkeeping.find(text.rstrip()):
        fields = bookkeeping.fields_of(match)
        text = bookkeeping.cut_out(match)
    dated = _split_date(text)
    if dated and (listed or dated.is_set_off):
        date = text[: len(text) - len(dated.rest)]
        text = dated.rest
    else:
        dated = None
    if match := STATUS_WORD.match(text):
        status = match[1].lower()
        text = text[match.end() :]
        # A date that cannot be cut from its text stays in it, and so comes after the word.
        later = _split_date(text)
        if not dated and later and later.rest == text:
            dated = later
    return Head(marker, box, date, status, text, fields), dated


def opens_with_stamp(line: str) -> bool:
    """Return whether a line opens with a time stamp like ours, which is quick to tell."""
    return bool(_OWN_STAMP.match(line))


def _split_date(text: str) -> DatedText | None:
    own = _OWN_STAMP.match(text)
    if not own:
        return dates.split_leading_date(text.lstrip())
    try:
        moment = datetime.fromisoformat(own[1])
    except ValueError:
        return DatedText(None, text, is_set_off=True)
    return DatedText(Stamp(moment, has_time=True), text[own.end() :], is_set_off=True)


def _parse_title(bold: str) -> str:
    title = bookkeeping.unescape(bold.strip().removeprefix("**").removesuffix("**"))
    if _STATUS_AS_TITLE.match(title):
        return title.removeprefix("\\")
    return title


def render(head: Head, text: str, title: str = "", links: Sequence[str] = ()) -> str:
    """Return the list item for `text`, ending in LF. `parse` gives back any text unchanged."""
    first_line, *rest = _lay_out(bookkeeping.escape(clean(text)).split("\n"), head, title)
    if not text:
        rest = []
    fields = [(name, value) for name, value in head.fields if name != "title"]
    if title:
        first_line = _render_title(title)
        fields.append(("title", "yes"))
    first_line = head._replace(text=first_line, fields=tuple(fields)).line()
    count = inline.count_continuing(rest)
    rest = fences.close([head.hanging_indent + line for line in rest[:count]] + rest[count:])
    below = [head.indent + line if line else "" for line in with_links(head, rest, links)]
    return "\n".join([first_line, *below]) + "\n"


def with_links(head: Head, text_lines: list[str], links: Sequence[str]) -> list[str]:
    """Return the lines below an item's first with link items after them, as linters want those."""
    if not links:
        return text_lines
    links = [_LINK_BULLET.sub(rf"\1{head.bullet}", link) for link in links]
    # 1.0.0 put links inside an open fence, and further ones must join those.
    if head.indent and not link_items.split(text_lines).links:
        text_lines = fences.close(text_lines, head.indent)
    last_line = text_lines[-1].lstrip() if text_lines else ""
    is_below_paragraph = not head.indent and not ticks.MARKER.match(last_line)
    if is_below_paragraph or fences.FENCE.match(last_line) or last_line.startswith(("|", "<")):
        return [*text_lines, "", *links]
    return [*text_lines, *links]


def _lay_out(text_lines: list[str], head: Head, title: str) -> list[str]:
    """Move the text down from the item's first line, if it would be misread there."""
    first_line, *rest = text_lines
    is_underlined = any(map(_UNDERLINE.fullmatch, takewhile(bool, rest)))
    underlines_title = title and _UNDERLINE.fullmatch(first_line)
    if is_underlined or underlines_title or _BLOCK_START.match(first_line):
        return ["", "", *text_lines]
    reads_as_box_or_date = not head.date and (ticks.read(first_line) or _split_date(first_line))
    # An odd backtick could turn the bookkeeping comment into code.
    has_open_code = first_line.count("`") % 2
    if title or reads_as_box_or_date or has_open_code or STATUS_WORD.match(first_line):
        return ["", *text_lines]
    return text_lines


def _render_title(title: str) -> str:
    backslash = "\\" if _STATUS_AS_TITLE.match(title) else ""
    return f"**{backslash}{bookkeeping.escape_comments(title)}**"


def clean(text: str) -> str:
    """Return a caller's text as it is stored: with LF line ends and no blanks round it."""
    return lines.to_lf(text).strip()


def format_stamp(now: datetime) -> str:
    """Format a time as the date part of an item's first line."""
    return f"[{now:%Y-%m-%d %H:%M:%S}] - "
