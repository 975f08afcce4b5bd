"""Tell each language, and the command that runs its tests, from a package's build files.

A function gives no command unless the files bear one out.
"""

import re
import tomllib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from memory_bank.memory.stack.package import Package

# The dependencies that tell a newcomer what sort of program this is.
_TELLING_DEPENDENCY = re.compile(
    r"@?(next|nuxt|react-native|expo|react|vue|svelte|angular(?=/core)|astro|solid-js|electron"
    r"|express|fastify|nestjs(?=/core)|hono|koa|prisma(?=/client)|drizzle-orm|mongoose|typeorm"
    r"|django|flask|fastapi|sqlalchemy|celery|torch|tensorflow|jax|pandas|streamlit"
    r"|tokio|axum|actix-web|rocket|tauri|bevy|diesel|sqlx"
    r"|gin|echo|fiber|chi|cobra|grpc|gorm|rails|sinatra|sidekiq|laravel(?=/framework)"
    r"|symfony(?=/framework-bundle))(?:/core|/client|/framework(?:-bundle)?)?"
    r"|(spring-boot|quarkus|micronaut|ktor|dropwizard)-.*"
)
_MANUAL_TOOL = re.compile(r"sphinx|mkdocs|jupyter-book|myst-|furo")
# What `npm init` writes, and other scripts that only print or exit.
_NO_TESTS = re.compile(
    r"""(?:@?(?:echo\b(?:"[^"]*"|'[^']*'|[^&;|\n])*+|exit \d|true|false|:)[\s&;|]*)*+"""
)
# A target that builds a program named "test", and does not run it.
_ONLY_COMPILES = re.compile(r"(?:\s*@?(?:\$[({](?:CC|CXX)[)}]|g?cc|g\+\+|clang\S*) [^&;\n]*+)++")
_NODE_LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
}
_PYTHON_LOCK_FILES = {
    "uv.lock": "uv run ",
    "poetry.lock": "poetry run ",
    "pdm.lock": "pdm run ",
    "Pipfile.lock": "pipenv run ",
}


class Fact(NamedTuple):
    """Something that a project's file says, and the name of that file."""

    text: str
    source: str


class Toolchain(NamedTuple):
    """One language of a package."""

    language: Fact
    test_command: Fact | None = None
    dependencies: tuple[str, ...] = ()


def find_toolchains(package: Package) -> list[Toolchain]:
    """Return the languages that a package is built with."""
    found = [toolchain for find in _FINDERS if (toolchain := find(package))]
    # A list of requirements alone may be for a linter or the manual, so it needs a framework.
    return [
        each
        for each in found
        if each.dependencies or not each.language.source.startswith("requirements")
    ] or found


def find_test_task(package: Package) -> Fact | None:
    """Return the task runner's command for the tests. Where there is one, people use it."""
    for runner, pattern in (("just", "[Jj]ustfile"), ("make", "(?:GNUm|[Mm])akefile")):
        name = package.find(pattern)
        for target in ("test", "tests"):
            recipe = package.declared(name).commands.get((runner, target))
            if recipe is None or "setup.py test" in recipe:  # Setuptools has dropped that.
                continue
            # A target with no recipe may run others.
            has_others = package.says(name, rf"^{target} *: *[^\s#]")
            is_idle = _NO_TESTS.fullmatch(recipe) and not has_others
            needs_argument = runner == "just" and package.says(name, rf"^@?{target} +[^*:]+:")
            if not (is_idle or needs_argument or _ONLY_COMPILES.fullmatch(recipe)):
                return Fact(f"{runner} {target}", name)
        if runner == "make" and package.says(name, r"^check *:[^#\n]*(?i:test)"):
            return Fact("make check", name)
    return None


def _name_dependencies(packages: Iterable[str]) -> tuple[str, ...]:
    matches = filter(None, map(_TELLING_DEPENDENCY.fullmatch, packages))
    return tuple(sorted({match[1] or match[2] for match in matches}))


