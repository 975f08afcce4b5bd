"""Find the versions of notes that hold ids which the bank no longer has."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import NamedTuple

from memory_bank.git import versions
from memory_bank.markdown import bookkeeping, compare
from memory_bank.storage import run_git
from memory_bank.storage.run_git import Repository

_MOST_COMMITS = 200
# Each of these is parsed twice. Once they are mended, the next run looks at older ones.
_MOST_VERSIONS = 30
_CACHED_LOGS = 8
# Of a removed line's words, for its entry to be looked for.
_LEAST_SHARE_KEPT = 0.3
# Most of these keep the user's own git settings from changing the output.
_DIFF_OPTIONS = (
    "--patch",
    "--text",
    "--unified=0",
    "--full-index",
    "--no-renames",
    "--diff-filter=M",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--src-prefix=a/",
    "--dst-prefix=b/",
)
_LOG_OPTIONS = ("--format=", "--no-show-signature", "--no-follow", f"--max-count={_MOST_COMMITS}")
_START_OF_PATCH = re.compile(r"^diff --git ", re.MULTILINE)
# The blobs before and after, and the path, which git ends with a tab if it has a space in it.
_HEADER = re.compile(r"^index (\w+)\.\.(\w+).*\n--- a/([^\t\n]+)", re.MULTILINE)
# An id in a comment, or in front matter.
_ID = re.compile(rf"""(?:<!--{bookkeeping.SPACE}*id:|^id: *["']?)([\w.-]+)""", re.MULTILINE)
_REMOVED_LINE = re.compile(r"^-(.*)", re.MULTILINE)
_ADDED_LINE = re.compile(r"^\+(?!\+\+ b/)(.*)", re.MULTILINE)


class Removal(NamedTuple):
    """A version of a note, and those of its ids that are gone."""

    name: str
    ids: frozenset[str]
    before: bytes
    # The next version, if that is not the file on disk.
    after: bytes | None


class _Patch(NamedTuple):
    """A change to a note that takes ids away, and may have left their entries."""

    name: str
    removed_ids: frozenset[str]
    # Those of them whose text seems to be still there.
    suspects: frozenset[str]
    old_blob: str
    # Empty for the file on disk.
    new_blob: str


def find(repository: Repository, present_ids: Set[str]) -> list[Removal]:
    """Return what the index, HEAD and recent commits have lost, the newest first.

    Only patches are searched, so that a version is read only if it has an id that is gone.
    """
    # Unlike `git diff`, diff-files and diff-index never refresh the index.
    patches = [patch._replace(new_blob="") for patch in _read_patches(repository, "diff-files")]
    if head := repository.commit("HEAD"):
        patches += _read_patches(repository, "diff-index", "--cached", head)
        patches += _read_log(repository, head)

    wanted = []
    settled = set(present_ids)
    for patch in patches:
        # Only the last removal of an id tells what became of its entry.
        if ids := patch.suspects - settled:
            wanted.append(patch._replace(suspects=ids))
        settled |= patch.removed_ids
    wanted = wanted[:_MOST_VERSIONS]
    blobs = [blob for patch in wanted for blob in (patch.old_blob, patch.new_blob) if blob]
    data = repository.blobs(blobs)
    return [
        Removal(patch.name, patch.suspects, data[patch.old_blob], data.get(patch.new_blob))
        for patch in wanted
    ]


@lru_cache(maxsize=_CACHED_LOGS)
def _read_log(repository: Repository, head: str) -> tuple[_Patch, ...]:
    return tuple(_read_patches(repository, "log", *_LOG_OPTIONS, head))


def _read_patches(repository: Repository, command: str, *arguments: str) -> Iterator[_Patch]:
    """Run a command that prints patches, and yield those that take an id out of a note."""
    options = ("-c", "core.quotePath=false", command, *_DIFF_OPTIONS)
    result = run_git.run(repository.root, *options, *arguments, *repository.paths)
    # Without its NULs, UTF-16 shows enough of its ids and words.
    output = result.stdout.replace(b"\0", b"").decode(errors="replace")
    for text in _START_OF_PATCH.split(output):
        header = _HEADER.search(text)
        if not header or not versions.is_note(name := header[3].removeprefix(repository.prefix)):
            continue
        lines_by_id = {
            found[1]: line
            for line in _REMOVED_LINE.findall(text, header.end())
            if (found := _ID.search(line))
        }
        if not lines_by_id:
            continue
        added = [line for line in _ADDED_LINE.findall(text, header.end()) if not _ID.search(line)]
        added_words = _find_words("\n".join(added))
        suspects = [key for key, line in lines_by_id.items() if _may_remain(line, added_words)]
        yield _Patch(name, frozenset(lines_by_id), frozenset(suspects), header[1], header[2])


def _may_remain(line: str, added_words: frozenset[str]) -> bool:
    """Tell whether a removed line with an id may have been written again without it."""
    if line.startswith("id:"):
        return True
    words = _find_words(bookkeeping.COMMENT.sub("", line))
    return len(words & added_words) >= _LEAST_SHARE_KEPT * len(words)


def _find_words(text: str) -> frozenset[str]:
    """Return a text's words, less the numbers that any time stamp has."""
    return frozenset(word for word in compare.words_of(text) if not word.isdigit())
