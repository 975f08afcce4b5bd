import json
import os
import signal
import sys
import sysconfig
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import (
    LACKS_GIT,
    Project,
    Server,
    Site,
    SiteProcess,
    add_settings,
    child_servers_on_threads,
    git,
    put,
)

from memory_bank.server.watch import Watcher

SETTINGS_PREFIXES = (
    "MEMORY_BANK_",
    "XDG_",
    "GIT_",
    "CLAUDE_",
    "CLINE_",
    "COPILOT_",
    "DEVIN_",
    "HF_",
)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=20_000
)
settings.load_profile("seeded")


def pytest_configure():
    # A run that a script starts with `&` ignores Ctrl-C, and so would each process that it tests.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--add-to-surface", action="store_true", help="Add what is new to tests/surface.txt."
    )


def move_home(monkeypatch, folder):
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder))
    # On Windows, platformdirs asks the system and not those variables.
    for name in ("APPDATA", "LOCAL_APPDATA"):
        monkeypatch.setenv(f"WIN_PD_OVERRIDE_{name}", str(folder))


@pytest.fixture(autouse=True, scope="session")
def isolate(tmp_path_factory):
    """Hide the real home folder, and settings from the developer's shell.

    This is never undone, since a background thread may outlive its test.
    """
    monkeypatch = pytest.MonkeyPatch()
    for name in list(os.environ):
        if name.startswith(SETTINGS_PREFIXES):
            monkeypatch.delenv(name)
    move_home(monkeypatch, tmp_path_factory.mktemp("home").resolve())
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    # Each process that a test starts would otherwise compile the package anew.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Give each test an empty home folder."""
    folder = tmp_path_factory.mktemp("home").resolve()
    move_home(monkeypatch, folder)
    return folder


@pytest.fixture
def project(tmp_path):
    root = tmp_path.resolve() / "project"
    root.mkdir()
    if LACKS_GIT:
        put(root / ".git/HEAD", "ref: refs/heads/main\n")
    else:
        git(root, "init", "-q", "-b", "main")
    return Project(root)


@pytest.fixture(autouse=True)
def stop_watchers(monkeypatch):
    """A server's watchers last as long as its process, which here is the whole test run."""
    watchers = []
    start = Watcher.__init__

    def start_and_note(watcher, *arguments, **options):
        start(watcher, *arguments, **options)
        watchers.append(watcher)

    monkeypatch.setattr(Watcher, "__init__", start_and_note)
    yield
    for watcher in watchers:
        watcher.stop()


def starter(make_server, project):
    """Yield a function that starts servers in the project, and then close them all."""
    with ExitStack() as servers:

        def start(*flags, cwd=None, **options):
            server = make_server(cwd or project.root, *flags, **options)
            return servers.enter_context(closing(server))

        yield start


@pytest.fixture
def serve(project):
    """Start MCP servers on threads of this process."""
    yield from starter(Server.in_thread, project)


@pytest.fixture
def serve_process(project):
    """Start MCP servers as real processes: for kills, locks, exits and the pipes themselves."""
    yield from starter(Server.as_process, project)


@pytest.fixture
def site(project):
    """Start HTTP servers on threads of this process."""
    yield from starter(Site, project)


@pytest.fixture
def site_process(project):
    """Start HTTP servers as real processes."""
    yield from starter(SiteProcess, project)


@pytest.fixture
def installed(monkeypatch):
    """Put the command on PATH, as an install for the user does. Setup's proof runs on a thread."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    with child_servers_on_threads():
        yield


@pytest.fixture
def model_folder():
    """The real model, which the README's test command downloads."""
    folder = Path(__file__).parent.parent / ".models"
    if sys.platform == "win32":
        pytest.importorskip("onnxruntime")
    if not (folder / "tokenizer.json").exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs: memory-bank model download --to .models"
        )
    return folder


@pytest.fixture
def model(model_folder):
    add_settings(f"[semantic]\nmodel = {json.dumps(str(model_folder))}\n")
    return model_folder


@pytest.fixture
def anyio_backend():
    return "asyncio"
