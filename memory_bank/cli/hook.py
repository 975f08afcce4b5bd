"""The hook command, which a client runs at moments such as the start of a conversation."""

import click

from memory_bank.cli import output
from memory_bank.cli.clients.hook import answer
from memory_bank.cli.clients.hook_formats import FEATURES, HOOKS
from memory_bank.cli.options import (
    Options,
    bank_options,
    pass_assistants_options,
)


class _ForgivingCommand(click.Command):
    """A command that answers wrong usage with a warning and an empty reply.

    Click would exit with 2, which clients take as an order to stop. A flag that a teammate's
    newer version wrote into the project's settings must not do that.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse the arguments, or exit with 0 if they are wrong."""
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            output.warning(f"No brief: {error.format_message()}")
            click.echo("{}")
            ctx.exit(0)


@click.command(
    cls=_ForgivingCommand,
    help="Answer a client's event, read from standard input: "
    "with the brief, the notes that bear on a prompt or a file, or a reminder to save.",
)
@click.argument("name", metavar="CLIENT", type=click.Choice(list(HOOKS)))
@click.option("--off", metavar="LIST", default="", help=f"Leave out any of: {', '.join(FEATURES)}.")
@bank_options
@pass_assistants_options
def hook(options: Options, name: str, off: str) -> None:
    """Print the reply to a client's event, and exit with 0 whatever goes wrong."""
    answer(name, options.bank, options.workspace, off)
