"""The token command: who may call the HTTP server."""

import click

from memory_bank.cli import output
from memory_bank.cli.groups import Group
from memory_bank.cli.options import Options, json_option, pass_options
from memory_bank.server.access import tokens
from memory_bank.server.access.offer import locate_workspace


@click.group(cls=Group)
def token() -> None:
    """Manage the bearer tokens of serve --http."""


@token.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="Refuse every call that would write.")
@click.option(
    "--workspace",
    "workspaces",
    multiple=True,
    metavar="NAME",
    help="Only this name or path. May be repeated.",
)
@json_option
@pass_options
def create(options: Options, name: str, read_only: bool, workspaces: tuple[str, ...]) -> None:
    """Make a token and print it, once. NAME is recorded on its writes."""
    launch = options.workspaces.launch
    banks = [locate_workspace(launch, workspace).folder for workspace in workspaces]
    # These flags can come before the command's name. Ignoring them would give a token for any bank.
    if options.bank or options.workspace:
        banks.append(options.workspaces.bank().folder)
    new_token = tokens.create(name, read_only, banks)
    options.exit_if_json({"status": "success", "name": name, "token": new_token})
    output.line(new_token)
    click.echo("Keep it now: it is not stored, and cannot be shown again.", err=True)


@token.command("list")
@json_option
@pass_options
def list_tokens(options: Options) -> None:
    """Show each token's name and what it may do."""
    records = tokens.load()
    options.exit_if_json({"tokens": [_omit_hash(record) for record in records]})
    if records:
        rows = [_format_row(record) for record in records]
        output.table(["Name", "Access", "Created", "Banks"], rows)
    else:
        click.echo("No token. Make one with: memory-bank token create NAME", err=True)


def _omit_hash(record: tokens.StoredToken) -> dict[str, object]:
    return {key: value for key, value in record.items() if key != "hash"}


def _format_row(record: tokens.StoredToken) -> list[str]:
    access = "read-only" if record["read_only"] else "read-write"
    banks = ", ".join(record["banks"]) or "all"
    return [record["name"], access, record.get("created", ""), banks]


@token.command()
@click.argument("name")
@json_option
@pass_options
def revoke(options: Options, name: str) -> None:
    """End NAME at once, on running servers too."""
    tokens.revoke(name)
    options.exit_if_json({"status": "success", "name": name})
    output.line(f"Revoked {name}.")
