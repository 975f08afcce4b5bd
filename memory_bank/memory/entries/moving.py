"""Move an entry to another file or heading, or rename a file, and keep the links working."""

import os
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

from memory_bank.errors import BankError, quoted
from memory_bank.markdown import append, document, edit, mentions, move, outline
from memory_bank.markdown.document import Document
from memory_bank.markdown.entry import TASK_KINDS, Entry, is_private
from memory_bank.markdown.mentions import Target
from memory_bank.markdown.outline import Heading
from memory_bank.markdown.revision import Revision
from memory_bank.memory.entries import editing, homes
from memory_bank.memory.entries.catalog import Catalog, short_label
from memory_bank.storage import names
from memory_bank.storage.draft import Draft
from memory_bank.storage.names import is_markdown

_PERMISSION_BITS = 0o777
_MOST_FILES_NAMED = 5
# These would end a Markdown link's path, or change what it means.
_UNSAFE_IN_LINKS = " ()<>#%?"


@dataclass(frozen=True, slots=True)
class Moved:
    """An entry or a file in its new place, and what its mover should know."""

    entry: Entry
    remarks: list[str]


def move_entry(draft: Draft, entry: Entry, file_name: str, heading: Heading | None) -> Moved:
    """Move an entry. With no `file_name`, it goes to another heading of its own file.

    It keeps its status, unless the new place gives another, as "## Done" and the archive do.
    """
    if entry.kind == "observation":
        raise BankError(
            "invalid_argument",
            "An observation stays in its entity's file. Archive or delete it instead.",
        )
    source, entry = editing.current(draft, entry)
    source, lifted = move.lift(source, entry)
    target = draft.open(file_name) if file_name else source
    remarks = []
    if target.name == source.name:
        target = source
    elif not draft.exists(target.name):
        if not heading and _names_a_heading(file_name, source):
            target = source
            heading = Heading.parse(file_name)
        else:
            remarks.append(_announce_new_file(draft, target.name))
    draft.carry(source.name, target.name)
    remarks += _announce_hiding(draft, source.name, target.name)

    texts = [
        rebase_links(draft.folder, "\n".join(lines), source.name, target.name).split("\n")
        for lines in lifted.texts
    ]
    if not texts[0][0].startswith("# "):
        target = homes.with_title(target, heading)
    spot = append.spot_under(target, heading, in_order=entry.kind == "plan")
    target, moved = move.put_down(
        target, spot, replace(lifted, texts=texts), is_named=bool(heading)
    )

    heading_status = ""
    if heading and spot.role and spot.role.kind == entry.kind:
        heading_status = spot.role.status
    crosses_archive = source.file.archived != target.file.archived
    status = _choose_status(entry, moved, heading_status, crosses_archive)
    if moved.status != status:
        target, moved = edit.revise(target, moved, Revision(status=status))

    reason = f'moved "{short_label(entry)}"'
    draft.put_first(edit.with_next_revision(draft.open(target.name), target), reason)
    if target.name != source.name:
        draft.put(edit.with_next_revision(draft.open(source.name), source), reason)
    return Moved(moved, [*remarks, *spot.remarks])


def rename_file(draft: Draft, old_name: str, destination: str) -> Moved:
    """Give a file a new name or folder, and repair the links in it and to it."""
    if destination.endswith(("/", "\\")):
        destination += posixpath.basename(old_name)
    new_name = draft.open(destination).name
    repaired, left_broken = rename_files(draft, {old_name: new_name})

    files = "file" if len(repaired) == 1 else "files"
    remarks = [
        f"Renamed {old_name} to {new_name}, and repaired links in {len(repaired)} other {files}.",
        *_announce_hiding(draft, old_name, new_name),
    ]
    if left_broken:
        listed = quoted(left_broken[:_MOST_FILES_NAMED])
        remarks.append(f"The links in {listed} keep the old name, since the new one is private.")
    return Moved(Catalog(draft.documents()).file(new_name), remarks)


