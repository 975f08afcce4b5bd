"""The server, through the SDK's client and on the wire."""

import json
import os
import signal
import sys

import pytest
from mcp import MCPError, types
from support import PATIENCE, connect, connect_to_process, git, posix_only, tree

from memory_bank.storage import lock

both_eras = pytest.mark.parametrize("mode", ["legacy", "auto"])


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    (block,) = result.content
    reply = json.loads(block.text)
    assert result.is_error is (reply.get("status") == "error")
    return reply


@pytest.mark.anyio
@both_eras
async def test_every_tool_and_resource_through_the_sdks_client(project, mode):
    async with connect_to_process(project.root, mode=mode) as client:
        assert (client.protocol_version >= "2026-07-28") is (mode == "auto")
        assert not (await call(client, "check_memory_bank_status"))["exists"]
        await call(client, "initialize_memory_bank", project_brief_content="A tea shop")
        added = await call(
            client,
            "append_memory_bank_entry",
            file_name="decisionLog.md",
            entry="Use 茶",
            section_header="## Decisions",
        )
        await call(
            client,
            "write_memory_bank_file",
            file_name="decisionLog.md",
            old_text="Use",
            content="Sell",
        )

        read = await call(client, "read_memory_bank_file", file_name="decisionLog.md")
        assert read["content"] == project.text("decisionLog.md")
        assert (await call(client, "search_memory", query="茶"))["results"][0]["id"] == added["id"]
        assert (await call(client, "get_memory", id=added["id"]))["entry"]["content"] == "Sell 茶"
        assert (await call(client, "read_memory_bank_file"))["error"] == "invalid_argument"
        assert (await call(client, "search"))["error"] == "not_found"

        listed = {
            resource.name: resource.uri for resource in (await client.list_resources()).resources
        }
        assert len(listed) == 5
        assert (await client.read_resource(listed["decisionLog.md"])).contents[0].text == read[
            "content"
        ]
        for uri in (
            "memory-bank:///..%2FREADME.md",
            "memory-bank:///none.md",
            "other:///progress.md",
        ):
            with pytest.raises(MCPError):
                await client.read_resource(uri)


@pytest.mark.anyio
@both_eras
async def test_typed_memory_sessions_and_prompts_through_the_sdks_client(project, mode):
    async with connect(
        project.root, mode=mode, client_info=types.Implementation(name="Roo Code", version="1")
    ) as client:
        session = (await call(client, "manage_session", action="start"))["id"]
        task = (await call(client, "save_memory", kind="task", content="Brew 茶"))["id"]
        await call(client, "update_memory", id=task, pinned="yes")
        await call(
            client,
            "delete_memory",
            id=(await call(client, "save_memory", kind="note", content="Oops"))["id"],
        )
        entry = (await call(client, "get_memory", id=task))["entry"]
        assert (entry["agent"], entry["session"], entry["pinned"]) == ("roo-code", session, True)

        brief = (await client.call_tool("get_context", {})).content[0].text
        assert brief.startswith("# Brief") and f"Brew 茶 [{task}" in brief and "Oops" not in brief

        names = [prompt.name for prompt in (await client.list_prompts()).prompts]
        assert names == [
            "start_task",
            "update_memory_bank",
            "hand_off",
            "review_memory_bank",
            "describe_project",
        ]
        start, update, hand_off = [
            (await client.get_prompt(name, {"task": "Pour it", "notes": "the pot"}))
            .messages[0]
            .content.text
            for name in names[:3]
        ]
        assert start.startswith(brief) and start.endswith("Pour it")
        assert (
            "save_memory" in update
            and "manage_session" in hand_off
            and hand_off.endswith("the pot")
        )
        for name, arguments in (("nope", {}), ("start_task", {"workspace": "nowhere"})):
            with pytest.raises(MCPError, match=r"hand_off|global"):
                await client.get_prompt(name, arguments)


