"""Cut Markdown into its top-level blocks, parsing again only around what changed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from memory_bank.markdown import bookkeeping, grammar, items, lines, link_items, ticks, vocabulary
from memory_bank.markdown.items import Item

if TYPE_CHECKING:
    from markdown_it.token import Token

BlockType = Literal[
    "blank",
    "heading",
    "item",
    "paragraph",
    "table",
    "row",
    "fence",
    "code",
    "html",
    "rule",
    # One of git's conflict markers.
    "conflict",
    # A line with nothing but bookkeeping, for text that has no line of its own to carry it.
    "mark",
]

_TYPE_OF_TOKEN: dict[str, BlockType] = {
    "heading_open": "heading",
    "item": "item",
    "paragraph_open": "paragraph",
    "table_open": "table",
    "fence": "fence",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
}
# The starts of the HTML blocks that a blank line does not end.
_OPEN_HTML = re.compile(
    r" *<(?:(?P<tag>script|pre|style|textarea)(?=[\s>]|$)"
    r"|(?P<comment>!--)|(?P<instruction>\?)|(?P<cdata>!\[CDATA\[)|(?P<declaration>![a-z]))",
    re.IGNORECASE | re.ASCII,
)
_CLOSING_TAG = re.compile(r"</(?:script|pre|style|textarea)>", re.IGNORECASE | re.ASCII)
_HTML_CLOSERS = {"comment": "-->", "instruction": "?>", "cdata": "]]>", "declaration": ">"}
_CONFLICT_START = "<<<<<<<"
_CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7}|\|{7})(?: .*)?|={7}[ \t]*")
# An indented list item that opens with a checkbox or a symbol.
_NESTED_TASK = re.compile(r"\n[ \t]+(?:(?:[-*+]|\d{1,9}[.)])\s*)?(?:\\?\[.{0,4}\]|[^\x00-\x7f\w])")
_DEEPEST_TASK = 8
_WIDEST_INDENT = 99
# Where a block starts can depend on the next two lines (a table's head), so on up to two blocks.
_LOOKAHEAD = 2


@dataclass(slots=True, eq=False)
class Block:
    """A heading, list item, paragraph, fence or the like.

    A block has no position, so the same object serves every version of a file that holds it.
    """

    type: BlockType
    # The exact text, with the blank lines that follow.
    text: str
    # How many lines that is.
    lines: int
    # A heading's level and title.
    level: int = 0
    title: str = ""
    # The line that would end a fence or comment which runs to the end of the file.
    closer: str = ""
    # What a list item, paragraph, row or mark says.
    item: Item | None = None
    # A list item cut up, if there are tasks or entries nested in it.
    parts: Sequence[Block] = ()
    # The tasks nested in a saved task, each with its line in the block. They stay in its text too,
    # since nothing tells those that were saved with it from those that were typed later.
    sub_tasks: Sequence[tuple[Block, int]] = ()
    # It holds nothing that a person wrote: a rule, a placeholder bullet or a template's sentence.
    filler: bool = False
    # It is some lines of a block that is too long to be one entry.
    is_part: bool = False
    # A tool wrote it, so it is an entry whatever stands around it.
    is_written: bool = False

    @property
    def body(self) -> str:
        """Return the text with LF line ends and no blank lines after it.

        An open fence is closed here, so that its entry stays the same once an append has closed it
        in the file.
        """
        if self.closer:
            return f"{lines.trimmed(self.text)}\n{self.closer}"
        return lines.to_lf(self.text).rstrip(lines.BLANK)

    @property
    def has_gap(self) -> bool:
        """Return whether a blank line follows the block."""
        return lines.end_of_text(self.text) < len(self.text)

    @property
    def has_id(self) -> bool:
        """Return whether the block has a bookkeeping comment, which always holds an id."""
        return bool(self.item and self.item.fields)

    @property
    def is_dated(self) -> bool:
        """Return whether the block opens with something shaped like a date."""
        return bool(self.item and self.item.dated)


def scan(text: str, previous: Sequence[Block] = ()) -> list[Block]:
    """Cut `text` into blocks, which together hold all of it.

    `previous` are the blocks of an earlier version. Those at either end that are unchanged are
    used again.
    """
    # Conflict markers pair up across blocks, so they cannot be judged from a part of the text.
    has_conflict = _CONFLICT_START in text or "conflict" in [block.type for block in previous]
    if not previous or has_conflict:
        return _parse(text)

    head, start = _find_unchanged_head(text, previous)
    # The first block never counts as tail: it may be blank lines, which stand only at the top.
    tail, end = _find_unchanged_tail(text, start, previous[max(len(head), 1) :])
    overlap = sum(len(block.text) for block in tail[:_LOOKAHEAD])
    middle = []
    offset = start
    for block in _parse(text[start : end + overlap]):
        if offset >= end:
            break
        middle.append(block)
        offset += len(block.text)
    # The tail holds only if a block still starts there, as none does after a newly opened fence.
    if offset == end:
        return [*head, *middle, *tail]
    return [*head, *_parse(text[start:])]


def flatten(blocks: Sequence[Block], line: int = 0) -> Iterator[tuple[Block, int]]:
    """Yield each block with its line number, giving the parts of a list item that is cut up."""
    for block in blocks:
        for part in block.parts or (block,):
            yield part, line
            line += part.lines


def join(blocks: Sequence[Block]) -> str:
    """Return the text of a run of blocks, with LF line ends and no blank lines round it."""
    if not blocks:
        return ""
    if len(blocks) == 1:
        return blocks[0].body.lstrip("\n")
    above = lines.to_lf("".join(block.text for block in blocks[:-1]))
    return (above + blocks[-1].body).lstrip("\n")


def _find_unchanged_head(text: str, previous: Sequence[Block]) -> tuple[list[Block], int]:
    """Return the blocks at the top that no later change can affect, and the offset after them."""
    head = []
    offset = 0
    for block in previous:
        if not text.startswith(block.text, offset):
            break
        head.append(block)
        offset += len(block.text)
    offset -= sum(len(block.text) for block in head[-_LOOKAHEAD:])
    return head[:-_LOOKAHEAD], offset


def _find_unchanged_tail(
    text: str, start: int, previous: Sequence[Block]
) -> tuple[list[Block], int]:
    """Return the blocks that `text[start:]` still ends with, and the offset of the first."""
    tail = []
    offset = len(text)
    for block in reversed(previous):
        if not text.endswith(block.text, start, offset):
            break
        tail.append(block)
        offset -= len(block.text)
    tail.reverse()
    return tail, offset


def _parse(text: str, depth: int = 0) -> list[Block]:
    """Cut a text into blocks. `depth` counts the list items that the text is nested in."""
    exact_lines = lines.split(text)
    source, conflict_lines = _mask_conflicts(lines.to_lf(text))
    tokens = grammar.get_parser().parse(source.removesuffix("\n") + "\n")
    # The line where each top-level block starts, and the index of its first token.
    starts = {
        token.map[0]: index for index, token in enumerate(tokens) if token.level == 0 and token.map
    }
    edges = [*starts, len(exact_lines)]

    blocks = []
    if blank_lines := edges[0]:
        blocks.append(Block("blank", "".join(exact_lines[:blank_lines]), blank_lines, filler=True))
    for start, end in pairwise(edges):
        token = tokens[starts[start]]
        block_type = "conflict" if start in conflict_lines else _TYPE_OF_TOKEN[token.type]
        block = Block(block_type, "".join(exact_lines[start:end]), end - start)
        if block_type == "item":
            block = _with_nested(_with_item(block), depth)
        elif block_type == "heading":
            block.level = int(token.tag.removeprefix("h"))
            block.title = tokens[starts[start] + 1].content
        elif block_type in ("html", "paragraph") and (mark := _parse_mark(block)):
            block = Block("mark", block.text, block.lines, item=mark)
        elif block_type == "paragraph":
            block = _with_item(block)
        elif block_type in ("fence", "html"):
            if end == len(exact_lines):
                block.closer = _find_missing_closer(token)
            block.filler = block_type == "html" and vocabulary.is_boilerplate(block.body)
        elif block_type in ("rule", "conflict"):
            block.filler = True
        blocks.append(block)
    if "\n<!--" in source:
        return _rejoin_comments(blocks)
    return blocks


def _rejoin_comments(blocks: list[Block]) -> list[Block]:
    """Give a comment back to its paragraph, if wrapping has made it a block of its own."""
    joined: list[Block] = []
    for block, below in pairwise([*blocks, None]):
        assert block
        if joined and _has_lost_comment(joined[-1], block, below):
            above = joined.pop()
            block = Block("paragraph", above.text + block.text, above.lines + block.lines)
            mark = _parse_mark(block)
            block = replace(block, type="mark", item=mark) if mark else _with_item(block)
        joined.append(block)
    return joined


def _has_lost_comment(above: Block, block: Block, below: Block | None) -> bool:
    if above.type != "paragraph" or not above.item or above.has_id:
        return False
    if block.type not in ("mark", "html") or not bookkeeping.COMMENT.match(block.text):
        return False
    if above.item.has_word and not above.item.content:
        return True
    # After a blank line, a mark is for the prose below it, if there is any.
    is_above_prose = below and not (below.is_dated or below.level or link_items.read(below.body))
    return above.is_dated and not (above.has_gap and block.type == "mark" and is_above_prose)


def _with_item(block: Block) -> Block:
    """Return a list item or a paragraph with what it says filled in."""
    item = items.parse(block.body, listed=block.type == "item")
    return Block(
        block.type,
        block.text,
        block.lines,
        item=item,
        filler=not item.fields and vocabulary.is_boilerplate(item.content),
        is_written=item.is_from_tool,
    )


def _parse_mark(block: Block) -> Item | None:
    """Return the block's bookkeeping, if the block holds nothing else."""
    if "<!--" not in block.text:
        return None
    item = items.parse(block.body.strip(), listed=False)
    if not item.fields or item.content or item.title or item.dated or item.links:
        return None
    return item


