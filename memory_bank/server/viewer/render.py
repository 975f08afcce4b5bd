"""Render Markdown as HTML that is safe to show.

HTML in a note stays text, images are not loaded, and links lead only to the web or into the bank.
"""

import re
import threading
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from memory_bank.markdown import bookkeeping, inline, lines, mentions
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import ID_DIGIT
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.server.viewer import addresses
from memory_bank.server.viewer.addresses import Destination

# An entry as the brief cites it, unless a Markdown link starts there: [a1b2c3d4 2026-01-05]
_CITATION = re.compile(rf"\[(?P<id>{ID_DIGIT}{{8,12}})(?: (?P<date>[\d-]{{10}}))?\](?![(\[])")
# The start of a stamped entry: [2026-01-05 14:30:00] -
_STAMP = re.compile(r"\\?\[(?P<minute>\d{4}-\d\d-\d\d \d\d:\d\d)(?::\d\d)?\\?\] -(?!\S)")
# The start of a task: "[ ] " or "[x] "
_CHECKBOX = re.compile(r"\[(?P<mark>[ xX])\] ")
_COMMENT = re.compile(r"<!--(?P<text>[^<]{0,1000}?)-->")
# A table's cell has no other way to break a line.
_LINE_BREAK = re.compile(r"<br ?/?>")
# The start of https://example.com or mailto:ann@example.com
_EXTERNAL_URL = re.compile(r"https?://|mailto:", re.IGNORECASE)
# "progress.md" or "specs/sync.md:12", in running text.
_FILE_NAME = re.compile(r"(?<![\w./-])(\w[\w./-]{0,200}\.md(?::\d{1,9})?)(?!\w)")
# The line that gives a reference link its address: [docs]: https://example.com
_DEFINITION = re.compile(r"^ {0,3}\[[^\]\n]{1,200}\]: +\S+.*", re.MULTILINE)

_MAKING_PARSER = threading.Lock()


@dataclass(frozen=True, slots=True)
class Setting:
    """Where a text stands, which decides where its links lead."""

    catalog: Catalog
    file: str = ""
    # For a part of a file: where it starts, counted from 1. Each block then gets its `data-line`.
    first_line: int = 0
    # The id of the entry that starts on each line, which gets a link that opens it.
    entries: Mapping[int, str] = field(default_factory=dict)
    # Our own text, as the brief is, may link to the viewer's views.
    is_ours: bool = False


def render(text: str, setting: Setting) -> str:
    """Return a text as HTML."""
    parser = _get_parser()
    environment: dict[str, Any] = {"setting": setting}
    if document := setting.catalog.documents.get(setting.file):
        environment["references"] = dict(_read_definitions(document))
    tokens = parser.parse(lines.to_lf(text), environment)
    for token in tokens:
        # Table cells are aligned by inline styles, which our content security policy forbids.
        token.attrs.pop("style", None)
        if token.children:
            token.children = _link_file_names(_without_leading_breaks(token.children), setting)
        if setting.first_line and token.map and token.type != "inline":
            token.attrs["data-line"] = setting.first_line + token.map[0]
    _add_entry_links(tokens, setting)
    html: str = parser.renderer.render(tokens, parser.options, environment)
    return html


def render_line(text: str, setting: Setting) -> str:
    """Return one line as HTML, with no paragraph around it."""
    html: str = _get_parser().renderInline(text, {"setting": setting})
    return html


def strip_markup(text: str) -> str:
    """Return the words of one line, without their markup."""
    (line,) = _get_parser().parseInline(text, {"setting": Setting(Catalog({}))})
    shown = ("text", "code_inline", "html_inline")
    parts = [child for child in line.children or () if child.type in shown]
    words = (part.meta.get("words", part.content) for part in parts)
    return "".join(words).strip()


def _get_parser() -> MarkdownIt:
    with _MAKING_PARSER:
        return _make_parser()


@cache
def _make_parser() -> MarkdownIt:
    # Line breaks are kept, as assistants put one statement on each line with no blank line between.
    options = {"html": False, "breaks": True, "linkify": True, "inline_definitions": True}
    parser = MarkdownIt("commonmark", options)
    parser.enable(["table", "strikethrough", "linkify"])
    assert parser.linkify
    # Or "main.py" and "notes.md" would lead to Paraguay and Moldova.
    parser.linkify.set({"fuzzy_link": False, "fuzzy_email": False})
    parser.linkify.add("//", None).add("ftp:", None)
    parser.inline.ruler.before("escape", "bank_syntax", _parse_bank_syntax)
    parser.add_render_rule("link_open", _render_link)
    parser.add_render_rule("image", _render_image)
    parser.add_render_rule("definition", _render_definition)
    # It compiles its rules and fills its tables for addresses on first use. Another thread must
    # not see them half made.
    parser.parse("a *b* https://example.com\n")
    return parser


def _read_definitions(document: Document) -> dict[str, Any]:
    """Return the addresses of a file's reference links, which may stand far from their use."""

    def read() -> dict[str, Any]:
        environment: dict[str, Any] = {"setting": Setting(Catalog({})), "references": {}}
        _get_parser().parse("\n\n".join(_DEFINITION.findall(document.text)), environment)
        return dict(environment["references"])

    return document.recall("link definitions", read)


