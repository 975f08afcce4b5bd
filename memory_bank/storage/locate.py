"""Decide which bank a call means.

A call may name a workspace. Otherwise the bank comes from the first of these that gives one: the
flags, the working directory's project, CLAUDE_PROJECT_DIR, the client's roots, and the bare
working directory. docs/getting-started.md gives the details.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory_bank.audience import if_offered
from memory_bank.errors import BankError, clip
from memory_bank.storage import git_folders, projects, registry
from memory_bank.storage.projects import is_bank, repository_of

_HOW_TO_NAME = (
    "Name the project by its absolute path: in the workspace argument, with --workspace, "
    "or in MEMORY_BANK_WORKSPACE."
)
_LONGEST_PATH_SHOWN = 300


class Location(NamedTuple):
    """A bank's folder, and the project that it belongs to."""

    project: Path
    # With links resolved. It need not exist yet.
    folder: Path


class Launch(NamedTuple):
    """The working directory, flags and environment that a process was started with."""

    cwd: Path | None
    # From --bank or MEMORY_BANK_DIR.
    bank: str = ""
    # From --workspace or MEMORY_BANK_WORKSPACE.
    workspace: str = ""
    # From CLAUDE_PROJECT_DIR.
    claude_project: str = ""
    # The git root that was above `cwd` when the process started.
    repository: Path | None = None
    # True if one server has conversations in many projects, so that `cwd` says nothing about them.
    is_shared: bool = False

    @classmethod
    def of_this_process(cls, bank: str | None = None, workspace: str | None = None) -> "Launch":
        """Describe this process, given its flags. Either flag turns off both variables."""
        if not bank and not workspace:
            bank = os.environ.get("MEMORY_BANK_DIR")
            workspace = os.environ.get("MEMORY_BANK_WORKSPACE")
        try:
            cwd = Path.cwd()
        except OSError:
            cwd = None
        return cls(
            cwd,
            bank=bank or "",
            workspace=workspace or "",
            claude_project=os.environ.get("CLAUDE_PROJECT_DIR", ""),
            repository=git_folders.find_root(cwd) if cwd else None,
        )

    @property
    def names_bank(self) -> bool:
        """Say whether the flags mean the same bank wherever the client is."""
        return _has_value(self.workspace) or _is_absolute(self.bank)


def default_bank(
    launch: Launch, roots: Sequence[Path] = (), *, may_be_new: bool = False
) -> Location:
    """Find the bank for a call that names no workspace, given the client's `roots`.

    A submodule without a bank uses that of the repository around it, unless `may_be_new` says
    that the caller is about to create one.
    """
    location = without_roots(launch) or _locate_from_roots_or_cwd(launch, roots)
    if may_be_new or launch.bank:
        return location
    return _fall_back_to_superproject(location)


def without_roots(launch: Launch) -> Location | None:
    """Find the bank from the launch alone, or return None if the client's roots are needed."""
    if launch.is_shared and not launch.names_bank:
        if launch.bank:
            raise _shared_server_error()  # It is relative to a project that nobody has named.
        return None
    if location := _locate_from_flags(launch):
        return location
    # Without this check, the notes of a removed worktree would go to the checkout around it, or to
    # a folder made in its place.
    if launch.repository and not git_folders.is_root(launch.repository):
        raise BankError(
            "no_workspace",
            f"The repository that this started in, {launch.repository}, is gone. {_HOW_TO_NAME}",
        )
    if launch.cwd and (project := projects.find_project(launch.cwd)):
        return _locate_in(project)
    if _has_value(launch.claude_project):
        folder = _resolve_path(launch.claude_project, launch.cwd)
        if os.path.isdir(folder) and projects.can_be_project(folder):
            return _locate_in(projects.find_project(folder) or folder)
    return None


def choose_project(roots: Sequence[Path]) -> Path | None:
    """Choose among the projects of a client's roots: the first with a bank, or else the first."""
    folders = [root.resolve() for root in roots if os.path.isdir(root)]
    candidates = [
        projects.find_project(folder) or folder
        for folder in folders
        if projects.can_be_project(folder)
    ]
    if not candidates:
        return None
    return next(filter(projects.find_bank, candidates), candidates[0])


