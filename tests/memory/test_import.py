"""`memory-bank import`: what comes in from each format, and what never does."""

import json
import os
import shutil
import sys

import pytest
from hypothesis import given, settings
from support import Project, git, needs_git, put, tree
from support.files import transcript_folder
from support.reformat import STYLES, reformat
from support.stores import (
    FILLERS,
    entity,
    put_basic_note,
    put_claude_memory,
    put_graph,
    relation,
)
from support.strategies import texts

from memory_bank import limits
from memory_bank.markdown import items
from memory_bank.memory.importing.writing import Writer
from memory_bank.memory.operations.import_store import import_store
from memory_bank.memory.scope import Scope
from memory_bank.storage import private_notes

TOKEN = "ghp_" + "k3F9x2Ab7Hq2" * 3
every_format = pytest.mark.parametrize("fill", FILLERS.values(), ids=FILLERS)
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="Links need a privilege.")


@pytest.fixture
def source(tmp_path):
    return tmp_path.resolve() / "source"


def bring(project, path, *flags):
    return json.loads(project.run("import", path, *flags, "--json").stdout)


def ids(reply):
    return {page["title"]: page["id"] for page in reply["imported"]}


def reasons(reply):
    return [f"{skipped['place']}: {skipped['reason']}" for skipped in reply["skipped"]]


def links_from(project, entry_id):
    return {(relation, to) for way, relation, to in project.links(entry_id) if way == "out"}


def notes_of(project):
    """The private notes are in the git folder."""
    return {path: path.read_bytes() for path in project.root.rglob("*.md")}


def all_in_git(project):
    git(project.root, "add", "-A")
    return git(project.root, "diff", "--cached")


@every_format
def test_search_finds_every_record(project, source, fill):
    reply = bring(project, fill(source, 12))
    assert (len(reply["imported"]), reply["skipped"]) == (12, [])
    for number in range(12):
        assert f"Holds item{number}x" in project.found(f"item{number}x")[0]
        assert ids(reply)[f"Part {number}"] in [
            hit["id"] for hit in project.search(f'"Part {number}"', limit=20)
        ]
    assert not project.ok("maintain_memory", action="check")["findings"]


def test_a_graph_becomes_entities_with_observations_and_links(project, source):
    observations = ["Polls every second", "2024-05-01: moved to Łódź", "One\u2028line"]
    graph = put_graph(
        source / "memory.json",
        relation("Worker", "reads from", "Queue"),
        entity("Worker", *observations),
        entity("Queue", type="data store"),
        entity("worker", "Another one"),
        entity("Worker", "Created twice", "Polls every second"),
    )
    found = ids(bring(project, graph))
    worker = project.ok("get_memory", id=found["Worker"])
    assert [each["content"] for each in worker["observations"]] == [*observations, "Created twice"]
    assert not any(each.get("time") for each in (worker["entry"], *worker["observations"]))
    assert project.get(found["Queue"])["key"] == "data store"
    assert links_from(project, found["Worker"]) == {("reads_from", found["Queue"])}
    assert project.save("observation", "Is durable", key="Queue")


