"""What each write does with the text of a file that git ignores, or that others cannot read."""

import os
import stat
from contextlib import suppress

import pytest
from support import git, needs_git, posix_only, put, tree

from memory_bank.errors import BankError
from memory_bank.markdown.entry import Link
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing
from memory_bank.storage import processes

pytestmark = needs_git

OLD = "- [x] [2020-02-03 10:00:00] - "


@pytest.fixture
def project(project):
    put(project.root / ".gitignore", "/memory-bank/mine.md\nme/\n")
    project.put("mine.md", "# Zebra\n\n- [ ] Ask about the zebra\n")
    old_umask = os.umask(0o022)
    yield project
    os.umask(old_umask)


@pytest.fixture
def git_runs(monkeypatch):
    runs = []
    start = processes.start

    def start_and_note(command, **options):
        runs.append(command[1])
        return start(command, **options)

    monkeypatch.setattr(processes, "start", start_and_note)
    return runs


def shared_text(project):
    git(project.root, "add", "-A")
    return git(project.root, "diff", "--cached").lower()


def mode_of(project, name):
    return stat.S_IMODE((project.folder / name).stat().st_mode)


def save_privately(project, kind, content, **arguments):
    entry_id = project.save(kind, content, **arguments)
    project.update(entry_id, move_to="me/" if kind in ("entity", "spec") else "mine.md")
    return entry_id


def compact(project):
    return project.ok("maintain_memory", action="check", apply=True)


def test_a_link_to_a_private_entry_works_without_a_label(project):
    private = project.id_of("zebra")
    shared = project.save("task", "Feed the cat")
    project.session("start")

    project.update(private, status="done", links=[f"after:{shared}"])
    project.update(shared, links=[f"blocked_by:{private}"])
    spec = project.save("spec", "Pets", links=[f"about:{private}", f"about:{shared}"])

    assert "zebra" not in shared_text(project)
    assert f"- updated [[{private}]]" in shared_text(project)
    assert f"- about [[{shared}|feed the cat]]" in shared_text(project)
    assert f"[[{shared}|Feed the cat]]" in project.text("mine.md")
    assert ("out", "about", private) in project.links(spec)


def test_a_private_files_name_is_written_only_by_a_caller_who_gives_it(project):
    for link in ("see:Zebra", "supersedes:Zebra"):
        project.refuses("unsafe_write", "save_memory", kind="note", content="Pets", links=[link])

    project.save("note", "Pets", links=["see:mine.md"])
    reply = project.update("mine.md", move_to="me/zebra.md")

    assert "- see [[mine.md]]" in project.text("notes.md") and "keep the old name" in str(reply)


@pytest.mark.parametrize("target", ["progress.md", "new.md", "archive/mine.md"])
def test_a_move_out_of_a_private_file_is_left_to_a_person(project, target):
    project.save("task", "Feed the cat")

    message = project.refuses(
        "unsafe_write", "update_memory", id=project.id_of("zebra"), move_to=target
    )

    assert "mine.md is private" in message and "by hand" in message
    project.refuses("unsafe_write", "update_memory", id="mine.md", move_to=f"other/{target}")


@pytest.mark.parametrize("is_whole_file", [False, True])
@pytest.mark.parametrize("edit", ["content", "title", "key", "tags"])
def test_undoing_a_move_to_a_private_file_brings_nothing_that_was_written_there(
    project, is_whole_file, edit
):
    task = project.save("task", "Feed the cat")
    moved = "progress.md" if is_whole_file else task
    trash = project.workspaces.bank().trash
    project.update(moved, move_to="me/tasks.md")
    project.restore(trash.records()[0].id)
    assert project.get(task)["file"] == "progress.md"
    project.update(moved, move_to="me/tasks.md")
    trash_id = trash.records()[0].id
    project.update(task, **{edit: "zebra"})

    with suppress(BankError):
        project.restore(trash_id)

    assert "zebra" not in shared_text(project) and "zebra" in project.text("me/tasks.md")


def test_a_tracked_file_is_not_private(project):
    git(project.root, "add", "-f", "memory-bank/mine.md")

    project.update(project.id_of("zebra"), move_to="progress.md")

    assert "zebra" in project.text("progress.md")


