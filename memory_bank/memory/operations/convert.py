"""Rewrite notes as UTF-8, from an encoding that the user names. Nothing here guesses one."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from memory_bank import limits
from memory_bank.bank import Bank
from memory_bank.errors import BankError, clip, write_failure
from memory_bank.markdown import encoding, lines
from memory_bank.storage import atomic, files, lock, names

# Python counts these as text encodings, but no file is saved in them.
_NOT_FOR_FILES = ("unicode-escape", "raw-unicode-escape", "idna", "punycode", "charmap", "utf-7")
# The codecs that take their byte order from a mark, and would otherwise assume one.
_BYTE_ORDER_MARKS = {
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
}
# Python's "surrogateescape" keeps each byte that does not decode as one of these.
_UNDECODED_BYTES = re.compile("[\udc80-\udcff]+")
_DECODED_NON_ASCII = re.compile("[^\x00-\x7f\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class ConvertedFile:
    """A note that is now UTF-8."""

    file: str
    # A copy of its old bytes, for when the encoding was the wrong one.
    original: Path
    # One converted line, by which the user can tell whether it was.
    sample: str


@dataclass(frozen=True, slots=True)
class _Conversion:
    name: str
    path: Path
    old_data: bytes
    text: str


def convert_files(
    bank: Bank, file_names: Sequence[str], encoding_name: str, *, mixed: bool | None = None
) -> list[ConvertedFile]:
    """Rewrite notes as UTF-8, keeping a copy of each. If one is refused, none is changed.

    A note may be partly UTF-8 already, as when two editors have saved it. `mixed` says whether to
    keep such parts or to take them for a coincidence. If it is None, such a note is refused.
    """
    codec = _find_codec(encoding_name)
    prepared = [_prepare(bank, file_name, codec, mixed) for file_name in file_names]
    # A file that is named twice is converted once.
    conversions = {conversion.path: conversion for conversion in prepared}
    converted: list[ConvertedFile] = []
    with lock.hold(bank.folder) as held:
        for conversion in conversions.values():
            try:
                converted.append(_save(bank, conversion, held))
            except BankError as error:
                raise _with_progress(error, converted) from error
    return converted


def _find_codec(encoding_name: str) -> str:
    """Return Python's own name for an encoding of text files."""
    try:
        codec = codecs.lookup(encoding_name).name
        # This fails for the codecs that are not for text, such as base64.
        "a".encode(codec)
    except (LookupError, ValueError):
        codec = ""
    if not codec or codec in _NOT_FOR_FILES:
        raise BankError(
            "invalid_argument",
            f'"{clip(encoding_name)}" is not an encoding of text files. '
            "Name one such as cp1252, cp1251, shift_jis, gbk, utf-16-le or utf-32.",
        )
    return codec


def _prepare(bank: Bank, file_name: str, codec: str, mixed: bool | None) -> _Conversion:
    """Read and decode one note, and refuse it if the result would not be a good one."""
    name = bank.tree.resolve(file_name)
    path = bank.tree.path(bank.tree.confine(name))
    contents = files.read(path, name)
    if not contents:
        raise names.not_found_error(name, bank.refresh().names)
    # Converting good text again would garble it.
    if not encoding.decode(contents.data).damage:
        raise _refuse(f"{name} already reads properly, so it needs no converting.")
    text = _decode(name, contents.data, codec, mixed).removeprefix(encoding.BYTE_ORDER_MARK)
    if "\0" in text:
        raise _refuse(
            f"Read as {codec}, {name} holds NUL characters. Name another encoding, such as "
            "utf-16-le or utf-32, or take them out in an editor."
        )
    limits.check(f"As UTF-8, {name}", len(text.encode()), limits.FILE, "Split it first.")
    try:
        atomic.check_writable(path)
    except OSError as error:
        raise write_failure(error, name) from error
    return _Conversion(name, path, contents.data, text)


