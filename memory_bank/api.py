"""The Python API: a bank's operations as methods, and any tool through `call`."""

import os
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from memory_bank import limits
from memory_bank.errors import BankError
from memory_bank.memory.criteria import Criteria
from memory_bank.memory.entries.author import agent_name
from memory_bank.memory.operations.append import Appended, append
from memory_bank.memory.operations.context import write_brief
from memory_bank.memory.operations.delete import Deleted, delete
from memory_bank.memory.operations.get import EntryDetails, EntryLink, get
from memory_bank.memory.operations.initialize import Initialized, initialize
from memory_bank.memory.operations.read import FileText, read
from memory_bank.memory.operations.save import Saved, save
from memory_bank.memory.operations.search import DEFAULT_LIMIT, Hit, SearchResults, search
from memory_bank.memory.operations.update import Updated, update
from memory_bank.memory.results import HistoryEvent, StoredEntry
from memory_bank.memory.scope import Caller, Scope
from memory_bank.memory.workspaces import Workspaces
from memory_bank.storage.locate import Launch
from memory_bank.tools import dispatch

__all__ = [
    "Appended",
    "Deleted",
    "EntryDetails",
    "EntryLink",
    "FileText",
    "HistoryEvent",
    "Hit",
    "Initialized",
    "MemoryBank",
    "Saved",
    "SearchResults",
    "StoredEntry",
    "Updated",
]


class MemoryBank:
    """A project's memory bank. Keep the object between calls, since it holds the search index.

    Every method raises `BankError` if it fails, and sees what other programs have written.
    """

    def __init__(
        self,
        workspace: str | os.PathLike[str] = "",
        *,
        bank: str | os.PathLike[str] = "",
        agent: str = "",
        max_reply: int | None = None,
    ) -> None:
        """Open the bank of a project's folder or name, or else the one in the folder `bank`.

        With neither, it is found from the working directory. `agent` is recorded as the writer of
        new entries. `max_reply` limits the replies of `call`, and nothing else.
        """
        if max_reply and max_reply < limits.SMALLEST_REPLY_CHARACTERS:
            message = f"max_reply must be at least {limits.SMALLEST_REPLY_CHARACTERS}."
            raise BankError("invalid_argument", message)
        self._workspaces = Workspaces(Launch.of_this_process(os.fspath(bank), os.fspath(workspace)))
        self._caller = Caller(agent_name(agent))
        self._max_reply = max_reply

    def initialize(self, *, template: str = "", brief: str = "") -> Initialized:
        """Create the missing files of template "roo" or "cline". `brief` describes the project."""
        return initialize(self._scope(may_be_new=True), template=template, brief=brief)

    def save(
        self,
        kind: str,
        content: str,
        *,
        title: str = "",
        key: str = "",
        tags: Iterable[str] = (),
        paths: Iterable[str] = (),
        status: str = "",
        confidence: str = "",
        pinned: bool = False,
        private: bool = False,
        links: Iterable[str] = (),
        supersedes: str | Sequence[str] = "",
        request_id: str = "",
        session: str = "",
    ) -> Saved:
        """Save a decision, a task or another kind of entry in the place where that kind lives.

        Each link is "relation:target". Repeating a call with its `request_id` writes nothing twice.
        A `private` entry is for this user alone, and is never in git.
        """
        return save(
            self._scope(),
            kind,
            content,
            title=title,
            key=key,
            tags=tags,
            paths=paths,
            status=status,
            confidence=confidence,
            pinned=pinned,
            private=private,
            links=links,
            supersedes=supersedes,
            request_id=request_id,
            session=session,
        )

    def search(
        self,
        query: str = "",
        *,
        mode: str = "",
        kind: str | Iterable[str] = (),
        status: str | Iterable[str] = (),
        tags: Iterable[str] = (),
        relation: str | Iterable[str] = (),
        file: str | os.PathLike[str] = "",
        since: str | date = "",
        key: str = "",
        agent: str = "",
        session: str = "",
        collection: str = "",
        limit: int | None = DEFAULT_LIMIT,
    ) -> SearchResults:
        """Return the best matches, or with no query the newest. A `limit` of None gives all."""
        file = os.fspath(file)
        criteria = Criteria(kind, status, tags, relation, file, since, key, agent, session)
        scope = self._scope(may_be_all=True)
        return search(scope, query, criteria, mode=mode, collection=collection, limit=limit)

    def get(
        self,
        id: str,
        *,
        depth: int = 1,
        relation: str = "",
        history: bool = False,
        collection: str = "",
    ) -> EntryDetails:
        """Return the entry with this id, title, key or path, and the links within `depth` steps."""
        scope = self._scope()
        return get(
            scope, id, depth=depth, relation=relation, history=history, collection=collection
        )

    def update(
        self,
        id: str | Sequence[str],
        *,
        content: str = "",
        title: str = "",
        kind: str = "",
        key: str = "",
        status: str = "",
        tags: Iterable[str] | None = None,
        paths: Iterable[str] | None = None,
        confidence: str = "",
        pinned: bool | None = None,
        confirm: bool = False,
        links: Iterable[str] = (),
        unlink: Iterable[str] = (),
        clear: Iterable[str] = (),
        move_to: str = "",
        feedback: str = "",
        expected_version: str = "",
    ) -> Updated:
        """Change what is given in one entry or several. `clear` names the fields to empty."""
        return update(
            self._scope(),
            id,
            content=content,
            title=title,
            kind=kind,
            key=key,
            status=status,
            tags=tags,
            paths=paths,
            confidence=confidence,
            pinned=pinned,
            confirm=confirm,
            links=links,
            unlink=unlink,
            clear=clear,
            move_to=move_to,
            feedback=feedback,
            expected_version=expected_version,
        )

    def delete(self, id: str) -> Deleted:
        """Move the entry with this id, or the file at this path, to the trash."""
        return delete(self._scope(), id)

    def append(
        self,
        file: str | os.PathLike[str],
        content: str,
        *,
        section: str = "",
        request_id: str = "",
        session: str = "",
    ) -> Appended:
        """Add a stamped entry at the end of a file, or of the section with this heading."""
        file = os.fspath(file)
        return append(
            self._scope(), file, content, section=section, request_id=request_id, session=session
        )

    def read(self, file: str | os.PathLike[str], *, section: str = "") -> FileText:
        """Return the exact text of a file, or of the section with this heading."""
        return read(self._scope(), os.fspath(file), section=section)

    def context(
        self,
        task: str = "",
        *,
        files: Iterable[str | os.PathLike[str]] = (),
        max_chars: int = limits.REPLY_CHARACTERS,
    ) -> str:
        """Return the brief that an assistant would start this task with, as Markdown."""
        if isinstance(files, str | os.PathLike):
            files = [files]
        paths = [os.fspath(path) for path in files]
        return write_brief(self._scope(), task, files=paths, max_chars=max_chars)

    def call(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        """Run any tool, and return its reply as a model would get it: cut to size, and in pages."""
        given = {name: _as_json(value) for name, value in arguments.items()}
        reply = dispatch.call_tool(self._workspaces, tool, given, self._max_reply, self._caller)
        if not dispatch.is_error(reply):
            return reply
        del reply["status"]
        code = reply.pop("error")
        error = BankError(code, reply.pop("message"), retryable=reply.pop("retryable"))
        error.details = reply
        raise error

    def _scope(self, *, may_be_new: bool = False, may_be_all: bool = False) -> Scope:
        return Scope.open(
            self._workspaces, self._caller, may_be_new=may_be_new, may_be_all=may_be_all
        )


def _as_json(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value