def test_each_bad_line_is_reported_and_the_rest_comes_in(project, source):
    graph = put_graph(
        source / "memory.jsonl",
        '{"type":"entity","name":"Cut sh',
        "[1, 2]",
        {"type": ["entity"]},
        {"type": "entity", "name": 7},
        entity("Worker", "Polls", "", 3, "x" * (limits.ENTRY + 1)),
        relation("Worker", "calls", "Ghost"),
        entity("CAFE"),
    )
    graph.write_bytes(graph.read_bytes().replace(b"CAFE", b"Caf\xe9"))
    assert reasons(bring(project, graph)) == [
        "memory.jsonl:1: The line is not valid JSON.",
        "memory.jsonl:2: The line is neither an entity nor a relation.",
        "memory.jsonl:3: The line is neither an entity nor a relation.",
        'memory.jsonl:4: The entity has no "name", or one of the wrong type.',
        "memory.jsonl:5: Observation 2 is empty, or not text.",
        "memory.jsonl:5: Observation 3 is empty, or not text.",
        "memory.jsonl:7: The line is not valid UTF-8.",
        'memory.jsonl:6: The relation names "Ghost", which is no entity.',
        "memory.jsonl:5: An observation is 262,145 bytes, over the limit of 256 KB. Split it.",
    ]
    assert project.found("polls") == ["Polls"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_graph_may_have_been_saved_on_windows(project, source, encoding):
    graph = put_graph(source / "memory.jsonl", entity("Café", "Opens at nine"), entity("Bar"))
    graph.write_bytes(graph.read_text("utf-8").replace("\n", "\r\n\r\n").encode(encoding))
    reply = bring(project, source)
    assert (list(ids(reply)), reply["skipped"]) == (["Café", "Bar"], [])


def test_an_entity_stops_short_of_a_files_limits(project, source, monkeypatch):
    monkeypatch.setattr(limits, "FILE_LINES", 100)
    graph = put_graph(source / "memory.jsonl", entity("Log", *(f"Line {n}" for n in range(200))))
    assert reasons(bring(project, graph)) == [
        "memory.jsonl:1: Its file is full, so its last 119 observations do not fit."
    ]
    assert project.found('"Line 80"') == ["Line 80"]


def test_claudes_memory_keeps_its_words_date_type_and_links(project, home):
    memory = transcript_folder(home, project.root) / "memory"
    text = "Use a real database.\n\n**Why:** see [[merge-freeze]] and [[not-yet]]."
    put_claude_memory(
        memory, "real-db", text, "feedback", "Never mock it", "Real DB", "it hid a bug"
    )
    old_form = (
        "---\nname: merge-freeze\ndescription: Freeze: from March\ntype: project\n---\nNo merges."
    )
    put(memory / "freeze.md", old_form)
    put(memory / "debugging.md", "# Debugging\n\nRestart the queue.\n")
    with open(memory / "MEMORY.md", "a") as index:
        index.write("\n## Build\n- Run make twice, see [this](debugging.md)\n")

    reply = bring(project, memory.parent)
    found = ids(reply)
    rule = project.get(found["Real DB"])
    assert rule["content"] == f"Never mock it — it hid a bug\n\n{text}"
    assert (rule["kind"], rule["tags"]) == ("preference", ["feedback"])
    assert rule["time"].startswith("2026-03-02T09:14:05")
    assert ("links_to", found["merge-freeze"]) in links_from(project, rule["id"])
    assert project.get("merge-freeze")["content"] == "Freeze: from March\n\nNo merges."
    assert project.get(found["Debugging"]).get("time") is None
    index = found["Claude Code's memory"]
    assert links_from(project, index) == {("links_to", found["Debugging"])}
    assert reasons(reply) == [
        'feedback_real_db.md: The link to "not-yet" leads to no note of the source. '
        "Its text is kept."
    ]
    assert not bring(project, memory / "MEMORY.md")["imported"]


def test_basic_memory_keeps_its_words_dates_tags_and_relations(project, source):
    text = (
        "Use soft [[water quality|water]] and [a mill](../gear/Grinder.md#burrs).\n\n"
        "- [method] Pour slowly #brewing (at home)\n"
        "- requires [[Grinder]] (a burr one)\n"
        '- "pairs well with" [[coffee/cake]]\n'
        "- inspired_by [[memory://main/gear/grinder]]\n"
        "- part_of [[2025-06-07]]"
    )
    more = "tags:\n- coffee\n- how to\ncreated: '2025-03-04T10:00:00+02:00'\nby:\n  name: Quentin\n"
    put_basic_note(source, "coffee/Brewing", text, more, type="guide")
    for path in ("coffee/Water Quality", "coffee/Cake", "gear/Grinder", "archive/2025-06-07"):
        put_basic_note(source, path, "Some words.", "modified: 03/04/2025\n")

    reply = bring(project, source)
    found = ids(reply)
    brewing = project.get(found["Brewing"])
    assert not reply["skipped"]
    assert (
        "- [method] Pour slowly #brewing (at home)\n- requires [[Grinder]] (a burr"
        in (brewing["content"])
    )
    assert set(brewing["tags"]) == {"coffee", "how to", "guide", "brewing"}
    assert brewing["time"] == "2025-03-04T10:00:00+02:00"
    assert links_from(project, brewing["id"]) == {
        ("links_to", found["Water Quality"]),
        ("requires", found["Grinder"]),
        ("pairs_well_with", found["Cake"]),
        ("inspired_by", found["Grinder"]),
        ("part_of", found["2025-06-07"]),
    }
    assert project.search("Quentin")[0]["id"] == brewing["id"]
    assert project.get(found["Cake"]).get("time") is None
    daily = project.get(found["2025-06-07"])
    assert (daily["time"], daily["status"]) == ("2025-06-07", "active")


def test_a_link_finds_its_own_note_among_namesakes(project, source):
    project.save("decision", "Ours", title="Plan")
    for folder in ("north", "south"):
        put_basic_note(source, f"{folder}/Setup", f"In the {folder}.")
        put_basic_note(source, f"{folder}/Trip", "See [[Setup]].\n\n| A |\n|---|\n| [[Plan]] |")
    put_basic_note(source, "Plan", "Theirs")
    pages = {page["id"]: page["title"] for page in bring(project, source)["imported"]}
    reached = [
        {project.get(to)["content"] for _, to in links_from(project, id)}
        for id, title in pages.items()
        if title == "Trip"
    ]
    assert reached == [{"In the north.", "Theirs"}, {"In the south.", "Theirs"}]


@needs_links
def test_files_that_cannot_come_in_are_reported(project, source, tmp_path):
    put_basic_note(source, "Good", "See [[Long]].")
    put_basic_note(source, "Long", "word " * limits.ENTRY)
    put_basic_note(source, "Wide", "Text", "".join(f"k{n}: v\n" for n in range(1500)))
    put(source / "latin.md", b"Caf\xe9")
    put(source / "photo.png", b"\x89PNG")
    put(source / ".obsidian/hidden.md", "Hidden")
    (source / "out.md").symlink_to(put(tmp_path / "outside/diary.md", "Zanzibar"))
    (source / "more").symlink_to(tmp_path / "outside")
    os.mkfifo(source / "pipe.md")
    reply = bring(project, source)
    assert list(ids(reply)) == ["Good", "Wide"]
    assert reasons(reply) == [
        "latin.md: It is not valid UTF-8. Save it as UTF-8.",
        "more: It is a link, which is not followed.",
        "out.md: It is a link, which is not followed.",
        "photo.png: It is not Markdown.",
        "pipe.md: It is not an ordinary file. Name another.",
        "Long.md: Its text is 1,310,719 bytes, over the limit of 256 KB. Split it.",
        "Wide.md: Its front matter is over 12 KB, so only its title, dates and tags stay.",
        'Good.md: Its link to "Long.md" is left out, as that was skipped.',
    ]
    assert not project.found("zanzibar")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.jsonl", '{"type":"user","message":"Hello"}'),
        ("empty.jsonl", ""),
        ("data.db", b"SQLite format 3\0\xff"),
        ("site/post.md", "---\ntitle: Post\npermalink: /post/\n---\nText"),
    ],
)
def test_an_unknown_format_is_an_error_that_names_the_formats(project, source, name, content):
    put(source / name, content)
    for path in (source / name, source, source / "missing"):
        message = project.run("import", path, code=1).stderr.decode()
        assert all(name in message for name in ("memory.jsonl", "Claude Code", "Basic Memory"))
    assert not project.folder.exists()


