"""What the brief says of a project's stack, its tests, and what the bank still lacks."""

import json

import pytest
from support import Project, put

from memory_bank import audience
from memory_bank.memory.operations.context import write_brief
from memory_bank.memory.scope import Scope
from memory_bank.tools.selection import PERSON

PYTEST = '[project]\nname = "till"\n[dependency-groups]\ndev = ["pytest>=8"]\n'
PYTEST_AS_EXTRA = PYTEST.replace("dependency-groups", "project.optional-dependencies")


def node(test, **others):
    return json.dumps({"scripts": {"test": test}, **others})


def lines_under(heading, brief):
    part = brief.partition(f"## {heading}\n")[2].partition("\n\n")[0]
    return [line.removeprefix("- ") for line in part.splitlines()]


def stack_of(project, files):
    for name, text in files.items():
        put(project.root / name, text)
    return lines_under("Stack and tests", project.brief())


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"package.json": node("jest")}, "npm test"),
        ({"package.json": node("echo start && jest"), "pnpm-lock.yaml": ""}, "pnpm test"),
        ({"package.json": node("jest"), "yarn.lock": ""}, "yarn test"),
        ({"package.json": node("jest"), "bun.lockb": ""}, "bun run test"),
        ({"package.json": node("jest", packageManager="pnpm@9"), "yarn.lock": ""}, "pnpm test"),
        ({"package.json": node("jest", packageManager="rm -rf@9")}, "npm test"),
        ({"package.json": node('echo "Error: no test specified" && exit 1')}, None),
        ({"package.json": node("exit 0", dependencies={"react": "1"})}, None),
        ({"package.json": "{ not json"}, None),
        ({"package.json": '{"scripts": 3}'}, None),
        ({"deno.json": '{"tasks": {"test": "deno test -A"}}'}, "deno task test"),
        ({"pyproject.toml": PYTEST}, "pytest"),
        ({"pyproject.toml": PYTEST, "uv.lock": ""}, "uv run pytest"),
        ({"pyproject.toml": PYTEST_AS_EXTRA, "uv.lock": ""}, "uv run --extra dev pytest"),
        (
            {"pyproject.toml": PYTEST.replace("dev", "qa"), "uv.lock": ""},
            "uv run --group qa pytest",
        ),
        ({"pyproject.toml": PYTEST.replace("dev", '"a;b"'), "uv.lock": ""}, "pytest"),
        ({"pyproject.toml": PYTEST, "poetry.lock": ""}, "poetry run pytest"),
        ({"pyproject.toml": '[project]\nname = "till"', "tests/a.py": ""}, None),
        ({"requirements.txt": "Django>=5", "manage.py": ""}, "python manage.py test"),
        ({"tox.ini": "[testenv]\ncommands = trial", "setup.py": ""}, "tox"),
        ({"Cargo.toml": '[workspace]\nmembers = ["a"]'}, "cargo test --workspace"),
        ({"go.mod": "module till"}, "go test ./..."),
        (
            {"DESCRIPTION": "Package: till", "tests/testthat.R": ""},
            "Rscript -e 'testthat::test_local()'",
        ),
        ({"DESCRIPTION": "A till.", "tests/testthat.R": ""}, None),
        ({"Makefile.am": "TESTS = t/sums"}, "autoreconf -i && ./configure && make check"),
        ({"Makefile.am": "bin_PROGRAMS = till"}, None),
        ({"Makefile": ".PHONY: test\ntest: build\n\tgo test", "go.mod": ""}, "make test"),
        ({"Makefile": "test:\n\t@echo TODO\n"}, None),
        ({"Makefile": "test:\n\tpython setup.py test\n"}, None),
        ({"Makefile": "check: lint\n"}, None),
        ({"Makefile": "check: lint  ## runs no tests\n"}, None),
        ({"Makefile": "test:  ## to be written\n"}, None),
        ({"Makefile": "test: test.c\n\t$(CC) -o test test.c\n"}, None),
        ({"Makefile": "test: test.c\n\t$(CC) -o t test.c\n\t./t\n"}, "make test"),
        ({"justfile": "test +names:\n  cargo test {{names}}\n"}, None),
        ({"justfile": "test crate name:\n  cargo test {{name}}\n"}, None),
        ({"Package.swift": "// .testTarget(name: 1)"}, None),
        ({"Till.sln": '"Tests.Sums.csproj"', "compose.dcproj": ""}, "dotnet test Till.sln"),
        ({"example-app/go.mod": "module till"}, None),
        ({"justfile": "test *args:\n  cargo nextest run\n"}, "just test"),
        ({"justfile": "test name:\n  cargo test {{name}}\n"}, None),
        ({"Gemfile": 'gem "rspec"', "spec/a_spec.rb": ""}, "bundle exec rspec"),
        ({"composer.json": '{"require-dev": {"phpunit/phpunit": "1"}}'}, "vendor/bin/phpunit"),
        ({"pom.xml": "<project/>", "mvnw": ""}, "./mvnw test"),
        ({"pom.xml": "<skipTests>true</skipTests>"}, None),
        ({"build.gradle.kts": "", "gradlew": ""}, "./gradlew test"),
        ({"Till.sln": 'Project = "T", "Till.Tests.csproj"'}, "dotnet test"),
        ({"mix.exs": ""}, "mix test"),
        ({"CMakeLists.txt": "if(WITH_TESTS)\n  enable_testing()\nendif()"}, None),
        ({"backend/go.mod": "module till"}, "cd ./backend && go test ./..."),
        ({"examples/go.mod": "module till"}, None),
    ],
)
def test_the_test_command_is_one_that_the_first_file_bears_out(project, files, command):
    tests = [line for line in stack_of(project, files) if "Test with" in line]

    if command is None:
        assert tests == []
    else:
        source = "manage.py" if "manage.py" in files else next(iter(files))
        assert tests == [f"({source}) Test with `{command}`"]


