"""The list of commands, and what is done round each of them."""

import re
import sys
from collections import UserDict
from collections.abc import Iterable, Mapping
from importlib import import_module
from itertools import pairwise
from keyword import iskeyword
from typing import Any

import click

from memory_bank import __version__
from memory_bank.cli.groups import Group
from memory_bank.cli.options import Options, agent_option, shared_options
from memory_bank.errors import BankError, system_failure
from memory_bank.markdown import hidden
from memory_bank.tools import replies

# The commands as --help lists them, each with the module of this package that defines it.
_SECTIONS = {
    "Everyday": {
        "context": "context",
        "search": "search",
        "show": "search",
        "save": "save",
        "edit": "tend",
        "tasks": "tasks",
        "handoff": "handoff",
        "review": "review",
        "ui": "serve",
    },
    "Getting started": {
        "init": "init",
        "setup": "setup",
        "import": "importing",
        "status": "status",
        "completion": "completion",
    },
    "Correcting and tidying": {
        "pin": "tend",
        "archive": "tend",
        "delete": "tend",
        "restore": "restore",
        "doctor": "doctor",
        "convert": "convert",
        "purge": "purge",
    },
    "Files and history": {
        "read": "files",
        "append": "files",
        "log": "log",
        "recalled": "recalled",
    },
    "More to search": {
        "collection": "collection",
        "code": "code",
        "capture": "capture",
        "model": "model",
        "workspace": "workspace",
    },
    "Sharing": {
        "sync": "sync",
        "resolve": "resolve",
        "serve": "serve",
        "token": "token",
    },
    "For scripts, clients and git": {
        "call": "call",
        "hook": "hook",
        "merge-driver": "merge_driver",
    },
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}
# Commands that people try, and what to do instead.
_ALTERNATIVES = {
    "update": "Run: memory-bank edit ID",
    "done": "Run: memory-bank tasks --done ID",
    "undo": "Run: memory-bank restore ID",
    "unpin": "Run: memory-bank pin --unpin ID",
    "unarchive": "Run: memory-bank archive --unarchive ID",
    "brief": "Run: memory-bank context",
}
_LIST_ITEM = re.compile(r"-\s")


class _LazyCommands(UserDict[str, Any]):
    """The table of commands. Each is imported when it is needed, so none waits for the others."""

    def __getitem__(self, name: str) -> Any:
        module = import_module(f"memory_bank.cli.{self.data[name]}")
        return getattr(module, f"{name}_" if iskeyword(name) else name.replace("-", "_"))


class _Commands(Group):
    def list_sections(self, ctx: click.Context) -> Mapping[str, Iterable[str]]:
        return _SECTIONS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _ALTERNATIVES and not ctx.resilient_parsing:
            raise click.UsageError(f"No such command '{cmd_name}'. {_ALTERNATIVES[cmd_name]}", ctx)
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, and turn its failure into a message and exit status 1."""
        options = ctx.ensure_object(Options)
        try:
            return super().invoke(ctx)
        except BankError as error:
            options.fail(replies.error(error))
        except BrokenPipeError:
            raise  # As in `| head`, for which click ends quietly.
        except OSError as error:
            options.fail(replies.error(system_failure(error)))


@click.group(
    cls=_Commands,
    commands=_LazyCommands(_MODULES),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="%(prog)s %(version)s")
@agent_option
@shared_options
def cli() -> None:
    """Keep project memory for coding assistants, as Markdown in memory-bank/."""


def run() -> None:
    """Run the command that the process was started with."""
    arguments = [_protect_list_item(previous, word) for previous, word in pairwise(sys.argv)]
    try:
        # When it is given the arguments, click leaves * and ~ in them alone on Windows too.
        cli(arguments, prog_name="memory-bank")
    except OSError as error:
        sys.exit(hidden.reveal(f"error: {error}"))


def _protect_list_item(previous: str, argument: str) -> str:
    """Put a blank before "- some text", so that click does not take it for an option.

    The blank is stripped later. After a flag, click takes any value as it is.
    """
    if _LIST_ITEM.match(argument) and not previous.startswith("-"):
        return f" {argument}"
    return argument
