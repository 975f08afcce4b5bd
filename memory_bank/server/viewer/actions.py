"""What a person can do in the page. Each reply says what happened, and how to undo it."""

from dataclasses import asdict

from memory_bank.errors import BankError
from memory_bank.memory import inputs
from memory_bank.memory.operations import answers, save, sections, tend
from memory_bank.memory.operations.tend import Done
from memory_bank.memory.scope import Scope
from memory_bank.tools.replies import Reply


def save_entry(
    scope: Scope,
    kind: str,
    content: str,
    tags: str = "",
    supersedes: tuple[str, ...] = (),
    private: bool = False,
    request_id: str = "",
) -> Reply:
    """Add an entry."""
    saved = save.save(
        scope,
        kind,
        content,
        tags=tags,
        supersedes=list(supersedes),
        private=private,
        request_id=request_id,
    )
    message = f"Saved to {saved.file}."
    if saved.duplicate:
        message = f"That is already in {saved.file}."
    elif supersedes:
        old = "the old entry" if len(supersedes) == 1 else f"{len(supersedes)} old entries"
        message = f"Saved to {saved.file}, in place of {old}."
    return asdict(Done(message, saved.write_id, [saved.id], saved.warnings))


def edit_entry(
    scope: Scope,
    id: str,
    version: str,
    content: str | None = None,
    title: str | None = None,
    tags: str | None = None,
) -> Reply:
    """Change what is given of an entry's text, title and tags."""
    tend.check_still_there(scope.catalog(), [id])
    own = None
    if tags is not None:
        # The form shows the tags of the text and the file too.
        entry, wanted = tend.find_one(scope, id), inputs.parse_tags(tags)
        own = tend.change_tags(scope, entry, wanted, sorted(set(entry.tags) - set(wanted)))
    done = tend.edit(scope, id, content=content, title=title, tags=own, expected_version=version)
    return asdict(done)


def change_entries(scope: Scope, ids: list[str], action: str, version: str = "") -> Reply:
    """Pin, archive or confirm some entries, or give them a status."""
    # A server may offer this and not that.
    if action.strip().lower() == "delete":
        raise BankError("invalid_argument", "Deleting is a job of its own.")
    return asdict(tend.act(scope, ids, action, version, only_ids=True))


def delete_entries(scope: Scope, ids: list[str], version: str = "") -> Reply:
    """Move some entries to the trash."""
    return asdict(tend.act(scope, ids, "delete", version, only_ids=True))


def rewrite_section(scope: Scope, file: str, key: str, old_text: str, content: str) -> Reply:
    """Replace the text of one section."""
    written = sections.rewrite(scope, file, key, old_text, content)
    message = f"Saved {written.file}." if written.write_id else "Nothing had changed."
    return asdict(Done(message, written.write_id, [], written.remarks))


def settle_items(scope: Scope, keys: list[str], action: str, content: str = "") -> Reply:
    """Give one answer to some items of the review."""
    return asdict(answers.settle(scope, keys, action, content=content))


def undo(scope: Scope, undo_id: str) -> Reply:
    """Take back what one of the others did."""
    return asdict(tend.undo(scope, undo_id))
