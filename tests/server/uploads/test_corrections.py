from server.course import actors
from server.uploads import corrections
from tests.harness import guess
from tests.server.live_play import PUBLIC, Y, add_live, mixed, shown
from tests.server.term import ranks, refused


def test_excluding_an_upload_keeps_the_group_and_its_earlier_one(term):
    term.add()
    key = term.upload("otter", guess(Y, 0.1)).key
    cheat = term.upload("otter", guess(Y, 9), key).id
    term.upload("heron", guess(Y, 1))
    term.do(corrections.exclude, cheat)
    assert ranks(term.preview()) == [(1, "heron"), (2, "otter")]
    assert "excluded" in term.upload("otter", guess(Y, 9), key).message
    term.do(corrections.restore, cheat)
    assert ranks(term.preview()) == [(1, "otter"), (2, "heron")]


def test_an_exclusion_releases_only_the_ladders_new_leader(term):
    add_live(term, "ladder")
    first = term.upload("otter", guess(Y, 3))
    for skill in (0.2, 1.5):
        term.upload("otter", guess(Y, skill), first.key)
    term.do(corrections.exclude, first.id)
    told = [upload.score for upload in term.own(first.key).submissions]
    assert told == [shown(guess(Y, 1.5), PUBLIC), first.score, None]


def test_a_held_or_excluded_file_blocks_no_correction_and_cannot_come_back_unfit(term):
    term.add(metric="mse")
    term.upload("otter", guess(Y))
    assert "held" in term.upload("otter", Y + 5).message
    wild = term.upload("heron", Y + 7).id
    term.do(corrections.exclude, wild)
    term.edit(metric="brier", rescore=True)
    assert refused(term.do, corrections.restore, wild).code == "out_of_range"


def test_the_best_public_upload_counts_unless_the_group_chooses(term):
    add_live(term)
    key = term.upload("otter", mixed(3, 0)).key
    safe = term.upload("otter", mixed(1, 1), key).id
    other = term.upload("heron", mixed(0, 3)).id

    def choose(upload):
        term.do(corrections.choose, [upload] if upload else [], actor=actors.visitor(key))

    def result():
        return term.preview().entries[1].score

    assert result() == shown(mixed(3, 0), ~PUBLIC)
    assert refused(choose, other).code == "not_found"
    choose(safe)
    assert term.own(key).chosen
    assert result() == shown(mixed(1, 1), ~PUBLIC)
    term.do(corrections.exclude, safe)
    assert result() == shown(mixed(3, 0), ~PUBLIC)
    term.publish(final=True)
    assert refused(choose, None).code == "not_open"


def test_merged_groups_keep_a_row_for_each_typed_member(term):
    term.add()
    term.upload("a", guess(Y), members="Aa Z, Bb Y")
    term.upload("b", guess(Y, 2), members="Aa Z and Cc X")
    term.do(corrections.merge, ["b"], "a")
    assert [row["name"] for row in term.grades()] == ["Aa Z", "Bb Y", "Cc X"]
