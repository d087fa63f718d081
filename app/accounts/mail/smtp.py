"""Talking to the mail server, a step at a time, so that it is always known whether a message can have gone."""

import re
import smtplib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from app.accounts.mail.letters import one_line
from app.accounts.mail.server import MailServer

PATIENCE_SECONDS = 30.0
_CLOSING = 421
Reply = tuple[int, bytes]


class ServerTrouble(Exception):
    """No message can go just now. Its text is for a user, and is never logged."""


class SignInRefused(ServerTrouble):
    pass


class Refused(Exception):
    """The server will not take this one message."""

    def __init__(self, why: str, for_now: bool) -> None:
        super().__init__(why)
        self.for_now = for_now


class Connection:
    def __init__(self, smtp: smtplib.SMTP, sender: str) -> None:
        self._smtp, self._sender = smtp, sender

    def offer(self, to: str) -> None:
        """Everything up to the point at which the server waits for the text. Nothing can have gone yet."""
        options = [] if (self._sender + to).isascii() else ["SMTPUTF8"]
        if options and not self._smtp.has_extn("smtputf8"):
            raise Refused("The mail server does not take addresses with accents or other alphabets.", for_now=False)
        self.check_sender(options)
        with _explained():
            self._expect(self._smtp.rcpt(to), 250, 251)
            self._expect(self._smtp.docmd("DATA"), 354)

    def check_sender(self, options: Sequence[str] = ()) -> None:
        with _explained():
            if (reply := self._smtp.mail(self._sender, options))[0] != 250:
                raise ServerTrouble(f"The mail server will not take mail from {self._sender}: {_said(reply)}")

    def hand_over(self, content: bytes) -> None:
        """After `ServerTrouble`, the message may or may not have gone."""
        with _explained():
            self._smtp.send(re.sub(rb"(?m)^\.", b"..", content) + b".\r\n")
            if not 200 <= (reply := self._smtp.getreply())[0] < 300:
                self._expect(reply)

    def _expect(self, reply: Reply, *codes: int) -> None:
        if (code := reply[0]) in codes:
            return
        if not 400 <= code < 600:
            raise ServerTrouble("The mail server's answer was not understood.")
        # The refusal stands even if the server hangs up after it.
        with suppress(OSError):
            self._smtp.close() if code == _CLOSING else self._smtp.rset()
        raise Refused(f"The mail server said: {_said(reply)}", for_now=code < 500)


@contextmanager
def connect(server: MailServer) -> Iterator[Connection]:
    """On an error the line is simply dropped, which makes the server discard a message that is only part sent."""
    with _explained():
        smtp = _opened(server)
    with closing(smtp):
        if server.user:
            _sign_in(smtp, server)
        yield Connection(smtp, server.sender.addr_spec)
        with suppress(OSError):
            smtp.quit()


def _opened(server: MailServer) -> smtplib.SMTP:
    if server.has_tls_from_the_start:
        return _greeted(smtplib.SMTP_SSL(server.host, server.port, timeout=PATIENCE_SECONDS, context=_checked(server)))
    smtp = _in_the_clear(server)
    if server.is_loopback and not smtp.has_extn("starttls"):
        return smtp
    try:
        smtp.starttls(context=_checked(server))
    except (OSError, ServerTrouble) as error:
        smtp.close()
        # A relay on this machine often has a certificate that it made for itself, and nothing lies between the two.
        if server.is_loopback and isinstance(error, ssl.SSLCertVerificationError):
            return _in_the_clear(server)
        raise
    return _greeted(smtp)


def _in_the_clear(server: MailServer) -> smtplib.SMTP:
    return _greeted(smtplib.SMTP(server.host, server.port, timeout=PATIENCE_SECONDS))


def _greeted(smtp: smtplib.SMTP) -> smtplib.SMTP:
    smtp.ehlo_or_helo_if_needed()
    return smtp


def _checked(server: MailServer) -> ssl.SSLContext:
    """Left to itself, smtplib checks no certificate."""
    context = ssl.create_default_context()
    if server.authority:
        try:
            context.load_verify_locations(server.authority)
        except OSError:
            raise ServerTrouble("The file that ssl_ca_certs names is missing, or is not a certificate.") from None
    return context


def _sign_in(smtp: smtplib.SMTP, server: MailServer) -> None:
    if not smtp.has_extn("auth"):
        raise ServerTrouble("The mail server takes no password here. Try another port, or leave the user name out.")
    if not (server.user + server.password).isascii():
        raise SignInRefused("The mail server's user name and password may have only ASCII characters.")
    with _explained():
        try:
            smtp.login(server.user, server.password)
        except smtplib.SMTPAuthenticationError as error:
            trouble = SignInRefused if error.smtp_code >= 500 else ServerTrouble
            raise trouble(f"The mail server refused the user name or password ({error.smtp_code}).") from None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        raise ServerTrouble(_explanation(error)) from None


def _explanation(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = "If its authority is a private one, add ?ssl_ca_certs=FILE to OSCE_SMTP_URL."
        return f"The mail server's certificate is not trusted: {error.verify_message.rstrip('.')}. {advice}"
    if isinstance(error, ssl.SSLError):
        return "TLS with the mail server failed. Port 465 usually needs smtps://, and ports 25 and 587 need smtp://."
    if isinstance(error, smtplib.SMTPNotSupportedError):
        return "The mail server offers no TLS. Only a server on this machine may do without it."
    if isinstance(error, smtplib.SMTPResponseException):
        said = error.smtp_error
        return f"The mail server said: {_said((error.smtp_code, said.encode() if isinstance(said, str) else said))}"
    if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
        return f"The mail server did not answer within {PATIENCE_SECONDS:g} seconds."
    if isinstance(error, smtplib.SMTPServerDisconnected):
        return "The mail server closed the connection."
    return f"The mail server cannot be reached: {getattr(error, 'strerror', None) or 'no reason was given'}."


def _said(reply: Reply) -> str:
    """A spam filter may quote the link that it dislikes."""
    words = re.sub(r"osce_[\w-]+", "…", one_line(reply[1].decode(errors="replace")))
    return f"{reply[0]} {words[:300]}".rstrip(". ") + "."
