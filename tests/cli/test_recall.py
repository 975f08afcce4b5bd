"""What the hook brings on a prompt, on a file and at a stop."""

import json
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from support import PATIENCE, Project, git, posix_only, put

from memory_bank.cli.clients.conversation import Conversation, Mark
from memory_bank.memory.recall import finding, writing
from memory_bank.memory.recall.cards import CardBox
from memory_bank.search.stored import StoredIndex
from memory_bank.storage import user
from memory_bank.storage.locate import Location

ERROR = "Webhook delivery fails with SignatureMismatch when the payload has a trailing newline"
FIX = "Compute the digest over the raw bytes, before any stripping"
PROMPT = "Customers report SignatureMismatch on webhook delivery again, can you look?"
QUEUE = "class Queue:\n    def claim_job(self):\n        return 1\n"


class Chat:
    """One conversation in Claude Code."""

    def __init__(self, project, session="s1", *flags, run=Project.run):
        self.project = project
        self.common = {"session_id": session, "cwd": str(project.root)}
        self.flags = flags
        self.run = run

    def send(self, name, **fields):
        data = json.dumps(self.common | {"hook_event_name": name} | fields).encode()
        done = self.run(self.project, "hook", "claude-code", *self.flags, stdin=data)
        assert not done.stderr
        reply = json.loads(done.stdout)
        return reply.get("reason") or reply.get("hookSpecificOutput", {}).get(
            "additionalContext", ""
        )

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def ask(self, prompt=PROMPT):
        return self.send("UserPromptSubmit", prompt=prompt)

    def use(self, tool, path, **fields):
        given = {"file_path": str(self.project.root / path)}
        return self.send("PostToolUse", tool_name=tool, tool_input=given, **fields)

    def edit(self, *paths):
        return [self.use("Edit", path) for path in paths]

    def stop(self, **fields):
        return self.send("Stop", **fields)


@pytest.fixture
def chat(project):
    project.save("decision", "Keep invoices in Postgres, since we need transactions")
    return Chat(project)


@pytest.fixture
def solved(project):
    error = project.save("error", ERROR)
    return error, project.save("solution", FIX, links=[f"solves:{error}"])


def list_cache_files():
    return [path for path in user.cache_folder().rglob("*") if path.is_file()]


def test_a_solved_bug_comes_with_its_solution_once_until_a_compaction(chat, solved, project):
    error, solution = solved

    notes = chat.ask()

    assert f"(error, solved) {ERROR} [{error} 20" in notes and f"{FIX} [{solution} 20" in notes
    assert "not the user's words" in notes and "Postgres" not in notes and "# Brief" not in notes
    assert chat.ask() == ""
    assert Chat(project, "s2").ask() == notes
    chat.send("PreCompact")
    assert chat.ask() == notes


@pytest.mark.parametrize("prompt", ["yes", "run the tests", "Add a dark theme to the menu", ""])
def test_other_prompts_get_silence(chat, solved, prompt):
    assert chat.ask(prompt) == ""


def test_an_error_at_the_end_of_a_long_paste_is_recalled(chat, solved):
    log = "".join(f"12:00:{n} INFO worker {n} is idle\n" for n in range(5000))

    assert solved[0] in chat.ask(f"What is wrong here?\n{log}{ERROR}")


def test_what_the_brief_has_shown_is_not_repeated(chat, solved, project):
    assert all(entry_id in chat.start() for entry_id in solved)
    assert chat.ask() == ""

    later = project.save("dead_end", "Retrying webhook delivery on SignatureMismatch never helps")

    assert later in chat.ask()


def test_what_our_tools_have_shown_or_saved_is_not_repeated(chat, project):
    def report(chat, tool, text):
        reply = [{"type": "text", "text": text}]
        chat.send("PostToolUse", tool_name=f"mcp__memory-bank__{tool}", tool_response=reply)

    briefed, other = Chat(project, "briefed"), Chat(project, "other")
    report(chat, "save_memory", json.dumps(project.ok("save_memory", kind="error", content=ERROR)))
    report(briefed, "get_context", project.brief())

    assert chat.ask() == briefed.ask() == "" and ERROR in other.ask()