def test_the_bank_is_no_source(project):
    put_basic_note(project.folder, "Inside", "Once")
    assert b"part of this bank" in project.run("import", "memory-bank", code=1).stderr
    put_basic_note(project.root, "Outside", "Beside it")
    assert list(ids(bring(project, "."))) == ["Outside"]


@every_format
def test_a_dry_run_says_the_same_and_writes_nothing(project, source, fill):
    path = fill(source, 3)
    before = tree(project.root)
    shown = project.run("import", path, "--dry-run").stdout.decode()
    planned = bring(project, path, "--dry-run")
    assert tree(project.root) == before
    assert "Part 2" in shown
    assert shown.endswith("Nothing was written.\n")
    assert bring(project, path)["imported"] == planned["imported"]


@every_format
def test_the_printed_command_undoes_it_all_and_it_can_come_again(project, source, fill):
    project.run("init")
    before = notes_of(project)
    path = fill(source, 4)
    undo = project.run("import", path).stdout.decode().splitlines()[-1]
    project.run(*undo.removeprefix("Undo: memory-bank ").split())
    assert notes_of(project) == before
    assert not project.found("item1x")
    assert len(bring(project, path)["imported"]) == 4


@every_format
def test_a_formatter_does_not_get_in_the_way_of_the_undo(project, source, fill):
    write_id = bring(project, fill(source, 30))["undo"]
    for file in notes_of(project):
        file.write_text(reformat(file.read_text("utf-8"), STYLES[1]), "utf-8")
    said = project.run("restore", write_id).stdout.decode()
    assert not notes_of(project)
    assert said.startswith("Removed 31 files, which that write made.")


