"""Turn the conditions of a search, as a caller words them, into filters."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date

from memory_bank.bank import Bank
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import KINDS, PASSAGE_KINDS, PRIVATE_FOLDER
from memory_bank.markdown.letters import fold
from memory_bank.memory import inputs
from memory_bank.memory.entries import statuses
from memory_bank.memory.entries.author import agent_name
from memory_bank.memory.entries.catalog import normalize_name
from memory_bank.memory.entries.kinds import parse_kind
from memory_bank.memory.entries.linking import parse_relations
from memory_bank.search.filters import Filters
from memory_bank.storage import settings

_KINDS = (*KINDS, *PASSAGE_KINDS)


@dataclass(frozen=True, slots=True)
class Criteria:
    """What an entry must be like to be found. A default accepts every entry.

    Each of the first four may be one word, words with commas between them, or a list.
    """

    kind: str | Iterable[str] = ()
    status: str | Iterable[str] = ()
    # An entry needs all of the tags, but only one of the kinds, statuses or relations.
    tags: str | Iterable[str] = ()
    relation: str | Iterable[str] = ()
    # A file or a folder.
    file: str = ""
    # A date, a time, or an age such as "7d".
    since: str | date = ""
    key: str = ""
    agent: str = ""
    session: str = ""

    def __post_init__(self) -> None:
        """Check the texts, and read each list once, since it may be an iterator."""
        inputs.check_text(inputs.NAME, file=self.file, key=self.key)
        inputs.check_text(inputs.NAME, agent=self.agent, session=self.session)
        for name in ("kind", "status", "relation"):
            object.__setattr__(self, name, inputs.parse_words(name, getattr(self, name)))
        object.__setattr__(self, "tags", inputs.parse_tags(self.tags))


def for_bank(criteria: Criteria, bank: Bank, documents: Mapping[str, Document]) -> Filters:
    """Return the filters for a bank's notes. Raise if `criteria.file` is not in this bank."""
    entity_ids = set()
    if criteria.key:
        # An observation's key is stored as its entity's id, and may be asked for by name.
        for document in documents.values():
            page = document.page
            if (
                page
                and page.kind == "entity"
                and fold(normalize_name(page.title)) == fold(normalize_name(criteria.key))
            ):
                entity_ids.add(fold(page.id))
    filters = _make_filters(criteria, bank, entity_ids)
    if not criteria.file:
        return filters
    return replace(filters, place=_find_place(bank, criteria.file))


def for_collection(
    criteria: Criteria, bank: Bank, documents: Container[str], *, has_query: bool
) -> Filters:
    """Return the filters for the passages of one of a bank's collections."""
    filters = _make_filters(criteria, bank, set())
    path = to_path(criteria.file)
    if path in documents:
        return replace(filters, place=path)
    if path:
        filters = replace(filters, place=f"{path}/")
    if not has_query:
        # A listing shows each document once, by its first passage.
        filters = replace(filters, fields=(*filters.fields, ("first", {"yes"})))
    return filters


def parse_kinds(criteria: Criteria) -> tuple[str, ...]:
    """Return the kinds that are asked for, by their proper names."""
    return tuple(parse_kind(word, _KINDS) for word in criteria.kind)


def to_path(given: str) -> str:
    """Return the path of a document or a folder as a collection writes it."""
    return given.strip().replace("\\", "/").removeprefix("./").rstrip("/")


def _make_filters(criteria: Criteria, bank: Bank, other_keys: set[str]) -> Filters:
    zone = settings.load(bank.folder).timezone
    fields = {}
    if criteria.key:
        fields["key"] = {fold(criteria.key.strip()), *other_keys}
    if criteria.agent:
        fields["agent"] = {fold(criteria.agent.strip()), fold(agent_name(criteria.agent))}
    if criteria.session:
        fields["session"] = {fold(criteria.session.strip())}
    kinds = parse_kinds(criteria)
    wanted = [status for word in criteria.status for status in statuses.parse_filter(word, kinds)]
    return Filters(
        zone,
        kinds=kinds,
        statuses=tuple(wanted),
        tags=tuple(map(fold, criteria.tags)),
        since=inputs.parse_time(criteria.since, zone) if criteria.since else None,
        fields=tuple(fields.items()),
        relations=parse_relations(criteria.relation),
    )


def _find_place(bank: Bank, name: str) -> str:
    """Return the name of the file that `name` means, or of the folder with a slash after it."""
    if folder := bank.tree.resolve_folder(name):
        # With both tasks.md and tasks/, "tasks" is the file and "tasks/" the folder.
        is_a_folder_for_sure = name.endswith("/") or f"{folder}/" == PRIVATE_FOLDER
        if is_a_folder_for_sure or not bank.tree.path(bank.tree.resolve(name)).exists():
            return f"{folder}/"
    return bank.read(name).name
