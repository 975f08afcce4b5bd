"""Gather what the manifests say of a whole project."""

import re
from dataclasses import dataclass, field

from memory_bank.memory.stack import toolchains
from memory_bank.memory.stack.package import Package
from memory_bank.memory.stack.toolchains import Fact
from memory_bank.sources.documents.project.listing import ProjectFolder, is_sample

# The halves of an application, which have manifests of their own.
_HALF_FOLDER = re.compile(r"back-?end|front-?end|server|client|src-tauri", re.IGNORECASE)
# With no manifest at the top, one may be in any of these too.
_PART_FOLDER = re.compile(
    rf"(?:[\w.-]+[-_])?(?:{_HALF_FOLDER.pattern}|api|web|app|ui|cli|core|src|service)",
    re.IGNORECASE | re.ASCII,
)
_MOST_PARTS = 4


@dataclass(slots=True)
class Stack:
    """A project's languages and test commands. Each source is a path in the project."""

    # As in "Python, with django".
    languages: list[Fact] = field(default_factory=list)
    # To be run at the top of the project.
    test_commands: list[Fact] = field(default_factory=list)
    # What its manifests say that it is.
    descriptions: list[Fact] = field(default_factory=list)


def survey(project: ProjectFolder) -> Stack:
    """Read the manifests at the top of a project, and those of its main parts."""
    stack = Stack()
    top = Package(project, "")
    for name in top.find_all(r"package\.json|composer\.json|pyproject\.toml|Cargo\.toml"):
        if description := top.declared(name).description:
            stack.descriptions.append(Fact(description, name))
    _add_package(stack, top)
    pattern = _HALF_FOLDER if stack.languages else _PART_FOLDER
    parts = [
        name for name in sorted(top.folders) if pattern.fullmatch(name) and not is_sample(name)
    ]
    for path in parts[:_MOST_PARTS]:
        _add_package(stack, Package(project, path))
    # A repository of several packages is often named for the main one. A shell will get this name.
    if not stack.languages and re.fullmatch(r"\w[\w.-]*", project.root.name):
        for parent in ("", "packages/"):
            _add_package(stack, Package(project, parent + project.root.name))
    return stack


def _add_package(stack: Stack, package: Package) -> None:
    # A file of the same name at the top has spoken for its parts, as a workspace's does.
    covered = {fact.source for fact in stack.test_commands}
    found = toolchains.find_toolchains(package)
    for (language, source), _, dependencies in found:
        if dependencies:
            language += f" with {', '.join(dependencies)}"
        if dependencies or source not in covered:
            stack.languages.append(Fact(language, package.locate(source)))
    task = toolchains.find_test_task(package)
    commands = [task] if task else [toolchain.test_command for toolchain in found]
    for command, source in filter(None, commands):
        if package.path:
            command = f"cd ./{package.path} && {command}"
        if source not in covered:
            stack.test_commands.append(Fact(command, package.locate(source)))
