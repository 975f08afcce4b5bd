"""A project whose bank has been used every day, with its git history, archive and journal."""

import random
import subprocess
from collections import defaultdict
from datetime import UTC, datetime, timedelta

from banks import MadeUp

from memory_bank.storage import private
from memory_bank.storage.trash import EXISTS, Record, Trash
from memory_bank.storage.tree import Tree

# Each of these is from the first day.
OLD_DECISION = "d0000000"
OLD_TASK = "t0000000"
OLD_FOCUS = "f0000000"
OLD_SESSION = "s0000000000"
DELETED = "x0000000"
OLD_NOTE = "The first note, typed by hand"

LOGS = {
    "activeContext.md": "Current Focus",
    "decisionLog.md": "Decisions",
    "learnings.md": "Learnings",
    "notes.md": "Notes",
    "progress.md": "Tasks",
    "archive/progress.md": "Tasks",
}


class _Years:
    """Three commits and two sessions a day. Every part grows in step with the number of days."""

    def __init__(self, days):
        self._days = days
        self._chance = random.Random(1)
        self._words = MadeUp()
        self._now = datetime.now(UTC)
        self._session = ""
        # The items of each log, by id.
        self._logs = {name: {} for name in LOGS}
        self._touched = set()
        self._files = {}
        self._problems = []
        # The time of each commit, and the parts of the text of each file that it changes.
        self.commits = []
        self.journal = []
        self.trash = []

    def live(self):
        midnight = self._now.replace(hour=0, minute=0, second=0, microsecond=0)
        for day in range(self._days):
            start = midnight - timedelta(days=self._days - day)
            for hour, work in ((9, self._plan), (14, self._build), (17, self._tidy)):
                self._now = start + timedelta(hours=hour)
                work(day)
                self._commit()

    def _plan(self, day):
        self._hold_session(2 * day)
        previous = f"f{day - 1:07}" if day else ""
        self._save("activeContext.md", f"f{day:07}", "focus", f"Queue: {self._text()}", previous)
        self._save("decisionLog.md", f"d{2 * day:07}", "decision", self._text())
        for number in (2 * day, 2 * day + 1):
            self._save("progress.md", f"t{number:07}", "task", self._text())
        if not day:
            self._save("decisionLog.md", DELETED, "decision", self._text())

    def _build(self, day):
        self._hold_session(2 * day + 1)
        reversed_id = f"d{2 * (day // 2) - 1:07}" if day > 1 and day % 2 else ""
        text = f"{self._text()} in `src/part{day // 7}.py`"
        self._save("decisionLog.md", f"d{2 * day + 1:07}", "decision", text, reversed_id)
        if day % 5 == 0:
            self._problems.append(self._text())
        problem = self._chance.choice(self._problems)
        self._save("learnings.md", f"e{day:07}", "error", f"{problem} {self._text(1)}")
        self._save("learnings.md", f"r{day:07}", "solution", f"{problem} {self._text(2)}")
        self._save("progress.md", f"c{day:07}", "change", self._text())
        self._edit("progress.md", f"t{2 * day:07}", "[ ]", "[x]")
        # One task in twenty is forgotten.
        if day % 10:
            self._edit("progress.md", f"t{2 * day + 1:07}", "[ ]", "[x]")

    def _tidy(self, day):
        self._put("notes.md", day, f"- {self._text() if day else OLD_NOTE}\n")
        if day % 7 == 0:
            self._end_week(day // 7)
        if day == 3:
            self._edit("decisionLog.md", OLD_DECISION, " - ", " - On second thoughts, ")
            del self._logs["decisionLog.md"][DELETED]
        if day == self._days // 2:
            for id, item in list(self._logs["progress.md"].items()):
                if "[ ]" not in item:
                    self._put("archive/progress.md", id, self._logs["progress.md"].pop(id))
            self._touched.add("progress.md")

    def _end_week(self, week):
        call = f"from part{week - 1} import step{week - 1}\n\n" if week else ""
        body = f"step{week - 1}()" if week else "0"
        self._files[f"src/part{week}.py"] = [f"{call}def step{week}():\n    return {body}\n"]
        self._files[f"docs/page{week}.md"] = [f"# Page {week}\n\n{self._text(20)}\n"]
        key = f"key:src/part{week}.py::step{week} "
        self._save("learnings.md", f"n{week:07}", "annotation", self._text(), fields=key)
        steps = [f"- [ ] {self._text()}\n", f"- [x] {self._text()}\n"]
        link = f"\nSee [the notes](../notes.md), and [a draft](draft-{week}.md).\n"
        self._files[f"memory-bank/plans/week-{week}.md"] = [f"# Week {week}\n\n", *steps, link]
        status = "superseded" if week % 2 else "active"
        self._files[f"memory-bank/specs/spec-{week}.md"] = [
            f"---\nid: p{week:07}\nkind: spec\ntitle: Spec {week}\nstatus: {status}\n"
            f"date: {self._now:%Y-%m-%d}\n---\n\n{self._text(10)}, after [[d{14 * week:07}]]\n"
        ]

    def _hold_session(self, number):
        self._session = f"s{number:010}"
        name = f"memory-bank/sessions/{self._now:%Y-%m-%d-%H%M}-{self._session}.md"
        self._files[name] = [
            f"---\nid: {self._session}\nkind: session\ntitle: Session {number}\n"
            f"date: {self._now.isoformat()}\nbranch: main\n"
            f"ended: {(self._now + timedelta(hours=1)).isoformat()}\n---\n\n"
            f"{self._text(6)}\n\n## Next steps\n\n{self._text()}\n"
        ]

    def _text(self, fives=3):
        return " ".join(self._words.queries(fives))

    def _save(self, name, id, kind, text, supersedes="", fields=""):
        box = "[ ] " if kind == "task" else ""
        item = (
            f"- {box}[{self._now:%Y-%m-%d %H:%M:%S}] - {text} "
            f"<!-- id:{id} kind:{kind} {fields}session:{self._session} -->\n"
        )
        if supersedes:
            item += f"  - supersedes [[{supersedes}]]\n"
            self._edit(name, supersedes, "] - ", "] - **(superseded)** ")
        self._put(name, id, item)
        changed = {id: {EXISTS: ["", "yes"]}}
        when = self._now.isoformat()
        self.journal.append(
            Record(id, when, name, new_excerpt=item, spans={id: [0, 1]}, changed=changed)
        )

    def _edit(self, name, id, old, new):
        before = self._logs[name][id]
        self._put(name, id, after := before.replace(old, new, 1))
        record_id = f"w{len(self.trash):07}"
        self.trash.append(Record(record_id, self._now.isoformat(), name, "edit", 0, before, after))

    def _put(self, name, id, item):
        self._logs[name][id] = item
        self._touched.add(name)

    def _commit(self):
        for name in self._touched:
            heading = f"# Log\n\n## {LOGS[name]}\n\n"
            self._files[f"memory-bank/{name}"] = [heading, *self._logs[name].values()]
        self.commits.append((self._now, self._files))
        self._files = {}
        self._touched = set()


def build(project, days):
    """Make the project in a folder that does not exist yet."""
    years = _Years(days)
    years.live()
    subprocess.run(["git", "init", "-qb", "main", project], check=True)
    command = ["git", "fast-import", "--quiet"]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE) as importer:
        importer.stdin.writelines(text.encode() for text in _write_stream(years.commits))
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=project, check=True)
    _write_journal(project / "memory-bank", years)


