"""Note where an entry stood when it is moved to the archive folder, and take it back there."""

import re

from memory_bank.errors import BankError
from memory_bank.markdown import append, carry, details, edit, move, places, split
from memory_bank.markdown.carry import MOVED_AFTER, MOVED_FROM, MOVED_UNDER, Load, Origin
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.outline import Heading
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, moving
from memory_bank.memory.entries.catalog import Catalog, short_label
from memory_bank.memory.entries.moving import Moved
from memory_bank.storage.draft import Draft

# "notes.md" or "notes.md:Done".
_FILE_AND_SECTION = re.compile(r"(.+?\.(?:md|markdown))(?::(.*))?", re.IGNORECASE)
_NO_ORIGIN = dict.fromkeys((MOVED_FROM, MOVED_UNDER, MOVED_AFTER), "")


def move_entry(draft: Draft, entry: Entry, file_name: str, heading: Heading | None) -> Moved:
    """Move an entry. One that enters the archive takes its details, and its address, along."""
    source, entry = editing.current(draft, entry)
    target = draft.open(file_name) if file_name else source
    if not target.file.archived or target.name == source.name:
        moved = moving.move_entry(draft, entry, file_name, heading)
        if _has_origin(entry) and not draft.open(moved.entry.file).file.archived:
            forgotten = editing.revise(draft, moved.entry, Revision(fields=_NO_ORIGIN), None)
            return Moved(forgotten, moved.remarks)
        return moved

    own_details = details.find_details(source).get(entry, [])
    if staying := [detail for detail in own_details if not details.may_go_along(detail)]:
        raise BankError(
            "invalid_argument",
            f"{Catalog(draft.documents()).describe(staying)} stands below {entry.id} as a detail, "
            "and is still in force. Close or move that first, or give status archived.",
        )
    if source.file.archived:
        origin = _find_origin(source, entry)
    else:
        origin = carry.locate(source, entry, carry.find_predecessors(source)[entry])
    editing.adopt(draft, own_details)
    entry = editing.revise(draft, entry, Revision(fields=origin.fields()), None)

    source = draft.open(source.name)
    # A list item could not keep a dated line's details, or the record that it announces.
    first, *continuation = edit.get_editable_piece(source, entry).blocks
    if own_details or (first.type == "paragraph" and any(block.level for block in continuation)):
        load = _pick_up(draft, source, entry, target)
        spot = append.spot_under(target, heading, in_order=True)
        if _save(draft, source, carry.put_at(target, spot, load), load, "moved"):
            return Moved(_keep_statuses(draft, load.entries, target.name), spot.remarks)
    if own_details:
        raise edit.refusal(entry, f"would not read back from that place in {target.name}")
    return moving.move_entry(draft, entry, file_name, heading)


def _keep_statuses(draft: Draft, entries: list[Entry], archive: str) -> Entry:
    """Spell out each status that an old heading gave, and return the first entry as it is now."""
    for entry in reversed(entries):
        _, moved = editing.current(draft, entry._replace(file=archive))
        if entry.status not in ("active", moved.status):
            moved = editing.revise(draft, moved, Revision(status=entry.status), None)
    return moved


def rename_file(draft: Draft, old_name: str, destination: str) -> Moved:
    """Rename a file. One that enters the archive keeps its old name, if its new one hides that."""
    was_archived = draft.open(old_name).file.archived
    moved = moving.rename_file(draft, old_name, destination)
    document = draft.open(moved.entry.file)
    address = ""
    if document.file.archived and was_archived:
        address = document.front.word(MOVED_FROM)
    elif document.file.archived and places.outside_archive(document.name) != old_name:
        address = old_name
    if address == document.front.word(MOVED_FROM) or document.front.problem:
        return moved
    draft.put(edit.with_front_matter(document, {MOVED_FROM: address}))
    return Moved(Catalog(draft.documents()).file(document.name), moved.remarks)


