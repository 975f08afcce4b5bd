"""Guess which clients the user has, from the project's files and their own. Nothing is run."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from memory_bank.cli.clients.supported import CLIENTS, Client


class Detected(NamedTuple):
    """A client, and what gave it away."""

    client: Client
    sign: str


def detect(project: Path) -> list[Detected]:
    """List the clients that show a sign, less any that is set up along with another of them."""
    found = []
    for client in CLIENTS.values():
        if sign := _find_sign(client, project):
            found.append(Detected(client, sign))
    included = {client.includes for client, _ in found}
    return [detected for detected in found if detected.client.name not in included]


def _find_sign(client: Client, project: Path) -> str:
    if client.program and shutil.which(client.program):
        return f"`{client.program}` is installed"
    for name in client.signs:
        path = Path.home() / name[2:] if name.startswith("~/") else project / name
        if os.path.exists(path):
            return name
    for settings in client.user_settings():
        if os.path.isdir(settings.parent):
            return str(settings.parent)
    return ""