def _write_stream(commits):
    """Yield the input of `git fast-import`, which stores each blob as a change to the one before.

    So a file's versions come together and newest first, which is how `git gc` would pack them.
    """
    versions = defaultdict(list)
    for number, (_, files) in enumerate(commits):
        for path, parts in files.items():
            versions[path].append((number, parts))
    marks = {}
    for path, numbered in versions.items():
        for number, parts in reversed(numbered):
            marks[number, path] = len(marks) + 1
            text = "".join(parts)
            yield f"blob\nmark :{len(marks)}\ndata {len(text)}\n{text}\n"
    for number, (when, files) in enumerate(commits):
        yield "commit refs/heads/main\n"
        yield f"committer Ada <ada@example.invalid> {when.timestamp():.0f} +0000\ndata 4\nWork\n"
        yield from (f"M 644 :{marks[number, path]} {path}\n" for path in files)


def _write_journal(bank, years):
    """Write the records as `Journal` and `Trash` do, but with no sync of the disk for each."""
    state = private.folders(bank)[0]
    (state / "journal").mkdir(parents=True)
    (state / "trash").mkdir()
    for record in years.journal:
        with open(state / "journal" / f"{record.time[:10]}.jsonl", "ab") as file:
            file.write(record.to_json() + b"\n")
    for record in years.trash:
        name = f"{datetime.fromisoformat(record.time):%Y%m%dT%H%M%S%f}-{record.id}_0000.json"
        (state / "trash" / name).write_bytes(record.to_json())
    assert len(Trash(Tree(bank)).records()) == len(years.trash)
