"""Say what was committed after the bank last changed."""

import posixpath
from collections import Counter
from datetime import datetime
from itertools import filterfalse

from memory_bank.git.timeline import CodeCommit
from memory_bank.markdown.entry import is_private
from memory_bank.memory.evidence.project import Project
from memory_bank.storage.parsed_files import Snapshot

_MOST_FOLDERS = 5
_MOST_SUBJECTS = 5
_FOLDER_DEPTH = 2
_LONGEST_SUBJECT = 100
_SECONDS_IN_A_DAY = 24 * 3600


def describe(project: Project, snapshot: Snapshot) -> list[str]:
    """Return a line with the count and the time, one with the places, and the newest subjects."""
    history = project.history
    if not snapshot.documents or not history.timeline.commits:
        return []
    last = history.births.last
    last_time = float(history.births.times.get(last, 0))
    # A private note may have been written on any branch, and brings no shared one up to date.
    for name in filterfalse(is_private, project.uncommitted_notes):
        modified = snapshot.stamps[name].modified / 1e9
        if modified > last_time:
            last, last_time = project.commit_at(modified), modified
    if not last:
        return []
    commits = [commit for commit in history.timeline.after(last) if commit.changes]
    # If a merge brought the notes in, the commits that were here before them did not come after.
    if not history.timeline.is_on_main_line(last):
        commits = [commit for commit in commits if commit.time >= int(last_time)]
    if not commits:
        return []

    count = len(commits)
    if last not in history.timeline:
        # Keeping to a folder means reading every commit's tree.
        paths = ["."] if project.repository and project.repository.prefix else []
        revisions = f"{last}..{project.head}"
        output = project.ask("rev-list", "--count", "--no-merges", revisions, "--", *paths)
        count = int(output or count)
    changed_on = datetime.fromtimestamp(last_time, project.zone).date()
    days = round((commits[0].time - last_time) / _SECONDS_IN_A_DAY)
    counted = f"{count:,} commits" if count > 1 else "1 commit"
    span = f"over {days:,} days" if days > 1 else "within a day"
    lines = [
        f"{counted} came after the bank last changed on {changed_on}, {span}.",
        f"Where: {_list_places(commits)}",
    ]
    for commit in commits[:_MOST_SUBJECTS]:
        lines.append(f"{commit.name} {commit.quote_subject(_LONGEST_SUBJECT)}")
    return [" ".join(line.split()) for line in lines]


def _list_places(commits: list[CodeCommit]) -> str:
    """Return the folders that the most commits have changed, as in "src/api (12), docs (3)"."""
    counts = Counter[str]()
    for commit in commits:
        counts.update(dict.fromkeys(_find_place(change.path) for change in commit.changes).keys())
    return ", ".join(f"{place} ({count})" for place, count in counts.most_common(_MOST_FOLDERS))


def _find_place(path: str) -> str:
    """Return the top folders of a path, or the path itself if it is in none."""
    return "/".join(posixpath.dirname(path).split("/")[:_FOLDER_DEPTH]) or path
