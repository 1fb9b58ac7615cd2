"""One table in; a challenge's labels, downloads and baselines out."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from scoring.metrics import METRICS, Floats, Metric
from scoring.read.cells import (
    GAPS,
    are_row_numbers,
    canonical,
    is_dressed_number,
    is_number,
    is_word,
    numbers,
)
from scoring.read.doubts import refuse_doubtful
from scoring.read.labels import MAX_BYTES, clusters_of, read_labels
from scoring.read.sources import open_source
from scoring.read.tables.names import INDEX_NAMES, is_id_name
from scoring.read.tables.reading import table_of
from scoring.read.tables.table import MAX_CELLS, Table
from scoring.read.targets import labels_of
from scoring.refusal import Refusal
from scoring.task import Labels, Task
from scoring.wording import listed, quoted
from server.authoring import baselines
from server.authoring.dates import moments

Rows = NDArray[np.intp]

MAX_NUMBERED_CLASSES = 10  # with no metric given, more whole numbers than digits are measurements
ATTEMPTS = 20  # at a draw of groups that has every class on both sides


@dataclass(frozen=True)
class Split:
    metric: Metric
    files: dict[str, bytes]  # by their paths in a challenge folder
    train_rows: int
    test_rows: int
    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # for the instructor: what was left out, and why


def split_table(
    data: bytes,
    target: str,
    *,
    metric: Metric | None = None,
    group_by: str | None = None,
    time: str | None = None,
    test_fraction: float = 0.3,
    seed: int,
) -> Split:
    if not 0 < test_fraction < 1:
        raise _bad(f"Expected a test fraction between 0 and 1, such as 0.3, not {test_fraction}.")
    table = _open_table(data)
    columns = _named_columns(table)
    target = _find(target, columns)
    group_by = group_by and _find(group_by, columns)
    time = time and _find(time, columns)
    if target in (group_by, time):
        raise _bad(f"{quoted(target)} is the target, so choose another column to split by.")
    cells = columns.pop(target)
    try:
        labels = labels_of([cells], metric or _infer_metric(cells), table.delimiter)
        refuse_doubtful(labels)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"Column {quoted(target)}: {refusal.message}") from None

    groups = clusters_of(columns[group_by], group_by) if group_by else None
    times = moments(columns[time], time, table.delimiter) if time else None
    train, test = _choose_rows(labels, groups, times, test_fraction, seed)
    notes = _drop_old_ids(columns, keep=(group_by, time))
    left_out = table.rows - len(train) - len(test)
    if left_out:
        notes.append(
            f"Left out {left_out} rows, so that no group is on both sides and every test row is "
            "later than every training row."
        )
    features = {name: _feature(column, table.delimiter) for name, column in columns.items()}
    notes += [
        f"The column {quoted(name)} mixes numbers and text, so the baseline reads it as text."
        for name, feature in features.items()
        if isinstance(feature, list) and any(map(is_number, feature))
    ]
    inputs = [feature for name, feature in features.items() if name != group_by]
    if not inputs:
        raise _bad(f"Expected columns to predict {quoted(target)} from, but there are none.")

    # The downloads have commas between columns, so their numbers get decimal points.
    texts = {
        name: column if isinstance(features[name], list) else [c.replace(",", ".") for c in column]
        for name, column in columns.items()
    }
    task = replace(labels.task, rows=len(test))
    answers = _spelled(labels.y, task)
    ids = [str(len(train) + row + 1) for row in range(len(test))]
    hidden = {"target" if target.lower() in ("usage", "cluster") else target: answers}
    if groups is not None:
        hidden["cluster"] = list(map(str, groups.tolist()))
    files = {
        "y_test.csv": _csv(ids, hidden, test),
        "files/train.csv": _csv(range(1, len(train) + 1), {**texts, target: answers}, train),
        "files/test.csv": _csv(ids, texts, test),
    }
    # The test rows alone must be valid labels, or adding the challenge would fail later.
    read_labels(files["y_test.csv"], "The test rows", task.metric)
    y_train = labels.y[train]
    constant = baselines.constant(task, y_train)
    files["files/pred_sample.csv"] = _prediction_csv(ids, constant[1], task)
    for name, values in constant, baselines.linear(task, y_train, inputs, train, test):
        files[f"baselines/{name}.csv"] = _prediction_csv(ids, values, task)
    return Split(task.metric, files, len(train), len(test), task.classes, tuple(notes))


def _open_table(data: bytes) -> Table:
    content = open_source(data, max_bytes=MAX_BYTES, max_cells=MAX_CELLS).content
    if isinstance(content, np.ndarray):
        raise _bad("Expected a table with named columns, but got an array. Save it as CSV.")
    return table_of(content, MAX_CELLS)


def _named_columns(table: Table) -> dict[str, list[str]]:
    if table.header is None:
        raise _bad("Expected a header that names the columns, but the first row is data. Add one.")
    # The new ids take the name `id`.
    names = ["source_id" if name.lower() == "id" else name for name in table.header]
    names = [name or (f"column_{at + 1}" if at else "") for at, name in enumerate(names)]
    repeated = sorted({name for name in names if names.count(name) > 1})
    if repeated:
        raise _bad(f"Expected each column's name once, but {listed(repeated)} repeats. Rename one.")
    return dict(zip(names, table.columns, strict=True))


def _find(name: str, columns: dict[str, list[str]]) -> str:
    wanted = "source_id" if name.lower() == "id" else name.strip()
    matches = [found for found in columns if found.casefold() == wanted.casefold()]
    if wanted not in columns and len(matches) != 1:
        raise _bad(f"There is no column {quoted(name)}. Choose from {listed(list(columns), 30)}.")
    return wanted if wanted in columns else matches[0]


def _infer_metric(cells: list[str]) -> Metric:
    seen = {canonical(cell) for cell in set(cells) if cell.lower() not in GAPS}
    # Prices such as 1,137.25 are no classes. Read as measurements, they are refused for their form.
    words = sum(is_word(name) and not is_dressed_number(name) for name in seen)
    few = len(seen) <= min(MAX_NUMBERED_CLASSES, len(cells) / 2)
    whole = all(float(name).is_integer() for name in seen if is_number(name))
    return METRICS["log_loss" if 2 * words > len(seen) or (few and whole) else "rmse"]


def _choose_rows(
    labels: Labels, groups: Rows | None, times: Floats | None, fraction: float, seed: int
) -> tuple[Rows, Rows]:
    classes = labels.task.classes
    strata = labels.y.astype(np.intp) if classes else np.zeros(len(labels.y), np.intp)
    rng = np.random.default_rng(seed)
    for _ in range(1 if groups is None else ATTEMPTS):
        train, test = _hold_out(strata, groups, times, fraction, rng)
        absent = set(range(len(classes))) - set(np.intersect1d(strata[train], strata[test]))
        if min(len(train), len(test)) >= 2 and not absent:
            return train, test
    if min(len(train), len(test)) < 2:
        raise _bad(
            f"Expected at least 2 rows on each side, but the split gives {len(train)} to train on "
            f"and {len(test)} to test on. Use more rows, groups or times, or another test fraction."
        )
    raise _bad(
        "Expected every class among both the training and the test rows, but the split leaves "
        f"{listed([classes[at] for at in sorted(absent)])} on one side only. Merge or remove "
        "rare classes, or split another way."
    )


def _hold_out(
    strata: Rows,
    groups: Rows | None,
    times: Floats | None,
    fraction: float,
    rng: np.random.Generator,
) -> tuple[Rows, Rows]:
    """Training and test rows, split by class, by group, by time, or by group and time.

    Both are shuffled, since tables often come sorted by the target.
    """
    order = rng.permutation(len(strata))
    kept = np.ones(len(strata), bool)
    if times is not None:
        order = order[np.argsort(times[order], kind="stable")]
        test = _last(np.unique(times, return_inverse=True)[1], fraction)
        if groups is not None:
            # A group with rows on both sides of the cut keeps one side's, chosen by a coin.
            share = np.bincount(groups, test) / np.bincount(groups)
            kept = (rng.uniform(size=len(share)) < np.where(share % 1, 0.5, share))[groups] == test
    elif groups is not None:
        test = _last(rng.permutation(int(groups.max()) + 1)[groups], fraction)
    else:
        test = np.zeros(len(strata), bool)
        for stratum in np.unique(strata):
            rows = order[strata[order] == stratum]
            test[rows[: min(max(1, round(fraction * len(rows))), len(rows) - 1)]] = True
        # Without a second shuffle, the test rows of small classes would bunch at one end.
        order = rng.permutation(len(strata))
    return order[(kept & ~test)[order]], order[(kept & test)[order]]


def _last(blocks: Rows, fraction: float) -> NDArray[np.bool_]:
    """The rows of the last blocks, as near to `fraction` of all rows as whole blocks come."""
    after = 1 - np.cumsum(np.bincount(blocks))[:-1] / len(blocks)
    return blocks > (np.abs(after - fraction).argmin() if len(after) else 0)


def _drop_old_ids(columns: dict[str, list[str]], keep: Sequence[str | None]) -> list[str]:
    """Row numbers and ids record the table's order, and that often follows the target."""
    old = [
        name
        for name, cells in columns.items()
        if name not in keep
        and (
            are_row_numbers(cells)
            or ((is_id_name(name) or name.lower() in INDEX_NAMES) and len(set(cells)) == len(cells))
        )
    ]
    for name in old:
        del columns[name]
    shown = listed(["id" if name == "source_id" else name or "index" for name in old])
    return [f"Replaced {shown} with new ids: old ones can give labels away."] if old else []


def _feature(cells: list[str], delimiter: str) -> Floats | list[str]:
    try:
        return numbers(cells, delimiter)
    except Refusal:
        return cells


def _spelled(values: Floats, task: Task) -> list[str]:
    if task.classes:
        return [task.classes[at] for at in values.astype(int)]
    return [repr(value).removesuffix(".0") for value in values.tolist()]


def _prediction_csv(ids: list[str], values: Floats, task: Task) -> bytes:
    if task.metric.takes == "classes":
        columns = {"prediction": _spelled(values.argmax(axis=1).astype(float), task)}
    else:
        names = task.classes if task.columns > 1 else ["prediction"]
        due = values.reshape(len(ids), -1).T[-len(names) :].tolist()
        columns = {name: list(map(repr, column)) for name, column in zip(names, due, strict=True)}
    return _csv(ids, columns, np.arange(len(ids)))


def _csv(ids: Sequence[object], columns: dict[str, list[str]], rows: Rows) -> bytes:
    text = io.StringIO()
    order = rows.tolist()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["id", *columns])
    writer.writerows(zip(ids, *([c[row] for row in order] for c in columns.values()), strict=True))
    return text.getvalue().encode()


def _bad(message: str) -> Refusal:
    return Refusal("bad_request", message)
