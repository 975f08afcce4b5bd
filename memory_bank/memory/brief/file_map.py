"""List the files that the brief takes little or nothing from, so that a reader knows of them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from memory_bank.markdown import vocabulary
from memory_bank.markdown.document import Document
from memory_bank.memory.brief import parts
from memory_bank.memory.brief.layout import Part
from memory_bank.memory.brief.lines import Line, collapse_spaces
from memory_bank.storage import credentials

# A folder with more files than this gets one line, as does each source of imported notes.
_MOST_FILES_IN_A_FOLDER = 8
_MOST_HEADINGS = 6


def describe_files(documents: Mapping[str, Document], usual_files: Collection[str]) -> Part:
    """Return a line for each file with hand-written text that is not one of the usual ones."""
    others = [
        document
        for name, document in documents.items()
        if name not in usual_files and _is_worth_naming(document)
    ]
    counts = Counter(_find_folder(document) for document in others)
    crowded = {
        folder for folder, count in counts.items() if folder and count > _MOST_FILES_IN_A_FOLDER
    }
    crowded.update(_find_folder(document) for document in others if _is_imported(document))
    alone = [document for document in others if _find_folder(document) not in crowded]

    def list_lines() -> Iterator[Line]:
        yield from map(_word_file, alone)
        yield from (Line(f"{folder}/: {counts[folder]:,} files") for folder in sorted(crowded))

    return Part(parts.OTHER_FILES, list_lines(), len(alone) + len(crowded))


def _is_worth_naming(document: Document) -> bool:
    if document.file.archived or document.file.is_guide or document.file.kind == "decision":
        return False
    if page := document.page:
        return page.kind != "session" and not page.is_obsolete
    listed = (entry for entry in document.entries if not entry.is_search_only)
    return any(not entry.is_obsolete and not entry.has_bookkeeping for entry in listed)


def _is_imported(document: Document) -> bool:
    return bool(document.page and document.page.is_imported and "/" in document.name)


def _find_folder(document: Document) -> str:
    if _is_imported(document):
        return document.name.rpartition("/")[0]
    folder, slash, _ = document.name.partition("/")
    return folder if slash else ""


def _word_file(document: Document) -> Line:
    titles = document.recall(
        "main headings", lambda: [part.title for part in document.sections[1:] if part.level <= 2]
    )
    if document.page:
        titles = [document.page.title, *titles]
    telling = [title for title in dict.fromkeys(titles) if not vocabulary.is_stock(title)]
    about = credentials.mask("; ".join(telling[:_MOST_HEADINGS]))
    return Line(collapse_spaces(f"{document.name}: {about}").removesuffix(":"))
