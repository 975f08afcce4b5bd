"""Find the entries that a caller has named, and say what became of one that is not there."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.markdown.entry import Entry, is_adopted, is_passage_id, looks_like_id
from memory_bank.memory import inputs, lists
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.own_documents import find_own_document
from memory_bank.memory.recovery.losses import find_losses
from memory_bank.memory.scope import Scope
from memory_bank.storage.trash import Record

_MOST_ENTRIES = 100
_LONGEST_PATH = 200


def parse_references(name: str, given: str | Sequence[str]) -> str | list[str]:
    """Check an argument that names entries. One text stays whole, since a title may have commas."""
    if isinstance(given, str):
        inputs.check_text(inputs.IDS, **{name: given})
        return given if given.strip() else ""
    return inputs.parse_list(name, given, inputs.IDS)


def find_entries(
    scope: Scope, catalog: Catalog, references: str | Sequence[str], *, sets_status: bool = True
) -> list[Entry]:
    """Return the entries named in a list, or in one text that may have commas between them."""
    if isinstance(references, str):
        references = _split_references(catalog, references.strip())
    if len(references) > _MOST_ENTRIES:
        raise BankError("invalid_argument", f"Name at most {_MOST_ENTRIES} entries in one call.")
    entries = []
    for reference in references:
        with explaining_absence(scope, reference):
            entries.append(catalog.find_to_change(reference, sets_status=sets_status))
    return list(dict.fromkeys(entries))


def refuse_links_to_documents(scope: Scope, catalog: Catalog, links: Iterable[str]) -> None:
    """Say why a link cannot lead to one of the project's documents, if any of these does."""
    for link in links:
        target = link.rpartition(":")[2].strip()
        if may_be_own_document(catalog, target) and (found := find_own_document(scope, target)):
            raise _make_read_only_error(found[1])


def may_be_own_document(catalog: Catalog, reference: str) -> bool:
    """Say whether this looks like a passage's id or a path, and means nothing in the bank."""
    return (is_passage_id(reference) or "." in reference) and not catalog.candidates(reference)


@contextmanager
def explaining_absence(scope: Scope, reference: str) -> Iterator[None]:
    """Improve the error for an id that is not found because it is deleted, global or a passage."""
    try:
        yield
    except BankError as error:
        if error.code != "not_found":
            raise
        if found := find_own_document(scope, reference):
            raise _make_read_only_error(found[1]) from error
        if explanation := _explain_absence(scope, reference):
            raise BankError("not_found", explanation) from error
        raise


def _split_references(catalog: Catalog, text: str) -> list[str]:
    if catalog.candidates(text):
        return [text]  # A title may have a comma in it.
    parts = text.split(",")
    if lists.read(text):
        parts = inputs.parse_list("id", text, inputs.IDS)
    elif len(parts) == 1 and all(catalog.with_id(word) for word in text.split()):
        parts = text.split()
    return [part.strip() for part in parts if part.strip()] or [text]


def _make_read_only_error(entry: Entry) -> BankError:
    what = "a decision record" if entry.kind == "decision" else "a document"
    return BankError(
        "read_only",
        f"{clip(entry.file, _LONGEST_PATH)} is {what} of the project, outside the bank. It is only "
        "read, so it cannot be changed, superseded or linked to from here. Edit that file instead.",
    )


def _explain_absence(scope: Scope, reference: str) -> str:
    # A word of twelve letters has the form of a passage's id too, but a real id has a digit.
    if is_passage_id(reference) and not reference.isalpha():
        ending = if_offered(", and get_memory needs its collection if that is restricted.", ".")
        return (
            f"{reference} is no entry. "
            f"If it is a passage of a document, it cannot be changed or linked to{ending}"
        )
    if not looks_like_id(reference):
        return ""
    global_bank = scope.workspaces.global_bank()
    if global_bank and Catalog(global_bank.refresh().documents).with_id(reference):
        advice = if_offered("Try again with workspace global.")
        return f"{reference} is in the user's global bank. {advice}"
    writes = scope.bank.journal.list_writes_of(reference)
    if any(loss.id == reference for loss in find_losses(writes, Catalog({}))) and not is_adopted(
        reference
    ):
        return (
            f"{reference} is not in the files now, though no tool removed it. "
            f"If it is not on another branch, `memory-bank restore {reference}` brings it back."
        )
    if record := scope.bank.trash.that_removed(reference):
        return _explain_removal(reference, record)
    return ""


def _explain_removal(entry_id: str, record: Record) -> str:
    restore = f"`memory-bank restore {record.id}`"
    if is_adopted(entry_id) and not record.is_deletion:
        how_to_find = if_offered(", which search_memory finds")
        return (
            f"{entry_id} was edited or removed ({record.reason}). "
            f"An edit gives hand-written text a new id{how_to_find}. "
            f"{restore} would undo that write."
        )
    return (
        f"{entry_id} is gone ({record.reason}). {restore} brings it back, or with --show prints it."
    )
