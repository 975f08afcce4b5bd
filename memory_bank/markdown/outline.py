"""A file's sections, and finding the one that a caller means."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip, nearest, quoted
from memory_bank.markdown import hidden, letters, vocabulary
from memory_bank.markdown.blocks import Block
from memory_bank.markdown.encoding import REPLACEMENT_CHARACTER

PATH_SEPARATOR = " > "

# "## Title" or "##Title", but not "#tag".
_OPENING_HASHES = re.compile(r"(#{1,6})(?:\s+|$)|(#{2,6})")
_CLOSING_HASHES = re.compile(r"(?:^|\s)#+$")
# Where the extra words start in "Next steps (May)" or "Decision: use Postgres".
_EXTRA_WORDS = re.compile(r"[:：(（\[—–]| - ")


@dataclass(slots=True, eq=False)
class Section:
    """A heading and what stands under it. Positions are indexes into the file's blocks.

    The first section of every file is the text above its first heading, at level 0.
    """

    title: str
    level: int
    parent: "Section | None"
    start: int
    # Where its own text ends, and where its sub-sections do.
    own_end: int = 0
    end: int = 0
    # The file's first heading, if that is a `#`: it names the file and not a topic.
    is_title: bool = False
    # The file's sections that have this title, itself included.
    namesakes: "Sequence[Section]" = field(default=(), repr=False)

    @property
    def body_start(self) -> int:
        """Return the position of the first block below the heading."""
        if self.level:
            return self.start + 1
        return self.start

    @property
    def path(self) -> str:
        """Return "Parent > Child", which `find` accepts. The file's title is never a parent."""
        if self.parent and self.parent.level and not self.parent.is_title:
            return f"{self.parent.path}{PATH_SEPARATOR}{self.title}"
        return self.title


@dataclass(frozen=True, slots=True)
class Heading:
    """A heading as a caller gave it. The level is 0 if it had no hashes."""

    title: str
    level: int = 0

    @classmethod
    def parse(cls, text: str) -> "Heading":
        """Read "## Decisions" or "Decisions". Refuse anything but one line with a title."""
        text = text.strip()
        level = 0
        if hashes := _OPENING_HASHES.match(text):
            level = hashes[0].count("#")
            text = text[hashes.end() :]
        title = _CLOSING_HASHES.sub("", text).strip()
        if not title or "\n" in title or "\r" in title:
            raise BankError(
                "invalid_argument",
                'A section\'s heading must be one line with a title, such as "## Decisions".',
            )
        return cls(title, level)

    def steps(self) -> list["Heading"]:
        """Split a "Parent > Child" path into its headings."""
        path = f"{'#' * self.level} {self.title}"
        return [Heading.parse(step) for step in path.split(PATH_SEPARATOR)]


def build_sections(blocks: Sequence[Block]) -> list[Section]:
    """Return all the sections of a file, in order."""
    sections = [Section("", level=0, parent=None, start=0)]
    # The latest section and its ancestors, outermost first.
    unfinished = [sections[0]]
    by_title: dict[str, list[Section]] = {}
    for index, block in enumerate(blocks):
        if not block.level:
            continue
        sections[-1].own_end = index
        while unfinished[-1].level >= block.level:
            unfinished.pop().end = index
        namesakes = by_title.setdefault(block.title, [])
        section = Section(block.title, block.level, unfinished[-1], index, namesakes=namesakes)
        section.is_title = len(sections) == 1 and block.level == 1
        namesakes.append(section)
        sections.append(section)
        unfinished.append(section)
    sections[-1].own_end = len(blocks)
    for section in unfinished:
        section.end = len(blocks)
    return sections


def section_at(sections: Sequence[Section], block: int) -> Section:
    """Return the innermost section that holds the block at this position."""
    return sections[bisect_right(sections, block, key=attrgetter("start")) - 1]


