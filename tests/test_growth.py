"""Work must grow no faster than the bank. These tests count it, and never time it."""

import cProfile
import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pytest
from support import git, needs_git
from support.stores import FILLERS, put_basic_note

from memory_bank.cli.commands import cli
from memory_bank.markdown import document
from memory_bank.storage import processes, run_git
from memory_bank.storage.journal import Journal
from memory_bank.storage.trash import EXISTS, Record
from memory_bank.storage.tree import Tree
from memory_bank.tools.dispatch import TOOLS

# For four times the bank: linear work grows 4 times or less, and a square 16 times.
MOST_GROWTH = 4.6
FIRST_COMMIT = 1_600_000_000
LONG_AGO = "2020-01-01 10:00:00"


def count_calls(work):
    """Count the calls of functions, built-in ones included."""
    profile = cProfile.Profile()
    profile.runcall(work)
    return sum(entry.callcount for entry in profile.getstats())


def assert_linear(project, fill, work, size=40):
    counts = []
    for count in (size, 4 * size):
        fill(project, count)
        work()  # This parses the files, which would hide much else.
        counts.append(count_calls(work))
    assert counts[1] < MOST_GROWTH * counts[0], counts


@pytest.fixture
def counted(monkeypatch):
    """Count the runs of git, the listings of folders and the characters that are parsed."""
    counts = Counter()

    def watch(module, name, measure):
        original = getattr(module, name)

        def count_and_call(*arguments, **options):
            counts[name] += measure(*arguments)
            return original(*arguments, **options)

        monkeypatch.setattr(module, name, count_and_call)

    watch(processes, "start", lambda *_: 1)
    watch(os, "listdir", lambda *_: 1)
    watch(document, "parse", lambda name, source, *_: len(source.text))
    return counts


def commit_each(project, changes):
    """Make a commit of each {name: text}, on a branch that starts afresh."""
    stream = "reset refs/heads/main\n"
    for number, files in enumerate(changes):
        stream += f"commit refs/heads/main\ncommitter A <a@b.c> {FIRST_COMMIT + number} +0000\n"
        stream += f"data {len(str(number))}\n{number}\n"
        for name, text in files.items():
            stream += f"M 644 inline memory-bank/{name}\ndata {len(text)}\n{text}\n"
    command = ["git", "fast-import", "--quiet", "--force"]
    subprocess.run(command, cwd=project.root, input=stream.encode(), check=True)
    git(project.root, "reset", "-q", "--hard")


def item(number, kind="decision", status=""):
    text = f"Step {number} of the queue, with enough words to be the length of a real entry"
    return f"- [{LONG_AGO}] - {status}{text} <!-- id:a{number:07} kind:{kind} -->\n"


def put_chain(project, count):
    items = [item(0, "focus", "**(superseded)** ")]
    for number in range(1, count):
        status = "**(superseded)** " if number < count - 1 else ""
        items.append(f"{item(number, 'focus', status)}  - supersedes [[a{number - 1:07}]]\n")
    project.put("activeContext.md", "## Current Focus\n\n" + "".join(items))


def put_linked_specs(project, count):
    for number in range(count):
        front = f"---\nid: s{number:07}\nkind: spec\nstatus: superseded\ndate: {LONG_AGO}\n---\n"
        project.put(f"specs/{number}.md", f"{front}\nAfter [this]({number // 2}.md).\n")
    project.put("index.md", "".join(f"- [Spec](specs/{number}.md)\n" for number in range(count)))


def put_broken_links(project, count):
    for number in range(count):
        project.put(f"note-{number}.md", f"See [it](draft-{number}.md).\n")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_memory", {"query": "queue"}),
        ("get_context", {"task": "mend the queue"}),
        ("maintain_memory", {"action": "check", "older_than_days": 30_000}),
    ],
)
def test_a_chain_of_superseded_entries_is_walked_once(project, tool, arguments):
    assert_linear(project, put_chain, lambda: project.ok(tool, **arguments), size=80)


def test_a_chain_longer_than_pythons_stack_comes_out_newest_first(project):
    count = sys.getrecursionlimit() + 1
    put_chain(project, count)

    hits = project.search("queue", limit=3)

    assert [hit["id"] for hit in hits] == [f"a{count - back:07}" for back in (1, 2, 3)]


