"""What must hold of our parsers for any input. Each target takes bytes, and fails by raising.

An input is text, cut into a target's arguments at each record separator, so that seeds and findings
can be read.
"""

import json
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

from memory_bank.errors import BankError
from memory_bank.git.merge import files
from memory_bank.markdown import append as appending
from memory_bank.markdown import changes, document, encoding, items, lines, move, replace
from memory_bank.markdown import dates as dating
from memory_bank.markdown import edit as editing
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import STATUSES, Entry, Link
from memory_bank.markdown.outline import Heading
from memory_bank.markdown.revision import Revision
from memory_bank.search import excerpts, scoring, spelling, words
from memory_bank.search.index import Index
from memory_bank.sources.capture import transcripts as reader
from memory_bank.sources.capture.conversation import Conversation

SEPARATOR = "\x1e"

_NOW = datetime(2026, 3, 2, 9, 14, 5)
_NEW_ID = "zzzzzzzz"
_NAMES = ("notes.md", "progress.md", "decisionLog.md", "archive/tasks.md")
_RUN_LENGTH = 40_000
# A word that search must find, on a line with nothing that could make it syntax.
_PLAIN_NEEDLE = re.compile(r"[-#*\w ]* needle\s*")


def entries(data: bytes) -> None:
    """Parse any bytes as a file, and then as an edit.

    The edit's arguments are a file's start, a passage, its end and what replaces the passage.
    """
    source = encoding.decode(data)
    assert source.encode() == data or source.damage
    _check(document.parse(_name(data), source))

    start, old, end, new = _arguments(data, 4)
    parsed = _parse(start + old + end, data)
    _check(parsed.splice(len(start), len(start + old), new))
    searchable = " ".join(
        f"{entry.content} {entry.title} {entry.section} {entry.label}" for entry in parsed.entries
    )
    assert "needle" in searchable or not any(map(_PLAIN_NEEDLE.fullmatch, lines.split(parsed.text)))


def append(data: bytes) -> None:
    """A file, the text to add and its heading."""
    before, text, heading = _arguments(data, 3)
    old = _parse(before, data)
    if not text.strip() or _NEW_ID in before:
        return
    try:
        wanted = Heading.parse(heading) if heading else None
        done = appending.append(old, text, wanted, _NOW, {"id": _NEW_ID})
    except BankError:
        # Only a heading can be at fault: the end of a file takes any text.
        assert heading
        return
    new = done.document
    _check_write(
        old, lambda target: appending.append(target, text, wanted, _NOW, {"id": _NEW_ID}).document
    )
    (added,) = (entry for entry in new.entries if entry.id == _NEW_ID)
    assert (added.content, added.title, added.stamp) == (
        items.clean(text),
        "",
        dating.Stamp(_NOW, True),
    )
    assert not changes.difference(old.text, new.text).lost_lines
    assert editing.written_ids(new) == sorted([*editing.written_ids(old), _NEW_ID])
    # A new heading may be an entry in itself, or outdate an earlier one of its name. A page gains
    # blank lines.
    if len(new.sections) == len(old.sections) and not old.page:
        # A checkbox in the text of a task is an entry too.
        piece = new.piece_of(added)
        assert piece
        own_lines = range(piece.line, piece.end)
        others = [entry for entry in _listed(new) if new.entries[entry] not in own_lines]
        assert others == _listed(old)


def edit(data: bytes) -> None:
    """A file, an entry's new text, and a number that picks the entry and what else changes."""
    before, content, number = _arguments(data, 3)
    old, pick = _parse(before, data), sum(number.encode())
    listed = _listed(old)
    if not listed or len({entry.id for entry in listed}) < len(listed):
        return
    entry = listed[pick % len(listed)]
    status = (None, "archived", "superseded")[pick % 3]
    link = {Link("about", _NEW_ID): "a | [b]"} if pick % 5 == 1 else {}
    revision = Revision(items.clean(content) or None, status=status, link=link)
    with suppress(BankError):
        new, revised = editing.revise(old, entry, revision)
        _check_write(
            old,
            lambda target: editing.revise(target, _listed(target)[listed.index(entry)], revision)[
                0
            ],
        )
        assert (revised.id, revised.kind) == (entry.id, entry.kind)
        assert status in (None, revised.status)
        assert entry == old.page or set(editing.written_ids(old)) <= set(editing.written_ids(new))
    if entry != old.page:
        with suppress(BankError):
            _check_write(
                old, lambda target: move.remove(target, _listed(target)[listed.index(entry)])
            )
        with suppress(BankError):
            left, lifted = move.lift(old, entry)
            _check(move.put_down(left, appending.spot_under(left, Heading("Moved")), lifted)[0])


