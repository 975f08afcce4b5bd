"""Open the viewer in real browsers. Firefox runs with the slow tests."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support import PATIENCE
from support.viewer import Viewer

expect.set_options(timeout=PATIENCE * 1000)


def find_program(*names):
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]}")
    return program


# Not for the whole session, since Playwright's event loop would keep other tests from having one.
@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)]
)
def browser(request):
    """Start a browser that can reach nothing but loopback."""
    with sync_playwright() as playwright:
        if request.param == "firefox":
            yield playwright.firefox.launch(
                # This drives an ordinary Firefox, over WebDriver BiDi.
                channel="moz-firefox",
                executable_path=find_program("firefox", "firefox-esr"),
                firefox_user_prefs={"network.dns.disabled": True, "network.proxy.type": 0},
            )
        else:
            yield playwright.chromium.launch(
                executable_path=find_program("chromium", "chromium-browser"),
                args=[
                    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                    "--no-proxy-server",
                ],
            )


@pytest.fixture
def page(browser):
    """Open a page with cookies of its own, and fail on a script's error or a blocked resource."""
    problems = []

    def note_if_blocked(message):
        if "Content Security" in message.text.replace("-", " "):
            problems.append(message.text)

    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("console", note_if_blocked)
        yield page
    assert problems == []


@pytest.fixture
def viewer(site, page):
    return Viewer(site, page)


@pytest.fixture
def bank(project):
    project.put(
        "progress.md", "# Progress\n\n## Tasks\n\n- [ ] Feed the zebra\n- [ ] Wash the okapi\n"
    )
    project.save("decision", "Use Postgres for the queue", links=["about:Feed the zebra"])
    project.save("error", "Postgres ran out of connections. See [[nothing here]]")
    return project
