"""save_memory: homes, keys, duplicates and superseding."""

import pytest
from support import plain, tree

from memory_bank.markdown.entry import KINDS
from memory_bank.memory.entries import homes

AWKWARD = [
    "## Heading\n\n```\nnever closed",
    "---\nid: other\n---\n- [ ] a box <!-- id:aaaaaaaa kind:task -->",
    "**(superseded)** look-alike\n- supersedes [[aaaaaaaa|x]]",
    "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> topic\n\n<!-- -->\n\n<!-- closed -->",
]


def test_each_kind_goes_to_its_home_and_reads_back(project):
    project.save("entity", "The login service", title="Auth")
    files = {}
    for kind in KINDS:
        key = "Auth" if kind == "observation" else None
        reply = project.ok("save_memory", kind=kind, content=f"About {kind}", key=key)
        entry = project.get(reply["id"])
        assert (entry["kind"], entry["content"], entry["file"]) == (
            kind,
            f"About {kind}",
            reply["file"],
        )
        files.setdefault(reply["file"].partition("/")[0], []).append(kind)

    assert files == {
        "decisionLog.md": ["decision"],
        "systemPatterns.md": ["convention", "pattern"],
        "activeContext.md": ["focus", "question"],
        "progress.md": ["plan", "task", "change"],
        "learnings.md": ["error", "solution", "dead_end", "preference"],
        "notes.md": ["note", "annotation", "trace"],
        "entities": ["entity", "observation"],
        "specs": ["spec"],
        "sessions": ["session"],
    }
    assert "warnings" not in project.status()


def test_what_is_written_is_the_documented_form(project):
    old = project.save("decision", "Use Redis for the job queue")
    project.save(
        "decision", "Redis lost jobs.", title="Use Postgres", tags="#queue, db", supersedes=old
    )
    project.save("task", "Move the workers", status="in-progress")

    assert plain(project.text("decisionLog.md")) == (
        "# Decision Log\n\n## Decisions\n\n"
        "- [T] - **(superseded)** Use Redis for the job queue <!-- id kind:decision -->\n"
        "- [T] - **Use Postgres** <!-- id kind:decision tags:queue,db title:yes -->\n"
        "  Redis lost jobs.\n"
        f"  - supersedes [[{old}|Use Redis for the job queue]]\n"
    )
    assert plain(project.text("progress.md")).endswith(
        "- [ ] [T] - **(doing)** Move the workers <!-- id kind:task -->\n"
    )


@pytest.mark.parametrize("text", AWKWARD)
@pytest.mark.parametrize("kind", ["decision", "task", "entity", "spec", "session"])
def test_text_stays_text_in_every_form(project, kind, text):
    target = project.save("note", "A target")
    title = "(done) a: #b <!-- `"
    saved = project.save(
        kind, text, title=title, key='k --> "x"', tags=["a b", "ü"], links=[f"about:{target}"]
    )
    if kind == "entity":
        project.save("observation", "Seen", key=saved)
    project.restart()

    entry = project.get(saved)

    assert (entry["content"], entry["title"], entry["key"], entry["tags"]) == (
        text,
        title,
        'k --> "x"',
        ["a b", "ü"],
    )
    assert entry["status"] in ("active", "todo", "ended")
    assert [link for link in project.links(saved) if link[1] != "links_to"] == [
        ("out", "about", target)
    ]
    project.fails("not_found", "get_memory", id="aaaaaaaa")


def test_an_adopted_banks_own_files_and_headings_are_used(project):
    project.put(
        "context.md",
        "# Context\r\n\r\n## Current work\r\n\r\n* Parser\r\n\r\nNext steps:\r\n- Lexer\r\n",
    )
    project.put(
        "Progress.md",
        "## 2025-01-01\n### Next steps\n- old\n\n## What's left\n- A\n\n## Done\n- B\n",
    )

    project.save("focus", "Errors")
    project.save("task", "C")
    project.save("task", "D", status="done")

    assert (
        plain(project.text("context.md")).count(
            "* Parser\r\n- [T] - Errors <!-- id kind:focus -->\r\n"
        )
        == 1
    )
    assert plain(project.text("Progress.md")).endswith(
        "- A\n- [ ] [T] - C <!-- id kind:task -->\n\n## Done\n- B\n"
        "- [x] [T] - D <!-- id kind:task -->\n"
    )
    assert project.status()["files"] == ["Progress.md", "context.md"]


