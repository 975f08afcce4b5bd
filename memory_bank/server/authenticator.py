"""Work out what a request may do from its bearer token or its cookie."""

import time
from typing import NamedTuple

from anyio.to_thread import run_sync

from memory_bank.errors import BankError
from memory_bank.server.access import tokens
from memory_bank.server.access.oauth import Issuer
from memory_bank.server.access.tokens import Grant

COOKIE_SECONDS = 12 * 3600

_LINK_SECONDS = 600
_MAX_COOKIES = 1000


class _SignIn(NamedTuple):
    """What a cookie stands for."""

    # Checked again on each request, so the cookie stops working when the token does. It is empty
    # for someone who signed in with the one-time link.
    token: str
    expires: float


class Authenticator:
    """The credentials that a server accepts: tokens, the viewer's cookies and its one-time link.

    `owner_token` and the one-time link give full access, under the name `owner`. A viewer that is
    only for its own user turns off `accepts_tokens`, as the stored ones are for other servers.
    """

    def __init__(
        self, owner_token: str, owner: str, issuer: Issuer | None, *, accepts_tokens: bool = True
    ) -> None:
        self.issuer = issuer
        self.accepts_tokens = accepts_tokens
        self._owner_token = owner_token
        self._owner_grant = Grant("owner", owner)
        # By cookie, with the oldest first.
        self._sign_ins: dict[str, _SignIn] = {}
        self._link_code = ""
        self._link_expires = 0.0

    def lacks_tokens(self) -> bool:
        """Say whether the server needs a token, and yet there is none that it would accept."""
        if not self.accepts_tokens or self._owner_token or self.issuer:
            return False
        try:
            return not tokens.load()
        except BankError:
            return True

    async def check_token(self, token: str) -> Grant | None:
        """Return what a bearer token allows, or None if it is not valid."""
        if not token or not self.accepts_tokens:
            return None
        if self._owner_token and tokens.secrets_match(token, self._owner_token):
            return self._owner_grant
        is_jwt = token.count(".") == 2
        if self.issuer and is_jwt:
            return await run_sync(self.issuer.check, token)
        try:
            return tokens.check(token)
        except BankError as error:
            message = "The server's tokens cannot be read. Run `token list` there."
            raise BankError("invalid_settings", message) from error

    async def check_cookie(self, cookie: str) -> Grant | None:
        """Return what a cookie allows, or None if it is unknown or no longer valid."""
        sign_in = self._sign_ins.get(cookie)
        if not sign_in or sign_in.expires < time.time():
            return None
        if not sign_in.token:
            return self._owner_grant
        return await self.check_token(sign_in.token)

    def issue_cookie(self, token: str) -> str:
        """Return a new cookie that stands for a token, or for the owner if the token is ""."""
        cookie = tokens.make_secret()
        self._sign_ins[cookie] = _SignIn(token, time.time() + COOKIE_SECONDS)
        if len(self._sign_ins) > _MAX_COOKIES:
            del self._sign_ins[next(iter(self._sign_ins))]
        return cookie

    def revoke_cookie(self, cookie: str) -> None:
        """Stop accepting a cookie. An unknown one is ignored."""
        self._sign_ins.pop(cookie, None)

    def issue_link_code(self) -> str:
        """Return the code for a link that signs the owner in once. It replaces any earlier code."""
        self._link_code = tokens.make_secret()
        self._link_expires = time.time() + _LINK_SECONDS
        return self._link_code

    def redeem_link_code(self, code: str) -> bool:
        """Say whether this is the link's code and is still valid. If so, it is now used up."""
        if time.time() >= self._link_expires or not tokens.secrets_match(code, self._link_code):
            return False
        self._link_expires = 0.0
        return True
