import numpy as np
import pytest

from scoring.refusal import Refusal
from server.authoring import starters
from server.authoring.examples import EXAMPLES
from server.challenges import folders


def table(target):
    sizes = np.random.default_rng(0).normal(size=120)
    return "\n".join(["size,y", *(f"{size},{target(size)}" for size in sizes)]).encode()


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_examples_folder_is_read_back_with_a_metric_on_text(tmp_path, example):
    folder, _ = starters.from_example("Week 3", example)
    folders.write(folder, tmp_path)
    read = folders.read(tmp_path)
    assert (read.rules, read.files) == (folder.rules, folder.files)
    assert read.metric().takes == "text"
    assert read.metric().higher_is_better == (example != "edit-distance")


def test_a_blank_says_what_scikit_learn_leaves_open():
    folder, notes = starters.blank("lab", "sklearn:mean_pinball_loss")
    assert (folder.metric().takes, notes) == ("values", [])
    [note] = starters.blank("lab", "sklearn:fbeta_score")[1]
    assert "`metric_args`" in note and "`beta`" in note


@pytest.mark.parametrize(
    ("metric", "target", "baseline"),
    [
        ("sklearn:mean_pinball_loss", lambda size: 3 * size, "Ridge regression"),
        ("sklearn:average_precision_score", lambda size: size > 0, "Logistic regression"),
        ("sklearn:cohen_kappa_score", lambda size: round(size.clip(-1, 1)), "Logistic regression"),
    ],
)
def test_a_table_is_split_for_a_function_of_scikit_learn(metric, target, baseline):
    folder, _ = starters.from_table("lab", table(target), "y", metric, None, None, 0.3)
    task = folder.check().task
    assert task.metric.name == metric and baseline in folder.baselines(task)


def test_a_wrong_start_is_refused_with_the_way_on():
    with pytest.raises(Refusal, match="map-at-k"):
        starters.from_example("lab", "map")
    with pytest.raises(Refusal, match="Did you mean sklearn:mean_pinball_loss"):
        starters.blank("lab", "sklearn:pinball_loss")
    with pytest.raises(Refusal, match="built in or sklearn:NAME"):
        starters.from_table("lab", table(abs), "y", "score.py", None, None, 0.3)
