"""Memory Bank inside the real assistants.

`.ci/clients` installs them, and runs this with no network but loopback.
"""

import json
import os
import shutil
import signal
import socket
from contextlib import suppress
from pathlib import Path

import pytest
from assistants import ASSISTANTS, INSTALLED
from scripted_model import OVERFULL, Step
from support import Project, git, put
from terminal import Terminal

RULE = "Prices are kept in whole pence"
DECISION = "Receipts go out as PDF, since the till cannot print"
SAVE = Step("save_memory", {"kind": "decision", "content": DECISION})
BUG_REPORT = "The receipt printer jams on thermal paper again"
OLD_FIX = "The receipt printer jams on thermal paper unless the feed is slowed"
TRAP = "Refunds lose a penny if this is a float"
RULES = '"UMB"'
MOST_ADDED_CHARACTERS = 12_000


def each_of(*names):
    return pytest.mark.parametrize("assistant", names, indirect=True)


everywhere = each_of(*ASSISTANTS)


def stock(project):
    put(project.root / "src/till.py", "PENCE = 100\n")
    project.ok("initialize_memory_bank")
    project.save("convention", RULE)
    project.commit()
    return project


def bury_notes(project):
    """Commits two notes that a brief has no room for, unless it is chosen for their subject."""
    newer = "".join(
        f"- [2025-01-01] - Shelf {number} holds blend{number}\n" for number in range(400)
    )
    project.put("notes.md", f"- [2024-04-01] - {OLD_FIX}\n{newer}")
    project.save("annotation", TRAP, key="src/till.py")
    for name in ("a", "b"):
        put(project.root / f"src/{name}.py", "TEAS = 2\n")
    project.commit()


def write_three(assistant, name):
    return [assistant.create(assistant.project.root / f"src/{name}{n}.py") for n in range(3)]


def look_up(word, **options):
    return Step("search_memory", {"query": word}, **options)


@pytest.fixture
def assistant(request, home, project):
    assert [
        name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))
    ] == [], "use .ci/clients"
    yield ASSISTANTS[request.param](home, stock(project))
    # Cline's hub and its server outlive the conversation.
    for variables in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"HOME={home}".encode() in variables.read_bytes().split(b"\0"):
                os.kill(int(variables.parent.name), signal.SIGKILL)


@pytest.fixture
def other(tmp_path):
    root = tmp_path.resolve() / "other"
    root.mkdir()
    git(root, "init", "-q")
    project = Project(root)
    project.save("convention", "Weights are kept in grams")
    return project


@everywhere
def test_a_conversation_gets_one_brief_and_its_writes_land(assistant, project):
    without = assistant.talk()[0]
    assistant.set_up()

    requests = assistant.talk(
        SAVE,
        Step("update_memory", {"id": project.id_of(RULE), "pinned": "yes"}),
        Step("manage_session", {"action": "end", "summary": "Receipts are settled."}),
    )

    assert {request.briefs for request in requests} == {1}
    assert RULE in requests[0].text and requests[0].text.count(RULES) == 1
    added = requests[0].size - without.size
    print(f"{assistant.name}: {added:,} characters added")
    assert added <= MOST_ADDED_CHARACTERS
    assert project.found(kind="decision") == [DECISION]
    assert project.found(status="pinned") == [RULE]
    assert "Receipts are settled." in project.brief()


@each_of("claude-code")
def test_a_new_user_needs_only_init(assistant, project):
    shutil.rmtree(project.folder)
    put(project.root / "README.md", "# Till\n\nTill rings up the sales of a small tea shop.\n")
    put(project.root / "package.json", '{"name": "till", "scripts": {"test": "vitest"}}')
    put(project.root / "doc/adr/0001-pdf.md", f"# 1. {DECISION}\n\n## Status\n\nAccepted\n")
    project.commit()
    # Of the assistants, init is to find only this one.
    (assistant.home / ".claude").mkdir()
    path = assistant.variables["PATH"].replace(f"{INSTALLED}{os.pathsep}", "")
    variables = assistant.variables | {"PATH": path}

    with Terminal(["memory-bank", "init"], project.root, variables) as terminal:
        for question in ("Set up git?", "Set up Claude Code?"):
            terminal.wait_for(question)
            terminal.enter("y")
        terminal.wait_for("# Brief")
    first, *_ = assistant.talk(
        Step("initialize_memory_bank", {"project_brief_content": "A till for one counter."}),
        Step("save_memory", {"kind": "preference", "content": "I like oolong", "private": True}),
        prompt="/mcp__memory-bank__describe_project",
    )
    (later,) = assistant.talk()

    for words in ("rings up the sales", "npm test", DECISION, "Describe this project"):
        assert words in first.text
    assert "A till for one counter." in later.text and "I like oolong" in later.text
    project.commit()
    assert "oolong" not in git(project.root, "log", "--patch")


