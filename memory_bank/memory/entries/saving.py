"""Put a typed entry in a draft: once, in its kind's home, or over the value that its key had."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal

from memory_bank.errors import BankError, clip
from memory_bank.markdown import append, items, link_items, pages
from memory_bank.markdown.append import Spot
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import (
    FILE_KINDS,
    KEYED_KINDS,
    Entry,
    Link,
    default_status,
    marks_for,
    random_id,
)
from memory_bank.markdown.items import Head
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, homes, linking, sessions
from memory_bank.memory.entries.author import Author
from memory_bank.memory.entries.catalog import Catalog, find_nearest, normalize_name, short_label
from memory_bank.memory.entries.linking import ResolvedLink
from memory_bank.storage.draft import Draft

# Of a title that is taken from an entry's first line.
_LONGEST_DERIVED_TITLE = 80


@dataclass(frozen=True, slots=True)
class NewEntry:
    """What a caller wants to save."""

    kind: str
    content: str
    title: str = ""
    key: str = ""
    status: str = ""
    # Other bookkeeping, such as tags and confidence, in its written form.
    fields: dict[str, str] = field(default_factory=dict)
    private: bool = False


@dataclass(frozen=True, slots=True)
class Placed:
    """The entry that now says what was to be saved, and how that came about."""

    entry: Entry
    how: Literal["added", "replaced", "duplicate"]
    remarks: tuple[str, ...] = ()


def place(
    draft: Draft, catalog: Catalog, new: NewEntry, links: list[ResolvedLink], author: Author
) -> Placed:
    """Add the entry, unless it is there already or replaces the one that has its key.

    An entry that is more private than the new one would be does not count for either, and for a
    private note no shared entry does.
    """
    new = _fill_in(catalog, new)
    superseded = linking.find_superseded(links)
    marked = linking.find_to_mark(links, by_private=new.private)
    find_home = cache(lambda: _name_home(draft, catalog, new))

    def counts(entry: Entry) -> bool:
        if new.private:
            return entry.private
        return not draft.privacy.is_more_private(entry.file, find_home())

    predecessor = _find_entry_to_replace(catalog, new, superseded, counts)
    if predecessor and any(link.target == predecessor for link in links):
        raise BankError("invalid_argument", f"{predecessor.id} cannot be linked to itself.")

    if not predecessor:
        duplicate = _find_duplicate(catalog, new, links, counts)
    elif _would_stay_the_same(catalog, predecessor, new, links):
        duplicate = predecessor
    else:
        duplicate = None
    rivals = _list_rival_focuses(catalog, predecessor, superseded, counts)
    if duplicate and "pinned" in new.fields and not duplicate.pinned:
        editing.adopt(draft, [duplicate])
        duplicate = editing.revise(draft, duplicate, Revision(fields={"pinned": "yes"}), None)
    if duplicate and not rivals and all(entry.status == "superseded" for entry in marked):
        return Placed(duplicate, "duplicate")

    touched = linking.list_to_adopt(links, by_private=new.private) + rivals
    if existing := duplicate or predecessor:
        touched.append(existing)
    editing.adopt(draft, touched)
    if duplicate:
        placed = Placed(duplicate, "duplicate")
    elif predecessor:
        placed = Placed(_replace(draft, predecessor, new, links, author), "replaced")
    else:
        open_to_it = [old for old in superseded if draft.privacy.may_carry(old.file, find_home())]
        labels = linking.with_labels(links, draft.privacy, find_home()) if links else {}
        placed = _add(draft, _inherit_from(open_to_it, new), labels, author)
    editing.supersede(draft, marked)
    editing.revise_all(draft, dict.fromkeys(rivals, Revision(status="resolved")))
    sessions.record_write(draft, author)
    return placed


def _fill_in(catalog: Catalog, new: NewEntry) -> NewEntry:
    """Give an observation its entity's id as key, and a file of its own a title."""
    if new.kind == "observation":
        entity = _find_entity(catalog, new.key, private=new.private)
        if new.private and not entity.private:
            raise BankError(
                "invalid_argument",
                f"An observation stands in its entity's file, and {entity.file} is shared. "
                "Save a private note that links to the entity.",
            )
        return replace(new, key=entity.id, private=entity.private)
    if new.kind in FILE_KINDS and not new.title:
        first_line = new.content.partition("\n")[0].strip("#* \t")
        title = clip(" ".join(first_line.split()), _LONGEST_DERIVED_TITLE)
        return replace(new, title=title or new.kind)
    return new


