import os
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing

import platformdirs
import pytest

from memory_bank import limits
from memory_bank.search import scoring, stored, words
from memory_bank.search.stored import StoredIndex, StoredIndexError
from memory_bank.storage import files, user
from memory_bank.storage.files import FileStamp

LOG = """# Decisions

- [2025-04-27 10:00 Europe/Berlin] - Use SQLite for the queue <!-- id:aaaaaaaa kind:decision -->
- [2025-05-01] - Use Redis for the queue #infra <!-- id:bbbbbbbb kind:decision paths:src/** -->
  - supersedes [[aaaaaaaa]]
- [2025-05-02T08:00:00+05:30] - The giraffe service retries uploads
"""


@pytest.fixture
def bank(project):
    project.put("decisionLog.md", LOG)
    project.put("deep/notes.md", "# Notes\n\nThe queue drains at night.\n\n- [ ] Feed the quokka\n")
    bank = project.workspaces.bank()
    bank.store_index()
    return bank


def version(bank):
    index = StoredIndex.open(bank.folder)
    if not index:
        return None
    with index:
        return index.version


def cached_bytes():
    return b"".join(path.read_bytes() for path in stored.get_folder().iterdir())


def assert_same_as_in_memory(bank):
    terms = words.parse("queue uploads quokka").terms
    with StoredIndex.open(bank.folder) as copy, bank.searchable().index() as index:
        assert repr(dict(copy.entries)) == repr(index.entries)
        assert len(copy.entries) == len(index.entries)
        assert scoring.by_keyword([copy], terms) == scoring.by_keyword([index], terms) != [{}]
        assert copy.having("queue") == index.having("queue")
        assert copy.count("queue") == index.count("queue")


def test_the_stored_index_answers_as_the_one_in_memory_does(project, bank):
    assert_same_as_in_memory(bank)
    with StoredIndex.open(bank.folder) as index:
        assert index.entries.get(999) is None

    project.put("decisionLog.md", LOG.replace(" paths:src/**", "").replace("supersedes", "after"))
    bank.store_index()
    assert_same_as_in_memory(bank)


@pytest.mark.parametrize(
    "change",
    [
        lambda project: project.put("decisionLog.md", LOG.replace("Redis", "Kafka")),
        lambda project: project.put("deep/new.md", "More\n"),
        lambda project: (project.folder / "deep/notes.md").unlink(),
        lambda project: (project.folder / "deep").rename(project.folder / "deeper"),
    ],
)
def test_any_change_makes_it_stale_until_it_is_stored_again(project, bank, change):
    before = version(bank)
    change(project)
    assert version(bank) is None
    bank.store_index()
    assert version(bank) not in (None, before)


def test_a_file_that_is_only_touched_keeps_it_current(project, bank):
    before = version(bank)
    project.put("decisionLog.md", LOG)
    assert version(bank) == before is not None


def test_a_stamp_that_had_not_settled_proves_nothing(project, monkeypatch):
    frozen = FileStamp(1, 2, 3, 4)
    monkeypatch.setattr(FileStamp, "of", lambda status: frozen)
    monkeypatch.setattr(files, "_is_settled", lambda status, now: False)
    project.put("a.md", "Use Redis\n")
    bank = project.workspaces.bank()
    bank.store_index()
    assert version(bank)
    project.put("a.md", "Use Kafka\n")
    assert version(bank) is None


def test_a_file_that_is_skipped_does_not_keep_it_stale(project, bank):
    project.put("huge.md", "\n" * (limits.FILE_LINES + 1))
    bank.store_index()
    assert version(bank)
    project.put("huge.md", "Short now\n")
    assert version(bank) is None


def test_other_code_does_not_use_it(bank, monkeypatch):
    monkeypatch.setattr(stored, "get_code_version", lambda: "another")
    assert version(bank) is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"not a database" * 1000,
        lambda data: data.replace(b"Redis", b"Kafka"),
    ],
)
def test_a_damaged_file_is_ignored_and_replaced(bank, damage):
    path = stored.get_path(bank.folder)
    path.write_bytes(damage(path.read_bytes()))
    assert version(bank) is None
    bank.store_index()
    assert_same_as_in_memory(bank)


def test_a_lock_holds_nobody_up(bank):
    with closing(sqlite3.connect(stored.get_path(bank.folder))) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert_same_as_in_memory(bank)


def test_a_later_failure_raises_the_one_exception(bank):
    with StoredIndex.open(bank.folder) as index:
        pass
    for ask in (lambda: index.entries[1], lambda: index.count("x")):
        with pytest.raises(StoredIndexError):
            ask()


def test_with_no_room_for_a_cache_nothing_fails(project, bank):
    shutil.rmtree(user.cache_folder())
    user.cache_folder().write_text("")
    bank.store_index()
    assert version(bank) is None
    assert project.found("quokka")


@pytest.mark.skipif(os.name != "posix", reason="Windows has no modes")
def test_only_its_owner_can_read_it(bank):
    path = stored.get_path(bank.folder)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]


def test_removed_text_is_erased(project, bank):
    assert b"giraff" in cached_bytes() and b"quokka" in cached_bytes()
    project.put("decisionLog.md", LOG.replace("giraffe", "other"))
    (project.folder / "deep/notes.md").unlink()
    bank.store_index()
    assert b"iraff" not in cached_bytes() and b"uokka" not in cached_bytes()


def test_what_is_abandoned_is_cleared_away(project, bank, tmp_path):
    gone = tmp_path / "gone"
    shutil.copytree(project.root, gone)
    project.workspaces.bank(str(gone)).store_index()
    assert len(list(stored.get_folder().iterdir())) == 2
    stored.get_path(gone / "memory-bank").with_suffix(".cards").touch()
    shutil.rmtree(gone / "memory-bank")
    for name, days in (("old.sqlite", 31), ("killed.unfinished", 1), ("busy.unfinished", 0)):
        path = stored.get_folder() / name
        path.touch()
        os.utime(path, (time.time() - days * 86_400,) * 2)
    project.put("new.md", "More\n")
    bank.store_index()
    left = {path.name for path in stored.get_folder().iterdir()}
    assert left == {stored.get_path(bank.folder).name, "busy.unfinished"}


@pytest.mark.parametrize("value", ["", " ", "relative", "/var/cache", "~/other"])
def test_the_cache_folder_is_the_usual_one(monkeypatch, value):
    monkeypatch.setenv("XDG_CACHE_HOME", value)
    assert user.cache_folder() == platformdirs.user_cache_path("memory-bank", appauthor=False)


def test_reading_it_imports_nothing_slow(project, bank):
    project.put("config.toml", "")
    script = (
        "import pathlib, sys\n"
        "from memory_bank.search import scoring, stored\n"
        "assert stored.StoredIndex.open(pathlib.Path(sys.argv[1])).count('queue')\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, str(bank.folder)]
    loaded = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    slow = {"click", "difflib", "tomllib", "webencodings", "zoneinfo", "memory_bank.bank"}
    assert not {*slow, "memory_bank.markdown.blocks", "memory_bank.markdown.dates"} & set(loaded)
