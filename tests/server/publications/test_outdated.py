"""Staff and the group concerned are told when the board differs from today's state."""

import pytest

from server.groups import changes
from server.publications.outdated import Cause
from server.uploads import corrections
from tests.harness import guess, labels, npy
from tests.server.databases import sqlite_only
from tests.server.term import DAY, iso

Y = labels()
NAMES = ("otter", "heron", "lynx")


@pytest.fixture
def sent(term):
    """Otter has one upload, heron has two, and lynx is only there to be left alone."""
    term.add(files={"baselines/coin.npy": npy(guess(Y, 0))})
    receipts = {name: term.upload(name, guess(Y, 1, seed)) for seed, name in enumerate(NAMES)}
    receipts["second"] = term.upload("heron", guess(Y, 2), receipts["heron"].key)
    return receipts


def told(term, sent):
    """What staff are told, and which groups are told the same."""
    flags = [flag for flag in term.overview().flags if "differs" in flag.message]
    by_key = {name: term.own(sent[name].key).board_differs for name in NAMES if name in sent}
    groups = [name for name, text in by_key.items() if text]
    assert all(any(by_key[name] in flag.message for flag in flags) for name in groups)
    causes = {cause: f.codenames for f in flags for cause in Cause if cause.sentence in f.message}
    return causes, groups


def remove_otter(term, sent):
    term.do(changes.remove, ["otter"])
    del sent["otter"]


CASES = {
    "exclude the only upload": (
        lambda term, sent: term.do(corrections.exclude, sent["otter"].id),
        ({Cause.NOT_COUNTED: ["otter"]}, ["otter"]),
    ),
    "exclude the later upload": (
        lambda term, sent: term.do(corrections.exclude, sent["second"].id),
        ({Cause.REPLACED: ["heron"]}, ["heron"]),
    ),
    "exclude an upload that did not count": (
        lambda term, sent: term.do(corrections.exclude, sent["heron"].id),
        ({}, []),
    ),
    "hide": (
        lambda term, _: term.do(changes.hide, ["otter"], hidden=True),
        ({Cause.NOT_COUNTED: ["otter"]}, ["otter"]),
    ),
    "rename": (
        lambda term, _: term.do(changes.rename, "otter", "mink"),
        ({Cause.RENAMED: ["mink"]}, ["otter"]),
    ),
    "merge": (
        lambda term, _: term.do(corrections.merge, ["otter"], "heron"),
        ({Cause.MERGED: ["heron"]}, ["otter", "heron"]),
    ),
    "remove": (remove_otter, ({Cause.REMOVED: ["otter"]}, [])),
    "rescore": (
        lambda term, _: term.edit({"y_test.npy": npy(1 - Y)}, rescore=True),
        ({Cause.RESCORED: list(NAMES), Cause.BASELINES: []}, list(NAMES)),
    ),
    "add a baseline": (
        lambda term, _: term.edit({"baselines/good.npy": npy(guess(Y, 3))}),
        ({Cause.BASELINES: []}, []),
    ),
    "upload again": (
        lambda term, sent: term.upload("otter", guess(Y, 3), sent["otter"].key),
        ({}, []),
    ),
    "retitle": (lambda term, _: term.edit(title="Another"), ({}, [])),
}


@sqlite_only
@pytest.mark.parametrize("final", [True, False])
@pytest.mark.parametrize("case", CASES)
def test_a_change_is_told_until_the_board_is_published_again(term, sent, case, final):
    change, expected = CASES[case]
    term.publish(final=final)
    assert told(term, sent) == ({}, [])
    change(term, sent)
    assert told(term, sent) == expected
    term.publish(final=final)
    assert told(term, sent) == ({}, [])


def test_an_extension_past_the_final_is_told_while_it_runs_and_when_it_has_ended(term, sent):
    term.publish()
    term.do(corrections.extend, ["otter"], iso(term.now + DAY))
    assert told(term, sent) == ({Cause.EXTENDED: ["otter"]}, ["otter"])
    term.publish()
    later = term.upload("otter", guess(Y, 3), sent["otter"].key)
    assert told(term, sent) == ({}, [])
    term.wait(DAY)
    assert told(term, sent) == ({Cause.MISSING: ["otter"]}, ["otter"])
    term.publish()
    assert term.report(sent["otter"].key).upload == later.id
