"""The handoff command."""

import json

import click

from memory_bank.cli import completion, tend
from memory_bank.cli.options import (
    Options,
    agent_option,
    pass_options,
    shared_options,
    text_or_stdin,
)
from memory_bank.markdown.entry import OUTCOMES
from memory_bank.memory.operations import session
from memory_bank.memory.operations.tend import Done, name_one

_MOST_NAMED = 5


@click.command()
@click.argument("summary")
@click.option(
    "--next",
    "steps",
    multiple=True,
    metavar="STEP",
    help="What to do next, which becomes a task. May be repeated.",
)
@click.option(
    "--outcome",
    default="",
    shell_complete=completion.one_of(*OUTCOMES),
    help="succeeded, partial or failed.",
)
@agent_option
@shared_options
@pass_options
def handoff(options: Options, summary: str, steps: tuple[str, ...], outcome: str) -> None:
    """Say where the work stands, for the next brief.

    SUMMARY may be - for standard input.
    """
    summary = text_or_stdin(summary)
    if not summary.strip():
        raise click.UsageError("SUMMARY is empty. Say in a sentence or two what was done.")
    next_steps = json.dumps(steps) if any(map(str.strip, steps)) else ""
    ended = session.end(
        options.open_scope(), summary=summary, next_steps=next_steps, outcome=outcome
    )
    remarks = []
    if ended.tasks:
        remarks.append(f"Next steps, now open tasks: {', '.join(ended.tasks)}")
    for task in ended.still_open[:_MOST_NAMED]:
        remarks.append(f"Still open from an earlier handoff: {task.id} {name_one(task)}")
    ids = [ended.id, *ended.tasks]
    message = f"Saved the handoff to {ended.file}. Id: {ended.id}"
    tend.report(options, Done(message, ended.write_id, ids, remarks))
