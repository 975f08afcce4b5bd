"""`init` on a real terminal, and in a script."""

import json
import os
import select
import shutil
import subprocess
import sysconfig
from contextlib import suppress

import pytest
from support import COMMAND, PATIENCE, git, posix_only, put, tree

pytestmark = posix_only


@pytest.fixture(autouse=True)
def shop(project, monkeypatch, tmp_path):
    """A project with no bank, on a machine with none of the developer's assistants."""
    put(project.root / "README.md", "# Kettle\n\nKettle is a till for tea shops.\n")
    put(project.root / "go.mod", "module kettle\n")
    put(project.root / "doc/adr/0001-a.md", "# Pence\n\n## Decision\n\nCount in pence.\n")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{sysconfig.get_path('scripts')}")


def on_terminal(project, answers, *flags):
    """Run init, type an answer at each question, and return all that was shown."""
    screen, device = os.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    shown = b""
    with subprocess.Popen([*COMMAND, "init", *flags], cwd=project.root, **streams) as process:
        os.close(device)
        waiting = list(answers)
        with suppress(OSError):  # Linux tells of the end with an error.
            while select.select([screen], [], [], PATIENCE)[0] and (data := os.read(screen, 9999)):
                shown += data
                if shown.lower().endswith(b"[y/n]: "):
                    os.write(screen, waiting.pop(0) if waiting else b"\x04")
        os.close(screen)
    assert (process.returncode, waiting) == (0, []), shown
    return shown.decode().replace("\r\n", "\n")


def test_on_a_terminal_it_says_what_it_found_offers_setup_and_shows_the_brief(project, home):
    (home / ".gemini").mkdir()
    (project.root / ".roo").mkdir()
    before = tree(home / ".gemini")

    shown = on_terminal(project, [b"\n", b"n\n", b"\n"])

    assert "README.md: the description\n  go.mod: the stack and how to test\n" in shown
    assert "doc/adr: decision records (1 active)" in shown
    assert git(project.root, "config", "--get-regexp", "merge.memory-bank")
    assert not (project.root / ".roo/mcp.json").exists()
    assert f"Outside the project, setup writes {home}/.gemini/policies/memory-bank.toml" in shown
    assert "Set up Gemini CLI? [y/N]" in shown
    assert tree(home / ".gemini") == before
    brief = shown[shown.index("# Brief: ") :]
    for words in ("Kettle is a till", "`go test ./...`", "Count in pence.", "describe_project"):
        assert words in brief
    assert "_memory" not in brief


@pytest.mark.slow
def test_a_client_is_set_up_once_and_a_failure_stops_no_other(project):
    put(project.root / ".roo/mcp.json", "{ broken")
    put(project.root / "CLAUDE.md", "Be brief.")

    first = on_terminal(project, [b"y\n", b"y\n"])
    second = on_terminal(project, [])

    assert "Then run: memory-bank setup roo" in first
    assert "The server answered with 15 tools" in first
    assert "Claude Code is set up already." in second and "?" not in second


def test_ending_the_input_skips_the_offers_and_keeps_the_bank(project):
    (project.root / ".cursor").mkdir()

    shown = on_terminal(project, [b"\x04"])

    assert "Skipped the rest" in shown and "Count in pence." in shown
    assert [path.name for path in project.folder.glob(".git*")] == []
    assert list((project.root / ".cursor").iterdir()) == []


def test_a_script_and_json_get_only_the_files(project):
    (project.root / ".cursor").mkdir()

    printed = project.run("init", stdin=b"y\ny\n").stdout.decode().splitlines()
    reply = json.loads(on_terminal(project, [], "--json"))

    assert printed[0] == f"Memory bank: {project.folder}"
    assert [line.split()[0] for line in printed[1:]] == ["Created"] * 5
    assert reply["status"] == "success"
    assert list((project.root / ".cursor").iterdir()) == []
