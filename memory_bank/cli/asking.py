"""Ask a person about the items of a review, one key for each."""

import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import click

from memory_bank.cli import editor, keyboard, output
from memory_bank.cli.options import Options
from memory_bank.errors import BankError
from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.entries.updating import version_of
from memory_bank.memory.operations import answers, queue, tend
from memory_bank.memory.operations.queue import Item
from memory_bank.memory.operations.tend import Done
from memory_bank.memory.scope import Scope
from memory_bank.storage import credentials


class _Answer(NamedTuple):
    # The first is the one that is shown.
    keys: str
    label: str
    help: str


_ANSWERS = {
    "confirm": _Answer("y", "still true", "Keep it, and stop asking about it for now"),
    "accept": _Answer("ya", "accept", "Save it to the bank"),
    "reject": _Answer("nrx", "reject", "Never offer it again"),
    "done": _Answer("d", "done", "It is finished, answered or over"),
    "drop": _Answer("x", "drop", "It no longer matters. Its line stays, marked"),
    "pin": _Answer("p", "pin", "Have it in every brief"),
    "archive": _Answer("a", "archive", "Take it out of the brief. Its line stays, marked"),
    "delete": _Answer("r", "delete", "Move it to the trash"),
    "fix": _Answer("f", "fix", "Mend this, and the like in the whole bank"),
    "restore": _Answer("b", "bring back", "Put it back, beside whatever was typed since"),
    "dismiss": _Answer("x", "leave out", "It was meant to go. Stop mentioning it"),
    "edit": _Answer("e", "edit", "Correct it in your editor"),
    "skip": _Answer("s", "skip", "Leave it for another time. Also Space"),
    "undo": _Answer("u", "undo", "Take back the last answer. Also Backspace"),
    "quit": _Answer("q", "quit", "Stop. Every answer so far is saved"),
}
_ALWAYS = ("skip", "undo", "quit")
_OTHER_KEYS = {" ": "s", keyboard.RIGHT: "s", "\x7f": "u", "\b": "u", keyboard.END: "q"}
# One key reaches no further than a list that fits on a screen.
_MOST_IN_A_GROUP = 15
_MOST_LINES = 12
_INTERRUPTED = 130


class _Step(NamedTuple):
    """One answer, and the positions of the items that it was given for."""

    positions: list[int]
    action: str
    undo_id: str = ""


def ask_about(options: Options, scope: Scope, items: Sequence[Item]) -> None:
    """Go through the items until each has an answer, or the person stops."""
    for item in items:
        if not item.actions:
            # No key could mend it, so none is asked for.
            problem = output.harmless(f"{item.file}:{item.line}: {item.evidence}")
            click.secho(problem, fg="red" if item.is_damage else "yellow")
            output.line(f"  {item.remedy}")
    if not (answerable := [item for item in items if item.actions]):
        return
    keys = keyboard.Keyboard()
    review = _Review(options, scope, answerable, keys)
    try:
        with keys:
            review.run()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    finally:
        review.sum_up()


