"""The viewer's files, and the table of what its scripts can ask for and do."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from pydantic import BaseModel, ValidationError, create_model
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from memory_bank import audience
from memory_bank.errors import BankError
from memory_bank.memory.scope import Scope
from memory_bank.server import responses, rest
from memory_bank.server.calls import PATIENCE_SECONDS, Requester, ToolRunner
from memory_bank.server.site import Site
from memory_bank.server.viewer import actions, brief, entries, files, graph, lists, state
from memory_bank.server.viewer.sign_in import STATIC_FOLDER
from memory_bank.tools import dispatch, selection
from memory_bank.tools.replies import Reply

# These are not left to the system, because Windows may call a script plain text.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".html": "text/html",
    ".txt": "text/plain",
}


@dataclass(frozen=True)
class Job:
    """Something that the page can ask for, at /viewer/ and its name."""

    # Takes a scope, and then the request's arguments by name.
    run: Callable[..., Reply]
    # The job is refused if `serve --tools` has left out this tool, which can do the same.
    tool: str = ""
    writes: bool = False

    def parse(self, given: Mapping[str, object]) -> dict[str, Any]:
        """Return the arguments as the function's annotations want them."""
        try:
            return vars(self._arguments.model_validate(given))
        except ValidationError as error:
            problem = error.errors()[0]
            message = f"The request's {problem['loc'][0]} is wrong: {problem['msg']}."
            raise BankError("invalid_argument", message) from error

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _scope, *parameters = inspect.signature(self.run).parameters.values()
        fields: dict[str, Any] = {}
        for parameter in parameters:
            is_required = parameter.default is parameter.empty
            fields[parameter.name] = parameter.annotation, ... if is_required else parameter.default
        return create_model("Arguments", **fields)


JOBS = {
    "brief": Job(brief.show_brief, "get_context"),
    "search": Job(lists.list_hits, "search_memory"),
    "board": Job(lists.list_tasks, "search_memory"),
    "timeline": Job(lists.list_dated),
    "review": Job(lists.list_to_review, "maintain_memory"),
    "file": Job(files.show_file),
    "graph": Job(graph.show_graph),
    "entry": Job(entries.show_entry),
    "similar": Job(entries.list_similar, "save_memory"),
    "save": Job(actions.save_entry, "save_memory", writes=True),
    "edit": Job(actions.edit_entry, "update_memory", writes=True),
    "change": Job(actions.change_entries, "update_memory", writes=True),
    "delete": Job(actions.delete_entries, "delete_memory", writes=True),
    "rewrite": Job(actions.rewrite_section, "write_memory_bank_file", writes=True),
    "settle": Job(actions.settle_items, "maintain_memory", writes=True),
    "undo": Job(actions.undo, "update_memory", writes=True),
}


def build_routes(site: Site, runner: ToolRunner) -> list[Route]:
    """Return the route of the viewer's page, and those under /viewer that its scripts use."""
    offered = {name: job for name, job in JOBS.items() if job.tool in ("", *runner.options.tools)}

    def describe_state(scope: Scope) -> Reply:
        can = [name for name, job in offered.items() if not (job.writes and scope.caller.read_only)]
        return state.describe_state(scope) | {
            "can": can,
            "takes_tokens": site.authenticator.accepts_tokens,
            "has_private": site.is_for_owner,
        }

    send_file = _make_static_endpoint()
    routes = [Route("/", send_file), Route("/viewer/static/{name:path}", send_file)]
    for name, job in (offered | {"state": Job(describe_state)}).items():
        # A read is posted if it carries more text than an address can.
        methods = ["POST"] if job.writes else ["GET", "POST"]
        routes.append(Route(f"/viewer/{name}", partial(_answer, runner, job), methods=methods))
    return routes


def _make_static_endpoint() -> rest.Endpoint:
    """Return an endpoint that serves the files in static/, and can reach no others."""
    paths = {}
    for path in STATIC_FOLDER.rglob("*"):
        if path.suffix in _MEDIA_TYPES:
            paths[path.relative_to(STATIC_FOLDER).as_posix()] = path

    async def send_file(request: Request) -> Response:
        path = paths.get(request.path_params.get("name", "index.html"))
        if not path:
            raise BankError("not_found", "The viewer has no such file.")
        return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])

    return send_file


async def _answer(runner: ToolRunner, job: Job, request: Request) -> Response:
    requester: Requester = request.scope["requester"]
    given = {**request.query_params, **await rest.read_json_object(request)}

    def work() -> Reply:
        scope = Scope.open(requester.workspaces, requester.caller, str(given.get("workspace", "")))
        if job.writes and scope.caller.read_only:
            raise BankError("forbidden", "You are signed in with a token that can only read.")
        with audience.addressing(selection.PERSON):
            return job.run(replace(scope, patience=PATIENCE_SECONDS), **job.parse(given))

    guarded = partial(dispatch.reply_or_error, "The viewer", work)
    return responses.from_reply(await runner.run_in_turn(requester, guarded, is_write=job.writes))