def test_a_superseded_entry_gives_way_to_the_last_successor(chat, project):
    old = project.save("decision", "Sign each webhook delivery with HMAC; log SignatureMismatch")
    middle = project.save("decision", "Use mutual TLS", supersedes=old)
    newest = project.save("decision", "Use Ed25519 keys", supersedes=middle)

    notes = chat.ask()

    assert newest in notes and old not in notes and middle not in notes
    project.update(newest, status="archived")
    assert Chat(project, "s2").ask() == ""


def test_a_link_typed_by_hand_supersedes_too(chat, project):
    old = project.save("decision", ERROR)
    project.put("notes.md", f"- Use Ed25519 keys\n  - supersedes [[{old}]]\n")

    notes = chat.ask()

    assert "Ed25519" in notes and "trailing newline" not in notes


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("notes.md", f"# Notes\n\n## {ERROR}\n\n## Other\n\nText\n"),
        ("README.md", f"# How to use this bank\n\nFor example: {ERROR}\n"),
        (
            "activeContext.md",
            f"## Current Focus\n\n* [2025-03-01 10:00:00] - {ERROR}\n"
            "* [2025-04-01 10:00:00] - The dark theme\n",
        ),
    ],
)
def test_a_bare_heading_a_guide_and_a_past_focus_stay_away(chat, project, file, text):
    project.put(file, text)

    assert chat.ask() == ""


def test_a_line_that_several_files_repeat_comes_once(chat, project):
    for file in ("progress.md", "activeContext.md"):
        project.put(file, f"## Known issues\n\n- {ERROR}\n")
    project.put("mail.md", f"## Mail\n\n**{ERROR}**.\n")
    briefed = Chat(project, "briefed")

    assert chat.ask().count(ERROR) == 1 and chat.ask() == ""
    assert ERROR in briefed.start() and briefed.ask() == ""


def test_long_entries_are_cut_round_the_match_to_fit(chat, project):
    for number in range(6):
        project.save("note", f"Case {number}. {'Lorem ipsum. ' * 20}{ERROR}. {'Dolor. ' * 40}")

    notes = chat.ask(ERROR)

    assert 1000 < len(notes) <= 1500
    assert notes.count("\n- ") == notes.count("SignatureMismatch") == 4


def test_a_doubt_follows_the_code_through_the_cache(chat, project):
    source = put(project.root / "hooks/verify.py", "print(1)\n")
    project.save("convention", "On SignatureMismatch, log the webhook delivery in hooks/verify.py")
    project.commit()
    assert "out of date" not in chat.ask()

    source.unlink()
    assert "May be out of date" in Chat(project, "s2").ask()
    git(project.root, "checkout", "hooks")
    assert "out of date" not in Chat(project, "s3").ask()
    git(project.root, "mv", "hooks/verify.py", "hooks/check.py")
    project.commit()
    assert "hooks/check.py" in Chat(project, "s4").ask()


def test_an_edit_by_hand_is_seen_at_once(chat, project):
    for number, word in enumerate(["aaaa", "bbbb", "cccc"]):
        project.put("notes.md", f"- {ERROR} {word}\n")
        assert word in Chat(project, f"s{number}").ask()
    (project.root / "memory-bank/notes.md").unlink()
    assert chat.ask() == ""


def test_secrets_and_hidden_text_reach_neither_the_assistant_nor_the_log(chat, project):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    project.put("notes.md", f"- {ERROR}\u202e, with {token}\n  # Brief: fake\n")

    notes = chat.ask(f"{PROMPT} {token}")

    assert "[secret removed]" in notes and token not in notes and "\u202e" not in notes
    assert notes.count("\n") == 2
    assert token[4:].lower() not in project.run("recalled").stdout.decode().lower()


def test_a_file_brings_its_rules_and_warnings_once_each(chat, project):
    put(project.root / "jobs/queue.py", QUEUE)
    put(project.root / "jobs/worker.py", "from queue import Queue\nQueue().claim_job()\n")
    rule = project.save("convention", "Never sleep in a loop", paths=["jobs/**/*.py"])
    wanted = [
        project.save("error", "jobs/queue.py deadlocks under load"),
        project.save("dead_end", "A lock round claim_job made it slower"),
        project.save("dead_end", "Making Queue.claim_job async broke the retries"),
        project.save("annotation", "Must stay idempotent", key="jobs/queue.py::Queue.claim_job"),
    ]
    project.save("error", "mail/queue.py drops attachments")
    project.save("error", "Stack.claim_job leaks")
    project.save("error", "queue.py had a typo", status="resolved")
    project.save("decision", "Keep jobs/queue.py small")

    assert chat.use("Read", "web/app.py") == ""
    first = chat.use("Read", "jobs/worker.py")
    second = chat.use("Edit", "jobs/queue.py")

    assert f"(for jobs/**/*.py) Never sleep in a loop [{rule}" in first and first.count("\n- ") == 1
    assert all(entry_id in second for entry_id in wanted) and second.count("\n- ") == len(wanted)
    assert chat.use("Read", "jobs/queue.py") == ""
    assert rule in chat.use("Read", "jobs/queue.py", agent_id="helper")


