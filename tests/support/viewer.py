"""Drive the viewer as a person does."""

from playwright.sync_api import expect

from memory_bank.sources.capture import candidates

VIEWS = ("brief", "search", "review", "tasks", "files", "timeline", "graph")


class Viewer:
    def __init__(self, start_server, page):
        self._start_server = start_server
        self.page = page
        self.server = None
        self.main = page.locator("main")
        self.dialog = page.locator("dialog")
        self.notice = page.locator("#notice")
        self.rows = page.locator("main .rows > li")

    def start(self, port=0):
        self.server = self._start_server("--no-open", command=("ui",), port=port)

    def open(self, address):
        """Start `ui`, sign in, and go to an address such as "search?query=tea"."""
        self.start()
        self.page.goto(self.server.first_line)
        self.page.get_by_role("navigation", name="Views").wait_for()
        self.go(address)

    def go(self, address):
        self.page.evaluate("address => (location.hash = `#/${address}`)", address)
        self.main.locator(".card, .empty, .board").first.wait_for()

    def button(self, name):
        """Return the one button with this name, in the dialog if one is open."""
        within = self.dialog if self.dialog.count() else self.page
        return within.get_by_role("button", name=name, exact=True)

    def open_entry(self, words):
        self.main.locator(".entry", has_text=words).locator(".cover").press("Enter")
        expect(self.dialog).to_contain_text(words)

    def undo(self):
        self.notice.get_by_role("button", name="Undo").click()
        expect(self.notice).to_contain_text("Undone")

    def column(self, name):
        return self.page.get_by_role("region", name=name)

    def double_click(self, first_on, second_on):
        """The worst case: the first click has had time to put another button under the pointer."""
        first_on.click()
        second_on.dispatch_event("click", {"detail": 2})

    def drag(self, card, column):
        if self.page.context.browser.browser_type.name == "chromium":
            card.drag_to(column, source_position={"x": 4, "y": 4})
            return
        # Firefox starts no drag for a pointer that a program moves.
        column.evaluate(
            """(column, card) => {
              const options = { dataTransfer: new DataTransfer(), bubbles: true };
              card.dispatchEvent(new DragEvent("dragstart", options));
              column.dispatchEvent(new DragEvent("drop", options));
            }""",
            card.element_handle(),
        )

    def top_of(self, words):
        """Return how far below the window's top some text is."""
        return round(self.main.get_by_text(words, exact=True).bounding_box()["y"])


def offer_candidates(project, *texts, client="cline"):
    source = candidates.CandidateSource(client, "a", "2026-01-01T00:00:00Z")
    with candidates.changing(project.folder) as state:
        for number, text in enumerate(texts):
            state.waiting[f"c{number}"] = candidates.Candidate(
                f"c{number}", "preference", text, source
            )