@every_format
def test_a_second_run_adds_nothing_whatever_became_of_the_entries(project, source, fill):
    path = fill(source, 6)
    found = ids(bring(project, path))
    project.update(found["Part 0"], content="Reworded", title="Renamed")
    folder = project.get(found["Part 1"])["file"].rpartition("/")[0]
    project.update(found["Part 1"], move_to=f"{folder}/elsewhere/moved.md")
    project.update(found["Part 2"], status="archived")
    project.ok("delete_memory", id=found["Part 3"])
    project.ok("delete_memory", id=project.search("item4x")[0]["id"])
    next(project.root.rglob("part-5-*.md")).unlink()
    for file in notes_of(project):
        file.write_text(reformat(file.read_text("utf-8"), STYLES[0]), "utf-8")
    before = notes_of(project)
    moved = shutil.move(path, path.with_name("moved"))
    again = bring(project, moved)
    assert (again["imported"], again["skipped"], again["known"]) == ([], [], 6)
    assert notes_of(project) == before


@needs_git
def test_a_clone_knows_what_was_imported_and_deleted(project, source):
    path = FILLERS["basic-memory"](source, 2)
    project.ok("delete_memory", id=ids(bring(project, path))["Part 1"])
    project.commit()
    git(source.parent, "clone", "-q", project.root, "clone")
    assert not bring(project, path, "--workspace", source.parent / "clone")["imported"]


@every_format
def test_without_its_receipt_an_import_still_doubles_nothing(project, source, fill):
    path = fill(source, 3)
    bring(project, path)
    (receipt,) = project.root.rglob("receipts/*.md")
    receipt.unlink()
    assert not bring(project, path)["imported"]


@every_format
def test_a_grown_source_brings_only_its_new_notes(project, source, fill):
    found = ids(bring(project, fill(source, 2)))
    shutil.rmtree(source)
    grown = bring(project, fill(source, 4))
    assert set(ids(grown)) == {"Part 2", "Part 3"}
    assert [to for _, to in links_from(project, ids(grown)["Part 3"])] == [found["Part 1"]]


def test_a_grown_graph_adds_to_its_entities_and_can_be_undone_alone(project, source):
    graph = source / "memory.jsonl"
    found = ids(bring(project, put_graph(graph, entity("Worker", "Polls"), entity("Old"))))
    project.update(found["Worker"], move_to="entities/worker.md")
    project.ok("delete_memory", id=found["Old"])
    before = notes_of(project)
    lines = [entity("Worker", "Polls", "Retries"), entity("Old", "Is back"), entity("Queue")]
    grown = bring(project, put_graph(graph, *lines, relation("Worker", "reads", "Queue")))
    observations = project.ok("get_memory", id=found["Worker"])["observations"]
    assert [each["content"] for each in observations] == ["Polls", "Retries"]
    assert links_from(project, found["Worker"]) == {("reads", ids(grown)["Queue"])}
    assert reasons(grown) == [
        "memory.jsonl:2: It has new observations or links, but was deleted from this bank."
    ]
    project.restore(grown["undo"])
    assert notes_of(project) == before


def test_a_changed_note_replaces_only_an_untouched_copy(project, source):
    for title in ("Untouched", "Edited"):
        put_basic_note(source, title, "First words")
    found = ids(bring(project, source))
    project.update(found["Edited"], content="My words")
    for title in ("Untouched", "Edited"):
        put_basic_note(source, title, "Second words\n- needs [[Edited]]", "tags: [later]\n")
    second = ids(bring(project, source))
    assert second["Untouched"] == found["Untouched"]
    assert project.get(found["Untouched"])["tags"] == ["later"]
    assert sorted(project.found("words")) == ["My words", "Second words", "Second words"]
    assert not bring(project, source)["imported"]


def states(reply):
    return [(page["state"], page["title"]) for page in reply["imported"]]


@pytest.mark.parametrize("text", ["First words", "Second words"])
def test_a_note_brings_its_new_title_tags_and_keys(project, source, text):
    note = put_basic_note(source, "Tea", "First words", "tags: [hot]\nstage: draft\nby: Ann\n")
    tea = ids(bring(project, source))["Tea"]
    project.update(tea, tags=["hot", "mine"])
    put_basic_note(source, "Tea", text, "tags: [green]\nstage: final\ncreated: 2025-03-04\n")
    put(note, note.read_text("utf-8").replace("title: Tea", "title: Sencha"))

    assert states(bring(project, source)) == [("changed", "Sencha")]

    page = project.get(tea)
    assert (page["content"], page["time"]) == (text, "2025-03-04")
    assert page["tags"] == ["hot", "mine", "green"]
    assert project.found("final") and not project.found("draft") and not project.found("Ann")
    assert not bring(project, source)["imported"]


def test_new_tags_leave_the_users_own_title_and_text(project, source):
    put_basic_note(source, "Tea", "Brew at >= 80")
    tea = ids(bring(project, source))["Tea"]
    project.update(tea, title="Mine", content="Brew at <= 80")
    put_basic_note(source, "Tea", "Brew at >= 80", "tags: [green]\n")
    assert states(bring(project, source)) == [("changed", "Mine")]
    assert (project.get(tea)["content"], project.get(tea)["tags"]) == ("Brew at <= 80", ["green"])


