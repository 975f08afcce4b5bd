"""The context command."""

import sys

import click

from memory_bank import audience, limits
from memory_bank.cli import output
from memory_bank.cli.options import (
    Options,
    pass_assistants_options,
    shared_options,
)
from memory_bank.memory.operations.context import write_brief
from memory_bank.tools.replies import BRIEF
from memory_bank.tools.selection import PERSON


@click.command()
@click.argument("words", nargs=-1, metavar="[TASK]")
@click.option("--task", default="", help="What you are about to do; the same as TASK.")
@click.option(
    "-f",
    "--file",
    "files",
    multiple=True,
    metavar="PATH",
    help="A file that it touches. May be repeated.",
)
@click.option(
    "--max-chars",
    type=click.IntRange(0),
    metavar="N",
    help=f"The brief's greatest size. Default: {limits.REPLY_CHARACTERS}.",
)
@shared_options
@pass_assistants_options
def context(
    options: Options,
    words: tuple[str, ...],
    task: str,
    files: tuple[str, ...],
    max_chars: int | None,
) -> None:
    """Print the brief that an assistant starts a task with."""
    # A pipe is how a script hands the brief to an assistant, which needs the tools' names.
    if sys.stdout.isatty() and not options.json:
        click.get_current_context().with_resource(audience.addressing(PERSON))
    scope = options.open_scope()
    click.get_current_context().with_resource(scope.bank.for_one_command())
    task = " ".join([task, *words]).strip()
    brief = write_brief(scope, task, files=files, max_chars=max_chars or limits.REPLY_CHARACTERS)
    options.exit_if_json({BRIEF: brief})
    output.line(brief.rstrip("\n"))
