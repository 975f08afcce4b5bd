"""Signing in to the viewer and out of it, and keeping notes and other sites from acting in it."""

import json

from playwright.sync_api import expect
from support import Site, on_loopback, tree
from support.viewer import VIEWS, offer_candidates


def test_the_link_signs_in_once_and_scripts_cannot_read_the_cookie(bank, viewer):
    viewer.open("brief")
    server = viewer.server

    expect(viewer.main).to_contain_text("Feed the zebra")
    assert viewer.page.evaluate("document.cookie") == ""
    assert server.http.get(server.first_line).status_code == 401
    assert server.request("GET", "/").status_code == 401


def test_after_a_restart_the_page_says_what_to_do_and_then_goes_on(bank, viewer):
    viewer.open("tasks")
    alert = viewer.page.get_by_role("alert")

    viewer.server.close()
    expect(alert).to_contain_text("Memory Bank has stopped. Run memory-bank ui")
    viewer.start(viewer.server.port)
    expect(alert).to_contain_text("You are signed out. Run memory-bank ui")
    expect(viewer.main).to_contain_text("Feed the zebra")
    other = viewer.page.context.new_page()
    other.goto(viewer.server.first_line)
    other.close()
    viewer.page.bring_to_front()

    expect(alert).to_have_count(0)


def test_after_a_sign_out_ui_asks_for_no_token(bank, viewer):
    viewer.open("brief")

    viewer.button("Sign out").click()

    expect(viewer.page.get_by_text("You are not signed in. Run memory-bank ui")).to_be_visible()
    expect(viewer.page.get_by_label("Token")).to_be_hidden()


def test_a_token_leads_to_the_address_and_a_read_only_one_gets_no_controls(bank, site, page):
    token = bank.run("token", "create", "ann", "--read-only").stdout.decode().strip()
    page.goto(f"{site().url}/#/tasks?entry={bank.id_of('okapi')}")
    page.get_by_label("Token").fill(Site.TOKEN + "x")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()

    expect(page.locator("dialog")).to_contain_text("Wash the okapi")
    expect(page.locator(".board li")).to_have_count(2)
    expect(page.locator("button, select")).to_have_text(["Sign out", "Close"])
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()


def test_a_link_on_another_site_works_for_one_who_is_signed_in(bank, viewer):
    viewer.open("brief")
    link = f'<a href="{viewer.server.url}/%23/search?query=okapi">Look</a>'

    viewer.page.goto(f"data:text/html,{link}")
    viewer.page.get_by_role("link").click()

    expect(viewer.rows).to_contain_text(["Wash the okapi"])


def test_a_note_full_of_markup_stays_text_in_every_view(project, viewer):
    fetched = []
    with on_loopback(lambda request: fetched.append(request.path)) as url:
        markup = (
            f"<img src={url}/a onerror=window.ran=1> <script>window.ran=1</script> ![pic]({url}/b) "
            '[go](javascript:window.ran=1) [[x" onclick="window.ran=1]] <iframe '
            f"src={url}/c></iframe>"
        )
        first = project.save("task", markup)
        project.save(
            "decision", f"{markup}\n\n| a |\n|--:|\n| b |", title="<b onclick=x>", links=[first]
        )
        offer_candidates(project, markup, client=markup)
        viewer.open("brief")
        active = viewer.page.locator("body :is(img, script, iframe, b, [onclick], [href^=java])")

        for view in (*VIEWS, f"search?entry={first}"):
            viewer.go(view)
            expect(viewer.page.locator(f".view-{view.split('?')[0]}")).to_contain_text("<img src=")
            assert active.count() == 0
        assert (viewer.page.evaluate("window.ran"), fetched) == (None, [])


def test_another_site_cannot_make_the_page_write(bank, viewer):
    viewer.open("brief")
    before = tree(bank.root)
    target, body = f"{viewer.server.url}/viewer/delete", json.dumps({"ids": [bank.id_of("okapi")]})

    with on_loopback(lambda request: (200, b"<p>Another site", "text/html")) as url:
        other = viewer.page.context.new_page()
        other.goto(url)
        for options in ({"mode": "no-cors"}, {"headers": {"X-Memory-Bank-Viewer": "1"}}):
            request = options | {"method": "POST", "body": body, "credentials": "include"}
            other.evaluate(
                "([url, request]) => fetch(url, request).then(() => 0, () => 0)", [target, request]
            )

    assert tree(bank.root) == before
