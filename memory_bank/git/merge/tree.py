"""Turn a document into a tree of the things that a merge keeps whole.

The nodes are sections, and within them list items, paragraphs, other blocks, tables and rows.
Nothing is lost: each node's own text followed by its gap, in order, is the file's body again.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from memory_bank.markdown import (
    bookkeeping,
    compare,
    groups,
    items,
    lines,
    places,
    spelling,
    tables,
    vocabulary,
)
from memory_bank.markdown.blocks import Block, flatten
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.outline import Section

# A word that this many of a node's children have tells none of them from the others.
_STOCK_WORD_COUNT = 3
# The names of the columns, and the row of dashes.
_TABLE_HEAD_LINES = 2

# "code" is any block that has no other form: a fence, HTML, a rule and so on.
Form = Literal["section", "item", "row", "table", "text", "code"]
LISTED_FORMS = ("item", "row")
_BLOCK_FORMS: dict[str, Form] = {"item": "item", "paragraph": "text", "mark": "text"}

# The nodes of different versions that stand for one thing share a key, which is one of those
# nodes: the base's, if the base has one. It is None until the versions have been matched.
Key: TypeAlias = "Node | None"


@dataclass(eq=False)
class Node:
    """One section, block or row in one version of a file. Nodes are compared by identity."""

    form: Form
    # Its own lines, with LF between them and none after the last. A section's is its heading.
    text: str
    # What parts it from the next node in the file: a line end, and any blank lines.
    gap: str = "\n"
    # A line of bookkeeping with its gap. It stands below a heading, but above any other text.
    mark: str = ""
    entry: Entry | None = None
    # A heading's level. It is 0 for the root, and for all that is not a section.
    level: int = 0
    # A section whose hand-written text is one entry, or a part of one.
    is_record: bool = False
    # A section or a label that heads a list of entries, which two branches may both have started.
    is_list: bool = False
    # Holds nothing that a person wrote: a rule, a placeholder bullet or a template's sentence.
    is_filler: bool = False
    parent: "Node | None" = None
    children: "list[Node]" = field(default_factory=list)
    key: Key = None

    def add_child(self, child: "Node") -> None:
        """Make `child` this node's last child."""
        child.parent = self
        self.children.append(child)

    def descendants(self) -> "Iterator[Node]":
        """Yield every node below this one, in the order of the file."""
        for child in self.children:
            yield child
            yield from child.descendants()

    def subtree(self) -> "list[Node]":
        """Return this node and then its descendants."""
        return [self, *self.descendants()]

    @property
    def parent_key(self) -> Key:
        """Return the parent's key, or None for the root."""
        return self.parent.key if self.parent else None

    @property
    def own_text(self) -> str:
        """Return the text together with its mark, but without the children."""
        if self.form == "section" and self.mark:
            return f"{self.text}\n{self.mark}".rstrip()
        return self.mark + self.text

    @cached_property
    def whole_text(self) -> str:
        """Return the text of this node and all its descendants, without the last gap."""
        *nodes, last = self.subtree()
        return "".join(node.own_text + node.gap for node in nodes) + last.own_text

    @cached_property
    def plain_text(self) -> str:
        """Return `own_text` in a form that no formatter changes."""
        return spelling.plain(self.own_text)

    @cached_property
    def whole_plain_text(self) -> str:
        """Return `whole_text` in a form that no formatter changes."""
        return "\n".join(node.plain_text for node in self.subtree())

    def says_the_same_as(self, other: "Node") -> bool:
        """Tell whether two nodes' own texts differ at most in how they are formatted."""
        return self.own_text == other.own_text or self.plain_text == other.plain_text

    @cached_property
    def id(self) -> str:
        """Return the id that is written in the node's bookkeeping, or "" if there is none."""
        if self.form == "code" and not self.mark:
            return ""
        first_line, *_ = items.unwrap((self.mark or self.text).split("\n"))
        comment = bookkeeping.find(first_line)
        if not comment:
            return ""
        _, entry_id = bookkeeping.fields_of(comment)[0]
        return entry_id

    @cached_property
    def core_text(self) -> str:
        """Return the text without its bullet, status, bookkeeping and formatting.

        A change to any of those does not make the node another thing.
        """
        text = self.text
        if self.form == "row":
            text, _, _ = tables.split_row(text)
        elif self.form in ("item", "text"):
            first_line, *rest = items.unwrap(text.split("\n"))
            head = items.head_of(first_line, listed=self.form == "item")
            text = "\n".join([f"{head.date} {head.text}".lstrip(), *rest])
        return " ".join(spelling.plain(text).split())

    @property
    def title(self) -> str:
        """Return a section's heading without the hashes that give its level."""
        return self.core_text.lstrip("# ")

    @cached_property
    def words(self) -> frozenset[str]:
        """Return the node's words. A section's include those of all that is in it."""
        if self.form == "section":
            return compare.words_of(" ".join(node.core_text for node in self.subtree()))
        return compare.words_of(self.core_text)

    @cached_property
    def title_counts(self) -> Counter[str]:
        """Count the sections below this node that have each title."""
        return Counter(node.title for node in self.descendants() if node.level)

    @cached_property
    def stock_words(self) -> frozenset[str]:
        """Return the words that are common among the children.

        In a list of "Deploy to region N", only N says which entry is which.
        """
        counts: Counter[str] = Counter()
        for child in self.children:
            counts.update(child.words)
        return frozenset(word for word, count in counts.items() if count >= _STOCK_WORD_COUNT)


def build(document: Document) -> Node:
    """Return the root of the document's tree. Its gap is the blank space at the top of the body."""
    return _TreeBuilder(document).build()


