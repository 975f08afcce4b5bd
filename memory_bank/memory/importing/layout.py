"""Lay out an imported note as the text of a page."""

import posixpath
from collections.abc import Mapping
from urllib.parse import quote

from memory_bank.markdown import front_matter, items, link_items, mentions, pages
from memory_bank.markdown.front_matter import FrontMatter
from memory_bank.markdown.items import Head
from memory_bank.memory.importing.matching import Match
from memory_bank.sources.imports.records import Note

# Before the source's own keys, so that its "status" or "pinned" means nothing to the bank.
_FOREIGN = "source_"

_Values = dict[str, str | list[str]]


def render_page(note: Note, page_id: str, source_format: str, text: str) -> str:
    """Return a page with the note's front matter, and `text` below that."""
    values = {"id": page_id, **_list_values(note, source_format)}
    return "\n".join([*front_matter.with_values("", values), "", *pages.body(text), ""])


def list_changed_values(note: Note, front: FrontMatter, *, renames: bool) -> _Values:
    """Return what is to be set in a page's front matter, now that its note has changed."""
    values = _list_values(note, front.word("imported"))
    # The user may have chosen another kind, and added tags and aliases.
    del values["kind"]
    for key in ("tags", "aliases"):
        values[key] = list(dict.fromkeys([*front.words(key), *values[key]]))
    if not renames:
        del values["title"]
    gone: _Values = {key: "" for key in front.values if key.startswith(_FOREIGN)}
    values = gone | {key: value for key, value in values.items() if value}
    return {key: value for key, value in values.items() if value != front.values.get(key)}


def _list_values(note: Note, source_format: str) -> _Values:
    values: _Values = {
        "kind": note.kind,
        "title": note.title,
        "date": note.date,
        "updated": note.updated,
        "key": note.key,
        "tags": list(note.tags),
        "aliases": list(note.aliases),
        "imported": source_format,
    }
    return values | {_FOREIGN + key: value for key, value in note.properties.items()}


def render_observation(text: str, observation_id: str, entity_id: str) -> str:
    """Return an observation as a list item. It has no stamp, since its source has none."""
    fields = (("id", observation_id), ("kind", "observation"), ("key", entity_id))
    return items.render(Head(fields=fields), text)


def without_final_links(text: str, targets: Mapping[str, Match]) -> str:
    """Take the relations off the end of a text, since a page has its links in just that place."""
    text_lines = text.split("\n")
    if not mentions.without_code(text).endswith(text_lines[-1]):
        return text  # It ends in an open fence.
    while len(text_lines) > 1 and text_lines[-1].startswith(("-", "*", "+")):
        link = link_items.read(text_lines[-1])
        if not link or link.target not in targets or "|" in text_lines[-1]:
            break
        text_lines.pop()
    return "\n".join(text_lines).rstrip()


def point_links(text: str, targets: Mapping[str, Match], holder: str) -> str:
    """Point the links in a text at these pages. A wiki link keeps its words, as its label."""
    parts = []
    reached = 0
    for mention in mentions.targets(text):
        target = targets.get(mention.target)
        if not target:
            continue
        parts.append(text[reached : mention.start])
        reached = mention.end
        if not mention.is_wiki:
            parts.append(quote(posixpath.relpath(target.file, posixpath.dirname(holder) or ".")))
        elif text.startswith(("|", "\\|"), mention.end):
            parts.append(target.id)
        else:
            is_in_table = text.startswith("|", text.rfind("\n", 0, mention.start) + 1)
            divider = "\\|" if is_in_table else "|"
            parts.append(f"{target.id}{divider}{text[mention.start : mention.end]}")
    return "".join([*parts, text[reached:]])
