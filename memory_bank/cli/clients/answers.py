"""Decide what a hook says at each moment of a conversation."""

import os
import zlib
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from memory_bank.cli.clients import briefing, reminder, seen
from memory_bank.cli.clients.conversation import Conversation, Mark
from memory_bank.cli.clients.events import Event, Moment
from memory_bank.cli.clients.hook_formats import FILES, HOOKS, PROMPTS, REMINDER, Hook
from memory_bank.errors import BankError
from memory_bank.memory.recall import log, message
from memory_bank.memory.recall.finding import Finder, Recalled
from memory_bank.storage import client_location, locate, projects, registry
from memory_bank.storage.locate import Launch, Location
from memory_bank.storage.tree import Tree

# Of one tool's files, only so many are looked up.
_MOST_FILES = 20


class _Place(NamedTuple):
    """Where the client works, and the bank that its server has."""

    folder: Path
    launch: Launch
    location: Location

    @property
    def root(self) -> Path:
        """Return the folder from which notes write the paths of files."""
        # A bank that --bank names may lie outside the project, and then says nothing about it.
        if self.launch.bank and not self.launch.workspace:
            if repository := projects.repository_of(self.folder):
                return repository
            if not self.folder.is_relative_to(self.location.project):
                return self.folder
        return self.location.project


def write(client: str, event: Event, payload: bytes, launch: Launch, off: frozenset[str]) -> str:
    """Return the text for the conversation, which is mostly none."""
    hook = HOOKS[client]
    if event.moment is Moment.OTHER or (hook.is_run_by_other_clients and event.is_from_borrower):
        return ""
    place = _find_place(hook, event, launch)
    if not place:
        return ""
    conversation = Conversation(event.session)
    files = _note_work(event, place, conversation)
    if briefing.needs_brief(hook, event, conversation):
        return _write_brief(client, event, place, conversation)
    if event.moment is Moment.STOP and REMINDER not in off:
        return reminder.write(event, conversation, place.location.folder)

    # A sub-agent has a context of its own, without what its parent was shown.
    reader = Conversation(f"{event.session} {event.agent}") if event.agent else conversation
    reader.add(Mark.SHOWN, seen.list_in_tool_call(event.tool, payload))
    recalled = []
    if event.moment is Moment.PROMPT and PROMPTS not in off:
        recalled = _recall_for_prompt(event.prompt, place.location, reader)
    elif files and FILES not in off:
        recalled = _recall_for_files(files[:_MOST_FILES], place, reader)
    log.add(place.location.folder, client, recalled)
    return message.write(recalled)


def _write_brief(client: str, event: Event, place: _Place, conversation: Conversation) -> str:
    conversation.add(Mark.BEGUN)
    if event.prompt:
        conversation.add(Mark.BRIEFED_FOR, [_hash_prompt(event.prompt)])

    from memory_bank.cli.clients import brief_text  # It imports most of the program.
    from memory_bank.memory.recall import records

    text = brief_text.write(client, place.launch, place.folder, event.task)
    conversation.add(Mark.SHOWN, seen.list_in_brief(text))
    records.renew(place.location)
    return text


def _recall_for_prompt(prompt: str, location: Location, reader: Conversation) -> list[Recalled]:
    with closing(Finder(location)) as finder:
        found = finder.find_for_prompt(prompt, reader.get(Mark.SHOWN))
    # Copilot runs its hooks for the start and the first prompt side by side, so the brief that is
    # being chosen for this prompt may not have marked its entries yet.
    if found and _hash_prompt(prompt) in reader.get(Mark.BRIEFED_FOR):
        return []
    return _claim(message.select_fitting(found), reader)


def _hash_prompt(prompt: str) -> str:
    return str(zlib.crc32(prompt.strip().encode(errors="replace")))


def _recall_for_files(files: list[str], place: _Place, reader: Conversation) -> list[Recalled]:
    with ExitStack() as stack:
        finder = stack.enter_context(closing(Finder(place.location)))
        global_finder = None
        if location := _find_global_bank(place):
            global_finder = stack.enter_context(closing(Finder(location)))
        version = finder.version + (global_finder.version if global_finder else "")
        looked_up = reader.get(Mark.LOOKED_UP)
        marks = {file: f"{version} {file}" for file in files}
        files = [file for file in files if marks[file] not in looked_up]
        if not files:
            return []
        shown = reader.get(Mark.SHOWN)
        found = finder.find_for_files(place.root, files, shown)
        if global_finder:
            found += global_finder.find_global_rules(finder, place.root, files, shown)
    fitting = message.select_fitting(found)
    # Those that did not fit come when the file is next used.
    if finder.version and len(fitting) == len(found):
        reader.add(Mark.LOOKED_UP, [marks[file] for file in files])
    return _claim(fitting, reader)


def _find_global_bank(place: _Place) -> Location | None:
    folder = registry.global_bank()
    if folder == place.location.folder or not projects.is_bank(folder):
        return None
    return Location(folder, folder)


def _claim(recalled: list[Recalled], reader: Conversation) -> list[Recalled]:
    """Mark entries as shown, and drop any that another hook has just shown."""
    new_marks = reader.add(Mark.SHOWN, [each.card.mark for each in recalled])
    if new_marks is None:
        return recalled
    return [each for each in recalled if each.card.mark in new_marks]


def _note_work(event: Event, place: _Place, conversation: Conversation) -> list[str]:
    """Mark what a tool has changed, and return its files, by their paths in the project."""
    if event.moment is not Moment.AFTER_TOOL:
        return []
    files = []
    has_recorded = event.records
    root = place.root
    for given in event.files:
        as_written = os.path.join(place.folder, given.replace("\0", ""))
        path = Path(os.path.realpath(as_written))
        if path.is_relative_to(place.location.folder):
            has_recorded = has_recorded or event.changes_files
            continue
        if root not in path.parents:
            # A link in the project may lead out of it.
            path = Path(os.path.normpath(as_written))
        if root in path.parents:
            files.append(path.relative_to(root).as_posix())
    if has_recorded:
        conversation.add(Mark.NEEDS_NO_REMINDER)
    if event.changes_files:
        conversation.add(Mark.CHANGED, files)
    return files


def _find_place(hook: Hook, event: Event, launch: Launch) -> _Place | None:
    """Return the first of the event's folders that has a bank."""
    folders = [Path(folder).resolve() for folder in event.folders]
    if not folders and launch.cwd:
        folders = [launch.cwd]
    for folder in folders:
        server_launch = _launch_like_server(hook, launch, folder)
        try:
            location = locate.default_bank(server_launch)
        except BankError:
            continue
        if Tree(location.folder).exists():
            return _Place(folder, server_launch, location)
    return None


def _launch_like_server(hook: Hook, launch: Launch, folder: Path) -> Launch:
    """Return the launch that finds the same bank as the server of a client in `folder` does."""
    plain_launch = launch._replace(claude_project="")
    if hook.names_shell_folder and launch.claude_project:
        project = Path(launch.claude_project).resolve()
        if folder.is_relative_to(project):
            # The server starts in the project, and follows the shell only into a worktree.
            in_project = client_location.moved_to(plain_launch, project)
            return client_location.roots(in_project, [folder], have_changed=False)
    return client_location.moved_to(plain_launch, folder)
