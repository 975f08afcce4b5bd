"""Notes are checked against the code, and against each other."""

import json
import os
import time

import pytest
from support import Project, connect, entries, git, needs_git, put, tree

from memory_bank.memory.evidence import project as evidence_project
from memory_bank.storage import run_git

pytestmark = needs_git

QUEUE = "def claim_job(queue, worker):\n    return queue.pop()\n\n\ndef retry(job):\n    pass\n"
PACKAGE = {"scripts": {"check": "eslint ."}, "dependencies": {"redis": "4", "left-pad": "1"}}


@pytest.fixture
def shop(project):
    put(project.root / "src/queue.py", QUEUE)
    put(project.root / "package.json", json.dumps(PACKAGE))
    put(project.root / "Makefile", "deploy:\n\t./deploy.sh\n")
    project.commit("Start")
    return project


def change(project, message, **files):
    for name, text in files.items():
        put(project.root / f"src/{name}.py", text)
    project.commit(message)


def move_on(project, count, topic="Tune the mailer"):
    for number in range(count):
        change(project, f"{topic} {number}", mailer=f"x = {number}\n")


def doubts(project):
    findings = project.ok("maintain_memory", action="review")["findings"]
    return {finding["id"]: (finding["reason"], finding["evidence"]) for finding in findings}


def part(brief, heading):
    return brief.partition(f"## {heading}")[2].partition("\n## ")[0]


def rename_file(project):
    git(project.root, "mv", "src/queue.py", "src/jobs.py")


def rewrite(name, old, new):
    def run(project):
        path = project.root / name
        path.write_text(path.read_text().replace(old, new))

    return run


@pytest.mark.parametrize(
    ("note", "edit", "reason", "words"),
    [
        ("Jobs live in `src/queue.py`", rename_file, "missing_path", "renamed to src/jobs.py"),
        (
            "Call `claim_job` first",
            rewrite("src/queue.py", "claim_job", "take"),
            "missing_symbol",
            "to take",
        ),
        (
            "Call retry() twice",
            rewrite("src/queue.py", "def retry(job)", "# retry\nif 1"),
            "missing_symbol",
            "no longer",
        ),
        (
            "Run `npm run check`",
            rewrite("package.json", "check", "lint"),
            "missing_command",
            "`npm run lint`",
        ),
        (
            "Ship with `make deploy`",
            rewrite("Makefile", "deploy:\n\t./d", "all:\n\t"),
            "missing_command",
            "no longer",
        ),
        (
            "Use Redis for jobs",
            rewrite("package.json", "redis", "pg"),
            "missing_dependency",
            "redis is no",
        ),
    ],
)
def test_what_a_note_names_is_doubted_once_it_is_gone(shop, note, edit, reason, words):
    git(shop.root, "tag", "before")
    entry = shop.save("decision", note)
    shop.commit()
    assert doubts(shop) == {} and "To check" not in shop.brief()

    edit(shop)
    assert words in part(shop.brief(), "To check")  # Even before it is committed.
    shop.commit()

    before = tree(shop.root)
    brief = shop.brief()
    assert entry in part(brief, "To check") and entry not in part(brief, "Decisions in force")
    assert doubts(shop)[entry][0] == reason and words in doubts(shop)[entry][1]
    assert words in shop.search(kind="decision")[0]["doubt"] and words in shop.get(entry)["doubt"]
    assert reason.encode() in shop.run("doctor").stdout
    shop.run("doctor", "--since", "HEAD~", "--strict", code=1)
    shop.run("doctor", "--since", "HEAD", "--strict")
    assert tree(shop.root) == before


@pytest.mark.parametrize(
    "note",
    [
        "Jobs will live in `src/later.py`, and call `not_yet_written`",
        "We replaced `src/queue.py` and no longer use left-pad",
        "`src/queue.py` became `src/jobs.py`",
        "Never use `claim_job`. The worker should retry, and make deploy notes",
        "`src/queue.py` was removed, and `claim_job` is deprecated",
        "We will drop left-pad",
        "Example:\n\n```\nsrc/queue.py\n```",
    ],
)
def test_what_a_note_does_not_claim_to_exist_is_not_doubted(shop, note):
    shop.save("decision", note)
    shop.commit()
    rename_file(shop)
    rewrite("src/jobs.py", "claim_job", "take")(shop)
    rewrite("package.json", "left-pad", "pad")(shop)
    shop.commit()

    assert doubts(shop) == {}


