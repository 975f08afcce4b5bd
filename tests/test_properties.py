"""Seeded properties. `pytest --hypothesis-profile long` tries many more cases, at random."""

import tempfile
from datetime import datetime
from pathlib import Path

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import Project, parse
from support.strategies import LINES, markers_in, texts, with_markers

from memory_bank.errors import BankError
from memory_bank.markdown import changes, document, edit, items, lines, move
from memory_bank.markdown.append import append, spot_under
from memory_bank.markdown.encoding import decode
from memory_bank.markdown.entry import Link
from memory_bank.markdown.outline import Heading
from memory_bank.markdown.revision import Revision
from memory_bank.search import scoring, words

NOW = datetime(2026, 3, 2, 9, 14, 5)
HEADINGS = [
    "Alpha",
    "## Beta",
    "Gamma",
    "Title",
    "New",
    "Alpha > Gamma",
    "Beta > Fresh",
    "Decision",
    "Rationale",
    "Next steps",
    "Done",
    "Indented",
    "2025-01-03",
    "Decision: x",
    "Context",
]


def outline(parsed):
    return [(section.level, section.title) for section in parsed.sections[1:]]


def rendered_outline(text):
    tokens = MarkdownIt("commonmark").parse(text)
    return [
        tokens[at + 1].content
        for at, token in enumerate(tokens)
        if token.type == "heading_open" and not token.level
    ]


def state(parsed):
    return [(block.type, block.text, block.closer) for block in parsed.blocks], list(
        parsed.entries.items()
    )


@given(
    texts(),
    texts(6).filter(str.strip),
    st.none() | st.sampled_from(HEADINGS),
    st.sampled_from(["notes.md", "progress.md", "decisionLog.md"]),
)
@example("text\n[2025-05-02] - **Bold title**\n### Gamma\nmore\n", "x", "Alpha > Gamma", "notes.md")
@example("", "- [ ] open", "Next steps", "notes.md")
def test_any_text_appended_to_any_document_is_one_entry_and_changes_no_other(
    before, text, heading, name
):
    old = parse(before, name)
    wanted = Heading.parse(heading) if heading else None

    done = append(old, text, wanted, NOW, {"id": "zzzzzzzz"})

    new = document.parse(name, decode(done.document.source.encode()))
    assert state(new) == state(done.document)
    (added,) = (entry for entry in new.entries if entry.id == "zzzzzzzz")
    assert added.content == lines.to_lf(text).strip()
    assert (
        added.stamp.moment,
        added.title,
        [link for link in added.links if link.relation != "links_to"],
    ) == (
        NOW,
        "",
        [],
    )
    assert added.status in ("active", "todo", "done")

    asked = {step.title.lower() for step in wanted.steps()} if wanted else set()
    # A heading such as "Decision: x" is an entry in itself, so asking for one adds that too.
    # So is a checkbox in the text of a task.
    piece = new.piece_of(added)
    others = [
        entry
        for entry, line in new.entries.items()
        if not piece.line <= line < piece.end and entry.content.lstrip("# ").lower() not in asked
    ]
    before_append = [
        entry for entry in old.entries if entry.content.lstrip("# ").lower() not in asked
    ]
    assert [entry for entry in others if not entry.is_search_only] == [
        entry for entry in before_append if not entry.is_search_only
    ]

    assert [section for section in outline(new) if section[1].lower() not in asked] == [
        section for section in outline(old) if section[1].lower() not in asked
    ]
    same = next(
        (at for at, (a, b) in enumerate(zip(old.text, new.text, strict=False)) if a != b),
        len(old.text),
    )
    assert new.text.endswith(old.text[same:])


@given(texts(8).filter(str.strip))
def test_other_markdown_readers_see_one_list_item_too(text):
    item = items.render(
        items.Head(date=items.format_stamp(NOW), fields=(("id", "zzzzzzzz"),)), text
    )
    source = f"## Above\n\n{item}- next\n\n## Below\n"

    assert rendered_outline(source) == ["Above", "Below"]
    assert (
        sum(
            token.type == "list_item_open" and token.level == 1
            for token in MarkdownIt().parse(source)
        )
        == 2
    )


@given(texts(), st.lists(st.tuples(st.integers(0, 400), st.integers(0, 30), texts(3)), max_size=4))
def test_parsing_around_an_edit_equals_parsing_afresh(text, edits):
    parsed = parse(text)
    for start, length, new in edits:
        start = min(start, len(parsed.text))
        parsed = parsed.splice(start, start + length, new)

        assert state(parsed) == state(document.parse("notes.md", parsed.source))
        assert parsed.front.text + "".join(block.text for block in parsed.blocks) == parsed.text


