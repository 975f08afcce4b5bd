"""Read the project's own README, decision records and rules."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from memory_bank.markdown.entry import Entry
from memory_bank.memory import criteria
from memory_bank.memory.scope import Scope

if TYPE_CHECKING:
    from memory_bank.sources.documents.artifacts import Document
    from memory_bank.sources.documents.project.collection import ProjectDocuments


def find_own_document(scope: Scope, reference: str) -> "tuple[Document, Entry] | None":
    """Return the record or passage with this id, or the first at this path, with its document."""
    documents = read_project(scope)
    if not documents or not (found := find_passage(documents.files.values(), reference)):
        return None
    document, _ = found
    marked = documents.mark_private(list(document.entries))
    lines = dict(zip(marked, document.entries.values(), strict=True))
    return find_passage([replace(document, entries=lines)], reference)


def find_passage(
    documents: "Iterable[Document]", reference: str
) -> "tuple[Document, Entry] | None":
    """Return the passage with this id, or the first at this path, with its document."""
    path = criteria.to_path(reference)
    for document in documents:
        for passage in document.entries:
            if passage.id == reference or passage.file == path:
                return document, passage
    return None


def list_record_names(scope: Scope) -> set[str]:
    """Return all that a note's text may call a decision record: its id, or its file's name."""
    documents = read_project(scope)
    names = set()
    for record in documents.records if documents else []:
        path = PurePosixPath(record.entry.file)
        names |= {record.entry.id, path.name, path.stem, str(path.with_suffix(""))}
    return names


def read_project(scope: Scope) -> "ProjectDocuments | None":
    """Return them as they are now, or None if the bank has no project or none may be read."""
    return scope.workspaces.library.read_project(scope.bank.location)
