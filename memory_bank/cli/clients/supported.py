"""The table of clients: what each one reads, where, and in which format.

A new client is one more row of `_ROWS`, and one in `hook_formats` if it has hooks. A new format of
hook or of approvals also needs code in `install` or `approvals`. New names for a hook's events go
in `events`, and for the assistant's tools in `tool_use`.
tests/real_clients/README.md names the sources of these facts.
"""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from memory_bank import limits
from memory_bank.cli.clients.hook_formats import HOOKS, Hook, JsonObject
from memory_bank.storage import client_folders
from memory_bank.storage.jsonc import Keys

# Our command, and our server's name in a client's settings.
NAME = "memory-bank"
# Some editors replace this with the project's folder when they start a server.
WORKSPACE_VARIABLE = "${workspaceFolder}"


class Approval(NamedTuple):
    """How a client is told to run our everyday tools without asking."""

    # "list": each tool's name is an item of the list at `keys`.
    # "object": each tool's name is a key of the object at `keys`, set to `value`.
    # "gemini" and "copilot": a format of that client's own, in the user's home folder.
    style: Literal["list", "object", "gemini", "copilot"]
    keys: Keys = ()
    # What the client puts before the name of each of our tools.
    prefix: str = ""
    value: object = None
    # The file for the approvals, unless it is the one that names the server.
    file: str = ""


class Rules(NamedTuple):
    """Where a client reads its instructions for the assistant."""

    # Names for a file of our own. The first that the user has not taken is used.
    own_files: tuple[str, ...] = ()
    # What a file of our own must start with.
    header: str = ""
    # The user's files that can take a marked block. If the client has `own_files` too, these are
    # the files that it would stop reading once one of those existed.
    shared_files: tuple[str, ...] = ()
    # The setting that must list our own file for it to be read.
    listed_in: Keys = ()
    # A setting that, if the user has set it, names the only files that are read.
    restricted_by: Keys = ()
    # A file that, if it exists, the client reads in place of ours.
    overridden_by: str = ""

    @property
    def files(self) -> tuple[str, ...]:
        """List every file that may hold our rules."""
        return self.own_files + self.shared_files


class Rival(NamedTuple):
    """Another client whose entry for our server is used in place of a client's own."""

    name: str
    # The program that prefers that entry, as a warning should call it.
    preferred_by: str


@dataclass(frozen=True, slots=True)
class Client:
    """A program that runs a coding assistant, and all that setup must know about it."""

    name: str
    title: str
    # Other names that `setup` accepts, in lower case and without spaces or hyphens.
    aliases: tuple[str, ...] = ()
    # How `init` can tell that it is in use: its command, or a path in the project or under "~/".
    program: str = ""
    signs: tuple[str, ...] = ()

    # The project's files that can name the server. The first that exists is used, or else the last.
    settings: tuple[str, ...] = ()
    # For a client with no such file: lists the user's own, one for each edition that is installed.
    user_settings: Callable[[], list[Path]] = list
    # Lists files that setup no longer writes to, but that `--remove` must still clean.
    retired_settings: Callable[[], list[Path]] = list
    # The key under which the settings list their servers.
    servers_key: str = "mcpServers"
    # The client rejects a file without that key, so `--remove` leaves it in.
    needs_servers_key: bool = False
    # What our server's entry must have besides its command.
    entry_fields: JsonObject = field(default_factory=dict)
    # The program and its arguments are one list, "command", and there is no "args".
    command_is_list: bool = False
    serve_flags: dict[str, str] = field(default_factory=dict)
    # The least "timeout" that the entry needs, in seconds.
    min_timeout: int = 0
    # What a new entry offers. "everyday" suits a client that sends every schema with every request.
    tools: Literal["all", "everyday"] = "everyday"
    # The server may be started outside the project, so the assistant must name that in each call.
    names_workspace: bool = False

    approval: Approval | None = None
    rules: Rules = field(default_factory=Rules)
    # An uncommitted file that gets a copy of the hook and the approvals, because the client reads
    # no other when it is started in a sub-folder.
    local_settings: str = ""
    # The name of another client whose server is set up along with this one's.
    includes: str = ""
    outranked_by: Rival | None = None

    # What setup tells the user at the end: what to do now, and what the client cannot do.
    next_step: str = "Start a new session."
    caveat: str = ""

    @property
    def hook(self) -> Hook | None:
        """Return how the client runs our hook, if it can."""
        return HOOKS.get(self.name)

    @property
    def has_shared_server(self) -> bool:
        """Say whether one server, named in the user's own settings, serves all their projects."""
        return not self.settings


