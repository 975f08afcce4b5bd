"""Change entries where they stand, whoever wrote them.

People write entries in many ways, and a small change to Markdown can alter how its neighbours are
read. So no edit is trusted. `forms` offers candidates for an entry's new lines, the closest to the
old ones first. Each is written in turn and the document is parsed again, until the entry says what
was asked, and every other id and heading is as it was. If none passes, nothing is written.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.markdown import forms, front_matter, items, page_body
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry, default_status
from memory_bank.markdown.forms import without_blank_end
from memory_bank.markdown.pieces import Piece
from memory_bank.markdown.revision import Revision

# How much of an entry's text an error message quotes.
_QUOTED_LENGTH = 40
_DOES_NOT_READ_BACK = "would not read back after that change"


@dataclass(slots=True)
class _Edit:
    """The revision of one entry, while candidates for its new lines are being tried."""

    entry: Entry
    revision: Revision
    piece: Piece
    untried: Iterator[list[str]]
    new_lines: list[str] = field(default_factory=list)


def adopt(document: Document, entry: Entry) -> tuple[Document, Entry]:
    """Write a hand-written entry's id down, so that it lasts when the entry is changed or moved."""
    if entry.has_written_id:
        return document, entry
    return _apply(document, entry, Revision(fields={"id": entry.id}))


def revise(document: Document, entry: Entry, revision: Revision) -> tuple[Document, Entry]:
    """Change one entry. Return the new document, and the entry as it reads there."""
    document, entry = adopt(document, entry)
    return _apply(document, entry, revision)


def revise_together(document: Document, revisions: Mapping[Entry, Revision]) -> Document | None:
    """Change many entries with only a few parses.

    Return None if that does not work out, as when one edit disturbs another.
    """
    edits = []
    for entry, revision in revisions.items():
        piece = get_editable_piece(document, entry)
        candidates = _list_candidates(document, entry, piece, revision)
        edits.append(_Edit(entry, revision, piece, candidates))
    edits.sort(key=lambda edit: edit.piece.line)
    if any(upper.piece.end > lower.piece.line for upper, lower in pairwise(edits)):
        return None  # A task and its sub-task share lines.
    adopted_ids = [
        edit.entry.id for edit in edits if not (edit.entry.has_written_id or edit.piece.is_inner)
    ]
    expected_ids = sorted(written_ids(document) + adopted_ids)
    old_spans = [range(edit.piece.line, edit.piece.end) for edit in edits]
    expected_headings = _list_headings_outside(document, old_spans)

    failing = edits
    while True:
        for edit in failing:
            candidate = next(edit.untried, None)
            if candidate is None:
                return None
            edit.new_lines = candidate
        changed = document.with_spans(
            [(edit.piece.line, edit.piece.end, edit.new_lines) for edit in edits]
        )
        new_spans = _find_new_spans(edits)
        failing = _find_failing(changed, edits, new_spans)
        if failing:
            continue
        keeps_ids = written_ids(changed) == expected_ids
        if keeps_ids and _list_headings_outside(changed, new_spans) == expected_headings:
            return changed
        # Something else was damaged, and any of the edits may be the cause.
        failing = edits


def with_next_revision(old: Document, new: Document) -> Document:
    """Return `new`, with its revision number raised if it is a spec whose change did not set it."""
    old_page, new_page = old.page, new.page
    if not (old_page and new_page and new_page.kind == "spec") or old.text == new.text:
        return new
    if old_page.revision is None or old_page.field("revision") != new_page.field("revision"):
        return new
    return with_front_matter(new, {"revision": str(old_page.revision + 1)})


def with_front_matter(document: Document, values: dict[str, str | list[str]]) -> Document:
    """Return the document with some keys of its front matter set. An empty value removes a key."""
    new_lines = front_matter.with_values(document.front.text, values)
    changed = document.with_lines(0, document.line_numbers[0], new_lines)
    problem = document.front.problem or changed.front.problem
    expected = _drop_empty(document.front.values | values)
    if not problem and _drop_empty(changed.front.values) != expected:
        problem = "is laid out in a way that cannot be edited by line"
    if problem:
        raise BankError(
            "unsafe_write", f"The front matter of {document.name} {problem}. Nothing was changed."
        )
    return changed


def front_matter_values(fields: Mapping[str, str]) -> dict[str, str | list[str]]:
    """Convert bookkeeping fields to values for front matter, where tags are a list."""
    values: dict[str, str | list[str]] = dict(fields)
    if tags := fields.get("tags"):
        values["tags"] = tags.split(",")
    return values


def get_editable_piece(document: Document, entry: Entry) -> Piece:
    """Return an entry's piece. Refuse if changing its lines would break something larger."""
    piece = document.piece_of(entry)
    if not piece or entry.is_search_only:
        raise refusal(entry, "is only a heading or front matter")
    for block in piece.blocks:
        if block.is_part and block.type != "paragraph":
            raise refusal(entry, f"is a part of a long {block.type}")
    return piece


def refusal(entry: Entry, why: str) -> BankError:
    """Return the error for an entry that cannot be changed. `why` follows the entry's name."""
    name = clip(entry.title or entry.content, _QUOTED_LENGTH)
    advice = if_offered(
        "Change its lines with write_memory_bank_file and old_text.", "Edit the file itself."
    )
    return BankError(
        "unsafe_write", f'"{name}" in {entry.file} {why}, so nothing was written. {advice}'
    )