def _with_nested(block: Block, depth: int) -> Block:
    """Return a list item with the tasks and entries that are nested in it filled in."""
    if block.lines == 1 or depth >= _DEEPEST_TASK or ticks.find_quote(block.text):
        return block
    _, _, other_lines = block.body.partition("\n")
    if "<!--" not in other_lines and not _NESTED_TASK.search(block.body):
        return block
    text_lines = lines.split(lines.to_lf(block.text))
    # A comment among these lines is the item's own.
    head_end = 1 + items.count_wrapped(block.body.split("\n"))
    below = text_lines[head_end:]
    assert block.item
    # Any other item that is dated, or that a tool wrote, keeps its checklist as text.
    may_have_tasks = not (block.is_dated or block.is_written) or _is_task(block.item)
    has_tasks = may_have_tasks and _NESTED_TASK.search("\n" + "".join(below))
    if not has_tasks and not bookkeeping.COMMENT.search("".join(below)):
        return block

    children = _parse_nested(below, depth)
    if has_tasks and block.is_dated:
        nested = [(part, line) for part, line in flatten(children, head_end) if _is_entry(part)]
        if not any(part.is_written for part, _ in nested):
            content = bookkeeping.without_adopted_ids(block.item.content)
            return replace(block, item=block.item._replace(content=content), sub_tasks=nested)
    own_lines = head_end
    for index, child in enumerate(children):
        is_task = has_tasks and not block.is_dated and (_is_entry(child) or child.parts)
        if child.type == "item" and (child.has_id or is_task):
            parent = _with_item(Block("item", "".join(text_lines[:own_lines]), own_lines))
            return replace(block, parts=[parent, *(part for part, _ in flatten(children[index:]))])
        own_lines += child.lines
    return block


