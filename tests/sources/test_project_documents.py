"""What is read of a project's own files, for whom, and how it stands beside the notes."""

import pytest
from support import Project, add_settings, git, posix_only, put, tree

from memory_bank.cli.clients.supported import CLIENTS
from memory_bank.sources.documents.project import reading
from memory_bank.storage import user

README = "# Kettle\n\nKettle is a till for zebra keepers.\n"
RECORD = "# Feed\n\n## Decision\n\nEach zebra gets hay.\n"
MANIFEST = '{"description": "A zebra till", "scripts": {"test": "jest"}}'


def files_found(project, query="zebra", **arguments):
    return sorted(hit["file"] for hit in project.search(query, limit=100, **arguments))


def stock(folder):
    put(folder / "README.md", README)
    put(folder / "AGENTS.md", "Never ride a zebra.")
    put(folder / "docs/adr/0001-feed.md", RECORD)
    put(folder / "package.json", MANIFEST)


def test_a_new_worktree_needs_no_step_and_nothing_is_written(project, tmp_path):
    stock(project.root)
    project.commit()
    git(project.root, "worktree", "add", "-q", str(tmp_path / "other"))
    other = Project((tmp_path / "other").resolve())
    before = tree(other.root)

    assert files_found(other) == ["AGENTS.md", "README.md", "docs/adr/0001-feed.md"]
    assert files_found(other, kind="decision") == ["docs/adr/0001-feed.md"]
    assert files_found(other, collection="none") == other.search() == []
    brief = other.brief(task="Ride a zebra")
    assert "zebra keepers" in brief and "gets hay" in brief and "Never ride" not in brief
    assert tree(other.root) == before
    assert not user.settings_file().exists()


def test_every_clients_rules_are_searched_but_not_those_that_setup_wrote(project, installed):
    names = {name for client in CLIENTS.values() for name in client.rules.shared_files}
    names |= {f"{name}.mine.md" for client in CLIENTS.values() for name in client.rules.own_files}
    names.remove(".clinerules")  # It is a folder here.
    for name in names:
        put(project.root / name, "Never ride a zebra.\n")
    for client in ("codex", "cursor"):
        project.run("setup", client)
    with (project.root / "AGENTS.md").open("a", encoding="utf-8") as file:
        file.write("\n## Later\n\nNor an okapi.\n")

    assert files_found(project) == sorted(names)
    assert project.found("UMB") == project.found("alwaysApply") == []
    (hit,) = project.search("okapi")
    lines = (project.root / "AGENTS.md").read_text(encoding="utf-8").split("\n")
    assert lines[hit["line"] - 1] == "## Later"


@pytest.mark.parametrize("is_one_process", [True, False])
def test_an_edit_a_new_file_and_a_removal_show_at_once(project, is_one_process):
    def after_change(query):
        if not is_one_process:
            project.restart()
        return files_found(project, query)

    stock(project.root)
    assert len(after_change("zebra")) == len(after_change("zebra")) == 3
    put(project.root / "README.md", README.replace("zebra", "okapi"))
    assert after_change("okapi") == ["README.md"]
    put(project.root / "docs/adr/0002-more.md", RECORD.replace("zebra", "okapi"))
    (project.root / "AGENTS.md").unlink()
    put(project.root / "package.json", MANIFEST.replace('"test"', '"lint"'))

    assert after_change("zebra") == ["docs/adr/0001-feed.md"]
    assert after_change("okapy") == ["README.md", "docs/adr/0002-more.md"]
    assert "okapi keepers" in project.brief() and "npm test" not in project.brief()
    cached = b"".join(data or b"" for data in tree(user.cache_folder()).values())
    assert b"Never ride" not in cached


def test_a_second_process_reads_no_file_again_and_survives_a_damaged_cache(project, monkeypatch):
    stock(project.root)
    hits = project.search("zebra")
    project.restart()
    with monkeypatch.context() as patch:
        patch.delattr(reading, "read")
        assert project.search("zebra") == hits

    for path in user.cache_folder().rglob("*.sqlite"):
        path.write_bytes(b"damaged" * 1000)
    project.restart()

    assert project.search("zebra") == hits


@posix_only
def test_nothing_outside_the_project_is_read(project, tmp_path):
    outside = tmp_path / "outside"
    stock(outside)
    for name in ("README.md", "AGENTS.md", "docs", "package.json"):
        (project.root / name).symlink_to(outside / name)
    (project.root / "adr").mkdir()
    (project.root / "adr/0001-a.md").symlink_to(outside / "docs/adr/0001-feed.md")
    put(project.root / ".env", "zebra password")
    (project.root / "CLAUDE.md").symlink_to(".env")
    put(project.root / ".adr-dir", "../outside/docs/adr")
    put(project.root / ".log4brains.yml", f"adrFolder: {outside}/docs/adr\nadrFolder: docs/adr")
    stock(project.root / "doc")
    git(project.root / "doc", "init", "-q")

    assert files_found(project) == []
    assert "zebra" not in project.brief() and "npm" not in project.brief()


