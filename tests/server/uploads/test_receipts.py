from server.uploads import corrections
from tests.harness import guess
from tests.server.live_play import PUBLIC, Y, add_live, shown
from tests.server.term import DAY, iso


def test_the_ladder_shows_nothing_of_an_unreleased_score(term):
    add_live(term, "ladder")
    start = guess(Y, 0.5)
    better = start.copy()
    better[0] = abs(Y[0] - 0.01)
    worse = start.copy()
    worse[0] = abs(Y[0] - 0.99)
    seen = []
    for name, changed in [("aa", better), ("bb", worse)]:
        key = term.upload(name, start).key
        second = term.upload(name, changed, key)
        told = second.message.split(". ", 1)[1]
        history = [(upload.score, upload.counts) for upload in term.own(key).submissions]
        seen.append((second.score, second.rank, told, history))
    assert seen[0] == seen[1]
    assert seen[0][0] == shown(start, PUBLIC)
    assert term.upload("bb", guess(Y, 2), key).score == shown(guess(Y, 2), PUBLIC)


def test_an_extension_past_the_final_board_is_flagged_and_told_plainly(term):
    term.add(feedback="live", enrolment="open")
    key = term.upload("otter", guess(Y, 0.1)).key
    term.do(corrections.extend, ["otter"], iso(term.now + DAY))
    term.publish(final=True)
    receipt = term.upload("otter", guess(Y, 2), key)
    assert "publishes again" in receipt.message
    assert receipt.rank is None
    [running] = term.overview().flags
    assert "Extensions" in running.message
    assert "publish again" in running.message

    term.wait(DAY)
    [missing] = term.overview().flags
    assert "is not on it. Publish again" in missing.message
    assert running.codenames == missing.codenames == ["otter"]
