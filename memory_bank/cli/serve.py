"""The commands that run a server: over stdio, over HTTP, as a bridge, and for the viewer.

Each function imports the server modules that it needs. They load the MCP SDK, which takes about a
second, and no other command should wait for that.
"""

import gc
import os
import signal
import threading
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import click

from memory_bank import limits
from memory_bank.cli import output
from memory_bank.cli.options import (
    Options,
    agent_option,
    bank_options,
    chosen_tools,
    pass_assistants_options,
    pass_options,
)
from memory_bank.memory.entries.author import agent_name
from memory_bank.server.access import tokens
from memory_bank.storage import client_location, projects, registry
from memory_bank.storage.locate import Launch

if TYPE_CHECKING:
    from memory_bank.server.calls import ServerOptions
    from memory_bank.server.site import Site

_LOOPBACK_HOST = "127.0.0.1"
_PORT_NUMBER = click.IntRange(0, 65535)
_DEFAULT_PORT = 8765
_DEFAULT_RATE_LIMIT = 3600
_MIN_SAFE_TOKEN_LENGTH = 16


@dataclass(frozen=True, slots=True)
class _HttpOptions:
    """The options of `serve` that go with --http. Each default means that it was not given."""

    host: str | None = None
    port: int | None = None
    other_workspaces: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    public_url: str | None = None
    origins: tuple[str, ...] = ()
    oauth_issuer: str | None = None
    oauth_audience: str | None = None
    rate_limit: int | None = None


def _check_urls(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    """Check the URL of an option, or the URLs of one that may be repeated."""
    if value is None:
        return None
    urls = value if parameter.multiple else [value]
    for url in urls:
        if not _is_plain_url(url):
            raise click.BadParameter("Give a plain URL, such as https://memory.example.com.")
        if parameter.name in ("public_url", "origins") and urlsplit(url).path.strip("/"):
            raise click.BadParameter("Give the scheme and host alone, with no path.")
    return value


def _is_plain_url(url: str) -> bool:
    """Say whether this is a web URL with no user, query or fragment, and safe in a header."""
    if not url.isascii() or any(character in url for character in '" \n'):
        return False
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        return False
    if parts.username or parts.query or parts.fragment:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and port != 0


@click.command()
@click.option(
    "--max-reply",
    type=click.IntRange(limits.SMALLEST_REPLY_CHARACTERS),
    metavar="N",
    help="Keep every reply, file reads included, within N characters. Default for Cline: 8000.",
)
@click.option(
    "--tools",
    "tool_names",
    default="all",
    metavar="NAMES",
    help="Offer only these tools, with commas; or everyday, or core.",
)
@click.option(
    "--shared",
    is_flag=True,
    help="The client uses this server for all projects, so never guess which one.",
)
@click.option(
    "--remote",
    metavar="URL",
    callback=_check_urls,
    help="Pass calls on to that server, with MEMORY_BANK_TOKEN.",
)
@click.option(
    "--http",
    is_flag=True,
    help="Serve MCP, REST and the viewer over HTTP. The options below go with it.",
)
@click.option("--host", help=f"Default: {_LOOPBACK_HOST}.")
@click.option(
    "--port",
    type=_PORT_NUMBER,
    metavar="N",
    help=f"Default: {_DEFAULT_PORT}. 0 takes a free one.",
)
@click.option(
    "--offer",
    "other_workspaces",
    multiple=True,
    metavar="WORKSPACE",
    help="Serve this one too. May be repeated.",
)
@click.option(
    "--collection",
    "collections",
    multiple=True,
    metavar="NAME",
    help="Serve this collection. May be repeated.",
)
@click.option(
    "--public-url",
    metavar="URL",
    callback=_check_urls,
    help="Where clients reach it, behind a proxy.",
)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="URL",
    callback=_check_urls,
    help="A web client's origin.",
)
@click.option(
    "--oauth-issuer",
    metavar="URL",
    callback=_check_urls,
    help="Accept this issuer's access tokens.",
)
@click.option("--oauth-audience", metavar="TEXT", help="Default: the URL of /mcp.")
@click.option(
    "--rate-limit",
    type=click.IntRange(1),
    metavar="N",
    help=f"Requests a minute for each token. Default: {_DEFAULT_RATE_LIMIT}.",
)
@agent_option
@bank_options
@pass_assistants_options
def serve(
    options: Options,
    /,
    max_reply: int | None,
    tool_names: str,
    shared: bool,
    remote: str | None,
    http: bool,
    **http_values: Any,
) -> None:
    """Run the MCP server, on standard input and output unless --http is given."""
    tools = chosen_tools(tool_names)
    http_options = _HttpOptions(**http_values)
    if not http and http_options != _HttpOptions():
        raise click.UsageError("Those options go with --http.")
    if remote and (http or max_reply or options.agent or options.bank or options.workspace):
        raise click.UsageError("With --remote, that server and the token decide all but --tools.")

    # Importing the SDK builds thousands of objects that live until exit. Looking for garbage among
    # them would slow both the start and the exit.
    gc.disable()
    from memory_bank.server import stdio
    from memory_bank.server.calls import ServerOptions

    gc.freeze()
    gc.enable()

    _exit_at_once_on_ctrl_c()
    # If a server has resources, clients add tools of their own for them to every request. Those
    # take up to 1,400 characters, which the everyday set is meant to save.
    has_resources = "everyday" not in tool_names
    server_options = ServerOptions(max_reply, agent_name(options.agent), tools, has_resources)
    if http:
        _serve_http(options.workspaces.launch, server_options, http_options)
    elif remote:
        _serve_bridge(remote, server_options)
    else:
        launch = options.workspaces.launch
        if launch.cwd:
            launch = client_location.moved_to(launch, launch.cwd)
        stdio.serve(launch._replace(is_shared=shared), server_options)


