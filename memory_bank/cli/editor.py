"""Let a person rewrite a text in their own editor, and never lose what they typed."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from memory_bank.cli import output
from memory_bank.cli.options import decode_input
from memory_bank.errors import BankError
from memory_bank.markdown import lines
from memory_bank.markdown.entry import Entry
from memory_bank.memory.operations import tend
from memory_bank.memory.operations.tend import Done
from memory_bank.memory.scope import Scope


def rewrite(text: str, save: Callable[[str], Done]) -> Done:
    """Open the editor on a text, and `save` the result. If anything fails, its file stays."""
    if not (os.environ.get("VISUAL") or os.environ.get("EDITOR") or sys.stdin.isatty()):
        raise click.UsageError("Give the new text, or - for standard input, or set EDITOR.")
    original = f"{text}\n".encode()
    descriptor, name = tempfile.mkstemp(prefix="memory-bank-", suffix=".md")
    with open(descriptor, "wb") as file:
        file.write(original)
    path = Path(name)
    try:
        done = save(_run_editor(path))
    except BaseException:
        if path.is_file() and path.read_bytes().strip() not in (b"", original.strip()):
            output.note(f"Your text is kept in {path}")
        else:
            path.unlink(missing_ok=True)
        raise
    path.unlink()
    return done


def rewrite_entry(scope: Scope, entry: Entry, save: Callable[[Entry, str], Done]) -> Done:
    """Open the editor on an entry. `save` gets it as it is by then, if its text is the same."""
    return rewrite(entry.content, lambda text: save(tend.find_unedited(scope, entry), text))


def _run_editor(path: Path) -> str:
    try:
        click.edit(filename=str(path))
        return lines.to_lf(decode_input(path.read_bytes(), "The text")).rstrip()
    except (click.ClickException, ValueError) as error:
        raise BankError("io_error", f"{str(error).rstrip('.')}. Nothing was changed.") from error
