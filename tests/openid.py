"""A real OpenID provider on loopback, which can be made to refuse, fail, hang or lie."""

import re
import threading
from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

import flask
import httpx2
import oidc_provider_mock
import pytest
from authlib.integrations.flask_oauth2.requests import FlaskOAuth2Request
from joserfc.jwk import RSAKey
from oidc_provider_mock._app import OpenIDCode, storage
from werkzeug.serving import make_server

DISCOVERY, TOKEN, KEYS, USERINFO = "/.well-known/openid-configuration", "/oauth2/token", "/jwks", "/userinfo"

# The last oidc-provider-mock for Python 3.11 uses names that Authlib has since changed. Only the provider's side
# of Authlib is touched here, and OSCE Board uses only the client's.
FlaskOAuth2Request.redirect_uri = property(lambda request: request.payload.redirect_uri)
FlaskOAuth2Request.data = property(lambda request: request.payload.data)
OpenIDCode.get_client_claims = lambda self, _: {"iss": self.get_jwt_config(None)["iss"]}
OpenIDCode._get_id_token_signing_key = lambda *_: RSAKey.import_key(storage.jwk.get_private_key())
without_its_warnings = pytest.mark.filterwarnings("ignore::authlib.deprecate.AuthlibDeprecationWarning")


def query(url):
    return dict(parse_qsl(urlsplit(url).query))


class Provider:
    """`instead` maps a path to a function that answers for it, and `edits` to one that alters its JSON."""

    def __init__(self):
        self.instead, self.edits, self.asked, self.secrets, self.challenges = {}, {}, [], [], {}
        self.released = threading.Event()
        app = oidc_provider_mock.app(require_client_registration=True, require_nonce=True)
        # Without the debugger that it is wrapped in.
        app.wsgi_app = app.wsgi_app.app
        app.before_request(self._before)
        app.after_request(self._after)
        self.server = make_server("127.0.0.1", 0, app, threaded=True)
        # To a browser, this is another site than the 127.0.0.1 of OSCE Board.
        self.issuer = f"http://localhost:{self.server.server_port}"
        self.http = httpx2.Client(base_url=self.issuer, trust_env=False)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.released.set()
        self.http.close()
        self.server.shutdown()
        self.server.server_close()

    def reset(self):
        self.released.set()
        self.instead, self.edits, self.asked, self.secrets, self.released = {}, {}, [], [], threading.Event()

    def register(self, address, **options):
        """The settings of a new client, which may be sent back only to OSCE Board at that address."""
        made = self.http.post("/oauth2/clients", json={"redirect_uris": [f"{address}/sign-on/callback"], **options})
        client_id, secret = made.json()["client_id"], made.json()["client_secret"]
        return {"oidc_issuer": self.issuer, "oidc_client_id": client_id, "oidc_client_secret": secret}

    def enrol(self, subject, **claims):
        self.http.put(f"/users/{subject}", json=claims).raise_for_status()

    def answer(self, url, **form):
        """Where the browser is sent once someone has filled in the provider's page."""
        return self.http.post(url, data=form).headers["location"]

    def hang(self):
        self.released.wait(60)
        return "", 504

    def _before(self):
        self.asked.append(path := flask.request.path)
        if path in self.instead:
            return self.instead[path]()
        # The provider does not check PKCE by itself.
        if path == TOKEN and (challenge := self.challenges.get(flask.request.form["code"])):
            verifier = flask.request.form.get("code_verifier", "")
            self.secrets += [flask.request.form["code"], verifier]
            if urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=") != challenge:
                return {"error": "invalid_grant"}, 400
        return None

    def _after(self, response):
        if code := query(response.location or "").get("code"):
            self.challenges[code] = flask.request.args["code_challenge"]
        if response.is_json:
            self.secrets += [value for name, value in response.json.items() if name.endswith("_token")]
            if edit := self.edits.get(flask.request.path):
                response.data = flask.json.dumps(edit(response.json))
        elif response.mimetype == "text/html":
            # Its style sheet is on the internet.
            response.data = re.sub(rb"<link[^>]*>", b"", response.data)
        return response
