"""The views that list entries. Each takes a `limit`, and says whether there are `more`."""

import heapq
from dataclasses import asdict
from typing import Annotated

from pydantic import Field

from memory_bank.markdown.entry import Entry
from memory_bank.memory.criteria import Criteria
from memory_bank.memory.operations import candidates, queue, search
from memory_bank.memory.operations.answers import parse_key
from memory_bank.memory.scope import Scope
from memory_bank.search import excerpts
from memory_bank.server.viewer.cards import CARD_CHARACTERS, Cards
from memory_bank.server.viewer.render import Setting, render, render_line
from memory_bank.tools.replies import Reply

Limit = Annotated[int, Field(ge=1)]

PAGE = 50

_COLUMNS = ("todo", "doing", "blocked", "done", "dropped")
_TASK_CHARACTERS = 200
_REVIEW_CHARACTERS = 800
_NOBODY = "Unknown"


def list_hits(
    scope: Scope,
    query: str = "",
    kind: str = "",
    status: str = "",
    since: str = "",
    tags: str = "",
    limit: Limit = PAGE,
) -> Reply:
    """Return what a search finds."""
    criteria = Criteria(kind=kind, status=status, since=since, tags=tags)
    hits = search.search(scope, query, criteria, limit=limit)
    cards = Cards(scope)
    return {
        "cards": [
            cards.of_stored(hit, hit.excerpt(CARD_CHARACTERS))
            | {"doubt": cards.word_doubt(hit.doubt)}
            for hit in hits
        ],
        "more": hits.has_more,
        "corrected": hits.corrected,
        "warnings": hits.warnings if cards.catalog.documents else [],
    }


def list_tasks(scope: Scope, limit: Limit = PAGE, moved: tuple[str, ...] = ()) -> Reply:
    """Return the board, on which every task and plan has a column.

    Those that were `moved` lead their columns, the latest first, so that they stay in sight.
    """
    cards = Cards(scope)
    columns: dict[str, list[Entry]] = {status: [] for status in _COLUMNS}
    for entry in cards.catalog:
        if entry.kind in ("task", "plan") and not entry.is_search_only:
            is_set_aside = entry.is_obsolete or entry.status not in columns
            columns["dropped" if is_set_aside else entry.status].append(entry)
    recency = {id: position for position, id in enumerate(moved, start=1)}

    def rank(entry: Entry) -> tuple[int, bool, float]:
        return -recency.get(entry.id, 0), not entry.pinned, -entry.sort_time

    described = []
    for status, entries in columns.items():
        first = heapq.nsmallest(limit, entries, key=rank)
        shown = [cards.of_entry(entry, _TASK_CHARACTERS) for entry in first]
        described.append({"status": status, "total": len(entries), "cards": shown})
    return {"columns": described}


def list_dated(scope: Scope, author: str = "", limit: Limit = PAGE) -> Reply:
    """Return the dated entries, newest first, and all who have written one."""
    cards = Cards(scope)
    authors = {
        entry: cards.find_author(entry) or _NOBODY
        for entry in cards.catalog
        if entry.stamp and not entry.is_search_only
    }
    times = {
        entry: entry.stamp.at(cards.zone)
        for entry, name in authors.items()
        if entry.stamp and author in ("", name)
    }
    # Reversed, so that of two entries with the same time, the one further down counts as newer.
    newest = heapq.nlargest(limit, reversed(times), key=times.__getitem__)
    return {
        "cards": [cards.of_entry(entry) for entry in newest],
        "more": len(times) > limit,
        "total": len(times),
        "authors": sorted(set(authors.values()), key=str.casefold),
    }


def list_to_review(scope: Scope, limit: Limit = 4 * PAGE) -> Reply:
    """Return the doubts, the findings and the candidates, as one list."""
    items = queue.list_items(scope) if scope.bank.tree.exists() else queue.list_candidates(scope)
    cards = Cards(scope)
    return {
        "items": [_describe_item(cards, item) for item in items[:limit]],
        "more": len(items) > limit,
        "total": len(items),
        "is_capture_on": candidates.is_capture_on(scope),
    }


def _describe_item(cards: Cards, item: queue.Item) -> Reply:
    setting = Setting(cards.catalog, item.file, is_ours=True)
    described = asdict(item) | {
        "evidence": render_line(item.evidence, setting),
        "remedy": render_line(item.remedy, setting),
    }
    if parse_key(item.key).type == "entry" and (entries := cards.catalog.with_id(item.id)):
        return described | {"card": cards.of_entry(entries[0], _REVIEW_CHARACTERS)}
    excerpt = excerpts.cut_around(item.content, (), _REVIEW_CHARACTERS)
    return described | {"html": render(excerpt, Setting(cards.catalog))}
