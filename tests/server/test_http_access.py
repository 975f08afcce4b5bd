"""Who may do what over HTTP."""

import json
import stat
import time
from typing import get_args

import anyio
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from support import Project, Site, git, needs_git, on_loopback, posix_only, tree

from memory_bank import limits
from memory_bank.errors import Code
from memory_bank.server import http, responses
from memory_bank.server.access import offer, tokens
from memory_bank.server.authenticator import Authenticator
from memory_bank.server.calls import ServerOptions
from memory_bank.server.gate import OPEN_PATHS
from memory_bank.server.site import Address
from memory_bank.server.viewer.routes import JOBS
from memory_bank.storage import registry
from memory_bank.storage.locate import Launch
from memory_bank.tools.dispatch import TOOLS

# Each call, and whether it can write.
CALLS = [
    ("initialize_memory_bank", {}, True),
    ("check_memory_bank_status", {"detail": True}, False),
    ("read_memory_bank_file", {"file_name": "notes"}, False),
    ("append_memory_bank_entry", {"file_name": "notes", "entry": "x"}, True),
    ("search_memory", {"query": "zebra"}, False),
    ("get_context", {}, False),
    ("save_memory", {"kind": "note", "content": "x"}, True),
    ("get_memory", {"id": "aaaaaaaa"}, False),
    ("update_memory", {"id": "aaaaaaaa", "feedback": "helpful"}, True),
    ("delete_memory", {"id": "aaaaaaaa"}, True),
    ("write_memory_bank_file", {"file_name": "new", "content": "x"}, True),
    ("manage_session", {"action": "get"}, False),
    *(("manage_session", {"action": action}, True) for action in ("start", " End", "mark")),
    ("query_code_graph", {"symbol": "f", "save_as": ""}, False),
    ("query_code_graph", {"symbol": "f", "save_as": "t"}, True),
    *(
        ("maintain_memory", {"action": action, "apply": False}, False)
        for action in ("check", "patterns", "candidates", "scan")
    ),
    *(
        ("maintain_memory", {"action": action, "apply": "yes"}, True)
        for action in ("check", "patterns")
    ),
    *(
        ("maintain_memory", {"action": "candidates", verdict: "x"}, True)
        for verdict in ("accept", "reject")
    ),
    ("maintain_memory", {"action": "scan", "collection": "c", "path": "."}, True),
    *(
        ("sync_memory", {"action": action}, action.startswith("pu"))
        for action in ("status", "changes", "pull", "push")
    ),
]


def token(project, name, *flags):
    return project.run("token", "create", name, *flags).stdout.decode().strip()


@pytest.fixture
def other(project):
    other = Project(project.root.with_name("other"))
    other.put("notes.md", "- [ ] The okapi is elsewhere <!-- id:bbbbbbbb -->\n")
    git(other.root, "init", "-q")
    return other


@pytest.fixture
def bank(project):
    project.put("notes.md", "- [ ] Feed the zebra <!-- id:aaaaaaaa -->\n")
    project.put("../a.py", "def f(): pass")
    project.session("end", summary="Done")
    return project


@pytest.fixture
def routes(bank):
    """Every method and path that the app has, so that a new one cannot go untested."""

    async def build():
        served = offer.build_offer(Launch(bank.root), (), ())
        return http.build(
            http.Site(
                Address("127.0.0.1", 1), served, Authenticator("", "", None), ServerOptions(), 1
            )
        )._app.routes

    found = [
        (method, route.path)
        for route in anyio.run(build)
        for method in route.methods or ("GET", "POST", "DELETE")
    ]
    return [
        (method, path.replace("{name:path}", "app.js").replace("{name}", "get_context"))
        for method, path in found
    ]


