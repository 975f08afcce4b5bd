"""Where the clients that have no settings in the project keep the user's own."""

import os
import sys
from pathlib import Path

from memory_bank.clients.table import Client


def settings(client: Client) -> list[Path]:
    """The documented file, then that of each other edition which is installed."""
    home = Path.home()
    if client.name == "windsurf":
        # The editor was renamed Devin Desktop, and has a second folder under that name.
        file = "mcp_config.json"
        others = [(_application_data() if sys.platform == "win32" else home / ".config") / "devin"]
        first = home / ".codeium/windsurf" / file
    elif client.name == "claude-desktop":
        # Windows gives a packaged application its own copy of the folder, which hides the real one.
        file, packages = "claude_desktop_config.json", _variable("LOCALAPPDATA", home / "AppData/Local") / "Packages"
        others = sorted(packages.glob("Claude_*/LocalCache/Roaming/Claude"))
        first = _application_data() / "Claude" / file
    else:
        # Older versions of the extension keep a file of their own in each editor's storage.
        file = "settings/cline_mcp_settings.json"
        others, first = cline_storages(), _variable("CLINE_MCP_SETTINGS_PATH", cline_data() / file)
    return [first, *(each / file for each in others if os.path.isdir(each))]


def cline_folder() -> Path:
    return _variable("CLINE_DIR", Path.home() / ".cline")


def cline_data() -> Path:
    return _variable("CLINE_DATA_DIR", cline_folder() / "data")


def copilot_permissions() -> Path:
    return _variable("COPILOT_HOME", Path.home() / ".copilot") / "permissions-config.json"


def cline_storages() -> list[Path]:
    """The extension's folder in each editor that may have it."""
    editors = [_application_data() / name for name in ("Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf")]
    editors += [Path.home() / name / "data" for name in (".vscode-server", ".cursor-server")]
    return [each / "User/globalStorage/saoudrizwan.claude-dev" for each in editors]


def _application_data() -> Path:
    """Electron's folder, which on macOS ignores the XDG variables that platformdirs obeys."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    if sys.platform == "win32":
        return _variable("APPDATA", Path.home() / "AppData/Roaming")
    return _variable("XDG_CONFIG_HOME", Path.home() / ".config")


def _variable(name: str, default: Path) -> Path:
    return Path(os.environ.get(name, "").strip() or default).absolute()
