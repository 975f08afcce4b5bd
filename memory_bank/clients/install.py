"""What setup puts in a client's files, and how it takes each part out again."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from memory_bank.clients import blocks, personal, rules
from memory_bank.clients.plan import Edit, Plan
from memory_bank.clients.settings import Settings
from memory_bank.clients.table import NAME, Approval, Client, Hook
from memory_bank.errors import BankError, clip
from memory_bank.jsonc import Keys
from memory_bank.store import locate
from memory_bank.store.locate import Launch, Location

_OUR_PROGRAM = re.compile(r"(?:^|[/\\])memory[-_]bank(?:\.exe)?$", re.IGNORECASE)
_OUR_HOOK = re.compile(r"memory[-_]bank(?:\.exe)?[\"']? hook\b")
_ONLY_OUR_HOOK = re.compile(r"memory-bank hook [\w-]+(?: --bank (?:[^\s';&|]+|'[^']*'))?")
_ADDRESS_KEYS = "url", "serverUrl", "httpUrl"

# One thing in a settings file: how to add it, and how to remove it.
Step = Callable[[Settings], None]
Part = tuple[Step, Step]


@dataclass
class Setup:
    client: Client
    plan: Plan
    approved: Sequence[str]
    # For a bank that would not be found by itself: its path from the project.
    bank: str = ""
    # The server as configured, the user's additions included.
    command: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def prepare(client: Client, location: Location | None, approved: Sequence[str], *, removing: bool) -> Setup:
    """Reads and checks every file, and writes none. A client with no files in the project needs no `location`."""
    plan = Plan(location.project if location else Path.home(), removing)
    plan.is_first = not any(rules.is_ours(plan, name) for name in (*client.rules, *client.shared_rules))
    setup = Setup(client, plan, approved, _bank_flag(client, location) if location and not removing else "")
    if client.settings:
        present = [name for name in client.settings if os.path.lexists(plan.project / name)] or [client.settings[-1]]
        # A second copy of the entry would hide the user's changes to the first.
        present.sort(key=lambda name: f'"{NAME}"' not in rules.text_of(plan.project / name))
        homes: Sequence[str | Path] = present if removing else present[:1]
    else:
        homes = personal.settings(client)

    parts = {name: [_server(setup)] for name in homes}
    approval, hook = client.approval, client.hook
    if approval and approval.style == "gemini":
        rule = f'[[rule]]\nmcpName = "{NAME}"\ntoolName = "{{}}"\ndecision = "allow"\npriority = 200\n'
        blocks.edit(plan, Path.home() / approval.file, "\n".join(map(rule.format, approved)), "", blocks.SCRIPT)
    elif approval:
        for name in [approval.file] if approval.file else homes:
            parts.setdefault(name, []).append(_approvals(setup, approval))
    if hook and hook.style == "cline":
        _cline_hook(setup, hook)
    elif hook:
        parts.setdefault(hook.file, []).append(_hook(setup, hook))
    rules_file = rules.edit(plan, client)
    if client.rules_key and rules_file:
        for name in homes:
            parts[name].append(_items((client.rules_key,), [rules_file]))
    if client.rules_choice:
        for name in homes:
            parts[name].append((partial(_check_rules_are_read, setup), _nothing))
    for name, found in parts.items():
        plan.edit(name, _in_turn(name, [add for add, _ in found]), _in_turn(name, [remove for _, remove in found]))
    if removing and client.rules + client.shared_rules:
        shared = [each for each in plan.changes.values() if each.is_personal and each.before != each.after]
        plan.warnings += [
            f"{each.path} serves all your projects. Run setup again in any that need it." for each in shared
        ]
    return setup


def _nothing(settings: Settings) -> None:
    """For a part that leaves nothing of its own to remove."""


def _check_rules_are_read(setup: Setup, settings: Settings) -> None:
    keys, file = setup.client.rules_choice, setup.client.shared_rules[0]
    chosen = settings.get(keys)
    if chosen and file not in (chosen if isinstance(chosen, list) else [chosen]):
        name = ".".join(map(str, keys))
        setup.plan.warnings.append(f"{setup.client.title} will not read the rules until you add {file} to {name}.")


def _in_turn(name: str | Path, steps: list[Step]) -> Edit:
    def edit(text: str) -> str:
        settings = Settings(text, Path(name).suffix)
        for step in steps:
            step(settings)
        return settings.text

    return edit


def _bank_flag(client: Client, location: Location) -> str:
    project, folder = location.project, location.folder
    with suppress(BankError):  # An unusable default place is a reason to have named another.
        if locate.default_bank(Launch(None, workspace=str(project))).folder == folder:
            return ""
    if folder.is_relative_to(project):
        return folder.relative_to(project).as_posix()
    if client.settings or client.hook:
        raise BankError(
            "invalid_argument",
            f"{client.title}'s files are meant to be committed, so they cannot name {folder}, which is outside the "
            "project. Run setup without --bank or MEMORY_BANK_DIR, then set that variable in the client's environment.",
        )
    return str(folder)


def _server(setup: Setup) -> Part:
    client = setup.client
    keys = client.servers, NAME

    def configured(settings: Settings) -> tuple[Keys, list[str], int]:
        """Where the command is, its words, and how many of them it takes to start us: 0 for another program."""
        # `cline mcp add` nests the command.
        at = (*keys, "transport") if isinstance(settings.get((*keys, "transport")), dict) else keys
        command = settings.get((*at, "command")) or []
        words = [*(command if isinstance(command, list) else [command]), *(settings.get((*at, "args"), list) or [])]
        words = [str(word) for word in words]
        found = (number for number, word in enumerate(words, 1) if _OUR_PROGRAM.search(word))
        return at, words, next((number for number in found if "serve" in words[number:]), 0)

    def add(settings: Settings) -> None:
        at, words, length = configured(settings)
        if not length and (words or any(settings.get((*at, key)) for key in _ADDRESS_KEYS)):
            program = clip(words[0]) if words else "a remote one"
            raise ValueError(f'has another server named "{NAME}" ({program}), not `{NAME} serve`: rename or delete it')
        start, arguments = words[:length], words[length:] or ["serve"]
        # A wrapper such as `uv run` is the user's choice, for as long as it exists.
        if length <= 1 or (os.path.isabs(start[0]) and not os.path.exists(start[0])):
            start = [NAME] if client.settings else _this_program()
        chosen = {"--bank": setup.bank} if setup.bank else {}
        if setup.bank and not client.settings:
            chosen["--workspace"] = str(setup.plan.project)
            setup.plan.warnings.append(f"With --bank, {client.title}'s one server serves this project alone.")
        for flag, value in (client.flags | chosen).items():
            if not any(word.partition("=")[0] == flag for word in arguments):
                arguments += [flag, value]
            elif flag in chosen and flag in arguments[:-1]:
                arguments[arguments.index(flag) + 1] = value
        command = start + arguments
        entry: dict[str, Any] = {"command": command}
        entry = client.fields | (entry if client.command_is_list else {"command": command[0], "args": command[1:]})
        settings.default(at, entry)
        for key, new in entry.items():
            old = settings.get((*at, key))
            if isinstance(old, list) and new[: len(old)] == old:
                settings.extend((*at, key), new[len(old) :])
            else:
                settings.put((*at, key), new)
        timeout = settings.get((*keys, "timeout"))
        if client.timeout and not (isinstance(timeout, int | float) and timeout >= client.timeout):
            settings.put((*keys, "timeout"), client.timeout)
        if settings.get((*keys, "disabled")) is True or settings.get((*keys, "enabled")) is False:
            setup.plan.warnings.append(f"The server is turned off in {client.title}'s settings, and was left so.")
        if not setup.command:
            setup.command = command
            setup.environment = {name: str(value) for name, value in (settings.get((*at, "env"), dict) or {}).items()}

    def remove(settings: Settings) -> None:
        if configured(settings)[2]:
            settings.delete(keys)
            if client.needs_servers and settings.text:
                settings.default((client.servers,), {})

    return add, remove


def _this_program() -> list[str]:
    """Absolute, because a desktop application does not get the shell's PATH."""
    started = sys.argv[0] if _OUR_PROGRAM.search(sys.argv[0]) else None
    found = (started and shutil.which(started)) or shutil.which(NAME, path=sysconfig.get_path("scripts"))
    return [os.path.abspath(found)] if found else [sys.executable, "-P", "-m", "memory_bank"]


