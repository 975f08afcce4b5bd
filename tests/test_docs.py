"""Check that the manual is true: its references are current, its links work, its examples run."""

import json
import os
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple, get_args

import click
import pytest
from support import PATIENCE, add_settings, git, needs_git, posix_only
from support.stores import put_basic_note

from memory_bank import __version__
from memory_bank.cli.commands import cli
from memory_bank.errors import Code
from memory_bank.tools.dispatch import TOOLS

ROOT = Path(__file__).parent.parent
MANUAL = sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))
# The README must link to each of these.
LISTED_PAGES = [*MANUAL, "CHANGELOG.md", "tests/benchmarks/README.md"]
PAGES = ["README.md", *LISTED_PAGES, "tests/real_clients/README.md"]
# The examples on these pages start in an empty project. The others start in the `shop`.
FROM_SCRATCH = ("README.md", "docs/getting-started.md", "docs/memory.md", "docs/brief.md")
# These serve until they are stopped, or need the network, so only their arguments are checked.
NOT_RUN = ("serve", "ui", "model download", "capture start")

# What differs from run to run in a command's output.
VARYING_TEXT = re.compile(
    r"""
      \b(?=[a-z]*\d)[0-9a-z]{8,12}\b      # an id or a hash
    | mbk_…                               # a token
    | \d{4}-\d\d-\d\d(?:[ T][\d:]+Z?)?    # a date, with or without a time
    | /home/ada/shop | (?<=Brief:\ )shop  # the project's folder, or its name
    """,
    re.VERBOSE,
)
# A fenced block, or inline code that looks like a link.
CODE = re.compile(r"^```.*?^```$|`[^`\n]*\]\([^`\n]*`", re.MULTILINE | re.DOTALL)
RELATIVE_LINK = re.compile(r"\]\(([^):]+)\)")
# A line that starts with a prompt, and the lines of output below it.
CONSOLE_STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
OUR_COMMAND = re.compile(r"(?:^|\| |&& )memory-bank ")


class CodeBlock(NamedTuple):
    language: str
    text: str


class Example(NamedTuple):
    command_line: str
    # The lines that the output must start with.
    shown_output: list[str]


def read_page(page):
    """Return the text of a file, given its path from the top of the repository."""
    return (ROOT / page).read_text(encoding="utf-8")


def find_blocks(page, *languages):
    """Return a page's fenced blocks in these languages, in order."""
    pattern = rf"^```({'|'.join(languages)})\n(.*?)^```$"
    matches = re.findall(pattern, read_page(page), re.MULTILINE | re.DOTALL)
    return [CodeBlock(language, text) for language, text in matches]


