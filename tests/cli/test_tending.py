"""The commands that correct entries, and the review on a real terminal."""

import json
import os
import re
import select
import shlex
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import COMMAND, PATIENCE, posix_only

TASKS = "## Todo\n\n- [ ] Alpha\n- [ ] Bravo\n- [ ] Charlie\n\n## Next\n\n- [ ] Delta\n- [ ] Echo\n"


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Make some Python the user's editor. It has the text's file as `draft`."""
    (tmp_path / "drafts").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "drafts"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "drafts"))
    monkeypatch.delenv("VISUAL", raising=False)

    def use(code):
        script = f"import sys; from pathlib import Path; draft = Path(sys.argv[1]); {code}"
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script]))
        return tmp_path / "drafts"

    return use


def replace_in(path, old, new):
    path = path if path == "draft" else f"Path({str(path)!r})"
    return f"{path}.write_text({path}.read_text().replace({old!r}, {new!r})); "


def statuses(project):
    return [entry.status for entry in project.scope.catalog() if entry.kind == "task"]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["edit", "Alpha", "Alfa"], 'Edited "Alfa".'),
        (["edit", "Alpha", "--status", "in progress"], 'Marked "Alpha" doing.'),
        (["edit", "Alpha", "-t", "api"], 'Edited "Alpha".'),
        (["pin", "Alpha", "Bravo"], "Pinned 2 entries."),
        (["archive", "progress.md#Next"], "Archived 2 entries."),
        (["archive", "progress.md"], "Archived all of progress.md."),
        (["delete", "Echo"], 'Deleted "Echo".'),
        (["delete", "progress.md"], "Deleted progress.md, with the 5 entries in it."),
        (["review", "--confirm", "Alpha"], 'Confirmed "Alpha".'),
    ],
)
def test_a_command_says_what_it_did_and_how_to_undo_it(project, words, said):
    project.put("progress.md", TASKS)
    project.folder = project.folder.rename(project.root / "my notes")

    message, undo = project.run(*words, "--bank", "my notes").stdout.decode().splitlines()

    assert message == said
    project.run(*shlex.split(undo.removeprefix("Undo: memory-bank ")))
    assert project.text("progress.md") == TASKS


def test_flags_take_a_pin_a_tag_and_archiving_off(project):
    id = project.save("decision", "Use Redis", tags=["queue", "old"], pinned=True)
    project.run("archive", id)

    project.run("archive", "--unarchive", id)
    project.run("pin", "--unpin", id)
    reply = json.loads(project.run("edit", id, "--untag", "old", "-t", "new", "--json").stdout)

    entry = project.get(*reply["ids"])
    assert (entry["status"], entry["tags"], entry.get("pinned")) == (
        "active",
        ["queue", "new"],
        None,
    )


def test_one_wrong_id_changes_nothing(project):
    project.put("progress.md", TASKS)

    assert b"Foxtrot" in project.run("delete", "Alpha", "Foxtrot", code=1).stderr

    assert project.text("progress.md") == TASKS


def test_a_handoff_reaches_the_brief_and_can_be_undone(project):
    project.run("init")
    words = ("handoff", "Chose Postgres", "--next", "Drain Redis, then stop it", "--next", "Sleep")

    reply = json.loads(project.run(*words, "--json").stdout)

    assert "Summary: Chose Postgres" in project.brief()
    assert sorted(project.found(kind="task")) == ["Drain Redis, then stop it", "Sleep"]
    project.run("restore", reply["undo"])
    assert "Postgres" not in project.brief()
    project.run("handoff", " ", code=2)


def test_the_editor_changes_the_text_although_the_entry_was_ticked_meanwhile(project, editor):
    file = project.put("progress.md", TASKS)
    drafts = editor(replace_in("draft", "Alpha", "Alfa") + replace_in(file, "[ ] Al", "[x] Al"))

    project.run("edit", "Alpha")

    assert "- [x] Alfa <!--" in project.text("progress.md")
    assert list(drafts.iterdir()) == []


@pytest.mark.parametrize("mishap", ["saved", "typed", "editor", "too long"])
def test_typed_text_survives_a_failure(project, editor, mishap):
    file = project.put("progress.md", TASKS)
    if mishap == "saved":
        project.update("Alpha", tags=["api"])
    code = {"editor": "sys.exit(1)", "too long": "draft.write_text('Mine ' * 500_000)"}
    editor(
        replace_in("draft", "Alpha", "Mine") + code.get(mishap, replace_in(file, "Alpha", "Theirs"))
    )

    said = project.run("edit", "Alpha", code=1).stderr.decode()

    assert Path(re.search("kept in (.*)", said)[1].strip()).read_text().startswith("Mine")
    assert "Mine" not in project.text("progress.md")
    assert ("It now says:\nTheirs" in said) == (mishap == "saved")


def test_a_piped_review_lists_and_masks(project):
    token = "ghp_" + "k3F9x2aB" * 5
    project.put("progress.md", f"- [ ] Rotate {token}\n")

    rows = project.run("review").stdout.decode()
    reply = project.run("review", "--json").stdout.decode()

    assert [row.split("\t")[1] for row in rows.splitlines()] == ["secret", "old_open"]
    assert json.loads(reply)["items"][1]["content"] == "Rotate [secret removed]"
    assert token not in rows + reply


class Terminal:
    def __init__(self, screen, process):
        self._screen = screen
        self.process = process
        self.shown = b""

    def wait_for(self, text):
        while text.encode() not in self.shown:
            assert select.select([self._screen], [], [], PATIENCE)[0], self.shown
            self.shown += os.read(self._screen, 65536)

    def press(self, keys):
        self.wait_for("quit")
        os.write(self._screen, keys.encode())


@contextmanager
def on_terminal(project, *words):
    """Run a command on a terminal, which it must leave as it found it."""
    import termios

    screen, device = os.openpty()
    settings = termios.tcgetattr(device)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen([*COMMAND, *words], cwd=project.root, **streams) as process:
        try:
            terminal = Terminal(screen, process)
            yield terminal
            terminal.wait_for("Not reached")
            process.wait(PATIENCE)
            assert termios.tcgetattr(device) == settings
        finally:
            process.kill()
            os.close(screen)
            os.close(device)


@posix_only
def test_a_review_takes_one_key_for_each_answer(project, editor):
    project.put("progress.md", TASKS)
    editor(replace_in("draft", "Delta", "Dog"))
    left_arrow = "\x1b[D"

    with on_terminal(project, "review") as terminal:
        terminal.press(f"{left_arrow}\rxX\x7fDey ")

    assert statuses(project) == ["dropped", "done", "done", "todo", "todo"]
    assert [row.split("\t")[3] for row in project.run("review").stdout.decode().splitlines()] == [
        "Echo"
    ]
    assert "Dog" in project.text("progress.md")
    assert b"Settled: 4. Skipped: 1. Not reached: 0." in terminal.shown


@posix_only
def test_a_note_cannot_drive_the_terminal_and_an_interrupt_restores_it(project):
    project.put("progress.md", "## Todo \x1b[2J\n\n- [ ] A \x1b]0;title\x07\n- [ ] B \x9b2J\n")

    with on_terminal(project, "review") as terminal:
        terminal.press("d")
        terminal.wait_for("2 of 2")
        terminal.process.send_signal(signal.SIGINT)

    assert (terminal.process.returncode, statuses(project)) == (130, ["done", "todo"])
    assert not re.search("[\x07\x1b\x9b]", re.sub(r"\x1b\[\d+m", "", terminal.shown.decode()))


@posix_only
def test_candidates_are_accepted_edited_rejected_and_taken_back(project, editor):
    project.run("init")
    project.offer("Use npm", "Use tbas", "Use ruff")
    editor(replace_in("draft", "tbas", "tabs"))

    with on_terminal(project, "capture", "review") as terminal:
        terminal.press("nuyen")

    assert sorted(project.found(kind="preference")) == ["Use ruff", "Use tabs"]
    assert b"No candidate" in project.run("capture", "review").stderr
