"""The commands that find entries: search and show."""

from typing import Any

import click

from memory_bank import limits
from memory_bank.cli import completion, listing, output
from memory_bank.cli.options import Options, offset_option, pass_options, shared_options
from memory_bank.memory.criteria import Criteria
from memory_bank.memory.operations import search as searching
from memory_bank.memory.operations.get import get
from memory_bank.search.recall import MODES
from memory_bank.tools import get as get_tool
from memory_bank.tools import search as search_tool
from memory_bank.tools.tool import Call


@click.command()
@click.argument("words", nargs=-1)
@click.option(
    "-m",
    "--mode",
    type=click.Choice(MODES),
    help="Default: hybrid with the model, otherwise keyword.",
)
@click.option(
    "-c",
    "--collection",
    default="",
    metavar="NAME",
    help="Only this collection, all of them, or none.",
)
@click.option(
    "-k",
    "--kind",
    multiple=True,
    shell_complete=completion.kinds,
    help="Such as decision or task. May be repeated.",
)
@click.option(
    "--status",
    multiple=True,
    shell_complete=completion.statuses,
    help="Such as open or done. May be repeated.",
)
@click.option(
    "-t", "--tag", "tags", multiple=True, help="A tag that hits must have. May be repeated."
)
@click.option(
    "-f",
    "--file",
    default="",
    shell_complete=completion.bank_files,
    metavar="NAME",
    help="Only this file or folder.",
)
@click.option("--relation", default="", help="Only entries with a link of this relation.")
@click.option("--since", default="", metavar="WHEN", help="A date, or an age such as 7d.")
@click.option("--key", default="", help="Only entries with this key.")
@click.option("--agent", default="", metavar="NAME", help="Only entries by this agent.")
@click.option("--session", default="", metavar="ID", help="Only entries of this work session.")
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(1),
    metavar="N",
    default=searching.DEFAULT_LIMIT,
    show_default=True,
    help="How many hits.",
)
@offset_option
@shared_options
@pass_options
def search(
    options: Options,
    /,
    words: tuple[str, ...],
    mode: str | None,
    collection: str,
    agent: str,
    limit: int,
    offset: int,
    **conditions: Any,
) -> None:
    """Find entries; with no words, the newest."""
    scope = options.open_scope(may_be_all=True)
    if not scope.is_all:
        click.get_current_context().with_resource(scope.bank.for_one_command())
    results = searching.search(
        scope,
        " ".join(words),
        Criteria(agent=agent or options.agent, **conditions),
        mode=mode or "",
        collection=collection,
        limit=offset + limit,
    )
    if options.json:
        output.json(search_tool.to_reply(Call(scope), results, offset))
        return
    output.warnings(results.warnings)
    for typed, meant in results.corrected.items():
        output.warning(f'Nothing has "{typed}", so this also searched for "{meant}".')
    hits = results[offset:]
    for position, hit in enumerate(hits):
        if position > 0:
            output.line("")
        listing.print_hit(hit)
    if not hits:
        output.note("No entry matches.")
    elif results.has_more:
        output.note("\nThere are more: raise --limit to see them.")


@click.command()
@click.argument("id", shell_complete=completion.ids)
@click.option(
    "--depth",
    type=click.IntRange(1, limits.LINK_DEPTH),
    default=1,
    metavar="N",
    help="Follow links this far. Default: 1.",
)
@click.option("--relation", default="", help="Follow only links of this relation.")
@click.option(
    "-c",
    "--collection",
    default="",
    metavar="NAME",
    help="The collection of a passage, if it is restricted.",
)
@offset_option
@shared_options
@pass_options
def show(
    options: Options, id: str, depth: int, relation: str, collection: str, offset: int
) -> None:
    """Print one entry in full, with its links. ID may also be a title, a key or a path."""
    scope = options.open_scope()
    details = get(scope, id, depth=depth, relation=relation, collection=collection)
    options.exit_if_json(get_tool.to_reply(Call(scope), details, offset))
    listing.print_details(details, offset)
    output.warnings(details.warnings)
