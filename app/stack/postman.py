"""Empties the outbox. It is a thread beside the web server, so mail and the workers never wait for each other."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy.orm import Session

from app.accounts.mail import account_mail, smtp
from app.accounts.mail.letters import Letter
from app.accounts.mail.server import mail_server, why_mail_is_off
from app.config import Config
from app.exams.sending import links
from app.logs import logging_about
from app.store import outbox
from app.store.database import Sessions
from app.store.tables import Message

_LOOK_EVERY = timedelta(seconds=1)
_LONGEST_PAUSE = timedelta(minutes=1)
log = logging.getLogger(__name__)


class _Stopped(Exception):
    """The message was stopped while the server was waiting for its text. Only hanging up takes it back."""


class _NoAnswer(smtp.ServerTrouble):
    pass


class Postman:
    def __init__(self, config: Config, sessions: Sessions, address: str) -> None:
        self.config, self.sessions, self.address = config, sessions, address
        self.server, self.stopping = mail_server(config), threading.Event()
        self._troubles = 0

    def run(self) -> None:
        pause = timedelta()
        while not self.stopping.wait(pause.total_seconds()):
            try:
                pause = self.round()
            except Exception:
                log.exception("The outbox could not be emptied. Trying again shortly.")
                pause = 10 * _LOOK_EVERY

    def round(self) -> timedelta:
        """Sends all that is due, over one connection, and gives how long to wait before the next round."""
        with self.sessions.begin() as db:
            outbox.give_up_on_lost(db, timedelta(seconds=smtp.PATIENCE_SECONDS) + self.config.lost_after / 3)
            if outbox.next_due(db) is None:
                return _LOOK_EVERY
        try:
            with smtp.connect(self.server) as connection:
                with self.sessions.begin() as db:
                    outbox.explain_delay(db, None)
                while not self.stopping.is_set() and (message := self._take()):
                    with logging_about(message_id=message.id):
                        self._send(connection, message)
        except smtp.ServerTrouble as trouble:
            return self._back_off(trouble)
        except _Stopped:
            log.info("A message was stopped just before it went.")
        return _LOOK_EVERY

    def _back_off(self, trouble: smtp.ServerTrouble) -> timedelta:
        log.warning("The mail server is in trouble. Messages are waiting, and `osce doctor` may say why.")
        with self.sessions.begin() as db:
            outbox.explain_delay(db, str(trouble))
        self._troubles += 1
        # A wrong password that is tried often locks the account, and each unanswered message is one more in doubt.
        if isinstance(trouble, smtp.SignInRefused):
            return outbox.LONGEST_WAIT
        pause = outbox.wait_after(self._troubles)
        return pause if isinstance(trouble, _NoAnswer) else min(pause, _LONGEST_PAUSE)

    def _take(self) -> Message | None:
        while True:
            with self.sessions.begin() as db:
                if (message := outbox.next_due(db)) is None:
                    return None
                if why := self._why_not_to_send(db, message):
                    outbox.cancel(db, why, Message.id == message.id)
                elif outbox.reserve(db, message, self.config.lost_after):
                    return message

    def _send(self, connection: smtp.Connection, message: Message) -> None:
        assert message.address
        is_handed_over = False
        try:
            connection.offer(message.address)
            content = self._hand_over(message)
            is_handed_over = True
            connection.hand_over(content)
        except smtp.Refused as refusal:
            log.warning("A message was refused.")
            with self.sessions.begin() as db:
                outbox.mark_refused(db, message, str(refusal), refusal.for_now, is_handed_over)
        except smtp.ServerTrouble as trouble:
            with self.sessions.begin() as db:
                if is_handed_over:
                    outbox.mark_uncertain(
                        db, message, f"The message was handed over, and was never confirmed. {trouble}"
                    )
                else:
                    outbox.mark_refused(db, message, str(trouble), for_now=True, was_handed_over=False)
            raise _NoAnswer(str(trouble)) if is_handed_over else trouble from None
        else:
            with self.sessions.begin() as db:
                outbox.mark_sent(db, message)
            self._troubles = 0
            log.info("A message was sent.")

    def _hand_over(self, message: Message) -> bytes:
        with self.sessions.begin() as db:
            if (current := db.get(Message, message.id)) and current.address and (letter := self._letter(db, current)):
                return letter.as_bytes(self.server.sender, current.address)
        raise _Stopped

    def _why_not_to_send(self, db: Session, message: Message) -> str | None:
        if message.user_id:
            return account_mail.why_not_to_send(db, self.config, message)
        return links.why_not_to_send(db, message)

    def _letter(self, db: Session, message: Message) -> Letter | None:
        if message.user_id:
            return account_mail.hand_over(db, self.config, message, self.address)
        return links.hand_over(db, message, self.address)


@contextmanager
def delivering(config: Config, sessions: Sessions, address: str) -> Iterator[None]:
    """On the way out, a message that is being handed over has a few seconds to be answered."""
    if why := why_mail_is_off(config):
        if config.smtp_url:
            log.warning("Mail is off. %s", why)
        yield
        return
    postman = Postman(config, sessions, address)
    thread = threading.Thread(target=postman.run, name="postman", daemon=True)
    thread.start()
    try:
        yield
    finally:
        postman.stopping.set()
        thread.join(5)
