"""Tables that are logs, with one entry in each row."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memory_bank.markdown import bookkeeping, dates, inline, items, lines, ticks, vocabulary
from memory_bank.markdown.blocks import Block
from memory_bank.markdown.entry import TASK_STATUSES, Fields, Link
from memory_bank.markdown.items import Item
from memory_bank.markdown.vocabulary import Role

# The line of column names, and the line of dashes under it.
HEADER_LINES = 2

# A bar that is not escaped.
_CELL_BREAK = re.compile(r"(?<!\\)\|")
_FINAL_BAR = re.compile(r"(?<!\\)\|$")
_DATE_COLUMN = re.compile(
    r"date|time(?:stamp)?|when|datum|fecha|data|дата|日付|日時|日期|时间|날짜"
)
_STATUS_COLUMN = re.compile(vocabulary.STATUS_LABEL)
# "<br>depends_on [[7hq2m0cd]]"
_ROW_LINK = re.compile(r"<br>([\w-]+) \[\[([^\[\]|]+)\]\]")
# "80%" or "~95 %"
_PERCENTAGE = re.compile(r"[*~≈ ]*(\d{1,3}(?:\.\d+)?) ?%[* ]*")
# "Overall project" or "Total", but not "Total cost report".
_SUM = re.compile(
    r"(?:project )?overall(?: .*)?"
    r"|(?:project |grand |sub)?totals?(?: (?:progress|project|completion))?"
    r"|gesamt|insgesamt|итого|всего|总体|总计|整体|合计|全体|合計|전체|합계"
)


class Columns(NamedTuple):
    """A table's plain column names, and the indexes of the columns that have a meaning."""

    names: list[str]
    # The first column, if none is named as a date.
    date: int
    status: int | None
    # The column that says what the row is about.
    main: int


class Table(NamedTuple):
    """A table cut into its rows."""

    header: str
    rows: list[Block]
    # What the column names say that the rows are.
    role: Role | None
    is_dated: bool
    # The rows that only say how far the project or a part of it has come, and so are no tasks.
    summaries: frozenset[Block]

    @property
    def is_checklist(self) -> bool:
        """Return whether every row that is not empty has the status of a task."""
        statuses = (*TASK_STATUSES, "archived")
        return all(row.item and row.item.status in statuses for row in self.rows if not row.filler)


# An unchanged table must give the same row objects, so that the entries made from them are reused.
@lru_cache(maxsize=64)
def parse(block: Block) -> Table:
    """Cut a table into a block for each row."""
    header, _dashes, *row_lines = lines.split(block.body)
    columns = columns_of(header)
    rows = [_parse_row(line, columns) for line in row_lines]
    role = None
    if any(vocabulary.decision_heading(name) for name in columns.names):
        role = Role("decision", "active")
    elif "task" in columns.names and columns.status is not None:
        role = Role("task", "todo")
    is_dated = any(row.is_dated for row in rows)
    names_tasks = bool(role) or any("task" in name for name in columns.names)
    candidates = [] if names_tasks or is_dated else rows
    summaries = frozenset(row for row in candidates if _is_summary(row, columns))
    return Table(header.strip(), rows, role, is_dated, summaries)


def columns_of(header: str) -> Columns:
    """Work out from a table's first line which column holds what."""
    names = [vocabulary.plain(cell) for cell in cells_of(header)]
    date = _find_column(names, _DATE_COLUMN.fullmatch)
    status = _find_column(names, _STATUS_COLUMN.fullmatch)
    main = _find_column(names, lambda name: name == "task" or vocabulary.decision_heading(name))
    if main is None:
        unexplained = (
            index
            for index, name in enumerate(names)
            if index not in (date, status) and name not in ("", "id", "no")
        )
        main = next(unexplained, 0)
    return Columns(names, date or 0, status, main)


