"""Private notes: for one person in one project, never in git, and never on a shared server."""

import json
import os
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Project, git, needs_git, posix_only, put, tree

from memory_bank import MemoryBank
from memory_bank.markdown.entry import KINDS
from memory_bank.storage import private_notes, user

pytestmark = needs_git

WORD = "quokka"
OLD = "[2020-02-03 10:00:00]"


@pytest.fixture
def shop(project):
    project.run("init", "--brief", "A tea shop")
    project.commit()
    return project


def keep(project, kind="note", content=f"Feed the {WORD}", **arguments):
    return project.save(kind, content, private=True, **arguments)


def checked_out(project):
    """Return the names and texts of all in the checkout, ignored files included."""
    paths = [path for path in project.folder.rglob("*") if path.is_file()]
    return "".join(f"{path}\n{path.read_text(encoding='utf-8')}" for path in paths)


def is_untouched(project):
    return not git(project.root, "status", "--porcelain") and WORD not in checked_out(project)


def add_worktree(project):
    git(project.root, "worktree", "add", "-q", "../second")
    return Project(project.root.with_name("second"))


def test_a_private_note_is_found_and_marked_wherever_it_is_shown(shop):
    saved = shop.ok("save_memory", kind="task", content=f"Feed the {WORD}", private=True)
    shared = shop.ok("save_memory", kind="task", content=f"Feed the {WORD}")

    assert (saved["private"], saved["file"]) == (True, ".private/progress.md")
    assert "private" not in shared
    assert [(each["id"], each["private"]) for each in shared["similar"]] == [(saved["id"], True)]
    assert {hit["id"]: hit.get("private") for hit in shop.search(WORD)} == {
        saved["id"]: True,
        shared["id"]: None,
    }
    assert shop.get(saved["id"])["private"]
    assert b" private " in shop.run("show", saved["id"]).stdout
    assert b".private/progress.md" in shop.run("tasks").stdout
    assert WORD in shop.read(".private/progress")["content"]
    assert len(shop.search(file_name=".private")) == 1


@pytest.mark.parametrize(
    "kind", ["decision", "convention", "preference", "focus", "question", "plan", "task", "error"]
)
def test_the_brief_marks_a_private_note(shop, kind):
    keep(shop, kind)

    for brief in (shop.brief(), shop.brief(task=f"the {WORD}")):
        (line,) = [line for line in brief.splitlines() if f"Feed the {WORD}" in line]
        assert line.startswith("- (private")


