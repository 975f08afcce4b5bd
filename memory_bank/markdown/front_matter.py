"""Read front matter. It is never written back, because a YAML round trip loses comments and changes values."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from memory_bank import limits
from memory_bank.markdown import lines
from memory_bank.markdown.encoding import scrub

_OPENING = re.compile(r"---[ \t]*(?:\r\n|\r|\n)")
_CLOSING = re.compile(r"(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)")
# A file may also open with a rule. What follows is front matter only if it starts with a key.
_FIRST_KEY = re.compile(r"(?:[ \t]*(?:#.*)?\n)*+[\"']?\w[\w .-]*[\"']?:\s")
_DEEPEST_NESTING = 20


@dataclass(frozen=True, slots=True)
class FrontMatter:
    text: str = ""
    values: dict[str, object] = field(default_factory=dict)
    problem: str = ""

    def word(self, key: str) -> str:
        value = self.values.get(key)
        return scrub(value.strip()) if isinstance(value, str) else ""

    def words(self, key: str) -> list[str]:
        value = self.values.get(key)
        if isinstance(value, list):
            return [scrub(each) for each in value if isinstance(each, str) and each]
        return re.findall(r"[^\s,]+", self.word(key))


def read(text: str) -> FrontMatter:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return FrontMatter()
    inside = lines.to_lf(text[opening.end() : closing.start()])
    if inside and not _FIRST_KEY.match(inside):
        return FrontMatter()
    block = text[: closing.end()]
    if size(block) > limits.FRONT_MATTER:
        return FrontMatter(block, problem=f"is over {limits.describe(limits.FRONT_MATTER)}")
    return FrontMatter(block, *_load(inside))


def size(block: str) -> int:
    """The bytes between the two `---` lines."""
    return len("".join(lines.split(block)[1:-1]).encode())


@lru_cache(maxsize=32)
def _load(inside: str) -> tuple[dict[str, object], str]:
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    # The base loader keeps every scalar as text: `id: 0012` and `status: no` stay what they say.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(inside, Loader=loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            # A few hundred bytes of aliases can stand for gigabytes.
            if isinstance(event, yaml.AliasEvent) or depth > _DEEPEST_NESTING:
                return {}, "uses aliases or very deep nesting"
        values = YAMLHandler().load(inside, Loader=loader)
    except (yaml.YAMLError, ValueError):
        return {}, "is not valid YAML"
    return ({str(key).lower(): value for key, value in values.items()} if isinstance(values, dict) else {}), ""
