"""Where a new entry of each kind goes. A bank's own files and headings come before ours."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from memory_bank.markdown import append, outline
from memory_bank.markdown.append import Spot
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import PRIVATE_FOLDER, default_status
from memory_bank.markdown.outline import Heading
from memory_bank.markdown.vocabulary import Role
from memory_bank.storage.draft import Draft


class Home(NamedTuple):
    """The files in which a kind of entry may live, and the heading to add if none suits it."""

    # Ours first, then what other layouts use for the same thing.
    files: tuple[str, ...]
    heading: str


_DECISIONS = ("decisionLog.md", "decisions.md", "decision-log.md", "decision_log.md")
_PATTERNS = ("systemPatterns.md", "patterns.md", "architecture.md")
_CONVENTIONS = ("systemPatterns.md", "conventions.md", "style-guide.md", *_PATTERNS[1:])
_CONTEXT = ("activeContext.md", "context.md")
_PROGRESS = ("progress.md", "tasks.md", "todo.md", "context.md")

HOMES = {
    "decision": Home(_DECISIONS, "Decisions"),
    "convention": Home(_CONVENTIONS, "Conventions"),
    "pattern": Home(_PATTERNS, "Patterns"),
    "focus": Home(_CONTEXT, "Current Focus"),
    "question": Home(_CONTEXT, "Open Questions"),
    "plan": Home(_PROGRESS, "Roadmap"),
    "task": Home(_PROGRESS, "Current Tasks"),
    "change": Home(("progress.md", "changelog.md", "context.md"), "Change Log"),
    "error": Home(("learnings.md",), "Errors"),
    "solution": Home(("learnings.md",), "Solutions"),
    "dead_end": Home(("learnings.md",), "Dead Ends"),
    "preference": Home(("learnings.md",), "Preferences"),
    "note": Home(("notes.md",), "Notes"),
    "annotation": Home(("notes.md",), "Annotations"),
    "trace": Home(("notes.md",), "Traces"),
}
# Each entry of these kinds is a file of its own. An observation goes in its entity's file.
FOLDERS = {"entity": "entities", "spec": "specs", "session": "sessions"}

# Within a file's name, as in "decisionLog" or "api_notes". Any sign would be Markdown in a title.
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_*`<>\[\]#!:;,-]")


def find_place(
    draft: Draft, kind: str, status: str, *, private: bool = False
) -> tuple[Document, Spot]:
    """Return the file for a new entry, and the spot in it. Either may be new."""
    home = HOMES[kind]
    folder = PRIVATE_FOLDER if private else ""
    documents = _find_existing_files(draft.documents(), home, folder)
    roles = [Role(kind, default_status(kind))]
    # A finished task goes under "Done" if there is such a heading.
    if kind == "task" and status != default_status(kind):
        roles.insert(0, Role(kind, status))
    for role in roles:
        for document in documents:
            if spot := append.spot_for(document, role, in_order=kind == "plan"):
                return document, spot

    document = documents[0] if documents else draft.open(folder + home.files[0])
    document = with_title(document, Heading(home.heading))
    return document, append.standing_list(document, Heading(home.heading, 2))


def find_folder(kind: str, *, private: bool) -> str:
    """Return the folder for a new entry that is a file of its own."""
    return PRIVATE_FOLDER + FOLDERS[kind] if private else FOLDERS[kind]


def with_title(document: Document, first_heading: Heading | None) -> Document:
    """Give an empty file the title that linters ask for, which must differ from its headings."""
    if document.text.strip() or (first_heading and first_heading.level == 1):
        return document
    path = PurePosixPath(document.name)
    title = " ".join(_WORD_BREAK.sub(" ", path.stem).split()) or path.stem
    title = title[0].upper() + title[1:]
    if first_heading and outline.same_title(title, first_heading.title):
        title = f"Memory Bank: {title}"
    return document.splice(0, 0, f"# {title}\n")


def _find_existing_files(
    documents: Mapping[str, Document], home: Home, folder: str
) -> list[Document]:
    wanted = [folder + name.lower() for name in home.files]
    found = {name.lower(): file for name, file in documents.items() if name.lower() in wanted}
    return [found[name] for name in wanted if name in found]
