"""The call command: any tool from a shell."""

import json

import click

from memory_bank.cli import output
from memory_bank.cli.options import (
    Options,
    agent_option,
    pass_assistants_options,
    shared_options,
    text_or_stdin,
)
from memory_bank.tools import dispatch
from memory_bank.tools.replies import BRIEF


@click.command()
@click.argument("tool")
@click.argument("arguments", metavar="[JSON]", default="{}")
@agent_option
@shared_options
@pass_assistants_options
def call(options: Options, tool: str, arguments: str) -> None:
    """Call any tool and print its reply. JSON may be - for standard input."""
    try:
        given = json.loads(text_or_stdin(arguments))
    except (ValueError, RecursionError) as error:
        raise click.UsageError(f"The arguments are not valid JSON: {error}.") from error
    if not isinstance(given, dict):
        message = 'The arguments must be a JSON object, such as {"query": "postgres"}.'
        raise click.UsageError(message)
    reply = dispatch.call_tool(options.workspaces, tool, given, caller=options.caller)
    if BRIEF in reply and not options.json:
        output.exact(reply[BRIEF])
        return
    output.json(reply)
    if dispatch.is_error(reply):
        raise SystemExit(1)
