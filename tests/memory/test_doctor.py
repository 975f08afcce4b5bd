"""maintain_memory and doctor: the checks, and compaction."""

import os
import re
from collections import Counter
from datetime import UTC, date, datetime

import pytest
from hypothesis import example, given
from support import git, needs_git, plain, posix_only, put, tree
from support.strategies import markers_in, texts, with_markers

from memory_bank import limits
from memory_bank.memory.upkeep import archiving, folding
from memory_bank.storage import atomic
from memory_bank.storage.draft import Draft
from memory_bank.storage.parsed_files import ParsedFiles
from memory_bank.storage.tree import Tree
from memory_bank.tools import replies

TODAY = date.today()


def check(project, **arguments):
    return project.ok("maintain_memory", action="check", max_reply=10**6, **arguments)


def found(project):
    return [
        (finding["check"], finding["file"], finding["line"])
        for finding in check(project)["findings"]
    ]


def item(text, entry_id, fields="kind:decision"):
    return f"- {text} <!-- id:{entry_id * 8} {fields} -->\n"


@pytest.mark.parametrize(
    ("name", "severity", "line", "text"),
    [
        ("duplicate", "advice", 3, "## Todo\n- Same\n- Same\n"),
        ("duplicate", "advice", 2, item("Same", "a") * 2),
        (
            "near_duplicate",
            "advice",
            2,
            item("We keep all jobs in the Postgres queue", "a")
            + item("We keep all the jobs in Postgres queue now", "b"),
        ),
        ("repeated_id", "damage", 2, item("One", "a") + item("Two", "a")),
        (
            "repeated_key",
            "damage",
            2,
            item("One", "a", "kind:convention key:k") + item("Two", "b", "kind:convention key:K"),
        ),
        ("broken_link", "advice", 3, "Text\nand\n[[Nowhere]]\n"),
        ("broken_link", "advice", 1, "[x](note.md)\n"),
        ("stale_focus", "advice", 2, "## Current Focus\n- 2020-01-01: Old\n"),
        ("stale_task", "advice", 1, "- [ ] 2020-01-01: Old\n"),
        ("conflict_markers", "damage", 2, "a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n"),
        ("unclosed_fence", "damage", 3, "a\n\n```\nb\n"),
        ("front_matter", "damage", 1, "---\na: b: c\n---\n"),
        ("encoding", "damage", 2, b"a\ncaf\xe9\n"),
        ("unfilled_template", "advice", 3, "## Goals\n\n- [Describe the goal]\n"),
        ("secret", "damage", 2, "a\nghp_" + "a" * 36 + "\n"),
        ("oversized", "advice", 1, "word\n" * 20_000),
    ],
)
def test_each_fault_is_found_once_with_its_line_and_a_remedy(project, name, severity, line, text):
    project.put("notes.md", text)
    before = tree(project.root)

    (finding,) = check(project)["findings"]

    assert [finding[key] for key in ("check", "severity", "file", "line")] == [
        name,
        severity,
        "notes.md",
        line,
    ]
    assert finding["remedy"] and "ghp_" not in finding["message"]
    assert tree(project.root) == before


def test_what_only_looks_like_a_fault_is_not_reported(project):
    project.ok("initialize_memory_bank", project_brief_content="A kite shop.")
    project.put(
        "notes.md",
        "## Todo\n### Billing\n- [ ] Write tests\n### Auth\n- [ ] Write tests\n"
        "- [ ] A\n  - [ ] Check\n- [ ] B\n  - [ ] Check\n"
        f"## Log\n- {TODAY}: Ran the tests\n- 2020-01-01: Ran the tests\n\n"
        "`[[code]]` [ok](progress.md) [web](https://x.test/a.md)\n"
        + item("Move the service to the cluster in step 1", "a")
        + item("Move the service to the cluster in step 2", "b")
        + item("[ ] 2020-01-01: Some day", "c", "kind:task pinned:yes"),
    )

    assert found(project) == []


def test_doctor_exits_with_1_only_for_damage(project):
    project.run("doctor", code=1)
    project.put("a.md", "[[Nowhere]]\n")
    assert b"a.md:1: advice:" in project.run("doctor").stdout

    with (project.folder / "big.md").open("wb") as file:
        file.truncate(limits.FILE + 1)

    assert b"big.md:1: damage:" in project.run("doctor", code=1).stdout


