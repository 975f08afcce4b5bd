"""Look for any sign that a record which reads as in force may not be.

People mark a status in more ways than `records` can parse. These checks parse nothing, so they can
only withhold a record from the brief, and never say what its status is.
"""

import re
from collections.abc import Iterable

from memory_bank.markdown import vocabulary
from memory_bank.sources.documents.project import statuses

# "This decision was reversed", "Superseded by ADR 7" or a heading "Superseded", wherever it is.
_NOTICE = re.compile(
    r"(?:^|[^\w\s] ?)(?:this\s+(?:adr|decision|record)\s+(?:is|was|has\s+been|(?=no\s+longer))"
    r"(?:\s*(?:now|since|later|fully)\b)?(?P<fate>(?:\W{0,4}\w{1,20}){1,3}[^.\n]{0,80})"
    r"|(?P<successor>(?-i:Super[sc]eded|SUPER[SC]EDED) (?:by|in)"
    r"\W{1,9}(?:\[|(?:adr\W{0,2})?\d)[^.\n]{0,80}))",
    re.IGNORECASE | re.MULTILINE,
)
# What follows the word "status" in a badge, an HTML table, code or any other markup.
_AFTER_LABEL = re.compile(
    rf"\b{vocabulary.STATUS_LABEL}(?! \w)(?:</?\w+>|[\W_]){{1,80}}+([^\W_]+(?: \w+)?)", re.I
)
_BETWEEN_LABELS = re.compile(r"[|:：,.!()\[\]*_<>/]| [-–—] ")
# "Deprecated: false" or "Superseded by: -"
_UNSET = re.compile(r"[:|][\W_]*(?:false|no|none|null|n/a)?[\W_]*$", re.IGNORECASE)


def may_have_ended(text: str, labels: Iterable[str]) -> bool:
    """Say whether anything calls the record superseded, deprecated or rejected."""
    notices = (notice["fate"] or notice["successor"] for notice in _NOTICE.finditer(text))
    if any(statuses.read_start(notice) in statuses.ENDED for notice in notices):
        return True
    return not _read_labels(labels).isdisjoint(statuses.ENDED)


def may_have_status(text: str, labels: Iterable[str]) -> bool:
    """Say whether a record in which no status was found may have one, other than accepted."""
    found = _read_labels(labels) | set(map(statuses.read_start, _AFTER_LABEL.findall(text)))
    return bool(found - {"", "active"})


def _read_labels(lines: Iterable[str]) -> set[str]:
    """Return the statuses that stand alone in these lines, as in "**Obsolete**: see the wiki"."""
    said = (line for line in lines if not _UNSET.search(line[-40:]))
    return {statuses.read_alone(part) for line in said for part in _BETWEEN_LABELS.split(line)}
