"""Correcting entries in the viewer. Every action says what it did, and can be undone."""

import pytest
from playwright.sync_api import expect
from support import git, needs_git, tree

pytestmark = pytest.mark.slow

PATTERNS = """# Patterns

## Sound

- Mix on one bus.

## Light

- Bake the shadows.

### Night

Use one moon.
"""


def test_a_typo_is_corrected_and_only_its_line_changes(project, viewer):
    project.put(
        "notes.md", "# Notes\r\n\r\nWe brew at 80 degres.\r\n\r\n## Cups\r\n\r\nWarmed.\r\n"
    )
    before = project.text("notes.md")
    viewer.open("search?query=brew")
    viewer.open_entry("degres")

    viewer.button("Edit").click()
    viewer.dialog.get_by_label("Text").fill("We brew at 80 degrees.")
    viewer.dialog.get_by_label("Tags").fill("tea")
    viewer.page.keyboard.press("Control+Enter")

    expect(viewer.notice).to_contain_text('Edited "We brew at 80 degrees".')
    expect(viewer.dialog.locator(".facts")).to_contain_text("#tea")
    assert project.found(tags=["tea"]) == ["We brew at 80 degrees."]
    assert project.text("notes.md").endswith("degrees.\r\n\r\n## Cups\r\n\r\nWarmed.\r\n")
    viewer.undo()
    assert project.text("notes.md") == before


def test_an_entry_is_pinned_given_a_status_and_deleted(bank, viewer):
    before = bank.text("progress.md")
    viewer.open("files?file=progress.md")
    viewer.main.locator("li", has_text="okapi").get_by_label("Open this entry").click()

    viewer.button("Pin").press("Enter")
    expect(viewer.button("Unpin")).to_be_focused()
    viewer.dialog.get_by_label("Status").select_option("blocked")
    expect(viewer.dialog.locator(".facts")).to_contain_text("blocked")
    viewer.button("Delete").click()

    expect(viewer.dialog).to_have_count(0)
    expect(viewer.notice).to_contain_text('Deleted "Wash the okapi"')
    assert "okapi" not in bank.text("progress.md")
    for action in ("Deleted", "Marked", "Pinned"):
        viewer.page.keyboard.press("u")
        expect(viewer.notice).to_contain_text(f"Undone: {action}")
    assert bank.text("progress.md") == before


def test_a_new_entry_offers_to_supersede_the_similar_ones(bank, viewer):
    old = bank.id_of("Use Postgres")
    viewer.open("brief")

    viewer.page.keyboard.press("n")
    viewer.dialog.get_by_label("Text").fill("Use Redis for the queue")
    viewer.dialog.locator("li", has_text="Postgres").get_by_label("Supersede it").check()
    viewer.button("Save and supersede").dblclick()

    expect(viewer.notice).to_contain_text("in place of the old entry")
    assert bank.found(kind="decision", status="active") == ["Use Redis for the queue"]
    viewer.go(f"search?entry={old}")
    expect(viewer.dialog.locator(".links")).to_contain_text("Superseded by Use Redis")
    viewer.page.keyboard.press("u")
    expect(viewer.notice).to_contain_text("Undone")
    assert bank.found(kind="decision") == ["Use Postgres for the queue"]
    assert bank.get(old)["status"] == "active"


def test_an_open_entry_is_superseded_by_one_unlike_it(bank, viewer):
    old = bank.id_of("Use Postgres")
    viewer.open(f"search?entry={old}")

    viewer.button("Supersede").click()
    expect(viewer.dialog.get_by_label("Supersede it")).to_be_checked()
    viewer.dialog.get_by_label("Text").fill("Jobs run inline")
    viewer.button("Save and supersede").click()

    expect(viewer.notice).to_contain_text("Saved")
    assert bank.get(old)["status"] == "superseded"


@needs_git
def test_a_private_entry_and_its_successor_stay_out_of_the_project(bank, viewer):
    bank.commit()
    viewer.open("search?new=note")
    viewer.dialog.get_by_label("Text").fill("My kettle is slow")
    viewer.dialog.get_by_label("Private").check()
    viewer.button("Save").click()

    viewer.open_entry("kettle")
    expect(viewer.dialog.locator(".facts")).to_contain_text("private")
    viewer.button("Supersede").click()
    viewer.dialog.get_by_label("Text").fill("Mine is quick now")
    viewer.button("Save and supersede").click()

    expect(viewer.notice).to_contain_text("in place of")
    assert git(bank.root, "status", "--porcelain") == ""


