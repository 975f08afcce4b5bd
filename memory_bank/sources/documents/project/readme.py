"""Find the sentences of a README that say what the project is, or else say nothing."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from memory_bank.markdown import front_matter, vocabulary
from memory_bank.sources.documents.project import boilerplate, prose
from memory_bank.sources.documents.project.prose import Prose

_LONGEST_DESCRIPTION = 320
# A shorter text is a motto, which the next paragraph may explain.
_LONGEST_MOTTO = 90
_FEWEST_WORDS = 3
_FEWEST_UNSPACED_CHARACTERS = 6
_MOST_LINKED_SHARE = 0.6

_ABOUT_HEADING = re.compile(
    r"about(?: th(?:e|is) \w+)?|(?:project )?(?:overview|description|summary)|intro(?:duction)?"
    r"|purpose|synopsis|what(?: is|s) (?!new|next|in).+|what it (?:is|does)|what"
    r"|über(?:sicht|blick)?|beschreibung|einführung|à propos|présentation|descri(?:pción|ção)"
    r"|introdu(?:cción|ção)|acerca de.*|sobre(?: o projeto)?|описание|о проекте"
    r"|.{0,8}(?:简介|介绍|簡介|介紹|概述|概要|是什么|について|とは|소개|개요)"
)
# These may come first, and interrupt the opening without ending it.
_PASSING_HEADING = re.compile(r"(?:table of )?contents|toc|badges|(?:build )?status|目录|目次")
_OTHER_SUBJECT = re.compile(
    r"\b(?:sponsors?|donat\w+|backers|support|install\w*|licen[cs]\w+|contribut\w+|news"
    r"|getting started|quick ?start|usage|set ?up|requirements|prerequisites|changelog|thanks)\b"
)
# A paragraph that speaks of something other than what the project is.
_ASIDE = re.compile(
    r"^[⚠🚧🚨]|^\W*(?:note|warning|important|tip|caution|notice|attention|todo|update|new|news)\W*[:!\]]"
    r"|^\W*(?:please|see|read|visit|check out|click|join|follow|looking for|if you|for (?:more|\w+ "
    r"documentation|documentation|details)|to (?:get started|install|run|start|build|learn|use)"
    r"|run|install|clone|download|first,|thanks?|copyright|licensed|dual-licensed|released under"
    r"|english|translations?|languages?:|documentation:|source code:|made with|sponsored"
    r"|we(?:'re| are) (?:excited|happy|pleased|hiring|looking))\b"
    r"|\b(?:this (?:readme|document|file|page)|other languages|table of contents"
    r"|this (?:section|folder|directory)|more (?:information|details)"
    r"|(?:this|the) (?:\S+ )?branch|give (?:us|it) a star|our sponsors|stand with)\b",
    re.IGNORECASE,
)
# "Flask is a", "This repository holds", "The Billing API provides"
_DEFINITION = re.compile(
    r"\W*(?P<subject>.{1,60}?)(?: \(.{1,80}?\))?,? "
    r"(?:is (?:an?|the)|are|provides|contains|holds|implements|aims|lets|helps|makes|allows) "
)
# "Flask serves your pages", but not "Flask requires Python".
_ACTION = re.compile(
    r"(?P<subject>This (?:repo|repository|project)|\S+) "
    r"(?!(?:i|ha|wa|doe|require|need|use|run|work|support|depend|follow)s )[a-z]+s "
)
# A heading that is used for its large type: "A till for small tea shops".
_MOTTO = re.compile(r"An? (?:\S+ ){4}")
# A sentence that ends so is finished only by the list below it.
_UNFINISHED = re.compile(
    r"\b(?:is|are|that|which|to|for|of|with|by|as|like|can|will|it|you|and|includ\w+|has|provides"
    r"|supports|offers|features|below|follows"
    r"|(?:following|these|two|three|four|several)(?: \S+){0,3})\W*$",
    re.IGNORECASE,
)
_TEMPLATE = "(?:template|boilerplate|starter|skeleton)"
_THIS_PROJECT = re.compile(r"this(?: \w+)?")
_UNSPACED = re.compile(r"[\u2e80-\u9fff\uac00-\ud7af]")
_SENTENCE_END = re.compile(r"(?<!\b[a-zA-Z])(?<!\bvs)[.!?](?= |$)|[。！？]")


class _Paragraph(NamedTuple):
    text: str
    # It is in the opening, or under a heading such as "About".
    is_introduction: bool
    # It says "NAME is a ...".
    is_definition: bool
    # The number of the section that it is in.
    section: int
    # It leads into a list or an example, so the next paragraph is about that.
    leads_on: bool


def find_description(markdown: str, project_name: str) -> str:
    """Return a few whole sentences in the README's own words, as plain text."""
    body = markdown.removeprefix(front_matter.read(markdown).text)
    found = prose.list_prose(body)
    paragraphs = list(_list_paragraphs(found, project_name))
    introduction = [paragraph for paragraph in paragraphs if paragraph.is_introduction]
    definitions = [paragraph for paragraph in introduction if paragraph.is_definition]
    chosen = definitions or introduction or [each for each in paragraphs if each.is_definition]
    if not chosen:
        return ""
    first = chosen[0]
    text = first.text
    for following in paragraphs[paragraphs.index(first) + 1 :][:1]:
        is_continued = following.section == first.section and not first.leads_on
        if len(text) <= _LONGEST_MOTTO and is_continued:
            stop = "。" if _UNSPACED.match(text[-1]) else "." * text[-1].isalnum()
            text = f"{text}{stop} {following.text}"
    return _keep_whole_sentences(text)


