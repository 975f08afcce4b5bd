"""Tags and wiki links inside an entry's text."""

import re

from memory_bank.markdown.entry import Link

_CODE = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|`[^`\n]+`", re.MULTILINE | re.DOTALL)
_TAG = re.compile(r"(?<!\S)#([^\W\d_][\w/-]{0,80})")
_COLOUR = re.compile(r"(?=.*\d)(?:[\da-fA-F]{3}){1,2}(?:[\da-fA-F]{2})?|(?:[A-F]{3}){1,2}|([a-f])\1{2,5}")
_WIKI_LINK = re.compile(r"(?<!\\)\[\[([^\[\]|\n]{1,200})(?:\|[^\[\]\n]{0,200})?\]\]")


def tags(text: str) -> list[str]:
    if "#" not in text:
        return []
    return [tag.rstrip("/-") for tag in _TAG.findall(_CODE.sub(" ", text)) if not _COLOUR.fullmatch(tag)]


def links(text: str) -> list[Link]:
    if "[[" not in text:
        return []
    return [Link("links_to", target.strip()) for target in _WIKI_LINK.findall(_CODE.sub(" ", text))]
