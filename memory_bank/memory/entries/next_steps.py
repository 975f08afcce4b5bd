"""Make tasks of a handoff's next steps, so that they stay open after the next handoff.

Each step gets an id where it stands, in the session's own file. So the text is not there twice, and
handoffs on two branches never touch the same file.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memory_bank.markdown import claims, compare, items, link_items, move, outline
from memory_bank.markdown.blocks import Block
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import Entry, digest, random_id
from memory_bank.markdown.items import Item
from memory_bank.markdown.outline import Heading
from memory_bank.memory.entries import homes
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.entries.sessions import NEXT_STEPS
from memory_bank.storage.draft import Draft

# The bookkeeping of a task that began as a next step.
_STEP = (("kind", "task"), ("step", "yes"))
# The line break before "- item" or "1. item".
_BEFORE_LIST_ITEM = re.compile(r"\n(?=(?:[-*+]|\d+[.)]) )")
_TELLING_SIGN = re.compile(r"(?<=\w)[+#]+")


class Recorded(NamedTuple):
    """The tasks for a handoff's steps, and the steps of earlier handoffs that are still open."""

    task_ids: list[str]
    still_open: list[Entry]


def is_step(entry: Entry) -> bool:
    """Say whether an entry is a task that began as a handoff's next step."""
    return entry.has_bookkeeping and bool(entry.field("step"))


def make_key(text: str) -> str:
    """Return what two wordings of one step have in common."""
    # "C++" and "C#" differ only in their signs.
    return compare.join_words(text) + "".join(_TELLING_SIGN.findall(text)) or text


def split(steps: str) -> dict[str, Item]:
    """Return the items of a handoff's next steps, each by its text as it is written."""
    return {step: items.parse(step, listed=True) for step in _BEFORE_LIST_ITEM.split(steps) if step}


def index_tasks(entries: Iterable[Entry]) -> dict[str, Entry]:
    """Return the open tasks, and failing that the closed ones that a tool knows, by their words."""
    tasks = [entry for entry in entries if entry.kind == "task"]
    closed = {make_key(task.content): task for task in tasks if task.has_bookkeeping}
    return closed | {make_key(task.content): task for task in tasks if task.is_open}


def record(draft: Draft, before: Catalog, page: Entry) -> Recorded:
    """Give an id to each step of a handoff just written, unless it is open already."""
    document = draft.open(page.file)
    own = {make_key(entry.content): entry.id for entry in document.entries if is_step(entry)}
    open_tasks = [
        entry
        for entry in before
        if entry.kind == "task" and entry.is_open and entry.file != page.file
    ]
    # The brief only counts the checklists in folders, so one of those cannot stand for a step.
    known = {
        key: task
        for key, task in index_tasks(open_tasks).items()
        if task.has_bookkeeping or "/" not in task.file
    }
    task_ids = []
    spans = []
    for block, line in _list_steps(document):
        assert block.item
        key = make_key(block.item.content)
        if key in known and not draft.privacy.is_more_private(known[key].file, page.file):
            own.setdefault(key, known[key].id)
        if key not in own and not block.has_id:
            # With an id of this form, a line stays a part of its page's text.
            own[key] = digest(random_id())
            head = items.head_of(block.body.partition("\n")[0], listed=True)
            spans.append(
                (line, line + 1, [head._replace(fields=(("id", own[key]), *_STEP)).line()])
            )
        task_ids += [own[key]] if key in own else []
    if spans:
        draft.put(document.with_spans(spans))
    earlier = [
        entry
        for entry in Catalog(draft.documents())
        if is_step(entry) and entry.is_open and entry.id not in task_ids
    ]
    return Recorded(list(dict.fromkeys(task_ids)), earlier)


def keep_open_steps(draft: Draft, file: str, new_steps: str) -> None:
    """Move to the task list those open steps of a handoff that its new steps will not repeat."""
    repeated = {make_key(item.content) for item in split(new_steps).values()}
    for entry in list(draft.open(file).entries):
        if is_step(entry) and entry.is_open and make_key(entry.content) not in repeated:
            target, spot = homes.find_place(draft, "task", entry.status, private=entry.private)
            if not draft.privacy.may_carry(file, target.name):
                continue
            document = draft.open(file)
            rest, lifted = move.lift(document, document.written(entry.id) or entry)
            draft.put(move.put_down(target, spot, lifted)[0], "replaced a handoff")
            draft.put(rest, "replaced a handoff")


def _list_steps(document: Document) -> list[tuple[Block, int]]:
    """Return the items under a handoff's "Next steps" that are things to do, with their lines."""
    sections = outline.find(document.sections, Heading(NEXT_STEPS, 2))
    if not sections:
        return []
    steps = []
    for index in range(sections[-1].body_start, len(document.blocks)):
        block = document.blocks[index]
        if block.type != "item" or not block.item or block.filler or block.is_written:
            continue
        is_link = link_items.read(block.body) is not None
        if not (
            is_link or block.item.status == "done" or claims.is_placeholder(block.item.content)
        ):
            steps.append((block, document.line_numbers[index]))
    return steps