def _is_task(item: Item) -> bool:
    return item.mark == "box" or dict(item.fields).get("kind") in ("task", "plan")


def _is_entry(block: Block) -> bool:
    """Return whether a nested block is a list item with a tick or an id."""
    if block.type != "item" or not block.item:
        return False
    return block.has_id or block.item.mark in ("box", "symbol")


def _parse_nested(indented: list[str], depth: int) -> list[Block]:
    """Cut the lines below a list item's first into blocks, among which a heading is only text."""
    widths = (lines.indent_width(line) for line in indented if line.strip(lines.BLANK))
    # An unindented line only continues a paragraph, and says nothing of how deep the rest is.
    width = min(width or _WIDEST_INDENT for width in widths)
    children = _parse("".join(lines.dedent(line, width) for line in indented), depth + 1)
    for index, child in enumerate(children):
        if child.type == "heading":
            children[index] = Block("paragraph", child.text, child.lines)
    return children


def _find_missing_closer(token: Token) -> str:
    """Return the line that a fence or HTML block lacks at its end, or "" if it is closed."""
    assert token.map
    if token.type == "fence":
        start, end = token.map
        # A closed fence has two lines besides its content.
        is_closed = end - start == token.content.count("\n") + 2
        if is_closed:
            return ""
        return token.markup
    opener = _OPEN_HTML.match(token.content)
    if not opener:
        return ""
    if opener["tag"]:
        if _CLOSING_TAG.search(token.content):
            return ""
        return f"</{opener['tag']}>"
    assert opener.lastgroup
    closer = _HTML_CLOSERS[opener.lastgroup]
    if closer in token.content:
        return ""
    return closer


def _mask_conflicts(source: str) -> tuple[str, set[int]]:
    """Turn conflict markers into rules, and return the new text and the numbers of those lines.

    Otherwise `=======` would make a heading of the line above it.
    """
    if _CONFLICT_START not in source:
        return source, set()
    masked = source.split("\n")
    marker_lines = set()
    in_conflict = False
    for number, line in enumerate(masked):
        if (in_conflict or line.startswith("<")) and _CONFLICT_MARKER.fullmatch(line):
            in_conflict = not line.startswith(">")
            masked[number] = "***"
            marker_lines.add(number)
    return "\n".join(masked), marker_lines
