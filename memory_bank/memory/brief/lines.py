"""Word an entry as one line of the brief.

Because it is all on one line, nothing in an entry's text can pass for a heading of the brief.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memory_bank.errors import clip
from memory_bank.markdown import groups, link_items, tables, ticks, vocabulary
from memory_bank.markdown.entry import SUPERSEDES, Entry
from memory_bank.search import excerpts

# Only this much of an entry is read, since a line never shows more.
MAX_READ_CHARACTERS = 6000
# Of a longer entry that matches the task, this much around the matching words is read instead.
_EXCERPT_CHARACTERS = 2000
_LABEL_LENGTH = 50
_PATHS_LENGTH = 120
# How far into an entry's text to look for its timestamp, and for a repeat of its heading.
_TIMESTAMP_REACH = 60
_TOPIC_REACH = 200
# After one of these, the next line needs no semicolon to set it apart.
_CLAUSE_ENDINGS = (":", "：", ".", "。", ";")

# "## Title"
_HEADING = re.compile(r"#{1,6} +(.*)")
# A line with no words: a code fence, a rule, a table's divider, a comment or a conflict marker.
_MARKUP_ONLY = re.compile(r"`{3,}\w*|~{3,}\w*|[-=*_|: ]{3,}|<!--.*-->|(?:<{7}|>{7})(?: .*)?")
# Assistants write "[`a/b.py`](a/b.py:12)", which says one thing twice.
_DOUBLED_LINK = re.compile(r"\[(`?([^\[\]`]{1,200})`?)\]\([^()\s]{0,200}\2[^()\s]{0,20}\)")
# The "2. " of "2. Storage".
_LEADING_NUMBER = re.compile(r"^\d{1,2}[.)] +")
# "[2025-03-01 14:05:00] - ", or the template's "[YYYY-MM-DD HH:MM:SS] - ".
_TIMESTAMP = re.compile(r"\[(?:\d{4}-\d\d-\d\d|YYYY-MM-DD)(?: [\dHMS:]{5,8})?\] - ")
# "- **Decision:** use Postgres", or the section "## Decision" of a longer record.
_RULING = re.compile(
    r"^(?:[-*+] +)?\**(?:decision|决策|决定|決定)\**[:：].+\n?"
    r"|(?<=\n)#{2,} decision(?: outcome)?[ \t]*\n(?:(?!#).*\n?)*+",
    re.IGNORECASE | re.MULTILINE,
)


class Line(NamedTuple):
    """One bullet of the brief. Its text may be cut, but its prefix and suffix never are."""

    text: str
    prefix: str = ""
    suffix: str = ""
    # If the text must be cut, the part around these words is kept.
    keywords: tuple[str, ...] = ()
    # The ids of the entries that it shows.
    ids: tuple[str, ...] = ()

    def render(self, length: int) -> str:
        """Return the bullet, with its text cut to `length` characters."""
        matches = []
        if self.keywords and len(self.text) > length:
            matches = excerpts.find_occurrences(self.text, self.keywords)
        return f"- {self.prefix}{excerpts.cut_around(self.text, matches, length)}{self.suffix}"


def word_entry(entry: Entry, *labels: str, keywords: tuple[str, ...] = ()) -> Line:
    """Return a line such as "(label, label) The entry's text [id date]". Skip empty labels."""
    if keywords and len(entry.content) > MAX_READ_CHARACTERS:
        matches = excerpts.find_occurrences(entry.content, keywords)
        entry = entry._replace(
            content=excerpts.cut_around(entry.content, matches, _EXCERPT_CHARACTERS)
        )
    reference = entry.id
    if entry.stamp:
        reference += f" {entry.stamp.moment.date()}"
    prefix = format_prefix(["private" if entry.private else "", *labels])
    if entry.paths:
        prefix += format_prefix([f"for {', '.join(entry.paths)}"], _PATHS_LENGTH)
    return Line(flatten_entry(entry), prefix, f" [{reference}]", keywords, (entry.id,))


def format_prefix(labels: Iterable[str], length: int = _LABEL_LENGTH) -> str:
    """Return "(label, label) " with each label cut to `length`, or nothing if all are empty."""
    if joined := join_labels(labels, length):
        return f"({joined}) "
    return ""


def join_labels(labels: Iterable[str], length: int) -> str:
    """Join the labels that are not empty with commas, each on one line and cut to `length`."""
    return ", ".join(clip(collapse_spaces(label), length) for label in labels if label)


def collapse_spaces(text: str) -> str:
    """Replace each run of white space, line breaks included, with one space."""
    return " ".join(text.split())


def flatten_entry(entry: Entry) -> str:
    """Return an entry's title and content as one line, with what matters most at the front."""
    content = entry.content[:MAX_READ_CHARACTERS]
    if entry.label.startswith("|") and content.startswith("|"):
        content = _put_main_cell_first(entry, content)
    elif entry.kind == "decision" and content.startswith("#"):
        content = _put_ruling_first(content)
    elif entry.title and content.lstrip("# ") == entry.title:
        content = groups.stated_focus(entry.title) or content
    text = flatten(content)
    if not entry.has_bookkeeping:
        # The line's suffix gives the date already.
        text = _TIMESTAMP.sub("", text[:_TIMESTAMP_REACH], 1) + text[_TIMESTAMP_REACH:]
    if entry.title and entry.title not in entry.content[:MAX_READ_CHARACTERS]:
        return f"{flatten(entry.title)}: {text}".removesuffix(": ")
    return text


