"""What programs may rely on: tools, reply fields, commands, flags, routes and the Python API.

surface.txt has those of every release. `pytest tests/test_surface.py --add-to-surface` adds the new
ones.
"""

import dataclasses
import inspect
import json
from pathlib import Path
from typing import get_args

import anyio
import click
from click.testing import CliRunner
from support import Project, add_settings, git, transcript_folder
from support.stores import entity, put_graph

import memory_bank
from memory_bank.cli.commands import cli
from memory_bank.errors import Code
from memory_bank.server.access.offer import Offer
from memory_bank.tools.dispatch import TOOLS

RELEASED = Path(__file__).with_name("surface.txt")
# The keys of these are the user's words.
COUNTS = ("kinds", "agents", "tags", "corrected")
TYPES = {str: "text", bool: "boolean", int: "number", float: "number", list: "list", dict: "object"}


def declared():
    for tool in TOOLS.values():
        yield f"tool {tool.name}"
        yield from [f"tool {tool.name} never writes"] * tool.read_only
        for argument in tool.arguments:
            start = f"tool {tool.name} {argument.name}"
            yield f"{start} {argument.type}"
            yield from (f"{start} = {choice}" for choice in argument.choices)
            yield from [f"{start} is required"] * argument.required
    yield from (f"error {code}" for code in get_args(Code))
    yield from commands(cli, "memory-bank")
    for name in memory_bank.__all__:
        yield f"python {name}"
        if dataclasses.is_dataclass(result := getattr(memory_bank, name)):
            names = [field.name for field in dataclasses.fields(result)]
            yield from (f"python {name}.{field}" for field in names if not field.startswith("_"))
    yield from (f"python SearchResults.{name}" for name in vars(memory_bank.SearchResults()))
    for name, function in inspect.getmembers(memory_bank.MemoryBank, inspect.isfunction):
        if name.startswith("_") and name != "__init__":
            continue
        for at, accepted in enumerate(inspect.signature(function).parameters.values()):
            start = f"python {function.__qualname__} {accepted.name}"
            yield (
                f"{start} by name"
                if accepted.kind in (accepted.KEYWORD_ONLY, accepted.VAR_KEYWORD)
                else f"{start} at {at}"
            )
            yield from [f"{start} is required"] * (accepted.default is accepted.empty)
    yield from (f"python BankError.{name}" for name in vars(memory_bank.BankError("busy", "")))


def commands(command, path):
    yield f"command {path}"
    for at, argument in enumerate(
        argument for argument in command.params if isinstance(argument, click.Argument)
    ):
        yield from parameter(
            f"command {path} argument {at + 1}", argument, ["repeats"] * (argument.nargs == -1)
        )
    for option in (option for option in command.params if isinstance(option, click.Option)):
        for flag in (*option.opts, *option.secondary_opts):
            facts = [
                "is a switch" if option.is_flag else "takes a value",
                *["repeats"] * option.multiple,
            ]
            yield from parameter(f"command {path} {flag}", option, facts)
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{path} {name}")


def parameter(start, described, facts):
    choices = [f"= {choice}" for choice in getattr(described.type, "choices", ())]
    return [
        f"{start} {fact}".strip()
        for fact in [*(facts or [""]), *choices, *["is required"] * described.required]
    ]


def served():
    from memory_bank.server import http, prompts, resources
    from memory_bank.server.authenticator import Authenticator
    from memory_bank.server.calls import ServerOptions
    from memory_bank.server.site import Address

    async def routes():
        return http.build(
            http.Site(
                Address("127.0.0.1", 1),
                Offer({}, None),
                Authenticator("", "", None),
                ServerOptions(),
                1,
            )
        )._app.routes

    # The viewer's own routes serve the scripts that ship with them.
    for route in anyio.run(routes):
        if not route.path.startswith(("/viewer/", "/sign-in/")):
            yield from (f"route {method} {route.path}" for method in route.methods or ["ANY"])
    for prompt in prompts.list_prompts(TOOLS):
        yield from (f"prompt {prompt.name} {argument.name}" for argument in prompt.arguments)
    yield f"resource {resources.build_uri('progress.md')}"


