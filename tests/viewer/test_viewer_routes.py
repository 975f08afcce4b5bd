"""What the viewer's server renders and refuses, with no browser."""

import re
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import parse

from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.operations import sections
from memory_bank.server import http
from memory_bank.server.viewer.cards import close_markup
from memory_bank.server.viewer.render import Setting, render

PIECES = [
    *("<", ">", '"', "[", "]", "(", ")", "![", "[[", "]]", "javascript:", "a.md", "<!-- id:a x"),
    *("<!--", "-->", "`", "\n", " ", "|", "script", "onx=", "&", "\\", "//e.org", "-", "# ", "```"),
    *("]: ", "https:", "#", "<br>"),
]
TAGS = {"p", "a", "code", "pre", "ul", "li", "blockquote", "span", "br", "hr", "h1", "h2"}
ATTRIBUTES = (
    r'( (class|title|data-entry|data-line|target|rel|href(?=="(#/|https://)))="[^"<>]*"| /)*'
)


def post(server, job, **arguments):
    return server.request("POST", f"/viewer/{job}", json=arguments)


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_no_markdown_becomes_active_markup(pieces):
    text = "".join(pieces)
    html = render(text, Setting(Catalog({"a.md": parse(text, "a.md")}), "a.md", first_line=1))

    for tag, attributes in re.findall(r"<(\w+)([^>]*)>", html):
        assert tag == "input" or (tag in TAGS and re.fullmatch(ATTRIBUTES, attributes)), html


@given(
    st.lists(
        st.sampled_from(
            [
                "# A",
                "## B",
                "---",
                "- x",
                "```",
                "```markdown",
                "<<<<<<< a",
                "\n",
                "\r\n",
                "a: b",
                " ",
            ]
        )
    )
)
def test_a_files_spans_are_all_of_it(pieces):
    document = parse("".join(pieces))

    spans = sections.list_spans(document)

    assert "".join(span.text for span in spans) == document.text.replace("\r\n", "\n")
    assert len({span.key for span in spans}) == len(spans) > 0


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("See https://example.com/a_b, or not.", ["https://example.com/a_b"]),
        ("main.py, example.com and missing.md are no addresses", []),
        ("[docs][1]\n\n[1]: https://example.com/", ["https://example.com/"]),
        ("- part_of \\[[a|A plan]\\]", ["#/files?file=a.md"]),
        ("As a.md:3 says", ["#/files?file=a.md&amp;line=3"]),
        ("[code](../src/main.py) and [[nothing]]", []),
    ],
)
def test_what_becomes_a_link(text, addresses):
    html = render(text, Setting(Catalog({"a.md": parse("", "a.md")})))

    assert re.findall(r'href="([^"]*)"', html) == addresses


def test_a_note_that_looks_like_a_links_definition_is_still_shown():
    assert "Later: maybe" in render("[Later]: maybe", Setting(Catalog({})))


def test_a_long_file_comes_in_parts_and_a_line_leads_to_its_own(project, site):
    project.put("log.md", "".join(f"- Line {n} {'x' * 300}\n" for n in range(1, 1501)))
    server = site()

    parts = [post(server, "file", name="log.md", part=part).json() for part in (1, 2, 3)]
    last = post(server, "file", name="log.md", line=1500).json()

    texts = [section["text"] for part in parts for section in part["sections"]]
    assert "".join(texts) == project.text("log.md")
    assert (last["part"], last["parts"], last["marked"]) == (3, 3, [1500, 1501])


def test_a_file_that_is_all_in_a_fence_still_has_sections(project, site):
    project.put("notes.md", "\n```markdown\n# Notes\n\n## Tea\n\nGreen.\n```\n")

    shown = post(site(), "file", name="notes.md", heading="tea").json()

    assert shown["marked"] == [5, 6]
    assert shown["sections"][-1]["text"] == "## Tea\n\nGreen.\n```\n"
    assert "<pre" not in shown["sections"][-1]["html"]


def test_conflict_markers_are_shown_as_they_are_written(project, site):
    project.put("notes.md", "<<<<<<< HEAD\r\nGreen.\r\n=======\r\nBlack.\r\n>>>>>>> theirs\r\n")

    (section,) = post(site(), "file", name="notes.md").json()["sections"]

    assert "=======" in section["html"] and f"{'&gt;' * 7} theirs" in section["html"]


def test_bold_text_that_is_cut_short_shows_no_asterisks(project, site):
    project.put("progress.md", f"## Done\n\n- [x] [2026-01-05] **{'Brewed the tea. ' * 60}Ok**\n")

    brief = post(site(), "brief").json()["html"]

    assert "Brewed" in brief and "…" in brief and "**" not in brief


@pytest.mark.parametrize("text", ["Pass `**options` on…", "Lint src/**/*.py and…"])
def test_asterisks_that_are_not_bold_survive_a_cut(text):
    assert close_markup(text) == text


def test_a_form_neither_copies_a_files_tags_nor_pretends_to_remove_them(project, site):
    project.put("progress.md", "---\ntags: [tea]\n---\n\n- [ ] Brew\n")
    server = site()

    def edit(tags):
        return post(server, "edit", id=project.id_of("Brew"), version="", tags=tags).json()

    assert "front matter" in edit("")["message"]
    assert edit("tea, hot")["undo_id"]
    assert project.text("progress.md").endswith(" tags:hot -->\n")


def test_editing_a_section_keeps_its_hidden_characters_and_ids(project, site):
    project.put("notes.md", "## Tea\n\n- Green\u202e leaf\n- Black <!-- id:k3f9x2ab -->\n")
    server = site()
    (section,) = post(server, "file", name="notes.md").json()["sections"]
    content = section["text"].replace("Black <!-- id:k3f9x2ab -->", "Black\n- White")

    post(
        server,
        "rewrite",
        file="notes.md",
        key=section["key"],
        old_text=section["text"],
        content=content,
    ).raise_for_status()

    assert project.text("notes.md") == (
        "## Tea\n\n- Green\u202e leaf\n- Black <!-- id:k3f9x2ab -->\n- White\n"
    )


def test_the_viewer_can_do_only_what_the_offered_tools_can(bank, site):
    server = site("--tools", "everyday")
    entry = bank.id_of("okapi")

    assert post(server, "delete", ids=[entry]).status_code == 404
    for spelling in ("delete", " Delete "):
        assert post(server, "change", ids=[entry], action=spelling).status_code == 400
    assert post(server, "change", ids=[entry], action="pin").status_code == 200
    assert {"delete", "rewrite", "review"}.isdisjoint(post(server, "state").json()["can"])


def test_a_bad_request_is_told_what_is_wrong(bank, site):
    server = site()

    for job, arguments, wrong in [("search", {"limit": 0}, "limit"), ("change", {}, "ids")]:
        answer = post(server, job, **arguments)
        assert answer.status_code == 400 and wrong in answer.json()["message"]
    assert server.request("GET", "/viewer/delete?ids=progress.md").status_code == 405


def test_a_bank_gets_the_same_port_each_time_unless_that_is_taken(project):
    def listen():
        return closing(http.listen_as_before("127.0.0.1", project.folder))

    with listen() as first, listen() as second:
        own_port = first.getsockname()[1]
        assert second.getsockname()[1] != own_port
    with listen() as again:
        assert again.getsockname()[1] == own_port
