"""Follow links between entries, in both directions."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from memory_bank.markdown.entry import PLAIN_LINK, SUPERSEDES, Entry, Link
from memory_bank.memory.entries.catalog import Catalog, is_file


@dataclass(frozen=True, slots=True)
class Connection:
    """A link as it is seen from one of its two ends."""

    link: Link
    direction: Literal["out", "in"]
    # The entry at the other end: none if the link is broken, and several if it is ambiguous.
    ends: list[Entry]
    depth: int = 1
    # The id of the entry that it was reached from.
    via: str = ""

    @property
    def end(self) -> Entry | None:
        """Return the entry at the other end, if there is exactly one."""
        return self.ends[0] if len(self.ends) == 1 else None


class Backlink(NamedTuple):
    """A link to an entry, and the entry that holds it."""

    link: Link
    source: Entry


@dataclass(frozen=True, slots=True)
class PlanProgress:
    """How many of a plan's tasks are done."""

    done: int
    total: int


class Graph:
    """The links among the entries of one catalog."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        # Where each superseded entry's chain ends, so that no chain is walked twice.
        self._chain_ends: dict[Entry, Entry] = {}

    def around(
        self, start: Entry, depth: int = 1, relations: tuple[str, ...] = ()
    ) -> list[Connection]:
        """Return every link of `start`, then one link to each further entry, nearest first."""
        connections = []
        seen_ids = {start.id}
        frontier = [start]
        for step in range(1, depth + 1):
            reached = []
            for entry in frontier:
                for connection in self._connections_of(entry, is_start=step == 1):
                    if relations and connection.link.relation.casefold() not in relations:
                        continue
                    end = connection.end
                    if end and end.id not in seen_ids:
                        seen_ids.add(end.id)
                        reached.append(end)
                    elif step > 1:
                        continue
                    connections.append(replace(connection, depth=step, via=entry.id))
            frontier = reached
        return connections

    def incoming(self, entry: Entry) -> list[Backlink]:
        """Return the links that lead to the entry."""
        return self._backlinks.get(entry.id, [])

    def successors(self, entry: Entry) -> list[Backlink]:
        """Return the links of the entries that supersede this one."""
        return [back for back in self.incoming(entry) if back.link.relation == SUPERSEDES]

    def in_force(self, entry: Entry) -> Entry | None:
        """Return the entry, or the last of those that superseded it, unless that is obsolete."""
        passed = set()
        while entry.status == "superseded" and entry not in passed:
            passed.add(entry)
            if entry in self._chain_ends:
                entry = self._chain_ends[entry]
                break
            if successors := self.successors(entry):
                entry = successors[-1].source
        self._chain_ends.update(dict.fromkeys(passed, entry))
        if entry.is_obsolete or entry.is_search_only:
            return None
        return entry

    def observations(self, entity: Entry) -> list[Entry]:
        """Return the observations in an entity's file."""
        document = self.catalog.documents[entity.file]
        if entity != document.page:
            return []
        return [entry for entry in document.entries if entry.kind == "observation"]

    def progress(self, plan: Entry) -> PlanProgress:
        """Count the tasks that are linked with a plan, less those that were given up."""
        linked = {connection.end for connection in self._connections_of(plan)}
        tasks = [entry for entry in linked if entry and entry.kind == "task"]
        counts = Counter(task.status for task in tasks if not task.is_obsolete)
        return PlanProgress(counts["done"], counts.total())

    def _connections_of(self, entry: Entry, *, is_start: bool = True) -> Iterator[Connection]:
        for link, ends in self._resolve_links(entry):
            yield Connection(link, "out", ends)
        backlinks = self.incoming(entry)
        # People link file to file. So a chain that has reached a hand-written paragraph goes on
        # with the links to that paragraph's file.
        if not is_start and not entry.has_bookkeeping and not is_file(entry):
            backlinks = backlinks + self.incoming(self.catalog.file(entry.file))
        for link, source in backlinks:
            yield Connection(link, "in", [source])

    def _resolve_links(self, entry: Entry) -> list[tuple[Link, list[Entry]]]:
        """Return each link with where it leads, less a mention of what a relation leads to too."""
        links = [(link, self.catalog.candidates(link.target, entry.file)) for link in entry.links]
        related = {
            ends[0].id for link, ends in links if len(ends) == 1 and link.relation != PLAIN_LINK
        }
        return [
            (link, ends)
            for link, ends in links
            if link.relation != PLAIN_LINK or len(ends) != 1 or ends[0].id not in related
        ]

    @cached_property
    def _backlinks(self) -> dict[str, list[Backlink]]:
        by_target_id: dict[str, list[Backlink]] = {}
        for entry in self.catalog:
            if not entry.links:
                continue
            for link, ends in self._resolve_links(entry):
                if len(ends) == 1:
                    by_target_id.setdefault(ends[0].id, []).append(Backlink(link, entry))
        return by_target_id