def _has_file(package: Package, folder: str, ending: str) -> bool:
    return any(name.endswith(ending) for name in package.list_files(folder))


def _find_node(package: Package) -> Toolchain | None:
    name = package.find(r"package\.json")
    manifest = package.declared(name)
    scripts = [
        script
        for script in ("test", "test:unit")
        if not _NO_TESTS.fullmatch(manifest.commands.get(("npm", script), ""))
    ]
    # Projects in any language keep a package.json for a formatter or for git hooks.
    is_program = package.says(name, r'"(?:main|bin|exports|workspaces)"\s*:') and manifest.packages
    has_build = ("npm", "build") in manifest.commands
    if not (scripts or manifest.needed_to_run or is_program or has_build):
        return None
    managers = [each for each in _NODE_LOCK_FILES.values() if manifest.manager == each]
    manager = next(iter(managers), "") or package.choose_by_lock_file(_NODE_LOCK_FILES) or "npm"
    command = None
    if scripts:
        # `bun test` is Bun's own runner, and not the script.
        is_short = scripts[0] == "test" and manager != "bun"
        command = Fact(f"{manager} test" if is_short else f"{manager} run {scripts[0]}", name)
    language = Fact(_tell_script_language(package), name)
    return Toolchain(language, command, _name_dependencies(manifest.needed_to_run))


def _tell_script_language(package: Package) -> str:
    """Go by the source, since JavaScript is often checked by TypeScript, or ships types."""
    names = [name for folder in ("src", "lib", "app") for name in package.list_files(folder)]
    endings = {"JavaScript": r"\.[cm]?jsx?$", "TypeScript": r"(?<!\.d)\.tsx?$"}
    found = [each for each, end in endings.items() if any(re.search(end, name) for name in names)]
    # With no source in sight, it may only build the assets of a program in another language.
    return " and ".join(found) or "Node.js"


def _find_deno(package: Package) -> Toolchain | None:
    name = package.find(r"deno\.jsonc?")
    if not name:
        return None
    has_task = ("deno", "test") in package.declared(name).commands
    return Toolchain(Fact("Deno", name), Fact("deno task test", name) if has_task else None)


def _find_python(package: Package) -> Toolchain | None:
    name = package.find(r"pyproject\.toml")
    if not package.says(name, r"^\s*\[(?:project|tool\.poetry|build-system|tool\.uv\.workspace)\b"):
        name = package.find(r"setup\.py") or package.find("Pipfile") or _find_requirements(package)
    is_for_the_manual = name.startswith("requirements") and all(
        map(_MANUAL_TOOL.match, package.declared(name).packages)
    )
    if not name or is_for_the_manual:
        return None
    dependencies = _name_dependencies(package.declared(name).needed_to_run)
    return Toolchain(Fact("Python", name), _find_python_tests(package), dependencies)


def _find_requirements(package: Package) -> str:
    for_running = r"requirements[._-](?:prod|production|base|main)\.(?:txt|in)"
    return package.find(r"requirements\.txt") or package.find(for_running)


def _find_python_tests(package: Package) -> Fact | None:
    prefix = package.choose_by_lock_file(_PYTHON_LOCK_FILES)
    pytest = _word_uv_pytest(package) if prefix == "uv run " else f"{prefix}pytest"
    for name in package.find_all(r"pyproject\.toml|Pipfile|setup\.cfg|requirements.*"):
        is_configured = package.says(name, r"^\s*\[tool[.:]pytest")
        if is_configured or "pytest" in package.declared(name).packages:
            return Fact(pytest, name)
    if "pytest.ini" in package.files:
        return Fact(pytest, "pytest.ini")
    if package.says("tox.ini", r"^\[testenv\]"):
        return Fact("tox", "tox.ini")
    for name in package.find_all(r"pyproject\.toml|Pipfile|requirements.*"):
        if "manage.py" in package.files and "django" in package.declared(name).packages:
            return Fact(f"{prefix}python manage.py test", "manage.py")
    return None


