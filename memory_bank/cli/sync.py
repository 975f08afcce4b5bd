"""The sync command."""

from pathlib import Path

import click

from memory_bank.cli import listing, output
from memory_bank.cli.groups import Group
from memory_bank.cli.options import (
    Options,
    offset_option,
    pass_options,
    prefer_option,
    shared_options,
)
from memory_bank.errors import BankError
from memory_bank.git import remote
from memory_bank.git.incoming import Disputed
from memory_bank.git.merge.conflicts import Choice
from memory_bank.memory.operations.sync import Exchange, check_status, exchange, list_changes
from memory_bank.memory.results import EntryChange
from memory_bank.tools import sync as sync_tool
from memory_bank.tools.replies import success
from memory_bank.tools.tool import Call


@click.group(cls=Group, invoke_without_command=True)
@prefer_option
@shared_options
@click.pass_context
def sync(context: click.Context, prefer: Choice | None) -> None:
    """Sync a bank that is a repository of its own. With no COMMAND: pull, then push."""
    if not context.invoked_subcommand:
        context.invoke(push, prefer=prefer)
    elif prefer:
        raise click.UsageError("Put --prefer after pull or push.")


@sync.command()
@click.argument("url")
@shared_options
@pass_options
def init(options: Options, url: str) -> None:
    """Make the bank a repository of its own, which syncs with the one at URL."""
    sentences = remote.opt_in(options.workspaces.bank().folder, url, Path.cwd())
    options.exit_if_json(success(messages=sentences))
    for sentence in sentences:
        output.line(sentence)
    output.line("Nothing has been sent yet: `memory-bank sync` pulls and pushes.")


@sync.command()
@shared_options
@pass_options
def status(options: Options) -> None:
    """Say what is unsent, behind or in conflict."""
    scope = options.open_scope()
    state = check_status(scope)
    options.exit_if_json(sync_tool.status_to_reply(Call(scope), state))
    output.line(state.mode.explanation or f"Syncs with {state.mode.remote}")
    if state.is_in_git:
        output.line(f"Commits unsent: {state.unsent}. Behind: {state.behind}.")
    if state.uncommitted:
        output.line(f"Not committed: {', '.join(state.uncommitted)}")
    if state.private:
        output.line(f"Private, so never sent: {', '.join(state.private)}")
    if state.conflicts:
        output.line(f"In conflict: {', '.join(state.conflicts)}")
    if state.is_merging:
        output.line("A merge or rebase is in progress.")
    output.warnings(state.warnings)


@sync.command()
@click.option(
    "--since",
    default="",
    metavar="WHEN",
    help="A commit, a date, an age such as 7d, or a cursor. Default: HEAD.",
)
@offset_option
@shared_options
@pass_options
def changes(options: Options, since: str, offset: int) -> None:
    """List the entries that were added, changed and deleted."""
    scope = options.open_scope()
    found = list_changes(scope, since)
    options.exit_if_json(sync_tool.changes_to_reply(Call(scope), found, offset))
    for change in found.changes[offset:]:
        listing.print_change(change)
    output.note(f"Cursor: {found.cursor}")
    output.warnings(found.warnings)


@sync.command()
@prefer_option
@shared_options
@pass_options
def pull(options: Options, prefer: Choice | None) -> None:
    """Commit, then merge the remote's changes in by entry."""
    _exchange(options, prefer, push=False)


@sync.command()
@prefer_option
@shared_options
@pass_options
def push(options: Options, prefer: Choice | None) -> None:
    """Pull, then send this bank's changes."""
    _exchange(options, prefer, push=True)


def _exchange(options: Options, prefer: Choice | None, *, push: bool) -> None:
    scope = options.open_scope()
    try:
        done = exchange(scope, push=push, prefer=prefer or "")
    except Disputed as dispute:
        if options.json:
            options.fail(sync_tool.dispute_to_reply(Call(scope), dispute))
        _print_conflicts(dispute)
        advice = (
            f"Sync again with --prefer {dispute.other_choices}. "
            "Or edit this bank to say what theirs does."
        )
        raise BankError("conflict", f"{dispute.summary} {advice}") from dispute
    options.exit_if_json(sync_tool.exchange_to_reply(done))
    if done.mode.name != "own":
        output.line(done.why_nothing_was_done)
    elif push:
        output.line(f"{_describe_pull(done)} {_describe_push(done)}")
    else:
        output.line(_describe_pull(done))


def _print_conflicts(dispute: Disputed) -> None:
    for file, conflict in dispute.conflicts:
        output.line(file)
        output.line(f"  ours:\n{output.indented(conflict.ours or '(deleted)', 4)}")
        output.line(f"  theirs:\n{output.indented(conflict.theirs or '(deleted)', 4)}")


def _describe_pull(done: Exchange) -> str:
    if done.received:
        return f"Received: {_format_counts(done.received)}."
    return "Nothing new."


def _describe_push(done: Exchange) -> str:
    if done.sent:
        return f"Sent: {_format_counts(done.sent)}."
    if done.has_pushed:
        return "Pushed."
    return "Nothing to push."


def _format_counts(changed: list[EntryChange]) -> str:
    counts = sync_tool.count_by_type(changed)
    return ", ".join(f"{count} {change_type}" for change_type, count in counts.items() if count)
