"""Print for people: styled on a terminal, and plain in a pipe."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from memory_bank.markdown import hidden
from memory_bank.markdown.encoding import REPLACEMENT_CHARACTER, scrub
from memory_bank.memory.scope import Progress
from memory_bank.tools import replies
from memory_bank.tools.replies import Reply


def harmless(text: str) -> str:
    """Show hidden characters, so that a note from a stranger cannot drive the terminal."""
    # After a lone CR, the rest of a line would be printed over its start.
    return hidden.reveal(text).replace("\r\n", "\n").replace("\r", REPLACEMENT_CHARACTER)


def indented(text: str, width: int) -> str:
    """Indent each line that is not empty."""
    return re.sub(r"(?m)^(?=.)", " " * width, text)


def count(number: int, noun: str) -> str:
    """Return words such as "1 note" or "1,200 entities"."""
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + "s"
    return f"{number:,} {noun if number == 1 else plural}"


def line(text: str) -> None:
    """Print text, and a line end."""
    click.echo(harmless(text))


def note(text: str) -> None:
    """Print a remark on standard error, so that a pipe gets only the results."""
    click.echo(harmless(text), err=True)


def caption(text: str) -> None:
    """Print a line that goes with a table: beside it on a terminal, and not into a pipe."""
    click.echo(harmless(text), err=not sys.stdout.isatty())


def error(message: str) -> None:
    """Print an error on standard error."""
    click.echo(f"{click.style('error:', fg='red', bold=True)} {harmless(message)}", err=True)


def warning(message: str) -> None:
    """Print a warning on standard error."""
    click.echo(f"{click.style('warning:', fg='yellow', bold=True)} {harmless(message)}", err=True)


def warnings(messages: Iterable[str]) -> None:
    """Print each message as a warning."""
    for message in messages:
        warning(message)


def json(reply: Reply) -> None:
    """Print a reply as one line of JSON, in UTF-8 whatever the terminal's encoding is."""
    click.echo(replies.to_json(reply).encode())


def exact(text: str) -> None:
    """Print a file's text. A pipe gets it unchanged, line ends included."""
    if sys.stdout.isatty():
        line(text.removesuffix("\n"))
    else:
        click.echo(scrub(text).encode(), nl=False)


def table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a table. A pipe gets tabs between the cells, and no headings."""
    cells = [[_format_cell(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        for row in cells:
            click.echo("\t".join(row))
        return
    from rich.console import Console  # It takes time to load, and a pipe has no use for it.
    from rich.table import Table
    from rich.text import Text

    drawn = Table(*headings, box=None, pad_edge=False)
    for column in drawn.columns:
        column.overflow = "fold"
    for row in cells:
        drawn.add_row(*map(Text, row))
    Console().print(drawn)


@contextmanager
def progress(doing: str) -> Iterator[Progress]:
    """Show progress on standard error: as a bar on a terminal, or else a line for each tenth."""
    if not sys.stderr.isatty():
        tenths_shown = set()

        def print_line(done: int, total: int, message: str) -> None:
            if total and (tenth := done * 10 // total) not in tenths_shown:
                tenths_shown.add(tenth)
                note(f"{doing} {done}/{total}")

        yield print_line
        return
    import rich.console
    import rich.progress

    columns = [*rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn()]
    console = rich.console.Console(stderr=True)
    with rich.progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total, message: bar.update(task, completed=done, total=total)


def _format_cell(value: object) -> str:
    if value is None:
        return ""
    return " ".join(harmless(str(value)).split())
