"""Print entries, their links and their changes for a person."""

import click

from memory_bank.cli import output
from memory_bank.memory.entries.catalog import mark_if_private, short_label
from memory_bank.memory.operations.get import EntryDetails, EntryLink
from memory_bank.memory.operations.search import Hit
from memory_bank.memory.results import EntryChange, HistoryEvent, StoredEntry
from memory_bank.tools import describe
from memory_bank.tools.search import LONGEST_EXCERPT

_LONGEST_LABEL = 100
# A change to one of these is shown with both values, as in "todo -> done".
_SHORT_ASPECTS = ("status", "kind", "file", "section")


def print_hit(hit: Hit) -> None:
    """Print a search's hit. Of a long text, only the part that matched is shown."""
    _print_entry(hit, [hit.workspace, *_list_facts(hit), hit.outcome], hit.excerpt(LONGEST_EXCERPT))
    _print_doubt(hit.doubt)


def print_details(details: EntryDetails, offset: int) -> None:
    """Print an entry from `offset` on, and then its observations and links."""
    facts = _list_facts(details)
    if details.pinned:
        facts.append("pinned")
    for name in ("key", "confidence", "revision", "outcome", "previous", "next"):
        if value := getattr(details, name):
            facts.append(f"{name} {value}")
    if details.paths:
        facts.append(f"for {', '.join(details.paths)}")
    if details.progress:
        facts.append(f"{details.progress.done} of {details.progress.total} done")
    facts += [f"#{tag}" for tag in details.tags]
    _print_entry(details, facts, details.content[offset:])
    _print_doubt(details.doubt)
    for observation in details.observations:
        output.line(f"  - {observation.id}  {' '.join(observation.title_and_content.split())}")
    for link in details.links:
        _print_link(link)


def print_commit(event: HistoryEvent) -> None:
    """Print the line that stands above the changes of one commit."""
    text = "Not committed"
    if event.commit:
        minute = event.time[: len("2026-03-02T09:00")].replace("T", " ")
        short_hash = event.commit[: describe.SHORT_HASH_LENGTH]
        text = f"{short_hash}  {minute}  {event.author}  {event.subject}"
    click.echo(click.style(output.harmless(text), fg="yellow"))


def print_change(change: EntryChange, *, with_texts: bool = False) -> None:
    """Print a change as one line, or `with_texts`, above the text as it became and as it was."""
    entry = change.entry
    text = f"  {change.type:<8}{entry.id}  {entry.file}"
    if not with_texts:
        text += f"  {first_line(entry)[:_LONGEST_LABEL]}"
    if aspects := _describe_aspects(change):
        text += f"  ({'; '.join(aspects)})"
    output.line(text)
    if not with_texts:
        return
    if not change.before:
        output.line(output.indented(entry.content, 6))
    elif "content" in change.aspects:
        output.line(output.indented(entry.content, 6))
        output.line(f"    was:\n{output.indented(change.before.content, 6)}")


def first_line(entry: StoredEntry) -> str:
    """Return an entry's title, or if that is not apart from its text, the text's first line."""
    if entry.title and not entry.hand_written:
        return entry.title
    return entry.content.partition("\n")[0]


def _list_facts(entry: StoredEntry) -> list[str]:
    facts = [entry.collection, entry.kind] if entry.collection else [entry.kind, entry.status]
    if entry.private:
        facts.append("private")
    if entry.collection and entry.kind == "decision":
        facts.append(entry.status)
    if entry.outdated:
        facts.append("outdated")
    return [*facts, entry.iso_time or "", describe.section(entry.section)]


def _print_entry(entry: StoredEntry, facts: list[str], text: str) -> None:
    place = f"{entry.file}, page {entry.page}" if entry.page else f"{entry.file}:{entry.line}"
    heading = [
        click.style(output.harmless(place), fg="cyan", bold=True),
        click.style(output.harmless(entry.id), fg="yellow"),
        click.style(output.harmless(" · ".join(filter(None, facts))), dim=True),
    ]
    click.echo("  ".join(heading))
    # A hand-written entry's title is its heading, which the text starts with.
    if entry.title not in text:
        text = f"{entry.title}\n{text}"
    output.line(output.indented(text, 2))


def _print_doubt(doubt: str) -> None:
    if doubt:
        click.echo(click.style(output.harmless(f"  To check: {doubt}"), fg="yellow"))


def _print_link(link: EntryLink) -> None:
    arrow = f"{link.relation} ->" if link.direction == "out" else f"<- {link.relation}"
    if link.depth > 1:
        arrow = f"{link.via} {arrow}"
    if link.entry:
        label = short_label(link.entry, _LONGEST_LABEL)
        end = f"{link.entry.id}  {mark_if_private(label, link.entry.private)}"
    elif link.candidates:
        end = f"{link.target} (one of {', '.join(link.candidates)})"
    else:
        end = f"{link.target} (missing)"
    output.line(f"{'  ' * link.depth}{arrow} {end}")


def _describe_aspects(change: EntryChange) -> list[str]:
    aspects = []
    for name in _SHORT_ASPECTS:
        if name in change.aspects:
            old = getattr(change.before, name) or "(none)"
            new = getattr(change.entry, name) or "(none)"
            aspects.append(f"{old} -> {new}")
    aspects += [name for name in change.aspects if name not in _SHORT_ASPECTS]
    if isinstance(change, HistoryEvent) and change.type == "added" and change.entry.agent:
        aspects.append(f"by {change.entry.agent}")
    return aspects
