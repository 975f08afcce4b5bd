"""Settling doubts, findings and candidates in the viewer."""

import re

import pytest
from playwright.sync_api import expect
from support.viewer import offer_candidates

pytestmark = pytest.mark.slow

ANIMALS = ("ant", "bee", "cat", "dog", "eel")


@pytest.fixture
def neglected(project):
    lines = "".join(f"- [ ] [2020-01-05 09:00:00] - Feed the {name}\n" for name in ANIMALS)
    project.put("progress.md", f"# Progress\n\n## Tasks\n\n{lines}")
    return project


def list_statuses(project):
    return {hit["content"].split()[-1]: hit["status"] for hit in project.search(kind="task")}


def test_each_item_takes_one_key_however_fast(neglected, viewer):
    viewer.open("review")
    expect(viewer.rows).to_have_count(5)

    viewer.page.keyboard.type("dxypd")

    expect(viewer.main.get_by_role("button", name="Undo")).to_have_count(5)
    assert list_statuses(neglected) == {
        "ant": "done",
        "bee": "dropped",
        "cat": "todo",
        "dog": "todo",
        "eel": "done",
    }
    viewer.page.keyboard.press("u")
    expect(viewer.main).to_contain_text("1 left")
    viewer.page.reload()
    expect(viewer.rows).to_have_count(1)
    expect(viewer.rows).to_contain_text(["Feed the eel"])


def test_the_key_after_an_undo_answers_the_same_item(neglected, viewer):
    viewer.open("review")
    expect(viewer.rows).to_have_count(5)

    viewer.page.keyboard.type("xuxud")

    expect(viewer.notice).to_contain_text('Marked "Feed the ant" done.')
    assert list(list_statuses(neglected).values()).count("todo") == 4
    viewer.page.reload()
    expect(viewer.rows).to_have_count(4)
    viewer.page.keyboard.press("u")
    expect(viewer.rows).to_have_count(5)


def test_typing_is_never_taken_for_keys_when_its_entry_vanishes(neglected, viewer):
    viewer.open("review")
    viewer.rows.first.get_by_role("button", name="Edit").click()
    viewer.dialog.get_by_label("Text").fill("Feed the ant and")
    rest = re.sub(r".* ant\n", "", neglected.text("progress.md"))

    neglected.put("progress.md", rest)
    expect(viewer.dialog.locator(".clash")).to_contain_text("Feed the ant and")
    viewer.page.keyboard.type("update")

    expect(viewer.notice).to_be_empty()
    assert neglected.text("progress.md") == rest


def test_several_are_settled_and_undone_at_once(neglected, viewer):
    before = neglected.text("progress.md")
    viewer.open("review")

    viewer.page.keyboard.type(" jj j j x")

    expect(viewer.notice).to_contain_text("Marked 4 entries dropped.")
    assert list_statuses(neglected)["bee"] == "todo"
    viewer.undo()
    assert neglected.text("progress.md") == before
    viewer.rows.filter(has_text="the dog").click()
    viewer.page.keyboard.press("Shift+X")
    expect(viewer.notice).to_contain_text("Marked 2 entries dropped.")
    viewer.undo()
    viewer.main.get_by_label("Select all").check()
    viewer.main.locator(".toolbar").get_by_role("button", name="Done").click()
    expect(viewer.notice).to_contain_text("Marked 5 entries done.")


def test_pinning_one_stale_entry_leaves_the_others_each_named(project, viewer):
    lines = "".join(f"- [2020-01-05 09:00:00] - Study the {name}\n" for name in ANIMALS[:4])
    project.put("activeContext.md", f"## Current Focus\n\n{lines}")
    viewer.open("review")

    viewer.rows.filter(has_text="the bee").get_by_role("button", name="Pin").click()

    expect(viewer.notice).to_contain_text("Pinned")
    viewer.page.reload()
    expect(viewer.rows).to_contain_text(["ant", "cat", "dog"])
    expect(viewer.rows).to_have_count(3)


def test_a_doubt_shows_its_evidence_and_is_corrected_on_the_spot(project, viewer):
    (project.root / "kettle.py").write_text("def boil(): ...\n")
    project.save("convention", "All boiling is done in `kettle.py`")
    project.commit()
    (project.root / "kettle.py").rename(project.root / "stove.py")
    project.commit()
    viewer.open("review")
    row = viewer.rows.filter(has_text="boiling")
    expect(row.locator(".evidence")).to_contain_text("stove.py")

    viewer.page.keyboard.press("e")
    viewer.dialog.get_by_label("Text").fill("All boiling is done in `stove.py`")
    viewer.page.keyboard.press("Control+Enter")

    expect(viewer.main).to_contain_text("Nothing to review")
    expect(viewer.dialog).to_have_count(0)
    expect(viewer.notice).to_contain_text("Edited")
    assert project.found("boiling") == ["All boiling is done in `stove.py`"]


