"""Compare a new decision or rule with the project's decision records."""

import re
from typing import NamedTuple

from memory_bank.markdown.entry import Entry
from memory_bank.memory.entries import similar
from memory_bank.memory.evidence import other_notes, stances
from memory_bank.sources.documents.project.collection import ProjectDocuments

# The start of "2. Use Postgres" or "ADR-002: Use Postgres".
_NUMBER = re.compile(r"^\W*(?:[a-z]{2,4}[-_ ]?)?\d+(?:[.:)\]]| [-–—])? +", re.IGNORECASE)


class Rivals(NamedTuple):
    """The records in force that say nearly what an entry does, and those that say otherwise."""

    similar: list[Entry]
    opposed: list[Entry]


def find_rivals(documents: ProjectDocuments, entry: Entry) -> Rivals:
    """Go by each record's title and ruling, since the rest has the options that lost."""
    # A rule for some files is an exception, and no contradiction.
    own = () if entry.paths else other_notes.read_stances(entry)
    statements = {
        record.entry: (_NUMBER.sub("", record.entry.title), record.ruling)
        for record in documents.in_force
    }
    opposed = [
        record
        for record, texts in statements.items()
        if any(
            stances.disagree(theirs, ours)
            for ours in own
            for text in texts
            for theirs in stances.read(text)
        )
    ]
    alike = similar.select_similar(statements, entry) if entry.kind == "decision" else []
    return Rivals(documents.mark_private(alike), documents.mark_private(opposed))
