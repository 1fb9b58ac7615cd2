import numpy as np
import pytest

from tests.harness import guess, labels

Y = np.random.default_rng(0).normal(size=200)
ERRORS = np.random.default_rng(1).normal(size=200)


def flagged(term, **files):
    for codename, values in files.items():
        term.upload(codename, values)
    return [flag.codenames for flag in term.overview().flags]


@pytest.mark.parametrize("feedback", ["sealed", "live", "ladder"])
def test_perfect_groups_are_tied_everywhere_and_are_not_copies(term, feedback):
    term.add(Y, metric="mse", feedback=feedback, enrolment="open")
    assert flagged(term, otter=Y + 3e-14, heron=Y + 1e-14, stoat=Y.astype(np.float32), mole=Y) == []
    assert {entry.rank for entry in term.board().entries} <= {1}
    assert [row["rank"] for row in term.grades()] == [1] * 4
    assert [(e.rank, e.score) for e in term.publish(final=True).entries] == [(1, 0)] * 4


@pytest.mark.parametrize("metric", ["accuracy", "log_loss", "roc_auc"])
def test_perfect_classifiers_are_not_copies(term, metric):
    y = 1.0 * (Y > 0)
    term.add(y, metric=metric)
    assert flagged(term, otter=y, heron=y) == []


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e12, 1), (0, 1e-60), (0, 1e60)])
def test_only_real_copies_are_flagged_at_any_scale(term, offset, scale):
    y = offset + scale * np.abs(Y)
    term.add(y, metric="mae")
    model = y + scale * np.abs(ERRORS)
    text = "\n".join(map(repr, model.tolist())).encode()
    other = y + scale * np.abs(ERRORS[::-1])
    assert flagged(term, otter=model, heron=other, stoat=text) == [["otter", "stoat"]]


def test_a_copy_in_single_precision_is_flagged(term):
    term.add(Y, metric="mse")
    model = Y + ERRORS
    assert flagged(term, otter=model, heron=model.astype(np.float32)) == [["otter", "heron"]]


def test_copies_in_another_format_and_bursts_of_codenames_are_flagged(term):
    term.add()
    term.upload("source", guess(labels()))
    term.upload("copy", "\n".join(map(repr, guess(labels()).tolist())).encode())
    [flag] = term.overview().flags
    assert flag.codenames == ["source", "copy"]
    assert "identical" in flag.message
    for number in range(8):
        term.upload(f"bot{number}", guess(labels(), seed=number + 1))
    assert "bot7" in term.overview().flags[1].codenames