class _TreeBuilder:
    """Makes the nodes of one document. `start` and `end` are line numbers throughout."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._lines = lines.split(lines.to_lf(document.text))
        self._entries_by_line = {
            line: entry
            for entry, line in document.entries.items()
            if not entry.is_search_only and entry != document.page
        }
        # Where each list item, row or dated line ends, by the line where it starts.
        self._item_ends = {
            piece.line: piece.end for piece in document.pieces if piece.form == "item"
        }
        self._joined_sections: set[Section] = set()
        for group in document.groups:
            if group.is_joined:
                self._joined_sections.update(group.sections)

    def build(self) -> Node:
        top, *sections = self._document.sections
        root = Node("section", "", gap="", is_list=True)
        self._add_blocks(root, top)
        nodes = {top: root}
        decisions = set()
        for section in sections:
            assert section.parent
            node = nodes[section] = self._make_heading(section)
            parent = nodes[section.parent]
            # A Rationale beside its Decision goes wherever that goes. The document's own groups
            # will not do for this: they change with the text, and with the number of decisions.
            follows_decision = parent.children and parent.children[-1] in decisions
            if follows_decision and vocabulary.is_decision_part(section.title):
                parent = parent.children[-1]
                node.is_record = True
            if vocabulary.decision_heading(section.title):
                decisions.add(node)
            parent.add_child(node)
            self._add_blocks(node, section)
        return root

    def _make_heading(self, section: Section) -> Node:
        start = self._document.line_numbers[section.start]
        node = self._make_node("section", start, self._document.line_numbers[section.body_start])
        node.level = section.level
        node.entry = self._entries_by_line.get(start)
        is_decision = bool(vocabulary.decision_heading(section.title))
        node.is_record = is_decision or (section in self._joined_sections and not section.is_title)
        node.is_list = section.is_title or _names_a_list(section.title)
        return node

    def _add_blocks(self, parent: Node, section: Section) -> None:
        """Add a node to `parent` for each block of the section's own text."""
        line_numbers = self._document.line_numbers
        may_have_mark = parent.level and (parent.is_record or parent.entry)
        # A line of bookkeeping that belongs to the next node.
        mark = ""
        # A line such as "Done:" stands for a heading above the items that follow it.
        label: Node | None = None
        end = 0
        for index in range(section.body_start, section.own_end):
            block = self._document.blocks[index]
            start = line_numbers[index]
            if start < end:
                continue  # The node above has taken this block in.
            end = line_numbers[index + 1]
            if block.type == "blank":
                parent.gap += self._join_lines(start, end)
            elif block.type == "mark" and index == section.body_start and may_have_mark:
                # The mark takes over the heading's gap, so that adding one changes no heading.
                marked = self._make_node("text", start, end)
                parent.mark = parent.gap[1:] + marked.text
                parent.gap = marked.gap
            elif block.type == "mark" and not mark and index + 1 < section.own_end:
                mark = self._join_lines(start, end)
            else:
                end = self._find_end(index, section)
                node = self._make_block(block, start, end)
                node.mark = mark
                mark = ""
                if block.type == "item":
                    (label or parent).add_child(node)
                else:
                    parent.add_child(node)
                    node.is_list = _is_list_label(block)
                    label = node if node.is_list else None

    def _find_end(self, index: int, section: Section) -> int:
        """Return the line after a block. A dated line takes in the blocks that hang on it."""
        line_numbers = self._document.line_numbers
        item_end = self._item_ends.get(line_numbers[index])
        if self._document.blocks[index].type != "paragraph" or item_end is None:
            return line_numbers[index + 1]
        block_ends = line_numbers[index + 1 : section.own_end + 1]
        return next(line for line in block_ends if line >= item_end)

    def _make_block(self, block: Block, start: int, end: int) -> Node:
        """Return a block's node. Tasks and entries that are nested in it become descendants."""
        if block.type == "table":
            return self._make_table(block, start, end)
        ancestors: list[Node] = []
        for part, line in flatten([block], start):
            part_end = line + part.lines if block.parts else end
            node = self._make_node(_BLOCK_FORMS.get(part.type, "code"), line, part_end)
            node.entry = self._find_item_entry(line)
            node.is_filler = part.filler
            depth = lines.indent_width(node.text)
            while len(ancestors) > 1 and lines.indent_width(ancestors[-1].text) >= depth:
                ancestors.pop()
            if ancestors:
                ancestors[-1].add_child(node)
            ancestors.append(node)
        return ancestors[0]

    def _make_table(self, block: Block, start: int, end: int) -> Node:
        row_lines = range(start + _TABLE_HEAD_LINES, start + len(lines.split(block.body)))
        # The head and each row end where the next row starts. The last takes the blank lines.
        head_end, *row_ends = [*row_lines, end]
        table = self._make_node("table", start, head_end)
        for line, row_end in zip(row_lines, row_ends, strict=True):
            row = self._make_node("row", line, row_end)
            row.entry = self._find_item_entry(line)
            table.add_child(row)
        return table

    def _find_item_entry(self, line: int) -> Entry | None:
        if line not in self._item_ends:
            return None
        return self._entries_by_line.get(line)

    def _make_node(self, form: Form, start: int, end: int) -> Node:
        text_and_gap = self._join_lines(start, end)
        text = lines.trimmed(text_and_gap)
        return Node(form, text, gap=text_and_gap[len(text) :])

    def _join_lines(self, start: int, end: int) -> str:
        return "".join(self._lines[start:end])


def _is_list_label(block: Block) -> bool:
    """Tell whether a block is only a label for the list below it, such as "Done:"."""
    label, text_after = places.label_of(block) or ("", "")
    return not text_after and _names_a_list(label)


def _names_a_list(title: str) -> bool:
    return groups.lists_items(title) and not vocabulary.decision_heading(title)
