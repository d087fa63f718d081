"""Addresses and messages. Nothing that anyone typed can become a header."""

import re
from dataclasses import dataclass
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import format_datetime, make_msgid

from app.store.tables import now
from osce.exam.names import tidy

_ATOM = r"[\w!#$&'*+/=?^`{|}~-]+"
_LABEL = r"[^\W_](?:[\w-]*[^\W_])?"
_ADDRESS = re.compile(rf"{_ATOM}(?:\.{_ATOM})*@{_LABEL}(?:\.{_LABEL})*")
_WITH_A_NAME = re.compile(r"([^<>@;]*)<([^<>]*)>")
_LONGEST_ADDRESS = 254
_LONGEST_LINE = 900


def plain_address(text: str) -> str | None:
    """The one address that the text is, bare or as in `Ada <ada@example.org>`. None if it is anything else."""
    text = tidy(text)
    address = (named[2] if (named := _WITH_A_NAME.fullmatch(text)) else text).strip().removeprefix("mailto:")
    # Mail programs decode what follows "=?", and could find another address in it.
    if len(address) > _LONGEST_ADDRESS or "=?" in address or not _ADDRESS.fullmatch(address):
        return None
    mailbox, _, domain = address.partition("@")
    try:
        return f"{mailbox}@{domain.encode('idna').decode().lower()}"
    except UnicodeError:
        return None


def named_address(text: str) -> Address | None:
    if (address := plain_address(text)) is None:
        return None
    named = _WITH_A_NAME.fullmatch(tidy(text))
    return Address(one_line(named[1]).strip('"') if named else "", *address.split("@"))


def one_line(text: str) -> str:
    """Python decodes an encoded word in a header, and some versions then write out a line break that was in it."""
    return tidy(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)).replace("=?", "= ?")


@dataclass(frozen=True)
class Letter:
    subject: str
    paragraphs: list[str]

    @property
    def text(self) -> str:
        return "\n\n".join(map(one_line, self.paragraphs)) + "\n"

    def as_bytes(self, sender: Address, to: str) -> bytes:
        """It is addressed without the reader's name, which is only in its text."""
        message = EmailMessage(policy.SMTP if (sender.addr_spec + to).isascii() else policy.SMTPUTF8)
        message["From"], message["To"] = sender, Address("", *to.split("@"))
        message["Subject"] = one_line(self.subject)
        message["Date"], message["Message-ID"] = format_datetime(now()), make_msgid(domain=sender.domain)
        # So that nobody's out-of-office reply is sent back.
        message["Auto-Submitted"] = "auto-generated"
        is_plain = self.text.isascii() and max(map(len, self.text.splitlines())) < _LONGEST_LINE
        message.set_content(self.text, cte="7bit" if is_plain else "quoted-printable")
        return message.as_bytes()
