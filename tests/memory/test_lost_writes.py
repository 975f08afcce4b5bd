"""An acknowledged write comes back after an editor or git has destroyed it."""

import json
import re
import shutil
import time
from pathlib import Path

import pytest
from support import Project, git, needs_git, plain, tree

LOG = "# Decisions\n\n- Use Redis for the queue\n"


@pytest.fixture
def project(project):
    project.put("decisionLog.md", LOG)
    project.commit("Start")
    git(project.root, "branch", "-M", "main")
    return project


def noticed(project):
    """Return the ids that the status names, having checked that the brief and doctor agree."""
    project.restart()
    lines = [line for line in project.status().get("warnings", []) if "vanished" in line]
    findings = project.ok("maintain_memory", action="check")["findings"]
    assert len(lines) == sum(finding["check"] == "vanished" for finding in findings) <= 1
    assert all(line in project.brief() for line in lines)
    assert lines or "vanished" not in project.brief()
    return re.findall(r"\w+", lines[0].split(": ")[1].split(".")[0]) if lines else []


def listed(project, *flags):
    rows = json.loads(project.run("restore", "--json", *flags).stdout)["trash"]
    return [row["id"] for row in rows if row.get("lost")]


def edit(project, old, new, name="decisionLog.md"):
    project.put(name, re.sub(old, new, project.text(name)))


def test_an_entry_that_a_stale_editor_overwrote_comes_back_beside_what_was_typed(project):
    lost = project.save("decision", "Use Postgres for the queue\n\nRedis lost jobs.", tags=["db"])
    written = project.get(lost)
    project.put("decisionLog.md", LOG + "- Typed by hand\n")
    before = tree(project.root)

    assert noticed(project) == listed(project) == [lost]
    assert "Postgres" not in project.brief() + json.dumps(project.status())
    assert f"restore {lost}" in project.fails("not_found", "get_memory", id=lost)["message"]
    assert b"Redis lost jobs." in project.run("restore", lost, "--show").stdout
    assert tree(project.root) == before

    project.run("restore", lost)
    assert project.get(lost) == written
    assert "- Typed by hand" in project.text("decisionLog.md")
    assert noticed(project) == listed(project) == []
    project.run("restore", lost, code=1)


@pytest.mark.parametrize("discard", ["reset --hard", "checkout .", "stash -u"])
def test_all_that_git_discards_comes_back_as_it_was(project, discard):
    old = project.id_of("Use Redis")
    project.save("decision", "Use Postgres", supersedes=old)
    project.update(project.save("task", "Port the worker"), status="doing", content="Port it")
    project.save("dead_end", "Sharding did not work")
    project.save("entity", "Runs the jobs", title="Worker")
    project.save("observation", "Polls every second", key="Worker")
    project.session("end", summary="Half done", next_steps="Finish")
    project.write("design/queue.md", "# Queue\n\nOne table.\n\n## Risks\n\n- [ ] Bloat\n")
    project.write("design/queue.md", "One table of jobs.", old_text="One table.")
    before = {path: plain(path.read_text()) for path in project.folder.rglob("*.md")}

    git(project.root, *discard.split())
    git(project.root, "stash", "clear")
    git(project.root, "clean", "-xdf")
    assert noticed(project)
    project.run("restore", "--lost")

    assert {path: plain(path.read_text()) for path in project.folder.rglob("*.md")} == before
    assert noticed(project) == listed(project) == []


def test_a_change_that_was_overwritten_comes_back_under_later_ones(project):
    task = project.save("task", "Port the worker")
    project.commit()
    project.update(task, content="Port both workers", status="doing")
    git(project.root, "reset", "--hard")
    project.update(task, tags=["queue"])

    assert noticed(project) == [task]
    project.run("restore", task)

    entry = project.get(task)
    assert (entry["content"], entry["status"]) == ("Port both workers", "doing")
    assert entry["tags"] == ["queue"]


def test_unticking_a_box_by_hand_is_listed_but_not_mentioned(project):
    task = project.save("task", "Port the worker")
    project.update(task, status="done")
    edit(project, r"\[x\]", "[ ]", "progress.md")

    assert (noticed(project), listed(project)) == ([], [task])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use Postgres for", "We chose another database for"),
        (r" <!--.*-->", ""),
        (r"Use Postgres.*", "Quite other words"),
        (r"- \[.*", "* Use Postgres for the whole queue"),
        (r"- \[(.*) for (.*) <!--.*", r"* \\[\1\n  for \2"),
        (r"- \[", "```\n- ["),
    ],
)
def test_rewording_and_formatting_by_hand_are_no_loss(project, old, new):
    project.save("decision", "Use Postgres for the queue")
    edit(project, old, new)

    assert noticed(project) == listed(project) == []


