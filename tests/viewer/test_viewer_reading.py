"""Reading in the viewer: it keeps one's place, and is written for people."""

from itertools import combinations

import pytest
from playwright.sync_api import expect
from support import git, needs_git, put, tree
from support.viewer import VIEWS

from memory_bank.tools import selection

pytestmark = pytest.mark.slow


def write_paragraphs(word, count):
    return "".join(f"{word} paragraph {number}.\n\n" for number in range(count))


def test_back_and_a_reload_keep_the_query_the_filters_and_the_scroll(project, viewer):
    project.put("decisionLog.md", "".join(f"## Brew {n}\n\nTea number {n}.\n\n" for n in range(40)))
    page = viewer.page
    viewer.open("brief")
    page.keyboard.press("/")
    expect(page.get_by_label("Search")).to_be_focused()
    page.keyboard.type("tea")
    page.get_by_label("Kind").select_option("decision")
    expect(viewer.rows).to_have_count(40)
    row = viewer.rows.nth(20)
    words = row.locator(".prose p").inner_text()
    row.scroll_into_view_if_needed()
    top = viewer.top_of(words)

    # A real click would have Playwright scroll again first.
    row.get_by_role("link", name="decisionLog.md").dispatch_event("click")
    expect(viewer.main.locator(".marked").last).to_contain_text(words)
    expect(viewer.main.locator(".marked").last).to_be_in_viewport()

    for come_back in (lambda: page.evaluate("history.back()"), page.reload):
        come_back()
        expect(viewer.rows).to_have_count(40)
        expect(page.get_by_label("Search")).to_have_value("tea")
        expect(page.get_by_label("Kind")).to_have_value("decision")
        assert viewer.top_of(words) == top


def test_a_copied_address_has_the_task_and_the_entry(bank, viewer):
    viewer.open("brief")
    viewer.page.get_by_label("Task").fill("connections")
    expect(viewer.main).to_contain_text("Bears on this task")
    viewer.main.locator("li", has_text="ran out").get_by_label("Open this entry").click()
    expect(viewer.dialog).to_contain_text("ran out")

    other = viewer.page.context.new_page()
    other.goto(viewer.page.evaluate("location.href"))

    expect(other.locator("dialog")).to_contain_text("ran out")
    expect(other.get_by_label("Task")).to_have_value("connections")


def test_links_reach_their_heading_or_line_and_mark_it(project, viewer):
    filler = write_paragraphs("Filler", 40)
    project.put("guide.md", f"# Guide\n\n{filler}## Warm the `pot`!\n\nRinse it.\n\n{filler}")
    project.put(
        "notes/tea.md",
        "[by slug](../guide.md#warm-the-pot), [by line](memory-bank/guide.md:85), "
        f"[by name][pot], [below](#the-end).\n\n{filler}## The end\n\n[pot]: ../guide.md#L83\n",
    )
    viewer.open("brief")

    for link, marked in {
        "by slug": "Warm the pot!",
        "by line": "Rinse it.",
        "by name": "Warm the pot!",
        "below": "The end",
    }.items():
        for address in ("files?file=notes/tea.md", "search?query=slug"):
            viewer.go(address)
            viewer.main.get_by_role("link", name=link, exact=True).click()
            expect(viewer.main.locator(".marked")).to_have_text(marked)
            expect(viewer.main.locator(".marked")).to_be_in_viewport()


def test_lines_that_are_added_above_do_not_move_what_is_read(project, viewer):
    text = write_paragraphs("Old", 100)
    project.put("notes.md", text)
    viewer.open("files?file=notes.md")
    viewer.main.get_by_text("Old paragraph 50.").scroll_into_view_if_needed()
    top = viewer.top_of("Old paragraph 50.")

    project.put("notes.md", write_paragraphs("New", 30) + text)

    expect(viewer.main).to_contain_text("New paragraph 29.")
    assert abs(viewer.top_of("Old paragraph 50.") - top) <= 1


def test_lists_page_to_their_end(project, viewer):
    lines = [
        f"- [2025-01-01 {n // 60:02}:{n % 60:02}:00] - Tea {n} "
        f"<!-- id:{n:08} agent:{'ann' if n < 3 else 'bob'} -->\n"
        for n in range(120)
    ]
    project.put("log.md", "".join(lines))
    viewer.open("search?query=tea")

    for view in ("search?query=tea", "timeline"):
        viewer.go(view)
        for count in (50, 100):
            expect(viewer.rows).to_have_count(count)
            viewer.button("Show more").click()
        expect(viewer.rows).to_have_count(120)
        expect(viewer.button("Show more")).to_have_count(0)
    viewer.page.get_by_label("Author").select_option("ann")
    expect(viewer.rows).to_have_count(3)


