"""append_memory_bank_entry: one stamped entry, at most once for each request."""

from datetime import datetime, timedelta

from memory_bank import limits
from memory_bank.bank import Bank, Edit
from memory_bank.errors import BankError, clip, quoted
from memory_bank.markdown import append as appending
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import digest, random_id
from memory_bank.store import files, names, settings
from memory_bank.tools.arguments import Argument
from memory_bank.tools.replies import Reply
from memory_bank.tools.tool import FILE_NAME, Call, Tool, check_storable, heading

_REPLAY_PERIOD = timedelta(days=30)
_LONGEST_SESSION = 128


def append(
    call: Call, file_name: str, entry: str, section_header: str | None = None, request_id: str = "", session: str = ""
) -> Reply:
    limits.check(
        "entry", len(entry.encode()), limits.ENTRY, "Split it, or save it as a file with write_memory_bank_file."
    )
    if len(session) > _LONGEST_SESSION:
        raise BankError("invalid_argument", f"session must be an id of at most {_LONGEST_SESSION} characters.")
    wanted = heading(section_header)
    check_storable(entry, section_header, session)
    configured = settings.load(call.bank.folder)
    if configured.problem:
        raise BankError("invalid_settings", f"{configured.problem} Until then entries cannot be stamped.")

    def change(document: Document, exists: bool) -> Edit[Reply]:
        # Taken under the lock, so that stamps in a file never run backwards.
        now = datetime.now(configured.timezone)
        request = request_id and digest(
            "append", request_id, document.name, entry, section_header or "", session, length=12
        )
        if request and (first := _first_answer(call.bank, request, now)):
            return Edit(None, _reply(first["id"], first["file"], first["section"], []) | {"replayed": True})
        done = appending.append(
            document, entry, wanted, now, {"id": random_id(), "session": session.strip(), "req": request}
        )
        if not exists and (close := names.close_to(document.name, files.sweep(call.bank.folder).stamps)):
            done.remarks.append(f"The file is new; close names that were already there: {quoted(close)}.")
        return Edit(done.document, _reply(done.entry.id, document.name, done.entry.section, done.remarks), reason=None)

    return call.bank.write(file_name, change).result


def _reply(entry_id: str, file: str, section: str, remarks: list[str]) -> Reply:
    where = f'{file} under "{clip(section)}"' if section else file
    return {"status": "success", "message": " ".join([f"Appended to {where}.", *remarks]), "id": entry_id}


def _first_answer(bank: Bank, request: str, now: datetime) -> dict[str, str] | None:
    """Where an earlier call with this request put its entry. The entry may have been moved or removed since."""
    assert now.tzinfo
    since = now - _REPLAY_PERIOD
    for document in bank.refresh().documents.values():
        if f"req:{request}" not in document.text:
            continue
        for entry in document.entries:
            if entry.field("req") == request and (not entry.stamp or entry.stamp.at(now.tzinfo) >= since):
                return {"id": entry.id, "file": entry.file, "section": entry.section}
    return bank.trash.answer_to(request, since)


TOOL = Tool(
    "append_memory_bank_entry",
    "Add a stamped entry without reading the file first. Call it whenever you decide something or finish a step. "
    "Creates a missing heading, file or bank.",
    (
        FILE_NAME,
        Argument("entry", "The Markdown to record, with no date or bullet.", required=True),
        Argument(
            "section_header", 'The heading to add it under, such as "## Decisions". Default: the end of the file.'
        ),
        Argument("request_id", "Any unique text. Repeating the call with it writes nothing twice."),
        Argument("session", "A work session's id, stored with the entry."),
    ),
    append,
)