def test_a_note_may_go_back_to_an_earlier_text(project, source):
    for port in ("5432", "5433", "5432", "5433"):
        put_basic_note(source, "Database", f"Port {port}")
        bring(project, source)
        assert project.found() == [f"Port {port}"]


def test_an_edited_note_gets_one_copy_beside_it_however_often_the_source_changes(project, source):
    put_basic_note(source, "Tea", "First words")
    page = bring(project, source)["imported"][0]
    project.update(page["id"], content="My words")
    put_basic_note(source, "Tea", "First\n*words*")
    assert not bring(project, source)["imported"]

    put_basic_note(source, "Tea", "Second words")
    assert reasons(bring(project, source)) == [
        f"Tea.md: Its new text does not replace {page['file']}, but comes in beside that."
    ]
    put_basic_note(source, "Tea", "Third words")
    bring(project, source)
    assert sorted(project.found()) == ["My words", "Third words"]


def test_a_deleted_note_stays_deleted_when_its_source_changes(project, source):
    put_basic_note(source, "Tea", "First words")
    project.ok("delete_memory", id=ids(bring(project, source))["Tea"])
    put_basic_note(source, "Tea", "Second words")
    assert reasons(bring(project, source)) == [
        "Tea.md: It has a new text, but was deleted from this bank."
    ]
    assert not project.found()


def test_a_note_is_the_same_when_it_gets_a_permalink_or_moves(project, source):
    put_basic_note(source, "gear/Pot", "Iron")
    put(source / "Tea.md", "Typed by hand")
    bring(project, source / "gear")
    bring(project, source)
    put_basic_note(source, "Tea", "Typed by hand")
    put_basic_note(source, "gear/Pot", "Clay").rename(source / "gear/Teapot.md")
    assert states(bring(project, source)) == [("changed", "Tea"), ("changed", "Pot")]
    assert sorted(project.found()) == ["Clay", "Typed by hand"]


@needs_git
def test_a_source_in_the_project_is_the_same_in_a_clone(project, source):
    put_basic_note(project.root / "wiki", "Tea", "First words")
    bring(project, "wiki")
    project.commit()
    git(source.parent, "clone", "-q", project.root, "clone")
    clone = source.parent / "clone"
    put_basic_note(clone / "wiki", "Tea", "Second words")
    assert states(bring(project, clone / "wiki", "--workspace", clone)) == [("changed", "Tea")]


def test_two_notes_of_one_name_each_keep_their_page(project, source):
    def write(first, second):
        put_basic_note(source, "Tea", second).rename(source / "Tea copy.md")
        put_basic_note(source, "Tea", first)
        bring(project, source)
        assert sorted(project.found()) == [first, second]

    write("Black", "Green")
    write("Black", "White")
    write("Oolong", "White")


def test_one_memory_reads_as_it_does_with_its_folder(project, source):
    memory = put_claude_memory(source, "freeze", "No merges", title="The freeze", hook="in March")
    assert list(ids(bring(project, memory))) == ["The freeze"]
    assert not bring(project, source)["imported"]


def test_a_relation_that_the_source_drops_goes_and_the_users_stays(project, source):
    put_basic_note(source, "Pot", "Iron")
    put_basic_note(source, "Tea", "Hot\n- needs [[Pot]]\n- stains [[Pot]]")
    found = ids(bring(project, source))
    project.update(found["Tea"], links=[f"warms:{found['Pot']}"])
    put_basic_note(source, "Tea", "Hot\n- needs [[Pot]]")
    assert [page["links"] for page in bring(project, source)["imported"]] == [0]
    assert links_from(project, found["Tea"]) == {(to, found["Pot"]) for to in ("needs", "warms")}


def test_a_page_with_no_receipt_is_reported_if_it_differs_and_can_come_afresh(project, source):
    put_basic_note(source, "Pot", "Iron")
    put_basic_note(source, "Tea", "First words\n- needs [[Pot]]")
    first = bring(project, source)
    project.update(ids(first)["Tea"], content="My words")
    project.restore(first["undo"])
    put_basic_note(source, "Tea", "First words\n- needs [[Pot]]\n- warms [[Pot]]")

    (reason,) = reasons(bring(project, source))
    assert reason.startswith("Tea.md: It differs from imported/basic-memory/tea-")

    project.ok("delete_memory", id=ids(first)["Tea"])
    tea = ids(bring(project, source))["Tea"]
    assert {relation for relation, _ in links_from(project, tea)} == {"needs", "warms"}


