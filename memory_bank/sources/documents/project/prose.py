"""Reduce Markdown, HTML, reStructuredText and AsciiDoc to the words that a reader would see."""

import re
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from memory_bank.storage import credentials

# The extensions of the documents that are not in Markdown.
OTHER_MARKUPS = ("rst", "adoc", "asciidoc")

_MOST_READ_CHARACTERS = 60_000
_MOST_WORDS = 300
_EMBEDDED_IMAGE = re.compile(r";base64,[\w+/=]++")
# The patterns below would take quadratic time over one of these.
_OVERLONG_WORD = re.compile(r"(?<![!-~])[!-~]{300,}+")
_RST_TITLE = re.compile(
    r"^(?:(?P<over>[=\-~^*#+\"'`])(?P=over){2,}\n)?[ \t]*(?P<title>\S.*)\n"
    r"(?P<under>[=\-~^*#+\"'`])(?P=under){2,}[ \t]*$",
    re.MULTILINE,
)
# A directive, a comment or a link's target, with the lines that are indented below it.
_RST_DIRECTIVE = re.compile(r"^\.\.(?: .*)?$(?:\n+[ \t]+\S.*)*", re.MULTILINE)
# Each pair is a pattern, and the Markdown for it.
_RST_MARKUP = (
    (r"``([^`]+)``", r"<code>\1</code>"),
    (r":(?:\w+:)+`~?([^`<]+?)\s*(?:<[^`]*>)?`", r"\1"),
    (r"`([^`<]+?)\s*(?:<([^`]*)>)?`__?", r"[\1](<\2>)"),
    (r"(?<![\w`>])([^\W_][\w.-]*[^\W_])_(?![\w<])", r"[\1]()"),
    # Badges. Within a sentence a substitution stays, so that `readme` does not quote it.
    (r"(?m)(?:^|(?<=\S))(?: *\|[\w.-][\w .-]{0,80}\|_{0,2}){1,40}+ *$", ""),
    (r"(?m)^:([\w -]+):", r"- \1:"),
    (r"(?m)::$", ":"),
)
_ASCIIDOC_MARKUP = (
    # The lines of the authors and the revision.
    (r"\A((?://.*\n|\n)*= .*\n)(?:\w.*\n){1,2}", r"\1"),
    (r"\{[\w-]+\}[^\s\[]*\[([^\]]*)\]", r"[\1]()"),
    (r"\{([\w-]+)\}", r"|\1|"),
    (r"(?ms)^(-{4,}|\.{4,}|/{4,})$.*?^\1$", ""),
    (r"(?mi)^:(status|date):", r"- \1:"),
    (r"(?m)^(?://|:[\w!-]+:|\[.*\]$|\w+::\S*\[).*\n", ""),
    (r"image:[^\s\[]+\[[^\]]*\]", ""),
    (r"(?:link:|xref:|(?=https?://))([^\s\[]+)\[([^\]^]*)\^?\]", r"[\2](\1)"),
    (r"(?m)^=+(?= )", lambda marks: "#" * len(marks[0])),
)
_BLOCK_TAG = re.compile(r"h[1-6]|p|div|center|[uod]l|li|blockquote|table|t[rdh]|details|pre|hr")
# What these hold is not the main text.
_ASIDE_TAGS = ("li", "table", "details", "pre", "script", "style")
# The second half of "[text][label]", if the label is defined elsewhere.
_LINK_BY_LABEL = re.compile(r"\[([^\[\]]+)\]\[[^\[\]]*\]")
_EMOJI_CODE = re.compile(r"(?<!\S):[a-z][a-z\d_+-]+:(?!\S)")


@dataclass(slots=True)
class Prose:
    """A heading or a paragraph, as plain text."""

    text: str = ""
    # From 1 to 6 for a heading, and otherwise 0.
    level: int = 0
    # How many of its characters are the text of links.
    linked: int = 0
    # Some list is above it, however far.
    is_below_list: bool = False
    # A block of code is above it, in the same section.
    is_below_code: bool = False
    # A list comes next.
    is_above_list: bool = False