@pytest.mark.parametrize(
    ("who", "status"), [("nobody", 401), ("wrong", 401), ("revoked", 401), ("stranger", 403)]
)
def test_no_route_or_tool_answers_without_a_token_for_this_workspace(
    bank, other, site, routes, who, status, monkeypatch
):
    monkeypatch.setattr("memory_bank.server.gate._ANONYMOUS_BURST", 1000)
    server = site()
    given = {"nobody": "", "wrong": "mbk_wrong", "revoked": token(bank, "ann")}.get(who)
    given = token(bank, "bob", "--workspace", str(other.root)) if who == "stranger" else given
    if who == "revoked":
        assert server.call("get_context", given).status_code == 200
        bank.run("token", "revoke", "ann")
    before = tree(bank.root)

    answers = [
        server.request(method, path, given) for method, path in routes if path not in OPEN_PATHS
    ]
    answers += [
        server.request("GET", path, given)
        for path in ("/nowhere", "/health/", "/sign-in/../viewer/state")
    ]
    answers += [server.call(tool, given, **arguments) for tool, arguments, _ in CALLS]
    for tool, arguments, _ in CALLS:
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": tool, "arguments": arguments},
        }
        answers.append(server.request("POST", "/mcp", given, json=call))

    assert {answer.status_code for answer in answers} == {status} and len(answers) > 50
    assert server.request("POST", "/sign-in", "", data={"token": given}).status_code == status
    assert tree(bank.root) == before and server.request("GET", "/health", "").json() == {
        "status": "ok"
    }


@pytest.mark.anyio
@needs_git
async def test_a_read_only_token_is_judged_call_by_call(bank, site):
    server, given, before = site(), token(bank, "ann", "--read-only"), tree(bank.root)
    assert {tool for tool, _, _ in CALLS} == set(TOOLS)

    async with server.client(given) as client:
        for tool, arguments, writes in CALLS:
            result = await client.call_tool(tool, arguments)
            answer = server.call(tool, given, **arguments)

            assert answer.status_code == (403 if writes else 200), (tool, arguments)
            assert result.is_error == writes == ("read-only, and" in result.content[0].text)
    for name, job in JOBS.items():
        answer = server.request("POST", f"/viewer/{name}", given)
        assert (answer.status_code == 403) == job.writes, name
    assert tree(bank.root) == before


@pytest.mark.anyio
async def test_a_token_reaches_only_its_own_workspaces(bank, other, site):
    server, given = (
        site("--offer", str(other.root)),
        token(bank, "bob", "--workspace", str(other.root)),
    )

    for tool, arguments, _ in CALLS:
        assert server.call(tool, given, **arguments, workspace="project").status_code == 403
    for name in ("state", *JOBS):
        answer = server.request("POST", f"/viewer/{name}", given, json={"workspace": "project"})
        assert answer.status_code == 403, name
    seen = (
        server.call("search_memory", given, workspace="all").text
        + server.call(CALLS[1][0], given, detail=True).text
    )
    assert "okapi" in seen and "zebra" not in seen and "/project/" not in seen
    async with server.client(given) as client:
        assert "okapi" in (await client.read_resource("memory-bank:///notes.md")).contents[0].text
        assert "zebra" not in str(await client.get_prompt("start_task", {}))
    assert "okapi" in server.call("search_memory", workspace="other").text


def test_a_check_does_not_tell_what_is_outside_the_project(bank, other):
    bank.save(
        "note",
        "".join(f"[[{other.root}/{name}]] [[../other/{name}]] " for name in (".git", "absent")),
    )

    found = bank.ok("maintain_memory", action="check")["findings"]

    assert [finding for finding in found if "other" in finding["message"]] == []