def test_archiving_a_linked_section_reaches_no_further(project, viewer):
    project.put("patterns.md", PATTERNS)
    project.put("index.md", "See [[patterns#Light]], and all of [[patterns]].\n")
    viewer.open("files?file=index.md")

    viewer.main.get_by_role("link", name="patterns#Light").click()
    expect(viewer.dialog).to_contain_text("These act on its 2 entries")
    viewer.button("Archive").click()

    expect(viewer.button("Restore")).to_be_visible()
    assert len(project.search(status="archived")) == 2
    assert project.get(project.id_of("Mix on one bus"))["status"] == "active"
    viewer.button("Close").click()
    viewer.main.locator(".page").get_by_role("link", name="patterns", exact=True).click()
    expect(viewer.main.locator(".page")).to_contain_text("Mix on one bus")
    expect(viewer.dialog).to_have_count(0)


def test_a_double_click_archives_once_and_restore_gives_it_back_as_it_was(project, viewer):
    old = project.save("decision", "Use Redis")
    new = project.save("decision", "Use Postgres", supersedes=old)
    viewer.open(f"search?entry={old}")

    viewer.double_click(viewer.button("Archive"), second_on=viewer.button("Restore"))
    viewer.page.keyboard.press("u")
    expect(viewer.notice).to_contain_text('Undone: Archived "Use Redis".')
    viewer.button("Archive").click()
    viewer.button("Restore").click()

    expect(viewer.dialog.locator(".facts")).to_contain_text("superseded")
    assert project.links(new) == [("out", "supersedes", old)]


def test_a_section_is_edited_in_place_even_if_its_heading_repeats(project, viewer):
    project.put(
        "log.md", "# Log\r\n\r\n## Day\r\n\r\nRain.\r\n\r\n## Day\r\n\r\nRain.\r\n\r\n## End\r\n"
    )
    viewer.open("files?file=log.md")

    viewer.button("Edit Day").last.click()
    viewer.main.get_by_label("Text").fill("## Day\n\nSun.")
    viewer.button("Save").click()

    expect(viewer.main.locator(".prose", has_text="Sun.")).to_be_visible()
    assert project.text("log.md") == (
        "# Log\r\n\r\n## Day\r\n\r\nRain.\r\n\r\n## Day\r\n\r\nSun.\r\n\r\n## End\r\n"
    )
    viewer.undo()
    assert "Sun" not in project.text("log.md")


def test_a_section_that_changed_meanwhile_shows_both_texts(project, viewer):
    project.put("patterns.md", PATTERNS)
    viewer.open("files?file=patterns.md")
    viewer.button("Edit Night").click()
    viewer.main.get_by_label("Text").fill("### Night\n\nUse two moons.\n")

    project.put("patterns.md", "A new first line.\n\n" + PATTERNS.replace("one moon", "no moon"))
    viewer.page.keyboard.press("Control+Enter")

    expect(viewer.main.locator(".clash")).to_contain_text("Use no moon.")
    expect(viewer.main.get_by_label("Text")).to_have_value("### Night\n\nUse two moons.\n")
    assert "no moon" in project.text("patterns.md")
    viewer.button("Replace theirs with mine").click()
    expect(viewer.notice).to_contain_text("Saved patterns.md")
    assert project.text("patterns.md").startswith("A new first line.")
    viewer.undo()
    assert "no moon" in project.text("patterns.md")


@pytest.mark.parametrize("others", ["", "## Decision\n\nUse A.\n\n"])
def test_an_editor_stays_on_its_section_when_a_namesake_is_added(project, viewer, others):
    project.put("log.md", f"{others}## Decision\n\nUse B.\n")
    viewer.open("files?file=log.md")
    viewer.button("Edit Decision").last.click()
    viewer.main.get_by_label("Text").fill("## Decision\n\nUse BB.")

    project.put("log.md", f"## Decision\n\nUse C.\n\n{project.text('log.md')}")
    expect(viewer.main).to_contain_text("Use C.")
    viewer.button("Save").click()

    expect(viewer.notice).to_contain_text("Saved")
    assert project.text("log.md") == f"## Decision\n\nUse C.\n\n{others}## Decision\n\nUse BB.\n"