def rename_files(draft: Draft, destinations: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Rename some files, or raise and rename none, with one pass over the bank's links.

    Return the other files whose links were repaired, and those that may not be told a new name.
    """
    new_names = {old: draft.open(destination).name for old, destination in destinations.items()}
    for old_name, new_name in new_names.items():
        if draft.exists(new_name):
            message = f"{new_name} already exists, and nothing was changed. Choose another name."
            raise BankError("conflict", message)
        draft.carry(old_name, new_name)
    renaming = _Renaming(Catalog(draft.documents()), draft, new_names)
    renamed = {}
    for old_name, new_name in new_names.items():
        old = draft.open(old_name)
        text = renaming.repair_links(old)
        renamed[old_name] = _with_text(document.parse(new_name, old.source), text)
    repaired = []
    for other in renaming.catalog.documents.values():
        if other.name not in new_names and (text := renaming.repair_links(other)) != other.text:
            repaired.append(_with_text(other, text))

    reasons = {old: f"renamed {old} to {new}" for old, new in new_names.items()}
    for old_name, new in renamed.items():
        mode = draft.tree.path(old_name).stat().st_mode & _PERMISSION_BITS
        draft.put_first(new, reasons[old_name], mode=mode)
    for other in repaired:
        draft.put(other, reasons[renaming.causes[other.name]])
    for old_name, reason in reasons.items():
        draft.remove(old_name, reason)
    return [other.name for other in repaired], list(renaming.left_broken)


def rebase_links(folder: Path, text: str, old_name: str, new_name: str) -> str:
    """Return `text` from one file with its relative links rewritten to work from another."""
    return _rewrite_links(text, partial(_rebase_link, folder, old_name, new_name))


class _Renaming:
    """Some files that are getting new names, in a bank as it was before."""

    def __init__(self, catalog: Catalog, draft: Draft, new_names: Mapping[str, str]) -> None:
        self.catalog = catalog
        self._draft = draft
        self._new_names = new_names
        # The files whose links were repaired, and those whose links may not be. Each is given with
        # the old name of a file that it links to.
        self.causes: dict[str, str] = {}
        self.left_broken: dict[str, str] = {}

    def repair_links(self, holder: Document) -> str:
        """Return the text of any file, a renamed one included, with links that still work."""
        return _rewrite_links(holder.text, partial(self._repair_link, holder.name))

    def _repair_link(self, holder: str, link: Target) -> str | None:
        holder_afterwards = self._new_names.get(holder, holder)
        path = link.target.partition("#")[0] if link.is_wiki else link.target
        old_name = self.catalog.path(path.strip(), holder)
        if not old_name or old_name not in self._new_names:
            return _rebase_link(self._draft.folder, holder, holder_afterwards, link)
        new_name = self._new_names[old_name]
        if link.is_wiki:
            repaired = self._repair_wiki_link(holder, link, old_name)
        else:
            repaired = _relative_path(_escape(new_name), holder_afterwards)
        if repaired is None:
            return None
        if self._draft.privacy.is_more_private(new_name, holder_afterwards):
            self.left_broken.setdefault(holder, old_name)
            return None
        self.causes.setdefault(holder, old_name)
        return repaired

    def _repair_wiki_link(self, holder: str, link: Target, old_name: str) -> str | None:
        targets = self.catalog.candidates(link.target, holder)
        if [target.file for target in targets] != [old_name]:
            return None  # A link by id or by title still finds the file.
        path, hash_sign, heading = link.target.partition("#")
        new_name = self._new_names[old_name]
        stem = new_name.rpartition(".")[0]
        # Without its extension, the new name could be taken for something else's title.
        is_ambiguous = any(other.file != old_name for other in self.catalog.candidates(stem))
        if is_ambiguous or is_markdown(path.strip()):
            return new_name + hash_sign + heading
        return stem + hash_sign + heading


def _names_a_heading(file_name: str, source: Document) -> bool:
    """Say whether a name such as "Done" means a heading that is there, and not a new Done.md."""
    if is_markdown(file_name):
        return False
    return bool(outline.find(source.sections, Heading.parse(file_name)))


def _announce_new_file(draft: Draft, name: str) -> str:
    if close_names := names.close_to(name, draft.documents()):
        return f"{name} is a new file; close names: {quoted(close_names)}."
    return f"{name} is a new file."


def _announce_hiding(draft: Draft, source: str, target: str) -> list[str]:
    if not draft.privacy.is_more_private(target, source):
        return []
    if is_private(target):
        return ["This text is now private."]
    return [f"Git ignores {target}, so this text is now private."]


def _choose_status(before: Entry, moved: Entry, heading_status: str, crosses_archive: bool) -> str:
    """Return the status that an entry should have, given how it reads in its new place."""
    is_set_aside = before.status in ("archived", "superseded")
    if heading_status and before.kind in TASK_KINDS and not is_set_aside:
        return heading_status
    place_gives_status = moved.status == heading_status or crosses_archive
    if place_gives_status and before.status in ("active", "archived"):
        return moved.status
    return before.status


def _rebase_link(folder: Path, old_holder: str, new_holder: str, link: Target) -> str | None:
    """Return a relative link as `new_holder` must write it, or None if it stays as it is."""
    old_folder = posixpath.dirname(old_holder)
    if link.is_wiki or old_folder == posixpath.dirname(new_holder):
        return None
    # Code such as `handlers[0](event)` looks like a link too.
    is_path = (
        link.is_note
        or link.written.startswith(("./", "../"))
        or os.path.lexists(folder / old_folder / link.target)
    )
    if not is_path:
        return None
    return _relative_path(posixpath.join(_escape(old_folder), link.written), new_holder)


def _relative_path(path: str, holder: str) -> str:
    # Under a made-up root that is deep enough for any "../", the working directory plays no part.
    root = "/r" * (path.count("..") + 1)
    return posixpath.relpath(f"{root}/{path}", f"{root}/{_escape(posixpath.dirname(holder))}")


def _escape(path: str) -> str:
    return path.translate({ord(character): quote(character) for character in _UNSAFE_IN_LINKS})


def _rewrite_links(text: str, rewrite: Callable[[Target], str | None]) -> str:
    """Replace the target of each link for which `rewrite` returns a new one."""
    parts = []
    copied_up_to = 0
    for link in mentions.targets(text):
        if link.start < copied_up_to:
            continue
        new_target = rewrite(link)
        if new_target is not None:
            parts += [text[copied_up_to : link.start], new_target]
            copied_up_to = link.end
    parts.append(text[copied_up_to:])
    return "".join(parts)


def _with_text(old: Document, text: str) -> Document:
    if text == old.text:
        return old
    return old.splice(0, len(old.text), text)
