"""Create a file, or replace a passage, a section or a whole file, and report what was lost."""

from collections import Counter
from dataclasses import dataclass, field

from memory_bank import limits
from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.markdown import edit, front_matter, lines, quoted_markers, replace
from memory_bank.markdown.document import Document, version
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.outline import Heading
from memory_bank.markdown.replace import Replaced
from memory_bank.memory import inputs
from memory_bank.memory.entries import homes
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage import credentials
from memory_bank.storage.draft import Draft


@dataclass(frozen=True, slots=True)
class NotableLoss:
    """A removed entry that somebody may miss."""

    id: str
    text: str
    # Some of "open", "pinned" and "linked to".
    reasons: list[str]


@dataclass(frozen=True, slots=True)
class FileWritten:
    """What a write did to a file."""

    file: str
    # Of the text that was written, for replacing it again.
    version: str
    remarks: list[str]
    lines_removed: int = 0
    trash_id: str = ""
    notable_losses: list[NotableLoss] = field(default_factory=list)
    # What undoes it. Empty if nothing had to be written.
    write_id: str = ""


@dataclass(frozen=True, slots=True)
class _Request:
    content: str
    heading: Heading | None
    old_text: str
    expected_version: str | None

    @property
    def reason(self) -> str:
        if self.old_text:
            return "replaced a passage"
        if self.heading:
            return f'replaced "{clip(self.heading.title)}"'
        return "replaced the file"


@operation
def write(
    scope: Scope,
    file: str,
    content: str,
    *,
    section: str = "",
    old_text: str = "",
    expected_version: str = "",
) -> FileWritten:
    """Replace `old_text`, or else a section, or else the whole file, with `content`."""
    inputs.check_text(inputs.FILE, content=content)
    inputs.check_text(inputs.PASSAGE, old_text=old_text)
    inputs.check_text(inputs.NAME, file=file, section=section, expected_version=expected_version)
    request = _Request(
        content.removeprefix("\ufeff"),
        inputs.parse_heading(section),
        old_text,
        expected_version.strip() or None,
    )

    def plan(draft: Draft) -> tuple[Document, Replaced]:
        old = draft.open(file)
        exists = draft.exists(old.name)
        if not exists and (old_text or request.expected_version):
            advice = if_offered(" To create it, leave out old_text and expected_version.")
            raise BankError("not_found", f"{old.name} does not exist.{advice}")
        inputs.check_storable(content, section, already_stored=old.text)
        replaced = _replace(old, request, exists=exists)
        if replaced.document.has_conflict_markers and not old.has_conflict_markers:
            replaced = _replace_quoting_markers(old, request, exists=exists)
        if old_text:
            # A passage may be only the value, whose name is in the file already.
            credentials.refuse_secrets(replaced.document.text, already_stored=old.text)
        _check_front_matter(old, replaced.document)
        replaced = _count_revision(old, replaced)
        draft.put(replaced.document, request.reason)
        return old, replaced

    (old, replaced), trashed, write_id = scope.bank.change(plan)
    if not trashed or not trashed.change.lost_lines:
        return FileWritten(old.name, replaced.version, replaced.remarks, write_id=write_id)
    return FileWritten(
        old.name,
        replaced.version,
        replaced.remarks,
        lines_removed=len(trashed.change.lost_lines),
        trash_id=trashed.id,
        notable_losses=_find_notable_losses(scope, old, replaced.document),
        write_id=write_id,
    )


def _replace(document: Document, request: _Request, *, exists: bool) -> Replaced:
    content = lines.to_lf(request.content)
    expected = request.expected_version
    if request.old_text:
        old_text = lines.to_lf(request.old_text)
        return replace.replace_passage(document, request.heading, old_text, content, expected)
    if request.heading:
        if not exists:
            document = homes.with_title(document, request.heading)
        return replace.replace_section(document, request.heading, content, expected)
    if exists:
        return replace.replace_file(document, content, expected)
    # A new file keeps the line ends that it was given.
    return Replaced(document.splice(0, 0, request.content), version(request.content), [])


def _replace_quoting_markers(document: Document, request: _Request, *, exists: bool) -> Replaced:
    """Write the text so that its conflict markers are not taken for a merge that is unfinished."""
    content = quoted_markers.escape(lines.to_lf(request.content))
    quoting = _Request(content, request.heading, request.old_text, request.expected_version)
    replaced = _replace(document, quoting, exists=exists)
    if replaced.document.has_conflict_markers:
        raise BankError(
            "unsafe_write",
            f"{document.name} would have conflict markers, so nothing was written. "
            "To quote them, keep them in a code fence.",
        )
    remark = "The conflict markers were taken as a quotation, and each got a backslash."
    return Replaced(replaced.document, replaced.version, [*replaced.remarks, remark])


def _check_front_matter(old: Document, new: Document) -> None:
    if new.front.text != old.front.text:
        size = front_matter.size(new.front.text)
        limits.check("The front matter", size, limits.FRONT_MATTER, "Move text below it.")


def _count_revision(old: Document, replaced: Replaced) -> Replaced:
    """Raise a spec's revision number, which changes the version if that covers the whole file."""
    revised = edit.with_next_revision(old, replaced.document)
    if revised is replaced.document:
        return replaced
    if replaced.version == version(replaced.document.text):
        return Replaced(revised, version(revised.text), replaced.remarks)
    return Replaced(revised, replaced.version, replaced.remarks)


def _find_notable_losses(scope: Scope, old: Document, new: Document) -> list[NotableLoss]:
    removed = _find_removed_entries(old, new)
    if not removed:
        return []
    link_targets = {link.target.casefold() for entry in scope.catalog() for link in entry.links}
    losses = []
    for entry in removed:
        reasons = []
        if entry.is_open:
            reasons.append("open")
        if entry.pinned:
            reasons.append("pinned")
        if entry.id.casefold() in link_targets or entry.title.casefold() in link_targets:
            reasons.append("linked to")
        if reasons:
            losses.append(NotableLoss(entry.id, entry.title or entry.content, reasons))
    return losses


def _find_removed_entries(old: Document, new: Document) -> list[Entry]:
    kept_ids = {entry.id for entry in new.entries}
    # A hand-written entry's id changes when its box is ticked or it is moved, which is no loss.
    new_texts = Counter(entry.content for entry in new.entries if entry not in old.entries)
    removed = []
    for entry in old.entries:
        if entry.id in kept_ids:
            continue
        new_texts[entry.content] -= 1
        if entry.has_bookkeeping or new_texts[entry.content] < 0:
            removed.append(entry)
    return removed
