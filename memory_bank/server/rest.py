"""The tools over plain HTTP, and their OpenAPI description."""

import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, get_args

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from memory_bank import __version__
from memory_bank.errors import BankError, Code
from memory_bank.server import responses
from memory_bank.server.calls import ToolRunner
from memory_bank.tools.dispatch import TOOLS
from memory_bank.tools.tool import Tool

Endpoint = Callable[[Request], Awaitable[Response]]

_ERROR_SCHEMA = {
    "type": "object",
    "required": ["status", "error", "message", "retryable"],
    "properties": {
        "status": {"const": "error"},
        "error": {"enum": list(get_args(Code))},
        "message": {"type": "string"},
        "retryable": {"type": "boolean"},
    },
}


def build_routes(runner: ToolRunner, server_url: str) -> list[Route]:
    """Return the routes under /api."""

    async def call_tool(request: Request) -> Response:
        name = request.path_params["name"]
        arguments = await read_json_object(request)
        return responses.from_reply(await runner.run(request.scope["requester"], name, arguments))

    async def describe_api(request: Request) -> Response:
        return responses.from_reply(_build_openapi(runner.options.tools, server_url))

    return [
        Route("/api/tools/{name}", call_tool, methods=["POST"]),
        Route("/api/openapi.json", describe_api),
    ]


async def read_json_object(request: Request) -> dict[str, Any]:
    """Return the JSON object in a request's body. An empty body counts as an empty object."""
    try:
        body = json.loads(await request.body() or b"{}")
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        message = 'The body must be a JSON object, such as {"query": "postgres"}.'
        raise BankError("invalid_argument", message)
    return body


def _build_openapi(tools: Sequence[str], server_url: str) -> dict[str, Any]:
    paths = {f"/api/tools/{name}": {"post": _describe_operation(TOOLS[name])} for name in tools}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Memory Bank", "version": __version__},
        "servers": [{"url": server_url}],
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
            "schemas": {"Error": _ERROR_SCHEMA},
        },
    }


def _describe_operation(tool: Tool) -> dict[str, Any]:
    return {
        "operationId": tool.name,
        "description": tool.description,
        "responses": {
            "200": {
                "description": "The tool's reply.",
                "content": _describe_json({"type": "object"}),
            },
            "default": {
                "description": "A refusal or a failure.",
                "content": _describe_json({"$ref": "#/components/schemas/Error"}),
            },
        },
        "requestBody": {"required": True, "content": _describe_json(tool.schema())},
    }


def _describe_json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