@given(st.lists(st.sampled_from(LINES), max_size=25))
def test_no_text_is_left_out_of_search(chosen):
    marked = [f"{line} w{at}x" if line[-1:].isalpha() else line for at, line in enumerate(chosen)]
    parsed = parse("\n".join(marked))

    searchable = " ".join(
        f"{entry.content} {entry.section} {entry.label}" for entry in parsed.entries
    )
    for at, line in enumerate(marked):
        # The opening line of a fence that wraps the file, and a marker's branch name, are syntax.
        if line.endswith(f"w{at}x") and not line.startswith(("<<<", ">>>", "```")):
            assert f"w{at}x" in searchable


@given(texts(), texts())
@example("a\n\n\n\nb\n", "a\r\r\r\r")
def test_reverting_a_change_gives_the_old_lines(old, new):
    change = changes.difference(old, new)

    if change.lost_lines:
        assert lines.to_lf(changes.revert(new, change)).rstrip("\n") == lines.to_lf(old).rstrip(
            "\n"
        )


@given(texts(), texts(), st.integers(0, 25))
def test_reverting_after_a_later_write_loses_neither(old, new, at):
    change = changes.difference(old, new)
    moved_on = lines.split(lines.to_lf(new) + "\n")
    moved_on.insert(at, "written later\n")

    if change.lost_lines:
        restored = lines.to_lf(changes.revert("".join(moved_on), change)).split("\n")
        assert {"written later", *change.lost_lines} <= set(restored)


@settings(max_examples=settings().max_examples // 5)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["a.md", "b.md", "sub/c.md"]),
            st.sampled_from(["save", "append", "append", "delete"]),
            texts(10),
        ),
        max_size=8,
    )
)
def test_an_index_updated_step_by_step_equals_one_built_afresh(steps):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder).resolve())
        for name, action, text in steps:
            if action == "save":
                project.put(name, text)
            elif action == "delete":
                (project.folder / name).unlink(missing_ok=True)
            else:
                project.append(name, f"Added:\n{text}", "Alpha")
            project.search("words")

        fresh = Project(project.root)
        for query in (
            None,
            "plain words item",
            "dated line nested task",
            "中文",
            "alpha",
            "kept old",
        ):
            assert project.search(query, limit=50) == fresh.search(query, limit=50)
        scores = []
        for searched in (project, fresh):
            with searched.workspaces.bank().searchable().index() as index:
                (by_row,) = scoring.by_keyword([index], words.parse("words item alpha").terms)
                scores.append({index.entries[row]: score for row, score in by_row.items()})
        assert scores[0] == scores[1]


@given(
    texts(),
    st.integers(0, 30),
    st.sampled_from(["archived", "superseded", None]),
    st.none() | texts(),
    st.booleans(),
)
def test_an_edit_is_refused_or_reads_back_and_keeps_every_other_entrys_words(
    text, pick, status, content, is_linked
):
    before = parse(with_markers(text), "progress.md")
    listed = [entry for entry in before.entries if not entry.is_search_only]
    assume(listed and len({entry.id for entry in listed}) == len(listed))
    entry = listed[pick % len(listed)]
    content = (content and items.clean(content)) or None
    link = {Link("about", "zzzzzzzz"): "a | [b]"} if is_linked else {}

    try:
        after, revised = edit.revise(before, entry, Revision(content, status=status, link=link))
    except BankError as error:
        assert error.code == "unsafe_write"
        return

    assert revised in parse(after.text, "progress.md").entries
    assert (revised.id, revised.kind) == (entry.id, entry.kind)
    assert revised.status == status or not status
    assert markers_in(before.text) - markers_in(after.text) <= (
        markers_in(entry.content) if content else set()
    )


@given(texts(), st.integers(0, 30), texts(), st.sampled_from(HEADINGS))
def test_a_move_loses_no_words_and_a_removal_only_the_entrys_own(text, pick, elsewhere, heading):
    before, target = parse(with_markers(text), "progress.md"), parse(elsewhere, "other.md")
    listed = [entry for entry in before.entries if not entry.is_search_only]
    assume(listed and len({entry.id for entry in listed}) == len(listed))
    entry = listed[pick % len(listed)]
    assume(not target.written(entry.id))

    try:
        removed = move.remove(before, entry)
        left, lifted = move.lift(before, entry)
        arrived, moved = move.put_down(target, spot_under(target, Heading.parse(heading)), lifted)
    except BankError as error:
        assert error.code == "unsafe_write"
        return

    assert markers_in(before.text) - markers_in(removed.text) <= markers_in(entry.content)
    assert markers_in(left.text + arrived.text) == markers_in(before.text)
    assert (moved.id, moved.kind) == (entry.id, entry.kind)
    assert not changes.difference(target.text, arrived.text).lost_lines