def _parse_bank_syntax(state: StateInline, silent: bool) -> bool:
    """Parse what the bank's format adds to Markdown. This is an inline rule for markdown-it."""
    source = state.src
    position = state.pos
    if silent or source[position] not in "[<\\":
        return False
    setting: Setting = state.env["setting"]
    words = ""
    if match := bookkeeping.COMMENT.match(source, position):
        html = ""
    elif match := _COMMENT.match(source, position):
        html = f'<span class="aside">{escape(match["text"].strip())}</span>'
    elif match := _LINE_BREAK.match(source, position):
        html, words = "<br>", " "
    elif match := mentions.WIKI_LINK.match(source, position):
        target = inline.unescape(match["target"]).strip()
        words = inline.unescape(match["label"] or target)
        html = _link(addresses.follow_name(setting.catalog, setting.file, target), words)
    elif setting.is_ours and (match := _CITATION.match(source, position)):
        html = f"<time>{match['date']}</time> " if match["date"] else ""
        html += _link_to_details(match["id"])
    elif match := _STAMP.match(source, position):
        html = f"<time>{match['minute']}</time>"
    elif position == 0 and (match := _CHECKBOX.match(source)):
        checked = "" if match["mark"] == " " else " checked"
        html = f'<input type="checkbox" disabled aria-label="Done"{checked}> '
    else:
        return False
    token = state.push("html_inline", "", 0)
    token.content = html
    token.meta["words"] = words
    state.pos = match.end()
    return True


def _without_leading_breaks(children: list[Token]) -> list[Token]:
    """Drop the empty first line that bookkeeping on a line of its own would leave."""
    if len(children) > 1 and not children[0].content and children[1].type == "softbreak":
        return children[2:]
    return children


def _link_file_names(children: list[Token], setting: Setting) -> list[Token]:
    """Make a link of each name of one of the bank's files, unless it is in a link already."""
    is_in_link = False
    for token in children:
        if token.type in ("link_open", "link_close"):
            is_in_link = token.type == "link_open"
        elif token.type == "text" and not is_in_link and ".md" in token.content:
            html = []
            # Every second part is a name.
            for index, part in enumerate(_FILE_NAME.split(token.content)):
                place = index % 2 and addresses.follow_path(setting.catalog, setting.file, part)
                html.append(_link(place, part) if place else escape(part))
            token.type, token.content = "html_inline", "".join(html)
    return children


def _add_entry_links(tokens: list[Token], setting: Setting) -> None:
    """End each entry's first text with a link that opens the entry."""
    texts = [token for token in tokens if token.type == "inline" and token.map]
    starts = [setting.first_line + token.map[0] for token in texts if token.map]
    for line, entry_id in setting.entries.items():
        link = Token("html_inline", "", 0, content=f" {_link_to_details(entry_id)}")
        index = bisect_left(starts, line)
        if index < len(texts):
            texts[index].children = [*(texts[index].children or ()), link]
        else:
            tokens.append(link)  # It is nothing but a block of code.


def _open_tag(place: Destination, attributes: str = "") -> str:
    if place.entry:
        attributes += f' data-entry="{escape(place.entry)}"'
    return f'<a href="{escape(place.href)}"{attributes}>'


def _link(place: Destination | None, label: str) -> str:
    if not place:
        return f'<a class="broken" title="Nothing in the bank has this name">{escape(label)}</a>'
    return f"{_open_tag(place)}{escape(label)}</a>"


def _link_to_details(entry_id: str) -> str:
    attributes = ' class="details" aria-label="Open this entry" title="Open this entry"'
    return f"{_open_tag(addresses.to_entry(entry_id), attributes)}</a>"


def _render_link(
    renderer: RendererHTML,
    tokens: Sequence[Token],
    index: int,
    options: object,
    env: dict[str, Any],
) -> str:
    """Return a link's opening tag, which has no href unless it leads to the web or to a note."""
    setting: Setting = env["setting"]
    target = str(tokens[index].attrs["href"])
    if _EXTERNAL_URL.match(target):
        return f'<a href="{escape(target)}" target="_blank" rel="noopener noreferrer">'
    if setting.is_ours and target.startswith("#/"):
        return _open_tag(Destination(target))
    if place := addresses.follow_path(setting.catalog, setting.file, target):
        return _open_tag(place)
    return f'<a class="broken" title="Not in the bank: {escape(target)}">'


def _render_image(
    renderer: RendererHTML, tokens: Sequence[Token], index: int, options: object, env: object
) -> str:
    """Return the image's description, or else its address, in place of the image."""
    image = tokens[index]
    description = image.content or str(image.attrs["src"])
    return f'<span class="aside">Image: {escape(description)}</span>'


def _render_definition(
    renderer: RendererHTML, tokens: Sequence[Token], index: int, options: object, env: object
) -> str:
    """Show a link's definition, since a note such as "[Later]: maybe" looks just like one."""
    parts = tokens[index].meta
    text = f"{parts['label']}: {parts['url']} {parts['title']}"
    return f'<p class="aside">{escape(text.strip())}</p>'