def test_the_briefs_pointers_are_links_and_name_no_tool(project, viewer):
    tasks = "".join(f"- [ ] Taste tea number {n} {'slowly ' * 15}\n" for n in range(90))
    project.put("progress.md", f"## Tasks\n\n{tasks}")
    viewer.open("brief")
    assert not [tool for tool in selection.ALL if tool in viewer.main.inner_text()]

    viewer.main.get_by_role("link", name="Open tasks (").click()

    expect(viewer.page.get_by_label("Status")).to_have_value("open")
    expect(viewer.rows).to_have_count(50)
    viewer.go("files?file=missing.md")
    expect(viewer.main).to_contain_text("missing.md")
    assert not [tool for tool in selection.ALL if tool in viewer.main.inner_text()]


def test_a_decision_record_opens_from_the_brief_and_cannot_be_changed(project, viewer):
    put(
        project.root / "docs/adr/0001-tea.md",
        "# 1. Sell tea\n\n## Status\n\nAccepted\n\nIt keeps.\n",
    )
    viewer.open("brief")

    viewer.main.locator("li", has_text="Sell tea").get_by_label("Open this entry").click()

    expect(viewer.dialog).to_contain_text("It keeps.")
    expect(viewer.dialog.get_by_role("button")).to_have_text(["Close"])


@needs_git
def test_a_card_is_rendered_with_its_place_and_gits_author(project, viewer):
    project.put(
        "progress.md",
        "## Kitchen\n\n- [ ] Buy a **kettle**\n  - [ ] Compare prices\n"
        f"- [ ] Read **{'on and ' * 60}on**\n\n"
        "| Task | Owner | Status |\n|---|---|---|\n| Descale | Ida | Blocked |\n",
    )
    project.commit("Plan", "--author=Ida Brewer <ida@example.com>")
    project.update(project.id_of("Compare prices"), pinned="yes", status="doing")
    project.update(project.id_of("Descale"), status="done")
    git(project.root, "config", "user.name", "Max Pinner")
    project.commit("Pin", "--author=Max Pinner <max@example.com>")
    viewer.open("tasks")
    cards = viewer.main.locator(".entry")

    child = cards.filter(has_text="Compare prices")
    expect(child.locator(".where")).to_have_text("Kitchen › Buy a kettle")
    expect(child.locator(".facts")).to_contain_text("pinned")
    expect(child.locator(".facts")).to_contain_text("Ida Brewer")
    expect(cards.locator(".prose strong")).to_have_text("kettle")
    expect(cards.filter(has_text="Descale").locator("dt")).to_have_text(["Task", "Owner", "Status"])
    expect(cards.filter(has_text="Descale")).to_contain_text("Ida Brewer")
    assert cards.filter(has_text="Read").locator(".prose").inner_text().endswith("…")
    assert "**" not in viewer.main.inner_text()
    viewer.open_entry("Compare prices")
    expect(viewer.dialog.get_by_role("heading")).to_have_text("Kitchen")


def test_a_columns_heading_stays_in_sight(project, viewer):
    project.put("progress.md", "".join(f"- [ ] Chore {number}\n" for number in range(40)))
    viewer.open("tasks")

    viewer.main.get_by_text("Chore 39").scroll_into_view_if_needed()

    expect(viewer.main.get_by_role("heading", name="To do")).to_be_in_viewport()


def test_fifty_linked_entries_do_not_overlap_and_each_opens(project, viewer):
    lines = [
        f"- Step {n} of a long ceremony <!-- id:{n:08} -->\n"
        f"  - depends_on [[{n // 3:08}]]\n  - see [[{n * 7 % 50:08}]]\n"
        for n in range(50)
    ]
    project.put("steps.md", "".join(lines))
    viewer.open("graph")
    nodes = viewer.main.locator(".node")
    expect(nodes).to_have_count(50)

    boxes = nodes.evaluate_all("nodes => nodes.map(node => node.getBoundingClientRect().toJSON())")

    for one, other in combinations(boxes, 2):
        is_beside = one["right"] <= other["left"] or other["right"] <= one["left"]
        assert is_beside or one["bottom"] <= other["top"] or other["bottom"] <= one["top"]
    assert max(box["right"] for box in boxes) <= viewer.page.evaluate("innerWidth")
    viewer.main.get_by_text("Step 17 of").click()
    expect(viewer.dialog).to_contain_text("Step 17 of")


@pytest.mark.parametrize("has_notes", [True, False])
def test_every_view_fits_a_phone_and_only_reads(request, project, viewer, has_notes):
    before = tree((request.getfixturevalue("bank") if has_notes else project).root)
    viewer.page.set_viewport_size({"width": 360, "height": 700})
    viewer.open("brief")

    for view in VIEWS:
        viewer.page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
        shown = viewer.page.locator(f".view-{view} :is(.card, .empty, .board)")
        expect(shown.first).to_be_visible()
        expect(viewer.main).not_to_contain_text("cannot be shown")
        assert viewer.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert tree(project.root) == before
