from datetime import UTC, datetime

import pytest

from scoring.refusal import Refusal
from server.people.members import Member
from server.platforms import gradescope
from server.platforms.gradescope import Record, read_metadata

YAML = b"""---
submission_1:
  :submitters: &pair
  - :name: Ann Lee
    :sid: '007'
    :email: ann@example.edu
  - :name: No
    :sid:
    :email: ~
  :created_at: 2023-12-02 02:52:07.500000000 Z
  :results: !ruby/hash:Results
    output: |+
      done

...
  :history:
  - :submitters: []
    :created_at: 2023-12-09 00:00:00.000000000 Z
...
submission_2:
  :submitters: *pair
  :created_at: 2023-12-01 18:52:07.500000000 -08:00
"""
AT = datetime(2023, 12, 2, 2, 52, 7, 500_000, UTC).timestamp()


def test_the_top_level_entry_gives_members_and_time_across_document_marks():
    record = Record((Member("Ann Lee", "ann@example.edu", "007"), Member("No")), AT)
    assert read_metadata(YAML, "m.yml") == {"1": record, "2": record}


def test_the_csv_of_a_question_based_assignment_may_have_short_rows():
    data = (
        b"First Name,Last Name,Email,Status,Submission ID,\nA,Lee,a@x,Graded,5\nB,Roy,b@x,Missing\n"
    )
    assert read_metadata(data, "m.csv") == {"5": Record((Member("A Lee", "a@x"),))}


def test_aliases_are_never_expanded():
    lines = [f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]" for i in range(100)]
    assert read_metadata("\n".join(["a0: &a0 x", *lines]).encode(), "m.yml") == {}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a: " + b"[" * 100 + b"]" * 100, "nested"),
        (b"a: " + b"[" * 100_000, "nested|damaged"),
        (b"a: [" + b"1," * 2000 + b"]", "1,000 values"),
        (b"a: b\nc: [\n", "line 3 is damaged"),
        (b"\xff\xff", "damaged"),
        (b"- a\n", "does not list"),
        (b"submission_1:\n  :submitters: Ann\n", "not a list"),
        (b"submission_1:\n  :created_at: 2023-12-02 02:52:07\n", "zone"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_metadata_is_refused_by_name(data, cause, monkeypatch):
    monkeypatch.setattr(gradescope, "MAX_NODES", 1000)
    with pytest.raises(Refusal, match=f"^m.yml: .*{cause}"):
        read_metadata(data, "m.yml")