def fields(value, path=""):
    if path and value is not None:
        yield f"{path} {TYPES[type(value)]}"
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields(
                member, f"{path}.{'*' if path.endswith(COUNTS) else name}".lstrip(".")
            )
    elif isinstance(value, list):
        yield from (line for item in value for line in fields(item, f"{path}[]"))


class Tour(Project):
    """Makes real calls, and notes the fields of each reply."""

    def __init__(self, root):
        super().__init__(root)
        self.caller.agent, self.seen = "tour", set()

    def raw(self, tool, max_reply=None, **arguments):
        reply = json.loads(json.dumps(super().raw(tool, max_reply, **arguments)))
        name = (
            "error"
            if reply.get("status") == "error"
            else f"{tool} {arguments.get('action', '')}".strip()
        )
        self.seen.update(f"reply {name}: {line}" for line in fields(reply))
        return reply

    def command(self, name, *words):
        done = CliRunner().invoke(
            cli, ["--workspace", str(self.root), "--json", *name.split(), *map(str, words)]
        )
        reply = json.loads(done.stdout)
        assert reply.get("status") != "error" or name == "resolve", reply
        self.seen.update(f"reply memory-bank {name}: {line}" for line in fields(reply))
        return reply


def replies(project, home):
    tour = Tour(project.root)
    for part in (
        typed_memory,
        sessions,
        code,
        documents,
        upkeep,
        history,
        short_pages,
        own_commands,
        sync,
    ):
        part(tour, home)
    return tour.seen


def typed_memory(tour, home):
    tour.ok("initialize_memory_bank", project_brief_content="A shop")
    for _ in range(2):
        tour.append("notes.md", "See [[nowhere]] and [[Twin]]", request_id="a")
        tour.save(
            "decision", "Use Redis for the queue", title="Queue", tags=["jobs"], request_id="b"
        )
    tour.save("decision", "Use Redis for the queue", title="Queue")
    tour.save(
        "decision",
        "Use Postgres for the queue",
        confidence="high",
        links=["about:Queue"],
        session="mine",
    )
    for text in ("Tabs", "Spaces"):
        tour.save("convention", text, key="indent")
        tour.save("note", text, title="Twin")
    tour.save("plan", "Ship")
    tour.save("task", "Pack", links=["part_of:Ship"])
    tour.save(
        "entity",
        "Runs jobs",
        title="Worker",
        key="service",
        links=["uses:Use Postgres for the queue"],
    )
    tour.save("observation", "Polls " * 300, key="Worker")
    tour.save("spec", "## Goals\n\nFast", title="Spec")
    tour.update("Spec", content="## Goals\n\nFaster")
    tour.update("Ship,Pack", pinned="yes")
    tour.update("Pack", move_to="tasks.md#Later")
    tour.put("archive/old.md", "- [ ] Forgotten\n")
    for name in ("Queue", "Worker", "Spec", "Ship", "Use Postgres for the queue", "notes.md"):
        tour.ok("get_memory", id=name, depth=2)
    tour.raw("get_memory", id="nothing")
    tour.search("postgers polls forgotten queue", max_reply=2500)
    tour.search(relation="about", workspace="all")
    tour.search("queue", mode="hybrid")
    tour.read("notes.md")
    tour.read("notes.md", outline=True)
    tour.put("twice.md", "## A\n\n## A\n")
    tour.read("twice.md", "A")
    tour.replace("tasks.md", "Nothing\n")
    tour.brief()
    tour.ok("delete_memory", id="tasks.md")


def sessions(tour, home):
    tour.session("end")
    tour.session("start", id=tour.session("start")["id"])
    tour.save("error", "Timeout")
    tour.update("Ship", status="doing")
    ended = tour.session("end", summary="Done", next_steps="More")["id"]
    tour.session("mark", outcome="partial")
    tour.session("get")
    tour.get(ended)
    tour.search(kind="session")


def code(tour, home):
    tour.put(
        "../a.py",
        "class A:\n def run(s): low()\ndef low(): pass\ndef mid(x): x.run()\ndef top(): mid()\n",
    )
    tour.save("annotation", "Careful " * 50, key="a.py::low")
    tour.ok("query_code_graph", symbol="low", depth=2, save_as="Low")
    tour.ok("query_code_graph", file="a.py", max_nodes=1)
    tour.put("../b.py", "class B:\n def get(s): pass\ndef use(x): x.get()\n")
    tour.ok("query_code_graph", symbol="B.get")