def _list_paragraphs(found: list[Prose], project_name: str) -> Iterator[_Paragraph]:
    """Yield the paragraphs that could describe the project."""
    names = {_squeeze(project_name)}
    section = 0
    is_introduction = True
    is_generated = False
    for block in found:
        if block.linked and block.text.count("|") > 1:
            continue  # A menu.
        if block.level and not (is_introduction and section <= 1 and _MOTTO.match(block.text)):
            title = vocabulary.plain(block.text)
            section += 1
            is_generated |= boilerplate.is_in(block.text)
            # A lesser heading below the table of contents is the first chapter's.
            is_title = section == 1 and (block.level == 1 or not block.is_below_list)
            if is_title and not _OTHER_SUBJECT.search(title):
                names.add(_squeeze(re.split(r"[:(|]| [-–—] ", block.text)[0]))
                is_introduction = _heads_opening(block, found, project_name)
            elif not (title and _PASSING_HEADING.fullmatch(title)):
                subject = _squeeze(title.removeprefix("about "))
                is_introduction = bool(_ABOUT_HEADING.fullmatch(title)) or subject in names
        elif boilerplate.is_in(block.text) or _describes_its_template(block.text, names):
            # The rest is the generator's too, unless it names the project.
            is_generated = True
        elif text := _select_statement(block):
            is_definition = _defines(text, names, is_introduction and not is_generated)
            # What follows an example is likely to be about the example.
            is_opening = not block.is_below_code or text.startswith(("A ", "An "))
            if is_definition or (is_introduction and is_opening and not is_generated):
                yield _Paragraph(text, is_introduction, is_definition, section, text != block.text)


def _heads_opening(heading: Prose, found: list[Prose], project_name: str) -> bool:
    """Say whether the first heading is a title. Below a logo, it may be the first chapter's."""
    title = vocabulary.plain(heading.text)
    if _ABOUT_HEADING.fullmatch(title) or _PASSING_HEADING.fullmatch(title):
        return True
    has_peers = sum(0 < each.level <= heading.level for each in found) > 1
    return heading.level == 1 or not has_peers or _squeeze(project_name) in _squeeze(title)


def _describes_its_template(text: str, names: set[str]) -> bool:
    """Recognise "Our backend template.", left over in a project that is not named as one."""
    is_template = any(re.search(_TEMPLATE, name) for name in names)
    return not is_template and bool(re.fullmatch(rf"[^.]* {_TEMPLATE}\.?", text, re.IGNORECASE))


def _select_statement(block: Prose) -> str:
    """Return a paragraph's text, less a last sentence that leads into a list, or "" if unfit."""
    text = block.text
    if block.linked > len(text) * _MOST_LINKED_SHARE or text.count("|") > 1:
        return ""
    if block.is_below_list and text.startswith(("These ", "Those ")):
        return ""
    is_unfinished = block.is_above_list and text[-1:].isalpha() and _UNFINISHED.search(text)
    if is_unfinished or text.endswith((":", "：")):
        text = _drop_lead_in(text)
    text = _stop_before_aside(text)
    is_long_enough = (
        sum(any(map(str.isalnum, word)) for word in text.split()) >= _FEWEST_WORDS
        or len(_UNSPACED.findall(text)) >= _FEWEST_UNSPACED_CHARACTERS
    )
    return text if is_long_enough else ""


def _stop_before_aside(text: str) -> str:
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(text)), len(text)]
    for start, end in pairwise(starts):
        if _ASIDE.search(text[start:end].lstrip()):
            return text[:start]
    return text


def _drop_lead_in(text: str) -> str:
    """Drop the last sentence, unless it is the only one, and says "X is a ..." in full."""
    if ends := [end.end() for end in _SENTENCE_END.finditer(text)]:
        return text[: ends[-1]]
    definition = _DEFINITION.match(text)
    if definition and " is a" in definition[0] and not _UNFINISHED.search(text):
        return f"{text[:-1].rstrip()}."
    return ""


def _defines(text: str, names: set[str], is_introduction: bool) -> bool:
    action = _ACTION.match(text)
    if is_introduction and action:
        subject = action["subject"]
        if subject.startswith("This ") or _squeeze(subject) in names - {""}:
            return True
    definition = _DEFINITION.match(text)
    if not definition:
        return False
    subject = vocabulary.plain(definition["subject"]).removeprefix("the ")
    if is_introduction and _THIS_PROJECT.fullmatch(subject):
        return True
    return _squeeze(subject) in names - {""}


def _squeeze(name: str) -> str:
    return vocabulary.plain(name).replace(" ", "")


def _keep_whole_sentences(text: str) -> str:
    """Drop the sentences that do not fit. If even the first does not, the brief cuts it."""
    if len(text) <= _LONGEST_DESCRIPTION:
        return text
    ends = [end.end() for end in _SENTENCE_END.finditer(text)]
    fitting = [end for end in ends if end <= _LONGEST_DESCRIPTION]
    return text[: max(fitting, default=_LONGEST_DESCRIPTION * 2)]