def test_a_missing_path_comes_with_its_new_name_where_git_knows_it(project):
    for name in (
        "src/queue.py",
        "src/old.py",
        "src/kept.py",
        "lib/util.js",
        "old/ü x.md",
        "Makefile",
        "web/Node.js",
    ):
        (project.root / name).parent.mkdir(exist_ok=True)
        (project.root / name).write_text(f"{name}\n" * 20)
    project.commit()
    git(project.root, "mv", "src/queue.py", "src/jobs.py")
    git(project.root, "rm", "-qr", "src/old.py", "lib", "Makefile", "web")
    git(project.root, "mv", "old", "new")
    project.commit()
    git(project.root, "mv", "src/jobs.py", "src/work.py")
    (project.root / ".gitignore").write_text("local.py\n")
    project.put(
        "notes.md",
        "Jobs are in `src/queue.py:12`, beside kept.py.\n"
        "See old.py and [x](../src/never.py), and lib/.\n"
        "Node.js, and/or e.g. v1.2, https://x.test/src/a.py, `src/*.py`, `src/<name>.py`\n\n"
        "- [ ] Write src/new.py\n- [x] Removed src/old.py\n\n```\nsrc/example.py\n```\n"
        "`old/ü x.md` `Makefile` `old/` and `src\\queue.py`.\n"
        "## Quiet\n`src/kept.run` src/local.py. We removed `src/old.py`. Name them like "
        "src/test_a.py.\n",
    )

    findings = [
        (finding["line"], finding["message"], finding["remedy"][:21])
        for finding in check(project)["findings"]
    ]

    assert sorted(findings, key=str) == sorted(
        [
            (1, "src/queue.py no longer exists.", "It is now src/work.py"),
            (2, "old.py no longer exists.", "Correct the note, or "),
            (2, "src/never.py does not exist.", "Correct the note, or "),
            (2, "lib/ no longer exists.", "Correct the note, or "),
            (11, "old/ü x.md no longer exists.", "It is now new/ü x.md."),
            (11, "Makefile no longer exists.", "Correct the note, or "),
            (11, "old/ no longer exists.", "It is now new/."),
            (11, "src/queue.py no longer exists.", "It is now src/work.py"),
        ],
        key=str,
    )


def test_an_undated_task_is_as_old_as_its_files_last_commit(project, monkeypatch):
    project.put("progress.md", "- [ ] Undated\n")
    assert found(project) == []
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")

    project.commit()

    assert found(project) == [("stale_task", "progress.md", 1)]


def test_findings_come_in_pages(project):
    project.put("a.md", "".join(f"- {TODAY}: [[Nowhere {at}]]\n" for at in range(60)))

    pages = project.pages("maintain_memory", action="check", max_reply=1500)

    assert max(map(replies.size, pages)) <= 1500
    assert [finding["line"] for page in pages for finding in page["findings"]] == list(range(1, 61))


PROGRESS = f"""# Progress

## Tasks

- [x] 2020-01-01: Old and done [d](design.md)
- [ ] 2020-01-02: Old and open
- [x] 2020-01-03: Pinned <!-- id:pppppppp kind:task pinned:yes -->
- [x] {TODAY}: Just done
- [x] Undated

Done:
- 2020-01-04: Under a label

## 2020-02-01: Shipped

All of it.

## 2020-03-01

- [x] Parent
  - [ ] Open child

## The leak

- 2020-03-02: fixed
- It was the pool

## History

| Date | What |
|---|---|
| 2020-04-01 | A row |
| {TODAY} | A new row |
"""
DECISIONS = (
    "## Decisions\n\n"
    + item("2020-01-01: **(superseded)** Use Redis", "r")
    + item("2020-01-02: Use Postgres", "g")
    + "  - supersedes [[rrrrrrrr|Use Redis]]\n"
    + item("2020-01-03: Use Postgres", "h", "kind:decision tags:db pinned:yes")
    + item("2020-01-04: Why", "w")
    + "  - explains [[hhhhhhhh|Use Postgres]]\n"
)


@pytest.fixture
def aged(project):
    project.put("progress.md", PROGRESS)
    project.put("decisionLog.md", DECISIONS)
    project.put("design.md", "Design\n")
    return project


def everything(project):
    return Counter(
        (hit["content"].replace("../", ""), hit["status"], hit["time"])
        for hit in project.search(limit=100)
    )


