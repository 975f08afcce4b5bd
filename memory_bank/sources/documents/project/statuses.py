"""Read the words in which a decision record says whether it holds."""

import re

from memory_bank.markdown import vocabulary

_STATUS_WORDS = {
    "active": (
        r"accepted|approved|adopted|active|decided|agreed|implemented|final(?:i[sz]ed)?|amended"
        r"|ratified|merged|current|in effect|done|completed?|akzeptiert|angenommen"
        r"|entschieden|acceptée?"
        r"|a(?:ceptad|probad|ceit|provad|ccettat)[oa]|принят[оа]?|已?(?:接受|采纳|通过)|承認済?み?"
        r"|採用|승인됨?"
    ),
    "proposed": (
        r"proposed|proposal|draft|pending|open|wip|rfc|review|discussion|in progress|on hold"
        r"|provisional|postponed|deferred"
        r"|vorgeschlagen|entwurf|proposée?|prop(?:uest|ost)[oa]|предложен[оа]?"
        r"|提议|草案|提案中?|제안됨?"
    ),
    "rejected": (
        r"rejected|declined|withdrawn|abandoned|cancell?ed|not (?:accepted|approved|adopted)"
        r"|abgelehnt|verworfen|rejetée?|rechazad[oa]|rejeitad[oa]|отклонен[оа]?|已?拒绝|却下"
    ),
    "deprecated": (
        r"deprecated|obsolete|retired|reverted|reversed|outdated|archived?|inactive|veraltet"
        r"|obsolète|obsolet[oa]|устарел[оа]?|已?(?:废弃|弃用)|廃止|非推奨|폐기"
    ),
    "superseded": (
        r"super[sc]ee?ded|replaced|ersetzt|überholt|remplacée?|reemplazad[oa]|substituíd[oa]"
        r"|заменен[оа]?|已?被?取代|대체됨"
    ),
}
_STATUS = re.compile(
    "|".join(rf"\b(?P<{status}>{words})\b" for status, words in _STATUS_WORDS.items())
)
# "Superseded by 7", but neither "Superseded by: none" nor "Parts are superseded by 7".
_SUCCESSOR = re.compile(
    r"\b(?:super[sc]ee?ded|replaced|obsoleted|deprecated) by (?!(?:n a|none|null|nothing|tbd)\b)"
)
_IN_PART = re.compile(r"\b(?:part(?:s|ly|ial|ially)?|section|some|if|may|will|might|to be)\b")
_ARROW = re.compile(r"->|=>|→")
# A template offers at least this many statuses to choose from.
_FEWEST_CHOICES = 3


def read(written: str) -> str:
    """Return the status that a value such as "Accepted on 2 May" gives, or "" for none."""
    if _offers_choices(written):
        return ""
    if names_successor(written):
        return "superseded"
    words = vocabulary.plain(_ARROW.split(written)[-1])
    match = _STATUS.search(words)
    if not match or words[: match.start()].endswith(("not ", "not yet ", "to be ")):
        return ""
    if match.lastgroup in ("superseded", "deprecated") and is_in_part(words):
        return "active"
    return match.lastgroup or ""


def _offers_choices(written: str) -> bool:
    """Say whether a template's "Accepted or Rejected", or its longer list, is still there."""
    if len({read_alone(part) for part in re.split(r"\|| or ", written)} - {""}) > 1:
        return True
    named = {each.lastgroup for each in _STATUS.finditer(written.lower())}
    return bool(re.search(r"\|| / | or ", written)) and len(named) >= _FEWEST_CHOICES


def read_step(written: str) -> str:
    """Return the status that a line of a record's history gives, such as "2025-05-02: accepted".

    A sentence such as "Implemented in pull request 7" gives none, unless it ends the record.
    """
    words = vocabulary.plain(written).lstrip("0123456789 ")
    match = _STATUS.match(words)
    if not match:
        return ""
    is_bare = not re.sub(r"\bon\b|[\d ]", "", words[match.end() :])
    return read(written) if is_bare or match.lastgroup not in ("active", "proposed") else ""


def read_alone(written: str) -> str:
    """Return the status that a text gives if it says nothing else."""
    match = _STATUS.fullmatch(vocabulary.plain(written))
    return (match.lastgroup or "") if match else ""


def names_successor(written: str) -> bool:
    """Say whether a text tells what has replaced the whole of a record."""
    words = vocabulary.plain(written)
    successor = _SUCCESSOR.search(words)
    return bool(successor) and not is_in_part(words)


def is_in_part(written: str) -> bool:
    """Say whether a remark on replacing a record is about only some of it, or only a prospect."""
    words = vocabulary.plain(written)
    before, _, after = words.partition(" by ")
    return bool(_IN_PART.search(before) or re.search(r"\b(?:in part|partly|partially)\b", after))