def test_a_draft_finds_its_entry_again_after_a_hand_edit(bank, viewer):
    viewer.open(f"search?entry={bank.id_of('okapi')}&edit=yes")
    viewer.dialog.get_by_label("Text").fill("Wash the okapi gently")
    viewer.button("Close").click()

    bank.put("progress.md", bank.text("progress.md").replace("okapi", "okapi today"))
    viewer.page.get_by_role("link", name="Drafts").click()
    viewer.dialog.get_by_role("link", name="Go on with it").click()

    expect(viewer.dialog.locator(".clash")).to_contain_text("Wash the okapi today")
    expect(viewer.dialog.get_by_label("Text")).to_have_value("Wash the okapi gently")


def test_a_hand_written_entry_stays_open_with_its_draft_when_somebody_rewords_it(bank, viewer):
    viewer.open("search?query=okapi")
    viewer.open_entry("okapi")
    viewer.button("Edit").click()
    viewer.dialog.get_by_label("Text").fill("Wash the okapi gently")

    bank.put("progress.md", bank.text("progress.md").replace("Wash the okapi", "Scrub it"))

    expect(viewer.dialog.locator(".clash")).to_contain_text("Scrub it")
    expect(viewer.dialog.get_by_label("Text")).to_have_value("Wash the okapi gently")
    expect(viewer.button("Save")).to_be_disabled()
    bank.put("progress.md", bank.text("progress.md").replace("- [ ] Scrub it\n", ""))
    expect(viewer.dialog).to_contain_text("no longer in progress.md")
    expect(viewer.dialog).to_contain_text("Wash the okapi gently")
    expect(viewer.button("Delete")).to_have_count(0)


def test_a_draft_survives_esc_a_reload_and_a_restart(bank, viewer):
    viewer.open("brief")
    viewer.button("Add entry").click()
    viewer.dialog.get_by_label("Text").fill("Steep for three minutes")

    viewer.page.keyboard.press("Escape")
    expect(viewer.dialog).to_have_count(0)
    viewer.page.reload()
    viewer.page.get_by_role("link", name="Drafts").wait_for()
    viewer.server.close()
    viewer.start(viewer.server.port)
    viewer.page.goto(viewer.server.first_line)
    viewer.page.get_by_role("link", name="Drafts").click()
    viewer.dialog.get_by_role("link", name="Go on with it").click()

    expect(viewer.dialog.get_by_label("Text")).to_have_value("Steep for three minutes")
    viewer.button("Save").click()
    expect(viewer.page.get_by_role("link", name="Drafts")).to_have_count(0)
    assert bank.found("steep") == ["Steep for three minutes"]


def test_a_refused_entry_says_why_and_keeps_its_text(bank, viewer):
    secret = "The key is AKIA" + "Q7X2M4K9P1B8C3D5"
    viewer.open("brief?new=note")
    before = tree(bank.root)

    viewer.dialog.get_by_label("Text").fill(secret)
    viewer.button("Save").click()

    expect(viewer.notice).to_contain_text("Not saved")
    expect(viewer.dialog.get_by_label("Text")).to_have_value(secret)
    assert tree(bank.root) == before


def test_a_card_is_moved_by_keys_and_by_dragging(bank, viewer):
    viewer.open("tasks")
    status = viewer.main.locator("li", has_text="zebra").get_by_label("Status")

    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "Enter"):
        status.press(key)
    expect(viewer.column("Done")).to_contain_text("zebra")
    expect(status).to_be_focused()
    expect(viewer.notice).to_contain_text('Marked "Feed the zebra" done.')
    viewer.drag(viewer.main.locator("li", has_text="okapi"), viewer.column("Doing"))

    expect(viewer.notice).to_contain_text('Marked "Wash the okapi" doing.')
    assert "- [x] Feed the zebra" in bank.text("progress.md")
    assert "(doing)** Wash the okapi" in bank.text("progress.md")


def test_no_card_leaves_the_board(project, viewer):
    done = "".join(f"- [x] Chore {number}\n" for number in range(60))
    project.put("progress.md", f"## Tasks\n\n{done}- [ ] Feed the zebra\n- [ ] Wash the okapi\n")
    viewer.open("tasks")

    viewer.main.locator("li", has_text="zebra").get_by_label("Status").select_option("done")
    expect(viewer.notice).to_contain_text("zebra")
    viewer.main.locator("li", has_text="okapi").get_by_label("Status").select_option("dropped")
    expect(viewer.notice).to_contain_text("okapi")

    expect(viewer.column("Done").locator("li").first).to_contain_text("zebra")
    expect(viewer.column("Set aside")).to_contain_text("okapi")
    viewer.button("Show more").click()
    expect(viewer.column("Done").locator("li")).to_have_count(61)


