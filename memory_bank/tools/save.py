"""The save_memory tool."""

from typing import Any

from memory_bank.audience import if_offered
from memory_bank.markdown.entry import KINDS
from memory_bank.memory import inputs
from memory_bank.memory.entries import kinds
from memory_bank.memory.entries.catalog import short_label
from memory_bank.memory.operations.save import Saved, save
from memory_bank.tools import fitting
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply, success, unless_empty
from memory_bank.tools.tool import CONFIDENCE, PIN, PINNED, REQUEST_ID, SESSION, Call, Tool

SIMILAR_LABEL_LENGTH = 120


def _run(call: Call, pinned: str = "", **arguments: Any) -> Reply:
    return to_reply(call, save(call.scope, pinned=bool(PINNED[pinned]), **arguments))


def to_reply(call: Call, saved: Saved) -> Reply:
    """Say where the entry is, and list as many similar ones as fit."""
    reply = success(id=saved.id, file=saved.file)
    reply |= unless_empty(
        private=saved.private,
        warnings=saved.warnings,
        replayed=saved.replayed,
        duplicate=saved.duplicate,
        replaced=saved.replaced,
        trash=saved.trash_id,
        contradicts=saved.contradicts,
        to_check=saved.to_check,
    )
    if not saved.similar:
        return reply | unless_empty(message=" ".join(saved.remarks))
    similar = [
        {"id": entry.id, "content": short_label(entry, SIMILAR_LABEL_LENGTH)}
        | unless_empty(private=entry.private, file=entry.file if entry.collection else "")
        for entry in saved.similar
    ]
    advice = if_offered(
        f"If the new entry replaces one, call update_memory with id {saved.id} "
        "and links supersedes:OLD_ID.",
        "The bank has similar entries.",
    )
    if all(entry.collection for entry in saved.similar):
        advice = "The project has a similar decision record. To change that, edit its file."

    def build(count: int) -> Reply:
        return reply | {"similar": similar[:count], "message": " ".join([*saved.remarks, advice])}

    return fitting.fit(build, len(similar), call.room)


TOOL = Tool(
    "save_memory",
    "Record a decision (with its reason), task, error or other fact.",
    (
        Argument("kind", ", ".join(KINDS), required=True, choices=KINDS, synonyms=kinds.SYNONYMS),
        Argument("content", "Markdown, no date or bullet", required=True, limit=inputs.ENTRY),
        Argument("title", "Of an entity or spec"),
        Argument(
            "key",
            "Convention, pattern, focus: topic; same key replaces. "
            "Annotation: path::symbol. Observation: its entity",
        ),
        Argument("tags", "To filter by", "array"),
        Argument("paths", "Globs a rule is for", "array", limit=inputs.PATH),
        Argument("status", "todo, doing, blocked, done"),
        CONFIDENCE,
        PIN,
        Argument("private", "This user only, not in git", "boolean"),
        Argument("links", "relation:target, as solves:ID, part_of:ID", "array", limit=inputs.LINKS),
        Argument("supersedes", "Id that it replaces", separator=",", limit=inputs.IDS),
        REQUEST_ID,
        SESSION,
    ),
    _run,
)
