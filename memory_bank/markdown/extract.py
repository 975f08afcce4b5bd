"""Turn pieces into entries: ids, content, kind, status, time and tags."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from pathlib import PurePosixPath

from memory_bank.markdown import blocks as scanner
from memory_bank.markdown import dates, lines, mentions, outline, pieces, places, vocabulary
from memory_bank.markdown.blocks import Block
from memory_bank.markdown.entry import KINDS, Entry, digest
from memory_bank.markdown.front_matter import FrontMatter
from memory_bank.markdown.groups import Group, groups_of, without_date
from memory_bank.markdown.items import Item
from memory_bank.markdown.outline import Section
from memory_bank.markdown.pieces import Piece
from memory_bank.markdown.places import FileFacts, Place

# The entries made for one version of a file, to be reused by the next.
Made = dict[tuple[Block, ...], tuple[Place, str, Entry]]

_WRAPPER = re.compile(r" *(?:`{3,}|~{3,})[ \t]*(?:(?:markdown|md)[ \t]*\n|\n\s*# )", re.IGNORECASE)
_PROPERTY = r"^[-*+# ]{{0,10}}{}(?:\**[:：][* ]{{0,4}}|[ \t]*\n+)(.{{1,60}})"
_STATUS_LINE = re.compile(_PROPERTY.format("status"), re.IGNORECASE | re.MULTILINE)
_DATE_LINE = re.compile(_PROPERTY.format("date"), re.IGNORECASE | re.MULTILINE)


def extract(
    file: FileFacts,
    front: FrontMatter,
    blocks: Sequence[Block],
    sections: Sequence[Section],
    groups: Sequence[Group],
    line_numbers: Sequence[int],
    earlier: Made,
) -> tuple[dict[Entry, int], Made]:
    """A file's entries in order, each with the line (from 0) where it starts."""
    found: list[tuple[Entry, int]] = []
    cut = _pieces(file, blocks, sections, groups, line_numbers)
    if front.word("id") or front.word("kind").lower() in KINDS:
        found.append((_whole_file(file, front, blocks), 0))
        cut = [piece for piece in cut if (item := piece.blocks[0].item) and (item.fields or item.mark == "box")]
    elif front.text:
        found.append((_entry(Item(lines.to_lf(front.text).strip("- \t\n")), front.text, Place(), file, bare=True), 0))

    made: Made = {}
    for piece in cut:
        known = earlier.get(piece.blocks)
        if not known or known[0] != piece.place or known[1] != piece.form:
            known = piece.place, piece.form, _from_piece(piece, file)
        made[piece.blocks] = known
        found.append((known[2], piece.line))
    return dict(_tell_twins_apart(found)), made


def _pieces(
    file: FileFacts,
    blocks: Sequence[Block],
    sections: Sequence[Section],
    groups: Sequence[Group],
    line_numbers: Sequence[int],
) -> list[Piece]:
    """Assistants sometimes save a whole file inside a ```markdown fence. Its text still holds entries."""
    at = 1 if blocks and blocks[0].type == "blank" else 0
    if at == len(blocks) or blocks[at].type != "fence" or not _WRAPPER.match(blocks[at].body):
        return pieces.cut(blocks, sections, groups, line_numbers, file)
    inside = lines.split(blocks[at].body + "\n")[1:-1]
    inner = scanner.scan("".join(inside))
    inner_sections = outline.sections_of(inner)
    inner_lines = list(accumulate((block.lines for block in inner), initial=line_numbers[at] + 1))
    outer = [*blocks[:at], Block("blank", "", blocks[at].lines, filler=True), *blocks[at + 1 :]]
    return [
        *pieces.cut(inner, inner_sections, groups_of(inner, inner_sections), inner_lines, file),
        *pieces.cut(outer, sections, groups, line_numbers, file),
    ]


def _from_piece(piece: Piece, file: FileFacts) -> Entry:
    first, *rest = piece.blocks
    text = _join(piece.blocks)
    if piece.form == "item" and first.item:
        item = first.item
        if rest:
            item = item._replace(content=item.content + ("\n\n" if first.has_gap else "\n") + _join(rest))
    elif piece.form == "record":
        item = _record(piece.blocks, text)
    else:
        item = Item(text)
    return _entry(item, text, piece.place, file, bare=piece.form == "bare")


def _record(blocks: Sequence[Block], text: str) -> Item:
    first = blocks[0]
    title = without_date(first.title) if first.level else ""
    stamp = next((block.item.stamp for block in blocks if block.item and block.item.stamp), None)
    if not stamp and (date := _DATE_LINE.search(text)):
        stamp = dates.find(date[1])
    status = vocabulary.status(said[1]) if (said := _STATUS_LINE.search(text)) else ""
    return Item(text, status, dated=bool(stamp), stamp=stamp, title="" if vocabulary.is_stock(title) else title)


def _entry(item: Item, text: str, place: Place, file: FileFacts, *, bare: bool = False) -> Entry:
    fields = dict(item.fields)
    kind = "note" if bare else places.kind_of(item, place, file)
    tags = [*filter(None, fields.get("tags", "").split(",")), *mentions.tags(item.content), *file.tags]
    entry = Entry(
        id=fields.get("id") or digest(file.name, place.section, place.label, text),
        file=file.name,
        section=place.section,
        content=item.content,
        kind=kind,
        status=places.status_of(item, kind, place, file),
        # A line whose own date cannot be read does not borrow its heading's.
        stamp=item.stamp if item.dated else place.stamp,
        title=item.title,
        label=place.label,
        tags=tuple(dict.fromkeys(tags)),
        links=(*item.links, *mentions.links(item.content)),
        fields=item.fields,
        bare=bare,
    )
    is_current = entry.is_open or (kind, entry.status) == ("focus", "active")
    return entry._replace(outdated=True) if is_current and (place.outdated or file.archived) else entry


def _whole_file(file: FileFacts, front: FrontMatter, blocks: Sequence[Block]) -> Entry:
    own = [block for block in blocks if not block.has_id and block.body != "<!-- -->"]
    fields = {name: front.word(name) for name in ("id", "kind", "key", "pinned", "confidence", "agent", "session")}
    fields["kind"] = fields["kind"].lower() if fields["kind"].lower() in KINDS else file.kind
    stamp = next(filter(None, (dates.parse(front.word(key)) for key in ("date", "created", "updated"))), None)
    title = front.word("title") or next(
        (block.title for block in blocks if block.level == 1), PurePosixPath(file.name).stem
    )
    written = tuple((name, value) for name, value in fields.items() if value)
    item = Item(_join(own), file.status, dated=True, stamp=stamp, title=title, fields=written)
    return _entry(item, "", Place(), file)._replace(label=lines.to_lf(front.text))


def _join(blocks: Sequence[Block]) -> str:
    above = lines.to_lf("".join(block.text for block in blocks[:-1]))
    return (above + blocks[-1].body).lstrip("\n") if blocks else ""


def _tell_twins_apart(found: list[tuple[Entry, int]]) -> list[tuple[Entry, int]]:
    """Twins add their place and count to the hash, so when one goes, its id does not pass to another."""
    hashed = [entry.id for entry, _ in found if not entry.fields]
    if len(set(hashed)) == len(hashed):
        return found
    counts, seen = Counter(hashed), Counter[str]()
    told = []
    for entry, line in found:
        if not entry.fields and counts[entry.id] > 1:
            seen[entry.id] += 1
            entry = entry._replace(id=digest(entry.id, str(seen[entry.id]), str(counts[entry.id])))
        told.append((entry, line))
    return told