def workspace_bank(launch: Launch, workspace: str, *, may_be_new: bool) -> Location:
    """Find the bank for a call that names a workspace, by a registered name or by a path.

    A model chose that path, so it is trusted less than a flag. It must be inside the project that
    the flags name, if they name one. Unless `may_be_new`, it must be a git root or have a bank.
    """
    if location := _locate_by_name(workspace):
        return location
    if launch.is_shared and not launch.names_bank:
        if registry.is_name(workspace):
            raise registry.unknown_name_error(workspace)
        if not _is_absolute(workspace):
            raise _shared_server_error()
        launch = launch._replace(cwd=_resolve_project(workspace, None), is_shared=False)

    if flagged := _locate_from_flags(launch):
        project = _resolve_project(workspace, flagged.project)
        if project in (flagged.project, flagged.folder):
            return default_bank(launch, may_be_new=may_be_new)
        if not project.is_relative_to(flagged.project):
            raise BankError(
                "outside_bank",
                f"This server was started for {flagged.project}, and {project} is not inside it. "
                "Leave workspace out.",
            )
    else:
        project = _resolve_project(workspace, launch.cwd)

    if may_be_new:
        return _locate_in(project)
    if not git_folders.is_root(project) and not projects.find_bank(project):
        raise _no_bank_error(project)
    return _fall_back_to_superproject(_locate_in(project))


class KnownWorkspace(NamedTuple):
    """A workspace that has a name, the folder of its bank, and whether that bank exists."""

    name: str
    folder: Path
    exists: bool


def list_known_workspaces() -> list[KnownWorkspace]:
    """List the global workspace and each registered one.

    If a workspace's bank cannot be located, its project's folder is given in its place.
    """
    folders = {registry.GLOBAL: registry.global_bank()}
    for name, workspace in registry.load().items():
        folders[name] = workspace.project
        with suppress(BankError):
            if location := _locate_by_name(name):
                folders[name] = location.folder
    return [KnownWorkspace(name, folder, is_bank(folder)) for name, folder in folders.items()]


def other_banks(location: Location) -> list[Path]:
    """List the other banks in the same repository, nearest to its root first."""
    root = repository_of(location.project)
    if not root:
        return []
    return [bank for bank in projects.find_banks_below(root) if bank != location.folder]


def _locate_from_roots_or_cwd(launch: Launch, roots: Sequence[Path]) -> Location:
    if project := choose_project(roots):
        return _locate_in(project)
    if launch.is_shared:
        raise _shared_server_error()
    # A workspace that gets this far is an unexpanded variable. A client that does not expand
    # variables rarely starts servers in the project, so its working directory is no evidence.
    if launch.workspace:
        raise _unexpanded_variable_error(launch.workspace)
    if not launch.cwd:
        raise BankError("no_workspace", f"Memory Bank has no working directory. {_HOW_TO_NAME}")
    if not (projects.can_be_project(launch.cwd) and os.path.isdir(launch.cwd)):
        raise BankError(
            "no_workspace",
            f"Memory Bank was started in {launch.cwd}, which is no project. {_HOW_TO_NAME}",
        )
    return _locate_in(launch.cwd)


def _locate_from_flags(launch: Launch) -> Location | None:
    """Find the bank that --workspace and --bank name, or return None if they name none."""
    project = None
    if _has_value(launch.workspace):
        if registered := _locate_by_name(launch.workspace):
            if not launch.bank:
                return registered
            project = registered.project
        else:
            project = _resolve_project(launch.workspace, launch.cwd)
    if launch.bank:
        return _locate_from_bank_flag(launch, project)
    if project:
        return _locate_in(project)
    return None


def _locate_from_bank_flag(launch: Launch, project: Path | None) -> Location:
    """Resolve --bank, starting from the project that --workspace named, if it named one."""
    is_relative = not _is_absolute(launch.bank)
    if is_relative and launch.workspace and not project:
        raise _unexpanded_variable_error(launch.workspace)
    base = project or launch.cwd
    folder = _resolve_path(launch.bank, base)
    is_relative_to_root = is_relative and base and base == base.parent
    if is_relative_to_root or not projects.can_be_project(folder) or os.path.isfile(folder):
        raise BankError(
            "no_workspace",
            f"{folder} cannot be the bank. Give --bank the absolute path of a folder of notes.",
        )
    return Location(project or repository_of(folder) or folder.parent, folder)


