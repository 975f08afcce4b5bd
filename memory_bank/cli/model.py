"""The model command: search by meaning."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import click

from memory_bank.cli import output
from memory_bank.cli.groups import Group
from memory_bank.cli.options import Options, pass_options, shared_options
from memory_bank.memory.operations.embed import embed_all
from memory_bank.search.semantic import download as downloading
from memory_bank.search.semantic import encoder, models
from memory_bank.search.semantic.models import Unavailable
from memory_bank.storage import user
from memory_bank.tools.replies import success, unless_empty


@click.group(cls=Group)
def model() -> None:
    """Search by meaning, with a model that runs on this machine."""


@model.command()
@click.argument("name", required=False)
@click.option(
    "--to",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="Only save it here.",
)
@shared_options
@pass_options
def download(options: Options, name: str | None, to: Path | None) -> None:
    """Fetch the model from Hugging Face. A NAME is recorded in your settings as the one to use."""

    def record_name(settings: MutableMapping[str, Any]) -> None:
        settings.setdefault("semantic", {})["model"] = name

    configured = models.configured_name()
    is_turned_off = configured.lower() == models.OFF
    if is_turned_off or not configured:
        configured = models.DEFAULT
    wanted = models.parse_choice(name or configured)
    if to and wanted.is_hosted:
        wanted = wanted._replace(folder=to)
    _, is_new = downloading.download(wanted)
    if name and not to:
        user.edit(record_name)

    options.exit_if_json(success(model=wanted.name, path=str(wanted.folder), downloaded=is_new))
    output.line(f"{wanted.name} is {'now' if is_new else 'already'} in {wanted.folder}")
    if to:
        return
    if is_turned_off and not name:
        output.warning(f"Search by meaning is turned off in {user.settings_file()}.")
    else:
        output.line(
            "A server embeds its bank in the background. "
            "To do that now, run: memory-bank model embed"
        )


@model.command()
@shared_options
@pass_options
def status(options: Options) -> None:
    """Say which model is in use, or why none is."""
    try:
        chosen = models.find_configured()
        encoder.load(chosen)
    except Unavailable as reason:
        options.exit_if_json({"ready": False, "reason": str(reason)})
        output.line(f"Search goes by keywords. {reason}")
        return
    folder = chosen.tokenizer.parent
    options.exit_if_json({"ready": True, "model": chosen.name, "path": str(folder)})
    output.line(f"Search uses {chosen.name}, in {folder}")


@model.command()
@click.option(
    "-c", "--collection", default="", metavar="NAME", help="Only this one, which may be restricted."
)
@shared_options
@pass_options
def embed(options: Options, collection: str) -> None:
    """Embed the bank and its collections now. It can be stopped, and goes on from there."""
    with output.progress("Embedding") as progress:
        done = embed_all(options.open_scope(progress), collection)
    options.exit_if_json(success(entries=done.entry_count) | unless_empty(warnings=done.warnings))
    output.warnings(done.warnings)
    output.line(f"All {done.entry_count:,} entries are embedded.")
