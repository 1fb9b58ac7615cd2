from datetime import UTC, datetime

import pytest

from scoring.refusal import Refusal
from server.challenges.rules import Rules, check, parse, write

BASE = {"slug": "lab", "title": "Lab", "metric": "log_loss"}
JUNE = {**BASE, "deadline": "2027-06-01T23:59:00"}


@pytest.mark.parametrize(
    ("zone", "in_utc"),
    [
        ("AoE", "2027-06-02T11:59"),
        ("aoe", "2027-06-02T11:59"),
        ("UTC-12", "2027-06-02T11:59"),
        ("UTC\N{MINUS SIGN}12", "2027-06-02T11:59"),
        ("GMT+5:30", "2027-06-01T18:29"),
        ("+02:00", "2027-06-01T21:59"),
        ("America/New_York", "2027-06-02T03:59"),
        ("CET", "2027-06-01T21:59"),
        ("utc", "2027-06-01T23:59"),
    ],
)
def test_a_zone_is_the_one_that_was_meant_and_survives_being_written(zone, in_utc):
    rules = check({**JUNE, "timezone": zone})
    assert (
        rules.deadline.timestamp() == datetime.fromisoformat(in_utc).replace(tzinfo=UTC).timestamp()
    )
    assert parse(write(rules).encode()) == rules


@pytest.mark.parametrize(
    ("zone", "advice"),
    [
        ("PST", "America/Los_Angeles"),
        ("pdt", "America/Los_Angeles"),
        ("EST", "America/New_York"),
        ("MST", "America/Phoenix"),
        ("Berlin", "Europe/Berlin"),
        ("America/Los Angeles", "America/Los_Angeles"),
        ("localtime", "Europe/Berlin"),
        ("UTC+99", "an offset such as UTC-12"),
        ("XST", "an offset such as UTC-12"),
    ],
)
def test_another_name_is_refused_with_the_zone_to_write(zone, advice):
    with pytest.raises(Refusal, match=advice):
        check({**JUNE, "timezone": zone})


def test_a_stored_abbreviation_keeps_its_meaning():
    stored = Rules.model_validate({**JUNE, "timezone": "EST"})
    assert stored.deadline.isoformat() == "2027-06-01T23:59:00-05:00"


def test_rounds_are_put_in_order_and_survive_being_written():
    rounds = ["2027-05-08T21:00:00", "2027-03-01 21:00"]
    rules = check({**JUNE, "timezone": "Europe/Berlin", "rounds": rounds})
    assert [moment.isoformat() for moment in rules.rounds] == [
        "2027-03-01T21:00:00+01:00",
        "2027-05-08T21:00:00+02:00",
    ]
    assert parse(write(rules).encode()) == rules


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"rounds": ["2027-06-01T23:59:00"]}, "before the deadline"),
        ({"rounds": ["2027-05-01T10:00", "2027-05-01T10:00"]}, "twice"),
        ({"rounds": ["2027-05-01"]}, "no time of day"),
        ({"rounds": "2027-05-01T10:00"}, "a list"),
        ({"rounds": ["2027-05-01 23.59"]}, "expected a date and time"),
        ({"rounds": ["2027-05-01 21:00-22:00"]}, "expected a date and time"),
        ({"public_fraction": True}, "not true or false"),
        ({"rounds": 2}, "a list"),
        ({"rounds": ["2027-05-01T10:00"], "opens": "2027-05-02T10:00"}, "after `opens`"),
        ({"public_fraction": 1, "feedback": "live"}, "less than 1"),
    ],
)
def test_rounds_that_cannot_be_are_refused(rules, message):
    with pytest.raises(Refusal, match=message):
        check({**JUNE, "timezone": "UTC", **rules})