@pytest.mark.parametrize(
    ("note", "file", "code", "old"),
    [
        ("`Cart.save()`", "a.py", "class Cart:\n    def save(self):\n        1\n", "save"),
        ("`Cart.save()`", "a.py", "class Cart:\n    def save(self):\n        1\n", "Cart"),
        ("`run()`", "a.py", "def run():\n    1\n", "run"),
        ("`charge`", "a.py", "def charge():\n    1\n", "charge"),
        ("`<Cart />`", "a.tsx", "export function Cart() {\n}\n", "Cart"),
        ("`store.DefaultTTL`", "a.go", "const (\n\tDefaultTTL = 5\n)\n", "DefaultTTL"),
        ("`POOL`", "a.rs", "pub static POOL: u8 = 1;\n", "POOL"),
        ("`log_it!`", "a.rs", "macro_rules! log_it {\n}\n", "log_it"),
        ("`Repo#byMail`", "a.java", "interface Repo {\n  List<User> byMail(int a);\n}", "byMail"),
        ("`TAX_RATE`", "a.java", "  public static final int TAX_RATE = 5;\n", "TAX_RATE"),
        ("`make -j4 tidy`", "Makefile", "lint tidy:\n\truff\n", "tidy"),
        (
            "`npm run test:Renamed`",
            "package.json",
            '{"scripts": {"test:Renamed": "x"}}',
            "test:Renamed",
        ),
    ],
)
def test_a_rename_is_found_in_any_language(project, note, file, code, old):
    put(project.root / file, code)
    put(project.root / "b.py", "class Order:\n    def save(self):\n        print('no charge')\n")
    entry = project.save("decision", f"Always use {note}")
    project.commit()
    rewrite(file, old, "Renamed")(project)
    project.commit()

    assert "Renamed" in project.get(entry)["doubt"].partition("renamed to")[2]
    project.run("doctor", "--since", "HEAD~", "--strict", code=1)


@pytest.mark.parametrize("note", ["`src/*.py`", "`src.queue`", "src/queue.py"])
def test_a_search_alone_finds_that_a_path_has_moved(shop, note):
    shop.save("decision", f"Jobs live in {note}")
    shop.commit()
    git(shop.root, "mv", "src", "lib")
    shop.commit()

    assert "renamed to lib/" in shop.search("jobs")[0]["doubt"]


def test_a_search_runs_no_git_for_notes_that_no_commit_has_touched(shop, monkeypatch):
    shop.save("decision", "Call `claim_job` first")
    shop.save("decision", "Keep jobs in `src/queue.py`")
    shop.commit()
    move_on(shop, 2)
    shop.search("first")
    monkeypatch.setattr(run_git, "_start", None)

    assert "doubt" not in shop.search("keep")[0]


@pytest.mark.parametrize(
    ("note", "successor", "is_doubted"),
    [
        ("Use Redis for jobs", "ioredis", False),
        ("Use `redis` for jobs", "ioredis", True),
        ("Jobs are queued with redis", "pg", True),
        ("People who deal with redis are rare", "pg", False),
    ],
)
def test_a_package_is_told_from_a_product_and_from_a_word(shop, note, successor, is_doubted):
    put(shop.root / "tests/broken/package.json", "{")
    shop.save("decision", note)
    shop.commit()
    rewrite("package.json", "redis", successor)(shop)
    shop.commit()

    assert bool(doubts(shop)) == is_doubted


@pytest.mark.parametrize("has_own_repository", [False, True])
def test_a_write_to_a_bank_that_git_ignores_makes_no_note_younger(shop, has_own_repository):
    put(shop.root / ".gitignore", "memory-bank/\n")
    shop.commit()
    shop.put("decisionLog.md", "## Decisions\n\n- Jobs live in `src/queue.py`\n")
    if has_own_repository:
        git(shop.folder, "init", "-q")
        Project(shop.folder).commit()
    else:
        shop.brief()
    later = f"{int(time.time()) + 10} +0000"
    rename_file(shop)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_COMMITTER_DATE", later)
        shop.commit()
    os.utime(shop.folder / "decisionLog.md", (time.time() + 20,) * 2)
    shop.restart()

    assert "Jobs live" in part(shop.brief(), "To check")


