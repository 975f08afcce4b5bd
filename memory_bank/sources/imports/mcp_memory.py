"""Read the graph of the reference MCP memory server, @modelcontextprotocol/server-memory.

Each line is an entity with its observations, or a relation between two entities' names. There are
no dates or tags. The server does not check that a relation's ends exist.
"""

import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from memory_bank import limits
from memory_bank.markdown import encoding, lines
from memory_bank.sources.imports import folder
from memory_bank.sources.imports.records import Note, Relation, Skipped, Store
from memory_bank.storage import files

# Early versions gave the same lines the second name.
FILES = ("memory.jsonl", "memory.json")

# The prompt in the server's README has the assistant keep a person's profile under this name.
_PERSON = "default_user"
_FIELDS: dict[str, dict[str, type]] = {
    "entity": {"name": str, "entityType": str, "observations": list},
    "relation": {"from": str, "to": str, "relationType": str},
}

_Line = dict[str, Any]


def read(path: Path) -> Store | None:
    """Read a graph, or return None if no line of the file is an entity or a relation."""
    contents = files.read(path, path.name, limits.IMPORTED_FILE)
    source = encoding.decode(contents.data if contents else b"")
    graph = _Graph(path.name)
    # Not `splitlines`: JSON leaves characters such as U+2028 as they are.
    for number, text in enumerate(lines.to_lf(source.text).split("\n"), 1):
        place = f"{path.name}:{number}"
        if source.damage and encoding.REPLACEMENT_CHARACTER in text:
            graph.skipped.append(Skipped(place, f"The line {source.damage}."))
        elif text.strip():
            graph.add(place, text)
    if not graph.entities and not graph.relations:
        return None
    notes = graph.list_notes()
    why_private = f"it is the profile of {_PERSON}" if _PERSON in graph.entities else ""
    program = "the MCP memory server"
    return Store("mcp-memory", program, path, notes, graph.skipped, why_private)


class _Graph:
    """The lines that have been read so far."""

    def __init__(self, file: str) -> None:
        self._file = file
        self.entities: dict[str, Note] = {}
        self.relations: dict[str, _Line] = {}
        self.skipped: list[Skipped] = []
        self._observations: dict[str, list[str]] = defaultdict(list)

    def add(self, place: str, text: str) -> None:
        try:
            line = json.loads(text)
        except (ValueError, RecursionError):
            self.skipped.append(Skipped(place, "The line is not valid JSON."))
            return
        if fault := _find_fault(line):
            self.skipped.append(Skipped(place, fault))
        elif line["type"] == "entity":
            self._add_entity(place, line)
        else:
            self.relations[place] = line

    def list_notes(self) -> list[Note]:
        relations = defaultdict(list)
        for place, line in self.relations.items():
            if missing := [end for end in ("from", "to") if line[end] not in self.entities]:
                name = folder.quote(line[missing[0]])
                self.skipped.append(
                    Skipped(place, f"The relation names {name}, which is no entity.")
                )
            else:
                target = self.entities[line["to"]].place
                relations[line["from"]].append(Relation(line["relationType"], target))
        return [
            replace(note, observations=(*self._observations[name],), relations=(*relations[name],))
            for name, note in self.entities.items()
        ]

    def _add_entity(self, place: str, line: _Line) -> None:
        """Add an entity. The server lets one call create a name twice, which is merged here."""
        name = line["name"]
        others = {key: line[key] for key in line if key not in ("type", *_FIELDS["entity"])}
        if name not in self.entities:
            self.entities[name] = Note(
                place,
                self._file,
                name,
                title=name,
                text=name,
                kind="entity",
                key=line["entityType"],
                properties=folder.flatten(others),
            )
        elif line["entityType"] not in ("", self.entities[name].key):
            other_type = folder.quote(line["entityType"])
            reason = f"The entity is there already, so it does not get the type {other_type}."
            self.skipped.append(Skipped(place, reason))
        for number, observation in enumerate(line["observations"], 1):
            if isinstance(observation, str) and observation.strip():
                self._observations[name].append(observation)
            else:
                self.skipped.append(Skipped(place, f"Observation {number} is empty, or not text."))


def _find_fault(line: object) -> str:
    """Say what keeps a line from being a record, without quoting it."""
    if not isinstance(line, dict) or line.get("type") not in tuple(_FIELDS):
        return "The line is neither an entity nor a relation."
    if line["type"] == "entity":
        # The server reads an entity that lacks these.
        line["entityType"] = line.get("entityType") or ""
        line["observations"] = line.get("observations") or []
    for name, expected in _FIELDS[line["type"]].items():
        if not isinstance(line.get(name), expected):
            return f'The {line["type"]} has no "{name}", or one of the wrong type.'
    if line["type"] == "entity" and not line["name"].strip():
        return "The entity's name is empty."
    return ""
