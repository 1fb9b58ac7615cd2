"""The Ladder (Blum and Hardt, 2015): a new score shows only when it is clearly better."""

import numpy as np

from scoring.metrics import Floats
from scoring.parts import Part
from scoring.weights import LeftOut

STANDARD_ERRORS = 2  # The paper's 1 still lets a climber overfit the public rows.
BUNDLES = 100  # A metric that is not a mean is computed afresh for each bundle that is left out.


def released(part: Part, new: Floats, best: Floats) -> bool:
    """Whether `new` beats the best released upload by more than chance. Both are full length."""
    if part.unit_count < 2:
        return False  # One row or cluster says nothing about chance.
    gain = part.score(new) - part.score(best)
    if not part.metric.higher_is_better:
        gain = -gain
    if part.metric.takes == "classes":
        # Such scores move in whole rows: 4 lucky changes out of 4 are 2 standard errors, yet come
        # 1 time in 16. So one row's worth is set aside, as in McNemar's test.
        gain -= 1 / part.rows
    return gain > 0 and gain > STANDARD_ERRORS * standard_error(part, new, best)


def standard_error(part: Part, one: Floats, other: Floats) -> float:
    """Of the difference between two scores, by leaving out each row or cluster in turn.

    For a mean loss without clusters, this is exactly the standard error of the paired t-test.
    """
    units = part.units if part.metric.from_means else part.bundles(BUNDLES, seed=0)
    pair = np.array([part.select(one), part.select(other)])
    scores = part.metric.under(LeftOut(units), part.y, pair)
    differences = scores[0] - scores[1]
    differences -= differences.mean()
    scale = float(np.abs(differences).max()) or 1.0  # Unscaled squares could overflow.
    return scale * float(np.sqrt((len(differences) - 1) * np.square(differences / scale).mean()))