def test_a_commit_in_the_second_of_a_save_comes_after_it(shop):
    shop.save("decision", "Jobs live in `src/queue.py`")
    rename_file(shop)
    git(shop.root, "commit", "-qm", "Rename")

    assert "Jobs live" in part(shop.brief(), "To check")
    assert "1 commit " in part(shop.brief(), "Since the notes")


def test_a_doubt_follows_work_in_progress(shop):
    shop.save("decision", "Call `claim_job`")
    shop.commit()
    rewrite("src/queue.py", "claim_job", "take")(shop)
    assert "To check" in shop.brief()
    put(shop.root / "src/jobs.py", QUEUE)
    assert "To check" not in shop.brief()


def test_a_shallow_clone_is_checked_against_its_base_and_again_when_deepened(shop, tmp_path):
    shop.put("decisionLog.md", "## Decisions\n\n- Jobs live in `src/queue.py`\n")
    shop.commit()
    git(shop.root, "checkout", "-qb", "topic")
    rename_file(shop)
    shop.commit()
    git(tmp_path, "clone", "-q", "--depth=1", "--no-single-branch", shop.root.as_uri(), "clone")
    clone = Project(tmp_path / "clone")

    clone.run("doctor", "--since", "origin/main", "--strict", code=1)
    assert "To check" not in clone.brief()
    git(clone.root, "fetch", "-q", "--unshallow")
    assert "To check" in clone.brief()


def test_rewording_a_note_does_not_get_a_removal_past_strict_but_confirming_does(shop):
    entry = shop.save("decision", "Jobs live in `src/queue.py`")
    base = shop.commit()
    rename_file(shop)
    shop.update(entry, content="Jobs are kept in `src/queue.py`")
    shop.commit()

    shop.run("doctor", "--since", base, "--strict", code=1)
    shop.update(entry, confirm=True)
    shop.run("doctor", "--since", base, "--strict")


def test_strict_does_not_fail_on_an_anchor_that_was_gone_before(shop):
    shop.save("annotation", "Must hold the lock", key="src/queue.py::claim_job")
    before = shop.commit()
    rewrite("src/queue.py", "claim_job", "take")(shop)
    base = shop.commit()
    rewrite("src/queue.py", "pass", "return")(shop)

    shop.run("doctor", "--since", base, "--strict")
    shop.run("doctor", "--since", before, "--strict", code=1)


def test_evidence_quotes_any_commit_and_no_part_of_a_secret(shop):
    task = shop.save("task", "Add rate limiting to the login")
    shop.commit()
    subject = "Rate limit logins \x01 by the token of the account of the service: ghp_" + "a1B" * 12
    change(shop, subject, a="")

    assert "Rate limit logins" in doubts(shop)[task][1] and "a1B" not in shop.brief()


def test_a_branch_that_is_merged_after_the_notes_comes_after_them(shop, monkeypatch):
    git(shop.root, "checkout", "-qb", "topic")
    change(shop, "Older work", a="")
    git(shop.root, "checkout", "-q", "main")
    shop.save("decision", "Keep it")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 10} +0000")
    shop.commit()
    git(shop.root, "merge", "--no-edit", "topic")

    assert "Older work" in part(shop.brief(), "Since the notes")


def test_a_search_of_a_long_log_knows_of_a_recent_contradiction(project):
    lines = [f"- Rule number {number} holds\n" for number in range(600)]
    lines[280] = "- Use SQLite for the cache\n"
    lines[290] = "- Indent with tabs\n"
    lines[300] = "- Indent with spaces\n"
    project.put("decisionLog.md", f"## Decisions\n\n{''.join(lines)}- Use Redis for the cache\n")

    assert "Redis" in project.search("sqlite")[0]["doubt"]
    project.search("tabs")
    assert len(doubts(project)) == 2


def test_a_note_that_was_written_after_the_change_is_not_doubted(shop):
    rename_file(shop)
    shop.commit()
    shop.save("decision", "Jobs were in `src/queue.py`")
    shop.commit()

    assert doubts(shop) == {}
    shop.run("doctor", "--strict")


def test_an_entry_is_as_old_as_its_words_however_it_is_moved_or_wrapped(shop):
    shop.put("decisionLog.md", "## Decisions\n\n- Jobs live in `src/queue.py` for good\n")
    shop.commit()
    rename_file(shop)
    shop.commit()
    shop.put("decisionLog.md", "## Decisions\n\n* Jobs live in\n  `src/queue.py` for good\n")
    shop.commit()
    git(shop.root, "mv", "memory-bank/decisionLog.md", "memory-bank/decisions.md")
    shop.commit()

    assert [reason for reason, _ in doubts(shop).values()] == ["missing_path"]


