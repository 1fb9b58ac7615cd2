"""A changed table gives the clean table's values or a refusal, and advice leads back to them."""

import random
import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from scoring.refusal import Refusal
from scoring.task import Task
from tests.scoring.read.tasks import csv, read, task_of

ROWS = 24
ID_NAMES = ["key", "key", "Key", "id", "row_id", "who"]
VALUE_NAMES = ["goal", "goal", "Goal", "pred", "prediction", "goal_pred", "y_pred", "mine"]
AFFIXES = ["{}", "p_{}", "prob{}", "P(y={})", ".pred_{}", "goal_{}", "{}_share", "zz.{}.q"]
FEATURES = ["x0", "x1", "x2", "age", "class", "y", "score", "goal_per_day", "store_id", "rank"]


@dataclass
class Case:
    task: Task
    columns: dict  # The clean table's columns, apart from the ids.
    truth: np.ndarray


def draw_case(rng):
    numbers = np.random.default_rng(rng.randrange(2**32))
    metric = rng.choice(["rmse", "accuracy", "log_loss", "roc_auc", "mae"])
    classes = rng.choice([("0", "1"), ("1", "2"), ("no", "yes"), ("ash", "elm", "oak"), "012"])
    ids = rng.choice([None, [f"g{n}" for n in range(99)], range(100, 999), range(1, ROWS + 1)])
    task = task_of(metric, classes[:2] if metric == "roc_auc" else classes, ROWS, targets=("goal",))
    if ids:
        task = replace(task, ids=tuple(map(str, rng.sample(ids, ROWS))), id_names=("key",))
    if metric == "rmse":
        truth = numbers.uniform(0, 900, ROWS).round(rng.choice([0, 2]))
        return Case(replace(task, classes=()), {"goal": [f"{v:g}" for v in truth]}, truth)
    if metric == "mae":
        truth = numbers.uniform(0, 9, (ROWS, 2))
        task = replace(task, classes=(), targets=("warmth", "damp"))
        return Case(task, dict(zip(task.targets, truth.T.tolist(), strict=True)), truth)
    if metric == "accuracy":
        truth = numbers.permutation(ROWS) % len(classes)
        return Case(task, {"goal": [classes[at] for at in truth]}, truth)
    truth = numbers.dirichlet(np.ones(len(task.classes)), ROWS)
    columns = dict(zip(task.classes, truth.T.tolist(), strict=True))
    return Case(task, columns, truth if task.columns > 1 else truth[:, 1])


def draw_feature(rng):
    return rng.choice(
        [
            [rng.random() for _ in range(ROWS)],
            [rng.randrange(2) for _ in range(ROWS)],
            [rng.choice(["north", "south"]) for _ in range(ROWS)],
            rng.sample(range(1, ROWS + 1), ROWS),
            rng.sample(range(1000), ROWS),
        ]
    )


def changed(case, rng):
    """(name, cells) for each column, renamed, with others added, and in any order."""
    if "goal" in case.columns:
        columns = [(rng.choice(VALUE_NAMES), case.columns["goal"])]
    else:
        affix = rng.choice(AFFIXES)
        columns = [(affix.format(name), cells) for name, cells in case.columns.items()]
        if len(case.task.classes) == 2 and rng.random() < 0.5:
            columns = [rng.choice(columns)]
    if columns[0][0] == "0" and len(columns) == 1:
        columns = [("p0", columns[0][1])]  # Alone, 0 is what pandas calls any column.
    extras = [(name, draw_feature(rng)) for name in rng.sample(FEATURES, rng.choice([0, 1, 2, 7]))]
    order = list(range(ROWS))
    if case.task.ids and rng.random() < 0.8:
        columns.append((rng.choice(ID_NAMES), case.task.ids))
        rng.shuffle(order)
    else:
        # A feature that has just the test set's ids could not be told from them.
        extras = [(name, cells) for name, cells in extras if not is_ids(map(str, cells), case)]
    columns += extras
    rng.shuffle(columns)
    if rng.random() < 0.3:
        columns.insert(0, ("", range(ROWS)))
    return [(name, [cells[row] for row in order]) for name, cells in columns]


