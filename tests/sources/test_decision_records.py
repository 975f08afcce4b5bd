"""Decision records in the project's own folders count as decisions."""

import re

import pytest
from support import put

BODY = "## Context\n\nJobs get lost.\n\n## Decision\n\nWe will queue in Postgres.\n"


def record(project, text, name="docs/adr/0002-queue.md"):
    return put(project.root / name, text)


def statuses(project):
    return {
        hit["file"].rpartition("/")[2]: hit["status"] for hit in project.search(kind="decision")
    }


def with_status(status):
    return f"# 2. Queue\n\nDate: 2025-04-27\n\n## Status\n\n{status}\n\n{BODY}"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (with_status("Accepted"), "active"),
        (with_status("2 May 2025: formally accepted. It may be superseded one day."), "active"),
        (with_status("This decision has been accepted."), "active"),
        (with_status("Accepted\n\nSupersedes [1. Redis](0001-redis.md)"), "active"),
        (with_status("2025-01-02 proposed\n2025-02-03 accepted"), "active"),
        (with_status("Proposed → Accepted"), "active"),
        (with_status("- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected"), "active"),
        (with_status("Akzeptiert"), "active"),
        (with_status("Superceded by [3. More](0003-more.md)"), "superseded"),
        (with_status("Accepted\n\nSuperseded by [3. More](0003-more.md)"), "superseded"),
        (with_status("~~Accepted~~ Deprecated"), "deprecated"),
        (with_status("🚧 **DRAFT**"), "proposed"),
        (with_status("Not accepted"), "rejected"),
        (with_status("Not yet accepted"), "unclear"),
        (with_status("Rejected").replace(" ", "\xa0"), "rejected"),
        (with_status("Provisional\n\nImplemented in pull request 7"), "proposed"),
        (f"# Queue\n\n## Changelog\n\n* 2025-04-27: proposed\n\n{BODY}", "proposed"),
        (f"# Queue\n\n{BODY}\n## State\n\nEach job has one.", "active"),
        (with_status("> It may be proposed or accepted, and later deprecated."), "unclear"),
        (with_status("> Accepted or Rejected"), "unclear"),
        (with_status("Ask Ada"), "unclear"),
        (with_status("{proposed | rejected | accepted | superseded by ADR-0123}"), "unclear"),
        (f"# Queue\n\n{BODY}", "active"),
        (f"# Queue\n\n* Status: rejected <!-- optional -->\n* Deciders: Ada\n\n{BODY}", "rejected"),
        (f"# Queue\n\n- Status: superseded by [b](b.md)\n\n{BODY}", "superseded"),
        (f"# Queue\n\n**Status:** Accepted\n**Superseded by:** N/A\n\n{BODY}", "active"),
        (f"# Queue\n\n**Status**: Accepted\n**Superseded by**: —\n\n{BODY}", "active"),
        (f"# Queue\n\n**Status**\n\nProposed\n\n{BODY}", "proposed"),
        (f"# Queue\n\n**Date:** 2025-04-27 | **Status:** Proposed\n\n{BODY}", "proposed"),
        (f"# Queue\n\n**Status** Proposed\n\n{BODY}", "proposed"),
        (f"# Queue\n\n- Status - rejected at 10:00\n\n{BODY}", "rejected"),
        (f"# Queue\n\nStatus codes are open to change.\n\n{BODY}", "active"),
        (f"# Queue\n\n## Status: Rejected\n\n{BODY}", "rejected"),
        (f'---\nstatus: "on hold"\n---\n# Queue\n\n{BODY}', "proposed"),
        (f"---\nstatus: accepted\nsuperseded_by: 7\n---\n# Queue\n\n{BODY}", "superseded"),
        (f"---\nstatus: accepted\nsuperseded-by: null\n---\n# Queue\n\n{BODY}", "active"),
        (f"---\nstatus: deprecated: too slow\n---\n# Queue\n\n{BODY}", "deprecated"),
        (f"# Queue\n\n| Status | Rejected |\n|--|--|\n| Date | 2025-04-27 |\n\n{BODY}", "rejected"),
        (f"# Queue\n\n| Date | Status |\n|--|--|\n| 2025-04-27 | Draft |\n\n{BODY}", "proposed"),
        (f"# Queue\n\n| | |\n|--|--|\n| **Status** | Deprecated |\n\n{BODY}", "deprecated"),
        (f"# Queue\n\n> **Note:** This ADR has been superseded by ADR-7.\n\n{BODY}", "superseded"),
        (f"# Queue\n\n{BODY}\n## Links\n\n* Superseded by [7](0007-x.md)\n", "superseded"),
        (f"# [DEPRECATED] Queue\n\n{BODY}", "deprecated"),
        (f"# Queue\n\n{BODY}\n## Option B\n\nIt was rejected, and replaced by C.", "active"),
        (with_status("Accepted") + "\n## Option B\n\nStatus: rejected", "active"),
        (with_status("Accepted") + "\nIf this decision is reversed, use Redis.", "active"),
        (f"---\nstatus: accepted\ndeprecated: false\n---\n# Queue\n\n{BODY}", "active"),
        (with_status("Deprecated, and will be removed"), "deprecated"),
        (with_status("Superseded (see section 3 of the plan)"), "superseded"),
        (with_status("Accepted on 2 May, superseded by ADR 7"), "superseded"),
        (with_status("Accepted") + 'An old one says "Superseded by ADR-NNNN".', "active"),
        ("# Queue: We will queue in Postgres.\n\nIt is there already.", "active"),
        (with_status("Final draft"), "unclear"),
    ],
)
def test_a_record_has_its_status_and_is_in_the_brief_only_while_in_force(project, text, status):
    record(project, text)

    assert statuses(project) == {"0002-queue.md": status}
    assert len(project.search("postgres", kind="decision", status=status)) == 1
    brief = project.brief()
    assert ("Queue: We will queue in Postgres." in brief) == (status == "active")
    assert ("Other decision records (1 more)" in brief) == (status != "active")