def test_annotated_code_that_changes_is_doubted_in_the_brief_until_confirmed(shop):
    note = shop.save("annotation", "Must hold the lock", key="src/queue.py::claim_job")
    rewrite("src/queue.py", "pop()", "pop(0)")(shop)
    assert "has changed" in part(shop.brief(files=["src/queue.py"]), "To check")

    shop.update(note, confirm=True)
    assert doubts(shop) == {}
    rewrite("src/queue.py", "pop(0)", "pop(1)")(shop)
    assert doubts(shop)[note][0] == "anchor_changed"


@pytest.mark.parametrize(
    ("task", "message", "files", "words"),
    [
        ("Add rate limiting to the login", "Rate limit logins", {"a": ""}, "Rate limit logins"),
        ("Finish SHOP-12", "SHOP-12: tidy", {"a": ""}, "SHOP-12"),
        ("Create `src/cart.py`", "Stuff", {"cart": ""}, "src/cart.py now exists"),
        ("Build the invoice exporter", "Stuff", {"invoice_exporter": ""}, "has been added"),
        ("Write `send_receipt`", "Stuff", {"a": "def send_receipt():\n    1\n"}, "now defines"),
        ("Remove `claim_job`", "Stuff", {"queue": "x = 1\n"}, "no longer in the code"),
        ("实现模型评估", "完成了模型评估的脚本", {"a": ""}, "模型评估"),
    ],
)
def test_a_task_that_the_code_shows_to_be_done_is_doubted(shop, task, message, files, words):
    done = shop.save("task", task)
    live = shop.save("task", "Add a password reset to the login")
    shop.commit()
    change(shop, message, **files)

    assert list(doubts(shop)) == [done] and words in doubts(shop)[done][1]
    assert done not in part(shop.brief(), "Open tasks") and live in part(shop.brief(), "Open tasks")
    shop.run("doctor", "--since", "HEAD~", "--strict")  # A guess fails nothing.


def test_a_commit_from_before_a_task_does_not_finish_it(shop):
    change(shop, "Rate limit logins", a="")
    shop.save("task", "Add rate limiting to the login")
    shop.commit("Rate limit logins: note it")
    change(shop, "WIP: rate limit logins", a="x")

    assert doubts(shop) == {}


def test_a_task_that_another_note_calls_done_is_doubted(shop):
    task = shop.save("task", "Export invoices as PDF")
    report = shop.save("change", "Added the export of invoices as PDF")

    assert report in doubts(shop)[task][1]


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize(
    ("heading", "doubted", "evidence"),
    [
        ("Completed", "## Next Steps\n\n- Export invoices", "Export invoices"),
        ("Decisions", "## Decisions\n\n- Use Redis", "Do not use Redis"),
    ],
)
def test_the_evidence_does_not_depend_on_the_order_in_which_files_were_read(
    project, count, heading, doubted, evidence
):
    project.put("a.md", f"{doubted}\n")
    for year, name in ((2025, "c.md"), (2024, "b.md")):
        lines = [f"- [{year}-01-01 10:{minute:02}] {evidence}\n" for minute in range(count)]
        project.put(name, f"## {heading}\n\n{''.join(lines)}")
        ((doubted_id, (_, said)),) = doubts(project).items()
    latest = entries(project.text("c.md"), "c.md")[-1]
    assert latest.id in said

    project.update(doubted_id, confirm=True)
    project.restart()
    assert doubts(project) == {}


@pytest.mark.parametrize("report", ["Began {}", "{} (partial)"])
def test_a_note_on_part_of_a_task_does_not_finish_it(shop, report):
    shop.save("task", "Export monthly invoices as PDF")
    shop.save("change", report.format("export of monthly invoices as PDF"))

    assert doubts(shop) == {}