def test_only_the_chosen_tools_are_offered_mentioned_or_run(project, serve):
    server = serve("--tools", "core,get_memory")

    names = [tool["name"] for tool in server.request("tools/list", {})["tools"]]

    assert names[4:] == ["search_memory", "get_context", "get_memory"] and len(names) == 7
    assert server.call("save_memory", kind="note", content="x")["error"] == "not_found"
    assert (
        "get_context" in server.hello["instructions"]
        and "save_memory" not in server.hello["instructions"]
    )
    assert [prompt["name"] for prompt in server.request("prompts/list", {})["prompts"]] == [
        "start_task"
    ]
    assert b"get_context" in project.run("serve", "--tools", "get_contxt", code=2).stderr


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_each_handshake_revision(serve, revision):
    server = serve(revision=revision)

    assert server.hello["protocolVersion"] == revision
    assert server.hello["capabilities"]["resources"] == {"subscribe": True, "listChanged": True}
    assert server.call("check_memory_bank_status")["files"] == []


def test_schemas_are_flat_described_and_small(serve):
    tools = serve().request("tools/list", {})["tools"]

    assert len(json.dumps(tools, separators=(",", ":"))) < 16_000 * len(tools) / 15
    assert {tool["name"] for tool in tools if tool["annotations"]["readOnlyHint"]} == {
        "check_memory_bank_status",
        "read_memory_bank_file",
        "search_memory",
        "get_memory",
        "get_context",
    }
    for tool in tools:
        assert "workspace" in tool["inputSchema"]["properties"]
        for schema in tool["inputSchema"]["properties"].values():
            assert schema.pop("description")
            assert schema in (
                {"type": "string"},
                {"type": "integer"},
                {"type": "number"},
                {"type": "boolean"},
                {"type": "array", "items": {"type": "string"}},
            )


def test_a_reading_server_is_silent_writes_nothing_and_exits_when_its_input_closes(
    project, serve_process
):
    project.put("a.md", "zebra\n")
    before = tree(project.root)
    server = serve_process()
    server.request("tools/list", {})
    server.call("search_memory", query="zebra")
    server.call("get_memory", id="missing")

    server.process.stdin.close()

    assert server.process.wait(PATIENCE) == 0
    assert server.process.stderr.read() == b""
    assert tree(project.root) == before


@posix_only
def test_ctrl_c_ends_the_server(serve_process):
    server = serve_process()

    server.process.send_signal(signal.SIGINT)

    assert server.process.wait(PATIENCE) == -signal.SIGINT


def test_with_no_project_the_server_stays_up_and_serves_named_workspaces(project, serve, home):
    server = serve(cwd=home)

    assert server.request("resources/list", {}) == {"resources": []}
    assert "--workspace" in server.call("initialize_memory_bank")["message"]
    assert (
        server.call("initialize_memory_bank", workspace="${workspaceFolder}")["error"]
        == "no_workspace"
    )
    assert server.call(
        "append_memory_bank_entry", file_name="a", entry="x", workspace=str(project.root)
    )["id"]
    assert tree(home) == {}


def test_max_reply_holds_for_reads_too(project, serve):
    project.put("a.md", "line\n" * 1000)
    server = serve("--max-reply", "2000")

    text = server.wait(server.start("read_memory_bank_file", file_name="a.md"))["content"][0][
        "text"
    ]

    assert 1900 < len(text) <= 2000


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_unicode_does_not_kill_the_server(project, serve_process):
    project.put(os.fsdecode(b"caf\xe9.md"), "x")
    server = serve_process()

    assert "Rename it" in server.call("check_memory_bank_status")["warnings"][0]
    assert server.request("resources/list", {}) == {"resources": []}


@pytest.mark.anyio
@both_eras
@pytest.mark.filterwarnings("ignore:.*deprecated")
@pytest.mark.parametrize("blanks", [{}, {"workspace": "null"}])
async def test_the_clients_roots_name_the_project(project, home, mode, blanks):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=project.root.as_uri())])

    async with connect(home, mode=mode, list_roots_callback=roots) as client:
        await call(client, "append_memory_bank_entry", file_name="a.md", entry="zebra", **blanks)

    assert project.text("a.md").count("zebra") == 1


