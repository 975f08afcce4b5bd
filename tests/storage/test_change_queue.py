import errno
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import put

from memory_bank.storage import change_queue, files
from memory_bank.storage.parsed_files import ParsedFiles
from memory_bank.storage.tree import Tree

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has inotify")


class Followed:
    def __init__(self, folder):
        self.folder = folder
        self.parsed_files = ParsedFiles(Tree(folder))
        self.sweeps = 0

    def read(self):
        documents = self.parsed_files.refresh().documents
        return {name: document.text for name, document in documents.items()}

    def comes_to_rest(self):
        for _ in range(5):
            self.read()
        before = self.sweeps
        self.read()
        return self.sweeps == before

    def is_right(self):
        paths = self.folder.rglob("*.md")
        return self.read() == {str(at.relative_to(self.folder)): at.read_text() for at in paths}


@pytest.fixture
def bank(tmp_path, monkeypatch):
    followed = Followed(tmp_path / "project" / "memory-bank")
    for name in ("a.md", "b.md", "deep/c.md"):
        put(followed.folder / name, f"The text of {name}\n")
    sweep = files.sweep

    def count_and_sweep(folder):
        followed.sweeps += 1
        return sweep(folder)

    monkeypatch.setattr(files, "sweep", count_and_sweep)
    monkeypatch.setattr(files, "_is_settled", lambda status, now: True)
    monkeypatch.setattr(change_queue, "_FEWEST_FILES", 2)
    # The tests may run on any file system, and are the only ones to write to it.
    own = change_queue._Libc().find_file_system(str(tmp_path))
    monkeypatch.setattr(change_queue, "_LOCAL_FILE_SYSTEMS", {own: "this one"})
    with followed.parsed_files.following_changes():
        yield followed


def save_by_renaming(folder):
    put(folder / ".new", "Saved by an editor\n").replace(folder / "a.md")


def write_through_a_hard_link(folder):
    os.link(folder / "a.md", folder.parent / "other-name")
    (folder.parent / "other-name").write_text("Written from outside\n")


def replace_the_project(folder):
    moved = folder.parent.rename(folder.parent.with_name("moved"))
    shutil.copytree(moved, folder.parent)
    put(folder / "a.md", "In another project\n")


def make_anew(folder):
    shutil.rmtree(folder)
    for name in ("a.md", "b.md", "deep/c.md"):
        put(folder / name, "Made anew\n")


def overflow_the_queue(folder):
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    for number in range(min(room, 20_000)):
        os.utime(folder / ("a.md", "b.md")[number % 2])
    shutil.rmtree(folder / "deep")
    put(folder / "deep/c.md", "After the flood\n")


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: put(folder / "deep/c.md", "Changed\n"),
        lambda folder: put(folder / "new/folder/d.md", "New\n"),
        lambda folder: (folder / "a.md").unlink(),
        lambda folder: (folder / "deep").rename(folder / "deeper"),
        save_by_renaming,
        write_through_a_hard_link,
        replace_the_project,
        make_anew,
        overflow_the_queue,
    ],
)
def test_a_change_is_seen_at_once_and_so_is_each_after_it(bank, change):
    assert bank.comes_to_rest()
    change(bank.folder)
    assert bank.is_right()
    for path in list(bank.folder.rglob("*.md")):
        assert bank.comes_to_rest()
        path.write_text(path.read_text() + "And more\n")
        assert bank.is_right()


def test_a_change_just_before_the_watches_begin_is_seen(bank, monkeypatch):
    watch_only = change_queue.ChangeQueue._watch_only

    def change_and_watch(queue, wanted):
        put(bank.folder / "a.md", "Changed in the gap\n")
        watch_only(queue, wanted)

    monkeypatch.setattr(change_queue.ChangeQueue, "_watch_only", change_and_watch)
    bank.read()
    bank.read()
    assert bank.read()["a.md"] == "Changed in the gap\n"


def run_out_of_watches(bank, monkeypatch):
    call = change_queue._Libc.call

    def refuse_watches(libc, function, *arguments):
        if function == "inotify_add_watch":
            raise OSError(errno.ENOSPC, "No space left on device")
        return call(libc, function, *arguments)

    monkeypatch.setattr(change_queue._Libc, "call", refuse_watches)


@pytest.mark.parametrize(
    "hinder",
    [
        run_out_of_watches,
        lambda bank, monkeypatch: monkeypatch.setattr(change_queue, "_LOCAL_FILE_SYSTEMS", {}),
        lambda bank, monkeypatch: monkeypatch.setattr(change_queue, "_SHARE_OF_WATCHES", 0),
        lambda bank, monkeypatch: (bank.folder / "link").symlink_to("../nowhere"),
    ],
)
def test_where_events_prove_nothing_every_stamp_is_checked(bank, monkeypatch, hinder):
    hinder(bank, monkeypatch)
    assert not bank.comes_to_rest()
    put(bank.folder / "a.md", "Changed\n")
    assert bank.is_right()
