"""Quote the start of what a decision record decides, or else nothing."""

import re

from memory_bank.markdown import claims, vocabulary
from memory_bank.sources.documents.project import boilerplate
from memory_bank.sources.documents.project.outline import Section

_MOST_PREAMBLE = 2
_WEIGHED = "(?:considered|evaluated|discussed|looked at|could)"
_CHOICE = re.compile(
    rf"^we (?!(?:have )?{_WEIGHED})"
    r"|\b(?:we(?:'ll| will| (?:have )?(?:decided|opted|chose))|chosen option|decision is)\b",
    re.I,
)
_WEIGHING = re.compile(rf"\[[ x]\] |\b(?:{_WEIGHED}|options|alternatives)\b", re.I)
# What stands for a sub-heading: "**Why a queue?**" or "**How jobs are retried**".
_QUESTION = re.compile(r"\*\*(?:How|Why|What) [^*]*\*\*|[^.]*\?\W*")
_LIST_MARKER = re.compile(r"^[ \t]*(?:[-*+>]|\d+[.)])[ \t]+", re.MULTILINE)


def quote(sections: list[Section]) -> str:
    """Quote the first of the sections that are headed as the decision."""
    # Of several decisions in one file, none stands for the whole.
    is_one = len({vocabulary.plain(each.title) for each in sections}) == len(sections)
    return _quote_section(sections[0]) if sections and is_one else ""


def _quote_section(section: Section) -> str:
    """Return the paragraph that states the decision, or "" if it may state something else."""
    paragraphs = [text.strip() for text in re.split(r"\n\s*\n", section.text)]
    paragraphs = [text for text in paragraphs if text.strip("-_* ")]
    # The first may only weigh an option that lost.
    choices = [n for n, text in enumerate(paragraphs[:_MOST_PREAMBLE]) if _CHOICE.search(text)]
    text, following, *_ = [*paragraphs[min(choices, default=0) :], "", ""]
    if text.startswith("|") or (not choices and _WEIGHING.search(text.partition(". ")[0])):
        return ""
    if _leads_on(text) and not following.startswith("|"):
        text += f"\n{following}"
    first, *items = _LIST_MARKER.split(text)
    listed = "; ".join(item.strip().rstrip(".;,") for item in items).replace(":; ", ": ")
    ruling = f"{first} {listed}".strip().removesuffix("because").rstrip(", ")
    if is_unwritten(ruling):
        return ""
    if _leads_on(ruling):
        # What it announces is code or a table.
        return "".join(re.split(r"(?<=[.;。])(\s)", ruling)[:-1]).rstrip("; ")
    return ruling


def is_unwritten(ruling: str) -> bool:
    """Say whether a text only holds the place of a decision."""
    is_question = _QUESTION.fullmatch(ruling)
    return bool(is_question) or claims.is_placeholder(ruling) or boilerplate.is_in_ruling(ruling)


def _leads_on(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "because", "："))
