"""Write, parse and compare the files of a test."""

import re

from memory_bank.markdown import document, encoding
from memory_bank.storage import user


def add_settings(text):
    """To the user's own settings, in the test's home folder."""
    user.settings_file().parent.mkdir(parents=True, exist_ok=True)
    with user.settings_file().open("a", encoding="utf-8") as file:
        file.write(text)


def parse(text, name="notes.md"):
    return document.parse(name, encoding.decode(text.encode()))


def entries(text, name="notes.md"):
    return [entry for entry in parse(text, name).entries if not entry.is_search_only]


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def transcript_folder(home, root):
    """Where Claude Code keeps the transcripts of the project at root."""
    return home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", str(root))


def tree(folder):
    return {
        path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")
    }


def plain(text):
    """Without the stamps, ids and hashes that differ from run to run."""
    text = re.sub(r"\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\]", "[T]", text)
    return re.sub(r"<!-- id:\w+", "<!-- id", text)


def only(now, then):
    """`now` without what a later version has added to it."""
    if isinstance(then, dict):
        return {name: only(now.get(name), value) for name, value in then.items()}
    return [only(*pair) for pair in zip(now, then, strict=True)] if isinstance(then, list) else now
