"""The review command."""

import sys
from dataclasses import asdict, replace

import click

from memory_bank.cli import completion, output, tend
from memory_bank.cli.asking import ask_about, explain
from memory_bank.cli.options import Options, agent_option, pass_options, shared_options
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.operations import queue
from memory_bank.memory.operations.queue import Item
from memory_bank.memory.operations.tend import act
from memory_bank.storage import credentials

_LONGEST_TEXT = 200


@click.command()
@click.option("--list", "only_list", is_flag=True, help="List the items, also on a terminal.")
@click.option(
    "--confirm",
    multiple=True,
    metavar="ID",
    shell_complete=completion.ids,
    help="Say that this entry is still true, instead of asking. May be repeated.",
)
@agent_option
@shared_options
@pass_options
def review(options: Options, only_list: bool, confirm: tuple[str, ...]) -> None:
    """Settle what is doubted, old or damaged, with one key each.

    It asks about one item at a time, and lists them instead if it is piped.
    """
    scope = options.open_scope()
    if confirm:
        tend.report(options, act(scope, confirm, "confirm"))
        return
    items = queue.list_items(scope)
    if options.json:
        output.json({"items": [asdict(_without_secrets(item)) for item in items]})
    elif not items:
        output.note("Nothing needs a review.")
    elif only_list or not (sys.stdin.isatty() and sys.stdout.isatty()):
        output.table(["Id", "Reason", "Where", "Text", "Why"], [_format_row(it) for it in items])
    else:
        ask_about(options, scope, items)


def _without_secrets(item: Item) -> Item:
    """Mask an item's text, since a list may end up in a log."""
    return replace(item, title=credentials.mask(item.title), content=credentials.mask(item.content))


def _format_row(item: Item) -> list[str]:
    place = f"{item.file}:{item.line}" if item.file else ""
    return [item.id, item.reason, place, short_label(item, _LONGEST_TEXT), explain(item)]