def test_a_hook_recalls_a_private_note_and_sees_it_change(shop):
    def recall(session):
        prompt = f"Why does the {WORD} feeder jam?"
        event = {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": prompt}
        return shop.run("hook", "claude-code", stdin=json.dumps(event).encode()).stdout.decode()

    assert "jams" not in recall("one")
    entry = keep(shop, "error", f"The {WORD} feeder jams when it rains")
    assert f"(private, error) The {WORD} feeder jams when it rains" in recall("two")
    shop.update(entry, content=f"The {WORD} feeder jams in frost")
    assert "in frost" in recall("three")


def test_the_command_and_the_library_save_one_too(shop):
    shop.run("save", "note", f"One {WORD}", "--private")
    bank = MemoryBank(shop.root)
    saved = bank.save("note", f"Another {WORD}", private=True)

    assert saved.private and bank.get(saved.id).private
    assert [hit.private for hit in bank.search(WORD)] == [True, True]
    assert is_untouched(shop)


def test_no_kind_leaves_a_trace_in_the_checkout_even_in_a_session(shop):
    shop.session("start")
    for kind in KINDS:
        key = {"observation": "Feed the quokka entity", "annotation": "a.py::b"}.get(kind, "")
        shop.update(keep(shop, kind, f"Feed the {WORD} {kind}", key=key), tags=[WORD])

    assert len(shop.search(WORD, limit=50)) == len(KINDS)
    assert is_untouched(shop)
    assert [each["check"] for each in shop.ok("maintain_memory", action="check")["findings"]
            if each["severity"] == "damage" or each["check"] == "merge_driver"] == []  # fmt: skip


def test_git_can_neither_take_nor_destroy_it(shop):
    entry = keep(shop)
    shop.save("note", "For everybody")

    git(shop.root, "stash", "--all")
    assert shop.found(WORD)
    git(shop.root, "stash", "pop")
    git(shop.root, "add", "--all", "--force")
    shop.commit()
    git(shop.root, "switch", "-q", "--orphan", "empty")
    git(shop.root, "clean", "-ffdx")
    git(shop.root, "gc", "-q", "--prune=now")

    shop.restart()
    assert shop.get(entry)["content"] == f"Feed the {WORD}"
    assert WORD not in git(shop.root, "log", "--all", "--patch")


def test_a_project_with_no_bank_can_have_private_notes(project):
    keep(project, "task")

    assert git(project.root, "status", "--porcelain") == ""
    assert WORD in project.brief() and "no memory bank" not in project.brief()
    status = project.ok("check_memory_bank_status")
    assert status["files"] == [".private/progress.md"] and "warnings" not in status
    assert "warnings" not in project.ok("search_memory", query="nothing")
    start = json.dumps({"hook_event_name": "SessionStart", "session_id": "one"}).encode()
    assert WORD.encode() in project.run("hook", "claude-code", stdin=start).stdout


def test_worktrees_share_the_notes_and_their_trash_and_removing_one_loses_nothing(shop):
    second = add_worktree(shop)
    first_note = keep(shop)
    second_note = keep(second, content=f"Wash the {WORD}")
    second.ok("delete_memory", id=first_note)
    git(shop.root, "worktree", "remove", "--force", "../second")

    assert [hit["id"] for hit in shop.search(WORD)] == [second_note]
    assert "vanished" not in shop.brief()
    shop.run("restore", first_note)
    assert len(shop.search(WORD)) == 2


def test_two_worktrees_can_write_at_once(shop):
    def write(project):
        return [keep(project, content=f"{WORD} {project.root.name} {n}") for n in range(15)]

    with ThreadPoolExecutor() as pool:
        saved = [id for ids in pool.map(write, [shop, add_worktree(shop)]) for id in ids]

    assert {hit["id"] for hit in shop.search(WORD, limit=50)} == set(saved)


def test_the_notes_move_with_the_repository_and_stay_out_of_a_clone_and_another_bank(shop):
    keep(shop)
    put(shop.root / "web/memory-bank/notes.md", "# Notes\n")
    git(shop.root, "clone", "-q", ".", "../clone")
    moved = shop.root.rename(shop.root.with_name("moved"))

    assert Project(moved).found(WORD)
    assert Project(moved).found(WORD, workspace=str(moved / "web")) == []
    assert Project(moved.with_name("clone")).found(WORD) == []


def test_without_git_they_are_with_the_users_data_and_are_still_there_after_git_init(shop):
    shutil.rmtree(shop.root / ".git")
    keep(shop)
    git(shop.root, "init", "-q")
    shop.commit()
    git(shop.root, "clean", "-ffdx")

    assert private_notes.locate(shop.folder).is_relative_to(user.data_folder())
    assert shop.found(WORD) == add_worktree(shop).found(WORD) == [f"Feed the {WORD}"]


@pytest.mark.parametrize("has_git", [True, False])
def test_the_notes_follow_a_renamed_bank_and_a_moved_project(shop, has_git):
    if not has_git:
        shutil.rmtree(shop.root / ".git")
    keep(shop)

    shop.folder.rename(shop.root / "memory_bank")
    keep(Project(shop.root), content=f"Wash the {WORD}")
    moved = Project(shop.root.rename(shop.root.with_name("moved")))

    assert len(moved.search(WORD)) == 2
    assert b"stranded" not in moved.run("doctor").stdout


def test_they_follow_a_project_within_its_repository_but_not_a_copy(shop):
    put(shop.root / "web/memory-bank/notes.md", "# Notes\n")
    keep(shop, workspace=str(shop.root / "web"))
    shop.commit()

    shutil.copytree(shop.root / "web", shop.root / "copy")
    assert shop.found(WORD, workspace=str(shop.root / "copy")) == []
    shutil.rmtree(shop.root / "copy")
    git(shop.root, "mv", "web", "app")
    assert shop.found(WORD, workspace=str(shop.root / "app"))
    assert b"stranded" not in shop.run("doctor").stdout


def test_doctor_finds_the_notes_that_could_not_follow_and_tells_only_their_owner(shop, site):
    keep(shop)
    old_place = private_notes.locate(shop.folder)
    git(shop.root, "mv", "memory-bank", "memory_bank")
    git(shop.root, "clean", "-fdx")

    findings = Project(shop.root).ok("maintain_memory", action="check")["findings"]

    (stranded,) = [each for each in findings if each["check"] == "stranded"]
    assert old_place.parent.name in repr(stranded)
    assert "stranded" not in site().call("maintain_memory", action="check").text


@pytest.mark.parametrize("order", [(True, False), (False, True)])
def test_of_two_equal_entries_the_brief_shows_the_shared_one(shop, order):
    ids = {private: shop.save("decision", "Use Kafka", private=private) for private in order}

    assert ids[False] in shop.brief() and ids[True] not in shop.brief()


def test_a_pattern_that_rests_on_private_notes_is_marked_and_not_saved(shop):
    for day in ("Monday", "Tuesday", "Friday"):
        keep(shop, "error", f"The {WORD} feeder jams with a timeout on {day}")

    (pattern,) = shop.ok("maintain_memory", action="patterns")["findings"]
    shop.ok("maintain_memory", action="patterns", apply=True)

    assert pattern["label"].startswith("(private) ") and pattern["latest"].startswith("(private) ")
    assert is_untouched(shop)


@pytest.mark.parametrize("space", ["\xa0", "\u202f"])
def test_bookkeeping_is_read_with_non_breaking_spaces_and_cannot_be_forged_so(shop, space):
    comment = "<!-- id:aaaaaaa1 kind:decision pinned -->".replace(" ", space)
    put(private_notes.locate(shop.folder) / "notes.md", f"- Use Kafka {comment}\n")
    quoted = f"See {comment.replace('a1', 'a2')}"

    entry = shop.get("aaaaaaa1")
    assert (entry["content"], entry["kind"], entry["pinned"]) == ("Use Kafka", "decision", True)
    assert shop.get(shop.save("note", f"One\n\n- {quoted}"))["content"].endswith(quoted)
    shop.refuses("not_found", "get_memory", id="aaaaaaa2")


def test_sync_neither_sends_nor_lists_them(project):
    put(project.root / ".gitignore", "memory-bank/\n")
    project.run("init")
    git(project.root, "init", "-q", "--bare", "../remote.git")
    keep(project)
    project.run("sync", "init", str(project.root.with_name("remote.git")))
    keep(project, content=f"Wash the {WORD}")
    project.save("note", "For everybody")
    project.run("sync")

    sent = git(project.root.with_name("remote.git"), "log", "--all", "--patch")
    assert "For everybody" in sent and WORD not in sent
    assert len(project.search(WORD)) == 2
    assert WORD not in json.dumps(project.ok("sync_memory", action="changes", since="2000-01-01"))
    assert WORD.encode() not in project.run("log").stdout


@posix_only
def test_the_folder_is_closed_to_others_and_reading_does_not_make_it(shop):
    before = tree(shop.root)
    shop.brief()
    shop.search(WORD)
    assert tree(shop.root) == before

    keep(shop)
    assert stat.S_IMODE(os.stat(private_notes.locate(shop.folder)).st_mode) == 0o700


def test_a_private_key_or_text_is_apart_from_a_shared_one(shop):
    shared = shop.save("convention", "Use tabs", key="indent")
    shop.commit()

    own = keep(shop, "convention", f"Use {WORD} spaces", key="indent")
    assert keep(shop, "convention", f"Use two {WORD} spaces", key="indent") == own != shared
    assert keep(shop, "convention", "Use tabs", request_id="one") != shared
    assert is_untouched(shop)
    assert shop.save("convention", "Use wide tabs", key="indent") == shared
    assert "private" not in shop.ok(
        "save_memory", kind="convention", content="Use tabs", request_id="one"
    )


def test_it_can_be_changed_deleted_and_undone(shop):
    entry = keep(shop)

    shop.restore(shop.update(entry, content=f"Wash the {WORD}")["trash"])
    assert shop.get(entry)["content"] == f"Feed the {WORD}"
    shop.restore(shop.ok("delete_memory", id=entry)["trash"])
    successor = keep(shop, content=f"Groom the {WORD}", supersedes=entry)
    assert shop.get(entry)["status"] == "superseded"
    assert shop.links(successor) == [("out", "supersedes", entry)]
    assert is_untouched(shop)


def test_an_edit_by_hand_is_seen_and_what_it_dropped_can_be_brought_back(shop):
    entry = keep(shop)
    put(private_notes.locate(shop.folder) / "notes.md", f"# Notes\n\nA typed {WORD}\n")

    assert shop.found(WORD) == [f"A typed {WORD}"]
    shop.run("restore", entry)
    assert len(shop.search(WORD)) == 2


def test_superseding_a_shared_entry_holds_for_the_owner_alone(shop):
    shop.put("decisionLog.md", "## Decisions\n\n- Use Redis\n")
    shop.commit()
    shared = shop.id_of("Use Redis")

    saved = shop.ok(
        "save_memory",
        kind="decision",
        content=f"Use Redis, {WORD}",
        supersedes=shared,
        private=True,
    )
    own = saved["id"]

    assert is_untouched(shop)
    assert "everybody else" in saved["warnings"][0] and "similar" not in saved
    assert shared not in shop.brief()
    assert shop.links(shared) == [("in", "supersedes", own)]
    shop.update(own, status="archived")
    assert "Use Redis" in shop.brief()


def test_a_private_note_puts_no_shared_one_in_doubt(shop):
    shop.put("decisionLog.md", f"## Decisions\n\n- {OLD} - Use Postgres for the queue\n")
    shop.put("progress.md", "## Tasks\n\n- [ ] Port the billing workers\n")
    keep(shop, "decision", "Do not use Postgres for the queue")
    keep(shop, "change", "Port the billing workers")
    assert shop.ok("maintain_memory", action="review")["findings"] == []

    shop.save("decision", "Do not use Postgres for the queue")
    shop.save("change", "Port the billing workers")
    assert len(shop.ok("maintain_memory", action="review")["findings"]) == 2


def test_a_private_handoff_is_marked(shop):
    entry = keep(shop, "session")

    assert f"Last handoff [{entry}] (private, " in shop.brief()


def test_a_shared_entry_supersedes_a_private_one_without_naming_it(shop):
    own = keep(shop, "decision", tags=[WORD])

    shop.save("decision", "Feed all the animals", supersedes=own)

    assert shop.get(own)["status"] == "superseded"
    assert own not in checked_out(shop) and WORD not in checked_out(shop)


def test_neither_its_id_nor_its_text_can_enter_a_shared_file(shop):
    shared = shop.save("note", "For everybody")
    shop.save("entity", "Shop")
    own = keep(shop)

    for tool, arguments in [
        ("save_memory", {"kind": "note", "content": "See", "links": [f"relates_to:{own}"]}),
        ("update_memory", {"id": shared, "links": [f"Feed the {WORD}"]}),
        ("update_memory", {"id": own, "move_to": "notes.md"}),
        ("update_memory", {"id": ".private/notes.md", "move_to": "open.md"}),
        ("append_memory_bank_entry", {"file_name": "notes.md", "entry": f"See {own}"}),
        ("manage_session", {"action": "end", "summary": f"Saved {own}"}),
    ]:
        assert "private" in shop.refuses("unsafe_write", tool, **arguments)
    observation = {"kind": "observation", "key": "Shop", "content": WORD, "private": True}
    shop.refuses("invalid_argument", "save_memory", **observation)


@pytest.mark.parametrize("is_started", [True, False])
def test_a_handoff_does_not_record_it(shop, is_started):
    own = keep(shop, "task")
    shared = shop.save("task", "Sweep")
    shop.caller.gathers_writes = True
    if is_started:
        shop.session("start")

    shop.update(f"{own},{shared}", status="doing")
    shop.session("end", summary="A quiet day", next_steps="Sweep")

    assert own not in checked_out(shop) and WORD not in checked_out(shop)


def test_a_shared_entry_can_be_made_private_and_that_undone(shop):
    entry = shop.save("note", "Second thoughts")

    moved = shop.update(entry, move_to=".private/notes.md")
    assert shop.get(entry)["private"] and "Second thoughts" not in checked_out(shop)
    shop.restore(moved["trash"])
    assert shop.get(entry)["file"] == "notes.md"


def test_old_private_notes_go_to_an_archive_of_their_own_and_come_back(shop):
    keep(shop)
    line = f"- [x] {OLD} - Told the {WORD} <!-- id:aaaaaaa1 kind:task -->\n"
    put(private_notes.locate(shop.folder) / "progress.md", f"## Tasks\n\n{line}")

    shop.run("doctor", "--fix")

    assert shop.get("aaaaaaa1")["file"] == ".private/archive/progress.md"
    assert is_untouched(shop)
    shop.update("aaaaaaa1", status="active")
    assert shop.get("aaaaaaa1")["file"] == ".private/progress.md"


def test_purge_reaches_their_trash(shop):
    shop.ok("delete_memory", id=keep(shop))

    shop.run("purge", WORD)

    assert WORD not in repr(tree(private_notes.locate(shop.folder)))


@pytest.mark.parametrize("name", [".private/../config", ".private/.local/lock", ".private/"])
def test_a_name_cannot_lead_out_of_the_private_notes(shop, name):
    keep(shop)

    assert shop.raw("read_memory_bank_file", file_name=name)["status"] == "error"
    assert shop.raw("write_memory_bank_file", file_name=name, content="x")["status"] == "error"


def test_a_shared_server_answers_as_if_there_were_none(shop, site):
    shared = shop.save("decision", "Feed the animals at noon")
    shop.commit()
    own, gone = "aaaaaaa1", "aaaaaaa2"
    questions = [
        ("get_context", {"task": f"feed the {WORD}"}),
        ("check_memory_bank_status", {"detail": True}),
        ("search_memory", {}),
        ("search_memory", {"query": "quoka", "workspace": "all"}),
        ("search_memory", {"file_name": ".private"}),
        ("read_memory_bank_file", {"file_name": ".private/decisionLog.md"}),
        ("read_memory_bank_file", {"file_name": "nowhere.md"}),
        ("get_memory", {"id": shared, "depth": 2, "history": True}),
        ("get_memory", {"id": own, "history": True}),
        ("get_memory", {"id": gone}),
        ("update_memory", {"id": own, "status": "archived"}),
        ("delete_memory", {"id": ".private/decisionLog.md"}),
        ("maintain_memory", {"action": "check"}),
        ("maintain_memory", {"action": "review"}),
        ("sync_memory", {"action": "changes", "since": "2000-01-01"}),
    ]
    views = ["brief", "search", "board", "timeline", "review", "graph", f"entry?id={shared}"]

    def ask_all():
        server = site()
        answers = [server.call(tool, **arguments).text for tool, arguments in questions]
        return answers + [server.request("GET", f"/viewer/{view}").text for view in views]

    without = ask_all()
    text = f"- Do not feed the animals at noon, but the {WORD} [[nowhere]] <!-- id:{own} -->\n"
    shop.write(".private/decisionLog.md", f"{text}- Wash the {WORD} <!-- id:{gone} -->\n")
    shop.update(own, links=[f"supersedes:{shared}"])
    shop.ok("delete_memory", id=gone)
    shop.run("context", WORD)  # This stores the owner's index, and what the rules have found.

    assert ask_all() == without


@posix_only
def test_a_link_in_the_project_does_not_make_documents_of_them(shop, site):
    keep(shop)
    (shop.root / "AGENTS.md").symlink_to(private_notes.locate(shop.folder) / "notes.md")
    shop.commit()

    assert site().call("search_memory", query=WORD).json()["results"] == []
    assert [hit.get("private") for hit in shop.search(WORD)] == [True]


@pytest.mark.anyio
async def test_a_shared_server_has_no_such_resource_and_refuses_to_save_one(shop, site):
    from mcp.shared.exceptions import MCPError

    keep(shop)
    server = site()
    before = tree(shop.root)

    refused = server.call("save_memory", kind="note", content="Mine", private=True)

    assert (refused.status_code, refused.json()["error"]) == (403, "forbidden")
    assert tree(shop.root) == before
    assert (
        "similar" not in server.call("save_memory", kind="note", content=f"Feed the {WORD}").json()
    )
    async with server.client() as client:
        assert ".private" not in repr(await client.list_resources())
        with pytest.raises(MCPError):
            await client.read_resource("memory-bank:///.private/notes.md")


def test_the_owners_own_viewer_has_them(shop, site):
    keep(shop)
    viewer = site("--no-open", command=("ui",))
    viewer.http.get(viewer.first_line)

    found = viewer.http.post(
        "/api/tools/search_memory", json={"query": WORD}, headers={"X-Memory-Bank-Viewer": "1"}
    )

    assert [hit["private"] for hit in found.json()["results"]] == [True]
