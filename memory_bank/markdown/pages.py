"""Pages: entries that are a whole file, with front matter, a Markdown body and then link items.

Entries with ids, such as an entity's observations, may stand anywhere in a page, and are not part
of its text.
"""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

from memory_bank.markdown import bookkeeping, fences, items, link_items, quoted_markers
from memory_bank.markdown.blocks import Block, join, scan
from memory_bank.markdown.entry import KINDS, Link
from memory_bank.markdown.front_matter import FrontMatter
from memory_bank.markdown.pieces import Piece
from memory_bank.markdown.places import FileFacts

# The keys of the front matter that are bookkeeping, as the comment of a list item is.
FIELDS = (
    "id",
    "kind",
    "key",
    "paths",
    "pinned",
    "confidence",
    "confirmed",
    "agent",
    "session",
    "req",
    "revision",
    "branch",
    "ended",
    "outcome",
    "imported",
)
_EMPTY_COMMENT = "<!-- -->"
LONGEST_SLUG = 40


def is_page(front: FrontMatter, file: FileFacts, pieces: Sequence[Piece]) -> bool:
    """Return whether front matter makes its file one entry, by giving it a kind or an id.

    Note tools and site generators give every file an id, so an id alone counts only in a note.
    """
    if front.word("kind").lower() in KINDS:
        return True
    if not front.word("id"):
        return False
    if front.word("pinned") or front.word("key"):
        return True
    own_pieces = [piece for piece in pieces if piece.form != "bare" and not piece.blocks[0].has_id]
    is_plain = all(piece.form == "prose" and not piece.place.role for piece in own_pieces)
    has_one_topic = len({piece.place.section for piece in own_pieces}) <= 1
    return file.kind == "note" and is_plain and has_one_topic


def title(name: str, front: FrontMatter, blocks: Sequence[Block]) -> str:
    """Return the title in the front matter, or else the first `#` heading or the file's name."""
    headings = (block.title for block in blocks if block.level == 1)
    return front.word("title") or next(headings, PurePosixPath(name).stem)


def read_body(blocks: Sequence[Block]) -> tuple[str, tuple[Link, ...]]:
    """Return a page's text, still escaped, and the links below it."""
    own_blocks = [block for block in blocks if not is_apart(block)]
    links: list[Link] = []
    while own_blocks and (link := link_in(own_blocks[-1])):
        links.insert(0, link)
        own_blocks.pop()
    if len(own_blocks) > 1 and own_blocks[-1].body == fences.CLOSED:
        text, _, _added_closer = join(own_blocks[:-1]).rpartition("\n")
        text = text.rstrip()
    else:
        text = join(own_blocks)
    return quoted_markers.unescape(bookkeeping.without_adopted_ids(text)), tuple(links)


def body(text: str, old: Sequence[str] = ()) -> list[str]:
    """Return the lines to write for a page's text.

    `read_body` gives the text back, whatever it holds and whatever is later added below it.
    A line that has an id in `old`, the page's lines until now, keeps that id.
    """
    text = quoted_markers.escape(bookkeeping.escape(items.clean(text)))
    if not text:
        return []
    body_lines = bookkeeping.with_adopted_ids(text.split("\n"), old)
    if closer := scan(text)[-1].closer:
        body_lines += [closer, fences.CLOSED]
    return body_lines


def is_apart(block: Block) -> bool:
    """Return whether a block stands in a page without being part of its text.

    A checkbox in the text stays part of it, even once it is ticked and has its id written down.
    """
    return block.is_written or block.body == _EMPTY_COMMENT


def link_in(block: Block) -> Link | None:
    """Return the link, if the block is a link item such as `- depends_on [[7hq2m0cd]]`."""
    if block.type != "item":
        return None
    return link_items.read(block.body)


def file_name(folder: str, page_title: str, entry_id: str) -> str:
    """Return the name for a new page, such as "specs/offline-sync-k3f9x2ab.md".

    The id keeps branches from colliding, and a title such as "CON" from being the whole name.
    """
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", page_title).lower())
    slug = "-".join(words)[:LONGEST_SLUG].strip("-") or "untitled"
    return f"{folder}/{slug}-{entry_id}.md"
