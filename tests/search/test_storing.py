import os
import sqlite3
import threading
from contextlib import closing

import pytest

from memory_bank.markdown import document
from memory_bank.memory.operations.purge import purge
from memory_bank.memory.scope import Scope
from memory_bank.search import stored
from memory_bank.search.stored import StoredIndex
from memory_bank.server import watch
from memory_bank.storage import files
from memory_bank.storage.files import FileStamp
from memory_bank.storage.locate import Launch

FILES = {
    "decisionLog.md": """# Decisions

- [2025-04-27 10:00 Europe/Berlin] - Use SQLite for the queue <!-- id:aaaaaaaa kind:decision -->
- [2025-05-01] - Use Redis for the queue <!-- id:bbbbbbbb kind:decision -->
  - supersedes [[aaaaaaaa]]
- [2025-05-02] - The giraffe service retries uploads, see [[Night work]]
- [03/04/2025] - The queue has a limit
""",
    "progress.md": "# Progress\n\n- [ ] Drain the queue\n- [x] Feed the quokka\n\n```\nopen",
    "2025-06-01-night.md": "---\ntitle: Night work\ntags: [ops]\n---\n\nThe queue drains.\n",
    "wide.md": "# Wide\r\n\r\nEin Café für die queue.\r\n".encode("utf-16"),
    "latin.md": "The queue at the café\n".encode("cp1252"),
}
REPEATED = "- [2025-07-01] - Another queue altogether <!-- id:bbbbbbbb kind:decision -->\n"


