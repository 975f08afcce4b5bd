"""Search by meaning, with the real model."""

import hashlib
import json
import shutil
import sqlite3
import stat
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import PATIENCE, add_settings, posix_only, put, tree

from memory_bank.search import by_meaning
from memory_bank.search.semantic import models
from memory_bank.search.semantic.encoder import Encoder
from memory_bank.storage import user

SEARCH = "search_memory"
LOGIN = "Users sign in with a one-time code sent by email"
NOTES = (
    LOGIN,
    "Invoices are generated on the first day of each month",
    "The nightly job compresses old log files",
    "Buttons use the brand's dark blue",
)
QUESTION = "how does authentication work?"


@pytest.fixture
def notes(project):
    project.put(
        "notes.md", "".join(f"- [2020-01-0{day}] {text}\n" for day, text in enumerate(NOTES, 1))
    )
    return project


@pytest.fixture
def patient(monkeypatch):
    """So that a slow machine changes no result."""
    monkeypatch.setattr(by_meaning, "_WAIT_SECONDS", PATIENCE)


@pytest.fixture
def embedded(monkeypatch):
    """The texts that the model is given to index."""
    texts, windows = [], Encoder.embed_windows
    monkeypatch.setattr(
        Encoder, "embed_windows", lambda self, text: (texts.append(text), windows(self, text))[1]
    )
    return texts


@pytest.fixture
def stalled(monkeypatch):
    """While this is clear, the background thread is stuck in the model."""
    go, windows = threading.Event(), Encoder.embed_windows
    monkeypatch.setattr(
        Encoder, "embed_windows", lambda self, text: (go.wait(PATIENCE), windows(self, text))[1]
    )
    yield go
    go.set()


pytestmark = pytest.mark.usefixtures("patient")


def vectors_file():
    (found,) = (user.cache_folder() / "vectors").iterdir()
    return found


@pytest.mark.parametrize(
    ("mode", "used"), [(None, "hybrid"), ("hybrid", "hybrid"), ("semantic", "semantic")]
)
def test_an_entry_is_found_by_other_words(notes, model, mode, used):
    before = tree(notes.root)

    reply = notes.ok(SEARCH, query=QUESTION, mode=mode)

    assert [hit["content"] for hit in reply["results"]] == [LOGIN]
    assert reply["mode"] == used and "warnings" not in reply
    assert notes.found(QUESTION, mode="keyword") == []
    assert tree(notes.root) == before


def test_hybrid_keeps_names_filters_and_phrases(notes, model):
    notes.save("error", "zq_flush raised E4411")

    assert notes.found("E4411")[0] == "zq_flush raised E4411"
    assert notes.found("giraffe migration in the savanna") == []
    assert notes.found(QUESTION, kind="error") == []
    assert notes.found('"log files" authentication') == [NOTES[2]]


def test_a_projects_records_are_found_by_words_until_they_are_embedded(notes, model):
    for number in range(30):
        put(notes.root / f"adr/{number}.md", f"# Shelf {number}\n\nIt holds blend{number}.")
    put(notes.root / "adr/30.md", "# Pets\n\nPuppies and kittens are welcome in the office.")

    reply = notes.ok(SEARCH, query="blend7")
    assert reply["results"][0]["file"] == "adr/7.md" and "warnings" not in reply
    notes.run("model", "embed")

    assert notes.search("may I bring my dog?", mode="semantic")[0]["file"] == "adr/30.md"


def test_a_real_word_is_not_corrected_and_a_slip_is(notes, model):
    assert "corrected" not in notes.ok(SEARCH, query="blur")
    assert notes.ok(SEARCH, query="invocies")["corrected"] == {"invocies": "invoices"}


def test_the_end_of_a_long_entry_is_found_and_shown(notes, model):
    filler = " ".join(
        f"Shelf {n} of the warehouse holds {n * 7} boxes of paper." for n in range(150)
    )
    ending = "Puppies and kittens are welcome in the office on Fridays. " * 12
    saved = notes.save("note", f"{filler} {ending}")

    hit = notes.search("may I bring my dog to work?", mode="semantic")[0]

    assert hit["id"] == saved and hit["cut"] and "Puppies" in hit["content"]


def test_an_edit_or_a_deletion_takes_the_old_meaning_away(notes, model):
    assert notes.found(QUESTION) == [LOGIN]

    notes.put("notes.md", notes.text("notes.md").replace(LOGIN, "Lunch is at noon"))

    assert notes.found(QUESTION) == []
    assert notes.found("when do we eat?")[0] == "Lunch is at noon"


