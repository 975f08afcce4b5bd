"""The list that a person reviews, and settling its items by their keys."""

import re
from datetime import date, timedelta

import pytest
from support import git, needs_git, put, tree

from memory_bank.errors import BankError
from memory_bank.memory.operations import answers, queue, tend
from memory_bank.memory.workspaces import Workspaces
from memory_bank.storage.locate import Launch

OLD_TASKS = "## Tasks\n\n" + "".join(f"- [ ] 2020-01-01: Port {name}\n" for name in "ABCD")


def listed(project):
    return queue.list_items(project.scope)


def settle(project, items, action, content=""):
    return answers.settle(project.scope, [item.key for item in items], action, content)


def test_a_stale_finding_is_an_item_for_each_entry(project):
    project.put("progress.md", OLD_TASKS)
    first, *others = listed(project)

    assert settle(project, [first], "pin").message == 'Pinned "Port A".'

    assert listed(project) == others
    assert [(item.source, item.line) for item in others] == [("old", 4), ("old", 5), ("old", 6)]
    assert all(item.evidence.startswith("It has been") for item in others)


@pytest.fixture
def overwritten(project):
    """An editor's save has destroyed one entry, and the new wording of another."""
    reworded = project.save("decision", "Use Redis")
    stale = project.text("decisionLog.md")
    project.update(reworded, content="Use Valkey")
    project.save("decision", "Bill monthly")
    project.put("decisionLog.md", stale)
    return project


@needs_git
def test_what_has_vanished_is_shown_and_brought_back_one_by_one(overwritten):
    wording, entry = listed(overwritten)
    assert (wording.content, entry.content) == ("Use Valkey", "Bill monthly")
    before = overwritten.text("decisionLog.md")

    done = settle(overwritten, [entry], "restore")

    assert done.message == 'Brought back "Bill monthly".'
    assert sorted(overwritten.found()) == ["Bill monthly", "Use Redis"]
    assert listed(overwritten) == [wording]
    assert not settle(overwritten, [entry], "restore").undo_id
    tend.undo(overwritten.scope, done.undo_id)
    assert overwritten.text("decisionLog.md") == before


@needs_git
def test_leaving_out_what_has_vanished_can_be_undone(overwritten):
    items = listed(overwritten)

    done = settle(overwritten, items, "dismiss")

    assert listed(overwritten) == [] and "vanished" not in overwritten.brief()
    overwritten.run("restore", done.undo_id)
    assert listed(overwritten) == items
    settle(overwritten, items[:1], "dismiss")
    assert listed(overwritten) == items[1:]


@needs_git
def test_others_neither_see_nor_bring_back_what_has_vanished(overwritten):
    own_items = listed(overwritten)
    overwritten.workspaces = Workspaces(Launch(overwritten.root), has_private=False)

    (item,) = listed(overwritten)

    assert (item.reason, item.content, item.actions) == ("vanished", "", ())
    with pytest.raises(BankError, match="owner"):
        settle(overwritten, own_items, "restore")


@needs_git
def test_a_commit_makes_a_task_old_only_after_two_weeks(project):
    days = {"fresh": date.today() - timedelta(3), "older": date.today() - timedelta(20)}
    project.put("progress.md", "".join(f"- [ ] {day}: Port {name}\n" for name, day in days.items()))
    project.commit()
    assert listed(project) == []

    put(project.root / "main.py", "print()\n")
    project.commit()

    assert [item.content for item in listed(project)] == ["Port older"]


@needs_git
def test_the_list_joins_all_sources_by_weight_with_each_entry_once(project):
    put(project.root / "src/queue.py", "x = 1\n")
    project.put("progress.md", f"{OLD_TASKS}\n## Todo\n\n- [ ] 2020-01-01: Tidy `src/queue.py`\n")
    project.put("decisionLog.md", "## Decisions\n\n- See [[nowhere]]\n")
    project.put("notes.md", "```\nopen\n")
    project.commit()
    git(project.root, "mv", "src/queue.py", "src/jobs.py")
    project.commit()
    project.offer("Use tabs")
    before = tree(project.root)

    items = listed(project)

    assert [(item.source, item.reason, item.actions) for item in items] == [
        ("finding", "unclosed_fence", ()),
        ("doubt", "missing_path", ("confirm", "done", "drop", "pin", "edit")),
        ("candidate", "captured", ("edit", "accept", "reject")),
        ("finding", "broken_link", ("delete", "edit")),
        *[("old", "stale_task", ("confirm", "done", "drop", "pin", "edit"))] * 4,
    ]
    assert tree(project.root) == before

    done = settle(project, items, "confirm")
    assert done.remarks == ["That does not apply to 2 more."]
    put(project.root / "src/mail.py", "x = 2\n")
    project.commit()
    assert [item.reason for item in listed(project)] == [
        "unclosed_fence",
        "captured",
        "broken_link",
    ]


