"""The commands that work on a bank's files: read and append."""

import click

from memory_bank.cli import completion, output
from memory_bank.cli.options import (
    Options,
    agent_option,
    offset_option,
    pass_options,
    request_id_option,
    shared_options,
    text_or_stdin,
)
from memory_bank.memory.operations import append as appending
from memory_bank.memory.operations import read as reading
from memory_bank.tools import append as append_tool
from memory_bank.tools import fitting
from memory_bank.tools import read as read_tool
from memory_bank.tools.tool import Call

_section_option = click.option(
    "-s", "--section", default="", metavar="HEADING", help='A heading, or "Parent > Child".'
)


@click.command()
@click.argument("file", shell_complete=completion.bank_files)
@_section_option
@click.option("--outline", is_flag=True, help="List the headings instead.")
@offset_option
@shared_options
@pass_options
def read(options: Options, file: str, section: str, outline: bool, offset: int) -> None:
    """Print a file, or one section of it."""
    scope = options.open_scope()
    if outline:
        headings = reading.read_outline(scope, file, section=section)
        options.exit_if_json(read_tool.outline_to_reply(Call(scope), headings, offset))
        rows = [
            [item.line, item.length, f"{'#' * item.level} {item.title}"]
            for item in headings.items[offset:]
        ]
        output.table(["Line", "Characters", "Heading"], rows)
        return
    text = reading.read(scope, file, section=section)
    if options.json:
        output.json(read_tool.to_reply(Call(scope), text, offset))
        return
    fitting.check_offset(offset, len(text.content))
    output.exact(text.content[offset:])
    output.warnings(text.warnings)


@click.command()
@click.argument("file", shell_complete=completion.bank_files)
@click.argument("text")
@_section_option
@request_id_option
@agent_option
@shared_options
@pass_options
def append(options: Options, file: str, text: str, section: str, request_id: str) -> None:
    """Add a stamped entry. TEXT may be - for standard input."""
    appended = appending.append(
        options.open_scope(), file, text_or_stdin(text), section=section, request_id=request_id
    )
    options.exit_if_json(append_tool.to_reply(appended))
    prefix = "Already done. " if appended.replayed else ""
    output.line(f"{prefix}{appended.summary} Id: {appended.id}")
