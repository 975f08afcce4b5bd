"""Start, end, gather and mark work sessions."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from memory_bank import limits
from memory_bank.errors import BankError
from memory_bank.git.branches import CurrentBranch
from memory_bank.markdown import items
from memory_bank.markdown.revision import Revision
from memory_bank.memory import inputs, lists
from memory_bank.memory.entries import editing, sessions, statuses
from memory_bank.memory.entries import next_steps as steps
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.entries.sessions import Handoff, Session
from memory_bank.memory.results import StoredEntry
from memory_bank.memory.scope import Scope, UnstartedSession, operation
from memory_bank.storage import git_folders
from memory_bank.storage.draft import Draft


@dataclass(frozen=True, slots=True)
class SessionStarted:
    """A session that the caller's writes now belong to."""

    id: str
    branch: str
    resumed: bool


@dataclass(frozen=True, slots=True)
class SessionWritten:
    """A session that was ended or marked. It has no file if it recorded nothing."""

    id: str
    file: str = ""
    outcome: str = ""
    # The ids of the tasks that its next steps are.
    tasks: list[str] = field(default_factory=list)
    # The next steps of earlier handoffs that nobody has closed.
    still_open: list[StoredEntry] = field(default_factory=list)
    # What undoes it. Empty if nothing had to be written.
    write_id: str = ""


@dataclass(frozen=True, slots=True)
class SessionDetails:
    """What a session did. Until it has a file, it has only an id and perhaps `entries`."""

    id: str
    # What it wrote, oldest first, and the older entries that it changed.
    entries: list[StoredEntry]
    updated: list[StoredEntry] = field(default_factory=list)
    page: StoredEntry | None = None
    started: datetime | None = None
    ended: datetime | None = None
    handoff: Handoff = field(default_factory=Handoff)


@operation
def start(scope: Scope, id: str = "") -> SessionStarted:
    """Start a new session, or resume the one with this id. Nothing is written yet."""
    session_id = _resolve_id(scope, scope.catalog(), id) if id else sessions.new_id()
    # Over HTTP, one caller may be several clients with the same token.
    if not scope.workspaces.is_remote:
        scope.caller.sessions[scope.bank.folder] = session_id
        scope.caller.unstarted.pop(scope.bank.folder, None)
    return SessionStarted(session_id, git_folders.branch(scope.bank.folder), resumed=bool(id))


@operation
def end(
    scope: Scope, id: str = "", *, summary: str = "", next_steps: str = "", outcome: str = ""
) -> SessionWritten:
    """Write the handoff of a session: this one, or else the caller's own, or else a new one.

    A new one gathers what the caller's connection has written since its last handoff.
    """
    inputs.check_text(inputs.HANDOFF, summary=summary, next_steps=next_steps)
    outcome = statuses.parse_outcome(outcome)
    handoff = Handoff(items.clean(summary), lists.as_markdown(items.clean(next_steps)))
    size = sum(len(part.encode()) for part in handoff)
    limits.check("The handoff", size, inputs.HANDOFF.size, inputs.HANDOFF.advice)
    inputs.check_storable(*handoff)
    author = scope.author()
    unstarted = scope.caller.unstarted.get(scope.bank.folder) or UnstartedSession()

    def plan(draft: Draft) -> SessionWritten:
        catalog = Catalog(draft.documents())
        stored = sessions.list_stored(catalog.documents, author.zone)
        if id:
            session_id = _resolve_id(scope, catalog, id)
        else:
            session_id = (
                scope.open_session or _find_half_written(scope, stored, handoff) or unstarted.id
            )
        has_file = sessions.find(stored, session_id)
        if not any(handoff) and not has_file and not sessions.list_entries(catalog, session_id):
            return SessionWritten(session_id)
        if has_file and handoff.next_steps:
            steps.keep_open_steps(draft, has_file.entry.file, handoff.next_steps)
        writer = replace(author, session=session_id, is_unstarted=False)
        if session_id == unstarted.id and unstarted.updated:
            updated = [entry for id in unstarted.updated for entry in catalog.with_id(id)]
            sessions.record_write(draft, writer, updated)
        page = sessions.write_handoff(draft, writer, handoff, outcome)
        task_ids, still_open = steps.record(draft, catalog, page)
        earlier = [StoredEntry.of(task, author.zone) for task in still_open]
        return SessionWritten(session_id, page.file, outcome, task_ids, earlier)

    written = scope.bank.change(plan)
    ended = replace(written.result, write_id=written.write_id)
    scope.caller.last_ended = ended.id
    if unstarted.id == ended.id:
        scope.caller.unstarted.pop(scope.bank.folder, None)
    if scope.open_session == ended.id:
        del scope.caller.sessions[scope.bank.folder]
    return ended


