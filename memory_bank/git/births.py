"""Find the commit that first held each line of the bank, from the bank's own diffs.

A line is known by its words. So it keeps its birth when it is moved, given an id, or rewrapped by a
formatter, and gets a new one when it is reworded.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from memory_bank.git.timeline import PLAIN_OUTPUT
from memory_bank.markdown import bookkeeping, compare, ticks
from memory_bank.markdown.entry import digest
from memory_bank.storage import run_git
from memory_bank.storage.run_git import Repository

# Each costs a diff of whole files, which grow with the bank.
_MOST_COMMITS = 300
_LONGEST_LINE = 2000
_CONFIRMATION = re.compile(r"\bconfirmed: ?\"?([\w,]+)")


@dataclass
class Births:
    """When the bank's lines and files were committed. Each value is a commit's hash."""

    by_line: dict[str, str] = field(default_factory=dict)
    # The last commit that changed each file.
    by_file: dict[str, str] = field(default_factory=dict)
    # The last commit that changed the bank.
    last: str = ""
    # The oldest commit that was read, if there may be older ones.
    floor: str = ""
    # The time of each commit that was read, in seconds since 1970.
    times: dict[str, int] = field(default_factory=dict)

    def of_line(self, line: str) -> str:
        """Return the first commit that holds a line, or "" if none that was read does."""
        return self.by_line.get(digest(_read_words(line)), "")

    def of_confirmation(self, token: str) -> str:
        """Return the first commit that has this token in a `confirmed` field, or ""."""
        return self.by_line.get(token, "")


@dataclass(slots=True)
class _Hunk:
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


def read(
    repository: Repository,
    head: str,
    seconds: float,
    most_commits: int = _MOST_COMMITS,
    simplify: Callable[[str], str] = str,
) -> tuple[Births, bool]:
    """Return the births, and whether git had the time to give all that was asked.

    `simplify` takes out of git's diffs whatever else should not make a line a new one.
    """
    command = (
        *("-c", "core.quotePath=false", "log", f"-{most_commits}", "--date-order", "-p", "-U0"),
        *(*PLAIN_OUTPUT, "--no-renames", "--no-prefix", "--no-show-signature"),
        "--format=%x00%H %ct",
    )
    output = run_git.read_within(repository.root, (*command, head, *repository.paths), seconds)
    log = simplify(output.data.decode(errors="replace"))
    records = f"\n{log}".split("\n\0")[1:]
    if not output.is_whole and records:
        # Of the last, only the first line can be trusted.
        records[-1] = records[-1].partition("\n")[0]

    births = Births()
    copies = Counter[str]()
    for record in reversed(records):
        first_line, *diff = record.split("\n")
        commit, _, time = first_line.partition(" ")
        if not time.isdigit():
            continue
        if not births.last and (len(records) >= most_commits or not output.is_whole):
            births.floor = commit
        births.last = commit
        births.times[commit] = int(time)
        _apply(births, copies, commit, list(_split_diff(diff, births, repository.prefix)))
    return births, output.is_whole


def _split_diff(diff: list[str], births: Births, prefix: str) -> Iterator[_Hunk]:
    """Yield the hunks of the latest commit in `births`, and note there which files it changes."""
    hunk = None
    for line in diff:
        if line.startswith("diff --git "):
            paths = line.removeprefix("diff --git ")
            births.by_file[paths[: len(paths) // 2].removeprefix(prefix)] = births.last
            hunk = None
        elif line.startswith("@@"):
            hunk = _Hunk()
            yield hunk
        elif hunk and line.startswith("+"):
            hunk.added.append(line[1:])
        elif hunk and line.startswith("-"):
            hunk.removed.append(line[1:])


def _apply(births: Births, copies: Counter[str], commit: str, hunks: list[_Hunk]) -> None:
    removed_keys = []
    for hunk in hunks:
        old_words = list(map(_read_words, hunk.removed))
        new_words = list(map(_read_words, hunk.added))
        old_keys = list(map(digest, old_words))
        is_rewrapped = "".join(old_words) == "".join(new_words)
        old_ends = list(accumulate(map(len, old_words)))
        offset = 0
        for words in filter(None, new_words):
            key = digest(words)
            birth = commit
            # A line that was older than all that was read stays so.
            if is_rewrapped:
                birth = births.by_line.get(old_keys[bisect_right(old_ends, offset)], births.floor)
            births.by_line.setdefault(key, birth or commit)
            copies[key] += 1
            offset += len(words)
        removed_keys += old_keys
        for tokens in _CONFIRMATION.findall("\n".join(hunk.added)):
            for token in tokens.split(","):
                births.by_line.setdefault(token, commit)
    # A line that is deleted, and typed again one day, is a new one.
    copies.subtract(removed_keys)
    for key in removed_keys:
        if copies[key] <= 0:
            del copies[key]
            births.by_line.pop(key, None)


def _read_words(line: str) -> str:
    """Return a line's letters and digits, without its bullet, its number or its bookkeeping."""
    text = bookkeeping.COMMENT.sub("", line[:_LONGEST_LINE])
    if marker := ticks.MARKER.match(text):
        text = text[marker.end() :]
    return compare.join_words(text).replace(" ", "")
