"""What a person meets at the terminal: the help, the Tab key, and the wording of advice."""

import ast
import os
import re
import shutil
import subprocess
from pathlib import Path

import click
import pytest
from support import COMMAND, PATIENCE, posix_only, put, tree

import memory_bank
from memory_bank import audience
from memory_bank.cli.commands import cli
from memory_bank.memory.brief import parts
from memory_bank.memory.brief.layout import PartSpec
from memory_bank.memory.operations.context import write_brief
from memory_bank.memory.scope import Scope
from memory_bank.tools.dispatch import TOOLS
from memory_bank.tools.selection import PERSON

CODE_WORDS = {
    argument.name
    for tool in TOOLS.values()
    for argument in tool.own_arguments
    if "_" in argument.name
}
TOOL_WORD = re.compile(rf"\b({'|'.join([*TOOLS, *CODE_WORDS, 'next_offset'])})\b")


def walk(command=cli, path=()):
    yield path, command
    for name, below in getattr(command, "commands", {}).items():
        yield from walk(below, (*path, name))


def test_every_help_has_whole_sentences_within_80_columns_and_names_no_tool(project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    for path, command in walk():
        text = project.run(*path, "--help").stdout.decode()

        assert max(map(len, text.splitlines())) <= 80, path
        assert not TOOL_WORD.search(text), path
        for name, below in getattr(command, "commands", {}).items():
            first_sentence = re.split(r"(?<=\.) ", " ".join(below.help.split()))[0]
            listed = f" {name} {below.short_help or first_sentence}"
            assert listed.replace(" ", "") in "".join(text.split()), (path, name)


def test_the_help_starts_with_the_everyday_commands(project):
    text = project.run("--help").stdout.decode()

    assert re.findall(r"^(\w.*):$", text, re.MULTILINE)[:2] == ["Options", "Everyday"]
    assert text.index("  search ") < text.index("  setup ") < text.index("  merge-driver ")


def find_unguarded_words(path):
    """List the tools and arguments that a file's sentences name outside `if_offered`."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    guarded = {node.value for node in nodes if isinstance(node, ast.Expr)}  # Docstrings.
    for node in nodes:
        if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("if_offered"):
            guarded.update(ast.walk(node.args[0]))
    return {
        word
        for node in nodes
        if isinstance(node, ast.Constant) and node not in guarded and " " in str(node.value)
        for word in TOOL_WORD.findall(str(node.value))
    }


def test_every_sentence_that_names_a_tool_or_an_argument_is_put_in_the_readers_terms():
    package = Path(memory_bank.__file__).parent
    # These call tools, or are tables whose texts go through `if_offered` later.
    exempt = re.compile(r"server/(?!viewer/)|cli/clients/|tools/selection|memory/brief/parts")
    unguarded = []
    for path in package.rglob("*.py"):
        name = path.relative_to(package).as_posix()
        if not exempt.match(name):
            # A tool's reply may name the arguments, but the server may lack another tool.
            allowed = {*CODE_WORDS, "next_offset"} if name.startswith("tools/") else set()
            unguarded += [(name, word) for word in find_unguarded_words(path) - allowed]

    assert unguarded == []
    assert PERSON.withheld == {*TOOLS, *CODE_WORDS}


def test_a_person_is_given_a_command_for_whatever_the_brief_leaves_out(project):
    specs = [spec for spec in vars(parts).values() if isinstance(spec, PartSpec) and spec.listing]
    with audience.addressing(PERSON):
        lines = {audience.if_offered(spec.listing.call) for spec in specs}

    assert all(line.startswith("memory-bank ") for line in lines)
    for line in lines:
        if line.startswith("memory-bank search"):
            project.run(*line.split()[1:])


@pytest.mark.parametrize("size", [400, 1500, 6000])
def test_a_persons_brief_names_no_tool_and_an_assistants_still_does(project, size):
    tasks = "".join(f"- [ ] Step {number} {'of many ' * 30}\n" for number in range(80))
    project.put("progress.md", f"## Tasks\n\n{tasks}")

    with audience.addressing(PERSON):
        brief = write_brief(Scope.open(project.workspaces, project.caller), "", max_chars=size)

    assert "memory-bank search" in brief
    assert not TOOL_WORD.search(brief)
    assert b"search_memory" in project.run("context", "--max-chars", str(size)).stdout


def test_advice_names_a_tool_only_in_json(project):
    project.save("decision", "Use Postgres for the queue")

    warned = project.run("save", "decision", "Do not use Postgres for the queue").stderr.decode()
    in_json = project.run("save", "decision", "Never use Postgres for the queue", "--json").stdout

    assert "Have one supersede the other" in warned
    assert not TOOL_WORD.search(warned)
    assert b"update_memory" in in_json


def test_a_session_that_has_ended_is_not_active(project):
    project.session("start")
    project.save("note", "The queue is slow")
    (open_session,) = project.search(kind="session")
    project.session("end", summary="Looked at the queue")

    assert open_session["status"] == "active"
    assert b"session \xc2\xb7 ended" in project.run("search", "-k", "session").stdout
    assert b"session \xc2\xb7 ended" in project.run("show", open_session["id"]).stdout
    assert project.found(kind="session", status="active") == []
    assert project.found(status="ended") == ["Looked at the queue"]
    assert project.found(kind="session", status="active,ended") == ["Looked at the queue"]


def test_setting_the_status_ended_says_how_a_session_ends(project):
    session = project.session("end", summary="Looked at the queue")

    refused = project.run("edit", session["id"], "--status", "ended", code=1)

    assert b"once it has a handoff" in refused.stderr


@pytest.fixture
def press_tab(project, monkeypatch):
    def press(line):
        words = f"memory-bank {line}"
        monkeypatch.setenv("_MEMORY_BANK_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        done = project.run()
        assert not done.stderr
        return [row.partition(",")[2] for row in done.stdout.decode().split("\n") if row]

    return press


def test_tab_completes_from_the_bank_and_writes_nothing(project, press_tab):
    decision = project.save("decision", "Use Postgres")
    task = project.save("task", "Ship it")
    project.put("$(touch x).md", "# Odd\n")
    before = tree(project.root)

    assert press_tab("sea") == ["search"]
    assert press_tab("sync pu") == ["pull", "push"]
    assert press_tab("save --pin") == ["--pinned"]
    assert press_tab("save de") == press_tab("search -k de") == ["decision", "dead_end"]
    assert press_tab("setup claude") == ["claude-code", "claude-desktop"]
    assert press_tab("read ") == ["decisionLog.md", "progress.md"]
    assert set(press_tab("show ")) == {decision, task}
    assert press_tab(f"show {decision[:6]}") == [decision]
    assert press_tab("tasks --done ") == [task]
    assert press_tab("show --workspace nowhere ") == press_tab("done x") == []
    assert tree(project.root) == before


def test_every_parameter_that_takes_an_entry_or_a_kind_completes_it(project):
    project.save("task", "Ship it")
    for path, command in walk():
        for parameter in command.params:
            if parameter.name in ("id", "ids", "kind") and path != ("restore",):
                context = click.Context(command, resilient_parsing=True)
                with pytest.MonkeyPatch.context() as patch:
                    patch.chdir(project.root)
                    assert parameter.shell_complete(context, ""), (path, parameter.name)


SHELL_LINES = {
    "bash": 'eval "$(memory-bank completion bash)"; COMP_WORDS=(memory-bank read pro); '
    'COMP_CWORD=2; _memory_bank_completion memory-bank; echo "${COMPREPLY[@]}"',
    "fish": "memory-bank completion fish | source; complete -C 'memory-bank read pro'",
}


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("shell", SHELL_LINES)
def test_the_script_works_in_a_real_shell(project, tmp_path_factory, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    project.put("progress.md", "# Progress\n")
    program = tmp_path_factory.mktemp("bin") / "memory-bank"
    put(program, f'#!/bin/sh\nexec {" ".join(COMMAND)} "$@"\n').chmod(0o755)
    environment = os.environ | {"PATH": f"{program.parent}:{os.environ['PATH']}"}

    printed = subprocess.check_output(
        [shell, "-c", SHELL_LINES[shell]], cwd=project.root, env=environment, timeout=PATIENCE
    )

    assert printed.split() == [b"progress.md"]
