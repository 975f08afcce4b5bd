"""The manual names everything that the product offers."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest

from memory_bank.cli.main import cli
from memory_bank.errors import Code
from memory_bank.tools.table import TOOLS

ROOT = Path(__file__).parent.parent


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_each_tools_arguments_are_documented(tool):
    section = page("docs/tools.md").split(f"## `{tool.name}`")[1].split("\n## ")[0]

    first_column = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))

    assert set(re.findall(r"`(\w+)`", first_column)) == {argument.name for argument in tool.own_arguments}


def test_each_error_and_command_is_documented():
    assert [code for code in get_args(Code) if f"`{code}`" not in page("docs/tools.md")] == []
    assert [name for name in cli.commands if f"| `{name} " not in page("docs/commands.md")] == []


def test_the_readmes_cline_settings_start_a_server_and_approve_nothing_destructive(serve):
    settings = json.loads(page("README.md").split("```json")[1].split("```")[0])["mcpServers"]["memory-bank"]

    assert serve(*settings["args"][1:]).hello["serverInfo"]["name"] == "memory-bank"
    assert not any(TOOLS[name].destructive for name in settings["autoApprove"])
