"""The comment that holds an entry's id and other fields, and how users' text is kept from it."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

from memory_bank.markdown import link_items
from memory_bank.markdown.entry import Fields, is_adopted

# A Mac's Option key types a non-breaking space, and text that is copied from a web page has them.
SPACE = r"[ \xa0\u202f]"
# "<!-- id:k3f9x2ab kind:task -->"
COMMENT = re.compile(rf"<(?<!\\<)!--{SPACE}*(id:[\w.-]+(?:{SPACE}+[^\s<>]+)*?){SPACE}*-->")
# "<!--", and what follows it if that would make the comment one of ours.
_COMMENT_OPENER = re.compile(rf"<(?P<backslashes>\\*)!--(?P<ours>{SPACE}*id:| (?:closed )?-->)?")
_ESCAPED_OPENER = re.compile(r"<\\(\\*!--)")


def render(fields: Fields) -> str:
    """Format bookkeeping as an HTML comment, leaving out the empty fields."""
    pairs = " ".join(f"{name}:{_encode_value(value)}" for name, value in fields if value)
    return f"<!-- {pairs} -->"


def _encode_value(value: str) -> str:
    # Letters of any script stay readable.
    encoded = "".join(char if char.isalnum() else quote(char, safe=",/:@+*!") for char in value)
    # Two hyphens in a row would end the comment for some renderers.
    return encoded.replace("--", "-%2D")


def find(line: str) -> re.Match[str] | None:
    """Return a line's last bookkeeping comment, unless that is quoted as code."""
    if "<!--" not in line:
        return None
    last = COMMENT.search(line)
    if not last:
        return None
    while later := COMMENT.search(line, last.end()):
        last = later
    is_quoted = "`" in line[last.end() :] and line[: last.start()].count("`") % 2
    if is_quoted:
        return None
    return last


def fields_of(comment: re.Match[str]) -> Fields:
    """Return the fields of a comment that `find` found. A name alone means "yes".

    A repeated name keeps its first value, so that every reader agrees and nothing displaces the id.
    """
    fields: dict[str, str] = {}
    for field in comment[1].split():
        name, colon, value = field.partition(":")
        if name not in fields:
            fields[name] = unquote(value) if colon else "yes"
    return tuple(fields.items())


def cut_out(comment: re.Match[str]) -> str:
    """Return the line that `find` searched, less the comment and the space before it."""
    return comment.string[: comment.start()].removesuffix(" ") + comment.string[comment.end() :]


def without_adopted_ids(text: str) -> str:
    """Drop the comments that were added to hand-written lines within a longer text."""
    if "<!--" not in text:
        return text
    text_lines = text.split("\n")
    for index, line in enumerate(text_lines):
        found = find(line)
        if found and is_adopted(dict(fields_of(found))["id"]):
            text_lines[index] = cut_out(found)
    return "\n".join(text_lines)


def with_adopted_ids(new_lines: list[str], old_lines: Sequence[str]) -> list[str]:
    """Put such comments back, on each of the new lines that is as it was."""
    marked = {without_adopted_ids(line): line for line in old_lines if "<!--" in line}
    return [marked.pop(line, line) for line in new_lines]


def escape(text: str) -> str:
    """Mark whatever would read as bookkeeping or as a link item, in ways that do not show.

    Text that has such marks already gets one more, so that `unescape` can always take one away.
    """
    return link_items.escape(escape_comments(text))


def unescape(text: str) -> str:
    """Take away what `escape` put in."""
    text = link_items.unescape(text)
    if "\\" not in text:
        return text
    return _ESCAPED_OPENER.sub(r"<\1", text)


def escape_comments(text: str) -> str:
    """Mark each "<!--" that would open one of our comments, or one that is never closed."""
    last_closer = text.rfind("-->")

    def escape_opener(opener: re.Match[str]) -> str:
        is_never_closed = opener.start() > last_closer
        if opener["backslashes"] or opener["ours"] or is_never_closed:
            return "<\\" + opener[0][1:]
        return opener[0]

    return _COMMENT_OPENER.sub(escape_opener, text)
