"""What a tool is made of, and the arguments and checks that several share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from memory_bank import credentials, limits
from memory_bank.bank import Bank
from memory_bank.errors import BankError
from memory_bank.markdown.outline import Heading
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply

WORKSPACE = Argument("workspace", "The project's absolute path, if not the server's default.")
FILE_NAME = Argument("file_name", "A file in the bank, such as progress.md.", required=True)
OFFSET = Argument("offset", "next_offset from the previous page.", "integer")


@dataclass(frozen=True, slots=True)
class Call:
    bank: Bank
    # From --max-reply.
    max_reply: int | None = None

    @property
    def room(self) -> int:
        return self.max_reply or limits.REPLY_CHARACTERS


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    own_arguments: tuple[Argument, ...]
    # Takes the call, then the arguments that are present as keywords.
    run: Callable[..., Reply]
    read_only: bool = False
    destructive: bool = False

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return *self.own_arguments, WORKSPACE

    def schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": "object", "properties": {each.name: each.schema() for each in self.arguments}}
        if required := [each.name for each in self.arguments if each.required]:
            schema["required"] = required
        return schema


def heading(section_header: str | None) -> Heading | None:
    if not section_header:
        return None
    limits.check("section_header", len(section_header.encode()), limits.NAME, "Give the heading alone.")
    return Heading.parse(section_header)


def check_storable(*texts: str | None, already_stored: str = "") -> None:
    """For all the text that a call would put in a file."""
    for text in filter(None, texts):
        if "\0" in text:
            raise BankError(
                "invalid_argument",
                "The text holds a NUL character, which would make the file binary to git. Remove it.",
            )
        credentials.refuse_secrets(text, already_stored)
