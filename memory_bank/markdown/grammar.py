"""The markdown-it parser, with some rules of ours that bend it toward how banks are written."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from memory_bank.markdown import (
    bookkeeping,
    dates,
    fences,
    inline,
    items,
    lines,
    link_items,
    ticks,
    vocabulary,
)
from memory_bank.markdown.entry import is_adopted

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

# "- - -" or "* * *", which is a rule although it starts like a list item.
_RULE = re.compile(r" *([-*])(?:[ \t]*\1){2,}[ \t]*")
_MARKDOWN_ITEM = re.compile(r"(?:[-*+]|\d+[.)])(?:[ \t]|$)")
# "===" or "---" under a heading's title.
_SETEXT_UNDERLINE = re.compile(r" {0,3}(=+|-{3,})[ \t]*")
_LONGEST_UNDERLINED_TITLE = 80
_SHORTEST_WRAPPED_LINE = 60
_MOST_WRAPPED_LINES = 100
# People nest with two spaces even under "1. ", where Markdown asks for three.
_NESTING_INDENT = 2


@cache
def get_parser() -> MarkdownIt:
    """Return the shared parser. It finds blocks only, and gives one token for each list item."""
    # markdown-it is slow to import, so it is loaded on first use.
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table")
    # Quotes can take quadratic time and hold no outline.
    # References would swallow "[2025-04-27]: text".
    parser.disable(["inline", "text_join", "blockquote", "reference"])
    parser.block.ruler.before("table", "item", _item_rule)
    parser.block.ruler.before("code", "pulled_in", _pulled_in_rule)
    parser.block.ruler.at("lheading", _setext_rule)
    parser.block.ruler.before("table", "own_line", _own_line_rule, {"alt": ["paragraph"]})
    # Rule chains are built on first use, which two threads must not do at once.
    parser.parse("a\nb\n")
    return parser


def _item_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take a list item as one block, since nothing in it is outline, however deep it goes."""
    first_line = _get_line(state, start)
    if state.is_code_block(start) or _RULE.fullmatch(first_line):
        return False
    state.parentType = "root"
    if quote := ticks.find_quote(first_line):
        last = _find_end_of_quoted_task(state, start, end, quote)
    elif (marker := ticks.find_marker(first_line)) is not None:
        last = _find_end_of_item(state, start, end, marker)
    else:
        return False
    state.line = last + 1
    state.push("item", "", 0).map = [start, state.line]
    return True


def _find_end_of_item(state: StateBlock, start: int, end: int, marker: str) -> int:
    if start + 1 < end and state.src.startswith("- ", state.bMarks[start + 1]):
        return start  # Nearly every item of a long list, so this is tested first.
    first_line = _get_line(state, start)
    is_empty = marker == first_line
    if is_empty or not marker.endswith((" ", "\t")) or marker.isspace():
        text_column = max(len(marker.rstrip()) + 1, state.sCount[start] + _NESTING_INDENT)
    else:
        text_column = len(marker.expandtabs(lines.TAB_WIDTH))
    has_id = bool(bookkeeping.find(first_line))
    is_in_fence = False

    last = start
    for number in range(start + 1, end):
        if state.isEmpty(number):
            continue
        line = _get_line(state, number)
        follows_blank = number > last + 1
        if state.sCount[number] < text_column and not _is_nested_item(state, number, start):
            # Our entries indent every line, so an unindented one after them is somebody else's.
            is_foreign = has_id and not _continues_code_span(state, number)
            if is_empty or is_foreign or follows_blank or _ends_paragraph(state, number, end):
                break
        elif not is_in_fence:
            # A saved text may have any line in it, but it ends at its links.
            may_be_foreign = not has_id or _follows_link(state, number, start)
            if may_be_foreign and _was_pulled_in(state, number, end):
                if has_id or not _leads_to_saved_id(state, number, end):
                    break
                has_id = True
        has_id = has_id or bool(bookkeeping.find(line))
        is_in_fence ^= bool(fences.FENCE.match(line))
        last = number
    return last


def _continues_code_span(state: StateBlock, number: int) -> bool:
    """Tell whether `code` runs on into a line. Prettier takes the indentation off such a line."""
    above = _get_line(state, number - 1)
    is_open = above.count("`") % 2 and not fences.FENCE.match(above)
    return bool(is_open) and "`" in _get_line(state, number)


