"""The save command."""

from typing import Any

import click

from memory_bank.cli import completion, output
from memory_bank.cli.options import (
    Options,
    agent_option,
    pass_options,
    request_id_option,
    shared_options,
    text_or_stdin,
)
from memory_bank.memory.entries.catalog import mark_if_private, short_label
from memory_bank.memory.operations import save as saving
from memory_bank.tools import save as save_tool
from memory_bank.tools.tool import Call


@click.command()
@click.argument("kind", shell_complete=completion.kinds)
@click.argument("text")
@click.option("--title", default="", help="A short name.")
@click.option(
    "--key",
    default="",
    help="Replace the convention, pattern or focus with this key. For an annotation: path::symbol.",
)
@click.option("-t", "--tag", "tags", multiple=True, help="A word to filter by. May be repeated.")
@click.option(
    "--path",
    "paths",
    multiple=True,
    metavar="GLOB",
    help="The files that a rule applies to, as in .gitignore. May be repeated.",
)
@click.option(
    "--status", default="", shell_complete=completion.statuses, help="Such as doing or done."
)
@click.option("--confidence", default="", help="high, medium or low.")
@click.option("--pinned", is_flag=True, help="Have it in every brief.")
@click.option("--private", is_flag=True, help="Keep it for yourself, out of git.")
@click.option(
    "-l",
    "--link",
    "links",
    multiple=True,
    metavar="RELATION:TARGET",
    help="As in part_of:ID. May be repeated.",
)
@click.option(
    "--supersedes",
    default="",
    shell_complete=completion.ids,
    metavar="ID",
    help="The entry that this one replaces.",
)
@click.option("--session", default="", metavar="ID", help="The work session that it belongs to.")
@request_id_option
@agent_option
@shared_options
@pass_options
def save(options: Options, /, kind: str, text: str, **others: Any) -> None:
    """Save a decision, task, convention or other KIND of entry.

    TEXT may be - for standard input.
    """
    scope = options.open_scope()
    saved = saving.save(scope, kind, text_or_stdin(text), **others)
    options.exit_if_json(save_tool.to_reply(Call(scope), saved))
    if saved.duplicate or saved.replayed:
        output.line(f"Already in {saved.file}. Id: {saved.id}")
    elif saved.replaced:
        output.line(f"Replaced in {saved.file}. Id: {saved.id}")
    else:
        output.line(f"Saved to {saved.file}. Id: {saved.id}")
    for entry in saved.similar:
        label = short_label(entry, save_tool.SIMILAR_LABEL_LENGTH)
        name = entry.file if entry.collection else entry.id
        output.warning(f"Similar to {name}: {mark_if_private(label, entry.private)}")
    output.warnings(saved.warnings)