def test_a_changed_table_gives_the_clean_values_or_a_refusal():
    rng = random.Random(0)
    outcomes = Counter()
    for _ in range(1200):
        case = draw_case(rng)
        text = csv(changed(case, rng), rng.choice(",;\t"))
        try:
            found = read(text, case.task).values
        except Refusal:
            outcomes["refused"] += 1
        else:
            outcomes["read"] += 1
            assert np.allclose(found, case.truth), text
    assert outcomes["read"] > 1.5 * outcomes["refused"] > 0


def is_prediction(cells, case):
    return own_name(cells, case) is not None


def is_ids(cells, case):
    return set(cells) == set(case.task.ids or ())


def own_name(cells, case):
    found = rounded(cells)
    return next((name for name, clean in case.columns.items() if rounded(clean) == found), None)


def rounded(cells):
    return Counter(round(cell, 8) if isinstance(cell, float) else cell for cell in cells)


def as_asked(columns, case, name):
    """Of two classes, a student who is asked for the last one's probability sends just that."""
    mine = [cells for _, cells in columns if is_prediction(cells, case)]
    others = [(n, cells) for n, cells in columns if not is_prediction(cells, case)]
    if own_name(mine[0], case) in case.task.classes[:1]:
        return [*others, (name, [1 - p for p in mine[0]])]
    return [*others, (name, mine[0])]


def name_it_prediction(columns, case, match):
    return as_asked(columns, case, "prediction")


def name_them_as_told(columns, case, match):
    if len(case.task.classes) == 2 and sum(is_prediction(c, case) for _, c in columns) == 1:
        return as_asked(columns, case, "prediction")  # Only the other advice applies to them.
    return [(own_name(c, case) if is_prediction(c, case) else name, c) for name, c in columns]


def name_its_class(columns, case, match):
    return [
        (f"prob_{own_name(cells, case)}" if name == match[1] else name, cells)
        for name, cells in columns
    ]


def keep_only(columns, case, match):
    kept = [(n, c) for n, c in columns if is_prediction(c, case) or is_ids(c, case)]
    is_lone = case.task.columns == 1 and "probability of" in match.string
    return as_asked(kept, case, "p") if is_lone else kept


def copy_the_ids(columns, case, match):
    """The test file calls them `key`."""
    if not any(is_ids(cells, case) for _, cells in columns):
        return [*columns, ("key", case.task.ids)]
    return [("key" if is_ids(cells, case) else name, cells) for name, cells in columns]


def name_it_id(columns, case, match):
    return [("id" if is_ids(cells, case) else name, cells) for name, cells in columns]


def leave_it_out(columns, case, match):
    """The rows also go back into the test file's order."""
    ids = [cells for _, cells in columns if is_ids(cells, case)]
    order = [ids[0].index(id_) for id_ in case.task.ids] if ids else range(ROWS)
    return [(n, [cells[row] for row in order]) for n, cells in columns if n != (match[1] or "")]


ADVICE = {
    r"Name the column (of predictions|with the probability)": name_it_prediction,
    r"named after|after its target|after it\.|Name their columns": name_them_as_told,
    r"the column's name, '(.*?)', could mean": name_its_class,
    r"[Kk]eep only|and remove the others|Send only": keep_only,
    r"Copy the id column": copy_the_ids,
    r"'who' is out of order.*Name it id|Name the right one id": name_it_id,
    r"[Tt]he (?:column '(.*?)'|first column|index column) is out of order": leave_it_out,
}


def follow(columns, case, followed, steps_left=9):
    """Takes each way that a refusal offers, until the file is read."""
    try:
        found = read(csv(columns), case.task).values
    except Refusal as refusal:
        message = refusal.message
    else:
        assert np.allclose(found, case.truth), csv(columns)
        return
    ways = [(way, match) for words, way in ADVICE.items() if (match := re.search(words, message))]
    assert ways and steps_left, (message, csv(columns))
    for way, match in ways:
        followed[way] += 1
        follow(way(columns, case, match), case, followed, steps_left - 1)


def test_each_way_that_a_refusal_offers_leads_to_the_right_values():
    rng = random.Random(1)
    followed = Counter()
    for _ in range(600):
        case = draw_case(rng)
        follow(changed(case, rng), case, followed)
    assert set(followed) == set(ADVICE.values())
