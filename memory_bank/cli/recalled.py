"""The recalled command."""

from datetime import datetime

import click

from memory_bank.cli import output
from memory_bank.cli.options import Options, limit_option, pass_options, shared_options
from memory_bank.memory.brief.masking import MaskedBank
from memory_bank.memory.entries.catalog import Catalog, short_label
from memory_bank.memory.own_documents import find_own_document
from memory_bank.memory.recall import log

_LONGEST_LABEL = 100


@click.command()
@limit_option("How many notes.")
@shared_options
@pass_options
def recalled(options: Options, limit: int) -> None:
    """Show which notes hooks gave an assistant, and why."""
    scope = options.open_scope()
    bank = scope.bank
    records = log.read(bank.folder)[::-1][:limit]
    options.exit_if_json({"recalled": [_describe(record) for record in records]})
    if not records:
        output.note("Nothing has been recalled here. `memory-bank setup` turns the hooks on.")
    banks = filter(None, (bank, scope.workspaces.global_bank()))
    catalogs = [Catalog(MaskedBank(each.refresh().documents).documents) for each in banks]
    for record in records:
        cause = f"on {record.file}" if record.file else "on a prompt"
        if record.matched:
            cause += f", by {', '.join(record.matched)}"
        output.line(f"{_get_time(record):%Y-%m-%d %H:%M}  {record.client}  {cause}")
        entries = [entry for catalog in catalogs for entry in catalog.with_id(record.id)]
        if not entries and (found := find_own_document(scope, record.id)):
            entries = [found[1]]
        label = short_label(entries[0], _LONGEST_LABEL) if entries else "(no longer in the bank)"
        output.line(f"  {record.id}  {label}")


def _describe(record: log.Record) -> dict[str, object]:
    return record._asdict() | {"time": _get_time(record).isoformat()}


def _get_time(record: log.Record) -> datetime:
    return datetime.fromtimestamp(record.time).astimezone()