class _Review:
    """The items, and the answers that have been given so far."""

    def __init__(
        self, options: Options, scope: Scope, items: Sequence[Item], keys: keyboard.Keyboard
    ) -> None:
        self._keys = keys
        self._options = options
        self._scope = scope
        self._items = items
        self._groups = _form_groups(items)
        self._steps: list[_Step] = []
        self._group_shown = range(0)

    def run(self) -> None:
        """Ask about the first item that has no answer, for as long as there is one."""
        output.line(f"To review: {len(self._items)}. ? explains the keys.")
        while waiting := self._list_waiting():
            position = waiting[0]
            item = queue.refresh(self._scope, self._items[position])
            if not item:
                self._steps.append(_Step([position], "gone"))
                continue
            rest = [other for other in waiting if other in self._groups[position]]
            self._show(position, item, rest)
            action, is_for_rest = _ask(self._keys, item, len(rest))
            if action == "quit":
                return
            try:
                self._answer(action, item, rest if is_for_rest else [position])
            except BankError as error:
                output.error(error.message)

    def sum_up(self) -> None:
        """Say how far the review has come."""
        counts = Counter(step.action for step in self._steps for _ in step.positions)
        skipped = counts.pop("skip", 0)
        left = len(self._list_waiting())
        output.line(f"\nSettled: {counts.total()}. Skipped: {skipped}. Not reached: {left}.")
        if undo_ids := [step.undo_id for step in self._steps if step.undo_id]:
            output.line(f"Undo the last answer: {self._options.spell_undo(undo_ids[-1])}")

    def _list_waiting(self) -> list[int]:
        answered = {position for step in self._steps for position in step.positions}
        return [position for position in range(len(self._items)) if position not in answered]

    def _answer(self, action: str, item: Item, positions: list[int]) -> None:
        if action == "undo":
            self._undo()
        elif action == "skip":
            self._steps.append(_Step(positions, action))
        elif action == "edit":
            self._edit(item, positions[0])
        else:
            positions = [at for at in positions if action in self._items[at].actions]
            keys = [self._items[position].key for position in positions]
            self._record(positions, action, answers.settle(self._scope, keys, action))

    def _edit(self, item: Item, position: int) -> None:
        def accept(text: str) -> Done:
            if not text:
                raise BankError("invalid_argument", "The text is empty, so nothing was saved.")
            return answers.settle(self._scope, [item.key], "accept", text)

        def save(entry: Entry, text: str) -> Done:
            version = version_of(entry)
            return tend.edit(self._scope, entry.id, content=text, expected_version=version)

        self._keys.release()
        if item.source == "candidate":
            self._record([position], "accept", editor.rewrite(item.content, accept))
        elif entry := answers.find_entry(self._scope, item.key):
            done = editor.rewrite_entry(self._scope, entry, save)
            # New words answer a doubt, but do not say whether old work is still to be done.
            is_settled = done.undo_id and item.source != "old"
            self._record([position] if is_settled else [], "edit", done)

    def _record(self, positions: list[int], action: str, done: Done) -> None:
        if positions or done.undo_id:
            self._steps.append(_Step(positions, action, done.undo_id))
        _tell(done, f"restore {done.undo_id}" if done.undo_id else "")

    def _undo(self) -> None:
        while self._steps and self._steps[-1].action == "gone":
            self._steps.pop()
        if not self._steps:
            output.line("  There is nothing to undo.")
            return
        if undo_id := self._steps[-1].undo_id:
            _tell(tend.undo(self._scope, undo_id))
        self._steps.pop()

    def _show(self, position: int, item: Item, rest: list[int]) -> None:
        if self._groups[position] != self._group_shown:
            self._group_shown = self._groups[position]
            nearest_heading = item.section.rpartition(" > ")[2]
            heading = " > ".join(filter(None, [item.file, nearest_heading])) or "Candidates"
            click.secho(f"\n{_fit(credentials.mask(heading))}", bold=True, underline=True)
            for other in rest if len(rest) > 1 else ():
                label = short_label(self._items[other], 200)
                click.secho(_fit(f"{other + 1:>4}  {label}"), dim=True)
        facts = [f"{position + 1} of {len(self._items)}", item.kind]
        facts += [item.file and f"{item.file}:{item.line}", item.id]
        click.secho(f"\n{_fit(' · '.join(filter(None, facts)))}", fg="cyan")
        title = "" if item.title in item.content.partition("\n")[0] else item.title
        if text := _cut(credentials.mask(f"{title}\n{item.content}".strip())):
            click.secho(output.indented(output.harmless(text), 2), bold=True)
        why = output.indented(output.harmless(explain(item)), 2)
        click.secho(why, fg="red" if item.is_damage else "yellow")


def explain(item: Item) -> str:
    """Say why an item is listed, and what to do unless that is plain."""
    if item.source in ("old", "candidate"):
        return item.evidence
    return f"{item.evidence} {item.remedy}"


def _ask(keys: keyboard.Keyboard, item: Item, group_size: int) -> tuple[str, bool]:
    """Wait for an answer. Return it, and whether it is for the rest of the group too."""
    actions = (*item.actions, *_ALWAYS)
    offered = {name: answer for name, answer in _ANSWERS.items() if name in actions}
    by_key = {key: name for name, answer in offered.items() for key in answer.keys}
    choices = [f"{click.style(it.keys[0], bold=True)} {it.label}" for it in offered.values()]
    click.echo(f"  {'  '.join(choices)}")
    if group_size > 1:
        click.secho(f"  A capital letter answers for all {group_size} left in this list.", dim=True)
    while True:
        key = keys.read()
        key = _OTHER_KEYS.get(key, key)
        if action := by_key.get(key.lower()):
            return action, key.isupper()
        if key in ("?", "h"):
            for answer in offered.values():
                output.line(f"    {answer.keys[0]}  {answer.help}.")


def _form_groups(items: Sequence[Item]) -> list[range]:
    """Return for each item the positions that a capital letter reaches: its part of a section."""
    groups = []
    start = 0
    for _, section in groupby(items, lambda item: item.group):
        end = start + len(list(section))
        for first in range(start, end, _MOST_IN_A_GROUP):
            group = range(first, min(first + _MOST_IN_A_GROUP, end))
            groups += [group] * len(group)
        start = end
    return groups


def _tell(done: Done, hint: str = "") -> None:
    message = click.style(output.harmless(" ".join([done.message, *done.remarks])), fg="green")
    click.echo(f"  {message}  {click.style(hint, dim=True)}")


def _fit(text: str) -> str:
    """Return harmless text for one line of the screen."""
    text = output.harmless(text).replace("\n", " ")
    width = shutil.get_terminal_size().columns - 1
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _cut(text: str) -> str:
    """Keep the start of a text that would push its evidence off the screen."""
    most_characters = _MOST_LINES * shutil.get_terminal_size().columns
    start = "\n".join(text[:most_characters].split("\n")[:_MOST_LINES])
    return text if start == text else f"{start}\n… e shows all of it."