def to_markdown(text: str, extension: str) -> str:
    """Rewrite a document's headings and links as Markdown, and drop what has no such form.

    Only the start of a very long document is kept.
    """
    text = _EMBEDDED_IMAGE.sub("", text)[:_MOST_READ_CHARACTERS].replace("\xa0", " ")
    if extension in OTHER_MARKUPS:
        text = _OVERLONG_WORD.sub("", text)
    if extension == "rst":
        text = _RST_DIRECTIVE.sub("", _convert_rst_titles(text))
        for pattern, markdown in _RST_MARKUP:
            text = re.sub(pattern, markdown, text)
    elif extension in OTHER_MARKUPS:
        for pattern, replacement in _ASCIIDOC_MARKUP:
            text = re.sub(pattern, replacement, text)
    return text


def list_prose(markdown: str) -> list[Prose]:
    """Return the headings and paragraphs, without lists, tables, code, images or secrets."""
    reader = _ProseReader()
    # Markup may hide a secret or split one, so both forms are masked.
    reader.feed(_get_parser().render(credentials.mask(markdown)))
    reader.close()
    for prose in reader.found:
        text = _EMOJI_CODE.sub("", _LINK_BY_LABEL.sub(r"\1", prose.text))
        prose.text = credentials.mask(" ".join(text.split()))
    return [prose for prose in reader.found if prose.text or prose.level]


def to_plain(markdown: str) -> str:
    """Return the words of a title, or of the start of a paragraph."""
    # The entity keeps "1. Use Postgres" from being read as a list.
    line = " ".join(["&#32;", *markdown.split()[:_MOST_WORDS]])
    return " ".join(prose.text for prose in list_prose(line))


def _convert_rst_titles(text: str) -> str:
    """Make headings of underlined titles. Their levels follow the order in which styles appear."""
    levels: dict[tuple[str, str], int] = {}

    def convert(title: re.Match[str]) -> str:
        level = levels.setdefault((title["over"], title["under"]), len(levels) + 1)
        return f"{'#' * min(level, 6)} {title['title']}"

    return _RST_TITLE.sub(convert, text)


@cache
def _get_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    # Rule chains are built on first use, which two threads must not do at once.
    parser.render("a\n*b*\n")
    return parser


class _ProseReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found = [Prose()]
        self._depths = dict.fromkeys((*_ASIDE_TAGS, "a", "s", "del"), 0)
        self._has_seen_list = False
        self._has_seen_code = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in self._depths:
            self._depths[tag] += 1
        self._has_seen_list |= tag == "li"
        self._has_seen_code |= tag == "pre"
        if tag in ("ul", "ol"):
            # The white space between two blocks makes an empty one.
            for prose in self.found[-2:]:
                prose.is_above_list = True
        if _BLOCK_TAG.fullmatch(tag):
            self._start_prose(int(tag[1]) if tag[1:].isdigit() else 0)
        elif tag == "br":
            self.found[-1].text += " "
        elif tag == "sup" and self.found[-1].text[-1:].isdigit():
            self.handle_data("^")
        elif tag == "code":
            self.handle_data("`")

    def handle_endtag(self, tag: str) -> None:
        if self._depths.get(tag):
            self._depths[tag] -= 1
        if _BLOCK_TAG.fullmatch(tag):
            self._start_prose(0)
        elif tag == "code":
            self.handle_data("`")

    def handle_data(self, data: str) -> None:
        if any(self._depths[tag] for tag in (*_ASIDE_TAGS, "s", "del")):
            return
        self.found[-1].text += data
        if self._depths["a"]:
            self.found[-1].linked += len(data.strip())

    def _start_prose(self, level: int) -> None:
        self._has_seen_code &= not level
        self.found.append(
            Prose(level=level, is_below_list=self._has_seen_list, is_below_code=self._has_seen_code)
        )
