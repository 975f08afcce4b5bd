"""Rewrite the generated parts of tools.md and commands.md. Run `python docs/generate.py`."""

import re
import textwrap
from pathlib import Path

import click

from memory_bank import limits
from memory_bank.cli.commands import cli
from memory_bank.tools.dispatch import TOOLS

PAGES = [Path(__file__).with_name(name) for name in ("tools.md", "commands.md")]
LINE_WIDTH = 100
# A part is named for a tool, or is "commands".
GENERATED_PART = re.compile(r"<!-- generated: (?P<name>\w+) -->\n.*?<!-- end -->", re.DOTALL)
TYPE_NAMES = {"string": "text", "array": "list"}
# The page explains these once, and then only says which commands lack them.
SHARED_FLAGS = ("--workspace", "--bank", "--json")
# The page explains these once too, and each command that has one only names it.
COMMON_FLAGS = {
    "--agent": "Who to record as the writer.",
    "--offset": "Start here, where an earlier page of --json ended.",
}
# What click adds to the help of a number with a range, such as "  [default: 10; x>=1]".
RANGE_NOTE = re.compile(r"\s+\[(?:default: (?P<default>\w+); )?[^\]]*[<>]=[^\]]*\]$")


def regenerate(page_text):
    """Return a page's text with every generated part up to date."""
    return GENERATED_PART.sub(lambda match: render_part(match["name"]), page_text)


def render_part(name):
    """Return one generated part, with the comments that mark its start and end."""
    if name == "commands":
        root = click.Context(cli, info_name="memory-bank")
        body = "\n\n".join(render_command(context) for context in walk_commands(root))
    else:
        body = render_tool(TOOLS[name])
    return f"<!-- generated: {name} -->\n{body}\n<!-- end -->"


def render_tool(tool):
    """Return a tool's heading, description and table of arguments."""
    description = tool.description
    if tool.read_only:
        description += " It never writes."
    rows = [describe_argument(argument) for argument in tool.own_arguments]
    table = render_table(("Argument", "Type", "Meaning"), rows)
    return f"## `{tool.name}`\n\n{wrap(description)}\n\n{table}"


def describe_argument(argument):
    """Return the name, type and meaning of a tool's argument."""
    name = f"`{argument.name}`"
    if argument.required:
        name += " (required)"
    type_name = TYPE_NAMES.get(argument.type, argument.type)
    if argument.limit.size != limits.NAME:
        type_name += f", up to {limits.describe(argument.limit.size)}"
    return name, type_name, argument.description


def walk_commands(group_context):
    """Yield the context of each command that can be run, in alphabetical order."""
    for name, command in sorted(group_context.command.commands.items()):
        context = click.Context(command, group_context, name)
        is_group = isinstance(command, click.Group)
        if not is_group or command.invoke_without_command:
            yield context
        if is_group:
            yield from walk_commands(context)


def render_command(context):
    """Return a command's heading, description and list of flags."""
    command = context.command
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    # The first piece is always "[OPTIONS]".
    arguments = command.collect_usage_pieces(context)[1:]
    usage = " ".join([context.command_path.removeprefix("memory-bank "), *arguments])
    paragraphs = [f"### `{usage}`", wrap(describe_command(command, options))]
    items = [
        wrap(f"{flags}: {meaning}", bullet="- ")
        for flags, meaning in (describe_option(each, context) for each in options if is_own(each))
    ]
    if items:
        paragraphs.append("\n".join(items))
    return "\n\n".join(paragraphs)


def describe_command(command, options):
    """Return a command's help, with the common flags that it takes and the shared that it lacks."""
    # In a help text, "\b" starts lines that click does not wrap. The page has those in a section.
    description = f"{command.help} {command.epilog or ''}".partition("\b")[0]
    if common_flags := [f"`{option.opts[0]}`" for option in options if is_common(option)]:
        description += f" It takes {' and '.join(common_flags)}."
    flags = {flag for option in options for flag in option.opts}
    missing_flags = [f"`{flag}`" for flag in SHARED_FLAGS if flag not in flags]
    if missing_flags:
        description += f" It takes no {' or '.join(missing_flags)}."
    return description


def is_own(option):
    """Say whether a flag is explained under its command."""
    return not is_shared(option) and not is_common(option)


def is_common(option):
    """Say whether this is a common flag, and not one with the same name and another meaning."""
    return (option.opts[0], option.help) in COMMON_FLAGS.items()


def is_shared(option):
    """Say whether this is a shared flag, and not a command's own flag with the same name."""
    return option.opts[0] in SHARED_FLAGS and not option.expose_value


def describe_option(option, context):
    """Return an option's flags and meaning, with click's bracketed notes put into words."""
    flags, meaning = option.get_help_record(context)
    range_note = RANGE_NOTE.search(meaning)
    if range_note:
        meaning = meaning[: range_note.start()]
        if range_note["default"]:
            meaning += f" Default: {range_note['default']}."
    return f"`{flags}`", meaning.replace("  [required]", " Required.")


def render_table(headings, rows):
    """Return a Markdown table."""
    lines = []
    for cells in (headings, ["---"] * len(headings), *rows):
        escaped_cells = [cell.replace("|", r"\|") for cell in cells]
        lines.append(f"| {' | '.join(escaped_cells)} |")
    return "\n".join(lines)


def wrap(paragraph, bullet=""):
    """Return a paragraph or a list item with single spaces, wrapped to the width of the manual."""
    # At the start of a line, a bare dash would begin a list.
    text = " ".join(paragraph.split()).replace(" - ", " `-` ")
    indent = " " * len(bullet)
    return textwrap.fill(
        bullet + text, LINE_WIDTH, subsequent_indent=indent, break_on_hyphens=False
    )


def main():
    """Rewrite both pages."""
    for page in PAGES:
        page_text = page.read_text(encoding="utf-8")
        page.write_text(regenerate(page_text), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