def test_vectors_are_cached_by_content_across_restarts_and_moves(notes, model, embedded):
    first = notes.search(QUESTION)
    assert sorted(embedded) == sorted(NOTES)

    notes.restart()
    assert notes.search(QUESTION) == first
    (notes.folder / "notes.md").rename(notes.folder / "moved.md")
    notes.append("moved.md", "New")
    assert notes.found(QUESTION) == [LOGIN]
    assert embedded[len(NOTES) :] == ["New"]


def test_another_model_has_other_vectors(notes, model, embedded, tmp_path):
    notes.search(QUESTION)
    other = shutil.copytree(model, tmp_path / "other")
    with (other / "tokenizer.json").open("a") as file:
        file.write("\n")
    user.settings_file().write_text(f"[semantic]\nmodel = {json.dumps(str(other))}\n")

    assert notes.found(QUESTION) == [LOGIN]
    assert len(embedded) == 2 * len(NOTES)


def test_writes_and_keywords_do_not_wait_for_the_model(notes, model, stalled, monkeypatch):
    monkeypatch.setattr(by_meaning, "_WAIT_SECONDS", 0)
    assert notes.ok(SEARCH, query=QUESTION)["mode"] == "keyword"

    saved = notes.save("note", "The zebra flag is on")
    reply = notes.ok(SEARCH, query="zebra")

    assert [hit["id"] for hit in reply["results"]] == [saved]
    assert reply["mode"] == "keyword" and "not embedded yet" in reply["warnings"][0]


def test_a_new_entry_is_first_in_hybrid_before_it_is_embedded(project, model, stalled, monkeypatch):
    project.put("a.md", "".join(f"- [ ] Feed horse number {n}\n" for n in range(20)))
    stalled.set()
    project.search("horse")
    stalled.clear()
    monkeypatch.setattr(by_meaning, "_WAIT_SECONDS", 0)

    saved = project.append("a.md", "Feed the zebra")["id"]
    reply = project.ok(SEARCH, query="zebra")

    assert (reply["mode"], reply["results"][0]["id"]) == ("hybrid", saved)
    assert "1 of 21" in reply["warnings"][0]


def damage_all(path):
    path.write_bytes(b"rubbish" * 999)