def test_a_task_that_was_moved_to_the_archive_comes_back_to_the_board(project, viewer):
    project.put("progress.md", "## Tasks\n\n- [x] [2020-01-05 09:00:00] - Feed the zebra\n")
    project.run("doctor", "--fix")
    assert "zebra" not in project.text("progress.md")
    viewer.open("tasks")

    viewer.main.locator("li", has_text="zebra").get_by_label("Status").select_option("todo")

    expect(viewer.notice).to_contain_text("It is in progress.md")
    viewer.page.reload()
    expect(viewer.column("To do")).to_contain_text("zebra")


def test_a_card_goes_back_if_the_server_is_down(bank, viewer):
    viewer.open("tasks")
    viewer.server.close()

    viewer.main.locator("li", has_text="zebra").get_by_label("Status").select_option("done")

    expect(viewer.notice).to_contain_text("as far as this page can tell. Memory Bank does not")
    card = viewer.column("To do").locator("li", has_text="zebra")
    expect(card.get_by_label("Status")).to_have_value("todo")
    expect(viewer.page.get_by_role("alert")).to_contain_text("Run memory-bank ui")


def test_an_outdated_task_is_brought_back_by_choosing_its_status(project, viewer):
    project.put("progress.md", "## Next Steps\n\n- [ ] Weigh\n\n## Next Steps\n\n- [ ] Pour\n")
    viewer.open("tasks")
    status = viewer.column("Set aside").get_by_label("Status")
    expect(status).to_have_value("outdated")

    status.select_option("todo")

    expect(viewer.notice).to_contain_text('Marked "Weigh" todo.')
    expect(viewer.column("To do")).to_contain_text("Weigh")


def hold_requests(viewer):
    """Keep each write back until the function that this returns is called."""
    viewer.page.evaluate(
        """() => {
          const [send, released] = [fetch, new Promise(resolve => (window.release = resolve))];
          window.fetch = async (address, options) => {
            if (/rewrite|save/.test(address)) await released;
            return send(address, options);
          };
        }"""
    )
    return lambda: viewer.page.evaluate("release()")


def test_a_slow_save_takes_no_more_typing_and_closes_no_other_editor(project, viewer):
    project.put("systemPatterns.md", PATTERNS)
    viewer.open("files")
    release = hold_requests(viewer)
    text = viewer.page.get_by_label("Text")
    viewer.button("Edit Sound").click()
    text.fill("## Sound\n\n- Mix on two buses.")

    viewer.button("Save").click()
    expect(text).not_to_be_editable()
    viewer.button("Edit Night").click()
    text.fill("### Night\n\nUse two moons.")
    release()

    expect(viewer.main.get_by_role("listitem").first).to_contain_text("two buses")
    expect(viewer.button("Edit Sound")).to_have_text("Edit")
    expect(text).to_have_value("### Night\n\nUse two moons.")


def test_a_new_entry_takes_no_more_typing_while_it_is_saved(bank, viewer):
    viewer.open("brief?new=note")
    release = hold_requests(viewer)
    viewer.dialog.get_by_label("Text").fill("Steep for three minutes")

    viewer.button("Save").click()

    expect(viewer.dialog.get_by_label("Text")).not_to_be_editable()
    release()
    expect(viewer.dialog).to_have_count(0)


def test_a_draft_never_moves_to_an_identical_section(project, viewer):
    section = "## Mix\n\nOne bus.\n\n"
    project.put("notes.md", f"{section}## Light\n\nBaked.\n\n{section}")
    viewer.open("files")
    viewer.button("Edit Mix").first.click()
    viewer.page.get_by_label("Text").fill("## Mix\n\nMine.")

    project.put("notes.md", project.text("notes.md").replace("One bus", "Theirs", 1))

    expect(viewer.main.locator(".clash")).to_contain_text("Mine.")
    expect(viewer.button("Save")).to_have_count(0)


def test_an_editor_keeps_to_its_file_and_shows_its_draft_when_that_goes(project, viewer):
    project.put("systemPatterns.md", PATTERNS)
    viewer.open("files")
    viewer.button("Edit Sound").click()
    text = viewer.page.get_by_label("Text")
    text.fill("Mine")
    text.dispatch_event("keydown", {"key": "Escape", "isComposing": True})

    project.put("activeContext.md", PATTERNS)
    expect(viewer.main.get_by_role("link", name="activeContext.md")).to_be_visible()
    expect(text).to_have_value("Mine")
    (project.folder / "systemPatterns.md").unlink()

    expect(viewer.main.locator(".clash")).to_contain_text("Mine")