@pytest.mark.parametrize(
    "text",
    [
        # A word for "accepted" that is not the status.
        *map(with_status, ["Never implemented", "Will be accepted once it is tested"]),
        *map(with_status, ["Nicht akzeptiert", "No aceptado", "Не принято", "Accepted / Proposed"]),
        # Accepted, and something else too.
        *map(with_status, ["Accepted, later reverted", "<s>Accepted</s> Rejected"]),
        with_status("2025-05-01: deprecated\n\n2024-01-01: accepted"),
        with_status("Accepted\n\nIt no longer applies."),
        "---\nstatus: accepted\n---\n" + with_status("Deprecated"),
        "---\ntags: [jobs, obsolete]\n---\n" + with_status("Accepted"),
        with_status("Accepted").replace("Queue", "Queue (withdrawn)"),
        with_status("Accepted").replace("Date:", "> **DEPRECATED**: see the wiki\n\nDate:"),
        with_status("Accepted") + "\n## 2026\n\nWe moved. This decision has been\nreversed.",
        with_status("Accepted") + "\n## Superseded by\n\n[7](0007-x.md)",
        with_status("Accepted").replace("We will queue", "Proposed: queue"),
        # A status in a form, a place or a language that is not read.
        f"# Queue\n\n<table><tr><th>Status</th>\n<td>Rejected</td></tr></table>\n\n{BODY}",
        f"# Queue\n\n![](https://img.example/badge/status-proposed-yellow)\n\n{BODY}",
        f"# Queue\n\n```yaml\nstatus: rejected\n```\n\n{BODY}",
        f"---\ndraft: true\n---\n# Queue\n\n{BODY}",
        f"# Queue\n\n*Rejected*\n\n{BODY}",
        f"# WIP: Queue\n\n{BODY}",
        f"# Queue\n\n{BODY}\nStatus: rejected",
        "# Jono\n\n## Tila\n\nHylätty\n\n## Päätös\n\nPostgres.",
        "# Jono\n\nTila: hylätty\n\nPostgres.",
        "# Fila\n\n## Situação\n\nRejeitada\n\n## Decisão\n\nPostgres.",
        # Nothing was decided.
        "# Queue\n\n## Context\n\nJobs get lost.\n\n## Options\n\nPostgres or Redis.",
        "# Queue\n\n## Decision\n\nTBD\n\n## Consequences\n",
        "# Queue\n\n## Decision\n\n## Consequences\n",
        f"# Queue\n\n## Status\n\n{BODY}",
    ],
)
def test_a_record_that_leaves_a_doubt_is_not_in_force(project, text):
    record(project, text)

    assert statuses(project)["0002-queue.md"] != "active"
    assert "Decisions in force" not in project.brief()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("archive/2024/0002-queue.md", with_status("Accepted")),
        ("0002-queue.rejected.md", f"# Queue\n\n{BODY}"),
        ("drafts/0002-queue.md", f"# Queue\n\n{BODY}"),
        ("2.rst", "Queue\n=====\n\n.. warning:: Superseded by ADR 7\n\nUse Postgres."),
        ("2.adoc", "= Queue\n\n|===\n|Status\n|Rejected\n|===\n\n== Decision\n\nUse Postgres."),
    ],
)
def test_a_path_or_another_markup_may_raise_the_doubt(project, name, text):
    record(project, text, f"docs/adr/{name}")

    assert "Other decision records (1 more)" in project.brief()


