"""The conditions that narrow a search to some of the entries."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, tzinfo

from memory_bank.markdown.entry import OUTCOMES, Entry
from memory_bank.markdown.letters import fold


@dataclass(frozen=True, slots=True)
class Filters:
    """What an entry must be like to be found. A filter that is left empty accepts every entry."""

    # The time zone of stamps that do not give their own.
    zone: tzinfo
    # The entry must have one of these kinds, and one of these statuses.
    kinds: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    # It must have all of these tags, which are folded.
    tags: tuple[str, ...] = ()
    # It must be in the file of this name, or in this folder if the name ends in a slash.
    place: str = ""
    # It must not be in any of these files.
    other_than: Collection[str] = ()
    since: datetime | None = None
    # Each pair is a field's name and the values, folded, that the field may have.
    fields: tuple[tuple[str, Collection[str]], ...] = ()
    # It must have a link with one of these relations, which are in lower case.
    relations: tuple[str, ...] = ()

    def accepts(self, entry: Entry) -> bool:
        """Say whether `entry` passes every filter."""
        if self.kinds and entry.kind not in self.kinds:
            return False
        if self.statuses and not any(_has_status(entry, status) for status in self.statuses):
            return False
        if self.tags and not {fold(tag) for tag in entry.tags}.issuperset(self.tags):
            return False
        if self.place and not _is_in(entry, self.place):
            return False
        if entry.file in self.other_than:
            return False
        if self.since and not _is_since(entry, self.since, self.zone):
            return False
        if self.relations and not _has_relation(entry, self.relations):
            return False
        return not self.fields or self._has_fields(entry)

    def _has_fields(self, entry: Entry) -> bool:
        return all(fold(entry.field(name)) in values for name, values in self.fields)


def _has_status(entry: Entry, status: str) -> bool:
    """Match a status as a search means it, which includes outcomes, "open" and "pinned"."""
    if status in OUTCOMES:
        return entry.field("outcome") == status
    if status == "open":
        return entry.is_open
    if status == "pinned":
        return entry.pinned
    return entry.shown_status == status


def _is_in(entry: Entry, place: str) -> bool:
    if place.endswith("/"):
        return entry.file.startswith(place)
    return entry.file == place


def _is_since(entry: Entry, since: datetime, zone: tzinfo) -> bool:
    if not entry.stamp:
        return False
    # An entry with a date and no time could be from any hour of that day.
    if not entry.stamp.has_time:
        return entry.stamp.moment.date() >= since.astimezone(zone).date()
    return entry.stamp.at(zone) >= since


def _has_relation(entry: Entry, relations: Collection[str]) -> bool:
    return any(link.relation.casefold() in relations for link in entry.links)
