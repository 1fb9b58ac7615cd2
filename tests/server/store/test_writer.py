import threading
from contextlib import closing

import pytest
from sqlalchemy import exc, insert, select

from scoring.refusal import Refusal
from server.store import schema
from server.store.database import Database, Unavailable, parse_url
from server.store.tables import site
from server.store.writer import CHECKPOINT_JOBS, Writer


@pytest.fixture
def writer(database):
    schema.prepare(database, create=True)
    with closing(Writer(database, harmless=Refusal)) as running:
        yield running


def store(name, then=None):
    def work(connection):
        connection.execute(insert(site), {"name": name, "value": ""})
        if then:
            raise then
        return connection.get_transaction()

    return work


def refuse(_connection):
    raise Refusal("bad_request", "No.")


def as_one_batch(writer, *jobs):
    busy, queued = threading.Event(), threading.Event()
    writer.put(lambda _: (busy.set(), queued.wait(60)))
    assert busy.wait(60)
    futures = [writer.put(job) for job in jobs]
    queued.set()
    return [future.exception(60) or future.result() for future in futures]


def stored(database):
    with database.read() as connection:
        return set(connection.scalars(select(site.c.name)))


def test_waiting_jobs_share_a_transaction_that_a_refusal_does_not_end(writer, database):
    first, refused, last = as_one_batch(writer, store("a"), refuse, store("b"))
    assert first is last and isinstance(refused, Refusal)
    assert stored(database) == {"a", "b"}


def test_a_faulty_job_leaves_nothing_and_fails_no_neighbour(writer, database):
    jobs = store("a"), store("half", then=KeyError()), store("a"), store("b")
    _, bug, clash, _ = as_one_batch(writer, *jobs)
    assert isinstance(bug, KeyError) and isinstance(clash, exc.IntegrityError)
    assert stored(database) == {"a", "b"}
    assert not writer.has_failed


def test_an_outage_fails_the_whole_batch_and_the_next_one_works(writer, database):
    outcomes = as_one_batch(writer, store("a"), store("b", then=Unavailable()), store("c"))
    assert [type(outcome) for outcome in outcomes] == [Unavailable] * 3
    assert writer.has_failed
    writer.put(store("d")).result(60)
    assert stored(database) == {"d"}


def test_a_job_is_settled_only_once_others_can_read_it(writer, database):
    seen, go = [], threading.Event()
    future = writer.put(lambda connection: (go.wait(60), store("a")(connection)))
    future.add_done_callback(lambda _: seen.append(stored(database)))  # runs as it is settled
    go.set()
    writer.close()
    assert seen == [{"a"}]


def test_closing_finishes_what_is_waiting(writer, database):
    for number in range(200):
        writer.put(store(str(number)))
    writer.close()
    assert len(stored(database)) == 200


def test_the_log_reaches_sqlites_file_between_commits(tmp_path):
    file = tmp_path / "labboard.db"
    with closing(Database(parse_url(f"sqlite:///{file}"))) as database:
        schema.prepare(database, create=True)
        with closing(Writer(database, harmless=Refusal)) as writer:
            for number in range(CHECKPOINT_JOBS - 1):
                writer.put(store(f"job-{number}")).result(60)
            assert b"job-0" not in file.read_bytes()
            writer.put(store("the-last-job")).result(60)
        assert b"the-last-job" in file.read_bytes()
