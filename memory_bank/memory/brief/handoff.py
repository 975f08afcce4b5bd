"""The brief's parts about sessions: the last handoff, and sessions that stopped without one."""

from collections.abc import Set
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from memory_bank.git.branches import CurrentBranch
from memory_bank.markdown.entry import Entry
from memory_bank.memory.brief import lines, parts
from memory_bank.memory.brief.layout import Part
from memory_bank.memory.brief.lines import Line
from memory_bank.memory.entries import next_steps, sessions
from memory_bank.memory.entries.catalog import Catalog, mark_if_private, short_label
from memory_bank.memory.entries.sessions import Session

_MAX_ENTRIES_NAMED = 3
# More next steps than this would push the summary out, so they go after it.
_MAX_STEPS_BEFORE_SUMMARY = 5
_LABEL_LENGTH = 60


def describe_sessions(
    catalog: Catalog, folder: Path, own_session_id: str, zone: tzinfo, in_doubt: Set[str]
) -> list[Part]:
    """Return the parts about sessions, for the bank in `folder`. `in_doubt` holds ids."""
    all_sessions = sessions.list_stored(catalog.documents, zone)
    branch = CurrentBranch(folder)
    handoff = sessions.latest_handoff(all_sessions, branch)
    unended = _word_unended(catalog, all_sessions, handoff, own_session_id, zone)
    unended_part = Part.from_lines(parts.NEVER_ENDED, unended)
    if not handoff:
        return [unended_part]
    spec = replace(parts.HANDOFF, heading=_write_heading(handoff, branch))
    steps = _word_steps(catalog, handoff, in_doubt)
    return [Part.from_lines(spec, _word_handoff(handoff, steps, all_sessions)), unended_part]


def _write_heading(handoff: Session, branch: CurrentBranch) -> str:
    """Return a heading such as "Last handoff [q4m8z1kd7ce] (2026-03-02, on main, cline)"."""
    labels = ["private" if handoff.entry.private else ""]
    # A handoff whose date is unknown has the timestamp 0.
    if handoff.ended and handoff.ended.timestamp():
        labels.append(handoff.ended.date().isoformat())
    if handoff.branch:
        place = f"on {handoff.branch}"
        if branch.name and handoff.branch != branch.name:
            is_merged = branch.owns(handoff.entry.file, handoff.branch)
            place += ", since merged" if is_merged else ", another branch"
        labels.append(place)
    labels += [handoff.entry.field("agent"), handoff.entry.field("outcome")]
    heading = f"{parts.HANDOFF.heading} [{handoff.entry.id}]"
    if details := lines.join_labels(labels, _LABEL_LENGTH):
        heading += f" ({details})"
    return heading


def _word_steps(catalog: Catalog, handoff: Session, in_doubt: Set[str]) -> list[Line]:
    """Word a handoff's next steps, less those whose tasks are closed or in doubt."""
    listed = next_steps.split(handoff.parts().next_steps)
    tasks = next_steps.index_tasks(catalog) if listed else {}
    steps = []
    for step, item in listed.items():
        task = tasks.get(next_steps.make_key(item.content))
        is_over = item.status == "done" or (task and (not task.is_open or task.id in in_doubt))
        if not is_over and (text := lines.flatten(step)):
            steps.append(Line(text, prefix="Next: ", ids=(handoff.entry.id,)))
    return steps


def _word_handoff(handoff: Session, steps: list[Line], all_sessions: list[Session]) -> list[Line]:
    """Word a handoff. A few next steps come before the summary, so that they are cut last."""
    account = []
    if summary := handoff.parts().summary:
        account.append(Line(lines.flatten(summary), prefix="Summary: ", ids=(handoff.entry.id,)))
    ended = [session for session in all_sessions if session.ended and not session.entry.is_obsolete]
    newest = ended[-1]
    if newest is not handoff and newest.ended:
        reference = f" [{newest.entry.id} {newest.ended.date()}]"
        account.append(Line(f"A later handoff is from branch {newest.branch}.", suffix=reference))

    if len(steps) > _MAX_STEPS_BEFORE_SUMMARY:
        return account + steps
    return steps + account


def _word_unended(
    catalog: Catalog,
    all_sessions: list[Session],
    handoff: Session | None,
    own_session_id: str,
    zone: tzinfo,
) -> list[Line]:
    """Word the sessions that were never ended, newest first.

    A session is skipped if a handoff came after its last entry, since that has had the chance to
    take its work over.
    """
    last_end_by_branch = {
        session.branch: session.ended for session in all_sessions if session.ended
    }
    last_end_by_id = {session.id: session.ended for session in all_sessions if session.ended}
    # A session that was open on several branches has a file for each.
    open_by_id = {
        session.id: session
        for session in all_sessions
        if not session.ended and not session.entry.is_obsolete
    }
    unended = []
    for session in reversed(open_by_id.values()):
        recorded = sessions.sort_by_time(sessions.list_entries(catalog, session.id), zone)
        entry_times = [entry.stamp.at(zone) for entry in recorded if entry.stamp]
        last_active = max([session.started, *entry_times])
        handoff_times = [last_end_by_branch.get(session.branch), last_end_by_id.get(session.id)]
        if handoff:
            handoff_times.append(handoff.ended)
        if any(time and time >= last_active for time in handoff_times):
            continue
        labels = [session.entry.field("agent"), session.branch]
        if session.id == own_session_id:
            labels.insert(0, "this session")
        line = Line(
            _summarise_work(catalog, session, recorded),
            prefix=lines.format_prefix(labels, _LABEL_LENGTH),
            suffix=f" [{session.id} {last_active.date()}]",
            ids=(session.entry.id,),
        )
        unended.append(line)
    return unended


def _summarise_work(catalog: Catalog, session: Session, recorded: list[Entry]) -> str:
    """Count the entries that a session recorded or updated, and name the last few."""
    entries = recorded[::-1]
    # A session links to the entries that it updated.
    for link in session.entry.links:
        entries += catalog.with_id(link.target)
    names = [
        mark_if_private(short_label(entry), entry.private)
        for entry in entries
        if not entry.is_obsolete
    ]
    if not names:
        return "0 recorded"
    return f"{len(names)} recorded, last: {'; '.join(names[:_MAX_ENTRIES_NAMED])}"
