"""The init command. On a terminal it goes on to wire up the project, and to show the brief."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import BinaryIO

import click

from memory_bank.cli import merge_driver, output
from memory_bank.cli.options import Options, decode_input, pass_options, shared_options
from memory_bank.errors import BankError, clip
from memory_bank.git import driver
from memory_bank.memory.operations.context import write_brief
from memory_bank.memory.operations.initialize import TEMPLATES, initialize
from memory_bank.memory.own_documents import read_project
from memory_bank.memory.scope import Scope
from memory_bank.sources.documents.project import listing
from memory_bank.storage import git_folders
from memory_bank.tools import dispatch
from memory_bank.tools import initialize as initialize_tool

_LONGEST_LIST = 200


@click.command()
@click.option(
    "--template", type=click.Choice(list(TEMPLATES)), help="The files to create. Default: roo."
)
@click.option("--brief", default="", metavar="TEXT", help="What the project is.")
@click.option(
    "--brief-file",
    type=click.File("rb"),
    help="Take the brief from a file, or - for standard input.",
)
@shared_options
@pass_options
def init(options: Options, template: str | None, brief: str, brief_file: BinaryIO | None) -> None:
    """Create the standard files. Never overwrites.

    On a terminal, also offer to set up git and your assistants, and show the brief.
    """
    if brief and brief_file:
        raise click.UsageError("Give --brief or --brief-file, not both.")
    if brief_file:
        brief = decode_input(brief_file.read(), "The brief")
    scope = options.open_scope(may_be_new=True)
    done = initialize(scope, template=template or "", brief=brief)
    status = 1 if done.is_brief_unsaved else 0
    options.exit_if_json(initialize_tool.to_reply(done), status)
    output.line(f"Memory bank: {done.folder}")
    for remark in done.remarks:
        output.line(remark)
    if sys.stdin.isatty() and sys.stdout.isatty():
        _welcome(options, scope)
    raise SystemExit(status)


def _welcome(options: Options, scope: Scope) -> None:
    if found := list(_describe_findings(scope)):
        output.line("\nFound in the project. These are read where they are, and never changed:")
        for line in found:
            output.line(f"  {line}")
    if listing.find_root(scope.bank.location):
        try:
            _offer_git(options, scope)
            _offer_clients(options, scope)
        except click.Abort:
            output.line("\nSkipped the rest. `memory-bank setup` does it later.")
    output.line("\nThis is the brief that an assistant starts with (`memory-bank context`):\n")
    output.line(write_brief(scope).rstrip("\n"))


def _describe_findings(scope: Scope) -> Iterator[str]:
    from memory_bank.memory.stack import survey  # A script has no use for it.

    documents = read_project(scope)
    if not documents:
        return
    if documents.readme:
        use = "the description" if documents.description else "no description, but it is searched"
        yield f"{documents.readme}: {use}"
    stack = survey.survey(documents.folder)
    if sources := dict.fromkeys(fact.source for fact in (*stack.languages, *stack.test_commands)):
        use = "the stack and how to test" if stack.test_commands else "the stack"
        yield f"{', '.join(sources)}: {use}"
    if documents.records:
        statuses = Counter(record.entry.status for record in documents.records)
        counts = ", ".join(f"{count} {status}" for status, count in statuses.most_common())
        folders = dict.fromkeys(record.folder or "." for record in documents.records)
        yield f"{clip(', '.join(folders), _LONGEST_LIST)}: decision records ({counts})"
    if documents.rules:
        yield f"{clip(', '.join(documents.rules), _LONGEST_LIST)}: rules, which are only searched"
    yield from documents.warnings


def _offer_git(options: Options, scope: Scope) -> None:
    if not git_folders.find(scope.bank.folder):
        return

    def offer() -> None:
        steps = [step.what for step in driver.plan_steps(scope.bank.folder) if step.is_needed]
        if steps:
            output.line(f"\nGit can merge the notes by entry. That changes {' and '.join(steps)}.")
            if click.confirm("Set up git?", default=True):
                merge_driver.set_up(options, dry_run=False, remove=False)

    _carry_on_after("git", offer)


def _offer_clients(options: Options, scope: Scope) -> None:
    # Setup takes time to load, and a script has no use for it.
    from memory_bank.cli.clients import detection, install, run
    from memory_bank.cli.clients.supported import Client

    location = scope.bank.location

    def offer(client: Client, sign: str) -> None:
        plan = install.prepare(client, location, "", None, removing=False).plan
        changes = [change for change in plan.changes.values() if change.action != "unchanged"]
        if not changes:
            output.line(f"\n{client.title} is set up already.")
            return
        inside = [change for change in changes if not change.is_personal]
        outside = [str(change.path) for change in changes if change.is_personal]
        output.line(f"\nFound {client.title} ({sign}).")
        if inside:
            names = sorted(change.path.relative_to(plan.project).as_posix() for change in inside)
            output.line(f"  In the project, setup writes {', '.join(names)}")
        if outside:
            output.line(f"  Outside the project, setup writes {', '.join(sorted(outside))}")
        if click.confirm(f"Set up {client.title}?", default=not outside):
            launch = options.workspaces.launch
            report = run.set_up(client, launch, "", None, dry_run=False, remove=False)
            run.print_report(report)
            if dispatch.is_error(report):
                output.warning(report["message"])

    detected = detection.detect(location.project)
    for client, sign in detected:
        _carry_on_after(client.name, partial(offer, client, sign))
    if not detected:
        output.line("\nNo assistant was detected. `memory-bank setup CLIENT` sets one up.")


def _carry_on_after(name: str, offer: Callable[[], None]) -> None:
    """Make an offer. A failure is a warning, since the bank is made and others may follow."""
    try:
        offer()
    except (BankError, OSError) as error:
        output.warning(f"{error} Then run: memory-bank setup {name}")
