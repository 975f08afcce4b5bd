"""The convert command. No tool does this: only a person can say what encoding a file is in."""

from dataclasses import asdict

import click

from memory_bank.cli import completion, output
from memory_bank.cli.options import Options, pass_options, shared_options
from memory_bank.memory.operations.convert import convert_files


@click.command()
@click.argument(
    "file_names", metavar="FILE...", nargs=-1, required=True, shell_complete=completion.bank_files
)
@click.option(
    "--from",
    "encoding_name",
    metavar="ENCODING",
    required=True,
    help="The encoding that they are in now, such as cp1252, shift_jis, utf-16-le or utf-32.",
)
@click.option(
    "--mixed/--not-mixed",
    default=None,
    help="For a file with parts that read as UTF-8: keep those parts, or convert them too.",
)
@shared_options
@pass_options
def convert(
    options: Options, file_names: tuple[str, ...], encoding_name: str, mixed: bool | None
) -> None:
    """Convert notes from another encoding to UTF-8, and keep a copy of their old bytes."""
    converted = convert_files(options.workspaces.bank(), file_names, encoding_name, mixed=mixed)
    rows = [asdict(note) | {"original": str(note.original)} for note in converted]
    options.exit_if_json({"status": "success", "converted": rows})
    for note in converted:
        output.line(f"Converted {note.file} to UTF-8.")
        output.line(f"  It now reads: {note.sample}")
        output.line(f"  The original: {note.original}")
    output.line("If the letters are wrong, copy the original back and name another encoding.")
