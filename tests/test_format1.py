"""What release 1 stored opens whole, and what a later release stores survives this one."""

import json
import os
import shutil
from datetime import datetime
from pathlib import Path

import pytest
from support import only, tree

from memory_bank.markdown import pages
from memory_bank.markdown.entry import KINDS, STATUSES
from memory_bank.memory.entries.author import Author
from memory_bank.server.access import tokens
from memory_bank.sources.capture import settings as capture
from memory_bank.storage import feedback, user

FIXTURE = Path(__file__).with_name("format1")


def as_shown_now(value):
    """Apply the two changes to release 1's replies that the changelog lists."""
    has_ended = value.get("content") != ""  # A link to it has no text at all.
    if (value.get("kind"), value.get("status")) == ("session", "active") and has_ended:
        return value | {"status": "ended"}
    if "relation" in value and value.get("title", "").startswith("| "):
        return value | {"title": value["title"].strip("| ").replace(" | ", " · ")}
    return value


RELEASED = [
    json.loads(line, object_hook=as_shown_now)
    for line in (FIXTURE / "entries.jsonl").read_text(encoding="utf-8").splitlines()
]
WRITTEN = datetime.fromisoformat("2026-12-25T20:00:00+01:00")


@pytest.fixture
def shop(project):
    shutil.copytree(FIXTURE / "project", project.root, dirs_exist_ok=True)
    shutil.copytree(FIXTURE / "bank", project.folder)
    shutil.copytree(FIXTURE / "private", project.root / ".git/memory-bank")
    shutil.copytree(FIXTURE / "user/global", user.data_folder() / "global")
    for path in (user.settings_file(), tokens.locate_file()):
        text = (FIXTURE / "user" / path.name).read_text(encoding="utf-8")
        project.put(path, text.replace("/srv/shop", project.root.as_posix()))
    return project


def id_of(words):
    return next(
        released["entry"]["id"]
        for released in RELEASED
        if released["entry"]["content"].startswith(words)
    )


def test_the_fixture_has_every_kind_status_and_field():
    text = "".join(path.read_text("utf-8", "replace") for path in (FIXTURE / "bank").rglob("*.md"))

    assert {released["entry"]["kind"] for released in RELEASED} == set(KINDS)
    assert {released["entry"]["status"] for released in RELEASED} == {*STATUSES, "ended"}
    assert [
        name
        for name in ("key", "tags", "title", "pinned", "was", "code", "req")
        if f" {name}:" not in text
    ] == []
    added_later = {"confirmed", "paths", "imported"}
    keys = {*pages.FIELDS, "title", "tags", "status"} - added_later
    assert [name for name in keys if f"\n{name}: " not in text] == []


def test_every_entry_reads_as_it_did_and_no_file_changes(shop):
    before = tree(shop.root)

    assert {hit["id"] for hit in shop.search(limit=500, max_reply=10**6)} == {
        released["entry"]["id"] for released in RELEASED
    }
    for then in RELEASED:
        assert only(shop.ok("get_memory", id=then["entry"]["id"], max_reply=10**6), then) == then
    assert "Summary: Quiet night." in shop.brief()
    findings = shop.ok("maintain_memory", action="check")["findings"]
    assert [
        finding
        for finding in findings
        if finding["severity"] == "damage" or finding["check"].startswith("anchor")
    ] == []
    assert tree(shop.root) == before


def test_every_entry_can_still_be_changed(shop):
    for then in (
        released["entry"]
        for released in RELEASED
        if "Dust the shelves" not in released["entry"]["content"]
    ):
        shop.update(then["id"], confidence="medium")

        now = shop.get(then["id"])
        assert (now["content"], now["status"], now["confidence"]) == (
            then["content"],
            then["status"],
            "medium",
        )
    shop.update(id_of("A blocked task in the archive"), status="active")
    assert shop.get(id_of("A blocked task in the archive"))["status"] == "blocked"


def test_the_trash_the_votes_and_the_candidates_are_still_there(shop):
    bank = shop.workspaces.bank()

    for reason in ('deleted "Deleted, and in the trash"', "deleted the file"):
        (record,) = [record for record in bank.trash.records() if record.reason == reason]
        shop.restore(record.id)

    assert shop.found("trash") == ["Deleted, and in the trash"]
    assert (shop.folder / "deleted.md").read_bytes() == b"\xef\xbb\xbfA whole file\r\n"
    assert bank.trash.unreadable() == []
    assert feedback.load(shop.folder) == {id_of("Use Postgres"): 1, id_of("ECONNRESET"): -1}
    (waiting,) = shop.ok("maintain_memory", action="candidates")["findings"]
    assert waiting["content"] == "Always use pnpm in this repository."


