"""Tables that are logs: one entry a row."""

import re
from functools import lru_cache
from typing import NamedTuple

from memory_bank.markdown import dates, items, lines, vocabulary
from memory_bank.markdown.blocks import Block
from memory_bank.markdown.items import Item
from memory_bank.markdown.vocabulary import Role

_CELL_BREAK = re.compile(r"(?<!\\)\|")
_DATE_COLUMN = re.compile(r"date|time(?:stamp)?|when|datum|fecha|data|дата|日付|日時|日期|时间|날짜")


class Table(NamedTuple):
    header: str
    rows: list[Block]
    # What the columns say that the rows are.
    role: Role | None
    is_dated: bool


# Keyed by the block itself, so an unchanged table gives the same row objects and its entries are reused.
@lru_cache(maxsize=64)
def read(block: Block) -> Table:
    header, _, *rows = lines.split(block.body)
    columns = [vocabulary.plain(cell) for cell in _cells(header)]
    date_at = next((at for at, name in enumerate(columns) if _DATE_COLUMN.fullmatch(name)), 0)
    status_at = columns.index("status") if "status" in columns else None
    parsed = [_row(row, date_at, status_at) for row in rows]
    role = None
    if any(vocabulary.decision_heading(name) for name in columns):
        role = Role("decision", "active")
    elif "task" in columns and status_at is not None:
        role = Role("task", "todo")
    return Table(header.strip(), parsed, role, any(row.is_dated for row in parsed))


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in _CELL_BREAK.split(row.strip().removeprefix("|").removesuffix("|"))]


def _row(text: str, date_at: int, status_at: int | None) -> Block:
    cells = dict(enumerate(_cells(text)))
    dated = dates.leading(cells.get(date_at, ""))
    said = "" if status_at is None else cells.get(status_at, "")
    status = items.parse(f"- {said}", listed=True).status or vocabulary.status(said) or items.closing_status(said)
    item = Item(text.strip(), status, dated=bool(dated), stamp=dated.stamp if dated else None)
    return Block("row", text, 1, item=item, filler=not any(cells.values()))
