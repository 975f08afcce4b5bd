"""What release 1.1 stored opens whole, and its writes can still be undone."""

import json
from pathlib import Path

import pytest
from support import needs_git, only, put, tree

from memory_bank.memory.operations import queue, tend

FIXTURE = Path(__file__).with_name("format1_1")
RELEASED = [
    json.loads(line) for line in (FIXTURE / "entries.jsonl").read_text("utf-8").splitlines()
]


@pytest.fixture
def shop(project):
    for path in (FIXTURE / "project").rglob("*"):
        if path.is_file():
            name = path.relative_to(FIXTURE / "project").as_posix().replace("dot-", ".")
            put(project.root / name, path.read_bytes())
    return project


def entry_with(shop, words):
    return shop.get(shop.id_of(words))


def test_every_entry_reads_as_it_did_and_no_file_changes(shop):
    before = tree(shop.root)

    found = {hit["id"] for hit in shop.search(limit=500, max_reply=10**6)}

    assert found == {released["entry"]["id"] for released in RELEASED}
    for then in RELEASED:
        assert only(shop.ok("get_memory", id=then["entry"]["id"], max_reply=10**6), then) == then
    findings = shop.ok("maintain_memory", action="check")["findings"]
    assert [finding for finding in findings if finding["severity"] == "damage"] == []
    assert tree(shop.root) == before


def test_private_notes_are_still_private_and_still_supersede(shop):
    brief = shop.brief()

    assert "Spaces for me" in brief and "Tabs for everyone" not in brief
    assert (
        entry_with(shop, "Once shared")["private"] and entry_with(shop, "No summaries")["private"]
    )


def test_private_notes_follow_a_bank_that_is_renamed(shop):
    shop.folder.rename(shop.root / "notes")

    assert b"Spaces for me" in shop.run("--bank", "notes", "search", "spaces").stdout


def test_its_writes_can_be_undone(shop):
    archived, deleted, edited, pinned = "x35hjraz", "qn8614mf", "zrwp78p8", "s3e8e8rh"
    deleted_in_private, handoff, rejected = "ee7cz42s", "4e5e81tn", "q6q0mn11"

    for write_id in (archived, deleted, edited, pinned, deleted_in_private, handoff, rejected):
        tend.undo(shop.scope, write_id)

    assert entry_with(shop, "Ship by post")["status"] == "superseded"
    assert not entry_with(shop, "Deleted, and in the trash").get("private")
    assert shop.found("wording") == ["The first wording"]
    assert not entry_with(shop, "Pinned, which").get("pinned")
    assert entry_with(shop, "Private, and in its own trash")["private"]
    assert shop.found(kind="session") == []
    assert {item.id for item in queue.list_candidates(shop.scope)} == {"c1", "c2"}


@needs_git
@pytest.mark.parametrize("store", ["memory.jsonl", "claude/memory", "basic"])
def test_what_it_imported_does_not_come_again(shop, store):
    for page in [*shop.root.glob("**/imported/*/*.md")]:
        page.unlink()

    said = shop.run("import", str(FIXTURE / "stores" / store)).stdout.decode()

    assert said.startswith("Nothing new")


def test_what_its_setup_wrote_is_still_known_as_ours(shop):
    shop.run("setup", "claude-code", "--remove")

    left = [path for path in shop.root.glob(".claude/**/*") if path.is_file()]
    assert [path for path in left if "memory-bank" in path.name + path.read_text("utf-8")] == []