@operation
def get(scope: Scope, id: str = "") -> SessionDetails:
    """Gather a session: this one, or else the caller's own, or else the latest."""
    catalog = scope.catalog()
    zone = scope.zone()
    stored = sessions.list_stored(catalog.documents, zone)
    session_id = _resolve_id(scope, catalog, id) if id else scope.open_session
    if session_id:
        session = sessions.find(stored, id or session_id)
    elif stored:
        session = sessions.latest_handoff(stored, CurrentBranch(scope.bank.folder)) or stored[-1]
        session_id = session.id
    else:
        raise _no_handoff_error("get")

    recorded = sessions.sort_by_time(sessions.list_entries(catalog, session_id), zone)
    entries = [StoredEntry.of(entry, zone, catalog.line(entry)) for entry in recorded]
    if not session:
        return SessionDetails(session_id, entries)
    updated = []
    files = sessions.list_files(stored, session_id)
    for link in dict.fromkeys(link for file in files for link in file.entry.links):
        if link.relation == sessions.UPDATED and (targets := catalog.with_id(link.target)):
            updated.append(StoredEntry.of(targets[0], zone, catalog.line(targets[0])))
    page = StoredEntry.of(session.entry, zone, catalog.line(session.entry))
    return SessionDetails(
        session_id, entries, updated, page, session.started, session.ended, session.parts()
    )


@operation
def mark(scope: Scope, id: str = "", *, outcome: str) -> SessionWritten:
    """Record how a session turned out: this one, or else that of the latest handoff."""
    outcome = statuses.parse_outcome(outcome)
    if not outcome:
        raise BankError("invalid_argument", "mark needs outcome: succeeded, partial or failed.")
    zone = scope.zone()

    def plan(draft: Draft) -> SessionWritten:
        stored = sessions.list_stored(draft.documents(), zone)
        if id:
            session = sessions.find(stored, id)
        else:
            session = sessions.latest_handoff(stored, CurrentBranch(scope.bank.folder))
        if not session:
            raise sessions.not_found_error(stored, id) if id else _no_handoff_error("mark")
        editing.adopt(draft, [session.entry])
        revision = Revision(fields={"outcome": outcome})
        editing.revise(draft, session.entry, revision, "marked a handoff")
        return SessionWritten(session.id, session.entry.file, outcome)

    written = scope.bank.change(plan)
    return replace(written.result, write_id=written.write_id)


def _resolve_id(scope: Scope, catalog: Catalog, reference: str) -> str:
    """Return the id of the session that an id or a file's name means, or raise."""
    stored = sessions.list_stored(catalog.documents, scope.zone())
    if session := sessions.find(stored, reference):
        return session.id
    if not sessions.is_known(catalog, reference):
        raise sessions.not_found_error(stored, reference)
    return reference


def _find_half_written(scope: Scope, stored: list[Session], handoff: Handoff) -> str:
    """Return the id of the caller's last handoff, if the new one would only fill its gaps.

    A caller that sends the summary and the next steps in two calls means one handoff.
    """
    last = sessions.find(stored, scope.caller.last_ended)
    if not last or any(new and old for new, old in zip(handoff, last.parts(), strict=True)):
        return ""
    return last.id


def _no_handoff_error(action: str) -> BankError:
    return BankError("not_found", f"There is no handoff to {action} yet. Action end writes one.")
