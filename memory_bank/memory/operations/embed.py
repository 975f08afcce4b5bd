"""Have the model embed a whole bank now, which a server otherwise does in the background."""

import math
from dataclasses import dataclass

from memory_bank.errors import BankError
from memory_bank.memory.own_documents import read_project
from memory_bank.memory.scope import Scope, operation
from memory_bank.search.searchable import Searchable
from memory_bank.search.semantic import encoder, models
from memory_bank.search.semantic.models import Unavailable
from memory_bank.storage import collections

_SECONDS_BETWEEN_REPORTS = 0.2


@dataclass(frozen=True, slots=True)
class Embedded:
    """How many entries and passages now have vectors."""

    entry_count: int
    warnings: list[str]


@operation
def embed_all(scope: Scope, collection: str = "") -> Embedded:
    """Embed one collection, or else the notes and every collection that is not restricted."""
    try:
        model = models.find_configured()
        encoder.load(model)
    except Unavailable as reason:
        raise BankError("invalid_settings", str(reason)) from reason
    places = [] if collection else [scope.bank.searchable()]
    if collection in ("", collections.PROJECT) and (own_documents := read_project(scope)):
        places.append(own_documents.prepare_search())
    if collection != collections.PROJECT and (collection or collections.load()):
        places += _read_collections(scope, collection)

    indexes = [place.vectors(model) for place in places]
    total = sum(index.size for index in indexes)
    while not all(index.wait(_SECONDS_BETWEEN_REPORTS, math.inf) for index in indexes):
        scope.progress(total - sum(index.waiting for index in indexes), total, "")
    if left := sum(index.waiting for index in indexes):
        message = f"The model failed, with {left:,} entries to go. The log above has the details."
        raise BankError("internal", message)
    problems = [index.take_problem() for index in indexes]
    return Embedded(total, [problem for problem in problems if problem])


def _read_collections(scope: Scope, name: str) -> list[Searchable]:
    from memory_bank.sources.documents import library  # Most banks have no use for it.

    places = []
    for collection in scope.workspaces.library.named(scope.bank.location, name):
        library.refresh(collection, scope.bank.location)
        collection.start_reading()
        collection.wait(math.inf)
        places.append(collection.searchable())
    return places
