"""The written form of an entry, in both directions. docs/format.md describes it.

    - [ ] [2026-03-02 09:14:05] - **(blocked)** First line <!-- id:k3f9x2ab kind:task -->
      Further lines.
      - depends_on [[7hq2m0cd|Another entry]]

Hand-written items and dated lines are read by the same code, with every part optional.
"""

import re
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote, unquote

from memory_bank.markdown import dates, lines
from memory_bank.markdown.dates import Stamp
from memory_bank.markdown.entry import STATUSES, Fields, Link

MARKER = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])(?:[ \t]{1,4}(?![ \t])|[ \t\xa0]|$)")
BOOKKEEPING = re.compile(r"<!-- *(id:[\w.-]+(?: +[^\s<>]+)*?) *-->")

_MARKS = {
    **dict.fromkeys(" ⬜☐🔲◻⏳", "todo"),
    **dict.fromkeys("xX✅✔✓☑☒", "done"),
    **dict.fromkeys("~/>🔄🚧🟡", "doing"),
    **dict.fromkeys("!⛔", "blocked"),
    **dict.fromkeys("-❌", "dropped"),
}
# A cross without a box usually marks a drawback or a failure, not a task.
_SYMBOLS = "".join(mark for mark in _MARKS if not mark.isascii() and mark != "❌")
_BOX = re.compile(rf"\[([{re.escape(''.join(_MARKS))}]?)\ufe0f?\](?:\s+|$)|([{_SYMBOLS}])\ufe0f?[ \t]*")
_CLOSING_SYMBOL = re.compile(rf"([{_SYMBOLS}])\ufe0f?[ *]*(?:\([^()]*\))?$")
_OWN_STAMP = re.compile(r"\[((?:19|2\d)\d\d-\d\d-\d\d \d\d:\d\d:\d\d)\] -(?: |$)", re.ASCII)
_STATUS = re.compile(rf"\*\*\(({'|'.join(STATUSES)})\)\*\*(?: |$)", re.IGNORECASE | re.ASCII)
_LINK_ITEM = re.compile(r"([-*+] ([\w-]+) )(\\*)(\[\[([^\]|\n]+)(?:\|.*)?\]\][ \t]*)")
_COMMENT_OPENER = re.compile(r"<(\\*)!--( *id:)?")
_ESCAPED_OPENER = re.compile(r"<\\(\\*!--)")
# First lines that Markdown reads as a block only at the start of a line.
_BLOCK_START = re.compile(r"```|~~~|#{1,6}(?:\s|$)|[-*+](?:\s|$)|\d{1,9}[.)](?:\s|$)|[>|<]")
# A line that would make the lines above it a heading or the head of a table.
_UNDERLINE = re.compile(r"[ \t]*[-=|:][-=|: \t]*")


class Item(NamedTuple):
    """A list item or a paragraph, taken apart."""

    content: str
    # From the status word, or failing that the checkbox or symbol.
    status: str = ""
    # "box" for a checkbox and "symbol" for a leading ✅ or the like.
    mark: str = ""
    # Opens with something shaped like a date, even if `stamp` could not be read from it.
    dated: bool = False
    stamp: Stamp | None = None
    title: str = ""
    links: tuple[Link, ...] = ()
    fields: Fields = ()


def render(text: str, now: datetime, fields: dict[str, str]) -> str:
    """The list item for `text`, ending in LF. `parse` gives the text back whatever it holds."""
    first, *rest = _escape(clean(text)).split("\n")
    first_paragraph = rest[: rest.index("")] if "" in rest else rest
    if any(_UNDERLINE.fullmatch(line) for line in first_paragraph) or _BLOCK_START.match(first):
        first, rest = "", ["", first, *rest]
    elif _STATUS.match(first) or first.count("`") % 2:
        first, rest = "", [first, *rest]
    head = " ".join(filter(None, [f"- [{now:%Y-%m-%d %H:%M:%S}] -", first, comment(tuple(fields.items()))]))
    return "".join(f"{line}\n" for line in [head, *(line and f"  {line}" for line in rest)])


def clean(text: str) -> str:
    return lines.to_lf(text).strip()


def comment(fields: Fields) -> str:
    return f"<!-- {' '.join(f'{name}:{_encode(value)}' for name, value in fields if value)} -->"