def test_a_decision_does_not_land_in_a_roo_group(project):
    log = "# Log\n\n## Decision\n\n* Use X\n\n## Rationale\n\n* Fast\n"
    project.put("decisionLog.md", log)

    project.save("decision", "Use Y")

    assert (
        plain(project.text("decisionLog.md"))
        == f"{log}\n## Decisions\n\n* [T] - Use Y <!-- id kind:decision -->\n"
    )


def test_a_key_replaces_its_value_in_place(project):
    first = project.save("convention", "Tabs", key="indent", tags=["style"])
    project.save("convention", "Black", key="format")
    project.update(first, pinned="yes")

    reply = project.ok("save_memory", kind="convention", content="Four spaces", key="Indent")

    assert (reply["id"], reply["replaced"]) == (first, True)
    assert project.get("indent") | {
        "content": "Four spaces",
        "tags": ["style"],
        "pinned": True,
    } == project.get(first)
    text = project.text("systemPatterns.md")
    assert "Tabs" not in text and text.index("Four spaces") < text.index("Black")
    assert b"Tabs" in project.run("restore", reply["trash"], "--show").stdout


def test_resolved_clears_a_focus_and_a_new_value_brings_it_back(project):
    focus = project.save("focus", "Billing", key="now")

    project.save("focus", "Billing", key="now", status="resolved")
    assert "Billing" not in project.brief()

    assert project.save("focus", "Search", key="now") == focus
    assert "Search" in project.brief()


def test_a_symbol_may_have_many_annotations(project):
    ids = {
        project.save("annotation", text, key="a.py::run") for text in ("Slow", "Not thread-safe")
    }

    assert {hit["id"] for hit in project.search(key="a.py::run")} == ids
    assert len(ids) == 2


def test_a_repeat_is_not_stored_again_unless_it_differs_or_the_first_is_over(project):
    project.put("progress.md", "## Next steps\n\n- Write docs\n")
    plan = project.save("plan", "Release")
    task = project.save("task", "Run the tests")
    before = tree(project.root)

    again = project.ok("save_memory", kind="task", content=" Run the tests\n", tags=["other"])
    assert (again["id"], again["duplicate"]) == (task, True)
    assert project.ok("save_memory", kind="task", content="Write docs")["duplicate"]
    assert tree(project.root) == before

    variants = [{"title": "CI"}, {"key": "ci"}, {"links": [f"part_of:{plan}"]}]
    assert (
        len({task, *(project.save("task", "Run the tests", **variant) for variant in variants)})
        == 4
    )
    project.update(task, status="done")
    assert project.save("task", "Run the tests") != task
    assert project.append("notes", "Same")["id"] != project.append("notes", "Same")["id"]


def test_a_near_one_is_saved_and_names_the_others(project):
    redis = project.save("decision", "Use Redis for the job queue. It is already deployed.")
    project.save("decision", "Use tabs in Makefiles")
    project.save("note", "Use Redis for the job queue")

    reply = project.ok(
        "save_memory", kind="decision", content="Use Postgres for the job queue. Jobs were lost."
    )

    assert [similar["id"] for similar in reply["similar"]] == [redis]
    project.update(reply["id"], links=[f"supersedes:{redis}"])
    assert project.get(redis)["status"] == "superseded"


def test_a_correction_is_never_a_duplicate(project):
    old = project.save("decision", "Timeout is 30 s")

    reply = project.ok("save_memory", kind="decision", content="Timeout is 30 s", supersedes=old)

    assert reply["id"] != old and not {"duplicate", "similar"} & set(reply)
    assert project.save("decision", "Timeout is 30 s", supersedes=old) == reply["id"]


def test_a_correction_keeps_the_pin_and_tags_and_one_key_makes_entries_similar(project):
    old = project.save("preference", "Terse", key="tone", tags=["style"])
    project.update(old, pinned="yes")

    assert (
        project.ok("save_memory", kind="preference", content="Chatty", key="tone")["similar"][0][
            "id"
        ]
        == old
    )
    new = project.get(project.save("preference", "Plain", supersedes=old))

    assert (new["pinned"], new["tags"]) == (True, ["style"])