def put_duplicates(project, count):
    copies = (item(number).replace("id:a", "id:b") for number in range(count))
    project.put("log.md", "## Decisions\n\n" + "".join([*map(item, range(count)), *copies]))


@pytest.mark.parametrize("fill", [put_linked_specs, put_broken_links, put_duplicates])
def test_doctor_does_not_go_through_the_bank_for_each_file(project, fill):
    assert_linear(project, fill, lambda: project.ok("maintain_memory", action="check"), size=12)


def test_an_error_that_keeps_coming_back_is_not_compared_with_all_its_copies(project):
    def fill(project, count):
        project.put("learnings.md", "".join(item(number, "error") for number in range(count)))

    def find():
        return project.ok("maintain_memory", action="patterns")["findings"]

    assert_linear(project, fill, find, size=150)
    assert [pattern["count"] for pattern in find()] == [600]


def test_a_write_of_many_files_goes_through_their_entries_once(project):
    counts = []
    for count in (12, 48):
        for number in range(count):
            items = (item(10 * number + each) for each in range(10))
            project.put(f"{number}.md", "".join(items) + f"\nSee [this]({count}/old.md).\n")
        project.put(f"{count}/old.md", "Text\n")
        rename = partial(project.update, f"{count}/old.md", move_to=f"{count}/new.md")
        project.status()
        counts.append(count_calls(rename))
    assert counts[1] < MOST_GROWTH * counts[0]


@pytest.mark.slow
@pytest.mark.parametrize("fill", FILLERS.values(), ids=FILLERS)
def test_an_import_and_its_undo_go_through_the_notes_once(project, tmp_path, fill):
    def count_both(count):
        source = fill(tmp_path / str(count), count)
        importing = count_calls(lambda: project.run("import", source))
        write_id = project.scope.bank.journal.list_writes()[-1].id
        return importing, count_calls(lambda: project.run("restore", write_id))

    count_both(1)  # This loads the modules, which would hide much else.
    for few, many in zip(count_both(40), count_both(160), strict=True):
        assert many < MOST_GROWTH * few


@pytest.mark.slow
def test_an_import_does_not_compare_each_new_note_with_each_changed_one(project, tmp_path):
    def count_second_import(count):
        source = tmp_path / str(count)
        for number in range(count):
            put_basic_note(source, f"Old {count} {number}", "## Facts")
        project.run("import", source)
        for number in range(count):
            put_basic_note(source, f"Old {count} {number}", "## Details")
            put_basic_note(source, f"New {count} {number}", "## Facts")
        return count_calls(lambda: project.run("import", source))

    few, many = count_second_import(40), count_second_import(160)
    assert many < MOST_GROWTH * few


def test_files_that_are_archived_together_keep_their_links(project):
    put_linked_specs(project, 4)
    project.put("archive/specs/1.md", "Taken\n")

    project.ok("maintain_memory", action="check", apply=True)

    assert "(0.md)" in project.text("archive/specs/0.md")
    assert "(../archive/specs/0.md)" in project.text("specs/1.md")
    assert "(../../specs/1.md)" in project.text("archive/specs/3.md")
    assert project.text("index.md").count("(archive/specs/") == 3
    assert project.text("archive/specs/1.md") == "Taken\n"


@needs_git
def test_doctor_runs_git_and_lists_folders_no_more_often_for_more_files(project, counted):
    counts = []
    # The first round fills the cache, which takes one run of git to check at each later commit.
    for count in (2, 5, 20):
        commit_each(project, ({f"plans/{number}.md": "- [ ] Do it\n"} for number in range(count)))
        counted.clear()
        pages = project.pages("maintain_memory", action="check")
        counts.append((counted["start"] / len(pages), counted["listdir"] / len(pages)))
        findings = [finding for page in pages for finding in page["findings"]]
        assert [finding["check"] for finding in findings] == ["stale_task"] * count
    assert counts[2] <= counts[1]


def test_archiving_lists_each_folder_once(project, counted):
    counts = []
    for count in (3, 12):
        put_linked_specs(project, count)
        counted.clear()
        assert project.ok("maintain_memory", action="check")["compaction"]["archived"] == count
        counts.append(counted["listdir"])
    assert counts[1] == counts[0]


