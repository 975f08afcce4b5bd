"""Say when an entry was written, as a commit of the code. That commit is the entry's birth."""

from memory_bank.git.timeline import CodeCommit
from memory_bank.markdown.entry import Entry, is_adopted
from memory_bank.memory.evidence import doubt
from memory_bank.memory.evidence.cache import Cache
from memory_bank.memory.evidence.project import Project
from memory_bank.storage.parsed_files import Snapshot

# Stamps and commits have whole seconds, and may be from the very end of one.
_REST_OF_A_SECOND = 0.999


class Dating:
    """The births of the entries in one version of a bank."""

    def __init__(self, project: Project, snapshot: Snapshot, cache: Cache) -> None:
        self._project = project
        self._snapshot = snapshot
        self._cache = cache
        self._texts_at_base: dict[str, str] = {}

    def birth(self, entry: Entry, excerpt: str = "") -> str:
        """Return the commit as of which an entry, or its line with `excerpt`, was known to hold.

        That is the first to have it, or the one at which it was confirmed, and never one before
        the project's base. Return "" if it is older than every commit.
        """
        project = self._project
        line = self._snapshot.documents[entry.file].find_line(entry, excerpt)
        # What the base has is as old as the base, even if its line is reworded or git is shallow.
        old_text = self._read_at_base(entry.file)
        is_in_base = bool(line) and (excerpt or line) in old_text
        written = "" if is_in_base else self._find_first_commit(entry, line)
        confirmed = [
            self._find_confirmed_commit(short_hash)
            for short_hash in doubt.list_confirmed_commits(entry)
            if short_hash not in old_text
        ]
        return project.newest(written, project.base, *confirmed)

    def later_commits(self, entry: Entry) -> list[CodeCommit]:
        """Return the commits that came after an entry was written or confirmed, newest first."""
        birth = self.birth(entry)
        return self._project.history.timeline.after(birth) if birth else []

    def count_behind(self, entry: Entry) -> int:
        """Count the commits since an entry was written and its file last changed."""
        project = self._project
        if entry.file in project.uncommitted_notes:
            last_change = project.commit_at(self._get_file_time(entry))
        else:
            last_change = project.history.births.by_file.get(entry.file, "")
        start = project.newest(last_change, self.birth(entry))
        return sum(bool(commit.changes) for commit in project.history.timeline.after(start))

    def note_sighting(self, entry: Entry) -> float:
        """Remember that an entry exists. Return the earliest time at which it is known to have."""
        return self._cache.note_sighting(entry, self._get_file_time(entry))

    def _find_first_commit(self, entry: Entry, line: str) -> str:
        project = self._project
        births = project.history.births
        birth = births.of_line(line)
        if birth and birth != births.floor:
            return birth
        # It is older than all that was read, or not committed. A tool's stamp is right for both.
        if entry.stamp and entry.has_written_id and not is_adopted(entry.id):
            end_of_second = int(entry.stamp.at(project.zone).timestamp()) + _REST_OF_A_SECOND
            return project.commit_at(min(end_of_second, self.note_sighting(entry)))
        if birth or entry.file not in project.uncommitted_notes:
            return births.floor or births.by_file.get(entry.file, project.head)
        seen = self.note_sighting(entry)
        own_births = project.history.own_births
        if own_birth := own_births.of_line(line):
            seen = min(seen, own_births.times[own_birth] + _REST_OF_A_SECOND)
        return project.commit_at(seen)

    def _find_confirmed_commit(self, short_hash: str) -> str:
        history = self._project.history
        for commit in history.timeline.commits:
            if commit.hash.startswith(short_hash):
                return commit.hash
        # A rebase or a squash replaces the commit, but the confirmation then has a birth.
        return history.births.of_confirmation(short_hash) or self._project.head

    def _get_file_time(self, entry: Entry) -> float:
        return self._snapshot.stamps[entry.file].modified / 1e9

    def _read_at_base(self, file: str) -> str:
        project = self._project
        if project.base and file not in self._texts_at_base:
            self._texts_at_base[file] = project.read_at(project.base, project.bank + file)
        return self._texts_at_base.get(file, "")