def _rule_files(folder: str, suffix: str = ".md") -> tuple[str, ...]:
    return f"{folder}/{NAME}{suffix}", f"{folder}/{NAME}-tools{suffix}"


def _in_existing(folders: list[Path], file: str) -> list[Path]:
    return [folder / file for folder in folders if os.path.isdir(folder)]


def _cline_settings() -> list[Path]:
    default = client_folders.cline_data() / _CLINE_SETTINGS
    return [client_folders.from_environment("CLINE_MCP_SETTINGS_PATH", default)]


def _old_cline_settings() -> list[Path]:
    """List the files of older Cline extensions, to which release 1's setup added the server."""
    return _in_existing(client_folders.cline_storages(), _CLINE_SETTINGS)


def _claude_desktop_settings() -> list[Path]:
    file = "claude_desktop_config.json"
    # Windows gives a packaged application its own copy of the folder, which hides the real one.
    local_data = client_folders.from_environment("LOCALAPPDATA", Path.home() / "AppData/Local")
    copies = sorted(local_data.glob("Packages/Claude_*/LocalCache/Roaming/Claude"))
    return [client_folders.application_data() / "Claude" / file, *_in_existing(copies, file)]


def _windsurf_settings() -> list[Path]:
    file = "mcp_config.json"
    # The editor was renamed Devin Desktop, and has a second folder under that name.
    devin = Path.home() / ".config/devin"
    if sys.platform == "win32":
        devin = client_folders.application_data() / "devin"
    return [Path.home() / ".codeium/windsurf" / file, *_in_existing([devin], file)]


_CLINE_SETTINGS = "settings/cline_mcp_settings.json"
_COPILOT_RULES = Rules(shared_files=(".github/copilot-instructions.md",))
_ALWAYS_ON = "---\ntrigger: always_on\n---\n\n"

