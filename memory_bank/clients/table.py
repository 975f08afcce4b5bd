"""What each client reads, and where. docs/clients.md names the sources."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from memory_bank import limits
from memory_bank.jsonc import Keys

NAME = "memory-bank"
WORKSPACE_VARIABLE = "${workspaceFolder}"


@dataclass(frozen=True, slots=True)
class Approval:
    # "list": the names are items at `keys`. "kilo" and "codex": each is a key there. "gemini": a policy file.
    style: Literal["list", "kilo", "codex", "gemini"]
    keys: Keys = ()
    prefix: str = ""
    # If not the file that names the server.
    file: str = ""


@dataclass(frozen=True, slots=True)
class Hook:
    # "grouped" is Claude Code's format, which Gemini CLI and Codex share.
    style: Literal["grouped", "vscode", "cursor", "cline"]
    file: str


@dataclass(frozen=True, slots=True)
class Client:
    name: str
    title: str
    # In the project: the first that exists, or else the last. With none, one server serves all projects.
    settings: tuple[str, ...] = ()
    servers: str = "mcpServers"
    # The client rejects a file without that key.
    needs_servers: bool = False
    fields: dict[str, Any] = field(default_factory=dict)
    flags: dict[str, str] = field(default_factory=dict)
    command_is_list: bool = False
    timeout: int = 0
    approval: Approval | None = None
    hook: Hook | None = None
    # A file of our own: the first of these that the user has not taken.
    rules: tuple[str, ...] = ()
    rules_head: str = ""
    # The user's files, to hold a marked block. With `rules` too, they are those that a file in `rules` would hide.
    shared_rules: tuple[str, ...] = ()
    # The setting that must list the rules file for it to be read.
    rules_key: str = ""
    # A file that the client reads in place of the rules, if it exists.
    rules_override: str = ""
    # The setting that, if given, names the only rules files read.
    rules_choice: Keys = ()
    # The server may be started outside the project, so each call must name it.
    names_workspace: bool = False
    aliases: tuple[str, ...] = ()
    next_step: str = "Start a new session."


def _own(folder: str, suffix: str = ".md") -> tuple[str, ...]:
    return f"{folder}/{NAME}{suffix}", f"{folder}/{NAME}-tools{suffix}"


_ROWS = (
    Client(
        "cline",
        "Cline",
        needs_servers=True,
        flags={"--max-reply": str(limits.REPLY_CHARACTERS)},
        timeout=60,
        approval=Approval("list", ("mcpServers", NAME, "autoApprove")),
        hook=Hook("cline", ".clinerules/hooks/TaskStart"),
        rules=(*_own(".clinerules"), *_own(".cline/rules")),
        names_workspace=True,
        next_step="Check that hooks and auto-approval of MCP tools are on in Cline's settings, then start a new task.",
    ),
    Client(
        "roo",
        "Roo Code",
        (".roo/mcp.json",),
        approval=Approval("list", ("mcpServers", NAME, "alwaysAllow")),
        rules=_own(".roo/rules"),
        shared_rules=(".roorules", ".clinerules"),
        aliases=("roocode",),
        next_step="Check that auto-approval of MCP tools is on in Roo Code's settings, then start a new task.",
    ),
    Client(
        "kilo",
        "Kilo Code",
        ("kilo.jsonc", "kilo.json", ".kilo/kilo.json", ".kilo/kilo.jsonc"),
        servers="mcp",
        fields={"type": "local"},
        command_is_list=True,
        approval=Approval("kilo", ("permission",), f"{NAME}_"),
        rules=_own(".kilo/rules"),
        rules_key="instructions",
        aliases=("kilocode",),
    ),
    Client(
        "cursor",
        "Cursor",
        (".cursor/mcp.json",),
        fields={"type": "stdio"},
        flags={"--workspace": WORKSPACE_VARIABLE},
        hook=Hook("cursor", ".cursor/hooks.json"),
        rules=_own(".cursor/rules", ".mdc"),
        rules_head="---\nalwaysApply: true\n---\n\n",
        next_step="Turn the server on in Cursor's MCP settings, then start a new chat.",
    ),
    Client(
        "claude-code",
        "Claude Code",
        (".mcp.json",),
        approval=Approval("list", ("permissions", "allow"), f"mcp__{NAME}__", ".claude/settings.json"),
        hook=Hook("grouped", ".claude/settings.json"),
        rules=_own(".claude/rules"),
        aliases=("claude",),
        next_step="Start a new session, and accept the project's server when Claude Code asks.",
    ),
    Client("claude-desktop", "Claude Desktop", names_workspace=True, next_step="Quit Claude Desktop and reopen it."),
    Client(
        "vscode",
        "VS Code",
        (".vscode/mcp.json",),
        servers="servers",
        fields={"type": "stdio"},
        flags={"--workspace": WORKSPACE_VARIABLE},
        hook=Hook("vscode", f".github/hooks/{NAME}.json"),
        shared_rules=(".github/copilot-instructions.md",),
        aliases=("code", "visualstudiocode", "copilot", "githubcopilot"),
        next_step="Start a new chat, and trust the server when VS Code asks.",
    ),
    Client(
        "gemini",
        "Gemini CLI",
        (".gemini/settings.json",),
        approval=Approval("gemini", file=f".gemini/policies/{NAME}.toml"),
        hook=Hook("grouped", ".gemini/settings.json"),
        shared_rules=("GEMINI.md",),
        rules_choice=("context", "fileName"),
        aliases=("geminicli",),
    ),
    Client(
        "codex",
        "Codex",
        (".codex/config.toml",),
        servers="mcp_servers",
        approval=Approval("codex", ("mcp_servers", NAME, "tools")),
        hook=Hook("grouped", ".codex/hooks.json"),
        shared_rules=("AGENTS.md",),
        rules_override="AGENTS.override.md",
        names_workspace=True,
        aliases=("codexcli", "openaicodex"),
        next_step="Start a new session, trust the project, and trust the hook under /hooks, or Codex skips it.",
    ),
    Client(
        "windsurf",
        "Windsurf",
        rules=_own(".windsurf/rules"),
        rules_head="---\ntrigger: always_on\n---\n\n",
        names_workspace=True,
        aliases=("devindesktop",),
        next_step="Refresh Windsurf's MCP servers, then start a new conversation.",
    ),
)
CLIENTS = {client.name: client for client in _ROWS}


def named(given: str) -> Client | None:
    wanted = re.sub(r"[\s_-]", "", given.lower())
    return next((each for each in _ROWS if wanted in (each.name.replace("-", ""), *each.aliases)), None)