def _name_home(draft: Draft, catalog: Catalog, new: NewEntry) -> str:
    """Return the file that a new entry would go to. For a page, that is a name like its own."""
    if new.kind in FILE_KINDS:
        return pages.file_name(
            homes.find_folder(new.kind, private=new.private), new.title, random_id()
        )
    if new.kind == "observation":
        return _find_entity(catalog, new.key, private=new.private).file
    document, _ = homes.find_place(draft, new.kind, _choose_status(new), private=new.private)
    return document.name


def _choose_status(new: NewEntry) -> str:
    return default_status(new.kind) if new.status in ("", "active") else new.status


def _find_entity(catalog: Catalog, reference: str, *, private: bool) -> Entry:
    all_pages = [document.page for document in catalog.documents.values()]
    entities = [page for page in all_pages if page and page.kind == "entity"]
    file = catalog.path(reference)
    matches = [entity for entity in entities if entity.id == reference or entity.file == file]
    if not matches:
        matches = [
            entity
            for entity in entities
            if normalize_name(entity.title) == normalize_name(reference)
        ]
    matches = [entity for entity in matches if not entity.is_obsolete] or matches
    matches = [entity for entity in matches if entity.private == private] or matches
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise BankError(
            "ambiguous",
            f'"{clip(reference)}" names {catalog.describe(matches)}. Give one\'s id as key.',
        )
    advice = "Save it first, with kind entity."
    if near := find_nearest(reference, {entity.title: entity for entity in entities}):
        advice = f"Nearest: {catalog.describe(near)}."
    raise BankError(
        "not_found",
        f'An observation\'s key is its entity, and none is named "{clip(reference)}". {advice}',
    )


def _inherit_from(superseded: list[Entry], new: NewEntry) -> NewEntry:
    """Pass on the tags, paths and pin, so that a corrected rule is found where the old one was."""
    tags = []
    for entry in superseded:
        tags += [tag for tag in entry.field("tags").split(",") if tag]
    inherited = {}
    if tags:
        inherited["tags"] = ",".join(dict.fromkeys(tags))
    if superseded and all(entry.paths for entry in superseded):
        globs = [glob for entry in superseded for glob in entry.paths]
        inherited["paths"] = ",".join(dict.fromkeys(globs))
    if any(entry.pinned for entry in superseded):
        inherited["pinned"] = "yes"
    return replace(new, fields=inherited | new.fields)


def _find_entry_to_replace(
    catalog: Catalog, new: NewEntry, superseded: list[Entry], counts: Callable[[Entry], bool]
) -> Entry | None:
    """Return the last entry that has the same key, or for an entity the same name and type."""
    is_entity = new.kind == "entity"
    if not is_entity and not (new.kind in KEYED_KINDS and new.key):
        return None
    last = None
    for entry in catalog:
        if (
            entry.kind != new.kind
            or not entry.has_bookkeeping
            or normalize_name(entry.field("key")) != normalize_name(new.key)
        ):
            continue
        if entry.status == "superseded" or entry in superseded:
            continue
        if is_entity:
            if normalize_name(entry.title) == normalize_name(new.title) and counts(entry):
                last = entry
        elif not entry.is_obsolete and counts(entry):
            last = entry
    return last


def _list_rival_focuses(
    catalog: Catalog, kept: Entry | None, superseded: list[Entry], counts: Callable[[Entry], bool]
) -> list[Entry]:
    """Return the other values that merged branches have left under the key of a focus."""
    if not kept or kept.kind != "focus":
        return []
    key = normalize_name(kept.field("key"))
    return [
        entry
        for entry in catalog
        if (entry.kind, entry.status, entry.is_obsolete) == ("focus", "active", False)
        and normalize_name(entry.field("key")) == key
        and entry not in (kept, *superseded)
        and counts(entry)
    ]


