from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.refusal import Refusal
from server.challenges import rules

BASE = 'slug = "lab"\ntitle = "Lab"\nmetric = "log_loss"\n'
ZONE = 'timezone = "America/Los_Angeles"\n'


def parse(text):
    return rules.parse((BASE + text).encode())


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        (ZONE + "deadline = 2027-03-13T21:00:00", "2027-03-14T05:00"),
        (ZONE + "deadline = 2027-03-14T21:00:00", "2027-03-15T04:00"),
        (ZONE + 'deadline = "2027-03-14 21:00"', "2027-03-15T04:00"),
        (ZONE + "deadline = 2027-11-07T01:30:00-08:00", "2027-11-07T09:30"),
        ("deadline = 2027-02-09T21:00:00+01:00", "2027-02-09T20:00"),
    ],
)
def test_a_deadline_is_right_across_daylight_saving(text, utc):
    parsed = parse(text)
    assert parsed.deadline.timestamp() == datetime.fromisoformat(utc + "Z").timestamp()
    again = rules.parse(rules.write(parsed).encode())
    assert again.deadline.astimezone(UTC) == parsed.deadline.astimezone(UTC)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("deadline = 2027-02-09T21:00:00", "deadline: .* no zone"),
        (ZONE + "deadline = 2027-02-09", "deadline: .* no time of day"),
        (ZONE + 'deadline = "2027-02-09"', "deadline: .* no time of day"),
        (ZONE + "deadline = 21:00:00", "deadline: expected a date and time"),
        (ZONE + 'deadline = "02/09/2027 9pm"', "deadline: expected a date and time"),
        (ZONE + "deadline = 2027-03-14T02:30:00", "deadline: the clocks change"),
        (ZONE + "deadline = 2027-11-07T01:30:00", "deadline: the clocks change"),
        (ZONE + "opens = 2027-02-02T09:00:00\ndeadline = 2027-02-01T09:00:00", "opens: must"),
        ('timezone = "America/Los Angeles"', "Did you mean America/Los_Angeles"),
        ('timezone = "../../etc/passwd"', "not a time zone"),
        ('deadlin = "x"', "Did you mean deadline"),
        ('feedback = "open"', "feedback: .*'sealed'"),
        ("public_fraction = 30", "public_fraction: .*less than or equal to 1"),
        ("uploads_per_day = 0", "uploads_per_day"),
        ("storage_gb = nan", "storage_gb"),
        ("publish_at_deadline = true", "needs a deadline"),
        ("receipt = “curly”", "line 4"),
        ("classes = " + "[" * 5000, "challenge.toml"),
    ],
)
def test_a_mistake_is_reported_by_file_and_key(text, said):
    with pytest.raises(Refusal, match=said) as caught:
        parse(text)
    assert caught.value.message.startswith("challenge.toml: ")


def test_live_play_is_by_invitation_with_few_uploads_unless_the_instructor_opts_out():
    assert (parse("").invite_only, parse("").daily_limit) == (False, 100)
    live = parse('feedback = "live"')
    assert (live.invite_only, live.daily_limit) == (True, 5)
    assert not parse('feedback = "ladder"\nenrolment = "open"').invite_only


def test_a_file_from_notepad_reads_the_same():
    assert rules.parse(BASE.replace("\n", "\r\n").encode("utf-8-sig")) == parse("")


def test_classes_may_be_numbers_words_or_truth_values():
    assert parse('classes = [0, "cat"]').classes == ("0", "cat")
    assert parse("classes = [false, true]").classes == ("False", "True")


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text(st.characters(exclude_categories=["Cc", "Cs", "Z"]), min_size=1, max_size=40))
def test_written_rules_read_back_the_same(text):
    given = {"slug": "a", "title": text, "metric": "f1", "receipt": f"a\n{text}", "classes": [text]}
    assert rules.parse(rules.write(rules.check(given)).encode()) == rules.check(given)
