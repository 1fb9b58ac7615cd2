"""A group picks several uploads, and the best of them on the private rows counts."""

import numpy as np
import pytest

from server.course import actors
from server.uploads import corrections
from tests.server.term import refused, with_usage

Y = np.arange(90.0)
PUBLIC = np.arange(90) % 3 == 0
LIVE = {"metric": "mae", "feedback": "live", "enrolment": "open", "choices": 2}


def off_by(public, private):
    return Y + np.where(PUBLIC, public, private)


def choose(term, key, *receipts):
    term.do(corrections.choose, [one.id for one in receipts], actor=actors.visitor(key))


def final_score(term):
    [entry] = term.preview(final=True).entries
    return entry.score


@pytest.fixture
def sent(term):
    """The public rows prefer the first upload, and the private ones the last."""
    term.add(files=with_usage(Y, PUBLIC), **LIVE)
    first = term.upload("otter", off_by(1, 9))
    return [first, *(term.upload("otter", off_by(n, 10 - n), first.key) for n in (2, 3, 4))]


def test_the_best_choice_on_the_private_rows_counts_and_shows_only_in_the_end(term, sent):
    key = sent[0].key
    assert final_score(term) == 9
    choose(term, key, sent[2], sent[1], sent[2])
    assert [one.counts for one in term.own(key).submissions] == [False, True, True, False]
    term.upload("otter", off_by(0.5, 20), key)
    assert term.grades()[0]["score"] == 7
    [entry] = term.publish().entries
    assert (entry.score, entry.public_score) == (7, 0.5)
    assert [one.id for one in term.own(key).submissions if one.counts] == [sent[2].id]
    assert term.report(key).upload == sent[2].id


def test_what_the_group_is_told_does_not_say_which_choice_is_better(term, sent):
    key = sent[0].key
    choose(term, key, sent[0], sent[3])

    def told():
        return term.own(key), term.upload("otter", off_by(4, 6), key).message

    before = told()
    term.add(files=with_usage(off_by(0, 9), PUBLIC), rescore=True, **LIVE)
    assert final_score(term) == 0
    assert told() == before


def test_too_many_or_anothers_upload_is_refused_and_changes_nothing(term, sent):
    key = sent[0].key
    choose(term, key, sent[1])
    assert "at most 2 uploads, not 3" in refused(choose, term, key, *sent[1:]).message
    other = term.upload("heron", off_by(5, 50))
    assert refused(choose, term, key, sent[3], other).code == "not_found"
    assert term.publish().entries[0].score == 8


def test_exclusions_and_a_lower_number_of_choices_are_followed(term, sent):
    choose(term, sent[0].key, sent[1], sent[3])
    term.do(corrections.exclude, sent[3].id)
    assert final_score(term) == 8
    term.do(corrections.restore, sent[3].id)
    assert final_score(term) == 6
    term.edit(choices=1)
    assert final_score(term) == 8
    term.edit(choices=2)
    assert final_score(term) == 6
    choose(term, sent[0].key)
    assert final_score(term) == 9


def test_a_merge_gains_no_choices(term, sent):
    choose(term, sent[0].key, sent[1], sent[2])
    other = term.upload("heron", off_by(5, 1))
    choose(term, other.key, other)
    term.do(corrections.merge, ["heron"], "otter")
    assert final_score(term) == 7


def test_a_sealed_challenge_has_no_choices(term):
    assert "needs live or ladder" in refused(term.add, choices=2).message
