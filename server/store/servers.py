"""How a publication learns that every server has stored the uploads that came before it.

Each server process has a row in `servers`. A publication writes a time there, and each process
answers with the time before which it has no upload left in its memory.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from server.store.database import Database, Unavailable
from server.store.tables import new_id, servers

LISTEN_SECONDS = 0.25
ASK_SECONDS = 0.02
SILENT_SECONDS = 5  # A process that gives no answer for so long was killed, or is frozen.

_OWN = select(servers).where(servers.c.id == bindparam("server"))


class Server:
    """This process: the uploads that it has received and not yet stored, and its answers.

    `catch_up` has the process take in what waits in its sockets, and says whether it did.
    """

    def __init__(
        self, database: Database, clock: Callable[[], float], catch_up: Callable[[], bool]
    ) -> None:
        self._catch_up = catch_up
        self._database = database
        self._clock = clock
        self._id = new_id()
        self._lock = threading.Lock()
        self._unstored: dict[object, float] = {}  # These are times of arrival.
        self._woken = threading.Event()
        self._closed = False
        self._answer()  # It has its row before it takes an upload.
        self._thread = threading.Thread(target=self._listen, name="server", daemon=True)
        self._thread.start()

    @contextmanager
    def arrival(self, seconds_ago: float = 0) -> Iterator[float]:
        """The time of an upload's last byte. Later publications wait for this block to end."""
        upload = object()
        with self._lock:
            at = self._clock() - seconds_ago
            self._unstored[upload] = at
        try:
            yield at
        finally:
            with self._lock:
                del self._unstored[upload]

    def wake(self) -> None:
        self._woken.set()

    def close(self) -> None:
        self._closed = True
        self.wake()
        self._thread.join()
        with suppress(Unavailable), self._database.write() as connection:
            connection.execute(delete(servers).filter_by(id=self._id))

    def _listen(self) -> None:
        while not self._closed:
            self._woken.wait(LISTEN_SECONDS)
            self._woken.clear()
            try:
                self._answer()
            except Exception:  # Publications would stop waiting for this process if it gave up.
                logging.getLogger("labboard").exception("Answering a publication failed.")

    def _answer(self) -> None:
        with suppress(Unavailable):  # Requests report that, and the next turn tries again.
            with self._database.read() as connection:
                row = connection.execute(_OWN, {"server": self._id}).first()
            if row is None:
                new = {"id": self._id, "asked_for": -1, "stored_before": 0, "answers": 0}
                with self._database.write() as connection:
                    connection.execute(insert(servers), new)
            elif row.stored_before <= row.asked_for:
                now = self._clock()
                received_before = now if self._catch_up() else row.stored_before
                with self._lock:
                    stored_before = min([received_before, *self._unstored.values()])
                answer = {"stored_before": stored_before, "answers": row.answers + 1}
                with self._database.write() as connection:
                    connection.execute(update(servers).filter_by(id=self._id).values(answer))


class _Heard(NamedTuple):
    answers: int
    silent_for: float


def wait_for_uploads(database: Database, at: float, sleep: Callable[[float], None]) -> None:
    """Return once no server has an upload from `at` or earlier that it has yet to store."""
    behind = servers.c.stored_before <= at
    heard: dict[str, _Heard] = {}
    while True:
        # This takes the writers' turn, so time in which no server could answer is not silence.
        with database.write() as connection:
            unasked = update(servers).where(behind, servers.c.asked_for < at)
            connection.execute(unasked.values(asked_for=at))
            rows = connection.execute(select(servers).where(behind)).all()
            for row in rows:
                last = heard.get(row.id)
                silent_for = 0.0
                if last and last.answers == row.answers:
                    silent_for = last.silent_for + ASK_SECONDS
                heard[row.id] = _Heard(row.answers, silent_for)
                if silent_for > SILENT_SECONDS:
                    # If it is alive after all, it adds its row again.
                    connection.execute(delete(servers).filter_by(id=row.id))
        if not rows:
            return
        sleep(ASK_SECONDS)
