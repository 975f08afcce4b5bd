"""Put what is new in a source's notes into a draft, with a receipt for it."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from memory_bank import limits
from memory_bank.errors import BankError
from memory_bank.markdown import edit, mentions
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import PLAIN_LINK, Link, fixed_id, random_id
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries.catalog import Catalog, normalize_name, short_label
from memory_bank.memory.importing import layout, receipts
from memory_bank.memory.importing.history import History
from memory_bank.memory.importing.matching import Match, Matcher
from memory_bank.sources.imports.folder import quote
from memory_bank.sources.imports.records import Note, Relation, Skipped, Store
from memory_bank.storage.draft import Draft
from memory_bank.storage.names import is_markdown

# An entity is left this share of a file's limits to grow in.
_SPARE_ROOM = 0.1

# Takes whether all that came from the source before is private. Returns the test of whether a note
# must stay out of git, and the reason for that.
PrivacyRule = Callable[[bool], tuple[Callable[[Note], bool], str]]


@dataclass(frozen=True, slots=True)
class ImportedPage:
    """A page that an import makes, or adds to."""

    id: str
    kind: str
    title: str
    file: str
    # "new", "changed" if it gets the source's newer text, or "extended".
    state: str
    private: bool
    observations: int
    links: int


@dataclass(slots=True)
class Outcome:
    """What went into a draft, and what did not."""

    pages: list[ImportedPage] = field(default_factory=list)
    # How many notes had come in before, and have nothing new.
    known: int = 0
    # How many of those are not private, or not shared, as this import would have made them.
    misplaced: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    why_private: str = ""


class Writer:
    """One import, in one draft."""

    def __init__(self, draft: Draft, store: Store, project: Path, privacy: PrivacyRule) -> None:
        self._draft = draft
        self._store = store
        self._outcome = Outcome()
        self._catalog = Catalog(draft.documents())
        self._received = receipts.read_all(self._catalog.documents.values())
        self._history = History(self._received, store.path, project)
        self._matcher = Matcher(self._catalog, self._history, store, self._outcome.skipped)
        is_private, self._outcome.why_private = privacy(self._matcher.has_only_private_pages())
        self._matches = self._matcher.match_all(is_private)
        self._own_matches = [m for place, m in self._matches.items() if place == m.note.place]
        self._new_names = Counter(
            name for match in self._own_matches if match.state == "new" for name in _names(match)
        )
        # For the private receipt and the shared one.
        self._hashes: dict[bool, set[str]] = {True: set(), False: set()}
        self._observation_ids: set[str] = set()

    def run(self, today: date) -> Outcome:
        """Write each note, and then the receipts, so that a kill in between skips nothing."""
        for match in self._own_matches:
            try:
                self._write(match)
            except BankError as error:
                self._skip(match, error.message)
        for private in {page.private for page in self._outcome.pages}:
            folder = self._matcher.name_folder(private=private)
            for text in receipts.render(self._hashes[private], self._store.program):
                receipt = self._draft.open(f"{folder}/receipts/{today}-{random_id()}.md")
                self._draft.put(receipt.splice(0, 0, text))
        return self._outcome

    def _write(self, match: Match) -> None:
        observations = self._list_new_observations(match)
        links = self._list_new_links(match)
        if match.state in ("known", "deleted") and not observations and not links:
            self._outcome.known += 1
            self._outcome.misplaced += bool(match.page) and match.private != match.must_be_private
            return
        if match.state == "deleted":
            self._skip(match, "It has new observations or links, but was deleted from this bank.")
            return
        if match.must_be_private and not match.private:
            self._skip(match, f"What is new in it is private, and {match.file} is shared.")
            return

        old = self._draft.open(match.file)
        document = self._add_links(match, self._write_text(match, old, links), links)
        if observations:
            observations = self._keep_fitting(match, document, observations)
            document = _add_items(document, "".join(observations.values()))
        assert document.page
        hashes = [*observations, *(_hash_link(match, link) for link in links)]
        if match.state != "known":
            written = match.note.text if match.state == "relabelled" else document.page.content
            hashes += self._history.record(match.id, match.note, written)
        self._hashes[match.private].update(hashes)
        if match.page and document.text == old.text:
            self._outcome.known += 1
            return
        reason = f'imported a newer "{short_label(document.page)}"'
        state = {"known": "extended", "relabelled": "changed"}.get(match.state, match.state)
        self._draft.put(document, reason if state == "changed" else None)
        self._outcome.pages.append(
            ImportedPage(
                match.id,
                document.page.kind,
                short_label(document.page),
                match.file,
                state,
                match.private,
                len(observations),
                sum(not self._has_had(match, _hash_link(match, link)) for link in links),
            )
        )

    def _write_text(self, match: Match, document: Document, links: Collection[Link]) -> Document:
        if match.state == "known":
            return document
        note = match.note
        if match.page:
            renames = self._history.has_its_title(match.page)
            if values := layout.list_changed_values(note, document.front, renames=renames):
                document = edit.with_front_matter(document, values)
        if match.state == "relabelled":
            return document
        targets = {
            written: self._matches[place]
            for written, place in note.mentions.items()
            if not self._find_obstacle(match, place)
        }
        text = layout.without_final_links(note.text, targets)
        unclear = {
            written: target
            for written, target in targets.items()
            if not self._leads_to(written, target, match)
        }
        text = layout.point_links(text, unclear, match.file)
        # Or the guard would trace each common line to every changed note that has lost it.
        self._draft.vouch_for(match.file, text)
        if match.page and document.page:
            # Of the links that the note does not make, those that the user added stay.
            others = set(match.page.links).difference(links)
            gone = [link for link in others if _hash_link(match, link) in self._received]
            return edit.revise(document, document.page, Revision(text, unlink=gone))[0]
        page = layout.render_page(note, match.id, self._store.format, text)
        document = document.splice(0, len(document.text), page)
        if not document.page:
            problem = document.front.problem or "does not read back"
            raise BankError("unsafe_write", f"Its front matter {problem}.")
        return document

    def _list_new_observations(self, match: Match) -> dict[str, str]:
        """Return the item for each observation that has not come in before, by its hash."""
        new = {}
        for text in match.note.observations:
            observation_hash = receipts.make_hash("observation", match.id, text)
            observation_id = fixed_id(match.id, text)
            holders = self._catalog.with_id(observation_id)
            is_in_bank = any(entry.field("key") == match.id for entry in holders)
            if is_in_bank or self._has_had(match, observation_hash):
                continue
            if holders or observation_id in self._observation_ids:
                observation_id = random_id()
            self._observation_ids.add(observation_id)
            new[observation_hash] = layout.render_observation(text, observation_id, match.id)
        return new

    def _keep_fitting(self, match: Match, page: Document, items: dict[str, str]) -> dict[str, str]:
        room = limits.FILE * (1 - _SPARE_ROOM) - len(page.text.encode())
        line_room = limits.FILE_LINES * (1 - _SPARE_ROOM) - page.text.count("\n")
        fitting: dict[str, str] = {}
        for item_hash, item in items.items():
            room -= len(item.encode())
            line_room -= item.count("\n")
            if room < 0 or line_room < 0:
                count = len(items) - len(fitting)
                self._skip(
                    match, f"Its file is full, so its last {count:,} observations do not fit."
                )
                break
            fitting[item_hash] = item
        return fitting

    def _list_new_links(self, match: Match) -> dict[Link, Match]:
        """Return the links that have not come in before, each with where it leads."""
        note = match.note
        named = {relation.target for relation in note.relations}
        plain = [Relation(PLAIN_LINK, to) for to in note.mentions.values() if to not in named]
        links = {}
        for relation, place in (*note.relations, *plain):
            target = self._matches.get(place)
            link = Link(relation, target.id if target else "")
            # A new text may no longer make a link that the old one made.
            if match.state != "changed" and self._has_had(match, _hash_link(match, link)):
                continue
            if obstacle := self._find_obstacle(match, place):
                self._skip(match, f"Its link to {quote(place)} is left out, as that {obstacle}.")
            elif target:
                links[link] = target
        return links

    def _find_obstacle(self, match: Match, place: str) -> str:
        target = self._matches.get(place)
        if not target:
            return "was skipped"
        if target.state == "deleted":
            return "was deleted from this bank"
        if target.private and not match.private:
            return "is private"
        return ""

    def _add_links(self, match: Match, document: Document, links: dict[Link, Match]) -> Document:
        """Add an item for each of these links that the page's text does not make by itself."""
        assert document.page
        ids_by_file = {target.file: target.id for target in links.values()}
        made = set()
        for relation, written in document.page.links:
            target = self._matches.get(match.note.mentions.get(written, ""))
            if written.startswith(mentions.RELATIVE):
                file = posixpath.normpath(posixpath.join(posixpath.dirname(match.file), written))
                written = ids_by_file.get(file, written)
            elif target and self._leads_to(written, target, match):
                written = target.id
            made.add(Link(relation.casefold(), written))
        labels = {link: self._label(to, match) for link, to in links.items() if link not in made}
        if not labels:
            return document
        return edit.revise(document, document.page, Revision(link=labels))[0]

    def _label(self, target: Match, match: Match) -> str:
        if not target.page:
            return target.note.title
        may_carry = self._draft.privacy.may_carry(target.file, match.file)
        return short_label(target.page) if may_carry else ""

    def _leads_to(self, written: str, target: Match, match: Match) -> bool:
        """Say whether a link will find its page, and only that, as the source has written it."""
        if written.startswith(mentions.RELATIVE) or is_markdown(written):
            return False
        name = normalize_name(written)
        found = [entry.id for entry in self._catalog.candidates(written, match.file)]
        if target.state == "new":
            return not found and name in _names(target) and self._new_names[name] == 1
        return found == [target.id] and name not in self._new_names

    def _has_had(self, match: Match, part_hash: str) -> bool:
        # A later import's receipt may outlast the undoing of the one that made the page.
        return match.state != "new" and part_hash in self._received

    def _skip(self, match: Match, reason: str) -> None:
        self._outcome.skipped.append(Skipped(match.note.place, reason))


def _names(match: Match) -> set[str]:
    return {normalize_name(name) for name in (match.note.title, *match.note.aliases)}


def _hash_link(match: Match, link: Link) -> str:
    return receipts.make_hash("link", match.id, *link)


def _add_items(document: Document, items: str) -> Document:
    """Add list items at the end of a page."""
    if not items:
        return document
    end = document.line_numbers[-1]
    last = document.blocks[-1]
    # Text that leaves a fence open would take the items in.
    above = [last.closer] if last.closer else []
    if not last.is_written and not last.has_gap:
        above.append("")
    return document.with_lines(end, end, [*above, *items.removesuffix("\n").split("\n")])