def _leads_to_saved_id(state: StateBlock, number: int, end: int) -> bool:
    """Tell whether a line was wrapped out of a saved entry's first, whose comment is to come."""
    for below in range(number, min(number + _MOST_WRAPPED_LINES, end)):
        line = _get_line(state, below)
        if line.strip() and not (state.sCount[below] and inline.continues_paragraph(line)):
            break
        if comment := bookkeeping.find(line):
            return not is_adopted(dict(bookkeeping.fields_of(comment))["id"])
    return False


def _follows_link(state: StateBlock, number: int, start: int) -> bool:
    """Tell whether a line is indented under a link item, as no text of ours is."""
    is_deeper = number - 1 > start and state.sCount[number] > state.sCount[number - 1]
    return is_deeper and link_items.read(_get_line(state, number - 1)) is not None


def _find_end_of_quoted_task(state: StateBlock, start: int, end: int, quote: str) -> int:
    last = start
    for number in range(start + 1, end):
        line = _get_line(state, number)
        if line.rstrip() == quote.rstrip():
            continue
        if not line.startswith(quote + " " * _NESTING_INDENT) or ticks.find_quote(line):
            break
        last = number
    return last


def _was_pulled_in(state: StateBlock, number: int, end: int) -> bool:
    """Tell whether an indented line is one that a formatter has pulled into the item above.

    To Markdown, a line typed straight below a list belongs to its last item, so formatters indent
    it. A time stamp or the label of the next list still means a new start.
    """
    if not number or state.isEmpty(number - 1):
        return False
    text = _get_line(state, number).lstrip()
    dated = dates.split_leading_date(text)
    if dated:
        return bool(dated.is_set_off and dated.stamp and dated.stamp.has_time)
    label = vocabulary.label(text)
    if not label or label.rest or ticks.MARKER.match(text) or not vocabulary.role(label.name):
        return False
    below = state.skipEmptyLines(number + 1)
    is_above_list = below < end and ticks.MARKER.match(_get_line(state, below))
    return bool(is_above_list) and state.sCount[below] < state.sCount[number]


def _pulled_in_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take such a line as the paragraph that it was, even if it is indented as far as code."""
    from markdown_it.rules_block import paragraph

    follows_item = bool(state.tokens) and state.tokens[-1].type == "item"
    if follows_item and state.is_code_block(start) and _was_pulled_in(state, start, end):
        return paragraph(state, start, end, silent)
    return False


def _setext_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Take underlined text as a heading, except that `---` under a sentence is meant as a rule."""
    from markdown_it.rules_block import lheading

    if start + 1 >= end:
        return False
    underline = _SETEXT_UNDERLINE.fullmatch(_get_line(state, start + 1))
    if not underline:
        return False
    title = _get_line(state, start).strip()
    if title.startswith(">") or (underline[1] == "---" and _is_sentence(title)):
        return False
    return lheading(state, start, end, silent)


def _own_line_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """End a paragraph or item at a dated line, a label or a bullet that Markdown does not know."""
    # markdown-it passes `silent` when it only asks whether a line ends the paragraph above.
    if not silent or state.sCount[start]:
        return False
    line = _get_line(state, start)
    if items.opens_with_stamp(line) or _starts_typed_item(line):
        return True
    dated = dates.split_leading_date(line)
    if dated and dated.is_set_off:
        return True
    label = vocabulary.label(line)
    # A sentence may be wrapped just before a word such as "solutions:".
    is_wrapped = line[0].islower() and len(_get_line(state, start - 1)) > _SHORTEST_WRAPPED_LINE
    if not label or is_wrapped:
        return False
    is_bold_line = line.startswith("**") and not label.rest
    return is_bold_line or bool(vocabulary.role(label.name))


def _starts_typed_item(line: str) -> bool:
    marker = ticks.find_marker(line)
    if marker is None:
        return bool(ticks.find_quote(line))
    # Markdown's own rule decides about its markers. "2." in mid-paragraph is only a wrapped line.
    return not _MARKDOWN_ITEM.match(line)


def _get_line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] : state.eMarks[number]]


def _is_nested_item(state: StateBlock, number: int, parent: int) -> bool:
    is_indented = state.sCount[number] >= state.sCount[parent] + _NESTING_INDENT
    return is_indented and ticks.find_marker(_get_line(state, number)) is not None


def _ends_paragraph(state: StateBlock, number: int, end: int) -> bool:
    rules = state.md.block.ruler.getRules("paragraph")
    return any(rule(state, number, end, True) for rule in rules)


def _is_sentence(line: str) -> bool:
    return (
        len(line) > _LONGEST_UNDERLINED_TITLE
        or line.endswith((".", "。", "!", "-->"))
        or ": " in line
        or dates.split_leading_date(line) is not None
    )
