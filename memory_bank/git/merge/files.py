"""Merge three versions of a file.

The front matter and the body are merged separately, with LF line ends. A result that had no dispute
is then checked, since nobody is going to look at it. Last, it gets its line ends and encoding back.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from memory_bank import limits
from memory_bank.git.merge import body, front, texts, tree
from memory_bank.git.merge.conflicts import DEFAULT_MARKER_SIZE, Choice, Conflict, Referee
from memory_bank.git.merge.tree import Node
from memory_bank.markdown import bookkeeping, changes, compare, document, encoding, lines
from memory_bank.markdown.document import Document
from memory_bank.markdown.encoding import Source


@dataclass(frozen=True, slots=True)
class Merged:
    """A merged file, and the conflicts that stand in it between markers."""

    source: Source
    conflicts: list[Conflict]


def merge(
    name: str,
    base: bytes,
    ours: bytes,
    theirs: bytes,
    choice: Choice = "",
    marker_size: int = DEFAULT_MARKER_SIZE,
    shows_base: bool = False,
) -> Merged | None:
    """Decode three versions of a file and merge them, as `merge_sources` does."""
    versions = (base, ours, theirs)
    if any(len(data) > limits.FILE for data in versions):
        return None
    sources = [encoding.decode(data) for data in versions]
    return merge_sources(
        name, *sources, choice=choice, marker_size=marker_size, shows_base=shows_base
    )


def merge_sources(
    name: str,
    base: Source,
    ours: Source,
    theirs: Source,
    *,
    choice: Choice = "",
    marker_size: int = DEFAULT_MARKER_SIZE,
    shows_base: bool = False,
) -> Merged | None:
    """Merge three versions of a file by section and entry.

    Return None if a version cannot be read, or if the result would not read back as it was put
    together. The caller then has to merge the file in some other way.
    """
    return merge_with(name, base, ours, theirs, referee=Referee(choice, marker_size, shows_base))


def merge_with(
    name: str, base: Source, ours: Source, theirs: Source, *, referee: Referee
) -> Merged | None:
    """Do `merge_sources`, with `referee` to settle what cannot be merged."""
    for source in (base, ours, theirs):
        if source.damage or limits.has_too_many_lines(source.text):
            return None
    if not texts.all_differ(base, ours, theirs):
        return Merged(texts.merge_value(base, ours, theirs), [])

    base_document = _parse(name, base.text)
    our_document = _parse(name, ours.text, base_document)
    their_document = _parse(name, theirs.text, base_document)
    text = _merge_documents(base_document, our_document, their_document, referee)
    if text is None:
        return None
    return Merged(_restore_format(text, base, ours, theirs), referee.conflicts)


def _parse(name: str, text: str, previous: Document | None = None) -> Document:
    return document.parse(name, Source(lines.to_lf(text)), previous)


def _merge_documents(
    base: Document, ours: Document, theirs: Document, referee: Referee
) -> str | None:
    """Return the merged text, or None if it cannot be trusted."""
    front_matter = front.merge(base.front, ours.front, theirs.front, referee)
    merged_body = body.merge(base, ours, theirs, referee)
    if not merged_body:
        return None
    text = front_matter + merged_body.text
    if limits.has_too_many_lines(text):
        return None
    if merged_body.was_disputed or referee.conflicts:
        return text
    if not _reads_back(_parse(base.name, text, base), merged_body.nodes):
        return None
    if not _keeps_unique_lines(text, merged_body.kept_nodes, [base.text, ours.text, theirs.text]):
        return None
    return text


def _reads_back(merged: Document, written: Sequence[Node]) -> bool:
    """Tell whether the merged file has the headings and ids that were written, and no more code.

    One side's text can change how the other's is read, as an open fence does.
    """
    read = list(tree.build(merged).descendants())
    if _list_landmarks(read) != _list_landmarks(written):
        return False
    return _count_code_lines(read) <= _count_code_lines(written)


def _list_landmarks(nodes: Sequence[Node]) -> list[tuple[str, str]]:
    return [(node.text, node.id) for node in nodes if node.level or node.id]


def _count_code_lines(nodes: Sequence[Node]) -> int:
    return sum(node.text.count("\n") + 1 for node in nodes if node.form == "code")


def _keeps_unique_lines(merged: str, kept_nodes: Sequence[Node], versions: Sequence[str]) -> bool:
    """Tell whether each kept line that every version has once is in the merged text once.

    That must hold whichever node the line was taken to belong to.
    """
    merged_counts = _count_lines(merged)
    version_counts = [_count_lines(text) for text in versions]
    doubted = []
    for line in _count_lines("\n".join(node.text for node in kept_nodes)):
        is_unique = all(counts[line] == 1 for counts in version_counts)
        if line and is_unique and merged_counts[line] != 1:
            doubted.append(_join_words(line))
    if not doubted:
        return True
    # Where a text has been wrapped anew, a line is only some words that chanced to stand together.
    merged_words, *all_words = map(_join_words, (merged, *versions))
    return all(
        merged_words.count(line) == 1 or any(words.count(line) != 1 for words in all_words)
        for line in doubted
    )


def _join_words(text: str) -> str:
    """Return a text's words with a space round each, less the bookkeeping, which may move."""
    return f" {compare.join_words(bookkeeping.COMMENT.sub('', text))} "


def _count_lines(text: str) -> Counter[str]:
    return Counter(line.strip() for line in text.split("\n"))


def _restore_format(text: str, base: Source, ours: Source, theirs: Source) -> Source:
    """Give the merged text our line ends and encoding, or theirs if only they converted it."""
    line_ends_from = encoding_from = ours
    if base.text:
        base_end = lines.line_end(base.text)
        if lines.line_end(ours.text) == base_end and lines.line_end(theirs.text) != base_end:
            line_ends_from = theirs
        if (ours.encoding, ours.bom) == (base.encoding, base.bom):
            encoding_from = theirs
    default_end = lines.line_end(line_ends_from.text or theirs.text)
    text = changes.with_line_ends(line_ends_from.text, text, default_end)
    return Source(text, encoding_from.encoding, encoding_from.bom)
