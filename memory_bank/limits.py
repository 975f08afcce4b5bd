"""Every size limit, in bytes of UTF-8 unless its name says otherwise."""

from memory_bank.errors import BankError

KB = 1024
MB = 1024 * KB

ENTRY = 256 * KB
FILE = 16 * MB
# Parsing takes time and memory for each line, and 16 MB of very short lines would take gigabytes.
FILE_LINES = 250_000
# A note that is too large to be parsed is still searched for secrets, up to this size.
SEARCHED_NOTE = 128 * MB
FRONT_MATTER = 16 * KB
QUERY = 8 * KB
NAME = 1 * KB
PATH = 4 * KB
HTTP_BODY = 4 * MB

# For one document in a collection: its size on disk, its size unpacked, and the text in it.
DOCUMENT = 25 * MB
DOCUMENT_UNPACKED = 100 * MB
DOCUMENT_TEXT = 8 * MB
DOCUMENT_PAGES = 2_000
DOCUMENT_SECONDS = 120
DOCUMENT_MEMORY = 2048 * MB
PASSAGE_CHARACTERS = 1_200
# For a project's README, one of its decision records or a file of rules.
PROJECT_DOCUMENT = 1 * MB
COLLECTION_FILES = 20_000
COLLECTION_PASSAGES = 200_000

SOURCE_FILE = 1 * MB

# For another program's store: its size if it is one file, and its files if it is a folder.
IMPORTED_FILE = 128 * MB
IMPORTED_FILES = 100_000

# How many steps a caller may follow from an entry or a symbol, and how many nodes a map may have.
LINK_DEPTH = 3
CODE_DEPTH = 10
CODE_NODES = 500

# The tools describe these defaults, without loading the code that uses them.
DEFAULT_CODE_NODES = 50
DEFAULT_ARCHIVE_DAYS = 90
DEFAULT_CONFIDENCE = 0.3

# Cline cuts the middle out of a longer reply.
REPLY_CHARACTERS = 8_000
READ_CHARACTERS = 80_000
SMALLEST_REPLY_CHARACTERS = 1_000
SMALLEST_BRIEF_CHARACTERS = 200


def characters(text: str) -> int:
    """Count characters as a JavaScript client does: in UTF-16 units, so an emoji is two."""
    if text.isascii():
        return len(text)
    return len(text.encode("utf-16-le", "replace")) // 2


def describe(size: int) -> str:
    """Format a number of bytes for a message, such as "256 KB" or "16 MB"."""
    if size >= MB:
        return f"{size // MB} MB"
    return f"{size // KB} KB"


def check(what: str, size: int, limit: int, advice: str) -> None:
    """Raise if `size` is over `limit`, with a message that names `what` and ends in `advice`."""
    if size > limit:
        message = f"{what} is {size:,} bytes, over the limit of {describe(limit)}. {advice}"
        raise BankError("too_large", message)


def has_too_many_lines(text: str) -> bool:
    """Say whether `text` has more than FILE_LINES lines, whichever line ending it uses."""
    if len(text) <= FILE_LINES:
        return False
    line_count = max(text.count("\n"), text.count("\r"))
    if not text.endswith(("\n", "\r")):
        line_count += 1
    return line_count > FILE_LINES
