"""Use an installed memory-bank command through the SDK's client, away from the checkout.

Its arguments are the model's folder, and the extra that was installed, if any.
"""

import json
import os
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from memory_bank import MemoryBank

MOST_MEGABYTES = 100


async def main(folder, model, extra=""):
    """Call the installed server's tools, and check what its extra adds."""
    command = str(Path(sys.executable).with_name("memory-bank"))
    settings = folder / ".config/memory-bank/config.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text(f"[semantic]\nmodel = {json.dumps(model)}\n")
    project = folder / "project"
    (project / "docs").mkdir(parents=True)
    server = StdioServerParameters(
        command=command, args=["serve", "--workspace", str(project)], env={"HOME": str(folder)}
    )
    async with Client(server, mode="legacy") as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return json.loads(result.content[0].text)

        assert not (await call("check_memory_bank_status"))["exists"]
        await call("initialize_memory_bank", project_brief_content="A tea shop")
        await call("initialize_memory_bank", template="cline")
        assert len((await call("check_memory_bank_status"))["files"]) == 7
        added = await call(
            "append_memory_bank_entry", file_name="decisionLog.md", entry="Sell oolong"
        )
        assert (
            "Sell oolong"
            in (await call("read_memory_bank_file", file_name="decisionLog.md"))["content"]
        )
        assert [hit["id"] for hit in (await call("search_memory", query="oolong"))["results"]] == [
            added["id"]
        ]
        found = await call("search_memory", query="oolnog", mode="hybrid")
        assert found["results"] and found["mode"] == (
            "hybrid" if extra == "semantic" else "keyword"
        ), found
        assert extra == "semantic" or "[semantic]" in found["warnings"][0], found
        await check_documents(call, project, extra == "documents")
        (project / "shop.ts").write_text("function brew() {} function serve() { brew() }")
        assert len((await call("query_code_graph", symbol="brew"))["edges"]) == 1
        await call("manage_session", action="end", next_steps="Order cups")
        brief = (await client.call_tool("get_context", {})).content[0].text
        assert all(words in brief for words in ("A tea shop", "Sell oolong", "Order cups")), brief
        assert (await call("maintain_memory", action="check"))["damage"] == 0
    viewer = files("memory_bank.server.viewer") / "static"
    assert all(
        (viewer / name).is_file()
        for name in ("app.js", "views/review.js", "vendor/preact.js", "vendor/preact.LICENSE.txt")
    )
    assert "oolong" in MemoryBank(project).call("get_context")["brief"]
    megabytes = (
        sum(path.stat().st_size for path in Path(sys.prefix).rglob("*") if not path.is_symlink())
        / 1e6
    )
    print(f"The installed command answers, and takes {megabytes:.0f} MB.")
    assert extra or megabytes < MOST_MEGABYTES


async def check_documents(call, project, has_extra):
    """Check that office documents are read if the extra is installed, and skipped if not."""
    if has_extra:
        from docx import Document
        from pypdf import PdfWriter

        document, blank = Document(), PdfWriter()
        document.add_paragraph("Descale the kettle")
        document.save(project / "docs/a.docx")
        blank.add_blank_page(100, 100)
        blank.write(project / "docs/b.pdf")
    else:
        (project / "docs/a.txt").write_text("Descale the kettle")
        (project / "docs/b.pdf").write_text("%PDF")
    subprocess.run(["git", "init", "--quiet", project], check=True)
    (finding,) = (await call("maintain_memory", action="scan", collection="docs", path="docs"))[
        "findings"
    ]
    assert ("has no text" if has_extra else "[documents]") in finding["message"] + finding[
        "remedy"
    ], finding
    assert (await call("search_memory", query="kettle", collection="docs"))["results"]


with tempfile.TemporaryDirectory() as temporary:
    os.environ["HOME"] = temporary
    anyio.run(main, Path(temporary), *sys.argv[1:])
