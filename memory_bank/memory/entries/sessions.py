"""Work sessions. One gets a file when it first records something, and is a handoff once ended.

A connection's writes with no session open form one too, which gets its file only if it is ended.

A session that stays open across a checkout gets a file on each branch, so that no two branches
change one file. The first has the session's id as its own, and the others name it as `session`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from memory_bank.errors import BankError, clip
from memory_bank.git.branches import CurrentBranch
from memory_bank.markdown import blocks, items
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry, Link, digest, is_private, is_random_id, random_id
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, linking
from memory_bank.memory.entries.author import Author
from memory_bank.memory.entries.catalog import Catalog, short_label
from memory_bank.storage import git_folders
from memory_bank.storage.draft import Draft
from memory_bank.storage.journal import Journal

# The relation from a session to an older entry that it changed.
UPDATED = "updated"

NEXT_STEPS = "Next steps"
_CHECKSUM_LENGTH = 3
_MOST_SESSIONS_NAMED = 5
# How far back the journal is searched for a file that the session left on another branch.
_LONGEST_SESSION = timedelta(days=2)
# Outside these, moving a time to another zone could overflow.
_SENSIBLE_YEARS = range(1900, 3000)


class Handoff(NamedTuple):
    """What a session leaves for the next one."""

    summary: str = ""
    next_steps: str = ""


@dataclass(frozen=True, slots=True)
class Session:
    """A session, as one of its files has it."""

    entry: Entry
    started: datetime
    # None while it has never been ended.
    ended: datetime | None

    @property
    def id(self) -> str:
        """Return the id that its entries carry: the name that a caller gave it, or its file's."""
        return self.entry.field("session") or self.entry.id

    @property
    def branch(self) -> str:
        """Return the git branch that it was on."""
        return self.entry.field("branch")

    def parts(self) -> Handoff:
        """Return the summary and the next steps."""
        handoff = _split_at_next_steps(self.entry.content) or Handoff(self.entry.content)
        steps = handoff.next_steps
        # A single step was given its bullet only to become a task. A checkbox needs its own.
        if (
            steps.startswith("- ")
            and "\n" not in steps
            and not items.head_of(steps, listed=True).box
        ):
            return handoff._replace(next_steps=steps.removeprefix("- "))
        return handoff


def new_id() -> str:
    """Return an id that ends in a checksum, so that any process knows it before it has a file."""
    start = random_id()
    return start + digest(start, length=_CHECKSUM_LENGTH)


def list_stored(documents: Mapping[str, Document], zone: tzinfo) -> list[Session]:
    """Return the sessions that have files, oldest first."""
    sessions = []
    for document in documents.values():
        page = document.page
        if not page or page.kind != "session":
            continue
        started = _parse_time(document.front.word("date"), zone)
        if not started:
            started = page.stamp.at(zone) if page.stamp else datetime.fromtimestamp(0, UTC)
        ended = _parse_time(page.field("ended"), zone)
        if not ended and page.content:
            ended = started  # A person wrote it: it has a summary, and no other sign of its end.
        sessions.append(Session(page, started, ended))
    return sorted(sessions, key=lambda session: session.ended or session.started)


def find(sessions: Iterable[Session], reference: str) -> Session | None:
    """Return the session with this id or file name: of several files, its last handoff."""
    files = list_files(sessions, reference)
    handoffs = [session for session in files if session.ended]
    return (handoffs or files)[-1] if files else None


def list_files(sessions: Iterable[Session], reference: str) -> list[Session]:
    """Return all that an id or a file name means: one file for each branch, at most."""
    return [
        session
        for session in sessions
        if reference in (session.id, session.entry.id, session.entry.file)
    ]


def latest_handoff(sessions: Iterable[Session], branch: CurrentBranch) -> Session | None:
    """Return the branch's latest handoff, or if it has none, the latest of all.

    The handoffs of a branch that was merged into this one count as its own.
    """
    ended = [session for session in sessions if session.ended and not session.entry.is_obsolete]
    for session in reversed(ended):
        if branch.owns(session.entry.file, session.branch):
            return session
    return ended[-1] if ended else None


def list_entries(catalog: Catalog, session_id: str) -> list[Entry]:
    """Return the entries that a session wrote."""
    return [
        entry
        for entry in catalog
        if entry.has_bookkeeping
        and entry.field("session") == session_id
        and entry.kind != "session"
    ]


def sort_by_time(entries: Iterable[Entry], zone: tzinfo) -> list[Entry]:
    """Sort entries by time, with the undated ones first."""

    def seconds(entry: Entry) -> float:
        return entry.stamp.at(zone).timestamp() if entry.stamp else 0

    return sorted(entries, key=seconds)


def is_known(catalog: Catalog, session_id: str) -> bool:
    """Say whether we issued this id, or a file or an entry of the bank has it."""
    if _is_issued(session_id) or find(list_stored(catalog.documents, UTC), session_id):
        return True
    return bool(list_entries(catalog, session_id))


