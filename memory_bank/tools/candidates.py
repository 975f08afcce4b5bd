"""The candidates action of the maintain_memory tool."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from memory_bank.errors import clip
from memory_bank.tools import fitting
from memory_bank.tools.replies import Reply, success
from memory_bank.tools.tool import Call

if TYPE_CHECKING:
    from memory_bank.sources.capture.candidates import Candidate

_CAPTURE_IS_OFF = "Capture is off for this project. The user can run `memory-bank capture start`."


def run(call: Call, offset: int, accept: Sequence[str] = (), reject: Sequence[str] = ()) -> Reply:
    """Accept and reject some candidates, and return one page of those that still wait."""
    from memory_bank.memory.operations.candidates import is_capture_on, list_waiting, review

    reviewed = review(call.scope, accept=accept, reject=reject) if accept or reject else None
    waiting = list_waiting(call.scope)
    reply = success(findings=[], waiting=len(waiting))
    if reviewed:
        reply["accepted"] = [asdict(accepted) for accepted in reviewed.accepted]
        reply["rejected"] = len(reviewed.rejected)
    elif not waiting and not is_capture_on(call.scope):
        reply["message"] = _CAPTURE_IS_OFF

    def build(shown: Sequence[Candidate]) -> Reply:
        return reply | {"findings": [_describe(candidate, call.room // 3) for candidate in shown]}

    return fitting.page(waiting, build, offset, call.room, least=0 if reviewed else 1)


def _describe(candidate: Candidate, longest_text: int) -> Reply:
    reply = asdict(candidate)
    if not candidate.private:
        del reply["private"]
    if len(candidate.content) > longest_text:
        reply |= {"content": clip(candidate.content, longest_text), "cut": True}
    return reply
