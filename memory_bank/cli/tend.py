"""The commands that correct entries: edit, pin, archive and delete."""

import click

from memory_bank.cli import completion, editor, output
from memory_bank.cli.options import Options, pass_options, shared_options, text_or_stdin
from memory_bank.errors import BankError
from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries.catalog import is_file
from memory_bank.memory.entries.updating import version_of
from memory_bank.memory.operations import tend
from memory_bank.memory.operations.tend import Done
from memory_bank.tools.replies import success

_ids_argument = click.argument(
    "ids", metavar="ID...", nargs=-1, required=True, shell_complete=completion.ids
)


@click.command()
@click.argument("id", shell_complete=completion.ids)
@click.argument("text", required=False)
@click.option("--title", help='A new title, or "" for none.')
@click.option(
    "--status", default="", shell_complete=completion.statuses, help="Such as doing or done."
)
@click.option("-t", "--tag", "tags", multiple=True, help="Add this tag. May be repeated.")
@click.option("--untag", multiple=True, metavar="TAG", help="Remove this tag. May be repeated.")
@shared_options
@pass_options
def edit(
    options: Options,
    id: str,
    text: str | None,
    title: str | None,
    status: str,
    tags: tuple[str, ...],
    untag: tuple[str, ...],
) -> None:
    """Correct an entry's text, title, status or tags.

    TEXT may be - for standard input. With no TEXT and no option, $VISUAL or $EDITOR opens.
    """
    scope = options.open_scope()
    entry = tend.find_one(scope, id)

    def save(entry: Entry, content: str | None) -> Done:
        return tend.edit(
            scope,
            entry.id,
            content=content,
            title=title,
            tags=tend.change_tags(scope, entry, tags, untag) if tags or untag else None,
            status=status,
            expected_version=version_of(entry),
        )

    if text is not None:
        done = save(entry, text_or_stdin(text))
    elif title is not None or status or tags or untag:
        done = save(entry, None)
    elif is_file(entry):
        message = f"That is a whole file. Name an entry, or open {scope.bank.folder / entry.file}."
        raise BankError("invalid_argument", message)
    else:
        done = editor.rewrite_entry(scope, entry, save)
    report(options, done)


@click.command()
@_ids_argument
@click.option("--unpin", is_flag=True, help="Take the pin off instead.")
@shared_options
@pass_options
def pin(options: Options, ids: tuple[str, ...], unpin: bool) -> None:
    """Have entries in every brief."""
    report(options, tend.act(options.open_scope(), ids, "unpin" if unpin else "pin"))


@click.command()
@_ids_argument
@click.option("--unarchive", is_flag=True, help="Bring them back as they were instead.")
@shared_options
@pass_options
def archive(options: Options, ids: tuple[str, ...], unarchive: bool) -> None:
    """Take entries out of the brief, and keep them.

    ID may also be a file's name, or FILE#SECTION for the entries of that section.
    """
    report(options, tend.act(options.open_scope(), ids, "unarchive" if unarchive else "archive"))


@click.command()
@_ids_argument
@shared_options
@pass_options
def delete(options: Options, ids: tuple[str, ...]) -> None:
    """Move entries to the trash.

    ID may also be a file's name, or FILE#SECTION for the entries of that section.
    """
    report(options, tend.act(options.open_scope(), ids, "delete"))


def report(options: Options, done: Done) -> None:
    """Say what an action did, and how to undo it."""
    options.exit_if_json(
        success(message=done.message, ids=done.ids, undo=done.undo_id, remarks=done.remarks)
    )
    output.line("\n".join([done.message, *done.remarks]))
    if done.undo_id:
        output.line(f"Undo: {options.spell_undo(done.undo_id)}")
