"""Change the text and the links of a page, which is a file that is one entry.

A page's body has its text first. Then comes its *tail*: the link items, and any other entries that
were added to the file. The tail outlasts every change to the text.
"""

from collections.abc import Iterable
from itertools import dropwhile
from typing import NamedTuple

from memory_bank.markdown import pages
from memory_bank.markdown.blocks import Block
from memory_bank.markdown.document import Document
from memory_bank.markdown.forms import without_blank_end
from memory_bank.markdown.revision import Revision


class _BlockLines(NamedTuple):
    block: Block
    # Without their line ends, and with the blank lines that follow the block.
    lines: list[str]


def revise(document: Document, revision: Revision) -> Document:
    """Return the page with the content and the links of a revision."""
    blocks = [
        _BlockLines(block, document.lines_at(line, line + block.lines))
        for block, line in zip(document.blocks, document.line_numbers, strict=False)
    ]
    tail_start = len(blocks)
    while tail_start and _may_be_in_tail(blocks[tail_start - 1].block):
        tail_start -= 1
    text_blocks, tail_blocks = blocks[:tail_start], blocks[tail_start:]

    if revision.content is None:
        text = _join_without_unlinked(text_blocks, revision)
        if text_blocks and text_blocks[-1].block.closer:
            text.append(text_blocks[-1].block.closer)
    else:
        old_text = _join(part for part in text_blocks if not pages.is_apart(part.block))
        text = ["", *pages.body(revision.content, old_text)]
        # Entries that stand within the old text move to the tail.
        entries = [part for part in text_blocks if part.block.has_id and pages.is_apart(part.block)]
        tail_blocks = entries + tail_blocks

    body = without_blank_end(text)
    if tail := _revise_tail(tail_blocks, revision):
        body += ["", *tail]
    return document.with_lines(document.line_numbers[0], document.line_numbers[-1], body)


def _may_be_in_tail(block: Block) -> bool:
    return pages.is_apart(block) or pages.link_in(block) is not None


def _revise_tail(blocks: list[_BlockLines], revision: Revision) -> list[str]:
    """Return the tail's lines. New links go below the last link, or else at the top."""
    links_end = len(blocks)
    while links_end and not pages.link_in(blocks[links_end - 1].block):
        links_end -= 1
    tail = _join_without_unlinked(blocks[:links_end], revision)
    if revision.link:
        tail = [*without_blank_end(tail), *revision.render_links(), ""]
    tail += _join(blocks[links_end:])
    return list(dropwhile(lambda line: not line, without_blank_end(tail)))


def _join_without_unlinked(blocks: Iterable[_BlockLines], revision: Revision) -> list[str]:
    return _join(part for part in blocks if pages.link_in(part.block) not in revision.unlink)


def _join(blocks: Iterable[_BlockLines]) -> list[str]:
    text = []
    for part in blocks:
        text += part.lines
    return text
