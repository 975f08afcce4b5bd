"""Write the stores of other memory programs, in the shape that the real ones do.

Those are server-memory 2026.8.31, Claude Code 2.1.358 and Basic Memory 0.24.1.
"""

import json
import re

from support.files import put


def entity(name, *observations, type="service"):
    return {"type": "entity", "name": name, "entityType": type, "observations": observations}


def relation(source, relation_type, target):
    return {"type": "relation", "from": source, "to": target, "relationType": relation_type}


def put_graph(path, *lines):
    """A line that is a string stays as it is. The server ends its last line with nothing."""
    options = {"ensure_ascii": False, "separators": (",", ":")}
    texts = [line if isinstance(line, str) else json.dumps(line, **options) for line in lines]
    return put(path, "\n".join(texts))


def put_claude_memory(folder, name, text, type="project", description="", title="", hook=""):
    """Write a memory, and with a title its line in the index."""
    file = f"{type}_{name.replace('-', '_')}.md"
    front = (
        f"name: {name}\ndescription: {json.dumps(description)}\nmetadata:\n  node_type: memory\n"
        f"  type: {type}\n  originSessionId: 0c6f1f0e-7a51-4f0b-9d55-3f6f0a1b2c3d\n"
        "  modified: 2026-03-02T09:14:05.346Z\n"
    )
    path = put(folder / file, f"---\n{front}---\n\n{text}\n")
    if title:
        with open(folder / "MEMORY.md", "a", encoding="utf-8") as index:
            index.write(f"- [{title}]({file}) — {hook}\n")
    return path


def put_basic_note(folder, path, text, more="", type="note"):
    """`path` is the note's folder and title, and `more` is further front matter."""
    title = path.rpartition("/")[2]
    permalink = re.sub(r"[^\w/]+", "-", path.lower())
    front = f"title: {title}\ntype: {type}\npermalink: main/{permalink}\n{more}"
    return put(folder / f"{path}.md", f"---\n{front}---\n\n{text}")


def fill_graph(folder, count):
    """Each entity has two observations and a relation."""
    entities = [entity(f"Part {n}", f"Holds item{n}x", f"Weighs {n} grams") for n in range(count)]
    relations = [relation(f"Part {n}", "fits into", f"Part {n // 2}") for n in range(1, count)]
    return put_graph(folder / "memory.jsonl", *entities, *relations)


def fill_claude_memory(folder, count):
    for n in range(count):
        text = f"Holds item{n}x.\n\n**Why:** see [[part-{n // 2}]]."
        type = ("user", "feedback", "project", "reference")[n % 4]
        put_claude_memory(folder, f"part-{n}", text, type, f"On part {n}", f"Part {n}", "a hook")
    return folder


def fill_basic_memory(folder, count):
    for n in range(count):
        text = (
            f"# Part {n}\n\n## Observations\n- [fact] Holds item{n}x #stock\n\n"
            f"## Relations\n- fits_into [[Part {n // 2}]]"
        )
        put_basic_note(folder, f"shelf {n % 10}/Part {n}", text, "tags:\n- parts\n")
    return folder


# Each writes a store of so many notes into a folder, and returns the path to import.
FILLERS = {
    "mcp-memory": fill_graph,
    "claude-code": fill_claude_memory,
    "basic-memory": fill_basic_memory,
}
