from contextlib import ExitStack, closing

import pytest
from sqlalchemy import insert, select

from server.store import schema, servers
from server.store.servers import SILENT_SECONDS, Server, wait_for_uploads
from server.store.tables import servers as table
from tests.harness import eventually


class Clock:
    def __init__(self):
        self.now = 100.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock(database):
    schema.prepare(database, create=True)
    return Clock()


def rows(database):
    with database.read() as connection:
        return connection.execute(select(table)).all()


def test_it_waits_for_earlier_uploads_only_and_as_long_as_their_server_answers(
    database, clock, monkeypatch
):
    monkeypatch.setattr(servers, "SILENT_SECONDS", servers.ASK_SECONDS)
    with closing(Server(database, clock, lambda: True)) as server, ExitStack() as earlier:
        assert earlier.enter_context(server.arrival(seconds_ago=2)) == 98
        clock.now = 101
        pauses = []

        def pause(_seconds):
            pauses.append(rows(database)[0].answers)
            if len(pauses) == 4:
                earlier.close()
            server.wake()
            eventually(lambda: rows(database)[0].answers > pauses[-1])

        with server.arrival():
            wait_for_uploads(database, 100, pause)
        assert len(pauses) >= 4
        assert rows(database)[0].stored_before == 101
    assert rows(database) == []


def test_a_server_that_has_not_read_its_sockets_does_not_say_that_it_is_done(database, clock):
    with closing(Server(database, clock, lambda: False)) as server:

        def stop_after_an_answer(_seconds):
            server.wake()
            eventually(lambda: rows(database)[0].answers)
            raise TimeoutError

        with pytest.raises(TimeoutError):
            wait_for_uploads(database, 99, stop_after_an_answer)
        assert rows(database)[0].stored_before < 99


def test_a_silent_server_is_waited_for_once(database, clock):
    with database.write() as connection:
        row = {"id": "killed", "asked_for": -1, "stored_before": 0, "answers": 0}
        connection.execute(insert(table), row)
    waited = []
    wait_for_uploads(database, 100, waited.append)
    assert sum(waited) == pytest.approx(SILENT_SECONDS, abs=0.1)
    wait_for_uploads(database, 101, lambda _: pytest.fail("it waited again"))