def commit_a_growing_log(project, count, write=item):
    """Add five entries with each commit. The sixth commit also deletes the second entry."""
    items = [write(number) for number in range(5 * count)]
    versions = [items[: 5 * number] for number in range(1, count + 1)]
    for version in versions[5:]:
        del version[1]
    commit_each(project, ({"log.md": "## Decisions\n\n" + "".join(each)} for each in versions))


def read_log(project, *arguments):
    return json.loads(project.run("log", "--json", "--limit=1000", *arguments).stdout)["history"]


@needs_git
@pytest.mark.parametrize(("entry_id", "subjects"), [("a0000000", "0"), ("a0000001", "50")])
def test_a_saved_entrys_history_parses_only_the_commits_that_changed_it(
    project, counted, entry_id, subjects
):
    commit_a_growing_log(project, 100)
    counted.clear()

    events = read_log(project, entry_id)

    assert [event["subject"] for event in events] == list(subjects)
    assert counted["parse"] < 2 * len(project.text("log.md"))
    assert counted["start"] < 20


@needs_git
@pytest.mark.parametrize("write", [item, lambda number: item(number).partition(" <!--")[0] + "\n"])
def test_the_whole_log_parses_no_more_of_a_commit_in_a_longer_file(project, counted, write):
    parsed = []
    for count in (15, 60):
        commit_a_growing_log(project, count, write)
        counted.clear()
        assert len(read_log(project)) >= 5 * count
        parsed.append(counted["parse"])
    assert parsed[1] < MOST_GROWTH * parsed[0]


@needs_git
def test_history_sees_every_change_to_an_entry_deep_in_a_long_file(project):
    above, below = ("".join(map(item, range(start, start + 40))) for start in (1, 41))
    start = f"## Decisions\n\n{above}{item(0)}{below}"
    edits = [
        start.replace("Step 0 ", "Step zero "),
        start.replace(item(0), f"{item(0)}  and a second line\n"),
        start.replace("## Decisions", "## Choices"),
        start.replace(item(20), f"\n## Later\n\n{item(20)}"),
        f"---\ntags: [queue]\n---\n{start}",
    ]
    # Each edit is undone by the next commit, so no comparison of distant versions would find it.
    texts = [start, *(text for edit in edits for text in (edit, start)), start + item(99)]
    commit_each(project, ({"log.md": text} for text in texts))

    events = read_log(project, "a0000000")

    assert [int(event["subject"]) for event in events] == list(range(10, -1, -1))


@needs_git
def test_an_old_deletion_by_hand_is_explained_without_the_patches_of_all_the_years_since(
    project, monkeypatch
):
    commit_a_growing_log(project, 50)
    written = datetime.fromtimestamp(FIRST_COMMIT, UTC).isoformat()
    record = Record("w0000000", written, "log.md", new_excerpt=item(1), spans={"a0000001": [0, 1]})
    Journal(Tree(project.folder)).append(
        [replace(record, changed={"a0000001": {EXISTS: ["", "yes"]}})]
    )
    outputs = []
    run = run_git.run

    def run_and_keep(*arguments, **options):
        result = run(*arguments, **options)
        outputs.append(result.stdout)
        return result

    monkeypatch.setattr(run_git, "run", run_and_keep)

    assert json.loads(project.run("restore", "--json").stdout)["trash"] == []
    assert 0 < b"".join(outputs).count(b"+- [") < 25


@needs_git
@pytest.mark.parametrize("command", ["sync changes", "status --detail", "tasks --all"])
def test_a_long_listing_is_worked_out_once(project, command):
    def fill(project, count):
        for number in range(count):
            project.put(f"{number}.md", f"- [ ] Task {number}, {'and more ' * 40}\n")

    assert_linear(project, fill, lambda: project.run(*command.split()), size=30)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_benchmark_of_an_aged_bank_runs_every_tool_and_command():
    script = Path(__file__).parent / "benchmarks/aged.py"

    # At this size the ratios mean nothing, so neither does the exit status.
    done = subprocess.run([sys.executable, script, "--days=40"], capture_output=True, text=True)

    assert done.stdout.endswith("grow too fast.\n"), done.stderr
    measured = set(re.findall(r"^\| `([\w-]+)", done.stdout, re.MULTILINE))
    # The two servers are measured by their tools and routes.
    assert {*TOOLS, *cli.commands} - measured == {"serve", "ui"}