def _word_uv_pytest(package: Package) -> str:
    """Name the extra or the group that has pytest, since uv installs only "dev" unasked."""
    name = package.find(r"pyproject\.toml")
    values = tomllib.loads(package.get_text(name).removeprefix("\ufeff"))
    options = [
        f"--{kind} {group}"
        for kind, table in (
            ("group", values.get("dependency-groups")),
            ("extra", values.get("project", {}).get("optional-dependencies")),
        )
        if isinstance(table, dict)
        for group, requirements in table.items()
        if re.search(r"'pytest(?![\w-])", str(requirements))
    ]
    if not options or "--group dev" in options:
        return "uv run pytest"
    # A group's name could be anything, and this will be pasted into a shell.
    is_plain = re.fullmatch(r"--\w+ \w[\w.-]*", options[0])
    return f"uv run {options[0]} pytest" if is_plain else "pytest"


def _find_rust(package: Package) -> Toolchain | None:
    name = package.find(r"Cargo\.toml")
    if not name:
        return None
    has_members = package.says(name, r"^\s*members\s*=")
    command = Fact("cargo test --workspace" if has_members else "cargo test", name)
    dependencies = _name_dependencies(package.declared(name).needed_to_run)
    return Toolchain(Fact("Rust", name), command, dependencies)


def _find_go(package: Package) -> Toolchain | None:
    name = package.find(r"go\.mod")
    # Hugo fetches a site's theme as a Go module.
    is_site = package.folders & {"content", "layouts"}
    has_code = package.folders & {"cmd", "internal", "pkg"} or _has_file(package, "", ".go")
    if not name or (is_site and not has_code):
        return None
    dependencies = _name_dependencies(package.declared(name).packages)
    return Toolchain(Fact("Go", name), Fact("go test ./...", name), dependencies)


def _find_ruby(package: Package) -> Toolchain | None:
    gemspec = package.find(r".+\.gemspec")
    # A Gemfile alone may be for Jekyll, Fastlane or CocoaPods.
    has_code = _has_file(package, "spec", ".rb") or _has_file(package, "lib", ".rb")
    is_application = "config.ru" in package.files or has_code
    name = gemspec or (package.find("Gemfile") if is_application else "")
    if not name:
        return None
    gems = package.declared("Gemfile").packages
    command = None
    if "spec" in package.folders and ".rspec" in package.files:
        command = Fact("bundle exec rspec", ".rspec")
    elif "spec" in package.folders and gems & {"rspec", "rspec-rails"}:
        command = Fact("bundle exec rspec", "Gemfile")
    elif "test" in package.folders and "rails" in gems and "config.ru" in package.files:
        command = Fact("bin/rails test", "Gemfile")
    elif package.says("Rakefile", r"TestTask\.(?:new|create)(?![( ]+[:'\"](?!test\b))"):
        command = Fact("bundle exec rake test", "Rakefile")
    # A gem's Gemfile lists what it is tested with.
    return Toolchain(Fact("Ruby", name), command, () if gemspec else _name_dependencies(gems))


def _find_php(package: Package) -> Toolchain | None:
    name = package.find(r"composer\.json")
    if not name:
        return None
    manifest = package.declared(name)
    command = None
    if not _NO_TESTS.fullmatch(manifest.commands.get(("npm", "test"), "")):
        command = Fact("composer test", name)
    elif "pestphp/pest" in manifest.packages:
        command = Fact("vendor/bin/pest", name)
    elif "phpunit/phpunit" in manifest.packages:
        command = Fact("vendor/bin/phpunit", name)
    return Toolchain(Fact("PHP", name), command, _name_dependencies(manifest.needed_to_run))


