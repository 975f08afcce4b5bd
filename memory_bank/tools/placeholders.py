"""Recognise what a model sends for an argument that it does not mean, such as "null" or 0.

A few arguments name something in the bank, which may really be called "None". Parsing lets those
through, and `settle` then looks whether the bank has such a thing.
"""

import re
from collections.abc import Mapping
from typing import Any

from memory_bank.bank import Bank
from memory_bank.errors import BankError, clip
from memory_bank.markdown.document import Document

_WORDS = frozenset(
    {"", "-", "0", "0.0", "false", "null", "none", "nil", "undefined"}
    | {"n/a", "n.a", "n.a.", "na", "not applicable", "not provided", "not specified"}
)
# As in "<none>", "(n/a)", '"null"' and "[null, null]".
_WRAPPING = " \t\r\n\"'<>()[]{}"
# No longer text is looked at, so that a whole file costs nothing.
_LONGEST = 100
# These choose the project and the session, and whether a call may be sent twice.
_ROUTING_ARGUMENTS = ("workspace", "session", "id", "request_id")


def is_placeholder(value: object) -> bool:
    """Say whether a value stands for nothing. A list does if all its items do."""
    if isinstance(value, list):
        return all(not item or (isinstance(item, str) and is_placeholder(item)) for item in value)
    if not isinstance(value, str):
        return not value
    if len(value) > _LONGEST:
        return not value.strip()
    return all(part.strip(_WRAPPING).casefold() in _WORDS for part in value.split(","))


def without_blank_routing(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the placeholders among the arguments that a server reads before any tool does."""
    return {
        name: value
        for name, value in arguments.items()
        if name not in _ROUTING_ARGUMENTS or not is_placeholder(value)
    }


def refusal(name: str, value: object) -> BankError:
    """Return the error for a placeholder in an argument that the call cannot do without."""
    message = f'{name} is "{clip(str(value))}", which stands for no value. Give the real one.'
    return BankError("invalid_argument", message)


def settle(bank: Bank, values: dict[str, Any], *, needs_file: bool) -> dict[str, Any]:
    """Return a call's arguments without the placeholders that name nothing in the bank."""
    values = dict(values)
    if _holds_placeholder(values, "file_name") and not _has_path(bank, values["file_name"]):
        if needs_file:
            raise refusal("file_name", values["file_name"])
        del values["file_name"]
    if _holds_placeholder(values, "section_header"):
        document = _read_if_there(bank, values["file_name"])
        if not document or not _has_heading(document, values["section_header"]):
            del values["section_header"]
    if "move_to" in values:
        values["move_to"] = _settle_destination(bank, values["move_to"])
    if _holds_placeholder(values, "old_text") and not _is_meant_as_passage(bank, values):
        del values["old_text"]
    if _holds_placeholder(values, "content") and _replaces_a_file(bank, values):
        raise refusal("content", values["content"])
    return values


def _holds_placeholder(values: dict[str, Any], name: str) -> bool:
    # Blank text that parsing has kept is a file's text, and is meant.
    return bool(values.get(name, "").strip()) and is_placeholder(values[name])


def _has_path(bank: Bank, name: str) -> bool:
    try:
        return bool(_read_if_there(bank, name) or bank.tree.resolve_folder(name))
    except BankError:
        return False  # No file can have that name.


def _read_if_there(bank: Bank, name: str) -> Document | None:
    if bank.tree.path(bank.tree.resolve(name)).is_file():
        return bank.read(name)
    return None


def _has_heading(document: Document, title: str) -> bool:
    wanted = title.strip().casefold()
    return any(section.title.casefold() == wanted for section in document.sections[1:])


def _settle_destination(bank: Bank, destination: str) -> str:
    """Return "file#section" without either part, if that is a placeholder for nothing there."""
    file, hash_sign, section = destination.partition("#")
    if is_placeholder(file) and not (file.strip() and _has_path(bank, file)):
        file = ""
    if hash_sign and is_placeholder(section):
        documents = [_read_if_there(bank, file)] if file else bank.refresh().documents.values()
        if not any(document and _has_heading(document, section) for document in documents):
            return file
    return file + hash_sign + section


def _is_meant_as_passage(bank: Bank, values: dict[str, Any]) -> bool:
    """Say whether an old_text such as "None" is meant. Refuse if a wrong guess would lose text."""
    document = _read_if_there(bank, values["file_name"])
    if not document:
        return False
    word = re.escape(values["old_text"].strip())
    is_there = re.search(rf"(?<![\w.:-]){word}(?![\w-]|[.:]\d)", document.text)
    # A passage needs no version. With one, several lines are more likely the whole new text.
    looks_whole = "expected_version" in values and "\n" in values["content"].strip()
    if is_there and not looks_whole:
        return True
    if not is_there and "section_header" in values:
        return False
    raise BankError(
        "invalid_argument",
        f'old_text "{clip(values["old_text"])}" may stand for no value, so nothing was written. '
        "Give more of the passage, or leave old_text out to replace all of the text.",
    )


def _replaces_a_file(bank: Bank, values: dict[str, Any]) -> bool:
    """Say whether content, as a bare word with no line end, would become all of a file's text."""
    if "old_text" in values or "section_header" in values or values["content"].endswith("\n"):
        return False
    return _read_if_there(bank, values["file_name"]) is not None
