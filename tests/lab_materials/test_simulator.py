import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from lab_materials.cv_lab import simulator
from lab_materials.cv_lab.simulator import bayes_risk, probability, simulate, true_risk


def predicting(function):
    return SimpleNamespace(predict_proba=lambda X: np.column_stack([1 - function(X), function(X)]))


def test_a_seed_names_a_data_set():
    (X, y), (X_again, y_again) = simulate(500, 1), simulate(500, 1)
    assert X.shape == (500, 10)
    assert set(y) == {0, 1}
    assert np.array_equal(X, X_again) and np.array_equal(y, y_again)
    assert not np.array_equal(X, simulate(500, 2)[0])


def test_the_log_odds_have_a_standard_deviation_of_2():
    p = probability(simulate(50_000, 0)[0])
    assert np.log(p / (1 - p)).std() == pytest.approx(2, abs=0.05)


def test_true_risk_is_the_log_loss_on_many_new_rows():
    model = LogisticRegression().fit(*simulate(500, 0))
    X, y = simulate(400_000, 1)
    assert true_risk(model) == pytest.approx(log_loss(y, model.predict_proba(X)), abs=0.004)
    assert bayes_risk() == pytest.approx(log_loss(y, probability(X)), abs=0.004)
    assert true_risk(predicting(probability)) == bayes_risk()


def test_a_certain_model_has_a_large_but_finite_risk():
    assert 10 < true_risk(predicting(lambda X: np.ones(len(X), np.float32))) < 20


def test_no_small_seed_gives_a_reference_row():
    reference, _ = simulator._reference_rows()
    drawn = np.concatenate([simulate(20_000, seed)[0] for seed in range(5)])
    assert len(reference) == 20_000
    assert not np.isin(reference, drawn).any()


def test_it_stands_alone_on_numpy(tmp_path):
    shutil.copy(simulator.__file__, tmp_path)
    code = "import sys; sys.modules.update(sklearn=None, lab_materials=None); import simulator"
    subprocess.run(
        [sys.executable, "-c", f"{code}; simulator.bayes_risk()"], cwd=tmp_path, check=True
    )
