"""Talking to the OpenID provider. Authlib does the discovery, PKCE, the state and nonce, and the ID token's checks.

Authlib is slow to load, so this module is imported only where single sign-on is set up.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import anyio
import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.base_client.errors import InvalidIDTokenError, MismatchingIssuerError
from authlib.integrations.starlette_client import StarletteIntegration, StarletteOAuth2App
from joserfc.errors import JoseError
from joserfc.jwk import KeySet

from app.accounts.sign_on.attempts import Departure
from app.accounts.sign_on.identities import Person
from app.accounts.sign_on.trouble import ProviderTrouble, error_code
from app.config import Config, is_private_channel

PATIENCE_SECONDS = 10.0
_NOT_OPENID = "The provider's answer is not that of an OpenID provider. Check OSCE_OIDC_ISSUER."
_WRONG_CLIENT = "The provider refuses OSCE_OIDC_CLIENT_ID or OSCE_OIDC_CLIENT_SECRET. The secret may have expired."
_CLIENT_ERRORS = ("invalid_client", "unauthorized_client")
# Reading the authorities' certificates for each call would keep every other request waiting.
_tls = cache(httpx2.create_ssl_context)


async def depart(config: Config, callback: str, afresh: bool) -> Departure:
    """With `afresh`, the provider is told to ask who they are, even if someone is signed in there already."""
    async with _conversation(config) as client:
        made = await client.create_authorization_url(callback, **({"prompt": "login"} if afresh else {}))
        return Departure(made["url"], made["state"], made["nonce"], made["code_verifier"])


async def identify(
    config: Config,
    callback: str,
    code: str,
    verifier: str,
    nonce: str,
    needs_address: Callable[[Person], Awaitable[bool]],
) -> Person:
    """Who the code stands for. No token is kept."""
    async with _conversation(config) as client:
        token = await client.fetch_access_token(callback, code=code, code_verifier=verifier)
        audience: Any = {"aud": {"essential": True, "value": config.oidc_client_id}}
        claims = await client.parse_id_token(token, nonce, audience)
        if not claims or not claims["sub"]:
            raise InvalidIDTokenError("missing_claim")
        metadata = client.server_metadata
        person = _person(metadata["issuer"], claims)
        # A provider may keep the address out of the ID token, and give it only when asked.
        if "email_verified" not in claims and metadata.get("userinfo_endpoint") and await needs_address(person):
            more = await client.userinfo(token={**token, "userinfo": claims})
            return _person(person.issuer, more) if "email" in more else person
        return person


async def probe(config: Config, callback: str) -> None:
    """Raises `ProviderTrouble` for whatever can be found wrong without a person to sign in."""
    async with _conversation(config) as client:
        KeySet.import_key_set(await client.fetch_jwk_set())
        try:
            await client.fetch_access_token(callback, code="osce-doctor", code_verifier="osce-doctor-" * 4)
        except AuthlibBaseError as refusal:
            # The code is made up, so it is refused. What matters is whether the client was refused too.
            if refusal.error in _CLIENT_ERRORS:
                raise


def _person(issuer: str, claims: Mapping[str, Any]) -> Person:
    email = claims.get("email")
    # Some providers write the flag as a string.
    is_verified = isinstance(email, str) and str(claims.get("email_verified")).lower() == "true"
    known_as = email or claims.get("preferred_username") or claims.get("name") or ""
    return Person(issuer, str(claims["sub"]), str(known_as)[:200], email if is_verified else None)


@asynccontextmanager
async def _conversation(config: Config) -> AsyncIterator[StarletteOAuth2App]:
    """A client that has just read the provider's description.

    Nothing is cached, so new keys work at once, and nobody is sent to a provider that is down. The wait holds no
    thread, and its limit is on the whole, since an answer that trickles in would never trip a limit on each read.
    """
    try:
        with anyio.fail_after(PATIENCE_SECONDS):
            client = _client(config)
            metadata = await client.load_server_metadata()
            _check_endpoints(metadata)
            if (
                methods := metadata.get("token_endpoint_auth_methods_supported")
            ) and "client_secret_basic" not in methods:
                client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"
            yield client
    # Authlib takes the shape of the provider's JSON on trust, so a wrong one fails as any of the last four.
    except (
        *(OSError, httpx2.HTTPError, httpx2.InvalidURL, AuthlibBaseError, JoseError),
        *(ValueError, LookupError, TypeError, AttributeError),
    ) as error:
        raise ProviderTrouble(_explained(error)) from None


def _client(config: Config) -> StarletteOAuth2App:
    assert config.oidc_issuer and config.oidc_client_secret
    return StarletteOAuth2App(
        StarletteIntegration("provider"),
        client_id=config.oidc_client_id,
        client_secret=config.oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{config.oidc_issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid email profile",
            "code_challenge_method": "S256",
            "timeout": None,
            "verify": _tls(),
            # A campus's proxy cannot reach this machine's own loopback.
            "mounts": {"http://": None},
        },
    )


def _check_endpoints(metadata: Mapping[str, Any]) -> None:
    needed = [metadata[name] for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")]
    if not all(is_private_channel(url) for url in (*needed, metadata.get("userinfo_endpoint") or needed[0])):
        raise ProviderTrouble("The provider names an address without https, so codes and tokens could be overheard.")


def _explained(error: Exception) -> str:
    """A library's own message may quote a code or a token, so none is passed on."""
    match error:
        case TimeoutError():
            return f"The provider did not answer within {PATIENCE_SECONDS:g} seconds."
        case OSError():
            return "The certificates of the trusted authorities cannot be read. Check SSL_CERT_FILE."
        case httpx2.HTTPStatusError():
            return f"The provider answered with the HTTP status {error.response.status_code}."
        case httpx2.HTTPError() if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "The provider's certificate is not trusted. For a private authority, set SSL_CERT_FILE."
        case httpx2.HTTPError():
            return "The provider cannot be reached."
        case MismatchingIssuerError():
            return "The provider calls itself by another issuer than OSCE_OIDC_ISSUER. Copy the issuer from it exactly."
        case InvalidIDTokenError():
            return f"The provider's ID token failed a check ({error_code(error.error)}). Check this server's clock too."
        case AuthlibBaseError():
            is_client = error.error in _CLIENT_ERRORS
            return (
                _WRONG_CLIENT if is_client else f"The provider did not accept the sign-in ({error_code(error.error)})."
            )
    return _NOT_OPENID
