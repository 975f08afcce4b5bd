"""One id on several lines: after "accept both", or after a person has copied a line."""

import json

import pytest
from support import git, needs_git, tree

STAMP = "[2099-03-02 09:00:00] - "


def task(text, box=" ", more="", entry_id="aaaaaaaa", stamp=STAMP):
    return f"- [{box}] {stamp}{text} <!-- id:{entry_id} kind:task{more} -->\n"


def part(project, heading):
    return project.brief().partition(f"\n## {heading}")[2].partition("\n## ")[0]


def checks(project):
    findings = project.ok("maintain_memory", action="check")["findings"]
    return [(finding["check"], finding["severity"]) for finding in findings]


def states(project):
    return sorted((hit["content"], hit["status"]) for hit in project.search(limit=100))


def accept_both(project):
    for path in project.folder.glob("*.md"):
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(line for line in lines if line[:4] not in ("<<<<", "====", ">>>>")))


@needs_git
@pytest.mark.parametrize("changes_come_from", ["main", "topic"])
def test_after_accept_both_each_entry_is_read_once_and_fix_folds_the_copies(
    project, changes_come_from
):
    old, cart = project.save("decision", "Use Redis"), project.save("task", "Ship the cart")
    project.commit()
    git(project.root, "branch", "topic")
    for branch in ("topic", "main"):
        git(project.root, "checkout", "-q", branch)
        if branch == changes_come_from:
            project.save("decision", "Use Postgres", supersedes=old)
            project.update(cart, status="done")
        else:
            project.update(cart, tags=["shop"])
            project.save("decision", "Use tabs")
            project.save("task", "Write docs")
        project.commit()
    git(project.root, "merge", "topic", check=False)
    accept_both(project)
    project.commit()
    before = tree(project.root)

    assert "Redis" not in part(project, "Decisions") and "cart" not in part(project, "Open tasks")
    assert "Warnings" not in project.brief() and b"cart" not in project.run("tasks").stdout
    assert [(hit["id"], hit["status"]) for hit in project.search("cart")] == [(cart, "done")]
    assert project.get(cart)["tags"] == ["shop"]
    assert checks(project) == [("duplicate", "advice")] * 2
    assert all(
        event["commit"] for event in json.loads(project.run("log", "--json").stdout)["history"]
    )
    assert tree(project.root) == before

    read = states(project)
    project.run("doctor", "--fix")

    assert (states(project), checks(project)) == (read, [])
    assert project.text("progress.md").count(cart) == 1 and project.get(cart)["tags"] == ["shop"]


FOCUS = "- [2099-03-0{} 09:00:00] - {} <!-- id:aaaaaaaa kind:focus key:current -->\n"
# The files as a merge left them, and progress.md once it is folded.
COPIES = {
    "the shared lines are below the last copy": (
        {"progress.md": task("Ship", "x") + task("Ship", more=" pinned:yes") + "  By Friday\n"},
        task("Ship", "x", " pinned:yes") + "      By Friday\n",
    ),
    "so are the sub-tasks": (
        {"progress.md": task("Ship", "x") + task("Ship") + "  - [ ] Pack\n"},
        task("Ship", "x") + "  - [ ] Pack\n",
    ),
    "one side moved it": (
        {"progress.md": f"## Done\n\n{task('Ship', 'x')}\n## Doing\n\n{task('Ship')}- Other\n"},
        f"## Done\n\n{task('Ship', 'x')}\n## Doing\n\n- Other\n",
    ),
    "one side archived it": (
        {"progress.md": f"{task('Ship')}- Other\n", "archive/progress.md": task("Ship", "x")},
        "- Other\n",
    ),
    "a key has a later value": (
        {"progress.md": FOCUS.format(3, "Ship") + FOCUS.format(2, "Plan")},
        FOCUS.format(3, "Ship"),
    ),
    "three copies": (
        {"progress.md": task("Ship") + task("Ship", "x") + task("Ship")},
        task("Ship", "x"),
    ),
}


@pytest.mark.parametrize(("files", "folded"), COPIES.values(), ids=COPIES)
def test_copies_are_read_as_what_folding_makes_of_them(project, files, folded):
    for name, text in files.items():
        project.put(name, text)
    read = states(project), project.get("aaaaaaaa")

    project.run("doctor", "--fix")

    assert project.text("progress.md") == folded
    assert states(project) == read[0]
    assert project.get("aaaaaaaa") | {"line": 0} == read[1] | {"line": 0}