def test_a_focus_is_left_behind_only_by_commits_on_other_things(shop):
    focus = shop.save("focus", "The shopping cart")
    old = shop.save("task", "Testing")
    shop.commit()
    move_on(shop, 6, "Tune the cart")
    assert doubts(shop) == {}

    move_on(shop, 8)
    assert list(doubts(shop)) == [focus] and old in part(shop.brief(), "Open tasks")
    shop.update(focus, confirm=True)
    shop.commit()
    move_on(shop, 2)
    assert doubts(shop) == {}
    move_on(shop, 4)
    assert doubts(shop)[focus][0] == "focus_behind"


def test_superseding_a_decision_names_and_doubts_what_rests_on_it(project):
    old = project.save("decision", "Jobs go through Redis")
    task = project.save("task", "Tune the pool", links=[f"depends_on:{old}"])
    project.save("task", "Old work", status="done", links=[f"depends_on:{old}"])

    reply = project.ok("save_memory", kind="decision", content="Jobs go in a table", supersedes=old)

    assert reply["to_check"] == [task] and task in reply["warnings"][0]
    assert list(doubts(project)) == [task] and reply["id"] in doubts(project)[task][1]


@pytest.mark.parametrize(
    ("earlier", "later", "disagree"),
    [
        ("Use SQLite for the cache", "Use Redis for the cache, because it is shared", True),
        ("The cache uses SQLite.", "We will use Redis for caching", True),
        ("Store sessions in Redis", "Use Postgres for sessions", True),
        ("Indent with tabs", "Indent with four spaces", True),
        ("The timeout is 30 seconds", "The timeout is 60 seconds", True),
        ("Always commit the lock file", "Never commit the lock file", True),
        ("Use Redis for the queue", "Don't use Redis", True),
        ("Use npm", "Use pnpm instead of npm", True),
        ("Use Redis for the cache", "Use Redis for the queue", False),
        ("Use SQLite for the cache", "Use Postgres for the orders", False),
        ("Use pytest for tests", "Also use Hypothesis for tests", False),
        ("Use Redis for the cache", "Use Redis 7 for the cache", False),
        ("Use Redis for the cache", "Never use Redis for the queue", False),
        ("The API is stateless", "The API is versioned", False),
        ("Never use eval", "Never use exec", False),
        ("Use SQLite for the cache", "Replace SQLite with Redis", True),
        ("Use SQLite for the cache", "Move the cache from SQLite to Redis", True),
        ("Redis is used for the cache", "Let's use Valkey for the cache", True),
        ("Database: MySQL", "Database: Postgres", True),
        ("Use Node 18", "Use Node 20", True),
        ("Use Jest", "Drop Jest", True),
        ("Host on Vercel", "Use Netlify for hosting", True),
        ("Use HTTPS for security", "Use bcrypt for security", False),
        ("Use TypeScript for the frontend", "Use React for the frontend", False),
        ("Use pytest for tests", "Use fixtures in tests", False),
        ("Test with pytest", "Test on Windows", False),
        ("Use Node 20", "Use Python 3.12", False),
    ],
)
def test_a_later_decision_that_disagrees_is_named_at_once(project, earlier, later, disagree):
    old = project.save("decision", earlier)
    reply = project.ok("save_memory", kind="decision", content=later)

    assert reply.get("contradicts", []) == [old] * disagree
    assert list(doubts(project)) == [old] * disagree


def test_pins_and_rules_stay_where_they_are_and_are_marked(shop):
    rule = shop.save("convention", "Only `src/queue.py` may lock")
    pin = shop.save("note", "Read `src/queue.py` first", pinned=True)
    shop.commit()
    rename_file(shop)

    brief = shop.brief()
    assert rule in part(brief, "To check") and pin in part(brief, "To check")
    assert "(to check) Only" in part(brief, "Conventions") and "(to check)" in part(brief, "Pinned")
    assert list(doubts(shop)) == [pin, rule]


def test_a_confirmation_travels_in_git_and_holds_until_new_evidence(shop, tmp_path):
    shop.put("decisionLog.md", "## Decisions\n\n- `src/queue.py` is run by `make deploy`\n")
    shop.commit()
    git(shop.root, "checkout", "-qb", "topic")
    rename_file(shop)
    shop.commit()
    (entry,) = doubts(shop)
    shop.update(entry, confirm=True)
    shop.commit()
    git(shop.root, "checkout", "-q", "main")
    git(shop.root, "merge", "--squash", "topic")
    shop.commit()

    git(tmp_path, "clone", "-q", "--single-branch", "--no-local", str(shop.root), "clone")
    clone = Project(tmp_path / "clone")
    assert doubts(clone) == {} and b"Advice: 0" in clone.run("doctor", "--strict").stdout
    git(clone.root, "rm", "-q", "Makefile")
    assert doubts(clone)[entry][0] == "missing_command"


