"""The setup command, which connects a client or git."""

import click

from memory_bank.cli import completion, merge_driver
from memory_bank.cli.clients import run
from memory_bank.cli.clients.hook_formats import FEATURES, parse_off
from memory_bank.cli.clients.supported import CLIENTS, Client, find_client
from memory_bank.cli.options import (
    Options,
    chosen_tools,
    pass_options,
    shared_options,
)
from memory_bank.tools import dispatch

_CLIENT_NAMES = ", ".join(CLIENTS)
_FEATURE_NAMES = ", ".join(FEATURES)


@click.command(epilog=f"CLIENT is one of: {_CLIENT_NAMES}, git. zoo is the same as roo.")
@click.argument(
    "words", metavar="CLIENT", nargs=-1, shell_complete=completion.one_of(*CLIENTS, "git")
)
@click.option(
    "--tools",
    metavar="NAMES",
    help="Have the server offer these: everyday, all, core, or names with commas.",
)
@click.option(
    "--off",
    metavar="LIST",
    help=f"Have the hook leave out these, with commas: {_FEATURE_NAMES}. none turns all on.",
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and write nothing.")
@click.option("--remove", is_flag=True, help="Take out what setup added. The bank stays.")
@shared_options
@pass_options
def setup(
    options: Options,
    words: tuple[str, ...],
    tools: str | None,
    off: str | None,
    dry_run: bool,
    remove: bool,
) -> None:
    """Add the server, rules and hooks for the brief and for recall to a client.

    With git, register the merge driver.
    """
    name = " ".join(words)
    if tools is not None:
        if name == "git" or remove:
            raise click.UsageError("--tools goes with setting up a client.")
        chosen_tools(tools)  # Refuses a name that is not a tool's.
    if off is not None and (name == "git" or remove):
        raise click.UsageError("--off goes with setting up a client.")
    if name == "git":
        merge_driver.set_up(options, dry_run, remove)
        return
    client = _require_client(name)
    features = None if off is None else _check_off(client, off)
    launch = options.workspaces.launch
    report = run.set_up(client, launch, tools or "", features, dry_run=dry_run, remove=remove)
    if not options.json:
        run.print_report(report)
    if dispatch.is_error(report):
        options.fail(report)
    options.exit_if_json(report)


def _check_off(client: Client, given: str) -> frozenset[str]:
    if not client.hook:
        raise click.UsageError(f"{client.title} has no hook, so there is nothing to turn off.")
    if given == "none":
        return frozenset()
    names = parse_off(given)
    if not names or not names.issubset(FEATURES):
        raise click.UsageError(f'--off takes none, or any of {_FEATURE_NAMES}; not "{given}".')
    return names


def _require_client(name: str) -> Client:
    if client := find_client(name):
        return client
    problem = f'There is no client "{name}".' if name else "Name a client."
    raise click.UsageError(f"{problem} Choose from: {_CLIENT_NAMES}; or git.")
