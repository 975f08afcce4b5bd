"""A shared server keeps back the files that git ignores."""

import shutil

import pytest
from support import git, needs_git, posix_only, put

from memory_bank.storage import files, run_git

pytestmark = needs_git

WORD = "quokka"
MINE = f"## Decisions\n\n- Do not feed the animals, but the {WORD} <!-- id:aaaaaaa1 -->\n"


@pytest.fixture
def shop(project):
    project.run("init", "--brief", "A tea shop")
    put(project.root / ".gitignore", "mine.md\n")
    project.commit()
    return project


def is_served(server, name="mine.md"):
    is_found = name in server.call("search_memory", query=WORD).text
    assert (WORD in server.call("read_memory_bank_file", file_name=name).text) == is_found
    return is_found


def test_a_shared_server_answers_as_if_the_file_were_not_there(shop, site):
    shared = shop.save("decision", "Feed the animals")
    shop.commit()
    questions = [
        ("get_context", {"task": f"feed the {WORD}"}),
        ("check_memory_bank_status", {"detail": True}),
        ("search_memory", {}),
        ("search_memory", {"query": "quoka", "workspace": "all"}),
        ("search_memory", {"file_name": "mine.md"}),
        ("read_memory_bank_file", {"file_name": "mine.md"}),
        ("read_memory_bank_file", {"file_name": "mien.md"}),
        ("get_memory", {"id": shared, "depth": 2, "history": True}),
        ("get_memory", {"id": "aaaaaaa1", "history": True}),
        ("get_memory", {"id": "aaaaaaa2"}),
        ("update_memory", {"id": "aaaaaaa1", "status": "archived"}),
        ("delete_memory", {"id": "mine.md"}),
        ("maintain_memory", {"action": "check"}),
        ("maintain_memory", {"action": "review"}),
        ("maintain_memory", {"action": "compact"}),
        ("sync_memory", {"action": "status"}),
        ("sync_memory", {"action": "changes", "since": "2000-01-01"}),
    ]
    views = ["brief", "search", "board", "timeline", "review", "graph", "state", "file?name=mine"]

    def ask_all():
        server = site()
        answers = [server.call(tool, **arguments).text for tool, arguments in questions]
        answers += [server.request("GET", f"/viewer/{view}").text for view in views]
        return [*answers, server.request("POST", "/viewer/undo", json={"undo_id": "aaaaaaa2"}).text]

    without = ask_all()
    shop.write("mine.md", f"{MINE}- Wash the {WORD} <!-- id:aaaaaaa2 -->\n")
    shop.update("aaaaaaa1", links=[f"relates_to:{shared}"])
    shop.ok("delete_memory", id="aaaaaaa2")
    shop.run("context", WORD)

    assert ask_all() == without
    assert shop.found(WORD)


def test_a_write_to_an_ignored_name_is_refused_and_overwrites_nothing(shop, site):
    path = shop.put("mine.md", MINE)
    entry = shop.save("note", "For everybody")
    server = site()

    for name in ("mine.md", "MINE", "new/mine.md"):
        for tool, arguments in [
            ("write_memory_bank_file", {"file_name": name, "content": "Theirs"}),
            ("append_memory_bank_entry", {"file_name": name, "entry": "Theirs"}),
            ("update_memory", {"id": entry, "move_to": name}),
            ("update_memory", {"id": "notes.md", "move_to": name}),
        ]:
            refused = server.call(tool, **arguments)
            assert refused.status_code == 403 and "Git ignores" in refused.text

    assert path.read_text() == MINE and not (shop.folder / "new").exists()
    assert shop.get(entry)["file"] == "notes.md"


@pytest.mark.parametrize("rules", [".gitignore", "memory-bank/.gitignore", ".git/info/exclude"])
def test_a_changed_rule_holds_from_the_next_request(shop, site, rules):
    shop.put("later.md", MINE)
    server = site()
    cursor = server.call("sync_memory", action="changes").json()["cursor"]
    assert is_served(server, "later.md")

    put(shop.root / rules, "later.md\n")
    assert not is_served(server, "later.md")
    assert WORD not in server.call("sync_memory", action="changes", since=cursor).text
    put(shop.root / rules, "other.md\n")
    assert is_served(server, "later.md")


def test_a_new_setting_and_staging_are_noticed_and_otherwise_git_is_not_run(
    shop, site, tmp_path, monkeypatch
):
    monkeypatch.setattr(files, "_is_settled", lambda status, now: True)
    shop.put("later.md", MINE)
    server = site()
    assert is_served(server, "later.md")

    git(shop.root, "config", "core.excludesFile", str(put(tmp_path / "rules", "later.md\n")))
    assert not is_served(server, "later.md")
    git(shop.root, "add", "--force", "memory-bank/later.md")
    assert is_served(server, "later.md")

    monkeypatch.setattr(run_git, "run", None)
    assert WORD in server.call("read_memory_bank_file", file_name="later.md").text


@pytest.mark.parametrize("rule", ["memory-bank/", "memory-bank/*", "*.md"])
def test_a_bank_that_is_ignored_as_a_whole_is_served_but_for_finer_rules(project, site, rule):
    put(project.root / ".gitignore", f"{rule}\nmine.md\n")
    project.put("mine.md", MINE)
    project.put("team.md", f"- Our {WORD}\n")
    server = site()

    assert is_served(server, "team.md") and not is_served(server)
    assert server.call("save_memory", kind="note", content="Theirs").status_code == 200


@pytest.mark.parametrize("lacks", ["program", "repository"])
def test_the_rules_hold_where_git_cannot_be_asked(shop, site, monkeypatch, lacks):
    shop.put("mine.md", MINE)
    shop.put("team.md", f"- Our {WORD}\n")
    if lacks == "program":
        monkeypatch.setenv("PATH", "")
    else:
        shutil.rmtree(shop.root / ".git")
        put(shop.root / ".git", "gitdir: ../elsewhere\n")
    server = site()

    assert is_served(server, "team.md") and not is_served(server)


@posix_only
def test_no_link_leads_to_it(shop, site):
    path = shop.put("mine.md", MINE)
    (shop.folder / "alias.md").symlink_to(path)
    (shop.root / "AGENTS.md").symlink_to(path)
    server = site()

    assert not is_served(server, "alias.md") and not is_served(server)
    assert server.call("append_memory_bank_entry", file_name="alias", entry="x").status_code == 403


@pytest.mark.parametrize("place", ["mine.md", ".private/notes.md"])
def test_an_entry_that_was_made_private_has_not_vanished(shop, site, place):
    entry = shop.save("note", f"Second thoughts on the {WORD}")
    undo_id = shop.update(entry, move_to=place)["trash"]
    server = site()

    for answer in (
        server.call("get_context"),
        server.call("check_memory_bank_status"),
        server.call("maintain_memory", action="check"),
        server.request("GET", "/viewer/review"),
    ):
        assert entry not in answer.text and WORD not in answer.text
    assert "restore" not in server.call("get_memory", id=entry).text
    assert "vanished" not in shop.brief()
    assert server.request("POST", "/viewer/undo", json={"undo_id": undo_id}).status_code == 403
    assert shop.get(entry)["file"] == place
