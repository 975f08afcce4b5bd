"""The project that a bank is about: its files and its commits.

Git is asked only when a rule needs to know, and never for longer than the caller can wait. A
failure or a timeout gives less evidence, and no error.
"""

import os
import time
from bisect import bisect_right
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

from memory_bank.git import births, timeline
from memory_bank.git.births import Births
from memory_bank.git.timeline import Change, CodeCommit, Timeline
from memory_bank.markdown.entry import is_private
from memory_bank.memory.evidence.cache import Cache, History
from memory_bank.memory.evidence.checkout import Checkout
from memory_bank.storage import git_folders, run_git, settings
from memory_bank.storage.locate import Location
from memory_bank.storage.parsed_files import Snapshot
from memory_bank.storage.run_git import Repository

# For a caller that waits for every answer, and for one that a model or a hook is waiting for.
PATIENT_SECONDS = 30
HASTY_SECONDS = 0.6
# Even when the time is up, a run of git gets this long, so a busy machine misses nothing small.
_LEAST_SECONDS = 0.3
_MOST_DATED_COMMITS = 50_000


class Project:
    """One look at a project. Its paths start at the project's folder."""

    def __init__(
        self,
        location: Location,
        checkout: Checkout,
        snapshot: Snapshot,
        cache: Cache,
        *,
        is_patient: bool,
    ) -> None:
        self.folder = location.project
        self.bank_folder = location.folder
        self.head = checkout.head
        # The commit that `doctor --since` compares with, if any.
        self.base = ""
        self._checkout = checkout
        self._snapshot = snapshot
        self._cache = cache
        self._is_patient = is_patient
        self._deadline = time.monotonic() + (PATIENT_SECONDS if is_patient else HASTY_SECONDS)
        # Something was skipped for lack of time, or git failed.
        self.is_cut_short = False

    @cached_property
    def repository(self) -> Repository | None:
        """Return the code's repository, with the project's folder as its prefix."""
        return Repository.of(self.folder) if self._checkout.git else None

    @cached_property
    def bank(self) -> str:
        """Return the bank's path in the project, with a final slash."""
        return Path(os.path.relpath(self.bank_folder, self.folder)).as_posix() + "/"

    @cached_property
    def zone(self) -> tzinfo:
        """Return the time zone of the bank's dates."""
        return settings.load(self.bank_folder).timezone

    @property
    def index_file(self) -> str:
        """Return the path of git's index, which changes whenever a change is staged."""
        return str(self._checkout.git.own / "index") if self._checkout.git else ""

    @property
    def seconds_left(self) -> float:
        """Return how long the next run of git may take."""
        return max(self._deadline - time.monotonic(), _LEAST_SECONDS)

    def is_out_of_time(self) -> bool:
        """Say whether work that could be skipped should be, and remember if so."""
        self.is_cut_short |= time.monotonic() > self._deadline
        return self.is_cut_short

    def ask(self, *arguments: str, data: bytes = b"") -> bytes | None:
        """Run git in the project's folder. Return None if it fails or takes too long."""
        if not self.head:
            return None
        output = run_git.read_within(self.folder, arguments, self.seconds_left, data)
        self.is_cut_short |= not output.is_whole
        return output.data if output.is_whole else None

    @cached_property
    def history(self) -> History:
        """Return the latest commits, and the births of the bank's lines."""
        if not self.repository or not self.head:
            return History("", "", Timeline([]), Births(), Births(), is_whole=True)
        kept = self._cache.load_history()
        if kept and kept.depth != self._checkout.depth:
            kept = None
        if kept and kept.head == self.head and (kept.is_whole or not self._is_patient):
            return kept
        seconds = self.seconds_left
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(timeline.read, self.repository, self.head, self.bank, seconds)
            shared_births, has_shared_births = self._read_shared_births(kept)
            own_births, has_own_births = self._read_own_births()
            commits, has_commits = reading.result()
        is_whole = has_commits and has_shared_births and has_own_births
        history = History(
            self.head, self._checkout.depth, Timeline(commits), shared_births, own_births, is_whole
        )
        self._cache.store_history(history)
        return history

    def _read_shared_births(self, kept: History | None) -> tuple[Births, bool]:
        if not self._bank_repository:
            return Births(), True
        # Most commits leave the bank alone, and a long log takes time to read.
        if kept and kept.is_whole and kept.births.last:
            difference = f"{kept.head}...{self.head}"
            command = ("rev-list", "-1", difference, "--", self.bank)
            output = run_git.read_within(self.folder, command, self.seconds_left)
            if output.is_whole and not output.data:
                return kept.births, True
        return births.read(self._bank_repository, self.head, self.seconds_left)

    def _read_own_births(self) -> tuple[Births, bool]:
        folder = self.bank_folder
        if self._bank_repository or not (git_folders.is_root(folder) and git_folders.head(folder)):
            return Births(), True
        return births.read(Repository(folder, ""), "HEAD", self.seconds_left)

    @cached_property
    def _bank_repository(self) -> Repository | None:
        """Return where the bank is in the code's repository, unless it has one of its own."""
        folder = self.bank_folder
        if not self.repository or git_folders.find_root(folder) != self.repository.root:
            return None
        return Repository.of(folder)

    @cached_property
    def uncommitted_notes(self) -> set[str]:
        """Return the bank's files that the code's repository does not have as they are."""
        names = set(self._snapshot.documents)
        if not self._bank_repository:
            return names
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
        output = self.ask("status", *options, "--", self.bank) or b""
        prefix = self._bank_repository.prefix
        # Each record is two letters of status, a space and the path.
        paths = {record[3:].removeprefix(prefix) for record in os.fsdecode(output).split("\0")}
        return {name for name in names if name in paths or is_private(name)}

    @cached_property
    def files(self) -> list[str]:
        """Return the project's files, but for the bank's and those that git ignores.

        One that was deleted without telling git is still listed.
        """
        output = self.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard") or b""
        paths = os.fsdecode(output).split("\0")[:-1]
        return [path for path in paths if not path.startswith(self.bank)]

    @cached_property
    def files_by_name(self) -> dict[str, list[str]]:
        """Return the project's files by the last part of their paths."""
        by_name: dict[str, list[str]] = {}
        for path in self.files:
            by_name.setdefault(path.rpartition("/")[2], []).append(path)
        return by_name

    @cached_property
    def staged(self) -> list[Change]:
        """Return the changes that git has been told of since the last commit."""
        return self.compare("--cached", self.head)

    def compare(self, *arguments: str) -> list[Change]:
        """Return what `git diff` finds, as between two commits or between one and the disk."""
        if not self.repository or not self.head:
            return []
        return timeline.compare(self.repository, arguments, self.seconds_left)

    def find_objects(self, wanted: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """Return the hash of each file or folder, given as a commit and a path, that exists."""
        pairs = [(commit, path) for commit, path in dict.fromkeys(wanted) if "\n" not in path]
        if not pairs:
            return {}
        request = "".join(f"{commit}:./{path}\n" for commit, path in pairs)
        output = self.ask("cat-file", "--batch-check=%(objectname)", data=os.fsencode(request))
        answers = os.fsdecode(output or b"").split("\n")
        return {pair: name for pair, name in zip(pairs, answers, strict=False) if name.isalnum()}

    def read_at(self, commit: str, path: str) -> str:
        """Return a file's text in a commit, or "" if that has no such file."""
        blob = self.find_objects([(commit, path)]).get((commit, path))
        data = self.ask("cat-file", "blob", blob) if blob else None
        return (data or b"").decode(errors="replace")

    def commit_at(self, moment: float) -> str:
        """Return the last commit that was made by a moment, or else the first of all."""
        for commit in self.history.timeline.commits:
            if self._was_made_by(commit, moment):
                return commit.hash
        if not self._dated_commits:
            return ""
        index = bisect_right(self._dated_commits, moment, key=lambda dated: dated[0])
        return self._dated_commits[max(index - 1, 0)][1]

    def _was_made_by(self, commit: CodeCommit, moment: float) -> bool:
        # Git counts whole seconds, and an assistant can save a note and commit within one.
        if commit.time == int(moment) and self._checkout.git:
            return timeline.find_exact_time(self._checkout.git, commit) <= moment
        return commit.time <= moment

    def newest(self, *commits: str) -> str:
        """Return the one of some commits that has the fewest after it. Any may be ""."""
        candidates = list(dict.fromkeys(filter(None, commits)))
        if len(candidates) <= 1:
            return "".join(candidates)
        return min(candidates, key=lambda commit: self._positions.get(commit, len(self._positions)))

    @cached_property
    def _positions(self) -> dict[str, int]:
        """Return how far back each commit is, the newest having 0."""
        hashes = [commit.hash for commit in self.history.timeline.commits]
        if len(hashes) >= timeline.MOST_COMMITS or not self.history.is_whole:
            hashes = [commit for _, commit in reversed(self._dated_commits)] or hashes
        return {commit: position for position, commit in enumerate(hashes)}

    @cached_property
    def _dated_commits(self) -> list[tuple[int, str]]:
        """Return the time and hash of many more commits than the timeline has, oldest first."""
        options = ("--timestamp", "--date-order", f"--max-count={_MOST_DATED_COMMITS}")
        words = (self.ask("rev-list", *options, self.head, "--") or b"").decode().split()
        return list(zip(map(int, words[::2]), words[1::2], strict=True))[::-1]
