"""A client that subscribes hears of changes, which a watcher notices."""

import os
import shutil
import sys
import threading

import anyio
import pytest
from support import PATIENCE, connect
from watchdog.observers.api import BaseObserver

from memory_bank.server import watch

URI = "memory-bank:///a%20b.md"
UPDATED = "notifications/resources/updated"
LIST_CHANGED = "notifications/resources/list_changed"


def test_the_owner_hears_of_the_first_private_note_and_of_the_next(project, serve):
    project.save("note", "Shared")
    server = serve()
    server.request("resources/subscribe", {"uri": "memory-bank:///.private/notes.md"})

    for content in ("One", "Two"):
        server.unasked.clear()
        project.save("note", content, private=True)
        server.expect(UPDATED)


def test_subscribers_hear_of_every_kind_of_save(project, serve):
    path = project.put("a b.md", "one\n")
    server = serve()
    server.request("resources/subscribe", {"uri": URI})

    def save_by_rename():
        project.put(".swap", "three\n").replace(path)

    def recreate_the_bank():
        shutil.rmtree(project.folder)
        server.expect(LIST_CHANGED)
        server.expect(UPDATED)
        project.put("a b.md", "four\n")
        server.expect(LIST_CHANGED)

    def swap_the_bank():
        project.folder.rename(project.root / "old")
        server.expect(UPDATED)
        project.put("a b.md", "six\n")

    for save in (
        lambda: project.put("a b.md", "two\n"),
        save_by_rename,
        lambda: server.call("append_memory_bank_entry", file_name="a b.md", entry="x"),
        recreate_the_bank,
        lambda: project.put("a b.md", "five\n"),
        swap_the_bank,
        lambda: project.put("a b.md", "seven\n"),
    ):
        server.unasked.clear()
        save()
        assert server.expect(UPDATED)["params"]["uri"] == URI


@pytest.mark.anyio
async def test_a_listener_of_the_stateless_revision_hears_of_a_new_bank(project):
    async with (
        connect(project.root) as client,
        client.listen(resources_list_changed=True, resource_subscriptions=[URI]) as events,
    ):
        project.put("a b.md", "one\n")
        with anyio.fail_after(PATIENCE):
            heard = [await anext(events), await anext(events)]

    assert {type(event).__name__ for event in heard} == {"ResourceUpdated", "ResourcesListChanged"}


def test_a_subscription_outlasts_other_workspaces_and_a_renamed_bank_in_any_spelling(
    project, serve, tmp_path
):
    project.put("Notes (1).md", "one\n")
    uri = "memory-bank:///notes%20(1)"
    server = serve()
    server.request("resources/subscribe", {"uri": uri})
    for number in range(10):
        (tmp_path / f"{number}/.git").mkdir(parents=True)
        server.call("check_memory_bank_status", workspace=str(tmp_path / str(number)))

    project.put("Notes (1).md", "two\n")
    assert server.expect(UPDATED)["params"]["uri"] == uri
    renamed = project.folder.rename(project.root / "memory_bank")
    server.expect(UPDATED)
    (renamed / "new.md").write_text("x")
    assert server.expect(LIST_CHANGED)


def test_reading_does_not_wake_the_watcher(project, monkeypatch):
    project.append("a.md", "x")
    seen, is_attached, is_last = [], threading.Event(), threading.Event()

    def dispatch(self, event):
        seen.append(os.path.basename(event.src_path))
        if seen[-1] == "last.md":
            is_last.set()

    monkeypatch.setattr(watch.Watcher, "dispatch", dispatch)
    watcher = watch.Watcher(project.workspaces.bank().tree, is_attached.set, lambda: None)
    assert is_attached.wait(PATIENCE)

    project.read("a.md")
    project.search("x")
    project.put("last.md", "")

    assert is_last.wait(PATIENCE)
    watcher.stop()
    assert sys.platform != "linux" or set(seen) == {"last.md"}


def test_with_no_watches_left_the_watcher_polls(project, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(24, "inotify instance limit reached")

    monkeypatch.setattr(BaseObserver, "schedule", refuse)
    monkeypatch.setattr(watch, "_POLL_SECONDS", 0.01)
    calls = threading.Semaphore(0)

    watcher = watch.Watcher(project.workspaces.bank().tree, calls.release, lambda: None)

    assert all(calls.acquire(timeout=PATIENCE) for _ in range(3))
    watcher.stop()
