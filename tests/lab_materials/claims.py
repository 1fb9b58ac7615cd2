"""What each lab's handout and answers claim, checked on the variables that its solution leaves.

The tests hold these on fixed seeds, and `solutions.py` at full size on secret ones.
"""

from dataclasses import dataclass
from math import inf

import numpy as np
from sklearn import metrics


@dataclass(frozen=True)
class Claim:
    figure: str
    value: float
    low: float = -inf
    high: float = inf

    @property
    def holds(self):
        return bool(self.low < self.value < self.high)


def _scores(folder, predictions, metric):
    """The test score of the solution and of each baseline."""
    if (folder / "y_test.npy").exists():
        y = np.load(folder / "y_test.npy")
    else:
        y = np.loadtxt(folder / "y_test.csv", delimiter=",", skiprows=1)[:, 0]
    files = {path.stem: np.load(path) for path in (folder / "baselines").iterdir()}
    return {name: metric(y, q) for name, q in (files | predictions).items()}


def _z(values):
    return np.mean(values) / (np.std(values, ddof=1) / np.sqrt(len(values)))


def simulator(run):
    """Parts 1 to 5 of cv-lab, which do not depend on the secret seed."""
    training, cv, risk = map(np.array, run.curves.values())
    yield Claim("1: leaf size that training error picks", run.leaf_sizes[training.argmin()], high=3)
    yield Claim("1: its risk above the best", risk[training.argmin()] - risk.min(), low=0.2)
    yield Claim("1: risk of CV's pick above the best", risk[cv.argmin()] - risk.min(), high=0.03)
    yield Claim("1: correlation of the CV and risk curves", np.corrcoef(cv, risk)[0, 1], low=0.9)

    yield Claim("2: CV minus fold models, in SEs", _z(run.two_fold - run.half_risk), -2, 2)
    yield Claim("2: CV minus full model, in SEs", _z(run.two_fold - run.full_risk), low=3)
    correlation = np.corrcoef(run.two_fold, run.full_risk)[0, 1]
    yield Claim("2: correlation of CV with the full model's risk", correlation, -0.5, 0.5)

    def bias(results, folds):
        return np.mean(results[folds]) - np.mean(results["true risk"])

    yield Claim("3: bias, sorted and unshuffled", bias(run.by_label, "unshuffled"), low=0.12)
    yield Claim("3: bias, sorted and shuffled", bias(run.by_label, "shuffled"), -0.05, 0.05)
    yield Claim("3: bias, doubled and shuffled", bias(run.doubled, "shuffled"), high=-0.25)
    yield Claim("3: bias, doubled and grouped", bias(run.doubled, "grouped"), -0.06, 0.06)

    split, fold = run.split_errors, run.fold_errors
    yield Claim("4: bias at 0.7 above 0.5, in SEs", _z(split[0.7] - split[0.5]), low=3)
    yield Claim("4: bias at 0.5 above 0.2", np.mean(split[0.5] - split[0.2]), low=0.01)
    yield Claim("4: spread at 0.1 over spread at 0.5", split[0.1].std() / split[0.5].std(), low=1.5)

    yield Claim("5: bias at K = 2 above K = 20, in SEs", _z(fold[2] - fold[20]), low=3)
    yield Claim("5: time at K = 20 over K = 5", run.seconds[20] / run.seconds[5], low=2)
    yield Claim("5: spread at K = 20 over K = 10", fold[20].std() / fold[10].std(), 0.8, 1.2)


def cv_lab(run, folder):
    from lightgbm import LGBMClassifier

    default = LGBMClassifier(n_jobs=1, verbosity=-1).fit(run.X_train, run.y_train)
    ours = {"tuned": run.predictions, "default": default.predict_proba(run.X_test)[:, 1]}
    loss = _scores(folder, ours, metrics.log_loss)
    yield Claim("test loss, class prior", loss["Class prior"], 0.68, 0.70)
    yield Claim("prior minus default", loss["Class prior"] - loss["default"], low=0.02)
    yield Claim("default minus tuned", loss["default"] - loss["tuned"], low=0.02)
    yield Claim("tuned minus true probabilities", loss["tuned"] - loss["True probabilities"], low=0)
    yield Claim("prior minus default, by CV", run.prior_cv - run.default_cv, low=0)
    yield Claim("default minus tuned, by CV", run.default_cv - run.estimate, low=0.02)
    yield Claim("guess minus result", run.estimate - loss["tuned"], -0.04, 0.04)