def _only_names_an_entity(new: NewEntry) -> bool:
    """Say whether this is an entity with no description, which must not wipe the one it has."""
    return new.kind == "entity" and new.content == new.title


def _would_stay_the_same(
    catalog: Catalog, old: Entry, new: NewEntry, links: list[ResolvedLink]
) -> bool:
    old_links = set(linking.links_by_id(catalog, old).values())
    return (
        (new.content == old.content or _only_names_an_entity(new))
        and (new.status or "active") == old.status
        and normalize_name(new.title) in ("", normalize_name(old.title))
        and (old.pinned or "pinned" not in new.fields)
        and new.fields.get("paths", old.field("paths")) == old.field("paths")
        and all(resolved.link in old_links for resolved in links)
    )


def _find_duplicate(
    catalog: Catalog, new: NewEntry, links: list[ResolvedLink], counts: Callable[[Entry], bool]
) -> Entry | None:
    """Return an unfinished entry with the same kind, text, key, paths and links."""
    new_links = {resolved.link for resolved in links}
    for entry in catalog:
        if entry.content != new.content or entry.kind != new.kind or entry.title != new.title:
            continue
        if entry.is_obsolete or entry.status in ("done", "resolved"):
            continue
        if normalize_name(entry.field("key")) != normalize_name(new.key):
            continue
        if entry.field("paths") != new.fields.get("paths", ""):
            continue
        by_id = linking.links_by_id(catalog, entry)
        # The two texts are equal, so a link within the text need not have been asked for.
        outside_text = {
            resolved
            for link, resolved in by_id.items()
            if f"[[{link.target}" not in entry.content and not link.target.startswith("./")
        }
        if outside_text <= new_links <= set(by_id.values()) and counts(entry):
            return entry
    return None


def _replace(
    draft: Draft, old: Entry, new: NewEntry, links: list[ResolvedLink], author: Author
) -> Entry:
    revision = Revision(
        status=new.status or "active",
        fields=new.fields | author.fields(),
        link=linking.with_labels(links, draft.privacy, old.file),
    )
    if not _only_names_an_entity(new):
        revision = replace(revision, content=new.content)
    if new.kind != "entity":
        # An entity keeps the spelling of its name, and the date when it was first saved.
        revision = replace(revision, title=new.title or None, now=author.now())
    return editing.revise(draft, old, revision, f'replaced "{short_label(old)}"')


def _add(draft: Draft, new: NewEntry, labels: dict[Link, str], author: Author) -> Placed:
    status = _choose_status(new)
    fields = {"key": new.key} | new.fields | author.fields()
    if new.kind in FILE_KINDS:
        if new.kind == "session":
            fields |= sessions.handoff_fields(draft, author)
        body = Revision(new.content, status=status, link=labels)
        page = editing.create_page(
            draft, new.kind, new.title, author.now(), fields, body, private=new.private
        )
        return Placed(page, "added")

    if new.kind == "observation":
        document, spot = _find_end_of_entity(draft, new.key)
    else:
        document, spot = homes.find_place(draft, new.kind, status, private=new.private)
    box, status_word = marks_for(new.kind, status)
    bookkeeping = {"id": random_id(), "kind": new.kind} | fields
    head = Head(
        box=box,
        date=items.format_stamp(author.now()),
        status=status_word,
        fields=tuple(bookkeeping.items()),
    )
    link_lines = [link_items.render(link, words) for link, words in labels.items()]
    added = append.add(document, spot, head, new.content, new.title, link_lines)
    if added.entry.status != status:
        # The heading or the file's front matter gives another status, so ours must be spelt out.
        head = head._replace(status=status)
        added = append.add(document, spot, head, new.content, new.title, link_lines)
    draft.put(added.document)
    return Placed(added.entry, "added", tuple(dict.fromkeys(added.remarks)))


def _find_end_of_entity(draft: Draft, entity_id: str) -> tuple[Document, Spot]:
    all_pages = [document.page for document in draft.documents().values()]
    entity = next(page for page in all_pages if page and page.id == entity_id)
    editing.adopt(draft, [entity])
    document = draft.open(entity.file)
    return document, Spot(len(document.blocks))