@pytest.mark.parametrize("first_box", ["x", " "])
def test_no_copy_takes_the_place_of_an_entry_that_is_changed_or_deleted(project, first_box):
    text = task("Ship", first_box) + task("Ship")
    project.put("progress.md", text)
    project.update("aaaaaaaa", status="todo", content="Ship it twice")
    assert project.text("progress.md") == task("Ship it twice")

    project.put("progress.md", text)
    project.ok("delete_memory", id="aaaaaaaa")
    assert not project.text("progress.md").strip()


@pytest.mark.parametrize("file", ["progress.md", "activeContext.md"])
def test_a_line_that_was_copied_and_retyped_is_another_entry(project, file):
    drain = project.save("task", "Drain Redis")
    copy = project.text("progress.md").splitlines()[-1].replace("Drain Redis", "Renew the key")
    project.put(file, (project.text(file) if file == "progress.md" else "") + f"{copy}\n")
    renew = project.id_of("Renew")

    assert renew != drain and project.get(drain)["content"] == "Drain Redis"
    assert drain in part(project, "Open tasks") and renew in part(project, "Open tasks")
    assert "Warnings" not in project.brief()
    assert checks(project) == [("repeated_id", "damage")]

    project.update(renew, status="done")

    assert states(project) == [("Drain Redis", "todo"), ("Renew the key", "done")]
    assert f"id:{renew}" in project.text(file) and not checks(project)
    assert "Warnings" not in project.brief()


@pytest.mark.parametrize("how", ["fix", "delete the original"])
def test_a_retyped_line_keeps_the_id_that_it_was_read_with(project, how):
    project.put("progress.md", task("Drain Redis") + task("Renew the key"))
    renew = project.id_of("Renew")

    if how == "fix":
        assert b"Mended 1" in project.run("doctor", "--fix").stdout
    else:
        project.ok("delete_memory", id="aaaaaaaa")

    assert project.text("progress.md").endswith(task("Renew the key", entry_id=renew))


@pytest.mark.parametrize("file", ["tasks.md", "todo.md"])
def test_a_stale_line_is_not_read_with_the_id_that_its_later_self_has(project, file):
    stale, other = task("Ship the cart"), task("Ship the docs", entry_id="bbbbbbbb")
    project.put("progress.md", stale)
    project.put("tasks.md", stale + other)
    (given,) = {hit["id"] for hit in project.search("cart")} - {"aaaaaaaa"}
    project.put("todo.md", "")
    project.put(file, project.text(file) + task("Ship the cart", entry_id=given))

    ids = [hit["id"] for hit in project.search("ship")]

    assert len(set(ids)) == len(ids) == 4
    project.update(given, status="done")
    assert task("Ship the cart", "x", entry_id=given) in project.text(file)
    assert stale in project.text("tasks.md")


def test_a_line_that_was_copied_to_another_day_is_another_entry(project):
    again = task("Water the plants", stamp="[2099-03-09 09:00:00] - ")
    project.put("progress.md", again + task("Water the plants", "x"))

    assert project.get("aaaaaaaa")["status"] == "done"
    assert "Water" in part(project, "Open tasks") and "Warnings" not in project.brief()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            task("Ship the cart") + task("Ship the new cart"),
            [("Ship the cart", "todo"), ("Ship the new cart", "todo")],
        ),
        (task("**(dropped)** Ship") + task("Ship", "x"), [("Ship", "done")]),
    ],
    ids=["reworded", "two ends"],
)
def test_a_guess_is_reported_and_left_to_a_person(project, text, expected):
    project.put("progress.md", text)

    assert states(project) == expected
    assert "aaaaaaaa" in part(project, "Warnings")
    assert b"repeated_id" in project.run("doctor", "--fix", code=1).stdout
    assert project.text("progress.md") == text


def test_a_hand_written_line_beside_its_finished_self_is_an_old_copy_and_the_brief_says_so(project):
    project.put("progress.md", "- [ ] Ship\n")
    ship = project.id_of("Ship")
    project.update(ship, status="done")
    finished = project.text("progress.md")
    project.put("progress.md", f"- [ ] Ship\n{finished}")

    assert states(project) == [("Ship", "done")] and ship in part(project, "Warnings")
    project.run("doctor", "--fix")
    assert project.text("progress.md") == finished


def test_two_files_with_one_sessions_id_are_one_session(project):
    session = project.session("start")["id"]
    project.save("note", "Early")
    (path,) = (project.folder / "sessions").iterdir()
    opened = path.read_text()
    project.session("end", summary="Done")
    project.put("sessions/0-earlier.md", opened)

    assert project.session("get", id=session)["summary"] == "Done"
    assert checks(project) == [("repeated_id", "advice")]
    project.run("doctor", "--fix")
    assert project.session("get", id=session)["summary"] == "Done" and not checks(project)
