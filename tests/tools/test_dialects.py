"""A reply fits its reader: the tools that it has, how it counts, and the arguments that it adds."""

import json

import pytest

from memory_bank import audience
from memory_bank.audience import Audience
from memory_bank.tools import dispatch, selection

ROOS = [
    "initialize_memory_bank",
    "check_memory_bank_status",
    "read_memory_bank_file",
    "append_memory_bank_entry",
]
EVERYDAY = [
    *ROOS,
    "search_memory",
    "get_context",
    "save_memory",
    "get_memory",
    "update_memory",
    "manage_session",
]
AWKWARD = 'Quote "C:\\teas" as "blend"\t🍵 '


def test_the_everyday_tools_are_small_and_come_with_no_resources(serve):
    server = serve("--tools", "everyday")

    tools = server.request("tools/list", {})["tools"]

    assert [tool["name"] for tool in tools] == EVERYDAY
    # Gemini CLI adds 4,500 characters with the rules and the brief, and may get 12,000 in all.
    sent = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in tools]
    assert len(json.dumps(sent, separators=(",", ":"))) < 7400
    assert "resources" not in server.hello["capabilities"]
    assert len(server.hello["instructions"]) <= 250 and "unless" in server.hello["instructions"]


@pytest.mark.parametrize(
    "added", [{"wait_for_previous": True}, {"task_progress": "- [ ] Save"}, {"_purpose": "x"}]
)
def test_an_argument_that_a_client_adds_is_ignored_and_a_slip_is_not(project, added):
    project.save("note", "zebra", **added)

    assert project.found("zebra", **added) == ["zebra"]
    assert "Did you mean tags" in project.refuses(
        "invalid_argument", "save_memory", kind="note", content="x", tag="y"
    )


@pytest.mark.parametrize(
    ("name", "flags", "limit"),
    [("@cline/core", [], 8000), ("Cline", ["--max-reply", "3000"], 3000)],
)
def test_every_reply_fits_after_cline_has_encoded_it_again(project, serve, name, flags, limit):
    project.put(
        "progress.md",
        "## Current Tasks\n\n" + "".join(f"- [ ] {AWKWARD * 3}{n}\n" for n in range(300)),
    )
    for number in range(400):
        project.put(f"notes/{number}-with-a-long-name.md", f"[[missing {number}]]\n")
    long = project.save("decision", AWKWARD * 900)
    project.session("end", summary=AWKWARD * 900)
    server = serve(*flags, name=name)

    def sent(tool, **arguments):
        result = server.wait(server.start(tool, **arguments, workspace=str(project.root)))
        size = (
            len(json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode("utf-16-le"))
            // 2
        )
        assert size <= limit, tool
        return result["content"][0]["text"], size

    full = [
        sent("get_context", max_chars=50_000),
        sent("search_memory", query="blend", limit=100),
        sent("get_memory", id=long),
        sent("check_memory_bank_status", detail=True),
        sent("maintain_memory", action="check"),
    ]
    assert [size > limit * 0.75 for _, size in full] == [True] * len(full)
    assert "conflict" in sent("update_memory", id=long, content="New", expected_version="old")[0]
    sent("manage_session", action="get")
    text, page = "", {"next_offset": 0}
    while "next_offset" in page:
        page = json.loads(
            sent("read_memory_bank_file", file_name="progress.md", offset=page["next_offset"])[0]
        )
        text += page["content"]
    assert text == project.text("progress.md")


def test_a_server_advises_only_the_tools_that_it_offers(project, serve):
    project.put("progress.md", "- [ ] One\n- [ ] Two\n")
    arguments = {"id": "progress.md", "content": "New"}

    assert "write_memory_bank_file" in serve().call("update_memory", **arguments)["message"]
    assert (
        serve("--tools", "everyday")
        .call("update_memory", **arguments)["message"]
        .endswith("edit the file itself.")
    )


def test_the_users_text_may_name_any_tool(project):
    entry = project.save("task", "Rename delete_memory")

    with audience.addressing(Audience(selection.withheld(["get_context"]))):
        brief = project.brief()
        refusal = project.fails(
            "conflict", "update_memory", id=entry, content="x", expected_version="old"
        )

    assert [tool for tool in dispatch.TOOLS if tool in brief] == ["delete_memory"]
    assert "Rename delete_memory" in refusal["message"]


def test_the_names_that_select_tools_are_those_of_the_tools():
    assert tuple(dispatch.TOOLS) == selection.ALL
