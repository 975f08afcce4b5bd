"""What the page asks for every second: who is looking at which bank, and whether it has changed."""

from memory_bank.git.authors import find_user
from memory_bank.markdown.entry import FILE_KINDS, KINDS, PASSAGE_KINDS, digest
from memory_bank.memory.scope import Scope
from memory_bank.server.viewer.cards import DEFAULT_AGENT
from memory_bank.sources.capture import candidates
from memory_bank.storage import git_folders
from memory_bank.tools.replies import Reply

# These need a title or a key, which the form for a new entry does not ask for.
_NOT_IN_FORM = (*FILE_KINDS, "observation", "annotation", "trace")


def describe_state(scope: Scope) -> Reply:
    """Return the frame's facts. The page loads what it shows again when `version` has changed."""
    folder = scope.bank.folder
    snapshot = scope.bank.refresh()
    candidate_count = candidates.count(scope.bank.tree)
    text_hashes = [(name, hash(document.text)) for name, document in snapshot.documents.items()]
    return {
        # A commit changes who wrote what, and what is in doubt.
        "version": digest(repr((text_hashes, candidate_count, git_folders.head(folder)))),
        # The browser keeps drafts under this, so that another bank on the same port has its own.
        "drafts_key": digest(str(folder), scope.caller.agent),
        "workspaces": [workspace.name for workspace in scope.workspaces.list_known()],
        "person": _name_person(scope),
        "read_only": scope.caller.read_only,
        "files": snapshot.names,
        "candidates": candidate_count,
        "kinds": [*KINDS, *PASSAGE_KINDS],
        "new_kinds": [kind for kind in KINDS if kind not in _NOT_IN_FORM],
    }


def _name_person(scope: Scope) -> str:
    if scope.caller.agent == DEFAULT_AGENT:
        return find_user(scope.bank.folder)
    return scope.caller.agent
