"""Describe an entry as the page shows it, in a list or by itself."""

import re
from bisect import bisect_left
from functools import cache
from html import escape
from operator import attrgetter

from memory_bank.git.authors import Authors
from memory_bank.markdown import tables
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.outline import PATH_SEPARATOR
from memory_bank.markdown.pieces import Piece
from memory_bank.memory.entries.catalog import HasText, short_label
from memory_bank.memory.results import StoredEntry
from memory_bank.memory.scope import Scope
from memory_bank.search import excerpts
from memory_bank.server.viewer.render import Setting, render, render_line, strip_markup
from memory_bank.tools.replies import Reply

# The name that `ui` records on what it saves, unless it is given another.
DEFAULT_AGENT = "viewer"
CARD_CHARACTERS = 400

_LABEL_CHARACTERS = 80
# How many entries above a sub-task its parent is looked for.
_MOST_SIBLINGS = 200
# The asterisks in `**options` and in src/**/*.py are no mark of bold.
_CODE_OR_BOLD = re.compile(r"`[^`]*`?|(?<!/)\*\*(?!/)")


class Cards:
    """Describes the entries of one version of a bank."""

    def __init__(self, scope: Scope) -> None:
        self.catalog = scope.catalog()
        self.zone = scope.zone()
        self._author_of_line = cache(Authors(scope.bank.folder).of_line)

    def of_entry(self, entry: Entry, length: int = CARD_CHARACTERS) -> Reply:
        """Describe one of the catalog's entries, with at most `length` characters of its text."""
        stored = StoredEntry.of(entry, self.zone, self.catalog.line(entry))
        return self.of_stored(stored, excerpts.cut_around(entry.content, (), length))

    def of_stored(self, stored: StoredEntry, excerpt: str) -> Reply:
        """Describe an entry or a passage that an operation returned, with a part of its text."""
        entry = self.find(stored)
        if excerpt != stored.content:
            excerpt = close_markup(excerpt)
        return {
            "id": stored.id,
            "kind": stored.kind,
            "status": stored.status,
            "outdated": stored.outdated,
            "pinned": stored.pinned,
            "private": stored.private,
            "tags": stored.tags,
            "label": make_label(stored),
            # A hand-written entry's title is part of its text.
            "title": "" if stored.title in excerpt.partition("\n")[0] else stored.title,
            "html": self._render(excerpt, entry),
            "collection": stored.collection,
            "file": stored.file,
            "line": stored.line,
            "page": stored.page,
            "headings": [strip_markup(step) for step in stored.section.split(PATH_SEPARATOR)],
            "parent": self._find_parent(entry) if entry else None,
            "time": stored.iso_time,
            "author": self.find_author(entry) if entry else "",
        }

    def word_doubt(self, evidence: str) -> str:
        """Return a doubt as HTML, with a link to each entry that it cites."""
        if not evidence:
            return ""
        return render_line(f"To check: {evidence}", Setting(self.catalog, is_ours=True))

    def find(self, stored: StoredEntry) -> Entry | None:
        """Return the catalog's entry for one that an operation returned. A passage has none."""
        copies = [] if stored.collection else self.catalog.with_id(stored.id)
        return copies[0] if copies else None

    def find_author(self, entry: Entry) -> str:
        """Return the assistant or token that saved an entry, or else the person whom git names."""
        agent = entry.field("agent")
        if agent not in ("", DEFAULT_AGENT):
            return agent
        document = self.catalog.documents[entry.file]
        return self._author_of_line(document.find_line(entry)) or agent

    def _render(self, text: str, entry: Entry | None) -> str:
        if not entry:
            return render(text, Setting(self.catalog))
        setting = Setting(self.catalog, entry.file)
        if entry.label.count("|") and "|" in text and "\n" not in text:
            return _render_row(entry.label, text, setting)
        return render(text, setting)

    def _find_parent(self, entry: Entry) -> Reply | None:
        """Return the task or plan that an entry is part of, or else the line above its list."""
        parents = [
            found
            for link in entry.links
            if link.relation == "part_of"
            for found in self.catalog.candidates(link.target, entry.file)
        ]
        parent = parents[0] if parents else self._find_outer_item(entry)
        if parent:
            return {"id": parent.id, "label": make_label(parent)}
        # A row's label is its table's header, and a page's is its front matter.
        if entry.label and "|" not in entry.label and "\n" not in entry.label:
            return {"label": strip_markup(close_markup(entry.label))}
        return None

    def _find_outer_item(self, entry: Entry) -> Entry | None:
        document = self.catalog.documents[entry.file]
        piece = document.piece_of(entry) if entry in document.entries else None
        if not piece or piece.form != "item":
            return None
        indent = _measure_indent(document, piece)
        index = bisect_left(document.pieces, piece.line, key=attrgetter("line"))
        for above in reversed(document.pieces[max(index - _MOST_SIBLINGS, 0) : index]):
            if not indent or above.form != "item" or above.place.section != piece.place.section:
                break
            if _measure_indent(document, above) < indent:
                return self._find_at(document, above.line)
        return None

    def _find_at(self, document: Document, line: int) -> Entry | None:
        ids = document.recall(
            "ids by line", lambda: {start: entry.id for entry, start in document.entries.items()}
        )
        return next(iter(self.catalog.with_id(ids.get(line, ""))), None)


def make_label(entry: HasText) -> str:
    """Return a few plain words to call an entry by."""
    label = short_label(entry, _LABEL_CHARACTERS)
    return strip_markup(label) or label


def _measure_indent(document: Document, piece: Piece) -> int:
    text = "".join(document.lines_at(piece.line, piece.line + 1)).expandtabs(4)
    return len(text) - len(text.lstrip(" "))


def close_markup(excerpt: str) -> str:
    """Drop a mark of bold or of code whose partner was cut off, which would show as it is."""
    if "```" in excerpt:
        return excerpt
    marks = list(_CODE_OR_BOLD.finditer(excerpt))
    bold = [mark for mark in marks if mark[0] == "**"]
    if len(bold) % 2:
        excerpt = excerpt[: bold[-1].start()] + excerpt[bold[-1].end() :]
    if excerpt.count("`") % 2:
        before, _, after = excerpt.rpartition("`")
        excerpt = before + after
    return excerpt


def _render_row(header: str, row: str, setting: Setting) -> str:
    """Return a table's row as a list of its cells, each with the name of its column."""
    names = tables.cells_of(header)
    cells = zip(names, tables.cells_of(row, len(names)), strict=False)
    pairs = [
        f"<dt>{escape(strip_markup(name))}</dt><dd>{render_line(cell, setting)}</dd>"
        for name, cell in cells
        if cell
    ]
    return f"<dl>{''.join(pairs)}</dl>"
