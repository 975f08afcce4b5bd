"""Give an entry some aspects of another version of itself, such as that one's status or place."""

from collections.abc import Collection

from memory_bank.markdown import document
from memory_bank.markdown.encoding import Source
from memory_bank.markdown.entry import Entry
from memory_bank.markdown.outline import Heading
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, moving, set_aside
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.entries.linking import label_for
from memory_bank.storage.draft import Draft

PLACE = {"file", "section"}

# The aspects that are fields of the bookkeeping.
_FIELDS = ("tags", "key", "paths", "pinned", "confidence", "outcome")


def read_entries(file: str, excerpt: str) -> dict[str, Entry]:
    """Return the entries of a record's excerpt, by id."""
    return {entry.id: entry for entry in document.parse(file, Source(excerpt)).entries}


def copy_aspects(
    draft: Draft, entry: Entry, version: Entry, aspects: Collection[str], reason: str
) -> Entry:
    """Make the entry like `version` in these aspects, and return it as it then is."""
    if not aspects:
        return entry
    is_whole_file = Catalog(draft.documents()).is_whole_file(entry)
    editing.adopt(draft, [entry])
    if is_whole_file and "file" in aspects:
        entry = moving.rename_file(draft, entry.file, version.file).entry
    elif not is_whole_file and PLACE.intersection(aspects):
        heading = Heading(version.section) if version.section else None
        entry = moving.move_entry(draft, entry, version.file, heading).entry
    _, entry = editing.current(draft, entry)
    revision = _make_revision(draft, entry, version, aspects, is_whole_file)
    if revision == Revision():
        return entry
    return editing.revise(draft, entry, revision, reason)


def _make_revision(
    draft: Draft, entry: Entry, version: Entry, aspects: Collection[str], is_whole_file: bool
) -> Revision:
    def take(name: str) -> str | None:
        value: str = getattr(version, name)
        return value if name in aspects and value != getattr(entry, name) else None

    fields = {name: version.field(name) for name in _FIELDS if name in aspects}
    if is_whole_file and "tags" in aspects:
        fields["tags"] = ",".join(version.tags)  # Those of the front matter are no field.
    if take("content") and version.kind == "session":
        fields["ended"] = version.field("ended")  # It says which handoff is the latest.
    if take("kind"):
        fields["kind"] = version.kind
    if take("status"):
        fields[set_aside.FIELD] = version.field(set_aside.FIELD)
    links = {}
    unlink = []
    if "links" in aspects:
        unlink = [link for link in entry.links if link not in version.links]
        catalog = Catalog(draft.documents())
        for link in version.links:
            targets = catalog.with_id(link.target)
            links[link] = label_for(targets[0], draft.privacy, entry.file) if targets else ""
    return Revision(
        take("content"),
        take("title"),
        take("status"),
        fields=fields,
        link=links,
        unlink=tuple(unlink),
    )
