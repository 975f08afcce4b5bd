"""The options that many commands share, such as --bank and --json."""

import shlex
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from typing import Any, NoReturn, TypeVar

import click

from memory_bank import audience
from memory_bank.audience import Audience
from memory_bank.cli import output
from memory_bank.errors import BankError
from memory_bank.git.merge.conflicts import CHOICES
from memory_bank.markdown import encoding
from memory_bank.memory.entries.author import agent_name
from memory_bank.memory.scope import Caller, Progress, Scope, no_progress
from memory_bank.memory.workspaces import Workspaces
from memory_bank.storage.locate import Launch
from memory_bank.tools import selection
from memory_bank.tools.replies import Reply

Command = TypeVar("Command", bound=Callable[..., Any])

# The `max_reply` of a JSON reply that is printed whole, and not in pages.
UNLIMITED = sys.maxsize // 4
# Has the shell complete the name of a folder.
_FOLDER = {"shell_complete": click.Path(file_okay=False).shell_complete}


@dataclass
class Options:
    """The values of the shared options, which may stand before or after a command's name."""

    bank: str | None = None
    workspace: str | None = None
    json: bool = False
    agent: str = ""

    @cached_property
    def workspaces(self) -> Workspaces:
        """Return the banks that this process can reach."""
        return Workspaces(Launch.of_this_process(self.bank, self.workspace))

    @property
    def caller(self) -> Caller:
        """Describe who is running the command."""
        return Caller(agent_name(self.agent))

    def open_scope(
        self,
        progress: Progress = no_progress,
        *,
        may_be_new: bool = False,
        may_be_all: bool = False,
    ) -> Scope:
        """Find the bank."""
        scope = Scope.open(
            self.workspaces, self.caller, may_be_new=may_be_new, may_be_all=may_be_all
        )
        return replace(scope, progress=progress)

    def spell_undo(self, undo_id: str) -> str:
        """Return the command that undoes a write of this one's, from the same folder."""
        words = ["memory-bank", "restore", undo_id]
        if self.bank:
            words += ["--bank", self.bank]
        if self.workspace:
            words += ["--workspace", self.workspace]
        if sys.platform == "win32":
            return " ".join(f'"{word}"' if " " in word else word for word in words)
        return shlex.join(words)

    def exit_if_json(self, reply: Reply, status: int = 0) -> None:
        """With --json, print `reply` and end the command."""
        if self.json:
            output.json(reply)
            sys.exit(status)

    def fail(self, reply: Reply) -> NoReturn:
        """Print an error's reply, or without --json its message, and exit with 1."""
        if self.json:
            output.json(reply)
        else:
            output.error(reply["message"])
        sys.exit(1)


# For a command whose output goes to an assistant, so that its advice names tools.
pass_assistants_options = click.make_pass_decorator(Options, ensure=True)


def pass_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the shared options. Without --json, its advice is worded for a person."""

    @wraps(command)
    def run(options: Options, /, **arguments: Any) -> Any:
        with audience.addressing(Audience() if options.json else selection.PERSON):
            return command(options, **arguments)

    return pass_assistants_options(run)


def _shared_option(name: str, **settings: Any) -> Callable[[Command], Command]:
    """Make an option whose value goes into `Options`, and not to the command's function."""

    def store(context: click.Context, parameter: click.Parameter, value: object) -> None:
        if value and parameter.name:
            setattr(context.ensure_object(Options), parameter.name, value)

    return click.option(name, callback=store, expose_value=False, **settings)


def bank_options(command: Command) -> Command:
    """Add --bank and --workspace."""
    command = _shared_option("--bank", metavar="DIR", help="The bank's folder.", **_FOLDER)(command)
    text = "The project's folder or name, or global."
    return _shared_option("--workspace", metavar="DIR", help=text, **_FOLDER)(command)


def agent_option(command: Command) -> Command:
    """Add --agent."""
    return _shared_option("--agent", metavar="NAME", help="Who to record as the writer.")(command)


def json_option(command: Command) -> Command:
    """Add --json."""
    return _shared_option("--json", is_flag=True, help="Print the reply as JSON.")(command)


def shared_options(command: Command) -> Command:
    """Add --bank, --workspace and --json."""
    return bank_options(json_option(command))


def offset_option(command: Command) -> Command:
    """Add --offset, for paging through what --json prints."""
    text = "Start here, where an earlier page of --json ended."
    option = click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help=text)
    return option(command)


def limit_option(description: str) -> Callable[[Command], Command]:
    """Return --limit, for a command that lists the latest of something."""
    return click.option(
        "-n",
        "--limit",
        type=click.IntRange(1, 10**9),
        metavar="N",
        default=20,
        show_default=True,
        help=description,
    )


def request_id_option(command: Command) -> Command:
    """Add --request-id."""
    text = "Repeating the command with this id writes nothing twice."
    return click.option("--request-id", default="", metavar="ID", help=text)(command)


def prefer_option(command: Command) -> Command:
    """Add --prefer."""
    text = "Settle each real conflict this way."
    return click.option("--prefer", type=click.Choice(CHOICES), help=text)(command)


def chosen_tools(given: str) -> list[str]:
    """Return the tools that `--tools` names. An unknown one is wrong usage."""
    try:
        return selection.parse(given)
    except BankError as error:
        raise click.BadParameter(error.message, param_hint="--tools") from error


def decode_input(data: bytes, what: str) -> str:
    """Decode bytes as a bank's files are, since PowerShell's pipes and redirects write UTF-16."""
    source = encoding.decode(data)
    if source.damage:
        raise click.UsageError(f"{what} {source.damage}. Convert it to UTF-8.")
    return source.text


def text_or_stdin(given: str) -> str:
    """Return an argument's text, or for "-", all of standard input."""
    if given == "-":
        return decode_input(sys.stdin.buffer.read(), "The input")
    return given
