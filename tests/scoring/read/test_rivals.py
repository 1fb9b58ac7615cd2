"""Tables in which a name and the other columns disagree get the right values, or a refusal."""

import random
from dataclasses import replace

import numpy as np
import pytest

from scoring.metrics import METRICS
from scoring.read.labels import read_labels
from scoring.refusal import Refusal
from tests.scoring.read.tasks import as_bytes, csv, notes, refusal, task_of, values

ROWS = 30
RNG = np.random.default_rng(0)
IDS = tuple(str(n) for n in range(892, 892 + ROWS))
P = RNG.uniform(0.05, 0.95, ROWS).round(3)
AGE = RNG.normal(40, 9, ROWS).round(1)
HARD = (P > 0.5).astype(int)
SURVIVED = task_of("log_loss", "01", ids=IDS, id_names=("id",), targets=("Survived",), rows=ROWS)
PRICE = task_of("rmse", ids=IDS, id_names=("id",), targets=("price",), rows=ROWS)
FILES = tuple(f"img_{n:03}.jpg" for n in range(ROWS))
IMAGES = task_of("rmse", ids=FILES, id_names=("file",), targets=("label",), rows=ROWS)
PARTS = [(f"s{n // 10}", str(100 + n % 10)) for n in range(ROWS)]
SALES = replace(PRICE, ids=tuple("\x1f".join(part) for part in PARTS), id_names=("Store", "Dept"))
STORES, DEPTS = map(np.array, zip(*PARTS, strict=True))

# Each has a task, and a table in the test set's order whose right values are P.
TRAPS = {
    "a pair from 0, for 1 and 2": (
        replace(SURVIVED, classes=("1", "2")),
        {"id": IDS, "prob_0": 1 - P, "prob_1": P, "age": AGE},
    ),
    "a pair from 1, for 0 and 1": (SURVIVED, {"id": IDS, "prob_1": 1 - P, "prob_2": P, "Age": AGE}),
    "classes under the name": (SURVIVED, {"id": IDS, "Age": AGE, "Survived": HARD, "score": P}),
    "classes as pred": (SURVIVED, {"id": IDS, "Age": AGE, "pred": HARD, "y_score": P}),
    "the sample's zeros": (PRICE, {"id": IDS, "price": 0 * P, "rf": P}),
    "our own sample's": (PRICE, {"id": IDS, "prediction": 0 * P + 5, "mine": P}),
    "a bound": (PRICE, {"id": IDS, "fit": P, "pred_lo": P - 1}),
    "logs": (PRICE, {"id": IDS, "pred_log": np.log(P), "SalePrice": P}),
    "cut ids": (IMAGES, {"label": P, "image": [name[:-4] for name in FILES]}),
    "prefixed ids": (IMAGES, {"w": AGE, "image": [f"test/{name}" for name in FILES], "pred": P}),
    "joined ids": (SALES, {"price": P, "key": ["_".join(part) for part in PARTS]}),
    "renamed ids": (SALES, {"s": STORES, "d": DEPTS, "price": P}),
}


def rearranged(table, rng):
    rows = rng.sample(range(ROWS), ROWS)
    names = rng.sample(list(table), len(table))
    return {name: [np.asarray(table[name])[row].item() for row in rows] for name in names}


@pytest.mark.parametrize("trap", TRAPS)
def test_it_is_never_read_as_other_numbers(trap):
    task, table = TRAPS[trap]
    rng = random.Random(trap)
    for _ in range(15):
        try:
            found = values(rearranged(table, rng), task)
        except Refusal:
            continue
        assert found == pytest.approx(P)


def test_renamed_parts_of_the_ids_are_joined_by_their_values():
    assert values(rearranged(TRAPS["renamed ids"][1], random.Random(0)), SALES) == pytest.approx(P)


@pytest.mark.parametrize("trap", ["cut ids", "prefixed ids", "joined ids"])
def test_ids_in_another_form_do_no_harm_in_the_right_order(trap):
    task, table = TRAPS[trap]
    assert values(table, task) == pytest.approx(P)


@pytest.mark.parametrize("trap", ["classes as pred", "the sample's zeros", "a bound", "logs"])
def test_the_way_that_a_refusal_offers_works(trap):
    task, table = TRAPS[trap]
    assert "name it `prediction`" in refusal(table, task)
    assert values({"id": IDS, "prediction": P}, task) == pytest.approx(P)


def test_default_names_are_not_taken_for_classes_in_another_order():
    classes = sorted(f"Class_{n}" for n in range(1, 13))
    shares = RNG.dirichlet(np.ones(12), ROWS)
    task = task_of("log_loss", classes, rows=ROWS)
    assert "another order" in refusal({f"V{n + 1}": shares[:, n] for n in range(12)}, task)
    named = {f"prob_{name}": shares[:, n] for n, name in enumerate(classes)}
    assert np.allclose(values(named, task), shares)


def test_before_the_labels_a_file_keeps_its_ids_in_any_order():
    task = replace(PRICE, ids=None, id_names=(), targets=(), awaits_labels=True)
    table = rearranged({"id": range(ROWS), "price": P}, random.Random(1))
    assert "matched to them by the ids in 'id'" in notes(table, task)


def test_a_lone_cluster_column_is_the_labels():
    labels = read_labels(as_bytes(csv({"id": IDS, "cluster": HARD})), "y.csv", METRICS["accuracy"])
    assert (labels.y.tolist(), labels.task.ids, labels.clusters) == (HARD.tolist(), IDS, None)
