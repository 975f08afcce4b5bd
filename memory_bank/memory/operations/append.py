"""Add one stamped entry to a file, at most once for each request."""

from dataclasses import dataclass, field

from memory_bank.errors import clip, quoted
from memory_bank.markdown import append as appending
from memory_bank.markdown import items, ticks
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import TASK_KINDS, random_id
from memory_bank.markdown.outline import Heading
from memory_bank.memory import inputs
from memory_bank.memory.entries import checkboxes, homes, replay, sessions
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage import names
from memory_bank.storage.draft import Draft


@dataclass(frozen=True, slots=True)
class Appended:
    """Where a new entry went."""

    id: str
    file: str
    section: str
    # An earlier call with the same request id wrote it, and this one wrote nothing.
    replayed: bool = False
    remarks: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        """Say in a sentence or two what happened."""
        place = self.file
        if self.section:
            place += f' under "{clip(self.section)}"'
        return " ".join([f"Appended to {place}.", *self.remarks])


@operation
def append(
    scope: Scope,
    file: str,
    content: str,
    *,
    section: str = "",
    request_id: str = "",
    session: str = "",
) -> Appended:
    """Add an entry at the end of a file or section, either of which is created if need be."""
    inputs.check_text(inputs.ENTRY, content=content)
    inputs.check_text(inputs.NAME, file=file, section=section)
    inputs.check_text(inputs.NAME, request_id=request_id, session=session)
    inputs.require(file=file, content=content)
    heading = inputs.parse_heading(section)
    inputs.check_storable(content, section)
    name = scope.bank.tree.target(file)
    request = ("append", request_id, name, content, section, session) if request_id else ()
    author = scope.author(session, request)

    def plan(draft: Draft) -> Appended:
        if first := replay.find_first_answer(scope.bank, draft, author):
            return Appended(first.id, first.file, first.section, replayed=True)
        document = draft.open(file)
        kind = _choose_kind(document, heading, content)
        document = homes.with_title(document, heading)
        status, text = checkboxes.read(kind, items.clean(content))
        fields = {"id": random_id(), "kind": kind} | author.fields()
        added = appending.append(document, text, heading, author.now(), fields, status)
        remarks = list(added.remarks)
        if not draft.exists(document.name):
            remarks = _warn_of_close_names(draft, name)
        draft.put(added.document)
        sessions.record_write(draft, author)
        return Appended(added.entry.id, document.name, added.entry.section, remarks=remarks)

    return scope.bank.change(plan).result


def _choose_kind(document: Document, heading: Heading | None, content: str) -> str:
    """Return the place's kind, unless a checkbox makes the entry a task, as it would if typed."""
    kind = appending.kind_at(document, appending.spot_under(document, heading))
    content = items.clean(content)
    if kind in ("plan", "question", "error") or not checkboxes.has_box(content):
        return kind
    # Away from tasks, brackets make a checkbox only after a bullet.
    return "task" if kind in TASK_KINDS or ticks.MARKER.match(content) else kind


def _warn_of_close_names(draft: Draft, new_name: str) -> list[str]:
    close_names = names.close_to(new_name, draft.tree.sweep().stamps)
    if not close_names:
        return []
    return [f"The file is new; close names that were already there: {quoted(close_names)}."]