def cells_of(row: str, most: int = 0) -> list[str]:
    """Split a row into its cells. With `most`, the last of that many holds all the rest."""
    inside = row.strip().removeprefix("|").removesuffix("|")
    if most == 1:
        return [inside.strip()]
    return [cell.strip() for cell in _CELL_BREAK.split(inside, maxsplit=max(most - 1, 0))]


def as_cell(text: str) -> str:
    """Escape a text so that it stays within one cell."""
    return _CELL_BREAK.sub(r"\\|", bookkeeping.escape(text)).replace("\n", "<br>")


def with_cell(row: str, column: int, text: str) -> str:
    """Return `row` with one cell's text changed, and its padding and the other cells kept."""
    parts = _CELL_BREAK.split(row)
    index = min(column, len(cells_of(row)) - 1)
    if row.lstrip().startswith("|"):
        index += 1
    if old_text := parts[index].strip():
        parts[index] = parts[index].replace(old_text, text, 1)
    else:
        parts[index] = f" {text} "
    return "|".join(parts)


def split_row(row: str) -> tuple[str, list[Link], Fields]:
    """Take the links and the bookkeeping out of a row's last cell, and return all three."""
    comment = bookkeeping.find(row)
    if not comment:
        return row, [], ()
    text = row[: comment.start()].removesuffix(" ")
    links: list[Link] = []
    end = len(text)
    # From the right, as a search from the left would pass every other link again.
    while (start := text.rfind("<br>", 0, end)) >= 0:
        link = _ROW_LINK.fullmatch(inline.unescape(text[start:end]))
        if not link:
            break
        links.append(Link(link[1], link[2]))
        end = start
    links.reverse()
    return text[:end] + row[comment.end() :], links, bookkeeping.fields_of(comment)


def join_row(row: str, links: Sequence[Link], fields: Fields) -> str:
    """Put links and bookkeeping at the end of a row's last cell. This undoes `split_row`."""
    # A link here has no label, because the bar before one would start a new cell.
    written_links = "".join(f"<br>{link.relation} [[{link.target}]]" for link in links)
    end = len(_FINAL_BAR.sub("", row.rstrip()).rstrip())
    return f"{row[:end]}{written_links} {bookkeeping.render(fields)}{row[end:]}"


def _find_column(names: list[str], matches: Callable[[str], object]) -> int | None:
    return next((index for index, name in enumerate(names) if matches(name)), None)


def _parse_row(line: str, columns: Columns) -> Block:
    row, links, fields = split_row(line.strip())
    # By index, because a row may have fewer cells than the table has columns.
    cells = dict(enumerate(cells_of(row)))
    dated = dates.split_leading_date(cells.get(columns.date, ""))
    status = ""
    if fields:
        status = items.head_of(cells.get(columns.main, ""), listed=False).status
    has_word = bool(status)
    if not status and columns.status is not None:
        status = _read_status_cell(cells.get(columns.status, ""))
    item = Item(
        row,
        status,
        dated=bool(dated),
        stamp=dated.stamp if dated else None,
        links=tuple(links),
        fields=fields,
        has_word=has_word,
    )
    return Block("row", line, lines=1, item=item, filler=not any(cells.values()))


def _is_summary(row: Block, columns: Columns) -> bool:
    """Say whether a row gives the percentage of the whole, or of a part that is under way."""
    assert row.item
    if row.has_id or "%" not in row.text:
        return False
    cells = dict(enumerate(cells_of(row.item.content)))
    shares = [float(found[1]) for found in map(_PERCENTAGE.fullmatch, cells.values()) if found]
    if not shares:
        return False
    if _SUM.fullmatch(vocabulary.plain(cells.get(columns.main, ""))):
        return True
    return row.item.status not in ("done", "dropped") and all(0 < share < 100 for share in shares)


def _read_status_cell(cell: str) -> str:
    """Return the status that a cell such as "[x]", "In progress" or "Shipped ✅" gives."""
    return (
        items.parse(f"- {cell}", listed=True).status
        or vocabulary.leading_status(cell)
        or ticks.closing_status(cell)
    )
