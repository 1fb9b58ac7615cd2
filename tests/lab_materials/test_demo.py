import numpy as np
import pytest
from sklearn.metrics import log_loss

import lab_materials
from lab_materials import demo


@pytest.mark.parametrize("name", ["cv-lab", "practice"])
def test_the_groups_range_from_poor_to_good_and_guess_their_results(name, tmp_path):
    lab_materials.write(name, tmp_path, seed=0)
    y = np.load(tmp_path / "y_test.npy")
    (tmp_path / "y_test.npy").unlink()  # the groups must do without it

    groups = list(demo.groups(tmp_path))
    losses = np.array([log_loss(y, group.predictions) for group in groups])
    assert len({group.codename for group in groups}) == len(set(losses)) >= 20
    assert losses.min() < 0.61 and losses.max() > 0.68
    assert np.diff(np.sort(losses)).min() < 0.001
    assert np.median(np.abs(losses - [group.estimate for group in groups])) < 0.03