def test_a_client_that_offers_roots_and_then_fails_is_asked_once(serve, tmp_path):
    server = serve(cwd=tmp_path, capabilities={"roots": {}})

    number = server.start("check_memory_bank_status")
    server.write(
        {
            "id": server.expect("roots/list")["id"],
            "error": {"code": -32601, "message": "Method not found"},
        }
    )

    assert server.finish(number) == server.call("check_memory_bank_status")
    assert server.unasked == []


def test_a_branch_without_the_bank_has_none(project, serve):
    git(project.root, "commit", "-qm", "start", "--allow-empty")
    git(project.root, "switch", "-qc", "notes")
    server = serve()
    server.call("append_memory_bank_entry", file_name="a.md", entry="zebra")
    git(project.root, "add", ".")
    git(project.root, "commit", "-qm", "bank")

    for branch, count in (("main", 0), ("notes", 1)):
        git(project.root, "switch", "-q", branch)
        assert len(server.call("search_memory", query="zebra")["results"]) == count
        assert server.call("check_memory_bank_status")["exists"] is bool(count)


def test_a_server_whose_worktree_is_removed_writes_nowhere_else(project, serve_process):
    git(project.root, "commit", "-qm", "start", "--allow-empty")
    git(project.root, "worktree", "add", "-q", "nested")
    server = serve_process(cwd=project.root / "nested")
    git(project.root, "worktree", "remove", "--force", "nested")

    assert (
        server.call("append_memory_bank_entry", file_name="a.md", entry="x")["error"]
        == "no_workspace"
    )
    assert os.listdir(project.root) == [".git"]


@pytest.mark.anyio
@pytest.mark.parametrize(("mode", "code"), [("legacy", -32002), ("auto", -32602)])
async def test_a_missing_resource_has_the_code_of_its_revision(project, mode, code):
    async with connect(project.root, mode=mode) as client:
        with pytest.raises(MCPError) as raised:
            await client.read_resource("memory-bank:///none.md")

    assert raised.value.code == code


def test_a_line_that_is_no_json_gets_a_parse_error_and_the_server_goes_on(serve_process):
    server = serve_process()

    server.process.stdin.write(b'\n{"jsonrpc": "2.0", "id": 7, "method": \n')
    server.process.stdin.flush()

    assert server.wait(None)["error"]["code"] == -32700
    assert server.call("check_memory_bank_status")["files"] == []
    assert server._replies == {}, "the empty line got no reply"


def test_a_save_that_is_cancelled_while_it_waits_for_the_lock_is_dropped(project, serve_process):
    project.save("note", "first")
    server = serve_process()

    with lock.hold(project.folder):
        number = server.start("save_memory", kind="note", content="cancelled")
        # A read waits a while for the write before it, which has reached the lock by then.
        server.call("search_memory", query="first")
        server.write({"method": "notifications/cancelled", "params": {"requestId": number}})
        server.request("ping", {})
    server.call("save_memory", kind="note", content="last")

    assert sorted(project.found(kind="note")) == ["first", "last"]


def test_a_search_sees_the_append_sent_just_before_it(serve):
    server = serve()
    server.call("append_memory_bank_entry", file_name="a.md", entry="first")

    append = server.start("append_memory_bank_entry", file_name="a.md", entry="zebra")
    found = server.call("search_memory", query="zebra")["results"]

    assert [hit["id"] for hit in found] == [server.finish(append)["id"]]


def test_old_roots_are_not_used_when_the_client_fails_to_give_new_ones(project, serve, home):
    (project.root / "src").mkdir()
    server = serve(cwd=home, capabilities={"roots": {}})

    def append(answer):
        number = server.start("append_memory_bank_entry", file_name="a.md", entry="zebra")
        server.write({"id": server.expect("roots/list")["id"], **answer})
        return server.finish(number)

    assert append({"result": {"roots": [{"uri": (project.root / "src").as_uri()}]}})["id"]
    assert append({"error": {"code": -32603, "message": "busy"}})["retryable"]
    assert project.text("a.md").count("zebra") == 1
