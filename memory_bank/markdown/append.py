"""Add one entry to a document, without changing any text that is there.

First a `Spot` is chosen: under a heading that the caller names, or in the list where the file keeps
such entries. Then the entry is written there, and the document is parsed again. If the entry does
not read back as it was meant, the write is refused.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory_bank.errors import BankError, clip, quoted
from memory_bank.markdown import groups, insertion, items, lists, outline, places, vocabulary
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import TASK_KINDS, Entry, marks_for
from memory_bank.markdown.groups import Group
from memory_bank.markdown.items import Head
from memory_bank.markdown.lists import Label
from memory_bank.markdown.outline import Heading, Section
from memory_bank.markdown.vocabulary import Role

# A new heading is at least a "##", since "#" is for the file's title.
_TOPIC_LEVEL = 2
DEEPEST_LEVEL = 6
_MAX_SUGGESTED_HEADINGS = 3


@dataclass(frozen=True, slots=True)
class Appended:
    """A document with a new entry."""

    document: Document
    entry: Entry
    # Sentences for the caller about any choice that was made for it.
    remarks: list[str]


@dataclass(slots=True)
class Spot:
    """Where new text goes."""

    # The index of the block that the text goes above.
    before: int
    # The kind and status that the place gives to an entry.
    role: Role | None = None
    # Headings that must be added above the text.
    headings: list[Heading] = field(default_factory=list)
    # Sentences for the caller about how the place was chosen.
    remarks: list[str] = field(default_factory=list)


def append(
    document: Document,
    text: str,
    heading: Heading | None,
    now: datetime,
    fields: dict[str, str],
    status: str = "",
) -> Appended:
    """Add `text` as a dated entry under a heading, or at the end of the file.

    `fields` is the bookkeeping, with the id. The kind is the place's, unless `fields` has one.
    """
    spot = spot_under(document, heading)
    kind = fields.get("kind") or kind_at(document, spot)
    bookkeeping = {"id": fields["id"], "kind": kind} | fields
    head = Head(date=items.format_stamp(now), fields=tuple(bookkeeping.items()))
    if status:
        box, word = marks_for(kind, status)
        head = head._replace(box=box, status=word)
    added = add(document, spot, head, text)
    # An empty box under "Doing" means what the heading says.
    if status and added.entry.status != status and not (status == "todo" and added.entry.is_open):
        return add(document, spot, head._replace(status=status), text)
    # The file was closed before this entry came, which says nothing about the entry.
    is_closed_by_file = added.entry.status == document.file.status != "active"
    if is_closed_by_file and kind not in TASK_KINDS and not document.page:
        return add(document, spot, head._replace(status="active"), text)
    return added


def kind_at(document: Document, spot: Spot) -> str:
    """Return the kind that a spot gives an entry: its heading's, or else its file's."""
    return spot.role.kind if spot.role else document.file.kind


def add(
    document: Document,
    spot: Spot,
    head: Head,
    text: str,
    title: str = "",
    links: Sequence[str] = (),
) -> Appended:
    """Write an entry at a spot, as a list item. `head` must have the entry's id in its fields."""
    if bullet := lists.find_bullet(document):
        head = head._replace(marker=f"{bullet} ")
    item = items.render(head, text, title, links)
    inserted = insertion.insert(document, spot.before, spot.headings, item)
    changed = inserted.document
    # The parse is needed for the index anyway. Checking it turns a fault in the choice of the spot
    # into a refusal instead of damage.
    entry = changed.written(dict(head.fields)["id"])
    keeps_outline = len(changed.sections) == len(document.sections) + len(spot.headings)
    if entry and entry.content == items.clean(text) and entry.title == title and keeps_outline:
        return Appended(changed, entry, spot.remarks + inserted.remarks)
    raise BankError(
        "unsafe_write",
        f"The entry would not read back from that place in {document.name}, "
        "so nothing was written. Name another section or file.",
    )


def spot_under(document: Document, heading: Heading | None, *, in_order: bool = False) -> Spot:
    """Return the spot under a heading, which may be new, or else in the file's last section.

    With `in_order` it is never on top of a list, even of one that runs newest first.
    """
    if not heading:
        spot = Spot(lists.find_place_in_section(document, document.sections[-1], in_order=in_order))
    elif sections := outline.find(document.sections, heading):
        spot = _find_spot_in_last(document, sections, in_order)
    elif label := _find_label_named(document, heading.title):
        spot = _find_spot_below_label(document, label)
    else:
        spot = find_spot_for_new_section(document, heading)
    return _move_out_of_conflict(document, spot, heading)


