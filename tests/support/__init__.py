"""Ways to drive the product, and the small helpers that many tests share."""

from support.command import COMMAND
from support.files import add_settings, entries, only, parse, plain, put, transcript_folder, tree
from support.http_servers import Site, SiteProcess, on_loopback
from support.mcp_servers import Server, child_servers_on_threads, connect, connect_to_process
from support.project import Project
from support.system import LACKS_GIT, PATIENCE, git, needs_git, posix_only

__all__ = [
    "COMMAND",
    "LACKS_GIT",
    "PATIENCE",
    "Project",
    "Server",
    "Site",
    "SiteProcess",
    "add_settings",
    "child_servers_on_threads",
    "connect",
    "connect_to_process",
    "entries",
    "git",
    "needs_git",
    "on_loopback",
    "only",
    "parse",
    "plain",
    "posix_only",
    "put",
    "transcript_folder",
    "tree",
]
