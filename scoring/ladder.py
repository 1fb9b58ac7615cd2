"""The Ladder (Blum and Hardt, 2015): a new score shows only when it is clearly better."""

import math

import numpy as np

from scoring import intervals, rounding, wild
from scoring.metrics import Floats, Values
from scoring.parts import Part
from scoring.weights import LeftOut, unit_sums

STANDARD_ERRORS = 2  # The paper's 1 still lets a climber overfit the public rows.
# A custom metric's error comes from few resamples, and its score may move in whole rows.
CUSTOM_STANDARD_ERRORS = 2.3
BUNDLES = 100  # A metric that is not a mean is computed afresh for each bundle that is left out.


def evidence(part: Part, values: Values, score: float) -> Floats:
    """What `released` compares for a custom metric: the score, and then those on resamples.

    It is worked out once for each upload, so that deciding never waits for the metric.
    """
    draws = intervals.resamples(part, intervals.FEW_DRAWS)
    return np.array([score, *part.resample(draws, part.scored(values))])


def released(part: Part, new: Floats, best: Floats) -> bool:
    """Whether `new` beats the best released upload by more than chance.

    Both are predictions of full length or, for a custom metric, their `evidence`.
    """
    if part.unit_count < 2:
        return False  # One row or cluster says nothing about chance.
    sign = 1 if part.metric.higher_is_better else -1
    if part.metric.is_custom:
        return _is_clearly_higher(sign * new, sign * best)
    gain = sign * (part.score(new) - part.score(best))
    if part.metric.takes == "classes":
        # Such scores move in whole rows: 4 lucky changes out of 4 are 2 standard errors, yet come
        # 1 time in 16. So one row's worth is set aside, as in McNemar's test.
        weights = part.row_weights
        gain -= 1 / part.rows if weights is None else float(weights @ weights / weights.sum() ** 2)
    if gain <= 0:
        return False
    pair = np.array([part.scored(new), part.scored(best)])
    if part.metric.takes == "values" and rounding.alike(pair[0], pair[1], part.tolerance):
        return False
    if part.has_losses:
        return _loses_clearly_less(part, part.losses(pair))
    error = standard_error(part, new, best)
    if part.metric.losses is None:
        return gain > STANDARD_ERRORS * error
    own_error = _jackknife(part.under(LeftOut(part.units), pair[:1])[0])
    return gain > STANDARD_ERRORS * error or _is_a_repair(gain, part.score(new), own_error)


def _is_clearly_higher(new: Floats, best: Floats) -> bool:
    gain = float(new[0] - best[0])
    paired = intervals.deviations(new[1:] - best[1:])
    own = intervals.deviations(new[1:])
    if own is None or gain <= rounding.SINGLE * abs(new[0]):
        return False
    if paired is not None and gain > CUSTOM_STANDARD_ERRORS * math.hypot(*paired):
        return True
    return _is_a_repair(gain, float(new[0]), math.hypot(*own))


def _is_a_repair(gain: float, score: float, error: float) -> bool:
    """Whether an upload may be the best one's model with a wild value repaired.

    It must be free of wild values itself, or a group could shrink a planted one for release after
    release. `error` is the standard error of its own score.
    """
    margin = STANDARD_ERRORS * error
    is_steady = margin <= abs(score)
    # Two uploads this steady would pass the t-test with this gain, however they were correlated.
    return is_steady and gain > 2 * margin


def _loses_clearly_less(part: Part, losses: Floats) -> bool:
    """`losses` has each row's loss for the new upload, and then for the best one."""
    new, best = unit_sums(losses, part.units)
    gains = best - new
    gain = float(gains.sum())
    rounding_error = rounding.SINGLE * float(new.sum())
    if gain <= rounding_error:
        return False
    if gain > STANDARD_ERRORS * _error_of_sum(part, gains):
        return True
    if wild.capped_bound(gains[None], np.array([STANDARD_ERRORS]))[0] > rounding_error:
        return True
    return _is_a_repair(gain, float(new.sum()), _error_of_sum(part, new))


def _error_of_sum(part: Part, by_unit: Floats) -> float:
    means_left_out = (by_unit.sum() - by_unit) / (part.rows - np.bincount(part.units))
    return part.rows * _jackknife(means_left_out)


def standard_error(part: Part, one: Floats, other: Floats) -> float:
    """Of the difference between two scores, by leaving out each row or cluster in turn.

    For a mean loss without clusters, this is exactly the standard error of the paired t-test.
    """
    units = part.units if part.metric.from_means else part.bundles(BUNDLES, seed=0)
    pair = np.array([part.scored(one), part.scored(other)])
    scores = part.under(LeftOut(units), pair)
    return _jackknife(scores[0] - scores[1])


def _jackknife(left_out: Floats) -> float:
    """The standard error of an estimate, from its value with each unit left out."""
    centred = left_out - left_out.mean()
    scale = float(np.abs(centred).max()) or 1.0  # Unscaled squares could overflow.
    return scale * float(np.sqrt((len(centred) - 1) * np.square(centred / scale).mean()))