def test_text_without_ids_may_be_reworded_rewrapped_and_moved_too(project):
    text = "The queue is one table that every worker polls once a second."
    project.write("a.md", f"# Queue\n\n{text}\n\n## Todo\n\n- [ ] Add an index on state\n")
    edit(project, "every worker", "every\nworker", "a.md")
    edit(project, "Add an index", "Add a partial index", "a.md")
    assert noticed(project) == []

    (project.folder / "a.md").rename(project.folder / "b.md")
    edit(project, "a partial", "an", "b.md")
    assert noticed(project) == []


def test_what_a_tool_removed_or_saved_again_is_no_loss(project):
    project.ok("delete_memory", id=project.save("decision", "Use Kafka"))
    project.save("decision", "Use Postgres")
    git(project.root, "reset", "--hard")
    project.save("decision", "Use Postgres")

    assert noticed(project) == []


def test_of_two_entries_with_one_text_the_one_that_vanished_is_missed(project):
    project.append("log.md", "Ran the tests")
    stale = project.text("log.md")
    second = project.append("log.md", "Ran the tests")["id"]
    project.put("log.md", stale)

    assert noticed(project) == [second]


def test_another_branch_a_stash_and_a_rebase_are_no_loss(project, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
    git(project.root, "checkout", "-qb", "topic")
    project.update(project.id_of("Use Redis"), content="Use Redis for the cache")
    project.save("decision", "Use Postgres")
    project.write("a.md", "Some prose that has no id at all.\n")
    project.commit()
    git(project.root, "checkout", "-q", "main")
    assert noticed(project) == listed(project) == []

    project.put("decisionLog.md", "# Decisions\n\n- Use NATS\n")
    project.commit()
    git(project.root, "checkout", "-q", "topic")
    stashed = project.save("decision", "Use tabs")
    git(project.root, "rebase", "--autostash", "main", check=False)
    assert project.unmerged() and noticed(project) == []

    git(project.root, "rebase", "--abort")
    git(project.root, "stash")
    assert noticed(project) == []
    git(project.root, "stash", "drop")
    assert noticed(project) == [stashed]


def test_an_entry_that_was_committed_is_not_mentioned_but_still_comes_back(project):
    lost = project.save("decision", "Use Postgres")
    project.commit()
    git(project.root, "reset", "--hard", "HEAD~")
    assert (noticed(project), listed(project)) == ([], [lost])

    project.run("restore", lost)
    assert project.get(lost)["content"] == "Use Postgres"


def test_what_a_removed_worktree_had_written_comes_back_in_another(project, tmp_path):
    git(project.root, "worktree", "add", "-q", str(tmp_path / "trial"))
    lost = Project(tmp_path.resolve() / "trial").save("dead_end", "Sharding did not work")
    assert listed(project, "--all") == []

    git(project.root, "worktree", "remove", "--force", str(tmp_path / "trial"))
    assert (noticed(project), listed(project), listed(project, "--all")) == ([], [], [lost])
    project.run("restore", lost, "--all")

    assert project.get(lost)["content"] == "Sharding did not work"
    assert project.text("learnings.md").endswith("\n")
    assert listed(project, "--all") == []


@pytest.mark.parametrize("edited", ["Use Postgres\n\nIt is fast.", "Use Postgres for the queu"])
def test_an_edit_on_another_branch_is_no_loss_if_shortened_or_corrected(project, edited):
    entry = project.save("decision", "Use Postgres\n\nIt is fast.\n\nWe know it.")
    project.commit()
    git(project.root, "checkout", "-qb", "topic")
    project.update(entry, content=edited)
    edit(project, "queu ", "queue ")
    project.commit()
    git(project.root, "checkout", "-q", "main")

    assert noticed(project) == listed(project) == []


def test_a_commit_with_a_similar_line_hides_no_loss(project):
    lost = project.save("decision", "Use Postgres for the job queue")
    git(project.root, "reset", "--hard")
    project.put("rules.md", "- Never use Postgres for the cache or the job queue\n")
    project.commit()

    assert noticed(project) == [lost]


def test_a_file_that_was_renamed_and_reworded_is_no_loss(project):
    project.write("a.md", "# Queue\n\nEvery worker polls one table.\n\nJobs get three tries.\n")
    (project.folder / "a.md").rename(project.folder / "b.md")
    edit(project, "three", "four", "b.md")

    assert noticed(project) == listed(project) == []


def test_text_comes_back_in_a_file_that_was_renamed_by_hand(project):
    deleted = project.save("decision", "Use tabs")
    project.ok("delete_memory", id=deleted)
    lost = project.save("decision", "Use Postgres")
    project.put("decisionLog.md", LOG)
    (project.folder / "decisionLog.md").rename(project.folder / "decisions.md")

    for entry in (lost, deleted):
        project.run("restore", entry)
        assert project.get(entry)["file"] == "decisions.md"
    assert not (project.folder / "decisionLog.md").exists()


def test_private_text_does_not_follow_its_file_to_a_shared_name(project):
    (project.root / ".gitignore").write_text("mine.md\n")
    project.put("mine.md", LOG)
    (project.folder / "decisionLog.md").unlink()
    lost = project.append("mine.md", "Ask for a raise")["id"]
    (project.folder / "mine.md").unlink()
    project.put("ours.md", LOG)

    project.run("restore", lost)

    assert (project.get(lost)["file"], project.text("ours.md")) == ("mine.md", LOG)


@pytest.mark.parametrize("by_hand", [True, False])
def test_an_overwritten_edit_comes_back_though_the_old_text_was_changed_since(project, by_hand):
    entry = project.save("decision", "Use Postgres")
    project.commit()
    project.update(entry, content="Use Postgres, which won our benchmark")
    git(project.root, "reset", "--hard")
    if by_hand:
        edit(project, "Use Postgres", "Use PostgreSQL")
    else:
        project.update(entry, content="Use PostgreSQL")
    assert (noticed(project), listed(project)) == ([], [entry])

    trash = re.search(r"trash as (\w+)", project.run("restore", entry).stdout.decode())[1]

    assert project.get(entry)["content"] == "Use Postgres, which won our benchmark"
    assert b"Use PostgreSQL" in project.run("restore", trash, "--show").stdout
    assert listed(project) == []


def test_the_tags_of_a_page_come_back(project):
    page = project.save("entity", "Runs the jobs", title="Worker")
    project.commit()
    project.update(page, tags=["queue"])
    git(project.root, "reset", "--hard")

    project.run("restore", page)

    assert project.get(page)["tags"] == ["queue"]


def test_a_file_comes_back_without_what_tools_had_removed_from_it_or_moved(project):
    project.write(
        "a.md", "# Queue\n\n## A\n\nOne table.\n\n## B\n\nIt bloats.\n\n## C\n\nIt locks.\n"
    )
    project.ok("delete_memory", id=project.id_of("It bloats"))
    project.update(project.id_of("It locks"), move_to="decisionLog.md")
    (project.folder / "a.md").unlink()

    project.run("restore", "--lost")

    assert re.findall(r"One table|It \w+", project.text("a.md")) == ["One table"]


@pytest.mark.parametrize(("file", "section"), [("a.md", "Backend"), ("c.md", "Inbox")])
def test_a_move_that_was_overwritten_does_not_undo_a_later_one(project, file, section):
    task = project.append("a.md", "Tune the cache", "Inbox")["id"]
    stale = project.text("a.md")
    project.update(task, move_to="b.md#Frontend")
    project.update(task, tags=["speed"])
    project.put("a.md", stale)
    project.put("b.md", "# B\n")
    project.update(task, move_to=f"{file}#{section}")

    project.run("restore", task)

    entry = project.get(task)
    assert (entry["file"], entry["section"], entry["tags"]) == (file, section, ["speed"])


def test_a_page_in_the_trash_is_listed_by_its_words(project):
    project.put("queue.md", "---\ntags: [jobs]\n---\n\nOne table holds the jobs.\n")
    project.run("delete", "queue.md")

    (row,) = json.loads(project.run("restore", "--json").stdout)["trash"]

    assert row["text"].startswith("One table holds the jobs.")


def test_a_lost_value_does_not_rival_the_one_that_its_key_has_now(project):
    lost = project.save("convention", "Indent with tabs", key="indent")
    git(project.root, "clean", "-xdf")
    current = project.save("convention", "Indent with spaces", key="indent")
    assert (noticed(project), listed(project)) == ([], [lost])

    project.run("restore", lost)

    assert [project.get(id)["status"] for id in (lost, current)] == ["superseded", "active"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_run_of_lost_entries_comes_back_in_order_above_what_was_typed(project, line_end):
    project.put("decisionLog.md", LOG.replace("\n", line_end))
    project.save("decision", "Use tabs")
    stale = project.text("decisionLog.md")
    for text in ("Use Postgres\n\nIt is fast.", "Use NATS", "Use uv"):
        project.save("decision", text)
    written = project.text("decisionLog.md")
    project.put("decisionLog.md", f"{stale}- Typed by hand{line_end}")

    project.run("restore", "--lost")

    assert project.text("decisionLog.md") == f"{written}- Typed by hand{line_end}"


def test_the_notice_ends_when_it_is_dismissed_or_after_seven_days(project, monkeypatch):
    first, second = (project.save("decision", text) for text in ("Use Postgres", "Use tabs"))
    git(project.root, "reset", "--hard")
    project.run("restore", "--dismiss", first)
    assert noticed(project) == [second]

    now = time.time()
    for days, expected in ((6, [second]), (8, [])):
        project.put("decisionLog.md", f"{LOG}- Day {days}\n")
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86_400)
        assert noticed(project) == expected
    assert sorted(listed(project)) == sorted([first, second])


def test_a_bank_that_git_clean_took_whole_comes_back(tmp_path):
    git(tmp_path, "init", "-q", "fresh")
    project = Project(tmp_path.resolve() / "fresh")
    lost = project.save("dead_end", "Sharding did not work")
    git(project.root, "clean", "-xdf")

    assert lost in project.brief() and lost in project.status()["warnings"][0]
    assert lost.encode() in project.run("doctor", code=1).stderr
    project.run("restore", lost)
    assert project.get(lost)["kind"] == "dead_end"


def test_without_git_the_journal_is_local(project):
    shutil.rmtree(project.root / ".git")
    lost = project.save("decision", "Use Postgres")
    project.put("decisionLog.md", LOG)

    assert noticed(project) == [lost]


def test_half_a_line_in_the_journal_hides_no_other_record(project):
    first = project.save("decision", "Use Postgres")
    (day,) = (project.root / ".git").rglob("*.jsonl")
    day.write_bytes(day.read_bytes() + b'{"format": 1, "id": "cut sh')
    second = project.save("decision", "Use tabs")
    git(project.root, "reset", "--hard")

    assert noticed(project) == [first, second]


@pytest.mark.parametrize("was_duplicate", [True, False])
def test_a_repeated_request_writes_an_entry_that_has_vanished_again(project, was_duplicate):
    if was_duplicate:
        project.save("decision", "Use Postgres")
    project.save("decision", "Use Postgres", request_id="one")
    git(project.root, "reset", "--hard")

    again = project.save("decision", "Use Postgres", request_id="one")

    assert project.get(again)["content"] == "Use Postgres"


def test_an_entry_that_a_retry_wrote_again_is_not_doubled(project):
    lost = project.save("decision", "Use Postgres", request_id="one")
    git(project.root, "reset", "--hard")
    again = project.save("decision", "Use Postgres", request_id="one")

    assert again.encode() in project.run("restore", lost).stdout
    assert project.text("decisionLog.md").count("Use Postgres") == 1


@pytest.mark.parametrize("words_before", [0, 4, 7])
def test_purging_finds_a_text_in_labels_and_file_names_that_cut_it_short(project, words_before):
    secret = "Zebra_Crossing*99 and the Long Way round"
    text = "login " * words_before + secret
    page = project.save("entity", "The admin account", title=text)
    task = project.save("task", f"Do {text}", links=[f"about:{page}"])
    for entry in (task, page):
        project.ok("delete_memory", id=entry)

    project.run("purge", secret)

    assert [
        path for path, data in tree(project.root).items() if b"zebra" in (data or b"").lower()
    ] == []
    project.run("restore", page)
    assert project.get(page)["content"] == "The admin account"


@pytest.mark.parametrize("text", ["excerpt", "reason", "decisionLog"])
def test_purging_a_word_that_the_records_use_leaves_them_whole(project, text):
    lost = project.save("decision", "Use Postgres")
    written = project.text("decisionLog.md")
    git(project.root, "reset", "--hard")

    project.run("purge", text)
    project.run("restore", lost)

    assert project.text("decisionLog.md") == written


@needs_git
def test_purging_removes_a_text_from_all_private_state_and_spares_the_rest(project):
    secret = 'hunter_2 "the\\vault"'
    kept = project.save("decision", "Use Postgres")
    leaked = project.save("convention", f"Log in with\n{secret}", key=secret, tags=["auth"])
    project.ok("sync_memory", action="changes")
    project.put("old.md", f"caf\xe9 {secret}\n".encode("cp1252"))
    project.run("convert", "old.md", "--from", "cp1252")
    trash = project.ok("delete_memory", id=leaked)["trash"]

    assert b"still in old.md" in project.run("purge", "-", stdin=secret.encode()).stderr
    (project.folder / "old.md").unlink()

    for folder in (project.root, Path.home()):
        assert [path for path, data in tree(folder).items() if data and b"hunter" in data] == []
    git(project.root, "reset", "--hard")
    project.run("restore", kept)
    project.restore(trash)
    assert project.get(kept)["content"] == "Use Postgres"
    assert project.get(leaked)["content"] == "Log in with\n[purged]"
    project.run("purge", "abc", code=1)
