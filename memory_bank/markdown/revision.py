"""What is to change in an entry, whichever form it has."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from memory_bank.markdown import link_items
from memory_bank.markdown.entry import Entry, Fields, Link


@dataclass(frozen=True, slots=True)
class Revision:
    """What is to change in an entry. None leaves a part as it is."""

    content: str | None = None
    title: str | None = None
    # Empty takes the status word away, which leaves whatever the box or the heading says.
    status: str | None = None
    # The time for a new date stamp.
    now: datetime | None = None
    # An empty value removes its field.
    fields: Mapping[str, str] = field(default_factory=dict)
    # The links to add, each with its label.
    link: Mapping[Link, str] = field(default_factory=dict)
    unlink: Collection[Link] = ()

    def resolve_content(self, entry: Entry) -> str:
        """Return the content that the entry is to have."""
        return entry.content if self.content is None else self.content

    def resolve_title(self, old_title: str) -> str:
        """Return the title that an entry is to have in place of `old_title`."""
        return old_title if self.title is None else self.title

    def resolve_status(self, entry: Entry) -> str:
        """Return the status that the entry is to have."""
        return entry.status if self.status is None else self.status

    def resolve_kind(self, entry: Entry) -> str:
        """Return the kind that the entry is to have."""
        return self.fields.get("kind", entry.kind)

    def resolve_fields(self, entry: Entry) -> Fields:
        """Return the bookkeeping that the entry is to have. A hand-written one gets its first."""
        old_fields = dict(entry.fields) or {"id": entry.id, "kind": entry.kind}
        merged = {**old_fields, **self.fields}
        return tuple((name, value) for name, value in merged.items() if value)

    def render_links(self) -> list[str]:
        """Return a list item for each link that is to be added."""
        return [link_items.render(link, label) for link, label in self.link.items()]
