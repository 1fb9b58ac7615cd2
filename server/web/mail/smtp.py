"""Talking to the mail server. Each function raises `OSError` if it cannot be used."""

import smtplib
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from urllib.parse import unquote, urlsplit

from server.settings import Settings, is_loopback

TIMEOUT_SECONDS = 10  # for each step


class MailServer:
    def __init__(self, settings: Settings) -> None:
        assert settings.smtp_url and settings.mail_from
        self._url = urlsplit(settings.smtp_url.get_secret_value())
        self._from = settings.mail_from
        self._sender = parseaddr(settings.mail_from)[1]

    def check(self) -> None:
        """Go as far as is possible without naming a recipient."""
        with self._session() as session:
            session.ehlo_or_helo_if_needed()
            status, reply = session.mail(self._sender)
            if status != 250:
                raise smtplib.SMTPSenderRefused(status, reply, self._sender)

    def send(self, to: str, subject: str, text: str) -> None:
        """Raises `ValueError` if `to` is not one address."""
        username, _, domain = to.rpartition("@")
        if not username or not to.isprintable() or set(to) & set(' ,;:<>()"'):
            raise ValueError("The roster has no plain email address for them.")
        message = EmailMessage()
        message["From"] = self._from
        message["To"] = Address(username=username, domain=domain)
        message["Subject"] = subject
        message["Date"] = formatdate(usegmt=True)
        message["Message-ID"] = make_msgid(domain=self._sender.rpartition("@")[2])
        message["Auto-Submitted"] = "auto-generated"
        # Left to choose, the library would break a long link over two lines of the source.
        message.set_content(text, cte="7bit" if text.isascii() else "quoted-printable")
        with self._session() as session:
            session.send_message(message, self._sender, [to])

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        url = self._url
        with closing(self._connect()) as session:
            if url.scheme == "smtp" and not is_loopback(url.hostname):
                session.starttls(context=ssl.create_default_context())
            if url.username:
                self._log_in(session)
            yield session
            with suppress(OSError):  # The mail is accepted, however the server takes its leave.
                session.quit()

    def _connect(self) -> smtplib.SMTP:
        host = self._url.hostname or ""
        if self._url.scheme == "smtps":
            tls = ssl.create_default_context()
            return smtplib.SMTP_SSL(
                host, self._url.port or 465, timeout=TIMEOUT_SECONDS, context=tls
            )
        usual = 25 if is_loopback(host) else 587
        return smtplib.SMTP(host, self._url.port or usual, timeout=TIMEOUT_SECONDS)

    def _log_in(self, session: smtplib.SMTP) -> None:
        session.ehlo_or_helo_if_needed()
        # A server on loopback, too, may take a password only over TLS.
        if not session.has_extn("auth") and session.has_extn("starttls"):
            session.starttls(context=ssl.create_default_context())
        session.login(unquote(self._url.username or ""), unquote(self._url.password or ""))