def written_ids(document: Document) -> list[str]:
    """Return the ids that are written in a document, sorted, and each as often as it is there.

    A sub-task that is a part of its task's text comes and goes with that text, and is left out.
    """
    ids = []
    # The entries will not do for this, because two identical copies of one count as one there.
    for piece in document.pieces:
        item = (piece.mark or piece.blocks[0]).item
        if item and item.fields and not piece.is_inner:
            ids.append(dict(item.fields)["id"])
    if document.page and document.page.has_written_id:
        ids.append(document.page.id)
    return sorted(ids)


def _apply(document: Document, entry: Entry, revision: Revision) -> tuple[Document, Entry]:
    if entry == document.page:
        return _revise_page(document, entry, revision)
    changed = revise_together(document, {entry: revision})
    if changed and (revised := changed.written(entry.id)):
        return changed, revised
    raise refusal(entry, _DOES_NOT_READ_BACK)


def _list_candidates(
    document: Document, entry: Entry, piece: Piece, revision: Revision
) -> Iterator[list[str]]:
    """Yield the candidates of `forms`, each also with a blank line below if it may need one."""
    revision = _without_known_links(revision, entry)
    # New text may run into the line below where the old did not, as a sentence does into `---`.
    adds_text = revision.content or revision.link
    may_run_on = adds_text and any(document.lines_at(piece.end, piece.end + 1))
    for candidate in forms.list_candidates(document, entry, piece, revision):
        if may_run_on and "" in candidate and piece.blocks[0].type == "item":
            yield [*candidate, ""]  # Prettier wants one below an item that has one inside.
        yield candidate
        if may_run_on:
            yield [*candidate, ""]


def _without_known_links(revision: Revision, entry: Entry) -> Revision:
    new_links = {link: label for link, label in revision.link.items() if link not in entry.links}
    return replace(revision, link=new_links)


def _find_new_spans(edits: list[_Edit]) -> list[range]:
    """Return the lines that each edit's text takes up, once all of them have been written."""
    spans = []
    shift = 0
    for edit in edits:
        start = edit.piece.line + shift
        spans.append(range(start, start + len(without_blank_end(edit.new_lines))))
        shift += len(edit.new_lines) - (edit.piece.end - edit.piece.line)
    return spans


def _find_failing(changed: Document, edits: list[_Edit], spans: list[range]) -> list[_Edit]:
    """Return the edits whose entries do not read back from the changed document."""
    by_id = {entry.id: entry for entry in changed.entries if entry.fields}
    failing = []
    for edit, span in zip(edits, spans, strict=True):
        revised = by_id.get(edit.entry.id)
        if not (
            revised and _fills(changed, revised, span) and _is_as_asked(changed, revised, edit)
        ):
            failing.append(edit)
    return failing


def _fills(document: Document, entry: Entry, span: range) -> bool:
    """Tell whether an entry has neither lost lines to a neighbour nor taken any from one."""
    piece = document.piece_of(entry)
    return piece is not None and piece.line >= span.start and piece.end == span.stop


def _is_as_asked(changed: Document, revised: Entry, edit: _Edit) -> bool:
    revision = edit.revision
    # A new status would have no effect on an entry that a later heading makes history.
    if revision.status and revised.outdated and not changed.file.archived:
        return False
    return (
        _has_asked_status(revised, edit)
        and _has_asked_content(revised, edit)
        and revision.title in (None, revised.title)
        and all(link in revised.links for link in revision.link)
    )


def _has_asked_status(revised: Entry, edit: _Edit) -> bool:
    revision = edit.revision
    is_record_or_row = edit.piece.form == "record" or edit.piece.blocks[0].type == "row"
    if is_record_or_row and revision.content is not None and revision.status is None:
        return True  # The new text may give a status of its own.
    return revision.resolve_status(edit.entry) in ("", revised.status)


def _has_asked_content(revised: Entry, edit: _Edit) -> bool:
    # A row's content is the whole row, of which the caller may have given only one cell.
    if edit.revision.content is None or edit.piece.blocks[0].type == "row":
        return True
    content = items.clean(edit.revision.content)
    if edit.piece.form == "record":
        # A record's content starts with its heading, which the caller may have left out.
        return revised.content.endswith(content)
    return revised.content == content


def _list_headings_outside(document: Document, spans: Iterable[range]) -> list[tuple[int, str]]:
    """Return the level and title of each heading that is in none of some runs of lines."""
    inside: set[int] = set()
    for span in spans:
        inside.update(span)
    return [
        (section.level, section.title)
        for section in document.sections[1:]
        if document.line_numbers[section.start] not in inside
    ]


def _revise_page(document: Document, entry: Entry, revision: Revision) -> tuple[Document, Entry]:
    """Change an entry that is a whole file, and so has its bookkeeping in the front matter."""
    revision = _without_known_links(revision, entry)
    values = front_matter_values(revision.fields)
    if revision.title is not None:
        values["title"] = revision.title
    if revision.status is not None:
        is_default = revision.status == default_status(entry.kind) and not document.file.archived
        values["status"] = "" if is_default else revision.status

    changed = document
    if values:
        changed = with_front_matter(changed, values)
    if revision.content is not None or revision.link or revision.unlink:
        changed = page_body.revise(changed, revision)
    changed = with_next_revision(document, changed)

    page = changed.page
    if page and (revision.content is None or page.content == items.clean(revision.content)):
        return changed, page
    raise refusal(entry, _DOES_NOT_READ_BACK)


def _drop_empty(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}
