"""A real SMTP server on loopback, which can be told to refuse, to hang up or to hang."""

import asyncio
import email
import email.policy
import re
import threading
from dataclasses import dataclass

from aiosmtpd.smtp import SMTP

HANG, HANG_UP = "hang", "hang up"


@dataclass
class Received:
    to: list[str]
    raw: bytes
    had_tls: bool

    @property
    def message(self):
        return email.message_from_bytes(self.raw, policy=email.policy.default)

    @property
    def text(self):
        return self.message.get_content()

    @property
    def link(self):
        (link,) = re.findall(r"https?://\S+", self.text)
        return link


class Mailbox:
    """`answers` gives, by step and address, what to do in place of accepting. Each is used once."""

    def __init__(self, tls=None, **options):
        self.received, self.answers, self.before_the_text = [], {}, lambda: None
        self._loop, self._lines = asyncio.new_event_loop(), []
        listening = self._loop.create_server(lambda: self._line(options), "127.0.0.1", 0, ssl=tls)
        self._server = self._loop.run_until_complete(listening)
        self.port = self._server.sockets[0].getsockname()[1]
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def _line(self, options):
        self._lines.append(line := SMTP(self, hostname="mail.example.org", loop=self._loop, **options))
        return line

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close(self):
        self._server.close()
        for line in (line for line in self._lines if line.transport):
            line.transport.abort()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    @property
    def addresses(self):
        return [address for each in self.received for address in each.to]

    def last_to(self, address):
        return next(each for each in reversed(self.received) if each.to == [address])

    async def _misbehave(self, server, answer):
        if answer == HANG_UP:
            server.transport.abort()
        if answer in (HANG, HANG_UP):
            await asyncio.Event().wait()
        return answer

    async def handle_MAIL(self, server, _session, envelope, address, _options):
        if answer := self.answers.pop(("MAIL", address), None):
            return await self._misbehave(server, answer)
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, _session, envelope, address, _options):
        if answer := self.answers.pop(("RCPT", address), None):
            return await self._misbehave(server, answer)
        self.before_the_text()
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, _session, envelope):
        """A server that hangs here has kept the message, which is what makes the case hard."""
        answer = self.answers.pop(("DATA", envelope.rcpt_tos[0]), None)
        received = Received(envelope.rcpt_tos, envelope.content, bool(server.transport.get_extra_info("ssl_object")))
        if answer in (None, HANG, HANG_UP):
            self.received.append(received)
        return await self._misbehave(server, answer.replace("LINK", received.link)) if answer else "250 OK"
