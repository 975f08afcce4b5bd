"""The manage_session tool."""

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.memory import inputs
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.entries.sessions import Handoff
from memory_bank.memory.operations import session as sessions
from memory_bank.memory.operations.session import SessionDetails, SessionWritten
from memory_bank.memory.results import StoredEntry
from memory_bank.tools import fitting
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply, success, unless_empty
from memory_bank.tools.tool import Call, Tool

_LONGEST_ENTRY = 200
_MOST_EARLIER_STEPS = 20


def _run(
    call: Call,
    action: str,
    id: str = "",
    summary: str = "",
    next_steps: str = "",
    outcome: str = "",
) -> Reply:
    # Text that would be dropped without a word is worse than a refusal.
    has_stray_handoff = (summary or next_steps) and action != "end"
    has_stray_outcome = outcome and action not in ("end", "mark")
    if has_stray_handoff or has_stray_outcome:
        message = "summary and next_steps go with action end, and outcome with end or mark."
        raise BankError("invalid_argument", message)
    id = id.strip()

    if action == "start":
        started = sessions.start(call.scope, id)
        return success(id=started.id) | unless_empty(resumed=started.resumed, branch=started.branch)
    if action == "get":
        return _describe_session(sessions.get(call.scope, id), call.room)
    if action == "mark":
        marked = sessions.mark(call.scope, id, outcome=outcome)
        return success(id=marked.id, file=marked.file, outcome=marked.outcome)
    ended = sessions.end(call.scope, id, summary=summary, next_steps=next_steps, outcome=outcome)
    if not ended.file:
        return success(id=ended.id, message="It recorded nothing, so no file was written.")
    return _describe_end(ended, call.room)


def _describe_end(ended: SessionWritten, room: int) -> Reply:
    reply = success(id=ended.id, file=ended.file) | unless_empty(tasks=ended.tasks)
    if not ended.still_open:
        return reply
    steps = [{"id": task.id, "content": short_label(task)} for task in ended.still_open[::-1]]
    advice = if_offered(" Close any that are over with update_memory.")
    message = f"Earlier next steps that are still open: {len(steps)}.{advice}"

    def build(count: int) -> Reply:
        return reply | {"still_open": steps[:count], "message": message}

    return fitting.fit(build, min(len(steps), _MOST_EARLIER_STEPS), room, least=0)


def _describe_session(session: SessionDetails, room: int) -> Reply:
    reply = success(id=session.id, ended=None)
    if session.ended:
        reply["ended"] = session.ended.isoformat(timespec="seconds")
    if session.page and session.started:
        page = session.page
        reply |= {"file": page.file, "started": session.started.isoformat(timespec="seconds")}
        reply |= unless_empty(
            branch=clip(page.branch), agent=clip(page.agent), outcome=clip(page.outcome)
        )
    handoff = _fit_handoff(session.handoff, room // 3)
    reply |= handoff
    entries = [_describe_entry(entry) for entry in session.entries]
    entries += [_describe_entry(entry) | {"updated": True} for entry in session.updated]

    def build(count: int) -> Reply:
        sentences = []
        if count < len(entries):
            ending = if_offered(": search_memory with this session.", ".")
            sentences.append(f"{len(entries) - count} more entries{ending}")
        if Handoff(**handoff) != session.handoff:
            advice = if_offered("get_memory with this id has the whole handoff.")
            sentences.append(advice or "The handoff is cut short.")
        return reply | {"entries": entries[:count]} | unless_empty(message=" ".join(sentences))

    return fitting.fit(build, len(entries), room, least=0)


def _fit_handoff(handoff: Handoff, room: int) -> Reply:
    def build(length: int) -> Reply:
        summary = clip(handoff.summary, length)
        return unless_empty(summary=summary, next_steps=clip(handoff.next_steps, length))

    return fitting.fit(build, max(len(handoff.summary), len(handoff.next_steps), 1), room)


def _describe_entry(entry: StoredEntry) -> Reply:
    content = clip(entry.title_and_content, _LONGEST_ENTRY)
    reply = {"id": entry.id, "kind": entry.kind, "status": entry.status, "content": content}
    return reply | unless_empty(private=entry.private)


TOOL = Tool(
    "manage_session",
    "Before you stop, call end: the next brief opens with its summary. "
    "start groups writes, get shows a session, mark sets its outcome.",
    (
        Argument(
            "action",
            "start, end, get or mark",
            required=True,
            choices=("start", "end", "get", "mark"),
        ),
        Argument("id", "Default: yours or latest"),
        Argument("summary", "What was done or failed", limit=inputs.HANDOFF),
        Argument(
            "next_steps", "One a line. They become tasks", separator="\n", limit=inputs.HANDOFF
        ),
        Argument("outcome", "succeeded, partial, failed"),
    ),
    _run,
    only_reads=lambda arguments: arguments["action"] == "get",
)
