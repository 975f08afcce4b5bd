"""A group of commands whose help lists each of them with a whole sentence."""

import sys
from collections.abc import Iterable, Mapping

import click


class Group(click.Group):
    """A command with others below it. Click's own list would cut a summary at the margin."""

    def list_sections(self, ctx: click.Context) -> Mapping[str, Iterable[str]]:
        """Return the headings of the list, each with the names of the commands under it."""
        return {"Commands": self.list_commands(ctx)}

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands, with the summaries in one column through all the sections."""
        width = max(map(len, self.commands))
        for heading, names in self.list_sections(ctx).items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), self._summarise(name)) for name in names])

    def _summarise(self, name: str) -> str:
        return self.commands[name].get_short_help_str(limit=sys.maxsize)
