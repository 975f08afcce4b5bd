"""The settings of an HTTP server: where it is, what it serves and who may call it."""

import ipaddress
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urlsplit

from memory_bank.server.access.oauth import LOOPBACK
from memory_bank.server.access.offer import Offer
from memory_bank.server.authenticator import Authenticator
from memory_bank.server.calls import ServerOptions

# A server that listens on every interface is reached on this machine through loopback.
_LOOPBACK_FOR_WILDCARD = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@dataclass(frozen=True, slots=True)
class Address:
    """Where a server listens, and the other names by which it may be called."""

    host: str
    port: int
    # Where clients reach the server, if that is through a proxy.
    public_url: str = ""
    # The origins of other sites whose pages may call the server.
    allowed_origins: Collection[str] = ()

    @property
    def url(self) -> str:
        """Return the URL that clients should use, such as "http://127.0.0.1:8765"."""
        if self.public_url:
            return self.public_url
        host = _LOOPBACK_FOR_WILDCARD.get(self.host, self.host)
        if ":" in host:
            host = f"[{host}]"
        return f"http://{host}:{self.port}"

    @property
    def cookie_name(self) -> str:
        """Return a name with the port in it, because all ports of a host share their cookies."""
        return f"memory_bank_{self.port}"

    def is_own_host(self, host_header: str) -> bool:
        """Say whether a request's Host header names this server.

        Any other name may be a stranger's that has been pointed at our address (DNS rebinding). A
        bare IP address cannot be, so a server that listens beyond loopback accepts those too.
        """
        try:
            parts = urlsplit(f"//{host_header}")
        except ValueError:
            return False
        if parts.netloc != host_header or "@" in host_header:
            return False
        name = parts.hostname or ""
        if name in (*LOOPBACK, self.host.lower(), urlsplit(self.public_url).hostname):
            return True
        return self.host not in LOOPBACK and _is_ip_address(name)

    def is_own_origin(self, origin: str, host_header: str) -> bool:
        """Say whether a request's Origin header shows that one of our own pages sent it."""
        own_origins = [f"http://{host_header}", f"https://{host_header}"]
        if self.public_url:
            own_origins.append(self.public_url)
        return any(origin.lower() == own.lower() for own in own_origins)


@dataclass(frozen=True, slots=True)
class Site:
    """Everything that an HTTP server is started with."""

    address: Address
    offer: Offer
    authenticator: Authenticator
    options: ServerOptions
    # The limit for each token.
    requests_per_minute: int
    # Nobody can sign in but the user who started it, so its banks have their private notes.
    is_for_owner: bool = False


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