def test_an_ignored_bank_works_within_itself_but_not_into_its_tracked_file(project):
    put(project.root / ".git/info/exclude", "memory-bank/\n")
    project.put("team.md", "- Ours\n")
    git(project.root, "add", "-f", "memory-bank/team.md")
    task = project.save("task", "Feed the cat")

    project.update(task, move_to="later.md")

    project.refuses("unsafe_write", "update_memory", id=task, move_to="team.md")
    project.refuses("unsafe_write", "update_memory", id=project.id_of("zebra"), move_to="later.md")


def test_a_save_neither_repeats_nor_replaces_nor_inherits_from_a_private_entry(project):
    decision = save_privately(project, "decision", "Use tabs\nAlways", tags=["zebra"])
    rule = save_privately(project, "convention", "Zebra style", key="style")
    entity = save_privately(project, "entity", "A zebra", title="Boss", key="person")
    project.update(decision, pinned=True)

    again = project.ok("save_memory", kind="decision", content="Use tabs\nAlways")
    successor = project.save("decision", "Use spaces\nAlways", supersedes=decision)

    assert again["file"] == "decisionLog.md" and again["id"] != decision
    assert project.save("convention", "Team style", key="style") != rule
    assert project.save("entity", "Our boss", title="Boss", key="person") != entity
    assert project.get(rule)["content"] == "Zebra style"
    assert not project.get(successor).get("pinned") and "zebra" not in shared_text(project)
    assert b"Damage: 0" in project.run("doctor").stdout


@posix_only
def test_archiving_keeps_private_text_private_with_its_mode_or_leaves_it(project):
    project.put("mine.md", f"{OLD}Zebra one\n")
    project.put("me/work.md", f"## Done\n\n{OLD}Zebra two\n").chmod(0o600)
    project.put("progress.md", f"## Done\n\n{OLD}Shared\n")

    compact(project)

    assert "Zebra one" in project.text("mine.md")
    assert "Zebra two" in project.text("archive/me/work.md")
    assert mode_of(project, "archive/me/work.md") == 0o600
    assert mode_of(project, "archive/progress.md") == 0o644
    assert "zebra" not in shared_text(project)


def test_an_ignored_archive_swallows_no_shared_text(project):
    project.put(".gitignore", "archive/\n")
    project.put("progress.md", f"{OLD}Shared\n")
    project.put("spec.md", "---\nkind: spec\nstatus: superseded\ndate: 2020-01-01\n---\nOld plan\n")
    project.put("mine.md", f"{OLD}Zebra\n")

    compact(project)

    assert "shared" in shared_text(project) and "old plan" in shared_text(project)
    assert [path.name for path in (project.folder / "archive").iterdir()] == ["mine.md"]


def test_folding_keeps_a_copy_on_each_side_and_hands_nothing_across(project):
    line = "- [2025-01-01 10:00:00] - Use tabs <!-- id:{} kind:decision{} -->\n"
    secret = project.id_of("zebra")
    project.put("me/a.md", line.format("aaaaaaa1", " tags:zebra") + "  - see [[aaaaaaa9|Zebra]]\n")
    project.put("a.md", line.format("aaaaaaa2", ""))
    project.put("b.md", line.format("aaaaaaa3", " tags:style") + f"  - see [[{secret}]]\n")

    compact(project)

    assert "tags:style" in project.text("a.md") and f"[[{secret}]]" in project.text("a.md")
    assert "Use tabs" not in project.text("b.md") and "Use tabs" in project.text("me/a.md")
    assert "zebra" not in shared_text(project) and "aaaaaaa9" not in shared_text(project)
    assert b"repeats" not in project.run("doctor").stdout


def test_saved_patterns_are_made_of_shared_entries_alone(project):
    for number in range(3):
        project.save("error", f"The payment gateway timed out on checkout {number}")
    for number in range(4):
        save_privately(project, "error", f"Zebra payment gateway timed out on checkout {number}")

    reply = project.ok("maintain_memory", action="patterns", apply=True)

    assert "Seen in 3 entries" in project.text("systemPatterns.md")
    assert "as private: 4" in str(reply) and "zebra" not in shared_text(project)