def test_a_request_that_was_a_duplicate_stays_one(project):
    task = project.save("task", "Deploy")
    project.save("task", "Deploy", request_id="r")
    project.update(task, status="done")

    again = project.ok("save_memory", kind="task", content="Deploy", request_id="r")

    assert (again["id"], again["duplicate"], again["replayed"]) == (task, True, True)


def test_a_request_is_answered_once_even_after_its_value_was_replaced(project):
    call = {"kind": "convention", "content": "Tabs", "key": "indent", "request_id": "r1"}
    first = project.ok("save_memory", **call)
    project.save("convention", "Spaces", key="indent")
    spec = project.ok("save_memory", kind="spec", content="Text", request_id="r2")
    project.ok("delete_memory", id=spec["id"])
    project.restart()

    assert project.ok("save_memory", **call) == first | {"replayed": True}
    project.refuses("conflict", "save_memory", kind="spec", content="Text", request_id="r2")
    assert project.found() == ["Spaces"]


@pytest.mark.parametrize(
    ("code", "arguments", "says"),
    [
        ("invalid_argument", {"kind": "verdict"}, '"decision", "convention"'),
        ("invalid_argument", {"status": "doing"}, '"active", "resolved"'),
        ("invalid_argument", {"kind": "task", "status": "later"}, '"todo", "doing"'),
        ("invalid_argument", {"confidence": "sure"}, "high, medium, low"),
        ("invalid_argument", {"kind": "observation"}, "needs key"),
        ("not_found", {"kind": "observation", "key": "Auht"}, "Auth"),
        ("not_found", {"supersedes": "Use Postgress"}, "Use Postgres"),
        ("not_found", {"links": ["about:Auth", "about:nothing"]}, "nothing"),
        ("no_workspace", {"workspace": "nowhere"}, "global"),
        ("secret", {"title": "ghp_" + "a" * 36}, "GitHub token"),
        ("too_large", {"content": "x" * 300_000}, "256 KB"),
    ],
)
def test_bad_input_names_the_choices_and_writes_nothing(project, code, arguments, says):
    project.put("decisionLog.md", "- Use Postgres\n")
    project.put("entities/auth.md", "---\nkind: entity\ntitle: Auth\n---\nLogin\n")

    assert says in project.refuses(
        code, "save_memory", **{"kind": "decision", "content": "New"} | arguments
    )


def test_a_spec_is_found_by_title_read_by_section_and_counts_its_revisions(project):
    spec = project.save("spec", "# Sync\n\n## Goals\n\nFast.\n\n## Limits\n\n" + "Long. " * 3000)
    file = project.get("sync")["file"]

    assert project.get("Sync#goals")["content"] == "## Goals\n\nFast."
    assert (
        len("".join(page["entry"]["content"] for page in project.pages("get_memory", id=spec)))
        > 18_000
    )
    assert project.get(spec)["revision"] == 1
    project.replace(file, "Faster.", "Goals")
    assert project.update(spec, content="# Sync\n\nShort.")["revision"] == 3
    assert project.update(spec, content="# Sync\n\nShort.")["revision"] == 3


def test_plans_keep_their_order_and_show_their_progress(project):
    project.put(
        "progress.md", "## Roadmap\n\n- 2025-03-03: Zero\n- 2025-02-02: One\n- 2025-01-01: Two\n"
    )
    plan = project.save("plan", "Three")
    tasks = [
        project.save("task", name, links=[f"part_of:{plan}"]) for name in ("Alpha", "Beta", "Gamma")
    ]
    project.update(tasks[0], status="done")
    project.update(tasks[1], status="dropped")

    assert project.found(kind="plan") == ["Zero", "One", "Two", "Three"]
    assert project.get(plan)["progress"] == {"done": 1, "total": 2}
    assert "(1 of 2 tasks done) Three" in project.brief()


def test_every_kind_has_a_home():
    assert sorted([*homes.HOMES, *homes.FOLDERS, "observation"]) == sorted(KINDS)
