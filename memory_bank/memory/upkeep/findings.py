"""What a check is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.entries.graph import Graph
from memory_bank.memory.evidence.checker import Checker, is_current
from memory_bank.memory.evidence.doubt import Doubt, is_settled
from memory_bank.memory.recovery.losses import Loss
from memory_bank.storage.locate import Location
from memory_bank.storage.parsed_files import Snapshot
from memory_bank.storage.privacy import Privacy
from memory_bank.storage.tree import Tree


class Finding(NamedTuple):
    """One problem in a bank: where it is, and what to do about it."""

    # The name that users see for this kind of problem, such as "broken_link".
    check: str
    file: str
    # Counted from 1.
    line: int
    problem: str
    remedy: str
    # Damage loses or hides something, or stops a tool from working. The rest is advice.
    is_damage: bool = False
    # The id of the entry, if the finding is about one.
    id: str = ""
    # It is a fact, and no guess, that something which the note names is gone or renamed.
    is_certain: bool = False
    # The project's file whose change has raised it, if any.
    cause: str = ""
    # It puts the entry in doubt, as mere advice such as its age does not.
    is_doubt: bool = False
    # What a confirmation of the entry must hold to settle it. Empty if none would.
    token: str = ""
    # If it sums up several entries, a finding on each of them.
    parts: "tuple[Finding, ...]" = ()


@dataclass(frozen=True)
class CheckedBank:
    """The bank that is being checked, with the views of it that several checks share."""

    location: Location
    tree: Tree
    snapshot: Snapshot
    checker: Checker
    # The entries that have lately vanished.
    list_losses: Callable[[], list[Loss]]
    # The ids of the project's decision records, and their files' names with and without extension.
    list_record_names: Callable[[], set[str]]

    @cached_property
    def catalog(self) -> Catalog:
        """Return all of the bank's entries, including archived ones."""
        return Catalog(self.snapshot.documents)

    @cached_property
    def graph(self) -> Graph:
        """Return the links between the entries."""
        return Graph(self.catalog)

    @cached_property
    def privacy(self) -> Privacy:
        """Return which of the bank's files are private."""
        return Privacy(self.location.folder)

    @cached_property
    def current_entries(self) -> list[Entry]:
        """Return the entries that the bank still claims to be true."""
        return [entry for entry in self.catalog if is_current(entry, self.snapshot)]

    def make_finding(
        self,
        entry: Entry,
        check: str,
        problem: str,
        remedy: str,
        *,
        is_damage: bool = False,
        excerpt: str = "",
    ) -> Finding:
        """Make a finding on an entry's first line, or on its line that has the text `excerpt`."""
        line = self.catalog.line(entry)
        if excerpt:
            document = self.snapshot.documents[entry.file]
            start = document.offset_of(line - 1)
            offset = document.text.find(excerpt, start)
            if offset >= 0:
                line += document.text.count("\n", start, offset)
        return Finding(check, entry.file, line, problem, remedy, is_damage, entry.id)

    def make_guess(
        self, entry: Entry, check: str, other: Entry, problem: str, remedy: str
    ) -> Iterator[Finding]:
        """Yield a finding that an entry clashes with another, unless it was confirmed beside it."""
        doubt = Doubt(check, problem, other.id, remedy)
        if not is_settled(entry, doubt):
            yield self.make_finding(entry, check, problem, remedy)._replace(token=doubt.token)

    def format_place(self, entry: Entry) -> str:
        """Return an entry's file and line for use in a message, as in `decisions.md:12`."""
        return f"{entry.file}:{self.catalog.line(entry)}"