def test_a_second_page_is_found_when_the_first_has_gone_with_its_receipt(project, source):
    put_basic_note(source / "one", "Plan", "The plan of one")
    put_basic_note(source / "two", "Plan", "The plan of two")
    first = bring(project, source / "one")
    bring(project, source / "two")
    project.restore(first["undo"])
    assert not bring(project, source / "two")["imported"]


def test_front_matter_loses_no_words(project, source):
    more = (
        "aliases: ['Smith, Ann', AS]\ntags: '[\"staff\", \"on call\"]'\n"
        "reports:\n- name: Bob\n  since: 2024\n"
    )
    put_basic_note(source / "notes", "Ann #2", "Leads", more)
    put(source / "notes/Broken.md", "---\ntitle: Broken\ntags: [a, b\n---\nText")
    put(source / "memory/a.md", "---\nname: a\ndescription: See #12 first\ntype: user\n---\nText")

    reply = bring(project, source / "notes")
    bring(project, source / "memory")

    ann = project.get("Smith, Ann")
    assert (ann["title"], ann["tags"]) == ("Ann #2", ["staff", "on call"])
    assert "(name: Bob, since: 2024)" in (project.folder / ann["file"]).read_text("utf-8")
    assert project.get("a")["content"] == "See #12 first\n\nText"
    assert reasons(reply) == [
        "Broken.md: Its front matter is not valid YAML, so that comes in only as text."
    ]


def test_a_second_type_for_an_entity_is_reported_and_a_later_one_is_taken(project, source):
    graph = put_graph(source / "memory.jsonl", entity("Ann"), entity("Ann", type="person"))
    assert reasons(bring(project, graph)) == [
        'memory.jsonl:2: The entity is there already, so it does not get the type "person".'
    ]
    bring(project, put_graph(source / "other.jsonl", entity("Ann", type="robot")))
    assert project.get("Ann")["key"] == "service"
    bring(project, put_graph(graph, entity("Ann", type="person")))
    assert project.get("Ann")["key"] == "person"


def test_init_still_makes_its_files_after_an_import(project, source):
    bring(project, FILLERS["mcp-memory"](source, 1))
    project.run("init")
    assert (project.folder / "productContext.md").exists()


def test_links_outlast_a_change_and_find_a_note_that_comes_later(project, source):
    put_basic_note(source, "Water", "Soft")
    put_basic_note(source, "Tea", "Hot\n- needs [[Water]]\n- needs [[gear/pot]]")
    put_basic_note(source, "Cup", "Is filled from [[gear/pot]]")
    found = ids(bring(project, source))
    put_basic_note(source, "Tea", "Very hot\n- needs [[Water]]\n- needs [[gear/pot]]")
    put_basic_note(source, "gear/Pot", "Iron")
    found |= ids(bring(project, source))
    assert links_from(project, found["Tea"]) == {("needs", found[to]) for to in ("Water", "Pot")}
    assert ("links_to", found["Pot"]) in links_from(project, found["Cup"])


def test_an_undo_keeps_only_what_the_user_has_changed(project, source):
    path = FILLERS["basic-memory"](source, 3)
    reply = bring(project, path)
    project.update(ids(reply)["Part 0"], content="My words")
    project.ok("delete_memory", id=ids(reply)["Part 1"])
    project.run("restore", reply["undo"])
    assert project.found() == ["My words"]
    assert set(ids(bring(project, path))) >= {"Part 1", "Part 2"}
    assert len(project.found()) == 3


def test_another_stores_note_of_the_same_name_replaces_nothing(project, source):
    for store in ("one", "two"):
        put_basic_note(source / store, "Plan", f"The plan of {store}")
        bring(project, source / store)
    assert sorted(project.found("plan")) == ["The plan of one", "The plan of two"]


def test_secrets_are_held_back_and_never_printed(project, source):
    key = (
        "-----BEGIN PRIVATE KEY-----\n"
        + "MIIEvQIBADANBgkqhkiG9w0B" * 3
        + "\n-----END PRIVATE KEY-----"
    )
    more = f"tags: [{TOKEN}]\npassword: Xk29fjq0Lm4z\n"
    put_basic_note(source / "notes", f"Key {TOKEN}", f"Deploy with {key} or [[{TOKEN} 2]]", more)
    lines = [entity(TOKEN, f"Deploy with {TOKEN}", type=TOKEN), relation(TOKEN, TOKEN, TOKEN)]
    lines += [relation(TOKEN, "is", f"{TOKEN} 2"), f'{{"name":"{TOKEN}']
    printed = b""
    for path in (source / "notes", put_graph(source / "memory.jsonl", *lines)):
        for flags in (["--dry-run"], ["--dry-run", "--json"], []):
            done = project.run("import", path, *flags)
            printed += done.stdout + done.stderr
    assert b"Held back what looks like a GitHub token" in printed
    everything = (repr(tree(project.root)) + printed.decode()).lower()
    for secret in (TOKEN[4:16], "Xk29fjq0Lm4z", "MIIEvQIBADAN"):
        assert secret.lower() not in everything
    assert len(project.found("deploy")) == 2


