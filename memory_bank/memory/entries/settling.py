"""Make the files say what is read of a repeated id: one line for each entry, with its own id.

`markdown/repeats.py` decides what is read. A write settles an id before it changes an entry that
has it, or else a copy that is left over would take the entry's place again.
"""

from collections.abc import Collection, Iterable

from memory_bank.markdown import edit, move, repeats
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.repeats import Repeat
from memory_bank.markdown.revision import Revision
from memory_bank.storage.draft import Draft

_REASON = "folded duplicates"


def prepare(draft: Draft, entries: Collection[Entry]) -> None:
    """Settle the ids of some entries that are about to change, if other lines have them too."""
    ids = {entry.id for entry in entries if entry.has_written_id}
    shared_ids = {repeat.shared_id for repeat in draft.repeats if repeat.entry.id in ids}
    for name in {entry.file for entry in entries if entry.has_written_id}:
        remove_identical_copies(draft, name, ids | shared_ids)
    settle(draft, [repeat for repeat in draft.repeats if repeat.shared_id in shared_ids])


def remove_identical_copies(draft: Draft, name: str, ids: Collection[str]) -> list[Entry]:
    """Remove the extra times that the entries with these ids stand in a file, and return them."""
    copies = [copy for copy in repeats.find_identical_copies(draft.open(name)) if copy.id in ids]
    for copy in copies:
        draft.put(move.remove(draft.open(name), copy), _REASON)
    return copies


def settle(draft: Draft, to_settle: Iterable[Repeat]) -> None:
    """Settle some repeats. One that an earlier step of the draft has settled is passed over."""
    # The original comes last: it can only be revised once no other entry has its id.
    for repeat in sorted(to_settle, key=lambda repeat: not repeat.has_new_id):
        if not repeat.kept.has_written_id:
            continue  # Its file has no id to mend.
        for copy in repeat.stale:
            if draft.privacy.audience(copy.file) == draft.privacy.audience(repeat.kept.file):
                _remove(draft, copy, repeat.kept)
        if repeat.entry != repeat.kept and repeat.kept in draft.open(repeat.kept.file).entries:
            draft.put(_rewrite(draft.open(repeat.kept.file), repeat.kept, repeat.entry), _REASON)


def _remove(draft: Draft, copy: Entry, kept: Entry) -> None:
    document = draft.open(copy.file)
    # A hand-written copy may have been given another id when the bank was read.
    found = (entry for entry in document.entries if entry._replace(id=copy.id) == copy)
    if not (entry := next(found, None)):
        return
    piece = edit.get_editable_piece(document, entry)
    above = document.piece_of(kept) if kept in document.entries else None
    has_nested = move.end_with_nested(document, piece) != piece.end
    if has_nested and above and move.end_with_nested(document, above) == piece.line:
        # Git has put the sub-tasks that both sides share below the last copy.
        draft.put(document.with_lines(piece.line, piece.end, []), _REASON)
    else:
        draft.put(move.remove(document, entry), _REASON)


def _rewrite(document: Document, kept: Entry, wanted: Entry) -> Document:
    fields = {name: value for name, value in wanted.fields if value != kept.field(name)}
    if kept == document.page:
        return edit.with_front_matter(document, edit.front_matter_values(fields))
    if fields.pop("id", ""):
        start = document.text.index(f"id:{kept.id}", document.offset_of(document.entries[kept]))
        document = document.splice(start, start + len(f"id:{kept.id}"), f"id:{wanted.id}")
    # A link within the text comes with the text.
    links = [
        link
        for link in wanted.links
        if link not in kept.links and link.target.removeprefix("./") not in wanted.content
    ]
    content = None if wanted.content == kept.content else wanted.content
    revision = Revision(content, fields=fields, link=dict.fromkeys(links, ""))
    if revision != Revision() and (entry := document.written(wanted.id)):
        document, _ = edit.revise(document, entry, revision)
    return document
