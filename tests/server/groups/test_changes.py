from server.groups import changes
from server.uploads import corrections
from tests.harness import guess, labels, npy
from tests.server.term import ranks, refused

Y = labels()


def previewed(term):
    return [codename for _, codename in ranks(term.preview())]


def test_renaming_merging_hiding_and_removing(term):
    term.add()
    keys = {name: term.upload(name, guess(Y, i / 2)).key for i, name in enumerate("abcde")}
    assert refused(term.do, changes.rename, "a", "B").code == "codename_taken"
    term.do(changes.rename, "A", "ant")
    term.do(corrections.merge, ["ant", "e"], "ant")
    assert previewed(term) == ["ant", "d", "c", "b"]
    assert len(term.own(keys["e"]).submissions) == 2
    term.do(changes.hide, ["b", "c"], hidden=True)
    term.do(changes.remove, ["d"])
    assert previewed(term) == ["ant"]
    term.do(changes.hide, ["b"], hidden=False)
    assert previewed(term) == ["ant", "b"]
    assert term.overview().stored_bytes == 4 * len(npy(guess(Y)))
    verbs = [line.action.split()[0] for line in term.audit_log() if line.challenge == "lab"]
    assert verbs == ["Showed", "Removed", "Hid", "Merged", "Renamed", "Created"]


def test_a_bulk_action_with_one_unknown_group_does_nothing(term):
    term.add()
    term.upload("otter", guess(Y))
    assert refused(term.do, changes.remove, ["otter", "x"]).code == "not_found"
    assert previewed(term) == ["otter"]