def standing_list(document: Document, heading: Heading) -> Spot:
    """Return the spot at the end of the list under a heading.

    The heading is added, unless the file has one that is not a part of some day's record.
    """
    sections = outline.find(document.sections, heading)
    undated = [section for section in sections if not _is_dated(section)]
    if undated:
        spot = Spot(lists.find_place_in_section(document, undated[-1], in_order=True))
    else:
        spot = Spot(len(document.blocks), headings=[heading])
    return _move_out_of_conflict(document, spot, heading)


def spot_for(document: Document, role: Role, *, in_order: bool = False) -> Spot | None:
    """Return the spot in the list where the file keeps entries of one kind and status, if any."""
    last_by_path = {
        section.path: section for section in document.sections if _is_standing_list(section, role)
    }
    if last_by_path:
        section = min(last_by_path.values(), key=_rank_list)
        stop = _find_other_list(document, section, role)
        before = lists.find_place_in_section(document, section, stop=stop, in_order=in_order)
        return _move_out_of_conflict(document, Spot(before, role), Heading(section.title))

    for label in reversed(lists.find_labels(document, 0, len(document.blocks))):
        section = outline.section_at(document.sections, label.position)
        if vocabulary.role(label.title) == role and not _is_dated(section):
            spot = _find_spot_below_label(document, label)
            return _move_out_of_conflict(document, spot, Heading(label.title))
    return None


def find_spot_for_new_section(document: Document, heading: Heading) -> Spot:
    """Return the spot for a heading that the document lacks.

    That is the end of the file or, for a path such as "A > B", of as much of the path as exists.
    """
    parent, missing_steps = _follow_existing_steps(document, heading.steps())
    before = lists.step_above_title_line(document, parent.end)
    headings = []
    for step in missing_steps:
        level = step.level
        if level <= parent.level:
            level = max(parent.level + 1, _TOPIC_LEVEL)
        if level > DEEPEST_LEVEL:
            raise BankError(
                "invalid_argument", "Markdown has six levels of headings. Name a shorter path."
            )
        headings.append(Heading(step.title, level))
        parent = Section(step.title, level, parent, 0)
    remarks = []
    if titles := outline.close_titles(document.sections, heading):
        remarks.append(f"The heading is new; close ones that were already there: {quoted(titles)}.")
    return Spot(before, places.role_of(parent), headings, remarks)


def _follow_existing_steps(
    document: Document, steps: list[Heading]
) -> tuple[Section, list[Heading]]:
    """Return the deepest section of a path that exists, and the steps that are left."""
    for count in reversed(range(1, len(steps))):
        if sections := outline.follow(document.sections, steps[:count]):
            return sections[-1], steps[count:]
    return document.sections[0], steps


def _find_spot_in_last(document: Document, sections: list[Section], in_order: bool) -> Spot:
    """Return the spot in the last of the sections that match a heading."""
    section = sections[-1]
    role = places.role_of(section)
    spot = _find_spot_outside_group(document, section)
    if not spot:
        stop = _find_other_list(document, section, role)
        spot = Spot(lists.find_place_in_section(document, section, stop=stop, in_order=in_order))
    spot.role = role
    if len(sections) > 1 and not spot.headings:
        spot.remarks.append(_describe_repeats(sections))
    return spot


def _describe_repeats(sections: list[Section]) -> str:
    remark = f"The heading is repeated {len(sections)} times; used the last one."
    others = [_spell_heading(section) for section in sections if section.path != sections[-1].path]
    if others:
        suggestions = list(dict.fromkeys(others))[:_MAX_SUGGESTED_HEADINGS]
        remark += f" To pick another, name it as {quoted(suggestions)}."
    return remark


def _spell_heading(section: Section) -> str:
    """Return a name that tells a section from others of its title: "A > B", or else "## B"."""
    if section.path != section.title:
        return section.path
    return f"{'#' * section.level} {section.title}"


