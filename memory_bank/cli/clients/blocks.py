"""Keep a block of our text in a file, between two marks.

    <!-- memory-bank setup 05e3a4b5 -->

    The text.

    <!-- end of memory-bank setup -->

The number is a checksum of the text. While it matches, the text is some version of ours, and may
be updated or removed. Once it does not, the user has edited the text, and it is left alone.
"""

import re
import zlib

from memory_bank.cli.clients.plan import FileName, Plan
from memory_bank.markdown import front_matter
from memory_bank.markdown.setup_block import BLOCK, OPENING

# How each kind of file writes a comment.
MARKDOWN = "<!-- {} -->"
SCRIPT = "# {}"
JAVASCRIPT = "// {}"


def has_block(text: str) -> bool:
    """Say whether a text has our opening mark."""
    return bool(OPENING.search(text))


def read_body(text: str) -> str:
    """Return what stands between the marks, or nothing if there are none."""
    if block := BLOCK.search(text):
        return block["body"].strip("\n") + "\n"
    return ""


def has_other_text(text: str) -> bool:
    """Say whether a Markdown file has anything but front matter and our block."""
    body = text.removeprefix(front_matter.read(text).text)
    return bool(BLOCK.sub("", body).strip())


def plan_block(
    plan: Plan, name: FileName, body: str, *, header: str | None = None, comment: str = MARKDOWN
) -> None:
    """Plan to add a block to a file, or to remove it.

    With a `header`, even an empty one, the file is ours alone: it is that header and the block.
    Without one, the block goes at the end of a file that may hold the user's text too.
    """
    opening = comment.format(f"memory-bank setup {_checksum(body)}")
    closing = comment.format("end of memory-bank setup")
    gap = "\n" if comment == MARKDOWN else ""  # Formatters want it.
    new_block = f"{opening}\n{gap}{body}{gap}{closing}\n"
    is_own_file = header is not None

    def add(text: str) -> str:
        if not text:
            return (header or "") + new_block
        if block := _find_unedited(text, header):
            if block["checksum"] == _checksum(body):
                return text
            return text[: block.start()] + new_block + text[block.end() :]
        if is_own_file or has_block(text):
            plan.warn(f"{name} holds your own text, so it was left as it is.")
            return text
        return f"{text}\n{new_block}"

    def remove(text: str) -> str:
        if block := _find_unedited(text, header):
            return "" if is_own_file else _cut_out(text, block)
        if plan.removing and has_block(text):
            plan.warn(
                f"{name} was edited, so it was left as it is. Take out what you no longer want."
            )
        return text

    plan.edit(name, add, remove, is_script=(header or "").startswith("#!"))


def _find_unedited(text: str, header: str | None) -> re.Match[str] | None:
    """Find our block, unless the user has changed it, or the rest of a file that is ours alone."""
    block = BLOCK.search(text)
    if not block or block["checksum"] != _checksum(block["body"]):
        return None
    rest = text[: block.start()] + text[block.end() :]
    if header is not None and rest.split() != header.split():
        return None
    return block


def _cut_out(text: str, block: re.Match[str]) -> str:
    """Remove a block, with the line break that was added before it."""
    before = text[: block.start()]
    after = text[block.end() :]
    if not after or before.endswith("\n\n"):
        before = before.removesuffix("\n")
    return before + after


def _checksum(body: str) -> str:
    """Hash the words of a text. White space does not count: git and formatters change it."""
    words = " ".join(body.split())
    return f"{zlib.crc32(words.encode(errors='replace')):08x}"