@posix_only
@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("closed", ["own/a.md", "own"])
def test_no_write_widens_permissions(project, has_git, closed):
    if not has_git:
        (project.root / ".git").rename(project.root / "was-git")
    (project.folder / "mine.md").unlink()
    project.put("own/a.md", f"- [ ] Zebra one\n- [ ] Zebra two\n{OLD}Zebra three\n")
    (project.folder / closed).chmod(0o600 if closed.endswith(".md") else 0o700)
    first, second = project.id_of("Zebra one"), project.id_of("Zebra two")
    project.session("start")

    project.save("task", "Feed the cat", links=[f"after:{first}"])
    project.update(first, move_to="new.md")
    message = project.refuses("unsafe_write", "update_memory", id=second, move_to="progress.md")
    compact(project)
    project.update("own/a.md", move_to="renamed.md")

    holders = [path for path in project.folder.rglob("*.md") if "Zebra" in path.read_text()]
    assert len(holders) == 3 and {stat.S_IMODE(path.stat().st_mode) for path in holders} == {0o600}
    assert "permission" in message


@posix_only
def test_text_that_had_a_narrow_mode_is_not_put_in_a_wider_file(project):
    def plan(draft):
        draft.put(draft.open("mine.md").splice(0, 0, "Old text\n"), mode=0o600)

    with pytest.raises(BankError, match="chmod 600"):
        project.workspaces.bank().change(plan)
    (project.folder / "mine.md").chmod(0o600)
    project.workspaces.bank().change(plan)

    assert project.text("mine.md").count("Old text") == 1


def test_without_git_no_text_leaves_its_file(project, monkeypatch):
    private = project.id_of("zebra")
    project.put("me/old.md", f"{OLD}Zebra\n")
    with monkeypatch.context() as patched:
        patched.setenv("PATH", "")

        project.save("task", "Feed the cat", links=[f"after:{private}"])
        compact(project)
        message = project.refuses("unsafe_write", "update_memory", id=private, move_to="new.md")

    assert "Install it" in message and "zebra" not in shared_text(project)
    assert not (project.folder / "archive").exists()


def test_git_is_asked_only_when_needed_and_each_question_once(project, git_runs):
    project.session("start")
    project.append("mine.md", "More")
    project.append("notes.md", "More")
    project.save("convention", "Tabs", key="indent")
    project.save("convention", "Spaces", key="indent")
    project.save("spec", "A page")
    ids = [project.save("decision", f"Choice {number}") for number in range(5)]
    assert git_runs == []

    project.save("task", "Review", links=ids)
    assert git_runs == ["config"]

    project.update(project.id_of("zebra"), links=ids, move_to="me/new.md")
    assert git_runs == ["config", "config", "ls-files"]


def copy_a_line(draft):
    line = draft.open("mine.md").text.splitlines()[-1]
    draft.put(draft.open("new.md").splice(0, 0, line))


def take_a_heading(draft):
    draft.put(draft.open("mine.md").splice(0, len("# Zebra"), ""))
    draft.put(draft.open("new.md").splice(0, 0, "# Zebra\n"))


def label_a_link(draft):
    documents = draft.documents()
    *_, private = documents["mine.md"].entries
    *_, shared = documents["progress.md"].entries
    editing.revise(draft, shared, Revision(link={Link("see", private.id): "A zebra"}), None)


def hide_a_file(draft):
    draft.put(draft.open("me/new.md").splice(0, 0, draft.open("progress.md").text))
    draft.remove("progress.md", "tidied")


@pytest.mark.parametrize("plan", [copy_a_line, take_a_heading, label_a_link, hide_a_file])
def test_the_guard_stops_an_operation_that_forgets_to_ask(project, plan):
    project.save("task", "Feed the cat")
    bank = project.workspaces.bank()
    before = tree(project.root)

    for run in (bank.change, bank.preview):
        with pytest.raises(BankError, match="is private"):
            run(plan)

    assert tree(project.root) == before


def test_the_guard_lets_a_file_have_text_that_is_vouched_for(project):
    def plan(draft):
        copy_a_line(draft)
        draft.vouch_for("new.md", "- [ ] Ask about the zebra\n")

    project.workspaces.bank().change(plan)

    assert project.text("new.md") == "- [ ] Ask about the zebra"