_ROWS = (
    Client(
        "cline",
        "Cline",
        program="cline",
        signs=(".clinerules", ".cline"),
        user_settings=_cline_settings,
        retired_settings=_old_cline_settings,
        needs_servers_key=True,
        serve_flags={"--max-reply": str(limits.REPLY_CHARACTERS)},
        min_timeout=60,
        names_workspace=True,
        approval=Approval("list", ("mcpServers", NAME, "autoApprove")),
        rules=Rules(_rule_files(".clinerules") + _rule_files(".cline/rules")),
        next_step="Start a new task. "
        "In the editor's extension, first turn on hooks and auto-approval of MCP tools.",
    ),
    Client(
        "roo",
        "Zoo Code or Roo Code",
        aliases=("roocode", "zoo", "zoocode"),
        signs=(".roo", ".roorules", ".roomodes"),
        settings=(".roo/mcp.json",),
        needs_servers_key=True,
        approval=Approval("list", ("mcpServers", NAME, "alwaysAllow")),
        rules=Rules(_rule_files(".roo/rules"), shared_files=(".roorules", ".clinerules")),
        next_step="Check that auto-approval of MCP tools is on in the extension's settings, "
        "then start a new task.",
    ),
    Client(
        "kilo",
        "Kilo Code",
        aliases=("kilocode",),
        program="kilo",
        signs=(".kilo", ".kilocode", "kilo.json", "kilo.jsonc"),
        settings=("kilo.jsonc", "kilo.json", ".kilo/kilo.json", ".kilo/kilo.jsonc"),
        servers_key="mcp",
        entry_fields={"type": "local"},
        command_is_list=True,
        approval=Approval("object", ("permission",), prefix=f"{NAME}_", value="allow"),
        rules=Rules(_rule_files(".kilo/rules"), listed_in=("instructions",)),
    ),
    Client(
        "opencode",
        "OpenCode",
        program="opencode",
        signs=(".opencode", "opencode.json", "opencode.jsonc"),
        settings=(
            "opencode.jsonc",
            ".opencode/opencode.jsonc",
            ".opencode/opencode.json",
            "opencode.json",
        ),
        servers_key="mcp",
        entry_fields={"type": "local"},
        command_is_list=True,
        approval=Approval("object", ("permission",), prefix=f"{NAME}_", value="allow"),
        rules=Rules(_rule_files(".opencode/rules"), listed_in=("instructions",)),
    ),
    Client(
        "cursor",
        "Cursor",
        program="cursor",
        signs=(".cursor", ".cursorrules", "~/.cursor"),
        settings=(".cursor/mcp.json",),
        entry_fields={"type": "stdio"},
        serve_flags={"--workspace": WORKSPACE_VARIABLE},
        tools="all",
        rules=Rules(_rule_files(".cursor/rules", ".mdc"), header="---\nalwaysApply: true\n---\n\n"),
        next_step="Turn the server on in Cursor's MCP settings, then start a new chat.",
    ),
    Client(
        "claude-code",
        "Claude Code",
        aliases=("claude",),
        program="claude",
        signs=(".claude", "CLAUDE.md", "~/.claude"),
        settings=(".mcp.json",),
        tools="all",
        approval=Approval(
            "list", ("permissions", "allow"), prefix=f"mcp__{NAME}__", file=".claude/settings.json"
        ),
        rules=Rules(_rule_files(".claude/rules")),
        local_settings=".claude/settings.local.json",
        next_step="Start a new session, and accept the project's server when Claude Code asks.",
    ),
    Client(
        "claude-desktop",
        "Claude Desktop",
        user_settings=_claude_desktop_settings,
        names_workspace=True,
        next_step="Quit Claude Desktop and reopen it.",
    ),
    Client(
        "vscode",
        "VS Code",
        aliases=("code", "visualstudiocode"),
        signs=(".vscode/mcp.json", ".github/copilot-instructions.md"),
        settings=(".vscode/mcp.json",),
        servers_key="servers",
        entry_fields={"type": "stdio"},
        serve_flags={"--workspace": WORKSPACE_VARIABLE},
        rules=_COPILOT_RULES,
        next_step="Start a new chat, and trust the server when VS Code asks.",
    ),
    Client(
        "copilot",
        "GitHub Copilot",
        aliases=("githubcopilot", "copilotcli"),
        program="copilot",
        signs=(".github/mcp.json", "~/.copilot"),
        settings=(".github/mcp.json",),
        approval=Approval("copilot"),
        rules=_COPILOT_RULES,
        includes="vscode",
        outranked_by=Rival("claude-code", preferred_by="Copilot's command line"),
        next_step="Start a new session, and trust the folder when the command line asks, "
        "or the server in VS Code.",
    ),
    Client(
        "gemini",
        "Gemini CLI",
        aliases=("geminicli",),
        program="gemini",
        signs=(".gemini", "GEMINI.md", "~/.gemini"),
        settings=(".gemini/settings.json",),
        approval=Approval("gemini", file=f".gemini/policies/{NAME}.toml"),
        rules=Rules(shared_files=("GEMINI.md",), restricted_by=("context", "fileName")),
        next_step="Start a new session, and trust the folder when Gemini CLI asks.",
        caveat="Start it in the project's root folder: "
        "in a sub-folder it loads neither the server nor the hook.",
    ),
    Client(
        "codex",
        "Codex",
        aliases=("codexcli", "openaicodex"),
        program="codex",
        signs=(".codex", "~/.codex"),
        settings=(".codex/config.toml",),
        servers_key="mcp_servers",
        tools="all",
        names_workspace=True,
        approval=Approval(
            "object", ("mcp_servers", NAME, "tools"), value={"approval_mode": "approve"}
        ),
        rules=Rules(shared_files=("AGENTS.md",), overridden_by="AGENTS.override.md"),
        next_step="Start a new session, trust the project, and trust the hook under /hooks, "
        "or Codex skips it.",
    ),
    Client(
        "devin",
        "Devin",
        aliases=("devindesktop", "devinlocal", "devincli"),
        program="devin",
        signs=(".devin",),
        settings=(".devin/mcp_config.json",),
        tools="all",
        names_workspace=True,
        approval=Approval(
            "list", ("permissions", "allow"), prefix=f"mcp__{NAME}__", file=".devin/config.json"
        ),
        # It reads both folders, so rules that are there for Windsurf serve it too.
        rules=Rules(
            _rule_files(".devin/rules") + _rule_files(".windsurf/rules"), header=_ALWAYS_ON
        ),
    ),
    Client(
        "windsurf",
        "Windsurf",
        signs=(".windsurf", ".windsurfrules"),
        user_settings=_windsurf_settings,
        names_workspace=True,
        rules=Rules(_rule_files(".windsurf/rules"), header=_ALWAYS_ON),
        next_step="Refresh Windsurf's MCP servers, then start a new conversation.",
        caveat="If it has become Devin Desktop, "
        "run `memory-bank setup devin` for a hook and approvals.",
    ),
)
CLIENTS = {client.name: client for client in _ROWS}


def with_included(client: Client) -> list[Client]:
    """List the client, and any other whose server is set up along with it."""
    if client.includes:
        return [client, CLIENTS[client.includes]]
    return [client]


def find_client(name: str) -> Client | None:
    """Look a client up by its name or an alias, ignoring case, spaces, hyphens and underscores."""
    letters = re.sub(r"[\s_-]", "", name.lower())
    for client in _ROWS:
        if letters == client.name.replace("-", "") or letters in client.aliases:
            return client
    return None