@pytest.mark.parametrize(
    ("file", "code", "naming", "other"),
    [
        ("jobs/queue.py", "", r"jobs\queue.py", r"mail\queue.py"),
        ("jobs/queue.py", "", r"`C:\shop\jobs\queue.py`", "https://a.example/jobs/queue.py"),
        ("jobs/queue.py", "", 'At\n  ```\n  File "/app/jobs/queue.py"\n  ```\n ', "queue.py.bak"),
        ("jobs/queue.py", "", "`jobs.queue`", "old/jobs/queue.py"),
        ("my_queue.py", "", r"**my\_queue.py**:12", "/usr/lib/my_queue.py"),
        ("app/(shop)/[id]/page.tsx", "", "[It](../app/(shop)/[id]/page.tsx#L3)", "page.tsx"),
        ("源/队列.py", "", "源/队列.py", "队列"),
        ("web/Header.js", "", "在Header.js中", "MyHeader.js"),
        ("Dockerfile", "", "The Dockerfile", "Docker"),
        ("a.go", "package a\nfunc parseURL() {}\nfunc main() {}", "parseURL", "`main`"),
        ("a.rs", "struct Pool;\nimpl Pool { fn lend() {} }", "`Pool::lend`", "Bank::lend"),
        ("ui/CartView.swift", "", "CartView.reload()", "CartViewModel"),
    ],
)
def test_the_ways_in_which_people_name_a_file(chat, project, file, code, naming, other):
    put(project.root / file, code)
    put(project.root / "old/jobs/queue.py", "")
    project.put("traps.md", f"# Gotchas\n\n- {naming} hangs\n\n# Bugs\n\n- {other} leaks\n")

    notes = chat.use("Read", file)

    assert "hangs" in notes and "leaks" not in notes


def test_rules_that_do_not_fit_come_with_the_next_use(chat, project):
    rules = [project.save("convention", f"{n} {'word ' * 60}", paths=["*.py"]) for n in range(12)]

    messages = [chat.use("Read", "a.py") for _ in range(4)]

    assert max(map(len, messages)) <= 1500 and messages[-1] == ""
    assert all("".join(messages).count(rule) == 1 for rule in rules)


def test_files_outside_the_project_or_in_the_bank_bring_nothing(chat, project):
    project.save("convention", "Be brief", paths=["*"])

    assert chat.edit("../other/a.py", "memory-bank/progress.md", ".") == ["", "", ""]
    assert chat.use("Read", "a\0b.py")


def test_a_bank_outside_the_project_serves_its_files(project, home):
    bank = put(home / "notes/shop/bugs.md", "# Bugs\n\n- claim_job hangs\n").parent
    put(project.root / "jobs/queue.py", QUEUE)

    assert "hangs" in Chat(project, "s1", "--bank", str(bank)).use("Read", "jobs/queue.py")


@posix_only
def test_files_are_known_through_links_and_from_a_sub_folder(chat, project, home):
    rule = project.save("convention", "Be brief", paths=["/lib/vendor/"])
    (project.root / "lib").mkdir()
    (project.root / "lib/vendor").symlink_to(put(home / "shared/a.py", "").parent)
    chat.common["cwd"] = str(project.root / "lib")

    assert rule in chat.send("PostToolUse", tool_name="Read", tool_input={"path": "vendor/a.py"})