def _decode(name: str, data: bytes, codec: str, mixed: bool | None) -> str:
    if codec in _BYTE_ORDER_MARKS and not data.startswith(_BYTE_ORDER_MARKS[codec]):
        raise _refuse(f"{name} has no {codec} byte order mark. Name {codec}-le or {codec}-be.")
    # In UTF-16 and UTF-32, no run of bytes can be told to be UTF-8 instead.
    can_be_mixed = not codec.startswith(("utf-16", "utf-32"))
    if mixed and not can_be_mixed:
        raise _refuse(f"--mixed does not work with {codec}. Mend {name} in an editor.")
    if mixed is None and can_be_mixed:
        _refuse_if_mixed(name, data, codec)
    try:
        if mixed:
            return _decode_mixed(data, codec)
        return data.decode(codec)
    except UnicodeDecodeError as error:
        bad_bytes = error.object[error.start : error.end].hex(" ")
        raise _refuse(
            f"{name} is not valid {codec}, which has no character for the bytes {bad_bytes}. "
            "Name another encoding."
        ) from error


def _refuse_if_mixed(name: str, data: bytes, codec: str) -> None:
    """Stop at text that reads as UTF-8, since only the user can tell whether that is chance."""
    is_single_byte = _is_single_byte(codec)
    for number, line in enumerate(data.splitlines(), 1):
        text = line.decode(errors="surrogateescape")
        # In an encoding such as GBK, parts of most lines are valid UTF-8 by chance.
        if _DECODED_NON_ASCII.search(text) and (is_single_byte or _is_utf8(line)):
            excerpt = clip(encoding.scrub(text))
            raise _refuse(
                f'Line {number} of {name} has text that reads as UTF-8: "{excerpt}". '
                f"Add --mixed to keep such text, or --not-mixed to read all of the file as {codec}."
            )


def _decode_mixed(data: bytes, codec: str) -> str:
    """Keep what is valid UTF-8, and decode the rest.

    That is decided byte by byte if the codec has one byte a character, and otherwise line by line.
    """
    if _is_single_byte(codec):

        def decode_run(run: re.Match[str]) -> str:
            return run[0].encode(errors="surrogateescape").decode(codec)

        return _UNDECODED_BYTES.sub(decode_run, data.decode(errors="surrogateescape"))
    byte_lines = data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
    return "".join(line.decode("utf-8" if _is_utf8(line) else codec) for line in byte_lines)


def _is_single_byte(codec: str) -> bool:
    """Return whether every byte is a character by itself, and none waits for a second one."""
    make_decoder = codecs.getincrementaldecoder(codec)
    return all(make_decoder("replace").decode(bytes([byte])) for byte in range(256))


def _is_utf8(data: bytes) -> bool:
    return not _UNDECODED_BYTES.search(data.decode(errors="surrogateescape"))


def _save(bank: Bank, conversion: _Conversion, held: lock.Held) -> ConvertedFile:
    """Store the old bytes, and then replace the file unless somebody has saved it meanwhile."""
    new_data = conversion.text.encode()
    try:
        original = bank.trash.keep_bytes(conversion.old_data)
        is_saved = held.is_intact() and atomic.replace_unless_changed(
            conversion.path, conversion.old_data, new_data, held.scratch
        )
    except OSError as error:
        raise write_failure(error, conversion.name) from error
    if not is_saved:
        raise BankError(
            "busy", f"Another program changed {conversion.name}, so it was not converted."
        )
    return ConvertedFile(conversion.name, original, _choose_sample(conversion.text))


def _choose_sample(text: str) -> str:
    """Return the first line that is not ASCII, where a wrong encoding shows, or else the first."""
    text_lines = [line.strip() for line in lines.split(text) if line.strip()]
    telling = [line for line in text_lines if not line.isascii()]
    return clip(next(iter(telling or text_lines), ""))


def _refuse(reason: str) -> BankError:
    return BankError("invalid_argument", f"{reason} Nothing was changed.")


def _with_progress(error: BankError, converted: list[ConvertedFile]) -> BankError:
    """Add to an error the files that were converted before it, and where their copies are."""
    message = error.message
    for earlier in converted:
        message += f" Before that, {earlier.file} was converted; its copy is {earlier.original}."
    return BankError(error.code, message)