def _exit_at_once_on_ctrl_c() -> None:
    """Let Ctrl-C kill the process, which is safe at any moment.

    On a KeyboardInterrupt, the SDK would wait for its input to close.
    """
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _serve_http(launch: Launch, server_options: "ServerOptions", options: _HttpOptions) -> None:
    from memory_bank.server import http
    from memory_bank.server.access import oauth, offer
    from memory_bank.server.authenticator import Authenticator
    from memory_bank.server.site import Address, Site

    lacks_issuer = options.oauth_audience and not options.oauth_issuer
    if lacks_issuer or (options.oauth_issuer and not oauth.is_secure_url(options.oauth_issuer)):
        raise click.UsageError("--oauth-issuer must be given, as an https URL.")
    owner_token = _take_token_from_environment()
    served = offer.build_offer(launch, options.other_workspaces, options.collections)

    host = options.host or _LOOPBACK_HOST
    port = _DEFAULT_PORT if options.port is None else options.port
    listener = http.listen(host, port)
    address = Address(
        host,
        port=listener.getsockname()[1],
        public_url=(options.public_url or "").rstrip("/"),
        allowed_origins=[origin.rstrip("/") for origin in options.origins],
    )

    issuer = None
    if options.oauth_issuer:
        audience = options.oauth_audience or f"{address.url}/mcp"
        issuer = oauth.Issuer(options.oauth_issuer, audience)
    authenticator = Authenticator(owner_token, server_options.agent or "owner", issuer)
    rate_limit = options.rate_limit or _DEFAULT_RATE_LIMIT
    site = Site(address, served, authenticator, server_options, rate_limit)
    http.serve(listener, site, on_ready=lambda: _announce(site, owner_token))


def _announce(site: "Site", owner_token: str) -> None:
    """Print where the server is, and warn of settings that leave it unusable or unsafe."""
    from memory_bank.server.access.oauth import LOOPBACK

    address = site.address
    local_url = replace(address, public_url="").url
    banks = ", ".join(site.offer.banks)
    message = f"Serving {banks} at {local_url}/mcp, and the viewer at {local_url}/"
    click.echo(output.harmless(message), err=True)
    if site.authenticator.lacks_tokens():
        warning = f"There is no token yet, so every call is refused. {tokens.HOW_TO_MAKE}"
        output.warning(warning)
    if 0 < len(owner_token) < _MIN_SAFE_TOKEN_LENGTH:
        output.warning(f"{tokens.VARIABLE} is short enough to guess.")
    if address.host not in LOOPBACK and not address.public_url.startswith("https:"):
        warning = "Tokens and notes will cross the network unencrypted. Put a TLS proxy in front."
        output.warning(warning)


def _serve_bridge(url: str, server_options: "ServerOptions") -> None:
    from memory_bank.server import bridge
    from memory_bank.server.access import oauth

    if not oauth.is_secure_url(url):
        output.warning("The token will cross the network unencrypted. Use an https URL.")
    mcp_url = url.rstrip("/").removesuffix("/mcp") + "/mcp"
    bridge.serve(mcp_url, _take_token_from_environment(), server_options)


def _take_token_from_environment() -> str:
    """Return MEMORY_BANK_TOKEN, or "". Unset it too, so that no child process inherits it."""
    token = os.environ.pop(tokens.VARIABLE, "").strip()
    if not (token.isascii() and token.isprintable()):
        raise click.UsageError(f"{tokens.VARIABLE} must be one line of ASCII.")
    return token


@click.command()
@click.option("--port", type=_PORT_NUMBER, metavar="N", help="Default: this bank's own, if free.")
@click.option("--no-open", is_flag=True, help="Only print the link.")
@agent_option
@bank_options
@pass_options
def ui(options: Options, port: int | None, no_open: bool) -> None:
    """Open the bank in your browser."""
    import webbrowser

    from memory_bank.server import http
    from memory_bank.server.access import offer
    from memory_bank.server.authenticator import Authenticator
    from memory_bank.server.calls import ServerOptions
    from memory_bank.server.site import Address, Site
    from memory_bank.server.viewer.cards import DEFAULT_AGENT

    # With the global bank too, the viewer shows the brief that an assistant on this machine gets.
    other_workspaces = []
    if projects.is_bank(registry.global_bank()):
        other_workspaces.append(registry.GLOBAL)
    served = offer.build_offer(options.workspaces.launch, other_workspaces, collection_names=None)
    if port is None:
        listener = http.listen_as_before(_LOOPBACK_HOST, served.banks[served.default_name].folder)
    else:
        listener = http.listen(_LOOPBACK_HOST, port)
    address = Address(_LOOPBACK_HOST, port=listener.getsockname()[1])
    owner = agent_name(options.agent) or DEFAULT_AGENT
    authenticator = Authenticator(owner_token="", owner=owner, issuer=None, accepts_tokens=False)
    link = f"{address.url}/sign-in?code={authenticator.issue_link_code()}"

    def show_link() -> None:
        output.line(link)
        click.echo("This link signs you in once. Press Ctrl-C to stop.", err=True)
        if not no_open:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    _exit_at_once_on_ctrl_c()
    site = Site(
        address, served, authenticator, ServerOptions(), _DEFAULT_RATE_LIMIT, is_for_owner=True
    )
    http.serve(listener, site, on_ready=show_link)
