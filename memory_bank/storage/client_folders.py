"""Where the assistants' programs keep a project's rules, and a user's settings and history."""

import os
import sys
from pathlib import Path

# Each is a file of rules or a folder of them. Only the last part of a path may have a "*".
PROJECT_RULES = (
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".claude/CLAUDE.md",
    ".claude/rules",
    ".cline/rules",
    ".clinerules*",
    ".cursor/rules",
    ".cursorrules",
    ".devin/rules",
    ".github/copilot-instructions.md",
    ".github/instructions",
    ".kilo/rules",
    ".kilocode/rules*",
    ".kilocoderules*",
    ".opencode/rules",
    ".roo/rules*",
    ".roorules*",
    ".windsurf/rules",
    ".windsurfrules",
)

_LOCAL_EDITORS = ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")
_REMOTE_EDITORS = (".vscode-server", ".cursor-server")
_CLINE_EXTENSION_STORAGE = "User/globalStorage/saoudrizwan.claude-dev"


def cline_folder() -> Path:
    """Return Cline's own folder, which is `~/.cline` by default."""
    return from_environment("CLINE_DIR", Path.home() / ".cline")


def cline_data() -> Path:
    """Return the folder for Cline's settings and conversations, `~/.cline/data` by default."""
    return from_environment("CLINE_DATA_DIR", cline_folder() / "data")


def cline_storages() -> list[Path]:
    """List the Cline extension's folder in each editor that may have it. They need not exist."""
    editors = [application_data() / name for name in _LOCAL_EDITORS]
    editors += [Path.home() / name / "data" for name in _REMOTE_EDITORS]
    return [editor / _CLINE_EXTENSION_STORAGE for editor in editors]


def copilot_permissions() -> Path:
    """Return the file in which Copilot records the tools that the user has approved."""
    return from_environment("COPILOT_HOME", Path.home() / ".copilot") / "permissions-config.json"


def application_data() -> Path:
    """Return the folder in which Electron programs, such as VS Code, keep their settings.

    platformdirs does not give it, because it obeys the XDG variables on macOS and Electron doesn't.
    """
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    if sys.platform == "win32":
        return from_environment("APPDATA", Path.home() / "AppData/Roaming")
    return from_environment("XDG_CONFIG_HOME", Path.home() / ".config")


def from_environment(name: str, default: Path) -> Path:
    """Return the absolute path in the environment variable `name`, or `default` if it is blank."""
    return Path(os.environ.get(name, "").strip() or default).absolute()