@pytest.mark.parametrize(
    ("status", "other"),
    [
        ("Accepted on 2 May.\n\nAmended by [3. More](0003-more.md)", "Accepted"),
        ("Accepted, and partially superseded by ADR 5", "Accepted"),
        ("Superseded in part by ADR 5", "Accepted"),
        ("Accepted", "Accepted\n\nPartially supersedes ADR-0002"),
        ("Accepted", "Accepted\n\nSupersedes the retry policy of [2](0002-queue.md)"),
    ],
)
def test_a_record_that_was_changed_in_part_holds_and_says_so(project, status, other):
    record(project, with_status(status))
    record(project, with_status(other).replace("Queue", "More"), "docs/adr/0003-more.md")

    brief = project.brief()

    assert "Queue: (since changed in part) We will queue" in brief
    assert "More: We will queue" in brief


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "0002-queue.rst",
            "Queue\n#####\n\nStatus\n******\n\n**Accepted**\n\nDecision\n********\n\n"
            "Use `Postgres <https://p.example>`_.\n",
        ),
        ("0002-queue.adoc", "= Queue\n\n== Status\n\nAccepted\n\n== Decision\n\nUse Postgres.\n"),
        ("0002-queue/README.md", "# ADR: Queue\n\n## Decision\n\nUse **Postgres**.\n"),
        ("1.md", "# Queue\n\n## Decision\n\nRedis came up.\n\nWe will use Postgres."),
        ("1.md", "# Queue\n\n## Decision\n\n___\n\nUse Postgres."),
        ("1.md", "# Queue\n\n## Decision\n\nUse Postgres. The table is:\n```sql\njobs\n```"),
        ("queue.md", "---\ntitle: Queue\n---\n## Decision Outcome\n\nUse Postgres.\n"),
    ],
)
def test_the_brief_gives_a_records_folder_title_and_ruling(project, name, text):
    record(project, text, f"doc/adr/{name}")

    line = r"## Decisions in force\n- \(doc/adr\) Queue: (We will u|U)se Postgres\. \["
    assert re.search(line, project.brief())


@pytest.mark.parametrize(
    "name",
    [
        "adr/0002-queue.md",
        "docs/decisions/20250427-queue.md",
        "doc/architecture/decisions/0002-queue.md",
        "Documentation/ADRs/backend/0002-queue.md",
        "docs/platform/decision-records/queue.md",
        "docs/architecture/adr-002-queue.md",
        "docs/arch/002-queue.md",
    ],
)
def test_records_are_found_in_the_usual_folders(project, name):
    record(project, with_status("Accepted"), name)

    assert [hit["file"] for hit in project.search("postgres")] == [name]


