"""TLS, signing in, the doctor's check, and what a message is made of."""

import ssl
from email.headerregistry import Address
from unittest.mock import patch

import pytest
import trustme
from aiosmtpd.smtp import AuthResult

from app.accounts.mail import smtp
from app.accounts.mail.letters import Letter, named_address, plain_address
from app.accounts.mail.server import MailServer, mail_server, why_mail_is_off
from app.config import Config
from app.stack import doctor
from tests.mailbox import Mailbox

SENDER = Address("Exams", "exams", "example.org")
# Only loopback is ever connected to. This makes the product treat it as it would any other machine.
as_if_remote = patch.object(MailServer, "is_loopback", False)


def configured(url, **more):
    return Config(**{"smtp_url": url, "mail_from": str(SENDER), "public_url": "https://osce.example.org"} | more)


def verdict(url):
    (check,) = doctor._mail(configured(url))
    return f"{check.state}: {check.text}"


def send(url, letter, to="ada@example.org"):
    with smtp.connect(mail_server(configured(url))) as connection:
        connection.offer(to)
        connection.hand_over(letter.as_bytes(SENDER, to))


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A server's side of TLS, with a certificate for 127.0.0.1 alone, and the option that trusts its authority."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(path := tmp_path_factory.mktemp("tls") / "authority.pem")
    return context, f"?ssl_ca_certs={path}"


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_another_machine_must_have_a_trusted_certificate_with_its_name(tls, scheme):
    context, trusting = tls
    with Mailbox(**{"tls_context" if scheme == "smtp" else "tls": context}) as box, as_if_remote:
        assert "fault: The mail server's certificate is not trusted" in verdict(f"{scheme}://127.0.0.1:{box.port}")
        assert "mismatch" in verdict(f"{scheme}://localhost:{box.port}{trusting}")
        assert "is missing" in verdict(f"{scheme}://127.0.0.1:{box.port}{trusting}.gone")
        url = f"{scheme}://127.0.0.1:{box.port}{trusting}"
        assert verdict(url).startswith("ok")
        send(url, Letter("Hello", ["https://osce.example.org/x"]))
    assert [each.had_tls for each in box.received] == [True]


def test_only_loopback_may_do_without_tls(tls):
    with Mailbox() as plain, Mailbox(tls_context=tls[0]) as self_made:
        assert all(verdict(f"smtp://127.0.0.1:{box.port}").startswith("ok") for box in (plain, self_made))
        with as_if_remote:
            assert "offers no TLS" in verdict(f"smtp://127.0.0.1:{plain.port}")
        plain.answers["MAIL", "exams@example.org"] = "553 Not your address"
        assert "will not take mail from exams@example.org" in verdict(f"smtp://127.0.0.1:{plain.port}")
    assert plain.received == []
    hosts = ("localhost", "127.0.0.2", "[::1]", "localhost.example.org", "127.0.0.1.example.org", "192.0.2.1")
    assert [mail_server(configured(f"smtp://{host}")).is_loopback for host in hosts] == [True] * 3 + [False] * 3


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_a_password_is_sent_as_it_was_meant_and_is_never_shown(tls):
    def check(*arguments):
        return AuthResult(success=tuple(arguments[-1]) == (b"office@example.org", b"p/ss#word"), handled=False)

    with Mailbox(tls_context=tls[0], authenticator=check, auth_required=True) as box, as_if_remote:
        right, wrong = (
            f"smtp://office%40example.org:{w}@127.0.0.1:{box.port}{tls[1]}" for w in ("p%2Fss%23word", "hush")
        )
        assert verdict(right).startswith("ok")
        assert verdict(wrong) == "fault: The mail server refused the user name or password (535)."
    assert "hush" not in repr(configured(wrong)) + repr(mail_server(configured(wrong)))


@pytest.mark.parametrize(
    ("url", "more", "words"),
    [
        (None, {}, "No mail server"),
        ("smtp://mail.example.org", {"mail_from": None}, "OSCE_MAIL_FROM"),
        ("smtp://mail.example.org", {"public_url": None}, "OSCE_PUBLIC_URL"),
        ("smtp://office:p/ss@mail.example.org", {}, "percent-encoded"),
        ("smtp://mail.example.org?verify=no", {}, "not understood"),
    ],
)
def test_mail_is_off_until_it_is_fully_set_up(url, more, words):
    assert words in why_mail_is_off(configured(url, **more))


@pytest.mark.parametrize(
    "name",
    [
        "Ada\r\nBcc: eve@example.org",
        "Ada\u2028Bcc: eve@example.org\x85X: y",
        "=?utf-8?q?Ada=0D=0ABcc:_eve@example.org?=",
        "=\u200b?utf-8?q?Ada=0D=0ABcc:_eve@example.org?=",
        "Ada\r\n.\r\nMAIL FROM:<eve@example.org>",
        ".",
        "Zoë 李 " * 60,
    ],
)
def test_a_name_cannot_add_a_header_or_a_recipient(name):
    with Mailbox() as box:
        send(f"smtp://127.0.0.1:{box.port}", Letter(f"{name}: your result", [name, "https://osce.example.org/x"]))
    (got,) = box.received
    usual = "From To Subject Date Message-ID Auto-Submitted Content-Type Content-Transfer-Encoding MIME-Version"
    assert (got.to, got.message.keys(), got.link) == (["ada@example.org"], usual.split(), "https://osce.example.org/x")
    assert got.raw.isascii() and got.text[0] == name[0] and got.message["Subject"].endswith(": your result")


def test_an_address_is_one_mailbox_or_nothing():
    same = ("o'neil+x@example.org", " mailto:o'neil+x@EXAMPLE.org\u200b", "O'Neil, Pat <o'neil+x@example.org>")
    assert set(map(plain_address, same)) == {same[0]}
    assert plain_address("ada@bücher.example") == "ada@xn--bcher-kva.example"
    wrong = (
        "a@b.org, c@d.org",
        "a@b.org <c@d.org>",
        "a@b.org\nBcc: c@d.org",
        "a b@c.org",
        "a@b..org",
        "a@b.org.",
        "@b",
    )
    assert not any(map(plain_address, (*wrong, "=?utf-8?q?c=40d.org?=@b.org")))
    assert str(named_address('"Exams, Medicine" <exams@example.org>')) == '"Exams, Medicine" <exams@example.org>'


def test_an_address_in_another_alphabet_needs_a_server_that_takes_it():
    letter = Letter("Hello", ["https://osce.example.org/x"])
    with Mailbox(enable_SMTPUTF8=True) as modern, Mailbox() as old:
        send(f"smtp://127.0.0.1:{modern.port}", letter, "zoë@example.org")
        with pytest.raises(smtp.Refused):
            send(f"smtp://127.0.0.1:{old.port}", letter, "zoë@example.org")
    assert modern.addresses == ["zoë@example.org"]
