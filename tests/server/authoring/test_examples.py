"""Each example script against a calculation that shares no code with it."""

import random
import re
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, mean_absolute_error
from sklearn.preprocessing import MultiLabelBinarizer

from server.authoring.examples import (
    edit_distance,
    exact_match,
    label_sets,
    map_at_k,
    starter,
)

ROWS = 60
WEIGHTS = pytest.mark.parametrize(
    "weights", [None, np.random.default_rng(0).uniform(0.1, 5, ROWS)], ids=["plain", "weighted"]
)


def cells(*texts):
    return np.array(texts, dtype=object)


def lists(items, seed, most=6):
    draw = random.Random(seed)
    return [draw.choices(items, k=draw.randint(0, most)) for _ in range(ROWS)]


def joined(rows):
    return cells(*map(" ".join, rows))


@pytest.mark.parametrize(
    ("true", "pred", "k", "expected"),
    [
        ("a b c", "a x b y c", 5, (1 + 2 / 3 + 3 / 5) / 3),
        ("a b c", "a x b y c", 2, 1 / 2),
        ("a b", "a a b", 5, (1 + 2 / 3) / 2),
        ("a a", "a", 5, 1),
        ("a", "", 5, 0),
        ("", "a", 5, 0),
    ],
)
def test_average_precision_of_one_row(true, pred, k, expected):
    assert map_at_k.score(cells(true), cells(pred), k=k) == pytest.approx(expected)


@WEIGHTS
@pytest.mark.parametrize("k", [1, 3, 10])
def test_map_at_k_is_the_mean_of_precisions_at_the_hits(k, weights):
    trues = lists("abcdefgh", 1)
    preds = lists("abcdefgh", 2)
    expected = []
    for true, pred in zip(trues, preds, strict=True):
        found = np.array([len(set(pred[:n]) & set(true)) for n in range(k + 1)])
        precisions = found[1:] / np.arange(1, k + 1)
        expected.append(precisions @ np.diff(found) / max(1, min(k, len(set(true)))))
    score = map_at_k.score(joined(trues), joined(preds), k=k, sample_weight=weights)
    assert score == pytest.approx(np.average(expected, weights=weights))


@pytest.mark.parametrize("script", [map_at_k, label_sets])
@pytest.mark.parametrize("cell", ["[1 2]", "['a', 'b']", "1,2", "a;b", "a|b", "{3}"])
def test_a_list_in_other_notation_is_refused_in_predictions_and_in_labels(script, cell):
    script.check(cells("1 2", "", " sci-fi  drama "))
    with pytest.raises(ValueError, match="only spaces"):
        script.check(cells("1 2", cell))
    with pytest.raises(ValueError, match="only spaces"):
        script.score(cells(cell), cells("1 2"))


@pytest.mark.parametrize(
    ("true", "pred", "match", "f1"),
    [
        ("The Baltic Sea", " baltic  sea.", 1, 1),
        ("Baltic Sea", "sea Baltic", 0, 1),
        ("Baltic Sea", "a cold sea in Europe", 0, 1 / 3),
        ("very very cold", "very cold", 0, 0.8),
        ("1905|in 1905", "In 1905", 1, 1),
        ("1905", "1904|1905", 0, 0),
        ("theory", "ory", 0, 0),
        ("", "", 1, 1),
        ("", "none", 0, 0),
        ("none", "", 0, 0),
    ],
)
def test_one_answer(true, pred, match, f1):
    assert exact_match.score(cells(true), cells(pred)) == match
    assert exact_match.token_f1(cells(true), cells(pred)) == pytest.approx(f1)


@WEIGHTS
def test_answers_score_by_precision_and_recall_of_their_words(weights):
    vocabulary = ["The", "a", "Sea", "sea,", "north", "North!"]
    trues = joined(lists(vocabulary, 1, most=3))
    preds = joined(lists(vocabulary, 2, most=3))
    matches = []
    f1s = []
    for texts in zip(trues, preds, strict=True):
        true, pred = (re.findall("sea|north", text.lower()) for text in texts)
        shared = sum(min(true.count(word), pred.count(word)) for word in set(true))
        matches.append(true == pred)
        f1s.append(2 / (len(pred) / shared + len(true) / shared) if shared else true == pred)
    assert 0 < np.mean(matches) < np.mean(f1s) < 1
    for function, rows in ((exact_match.exact_match, matches), (exact_match.token_f1, f1s)):
        score = function(trues, preds, sample_weight=weights)
        assert score == pytest.approx(np.average(rows, weights=weights))


def levenshtein(a, b):
    row = list(range(len(b) + 1))
    for i, one in enumerate(a, 1):
        above = row
        row = [i]
        for j, other in enumerate(b):
            row.append(min(above[j + 1] + 1, row[j] + 1, above[j] + (one != other)))
    return row[-1]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("abA é🦦", max_size=90), st.text("abA é🦦", max_size=90))
def test_the_distance_is_that_of_the_whole_table(true, pred):
    assert edit_distance.distance(true, pred) == levenshtein(true, pred)


@WEIGHTS
def test_the_mean_distance(weights):
    trues = joined(lists(["kitten", "sitting", "on"], 1, most=20))
    preds = joined(lists(["kitten", "sitting", "on"], 2, most=20))
    expected = np.average(list(map(levenshtein, trues, preds)), weights=weights)
    assert edit_distance.score(trues, preds, sample_weight=weights) == pytest.approx(expected)


def test_an_endless_text_is_refused():
    edit_distance.check(cells("", "a" * 10_000))
    with pytest.raises(ValueError, match="has 10,001"):
        edit_distance.check(cells("", "a" * 10_001))


@pytest.mark.slow
def test_ten_thousand_sentences_take_under_half_of_the_default_time():
    draw = random.Random(0)
    texts = ["".join(draw.choices("abcdefghijklmnopqrstuvwxyz ", k=100)) for _ in range(20_000)]
    start = time.process_time()
    assert 80 < edit_distance.score(cells(*texts[::2]), cells(*texts[1::2])) < 100
    assert time.process_time() - start < 5


@WEIGHTS
@pytest.mark.parametrize("average", ["macro", "micro", "weighted", "samples"])
def test_label_sets_score_as_scikit_learn_does_on_binarised_labels(average, weights):
    trues = lists(["cat", "dog", "bird", "rare"], 1, most=3)
    preds = lists(["cat", "dog", "bird", "misspelt"], 2, most=3)
    binarise = MultiLabelBinarizer().fit(trues + preds).transform
    expected = f1_score(
        binarise(trues), binarise(preds), average=average, sample_weight=weights, zero_division=0
    )
    score = label_sets.score(joined(trues), joined(preds), average=average, sample_weight=weights)
    assert score == pytest.approx(expected)


def test_rows_with_no_labels_have_a_score_and_an_unknown_average_has_none():
    for average in ("macro", "micro", "weighted", "samples"):
        assert label_sets.score(cells("", ""), cells("", ""), average=average) == 0
    with pytest.raises(ValueError, match="not 'mean'"):
        label_sets.score(cells("a"), cells("a"), average="mean")


@WEIGHTS
def test_the_starter_is_the_mean_absolute_error(weights):
    true, pred = np.random.default_rng(1).normal(size=(2, ROWS))
    expected = mean_absolute_error(true, pred, sample_weight=weights)
    assert starter.score(true, pred, sample_weight=weights) == pytest.approx(expected)


@pytest.mark.parametrize("example", [map_at_k, label_sets])
def test_items_that_were_written_as_floats_are_the_same_items(example):
    assert example.score(cells("459 31"), cells("459.0 31.00")) == 1