def not_found_error(sessions: list[Session], session_id: str) -> BankError:
    """Return the error for an unknown session, which names the latest ones."""
    newest_first = reversed(sessions[-_MOST_SESSIONS_NAMED:])
    latest = ", ".join(f'{session.id} "{short_label(session.entry)}"' for session in newest_first)
    advice = "None is stored yet; action start gives an id."
    if latest:
        advice = f"The latest are {latest}."
    return BankError(
        "not_found", f'There is no session "{clip(session_id)}" in this workspace. {advice}'
    )


def make_title(time: datetime) -> str:
    """Return the title of a session's file."""
    return f"Session of {time:%Y-%m-%d %H:%M}"


def handoff_fields(draft: Draft, author: Author) -> dict[str, str]:
    """Return the bookkeeping that makes a session's file a handoff."""
    return {
        "branch": git_folders.branch(draft.folder),
        "ended": author.now().isoformat(timespec="milliseconds"),
        "session": "",
    }


def record_write(draft: Draft, author: Author, updated: Iterable[Entry] = ()) -> None:
    """Give the author's session its file, and list there the older entries that it has changed."""
    if author.is_unstarted or not _is_issued(author.session):
        return
    changes = draft.changes()
    if changes and all(is_private(change.name) for change in changes):
        return  # A session's file is shared, and must not show even that there was a write.
    page = _open_file(draft, author)
    links = {}
    for entry in updated:
        if entry.private:
            continue
        if entry.has_bookkeeping and author.session not in (entry.id, entry.field("session")):
            links[Link(UPDATED, entry.id)] = linking.label_for(entry, draft.privacy, page.file)
    if links:
        # With no reason for the trash, undoing the change leaves the session's record of it alone.
        editing.revise(draft, page, Revision(link=links), None)


def write_handoff(draft: Draft, author: Author, handoff: Handoff, outcome: str) -> Entry:
    """End the author's session. A part that is left empty stays as an earlier handoff had it."""
    last = find(list_stored(draft.documents(), author.zone), author.session)
    earlier = last.parts() if last else Handoff()
    page = _open_file(draft, author)
    editing.adopt(draft, [page])
    content = _join_handoff(
        handoff.summary or earlier.summary, handoff.next_steps or earlier.next_steps
    )
    fields = handoff_fields(draft, author) | {"session": page.field("session")}
    if outcome:
        fields["outcome"] = outcome
    reason = "replaced a handoff" if page.content else None
    return editing.revise(draft, page, Revision(content, fields=fields), reason)


def _is_issued(session_id: str) -> bool:
    start = session_id[:-_CHECKSUM_LENGTH]
    return is_random_id(start) and session_id == start + digest(start, length=_CHECKSUM_LENGTH)


def _open_file(draft: Draft, author: Author) -> Entry:
    """Return the file that the author's session has on this branch, creating it if need be."""
    branch = CurrentBranch(draft.folder)
    files = list_files(list_stored(draft.documents(), author.zone), author.session)
    for session in reversed(files):
        if session.branch in (branch.name, ""):
            return session.entry
    for session in reversed(files):
        if not branch.has_committed(session.entry.file):
            # It has come along with the checkout, and is now this branch's alone.
            editing.adopt(draft, [session.entry])
            revision = Revision(fields={"branch": branch.name})
            return editing.revise(draft, session.entry, revision, None)

    now = author.now()
    if _is_issued(author.session) and not files and not _has_had_a_file(draft, author):
        fields = {"id": author.session}
    else:
        fields = {"id": new_id(), "session": author.session}
    fields |= {"branch": branch.name, "agent": author.agent}
    return editing.create_page(draft, "session", make_title(now), now, fields, Revision())


def _has_had_a_file(draft: Draft, author: Author) -> bool:
    """Say whether the session has a file that a checkout or a stash has taken out of sight."""
    writes = Journal(draft.tree).list_writes(datetime.now(UTC) - _LONGEST_SESSION)
    return any(author.session in write.changed for write in writes)


def _join_handoff(summary: str, next_steps: str) -> str:
    # A summary with such a heading in it needs ours after it, or its end would be read as steps.
    if not next_steps and not _split_at_next_steps(summary):
        return summary
    scanned = blocks.scan(next_steps)
    if scanned and all(block.type == "paragraph" for block in scanned):
        # Only a list item can become a task.
        next_steps = "\n".join("- " + block.body.replace("\n", "\n  ") for block in scanned)
    if summary and (closer := blocks.scan(summary)[-1].closer):
        summary += f"\n{closer}"  # An open code fence would swallow the heading.
    return "\n\n".join(filter(None, [summary, f"## {NEXT_STEPS}", next_steps]))


def _split_at_next_steps(text: str) -> Handoff | None:
    """Split a handoff at its last "## Next steps", if it has one."""
    scanned = blocks.scan(text)
    for position, block in reversed(list(enumerate(scanned))):
        if block.level == 2 and block.title.casefold() == NEXT_STEPS.casefold():
            return Handoff(blocks.join(scanned[:position]), blocks.join(scanned[position + 1 :]))
    return None


def _parse_time(text: str, zone: tzinfo) -> datetime | None:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    if time.year not in _SENSIBLE_YEARS:
        return None
    return time if time.tzinfo else time.replace(tzinfo=zone)
