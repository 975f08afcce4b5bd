"""What is measured on an aged bank. The cases run in order, so those that change most come last.

A case is given the project, does any preparation, and returns the work to measure.
"""

import json
import shlex
from collections.abc import Callable
from typing import NamedTuple

from aged_bank import DELETED, OLD_DECISION, OLD_FOCUS, OLD_NOTE, OLD_SESSION, OLD_TASK
from support import Site, git
from support.command import run_command
from support.stores import fill_basic_memory

from memory_bank import MemoryBank

EVERYTHING = 1_000_000


class Case(NamedTuple):
    name: str
    prepare: Callable
    # It is measured again, as in a server that has the bank parsed already.
    repeats: bool = False


def tool(name, label="", repeats=True, **arguments):
    def prepare(project):
        bank = MemoryBank(str(project))
        return lambda: bank.call(name, **arguments)

    label = label or " ".join(f"{key}={value}" for key, value in arguments.items())
    return Case(f"{name} {label}".strip(), prepare, repeats)


def command(line, *, before=None, stdin=None, statuses=(0,)):
    """`before` prepares the project, and may return the values of the line's {fields}."""

    def prepare(project):
        values = before(project) if before else None
        arguments = shlex.split(line.format(**values or {}))
        data = json.dumps(stdin | {"cwd": str(project)}).encode() if stdin else b""

        def run():
            result = run_command(project, arguments, data)
            assert result.returncode in statuses, result.stderr or result.stdout[-1000:]

        return run

    return Case(line, prepare)


def route(path):
    def prepare(project):
        site = Site(project)
        return lambda: site.request("GET", path).raise_for_status()

    return Case(f"GET {path}", prepare, repeats=True)


def _history_of_typed_note(project):
    (hit, *_) = MemoryBank(str(project)).call("search_memory", query=OLD_NOTE)["results"]
    bank = MemoryBank(str(project))
    return lambda: bank.call("get_memory", id=hit["id"], history=True)


def _find_first_commit(project):
    return {"first": git(project, "rev-list", "--max-parents=0", "HEAD").strip()}


def _choose_age(project):
    """A fixed age would take a far greater share of the older bank."""
    days = len(list(project.glob("memory-bank/sessions/*"))) // 2
    return {"tenth": max(days // 10, 1)}


def _write_three_versions(project):
    text = (project / "memory-bank/decisionLog.md").read_text()
    for name, added in (("base", ""), ("ours", "- Ours\n"), ("theirs", "- Theirs\n")):
        (project.parent / name).write_text(text + added)


def _write_a_store(project):
    fill_basic_memory(project.parent / "store", 20)


def _leave_a_conflict(project):
    with open(project / "memory-bank/notes.md", "a") as file:
        file.write("<<<<<<< HEAD\n- Ours\n=======\n- Theirs\n>>>>>>> topic\n")


def _make_remote(project):
    git(project, "rm", "-rq", "--cached", "--force", "memory-bank")
    git(project, "commit", "-qm", "Keep the bank apart")
    git(project.parent, "init", "-q", "--bare", "-b", "main", "remote.git")


CASES = [
    tool("initialize_memory_bank"),
    tool("check_memory_bank_status"),
    tool("check_memory_bank_status", detail=True),
    tool("read_memory_bank_file", file_name="decisionLog.md"),
    tool("read_memory_bank_file", file_name="progress.md", outline=True),
    tool("search_memory", query="queue"),
    tool("search_memory", query="queue", mode="exact"),
    tool("search_memory", kind="session"),
    tool("search_memory", relation="supersedes"),
    tool("get_context"),
    tool("get_context", task="fix the queue", files=["src/part0.py"]),
    tool("get_memory", id=OLD_FOCUS, depth=3),
    tool("get_memory", "history of an old decision", id=OLD_DECISION, history=True),
    tool("get_memory", "history of an archived task", id=OLD_TASK, history=True),
    tool("get_memory", "history of a deleted entry", id=DELETED, history=True),
    Case("get_memory history of a typed note", _history_of_typed_note, repeats=True),
    tool("manage_session", action="get", id=OLD_SESSION),
    tool("query_code_graph", symbol="step0", direction="callers", depth=10),
    tool("maintain_memory", action="check"),
    tool("maintain_memory", action="patterns"),
    tool("maintain_memory", action="candidates"),
    tool("maintain_memory", action="scan", collection="docs", path="docs"),
    tool("sync_memory", action="status"),
    tool("sync_memory", action="changes", since="2000-01-01"),
    route("/viewer/state"),
    route("/viewer/timeline"),
    route("/viewer/graph"),
    route("/viewer/board"),
    route("/viewer/review"),
    route("/viewer/search?query=the"),
    route("/viewer/file?name=decisionLog.md"),
    command("init"),
    command("call check_memory_bank_status"),
    command("status --detail"),
    command("read decisionLog.md"),
    command("search queue --limit 100"),
    command(f"show {OLD_DECISION}"),
    command("context"),
    command("context fix the queue"),
    command("hook claude-code", stdin={"hook_event_name": "SessionStart", "session_id": "one"}),
    command("recalled"),
    command("completion bash"),
    command("tasks --all"),
    command("log"),
    command("log decisionLog.md"),
    command(f"log {OLD_DECISION}"),
    command(f"log --limit {EVERYTHING}"),
    command("sync status"),
    command("sync changes --since {first}", before=_find_first_commit),
    command("doctor --older-than {tenth}", before=_choose_age),
    command("review"),
    command("code step0"),
    command("collection scan docs"),
    command("search queue --collection docs"),
    command("capture status"),
    command("model status", statuses=(0, 1)),
    command("workspace list"),
    command("token list"),
    command("setup git"),
    command("convert notes.md --from cp1252", statuses=(0, 1)),
    command("restore --all"),
    command("restore --lost"),
    command("merge-driver ../base ../ours ../theirs 7 log.md", before=_write_three_versions),
    tool("manage_session", action="start"),
    tool("append_memory_bank_entry", file_name="notes.md", entry="One more"),
    tool("save_memory", kind="decision", content="Use Postgres", repeats=False),
    tool("save_memory", kind="focus", content="The parser", repeats=False),
    tool("update_memory", id=OLD_DECISION, content="Use SQLite", repeats=False),
    tool("update_memory", id="p0000000", move_to="specs/first.md", repeats=False),
    tool(
        "write_memory_bank_file",
        file_name="notes.md",
        old_text="first",
        content="1st",
        repeats=False,
    ),
    tool("manage_session", action="end", summary="Done", repeats=False),
    tool("delete_memory", id=OLD_DECISION, repeats=False),
    command(f"restore {OLD_DECISION}"),
    command("append progress.md 'One more'"),
    command("save task 'Ship it'"),
    command("import ../store", before=_write_a_store),
    command("tasks --done t0000001"),
    command(f"edit {OLD_DECISION} 'Use MariaDB'"),
    command(f"pin {OLD_DECISION}"),
    command(f"archive {OLD_DECISION}"),
    command(f"delete {OLD_DECISION}"),
    command("handoff 'Chose MariaDB' --next 'Move the data'"),
    tool("maintain_memory", action="patterns", apply=True, repeats=False),
    command("resolve notes.md --prefer both", before=_leave_a_conflict, statuses=(0, 1)),
    command("doctor --fix --older-than {tenth}", before=_choose_age, statuses=(0, 1)),
    command("purge 'On second thoughts'", statuses=(0, 1)),
    command("sync init ../remote.git", before=_make_remote),
    command("sync push"),
    command("sync pull"),
]