def test_confirmations_on_two_branches_merge(shop):
    entries = [shop.save("decision", "Keep it"), shop.save("spec", "Keep it too")]
    shop.run("setup", "git")
    shop.commit()
    for branch in ("one", "two"):
        git(shop.root, "checkout", "-qb", branch, "main")
        change(shop, branch, **{branch: ""})
        shop.update(entries, confirm=True)
        shop.commit()

    git(shop.root, "merge", "--no-edit", "one")
    shop.run("doctor")


def test_since_the_notes_says_what_was_committed_after_them(shop):
    shop.save("decision", "Keep it")
    shop.commit()
    assert "Since the notes" not in shop.brief()

    move_on(shop, 7)
    change(shop, "## Use ghp_" + "a1B" * 12, a="")
    since = part(shop.brief(), "Since the notes")
    assert "8 commits" in since and "src (8)" in since and "Tune the mailer 6" in since
    assert "mailer 1" not in since and "a1B" not in since

    shop.save("decision", "Keep that too")
    shop.commit()
    assert "Since the notes" not in shop.brief()


def test_a_repeated_brief_runs_no_git_even_in_a_new_process(shop, monkeypatch):
    shop.save("decision", "Call `claim_job` in `src/queue.py`")
    shop.save("task", "Create `src/cart.py`")
    shop.commit()
    rename_file(shop)
    shop.commit()
    first = shop.brief()
    shop.restart()
    monkeypatch.setattr(run_git, "_start", None)

    assert shop.brief() == first and "To check" in first


@pytest.mark.parametrize("trouble", ["shallow", "no git", "git is slow"])
def test_less_history_gives_less_evidence_and_no_error(shop, tmp_path, monkeypatch, trouble):
    shop.save("decision", "Jobs live in `src/queue.py`")
    shop.commit()
    rename_file(shop)
    shop.commit()
    if trouble == "shallow":
        git(tmp_path, "clone", "-q", "--depth=1", shop.root.as_uri(), "clone")
        shop = Project(tmp_path / "clone")
    elif trouble == "no git":
        monkeypatch.setenv("PATH", "")
    else:
        monkeypatch.setattr(evidence_project, "HASTY_SECONDS", 0)
        monkeypatch.setattr(evidence_project, "_LEAST_SECONDS", 0)

    assert "Jobs live" in part(shop.brief(), "Decisions in force")
    if trouble == "git is slow":
        assert doubts(shop) and "Jobs live" in part(shop.brief(), "To check")


def test_since_needs_a_commit_and_never_takes_it_for_an_option(shop):
    shop.save("note", "Here")
    for reference in ("nowhere", "--output=x"):
        assert b"no commit" in shop.run("doctor", f"--since={reference}", code=1).stderr


def test_a_project_in_a_sub_folder_is_compared_with_its_own_code(project):
    app = Project(project.root / "app")
    put(app.root / "src/queue.py", QUEUE)
    app.put("decisionLog.md", "## Decisions\n\n- Call `claim_job` in `src/queue.py`\n")
    project.commit()
    put(project.root / "other/queue.py", QUEUE)
    project.commit("Elsewhere")
    git(app.root, "rm", "-qr", "src")
    put(app.root / "main.py", "")
    project.commit("Drop it")

    assert "1 commit " in part(app.brief(), "Since the notes")
    ((_, evidence),) = doubts(app).values()
    assert "src/queue.py no longer exists" in evidence and "claim_job" in evidence


@pytest.mark.anyio
async def test_the_prompts_carry_the_queue_with_only_the_everyday_tools(shop):
    doubted = shop.save("decision", "Jobs live in `src/queue.py`")
    old = shop.save("task", "Translate the shop")
    shop.commit()
    rename_file(shop)
    shop.commit()

    async with connect(shop.root, "--tools", "everyday") as client:
        review, update = [
            (await client.get_prompt(name)).messages[0].content.text
            for name in ("review_memory_bank", "update_memory_bank")
        ]

    assert doubted in part(review, "In doubt") and "src/jobs.py" in review
    assert old in part(review, "Open, and older") and "maintain_memory" not in review
    assert doubted in update and old not in update
