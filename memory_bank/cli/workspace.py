"""The workspace command: names for the banks of other projects."""

import click

from memory_bank.cli import output
from memory_bank.cli.groups import Group
from memory_bank.cli.options import Options, pass_options, shared_options
from memory_bank.storage import locate, registry
from memory_bank.storage.locate import Launch
from memory_bank.storage.registry import Registered
from memory_bank.tools import describe


@click.group(cls=Group)
def workspace() -> None:
    """Name projects, so that any call can reach them and a search of all covers them."""


@workspace.command()
@click.argument("name")
@click.argument(
    "path", required=False, type=click.Path(exists=True, file_okay=False, resolve_path=True)
)
@shared_options
@pass_options
def add(options: Options, name: str, path: str | None) -> None:
    """Register the project at PATH, or else this one, as NAME."""
    launch = Launch.of_this_process(options.bank, path or options.workspace)
    location = locate.default_bank(launch)
    registry.add(name, Registered(location.project, location.folder if launch.bank else None))
    options.exit_if_json({"status": "success", "name": name, "path": str(location.folder)})
    output.line(f"{name} is {location.folder}")


@workspace.command("list")
@shared_options
@pass_options
def list_all(options: Options) -> None:
    """Show each name and its bank."""
    workspaces = locate.list_known_workspaces()
    options.exit_if_json({"workspaces": [describe.workspace(known) for known in workspaces]})
    rows = [[known.name, known.folder, "" if known.exists else "no bank"] for known in workspaces]
    output.table(["Name", "Bank", ""], rows)


@workspace.command()
@click.argument("name")
@shared_options
@pass_options
def remove(options: Options, name: str) -> None:
    """Forget NAME. Its files stay."""
    registry.remove(name)
    options.exit_if_json({"status": "success", "name": name})
    output.line(f"Forgot {name}. Its files were not touched.")