def documents(tour, home):
    tour.put("../docs/a.md", "# One\n\nPump\n\n# Two\n\nValve\n\n# Three\n\nPipe\n")
    tour.put("../docs/b.xml", "<a>")
    tour.ok(
        "maintain_memory", action="scan", collection="docs", path="docs", extensions=["md", "xml"]
    )
    tour.get(tour.search("valve")[0]["id"])


def upkeep(tour, home):
    tour.put("log.md", "- [x] [2020-01-01] Old work\n")
    tour.put("broken.md", "```\n")
    for number in range(3):
        tour.save("error", f"The payment gateway timed out after {number} seconds")
    said = [
        {"message": {"role": "user", "content": sentence}}
        for sentence in ("Always use pnpm here.", "Never commit to main.")
    ]
    transcripts = transcript_folder(home, tour.root)
    tour.put(transcripts / "a.jsonl", "\n".join(map(json.dumps, said)))
    tour.ok("maintain_memory", action="candidates")
    tour.command("capture run")
    first, second = (
        candidate["id"] for candidate in tour.ok("maintain_memory", action="candidates")["findings"]
    )
    tour.ok("maintain_memory", action="candidates", accept=[first], reject=[second])
    tour.ok("maintain_memory", action="check", apply=True)
    tour.ok("maintain_memory", action="patterns", apply=True)
    tour.status(detail=True)


def history(tour, home):
    changed = tour.save("note", "Before", title="Old")
    tour.commit()
    tour.update(
        changed,
        content="After",
        title="New",
        kind="error",
        status="resolved",
        move_to="learnings.md#Errors",
    )
    tour.ok("sync_memory", action="changes")
    for action in ("status", "pull", "push"):
        tour.ok("sync_memory", action=action)
    tour.commit()
    tour.ok("delete_memory", id=changed)
    tour.ok("get_memory", id=changed, history=True)
    tour.command("log", changed, "-n", 2)


def short_pages(tour, home):
    long = tour.save("note", "word " * 300)
    tour.put("long.md", "".join(f"# Part {number}\n\n[[lost{number}]]\n\n" for number in range(60)))
    for tool, arguments in (
        ("check_memory_bank_status", {"detail": True}),
        ("read_memory_bank_file", {"file_name": "long.md"}),
        ("read_memory_bank_file", {"file_name": "long.md", "outline": True}),
        ("get_memory", {"id": long}),
        ("search_memory", {"limit": 1}),
        ("maintain_memory", {"action": "check"}),
        ("sync_memory", {"action": "changes"}),
    ):
        assert "next_offset" in tour.ok(tool, max_reply=1000, **arguments)


def own_commands(tour, home):
    """Those whose --json is no tool's reply."""
    add_settings("\n[semantic]\nmodel = 'none'\n")
    trashed = tour.command("restore")["trash"][0]["id"]
    for name, *words in (
        ("restore", trashed, "--show"),
        ("restore", trashed),
        ("tasks",),
        ("workspace add", "shop"),
        ("workspace list",),
        ("workspace remove", "shop"),
        ("token create", "ci"),
        ("token list",),
        ("token revoke", "ci"),
        ("collection list",),
        ("collection remove", "docs"),
        ("model status",),
        ("capture status",),
        ("capture stop",),
        ("setup git",),
        ("setup claude-code", "--dry-run"),
    ):
        tour.command(name, *words)
    tour.put("torn.md", "<<<<<<< a\n- one\n||||||| o\n- none\n=======\n- two\n>>>>>>> b\n")
    tour.command("resolve")
    graph = put_graph(home / "memory.jsonl", entity("Worker", "Polls"), "A broken line")
    tour.command("import", graph)


def sync(tour, home):
    git(home, "init", "-q", "--bare", "-b", "main", "remote.git")
    for name in ("one", "two"):
        tour.put(
            home / name / "memory-bank/notes.md",
            f"- Note from {name} <!-- id:aaaaaaaa kind:note -->\n",
        )
        machine = Tour(home / name)
        machine.seen = tour.seen
        machine.command("sync init", home / "remote.git")
        machine.raw("sync_memory", action="push")
    machine.ok("sync_memory", action="status")
    machine.ok("sync_memory", action="pull", prefer="theirs")