def test_the_folders_that_adr_tools_and_log4brains_were_told_of_are_read(project):
    put(project.root / ".adr-dir", "notes/why\r\n")
    put(project.root / ".log4brains.yml", "packages:\n  - name: a\n    adrFolder: ./pkg/a/log/\n")
    for name in ("notes/why/1.md", "pkg/a/log/2.md", "tests/fixtures/adr/3.md"):
        record(project, with_status("Accepted"), name)

    assert statuses(project) == {"1.md": "active", "2.md": "active"}


def test_templates_indexes_and_other_pages_are_no_decisions(project):
    for name in ("README", "index", "_index", "template", "0000-template", "templates/0001-a"):
        record(project, with_status("Accepted"), f"docs/adr/{name}.md")
    record(project, f"# [short title of the problem]\n\n{BODY}", "docs/adr/0000-copy-me.md")
    record(project, "# How we write these\n\nKeep them short.", "docs/adr/how.md")
    record(project, "# The web tier\n\nIt has two hosts.", "docs/architecture/001-web.md")
    record(project, with_status("Accepted"), "docs/examples/adr/0001-sample.md")
    record(project, f"# Use one template engine\n\n{BODY}", "docs/adr/0003-template-engine.md")

    assert list(statuses(project)) == ["0003-template-engine.md"]


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("Accepted\n\nSupersedes [1. Redis](0001-redis.md)", "superseded"),
        ("Accepted; supersedes ADR-0001", "superseded"),
        ("Proposed\n\nSupersedes ADR-0001", "active"),
        ("Accepted\n\nThis decision replaces [1](../adr/0001-redis.md).", "superseded"),
        ("Accepted\n\nSupersedes ADR-0001 (Redis for jobs)", "unclear"),
        ("Accepted\n\nReplaces 1 of the workers", "active"),
        ("Accepted\n\nSupersedes nothing. See also ADR-0001", "active"),
    ],
)
def test_a_record_that_another_wholly_replaces_is_superseded(project, claim, status):
    record(project, with_status("Accepted"), "docs/adr/0001-redis.md")
    newer = record(project, with_status(claim))
    assert statuses(project)["0001-redis.md"] == status

    newer.unlink()

    assert statuses(project) == {"0001-redis.md": "active"}


@pytest.mark.parametrize(
    ("earlier", "later", "is_marked"),
    [
        ("Queue jobs in Redis", "Remove Redis (for now)", True),
        ("Build with Gulp", "Move from Gulp to Vite", True),
        ("Use tabs instead of spaces", "Indent with spaces", True),
        ("Queue jobs in Redis", "Remove the Redis dashboard", False),
        ("Use Vite instead of Gulp", "Remove Gulp", False),
        ("Replace Gulp with Vite", "Test with Vite", False),
    ],
)
def test_a_record_that_a_later_title_goes_against_is_marked(project, earlier, later, is_marked):
    record(project, f"# {earlier}\n\n{BODY}", "docs/adr/9-a.md")
    record(project, f"# {later}\n\n{BODY}", "docs/adr/10-b.md")

    brief = project.brief()

    assert (f"{earlier}: (a later record may undo this) We will" in brief) == is_marked
    assert f"{later}: We will" in brief


def test_a_record_is_read_whole_by_its_id_or_path_and_keeps_its_id(project):
    path = record(project, with_status("Accepted"))
    (hit,) = project.search("queue", kind="decision")
    put(path, with_status("Rejected"))

    entry = project.get(hit["id"])

    assert (hit["collection"], hit["time"]) == ("project", "2025-04-27")
    assert (entry["content"], entry["status"]) == (with_status("Rejected").strip(), "rejected")
    assert project.get("docs/adr/0002-queue.md") == entry
    assert project.ok("get_memory", id=hit["id"], collection="project")["entry"] == entry
    assert "project · decision · rejected" in project.run("show", hit["id"]).stdout.decode()
    assert project.search("queue", file_name="docs/adr")[0]["id"] == hit["id"]