def _locate_by_name(name: str) -> Location | None:
    """Find the global bank or a registered one, or return None if `name` is neither.

    The user chose these places, so they are trusted as much as a flag.
    """
    if name == registry.ALL:
        raise BankError(
            "no_workspace",
            "Only a search can cover all workspaces. Name one, or leave workspace out.",
        )
    if name == registry.GLOBAL:
        return Location(registry.global_bank(), registry.global_bank())
    if not registry.is_name(name):
        return None
    workspace = registry.load().get(name)
    if not workspace:
        return None
    if not (workspace.project.is_absolute() and os.path.isdir(workspace.project)):
        raise BankError(
            "no_workspace",
            f'The workspace "{name}" is {workspace.project}, which is gone. '
            "Remove it and add it again with `memory-bank workspace`.",
        )
    project = Path(os.path.realpath(workspace.project))
    if workspace.bank:
        return Location(project, _resolve_path(str(workspace.bank), project))
    return _locate_in(project)


def _locate_in(project: Path) -> Location:
    """Return the project's bank, or the place for a new one. Raise if a link leads elsewhere."""
    bank = projects.find_bank(project) or project / projects.DEFAULT_FOLDER
    folder = Path(os.path.realpath(bank))
    parts = folder.relative_to(project).parts if folder.is_relative_to(project) else ()
    if not parts or ".git" in parts or not projects.can_be_project(project):
        raise BankError(
            "outside_bank",
            f"{bank} leads to {folder}, outside the project's own files. "
            "If that is meant, pass it as --bank.",
        )
    return Location(project, folder)


def _fall_back_to_superproject(location: Location) -> Location:
    """Give a submodule that has no bank the bank of the nearest repository around it."""
    if is_bank(location.folder):
        return location
    project = location.project
    while superproject := git_folders.find_superproject(project):
        project = projects.find_project(project.parent) or superproject
        if projects.can_be_project(project) and projects.find_bank(project):
            return _locate_in(project)
    return location


def _resolve_project(path: str, base: Path | None) -> Path:
    """Resolve the path of a workspace, and raise unless it can be a project."""
    folder = _resolve_path(path, base)
    if not projects.can_be_project(folder):
        raise BankError(
            "no_workspace",
            f"{folder} is the root or the home folder, and no project. {_HOW_TO_NAME}",
        )
    if not os.path.isdir(folder):
        if registry.is_name(path):
            raise registry.unknown_name_error(path)
        shown = clip(str(folder), _LONGEST_PATH_SHOWN)
        raise BankError("no_workspace", f"The workspace {shown} is not a folder. {_HOW_TO_NAME}")
    # A caller may name the bank and not its project. That must not start a second bank inside it.
    return projects.find_project_of_bank(folder) or folder


def _resolve_path(path: str, base: Path | None) -> Path:
    """Make `path` absolute, starting from `base`, with "~" expanded and links resolved."""
    if projects.has_unexpanded_variable(path):
        raise _unexpanded_variable_error(path)
    try:
        return Path(os.path.realpath(os.path.join(base or "", os.path.expanduser(path))))
    except (OSError, ValueError):
        message = f"{clip(path)!r} is not a usable path. {_HOW_TO_NAME}"
        raise BankError("no_workspace", message) from None


def _has_value(setting: str) -> bool:
    """Say whether a flag or variable is set, and to more than an unexpanded variable."""
    return bool(setting) and not projects.has_unexpanded_variable(setting)


def _is_absolute(path: str) -> bool:
    return os.path.isabs(os.path.expanduser(path))


def _no_bank_error(folder: Path) -> BankError:
    if project := projects.find_project(folder):
        advice = f"Did you mean {project}?"
    else:
        step = if_offered("use initialize_memory_bank.", "run `memory-bank init`.")
        advice = f"To start a bank there, {step}"
    message = f"{folder} is not a git root and holds no memory bank. {advice}"
    return BankError("no_workspace", message)


def _unexpanded_variable_error(path: str) -> BankError:
    message = f"The client did not expand the variable in {clip(path)}. {_HOW_TO_NAME}"
    return BankError("no_workspace", message)


def _shared_server_error() -> BankError:
    return BankError(
        "no_workspace",
        "This server is shared by all projects, so it does not guess which one is meant. Repeat "
        "the call with workspace set to the project's absolute path, and pass that in every call.",
    )