def _items(keys: Keys, values: list[str]) -> Part:
    def add(settings: Settings) -> None:
        settings.extend(keys, [value for value in values if value not in (settings.get(keys, list) or [])])

    def remove(settings: Settings) -> None:
        for number, value in reversed(list(enumerate(settings.get(keys, list) or []))):
            if value in values:
                settings.delete((*keys, number))

    return add, remove


def _approvals(setup: Setup, approval: Approval) -> Part:
    names = [approval.prefix + tool for tool in setup.approved]
    value = "allow" if approval.style == "kilo" else {"approval_mode": "approve"}

    def places(settings: Settings) -> list[Keys]:
        # Kilo also takes one word for all tools, and that choice is the user's.
        return [] if isinstance(settings.get(approval.keys), str) else [(*approval.keys, name) for name in names]

    def add_keys(settings: Settings) -> None:
        found = places(settings)
        # In Kilo the last match wins, so a name added at the end would overrule the user's pattern.
        given = (settings.get(approval.keys, dict) or {}) if found else {}
        patterns = [key for key, choice in given.items() if choice == "deny" or key.startswith(NAME)]
        for keys in found:
            if not any(fnmatchcase(str(keys[-1]), pattern) for pattern in patterns):
                settings.default(keys, value)

    def remove_keys(settings: Settings) -> None:
        for keys in places(settings):
            if settings.get(keys) == value:
                settings.delete(keys)

    add, remove = _items(approval.keys, names) if approval.style == "list" else (add_keys, remove_keys)
    # Those inside the entry go with it, and stay if it is another program's.
    return add, _nothing if NAME in approval.keys else remove


