"""Decide which losses are real, and which of those to mention unasked.

A deletion by hand looks like a loss too. So the notice is one line, gives no text, and ends after
a week. Reading must write nothing in the repository, so the user's cache remembers when each loss
was first seen, and which entries git is known to have.
"""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memory_bank.bank import Bank
from memory_bank.errors import BankError
from memory_bank.markdown.entry import digest
from memory_bank.memory.entries.catalog import Catalog
from memory_bank.memory.recovery.losses import Loss, Successors, find_losses
from memory_bank.storage import atomic, user
from memory_bank.storage.journal import Summary

# Only the writes of this long are compared with the files on every brief. `restore` looks at all.
_WATCHED_FOR = timedelta(days=30)
_MENTIONED_FOR = timedelta(days=7)
# So few that the line fits in the brief.
_MOST_IDS = 4

_HOW = "`memory-bank restore --lost` or, if that was meant, `--dismiss`."
REMEDY = f"Run {_HOW}"


@dataclass(slots=True)
class _Seen:
    """What is known of earlier losses, each by its entry's id and that of its last write."""

    # When each happened at the latest, in seconds since 1970.
    times: dict[str, float] = field(default_factory=dict)
    committed: list[str] = field(default_factory=list)


def list_all(bank: Bank, catalog: Catalog, writes: list[Summary]) -> list[Loss]:
    """Return every loss that no file, branch or stash can account for, oldest first.

    That includes what is only in a commit that was amended or reset, or whose branch was deleted.
    """
    losses = find_losses(writes, catalog, or_rewritten=True)
    return _drop_explained(
        bank, catalog, Successors(catalog, writes), losses, _Seen(), or_abandoned=False
    )


def list_recent(bank: Bank, catalog: Catalog) -> list[Loss]:
    """Return the losses of text from the last week that the user has not dismissed."""
    try:
        writes = bank.journal.list_writes(datetime.now(UTC) - _WATCHED_FOR)
    except BankError:
        return []  # Its folder is a link, which the next write will report.
    losses = [loss for loss in find_losses(writes, catalog) if _deserves_notice(loss)]
    if not losses:
        return []

    earlier = _load(bank)
    watched = {f"{id} {write.id}" for write in writes for id in write.changed}
    seen = _Seen(committed=[key for key in earlier.committed if key in watched])
    oldest = time.time() - _MENTIONED_FOR.total_seconds()
    settled = {key for key, when in earlier.times.items() if when < oldest}.union(seen.committed)
    unsettled = [loss for loss in losses if _get_key(loss) not in settled]
    successors = Successors(catalog, writes)
    real = _drop_explained(bank, catalog, successors, unsettled, seen, or_abandoned=True)
    real = [loss for loss in real if not (loss.is_vanished and successors.find_newer_value(loss))]

    seen.times = {key: when for key, when in earlier.times.items() if key in settled & watched}
    for loss in real:
        key = _get_key(loss)
        seen.times[key] = earlier.times.get(key) or _find_last_change(bank, loss)
    if seen != earlier:
        _save(bank, seen)
    return [loss for loss in real if seen.times[_get_key(loss)] >= oldest]


def describe(losses: list[Loss]) -> str:
    """Count and name some losses in one sentence, with none of their text."""
    ids = ", ".join(loss.id for loss in losses[-_MOST_IDS:])
    if len(losses) > _MOST_IDS:
        ids += ", …"
    if len(losses) == 1:
        return f"1 uncommitted entry or edit has vanished: {ids}."
    return f"{len(losses)} uncommitted entries or edits have vanished: {ids}."


def write_warnings(bank: Bank, catalog: Catalog) -> list[str]:
    """Return the one line that mentions the recent losses, or no line if there are none."""
    losses = list_recent(bank, catalog)
    return [f"{describe(losses)} The user can run {_HOW}"] if losses else []


def _deserves_notice(loss: Loss) -> bool:
    # People untick a box or take a tag off by hand too often for that to be worth a word.
    has_lost_text = loss.is_vanished or "content" in loss.reverted or "title" in loss.reverted
    return has_lost_text and not loss.is_dismissed


def _drop_explained(
    bank: Bank,
    catalog: Catalog,
    successors: Successors,
    losses: list[Loss],
    seen: _Seen,
    *,
    or_abandoned: bool,
) -> list[Loss]:
    """Return the losses that are real, asking the cheapest questions first."""
    if not losses:
        return []
    from memory_bank.memory.recovery import evidence  # Most briefs have no use for it.

    # A file that cannot be read has a warning of its own, and may well have its entries still.
    skipped = {problem.file for problem in bank.skipped}
    losses = [loss for loss in losses if loss.latest.file not in skipped]
    # This comes first as it needs no records read, and a change of branch may take thousands away.
    committed = {_get_key(loss) for loss in evidence.find_committed(bank.folder, losses)}
    seen.committed += sorted(committed)
    losses = [loss for loss in losses if _get_key(loss) not in committed]
    files = evidence.Files(catalog, successors)
    losses = [loss for loss in losses if loss.lines and not files.is_in_own_file(loss)]
    held = evidence.find_set_aside(bank.folder, losses, or_abandoned=or_abandoned)
    set_aside = {loss.id for loss in held}
    return [loss for loss in losses if loss.id not in set_aside and not files.is_elsewhere(loss)]


def _get_key(loss: Loss) -> str:
    return f"{loss.id} {loss.latest.id}"


def _find_last_change(bank: Bank, loss: Loss) -> float:
    """Return when the entry's file last changed, or if that is gone, the nearest folder."""
    file = bank.tree.path(loss.latest.file)
    for path in (file, *file.parents):
        with suppress(OSError):
            status = path.stat()
            return max(status.st_mtime, status.st_ctime)
    return time.time()


def _locate_cache(bank: Bank) -> Path:
    name = digest(str(bank.folder).encode(errors="replace").decode())
    return user.cache_folder() / "losses" / f"{name}.json"


def _load(bank: Bank) -> _Seen:
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        stored = json.loads(_locate_cache(bank).read_bytes())
        times = {key: float(when) for key, when in stored["times"].items()}
        return _Seen(times, [str(key) for key in stored["committed"]])
    return _Seen()


def _save(bank: Bank, seen: _Seen) -> None:
    path = _locate_cache(bank)
    with suppress(OSError, BankError):
        user.make_private(path.parent)
        atomic.replace(path, json.dumps(asdict(seen)).encode(), path.parent, mode=0o600)
