"""Single sign-on: the way out to the provider, and the way back.

The way out is a link and not a form, because the content policy lets no form lead to another site. The routes are
coroutines, so that a provider which hangs holds none of the threads that other pages need.
"""

import logging

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.accounts.sign_on import attempts, identities
from app.accounts.sign_on.identities import Person
from app.accounts.sign_on.trouble import ProviderTrouble, error_code
from app.config import SIGN_ON_CALLBACK
from app.store.errors import Missing, NotAllowed
from app.store.tables import Credential, SignOnAttempt
from app.web.dependencies import Db
from app.web.gate.routes import Router
from app.web.gate.visitors import identify, is_secure
from app.web.pages.accounts.sign_in import own_address, personal_link, signed_in
from app.web.rendering import page, redirect

_LAPSED = (
    "This sign-in has been used already, was left for too long, or was begun in another browser. "
    "If this keeps happening, check that your browser accepts cookies."
)
log = logging.getLogger(__name__)
router = Router()


@router.get("/sign-on", needs="nothing")
async def start(request: Request, db: Db, next: str = "/", afresh: bool = False) -> Response:
    return await _depart(request, db, own_address(next), afresh)


@router.get("/join/{secret}/sign-on", needs="nothing")
async def start_from_link(request: Request, db: Db, secret: str) -> Response:
    """The link is spent only on their return, so a mail scanner that follows this spends nothing."""
    link = await run_in_threadpool(_link, db, secret)
    # They must have seen whose account it is, or another site could join their sign-on to an account of its choice.
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        return redirect(f"/join/{secret}")
    return await _depart(request, db, "/", afresh=True, link=link)


@router.get(SIGN_ON_CALLBACK, needs="nothing")
async def callback(request: Request, db: Db, state: str = "", code: str = "", error: str = "") -> Response:
    _require_sign_on(request)
    verifier = request.cookies.get(cookie := _cookie(state), "")
    attempt = await run_in_threadpool(attempts.end, db, state, verifier)
    if error:
        response = _refused(request, error, attempt)
    elif attempt:
        response = await _arrive(request, db, attempt, code, verifier)
    elif await run_in_threadpool(identify, request, None):
        # They have gone Back from a page that they reached by signing in.
        response = redirect("/")
    else:
        response = _stopped(request, 400, "Sign in again", _LAPSED, None)
    response.delete_cookie(cookie, SIGN_ON_CALLBACK)
    return response


def _link(db: Session, secret: str) -> Credential:
    """It commits, so that the wait for the provider holds no connection to the database."""
    link = personal_link(db, secret)
    db.commit()
    return link


async def _depart(
    request: Request, db: Session, destination: str, afresh: bool, link: Credential | None = None
) -> Response:
    _require_sign_on(request)
    from app.accounts.sign_on import provider

    try:
        departure = await provider.depart(request.app.state.config, _callback_address(request), afresh)
    except ProviderTrouble as trouble:
        return _troubled(request, trouble, destination, from_link=link is not None)
    await run_in_threadpool(attempts.begin, db, departure, destination, link)
    response = redirect(departure.url)
    # A Strict cookie would not come back with them from the provider's site.
    response.set_cookie(
        _cookie(departure.state),
        departure.verifier,
        max_age=attempts.LIFETIME.seconds,
        path=SIGN_ON_CALLBACK,
        httponly=True,
        samesite="lax",
        secure=is_secure(request),
    )
    return response


async def _arrive(request: Request, db: Session, attempt: SignOnAttempt, code: str, verifier: str) -> Response:
    from app.accounts.sign_on import provider

    async def needs_address(person: Person) -> bool:
        return not attempt.link_id and await run_in_threadpool(_is_new, db, person)

    config, address = request.app.state.config, _callback_address(request)
    try:
        person = await provider.identify(config, address, code, verifier, attempt.nonce, needs_address)
    except ProviderTrouble as trouble:
        return _troubled(request, trouble, attempt.destination, from_link=bool(attempt.link_id))
    return await run_in_threadpool(_let_in, request, db, person, attempt)


def _is_new(db: Session, person: Person) -> bool:
    is_new = identities.owner(db, person) is None
    db.commit()
    return is_new


def _let_in(request: Request, db: Session, person: Person, attempt: SignOnAttempt) -> Response:
    try:
        user = identities.admit(db, person, attempt)
    except NotAllowed as refusal:
        log.info("A sign-on opened no account.")
        return _stopped(request, 403, "This sign-on opens no account", str(refusal), attempt)
    db.commit()
    # Another tab may have signed them in meanwhile, and a new sign-in would make its forms stale.
    if (visitor := identify(request, None)) and visitor.actor.user_id == user.id:
        return redirect(attempt.destination)
    return signed_in(request, db, user, attempt.destination)


def _refused(request: Request, error: str, attempt: SignOnAttempt | None) -> Response:
    log.info("The provider refused a sign-on.", extra={"reason": (reason := error_code(error))})
    message = (
        f"The sign-in was cancelled, or your institution did not allow it ({reason}). "
        "If you did not cancel it, ask your IT service whether you may use OSCE Board."
    )
    return _stopped(request, 403, "Your institution did not sign you in", message, attempt)


def _troubled(request: Request, trouble: ProviderTrouble, destination: str, from_link: bool) -> Response:
    log.warning("Single sign-on failed.", extra={"reason": str(trouble)})
    message = "Try again in a few minutes. If it goes on, tell whoever runs this server what is written below."
    shown = {"title": "Single sign-on is not working", "message": message, "detail": str(trouble)}
    return page(request, "sign_on_stopped.html", 503, next=destination, from_link=from_link, afresh=False, **shown)


def _stopped(request: Request, status: int, title: str, message: str, attempt: SignOnAttempt | None) -> Response:
    """Trying again is no use while the provider remembers someone who may not come in, so it is told to ask afresh."""
    way_back = {"next": attempt.destination if attempt else "/", "from_link": bool(attempt and attempt.link_id)}
    shown = {"title": title, "message": message, "detail": "", "afresh": status == 403}
    return page(request, "sign_on_stopped.html", status, **shown, **way_back)


def _require_sign_on(request: Request) -> None:
    if not request.app.state.config.oidc_issuer:
        raise Missing("Single sign-on is not set up on this server.")


def _callback_address(request: Request) -> str:
    return f"{request.app.state.config.address(str(request.base_url))}{SIGN_ON_CALLBACK}"


def _cookie(state: str) -> str:
    """Each attempt has a cookie of its own, so that two tabs cannot spoil each other's."""
    return f"osce_sign_on_{credentials.digest(state)[:12]}"
