"""Show the links between entries."""

from collections import Counter
from itertools import islice
from typing import NamedTuple

from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries.catalog import Catalog, is_file
from memory_bank.memory.scope import Scope
from memory_bank.server.viewer import addresses
from memory_bank.server.viewer.cards import make_label
from memory_bank.server.viewer.lists import PAGE, Limit
from memory_bank.tools.replies import Reply


class _Edge(NamedTuple):
    source: Entry
    relation: str
    target: Entry


def show_graph(scope: Scope, limit: Limit = 2 * PAGE) -> Reply:
    """Return the linked entries and their links. Of too many, the last links' entries are kept."""
    edges = _find_edges(scope.catalog())
    linked = {}
    for edge in reversed(edges):
        linked[edge.source.id] = edge.source
        linked[edge.target.id] = edge.target
    shown = dict(islice(linked.items(), limit))
    shown_edges = [edge for edge in edges if edge.source.id in shown and edge.target.id in shown]
    labels = {id: make_label(entry) for id, entry in shown.items()}
    repeated = {label for label, count in Counter(labels.values()).items() if count > 1}
    return {
        "nodes": [
            _describe_node(entry, labels[id], is_repeated=labels[id] in repeated)
            for id, entry in reversed(shown.items())
        ],
        "edges": [
            {"source": edge.source.id, "target": edge.target.id, "relation": edge.relation}
            for edge in shown_edges
        ],
        "total": len(linked),
        "more": len(linked) > limit,
    }


def _find_edges(catalog: Catalog) -> list[_Edge]:
    """Return an edge for each link that leads to exactly one other entry."""
    edges = []
    for entry in catalog:
        # A session links to all that it touched, which would tie everything to everything.
        if entry.kind == "session":
            continue
        for link in entry.links:
            targets = catalog.candidates(link.target, entry.file)
            if len(targets) == 1 and targets[0].id != entry.id:
                edges.append(_Edge(entry, link.relation, targets[0]))
    return edges


def _describe_node(entry: Entry, label: str, *, is_repeated: bool) -> Reply:
    place = addresses.to_entry_or_file(entry.id, entry.file)
    return {
        "id": entry.id,
        "label": f"{label} ({entry.file})" if is_repeated else label,
        "kind": "file" if is_file(entry) else entry.kind,
        "obsolete": entry.is_obsolete,
        **place._asdict(),
    }
