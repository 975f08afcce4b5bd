"""Read the project's own README, decision records and rules."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from memory_bank.errors import BankError
from memory_bank.markdown.entry import Entry
from memory_bank.memory import criteria
from memory_bank.memory.scope import Scope

if TYPE_CHECKING:
    from memory_bank.sources.documents.artifacts import Document
    from memory_bank.sources.documents.project.collection import ProjectDocuments


def find_own_document(scope: Scope, reference: str) -> "tuple[Document, Entry] | None":
    """Return the record or passage with this id, or the first at this path, with its document."""
    documents = read_project(scope)
    return find_passage(documents.files.values(), reference) if documents else None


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


def read_project(scope: Scope) -> "ProjectDocuments | None":
    """Return them as they are now, or None if the bank has no project or none may be read."""
    location = scope.bank.location
    collection = scope.workspaces.library.of_project(location)
    if not collection:
        return None
    try:
        return collection.catch_up(location.folder)
    except BankError:
        return None  # The user's settings cannot be read, and might restrict any folder.
