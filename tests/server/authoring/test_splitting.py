import gzip
import io

import numpy as np
import pandas as pd
import pytest

from scoring.metrics import METRICS
from scoring.read.labels import read_labels
from scoring.read.predictions import read_prediction
from scoring.refusal import Refusal
from server.authoring.splitting import split_table

rng = np.random.default_rng(0)
X = np.sort(rng.normal(size=200)).round(6)
TABLE = pd.DataFrame(  # sorted by every target, as tables often are
    {
        "Id": np.arange(500, 700),
        "x": X,
        "gappy": np.where(rng.random(200) < 0.2, np.nan, rng.random(200)),
        "city": rng.choice(["Köln", "Rome, IT", ""], 200),
        "customer": rng.integers(0, 30, 200),
        "month": rng.choice([f"2024-{month:02}-01" for month in range(1, 11)], 200),
        "churn": np.repeat(["no", "yes"], [160, 40]),
        "size": np.repeat([1, 2, 10], [80, 60, 60]),
        "spend": 3 * X + 10,
    }
)


def split(target="churn", table=TABLE, **options):
    return split_table(table.to_csv(index=False).encode(), target, **{"seed": 1, **options})


def frames(found):
    names = "files/train.csv", "files/test.csv", "y_test.csv"
    return [pd.read_csv(io.BytesIO(found.files[name])) for name in names]


@pytest.mark.parametrize(
    ("target", "metric"),
    [
        ("churn", "log_loss"),
        ("churn", "f1"),
        ("size", "log_loss"),
        ("size", "accuracy"),
        ("spend", "mae"),
    ],
)
def test_the_sample_and_baselines_are_valid_and_the_model_beats_the_constant(target, metric):
    found = split(target, metric=METRICS[metric])
    labels = read_labels(found.files["y_test.csv"], "y_test.csv", found.metric)
    read_prediction(found.files["files/pred_sample.csv"], "", labels.task)
    errors = []
    for name, data in found.files.items():
        if name.startswith("baselines/"):
            values = read_prediction(data, name, labels.task).values
            truth = np.eye(3)[labels.y.astype(int)] if values.ndim == 2 else labels.y
            errors.append(np.abs(values - truth).mean())
    constant, model = errors
    assert model < constant / 2


def test_the_metric_follows_from_the_target():
    found = [split(target).metric.name for target in ("churn", "SIZE", "spend")]
    assert found == ["log_loss", "log_loss", "rmse"]


def test_the_split_is_stratified_and_each_row_keeps_its_label():
    found = split()
    train, test, hidden = frames(found)
    assert (found.train_rows, found.test_rows) == (len(train), len(test)) == (140, 60)
    assert (hidden.churn == "yes").sum() == 12
    assert list(train) == [*test, "churn"]
    both = pd.concat([train, test.merge(hidden, on="id")]).sort_values("x")
    assert both.churn.tolist() == TABLE.churn.tolist()


def test_neither_ids_nor_row_order_give_labels_away():
    found = split("spend")
    _, test, hidden = frames(found)
    assert list(test)[:2] == ["id", "x"] and "Replaced 'id'" in found.notes[0]
    assert abs(hidden.id.corr(hidden.spend)) < 0.3


def test_the_seed_decides_the_split():
    assert split().files == split().files != split(seed=2).files


def test_groups_stay_on_one_side_and_become_clusters():
    train, test, hidden = frames(split(group_by="customer"))
    assert not set(train.customer) & set(test.customer)
    assert len(train) + len(test) == 200 and 50 <= len(test) <= 70
    assert hidden.cluster.factorize()[0].tolist() == test.customer.factorize()[0].tolist()


def test_test_rows_are_later():
    train, test, _ = frames(split(time="month"))
    assert train.month.max() < test.month.min() and len(train) + len(test) == 200


def test_groups_and_time_together_leave_rows_out_and_say_so():
    found = split(group_by="customer", time="month")
    train, test, _ = frames(found)
    assert train.month.max() < test.month.min() and not set(train.customer) & set(test.customer)
    assert f"Left out {200 - len(train) - len(test)} rows" in found.notes[1]


def test_decimal_commas_become_points():
    data = TABLE.to_csv(index=False, sep=";", decimal=",").encode()
    assert split_table(data, "spend", seed=1).files == split("spend").files


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "chrun"}, "no column 'chrun'.*'churn'"),
        ({"target": "gappy"}, "Column 'gappy'.*gap"),
        ({"target": "spend", "metric": METRICS["f1"]}, "continuous"),
        ({"group_by": "churn"}, "is the target"),
        ({"time": "x"}, "one side only"),
        ({"test_fraction": 30}, "between 0 and 1"),
        ({"table": TABLE[["Id", "churn"]]}, "there are none"),
        ({"table": TABLE[:161]}, "'yes' on one side"),
    ],
)
def test_a_table_that_cannot_be_split_is_refused(options, cause):
    with pytest.raises(Refusal, match=cause):
        split(**options)


def test_a_target_with_thousands_separators_is_told_so():
    rows = "".join(f'{n % 5},"{1000 + 137.25 * n:,.2f}"\n' for n in range(30))
    with pytest.raises(Refusal, match=r"'price'.*'1,000\.00'.*separators"):
        split_table(f"rooms,price\n{rows}".encode(), "price", seed=0)


def test_a_target_of_lists_is_not_split_as_classes():
    rows = "".join(f"{n % 7},{('0', '1', '0 1')[n % 3]}\n" for n in range(30))
    with pytest.raises(Refusal, match="label-sets"):
        split_table(f"size,tags\n{rows}".encode(), "tags", seed=0)


def test_a_parquet_or_packed_table_splits_as_its_csv_does():
    frame = pd.DataFrame({"size": np.arange(30) % 7, "kind": ["cat", "dog"] * 15})
    plain = frame.to_csv(index=False).encode()
    files = split_table(plain, "kind", seed=0).files
    assert split_table(frame.to_parquet(index=False), "kind", seed=0).files == files
    assert split_table(gzip.compress(plain), "kind", seed=0).files == files