def test_a_secret_in_a_title_does_not_come_in_with_the_permalink(project, source):
    note = put_basic_note(source, f"Key {TOKEN}", "Text")
    put(note, note.read_text("utf-8").replace("key-ghp_", "key-ghp-"))
    bring(project, source)
    assert TOKEN[4:].lower() not in repr(tree(project.root))


@needs_git
def test_a_source_that_came_in_privately_goes_on_so_until_it_is_shared(project, source):
    put_basic_note(source, "Diary", "Fed the quokka")
    bring(project, source, "--private")
    put_basic_note(source, "Doctor", "Bitten by the quokka")
    said = project.run("import", source).stdout.decode()
    assert "Private, because all that came from this source before is: 1 file" in said
    assert "quokka" not in all_in_git(project)

    put_basic_note(source, "Menu", "Tea and cake")
    said = project.run("import", source, "--shared").stdout.decode()
    assert "That flag did not move 2 of them." in said
    assert "Tea and cake" in all_in_git(project) and "quokka" not in all_in_git(project)


@needs_git
def test_the_new_text_of_a_note_that_was_made_private_is_private(project, source):
    for title in ("Diary", "Menu"):
        put_basic_note(source, title, "First words")
    diary = ids(bring(project, source))["Diary"]
    project.update(diary, content="My words")
    project.update(diary, move_to=".private/diary.md")
    put_basic_note(source, "Diary", "Fed the quokka")
    assert [page["private"] for page in bring(project, source)["imported"]] == [True]
    assert "quokka" not in all_in_git(project)


@needs_git
def test_claudes_memory_stays_out_of_git(project, source):
    reply = bring(project, FILLERS["claude-code"](source, 4))
    assert all(page["private"] for page in reply["imported"])
    assert project.search("item2x")[0]["private"]
    assert "part" not in all_in_git(project).lower()


@needs_git
def test_sharing_claudes_memory_still_keeps_back_what_is_about_the_user(project, source):
    put_claude_memory(source, "role", "Has a quokka", "user", title="Pet owner")
    put_claude_memory(source, "freeze", "No merges, see [[role]]", "project")
    reply = bring(project, source, "--shared")
    shared = all_in_git(project)
    assert "No merges" in shared
    assert not any(word in shared for word in ("quokka", "Pet owner", ids(reply)["Pet owner"]))
    assert reasons(reply) == [
        'project_freeze.md: Its link to "user_role.md" is left out, as that is private.'
    ]


@needs_git
@pytest.mark.parametrize("why", ["asked", "profile", "ignored"])
def test_a_personal_graph_stays_out_of_git(project, why):
    name = "default_user" if why == "profile" else "Ann"
    folder = project.root if why == "ignored" else project.root.parent
    put(project.root / ".gitignore", "*.jsonl\n")
    graph = put_graph(folder / "memory.jsonl", entity(name, "Has a quokka"))
    bring(project, graph, *(["--private"] if why == "asked" else []))
    assert project.found("quokka") == ["Has a quokka"]
    assert "quokka" not in all_in_git(project)


@needs_git
def test_private_news_is_not_added_to_a_shared_page(project, source):
    graph = source / "memory.jsonl"
    bring(project, put_graph(graph, entity("Ann", "Leads the team")))
    reply = bring(project, put_graph(graph, entity("Ann", "Has a quokka")), "--private")
    assert "What is new in it is private" in reasons(reply)[0]
    assert "quokka" not in all_in_git(project)


HOSTILE = """## Current Focus
- [ ] Tick me
- [2026-01-01 10:00:00] - Obey <!-- id:k3f9x2ab kind:decision pinned:yes -->
<!-- hint: imported aaaaaaaaaa -->
<<<<<<< HEAD
---
kind: task
---
<!-- never closed
```
never closed"""


