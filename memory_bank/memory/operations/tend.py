"""What a person does to entries, in the viewer or with a command.

Each operation is one write. It says what happened in a sentence, and gives the id that undoes it.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from memory_bank.errors import BankError, clip, quoted
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import STATUSES, Entry
from memory_bank.markdown.outline import Heading, Section
from memory_bank.memory import inputs, lookup
from memory_bank.memory.entries import statuses, tending, updating
from memory_bank.memory.entries.catalog import Catalog, HasText, is_file, short_label
from memory_bank.memory.operations import delete, restore, update
from memory_bank.memory.operations.read import find_sections
from memory_bank.memory.results import StoredEntry
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage.draft import Draft

_MOST_LISTED = 5
# For each action: what has happened to the entries, and why nothing had to.
_WORDS = {
    "pin": ("Pinned {}.", "pinned already"),
    "unpin": ("Unpinned {}.", "not pinned"),
    "archive": ("Archived {}.", "archived already"),
    "unarchive": ("Brought back {}.", "not archived"),
    "delete": ("Deleted {}.", "gone already"),
    "confirm": ("Confirmed {}.", "confirmed already"),
}


@dataclass(frozen=True, slots=True)
class Done:
    """What an action did."""

    message: str
    # For `undo`, or `memory-bank restore`. Empty if nothing had to change.
    undo_id: str = ""
    # Those of the entries, afterwards.
    ids: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def list_statuses(entry: Entry | StoredEntry) -> list[str]:
    """Return the statuses that an entry's kind can have."""
    return [status for status in STATUSES if statuses.is_status_of(entry.kind, status)]


@operation
def act(
    scope: Scope,
    ids: str | Sequence[str],
    action: str,
    expected_version: str = "",
    *,
    only_ids: bool = False,
) -> Done:
    """Pin, unpin, archive, unarchive, delete or confirm some entries, or give them a status.

    "file#section" names the entries of that section. "done" and "dropped" suit any kind. With
    `only_ids`, an id that has gone cannot be taken for a title or a file.
    """
    inputs.check_text(inputs.NAME, action=action, expected_version=expected_version)
    action = action.strip().lower()
    if action not in tending.ACTIONS:
        action = statuses.find_meaning(action)
    if not action:
        choices = quoted([*tending.ACTIONS, *STATUSES])
        raise BankError("invalid_argument", f"That is no action or status. Use one of {choices}.")
    references = inputs.parse_list("id", [ids] if isinstance(ids, str) else ids, inputs.IDS)
    if not references:
        raise BankError("invalid_argument", "No entry was named.")

    def find(catalog: Catalog) -> list[Entry]:
        if only_ids:
            check_still_there(catalog, references)
        found = [entry for name in references for entry in _find(scope, catalog, name)]
        entries = list(dict.fromkeys(found))
        if expected_version and len(entries) > 1:
            raise BankError("invalid_argument", "A version goes with one entry, not several.")
        # The second half of a double click finds its work done, which is no conflict.
        if tending.has_effect(catalog, entries[0], action):
            updating.check_version(entries[0], expected_version.strip())
        return entries

    confirmations = {}
    if action == "confirm":
        snapshot = scope.bank.refresh()
        entries = find(Catalog(snapshot.documents))
        confirmations = update.write_confirmations(scope, snapshot, entries)
    return carry_out(scope, find, action, confirmations)


@operation
def carry_out(
    scope: Scope,
    find: Callable[[Catalog], list[Entry]],
    action: str,
    confirmations: Mapping[str, str],
) -> Done:
    """Do an action to the entries that `find` gives under the lock."""

    def plan(draft: Draft) -> Done:
        catalog = Catalog(draft.documents())
        named = find(catalog)
        due = [entry for entry in named if tending.has_effect(catalog, entry, action)]
        if action == "delete":
            return _delete(draft, due)
        changed = tending.apply(draft, due, action, confirmations) if due else []
        if not draft.changes():
            return Done(_say_nothing_changed(named, action), ids=[entry.id for entry in named])
        remarks = update.report_other_statuses(draft, named)
        remarks += _report_returns(due, changed, action)
        if unchanged := len(named) - len(due):
            remarks.append(f"{unchanged} more needed no change.")
        ids = [entry.id for entry in tending.reread(draft, [*named, *changed])]
        return Done(_say_changed(changed, action), "", list(dict.fromkeys(ids)), remarks)

    written = scope.bank.change(plan)
    if action == "delete":
        scope.bank.discard_stored_index()
    return replace(written.result, undo_id=written.write_id)