def find_anchors(page):
    """Return the anchor that GitHub gives to each heading of a page."""
    headings = re.findall(r"^#+ (.*)", read_page(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def find_examples(page):
    """Return each line of a page that runs `memory-bank`, with the output that the page shows."""
    examples = []
    for block in find_blocks(page, "sh", "console"):
        # A backslash continues a command on the next line.
        text = block.text.replace("\\\n", "")
        if block.language == "console":
            for command_line, output in CONSOLE_STEP.findall(text):
                examples.append(Example(command_line, output.splitlines()))
        else:
            examples += [Example(command_line, []) for command_line in text.splitlines()]
    return [example for example in examples if OUR_COMMAND.search(example.command_line)]


def make_output_pattern(shown_output):
    """Return a pattern that matches these lines, with anything in place of their varying text."""
    line_patterns = []
    for line in shown_output:
        fixed_parts = [re.escape(part) for part in VARYING_TEXT.split(line)]
        line_patterns.append(".+".join(fixed_parts))
    return "\n".join(line_patterns)


def check_arguments(command_line):
    """Parse a command's arguments without running it. Click raises an error if they are wrong."""
    words = shlex.split(command_line, comments=True)[1:]
    command = cli
    context = None
    while isinstance(command, click.Group):
        context = click.Context(command, context)
        command = command.commands[words.pop(0)]
    command.make_context("example", words, context)


def run_in_shell(command_line, folder):
    """Run a line as a reader would, with this environment's `memory-bank` first on the PATH."""
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command_line],
        cwd=folder,
        env=os.environ | {"PATH": search_path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


@pytest.fixture
def shop(project, home):
    """Fill the project with the code, documents, notes and history that the pages mention."""
    project.put("../worker/queue.py", "\n" * 39 + "class Queue:\n    def claim(self): pass\n")
    project.put(
        "../worker/main.py",
        "from worker.queue import Queue\n" + "\n" * 15 + "def work(q: Queue):\n    q.claim()\n",
    )
    project.put("../docs/pump.md", "# Running\n\nKeep the pump's pressure under 4 bar.\n")
    (project.root / "docs/hr").mkdir()
    project.put("../thoughts/plans/queue.md", "Move the queue\n")
    project.put(
        "notes.md",
        "- Must stay atomic. "
        "<!-- id:a7d2m4xq kind:annotation key:worker/queue.py::Queue.claim -->\n",
    )

    decision = "- {} <!-- id:k3f9x2ab kind:decision -->\n"
    project.put("decisionLog.md", decision.format("Use Postgres"))
    project.commit()
    project.put("decisionLog.md", decision.format("Use Postgres for the job queue"))
    project.commit("Move the queue", "--author", "Ada <ada@example.invalid>")

    project.put("progress.md", "- [ ] Sweep up <!-- id:g62g6nx5 kind:task -->\n")
    project.ok("delete_memory", id="g62g6nx5")

    put_basic_note(home / "basic-memory", "Grinder", "Clean the burrs every week.\n")

    # The remote that git.md names becomes a repository in the test's home folder.
    git(home, "init", "-q", "--bare", "notes.git")
    git(home, "config", "--global", f"url.{home}/.insteadOf", "git@example.com:me/")
    return project


def test_the_references_are_what_the_code_says():
    regenerate = runpy.run_path(str(ROOT / "docs/generate.py"))["regenerate"]
    tools_page = read_page("docs/tools.md")

    for page_text in (tools_page, read_page("docs/commands.md")):
        assert regenerate(page_text) == page_text, "run: python docs/generate.py"
    assert re.findall(r"generated: (\w+)", tools_page) == list(TOOLS)
    assert [code for code in get_args(Code) if f"`{code}`" not in tools_page] == []


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_to_a_page_and_a_heading(page):
    prose = CODE.sub("", read_page(page))

    for link in RELATIVE_LINK.findall(prose):
        file_name, _, anchor = link.partition("#")
        target = ROOT / page
        if file_name:
            target = target.parent / file_name
        assert target.exists(), link
        if anchor:
            assert anchor in find_anchors(target), link


def test_the_changelog_describes_this_version():
    assert f"\n## {__version__} (" in read_page("CHANGELOG.md")


def test_the_readme_links_to_every_page():
    readme = read_page("README.md")

    assert [page for page in LISTED_PAGES if f"]({page})" not in readme] == []


@posix_only
@pytest.mark.parametrize("page", [page for page in PAGES if find_examples(page)])
@pytest.mark.slow
def test_the_commands_on_a_page_run_and_print_what_it_shows(project, request, page):
    if page not in FROM_SCRATCH:
        request.getfixturevalue("shop")
    if page == "docs/format.md":
        # This note is not part of the shop, because `doctor` would fail on it.
        project.put("cafe.md", "- Café opens at nine\n".encode("cp1252"))

    for command_line, shown_output in find_examples(page):
        if command_line.removeprefix("memory-bank ").startswith(NOT_RUN):
            check_arguments(command_line)
            continue

        result = run_in_shell(command_line, project.root)

        assert result.returncode == 0, result
        assert re.match(make_output_pattern(shown_output), result.stdout), result


def test_the_python_example_runs(project):
    (example,) = find_blocks("docs/python.md", "python")

    subprocess.run([sys.executable, "-c", example.text], cwd=project.root, check=True)

    assert project.found(agent="release-script") == ["Released 2.4"]


@posix_only
def test_the_examples_of_files_are_read_as_the_pages_say(project):
    # The TOML on format.md is the bank's settings. On any other page, it is the user's own.
    for page in PAGES:
        if page != "docs/format.md":
            add_settings("".join(block.text for block in find_blocks(page, "toml")))
    decisions, entity, bank_settings = find_blocks("docs/format.md", "markdown", "toml")
    project.put("a.md", decisions.text)
    project.put("b.md", entity.text)
    project.put("config.toml", bank_settings.text)

    status = project.status(detail=True)

    assert "warnings" not in status
    assert "problem" not in json.dumps(status)
    assert status["kinds"] == {"decision": 2, "entity": 1, "observation": 1}
    assert [workspace["name"] for workspace in status["workspaces"]] == ["global", "api"]
    assert "OWNER/NAME" in status["semantic"]["reason"]
    assert project.get("7hq2m0cd")["time"] == "2026-02-11T16:02:31+01:00"
    assert project.links("k3f9x2ab") == [
        ("out", "supersedes", "7hq2m0cd"),
        ("in", "depends_on", "m2d7c9qa"),
    ]


@needs_git
@pytest.mark.parametrize("other_server", ["Ratary", "CogMemory", "OPC"])
def test_the_calls_for_other_servers_tools_do_what_the_page_says(project, serve, other_server):
    calls = tomllib.loads(read_page("tests/other_servers.toml"))[other_server]
    _, _, from_heading = read_page("docs/coming-from.md").partition(f"### {other_server}\n")
    section, _, _ = from_heading.partition("\n### ")
    project.put("../worker/queue.py", "def claim(): pass\ndef work(): claim()\n")
    server = serve()

    assert len(calls) > 5
    for call in calls:
        result = server.wait(server.start(call["tool"], **json.loads(call["arguments"])))

        assert not result.get("isError"), (call, result)
        assert call["reply_has"] in result["content"][0]["text"], (call, result)
        for tool_name in (*call["theirs"], call["tool"]):
            assert f"`{tool_name}`" in section