def can_return(catalog: Catalog, entry: Entry) -> bool:
    """Say whether an entry is in the archive folder, and has a place to go back to."""
    document = catalog.documents[entry.file]
    if not document.file.archived or entry.is_search_only:
        return False
    if catalog.is_whole_file(entry) or entry.field(MOVED_FROM):
        return True
    return not document.page and places.outside_archive(entry.file) in catalog.documents


def bring_back(draft: Draft, entry: Entry) -> Entry:
    """Move an entry with a written id, or a file, from the archive to where it stood."""
    catalog = Catalog(draft.documents())
    if entry.file in catalog.documents and catalog.file(entry.file).id == entry.id:
        address = catalog.documents[entry.file].front.word(MOVED_FROM)
        return rename_file(draft, entry.file, address or places.outside_archive(entry.file)).entry
    source = draft.open(entry.file)
    if not (current := source.written(entry.id)):
        return catalog.find(entry.id)  # It has come back with its parent.

    head = carry.find_head(source, current)
    travellers = carry.pick_up(source, head).entries
    editing.adopt(draft, travellers)
    source, head = editing.current(draft, head)
    origin = _find_origin(source, head)
    origin = origin._replace(after=_skip_archived(catalog, origin))
    target = _return(draft, head, origin)
    noted = [each._replace(file=target) for each in travellers if _has_origin(each)]
    editing.revise_all(draft, dict.fromkeys(noted, Revision(fields=_NO_ORIGIN)))
    return editing.current(draft, entry._replace(file=target))[1]


def _has_origin(entry: Entry) -> bool:
    return any(map(entry.field, _NO_ORIGIN))


def _find_origin(archive: Document, entry: Entry) -> Origin:
    """Read the recorded address. `doctor` needs none, as it copies the file's name and headings."""
    after = entry.field(MOVED_AFTER)
    if address := _FILE_AND_SECTION.fullmatch(entry.field(MOVED_FROM)):
        return Origin(address[1], address[2] or "", entry.field(MOVED_UNDER), after)
    return carry.locate(archive, entry, after)._replace(file=places.outside_archive(archive.name))


def _skip_archived(catalog: Catalog, origin: Origin) -> str:
    """Return the id of the nearest entry above an origin that is not in the archive itself."""
    after = origin.after
    seen = set()
    while after not in seen and (above := catalog.with_id(after)) and above[0].file != origin.file:
        seen.add(after)
        after = above[0].field(MOVED_AFTER)
    return after


def _return(draft: Draft, head: Entry, origin: Origin) -> str:
    """Move an entry to its origin, in its own form if that fits, and return the file's name."""
    source, head = editing.current(draft, head)
    target = draft.open(origin.file)
    piece = edit.get_editable_piece(source, head)
    load = _pick_up(draft, source, head, target)
    if piece.blocks[0].type == "row":
        changed = carry.put_in_table(target, origin, load)
    else:
        level = next((block.level for block in piece.blocks if block.level), 0)
        changed = carry.put_at(target, carry.find_spot(target, origin, level), load)
    if _save(draft, source, changed, load, "brought back"):
        return target.name

    heading = Heading(origin.section) if origin.section else None
    for entry in [entry for entry in load.entries if not move.is_nested(source, entry)]:
        moving.move_entry(draft, entry, target.name, heading)
    return target.name


def _pick_up(draft: Draft, source: Document, head: Entry, target: Document) -> Load:
    """Return an entry's load, with its relative links as `target` must write them."""
    load = carry.pick_up(source, head)

    def rebase(text: str) -> str:
        return moving.rebase_links(draft.folder, text, source.name, target.name)

    return Load(load.entries, rebase(load.text), [rebase(text) for text in load.contents])


def _save(draft: Draft, source: Document, target: Document | None, load: Load, verb: str) -> bool:
    """Put the target that has gained a load, and the source without it, if both worked out."""
    smaller = split.without(source, load.entries) if target else None
    if not target or not smaller:
        return False
    draft.carry(source.name, target.name)
    reason = f'{verb} "{short_label(load.entries[0])}"'
    draft.put_first(edit.with_next_revision(draft.open(target.name), target), reason)
    draft.put(edit.with_next_revision(source, smaller), reason)
    return True