def _find_jvm(package: Package) -> Toolchain | None:
    """Name the build tool, since it does not tell Java from Kotlin or Scala."""
    gradle = package.find(r"(?:build|settings)\.gradle(?:\.kts)?")
    name = gradle or package.find(r"pom\.xml")
    if not name:
        return None
    tool, program, wrapper = ("Gradle", "gradle", "gradlew") if gradle else ("Maven", "mvn", "mvnw")
    if wrapper in package.files:
        program = f"./{wrapper}"
    # A Kotlin Multiplatform build has no task named "test".
    task = "check" if gradle and package.says(name, "(?i:multiplatform)") else "test"
    if package.says(name, r"<(?:skipTests|maven\.test\.skip)>true<"):
        task = ""  # It would pass without running any.
    command = Fact(f"{program} {task}", name) if task else None
    dependencies = _name_dependencies(package.declared(name).packages)
    return Toolchain(Fact(f"JVM ({tool})", name), command, dependencies)


def _find_dotnet(package: Package) -> Toolchain | None:
    names = package.find_all(r".+\.slnx?") or package.find_all(r".+\.csproj")
    if not names:
        return None
    # A solution lists its projects, and a project its packages.
    tested = [
        name for name in names if package.says(name, r"Test\.Sdk|Tests?(?:\.\w+)*\.[cf]sproj")
    ]
    if not tested:
        return Toolchain(Fact(".NET", names[0]))
    is_alone = sum(bool(re.search(r"\.(?:sln[xf]?|\w*proj)$", name)) for name in package.files) == 1
    if is_alone:
        return Toolchain(Fact(".NET", tested[0]), Fact("dotnet test", tested[0]))
    # A file's name could be anything, and this will be pasted into a shell.
    is_plain = re.fullmatch(r"\w[\w.-]*", tested[0])
    command = Fact(f"dotnet test {tested[0]}", tested[0]) if is_plain else None
    return Toolchain(Fact(".NET", tested[0]), command)


def _find_dart(package: Package) -> Toolchain | None:
    name = package.find(r"pubspec\.yaml")
    if not name:
        return None
    program = "flutter" if package.says(name, r"sdk: *flutter") else "dart"
    command = Fact(f"{program} test", name) if "test" in package.folders else None
    return Toolchain(Fact(program.title(), name), command)


def _find_r(package: Package) -> Toolchain | None:
    if not package.says("DESCRIPTION", r"^Package:"):
        return None
    has_tests = "testthat.R" in package.list_files("tests")
    command = Fact("Rscript -e 'testthat::test_local()'", "DESCRIPTION") if has_tests else None
    return Toolchain(Fact("R", "DESCRIPTION"), command)


def _by_file(
    pattern: str, language: str, command: str, sign: str = ""
) -> Callable[[Package], Toolchain | None]:
    """Make the function for a language with one build file, which has tests if it has `sign`."""

    def find(package: Package) -> Toolchain | None:
        name = package.find(pattern)
        if not name:
            return None
        return Toolchain(
            Fact(language, name), Fact(command, name) if package.says(name, sign) else None
        )

    return find


_FINDERS = (
    _find_python,
    _find_rust,
    _find_go,
    _find_ruby,
    _find_php,
    _find_jvm,
    _find_dotnet,
    _find_dart,
    _find_r,
    _by_file(r"mix\.exs", "Elixir", "mix test"),
    _by_file(r"build\.sbt", "Scala", "sbt test"),
    _by_file(r"project\.clj", "Clojure", "lein test"),
    _by_file(r".+\.cabal", "Haskell", "cabal test", r"^(?i:test-suite)"),
    _by_file(r"build\.zig", "Zig", "zig build test", r'step\(\s*"test"'),
    _by_file(
        r"CMakeLists\.txt",
        "CMake",
        "cmake -B build && cmake --build build && ctest --test-dir build",
        # An indented one is under a condition, such as an option that is off.
        r"^(?i:enable_testing|include *\( *CTest)",
    ),
    _by_file(r"meson\.build", "Meson", "meson setup build && meson test -C build", r"^test\("),
    _by_file(
        r"Makefile\.am", "Autotools", "autoreconf -i && ./configure && make check", r"^TESTS\b"
    ),
    # Libraries in C have one too, so it does not tell the language.
    _by_file(r"Package\.swift", "Swift Package Manager", "swift test", r"\.testTarget"),
    _find_deno,
    _find_node,
)
