"""Registering, scanning and searching folders of documents, and keeping restricted ones apart."""

import json
import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest
from support import PATIENCE, Project, add_settings, git, posix_only, tree
from support.samples import pdf, word

from memory_bank import limits
from memory_bank.search import by_meaning, recall
from memory_bank.sources.documents import library, reader
from memory_bank.storage import blob_cache, collections, registry, user

SEARCH, MAINTAIN = "search_memory", "maintain_memory"
SALARY = "The salary of the quokka keeper is confidential"


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(library, "_WAIT_SECONDS", PATIENCE)
    monkeypatch.setattr(by_meaning, "_WAIT_SECONDS", PATIENCE)


def put(project, name, content):
    return project.put(f"../{name}", content).resolve()


def scan(project, collection=None, **arguments):
    return project.ok(MAINTAIN, action="scan", collection=collection, **arguments)


def counts(reply):
    return [
        tuple(collection[key] for key in ("read", "unchanged", "removed", "skipped"))
        for collection in reply["collections"]
    ]


@pytest.fixture
def docs(project):
    project.put("notes.md", "- [ ] Feed the zebra\n")
    put(
        project,
        "docs/guide.md",
        "# Guide\n\nWelcome.\n\n## Zoo\n\nThe zebra eats grass.\n\n## Farm\n\nCows.\n",
    )
    put(project, "docs/deep/manual.PDF", pdf("Contents", "Wash the okapi weekly"))
    put(project, "docs/plan.docx", word((1, "Budget"), "The giraffe needs a taller roof."))
    scan(project, "docs", path="docs")
    return project


@pytest.fixture
def hr(docs):
    put(docs, "docs/hr/payroll.md", SALARY)
    # Read once as part of docs, before anybody thought of restricting it.
    assert docs.found("quokka") == [SALARY] and docs.ok(SEARCH, query="quokak")["corrected"]
    scan(docs, "hr", path="docs/hr", restricted=True)
    return docs


def test_hits_give_the_file_and_the_page_or_heading(docs):
    places = [docs.search(query, collection="docs")[0] for query in ("zebra", "okapi", "giraffe")]

    assert [
        (hit["collection"], hit["file"], hit["section"], hit.get("page"), hit["kind"])
        for hit in places
    ] == [
        ("docs", "guide.md", "Guide > Zoo", None, "document"),
        ("docs", "deep/manual.PDF", "", 2, "document"),
        ("docs", "plan.docx", "Budget", None, "document"),
    ]
    assert places[0]["line"] == 5


@pytest.mark.parametrize(
    ("arguments", "files"),
    [
        ({"query": "zebra"}, ["guide.md", "notes.md"]),
        ({"query": "zebra", "workspace": "all"}, ["guide.md", "notes.md"]),
        ({"query": "zebra", "collection": "all"}, ["guide.md"]),
        ({"query": "zebra", "collection": "none"}, ["notes.md"]),
        ({"query": "zebra", "kind": "task"}, ["notes.md"]),
        ({"query": "zebra", "file_name": "notes"}, ["notes.md"]),
        ({"query": "zebra okapi", "collection": "docs", "file_name": "deep"}, ["deep/manual.PDF"]),
        ({"query": "eats grass", "mode": "exact"}, ["guide.md"]),
        ({"query": "budgte", "mode": "title"}, ["plan.docx"]),
        ({}, ["notes.md"]),
        ({"collection": "docs"}, ["deep/manual.PDF", "guide.md", "plan.docx"]),
    ],
)
def test_what_a_search_covers(docs, arguments, files):
    assert sorted(hit["file"] for hit in docs.search(**arguments)) == files


def test_a_passage_comes_whole_with_its_neighbours_and_cannot_be_changed(docs):
    hit = docs.search("grass")[0]

    passage = docs.get(hit["id"])

    assert (
        passage["content"] == "Zoo\n\nThe zebra eats grass."
        and "Cows" in docs.get(passage["next"])["content"]
    )
    assert (
        docs.ok("get_memory", id="guide.md", collection="docs")["entry"]["id"]
        == passage["previous"]
    )
    assert "cannot be changed" in docs.refuses(
        "not_found", "update_memory", id=hit["id"], content="x"
    )
    assert "cannot be changed" in docs.refuses("not_found", "delete_memory", id=hit["id"])
    docs.fails("not_found", "get_memory", id="../memory-bank/notes.md", collection="docs")
    assert '"docs"' in docs.fails("not_found", SEARCH, query="x", collection="dcos")["message"]


