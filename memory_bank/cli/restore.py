"""The restore command. No tool does this: undoing a write is a person's decision."""

from collections import defaultdict
from collections.abc import Iterator

import click

from memory_bank.cli import output
from memory_bank.cli.options import Options, pass_options, shared_options
from memory_bank.errors import BankError, clip
from memory_bank.markdown import front_matter
from memory_bank.memory.operations import restore as restoring
from memory_bank.memory.recovery.losses import Loss
from memory_bank.memory.scope import Scope
from memory_bank.storage import credentials
from memory_bank.storage.trash import Record
from memory_bank.tools.replies import Reply, success

_LINES_IN_PREVIEW = 10
_MOST_ROWS_FOR_A_WRITE = 3
# The key of each column in a row's description, and its heading.
_COLUMNS = {
    "id": "Id",
    "time": "When",
    "file": "File",
    "lines": "Lines",
    "text": "Starts with",
    "reason": "What happened",
}


@click.command()
@click.argument("id", required=False)
@click.option("--show", is_flag=True, help="Print the old text instead of restoring it.")
@click.option(
    "--all", "everywhere", is_flag=True, help="Include the repository's other banks and worktrees."
)
@click.option("--lost", is_flag=True, help="Bring back all that the brief says has vanished.")
@click.option("--dismiss", is_flag=True, help="Stop mentioning those entries, or the one with ID.")
@shared_options
@pass_options
def restore(
    options: Options, id: str | None, show: bool, everywhere: bool, lost: bool, dismiss: bool
) -> None:
    """List what was removed or lost, undo the write with this ID, or bring back that entry."""
    if show and not id:
        raise click.UsageError("--show needs an ID.")
    if show + lost + dismiss > 1 or (lost and id):
        raise click.UsageError("Give only one of --show, --lost and --dismiss. --lost takes no ID.")
    if everywhere and (lost or dismiss):
        raise click.UsageError(
            "--all does not go with --lost or --dismiss. Give it an ID, or none."
        )
    scope = options.open_scope()
    if dismiss:
        _dismiss(options, scope, id)
    elif lost:
        _bring_back(options, scope, restoring.list_losses(scope, only_recent=True), False)
    elif not id:
        _list_all(options, scope, everywhere)
    elif loss := restoring.find_loss(scope, id, whole_repository=everywhere):
        if show:
            _show(options, _describe_loss(loss), "\n".join([*loss.lines, ""]))
        else:
            _bring_back(options, scope, [loss], everywhere)
    elif show:
        record = _find_main_record(scope, id, everywhere)
        _show(options, _describe_record(record), record.before)
    else:
        _undo(options, scope, id, everywhere)


def _find_main_record(scope: Scope, id: str, everywhere: bool) -> Record:
    """Return, of the records of one write, that of the file which lost the most."""
    records = restoring.find_records(scope, id, whole_repository=everywhere)
    return max(records, key=lambda record: len(record.change.lost_lines))


def _undo(options: Options, scope: Scope, id: str, everywhere: bool) -> None:
    file = ""
    if not restoring.is_decision(scope, id) and not restoring.is_dismissal(scope, id):
        file = _find_main_record(scope, id, everywhere).file
    message = " ".join(restoring.take_back(scope, id, whole_repository=everywhere).remarks)
    options.exit_if_json(success(file=file, message=message))
    output.line(message)


def _bring_back(options: Options, scope: Scope, losses: list[Loss], everywhere: bool) -> None:
    remarks = ["Nothing has vanished lately."]
    if losses:
        remarks = restoring.bring_back(scope, losses, whole_repository=everywhere).remarks
    file = losses[0].latest.file if losses else ""
    options.exit_if_json(success(file=file, message=" ".join(remarks)))
    output.line("\n".join(remarks))


def _dismiss(options: Options, scope: Scope, id: str | None) -> None:
    losses = restoring.list_losses(scope, only_recent=not id)
    if id:
        losses = [loss for loss in losses if loss.id == id]
        if not losses:
            raise BankError("not_found", f'No entry with the id "{clip(id)}" has vanished.')
    if losses:
        restoring.dismiss(scope, losses)
    options.exit_if_json(success(dismissed=[loss.id for loss in losses]))
    output.line(f"Dismissed: {len(losses)}. `memory-bank restore ID` still brings one back.")


def _show(options: Options, description: Reply, text: str) -> None:
    options.exit_if_json(description | {"content": text})
    output.exact(text)


def _list_all(options: Options, scope: Scope, everywhere: bool) -> None:
    trash = scope.bank.trash
    for path in trash.unreadable():
        output.warning(f"{path} is damaged or belongs to another user.")
    for path in trash.list_kept_bytes():
        output.note(f"{path} is a copy of a file that was not UTF-8, or could not be merged.")
    losses = restoring.list_losses(scope, whole_repository=everywhere)
    rows = [_describe_loss(loss) for loss in reversed(losses)]
    rows += [_describe_record(record) for record in trash.records(whole_repository=everywhere)]
    options.exit_if_json({"trash": rows})
    if rows:
        cells = [[row[key] for key in _COLUMNS] for row in _fold(rows)]
        output.table(list(_COLUMNS.values()), cells)
    elif everywhere:
        output.note("The trash is empty.")
    else:
        output.note(
            "The trash is empty. With --all, a renamed bank's or removed worktree's is listed too."
        )


def _fold(rows: list[Reply]) -> Iterator[Reply]:
    """Give a write that changed many files one row, since one id undoes it all."""
    by_id = defaultdict(list)
    for row in rows:
        by_id[row["id"]].append(row)
    for group in by_id.values():
        if len(group) <= _MOST_ROWS_FOR_A_WRITE:
            yield from group
        else:
            lines = sum(row["lines"] for row in group)
            yield group[0] | {"file": f"{len(group):,} files", "lines": lines}


def _describe_record(record: Record) -> Reply:
    lines = record.change.lost_lines
    # A page is known by its words, and not by its front matter.
    front = set(front_matter.read(record.before).text.splitlines())
    words_first = sorted(lines, key=lambda line: line in front)
    return _describe(record.id, record, record.reason, words_first)


def _describe_loss(loss: Loss) -> Reply:
    reason = "vanished" if loss.is_vanished else f"lost its new {' and '.join(loss.reverted)}"
    return _describe(loss.id, loss.record, reason, loss.lines) | {"lost": True}


def _describe(id: str, record: Record, reason: str, lines: list[str]) -> Reply:
    to_the_second = record.time[: len("2026-03-02T09:00:00")]
    return {
        "id": id,
        "time": f"{to_the_second}Z",
        "file": record.file,
        "reason": reason,
        "lines": len(lines),
        "text": clip(credentials.mask("\n".join(lines[:_LINES_IN_PREVIEW])).replace("\n", " ")),
    }
