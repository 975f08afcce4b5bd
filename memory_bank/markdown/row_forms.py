"""Offer the ways to write a changed entry that is a table's row, as `forms` does for the others."""

from collections.abc import Iterator

from memory_bank.markdown import bookkeeping, items, properties, tables
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.revision import Revision


def list_candidates(
    document: Document, entry: Entry, old: str, revision: Revision
) -> Iterator[list[str]]:
    """Yield the candidates for a table's row. There are none if it is to have a title."""
    if revision.title:
        return
    row, old_links, _ = tables.split_row(old)
    if revision.content is not None:
        new_row = _with_row_content(row, items.clean(revision.content), entry)
        if new_row is None:
            return
        row = new_row
    links = [link for link in old_links if link not in revision.unlink] + list(revision.link)
    for candidate in _list_rows(document, entry, row, revision):
        yield [tables.join_row(candidate, links, revision.resolve_fields(entry))]


def _with_row_content(row: str, content: str, entry: Entry) -> str | None:
    """Return a row with new content, which is a whole row or else the text of its main cell.

    Return None for a whole row that does not fit the table.
    """
    columns = tables.columns_of(entry.label)
    cell_count = len(tables.cells_of(content))
    has_outer_bars = row.lstrip().startswith("|")
    is_whole_row = content.startswith("|") or (cell_count > 1 and not has_outer_bars)
    if not is_whole_row:
        return tables.with_cell(row, columns.main, tables.as_cell(content))
    if "\n" in content or cell_count != len(columns.names):
        return None
    return bookkeeping.escape(content)


def _list_rows(document: Document, entry: Entry, row: str, revision: Revision) -> Iterator[str]:
    """Yield the rows that might give an entry its status.

    The first has no new word for it, the next says it in the status column, and the last in the
    main cell.
    """
    columns = tables.columns_of(entry.label)
    main_cell = items.head_of(_get_cell(row, columns.main), listed=False)
    status = revision.resolve_status(entry)

    def with_status_word(word: str) -> str:
        return tables.with_cell(row, columns.main, main_cell._replace(status=word).line())

    if revision.status is None:
        yield row
    else:
        plain_row = with_status_word("") if main_cell.status else row
        yield plain_row
        column = columns.status
        may_be_spelt = status not in properties.UNSPELT_STATUSES
        if column is not None and may_be_spelt and _holds_only_status(row, column):
            word = _spell_status(document, entry, column, status)
            yield tables.with_cell(plain_row, column, word)
    yield with_status_word(status)


def _spell_status(document: Document, entry: Entry, column: int, status: str) -> str:
    """Return a status as a hand-written row of the same table spells it, such as "✅" or "WIP"."""
    for other in document.entries:
        if other.label == entry.label and other.status == status and not other.has_bookkeeping:
            cell = _get_cell(other.content, column)
            if cell and properties.is_only_status(cell):
                return cell
    return status.capitalize()


def _holds_only_status(row: str, column: int) -> bool:
    return properties.is_only_status(_get_cell(row, column))


def _get_cell(row: str, column: int) -> str:
    cells = tables.cells_of(row)
    return cells[column] if column < len(cells) else ""