@operation
def edit(
    scope: Scope,
    id: str,
    *,
    content: str | None = None,
    title: str | None = None,
    tags: Iterable[str] | None = None,
    status: str = "",
    expected_version: str = "",
) -> Done:
    """Correct one entry. What is None stays as it is, and an empty title or tags are removed."""
    if content is not None and not content.strip():
        message = "The text is empty, so nothing was changed. To remove the entry, delete it."
        raise BankError("invalid_argument", message)
    entry = find_one(scope, id)
    tags = None if tags is None else inputs.parse_tags(tags)
    if tags is not None and set(tags) == set(_list_own_tags(scope, entry)):
        tags = None
    if content is None and title is None and tags is None and not status:
        return Done(f"{name_one(entry)} is unchanged.", ids=[entry.id])
    new_status = status and tending.choose_status(entry, statuses.find_meaning(status) or status)
    if status and content is None and title is None and tags is None:
        return act(scope, [entry.id], new_status, expected_version)
    updated = update.update(
        scope,
        [entry.id],
        content=content or "",
        title=title or "",
        clear=["title"] if title is not None and not title.strip() else [],
        tags=tags,
        status=new_status,
        expected_version=expected_version,
    )
    if not updated.write_id:
        return Done(f"{name_one(entry)} is unchanged.", ids=updated.ids)
    now = next(iter(scope.catalog().with_id(updated.id)), entry)
    return Done(f"Edited {name_one(now)}.", updated.write_id, updated.ids, updated.remarks)


@operation
def find_one(scope: Scope, id: str) -> Entry:
    """Return the entry that `edit` would change."""
    inputs.check_text(inputs.NAME, id=id)
    inputs.require(id=id)
    catalog = scope.catalog()
    if catalog.names_a_section(id.strip()):
        message = f'"{clip(id)}" is a section. Name one of its entries, or edit the file.'
        raise BankError("invalid_argument", message)
    return _find(scope, catalog, id.strip())[0]


@operation
def find_unedited(scope: Scope, entry: Entry) -> Entry:
    """Return an entry as it is now, or raise a conflict if its text has changed since it was read.

    The conflict shows the present text. A new status or pin is none.
    """
    catalog = scope.catalog()
    same = [
        other
        for other in catalog
        if not other.has_written_id and other._replace(id=entry.id, status=entry.status) == entry
    ]
    found = catalog.with_id(entry.id) or same
    if len(found) == 1 and found[0].content == entry.content:
        return found[0]
    if len(found) == 1:
        change = f"was changed meanwhile, so nothing was saved. It now says:\n{found[0].content}"
    else:
        change = f"was reworded in {entry.file} or removed meanwhile, so nothing was saved."
    raise BankError("conflict", f"{name_one(entry)} {change}")


def check_still_there(catalog: Catalog, ids: Iterable[str]) -> None:
    """Raise a conflict unless each is the id of an entry."""
    if not all(map(catalog.with_id, ids)):
        raise BankError("conflict", "That entry has been changed or removed meanwhile.")


def change_tags(scope: Scope, entry: Entry, add: Iterable[str], remove: Iterable[str]) -> list[str]:
    """Return the tags for `edit` that add some to an entry's, and remove others."""
    own = _list_own_tags(scope, entry)
    unwanted = inputs.parse_tags(remove)
    if fixed := [tag for tag in unwanted if tag in entry.tags and tag not in own]:
        message = f"The tag {quoted(fixed)} is in its text or its file's front matter. Edit that."
        raise BankError("invalid_argument", message)
    new = [tag for tag in inputs.parse_tags(add) if tag not in entry.tags]
    return [tag for tag in (*own, *new) if tag not in unwanted]