@pytest.fixture
def notes(project):
    for name, content in FILES.items():
        project.put(name, content)
    return project


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that have been parsed."""
    names = []
    parse = document.parse

    def note_and_parse(name, *arguments):
        names.append(name)
        return parse(name, *arguments)

    monkeypatch.setattr(document, "parse", note_and_parse)
    return names


def ask(project):
    return [
        *(project.ok("search_memory", query=query) for query in ("queue", "girafe", "café", None)),
        project.ok("search_memory", query="nigh", mode="title"),
        project.raw("get_context"),
        project.raw("get_context", task="the queue"),
    ]


def store_and_restart(project):
    ask(project)
    project.workspaces.bank().store_index()
    project.restart()


def ask_without_cache(project):
    project.workspaces.bank().discard_stored_index()
    project.restart()
    return ask(project)


@pytest.mark.parametrize("changed", [[], ["progress.md"]])
def test_a_start_parses_only_what_has_changed(notes, parsed, changed):
    store_and_restart(notes)
    for name in changed:
        notes.put(name, "- [ ] Grow the queue\n")
    parsed.clear()
    answers = ask(notes)
    assert parsed == changed
    assert answers == ask_without_cache(notes)


@pytest.mark.parametrize("is_for_one_command", [False, True])
def test_a_run_of_changes_and_starts_ends_as_a_fresh_start_does(notes, is_for_one_command):
    for change in (
        lambda: notes.append("decisionLog.md", "The queue is durable"),
        lambda: notes.put("copy.md", REPEATED),
        lambda: notes.put("progress.md", FILES["progress.md"].replace("[ ]", "[x]")),
        lambda: (notes.folder / "decisionLog.md").rename(notes.folder / "old.md"),
        lambda: (notes.folder / "old.md").unlink(),
    ):
        store_and_restart(notes)
        change()
        notes.restart()
        if is_for_one_command:
            with notes.workspaces.bank().for_one_command():
                answers = ask(notes)
        else:
            answers = ask(notes)
        store_and_restart(notes)
        assert answers == ask(notes) == ask_without_cache(notes)


def test_a_file_from_the_cache_can_be_edited(notes):
    store_and_restart(notes)
    notes.search("queue")
    notes.append("wide.md", "Noch eine Zeile")
    notes.ok("update_memory", id="bbbbbbbb", content="Use Kafka for the queue")
    assert (notes.folder / "wide.md").read_bytes().startswith(FILES["wide.md"])
    assert notes.found("kafka") == ["Use Kafka for the queue"] and not notes.found('"redis"')


def test_an_entry_that_left_the_index_and_came_back_is_stored_with_its_new_row(notes, parsed):
    notes.search("giraffe")
    bank = notes.workspaces.bank()
    bank.store_index()
    with bank.searchable({}).index():
        pass
    notes.put("new.md", "More\n")
    notes.search("giraffe")
    bank.store_index()
    notes.restart()
    parsed.clear()
    assert notes.found("giraffe") and not parsed


def test_a_change_within_one_tick_of_the_clock_is_seen(notes, monkeypatch):
    frozen = FileStamp(1, 2, 3, 4)
    monkeypatch.setattr(FileStamp, "of", lambda status: frozen)
    monkeypatch.setattr(files, "_is_settled", lambda status, now: False)
    store_and_restart(notes)
    notes.put("progress.md", FILES["progress.md"].replace("quokka", "wombat"))
    assert notes.found("wombat") == ["Feed the wombat"]


@pytest.mark.parametrize(
    "damage", ["DROP TABLE layouts", "DELETE FROM records", "UPDATE records SET data = x'00'"]
)
@pytest.mark.parametrize("keeps_seal", [False, True])
def test_a_damaged_cache_changes_no_answer(notes, damage, keeps_seal):
    answers = ask(notes)
    store_and_restart(notes)
    path = stored.get_path(notes.folder)
    seal = path.stat().st_mtime
    with closing(sqlite3.connect(path)) as db:
        db.executescript(damage)
    if keeps_seal:
        os.utime(path, (seal, seal))
    assert ask(notes) == answers


@pytest.mark.parametrize("command", [("search", "queue"), ("context",), ("context", "--json")])
def test_a_command_stores_the_index_once(notes, command, monkeypatch):
    monkeypatch.setattr(files, "_is_settled", lambda status, now: True)
    first = notes.run(*command).stdout
    inode = stored.get_path(notes.folder).stat().st_ino
    assert notes.run(*command).stdout == first
    assert stored.get_path(notes.folder).stat().st_ino == inode


def test_a_brief_for_another_task_does_not_store_the_index_again(project, monkeypatch):
    monkeypatch.setattr(files, "_is_settled", lambda status, now: True)
    line = "- [2025-01-01] - Use tool{0} for job{0} <!-- id:{0:08} kind:decision -->\n"
    project.put("decisionLog.md", "".join(map(line.format, range(300))))
    project.run("context", "job299")
    inode = stored.get_path(project.folder).stat().st_ino
    assert b"tool3 " in project.run("context", "job3").stdout
    assert stored.get_path(project.folder).stat().st_ino == inode


def test_a_server_stores_the_index_when_the_files_are_quiet(notes, monkeypatch):
    is_done = threading.Event()
    catch_up = watch._catch_up
    monkeypatch.setattr(watch, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(watch, "_catch_up", lambda bank: (catch_up(bank), is_done.set()))
    watch.WatchedBanks(Launch(notes.root)).workspaces.bank()
    assert is_done.wait(30)
    with StoredIndex.open(notes.folder) as index:
        assert "bbbbbbbb" in {entry.id for entry in index.entries.values()}


@pytest.mark.parametrize(
    "remove",
    [
        lambda project: project.ok("delete_memory", id="progress.md"),
        lambda project: (
            (project.folder / "progress.md").unlink(),
            purge(Scope.open(project.workspaces, project.caller), "quokka"),
        ),
    ],
)
def test_deleting_and_purging_leave_no_text_behind(notes, remove):
    def is_cached():
        return any(b"uokka" in path.read_bytes() for path in stored.get_folder().iterdir())

    store_and_restart(notes)
    assert is_cached()
    remove(notes)
    assert not is_cached()
    notes.workspaces.bank().store_index()
    assert stored.get_path(notes.folder).exists() and not is_cached()