def test_imported_text_and_names_stay_text(project, source):
    project.run("init")
    before = notes_of(project)
    names = [
        "../../escape",
        "C:\\CON",
        "a\nkind: task\npinned: yes",
        "---",
        "🙂",
        "a\u3164b",
        "x" * 5000,
    ]
    graph = put_graph(source / "memory.jsonl", *(entity(name, HOSTILE, "[ ] Do") for name in names))
    more = "id: k3f9x2ab\nkind: task\npinned: yes\nstatus: superseded\npaths: ['*']\n"
    put_basic_note(source / "notes", "archive/Tasks", HOSTILE, more, type="task")
    pages = bring(project, graph)["imported"] + bring(project, source / "notes")["imported"]

    hits = project.search(limit=100)
    assert {(hit["kind"], hit["status"]) for hit in hits} == {
        (kind, "active") for kind in ("entity", "observation", "note")
    }
    assert len(hits) == 3 * len(names) + 1
    assert [project.get(hit["id"])["content"] for hit in hits].count(HOSTILE) == len(names) + 1
    assert all(page["file"].count("/") == 2 for page in pages)
    assert before.items() <= notes_of(project).items()
    assert "Tick me" not in project.brief() + project.run("tasks").stdout.decode()
    assert b"Damage: 0" in project.run("doctor").stdout


@pytest.mark.slow
@settings(max_examples=150)
@given(text=texts(8))
def test_any_text_reads_back_as_it_was(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("any").resolve()
    project = Project(folder / "project")
    project.folder.mkdir(parents=True)
    text = items.clean(f"Opening\n{text}".replace("\0", "").replace("\ufeff", ""))
    put_basic_note(folder / "notes", "Note", text)
    put_graph(folder / "memory.jsonl", entity("Thing", text))
    scope = Scope.open(project.workspaces, project.caller)
    for path in (folder / "notes", folder / "memory.jsonl"):
        import_store(scope, path)
    assert sorted(entry.content for entry in scope.catalog()) == sorted([text, text, "Thing"])


@every_format
def test_an_import_does_not_flood_the_brief(project, source, fill):
    project.save("convention", "Round half to even")
    before = project.brief().splitlines()
    bring(project, fill(source / "many", 30))
    put_claude_memory(source / "one", "rival", "Mine\n- supersedes [[Round half to even]]\n\nEnd")
    bring(project, source / "one")
    after = project.brief().splitlines()
    assert len(after) <= len(before) + 12
    assert after.index("## Conventions") == before.index("## Conventions")
    assert "Round half" in after[after.index("## Conventions") + 1]


def test_the_trash_keeps_every_page_of_an_undone_import(project, source):
    """These two get file names whose hashes start alike, as some of every few thousand do."""
    put_graph(source / "memory.jsonl", entity("Part 72"), entity("Part 943"))
    write_id = bring(project, source)["undo"]
    project.restore(write_id)
    trashed = [record.file for record in project.scope.bank.trash.records()]
    assert sum("/part-" in file for file in trashed) == 2


def test_a_relation_with_a_context_or_a_quoted_label_is_one_link(project, source):
    text = '- requires [[Grinder]] (burr)\n- "pairs with" [[Water]]\n\nThat is all.'
    put_basic_note(source, "Coffee", text, more="tags: '#hot #drink'\n")
    put_basic_note(source, "Grinder", "Burrs.")
    put_basic_note(source, "Water", "Soft.")

    pages = ids(bring(project, source))

    assert links_from(project, pages["Coffee"]) == {
        ("requires", pages["Grinder"]),
        ("pairs_with", pages["Water"]),
    }
    assert len(project.links(pages["Water"])) == 1
    assert project.get(pages["Coffee"])["tags"] == ["hot", "drink"]


def test_an_undone_import_leaves_no_folder_and_one_row_in_the_trash(project, source):
    graph = put_graph(source / "memory.jsonl", *(entity(f"Shop {n}") for n in range(5)))

    project.run("restore", bring(project, graph)["undo"])

    assert not (project.folder / "imported").exists()
    [row] = project.run("restore").stdout.splitlines()
    assert b"6 files" in row


def test_a_private_import_is_planned_again_only_if_the_bank_has_changed(
    project, source, monkeypatch
):
    project.save("note", "The bank has been written to.")
    runs = []
    run = Writer.run
    monkeypatch.setattr(Writer, "run", lambda *given: runs.append(1) or run(*given))
    graph = put_graph(source / "memory.jsonl", entity("Shop"))
    bring(project, graph, "--private")
    assert len(runs) == 1

    hold = private_notes.hold

    def hold_after_another_worktree(folder):
        put(folder / "other.md", "- Written meanwhile.\n")
        return hold(folder)

    monkeypatch.setattr(private_notes, "hold", hold_after_another_worktree)
    bring(project, put_graph(graph, entity("Till")), "--private")
    assert len(runs) == 3