@pytest.mark.parametrize("action", ["confirm", "done", "drop", "pin"])
def test_a_bank_without_git_or_dates_is_cleared_one_key_at_a_time(project, action):
    (project.root / ".git").rename(project.root / "was-git")
    nested = "".join(f"- Part {number}\n" for number in range(8))
    project.put(
        "activeContext.md",
        f"## Current Focus: the parser\n\n### Details\n\n{nested}\n"
        "## Next Steps\n\n- [ ] Ship\n  - [ ] Tag\n- [ ] Test\n- [ ] Test\n- [ ] Test\n\n"
        "## Open Questions\n\n- Which port?\n\n## Known Issues\n\n- It hangs\n",
    )
    days = [f"## 2020-01-0{day}\n\n### Next steps\n\n- Port part {day}\n\n" for day in (1, 2)]
    project.put("progress.md", "".join(days))
    project.restart()
    items = listed(project)
    assert len(items) == 18

    for item in items:
        assert settle(project, [item], action).undo_id

    assert [item for item in listed(project) if item.reason != "duplicate"] == []


def test_a_confirmation_wears_off(project):
    project.put("progress.md", "- [ ] Ship\n")
    settle(project, listed(project), "confirm")

    project.put("progress.md", re.sub(r",\d{8}\b", ",20200101", project.text("progress.md")))

    assert [item.source for item in listed(project)] == ["old"]


def test_a_fresh_task_is_not_asked_about(project):
    project.save("task", "Ship")

    assert listed(project) == []


def test_keys_of_twins_reach_their_own_lines(project):
    project.put("progress.md", "- [ ] Test\n" * 3)
    first, second, third = listed(project)

    settle(project, [first], "done")
    settle(project, [third], "drop")
    assert settle(project, [third], "drop").undo_id == ""

    assert [entry.status for entry in project.scope.catalog()] == ["done", "todo", "dropped"]
    assert answers.find_entry(project.scope, second.key).status == "todo"


def test_deleting_copies_in_turn_spares_their_twin_under_a_repeated_heading(project):
    test, later = "- [ ] Test\n", "- [ ] Lex\n\n## Tasks\n\n- [ ] Test\n- [ ] Parse\n"
    project.put("progress.md", f"## Tasks\n\n{test * 3}{later}")

    for copy in [item for item in listed(project) if item.line in (4, 5)]:
        settle(project, [copy], "delete")

    assert project.text("progress.md") == f"## Tasks\n\n{test}{later}"


def test_deleting_a_copy_twice_leaves_the_original(project):
    project.put("decisionLog.md", "## Decisions\n\n- Use Redis\n- Use Redis\n")
    copies = listed(project)
    settle(project, copies, "delete")

    with pytest.raises(BankError, match="since it was listed"):
        settle(project, copies, "delete")

    assert project.text("decisionLog.md") == "## Decisions\n\n- Use Redis\n"


def test_fixing_a_duplicate_archives_nothing(project):
    project.put("decisionLog.md", "## Decisions\n\n- Use Redis\n- Use Redis\n")
    project.put("progress.md", "- [x] 2020-01-01: Ship\n")

    (item, *_) = listed(project)
    done = settle(project, [item], "fix")

    assert item.remedy == "Fixing all would fold 1 of the entries in decisionLog.md."
    assert done.message == "Folded 1 of the entries in decisionLog.md."
    assert listed(project) == []


def test_a_duplicate_is_not_offered_a_fix_that_damage_would_stop(project):
    conflict = "<<<<<<< HEAD\n- A\n=======\n- B\n>>>>>>> x\n"
    project.put("decisionLog.md", f"## Decisions\n\n- Use Redis\n- Use Redis\n\n{conflict}")

    (item,) = (item for item in listed(project) if item.reason == "duplicate")

    assert "fix" not in item.actions
    assert "once the damage in decisionLog.md is mended" in item.remedy


def test_a_long_file_can_be_fixed_only_if_some_of_it_can_be_archived(project):
    for name, box in (("done.md", "[x] 2020-01-01:"), ("kept.md", "")):
        project.put(name, "".join(f"- {box} {n} {name} {'word ' * 400}\n" for n in range(150)))

    done, kept = (item for item in listed(project) if item.reason == "oversized")

    assert (done.actions, kept.actions) == (("fix",), ())
    assert "archive up to 150 finished entries" in done.remedy
    assert settle(project, [done], "fix").message == "Archived 150 of the entries in done.md."


def test_two_entries_that_are_only_alike_can_both_be_kept(project):
    project.save("decision", "Send all the order mails from the night worker")
    project.save("decision", "Send all the refund mails from the night worker")
    (item,) = listed(project)

    settle(project, [item], "confirm")

    assert (item.reason, listed(project)) == ("near_duplicate", [])


@pytest.mark.parametrize(("action", "saved"), [("accept", ["Use tabs"]), ("reject", [])])
def test_a_decision_on_a_candidate_is_made_once_and_can_be_undone(project, action, saved):
    project.put("notes.md", "# Notes\n")
    project.offer("Use tbas")
    items = listed(project)

    done = settle(project, items, action, "Use tabs")

    assert (project.found(kind="preference"), listed(project)) == (saved, [])
    assert settle(project, items, action).undo_id == ""
    assert tend.undo(project.scope, done.undo_id).message == "The candidate waits again."
    assert (project.found(kind="preference"), listed(project)) == ([], items)


@pytest.mark.parametrize("key", ["", "entry::x", "entry:a -->:a.b.0.1.c", "candidate"])
def test_a_key_that_is_none_is_refused(project, key):
    with pytest.raises(BankError, match="no key"):
        answers.settle(project.scope, [key], "confirm")
