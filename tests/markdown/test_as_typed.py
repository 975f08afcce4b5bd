"""Notes as people type and paste them, and as their tools write them."""

import pytest
from support import entries, parse

from memory_bank.markdown import ambiguities


def read(text, name="progress.md"):
    return [(entry.kind, entry.status) for entry in entries(text, name)]


def under_next_steps(text):
    return read(f"## Next Steps\n\n{text}\n")


@pytest.mark.parametrize(
    "line",
    [
        *("-[x] Ship", "[x] Ship", "• [x] Ship", "- [x]Ship", "- [√] Ship", "- [ x ] Ship"),
        *("- [х] Ship", "- 【x】Ship", "-\xa0[x]\xa0Ship", "* \\[x] Ship", "☑ Ship", "✅ Ship"),
        *("- Ship ✅ 2025-04-27", "- Ship [x]", "- **✅ Ship**", "- DONE Ship", "- Ship @done"),
        *("1、[x] Ship", "> - [x] Ship", "- Ship it to\n  everyone ✅", "- Done: the parser"),
    ],
)
def test_a_tick_finishes_a_task_however_it_is_typed(line):
    assert under_next_steps(line) == [("task", "done")]


@pytest.mark.parametrize("line", ["- [x](x.md) is wrong", "- []byte is slow", "- [v]ersion"])
def test_other_brackets_are_no_box(line):
    (entry,) = entries(f"## Next Steps\n\n{line}\n")
    assert (entry.status, entry.content) == ("todo", line.removeprefix("- "))


@pytest.mark.parametrize("bullet", ["• ", "•", "◦ ", "・", "– ", "-\xa0", "*\u3000", "[ ] ", "☐ "])
def test_each_pasted_bullet_is_an_item(bullet):
    found = entries(f"## Next Steps\n\n- One\n{bullet}Two\n{bullet}Three\n")
    assert [(entry.content, entry.status) for entry in found] == [
        (content, "todo") for content in ("One", "Two", "Three")
    ]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("-[ ] Ship", "- [x] Ship <!-- {} -->"),
        ("• Ship", "• [x] Ship <!-- {} -->"),
        ("[ ] Ship", "[x] Ship <!-- {} -->"),
        (
            "> [!todo] Soon\n> - [ ] Ship\n> - [x] Tag",
            "> [!todo] Soon\n> - [x] Ship <!-- {} -->\n> - [x] Tag",
        ),
        ("- [ ] Ship ^ship1", "- [x] Ship <!-- {} --> ^ship1"),
        ("- [ ] Ship 📅 2026-01-02 ^a", "- [x] Ship <!-- {} --> 📅 2026-01-02 ^a"),
    ],
)
def test_a_task_is_ticked_where_it_stands(project, before, after):
    project.put("progress.md", f"## Next Steps\n\n{before}\n")
    (task,) = project.search(status="open")

    project.update(task["id"], status="done")

    comment = f"id:{task['id']} kind:task"
    assert project.text("progress.md") == f"## Next Steps\n\n{after.format(comment)}\n"
    assert project.get(task["id"])["content"] == task["content"]


def test_a_callout_has_a_task_for_each_box():
    text = "> [!todo] Soon\n> - [ ] Rotate\n>   the key\n> - [x] Tag\n"
    assert [(entry.kind, entry.status, entry.content) for entry in entries(text)] == [
        ("task", "todo", "Rotate\nthe key"),
        ("task", "done", "Tag"),
    ]


