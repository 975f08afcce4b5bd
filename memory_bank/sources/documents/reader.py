"""Read documents in a separate process, so that one which hangs or eats memory harms no server.

A request is a line with the extension and the size, such as "pdf 1024", and then the file's bytes.
The reply is a `ReadResult`, as one line of JSON.
"""

import json
import pkgutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, NamedTuple

from memory_bank import limits
from memory_bank.sources.documents.formats.extraction import Unreadable
from memory_bank.sources.documents.passages import Passage, make_passages
from memory_bank.storage import processes

if sys.platform == "linux":
    import resource

# By extension, a function in `formats`. It is loaded on first use, since most calls read nothing.
READERS = {
    "md": "text:read_markdown",
    "markdown": "text:read_markdown",
    "mdx": "text:read_markdown",
    "txt": "text:read_plain",
    "text": "text:read_plain",
    "rst": "text:read_plain",
    "adoc": "text:read_plain",
    "html": "markup:read_html",
    "htm": "markup:read_html",
    "xhtml": "markup:read_html",
    "xml": "markup:read_xml",
    "csv": "table:read_table",
    "tsv": "table:read_table",
    "pdf": "office:read_pdf",
    "docx": "office:read_docx",
    "yaml": "text:read_yaml",
    "yml": "text:read_yaml",
}
# By extension, the package of the `documents` extra that its reader imports.
_PACKAGES = {"pdf": "pypdf", "docx": "docx"}


class ReadResult(NamedTuple):
    """What came of reading one document."""

    passages: list[Passage]
    # The date, outcome and status that the document gives for itself.
    header: dict[str, str]
    # What is wrong, worded to follow the file's name. If there are passages, it is only a warning.
    problem: str = ""
    remedy: str = ""
    # False if the problem may lie with this machine, so that the same bytes deserve another try.
    is_final: bool = True

    @classmethod
    def failure(cls, problem: str, remedy: str, *, is_final: bool = True) -> "ReadResult":
        """Make the result for a document that could not be read at all."""
        return cls([], {}, problem, remedy, is_final)

    @classmethod
    def from_json(cls, values: list[Any]) -> "ReadResult":
        """Rebuild a result from the nested lists that JSON makes of it."""
        passages, *other_fields = values
        return cls([Passage(*passage) for passage in passages], *other_fields)


def lacks_package(extension: str) -> bool:
    """Say whether this format needs a package that is not installed."""
    return extension in _PACKAGES and not find_spec(_PACKAGES[extension])


class ReaderProcess:
    """The other process. It starts with the first document, and again after one that ends it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, extension: str, data: bytes) -> ReadResult:
        """Have the process read one document, and stop the process if it takes too long."""
        if self._process is None:
            self._process = processes.start(
                # -P keeps the project's own files, in the working directory, from being imported.
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        process = self._process
        assert process.stdin and process.stdout
        timer = threading.Timer(limits.DOCUMENT_SECONDS, processes.stop, [process])
        timer.daemon = True
        timer.start()
        try:
            process.stdin.write(f"{extension} {len(data)}\n".encode() + data)
            process.stdin.flush()
            return ReadResult.from_json(json.loads(process.stdout.readline()))
        except (OSError, ValueError):
            self.close()
            return ReadResult.failure(
                f"took over {limits.DOCUMENT_SECONDS} seconds, or stopped the reader.",
                "Split it, or save it anew.",
                is_final=False,
            )
        finally:
            timer.cancel()

    def close(self) -> None:
        """Stop the process, if it is running, and close its pipes."""
        process = self._process
        self._process = None
        if process:
            with suppress(OSError), process:
                processes.stop(process)


def read(extension: str, data: bytes) -> ReadResult:
    """Read one document in this process."""
    extract = pkgutil.resolve_name(f"memory_bank.sources.documents.formats.{READERS[extension]}")
    try:
        extraction = extract(data)
        passages = make_passages(extraction.paragraphs)
    except Unreadable as error:
        return ReadResult.failure(error.message, error.remedy)
    except MemoryError:
        limit = limits.describe(limits.DOCUMENT_MEMORY)
        return ReadResult.failure(f"needs over {limit} of memory.", "Split it.")
    except Exception as error:  # noqa: BLE001 - parsers raise all sorts on a damaged file.
        problem = f"is damaged, or is no {extension.upper()} file ({type(error).__name__})."
        return ReadResult.failure(problem, "Save it anew.")
    return ReadResult(passages, extraction.header, extraction.warning, extraction.remedy)


def _answer_requests() -> None:
    requests = sys.stdin.buffer
    replies = sys.stdout
    # Whatever a library prints must not pass for a reply.
    sys.stdout = sys.stderr
    _limit_memory()
    while request := requests.readline():
        extension, size = request.decode().split()
        data = requests.read(int(size))
        _set_alarm(2 * limits.DOCUMENT_SECONDS)
        print(json.dumps(read(extension, data)), file=replies, flush=True)
        _set_alarm(0)


def _limit_memory() -> None:
    if sys.platform == "linux":
        with suppress(ValueError):  # There is a lower limit already.
            resource.setrlimit(resource.RLIMIT_AS, (limits.DOCUMENT_MEMORY, limits.DOCUMENT_MEMORY))


def _set_alarm(seconds: int) -> None:
    """End this process after `seconds`, in case the server is no longer there to. 0 cancels it."""
    if sys.platform != "win32":
        signal.alarm(seconds)


if __name__ == "__main__":
    _answer_requests()
