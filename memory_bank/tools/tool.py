"""What a tool is made of, and the arguments that several tools share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from memory_bank import limits
from memory_bank.memory import inputs
from memory_bank.memory.scope import Scope
from memory_bank.tools.arguments import YES_OR_NO, Argument
from memory_bank.tools.replies import Reply

WORKSPACE = Argument("workspace", "Path, or global", limit=inputs.PATH)
FILE_NAME = Argument("file_name", "Such as progress.md", required=True, takes_any_word=True)
OFFSET = Argument("offset", "From next_offset", "integer")
REQUEST_ID = Argument("request_id", "For safe retries")
SESSION = Argument("session", "Id, if not yours")
PIN = Argument("pinned", "yes: in every brief; no", choices=YES_OR_NO)
PINNED = {"yes": True, "no": False, "": None}
CONFIDENCE = Argument("confidence", "high, medium, low")


@dataclass(frozen=True, slots=True)
class Call:
    """One call of a tool: the scope for its operation, and the size of its reply."""

    scope: Scope
    # From --max-reply.
    max_reply: int | None = None

    @property
    def room(self) -> int:
        """Return the most characters that the reply may have."""
        return self.max_reply or limits.REPLY_CHARACTERS


def _never(arguments: Mapping[str, Any]) -> bool:
    return False


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool as clients see it, and the function that runs it."""

    name: str
    description: str
    own_arguments: tuple[Argument, ...]
    # Takes the `Call`, and then the arguments that are present as keywords.
    run: Callable[..., Reply]
    read_only: bool = False
    destructive: bool = False
    # It may reach another machine.
    open_world: bool = False
    # For a tool that can write: says whether a call with these arguments only reads.
    only_reads: Callable[[Mapping[str, Any]], bool] = _never
    # Says whether a call can take so long that other writes must not queue behind it.
    is_slow: Callable[[Mapping[str, Any]], bool] = _never

    @property
    def arguments(self) -> tuple[Argument, ...]:
        """Return the tool's own arguments, and the one that every tool has."""
        return *self.own_arguments, WORKSPACE

    def writes(self, arguments: Mapping[str, Any]) -> bool:
        """Say whether a call with these parsed arguments may change anything."""
        return not self.read_only and not self.only_reads(arguments)

    def schema(self) -> dict[str, Any]:
        """Return the JSON Schema of the arguments."""
        properties = {argument.name: argument.schema() for argument in self.arguments}
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if required := [argument.name for argument in self.arguments if argument.required]:
            schema["required"] = required
        return schema