def test_a_request_that_release_1_answered_is_not_written_again(shop, monkeypatch):
    monkeypatch.setattr(Author, "now", lambda self: WRITTEN)
    for path in shop.root.glob(".git/memory-bank/*/answers/*"):
        os.utime(path, (WRITTEN.timestamp(),) * 2)
    decision = {
        "content": "Use Postgres for the queue.\n\nRedis lost jobs on restart.",
        "supersedes": id_of("Use Redis"),
    }

    assert shop.ok("save_memory", kind="decision", **decision, request_id="first")["replayed"]
    assert shop.ok(
        "save_memory", kind="error", content="ECONNRESET under load", request_id="duplicate"
    )["replayed"]
    deleted = {"file_name": "notes.md", "entry": "Deleted, and in the trash"}
    shop.refuses("conflict", "append_memory_bank_entry", **deleted, request_id="deleted")


def test_the_users_settings_still_hold(shop):
    assert shop.found("pump", workspace="shop") == ["Pump manual"]
    assert shop.found("pump", collection="hr") == ["Pump salaries"]
    assert "(global) Tabs, everywhere" in shop.brief()
    assert tokens.check("mbk_" + "a" * 43)[1:] == ("ci", True, (shop.folder,))
    assert capture.load() == ([shop.workspaces.bank().location], ["claude", "-p"], 90, 30)
    assert b"turned off" in shop.run("model", "status").stdout


def test_the_rules_that_setup_wrote_are_still_known_as_its_own(shop):
    shutil.copy(FIXTURE / "rules.txt", shop.root / "AGENTS.md")

    shop.run("setup", "codex", "--remove")

    assert not (shop.root / "AGENTS.md").exists()


LATER = "risk:high due:2030-01-01%2010%3A00"
FORMS = {
    "item": f"## Doing\n\n- Text <!-- id:aaaaaaaa kind:task {LATER} -->\n\n## Done\n",
    "row": (
        "| Date | Task |\n|---|---|\n"
        f"| 2026-01-01 | Text <!-- id:aaaaaaaa kind:task {LATER} --> |\n"
    ),
    "record": f"## 2026-01-01 Title\n\n<!-- id:aaaaaaaa kind:task {LATER} -->\n\nText\n",
    "page": "---\nid: aaaaaaaa\nkind: task\nrisk: high\ndue: [2030, 1]  # soon\n---\n\nText\n",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "change",
    [
        {"content": "Other\ntext"},
        {"status": "done"},
        {"tags": ["a"], "pinned": "yes"},
        {"kind": "note"},
        {"links": ["about:b.md"]},
        {"clear": ["tags", "key", "links"], "confidence": "low"},
        {"move_to": "moved.md"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_fields_of_a_later_version_survive_an_edit(project, form, change):
    project.put("a.md", FORMS[form])
    project.put("b.md", "Other\n")

    text = project.text(project.update("aaaaaaaa", **change)["file"])

    assert text != FORMS[form] or "move_to" in change
    assert (
        "risk: high\ndue: [2030, 1]  # soon\n"
        if form == "page"
        else " risk:high due:2030-01-01%2010"
    ) in text


def test_the_kinds_fields_and_settings_of_a_later_version_survive_other_writes(project):
    project.put("config.toml", "later = true\n")
    project.put(user.settings_file(), "[connections]\nsetting = 1\n")
    keyed = f"- Tabs <!-- id:aaaaaaaa kind:convention key:indent {LATER} -->\n"
    project.put("a.md", f"{keyed}- Flood <!-- id:bbbbbbbb kind:risk -->\n")

    project.save("convention", "Spaces", key="indent")
    project.replace("a.md", "- Spaces\n- Flood\n")
    project.update("bbbbbbbb", content="Fire")
    project.run("workspace", "add", "shop")

    assert (
        " risk:high due:2030-01-01%2010" in project.text("a.md")
        and project.get("bbbbbbbb")["kind"] == "risk"
    )
    assert user.settings()["connections"] == {"setting": 1}
