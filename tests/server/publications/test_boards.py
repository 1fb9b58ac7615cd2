from tests.harness import guess
from tests.server.live_play import PUBLIC, Y, add_live, mixed, shown
from tests.server.term import ranks, refused


def test_the_public_rows_rank_the_live_board_and_the_private_rows_the_final_one(term):
    add_live(term)
    steady = term.upload("steady", mixed(1, 1))
    overfit = term.upload("overfit", mixed(3, 0))
    assert (steady.score, steady.rank) == (shown(mixed(1, 1), PUBLIC), 1)
    assert (overfit.rank, term.own(steady.key).rank) == (1, 2)
    live = term.board()
    assert (live.state, ranks(live)) == ("live", [(1, "overfit"), (2, "steady")])
    assert [day.score for day in live.progress] == [overfit.score]

    interim = term.publish(final=False)
    assert (interim.scored_on, ranks(interim)) == ("public", ranks(live))
    assert [entry.score for entry in interim.entries] == [overfit.score, steady.score]
    assert term.board() == live
    term.publish(final=True)
    first = term.board().entries[0]
    assert (first.codename, first.public_rank) == ("steady", 2)
    assert first.score == shown(mixed(1, 1), ~PUBLIC)
    late = term.upload("steady", mixed(2, 2), steady.key)
    assert (late.late, late.score, late.rank) == (True, None, None)
    [attempt] = term.report(steady.key).attempts
    assert (attempt.public, attempt.private) == (steady.score, first.score)


def test_a_reopened_live_challenge_shows_nothing_of_its_private_rows(term):
    term.add(feedback="live", enrolment="open")
    term.upload("otter", guess(Y))
    term.publish(final=True)
    term.reopen()
    assert term.board().state == "live"
    assert refused(term.board, 1).code == "not_found"
