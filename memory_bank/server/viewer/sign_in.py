"""Trade a token, or the one-time link, for a cookie that the page's scripts cannot read."""

from functools import partial
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route

from memory_bank.errors import BankError
from memory_bank.server import responses
from memory_bank.server.authenticator import COOKIE_SECONDS, Authenticator
from memory_bank.server.site import Site

STATIC_FOLDER = Path(__file__).with_name("static")

# An HTTP redirect would still count as coming from the site that held the link, so the browser
# would leave out our SameSite=strict cookie. This page moves on to the viewer by itself.
_FORWARDING_PAGE = (
    '<!doctype html><meta http-equiv="refresh" content="0; url=/">'
    '<link rel="icon" href="data:,"><title>Memory Bank</title><a href="/">Open</a>'
)


def build_routes(site: Site) -> list[Route]:
    """Return the routes for signing in to the viewer, and out of it."""
    return [
        Route("/sign-in", partial(_sign_in, site), methods=["GET", "POST"]),
        Route("/sign-in/style.css", partial(_send_file, "style.css", "text/css")),
        Route("/sign-in/script.js", partial(_send_file, "sign-in.js", "text/javascript")),
        Route("/viewer/sign-out", partial(_sign_out, site), methods=["POST"]),
    ]


def show_form(
    authenticator: Authenticator, problem: str = "", status: int = HTTPStatus.UNAUTHORIZED
) -> Response:
    """Return the page that says how to sign in. `problem` goes into its HTML unescaped."""
    page = (STATIC_FOLDER / "sign-in.html").read_text(encoding="utf-8")
    form, advice = ("", "hidden") if authenticator.accepts_tokens else ("hidden", "")
    return HTMLResponse(page.format(problem=problem, form=form, advice=advice), status)


async def _sign_in(site: Site, request: Request) -> Response:
    if request.method == "POST":
        return await _sign_in_with_token(site, request)
    code = request.query_params.get("code")
    if code is None:
        return show_form(site.authenticator, status=HTTPStatus.OK)
    # A HEAD request must not use up the link.
    if request.method == "GET" and site.authenticator.redeem_link_code(code):
        return _admit(site, request, token="")
    return show_form(site.authenticator, "That link has been used, or is too old.")


async def _sign_in_with_token(site: Site, request: Request) -> Response:
    body = await request.body()
    fields = parse_qs(body.decode(errors="replace"))
    token = fields.get("token", [""])[0].strip()
    unusable = "That token cannot be used here."
    try:
        grant = await site.authenticator.check_token(token)
    except BankError:
        return show_form(site.authenticator, unusable, HTTPStatus.FORBIDDEN)
    if not grant:
        return show_form(site.authenticator, "That token is not valid.")
    if not site.offer.limit_to(grant).banks:
        return show_form(site.authenticator, unusable, HTTPStatus.FORBIDDEN)
    return _admit(site, request, token)


def _admit(site: Site, request: Request, token: str) -> Response:
    """Set a cookie that stands for the token, and send the browser on to the viewer."""
    origin = request.headers.get("origin", "")
    response = HTMLResponse(_FORWARDING_PAGE)
    response.set_cookie(
        site.address.cookie_name,
        site.authenticator.issue_cookie(token),
        max_age=COOKIE_SECONDS,
        secure=origin.startswith("https:") or request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return response


async def _sign_out(site: Site, request: Request) -> Response:
    cookie_name = site.address.cookie_name
    site.authenticator.revoke_cookie(request.cookies.get(cookie_name, ""))
    response = responses.from_reply({"status": "success"})
    response.delete_cookie(cookie_name)
    return response


async def _send_file(name: str, media_type: str, request: Request) -> Response:
    return FileResponse(STATIC_FOLDER / name, media_type=media_type)