def find(
    sections: Sequence[Section], heading: Heading, *, extra_words: bool = False
) -> list[Section]:
    """Return the sections that match a heading or a path equally well, in file order.

    With `extra_words`, "Next steps" finds "Next steps (May)" if nothing matches better.
    """
    headed = [section for section in sections if section.level]
    if PATH_SEPARATOR not in heading.title:
        return _best_matches(headed, heading, extra_words)
    # The separator may be part of one title, so that is tried first.
    return (
        _best_matches(headed, heading, extra_words=False)
        or [section for section in sections if section.path == heading.title]
        or follow(sections, heading.steps(), extra_words)
    )


def follow(
    sections: Sequence[Section], steps: Sequence[Heading], extra_words: bool = False
) -> list[Section]:
    """Return the sections at the end of a path, in which each step is somewhere below the last."""
    reached = [sections[0]]
    for step in steps:
        descendants = [section for section in sections if _is_below(section, reached)]
        reached = _best_matches(descendants, step, extra_words)
    return reached


def same_title(title: str, other: str) -> bool:
    """Return whether two headings differ only in decoration, unlike "1. Setup" and "2. Setup"."""
    numbers = {vocabulary.heading_number(title), vocabulary.heading_number(other)} - {""}
    if len(numbers) > 1:
        return False
    plain_title = vocabulary.plain(title)
    return bool(plain_title) and plain_title == vocabulary.plain(other)


def close_titles(sections: Sequence[Section], heading: Heading) -> list[str]:
    """Return the titles that a mistyped heading may have meant."""
    last_step = vocabulary.plain(heading.title.rpartition(PATH_SEPARATOR)[2])
    if not last_step:
        return []
    titles = [section.title for section in sections if section.level]
    by_plain_title = {vocabulary.plain(title): title for title in titles}
    return [by_plain_title[plain_title] for plain_title in nearest(last_step, by_plain_title)]


def not_found_error(name: str, sections: Sequence[Section], heading: Heading) -> BankError:
    """Return the error for a heading that the file `name` does not have."""
    if similar := close_titles(sections, heading):
        advice = f"Close headings: {quoted(similar)}."
    else:
        advice = if_offered("Read it with outline: true to see its headings.")
    return BankError("not_found", f'{name} has no heading "{clip(heading.title)}". {advice}')


def _is_below(section: Section, ancestors: Sequence[Section]) -> bool:
    if section.parent is None:
        return False
    return section.parent in ancestors or _is_below(section.parent, ancestors)


def _best_matches(
    sections: Sequence[Section], heading: Heading, extra_words: bool
) -> list[Section]:
    """Prefer the exact title to one with other decoration, and then the level that was asked."""
    matches = [section for section in sections if section.title == heading.title]
    if not matches and REPLACEMENT_CHARACTER in heading.title:
        shown = hidden.blur(heading.title)
        matches = [section for section in sections if hidden.blur(section.title) == shown]
    if not matches:
        matches = [section for section in sections if same_title(section.title, heading.title)]
    if not matches:
        matches = _match_without_marks(sections, heading.title)
    if not matches and extra_words:
        return [section for section in sections if _extends(section.title, heading.title)]
    return [section for section in matches if section.level == heading.level] or matches


def _match_without_marks(sections: Sequence[Section], title: str) -> list[Section]:
    """Find "Décisions" by "Decisions" and the other way round, unless several titles would do."""
    wanted = vocabulary.plain(title)
    number = vocabulary.heading_number(title)
    matches = [
        section
        for section in sections
        if letters.differ_only_in_marks(vocabulary.plain(section.title), wanted)
        and number in ("", vocabulary.heading_number(section.title))
    ]
    titles = {vocabulary.plain(section.title) for section in matches}
    return matches if wanted and len(titles) == 1 else []


def _extends(title: str, start: str) -> bool:
    """Return whether `title` is `start` followed by extra words."""
    if same_title(_EXTRA_WORDS.split(title)[0], start):
        return True
    # One word is too little to go by: "Decision" is not "Decision Log".
    plain_start = vocabulary.plain(start)
    return " " in plain_start and vocabulary.plain(title).startswith(plain_start + " ")
