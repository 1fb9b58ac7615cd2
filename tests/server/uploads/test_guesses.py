"""A guess is fixed once the score that it guesses was shown."""

import pytest

from server.publications import publishing
from server.uploads import corrections, receipts
from tests.harness import guess, labels

Y = labels()
AS_TABLE = "\n".join(map(repr, guess(Y).tolist())).encode()


def guesses(term):
    return [entry.estimate for entry in term.preview().entries]


def test_a_guess_can_be_changed_while_the_score_is_sealed(term):
    term.add()
    key = term.upload("otter", guess(Y), estimate="0.3").key
    assert term.upload("otter", guess(Y), key, estimate="0.4").notes == ()
    assert guesses(term) == [0.4]


@pytest.mark.parametrize("first", ["0.3", None])
@pytest.mark.parametrize("way", ["the same file", "another format", "another file between", "held"])
def test_after_a_round_no_way_of_sending_it_again_changes_the_guess(term, way, first):
    term.add(public_fraction=1)
    key = term.upload("otter", guess(Y), estimate=first).key
    [entry] = term.publish().entries
    term.do(publishing.withdraw)
    if way == "another file between":
        term.upload("otter", guess(Y, 2), key, estimate="0.5")
        assert guesses(term) == [0.5]
    if way == "held":
        term.upload("otter", AS_TABLE, estimate=str(entry.score))
        term.do(corrections.accept, term.overview().held[0].id)
    else:
        file = AS_TABLE if way == "another format" else guess(Y)
        receipt = term.upload("otter", file, key, estimate=str(entry.score))
        assert receipts.GUESS_IS_FIXED in receipt.notes
    assert guesses(term) == [entry.estimate]


def test_in_live_play_a_guess_is_fixed_at_once(term):
    term.add(feedback="live", enrolment="open")
    first = term.upload("otter", guess(Y), estimate="0.3")
    term.upload("otter", guess(Y), first.key, estimate=str(first.score))
    assert [entry.estimate for entry in term.board().entries] == [0.3]
    assert "send this one again" not in term.upload("otter", guess(Y, 2), first.key).message