def test_a_scan_reads_only_what_changed_even_after_a_restart(docs):
    before = tree(docs.root)
    docs.restart()
    assert counts(scan(docs)) == [(0, 3, 0, 0)] and tree(docs.root) == before

    put(docs, "docs/guide.md", "The zebra eats hay.")
    (docs.root / "docs/plan.docx").unlink()
    os.utime(docs.root / "docs/deep/manual.PDF", (1, 1))
    docs.restart()

    assert counts(scan(docs)) == [(1, 1, 1, 0)]
    assert docs.found("giraffe grass") == []
    assert not any(b"giraffe" in (data or b"") for data in tree(user.cache_folder()).values())


def test_a_search_is_never_stale_with_no_scan(docs):
    for animal in ("llama", "camel"):
        put(docs, "docs/guide.md", f"The {animal}")
        assert docs.found("llama camel grass") == [f"The {animal}"]

    shutil.rmtree(docs.root / "docs")
    reply = docs.ok(SEARCH, query="camel")
    assert reply["results"] == [] and "is gone" in reply["warnings"][0]


def test_a_search_that_cannot_wait_says_what_it_lacks(docs, monkeypatch):
    monkeypatch.setattr(library, "_WAIT_SECONDS", 0)
    monkeypatch.setattr(
        "memory_bank.sources.documents.collection.Collection.start_reading", lambda self: None
    )
    put(docs, "docs/guide.md", "The llama")

    reply = docs.ok(SEARCH, query="grass llama")

    assert reply["results"] == [] and "1 documents of docs are not read yet" in reply["warnings"][0]


@pytest.mark.parametrize("damage", [b"", b"12\n{}", None])
def test_a_damaged_or_deleted_cache_is_made_again(docs, damage):
    (path,) = user.cache_folder().rglob("documents.sqlite")
    path.unlink() if damage is None else path.write_bytes(damage)
    docs.restart()

    assert docs.found("okapi") == ["Wash the okapi weekly"]


def test_the_text_that_release_1_cached_is_erased(docs):
    (cache,) = user.cache_folder().rglob("documents.sqlite")
    (old := cache.with_name("0123456789abcdefghjk.read")).write_text(SALARY)
    docs.restart()

    assert docs.found("okapi") and not old.exists()


def test_a_removed_documents_text_is_erased_once_the_cache_is_free(docs, monkeypatch):
    monkeypatch.setattr(blob_cache, "_BUSY_SECONDS", 0)
    (cache,) = user.cache_folder().rglob("documents.sqlite")
    (docs.root / "docs/plan.docx").unlink()
    with closing(sqlite3.connect(cache)) as other_server:
        other_server.execute("BEGIN EXCLUSIVE")
        assert docs.found("giraffe") == []
    assert b"giraffe" in cache.read_bytes()

    assert docs.found("giraffe") == [] and b"giraffe" not in cache.read_bytes()


def test_bad_documents_are_named_and_the_rest_go_on(project):
    for name, data in {
        "a.pdf": pdf("x", password="x"),
        "b.pdf": pdf(""),
        "c.docx": b"PK",
        "z.txt": b"zebra",
    }.items():
        put(project, f"docs/{name}", data)
    os.truncate(put(project, "docs/d.txt", ""), limits.DOCUMENT + 1)

    reply = scan(project, "docs", path="docs")

    causes = {"a.pdf": "encrypted", "b.pdf": "scanned", "c.docx": "damaged", "d.txt": "25 MB"}
    assert [
        (finding["file"], causes[finding["file"]] in finding["message"])
        for finding in reply["findings"]
    ] == [(name, True) for name in causes]
    assert (
        all(finding["remedy"] for finding in reply["findings"])
        and scan(project)["findings"] == reply["findings"]
    )
    found = project.ok(SEARCH, query="zebra")
    assert len(found["results"]) == 1 and "4 skipped" in found["warnings"][0]
    pages = project.pages(MAINTAIN, action="scan", max_reply=700)
    assert [finding for page in pages for finding in page["findings"]] == reply["findings"] and len(
        pages
    ) > 1


def test_without_the_extra_a_pdf_waits_for_it(project, monkeypatch):
    put(project, "docs/a.pdf", pdf("zebra"))
    with monkeypatch.context() as patch:
        patch.setitem(reader._PACKAGES, "pdf", "not_installed")
        assert "[documents]" in scan(project, "docs", path="docs")["findings"][0]["remedy"]

    assert project.found("zebra") == ["zebra"]


