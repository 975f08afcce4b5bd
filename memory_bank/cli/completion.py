"""The completion command, and what the Tab key offers for a kind, a file or an id.

Click completes commands, options and choices. A parameter that takes one of the other things names
a function from here as its `shell_complete`.
"""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem, get_completion_class

from memory_bank.cli import output
from memory_bank.cli.options import Options
from memory_bank.errors import BankError
from memory_bank.markdown.entry import KINDS, STATUSES, Entry
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.scope import Scope

Completer = Callable[[click.Context, click.Parameter, str], list[CompletionItem]]

_MOST_IDS = 50


@click.command()
@click.argument("shell", metavar="SHELL", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete in bash, zsh or fish.

    \b
    To install it, run the lines for your shell, and open a new one:
    memory-bank completion bash > ~/.memory-bank.bash
    echo '. ~/.memory-bank.bash' >> ~/.bashrc

    \b
    memory-bank completion zsh > ~/.memory-bank.zsh
    echo '. ~/.memory-bank.zsh' >> ~/.zshrc

    \b
    mkdir -p ~/.config/fish/completions
    memory-bank completion fish > ~/.config/fish/completions/memory-bank.fish
    """
    script_class = get_completion_class(shell)
    assert script_class
    root = click.get_current_context().find_root().command
    script = script_class(root, {}, "memory-bank", "_MEMORY_BANK_COMPLETE").source()
    if shell == "zsh":
        # A new account has not turned completion on, and the script fails without it.
        click.echo("(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }")
    click.echo(script)


def one_of(*words: str) -> Completer:
    """Complete a parameter that takes other words too, so that it cannot be a `click.Choice`."""
    return lambda context, parameter, typed: _offer(words, typed)


kinds = one_of(*KINDS)
statuses = one_of(*STATUSES)


def bank_files(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    """Offer the names of the bank's files."""
    scope = _open_scope(context)
    return _offer(sorted(scope.bank.tree.sweep().stamps), typed) if scope else []


def ids_where(is_wanted: Callable[[Entry], bool]) -> Completer:
    """Complete the ids of the newest entries of some sort, each with its first words."""

    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
        scope = _open_scope(context)
        entries = [
            entry
            for entry in (scope.catalog() if scope else ())
            if entry.id.startswith(typed) and _is_plain(entry.id) and is_wanted(entry)
        ]
        entries.sort(key=lambda entry: entry.sort_time, reverse=True)
        return [
            CompletionItem(entry.id, help=" ".join(output.harmless(short_label(entry)).split()))
            for entry in entries[:_MOST_IDS]
        ]

    return complete


ids = ids_where(lambda entry: not entry.is_search_only)


def _open_scope(context: click.Context) -> Scope | None:
    """Find the bank. An error would be printed in the middle of what is being typed."""
    try:
        return context.ensure_object(Options).open_scope()
    except BankError:
        return None


def _offer(words: Iterable[str], typed: str) -> list[CompletionItem]:
    return [CompletionItem(word) for word in words if word.startswith(typed) and _is_plain(word)]


def _is_plain(word: str) -> bool:
    """Say whether a shell reads this as one word. Bash's script inserts it without quotes."""
    return all(character.isalnum() or character in "-_./+@" for character in word)