def test_a_sub_task_typed_under_a_saved_task_is_a_task_and_stays_in_its_text(project):
    plan = project.save("plan", "Go live")
    parent = project.save("task", "Release", links=[f"part_of:{plan}"])
    with_child = project.text("progress.md").replace("live]]\n", "live]]\n  - [ ] Rotate\n")
    project.put("progress.md", with_child)

    project.update(parent, status="done")
    (child,) = project.search(kind="task", status="open")
    assert child["content"] == "Rotate" and "Rotate" in project.brief().partition("Open tasks")[2]
    assert project.links(parent) == [("out", "part_of", plan)]

    project.update(child["id"], status="done")
    assert project.get(parent)["content"] == "Release\n- [x] Rotate"
    project.update(parent, content="Release 2\n- [x] Rotate\n- [ ] Sign")
    assert project.get(child["id"])["status"] == "done"
    assert project.found(kind="task", status="open") == ["Sign"]
    project.ok("delete_memory", id=child["id"])
    assert project.get(parent)["content"] == "Release 2\n- [ ] Sign"
    assert project.links(parent) == [("out", "part_of", plan)]


@pytest.mark.parametrize(
    "text",
    [
        *("- None currently identified", "- No blockers at this time.", "_TODO._", "- TBD"),
        *("- [List the next steps]", "- [ ] [First task]", "(Add your tasks here)"),
        *("**Blockers**: None - all is well", "- See `plan.md` for details."),
        *("- Idea: a dark theme", "- 💡 A dark theme", "### Ideas\n\n- A dark theme"),
        *("### Dependencies\n\n- React\n- Vite", "Dependencies:\n\n- React", "- `rich>=13.0`"),
        "| Part | Status | Done |\n|---|---|---|\n| Overall Project | In Progress | 80% |",
    ],
)
@pytest.mark.parametrize("heading", ["Next Steps", "Completed Tasks"])
def test_placeholders_ideas_and_dependencies_are_no_work(heading, text):
    assert set(read(f"## {heading}\n\n{text}\n")) <= {("note", "active")}


SHARES = """## Status

| Part | Status | Done |
|---|---|---|
| Parser | Complete | 100% |
| Index | In Progress | 60% |
| Viewer | Not Started | 0% |
| **Total** | Not Started | 0% |
"""


def test_only_totals_and_parts_under_way_are_notes_and_every_row_has_the_id_of_release_1():
    assert [(row.id, row.kind, row.status) for row in entries(SHARES, "progress.md")] == [
        ("vbj2bcwwf6", "task", "done"),
        ("f5dj7w6c6v", "note", "active"),
        ("9k6spg14cx", "task", "todo"),
        ("pmd3gjtvf2", "note", "active"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "kinds"),
    [
        ("100%", "95%", "task note task note"),
        ("60%", "**~12.5 %**", "task note task note"),
        ("**Total**", "📊 Overall project", "task note task note"),
        ("**Total**", "Total cost report", "task note task task"),
        ("Part", "Task", "task task task task"),
    ],
)
def test_a_row_of_percentages_is_read_by_what_it_says(old, new, kinds):
    assert [kind for kind, _ in read(SHARES.replace(old, new))] == kinds.split()


def test_changing_rows_of_percentages_leaves_the_kind_of_each(project):
    project.put("progress.md", SHARES)

    project.update("9k6spg14cx", status="doing")
    project.update("f5dj7w6c6v", tags=["search"])

    assert read(project.text("progress.md")) == [
        ("task", "done"),
        ("note", "active"),
        ("task", "doing"),
        ("note", "active"),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "None of the tests run on Windows",
        "No tasks can be saved",
        "Update dependencies",
        "[ ] Idea: x",
    ],
)
def test_a_task_that_only_starts_like_those_is_one(line):
    assert under_next_steps(f"- {line}") == [("task", "todo")]


@pytest.mark.parametrize(
    ("text", "role"),
    [
        ("**Completed Task:** Parser", ("task", "done")),
        ("Implemented the parser", ("change", "done")),
        ("Decision: use Postgres", ("decision", "active")),
        ("Ran the linter; no issues", ("change", "done")),
        ("Embed the parser", ("task", "todo")),
        ("Write the parser", ("task", "todo")),
    ],
)
def test_a_dated_line_below_the_last_heading_is_what_it_says(text, role):
    assert under_next_steps(f"- [2025-05-01 10:00:00] - {text}") == [role]


