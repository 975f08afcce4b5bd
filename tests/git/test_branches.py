"""Work that follows our rules and prompts on several branches, and everyday habits with git."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from support import Project, git, needs_git

from memory_bank.git import driver
from memory_bank.memory.entries.author import Author

pytestmark = needs_git


@pytest.fixture
def team(project, monkeypatch):
    """A project on main with the driver, where each write is a second later than the last."""
    start, seconds = datetime.now(UTC).replace(second=0), count()
    monkeypatch.setattr(Author, "now", lambda author: start + timedelta(seconds=next(seconds)))
    project.folder.mkdir(exist_ok=True)
    for step in driver.plan_steps(project.folder):
        step.apply()
    project.commit("Start")
    return project


def switch(project, branch, start=None):
    project.commit()
    git(project.root, "checkout", "-q", *(("-b", branch, start) if start else (branch,)))


def part(project, heading):
    return project.brief().partition(f"\n## {heading}")[2].partition("\n## ")[0]


def damage(project):
    findings = project.ok("maintain_memory", action="check")["findings"]
    return [finding for finding in findings if finding["severity"] == "damage"]


def move_focus(project, text):
    """Do as the prompt update_memory_bank says."""
    for old in project.search(kind="focus", status="active"):
        project.update(old["id"], status="resolved")
    return project.save("focus", text, key="current")


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize("earlier_focus", ["", "Planning"])
def test_the_focus_of_each_branch_stays_until_the_next_is_saved(team, how, earlier_focus):
    if earlier_focus:
        move_focus(team, earlier_focus)
    switch(team, "mail", "main")
    move_focus(team, "Drafting")
    team.commit()
    move_focus(team, "The mailer")
    switch(team, "cart", "main")
    move_focus(team, "The cart")
    switch(team, "mail")

    git(team.root, how, "cart")

    latest, earlier = part(team, "Current focus").strip().split("\n")
    assert "(current) The cart" in latest and "(current, earlier) The mailer" in earlier
    assert not damage(team)
    team.save("focus", "The release", key="current")
    assert team.found(kind="focus", status="active") == ["The release"]


@pytest.mark.parametrize("on_main", ["resolved", "deleted", "superseded"])
def test_a_new_focus_outlives_what_another_branch_did_with_the_old(team, on_main):
    old = move_focus(team, "Planning")
    switch(team, "cart", "main")
    move_focus(team, "The cart")
    switch(team, "main")
    if on_main == "deleted":
        team.ok("delete_memory", id=old)
    else:
        team.update(old, status=on_main)
    team.commit()

    git(team.root, "merge", "cart")

    assert team.found(kind="focus", status="active") == ["The cart"]


@pytest.mark.slow
@pytest.mark.parametrize("base", ["nothing", "init", "work"])
def test_three_branches_that_follow_every_rule_merge_with_no_conflict(team, base):
    shared = []
    if base != "nothing":
        team.run("init")
    if base == "work":
        move_focus(team, "Planning")
        shared = [team.save(kind, f"Old {kind}") for kind in ("task", "question", "decision")]
    team.session("start")
    team.save("note", "Before the branches")
    team.commit()
    kinds = ("decision", "task", "error", "dead_end", "convention", "question", "change", "note")
    for branch in ("cart", "mail", "shop"):
        switch(team, branch, "main")
        if branch != "mail":
            team.ok("initialize_memory_bank", project_brief_content=f"A {branch} for tea")
        for kind in kinds:
            team.save(kind, f"The {kind} of {branch}")
        if shared:
            team.update(shared[0], status="done")
            team.update(shared[1], status="resolved")
            team.save("decision", f"Reversed on {branch}", supersedes=shared[2])
        move_focus(team, f"The focus of {branch}")
        team.session("end", summary=f"Did {branch}", next_steps=f"Ship {branch}")
        team.session("start")
    switch(team, "main")

    for branch in ("cart", "mail", "shop"):
        git(team.root, "merge", branch)

    found = team.found(limit=100, max_reply=10**6)
    for kind in (*kinds, "focus"):
        assert sum(text.startswith(f"The {kind} of") for text in found) == 3
    for path in team.folder.glob("*.md"):
        headings = [line for line in path.read_text().split("\n") if line.startswith("#")]
        assert len(set(headings)) == len(headings), path.read_text()
    assert "Ship shop" in part(team, "Last handoff") and not damage(team)


@pytest.mark.parametrize("first_write", ["before the branch", "on the branch"])
def test_a_session_that_stays_open_across_checkouts_has_a_file_on_each_branch(team, first_write):
    tasks = [team.save("task", text) for text in ("Port it", "Test it")]
    session = team.session("start")["id"]
    if first_write == "before the branch":
        team.save("note", "Early")
    switch(team, "topic", "main")
    team.update(tasks[0], status="done")
    team.session("end", summary="On the topic")
    switch(team, "main")
    team.session("start", id=session)
    team.update(tasks[1], status="done")
    team.session("end", summary="On main")
    team.commit()

    git(team.root, "merge", "topic")

    texts = [path.read_text() for path in (team.folder / "sessions").iterdir()]
    assert len(texts) == 2 and sum(f"id: {session}" in text.replace('"', "") for text in texts) == 1
    got = team.session("get", id=session)
    assert got["summary"] == "On main" and set(tasks) <= {entry["id"] for entry in got["entries"]}
    assert "never ended" not in team.brief() and not damage(team)


def test_a_sessions_uncommitted_file_goes_along_to_a_new_branch(team):
    team.session("start")
    team.save("note", "On main")
    git(team.root, "checkout", "-qb", "topic")
    team.save("note", "On the topic")
    team.commit()

    team.session("end", summary="Done")

    assert len(list((team.folder / "sessions").iterdir())) == 1
    assert team.session("get")["branch"] == "topic"


MERGES = {
    "merge": [("merge", "--no-ff", "topic")],
    "fast-forward": [("merge", "--ff-only", "topic")],
    "squash": [("merge", "--squash", "topic"), ("commit", "-m", "Squashed")],
    "rebase": [("cherry-pick", "-x", "topic")],
}


@pytest.mark.parametrize("how", MERGES)
@pytest.mark.parametrize(("target", "is_deleted"), [("main", True), ("epic", False)])
def test_a_merged_branchs_handoff_belongs_to_the_branch_that_it_joined(
    team, how, target, is_deleted
):
    if target != "main":
        switch(team, target, "main")
    team.session("end", summary="Earlier")
    switch(team, "topic", target)
    team.session("end", summary="Merged work")
    switch(team, target)

    for command in MERGES[how]:
        git(team.root, *command)
    if is_deleted:
        git(team.root, "branch", "-D", "topic")

    handoff = part(team, "Last handoff")
    assert "on topic, since merged" in handoff and "Merged work" in handoff


def test_a_handoff_that_joined_main_is_not_that_of_a_branch_which_only_caught_up(team):
    switch(team, "cart", "main")
    team.session("end", summary="Half of the cart")
    switch(team, "mail", "main")
    team.session("end", summary="All of the mailer")
    switch(team, "main")
    git(team.root, "merge", "mail")
    git(team.root, "branch", "-d", "mail")
    switch(team, "cart")

    git(team.root, "merge", "main")

    assert "Half of the cart" in part(team, "Last handoff")
    switch(team, "stacked", "cart")
    assert "another branch" in part(team, "Last handoff")


@pytest.mark.parametrize("name", ["UP.MD", "Notes.Markdown"])
def test_the_driver_merges_a_file_whatever_the_case_of_its_extension(team, name):
    team.put(name, "- a\n")
    assert "warnings" not in json.loads(team.run("setup", "git", "--json").stdout)
    switch(team, "topic", "main")
    team.put(name, "- a\n- c\n")
    switch(team, "main")
    team.put(name, "- a\n- b\n")
    team.commit()

    git(team.root, "merge", "topic")

    assert team.text(name) == "- a\n- b\n- c\n"


def dispute_a_convention(project):
    project.put("notes.md", "- a\n- Use Redis <!-- id:aaaaaaaa kind:convention key:queue -->\n")
    for branch, queue in (("topic", "NATS"), ("ours", "Kafka")):
        switch(project, branch, "main")
        project.put("notes.md", project.text("notes.md").replace("Redis", queue))
    project.commit()


@pytest.mark.parametrize("style", ["diff3", "zdiff3"])
def test_a_real_conflict_shows_the_base_if_git_is_set_to(team, style):
    git(team.root, "config", "merge.conflictStyle", style)
    dispute_a_convention(team)

    git(team.root, "merge", "topic", check=False)

    merged = team.text("notes.md")
    assert [line.partition(" <!--")[0] for line in merged.splitlines()] == [
        "- a",
        "<<<<<<< ours",
        "- Use Kafka",
        "||||||| base",
        "- Use Redis",
        "=======",
        "- Use NATS",
        ">>>>>>> theirs",
    ]
    team.run("resolve", code=1)
    assert team.text("notes.md") == merged


def test_resolve_does_not_advise_the_choice_that_it_was_given(team):
    dispute_a_convention(team)
    git(team.root, "merge", "topic", check=False)

    advice = team.run("resolve", "--prefer", "both", code=1).stderr
    assert b"--prefer ours or theirs" in advice and b"both" not in advice
    team.put("notes.md", "- No markers\n")
    assert b"--prefer" not in team.run("resolve", "--prefer", "ours", code=1).stderr


def test_resolve_merges_a_new_file_that_git_cannot_take_out_of_the_stash(team):
    team.save("error", "Stashed")
    git(team.root, "stash", "-u")
    assert "stash" not in team.brief()
    team.save("error", "Written meanwhile")
    git(team.root, "stash", "pop", check=False)
    assert team.found() == ["Written meanwhile"]
    assert "memory-bank resolve" in part(team, "Warnings")
    assert b"[stashed]" in team.run("doctor").stdout

    git(team.root, "checkout", "-qb", "other")
    assert b"no conflicts" in team.run("resolve").stdout
    git(team.root, "checkout", "-q", "main")
    assert b"git stash drop" in team.run("resolve").stdout

    assert sorted(team.found()) == ["Stashed", "Written meanwhile"]
    assert team.text("learnings.md").count("## Errors") == 1 and "Warnings" not in team.brief()


def test_a_branch_that_goes_on_after_a_squash_merges_again(team):
    switch(team, "topic", "main")
    team.session("start")
    task, old = team.save("task", "Ship it"), team.save("decision", "Use Redis")
    move_focus(team, "Drafting")
    switch(team, "main")
    git(team.root, "merge", "--squash", "topic")
    Project(team.root).update(task, tags=["shop"])
    switch(team, "topic")
    team.update(task, status="done")
    team.save("decision", "Use Postgres", supersedes=old)
    move_focus(team, "Shipping")
    team.session("end", summary="Shipped")
    switch(team, "main")

    git(team.root, "merge", "topic")

    assert (team.get(task)["status"], team.get(task)["tags"]) == ("done", ["shop"])
    assert team.found(kind="decision", status="active") == ["Use Postgres"]
    assert "(current) Shipping" in part(team, "Current focus")
    assert "Shipped" in part(team, "Last handoff") and not damage(team)


def test_restore_does_not_advise_all_when_it_was_given(team):
    assert b"--all" in team.run("restore", "zzzzzzzz", code=1).stderr
    assert b"--all" not in team.run("restore", "--all", "zzzzzzzz", code=1).stderr
    assert b"--all" not in team.run("restore", "--all").stderr
