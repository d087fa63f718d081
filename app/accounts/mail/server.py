"""The office's mail server, as the settings describe it."""

from dataclasses import dataclass, field
from email.headerregistry import Address
from urllib.parse import parse_qsl, unquote, urlsplit

from app.accounts.mail.letters import named_address
from app.config import Config, is_loopback
from app.store.errors import NotNow

OFF = "No mail server is set up. Whoever runs OSCE Board can set OSCE_SMTP_URL and OSCE_MAIL_FROM."
_NOT_UNDERSTOOD = (
    "OSCE_SMTP_URL is not understood. Write it as smtp://USER:PASSWORD@HOST:PORT, with any of / ? # % in the password "
    "percent-encoded. Its only option is ssl_ca_certs."
)


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    has_tls_from_the_start: bool
    sender: Address
    user: str
    password: str = field(repr=False)
    authority: str | None
    """The PEM file of a private certificate authority."""

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)


def mail_server(config: Config) -> MailServer:
    """Raises `NotNow`, with the reason, if mail is off."""
    if config.smtp_url is None:
        raise NotNow(OFF)
    if (sender := named_address(config.mail_from or "")) is None:
        raise NotNow("Set OSCE_MAIL_FROM to the address that mail comes from, such as Exams <exams@example.org>.")
    server = _parsed(config.smtp_url, sender)
    if not (config.public_url or server.is_loopback):
        raise NotNow(
            "Set OSCE_PUBLIC_URL to the address at which people reach OSCE Board. Links in mail start with it."
        )
    return server


def why_mail_is_off(config: Config) -> str | None:
    try:
        mail_server(config)
    except NotNow as reason:
        return str(reason)
    return None


def has_mail(config: Config) -> bool:
    return why_mail_is_off(config) is None


def _parsed(text: str, sender: Address) -> MailServer:
    try:
        url = urlsplit(text)
        port, options, has_tls = url.port, dict(parse_qsl(url.query, keep_blank_values=True)), url.scheme == "smtps"
    except ValueError:
        raise NotNow(_NOT_UNDERSTOOD) from None
    authority = options.pop("ssl_ca_certs", None)
    if not url.hostname or options or url.fragment or url.path.strip("/"):
        raise NotNow(_NOT_UNDERSTOOD)
    usual_port = 465 if has_tls else 587 if url.username else 25
    user, password = unquote(url.username or ""), unquote(url.password or "")
    return MailServer(url.hostname, port or usual_port, has_tls, sender, user, password, authority)