def rewrite(data: bytes) -> None:
    """A file, new text for it or for a section, and that section's heading."""
    before, content, heading = _arguments(data, 3)
    old, content = _parse(before, data), lines.to_lf(content)
    assert lines.to_lf(changes.with_line_ends(before, content, lines.line_end(before))) == content

    def write(target: Document) -> Document:
        if heading:
            return replace.replace_section(
                target, Heading.parse(heading), content, document.version(target.text)
            ).document
        return replace.replace_file(target, content, document.version(target.text)).document

    with suppress(BankError):
        new = _check_write(old, write)
        if (change := changes.difference(before, new.text)).lost_lines:
            assert lines.to_lf(changes.revert(new.text, change)).rstrip("\n") == lines.to_lf(
                before
            ).rstrip("\n")


def bookkeeping(data: bytes) -> None:
    """A value for a field, and fields as a later version may have written them."""
    value, written = _arguments(data, 2)
    fields = (("id", _NEW_ID), ("key", value or "none"))
    assert (
        items.parse(items.render(items.Head(fields=fields), "Text").rstrip(), listed=True).fields
        == fields
    )

    old = _parse(f"- Text <!-- id:{_NEW_ID} {' '.join(written.split())} -->\n", data)
    if (entry := old.written(_NEW_ID)) and entry.content == "Text":
        _, revised = editing.revise(old, entry, Revision("Other text", fields={"pinned": "yes"}))
        assert (revised.id, revised.content) == (entry.id, "Other text")
        for name, _ in entry.fields:
            assert name in ("pinned", "title") or revised.field(name) == entry.field(name)


def dates(data: bytes) -> None:
    (text,) = _arguments(data, 1)
    line = lines.to_lf(text).partition("\n")[0]
    dated = dating.split_leading_date(line)
    assert not dated or line.endswith(dated.rest)
    for stamp in filter(None, [dated and dated.stamp, dating.find(line), dating.parse(line)]):
        for zone in (UTC, timezone(timedelta(hours=14))):
            stamp.at(zone).timestamp()
            again = dating.parse(stamp.iso(zone))
            assert again and (again.at(zone), again.has_time) == (stamp.at(zone), stamp.has_time)


def queries(data: bytes) -> None:
    """Check that FTS5 takes any query, and that a text finds itself.

    The arguments are a query, and more text for the entry that holds it.
    """
    text, more = _arguments(data, 2, keep_nul=True)
    query = words.parse(text)
    index, item = (
        Index(),
        items.render(
            items.Head(date=items.format_stamp(_NOW), fields=(("id", _NEW_ID),)), f"{text} {more}"
        ),
    )
    index.update({"notes.md": document.parse("notes.md", encoding.Source(item))})
    (scores,) = scoring.by_keyword([index], spelling.correct([index], query, None)[0].terms)
    scoring.by_literal(index, query.literal)
    if query.terms:
        scoring.by_title(index, query)
        assert scores
        assert scoring.with_phrases(index, scores, query.phrases) == scores
    assert len(excerpts.cut_around(item, excerpts.find_occurrences(item, query.words), 40)) <= 40
    index.update({})
    assert not any(index.count(term.expression) for term in query.terms)


def merge(data: bytes) -> None:
    """Merge three versions that are made from runs of text.

    Each run follows a digit whose bits say who has it: the base 1, ours 2 and theirs 4.
    """
    runs = [run for run in _arguments(data, 30) if run]
    base, ours, theirs = (
        "".join(run[1:] for run in runs if ord(run[0]) & bit) for bit in (1, 2, 4)
    )
    sources = [encoding.Source(version) for version in (base, ours, theirs)]
    files.merge_sources(_name(data), *sources, choice="both")
    merged = files.merge_sources(_name(data), *sources)
    if not merged or merged.conflicts:
        return
    kept = merged.source.text
    for side, other in ((ours, theirs), (theirs, ours)):
        assert _words(side) - _words(base) <= _words(kept)
        # Otherwise two edits of one line may have been joined.
        if _lines(base) <= _lines(other) and not any(
            "id:" in line for line in _lines(other) - _lines(base)
        ):
            # Rows are merged by cell, so only their words need last.
            assert {
                line for line in _lines(side) - _lines(base) if _words(line) and "|" not in line
            } <= _lines(kept)


