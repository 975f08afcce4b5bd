"""What a person does to entries is one write, says what happened, and can be undone."""

import pytest
from support import tree

from memory_bank.errors import BankError
from memory_bank.memory.operations import delete, restore, save, session, tend, update, write

CONTEXT = """\
# Context

## Current Focus

- The parser
- The lexer

## Open Questions

- Which port?

## Next Steps

- [ ] Ship it
  - [ ] Tag the build
- [ ] Write docs
- [ ] Write docs

## Decisions

- Use Redis
"""


@pytest.fixture
def notes(project):
    project.put("activeContext.md", CONTEXT)
    return project


def ids_of(project, texts):
    return [entry.id for entry in project.scope.catalog() if entry.content.startswith(texts)]


def act(project, text, action):
    return tend.act(project.scope, ids_of(project, text), action)


def files(project):
    return {path: data for path, data in tree(project.folder).items() if path.suffix == ".md"}


WRITES = {
    "an addition": lambda p: save.save(p.scope, "question", "Which host?").write_id,
    "a new file": lambda p: save.save(p.scope, "error", "It hangs").write_id,
    "a new page": lambda p: save.save(p.scope, "spec", "All of it", title="Parser").write_id,
    "a supersede": lambda p: (
        save.save(p.scope, "decision", "Use SQS", supersedes="Use Redis").write_id
    ),
    "a link": lambda p: save.save(p.scope, "task", "Wire it", links=["needs:Use Redis"]).write_id,
    "a tag": lambda p: update.update(p.scope, "Use Redis", tags=["queue"]).write_id,
    "a delete": lambda p: delete.delete(p.scope, ids_of(p, "The lexer")[0]).write_id,
    "a section": lambda p: write.write(p.scope, "activeContext.md", "New", section="Log").write_id,
    "a handoff": lambda p: session.end(p.scope, summary="Parsed", next_steps="Lex").write_id,
    "an edit": lambda p: tend.edit(p.scope, "The lexer", content="The linker").undo_id,
    "a pin": lambda p: act(p, "Use Redis", "pin").undo_id,
    "a confirmation": lambda p: act(p, "The", "confirm").undo_id,
    "a status": lambda p: act(p, ("Ship", "Tag", "Write", "Which"), "done").undo_id,
    "several deletes": lambda p: act(p, ("Ship", "Tag", "Write", "The"), "delete").undo_id,
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", WRITES)
def test_any_write_is_undone_byte_for_byte_and_nothing_seems_lost(project, name, line_end):
    project.put("activeContext.md", CONTEXT.replace("\n", line_end).rstrip())
    before = files(project)
    write_id = WRITES[name](project)
    after = files(project)
    assert after != before
    project.restart()

    undone = tend.undo(project.scope, write_id)

    assert (undone.message, files(project)) == ("Undone.", before)
    assert restore.list_losses(project.scope) == []
    assert tend.undo(project.scope, write_id).message == "Nothing was left to undo."
    assert files(project) == before
    tend.undo(project.scope, undone.undo_id)
    assert files(project) == after


@pytest.mark.parametrize("name", WRITES)
def test_an_undo_keeps_what_was_typed_since(notes, name):
    def type_lines(text):
        text = text.replace("## Open Questions\n\n", "## Open Questions\n\n- Why?\n")
        return text.replace("## Decisions\n\n", "## Decisions\n\n- Use tabs\n")

    write_id = WRITES[name](notes)
    notes.put("activeContext.md", type_lines(notes.text("activeContext.md")))

    notes.run("restore", write_id)

    assert notes.text("activeContext.md") == type_lines(CONTEXT)


@pytest.mark.parametrize("existing", [None, "# Learnings\n\n## Preferences\n\n- Tabs\n"])
def test_undoing_an_addition_leaves_its_file_and_heading_to_later_entries(project, existing):
    if existing:
        project.put("learnings.md", existing)
    first = save.save(project.scope, "error", "It hangs")
    project.save("error", "It leaks")
    lines = project.text("learnings.md").splitlines()

    restore.undo(project.scope, first.write_id)

    assert project.text("learnings.md").splitlines() == [x for x in lines if "hangs" not in x]


@pytest.mark.parametrize("kind", ["question", "error", "spec"])
def test_an_addition_that_was_edited_since_stays(notes, kind):
    saved = save.save(notes.scope, kind, "Which host?")
    notes.update(saved.id, content="Which host, and why?")
    before = files(notes)

    done = tend.undo(notes.scope, saved.write_id)

    assert files(notes) == before
    assert "has been changed since, so it stays" in done.remarks[0]


def test_done_and_dropped_suit_each_kind(notes):
    done = act(notes, ("Ship", "The parser", "Which"), "done")
    dropped = act(notes, ("Write", "The lexer"), "dropped")

    assert done.message == "Marked 3 entries resolved or done."
    assert [notes.get(id)["status"] for id in done.ids] == ["resolved", "resolved", "done"]
    assert [notes.get(id)["status"] for id in dropped.ids] == ["archived", "dropped", "dropped"]


def test_a_double_click_acts_once(notes):
    entry = notes.get("Use Redis")

    first, second = (
        tend.act(notes.scope, [entry["id"]], "archive", entry["version"]) for _ in "12"
    )

    assert first.message == 'Archived "Use Redis".'
    assert second.message == 'Nothing had to change: "Use Redis" is archived already.'
    assert second.undo_id == ""
    with pytest.raises(BankError, match="has changed since"):
        tend.act(notes.scope, [entry["id"]], "pin", entry["version"])


def test_a_heading_that_several_sections_have_is_refused(project):
    project.put("a.md", "## Web\n\n### Todo\n\n- Cache\n\n## Shop\n\n### Todo\n\n- Tax\n")

    refusal = project.run("delete", "a.md#Todo", code=1).stderr.decode()

    assert '"Web > Todo", "Shop > Todo"' in refusal
    assert sorted(project.found()) == ["Cache", "Tax"]
    project.run("delete", "a.md#Web > Todo")
    assert project.found() == ["Tax"]


def test_a_section_reaches_no_further_than_its_entries(notes):
    done = tend.act(notes.scope, ["activeContext#Current Focus"], "archive")

    archived = [entry.content for entry in notes.scope.catalog() if entry.status == "archived"]
    assert (done.message, archived) == ("Archived 2 entries.", ["The parser", "The lexer"])
    for reference in ("activeContext", "activeContext.md#", "activeContext.md#Nowhere"):
        with pytest.raises(BankError):
            tend.act(notes.scope, [reference], "delete")


@pytest.mark.parametrize(
    ("kind", "status"),
    [("decision", "superseded"), ("question", "resolved"), ("task", "done"), ("task", "blocked")],
)
def test_unarchiving_gives_an_entry_back_as_it_was(project, kind, status):
    id = project.save(kind, "The old one")
    if status == "superseded":
        project.save(kind, "The new one", supersedes=id)
    else:
        project.update(id, status=status)
    before = files(project)

    tend.act(project.scope, [id], "archive")
    tend.act(project.scope, [id], "unarchive")

    assert files(project) == before
    assert tend.act(project.scope, [id], "unarchive").undo_id == ""


@pytest.mark.parametrize(("action", "status"), [("unarchive", "done"), ("doing", "doing")])
@pytest.mark.parametrize("file", ["progress.md", "archive/2020.md"])
def test_a_task_comes_back_from_the_archive_folder(project, file, action, status):
    project.put(file, "## Tasks\n\n- [x] 2020-01-01: Port the workers\n")
    project.run("doctor", "--fix")

    (id,) = act(project, "Port", action).ids

    assert (project.get(id)["file"], project.get(id)["status"]) == ("progress.md", status)
    assert "Port the workers" in project.brief()


def test_an_edit_changes_only_what_is_given(project):
    id = project.save("decision", "Use Redsi", title="Queue", tags=["jobs"])

    assert tend.edit(project.scope, id, content="Use Redis").message == 'Edited "Queue".'
    assert tend.edit(project.scope, id, title="Queue", tags=["jobs"]).undo_id == ""
    tend.edit(project.scope, id, title="", tags=[])

    entry = project.get(id)
    assert (entry["content"], entry.get("title"), entry.get("tags")) == ("Use Redis", None, None)
    with pytest.raises(BankError, match="empty"):
        tend.edit(project.scope, id, content=" ")


def test_each_kind_lists_its_statuses(notes):
    task, question = (tend.find_one(notes.scope, name) for name in ("Tag the build", "Which port?"))

    assert tend.list_statuses(task)[:5] == ["todo", "doing", "blocked", "done", "dropped"]
    assert tend.list_statuses(question) == ["active", "resolved", "superseded", "archived"]


def test_undoing_the_first_write_of_a_session_keeps_its_later_handoff(notes):
    started = notes.session("start")["id"]
    edited = update.update(notes.scope, "The lexer", content="The linker")
    notes.session("end", summary="Linked it")

    restore.undo(notes.scope, edited.write_id)

    assert notes.text("activeContext.md") == CONTEXT
    assert session.get(notes.scope, started).handoff.summary == "Linked it"


@pytest.mark.parametrize("gap", ["", "\n"])
def test_deleting_many_at_once_leaves_what_one_at_a_time_would(project, gap):
    text = "## Tasks\n\n" + gap.join(f"- [ ] Step {name}\n" for name in "ABCDEFGH")
    doomed = tuple(f"Step {name}" for name in "ABCEGH")
    project.put("progress.md", text)

    done = act(project, doomed, "delete")

    assert project.text("progress.md") == f"## Tasks\n\n- [ ] Step D\n{gap}- [ ] Step F\n"
    tend.undo(project.scope, done.undo_id)
    assert project.text("progress.md") == text


def test_links_between_entries_that_are_deleted_together_are_not_reported(project):
    first = project.save("decision", "Use Redis")
    second = project.save("decision", "Keep it in memory", links=[f"about:{first}"])
    third = project.save("question", "Which port?", links=[f"about:{first}"])

    done = tend.act(project.scope, [first, second], "delete")

    assert done.remarks == [f"Links to them from {third} now lead nowhere."]


def test_tags_that_come_to_the_same_change_nothing(project):
    id = project.save("decision", "Use Redis", tags=["jobs", "queue"])

    done = tend.edit(project.scope, id, tags=["queue", "jobs"])

    assert (done.message, done.undo_id) == ('"Use Redis" is unchanged.', "")