def practice(run, folder):
    ours = {"solution": run.predictions, "sample": np.load(folder / "files/pred_sample.npy")}
    loss = _scores(folder, ours, metrics.log_loss)
    yield Claim("prior minus sample", loss["Class prior"] - loss["sample"], low=0)
    yield Claim("logistic minus solution", loss["Logistic regression"] - loss["solution"], low=0)


def resampling(run, folder):
    yield Claim("worst split over best", run.holdouts.max() / run.holdouts.min(), low=1.7)
    yield Claim("LOO by hand minus library", run.loo_by_hand - run.loo_by_library, -1e-9, 1e-9)
    yield Claim("share of rows in a bootstrap sample", run.share_in_bag, 0.627, 0.637)
    averaged = np.array([curve for name, curve in run.curves.items() if name != "holdout"])
    yield Claim("lowest degree that an average chooses", averaged.argmin(axis=1).min() + 1, low=2)
    cv = run.curves["10-fold CV"]
    yield Claim("CV error, degree 2 over 3", cv[1] / cv[2], low=1.1)
    yield Claim("CV error, degree 5 over 3", cv[4] / cv[2], 0.9, 1.15)
    yield Claim("bootstrap SE over formula", run.se_ratio, low=1.05)
    yield Claim("the same with even noise", run.even_se_ratio, 0.8, 1.2)
    mse = _scores(folder, {"solution": run.predictions}, metrics.mean_squared_error)
    yield Claim(
        "test MSE, solution over linear", mse["solution"] / mse["Linear regression"], 0, 0.6
    )
    yield Claim("test MSE, solution over true mean", mse["solution"] / mse["True mean"], 1, 1.3)


def digits(run, folder):
    yield Claim("CV accuracy, best C minus smallest", np.ptp(run.cv_accuracy), low=0.1)
    f1 = metrics.f1_score(run.y_train, run.out_of_fold, average=None)
    yield Claim("F1 by hand minus library", np.abs(run.f1 - f1).max(), high=1e-12)
    accuracy = _scores(folder, {"solution": run.predictions}, metrics.accuracy_score)
    yield Claim("test accuracy", accuracy["solution"], low=0.95)
    yield Claim("solution minus naive Bayes", accuracy["solution"] - accuracy["Naive Bayes"], 0.05)
    yield Claim("guess minus result", run.estimate - accuracy["solution"], -0.03, 0.03)


def selection_bias(run, folder):
    yield Claim("CV error, chosen before", 1 - np.mean(run.before), 0.12, 0.25)
    yield Claim("CV error, chosen inside", 1 - np.mean(run.inside), 0.45, 0.55)
    accuracy = _scores(folder, {"solution": run.predictions}, metrics.accuracy_score)
    yield Claim("test accuracy", accuracy["solution"], 0.41, 0.59)
    yield Claim("guess minus result", run.estimate - accuracy["solution"], low=0.15)


def churn(run, folder):
    from lightgbm import LGBMClassifier

    default = LGBMClassifier(n_jobs=1, verbosity=-1).fit(run.X_train, run.y_train)
    ours = {"solution": run.predictions, "default": default.predict_proba(run.X_test)[:, 1]}
    loss = _scores(folder, ours, metrics.log_loss)
    cv = {name: losses.mean() for name, losses in run.by_scheme.items()}
    yield Claim(
        "CV loss, new customers minus random", cv["new customers"] - cv["random rows"], 0.03
    )
    yield Claim("CV loss, later months minus random", cv["later months"] - cv["random rows"], 0.03)
    one_leak = max(cv["new customers"], cv["later months"])
    yield Claim("CV loss, both minus the higher of those", cv["both"] - one_leak, low=0.02)
    yield Claim("test loss minus random folds' estimate", loss["default"] - cv["random rows"], 0.08)

    best, nested = run.search_errors.values()
    yield Claim("best of the search minus truth", best.mean(), high=0)
    yield Claim("nested minus best of the search, in SEs", _z(nested - best), low=2)
    yield Claim("nested minus truth", nested.mean(), -0.05, 0.1)

    default, cautious, logistic = run.by_model.values()
    yield Claim("folds where default loses to cautious", np.sum(default > cautious), low=9)
    close = logistic - cautious
    yield Claim("logistic minus cautious, in SDs", close.mean() / close.std(ddof=1), -1, 1)
    yield Claim("SD of differences over SD of losses", close.std() / cautious.std(), high=0.8)
    yield Claim("test loss, prior minus solution", loss["Class prior"] - loss["solution"], 0.02)
    yield Claim("guess minus result", run.estimate - loss["solution"], -0.08, 0.08)


CHALLENGES = {
    "cv-lab": cv_lab,
    "practice": practice,
    "resampling": resampling,
    "digits": digits,
    "selection-bias": selection_bias,
    "churn": churn,
}