def test_nothing_that_was_not_offered_can_be_reached(bank, other, site):
    secret = bank.save("preference", "The wombat rule", workspace="global")
    other.run("workspace", "add", "named")
    for name in ("open", "closed"):
        bank.put(f"../{name}/a.md", f"The {name} llama")
        bank.run("collection", "add", name, name)
    passage = bank.search("llama", collection="closed")[0]["id"]
    server = site("--collection", "open")

    for workspace in (
        "global",
        "named",
        str(other.root),
        str(bank.root),
        ".",
        str(registry.global_bank()),
    ):
        for tool in ("initialize_memory_bank", "search_memory"):
            assert server.call(tool, workspace=workspace).status_code == 403
    replies = [
        *(
            server.call("search_memory", query="llama wombat okapi", **scope)
            for scope in ({}, {"workspace": "all"})
        ),
        *(server.call("get_memory", id=entry_id) for entry_id in (secret, passage)),
        server.call("get_context"),
        server.call("maintain_memory", action="scan"),
        server.call(CALLS[1][0], detail=True),
        server.call("search_memory", collection="other"),
    ]
    said = "".join(reply.text for reply in replies)
    assert "open llama" in said and not [
        word for word in ("closed", "wombat", "okapi", "global", '"named"') if word in said
    ]
    assert server.call("search_memory", collection="closed").status_code == 404
    assert (
        server.call("maintain_memory", action="scan", collection="new", path=".").status_code == 403
    )


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"headers": {"Origin": "https://evil.example"}}, 403),
        ({"headers": {"Origin": "http://127.0.0.1:1"}}, 403),
        ({"headers": {"Origin": "null"}}, 403),
        ({"headers": {"Host": "evil.example"}}, 421),
        ({"content": b" " * (limits.HTTP_BODY + 1)}, 413),
    ],
)
def test_the_guards_stand_on_every_route(site, routes, options, status):
    server = site()

    assert {server.request(method, path, **options).status_code for method, path in routes} == {
        status
    }


def test_a_body_is_counted_as_it_comes(bank, site):
    server = site()

    def status(size):
        return server.request(
            "POST", "/api/tools/get_context", content=iter([b" " * (size - 2), b"{}"])
        ).status_code

    assert (status(limits.HTTP_BODY), status(limits.HTTP_BODY + 1)) == (200, 413)


def test_a_flood_is_slowed_and_others_are_not(bank, site, routes):
    server, given = site("--rate-limit", "3"), token(bank, "ann")
    assert server.call("get_context").status_code == 200

    refused = [server.request(method, path) for method, path in routes if path not in OPEN_PATHS][
        :10
    ]

    assert refused[0].json()["retryable"] and int(refused[0].headers["Retry-After"]) > 0
    assert {answer.status_code for answer in refused} == {429}
    assert 429 in (server.request("GET", "/health", "").status_code for _ in range(2000))
    assert server.call("get_context", given).status_code == 200


def test_a_proxys_name_and_a_web_clients_origin_can_be_allowed(bank, site):
    server = site("--public-url", "https://memory.example", "--allow-origin", "https://app.example")
    theirs = {"Host": "memory.example", "Origin": "https://app.example"}

    asked = server.request(
        "OPTIONS", "/mcp", "", theirs | {"Access-Control-Request-Headers": "authorization"}
    )
    answered = server.request("POST", "/api/tools/get_context", headers=theirs)

    assert (asked.status_code, answered.status_code) == (204, 200)
    assert answered.headers["Access-Control-Allow-Origin"] == "https://app.example"
    assert "Access-Control-Allow-Credentials" not in answered.headers


def test_with_no_token_the_server_says_how_to_make_one(bank, site_process):
    server = site_process(token="")

    assert "token create" in server.call("get_context", "").json()["message"]
    assert server.call("get_context", token(bank, "ann")).status_code == 200
    assert "token create" in server.close()


@posix_only
def test_a_token_names_the_writer_and_is_kept_nowhere(bank, site_process, home):
    given, server = token(bank, "ann"), site_process()
    saved = server.call("save_memory", given, kind="note", content="Hello").json()
    for path in (f"/nowhere?token={given}", f"/sign-in?code={given}", "/mcp"):
        server.request("POST", path, given, content=f"token={given}")

    assert (
        bank.get(saved["id"])["agent"] == "ann"
        and stat.S_IMODE(tokens.locate_file().stat().st_mode) == 0o600
    )
    assert server.call("save_memory", kind="note", content=given).json()["error"] == "secret"
    everything = (
        f"{server.close()} {tree(home)} {tree(bank.root)} {bank.run('token', 'list').stdout}"
    )
    assert (
        given not in everything
        and Site.TOKEN not in everything
        and "ann\\tread-write" in everything
    )
    for wrong in (
        ("create", "ann"),
        ("create", "Ann Lee"),
        ("create", "b", "--workspace", "none"),
        ("revoke", "b"),
    ):
        bank.run("token", *wrong, code=1)