@each_of("cline", "kilo", "opencode", "copilot")
def test_the_brief_is_for_the_task(assistant, project):
    project.put(
        "notes.md",
        "".join(f"- [2025-01-01] - Shelf {number} holds blend{number}\n" for number in range(400)),
    )
    assistant.set_up()

    assert "Shelf 217 holds" in assistant.talk(prompt="Reorder blend217 today")[0].text


@each_of("cline", "claude-code", "codex", "gemini", "kilo", "copilot")
def test_notes_arrive_once_and_reading_brings_no_reminder_and_no_change(assistant, project):
    assistant.set_up()
    bury_notes(project)
    reads = [assistant.read(project.root / f"src/{name}.py") for name in ("till", "till", "a", "b")]

    first, *_, last = assistant.talk(*reads, prompt=BUG_REPORT)

    assert (first.text.count(OLD_FIX), first.text.count(TRAP)) == (1, 0)
    # The others choose their brief for the first prompt, so that has the note already.
    assert first.recalls == (assistant.name in ("claude-code", "codex", "gemini"))
    assert (last.text.count(OLD_FIX), last.text.count(TRAP), last.reminders) == (1, 1, 0)
    # Kilo itself adds "$schema" to its settings.
    assert git(project.root, "status", "--porcelain", "--", ":!.kilo/kilo.jsonc") == ""


@each_of("cline", "claude-code", "codex", "gemini", "copilot")
def test_the_reminder_arrives_once(assistant):
    assistant.set_up()
    # It ignores the reminder, and changes more.
    script = [*write_three(assistant, "shelf"), Step(), *write_three(assistant, "crate")]

    requests = assistant.talk(*script, flags=assistant.editing)

    assert [request.reminders for request in requests] == [0] * 4 + [1] * 4


@each_of("cline")
def test_cline_is_reminded_when_it_stops_by_a_tool(assistant):
    assistant.set_up()
    stop = Step("submit_and_exit", {"summary": "All of the work is done.", "verified": True})

    requests = assistant.talk(*write_three(assistant, "shelf"), stop, stop, flags=["--yolo"])

    assert [request.reminders for request in requests] == [0, 0, 0, 0, 1]


@each_of("cline", "opencode")
def test_on_a_terminal_a_later_prompt_brings_its_note_and_the_stop_a_reminder(assistant, project):
    assistant.set_up()
    bury_notes(project)

    requests = assistant.converse(
        [], [*write_three(assistant, "shelf"), Step()], last_prompt=BUG_REPORT
    )

    assert [request.text.count(OLD_FIX) for request in requests] == [0] + [1] * 5
    assert [request.reminders for request in requests] == [0] * 5 + [1]


@everywhere
def test_a_resumed_conversation_has_one_brief(assistant, project):
    assistant.set_up()
    assistant.talk(look_up("kettle"))
    # Claude Code would drop a second brief that is the same as the first.
    project.save("task", "Descale the urn")

    requests = assistant.resume(look_up("urn"))

    assert "kettle" in requests[0].text
    assert {request.briefs for request in requests} == {1}


@everywhere
def test_the_brief_comes_back_once_after_a_compaction_and_a_resume_keeps_it_at_one(
    assistant, project
):
    assistant.set_up()
    earlier = [look_up(f"word{number} " + "padding " * 900) for number in range(12)]
    change = Step("save_memory", {"kind": "task", "content": "Descale the urn"}, tokens=OVERFULL)
    later = [change, look_up("one"), look_up("two"), look_up("three")]

    if assistant.name == "gemini":
        # It spares all from the latest prompt on, and with no terminal the brief is always a part
        # of that.
        requests = assistant.converse(earlier, later)
    else:
        assistant.talk(*earlier)
        requests = assistant.resume(*later)

    assert requests[-1].is_compacted
    assert [request.briefs for request in requests[-2:]] == [1, 1]
    assert "Descale the urn [" in requests[-1].text, "the brief is a new one"
    assert {request.briefs for request in assistant.resume(look_up("four"))} == {1}


@each_of("cline", "claude-code", "codex", "kilo", "opencode", "copilot")
def test_a_conversation_that_starts_in_a_sub_folder(assistant, project):
    assistant.set_up()

    first = assistant.talk(SAVE, folder=project.root / "src")[0]

    assert (first.briefs, first.text.count(RULES)) == (1, 1)
    assert project.found(kind="decision") == [DECISION]
    assert not (project.root / "src/memory-bank").exists()


@each_of("gemini")
def test_setup_says_that_gemini_loads_nothing_in_a_sub_folder(assistant, project):
    assert "in a sub-folder it loads neither" in assistant.set_up()
    assert assistant.talk(folder=project.root / "src")[0].briefs == 0