def test_a_log_of_finished_work_may_hold_a_thing_to_do_or_an_idea():
    log = "[2025-05-01] - TODO: add tests\n[2025-05-02] - Idea: a cache\n[2025-05-03] - Shipped\n"
    assert read(log) == [("task", "todo"), ("note", "active"), ("change", "done")]


@pytest.mark.parametrize(
    ("typed", "formatted"),
    [
        ("[2025-01-18] - Queue\n- **Why**: fast", "[2025-01-18] - Queue\n\n- **Why**: fast"),
        ("- a\n[2025-01-18 10:00:00] - Added b", "- a\n  [2025-01-18 10:00:00] - Added b"),
        ("- [ ] a\n**Done:**\n- b", "- [ ] a\n      **Done:**\n- b"),
        ("- [2025-01-18 10:00] - a", "* \\[2025-01-18\n  10:00] - a"),
        ("- [~] a\n- b [DONE]", "- \\[\\~] a\n- b \\[DONE\\]"),
        ("_All that is left_", "_All that\nis left_"),
    ],
)
@pytest.mark.parametrize("heading", ["Next Steps", "Decisions", "Current Focus"])
def test_hand_written_entries_mean_the_same_when_formatted(heading, typed, formatted):
    def meanings(text):
        found = entries(f"## {heading}\n\n{text}\n")
        return [(entry.kind, entry.status, entry.stamp) for entry in found]

    assert meanings(formatted) == meanings(typed)


@pytest.mark.parametrize(
    "formatted",
    [
        "- [2026-03-02 09:14:05] - **Use\n  it**\n  {} Because\n  - part_of\n    [[abc|A plan]]",
        "* \\[2026-03-02 09:14:05] - **Use it** {}\n  Because\n\n  * part\\_of \\[\\[abc|A plan]]",
        "- [2026-03-02 09:14:05] - **Use it** {} Because\n\n    - part_of \\[[abc]\\]",
        "- [2026-03-02 09:14:05] - **Use it**\n\n  {} Because\n\n  - part_of [[abc]]",
    ],
)
def test_a_written_entry_is_read_from_its_structure(formatted):
    comment = "<!-- id:k3f9x2ab kind:decision title:yes -->"
    plain = f"- [2026-03-02 09:14:05] - **Use it** {comment}\n  Because\n  - part_of [[abc]]"
    assert entries(formatted.format(comment)) == entries(plain)


def test_a_link_that_release_1_escaped_is_still_text():
    (entry,) = entries("- See <!-- id:k3f9x2ab kind:note -->\n  - part_of \\[[abc]]\n")
    assert entry.content == "See\n- part_of [[abc]]"
    assert [link.relation for link in entry.links] == ["links_to"]


def test_a_note_tools_id_names_the_file_and_hides_nothing(project):
    front = "---\nid: 1700000000-WORK\naliases: [Our work]\ntags: []\n---\n\n"
    project.put("progress.md", f"{front}# Progress\n\n## Next Steps\n\n- Ship the importer\n")
    project.put("worker.md", "---\nid: worker-1\n---\n\n# Worker\n\nIt runs the jobs.\n")

    assert project.found(status="open") == ["Ship the importer"]
    assert (
        project.get("1700000000-WORK")["file"] == project.get("Our work")["file"] == "progress.md"
    )
    assert project.get("worker-1")["id"] == "worker-1"


