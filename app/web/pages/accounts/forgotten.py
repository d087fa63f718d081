"""Asking for a link that resets a forgotten password."""

from fastapi import Request, Response

from app.accounts.mail import account_mail
from app.config import Config
from app.store.errors import Missing
from app.web.dependencies import Configured, Db
from app.web.gate.routes import Router
from app.web.pages.accounts.sign_in import Field, address_of
from app.web.rendering import page, redirect

router = Router()


def _require_resets(config: Config) -> None:
    if not account_mail.offers_resets(config):
        raise Missing("Passwords cannot be reset by mail here. Ask an administrator.")


@router.get("/forgotten-password", needs="nothing")
def forgotten_form(request: Request, config: Configured, asked: bool = False) -> Response:
    _require_resets(config)
    return page(request, "forgotten.html", asked=asked)


@router.post("/forgotten-password", needs="nothing")
def ask_for_reset(request: Request, db: Db, config: Configured, email: Field = "") -> Response:
    """The mail goes later, so the answer takes no longer for an address that has an account."""
    _require_resets(config)
    account_mail.ask_for_reset(db, email, address_of(request))
    db.commit()
    return redirect("/forgotten-password?asked=true")