def _find_other_list(document: Document, section: Section, role: Role | None) -> int | None:
    """Return the index of the first label in a section that starts a list with another role.

    A task for "Next steps" must not land in a "Completed:" list at the end of that section.
    """
    if not role:
        return None
    for label in lists.find_labels(document, section.body_start, section.own_end):
        if vocabulary.role(label.title) != role:
            return label.position
    return None


def _is_standing_list(section: Section, role: Role) -> bool:
    """Tell whether a section is a lasting list for a role, and not one day's or one decision's."""
    if vocabulary.role(section.title) != role:
        return False
    if vocabulary.decision_heading(section.title) or _is_dated(section):
        return False
    # Under a title such as "# Decision Log", the place for a list is below any sections.
    has_sub_sections = section.own_end != section.end
    return not (section.is_title and has_sub_sections)


def _rank_list(section: Section) -> tuple[int, bool]:
    """Sort the highest heading first, and then "Other Patterns" before "Coding Patterns"."""
    return section.level, not vocabulary.is_general(section.title)


def _is_dated(section: Section) -> bool:
    """Tell whether a section, or one that it is in, has a date in its heading."""
    if groups.heading_date(section):
        return True
    return section.parent is not None and _is_dated(section.parent)


def _find_spot_outside_group(document: Document, section: Section) -> Spot | None:
    """Return another spot if a section's end is in the middle of a decision, or in an older one.

    A decision may span a group of sections, such as Decision, Rationale and Consequences.
    """
    group = _find_current_group(document, section)
    if section in group.sections:
        last = group.sections[-1]
        rest_of_group = document.blocks[section.own_end : last.own_end]
        if all(block.filler or block.level for block in rest_of_group):
            return None
        if group.end == section.end:
            return Spot(lists.find_place_in_section(document, last))
    remark = (
        f'Opened a new "{clip(section.title)}" section, '
        "so that the filled one above stays with its group."
    )
    return Spot(
        lists.step_above_title_line(document, group.end),
        headings=[Heading(section.title, section.level)],
        remarks=[remark],
    )


def _find_current_group(document: Document, section: Section) -> Group:
    """Return a section's group. A Rationale gets the newest Decision's, even if that has none."""
    group = next(group for group in document.groups if section in group.sections)
    decision = next(filter(_is_bare_decision, group.sections), None)
    if not decision or not vocabulary.is_decision_part(section.title):
        return group
    for later in reversed(document.groups):
        if later is group:
            break
        if later.head.parent is decision.parent and _is_bare_decision(later.head):
            return later
    return group


def _is_bare_decision(section: Section) -> bool:
    """Tell whether a heading says only "Decision", as opposed to "Decision: use Redis"."""
    return vocabulary.decision_heading(section.title) == "bare"


def _find_label_named(document: Document, title: str) -> Label | None:
    for label in reversed(lists.find_labels(document, 0, len(document.blocks))):
        if outline.same_title(label.title, title):
            return label
    return None


def _find_spot_below_label(document: Document, label: Label) -> Spot:
    return Spot(lists.find_place_below_label(document, label), vocabulary.role(label.title))


def _move_out_of_conflict(document: Document, spot: Spot, heading: Heading | None) -> Spot:
    """Return the spot, or one below the merge conflict that it is in.

    An entry inside one side of a conflict would be lost when somebody keeps the other side.
    """
    conflict_end = _find_conflict_end(document, spot.before)
    if conflict_end is None:
        return spot
    remark = "That place is inside a merge conflict, so the entry went below the conflict."
    spot = replace(spot, remarks=[*spot.remarks, remark])
    section = outline.section_at(document.sections, spot.before - 1)
    if conflict_end <= section.own_end and not spot.headings:
        return replace(spot, before=conflict_end)
    # Below the conflict is another section, so the heading is repeated at the end of the file.
    if heading and not spot.headings:
        spot.headings = [Heading(heading.steps()[-1].title, max(section.level, _TOPIC_LEVEL))]
    return replace(spot, before=len(document.blocks))


def _find_conflict_end(document: Document, before: int) -> int | None:
    """Return the index after the conflict that a place is in, or None if it is in none."""
    if "<<<<<<<" not in document.text:
        return None
    markers_above = [block for block in document.blocks[:before] if block.type == "conflict"]
    if not markers_above or markers_above[-1].text.startswith(">"):
        return None
    for index, block in enumerate(document.blocks[before:], before):
        if block.type == "conflict" and block.text.startswith(">"):
            return index + 1
    return None
