"""Read one of a project's own documents.

These are small text files, so unlike a collection's they are read at once and in this process.
"""

from memory_bank.markdown import encoding, front_matter, lines, setup_block
from memory_bank.sources.documents import folder, reader
from memory_bank.sources.documents.passages import Passage
from memory_bank.sources.documents.project import prose, readme, records
from memory_bank.sources.documents.project.listing import Role
from memory_bank.sources.documents.reader import ReadResult


def read(name: str, data: bytes, role: Role, project_name: str) -> ReadResult:
    """Return a file's passages. The header has its role, and what the brief needs of it."""
    # As with a note, a stray byte of another code page does not hide the rest.
    text = lines.to_lf(encoding.decode(data).text)
    extension = folder.get_extension(name)
    header: dict[str, str] = {"role": role}
    if "\0" in text:
        return ReadResult([], header, "is not text in UTF-8.", "Save it as UTF-8.")
    if role == "record":
        record = records.read(name, text, extension)
        if not record:
            return ReadResult([], header)
        # All its parts share one status, so it is not cut up.
        return ReadResult([Passage(text.strip(), 1, "", 0)], header | record._asdict())
    if role == "readme":
        markdown = prose.to_markdown(text, extension)
        header["description"] = readme.find_description(markdown, project_name)
    result = reader.read(
        "txt" if extension in prose.OTHER_MARKUPS else "md", _keep_own(text).encode()
    )
    return result._replace(header=header)


def _keep_own(text: str) -> str:
    """Blank out the front matter and the rules that setup wrote, so that no line moves."""
    front = front_matter.read(text).text
    text = "\n" * front.count("\n") + text.removeprefix(front)
    return setup_block.BLOCK.sub(lambda block: "\n" * block[0].count("\n"), text)
