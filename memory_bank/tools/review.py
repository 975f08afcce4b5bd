"""The review action of the maintain_memory tool."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memory_bank.audience import if_offered
from memory_bank.errors import clip
from memory_bank.storage import credentials
from memory_bank.tools import fitting
from memory_bank.tools.replies import Reply, success, unless_empty
from memory_bank.tools.tool import Call

if TYPE_CHECKING:
    from memory_bank.memory.operations.review import Doubted

_LONGEST_CONTENT = 300
_LONGEST_EVIDENCE = 400


def run(call: Call, offset: int) -> Reply:
    """Return one page of the entries that are in doubt, the weightiest first."""
    from memory_bank.memory.operations.review import review

    doubted = review(call.scope).doubted
    reply = success(findings=[], total=len(doubted))
    if doubted:
        reply["message"] = "Check each against the code." + if_offered(
            " Then call update_memory with confirm, content or status."
        )

    def build(shown: Sequence[Doubted]) -> Reply:
        return reply | {"findings": [_describe(entry) for entry in shown]}

    return fitting.page(doubted, build, offset, call.room)


def _describe(entry: Doubted) -> Reply:
    content = entry.content if entry.hand_written else entry.title_and_content
    return {
        "id": entry.id,
        "file": entry.file,
        "line": entry.line,
        "kind": entry.kind,
        "content": clip(credentials.mask(content), _LONGEST_CONTENT),
        "reason": entry.reason,
        "evidence": clip(entry.evidence, _LONGEST_EVIDENCE),
    } | unless_empty(private=entry.private)
