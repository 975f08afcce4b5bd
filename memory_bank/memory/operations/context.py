"""Write the brief with which an assistant starts a task."""

from collections.abc import Iterable

from memory_bank import limits
from memory_bank.memory import inputs
from memory_bank.memory.own_documents import read_project
from memory_bank.memory.scope import Scope, operation
from memory_bank.storage import projects


@operation
def write_brief(
    scope: Scope,
    task: str = "",
    *,
    files: Iterable[str] = (),
    max_chars: int = limits.REPLY_CHARACTERS,
) -> str:
    """Return what is true now, as Markdown, with the notes that bear on a task and its files."""
    # Its patterns take time to compile, which a server's start need not wait for.
    from memory_bank.memory.brief import compose

    inputs.check_text(inputs.TASK, task=task)
    files = tuple(inputs.parse_list("files", files, inputs.TASK_FILES))
    inputs.check_count("max_chars", max_chars, limits.SMALLEST_BRIEF_CHARACTERS)
    other_banks = []
    if not projects.is_bank(scope.bank.folder):
        other_banks = scope.workspaces.other_banks(scope.bank)
    room = min(max_chars, limits.FILE)
    request = compose.Request(task, files, room, scope.open_session, tuple(other_banks))
    return compose.write(scope.bank, scope.workspaces.global_bank(), read_project(scope), request)
