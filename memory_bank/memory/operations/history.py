"""Say who added, changed or removed entries, from git's history."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import chain, islice

from memory_bank.errors import BankError
from memory_bank.git import shallow
from memory_bank.git.history import Event, History
from memory_bank.markdown.entry import looks_like_id
from memory_bank.memory import inputs
from memory_bank.memory.entries.catalog import Catalog, is_file
from memory_bank.memory.results import HistoryEvent
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage.names import is_markdown
from memory_bank.storage.run_git import Repository


@dataclass(frozen=True, slots=True)
class Log:
    """The latest changes, newest first."""

    events: list[HistoryEvent]
    # Whether a higher limit would give more.
    has_more: bool
    # False for the history of a file or of the whole bank.
    is_of_one_entry: bool
    warnings: list[str]


@operation
def read_log(scope: Scope, id: str = "", *, since: str | date = "", limit: int) -> Log:
    """Return the history of the bank, or of one entry or file, even a deleted one."""
    inputs.check_text(inputs.NAME, id=id)
    start = inputs.parse_time(since, scope.zone()) if since else None
    catalog = scope.catalog()
    events = list_events(scope, catalog, id, start, limit + 1)
    is_of_one_entry = bool(id) and not any(is_file(entry) for entry in catalog.candidates(id))
    return Log(events[:limit], len(events) > limit, is_of_one_entry, write_warnings(scope))


def write_warnings(scope: Scope) -> list[str]:
    """Return what a reader of this bank's history should know about it."""
    return shallow.write_warnings(Repository.of(scope.bank.folder))


def list_events(
    scope: Scope, catalog: Catalog, reference: str, since: datetime | None, limit: int
) -> list[HistoryEvent]:
    """Return the latest changes to what `reference` names, or if that is empty, to anything."""
    repository = Repository.of(scope.bank.folder)
    with closing(History(repository, scope.bank.refresh().shared)) as history:
        if reference:
            found = _find_events(history, catalog, reference, since)
        else:
            found = history.events(since)
        events = list(islice(found, limit))
    zone = scope.zone()
    described = [
        HistoryEvent.of(
            event.difference,
            zone,
            commit=event.commit.hash,
            author=event.commit.author,
            time=event.commit.time,
            subject=event.commit.subject,
        )
        for event in events
    ]
    cut_off = shallow.list_first_commits(repository)
    return [
        replace(event, author="", subject=shallow.SUBJECT) if event.commit in cut_off else event
        for event in described
    ]


def _find_events(
    history: History, catalog: Catalog, reference: str, since: datetime | None
) -> Iterator[Event]:
    try:
        entry = catalog.find(reference)
    except BankError as error:
        if error.code != "not_found":
            raise
        events = _find_events_of_deleted(history, reference, since)
        first = next(events, None)
        if not first:
            raise
        return chain([first], events)
    if is_file(entry):
        return history.of_file(entry.file, since)
    return history.of_entry(entry.id, entry, since)


def _find_events_of_deleted(
    history: History, reference: str, since: datetime | None
) -> Iterator[Event]:
    if is_markdown(reference):
        return history.of_file(reference, since)
    if looks_like_id(reference):
        return history.of_entry(reference, None, since)
    return iter(())