def damage_a_vector(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE results SET data = zeroblob(length(data)) WHERE rowid = 1")


@pytest.mark.parametrize(
    "damage", [damage_all, damage_a_vector, lambda path: path.write_bytes(path.read_bytes()[:5000])]
)
def test_a_damaged_cache_is_reported_and_rebuilt(notes, model, damage):
    notes.search(QUESTION)
    damage(vectors_file())
    notes.restart()

    reply = notes.ok(SEARCH, query=QUESTION)

    assert reply["results"][0]["content"] == LOGIN and "damaged" in reply["warnings"][0]
    notes.restart()
    assert "warnings" not in notes.ok(SEARCH, query=QUESTION)


def test_a_cache_that_cannot_be_made_costs_only_time(notes, model):
    user.cache_folder().parent.mkdir(parents=True, exist_ok=True)
    user.cache_folder().write_text("")

    reply = notes.ok(SEARCH, query=QUESTION)

    assert reply["results"][0]["content"] == LOGIN and "cannot be cached" in reply["warnings"][0]


@posix_only
def test_the_cache_is_private(notes, model):
    notes.search(QUESTION)

    assert [
        stat.S_IMODE(path.stat().st_mode) for path in (vectors_file().parent, vectors_file())
    ] == [0o700, 0o600]


@pytest.mark.parametrize("file", ["tokenizer.json", "onnx/model_quantized.onnx"])
def test_a_damaged_model_leaves_keywords(notes, model_folder, file):
    folder = shutil.copytree(model_folder, models.parse_choice(models.DEFAULT).folder)
    (folder / file).write_bytes((folder / file).read_bytes()[:1000])

    reply = notes.ok(SEARCH, query="invoices")

    assert (reply["mode"], len(reply["results"])) == ("keyword", 1) and "damaged" in reply[
        "warnings"
    ][0]
    assert "Invoices" in notes.brief(task="invoices") and notes.save("note", "Still works")


@pytest.mark.parametrize(
    ("settings", "is_fault", "hint"),
    [
        ("", False, "memory-bank model download"),
        ('[semantic]\nmodel = "none"', False, "turned off"),
        ('[semantic]\nmodel = "some/other"', True, "some/other is not on this machine"),
        ('[semantic]\nmodel = "~/nowhere"', True, "must hold tokenizer.json"),
        ('[semantic]\nmodel = "../up"', True, "neither a name"),
        ("semantic = 1", True, "must have model"),
        ("[semantic", True, "not valid TOML"),
    ],
)
def test_without_a_model_search_goes_by_keywords_and_says_so(notes, settings, is_fault, hint):
    add_settings(settings)

    asked, default = (notes.ok(SEARCH, query="invoices", mode=mode) for mode in ("semantic", None))

    assert asked["mode"] == default["mode"] == "keyword" and len(asked["results"]) == 1
    assert any(hint in warning for warning in asked["warnings"])
    assert ("warnings" in default) == is_fault


def test_without_the_extra_the_reply_says_what_to_install(notes, monkeypatch):
    monkeypatch.setattr(models, "has_extra", lambda: False)

    assert "[semantic]" in notes.ok(SEARCH, query="invoices", mode="hybrid")["warnings"][0]


@pytest.mark.parametrize(
    ("texts", "query"),
    [(("Выбрали очередь", "Погода хорошая"), "очередь"), (("数据库", "天气"), "数据库")],
)
def test_an_english_model_is_not_asked_about_other_scripts(project, model, texts, query):
    for text in texts:
        project.save("note", text)

    reply = project.ok(SEARCH, query=query)

    assert (reply["mode"], [hit["content"] for hit in reply["results"]]) == ("keyword", [texts[0]])


def test_the_brief_finds_what_bears_on_a_task_by_meaning(notes, model):
    bearing = (
        notes.brief(task="Add password authentication")
        .partition("Bears on this task")[2]
        .partition("##")[0]
    )

    assert [text for text in NOTES if text in bearing] == [LOGIN]


def test_a_save_names_an_entry_that_says_the_same_in_other_words(project, model):
    old = project.save(
        "decision", "Every pull request needs approval from two reviewers before merging"
    )
    project.save("decision", "Invoices are generated monthly")
    project.search("warm")

    reply = project.ok(
        "save_memory",
        kind="decision",
        content="Two people must review and approve each pull request",
    )

    assert [similar["id"] for similar in reply["similar"]] == [old]


def test_a_server_embeds_by_itself_and_leaves_quietly_in_the_middle(notes, model, serve_process):
    server = serve_process()
    server.request("tools/list", {})
    while (semantic := server.call("check_memory_bank_status", detail=True)["semantic"])["waiting"]:
        pass
    assert semantic["entries"] == len(NOTES)
    assert server.call(SEARCH, query=QUESTION)["results"][0]["content"] == LOGIN

    notes.put("many.md", "".join(f"- [ ] {'word ' * 200}{n}\n" for n in range(3000)))
    assert server.call(SEARCH, query="word")["mode"] == "keyword"
    server.process.stdin.close()
    assert (server.process.wait(PATIENCE), server.process.stderr.read()) == (0, b"")


def test_the_runtime_keeps_no_telemetry(notes, model, home, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.delenv("CI", raising=False)

    assert b"Search uses" in notes.run("model", "status").stdout

    assert [path for path in home.rglob("*") if path.is_file()] == [user.settings_file()]


@pytest.fixture
def hub(model_folder, monkeypatch):
    """Stands in for Hugging Face, and lists what it was asked for."""
    asked = []
    files = {
        f"/{models.DEFAULT}/resolve/main/onnx/model_quantized.onnx": "onnx/model_quantized.onnx",
        f"/{models.DEFAULT}/resolve/main/tokenizer.json": "tokenizer.json",
        "/team/small/resolve/main/model.onnx": "onnx/model_quantized.onnx",
        "/team/small/resolve/main/tokenizer.json": "tokenizer.json",
    }

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            data = (model_folder / files[self.path]).read_bytes() if self.path in files else b""
            self.send_response(200 if data else 404)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("X-Repo-Commit", "0" * 40)
            self.end_headers()
            return data

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield asked
        server.shutdown()


def test_only_the_command_downloads(notes, hub, serve_process):
    # Real processes, since huggingface_hub reads its endpoint once, when it is imported.
    server = serve_process()
    assert server.call(SEARCH, query=QUESTION, mode="semantic")["mode"] == "keyword"
    assert b"model download" in notes.run_process("model", "embed", code=1).stderr
    assert hub == []

    assert json.loads(notes.run_process("model", "download", "--json").stdout)["downloaded"]
    assert b"All 4 entries" in notes.run_process("model", "embed").stdout

    assert server.call(SEARCH, query=QUESTION)["results"][0]["content"] == LOGIN
    hub.clear()
    assert b"already" in notes.run_process("model", "download").stdout and hub == []


def test_a_download_repairs_a_model_and_records_another_name(notes, hub):
    add_settings("# Mine\n")
    notes.run_process("model", "download", "team/small")
    (models.parse_choice("team/small").folder / "model.onnx").write_bytes(b"cut short")
    assert b"damaged" in notes.run_process("model", "status").stdout

    notes.run_process("model", "download")

    assert b"Search uses team/small" in notes.run_process("model", "status").stdout
    assert (
        b"Name an ONNX model" in notes.run_process("model", "download", "team/none", code=1).stderr
    )
    assert models.configured_name() == "team/small" and user.settings_file().read_text().startswith(
        "# Mine\n"
    )
