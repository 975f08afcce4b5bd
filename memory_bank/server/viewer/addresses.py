"""Work out where in the viewer a note's link leads. static/place.js reads these addresses."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlencode

from memory_bank.markdown import mentions
from memory_bank.memory.entries.catalog import Catalog

# The line in "notes.md:12", "notes.md:12-20" or "notes.md#L12".
_LINE = re.compile(r"(?::|#L)(\d{1,9})(?:[-:]L?\d+)?$")


class Destination(NamedTuple):
    """A link's address, and the entry that it opens above the current view, if it does that."""

    href: str
    entry: str = ""


def to_view(view: str, **parameters: str | int) -> Destination:
    """Return the address of a view, without the parameters that are empty."""
    given = {name: value for name, value in parameters.items() if value}
    return Destination(f"#/{view}?{urlencode(given)}".removesuffix("?"))


def to_entry(reference: str) -> Destination:
    """Return the address of an entry."""
    return Destination(to_view("search", entry=reference).href, reference)


def to_entry_or_file(id: str, file: str) -> Destination:
    """Return an entry's address, or its file's if it stands for a whole ordinary file."""
    return to_view("files", file=file) if id == file else to_entry(id)


def follow_path(catalog: Catalog, source: str, href: str) -> Destination | None:
    """Return where a Markdown link in the file `source` leads, or None if not into the bank."""
    line = _LINE.search(href)
    path, _, heading = href[: line.start() if line else None].partition("#")
    file = catalog.path(unquote(path).lstrip("/"), source) if path else source
    if not file:
        return None
    return to_view("files", file=file, heading=unquote(heading), line=line[1] if line else "")


def follow_name(catalog: Catalog, source: str, target: str) -> Destination | None:
    """Return where the link `[[target]]` in the file `source` leads, or None if nowhere."""
    name, _, heading = (part.strip() for part in target.partition("#"))
    if heading and not catalog.candidates(target):
        found = catalog.candidates(name or mentions.RELATIVE + source, source)
        if len(found) == 1 and catalog.is_whole_file(found[0]):
            return to_entry(f"{found[0].file}#{heading}")
    found = catalog.candidates(target, source)
    if not found:
        return None
    if len(found) > 1:
        return to_view("search", query=name)
    return to_entry_or_file(found[0].id, found[0].file)