def _hook_command(setup: Setup) -> str:
    return shlex.join([NAME, "hook", setup.client.name, *(["--bank", setup.bank] if setup.bank else [])])


def _hook(setup: Setup, hook: Hook) -> Part:
    is_cursor = hook.style == "cursor"
    event = "hooks", "sessionStart" if is_cursor else "SessionStart"
    command = _hook_command(setup)

    def ours(settings: Settings) -> list[Keys]:
        places: list[Keys] = [(*event, number) for number in range(len(settings.get(event, list) or []))]
        for group in list(places):
            places += [(*group, "hooks", number) for number in range(len(settings.get((*group, "hooks"), list) or []))]
        return [keys for keys in places if _OUR_HOOK.search(str(settings.get((*keys, "command"))))]

    def is_unedited(settings: Settings, keys: Keys) -> bool:
        if _ONLY_OUR_HOOK.fullmatch(str(settings.get((*keys, "command")))):
            return True
        if setup.plan.removing or setup.bank:
            setup.plan.warnings.append(f"The hook in {hook.file} is your own command, so it was left as it is.")
        return False

    def add(settings: Settings) -> None:
        if is_cursor:
            settings.default(("version",), 1)
        if not (found := ours(settings)):
            handler = {"command": command} if is_cursor else {"type": "command", "command": command}
            settings.extend(event, [{"hooks": [handler]} if hook.style == "grouped" else handler])
        elif setup.bank and is_unedited(settings, found[0]):
            settings.put((*found[0], "command"), command)

    def remove(settings: Settings) -> None:
        for keys in reversed([keys for keys in ours(settings) if is_unedited(settings, keys)]):
            is_alone_in_group = keys[-2:] == ("hooks", 0) and len(settings.get(keys[:-1])) == 1
            settings.delete(keys[:-2] if is_alone_in_group else keys)
            if is_cursor and list(settings.get(())) == ["version"]:
                settings.delete(("version",))

    return add, remove


def _cline_hook(setup: Setup, hook: Hook) -> None:
    """The script is committed, so it must do no harm to a teammate who has not installed Memory Bank."""
    plan, command = setup.plan, _hook_command(setup)
    scripts = {
        "": ("#!/bin/sh\n", f"{command} 2>/dev/null || echo '{{\"cancel\":false}}'\n"),
        ".ps1": ("", f"try {{ {command} }} catch {{ '{{\"cancel\":false}}' }}\n"),
    }
    suffix = ".ps1" if sys.platform == "win32" else ""
    name = hook.file + suffix
    if plan.removing:
        for suffix, (head, body) in scripts.items():
            if rules.is_ours(plan, hook.file + suffix):
                blocks.edit(plan, hook.file + suffix, body, head, blocks.SCRIPT)
    elif not rules.can_hold(plan.project, name):
        plan.warnings.append("No hook was added, because .clinerules is a file. Make it a folder and run setup again.")
    elif os.path.lexists(plan.project / name) and not rules.is_ours(plan, name):
        plan.warnings.append(f"{name} is your own, so it was left as it is. For the brief, have it run: {command}")
    else:
        blocks.edit(plan, name, scripts[suffix][1], scripts[suffix][0], blocks.SCRIPT)