def test_a_record_cannot_be_changed_and_the_error_names_its_file(project):
    project.save("note", "A note")
    record(project, with_status("Accepted"))
    (hit,) = project.search(kind="decision")

    for tool, arguments in [
        ("update_memory", {"id": hit["id"], "status": "superseded"}),
        ("update_memory", {"id": hit["file"], "pinned": True}),
        ("delete_memory", {"id": hit["id"]}),
        ("save_memory", {"kind": "decision", "content": "Use Redis", "supersedes": hit["id"]}),
        ("save_memory", {"kind": "note", "content": "Why", "links": [f"about:{hit['id']}"]}),
    ]:
        message = project.refuses("read_only", tool, **arguments)
        assert message.startswith("docs/adr/0002-queue.md is a decision record")


def test_a_brief_with_500_records_keeps_its_size_and_the_banks_own_notes(project):
    for number in range(1, 501):
        text = f"# Rule {number}\n\n## Decision\n\nStock blend{number}. {'It sells well. ' * 20}"
        record(project, text, f"docs/adr/{number}-rule.md")
    project.save("decision", "Close on Mondays")
    project.save("task", "Order tins")

    brief = project.brief()

    assert len(brief) <= 8000 and len(project.brief(max_chars=600)) <= 600
    assert brief.index("Order tins") < brief.index("Close on Mondays") < brief.index("Rule 500:")
    assert f"Decisions ({500 - brief.count('(docs/adr)')} more)" in brief
    assert "Rule 7:" not in brief
    assert "Bears on this task\n- (decision, docs/adr) Rule 7:" in project.brief(task="Drop blend7")


def test_a_saved_decision_is_compared_with_the_records_in_force(project):
    record(project, "# 2. Use Postgres for the job queue\n\nUse Redis for the cache.")
    record(project, "# 1. Use Kafka for the job queue\n\nStatus: rejected", "docs/adr/0001-old.md")
    [held] = project.search(kind="decision", status="active")

    saved = project.ok("save_memory", kind="decision", content="Use Redis for the job queue")
    other = project.ok("save_memory", kind="decision", content="Use Memcached for the cache")

    assert saved["contradicts"] == [held["id"]]
    assert "contradicts docs/adr/0002-queue.md" in saved["warnings"][0]
    assert [(each["id"], each["file"]) for each in saved["similar"]] == [(held["id"], held["file"])]
    assert "supersedes" not in saved["message"]
    assert not other.keys() & {"contradicts", "similar"}


def test_a_note_that_names_a_record_has_no_broken_link(project):
    record(project, with_status("Accepted"))
    [hit] = project.search(kind="decision")
    project.save("note", f"See [[{hit['id']}]], [[0002-queue]], [[{hit['file']}]] and [[0003-x]]")

    findings = project.ok("maintain_memory", action="check")["findings"]

    [broken] = [each for each in findings if each["check"] == "broken_link"]
    assert "0003-x" in str(broken)


def test_a_record_that_git_ignores_is_marked_as_private(project):
    record(project, with_status("Accepted"))
    record(project, "# 3. Mine\n\nPostgres at home.", "docs/adr/0003-mine.md")
    put(project.root / ".gitignore", "*-mine.md\n")

    hits = {hit["file"]: hit.get("private") for hit in project.search("postgres")}

    assert hits == {"docs/adr/0002-queue.md": None, "docs/adr/0003-mine.md": True}
    assert project.get("docs/adr/0003-mine.md")["private"]
    assert project.brief().count("(private, docs/adr)") == 1


@pytest.mark.parametrize(
    ("decision", "shown"),
    [
        ("TBD", ""),
        ("**Why a queue?**", ""),
        ("The change that we're proposing or have agreed to implement.", ""),
        ('Chosen option: "{title of option 1}", because {justification}.', ""),
        ("We considered these options:\n\n- Redis\n- Kafka", ""),
        ("- [ ] Redis\n- [x] Postgres", ""),
        ("We considered Redis.\n\nWe chose Postgres.", ": We chose Postgres."),
        ("Redis.\n\n## Cache\n\n### Decision\n\nNone of it.", ""),
        ('Chosen: "2. Redis", because', ': Chosen: "2. Redis"'),
    ],
)
def test_the_brief_quotes_no_placeholder_question_or_loose_end(project, decision, shown):
    record(project, f"# Queue\n\nStatus: accepted\n\n## Decision\n\n{decision}\n")

    assert f"(docs/adr) Queue{shown} [" in project.brief()