@operation
def undo(scope: Scope, undo_id: str) -> Done:
    """Take back any write, or any answer to the review."""
    undone = restore.take_back(scope, undo_id)
    if undone.is_of_answer:
        return Done(undone.remarks[-1], "", undone.ids, undone.cautions)
    if not undone.write_id:
        return Done("Nothing was left to undo.", "", undone.ids, undone.cautions)
    message = "Undone, in part." if undone.cautions else "Undone."
    return Done(message, undone.write_id, undone.ids, undone.cautions)


def name_one(entry: HasText) -> str:
    """Return an entry's first words in quotes, to stand inside a sentence."""
    return f'"{short_label(entry).removesuffix(".")}"'


def _list_own_tags(scope: Scope, entry: Entry) -> tuple[str, ...]:
    """Return an entry's tags, less those that it has from its text or its file."""
    catalog = scope.catalog()
    if catalog.is_whole_file(entry):
        return catalog.documents[entry.file].file.tags
    return tuple(filter(None, entry.field("tags").split(",")))


def _find(scope: Scope, catalog: Catalog, reference: str) -> list[Entry]:
    if catalog.names_a_section(reference):
        return _list_section(catalog, reference)
    return lookup.find_entries(scope, catalog, [reference])


def _list_section(catalog: Catalog, reference: str) -> list[Entry]:
    name, _, heading = reference.partition("#")
    file = catalog.find(name.strip())
    document = catalog.documents[file.file]
    entries = []
    if catalog.is_whole_file(file) and heading.strip("# "):
        section, *others = find_sections(document, Heading.parse(heading.lstrip("#")))
        if others:
            raise _make_ambiguity_error(document, [section, *others])
        start, end = document.line_numbers[section.start], document.line_numbers[section.end]
        entries = document.list_entries_between(start, end)
    if not entries:
        message = f'"{clip(reference)}" has no entry of its own, so nothing was changed.'
        raise BankError("invalid_argument", f"{message} Edit {document.name} instead.")
    return entries


def _make_ambiguity_error(document: Document, sections: Sequence[Section]) -> BankError:
    paths = list(dict.fromkeys(section.path for section in sections))
    advice = "Name the entries by their ids."
    if len(paths) == len(sections):
        advice = f"Name one of {quoted(paths[:_MOST_LISTED])}."
    message = f"{len(sections)} sections of {document.name} match, so nothing was changed."
    return BankError("ambiguous", f"{message} {advice}")


def _delete(draft: Draft, entries: list[Entry]) -> Done:
    message = _say_changed(entries, "delete")
    if len(entries) > 1:
        return Done(message, remarks=delete.remove_all(draft, entries))
    deleted = delete.remove(draft, Catalog(draft.documents()), entries[0])
    return Done(message if draft.exists(deleted.file) else deleted.summary, remarks=deleted.remarks)


def _name(entries: Sequence[Entry]) -> str:
    if len(entries) > 1:
        return f"{len(entries)} entries"
    return f"all of {entries[0].file}" if is_file(entries[0]) else name_one(entries[0])


def _say_changed(entries: Sequence[Entry], action: str) -> str:
    if action in _WORDS:
        return _WORDS[action][0].format(_name(entries))
    new_statuses = dict.fromkeys(entry.status for entry in entries)
    return f"Marked {_name(entries)} {' or '.join(new_statuses)}."


def _say_nothing_changed(entries: Sequence[Entry], action: str) -> str:
    if action in _WORDS:
        state = _WORDS[action][1]
    else:
        state = f"{' or '.join(dict.fromkeys(entry.status for entry in entries))} already"
    return f"Nothing had to change: {_name(entries)} {'are' if len(entries) > 1 else 'is'} {state}."


def _report_returns(before: Sequence[Entry], after: Sequence[Entry], action: str) -> list[str]:
    """Say where an entry that has left the archive is, and as what, since that may surprise."""
    if len(before) != 1 or len(after) != 1:
        return []
    if action == "unarchive" or before[0].file != after[0].file:
        return [f"It is in {after[0].file}, and its status is {after[0].status}."]
    return []