def test_a_finding_leads_to_an_editor_at_its_line(project, viewer):
    conflict = "<<<<<<< ours\n### Green\n=======\n### Black\n>>>>>>> theirs\n"
    project.put("notes.md", f"## Cups\n\nWarm them.\n\n## Tea\n\n{conflict}")
    viewer.open("review")

    viewer.rows.filter(has_text="conflict").get_by_role("button", name="Edit").click()
    expect(viewer.main.get_by_label("Text")).to_have_value(f"## Tea\n\n{conflict}")
    viewer.main.get_by_label("Text").fill("## Tea\n\nGreen.")
    viewer.button("Save").click()

    expect(viewer.notice).to_contain_text("Saved notes.md")
    assert project.text("notes.md") == "## Cups\n\nWarm them.\n\n## Tea\n\nGreen.\n"


def test_a_double_click_decides_one_candidate_and_nothing_moves(project, viewer):
    project.put("notes.md", "Tea.\n")
    offer_candidates(project, "Use pnpm", "Use tabs")
    viewer.open("review")
    top = viewer.top_of("Use pnpm")

    buttons = viewer.rows.filter(has_text="tabs").get_by_role("button")
    viewer.double_click(buttons.filter(has_text="Reject"), buttons.filter(has_text="Undo"))

    expect(viewer.notice).to_contain_text('Rejected "Use tabs".')
    expect(viewer.main).to_contain_text("1 left")
    assert viewer.top_of("Use pnpm") == top
    viewer.rows.get_by_role("button", name="Undo").click()
    expect(viewer.main).to_contain_text("2 left")
    expect(viewer.notice).to_contain_text("waits again")


def test_what_has_vanished_is_brought_back_or_left_out(project, viewer):
    project.save("decision", "Use Redis")
    project.save("decision", "Bill monthly")
    project.put("decisionLog.md", "# Decisions\n")
    viewer.open("review")
    expect(viewer.rows).to_have_count(2)

    viewer.page.keyboard.press("b")
    expect(viewer.notice).to_contain_text('Brought back "Use Redis".')
    viewer.page.keyboard.press("x")
    expect(viewer.notice).to_contain_text('Left "Bill monthly" out.')

    assert project.found() == ["Use Redis"]
    viewer.rows.filter(has_text="Bill").get_by_role("button", name="Undo").click()
    expect(viewer.main).to_contain_text("1 left")


def test_a_candidate_is_corrected_before_it_is_accepted(project, viewer):
    offer_candidates(project, "Use pnmp")
    viewer.open("review")

    viewer.page.keyboard.press("e")
    viewer.main.get_by_label("Text").fill("Use pnpm")
    viewer.button("Accept").click()

    expect(viewer.notice).to_contain_text('Saved "Use pnpm"')
    assert project.found(kind="preference") == ["Use pnpm"]


def test_an_answer_that_fails_is_taken_back(neglected, viewer):
    viewer.open("review")
    expect(viewer.rows).to_have_count(5)
    viewer.server.close()

    viewer.page.keyboard.press("d")

    expect(viewer.notice).to_contain_text("Not saved")
    expect(viewer.main).to_contain_text("5 left")


def test_twins_keep_their_rows_when_one_is_answered(project, viewer):
    def line(name):
        return f"- [ ] [2020-01-05 09:00:00] - Feed the {name}\n"

    project.put("progress.md", f"## Tasks\n\n{line('ant') * 3}{line('bee')}")
    viewer.open("review")
    expect(viewer.rows).to_have_count(4)
    old_link = viewer.rows.nth(1).get_by_role("link", name="Open").get_attribute("href")

    viewer.page.keyboard.press("d")

    expect(viewer.main.locator(f'a[href="{old_link}"]')).to_have_count(0)
    expect(viewer.rows).to_contain_text(["ant", "ant", "ant", "bee"])
    expect(viewer.rows.nth(1)).to_have_class(re.compile("cursor"))


def test_a_rows_undo_says_how_far_it_reaches(neglected, viewer):
    viewer.open("review")
    expect(viewer.rows).to_have_count(5)

    viewer.page.keyboard.press("Shift+D")

    viewer.rows.first.get_by_role("button", name="Undo all 5").click()
    expect(viewer.notice).to_contain_text("Undone: Marked 5 entries done.")