@pytest.mark.parametrize("limit", ["COLLECTION_FILES", "COLLECTION_PASSAGES"])
def test_a_collection_over_a_limit_says_so(project, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    for name in "ab":
        put(project, f"docs/{name}.txt", name)
    assert scan(project, "docs", path="docs")["findings"] == []

    put(project, "docs/c.txt", "c")
    reply = scan(project)

    assert (
        reply["collections"][0]["documents"] == 2
        and reply["findings"][0]["remedy"] == "Add smaller folders."
    )


def test_notes_packages_settings_and_hidden_files_are_no_documents(project, monkeypatch):
    project.put("notes.md", "zebra")
    for name in (
        "README.md",
        ".hidden/a.md",
        "node_modules/a.md",
        "secrets.yaml",
        "a.py",
        "~$a.docx",
        "b.txt",
    ):
        put(project, name, "zebra")
    put(project, "json.py", "raise SystemExit('imported from the project')")
    monkeypatch.chdir(project.root)

    scan(project, "repo", path=".")
    assert sorted(hit["file"] for hit in project.search("zebra")) == [
        "README.md",
        "b.txt",
        "notes.md",
    ]

    scan(project, "repo", extensions=".TXT, *.yaml")
    assert sorted(hit["file"] for hit in project.search("zebra")) == [
        "README.md",  # Every project's is searched.
        "b.txt",
        "notes.md",
        "secrets.yaml",
    ]


@posix_only
def test_links_are_not_followed(docs, tmp_path):
    outside = put(docs, "../outside/a.md", "wombat")
    (docs.root / "docs/file.md").symlink_to(outside)
    (docs.root / "docs/folder").symlink_to(outside.parent)
    (docs.root / "docs/loop").symlink_to(docs.root / "docs")
    os.mkfifo(docs.root / "docs/pipe.md")

    assert [finding["file"] for finding in scan(docs)["findings"]] == ["file.md", "folder"]
    docs.fails("outside_bank", MAINTAIN, action="scan", collection="b", path="docs/folder")

    shutil.rmtree(docs.root / "docs")
    (docs.root / "docs").symlink_to(outside.parent)
    assert docs.found("wombat") == [] and "link" in scan(docs)["findings"][0]["message"]


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        *(
            ("outside_bank", {"collection": "b", "path": path})
            for path in ("..", "/", ".git", "docs/../../x")
        ),
        ("outside_bank", {"collection": "b", "path": ".", "workspace": "global"}),
        ("not_found", {"collection": "b", "path": "docs/guide.md"}),
        ("not_found", {"collection": "b"}),
        ("conflict", {"collection": "docs", "path": "docs/deep"}),
        ("conflict", {"collection": "b", "path": "docs/hr"}),
        ("conflict", {"collection": "hr", "path": "docs/deep"}),
        ("invalid_argument", {"path": "docs"}),
        pytest.param("invalid_argument", {"collection": "b", "path": "a\0"}, marks=posix_only),
        ("invalid_argument", {"collection": "All", "path": "docs"}),
        ("invalid_argument", {"collection": "../b", "path": "docs"}),
        ("invalid_argument", {"collection": "b", "path": "docs", "extensions": ["exe"]}),
        ("invalid_argument", {"collection": "b", "path": "memory-bank", "restricted": True}),
        ("invalid_argument", {"collection": "b", "path": "docs", "action": "check"}),
    ],
)
def test_what_a_tool_may_not_register(project, code, arguments):
    # With no document to read, these scans start no reader process.
    project.put("notes.md", "- [ ] Feed the zebra\n")
    for folder in ("deep", "hr"):
        (project.root / "docs" / folder).mkdir(parents=True)
    scan(project, "docs", path="docs")
    scan(project, "hr", path="docs/hr", restricted=True)
    put(project, "docs/guide.md", "Welcome.")
    before = collections.load()

    project.fails(code, MAINTAIN, **{"action": "scan"} | arguments)

    assert collections.load() == before


def test_outside_git_only_the_command_registers(tmp_path):
    project = Project(tmp_path.resolve())
    put(project, "docs/a.md", "zebra")
    project.fails("outside_bank", MAINTAIN, action="scan", collection="docs", path="docs")

    project.run("collection", "add", "docs", "docs")

    assert project.found("zebra") == ["zebra"]