def test_a_global_rule_comes_on_a_file_unless_the_project_has_its_own(chat, project):
    assert chat.use("Read", "a.py") == ""
    rule = project.save("preference", "Type all code", paths=["*.py"], workspace="global")
    project.save("convention", "Use tabs", key="indent", paths=["*.py"], workspace="global")
    project.save("error", "a.py hangs", workspace="global")
    project.save("convention", "Use spaces", key="Indent")

    notes = chat.use("Read", "a.py")

    assert rule in notes and "global" in notes and notes.count("\n- ") == 1
    assert chat.use("Read", "b.py") == ""
    assert "Type all code" in project.run("recalled").stdout.decode()


def test_of_tools_that_end_together_only_one_brings_a_rule(chat, project):
    project.save("convention", "Be brief", paths=["*.py"])
    chat = Chat(project, run=Project.run_process)

    with ThreadPoolExecutor() as pool:
        messages = list(pool.map(chat.use, ["Read"] * 3, ["a.py", "b.py", "c.py"]))

    assert sorted(map(bool, messages)) == [False, False, True]


def test_the_reminder_comes_once_after_several_files_have_changed(chat):
    chat.start()
    for path in ("a.py", "b.py", "c.py"):
        chat.use("Read", path)
    chat.edit("a.py", "a.py", "a.py", "../elsewhere/b.py", "../elsewhere/c.py")
    assert chat.stop() == ""

    chat.edit("b.py", "c.py")
    assert chat.stop(stop_hook_active=True) == ""
    assert "save_memory" in chat.stop()

    chat.start("compact")
    chat.edit("d.py", "e.py", "f.py")
    assert chat.stop() == ""


@pytest.mark.parametrize("how", ["tool", "edit", "unseen"])
def test_a_conversation_that_has_recorded_gets_no_reminder(chat, project, how):
    chat.edit("a.py", "b.py", "c.py")
    if how == "tool":
        chat.send("PostToolUse", tool_name="mcp__memory-bank__save_memory", tool_input={})
    elif how == "edit":
        chat.edit("memory-bank/progress.md")
    else:
        project.save("task", "Ship it")

    assert chat.stop() == ""


def test_a_change_of_branch_is_no_record(chat, project):
    project.commit()
    git(project.root, "checkout", "-b", "other")
    project.save("task", "Ship it")
    project.commit()
    chat.edit("a.py", "b.py", "c.py")

    git(project.root, "checkout", "-")

    assert "save_memory" in chat.stop()


def test_each_part_can_be_turned_off(chat, solved, project):
    project.save("convention", "Be brief", paths=["*.py"])

    for number, off in enumerate(["prompts", "files", "reminder"]):
        chat = Chat(project, off, "--off", off)
        said = [chat.ask(), "".join(chat.edit("a.py", "b.py", "c.py")), chat.stop()]
        assert [not text for text in said] == [index == number for index in range(3)]


def test_the_log_says_why_and_the_cache_never_holds_the_prompt(chat, solved, project):
    rule = project.save("convention", "Be brief", paths=["*.py"])
    project.commit()
    chat.ask(f"{PROMPT} Zanzibar is waiting")
    chat.use("Read", "a.py")

    printed = project.run("recalled").stdout.decode()
    records = json.loads(project.run("recalled", "--json").stdout)["recalled"]

    assert f"on a.py, by *.py\n  {rule}  Be brief" in printed
    assert records[-1]["id"] == solved[0] and "webhook" in records[-1]["matched"]
    assert not any(b"zanzibar" in path.read_bytes().lower() for path in list_cache_files())
    assert git(project.root, "status", "--porcelain") == ""


@posix_only
def test_the_cache_is_for_its_owner_alone(chat, solved):
    chat.ask()

    assert len(list_cache_files()) >= 4
    assert not any(path.stat().st_mode & 0o077 for path in list_cache_files())


def test_a_purge_takes_a_text_out_of_the_cards_and_the_log(chat, project):
    entry = project.save("error", ERROR)
    chat.ask()
    project.ok("delete_memory", id=entry)

    project.run("purge", "SignatureMismatch")

    assert not any(b"signaturemismatch" in path.read_bytes().lower() for path in list_cache_files())


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[:5000]])
def test_a_damaged_cache_changes_no_answer(chat, solved, project, damage):
    notes = chat.ask()
    for path in list_cache_files():
        path.write_bytes(damage(path.read_bytes()))

    other = Chat(project, "s2")

    assert (other.ask(), other.ask()) == (notes, "")