def transcripts(data: bytes) -> None:
    """Read messages, one a line, as each client stores them.

    Other lines are taken for what somebody said or ran.
    """
    listed = [
        message for at, line in enumerate(data.split(b"\n")) for message in _messages(at, line)
    ]
    stored = [
        (
            "claude-code",
            "".join(f"{json.dumps({'message': message})}\n" for message in listed).encode() + data,
        ),
        ("cline", json.dumps(listed).encode()),
        ("cline", json.dumps({"messages": listed}).encode()),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "transcript")
        for client, content in stored:
            path.write_bytes(content)
            transcript, conversation = reader.Transcript(client, path), Conversation()
            read = list(reader.read(transcript, 0, path.parent))
            assert not read or list(reader.read(transcript, read[0].end, path.parent)) == read[1:]
            found = [
                lesson
                for part in read
                for event in part.events
                for lesson in conversation.follow(event, path)
            ]
            # The state is stored between runs, and the lessons go into files.
            assert (
                Conversation.from_json(json.loads(json.dumps(asdict(conversation)))) == conversation
            )
            for lesson in filter(None, [*found, conversation.make_handoff()]):
                assert lesson.content.encode().strip() and "\0" not in lesson.content


def long_runs(data: bytes) -> None:
    """Look for time that grows faster than the input, which times out.

    The arguments are a start, a unit that is repeated, and an end.
    """
    start, unit, end = _arguments(data, 3)
    text = (
        start
        + unit
        * min(_RUN_LENGTH // max(len(unit), 1), 2000 if re.search("[\r\n]", unit) else _RUN_LENGTH)
        + end
    )
    with suppress(BankError):
        appending.append(_parse(text, data), text, None, _NOW, {"id": _NEW_ID})
    words.prepare(text)
    words.parse(text[:8000])
    transcripts(json.dumps(text).encode())


def _arguments(data: bytes, count: int, *, keep_nul: bool = False) -> list[str]:
    """The tools refuse to store NUL, and a file's byte order mark is no part of its text."""
    text = data.decode(errors="ignore")
    found = (text if keep_nul else text.replace("\0", "")).split(SEPARATOR)
    return [argument.lstrip("\ufeff") for argument in (found + [""] * count)[:count]]


def _name(data: bytes) -> str:
    return _NAMES[len(data) % len(_NAMES)]


def _parse(text: str, data: bytes) -> Document:
    return document.parse(_name(data), encoding.Source(text))


def _listed(parsed: Document) -> list[Entry]:
    return [entry for entry in parsed.entries if not entry.is_search_only]


def _check(parsed: Document) -> None:
    """Its blocks hold all of its text, and it is what a parse from nothing gives."""
    assert parsed.front.text + "".join(block.text for block in parsed.blocks) == parsed.text
    assert parsed.line_numbers[-1] == len(lines.split(parsed.text))
    fresh = document.parse(parsed.name, parsed.source)
    assert [(block.type, block.text, block.closer) for block in parsed.blocks] == [
        (block.type, block.text, block.closer) for block in fresh.blocks
    ]
    assert list(parsed.entries.items()) == list(fresh.entries.items())
    assert list(parsed.entries.values()) == sorted(parsed.entries.values())
    assert all(entry.status in STATUSES for entry in parsed.entries)
    parsed.faults()


def _check_write(old: Document, write: Callable[[Document], Document]) -> Document:
    """Line ends make no difference to which lines are written."""
    new = write(old)
    _check(new)
    if "\r" in old.text:
        with_lf = document.parse(old.name, encoding.Source(lines.to_lf(old.text)))
        assert lines.to_lf(new.text) == write(with_lf).text
    return new


def _lines(text: str) -> set[str]:
    return set(lines.to_lf(text).split("\n"))


def _words(text: str) -> set[str]:
    """Without stamps, bullets and bookkeeping, of which a merge may keep one side's."""
    text = re.sub(
        r"<!-- *id:.*|\[[\d :-]+\] -|\[X\]|\d+[.)]|(?i:revision|agent|session|req)\W*:.*",
        " ",
        lines.to_lf(text),
    )
    return set(re.findall(r"[^\W_]+", text))


def _messages(at: int, line: bytes) -> list[object]:
    said: object = line.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        said = json.loads(line)
    if not isinstance(said, str):
        return [said]
    call = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": said}}
    result = {"type": "tool_result", "tool_use_id": "1", "content": said, "is_error": at % 2 == 0}
    text = {"type": "text", "text": said}
    return [
        {"role": "assistant", "content": [text, call]},
        {"role": "user", "content": [result, text]},
    ]


class Target(NamedTuple):
    run: Callable[[bytes], None]
    # Each is a target's arguments.
    examples: Sequence[Sequence[str]]
    # For the fuzzer's dictionary: it cannot see into a regular expression.
    tokens: Sequence[str]

    @property
    def seeds(self) -> list[bytes]:
        return [SEPARATOR.join(example).encode() for example in self.examples]


_FILES = (
    "# Log\n\n## Decisions\n\n"
    "- [2026-02-11 16:02:31] - **(superseded)** Use Redis <!-- id:7hq2m0cd kind:decision -->\n"
    "  It is there.\n  - about [[k3f9x2ab|Queue]]\n\n## Done\n\n- [x] Ship #web\n"
    "  - [ ] Tell them\n",
    "## 2025-04-27: Queue\r\n\r\n### Decision\r\nUse Postgres\r\n\r\n### Why\r\nOne store\r\n\r\n"
    "Status: done\r\n",
    "Next steps:\n1. Test\n2. Ship ✅\n\n[2025-05-02] - **Title**\nBelow it\n\nNotes\n---\n```sh\n"
    "make\n```\n",
    "| Date | Decision | Status |\n|---|---|---|\n| 2025-01-02 | Use uv | Done |\n"
    "| 2025-01-03 | Pin it | WIP |\n",
    "---\nid: m2d7c9qa\nkind: spec\ntags: [a, b]\nrevision: 1\n---\n\nRuns jobs.\n\n- [ ] Poll\n\n"
    "- uses [[Queue]]\n",
    "## Notes\n<!-- id:0123456789 kind:note -->\n\nProse\n\n<<<<<<< ours\n- a\n=======\n- b\n"
    ">>>>>>> theirs\n",
    "```markdown\n# Tasks\n- [ ] Wrapped\n```\n",
)
_DATES = (
    "2025-04-27",
    "2025/4/27",
    "4/27/2025, 3:15 PM",
    "27.04.2025",
    "Sun, April 27th, 2025",
    "27 de abril de 2025",
    "2025年4月27日",
    "2025-01-XX",
    "[2025-04-27 10:00:00] - ",
    "**2025-04-27T10:00:00.5+05:30**: ",
    " 10:00 UTC-3",
)
_MARKDOWN = (
    "\n",
    "\n\n",
    "\r",
    "\r\n",
    "\n  ",
    "\n    ",
    "\t",
    "\xa0",
    "\x0c",
    "\u2028",
    "\u3000",
    "\\",
    "`",
    "**",
    "~~",
    "\n# ",
    "\n## ",
    "\n### ",
    "\n- ",
    "\n* ",
    "\n1. ",
    "\n  - ",
    "\n> ",
    "[ ] ",
    "[x] ",
    "✅",
    " > ",
    ": ",
    " | ",
    "\n```\n",
    "\n~~~",
    "```markdown\n",
    "\n---\n",
    "\n===\n",
    "\n|---|---|\n",
    "<pre>",
    "<div>",
    "<?",
    "<![CDATA[",
    "<!--",
    "-->",
    "<!-- -->",
    "<!-- closed -->",
    " <!-- id:aaaaaaaa -->",
    " <!-- id:bbbbbbbbbb kind:task -->",
    "title:yes",
    "**(done)** ",
    "- see [[x]]",
    "[[",
    "]]",
    "](a.md)",
    "\n<<<<<<< a\n",
    "\n=======\n",
    "\n>>>>>>> b\n",
    "Decision",
    "Rationale",
    "Context",
    "Next steps",
    "Done",
    "Status: ",
    "None yet",
    "id: ",
    "kind: ",
    " needle\n",
    *_DATES,
    SEPARATOR,
)
_FIELDS = (
    "id:",
    "kind:",
    "tags:",
    "title:yes",
    "key:",
    ":",
    " ",
    "%",
    "%20",
    "%0A",
    "%FF",
    "%3E",
    "--",
    "`",
    "|",
    "é",
)
_QUERIES = (
    '"',
    "“",
    "”",
    "*",
    "^",
    ":",
    " AND ",
    " NEAR(",
    "C++",
    "C#",
    "getUserName",
    "OAuth2",
    "v1.2",
    "the ",
    "_",
    "\0",
    "中文",
    "한국",
    "ไทย",
    "हिन्दी",
    "İ",
    "ß",
    "Σ",
    "ﬁ",
    "①",
    "\u0301",
    "\xad",
    "\ufe0f",
    "\ue000",
    "🚀",
    SEPARATOR,
)
_SAID = (
    "<task>",
    "</task>",
    "<user_input>",
    "<system-reminder>",
    "<thinking>",
    "<execute_command>",
    "<command>",
    "</command>",
    "[execute_command for 'x'] Result:",
    "exit code 1",
    "The user denied this",
    "the user said: ",
    "No. ",
    "Always use ",
    "We decided ",
    " because ",
    "I tried ",
    " but it failed",
    "Next steps:",
    "```",
    " | tail",
    '"tool_use"',
    '"tool_result"',
    '"TodoWrite"',
    '"apply_patch"',
    '"run_commands"',
    '"manage_session"',
    '"end"',
    '"commands":',
    '"todos":',
    '"success":',
    '"cwd":',
    '"timestamp":',
    "null",
    "[]",
    "{}",
    "\\ud800",
    "\\u0000",
    "\\n",
)
_CONVERSATIONS = (
    "make test\nmake build\nNo. Always use pnpm here.\nWe decided on Postgres because it is there.",
    "<execute_command><command>make</command></execute_command>\n"
    "[execute_command for 'make'] Result: exit code 2",
    '{"role":"assistant","content":[{"type":"tool_use","id":"2","name":"Edit","input":{"path":"a.py"}}]}\n'
    '{"role":"user","content":[{"type":"tool_result","tool_use_id":"2","content":[{"success":true,"result":"ok"}]}]}\n'
    '{"role":"assistant","content":[{"type":"tool_use","name":"TodoWrite","input":{"todos":[{"content":"Ship"}]}}]}',
    '{"cwd":"/","timestamp":"2026-03-02T09:14:05Z","message":{"role":"user","content":"<task>Ship '
    'it</task>"}}',
)

TARGETS = {
    target.run.__name__: target
    for target in (
        Target(
            entries,
            [(file[:30], file[30:40], file[40:], "\n- New\n") for file in _FILES],
            _MARKDOWN,
        ),
        Target(
            append,
            [(file, "New\n\n```\nx", name) for file in _FILES for name in ("", "Done")],
            _MARKDOWN,
        ),
        Target(
            edit, [(file, text, "1") for file in _FILES for text in ("", "New\ntext")], _MARKDOWN
        ),
        Target(
            rewrite,
            [(file, "New\n\n- text\n", name) for file in _FILES for name in ("", "Notes")],
            _MARKDOWN,
        ),
        Target(
            bookkeeping, [("a b--c", "kind:task tags:a,b later:x%20y flag")], (*_FIELDS, SEPARATOR)
        ),
        Target(dates, [(date,) for date in _DATES], _DATES),
        Target(
            queries, [('why "job queue" getUserName', "more"), ("C++ 数据库 v1.2", "")], _QUERIES
        ),
        Target(
            merge,
            [(f"7{file}", "2- Ours\n", "4- Theirs\n") for file in _FILES]
            + [
                (f"7{file[:20]}", "2a", f"5{file[20:25]}", f"7{file[25:45]}", "4b", f"7{file[45:]}")
                for file in _FILES
            ],
            (*_MARKDOWN, *(f"{SEPARATOR}{bits}" for bits in range(1, 8))),
        ),
        Target(transcripts, [(conversation,) for conversation in _CONVERSATIONS], _SAID),
        Target(long_runs, [("- ", "a ", "\n"), ("", "## a\n", "")], (*_MARKDOWN, *_SAID)),
    )
}
