"""Turn a caller's `relation:target` into a link that names its target by id, and so lasts."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip, quoted
from memory_bank.markdown.entry import PLAIN_LINK, SUPERSEDES, Entry, Link, is_private
from memory_bank.memory import inputs
from memory_bank.memory.entries.catalog import Catalog, is_file, normalize_name, short_label
from memory_bank.memory.entries.graph import Graph
from memory_bank.storage.privacy import Privacy

# "depends on: Use Postgres", but not "queue.py::claim".
_RELATION_AND_TARGET = re.compile(r"(\w[\w -]{0,60}?) *:(?!:) *(.*)", re.DOTALL)
# "[[target]]" or "[[target|label]]".
_WIKI_LINK = re.compile(r"^\[\[([^|]*)(?:\|.*)?\]\]$")
# A relation is any word, so only the spelling of these is put right. Taken for a relation of its
# own, a slip in "supersedes" would leave the old entry in force.
_USUAL_RELATIONS = {
    **{word: word for word in (SUPERSEDES, PLAIN_LINK, "depends_on", "part_of", "relates_to")},
    **dict.fromkeys(("supercedes", "supersede", "supercede", "superseeds"), SUPERSEDES),
}
# A search for one word of a group finds the others.
_RELATIONS_ALIKE = (
    ("solves", "fixes", "resolves"),
    ("depends_on", "depends", "requires", "needs"),
    ("part_of", "subtask_of", "child_of", "belongs_to"),
    ("relates_to", "related_to", "related", "see_also"),
)
_MOST_RIVALS_NAMED = 2
_MOST_LINKS_NAMED = 10
_MOST_NAMED = 10


class ResolvedLink(NamedTuple):
    """A link that a caller asked for, with the entry that it leads to."""

    relation: str
    target: Entry
    # The link goes to a file by a name that the caller did not give, having used its title.
    reveals_name: bool = False

    @property
    def link(self) -> Link:
        """Return the link as it is written."""
        return Link(self.relation, self.target.id)


def parse_relations(given: str | Iterable[str]) -> tuple[str, ...]:
    """Return each way, in lower case, in which a link may spell the relations that are given."""
    relations = []
    for relation in map(_normalise_relation, inputs.parse_words("relation", given)):
        alike = next((group for group in _RELATIONS_ALIKE if relation in group), (relation,))
        for word in alike:
            relations += _list_spellings(word)
    return tuple(dict.fromkeys(relations))


def resolve(
    catalog: Catalog, texts: Iterable[str], supersedes: Iterable[Entry] = ()
) -> list[ResolvedLink]:
    """Find the target of each `relation:target`, and add a link to each superseded entry."""
    links = [ResolvedLink(SUPERSEDES, entry) for entry in supersedes]
    for text in texts:
        relation, reference = _parse_link(catalog, text)
        target = catalog.find(reference)
        if target.is_search_only:
            # A heading has no line that could carry an id, so the link goes to its file.
            target = catalog.file(target.file)
        reveals_name = is_file(target) and catalog.path(reference) != target.file
        links.append(ResolvedLink(relation or PLAIN_LINK, target, reveals_name))
    return list({resolved.link: resolved for resolved in links}.values())


def with_labels(links: Iterable[ResolvedLink], privacy: Privacy, holder: str) -> dict[Link, str]:
    """Return each link as it is written in the file `holder`, with its label."""
    labels = {}
    for resolved in links:
        file = resolved.target.file
        if resolved.relation == SUPERSEDES and resolved.target.private and not is_private(holder):
            continue  # Its status says that it is superseded, and nobody else could follow a link.
        if resolved.reveals_name and privacy.is_more_private(file, holder):
            raise BankError(
                "unsafe_write",
                f"{file} is private, and a link to it would put its name in {holder}. Link to one "
                "of its entries by id, or give the file's name if others may see that.",
            )
        labels[resolved.link] = label_for(resolved.target, privacy, holder)
    return labels


def label_for(target: Entry, privacy: Privacy, holder: str) -> str:
    """Return the words that show where a link leads, or "" if they may not stand in `holder`."""
    return short_label(target) if privacy.may_carry(target.file, holder) else ""


def find_superseded(links: Iterable[ResolvedLink]) -> list[Entry]:
    """Return the entries that these links supersede."""
    return [resolved.target for resolved in links if resolved.relation == SUPERSEDES]


def find_to_mark(links: Iterable[ResolvedLink], *, by_private: bool) -> list[Entry]:
    """Return the entries that get the status "superseded".

    A private note replaces a shared entry for its owner alone, so that entry stays as it is.
    """
    return [entry for entry in find_superseded(links) if entry.private or not by_private]


def list_to_adopt(links: Iterable[ResolvedLink], *, by_private: bool) -> list[Entry]:
    """Return the targets whose ids are to be written down. A private link leaves no such trace."""
    return [link.target for link in links if link.target.private or not by_private]


def warn_of_rivals(catalog: Catalog, new: Entry, links: Iterable[ResolvedLink]) -> list[str]:
    """Return a warning for each entry that had already superseded what `new` supersedes.

    The caller probably holds an old id, and meant the entry that is in force now. A private note
    also gets one for each shared entry, which it does not replace for others.
    """
    graph = Graph(catalog)
    replaced = find_superseded(links)
    in_force = [graph.in_force(old) for old in replaced if old.status == "superseded"]
    warnings = [
        f"{old.id} is shared, so it leaves your brief, and stays in force for everybody else."
        for old in replaced
        if new.private and not old.private
    ]
    for rival in dict.fromkeys(in_force):
        if not rival or rival.id == new.id or rival in replaced:
            continue
        advice = if_offered(
            f" If it should not, call update_memory with id {new.id} "
            f"and links supersedes:{rival.id}."
        )
        name = f'{rival.id} "{short_label(rival)}"'
        warnings.append(f"{name} already superseded that, and stays in force.{advice}")
    return warnings[:_MOST_RIVALS_NAMED]


def list_dependents(
    catalog: Catalog, links: Iterable[ResolvedLink], successor: Entry
) -> list[Entry]:
    """Return the entries in force that link to a decision which these links supersede."""
    graph = Graph(catalog)
    superseded = find_superseded(links)
    sources = [
        source
        for old in superseded
        if old.kind == "decision"
        for link, source in graph.incoming(old)
        if link.relation != SUPERSEDES and source.id != successor.id and source not in superseded
    ]
    is_over = ("done", "resolved")
    in_force = (
        s for s in sources if not (s.is_obsolete or s.status in is_over or s.kind == "session")
    )
    return list(dict.fromkeys(in_force))


def warn_of_dependents(dependents: Sequence[Entry]) -> list[str]:
    """Return the warning that names such entries, or none if there are none."""
    if not dependents:
        return []
    named = "; ".join(f'{entry.id} "{short_label(entry)}"' for entry in dependents[:_MOST_NAMED])
    if len(dependents) > _MOST_NAMED:
        named += f"; and {len(dependents) - _MOST_NAMED} more"
    return [f"These link to the superseded decision, so check them: {named}."]


def links_by_id(catalog: Catalog, entry: Entry) -> dict[Link, Link]:
    """Map each link of an entry to the same link by id. A broken one maps to itself."""
    by_id = {}
    for link in entry.links:
        targets = catalog.candidates(link.target, entry.file)
        if len(targets) == 1:
            by_id[link] = Link(link.relation, targets[0].id)
        else:
            by_id[link] = link
    return by_id


def find_links_to_remove(catalog: Catalog, entry: Entry, texts: Sequence[str]) -> list[Link]:
    """Return the entry's links that `texts` name, broken ones too.

    A text with no relation names every link to its target.
    """
    by_id = links_by_id(catalog, entry)
    to_remove = []
    for text in texts:
        relation, reference = _parse_link(catalog, text)
        target_ids = {target.id for target in catalog.candidates(reference)}
        matching = []
        for link, resolved in by_id.items():
            is_same_target = resolved.target in target_ids or normalize_name(
                link.target
            ) == normalize_name(reference)
            if is_same_target and relation in ("", _normalise_relation(link.relation)):
                matching.append(link)
        if not matching:
            raise _no_such_link_error(entry, text)
        to_remove += matching
    return to_remove


def _no_such_link_error(entry: Entry, text: str) -> BankError:
    links = [f"{link.relation}:{link.target}" for link in entry.links[:_MOST_LINKS_NAMED]]
    return BankError(
        "not_found", f'{entry.id} has no link "{clip(text)}". It has {quoted(links) or "none"}.'
    )


def _parse_link(catalog: Catalog, text: str) -> tuple[str, str]:
    """Return the relation, which may be empty, and the reference to the target."""
    relation = ""
    reference = text
    parts = _RELATION_AND_TARGET.fullmatch(text)
    # "ADR 7: Use Postgres" may be a title.
    if parts and not catalog.candidates(text):
        relation, reference = parts.groups()
    reference = _WIKI_LINK.sub(r"\1", reference.strip()).strip()
    if not reference:
        raise BankError(
            "invalid_argument", f'The link "{clip(text)}" has no target. Write it as depends_on:ID.'
        )
    return _normalise_relation(relation), reference


def _normalise_relation(text: str) -> str:
    relation = "_".join(text.casefold().split())
    return inputs.find_choice(relation, _USUAL_RELATIONS) or relation


def _list_spellings(relation: str) -> list[str]:
    words = re.split("[_-]", relation)
    return [relation, *(separator.join(words) for separator in ("_", "-", ""))]
