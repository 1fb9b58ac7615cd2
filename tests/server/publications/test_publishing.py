from server.publications import publishing
from server.publications.rounds import GRACE_SECONDS
from server.views import public
from tests.harness import guess, labels
from tests.server.term import DAY, HOUR, iso, ranks, refused

Y = labels()


def test_a_publication_is_a_snapshot_and_each_round_stays_viewable(term):
    term.add(deadline=iso(term.now + DAY))
    otter = term.upload("otter", guess(Y, 0.2)).key
    term.upload("heron", guess(Y, 0.6))
    term.publish()
    first = term.board()
    assert ranks(first) == [(1, "heron"), (2, "otter")]
    assert not first.final

    receipt = term.upload("otter", guess(Y, 2), otter)
    assert (receipt.score, receipt.late) == (None, False)
    assert term.board() == first
    term.publish()
    assert ranks(term.board()) == [(1, "otter"), (2, "heron")]
    assert term.board(1) == first

    term.do(publishing.withdraw)
    assert term.board() == first
    term.do(publishing.withdraw)
    assert term.board().state == "sealed"
    assert refused(term.board, 1).code == "not_found"


def test_uploads_after_a_final_publication_stay_late_even_if_it_is_withdrawn(term):
    term.add()
    key = term.upload("otter", guess(Y, 0.2)).key
    term.publish(final=True)
    final = term.board().entries
    assert term.upload("otter", guess(Y, 3), key).late
    term.do(publishing.withdraw)
    assert term.preview().entries == final
    term.reopen()
    assert term.do(publishing.preview, final=True).entries == final
    again = term.upload("otter", guess(Y, 3), key)
    assert (again.new, again.late) == (True, False)


def test_a_guess_cannot_be_changed_once_the_result_is_out(term):
    term.add()
    key = term.upload("otter", guess(Y), estimate="0.3").key
    term.publish(final=True)
    assert not term.upload("otter", guess(Y), key, estimate="0.4").late
    assert term.preview().entries[0].estimate == 0.3


def test_with_no_private_rows_a_new_deadline_reopens_for_another_round(term):
    term.add(deadline=iso(term.now + HOUR), public_fraction=1)
    key = term.upload("otter", guess(Y)).key
    term.publish(final=True)
    term.edit(title="Renamed")
    assert term.board().final
    term.edit(deadline=iso(term.now + 7 * DAY))
    assert not term.board().final
    assert not term.upload("otter", guess(Y, 2), key).late


def test_each_challenge_is_published_at_its_own_deadline_and_a_withdrawal_holds(term):
    term.add(slug="later", deadline=iso(term.now + HOUR + GRACE_SECONDS), publish_at_deadline=True)
    term.add(deadline=iso(term.now + HOUR), publish_at_deadline=True)
    term.wait(HOUR + GRACE_SECONDS + 1)
    publishing.publish_due(term.course)
    assert term.board().final
    assert public.board(term.course, "later").state == "sealed"
    term.do(publishing.withdraw)
    term.wait(GRACE_SECONDS)
    publishing.publish_due(term.course)
    assert public.board(term.course, "later").final
    assert term.board().state == "sealed"


def test_a_second_deadline_is_published_and_withdrawn_like_the_first(term):
    term.add(public_fraction=1)
    key = term.upload("otter", guess(Y, 0.1)).key
    term.publish(final=True)
    term.edit(deadline=iso(term.now + DAY))
    term.upload("otter", guess(Y, 2), key)
    term.publish(final=True)
    term.do(publishing.withdraw)
    assert not term.upload("otter", guess(Y, 3), key).late
    term.edit(publish_at_deadline=True)
    term.wait(DAY + GRACE_SECONDS)
    publishing.publish_due(term.course)
    assert (term.board().final, term.board().round) == (True, 2)
