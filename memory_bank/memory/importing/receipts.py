"""Receipts: the files that say what each import brought, so that nothing comes in twice.

A receipt is written along with the pages. So git takes it to teammates, undoing the import removes
it, and it outlasts an entry that the user deletes. It holds only hashes, in the sort of comment
that is no entry, so that no search or brief shows them.
"""

import re
from collections.abc import Iterable, Iterator

from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import digest

_ROW = re.compile(r"<!--\s+hint:\s+imported([\w\s]+)-->")
_HASHES_IN_A_ROW = 7
# Few enough for `doctor` not to call the file oversized.
_ROWS_IN_A_FILE = 700


def make_hash(*parts: str) -> str:
    """Return what stands in a receipt for one thing that came in."""
    return digest(*parts)


def read_all(documents: Iterable[Document]) -> set[str]:
    """Return the hashes of every receipt, wherever it has been moved."""
    hashes: set[str] = set()
    for document in documents:
        # Imported text is always in a page, so none can pass for a receipt.
        if not document.is_page:
            for row in _ROW.finditer(document.text):
                hashes.update(row[1].split())
    return hashes


def render(hashes: Iterable[str], program: str) -> Iterator[str]:
    """Yield the text of a receipt, or of several if one would be too long."""
    explanation = (
        f"<!-- hint: These hashes stand for what was imported from {program}. -->\n"
        "<!-- hint: While they are here, `memory-bank import` will not bring that again. -->\n\n"
    )
    groups = _cut(sorted(hashes), _HASHES_IN_A_ROW)
    rows = [f"<!-- hint: imported {' '.join(group)} -->\n" for group in groups]
    for part in _cut(rows, _ROWS_IN_A_FILE):
        yield explanation + "".join(part)


def _cut(texts: list[str], size: int) -> Iterator[list[str]]:
    return (texts[start : start + size] for start in range(0, len(texts), size))
