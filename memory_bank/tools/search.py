"""search_memory: filters in, hits that fit the reply out."""

import re
from datetime import datetime, timedelta, tzinfo

from memory_bank import limits
from memory_bank.bank import Bank
from memory_bank.errors import BankError, clip
from memory_bank.markdown import dates
from memory_bank.markdown.entry import KINDS, STATUSES
from memory_bank.search import excerpts, ranking, words
from memory_bank.search.ranking import Filters
from memory_bank.store import locate, names, settings
from memory_bank.tools import replies
from memory_bank.tools.arguments import Argument, one_of
from memory_bank.tools.replies import Reply
from memory_bank.tools.tool import OFFSET, Call, Tool

_SHORTEST_EXCERPT = 60
_LONGEST_EXCERPT = 2000
_AGO = re.compile(r"(\d{1,4}) ?(h|d|w)(?:ours?|ays?|eeks?)?(?: ago)?")
_HOURS = {"h": 1, "d": 24, "w": 168}


def search(
    call: Call,
    query: str = "",
    kind: str = "",
    status: str = "",
    tags: tuple[str, ...] = (),
    file_name: str = "",
    since: str = "",
    limit: int = 10,
    offset: int = 0,
    **fields: str,
) -> Reply:
    limits.check("query", len(query.encode()), limits.QUERY, "Search for its main words.")
    zone = settings.load(call.bank.folder).timezone
    filters = Filters(
        zone,
        kinds=_any_of("kind", kind, KINDS),
        statuses=_any_of("status", status, ("open", "pinned", *STATUSES)),
        tags=tuple(tag.lstrip("#").casefold() for tag in tags),
        place=_place(call.bank, file_name) if file_name else "",
        since=_since(since, zone) if since else None,
        fields=tuple(fields.items()),
    )
    parsed = words.parse(query)
    limit = min(limit, call.room // _SHORTEST_EXCERPT)
    with call.bank.index() as index:
        # One more than is asked for tells whether there is a next page.
        hits = ranking.search(index, parsed, filters, offset + limit + 1)[offset:]
    if not hits and not locate.is_bank(call.bank.folder):
        return {"results": [], "warnings": [f"There is no memory bank at {clip(str(call.bank.folder), 300)}."]}
    skipped = call.bank.skipped
    extras = (
        {"warnings": [f"Not all was searched ({len(skipped)} skipped): {clip(skipped[0], 160)}"]} if skipped else {}
    )
    room = call.room - (replies.size(extras) if extras else 0)
    return _fit([replies.hit(hit, zone) for hit in hits[:limit]], len(hits), parsed, offset, room) | extras


def _fit(results: list[Reply], found: int, query: words.Query, offset: int, room: int) -> Reply:
    """Shorten the excerpts before dropping any hit."""
    wanted = query.words or (query.text,)
    places: dict[int, list[tuple[int, str]]] = {}

    def excerpt(at: int, length: int) -> Reply:
        text = results[at]["content"]
        if len(text) <= length:
            return results[at]
        if at not in places:
            places[at] = excerpts.places(text, wanted) if query.text else []
        return results[at] | {"content": excerpts.around(text, places[at], length), "cut": True}

    def build(count: int, length: int) -> Reply:
        more = {"next_offset": offset + count} if count < found else {}
        return {"results": [excerpt(at, length) for at in range(count)]} | more

    whole = build(len(results), _LONGEST_EXCERPT)
    if replies.size(whole) <= room:
        return whole
    count = replies.most_that_fits(lambda count: build(count, _SHORTEST_EXCERPT), len(results), room)
    return build(
        count, replies.most_that_fits(lambda length: build(count, length), _LONGEST_EXCERPT, room, _SHORTEST_EXCERPT)
    )


def _any_of(name: str, given: str, choices: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(one_of(name, word, choices) for word in given.split(",") if word.strip())


def _place(bank: Bank, file_name: str) -> str:
    folder = names.resolve_folder(bank.folder, file_name)
    # With both tasks.md and tasks/, "tasks" is the file and "tasks/" the folder.
    if folder and (file_name.endswith("/") or not (bank.folder / names.resolve(bank.folder, file_name)).exists()):
        return f"{folder}/"
    return bank.read(file_name).name


def _since(given: str, zone: tzinfo) -> datetime:
    if ago := _AGO.fullmatch(given.strip().lower()):
        return datetime.now(zone) - timedelta(hours=int(ago[1]) * _HOURS[ago[2]])
    if stamp := dates.parse(given):
        return stamp.at(zone)
    raise BankError(
        "invalid_argument",
        f'since "{clip(given)}" is not a clear date. Write 2026-03-02, 2026-03-02T09:00, or an age such as 7d.',
    )


TOOL = Tool(
    "search_memory",
    "Search all entries, hand-written ones too, best match first; with no query, newest first. "
    "get_memory gives the whole of a hit that is marked cut.",
    (
        Argument("query", "Plain words, in any language."),
        Argument(
            "kind", "Such as decision, task, focus, question, change, pattern, error or note; several with commas."
        ),
        Argument(
            "status", "open, pinned, todo, doing, blocked, done, dropped, active, resolved, superseded or archived."
        ),
        Argument("tags", "Tags that a hit must all have.", "array"),
        Argument("file_name", "Only this file or folder."),
        Argument("since", "A date such as 2026-03-02, or an age such as 7d."),
        Argument("key", "Only entries with this key."),
        Argument("agent", "Only entries by this agent."),
        Argument("session", "Only entries of this session."),
        Argument("limit", "How many hits. Default 10.", "integer"),
        OFFSET,
    ),
    search,
    read_only=True,
)