def leaks(project):
    """Everything that does not name the collection."""
    replies = [
        project.raw(SEARCH, query=query, mode=mode, **where)
        for query in ("quokka salary", "quokak", "payroll", "what is the wage of the animal carer?")
        for mode in recall.MODES
        for where in ({}, {"collection": "all"}, {"collection": "docs"}, {"workspace": "all"})
    ]
    replies += [project.raw(SEARCH, collection=name) for name in ("docs", "all")]
    replies += [project.raw(MAINTAIN, action=action) for action in ("check", "scan")]
    replies += [
        project.status(detail=True),
        project.brief(task="the wage of the keepers"),
        project.raw("get_memory", id="quokak"),
    ]
    said = json.dumps(replies).lower()
    return [word for word in ("quokka", "confidential", "payroll") if word in said]


def test_a_restricted_collection_is_reached_only_by_name(hr, model):
    put(hr, "docs/hr/payroll.pdf", "damaged")
    (hit,) = hr.search("wage", collection="hr")

    assert leaks(hr) == []
    hr.fails("not_found", "get_memory", id=hit["id"])
    for name in ("all", "docs"):
        hr.fails("not_found", "get_memory", id=hit["id"], collection=name)
    hr.fails("not_found", "get_memory", id="hr/payroll.md", collection="docs")
    assert hr.ok("get_memory", id=hit["id"], collection="hr")["entry"]["content"] == SALARY
    assert [
        name.as_posix() for name, data in tree(hr.root).items() if b"quokka" in (data or b"")
    ] == ["docs/hr/payroll.md"]
    assert sum(b"quokka" in (data or b"") for data in tree(user.cache_folder()).values()) == 1


def test_only_the_command_lifts_a_restriction(hr):
    scan(hr, "hr", path="docs/hr", restricted=False)
    hr.run("collection", "add", "hr", "docs/hr", "-e", "md")
    assert leaks(hr) == []

    hr.run("collection", "add", "hr", "docs/hr", "--no-restricted")

    assert leaks(hr) == ["quokka", "confidential", "payroll"]


def test_a_restriction_holds_for_collections_that_were_there_first_and_in_other_projects(
    docs, tmp_path
):
    other = Project(tmp_path.resolve() / "other")
    other.put("a.md", "")
    git(other.root, "init", "-q")
    other.run("collection", "add", "deep", str(docs.root / "docs/deep"))
    assert other.found("okapi") and other.found("giraffe") == []

    scan(docs, "docs", restricted=True)

    assert other.found("okapi") == docs.found("okapi") == []
    assert docs.found("okapi", collection="docs")


def test_a_restriction_holds_in_other_worktrees(hr):
    hr.commit()
    git(hr.root, "worktree", "add", "-q", "wt")
    scan(hr, "repo", path=".")
    other = Project(hr.root / "wt")
    scan(other, "docs", path="docs")

    assert hr.found("quokka") == other.found("quokka") == [] and other.found("okapi")


def test_a_renamed_restricted_folder_closes_the_collection_round_it(hr):
    (hr.root / "docs/hr").rename(hr.root / "docs/staff")

    assert leaks(hr) == [] and "moved or gone" in hr.ok(SEARCH, query="okapi")["warnings"][0]


def test_a_search_of_all_workspaces_and_any_bank_know_no_restricted_collection(hr):
    hr.fails("not_found", SEARCH, query="quokka", collection="hr", workspace="all")

    hr.save("note", "x", workspace="global")
    (folder := registry.global_bank() / "private").mkdir()
    assert (
        b"is in a bank"
        in hr.run("collection", "add", "p", str(folder), "--restricted", code=1).stderr
    )


def test_a_large_new_collection_leaves_the_notes_their_meaning(docs, model):
    docs.save("note", "Users sign in with a one-time code")
    docs.search("warm")
    put(docs, "docs/long.md", "".join(f"# Part {n}\n{'word ' * 200}\n" for n in range(900)))

    reply = docs.ok(SEARCH, query="how does authentication work?")

    assert (
        "one-time" in reply["results"][0]["content"] and "not embedded yet" in reply["warnings"][0]
    )
    docs.workspaces.library.every(docs.workspaces.bank().location)[0].close()


