"""The tasks command."""

import click

from memory_bank.cli import completion, listing, output
from memory_bank.cli.options import (
    Options,
    pass_options,
    shared_options,
)
from memory_bank.errors import clip
from memory_bank.markdown.entry import OPEN_STATUSES, TASK_STATUSES
from memory_bank.memory.criteria import Criteria
from memory_bank.memory.operations.search import Hit, search
from memory_bank.memory.operations.update import update
from memory_bank.tools import search as search_tool
from memory_bank.tools import update as update_tool
from memory_bank.tools.tool import Call

_MOST_URGENT_FIRST = ("doing", "blocked", "todo")
_LONGEST_TASK = 200


class _Status(click.Choice[str]):
    """Lists the usual statuses in the help, and leaves it to the search to read any other word."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return value


@click.command()
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=_Status(("open", *TASK_STATUSES)),
    help="Default: open.",
)
@click.option("--all", "show_all", is_flag=True, help="Finished, dropped and outdated ones too.")
@click.option(
    "-t", "--tag", "tags", multiple=True, help="A tag that they must have. May be repeated."
)
@click.option(
    "--done",
    shell_complete=completion.ids_where(lambda entry: entry.is_open),
    multiple=True,
    metavar="ID",
    help="Finish this task instead of listing. May be repeated.",
)
@shared_options
@pass_options
def tasks(
    options: Options,
    statuses: tuple[str, ...],
    show_all: bool,
    tags: tuple[str, ...],
    done: tuple[str, ...],
) -> None:
    """List the open tasks and plans, or finish some."""
    if done:
        _finish_tasks(options, done)
        return
    is_filtered = bool(statuses or show_all or tags)
    if not statuses and not show_all:
        statuses = ("open",)
    criteria = Criteria(kind=("task", "plan"), status=statuses, tags=tags)
    results = search(options.open_scope(may_be_all=True), "", criteria, limit=None)
    output.warnings(results.warnings)
    hits = [hit for hit in results if show_all or not _only_reads_as_open(hit)]
    hits.sort(key=_most_urgent_first)
    options.exit_if_json({"results": [search_tool.describe_hit(hit) for hit in hits]})
    if hits:
        output.table(["Id", "Kind", "Status", "Where", "Text"], [_format_row(hit) for hit in hits])
    else:
        output.note("No task matches." if is_filtered else "No task is open.")


def _finish_tasks(options: Options, ids: tuple[str, ...]) -> None:
    scope = options.open_scope()
    updated = update(scope, ",".join(ids), status="done")
    options.exit_if_json(update_tool.to_reply(Call(scope), updated))
    output.line(f"Done: {', '.join(updated.ids)}")
    if updated.write_id:
        output.caption(f"Undo: {options.spell_undo(updated.write_id)}")


def _only_reads_as_open(task: Hit) -> bool:
    return task.outdated and task.status in OPEN_STATUSES


def _most_urgent_first(task: Hit) -> tuple[int, str, int]:
    rank = len(_MOST_URGENT_FIRST)
    if task.status in _MOST_URGENT_FIRST:
        rank = _MOST_URGENT_FIRST.index(task.status)
    return rank, task.file, task.line


def _format_row(task: Hit) -> list[str]:
    text = clip(listing.first_line(task), _LONGEST_TASK)
    return [task.id, task.kind, task.status, f"{task.file}:{task.line}", text]
