"""The collection command: folders of documents to search beside the notes."""

from pathlib import Path

import click

from memory_bank.cli import output
from memory_bank.cli.groups import Group
from memory_bank.cli.options import UNLIMITED, Options, pass_options, shared_options
from memory_bank.memory.operations import scan as scanning
from memory_bank.memory.operations.scan import CollectionStatus, ScannedCollection, list_collections
from memory_bank.sources.documents import register
from memory_bank.storage import locate
from memory_bank.tools import scan as scan_tool
from memory_bank.tools.replies import success
from memory_bank.tools.tool import Call


@click.group(cls=Group)
def collection() -> None:
    """Search folders of documents beside the notes."""


@collection.command()
@click.argument("name")
@click.argument(
    "path", type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
)
@click.option(
    "--restricted/--no-restricted",
    default=None,
    help="Search it only when it is named, or lift that.",
)
@click.option(
    "-e",
    "--extensions",
    multiple=True,
    metavar="LIST",
    help="Only these, such as md,pdf. Default: all.",
)
@shared_options
@pass_options
def add(
    options: Options, name: str, path: Path, restricted: bool | None, extensions: tuple[str, ...]
) -> None:
    """Register the folder at PATH as NAME, and scan it. Repeat it to change the options."""
    location = locate.default_bank(options.workspaces.launch)
    register.by_user(location, name, path, restricted, extensions)
    _scan(options, name)


@collection.command("list")
@shared_options
@pass_options
def list_all(options: Options) -> None:
    """Show each collection, with how much of it has been read."""
    statuses = list_collections(options.open_scope())
    described = [scan_tool.describe_collection(status) for status in statuses]
    options.exit_if_json({"collections": described})
    if statuses:
        headings = ["Name", "Documents", "Passages", "Skipped", "Waiting", "", "Folder"]
        output.table(headings, [_format_row(status) for status in statuses])
    else:
        output.note("No collection. Add one with: memory-bank collection add NAME PATH")


@collection.command()
@click.argument("name", default="")
@shared_options
@pass_options
def scan(options: Options, name: str) -> None:
    """Read what has changed in NAME, or in every collection that is not restricted."""
    _scan(options, name)


@collection.command()
@click.argument("name")
@shared_options
@pass_options
def remove(options: Options, name: str) -> None:
    """Forget NAME and what was read from it. Its files stay."""
    removed = register.remove(locate.default_bank(options.workspaces.launch), name)
    options.exit_if_json(success(name=name))
    output.line(f"Forgot {name}. Its files were not touched.")
    if removed.restricted:
        output.warning(f"{removed.path} is no longer left out of other collections.")


def _scan(options: Options, name: str) -> None:
    with output.progress("Reading") as progress:
        scope = options.open_scope(progress)
        done = scanning.scan(scope, name)
    options.exit_if_json(scan_tool.to_reply(Call(scope, UNLIMITED), done))
    for problem in done.problems:
        output.warning(f"{problem.collection}: {problem.file}: {problem.message} {problem.remedy}")
    for scanned in done.collections:
        output.line(_summarise(scanned))
    if not done.collections:
        output.note("No collection to scan. A restricted one must be named.")


def _summarise(scanned: ScannedCollection) -> str:
    status = scanned.status
    name = f"{status.name} (restricted)" if status.restricted else status.name
    return (
        f"{name}: {output.count(status.documents, 'document')}, "
        f"{output.count(status.passages, 'passage')} "
        f"({scanned.read} read, {scanned.unchanged} unchanged, {scanned.removed} removed, "
        f"{status.skipped} skipped)"
    )


def _format_row(status: CollectionStatus) -> list[object]:
    counts = [status.documents, status.passages, status.skipped, status.waiting]
    return [status.name, *counts, "restricted" if status.restricted else "", status.path]
