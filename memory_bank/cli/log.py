"""The log command."""

import click

from memory_bank import limits
from memory_bank.cli import completion, listing, output
from memory_bank.cli.options import Options, limit_option, pass_options, shared_options
from memory_bank.memory.operations.history import read_log
from memory_bank.tools import describe
from memory_bank.tools.replies import unless_empty


@click.command()
@click.argument("id", default="", shell_complete=completion.ids)
@click.option("--since", default="", metavar="WHEN", help="A date, or an age such as 7d.")
@limit_option("How many changes.")
@shared_options
@pass_options
def log(options: Options, id: str, since: str, limit: int) -> None:
    """Show who added, changed or removed entries.

    With ID, show one entry or file, even a deleted one.
    """
    history = read_log(options.open_scope(), id, since=since, limit=limit)
    events = [describe.event(event, limits.FILE) for event in history.events]
    extras = unless_empty(more=history.has_more, warnings=history.warnings)
    options.exit_if_json({"history": events} | extras)
    previous = None
    for event in history.events:
        if previous and event.commit != previous.commit:
            output.line("")
        if not previous or event.commit != previous.commit:
            listing.print_commit(event)
        listing.print_change(event, with_texts=history.is_of_one_entry)
        previous = event
    if not history.events:
        output.note("No entry has changed.")
    elif history.has_more:
        output.note("There are more: raise --limit to see them.")
    output.warnings(history.warnings)