def _put_main_cell_first(entry: Entry, row: str) -> str:
    """Reorder the cells of a table's row, and drop a date that the line's suffix will give."""
    columns = tables.columns_of(entry.label)
    cells: list[str] = []
    for column, cell in enumerate(tables.cells_of(row)):
        if column == columns.main:
            cells.insert(0, cell)
        elif column != columns.date or not entry.stamp:
            cells.append(cell)
    return " | ".join(cell for cell in cells if cell)


def _put_ruling_first(content: str) -> str:
    """Move a "Decision:" line up to the heading, so that it is not cut off behind its context."""
    ruling = _RULING.search(content)
    if not ruling:
        return content
    heading, _, body = content.replace(ruling[0], "", 1).partition("\n")
    return f"{heading}\n{ruling[0]}\n{body}"


def flatten(markdown: str) -> str:
    """Join Markdown into one line, with semicolons between its list items and headings."""
    text = ""
    for line in markdown.split("\n"):
        line = line.strip()
        separator = " "
        if heading := _HEADING.fullmatch(line):
            line = _word_heading(heading[1])
            separator = "; "
        elif _MARKUP_ONLY.fullmatch(line) or _is_supersedes_link(line):
            continue
        elif marker := ticks.MARKER.match(line):
            line = line[marker.end() :]
            separator = "; "
        if not line:
            continue
        if not text or text.rstrip("*").endswith(_CLAUSE_ENDINGS):
            separator = " "
        text += separator + line
    return _DOUBLED_LINK.sub(r"\1", collapse_spaces(text))


def _word_heading(heading: str) -> str:
    """Return a heading as "Title:", or nothing if it only says "Decision" or gives a date."""
    title = groups.without_date(heading).strip(" *:")
    if not title or vocabulary.decision_heading(title) == "bare":
        return ""
    return f"{title}:"


def _is_supersedes_link(line: str) -> bool:
    link = link_items.read(line)
    return link is not None and link.relation == SUPERSEDES


def find_topic(entry: Entry) -> str:
    """Return the label or heading above an entry, unless the entry's own text repeats it."""
    title = entry.label
    # The label of a table's row is the table's header, and that of front matter is its fence.
    if not title or title.startswith(("|", "---")):
        title = nearest_heading(entry)
    if title in entry.content[:_TOPIC_REACH]:
        return ""
    return _LEADING_NUMBER.sub("", groups.without_date(title).strip(" *:："))


def nearest_heading(entry: Entry) -> str:
    """Return the last heading of an entry's section: "Billing" for "Next steps > Billing"."""
    return entry.section.rpartition(" > ")[2]
