"""Read the dependencies and the commands that a project's manifests declare."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from memory_bank.markdown.encoding import scrub
from memory_bank.storage import jsonc

# The name in "requests[socks]>=2".
_REQUIREMENT = re.compile(r"^\s*([A-Za-z\d][\w.-]*)(?![\w.+-]*://)", re.MULTILINE)
# A Makefile's target or a justfile's recipe, with the lines below it.
_TARGET = re.compile(r"^@?(\w[\w./-]*)([^:=\n]*):(?![:=]).*((?:\n[ \t].*)*)", re.MULTILINE)
# "github.com/gin-gonic/gin v1.9.1" is known as "gin".
_GO_MODULE = re.compile(r"([\w.-]+)(?:/v\d+)? v\d.*(?<!// indirect)$", re.MULTILINE)
_GEM = re.compile(r"^\s*gem ['\"]([\w.-]+)", re.MULTILINE)
_MAVEN_ARTIFACT = re.compile(r"<artifactId>([\w.-]+)<|[\"'][\w.-]+:([\w.-]+)(?::[^\"']*)?[\"']")
_NUGET_PACKAGE = re.compile(r"PackageReference +Include=\"([\w.-]+)")


class Manifest(NamedTuple):
    """What one file declares."""

    # In lower case, with "-" for "_".
    packages: frozenset[str] = frozenset()
    # By what runs it and its name, as in ("npm", "test"): what the command does.
    commands: dict[tuple[str, str], str] = {}  # noqa: RUF012
    # Those of the packages that are not only for its developers, if the format tells.
    needed_to_run: frozenset[str] = frozenset()
    description: str = ""
    # The package manager that it asks for, without a version.
    manager: str = ""


def is_manifest(path: str) -> bool:
    """Return whether we can read a file of this name."""
    return _find_reader(path) is not None


def read(path: str, data: bytes) -> Manifest | None:
    """Return what a manifest declares, or None if it is malformed."""
    reader = _find_reader(path)
    try:
        return reader(data.decode("utf-8-sig")) if reader else None
    except (ValueError, TypeError, AttributeError, RecursionError):
        return None


def normalise(package: str) -> str:
    """Return a package's name without the differences that registries ignore."""
    return package.lower().replace("_", "-")


def _make(packages: Iterable[str], runner: str = "", commands: Any = ()) -> Manifest:
    by_name = {(runner, name): str(body).strip() for name, body in dict(commands).items()}
    return Manifest(frozenset(map(normalise, packages)), by_name)


def _read_package_json(text: str) -> Manifest:
    values = json.loads(text)
    groups = [name for name in values if name.lower().endswith("dependencies") or "require" in name]
    packages = [package for group in groups for package in values[group]]
    needed = [*values.get("dependencies", ()), *values.get("require", ())]
    return _make(packages, "npm", values.get("scripts", {}))._replace(
        needed_to_run=frozenset(map(normalise, needed)),
        description=_get_text(values, "description"),
        manager=_get_text(values, "packageManager").partition("@")[0],
    )


def _get_text(values: Any, key: str) -> str:
    value = values.get(key)
    return scrub(value) if isinstance(value, str) else ""


def _read_requirements(text: str) -> Manifest:
    manifest = _make(_REQUIREMENT.findall(text))
    return manifest._replace(needed_to_run=manifest.packages)


def _read_deno_json(text: str) -> Manifest:
    return _make((), "deno", jsonc.loads(text).get("tasks", {}))


def _read_makefile(text: str) -> Manifest:
    targets: dict[str, str] = {}
    for first, others, recipe in _TARGET.findall(text):
        targets |= dict.fromkeys([first, *others.split()], recipe)
    return _make((), "make", targets)


def _read_justfile(text: str) -> Manifest:
    return _make((), "just", {name: body for name, _parameters, body in _TARGET.findall(text)})


def _read_toml(text: str) -> Manifest:
    values = tomllib.loads(text)
    scripts = values.get("project", {}).get("scripts", {})
    poetry = values.get("tool", {}).get("poetry", {})
    scripts |= poetry.get("scripts", {})
    tables = [values.get("project", {}), poetry, values.get("package", {}), values]
    # A Pipfile calls them packages.
    lists = [table.get("dependencies", table.get("packages")) for table in tables]
    needed = [name for listed in lists for name in _list_toml_packages(listed, is_listing=True)]
    return _make(_list_toml_packages(values, is_listing=False), "python", scripts)._replace(
        needed_to_run=frozenset(map(normalise, needed)),
        description=next(filter(None, (_get_text(table, "description") for table in tables)), ""),
    )


def _list_toml_packages(value: object, *, is_listing: bool) -> Iterable[str]:
    """Yield the names under any key about dependencies, as pyproject.toml and Cargo.toml have."""
    if isinstance(value, list) and is_listing:
        for requirement in value:
            yield from _REQUIREMENT.findall(requirement) if isinstance(requirement, str) else ()
    elif isinstance(value, dict):
        for key, inner in value.items():
            if is_listing and not isinstance(inner, list):
                yield key
            else:
                is_inner_listing = is_listing or "dependenc" in key or key.endswith("packages")
                yield from _list_toml_packages(inner, is_listing=is_inner_listing)


_READERS: dict[str, Callable[[str], Manifest]] = {
    r"package\.json|composer\.json": _read_package_json,
    r"deno\.jsonc?": _read_deno_json,
    r"pyproject\.toml|Cargo\.toml|Pipfile": _read_toml,
    r"requirements[\w.-]*\.(?:txt|in)": _read_requirements,
    r"go\.mod": lambda text: _make(_GO_MODULE.findall(text.replace("\r", ""))),
    r"Gemfile": lambda text: _make(_GEM.findall(text)),
    r"pom\.xml|build\.gradle(?:\.kts)?": lambda text: _make(
        map("".join, _MAVEN_ARTIFACT.findall(text))
    ),
    r".+\.csproj": lambda text: _make(_NUGET_PACKAGE.findall(text)),
    r"(?:GNUm|[Mm])akefile": _read_makefile,
    r"[Jj]ustfile": _read_justfile,
}
_NAME = re.compile("|".join(f"({pattern})" for pattern in _READERS))


def _find_reader(path: str) -> Callable[[str], Manifest] | None:
    name = _NAME.fullmatch(posixpath.basename(path))
    if not name or not name.lastindex or "node_modules/" in path:
        return None
    return list(_READERS.values())[name.lastindex - 1]
