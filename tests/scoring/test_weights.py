import numpy as np
import pytest

from scoring.weights import Equal, LeftOut, Table

UNITS = np.array([0, 1, 1, 2])


@pytest.mark.parametrize(
    ("weights", "spelled_out"),
    [
        (Equal(4), [[1, 1, 1, 1]]),
        (Table(np.array([[2.0, 0, 1], [0, 3, 0]]), UNITS), [[2, 0, 0, 1], [0, 3, 3, 0]]),
        (LeftOut(UNITS), [[0, 1, 1, 1], [1, 0, 0, 1], [1, 1, 1, 0]]),
    ],
)
def test_the_means_and_the_table_describe_the_same_weights(weights, spelled_out):
    x = np.array([[1.0, 2, 4, 8], [0, 1, 0, 1]])
    means = [[np.average(line, weights=w) for w in spelled_out] for line in x]
    table, units = weights.spelled_out()
    assert table[:, units].tolist() == spelled_out
    assert weights.mean(x) == pytest.approx(np.array(means))
