"""Make a source's notes fit to be stored: without secrets, and within the limits."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from memory_bank import limits
from memory_bank.errors import clip
from memory_bank.markdown import items
from memory_bank.markdown.encoding import REPLACEMENT_CHARACTER, scrub
from memory_bank.memory import inputs
from memory_bank.sources.imports.records import Note, Relation, Skipped
from memory_bank.storage import credentials

_LONGEST_NAME = 200
_LONGEST_WORD = 60
# This leaves room for the page's own keys.
_MOST_PROPERTY_BYTES = limits.FRONT_MATTER * 3 // 4
# What a line of front matter takes besides its name and value.
_LINE_OVERHEAD = 12
_NOT_IN_A_WORD = re.compile(r"[^\w-]+")
# For a relation that has no letters, such as "->".
_ANY_RELATION = "relates_to"


def clean_all(notes: Iterable[Note], skipped: list[Skipped]) -> Iterator[Note]:
    """Yield the notes that can be stored, and add to `skipped` whatever is held back."""
    for note in notes:
        cleaner = _Cleaner(note.place, skipped)
        if cleaner.fits("Its text", note.text):
            yield cleaner.clean(note)


def as_name(text: str) -> str:
    """Return a name as it is hashed. A file's name may be spelt in another form on a Mac."""
    return unicodedata.normalize("NFC", scrub(text))


class _Cleaner:
    """The cleaning of one note."""

    def __init__(self, place: str, skipped: list[Skipped]) -> None:
        self._place = place
        self._skipped = skipped

    def fits(self, what: str, text: str) -> bool:
        size = len(scrub(text).encode())
        if size > limits.ENTRY:
            limit = limits.describe(limits.ENTRY)
            self._skip(f"{what} is {size:,} bytes, over the limit of {limit}. Split it.")
        return size <= limits.ENTRY

    def clean(self, note: Note) -> Note:
        title = self._clean_name(note.title)
        properties = dict(note.properties)
        if credentials.REMOVED in title:
            # It is made from the title, and respells the secret so that it is not recognised.
            properties.pop("permalink", "")
        tags = [self._clean_name(tag).lstrip("#") for tag in note.tags]
        observations = [
            self._clean_text(text)
            for text in note.observations
            if self.fits("An observation", text)
        ]
        relations = [
            Relation(self._clean_word(relation) or _ANY_RELATION, target)
            for relation, target in note.relations
        ]
        return replace(
            note,
            name=as_name(note.name),
            title=title,
            text=self._clean_text(note.text) or title,
            key=self._clean_name(note.key),
            tags=tuple(dict.fromkeys(filter(None, tags))),
            aliases=tuple(map(self._clean_name, note.aliases)),
            properties=self._clean_properties(properties),
            observations=tuple(dict.fromkeys(observations)),
            relations=tuple(dict.fromkeys(relations)),
        )

    def _clean_properties(self, properties: Mapping[str, str]) -> dict[str, str]:
        cleaned: dict[str, str] = {}
        for key, value in properties.items():
            name = self._clean_word(key) or "other"
            # A password is known by the name before it.
            label = f"{name}: "
            value = self._clean_text(label + value)
            if value != label.strip():
                value = value.removeprefix(label)
                cleaned[name] = f"{cleaned[name]}, {value}" if name in cleaned else value
        size = sum(
            len(f"{name}{value}".encode()) + _LINE_OVERHEAD for name, value in cleaned.items()
        )
        if size > _MOST_PROPERTY_BYTES:
            limit = limits.describe(_MOST_PROPERTY_BYTES)
            self._skip(f"Its front matter is over {limit}, so only its title, dates and tags stay.")
            return {}
        return cleaned

    def _clean_word(self, text: str) -> str:
        word = _NOT_IN_A_WORD.sub("_", self._clean_text(text).casefold())
        return word[:_LONGEST_WORD].strip("_-")

    def _clean_name(self, text: str) -> str:
        return clip(self._clean_text(inputs.one_line(text)), _LONGEST_NAME)

    def _clean_text(self, text: str) -> str:
        text = items.clean(scrub(text).replace("\0", REPLACEMENT_CHARACTER))
        kinds = [kind for _, kind in credentials.find(text)]
        for kind in kinds:
            self._skip(f'Held back what looks like {kind}. It reads "{credentials.REMOVED}" here.')
        return credentials.mask(text) if kinds else text

    def _skip(self, reason: str) -> None:
        self._skipped.append(Skipped(self._place, reason))
