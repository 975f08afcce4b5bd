"""One piece of work from start to finish, and the wrong turns that people take in it."""

import json
from contextlib import asynccontextmanager

import pytest
from support import connect, git, needs_git

ACTIVE = """# Active Context

## Current Work Focus
Rate limiting for the shortener.

## Next Steps
- Add link expiry

## Active Decisions and Considerations
- Slugs are 6 random characters
- Should expired links return 404 or 410?
"""


@asynccontextmanager
async def assistant(project):
    async with connect(project.root, mode="legacy") as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return (
                result.content[0].text
                if tool == "get_context"
                else json.loads(result.content[0].text)
            )

        yield call


def part(brief, heading):
    return brief.split(f"## {heading}")[1].split("\n## ")[0]


@pytest.mark.anyio
@needs_git
async def test_adopt_plan_decide_reverse_branch_merge_hand_off_and_resume(project):
    project.put("activeContext.md", ACTIVE)
    project.run("setup", "git")
    project.commit()

    async with assistant(project) as call:
        brief = await call("get_context")
        assert "404 or 410" in part(brief, "Open questions") and "404" not in part(
            brief, "Decisions in force"
        )
        slugs = (await call("search_memory", query="slugs"))["results"][0]["id"]
        plan = (await call("save_memory", kind="plan", content="Ship rate limiting"))["id"]
        task = (
            await call(
                "save_memory", kind="task", content="Wire the limiter", links=[f"part_of:{plan}"]
            )
        )["id"]
        await call("manage_session", action="end", next_steps="Start on the limiter")
        project.commit()

        for branch, ruling in (
            ("limiter", "Slugs are 8 characters"),
            ("words", "Slugs are three dictionary words"),
        ):
            git(project.root, "checkout", "-q", "-b", branch, "main")
            await call("save_memory", kind="decision", content=ruling, supersedes=slugs)
            if branch == "limiter":
                await call("update_memory", id=task, status="done")
            await call("manage_session", action="end", next_steps=f"Release {branch}")
            project.commit()

    git(project.root, "checkout", "-q", "main")
    git(project.root, "merge", "-q", "--no-edit", "limiter")
    git(project.root, "merge", "-q", "--no-edit", "words")

    async with assistant(project) as call:
        brief = await call("get_context")
        assert "Release words" in part(brief, "Last handoff") and "Start on the limiter" in part(
            brief, "Open tasks"
        )
        assert "1 of 1 tasks done" in brief and "6 random" not in brief
        (rival,) = (await call("maintain_memory", action="check"))["findings"]
        assert (
            rival["check"] == "rival_successors" and f"both supersede {slugs}" in rival["message"]
        )
    assert git(project.root, "status", "--porcelain") == ""


def test_a_topic_branch_that_takes_in_the_trunk_resumes_its_own_work(project):
    project.commit()
    git(project.root, "checkout", "-q", "-b", "topic")
    project.session("end", next_steps="Finish the topic")
    project.commit()
    git(project.root, "checkout", "-q", "main")
    project.session("end", next_steps="Cut a release")
    project.commit()
    git(project.root, "checkout", "-q", "topic")
    git(project.root, "merge", "-q", "--no-edit", "main")

    assert project.session("get")["next_steps"] == "Finish the topic"


def test_acting_on_a_superseded_id_names_the_entry_in_force(project):
    first = project.save("decision", "Counters go in Redis")
    second = project.save("decision", "Counters stay in memory", links=[f"supercedes:{first}"])

    third = project.ok("save_memory", kind="decision", content="Use Postgres", supersedes=first)

    assert third["warnings"][0].startswith(
        f'{second} "Counters stay in memory" already superseded that'
    )
    assert f"links supersedes:{second}" in third["warnings"][0]
    assert "already" not in project.update(third["id"], links=[f"supersedes:{second}"])["message"]
    assert (
        f"in force is {third['id']}"
        in project.update(first, content="Counters went in Redis")["message"]
    )
    assert project.ok("maintain_memory", action="check")["findings"] == []


def test_undoing_a_write_names_the_entry_that_it_takes_out(project):
    old = project.save("decision", "Use Redis")
    new = project.save("decision", "Use Postgres", supersedes=old)
    (row,) = project.run("restore").stdout.decode().splitlines()
    assert row.endswith('\tsuperseded "Use Redis"')

    said = project.run("restore", row.split("\t")[0]).stdout.decode()

    assert f"took out what the write had added: {new}" in said and "Use Postgres" in said
    assert project.get(old)["status"] == "active"


def test_the_old_id_of_edited_text_is_not_called_gone(project):
    project.put("notes.md", "Alerts go out by SMS.\n")
    old = project.id_of("SMS")
    project.write("notes.md", "text message", old_text="SMS")

    assert "was edited or removed" in project.fails("not_found", "get_memory", id=old)["message"]


@pytest.mark.parametrize("history", [True, False])
@needs_git
def test_an_entry_that_was_deleted_before_any_commit_is_said_to_be_in_the_trash(project, history):
    gone = project.save("note", "Precious")
    trash = project.ok("delete_memory", id=gone)["trash"]

    said = project.fails("not_found", "get_memory", id=gone, history=history)["message"]

    assert 'deleted "Precious"' in said and f"restore {trash}" in said


@pytest.mark.parametrize(
    ("key", "is_warned"), [("new_slug", True), ("Slugs.new", True), ("slug.py", False)]
)
def test_an_annotation_that_no_check_could_follow_gets_a_warning(project, key, is_warned):
    reply = project.ok("save_memory", kind="annotation", content="Not thread-safe", key=key)

    assert ("is not path::symbol" in str(reply.get("warnings"))) is is_warned


def test_an_id_on_both_sides_of_a_conflict_points_to_resolve(project):
    sides = [f"- [ ] {text} <!-- id:aaaaaaaa kind:task -->\n" for text in ("Ours", "Theirs")]
    project.put("progress.md", f"<<<<<<< HEAD\n{sides[0]}=======\n{sides[1]}>>>>>>> topic\n")

    assert "memory-bank resolve" in project.refuses(
        "ambiguous", "update_memory", id="aaaaaaaa", status="done"
    )
    findings = project.ok("maintain_memory", action="check")["findings"]
    assert [finding["check"] for finding in findings] == ["conflict_markers", "repeated_id"]
    assert all("memory-bank resolve" in finding["remedy"] for finding in findings)


def test_what_people_type_first_works_or_says_what_to_type(project):
    project.run("append", "notes", "- a list item", "--agent", "ann")
    project.run("save", "task", "Tidy up", "--agent", "bob")
    project.run("append", "--bank", "- old", "notes", "- elsewhere")

    assert (project.root / "- old/notes.md").exists()
    assert project.found(agent="ann") == ["- a list item"]
    for words in (
        ("--agent", "bob", "search"),
        ("search", "--agent", "bob"),
        ("tasks", "--status", "open"),
    ):
        assert b"Tidy up" in (said := project.run(*words).stdout) and b"list item" not in said
    assert b"memory-bank edit ID" in project.run("update", "x", code=2).stderr
    links = [{"relation": "part_of", "target": "x"}]
    assert "relation:target" in project.refuses(
        "invalid_argument", "save_memory", kind="note", content="x", links=links
    )
