"""Rule out the losses that are none: the text is reworded, or it is in a commit or a stash."""

import re
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from memory_bank.errors import BankError
from memory_bank.markdown import bookkeeping, compare, lines
from memory_bank.markdown.compare import join_words
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.recovery.losses import Loss, Successors
from memory_bank.memory.recovery.renames import Renames
from memory_bank.storage import git_folders
from memory_bank.storage.run_git import Repository

# A shorter line could be part of another by chance, so it must be found as a whole line.
_DISTINCTIVE_WORDS = 6
# The share of its words that a line must keep to count as the same one, reworded.
_REWORDED = 0.6
_LONGEST_GAP = 40
# How many of the commits after a write are tried first, unless it is so recent that few followed.
_NEXT_COMMITS = 3
_RECENT_SECONDS = 30 * 24 * 60 * 60
# "2026-03-02 09:14:05"
_TIME_STAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_SAVED_ENTRY = re.compile(rf"<!--{bookkeeping.SPACE}*id:\w{{8}}\b")
_PATCH = ("log", "--patch", "-m", "--format=", "--unified=0", "--text", "--ignore-missing")
# Whatever the user has configured, the patch must be plain.
_PLAIN = ("--no-color", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-show-signature")
_COMMITS = ("--exclude=refs/stash", "--all")
# Git names the changes that it has set aside during a pull only in these files.
_AUTOSTASH_FILES = ("rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH")


class _Text:
    """Some lines, to look for other lines in, whatever their bullets, escapes and wrapping."""

    def __init__(self, text_lines: Iterable[str]) -> None:
        self.lines = list(text_lines)
        self.keys = [join_words(line) for line in self.lines]
        self.positions = {key: number for number, key in enumerate(self.keys) if key}

    @cached_property
    def _joined(self) -> str:
        return f" {' '.join(filter(None, self.keys))} "

    def has(self, line: str) -> bool:
        key = join_words(line)
        if not key or key in self.positions:
            return True
        return key.count(" ") + 1 >= _DISTINCTIVE_WORDS and f" {key} " in self._joined

    def has_all(self, text_lines: Sequence[str]) -> bool:
        # A formatter may have joined short lines into a long one.
        return all(map(self.has, text_lines)) or self.has(" ".join(text_lines))

    def list_typed_at(self, stamp: str) -> list[str]:
        """Return the lines that have this time stamp, and no id."""
        return self._typed_by_stamp.get(stamp, [])

    def list_alike(self, line: str) -> list[str]:
        """Return the lines that could be this one, reworded."""
        words = _list_words(line)
        shared: Counter[int] = Counter()
        for word in words:
            shared.update(self._numbers_by_word.get(word, ()))
        # Even a line that had no other words would need this many.
        fewest = len(words) * _REWORDED / 2
        likely = (self.lines[number] for number, count in shared.items() if count >= fewest)
        return [other for other in likely if _is_alike(line, other)]

    @cached_property
    def _typed_by_stamp(self) -> dict[str, list[str]]:
        table = defaultdict(list)
        for line in self.lines:
            if not bookkeeping.find(line):
                for stamp in _TIME_STAMP.findall(line):
                    table[stamp].append(line)
        return table

    @cached_property
    def _numbers_by_word(self) -> dict[str, list[int]]:
        table = defaultdict(list)
        for number, line in enumerate(self.lines):
            for word in _list_words(line):
                table[word].append(number)
        return table


class _Patch:
    """The lines that some commits add and remove."""

    def __init__(self, text: str) -> None:
        text = text.replace("\0", "")  # UTF-16 has a NUL in each letter.
        self._lines = text.split("\n")
        self.added_ids = set(re.findall(r"^\+.*?\bid: ?(\w+)", text, re.MULTILINE))

    @cached_property
    def added(self) -> _Text:
        return _Text(line[1:] for line in self._lines if line.startswith("+"))

    @cached_property
    def removed(self) -> _Text:
        return _Text(line[1:] for line in self._lines if line.startswith("-"))


class Files:
    """The bank's files, in which a vanished entry may stand in another form."""

    def __init__(self, catalog: Catalog, successors: Successors) -> None:
        self._catalog = catalog
        self._successors = successors
        self._renames = Renames(catalog.documents)
        self._texts: dict[str, _Text] = {}
        self._hand_written: dict[str, _Text] = {}

    def is_in_own_file(self, loss: Loss) -> bool:
        """Say whether the entry is still where it was: reformatted, reworded, or without its id."""
        if not loss.is_vanished:
            return False
        written = _list_written_lines(loss)
        if not written or _is_empty_session(loss):
            return True
        name = self._renames.follow(loss.record)
        if name not in self._catalog.documents:
            return False
        text = self._read(name)
        if self._read_hand_written(name).has_all([_without_comment(line) for line in written]):
            return True
        return _keeps_time_stamp(loss, text) or _is_reworded(loss, written, text)

    def is_elsewhere(self, loss: Loss) -> bool:
        """Say whether a person has moved the entry to another file, or a tool saved it again."""
        if not loss.is_vanished:
            return False
        written = [_without_comment(line) for line in _list_written_lines(loss)]
        # Most files can be passed over without taking them apart.
        longest_word = max(re.findall(r"[^\W_]+", " ".join(written)), key=len, default="")
        for name, document in self._catalog.documents.items():
            if longest_word in document.text and self._read_hand_written(name).has_all(written):
                return True
        return self._successors.has_same_text(loss)

    def _read(self, name: str) -> _Text:
        if name not in self._texts:
            file_lines = lines.to_lf(self._catalog.documents[name].text).split("\n")
            self._texts[name] = _Text(file_lines)
        return self._texts[name]

    def _read_hand_written(self, name: str) -> _Text:
        """Return a file's lines, less the first line of each entry that a tool saved."""
        if name not in self._hand_written:
            typed = (line for line in self._read(name).lines if not _SAVED_ENTRY.search(line))
            self._hand_written[name] = _Text(map(_without_comment, typed))
        return self._hand_written[name]


def find_committed(bank: Path, losses: Sequence[Loss]) -> list[Loss]:
    """Return the losses that a commit holds, on any branch."""
    # Nearly every write is committed soon, so the years since need not be searched for it.
    early = _find_in_next_commits(bank, losses)
    settled = {loss.id for loss in early}
    others = [loss for loss in losses if loss.id not in settled]
    return early + _find_in_history(bank, others, _COMMITS, ())


def _find_in_next_commits(bank: Path, losses: Sequence[Loss]) -> list[Loss]:
    """Return the old losses that are in the few commits made straight after their writes."""
    times = [datetime.fromisoformat(loss.latest.time).timestamp() for loss in losses]
    if not times or min(times) > time.time() - _RECENT_SECONDS:
        return []
    try:
        repository = Repository.of(bank)
        words = repository.text("rev-list", "--timestamp", *_COMMITS, *repository.paths).split()
        commits = sorted(zip(map(int, words[::2]), words[1::2], strict=True))
        following: set[str] = set()
        for moment in times:
            start = bisect_left(commits, (int(moment), ""))
            following.update(commit for _, commit in commits[start : start + _NEXT_COMMITS])
        if not following:
            return []
        arguments = [*_PATCH, *_PLAIN, "--no-walk", "--stdin", *repository.paths]
        text = repository.text(*arguments, data="\n".join(following).encode())
    except BankError:
        return []
    patch = _Patch(text)
    return [loss for loss in losses if _is_in_patch(loss, patch)]


def find_set_aside(bank: Path, losses: Sequence[Loss], *, or_abandoned: bool) -> list[Loss]:
    """Return the losses that are in a stash, `or_abandoned` in a commit that is on no branch."""
    if not losses:
        return []
    revisions = ["--reflog"] if or_abandoned else _list_stashes(bank)
    if git := git_folders.find(bank):
        for name in _AUTOSTASH_FILES:
            with suppress(OSError):
                revisions += re.findall(r"^[0-9a-f]{40,64}", (git.own / name).read_text("ascii"))
    return _find_in_history(bank, losses, revisions, _COMMITS) if revisions else []


def _list_stashes(bank: Path) -> list[str]:
    try:
        return Repository.of(bank).text("stash", "list", "--format=%H", *_PLAIN).split()
    except BankError:
        return []


def _find_in_history(
    bank: Path, losses: Sequence[Loss], revisions: Sequence[str], excluded: Sequence[str]
) -> list[Loss]:
    if not losses:
        return []
    # No commit that was there before the oldest of these writes can hold any of them.
    earlier = min((loss.latest for loss in losses), key=lambda write: write.time).commit
    if re.fullmatch("[0-9a-f]+", earlier):
        excluded = [*excluded, earlier]
    try:
        repository = Repository.of(bank)
        arguments = [*_PATCH, *_PLAIN, *revisions, "--not", *excluded, *repository.paths]
        patch = repository.text(*arguments)
    except BankError:
        return []
    commits = _Patch(patch)
    return [loss for loss in losses if _is_in_patch(loss, commits)]


def _is_in_patch(loss: Loss, patch: _Patch) -> bool:
    if loss.is_vanished and loss.id in patch.added_ids:
        return True
    written = _list_written_lines(loss)
    # A line that was only moved is in a patch too.
    if patch.added.has_all(written or loss.lines[:1]):
        return True
    if not loss.is_vanished:
        return _has_edit(loss, written, patch)
    # It may have lost its id, or have been reworded, before it was committed.
    if _keeps_time_stamp(loss, patch.added):
        return True
    if loss.has_written_id or not written:
        # Any line of any commit may be much like a short entry, so that alone must not hide it.
        first_line = loss.entry.content.partition("\n")[0] if loss.entry else ""
        return join_words(first_line) in patch.added.positions
    old = _Text(loss.record.old_excerpt.split("\n"))
    return any(_is_typed(line, old) for line in patch.added.list_alike(written[0]))


def _has_edit(loss: Loss, written: list[str], patch: _Patch) -> bool:
    """Say whether the patch has an edit that only took lines away, or that was then reworded."""
    new_lines = set(loss.record.new_excerpt.split("\n"))
    old_lines = loss.record.old_excerpt.split("\n")
    taken = [line for line in old_lines if join_words(line) and line not in new_lines]
    if not written:
        return bool(taken) and patch.removed.has_all(taken)
    # Some line must be nearer to the new text than to the old, or it may be an earlier version.
    new_words = _list_words(written[0])
    old_words = [_list_words(line) for line in taken]
    for line in patch.added.list_alike(written[0]):
        is_another_entry = bookkeeping.find(line) and loss.id not in line
        words = _list_words(line)
        to_old = max((compare.likeness(words, old) for old in old_words), default=0)
        if not is_another_entry and compare.likeness(words, new_words) > to_old:
            return True
    return False


def _list_written_lines(loss: Loss) -> list[str]:
    """Return the entry's lines that its last write made. One with an id vanishes as a whole."""
    with_text = [line for line in loss.lines if line.strip()]
    if loss.is_vanished and loss.has_written_id:
        return [line for line in with_text if _without_comment(line).strip()]
    old_lines = set(loss.record.old_excerpt.split("\n"))
    return [line for line in with_text if line not in old_lines]


def _is_empty_session(loss: Loss) -> bool:
    if loss.span.start > 0:
        return False
    page = loss.entry
    return page is not None and page.kind == "session" and not page.content


def _keeps_time_stamp(loss: Loss, text: _Text) -> bool:
    """Say whether a line that has no id, and is no neighbour of the entry, has its very second."""
    stamp = _TIME_STAMP.search(loss.lines[0])
    typed = text.list_typed_at(stamp[0]) if stamp else []
    if not typed:
        return False
    excerpt = loss.record.new_excerpt.split("\n")
    others = excerpt[: loss.span.start] + excerpt[loss.span.stop :]
    neighbours = _Text(map(_without_comment, others))
    return not all(map(neighbours.has, typed))


def _is_reworded(loss: Loss, written: list[str], text: _Text) -> bool:
    """Say whether new text that is much like the entry's stands between its old neighbours."""
    excerpt = _Text(loss.record.new_excerpt.split("\n"))
    above = [text.positions.get(key) for key in reversed(excerpt.keys[: loss.span.start])]
    below = [text.positions.get(key) for key in excerpt.keys[loss.span.stop :]]
    start = next((number + 1 for number in above if number is not None), 0)
    end = next((number for number in below if number is not None), len(text.lines))
    known = _Text([*loss.record.old_excerpt.split("\n"), *excerpt.lines])
    gap = text.lines[start : min(end, start + len(loss.lines) + _LONGEST_GAP)]
    typed = [line for line in gap if _is_typed(line, known)]
    whole = " ".join(written)
    if _is_alike(whole, " ".join(typed)) or any(_is_alike(whole, line) for line in typed):
        return True
    changed = [line for line in written if not text.has(line)]
    return all(any(_is_alike(old, new) for new in typed) for old in changed)


def _is_typed(line: str, known: _Text) -> bool:
    return not bookkeeping.find(line) and not known.has(line)


def _is_alike(one: str, other: str) -> bool:
    return compare.likeness(_list_words(one), _list_words(other)) >= _REWORDED


def _list_words(text: str) -> frozenset[str]:
    """Return a text's words, less the numbers, which any two stamps have in common."""
    words = compare.words_of(_without_comment(text))
    return frozenset(word for word in words if not word.isdigit())


def _without_comment(text: str) -> str:
    return bookkeeping.COMMENT.sub("", text)