def test_the_stack_leaves_out_what_only_the_developers_tools_need(project):
    files = {
        "pyproject.toml": '[project]\ndependencies = ["FastAPI[all]>=1", "tiny"]\n'
        '[project.optional-dependencies]\ntest = ["django"]',
        "package.json": '{"devDependencies": {"prettier": "3"}}',
        "Gemfile": 'gem "jekyll"',
        "frontend/package.json": '{"dependencies": {"react": "1"}}',
        "frontend/tsconfig.json": "{}",
        "frontend/src/app.jsx": "",
        "frontend/src/app.d.ts": "",
    }

    assert stack_of(project, files) == [
        "(pyproject.toml) Python with fastapi",
        "(frontend/package.json) JavaScript with react",
    ]


def test_a_package_of_a_workspace_has_the_workspaces_package_manager(project):
    put(project.root / "pnpm-lock.yaml", "")
    files = {"package.json": node("vitest"), "memory-bank/notes.md": "- A note"}

    stack = stack_of(Project(project.root / "apps/web"), files)

    assert "(package.json) Test with `pnpm test`" in stack


def test_the_brief_suggests_describing_the_project_until_that_is_done(project):
    def suggestion():
        return "".join(lines_under("Not described yet", project.brief()))

    project.ok("initialize_memory_bank")
    assert "purpose, design and conventions from the code: prompt describe_project" in suggestion()
    # One client's first request has only about 200 characters to spare.
    assert len(suggestion()) < 160
    with audience.addressing(PERSON):
        brief = write_brief(Scope.open(project.workspaces, project.caller))
    assert lines_under("Not described yet", brief)[0].endswith("prompt describe_project")

    project.append("productContext.md", "A till for tea shops.", "Project Brief")
    assert "the design and conventions from" in suggestion()
    assert "A till for tea shops." in lines_under("Project", project.brief())[0]
    project.save("pattern", "One process for each till", key="processes")
    assert "the conventions from" in suggestion()
    project.save("convention", "Prices are in pence", key="money")
    assert suggestion() == ""


def test_a_bank_with_its_own_layout_and_the_global_one_get_no_suggestion(project):
    project.put("about/the-till.md", "# The till\n\nIt sells tea.")
    project.save("preference", "Be brief", workspace="global")

    assert "describe_project" not in project.brief() + project.brief(workspace="global")


def test_the_prompt_names_the_calls_that_fill_in_the_description(serve):
    arguments = {"name": "describe_project", "arguments": {"notes": "the queue"}}

    (message,) = serve("--tools", "everyday").request("prompts/get", arguments)["messages"]

    for words in ("project_brief_content", "kind pattern", "kind convention", "the queue"):
        assert words in message["content"]["text"]


def test_of_several_packages_the_one_with_the_projects_name_is_read(project):
    main = f"packages/{project.root.name}"
    files = {f"{main}/go.mod": "module till", "packages/other/Cargo.toml": "[package]"}

    assert stack_of(project, files) == [
        f"({main}/go.mod) Go",
        f"({main}/go.mod) Test with `cd ./{main} && go test ./...`",
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "mkdocs-material\nsphinx\n"},
        {"Gemfile": 'gem "fastlane"', "lib/main.dart": ""},
        {"go.mod": "module site", "hugo.toml": "", "content/a.md": ""},
    ],
)
def test_a_tools_manifest_does_not_tell_the_projects_language(project, files):
    assert not stack_of(project, files)


@pytest.mark.parametrize("name", ["requirements.txt", "requirements.prod.in"])
def test_a_build_of_assets_does_not_hide_the_programs_language(project, name):
    files = {name: "django", "package.json": '{"scripts": {"build": "vite build"}}'}

    assert stack_of(project, files) == [f"({name}) Python with django", "(package.json) Node.js"]


def test_one_typed_file_does_not_make_a_project_typescript(project):
    files = {"package.json": node("jest"), "src/a.js": "", "src/b.ts": ""}

    assert stack_of(project, files)[0] == "(package.json) JavaScript and TypeScript"