@each_of("gemini")
def test_the_argument_that_gemini_adds_is_accepted(assistant, project):
    assistant.set_up()

    assistant.talk(Step(SAVE.tool, SAVE.arguments | {"wait_for_previous": True}))

    assert project.found(kind="decision") == [DECISION]


@each_of("cline")
def test_two_projects_under_clines_hub(assistant, project, other):
    assistant.set_up()
    assistant.talk(look_up("pence"), flags=assistant.under_hub)

    first = assistant.talk(SAVE, flags=assistant.under_hub, folder=other.root)[0]

    assert "kept in grams" in first.text and RULE not in first.text
    assert (other.found(kind="decision"), project.found(kind="decision")) == ([DECISION], [])


@each_of("cline")
def test_with_no_plugin_the_hubs_server_refuses_to_guess_and_a_single_run_works(
    assistant, project, other
):
    entry = {"command": "memory-bank", "args": ["serve"], "timeout": 60}
    assistant.put_json(
        ".cline/data/settings/cline_mcp_settings.json", {"mcpServers": {"memory-bank": entry}}
    )
    assistant.talk(
        Step("append_memory_bank_entry", {"file_name": "progress.md", "entry": "Opened the shop"})
    )
    assert project.found("opened") == ["Opened the shop"]
    assistant.talk(flags=["--act"])

    refusal = assistant.talk(SAVE, flags=["--act"], folder=other.root)[-1]
    assert "workspace set to the project's absolute path" in refusal.text
    assistant.talk(
        Step(SAVE.tool, SAVE.arguments | {"workspace": str(other.root)}),
        flags=["--act"],
        folder=other.root,
    )

    assert (other.found(kind="decision"), project.found(kind="decision")) == ([DECISION], [])


@each_of("cline")
def test_cline_cuts_nothing_from_a_full_size_reply(assistant, project):
    lines = "".join(
        f'- [ ] Quote "C:\\teas\\{number}" as "blend" "{number}" 🍵\n' for number in range(900)
    )
    project.put("progress.md", f"## Current Tasks\n\n{lines}")
    assistant.set_up()

    last = assistant.talk(
        Step("read_memory_bank_file", {"file_name": "progress.md"}),
        Step("search_memory", {"query": "blend", "limit": 100}),
        Step("get_context", {"max_chars": 20_000}),
    )[-1]

    results = [message["content"] for message in last.body["messages"] if message["role"] == "tool"]
    assert [7000 < len(result) <= 8000 for result in results] == [True] * 3
    page, hits, brief = (json.loads(result)["content"][0]["text"] for result in results)
    assert project.text("progress.md").startswith(json.loads(page)["content"])
    assert json.loads(hits)["next_offset"] and "## Left out" in brief


@each_of("claude-code")
@pytest.mark.parametrize("has_called_before", [False, True])
def test_saves_follow_claude_code_into_a_worktree_and_out_again(
    assistant, project, has_called_before
):
    assistant.set_up()
    project.commit()

    assistant.talk(
        *([look_up("pence")] if has_called_before else []),
        Step("EnterWorktree", {"name": "receipts"}),
        SAVE,
        Step("ExitWorktree", {"action": "keep"}),
        Step("save_memory", {"kind": "decision", "content": "Close on Sundays"}),
    )

    assert Project(project.root / ".claude/worktrees/receipts").found(kind="decision") == [DECISION]
    assert project.found(kind="decision") == ["Close on Sundays"]


@each_of("cline", "claude-code")
def test_capture_reads_the_transcript_that_the_client_wrote(assistant, project):
    project.save("preference", "From now on, always warm the pot first.")
    project.save("annotation", "From now on, never use floats here.", key="src/till.py")
    assistant.set_up()
    said = "We decided to keep prices in till.py because two screens read them."
    script = [assistant.read(project.root / "src/till.py"), *write_three(assistant, "shelf")]

    last = assistant.talk(
        *script,
        Step(text=said),
        prompt="From now on, always run the linter before you commit.",
        flags=assistant.editing,
    )[-1]
    assert (last.recalls, last.reminders) == (1, 1)
    assistant.run("memory-bank", "capture", "run")

    found = project.ok("maintain_memory", action="candidates")["findings"]
    assert {(candidate["kind"], candidate["content"]) for candidate in found} == {
        ("decision", said),
        ("preference", "From now on, always run the linter before you commit."),
    }


@everywhere
def test_after_removal_nothing_of_ours_reaches_the_model(assistant):
    assistant.set_up()
    assistant.set_up("--remove")

    sent = json.dumps(assistant.talk()[0].body)

    assert [word for word in (RULE, "UMB", "get_context") if word in sent] == []
