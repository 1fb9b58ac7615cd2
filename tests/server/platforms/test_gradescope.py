from datetime import UTC, datetime

import pytest

from scoring.refusal import Refusal
from server.people.members import Member
from server.platforms import gradescope
from server.platforms.gradescope import read_metadata
from server.platforms.handins import Empty
from server.platforms.origins import Record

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
    assert read_metadata(data, "m.csv") == {
        "5": Record((Member("A Lee", "a@x"),)),
        "missing_2": Record((Member("B Roy", "b@x"),)),
    }


def test_an_online_assignment_is_handed_in_with_its_last_answer():
    data = (
        b"Name,Submission ID,Question 1 Submitted At,Question 2.1 Submitted At,"
        b"Question 3 Submitted At,\n"
        b"A Lee,5,1970-01-01 16:00:00 -0800,1970-01-01 02:00:00 -0800,\n"
    )
    assert read_metadata(data, "m.csv")["5"].at == 86_400


def test_a_name_in_base64_is_decoded():
    data = b"submission_1:\n  :submitters:\n  - :name: !binary |-\n      QsOpIFl5\n"
    assert read_metadata(data, "m.yml")["1"].members == (Member("Bé Yy"),)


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


def entry(number, name, day):
    return (
        f"submission_{number}:\n  :submitters:\n  - :name: {name}\n"
        f"  :created_at: 1970-01-0{day} 00:00:00.000000000 Z\n"
    )


def test_a_gradescope_export_comes_in_the_order_of_handing_in(export_of):
    top = "assignment_9_export"
    metadata = entry(1, "Ann", 3) + entry(2, "Bo", 2) + entry(3, "Cy", 2) + entry(4, "Di", 2)
    files = {
        f"{top}/submission_metadata.yml": metadata,
        f"{top}/submission_1/lab/pred_otter.npy": "otter",
        f"{top}/submission_1/lab/pred_{{codename}}.npy": "",
        f"{top}/submission_1/lab/._pred_otter.npy": "",
        f"{top}/submission_1/.ipynb_checkpoints/pred_old.npy": "",
        f"{top}/submission_1/submission_metadata.yml": "[",
        f"{top}/submission_2/predictions.csv": "nameless",
        f"{top}/submission_2/cv_results.csv": "",
        f"{top}/submission_3/lab.ipynb": "",
        f"{top}/submission_3/X_test.npy": "",
        f"{top}/submission_3/pred_sample.csv": "",
        f"__MACOSX/{top}/submission_1/pred_otter.npy": "",
    }
    with export_of(files) as export:
        assert [(h.filename, h.members, h.at, h.read()) for h in export.handins] == [
            ("predictions.csv", (Member("Bo"),), 86_400, b"nameless"),
            ("pred_otter.npy", (Member("Ann"),), 172_800, b"otter"),
        ]
        assert export.handins[1].path == f"{top}/submission_1/lab/pred_otter.npy"
        assert [handin.serial for handin in export.handins] == [0, 0]
        assert export.empty == [
            Empty("submission_3", (Member("Cy"),), "gradescope"),
            Empty("submission_4", (Member("Di"),), "gradescope"),
        ]