def test_compaction_shows_what_it_would_do_then_does_only_that(aged):
    before, entries = tree(aged.root), everything(aged)
    old = aged.id_of("Old and done")
    planned = check(aged)["compaction"]
    assert tree(aged.root) == before

    done = check(aged, apply=True)["compaction"]

    assert done == planned | {"applied": True, "trash": done["trash"]}
    assert (done["folded"], done["archived"]) == (1, 5)
    assert (
        done["bytes_after"]
        == sum(path.stat().st_size for path in aged.folder.glob("*.md"))
        < done["bytes_before"]
    )
    archive, notes_of_place = re.subn(r" moved_after:\w+", "", aged.text("archive/progress.md"))
    assert notes_of_place == 4
    assert plain(archive) == (
        "# Progress\n\n## Tasks\n\n"
        "- [x] 2020-01-01: Old and done [d](../design.md) <!-- id kind:task -->\n\n"
        "Done:\n- 2020-01-04: Under a label <!-- id kind:task -->\n\n"
        "## 2020-02-01: Shipped\n\n<!-- id kind:task -->\n\nAll of it.\n\n"
        "## History\n\n| Date | What |\n|---|---|\n| 2020-04-01 | A row <!-- id kind:change --> |\n"
    )
    assert [text for text, *_ in entries - everything(aged)] == ["Use Postgres"]
    assert aged.get(old)["file"] == "archive/progress.md"
    (kept,) = aged.search("postgres")
    assert (aged.get(kept["id"])["pinned"], aged.get(kept["id"])["tags"]) == (True, ["db"])
    assert sorted(aged.links(kept["id"])) == [
        ("in", "explains", "w" * 8),
        ("out", "supersedes", "r" * 8),
    ]

    compacted = tree(aged.folder)
    assert check(aged, apply=True)["compaction"]["archived"] == 0 and tree(aged.folder) == compacted
    aged.run("restore", done["trash"])
    assert (aged.text("progress.md"), aged.text("decisionLog.md")) == (PROGRESS, DECISIONS)


@posix_only
@pytest.mark.parametrize("saves", [1, 2, 3])
def test_killed_halfway_compaction_has_lost_nothing_and_a_second_run_finishes(aged, saves):
    entries = everything(aged)
    replace, left = atomic.replace, [saves]

    def dying(path, *rest, **more):
        left[0] -= path.suffix == ".md"
        return replace(path, *rest, **more) if left[0] >= 0 else os._exit(9)

    if not (child := os.fork()):
        atomic.replace = dying
        check(aged, apply=True)
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    assert {text for text, *_ in entries} <= {text for text, *_ in everything(aged)}

    reply = check(aged, apply=True)

    assert [text for text, *_ in entries - everything(aged)] == ["Use Postgres"]
    assert not everything(aged) - entries
    assert (
        reply["damage"] == 0
        and "Shipped" not in aged.text("progress.md")
        and "Redis <" not in aged.text("decisionLog.md")
    )


def test_compaction_leaves_repeats_that_mean_something_and_never_reverses_a_decision(project):
    kept = "## Todo\n1. Test\n2. Migrate\n3. Test\n\n## List\n- [x] Tag\n\n## List\n- [x] Tag\n"
    kept += "\n[2020-01-01] - Login\n- [ ] Follow up\n"
    project.put("progress.md", kept)
    project.put(
        "decisionLog.md", "- 2020-01-01: Postgres\n- 2021-01-01: MySQL\n- 2022-01-01: Postgres\n"
    )

    check(project, apply=True)

    assert project.text("progress.md") == kept
    assert project.text("decisionLog.md") == "- 2021-01-01: MySQL\n- 2022-01-01: Postgres\n"


@needs_git
def test_two_branches_that_both_compact_merge_cleanly(aged):
    aged.run("setup", "git")
    aged.commit()
    for branch in ("one", "two"):
        git(aged.root, "checkout", "-qb", branch, "main")
        aged.save("task", f"From {branch}")
        check(aged, apply=True)
        aged.commit()

    git(aged.root, "merge", "one")

    assert max(everything(aged).values()) == 1 and check(aged)["damage"] == 0


@given(texts())
@example(text=f"{item('x', 'b') * 2}## Current Tasks\n{item('[ ] y', 'b', 'kind:task')}")
def test_compaction_of_any_file_loses_no_words_and_no_open_task(tmp_path_factory, text):
    folder = tmp_path_factory.getbasetemp() / "compacted"
    put(folder / "progress.md", with_markers(text))
    draft = Draft(ParsedFiles(Tree(folder)))
    before = draft.documents()["progress.md"]

    folding.fold(draft)
    archiving.archive(draft, datetime.now(UTC))

    after = draft.documents()
    assert markers_in("".join(document.text for document in after.values())) == markers_in(
        before.text
    )
    assert {e.content for e in before.entries if e.is_open} == {
        e.content for e in after[before.name].entries if e.is_open
    }