def test_a_restriction_that_cannot_be_read_closes_every_collection(hr):
    user.settings_file().write_text(
        user.settings_file().read_text().replace("restricted = true", 'restricted = "yes"')
    )

    reply = hr.ok(SEARCH, query="zebra quokka")

    assert [hit["file"] for hit in reply["results"]] == ["notes.md"] and "true or false" in reply[
        "warnings"
    ][0]
    hr.fails("invalid_settings", SEARCH, query="zebra", collection="docs")


@posix_only
def test_caches_are_for_the_user_alone(hr, model):
    hr.search("wage", collection="hr")

    modes = {stat.S_IMODE(path.stat().st_mode) for path in user.cache_folder().rglob("*")}

    assert modes == {0o700, 0o600}


def test_documents_are_found_by_meaning(docs, model):
    assert docs.search("how often is the animal bathed?", mode="semantic")[0]["page"] == 2


@pytest.mark.parametrize("path", [".", "thoughts", "thoughts/shared"])
def test_opc_artifacts_are_searched_by_kind_and_outcome(project, path):
    shared = "thoughts/shared"
    header = "---\nsession: auth\ndate: 2026-01-05\nstatus: partial\noutcome: PARTIAL_PLUS\n---\n"
    put(
        project,
        f"{shared}/handoffs/auth/2026-01-05_14-30_tokens.yaml",
        f"{header}goal: Rotate: tokens\n",
    )
    put(
        project,
        f"{shared}/handoffs/auth/2026-01-06_retry.md",
        "---\noutcome: FAILED\n---\n# A\ntokens\n# B\nmore\n",
    )
    put(project, f"{shared}/handoffs/auth/new.yaml", "outcome: UNKNOWN\ngoal: tokens\n")
    put(project, f"{shared}/plans/tokens.md", "# Plan\ntokens")
    put(project, f"{shared}/ledgers/CONTINUITY_CLAUDE-auth.md", "tokens")
    scan(project, "opc", path=path)

    def files(query="tokens", **filters):
        return sorted(
            hit["file"].rpartition("/")[2]
            for hit in project.search(query, collection="opc", **filters)
        )

    assert len(files(kind="handoff")) == 3 and files(kind="handoff") == files(kind="session")
    assert files(kind="plan") == ["tokens.md"] and files(kind="continuity") == [
        "CONTINUITY_CLAUDE-auth.md"
    ]
    assert (
        files(None, status="FAILED") == files(None, since="2026-01-06") == ["2026-01-06_retry.md"]
    )
    (hit,) = project.search("tokens", status="PARTIAL_PLUS")
    assert (hit["outcome"], hit["time"]) == ("partial", "2026-01-05T14:30:00Z")


def test_the_commands(project, tmp_path):
    add_settings("# Mine\n")
    put(project, "../shelf/a.pdf", pdf("zebra"))
    put(project, "../shelf/b.pdf", "damaged")

    added = project.run("collection", "add", "shelf", "../shelf", "--workspace", "global")

    assert b"1 document, 1 passage (2 read" in added.stdout
    assert b"Reading 2/2" in added.stderr and b"b.pdf: It is damaged" in added.stderr
    assert project.run("collection", "list").stdout.startswith(b"shelf\t1\t1\t1\t0\t")
    assert b"a.pdf, page 1" in project.run("search", "zebra", "-c", "shelf").stdout
    assert b"zebra" in project.run("show", "a.pdf", "-c", "shelf").stdout
    assert project.status(detail=True)["collections"][0]["passages"] == 1
    assert b"--workspace global" in project.run("collection", "remove", "shelf", code=1).stderr

    project.run("collection", "remove", "shelf", "--workspace", "global")
    assert project.found("zebra") == [] and not list(user.cache_folder().rglob("documents.sqlite"))
    assert (
        tmp_path / "shelf/a.pdf"
    ).exists() and user.settings_file().read_text().strip() == "# Mine"


def test_a_client_sees_a_scans_progress(project, serve):
    for number in range(5):
        put(project, f"docs/{number}.md", "zebra")
    server = serve()
    arguments = {"action": "scan", "collection": "docs", "path": "docs"}

    server.request(
        "tools/call", {"name": MAINTAIN, "arguments": arguments, "_meta": {"progressToken": "t"}}
    )

    steps = [
        message["params"]
        for message in server.unasked
        if message["method"] == "notifications/progress"
    ]
    assert [step["progress"] for step in steps] == sorted({step["progress"] for step in steps})
    assert (steps[-1]["progress"], steps[-1]["total"]) == (5, 5)
    assert len(server.call(SEARCH, query="zebra")["results"]) == 5