@posix_only
def test_a_link_within_the_project_stands_for_its_target_once(project):
    put(project.root / "packages/till/about.md", README)
    (project.root / "README.md").symlink_to("packages/till/about.md")
    put(project.root / "AGENTS.md", "Never ride a zebra.")
    (project.root / "CLAUDE.md").symlink_to("AGENTS.md")

    assert files_found(project) == ["AGENTS.md", "packages/till/about.md"]
    assert "(packages/till/about.md) Kettle is a till" in project.brief()


def test_a_bank_reads_its_own_project_and_the_global_bank_none(project, tmp_path):
    stock(project.root)
    put(project.root / "apps/web/memory-bank/notes.md", "- A note")
    put(project.root / "apps/web/README.md", "The shop window of the zebra till.")
    project.save("preference", "Be brief", workspace="global")
    stock(user.data_folder())
    stock(tmp_path / "loose")
    put(tmp_path / "loose/notes/a.md", "- A note")

    assert files_found(Project(project.root / "apps/web")) == ["README.md"]
    assert b"zebra keepers" in project.run("context", "--bank", "docs/notes").stdout
    assert "zebra" not in project.brief(workspace="global")
    assert files_found(project, workspace="global") == []
    assert b"zebra" not in project.run("context", "--bank", tmp_path / "loose/notes").stdout
    # With no git, the folder that has the bank is the project.
    assert len(files_found(Project((tmp_path / "loose").resolve()))) == 3


def test_records_inside_the_bank_are_found_once_as_notes(project):
    put(project.root / "docs/adr/0001-feed.md", RECORD)

    found = project.run("search", "zebra", "--bank", "docs").stdout

    assert found.count(b"gets hay") == 1 and b"project \xc2\xb7" not in found


def test_a_file_that_is_in_a_collection_too_is_found_once_and_a_restriction_holds(project):
    stock(project.root)
    project.run("collection", "add", "docs", "docs")
    assert files_found(project) == ["AGENTS.md", "README.md", "docs/adr/0001-feed.md"]
    assert files_found(project, collection="docs") == ["adr/0001-feed.md"]

    project.run("collection", "add", "docs", "docs", "--restricted")
    assert files_found(project) == ["AGENTS.md", "README.md"]
    assert "gets hay" not in project.brief()

    (project.root / "docs").rename(project.root / "doc")
    reply = project.ok("search_memory", query="zebra")
    assert reply["results"] == [] and "which has moved or gone" in reply["warnings"][0]

    add_settings("\n[[collections]]\nrestrictde = true\n")
    assert files_found(project) == []


def test_what_git_ignores_is_searched_here_and_never_served(project, site):
    stock(project.root)
    project.save("note", "A note")
    put(project.root / ".gitignore", "AGENTS.md\n0002-*\npackage.json\n")
    put(project.root / "CLAUDE.local.md", "My zebra is called Quagga.")
    put(project.root / "docs/adr/0002-mine.md", RECORD.replace("hay", "quagga"))
    served = site()

    def served_files(query):
        return sorted(
            hit["file"] for hit in served.call("search_memory", query=query).json()["results"]
        )

    private = project.search("quagga")
    assert len(private) == 2
    assert served_files("zebra") == ["README.md", "docs/adr/0001-feed.md"]
    assert "quagga" not in served.call("search_memory", query="quaga").text
    brief = served.call("get_context", task="quagga").text
    assert "gets hay" in brief and "quagga" not in brief and "npm" not in brief
    for hit in private:
        for name in (hit["id"], hit["file"]):
            assert served.call("get_memory", id=name).json()["error"] == "not_found"

    put(project.root / ".gitignore", "docs/\n")
    assert served_files("zebra") == ["AGENTS.md", "README.md"]


def test_secrets_are_masked_in_the_brief(project):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    put(project.root / "README.md", f"Kettle is a till that signs in with {token} always.")
    text = f"# Use {token}\n\n## Decision\n\n{'So. ' * 70}Keep {token} here."
    put(project.root / "docs/adr/0001-key.md", text)

    for brief in (project.brief(), project.brief(task="keep here")):
        assert "ghp_" not in brief and "a1B2" not in brief
        assert brief.count("[secret removed]") >= 2


def test_a_long_readme_and_many_records_do_not_crowd_out_the_notes(project):
    chapters = (f"## Deploy {n}\n\nDeploy the till. Deploy it to host {n}.\n\n" for n in range(40))
    put(project.root / "README.md", "".join(chapters))
    for number in range(40):
        put(project.root / f"adr/{number}.md", f"# Deploy {number}\n\nDeploy, and deploy again.")
    for day in ("Monday", "Tuesday", "Friday"):
        project.save("note", f"The shop is busy. On {day} nobody should deploy before the evening")

    hits = project.search("deploy")
    paged = [hit for offset in (0, 5) for hit in project.search("deploy", limit=5, offset=offset)]

    assert [hit["kind"] for hit in hits].count("note") == 3
    assert {hit["kind"] for hit in hits} == {"note", "decision", "document"}
    assert [hit["id"] for hit in paged] == [hit["id"] for hit in hits]


def test_a_file_that_is_too_large_is_named_and_the_rest_is_read(project):
    stock(project.root)
    put(project.root / "AGENTS.md", "zebra " * 200_000)

    reply = project.ok("search_memory", query="zebra")

    assert len(reply["results"]) == 2
    assert "AGENTS.md is over the limit of 1 MB" in reply["warnings"][0]