def test_a_damaged_token_file_lets_nobody_in(bank, site):
    given, server = token(bank, "ann", "--read-only"), site()
    tokens.locate_file().write_text(tokens.locate_file().read_text().replace("true", "null"))

    assert server.call("save_memory", given, kind="note", content="x").status_code == 500


def test_a_stream_ends_with_its_token_and_a_session_is_its_owners(bank, site):
    given, server = token(bank, "ann"), site()
    accept = {"Accept": "application/json, text/event-stream"}
    hello = {
        "protocolVersion": "2025-11-25",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    }
    first = server.request(
        "POST",
        "/mcp",
        given,
        accept,
        json={"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello},
    )
    session = accept | {"Mcp-Session-Id": first.headers["Mcp-Session-Id"]}
    assert server.request("GET", "/mcp", headers=session).status_code == 404

    with server.http.stream(
        "GET", "/mcp", headers=session | {"Authorization": f"Bearer {given}"}
    ) as stream:
        bank.run("token", "revoke", "ann")

        assert (stream.status_code, b"data" in stream.read()) == (200, False)


def test_oauth(bank, site):
    key, wrong_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    public, asked = (
        json.loads(jwt.algorithms.ECAlgorithm.to_jwk(key.public_key())) | {"kid": "one"},
        [],
    )

    def issuer(request):
        asked.append(request.path)
        pages = {
            "/.well-known/openid-configuration": {"issuer": url, "jwks_uri": f"{url}/keys"},
            "/keys": {"keys": [public]},
        }
        return (200, pages[request.path]) if request.path in pages else (404, {})

    def save(signer=key, algorithm="ES256", kid="one", **changes):
        claims = {
            "iss": url,
            "aud": f"{server.url}/mcp",
            "exp": time.time() + 600,
            "sub": "Ann",
            "scope": "memory:write",
        }
        claims = {name: value for name, value in (claims | changes).items() if value}
        return server.call(
            "save_memory",
            jwt.encode(claims, signer, algorithm, {"kid": kid}),
            kind="note",
            content="Hi",
        )

    with on_loopback(issuer) as url:
        server = site("--oauth-issuer", url, token="")
        challenge = server.request("POST", "/mcp", "").headers["WWW-Authenticate"]
        metadata = server.http.get(challenge.split('"')[1]).json()
        assert (metadata["resource"], metadata["authorization_servers"]) == (
            f"{server.url}/mcp",
            [url],
        )

        assert bank.get(save().json()["id"])["agent"] == "ann" and len(asked) == 3
        refused = [
            save(exp=time.time() - 60),
            save(exp=None),
            save(aud="https://other.example"),
            save(aud=None),
        ]
        refused += [
            save(iss="https://other.example"),
            save(wrong_key),
            save(kid="two"),
            save(nbf=time.time() + 600),
        ]
        refused += [save(None, "none"), save("s" * 32, "HS256")]
        assert {answer.status_code for answer in refused} == {401}
        assert "insufficient_scope" in save(scope="profile").headers["WWW-Authenticate"]
        assert "read-only" in save(scope=None, scp=["memory:read"]).json()["message"]

    server = site("--oauth-issuer", url)
    assert save().status_code == 502


def test_a_cookie_works_only_from_the_viewers_own_page(bank, site):
    server, given = site(), token(bank, "ann")
    assert server.request("POST", "/sign-in", "", data={"token": "wrong"}).status_code == 401
    cookie = server.request("POST", "/sign-in", "", data={"token": given}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=strict" in cookie and given not in cookie
    ours = {"X-Memory-Bank-Viewer": "1"}

    def status(path, headers):
        return server.request(
            "POST", path, "", headers, json={"kind": "note", "content": "x"}
        ).status_code

    assert status("/viewer/save", ours) == 200
    assert (
        status("/viewer/save", {})
        == status("/api/tools/save_memory", ours | {"Origin": "http://a"})
        == 403
    )
    assert status("/mcp", ours) == 401
    bank.run("token", "revoke", "ann")
    assert status("/viewer/save", ours) == 401


def test_every_error_has_a_status():
    assert set(responses.STATUSES) == set(get_args(Code))
