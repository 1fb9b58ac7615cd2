"""Links that wait to be mailed. Threads of its own talk to the mail server, so no page waits."""

import asyncio
import logging
import math
from collections import deque
from concurrent.futures import ThreadPoolExecutor

from server.course.course import Course
from server.people import credentials, mailed_links
from server.people.mailed_links import MailedLink
from server.web.mail.smtp import MailServer

log = logging.getLogger("labboard")
SENDING_THREADS = 2
FRESH_CHECKS = 10  # So many requests a minute get a check of their own.
CHECK_SECONDS = 10  # The others take the result of one that is no older than this.
PATIENCE_SECONDS = 10
SUBJECT = "Your sign-in link for Labboard"
TEXT = """\
Open this link to sign in to your course's Labboard:

{link}

It works once, for {minutes} minutes. Do not pass it on: it signs in as you.
If you did not ask for it, you can ignore this mail.
"""


class Outbox:
    def __init__(self, server: MailServer) -> None:
        self._server = server
        self._senders = ThreadPoolExecutor(SENDING_THREADS, "mail")
        self._waiting: set[str] = set()  # These are people's ids, so the roster bounds the queue.
        # A check that queued behind the mails would show by its delay who is enrolled.
        self._checker = ThreadPoolExecutor(1, "mail-check")
        self._check: asyncio.Future[bool] | None = None
        self._checked_at = deque([-math.inf] * FRESH_CHECKS, maxlen=FRESH_CHECKS)

    async def is_working(self, now: float) -> bool:
        """No recipient and no mail's fate has a part in this, so it is the same for any address."""
        is_due = now - self._checked_at[0] > 60 or now - self._checked_at[-1] > CHECK_SECONDS
        if self._check is None or (self._check.done() and is_due):
            self._checked_at.append(now)
            self._check = asyncio.wrap_future(self._checker.submit(self._check_the_server))
        try:
            return await asyncio.wait_for(asyncio.shield(self._check), PATIENCE_SECONDS)
        except TimeoutError:
            return False

    def put(self, course: Course, email: str) -> None:
        """Call it after the reply, because it takes longer for someone who is enrolled."""
        who = mailed_links.recipient(course, email)
        if who and who.id not in self._waiting:
            self._waiting.add(who.id)
            self._senders.submit(self._take_a_turn, course, who.id, email)

    def close(self) -> None:
        """Those who still wait have no link yet, so they may ask again at once."""
        self._checker.shutdown(wait=False)
        self._senders.shutdown(cancel_futures=True)

    def _check_the_server(self) -> bool:
        try:
            self._server.check()
        except (OSError, ValueError) as error:
            log.error("The mail server cannot be used: %s", error)
            return False
        return True

    def _take_a_turn(self, course: Course, person_id: str, email: str) -> None:
        self._waiting.discard(person_id)
        try:
            # The link is made only now, so that its minutes do not pass in the queue.
            if link := mailed_links.issue(course, email):
                self._send(course, link)
        except Exception:
            log.exception("Mailing a sign-in link failed.")  # Nobody else waits for this thread.

    def _send(self, course: Course, link: MailedLink) -> None:
        address = credentials.link_to(link.site, link.code)
        text = TEXT.format(link=address, minutes=mailed_links.LINK_MINUTES)
        try:
            self._server.send(link.person.email, SUBJECT, text)
        except (OSError, ValueError) as error:
            why = str(error).replace(link.code, "...")  # A spam filter may quote the link.
            log.error("The sign-in link for %r was not mailed: %s", link.person.email, why)
            mailed_links.allow_a_retry(course, link)