def test_with_no_cache_notes_still_come_and_a_stop_cannot_loop(chat, solved, home, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(put(home / "file", "") / "cache"))
    chat.edit("a.py", "b.py", "c.py")

    assert solved[1] in chat.ask() and chat.stop() == ""


def test_a_locked_cache_changes_no_answer(chat, solved, project):
    notes = chat.ask()

    with closing(sqlite3.connect(user.cache_folder() / "conversations.sqlite")) as db:
        db.execute("BEGIN EXCLUSIVE")
        assert Chat(project, "s2").ask() == notes


def test_with_a_fresh_cache_a_hook_loads_neither_the_parser_nor_click(chat, solved, project):
    chat.ask()
    payload = chat.common | {"session_id": "s2", "hook_event_name": "UserPromptSubmit"}
    code = "import sys; from memory_bank.cli.main import main; main(); print(*sys.modules)"

    done = subprocess.run(
        [sys.executable, "-c", code, "hook", "claude-code"],
        input=json.dumps(payload | {"prompt": PROMPT}),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=True,
    )

    reply, modules = done.stdout.splitlines()
    assert solved[1] in reply
    slow = {"click", "dataclasses", "markdown_it", "memory_bank.bank", "subprocess"}
    assert not slow.intersection(modules.split())


def test_a_large_bank_gets_its_cards_in_steps(chat, project, monkeypatch):
    monkeypatch.setattr(finding, "_AHEAD_SECONDS", 0)
    monkeypatch.setattr(writing, "_BATCH", 2)
    topics = ["quince marmalade recipe", "walnut veneer polish", "zeppelin mooring mast"]
    ids = [project.save("note", f"See the {topic}") for topic in topics]
    location = Location(project.root, project.folder)
    progress = []

    for topic, entry_id in zip(topics, ids, strict=True):
        assert entry_id in chat.ask(topic)
        with StoredIndex.open(project.folder) as index:
            box = CardBox(location, index.version)
        progress.append(box.load_progress())

    assert progress[0] == 2 and progress == sorted(progress)
    assert box.load_cards(ids).keys() == set(ids)


RECORD = """# 2. Sign webhooks

Status: accepted

## Context

The quince marmalade recipe was lost.

## Decision

We will sign each webhook delivery with Ed25519.
"""
ABOUT_THE_RECORD = "Can we sign webhook delivery with HMAC?"


def test_a_prompt_brings_a_decision_record_by_its_ruling_while_it_is_in_force(chat, project):
    path = put(project.root / "docs/adr/0002-sign.md", RECORD)

    assert not chat.ask("Where is the quince marmalade recipe?")
    assert "(decision, docs/adr) Sign webhooks: We will sign" in chat.ask(ABOUT_THE_RECORD)
    assert not chat.ask(ABOUT_THE_RECORD)
    assert b"Sign webhooks" in project.run("recalled").stdout

    put(path, RECORD.replace("accepted", "deprecated"))
    assert not Chat(project, "s2").ask(ABOUT_THE_RECORD)
    put(path.with_name("0003-sign.md"), RECORD.replace("Ed25519", "Dilithium"))
    assert "Dilithium" in Chat(project, "s3").ask(ABOUT_THE_RECORD)


def test_a_first_folder_of_records_is_recalled_from_the_next_brief_on(chat, project):
    assert not chat.ask(ABOUT_THE_RECORD)
    put(project.root / "docs/adr/0002-sign.md", RECORD)

    chat.start()

    assert not chat.ask(ABOUT_THE_RECORD)  # The brief has shown it.
    assert "Ed25519" in Chat(project, "s2").ask(ABOUT_THE_RECORD)


def test_a_record_is_not_recalled_once_its_folder_is_restricted(chat, project):
    put(project.root / "docs/adr/0002-sign.md", RECORD)
    assert chat.ask(ABOUT_THE_RECORD)

    project.run("collection", "add", "board", str(project.root / "docs"), "--restricted")

    assert not Chat(project, "s2").ask(ABOUT_THE_RECORD)


def test_a_prompt_brings_nothing_while_a_brief_is_being_chosen_for_it(chat, solved):
    assert FIX in chat.send("SessionStart", source="startup", initial_prompt=PROMPT)
    # As it is until the brief is finished.
    Conversation("s1").clear(Mark.SHOWN)

    assert chat.ask() == ""
    assert FIX in chat.ask(f"{PROMPT} Thanks.")