def test_tags_have_any_characters():
    (entry,) = entries(
        "On #c++, #c# #हिन्दी #3d-print #v1.2. \\#a\\_b #🔥 (#x) but #12 #3rd #fff #1.2"
    )
    assert entry.tags == ("c++", "c#", "हिन्दी", "3d-print", "v1.2", "a_b", "🔥")


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        *((" AEST", "+10:00"), (" (JST)", "+09:00"), (" (UTC+8)", "+08:00"), (" +02", "+02:00")),
        *((" Europe/Berlin", "+02:00"), (" UTC+05:30", "+05:30"), (" IST", "")),
    ],
)
def test_a_time_keeps_its_zone(zone, offset):
    (entry,) = entries(f"- [2025-07-01 10:00{zone}] - Shipped\n")
    assert (entry.stamp.moment.isoformat(), entry.content) == (
        f"2025-07-01T10:00:00{offset}",
        "Shipped",
    )


@pytest.mark.parametrize(
    "name", ["daily/2026-03-04.md", "2026_03_04.md", "2026/03/04.md", "adr/20260304-use-tabs.md"]
)
def test_a_date_in_a_files_name_is_that_of_its_undated_entries(name):
    found = entries("Met the team.\n\n- [2026-03-05] - Followed up\n", name)
    assert [str(entry.stamp.moment.date()) for entry in found] == ["2026-03-04", "2026-03-05"]


RECORDS = {
    "adr-tools": "# 2. Record our decisions\n\nDate: 2025-02-03\n\n## Status\n\n{}\n\n"
    "Amends [1. Start](1.md)\n\n## Context\n\nJobs.\n\n## Decision\n\nUse Redis.\n",
    "log4brains": "# Queue\n\n- Status: {}\n- Date: 2025-02-03\n\n"
    "## Context and Problem Statement\n\nJobs.\n\n## Decision Outcome\n\nUse Redis.\n\n"
    "## Pros and Cons of the Options\n\n### A\n\n- Good\n",
    "madr": "---\nstatus: {}\ndate: 2025-02-03\n---\n\n# Queue\n\n"
    "## Considered Options\n\n* A\n* B\n\n## Decision Outcome\n\nUse Redis.\n\n"
    "### Confirmation\n\nA test.\n\n## More Information\n\nNone.\n",
}


@pytest.mark.parametrize("tool", RECORDS)
@pytest.mark.parametrize(
    ("stated", "status", "part"),
    [
        ("Accepted", "active", "Decisions in force"),
        ("Proposed", "active", "Open questions"),
        ("Superceded by [b](b.md)", "superseded", ""),
        ("rejected", "superseded", ""),
    ],
)
def test_a_decision_record_has_one_status(project, tool, stated, status, part):
    project.put("adr/0002-queue.md", RECORDS[tool].format(stated))
    project.put("adr/template.md", RECORDS[tool].format("Accepted").replace("Redis", "it"))

    (record,) = project.search(kind="decision", status=status)
    assert (record["file"], record["time"]) == ("adr/0002-queue.md", "2025-02-03")
    parts = [text.partition("\n")[0] for text in project.brief().split("\n## ") if "Redis" in text]
    assert "".join(parts) == part


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("- 03/04/2025: Shipped", "day or its month"),
        ("- [2025-07-01 10:00 CST] - Shipped", "several time zones"),
        ("- [?] Ship", "unknown"),
        ("- [ ] Ship ✅", "ends in a tick"),
        ("[2025-07-01 10:00:00] - One [2025-07-02 10:00:00] - Two", "run together"),
        ("• One • Two", "run together"),
    ],
)
def test_the_brief_and_doctor_say_what_is_ambiguous(project, line, words):
    project.put("progress.md", f"## Next Steps\n\n{line}\n")

    (finding,) = project.ok("maintain_memory", action="check")["findings"][:1]
    assert (finding["check"], finding["line"]) == ("ambiguous", 3) and words in finding["message"]
    assert words in project.brief().partition("## Warnings")[2]
    project.run("doctor")


def test_plain_notes_have_nothing_ambiguous():
    text = "## Next Steps\n\n- [ ] See [x] below\n- 04/27/2025: a • b\n- [1] is a footnote\n"
    assert ambiguities.find(parse(text)) == []
