"""Turn a document's passages into entries that search can index.

Handoffs, plans and ledgers in OPC's layout get their own kind, and a handoff gets its outcome.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memory_bank.markdown import dates
from memory_bank.markdown.entry import PASSAGE_ID_LENGTH, Entry, digest, outcome_named
from memory_bank.markdown.stamp import Stamp
from memory_bank.sources.documents.reader import ReadResult
from memory_bank.storage.collections import Registered

# The start of "2026-01-05_tokens.md" or of "2026-01-05_14-30_tokens.md".
_DATE_IN_NAME = re.compile(
    r"(?P<day>\d{4}-\d\d-\d\d)(?:[_T](?P<hour>\d\d)[-_]?(?P<minute>\d\d)(?!\d{3}))?"
)


@dataclass(frozen=True, slots=True, eq=False)
class Document:
    """One document of a collection, in the form that the search index takes."""

    # Its passages in order, each with the line where it starts, counted from 0.
    entries: Mapping[Entry, int]


def classify(root: Path, name: str) -> Literal["session", "ledger", "plan", "document"]:
    """Tell a document's kind from its path in the collection at `root`."""
    # The collection may be thoughts/, or a folder above or below it, so the root's end counts too.
    *folders, file = (part.lower() for part in (*root.parts[-2:], *name.split("/")))
    if "handoffs" in folders:
        return "session"
    if file.startswith("continuity_"):
        return "ledger"
    if folders[-1] == "plans" and file.endswith(".md"):
        return "plan"
    return "document"


def make_document(registered: Registered, name: str, result: ReadResult, kind: str) -> Document:
    """Make an entry of each passage that was read from the file `name`."""
    outcome = _find_outcome(result.header) if kind == "session" else ""
    date = _find_date(name, result.header)
    entries: dict[Entry, int] = {}
    # Counted so that two passages with the same text get different ids.
    occurrences = Counter[str]()
    for text, line, section, page in result.passages:
        occurrences[text] += 1
        passage_id = digest(
            registered.name, name, section, text, str(occurrences[text]), length=PASSAGE_ID_LENGTH
        )
        fields = [("collection", registered.name)]
        if page:
            fields.append(("page", str(page)))
        if outcome:
            fields.append(("outcome", outcome))
        if not entries:
            fields.append(("first", "yes"))
        entry = Entry(passage_id, name, section, text, kind, "active", date, fields=tuple(fields))
        entries[entry] = line - 1
    return Document(entries)


def make_decision(registered: Registered, name: str, result: ReadResult) -> Document:
    """Make one entry of a decision record, whose id lasts for as long as the file has its name."""
    if not result.passages:
        return Document({})
    header = result.header
    entry = Entry(
        digest(registered.name, name, length=PASSAGE_ID_LENGTH),
        name,
        section="",
        content=result.passages[0].text,
        kind="decision",
        status=header["status"],
        stamp=dates.parse(header["date"]),
        title=header["title"],
        fields=(("collection", registered.name), ("first", "yes")),
    )
    return Document({entry: 0})


def _find_outcome(header: dict[str, str]) -> str:
    for key in ("outcome", "status"):
        if outcome := outcome_named(header.get(key, "")):
            return outcome
    return ""


def _find_date(name: str, header: dict[str, str]) -> Stamp | None:
    """Prefer the header's date to the name's, unless the name adds a time to the same day."""
    in_header = dates.parse(header.get("date", ""))
    in_name = _parse_date_in_name(name)
    if not (in_header and in_name):
        return in_header or in_name
    is_same_day = in_header.moment.date() == in_name.moment.date()
    if is_same_day and not in_header.has_time:
        return in_name
    return in_header


def _parse_date_in_name(name: str) -> Stamp | None:
    match = _DATE_IN_NAME.match(name.rpartition("/")[2])
    if not match:
        return None
    if match["hour"]:
        return dates.parse(f"{match['day']} {match['hour']}:{match['minute']}")
    return dates.parse(match["day"])
