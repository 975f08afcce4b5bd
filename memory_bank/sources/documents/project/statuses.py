"""Read the words in which a decision record says whether it holds."""

import re

from memory_bank.markdown import vocabulary

_STATUS_WORDS = {
    "active": (
        r"accepted|approved|adopted|decided|agreed|(?:partially )?implemented|finali[sz]ed|amended"
        r"|(?:active|current|final)(?! (?:draft|comment|review|discussion|proposal|status))"
        r"|ratified|merged|in effect|done|completed?|akzeptiert|angenommen"
        r"|entschieden|acceptée?"
        r"|a(?:ceptad|probad|ceit|provad|ccettat)[oa]|принят[оа]?|已?(?:接受|采纳|通过)|承認済?み?"
        r"|採用|승인됨|승인(?! [대보거])"
    ),
    "proposed": (
        r"proposed|proposals?|drafts?|pending|open|wip|rfc|review|discussion|in progress|on hold"
        r"|provisional|postponed|deferred"
        r"|vorgeschlagen|entwurf|proposée?|prop(?:uest|ost)[oa]|предложен[оа]?"
        r"|提议|草案|提案中?|제안됨?"
    ),
    "rejected": (
        r"rejected|declined|withdrawn|abandoned|cancell?ed|not (?:accepted|approved|adopted)"
        r"|abgelehnt|verworfen|rejetée?|rechazad[oa]|rejeitad[oa]|отклонен[оа]?|已?拒绝|却下"
    ),
    "deprecated": (
        r"deprecated|obsoleted?|retired|reverted|reversed|outdated|archived?|inactive|revoked"
        r"|rescinded|overridden|rolled back|veraltet"
        r"|no longer (?:appl\w+|holds|valid|relevant|current|active|in (?:force|effect|use))"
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
ENDED = ("rejected", "deprecated", "superseded")

# What may stand before a status: a date, or words such as "This decision has been".
_LEAD = re.compile(
    r"(?:(?:\d\w*|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?= \d)|x|on(?= \d)"
    r"|note|update|warning|important|status|this|adr|decision|record|document|is|was|has|been"
    r"|now|since|formally|fully|under|in(?= review| discussion)) )*"
)
_NO_SUCCESSOR = re.compile(r"\w+ by(?: (?:n a|none|null|nothing|tbd)\b|$)")
# The title of another record, whose words say nothing of this one.
_LINK = re.compile(r"(?<=\w)[ :*_]{1,9}\[[^\[\]]*\]\([^()]*\)")
_PROSPECT = re.compile(r"\b(?:if|when|until|unless|not|(?:may|might|will|can|to) be)\b")
_PART = re.compile(r"\b(?:part(?:s|ly|ial|ially)?|sections?|some)\b")
_PARTLY = re.compile(r"\b(?:in part|partly|partial(?:ly)?)\b")
_NAMES_SUCCESSOR = re.compile(r"(?:super[sc]ee?ded|replaced|obsoleted)[\W_]+by", re.IGNORECASE)
_AMENDED = re.compile(r"\b(?:amended|modified|revised|updated) by (?:adr|\d)")
_ARROW = re.compile(r"->|=>|→")
# A template offers at least this many statuses to choose from.
_FEWEST_CHOICES = 3


def read(written: str) -> str:
    """Return the status that a value such as "Accepted on 2 May" gives, or "" for none.

    It must come first. Further on, a word may be denied or hoped for, in any language.
    """
    if _offers_choices(written):
        return ""
    latest = _ARROW.split(written)[-1]
    if read_start(_PARTLY.sub("", vocabulary.plain(latest))) in ENDED and is_amended(latest):
        return "active"
    status = read_start(latest)
    if status == "active" and "superseded" in list_changes(latest):
        return "superseded" if _NAMES_SUCCESSOR.search(latest) else ""
    return status


def read_start(written: str) -> str:
    """Return the status of the whole record that a text starts with, or ""."""
    words = _to_words(written)
    lead = _LEAD.match(words)
    match = lead and _STATUS.match(words, lead.end())
    if not match or (match.lastgroup in ENDED and _PARTLY.search(words)):
        return ""
    return match.lastgroup or ""


def list_changes(written: str) -> set[str]:
    """Return each ending that a text tells of. One that is of only a part is "amended"."""
    words = _to_words(written)
    changes = {"amended"} if _AMENDED.search(words) else set()
    for match in _STATUS.finditer(words):
        before = words[: match.start()]
        if match.lastgroup in ENDED and not _PROSPECT.search(before):
            is_in_part = _PART.search(before) or _PARTLY.search(words)
            changes.add("amended" if is_in_part else match.lastgroup)
    return changes


def is_amended(written: str) -> bool:
    """Say whether a text tells that only some of a record has been changed."""
    return list_changes(written) == {"amended"}


def _to_words(written: str) -> str:
    return _NO_SUCCESSOR.sub("", vocabulary.plain(_LINK.sub(" 0", written)))


def _offers_choices(written: str) -> bool:
    """Say whether a template's "Accepted or Rejected", or its longer list, is still there."""
    if len({read_alone(part) for part in re.split(r"[|/,]| or ", written)} - {""}) > 1:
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
    return read(written) if is_bare or match.lastgroup in ENDED else ""


def read_alone(written: str) -> str:
    """Return the status that a text gives if it says nothing else."""
    match = _STATUS.fullmatch(vocabulary.plain(written))
    return (match.lastgroup or "") if match else ""


def names_successor(written: str) -> bool:
    """Say whether a text starts by telling what has replaced the whole of a record."""
    return read_start(written) in ENDED and bool(_NAMES_SUCCESSOR.search(written))


def is_hedged(written: str) -> bool:
    """Say whether a remark on replacing a record is about only some of it, or only a prospect."""
    words = vocabulary.plain(written)
    return bool(_PART.search(words) or _PROSPECT.search(words))
