"""The parts of replies that several tools share."""

from memory_bank.errors import clip
from memory_bank.memory.results import EntryChange, HistoryEvent, StoredEntry
from memory_bank.storage.locate import KnownWorkspace
from memory_bank.tools.replies import Reply, unless_empty

SHORT_HASH_LENGTH = 12

_LONGEST_HEADING = 120


def entry(stored: StoredEntry) -> Reply:
    """Describe an entry as a search lists it."""
    reply: Reply = {
        "id": stored.id,
        "file": stored.file,
        "line": stored.line,
        "section": section(stored.section),
        "content": stored.content,
        "kind": stored.kind,
        "status": stored.status,
        "time": stored.iso_time,
    }
    if stored.title and not stored.hand_written:
        reply["title"] = clip(stored.title, _LONGEST_HEADING)
    if stored.kind == "session" and stored.outcome:
        reply["outcome"] = clip(stored.outcome)
    return reply | unless_empty(
        private=stored.private,
        outdated=stored.outdated,
        collection=stored.collection,
        page=stored.page,
    )


def section(path: str) -> str:
    """Shorten a long "Parent > Child" to its last heading."""
    if len(path) <= _LONGEST_HEADING:
        return path
    return clip(path.rpartition(" > ")[2], _LONGEST_HEADING)


def change(changed: EntryChange, longest_text: int) -> Reply:
    """Describe how an entry has changed, with the old value of each thing that differs."""
    now = changed.entry
    reply = {"change": changed.type} | _comparable_fields(now, longest_text)
    if not now.title or now.hand_written:
        del reply["title"]
    texts = [now.content]
    if before := changed.before:
        old_fields = _comparable_fields(before, longest_text)
        was = {name: old_fields[name] for name in changed.aspects if name in old_fields}
        if before.id != now.id:
            was["id"] = before.id
        reply |= {"changed": changed.aspects, "was": was}
        texts.append(before.content)
    return reply | unless_empty(cut=any(len(text) > longest_text for text in texts))


def event(happened: HistoryEvent, longest_text: int) -> Reply:
    """Describe a change and its commit. One that is not committed has null for the commit."""
    reply: Reply = {"commit": None, "author": None, "time": None}
    if happened.commit:
        reply = {
            "commit": happened.commit[:SHORT_HASH_LENGTH],
            "author": clip(happened.author) or None,
            "time": happened.time,
            "subject": clip(happened.subject),
        }
    if happened.type == "added" and happened.entry.agent:
        reply["agent"] = clip(happened.entry.agent)
    return reply | change(happened, longest_text)


def workspace(known: KnownWorkspace) -> Reply:
    """Describe a workspace that has a name."""
    return {"name": known.name, "path": str(known.folder), "exists": known.exists}


def _comparable_fields(stored: StoredEntry, longest_text: int) -> Reply:
    return {
        "id": stored.id,
        "file": stored.file,
        "section": section(stored.section),
        "kind": stored.kind,
        "status": stored.status,
        "content": clip(stored.content, longest_text),
        "title": clip(stored.title),
    }