def find_comment(line: str) -> re.Match[str] | None:
    """The bookkeeping comment of a first line. One that is quoted as code is text."""
    if "<!--" not in line:
        return None
    last = [None, *BOOKKEEPING.finditer(line)][-1]
    return None if last and line[: last.start()].count("`") % 2 and "`" in line[last.end() :] else last


def without_comment(comment: re.Match[str]) -> str:
    """The line that `find_comment` searched, less the comment and the space before it."""
    return comment.string[: comment.start()].removesuffix(" ") + comment.string[comment.end() :]


def parse(body: str, *, listed: bool) -> Item:
    """Take apart a list item, or a paragraph if `listed` is false. `body` has LF line ends."""
    first, *rest = body.split("\n")
    status = mark = ""
    if listed and (marker := MARKER.match(first)):
        first, width = first[marker.end() :], len(marker[0].expandtabs(4))
        rest = [lines.dedent(line, width) for line in rest]
        if box := _BOX.match(first):
            status, mark = _MARKS[box[1] or box[2] or " "], "symbol" if box[2] else "box"
            first = first[box.end() :]
    fields: Fields = ()
    if found := find_comment(first.rstrip()):
        fields = tuple(_decode(field) for field in found[1].split())
        first = without_comment(found)
    dated = _dated(first)
    if dated and (listed or dated.set_off):
        first = dated.rest
    else:
        dated = None
    if word := _STATUS.match(first):
        status, first = word[1].lower(), first[word.end() :]
    title = ""
    links: tuple[Link, ...] = ()
    if fields:
        if dict(fields).get("title") == "yes":
            title, first = first.strip().removeprefix("**").removesuffix("**"), ""
        rest, links = _split_links(rest)
    content = "\n".join([first, *rest]).strip()
    content = _unescape(content) if fields else content
    return Item(content, status, mark, bool(dated), dated.stamp if dated else None, title, links, fields)


def closing_status(content: str) -> str:
    """The status given by a symbol at the end of the first line, as in "Ship it ✅"."""
    symbol = _CLOSING_SYMBOL.search(content.partition("\n")[0][-60:])
    return _MARKS[symbol[1]] if symbol else ""


def _dated(first: str) -> dates.Dated | None:
    if own := _OWN_STAMP.match(first):
        try:
            return dates.Dated(Stamp(datetime.fromisoformat(own[1]), True), first[own.end() :], True)
        except ValueError:
            return dates.Dated(None, first, True)
    return dates.leading(first.lstrip())


def _split_links(rest: list[str]) -> tuple[list[str], tuple[Link, ...]]:
    end = len(rest)
    links = []
    while end and (link := _LINK_ITEM.fullmatch(rest[end - 1])) and not link[3]:
        links.append(Link(link[2], link[5].strip()))
        end -= 1
    return rest[:end], tuple(reversed(links))


def _escape(text: str) -> str:
    """Put a backslash, which Markdown does not show, into whatever would read as bookkeeping or a link item.

    Text that already has backslashes there gets one more, so that `_unescape` can always take one away.
    """
    last_closer = text.rfind("-->")

    def opener(match: re.Match[str]) -> str:
        never_closed = match.start() > last_closer
        return "<\\" + match[0][1:] if match[1] or match[2] or never_closed else match[0]

    head, newline, last = _COMMENT_OPENER.sub(opener, text).rpartition("\n")
    if link := _LINK_ITEM.fullmatch(last):
        last = f"{link[1]}\\{link[3]}{link[4]}"
    return head + newline + last


def _unescape(text: str) -> str:
    if "\\" not in text:
        return text
    head, newline, last = text.rpartition("\n")
    if link := _LINK_ITEM.fullmatch(last):
        last = link[1] + link[3][1:] + link[4]
    return _ESCAPED_OPENER.sub(r"<\1", head + newline + last)


def _encode(value: str) -> str:
    # Letters of any script stay readable. Two hyphens in a row would end the comment for some renderers.
    safe = "".join(each if each.isalnum() else quote(each, safe=",/:@+") for each in value)
    return safe.replace("--", "-%2D")


def _decode(field: str) -> tuple[str, str]:
    name, colon, value = field.partition(":")
    return name, unquote(value) if colon else "yes"
