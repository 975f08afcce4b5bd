"""Answer a client's start-of-task hook: read what it sends, find the bank, and reply in its format."""

import json
import os
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from memory_bank import limits
from memory_bank.clients.table import Client
from memory_bank.errors import BankError
from memory_bank.markdown import encoding
from memory_bank.store import locate
from memory_bank.store.locate import Launch

T = TypeVar("T")

# The tightest cap: Claude Code and Codex cut a hook's text at about 10,000 characters.
BRIEF_BYTES = 10_000
# Cline and VS Code report a failure after 30 seconds.
PATIENCE = 20

_INPUT_PATIENCE = 2


def within(seconds: float, work: Callable[[], T]) -> T:
    """Raises TimeoutError and leaves `work` behind. An executor's thread would hold up the exit."""
    outcome: queue.Queue[T | Exception] = queue.Queue()

    def run() -> None:
        try:
            outcome.put(work())
        except Exception as error:  # noqa: BLE001  Raised again below.
            outcome.put(error)

    threading.Thread(target=run, daemon=True).start()
    try:
        result = outcome.get(timeout=seconds)
    except queue.Empty:
        raise TimeoutError(f"nothing came in {seconds} seconds") from None
    if isinstance(result, Exception):
        raise result
    return result


def read_payload() -> dict[str, Any]:
    """Does not wait for input that never ends."""
    chunks: list[bytes] = []

    def read() -> None:
        # Not sys.stdin, whose lock a thread must not hold when Python exits.
        while not os.isatty(0) and len(chunks) < 1024 and (chunk := os.read(0, 64 * limits.KB)):
            chunks.append(chunk)

    with suppress(OSError):
        within(_INPUT_PATIENCE, read)
    try:
        payload = json.loads(encoding.decode(b"".join(chunks)).text)
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def launch_at_bank(launch: Launch, payload: dict[str, Any]) -> Launch | None:
    """As if started in the first of the client's folders that has a bank."""
    roots = payload.get("workspaceRoots") or payload.get("workspace_roots")
    given = [*(roots if isinstance(roots, list) else []), payload.get("cwd")]
    folders = [Path(each).resolve() for each in given if isinstance(each, str) and os.path.isdir(each)]
    for folder in folders or filter(None, [launch.cwd]):
        root = locate.repository_of(folder)
        # --bank is written from the project's root, and the session may have started below that.
        for base in (folder, *folder.parents) if launch.bank else (folder,):
            here = replace(launch, cwd=base, repository=root)
            with suppress(BankError):
                if locate.is_bank(locate.default_bank(here).folder):
                    return here
            if base == (root or folder):
                break
    return None


def task(payload: dict[str, Any]) -> str:
    """Only Cline's hook is told it."""
    found: Any = payload
    for key in ("taskStart", "taskMetadata", "initialTask"):
        found = found.get(key) if isinstance(found, dict) else None
    return encoding.scrub(found[: limits.QUERY // 4]) if isinstance(found, str) else ""


def fitted(brief_within: Callable[[int], str]) -> str:
    """Clients count bytes or UTF-16 units, so a brief in a wide script is asked for again, shorter."""
    for characters in (limits.REPLY_CHARACTERS, BRIEF_BYTES // 2, BRIEF_BYTES // 4):
        brief = brief_within(characters)
        if len(brief.encode()) <= BRIEF_BYTES:
            break
    return brief


def reply(client: Client, brief: str) -> str:
    style = client.hook and client.hook.style
    if style == "cline":
        return json.dumps({"cancel": False, "contextModification": brief})
    if not brief:
        return "{}"
    if style == "cursor":
        return json.dumps({"additional_context": brief})
    return json.dumps({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": brief}})
