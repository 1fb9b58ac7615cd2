import re
import subprocess
import sys
from dataclasses import replace

import pytest

from scoring.board import Baseline, Board, Column, DayBest, Entry
from server.display import standalone


def entry(rank, codename, score, **more):
    return Entry(rank, codename, score, None, score - 0.01, score + 0.01, rank, rank + 1, **more)


def board(*entries, **more):
    return Board("cv", "A <lab>", "log_loss", "published", entries, rows=1000, **more)


def names(page):
    return re.findall(r"<bdi>(.*?)</bdi>", page)


def test_the_file_needs_nothing_else_and_users_text_stays_text():
    groups = (replace(entry(n, "<script>", n / 10), estimate=0.3) for n in (1, 2))
    page = standalone.board(board(*groups, baselines=(Baseline("<script>", 0.7),)))
    assert "<script" not in page and "<lab>" not in page
    assert re.findall(r'(?:href|src)="([^"]*)"|url\(', page) == ["data:,"]


@pytest.mark.parametrize(("metric", "order"), [("log_loss", "ab-c"), ("accuracy", "c-ba")])
def test_baselines_stand_in_their_place(metric, order):
    groups = entry(1, "a", 0.1), entry(2, "b", 0.2), entry(3, "c", 0.4)
    baselines = (Baseline("-", 0.3),)
    page = standalone.board(Board("cv", "A lab", metric, "published", groups, baselines))
    assert names(page) == list(order)


def test_one_wild_score_does_not_flatten_the_others():
    groups = [entry(n, f"g{n}", 0.5 + n / 100) for n in range(1, 9)]
    page = standalone.board(board(*groups, entry(9, "wild", 17.9)))
    places = [float(x) for x in re.findall(r'<circle cx="([\d.]+)%"', page)]
    assert len(places) == 8 and places[-1] - places[0] > 50
    assert page.count("off the scale") == 1


def test_movement_ties_and_optimism_are_said_in_words():
    first = entry(1, "a", 0.5, tied_with_first=True, public_rank=3, public_score=0.6)
    second = entry(2, "b", 0.6, tied_with_first=False, public_rank=1, public_score=0.4)
    guessed = (replace(one, estimate=0.45) for one in (first, second))
    days = DayBest("2027-02-01", 0.6), DayBest("2027-02-05", 0.4)
    page = standalone.board(board(*guessed, optimism=0.1, progress=days))
    for words in ("up 2", "down 1", "0.1 too optimistic", "0.49000 to 0.51000", "2027-02-05"):
        assert words in page
    assert page.count("could be first") == 1


def test_boards_with_little_on_them():
    assert "No group is ranked" in standalone.board(board())
    assert "sealed" in standalone.board(Board("cv", "A lab", "mse", "sealed"))
    assert names(standalone.board(board(Entry(1, "exact", 0.0, 0.0, 0.0, 0.0, 1, 1)))) == ["exact"]


@pytest.mark.parametrize("state", ["live", "published"])
def test_further_metrics_are_columns_with_gaps_where_one_is_missing(state):
    columns = Column("accuracy", "accuracy"), Column("score.py:top", "<top>")
    groups = entry(1, "a", 0.1, also={"score.py:top": 0.0}), entry(2, "b", 0.4)
    prior = Baseline("Prior", 0.3, also={"accuracy": 0.5, "score.py:top": 2.0})
    page = standalone.board(replace(board(*groups, baselines=(prior,), also=columns), state=state))
    cells = re.findall(r'class="also">(.*?)</t', page)
    assert cells == ["Accuracy", "&lt;top&gt;", "", "0.0000", "0.50000", "2.0000", "", ""]
    assert 'class="also"' not in standalone.board(board(*groups))


def test_a_missing_interval_is_explained_and_none_is_promised_if_all_are_missing():
    bare = Entry(2, "b", 0.4)
    assert "no interval" not in standalone.board(board(entry(1, "a", 0.1)))
    some = standalone.board(board(entry(1, "a", 0.1), bare))
    assert "no interval" in some and "95% confidence" in some
    none = standalone.board(board(bare))
    assert "too small" in none and "95% confidence" not in none and "Rank range" not in none


def test_a_table_shows_its_cells_as_text():
    page = standalone.table("Grades", [{"name": "<b>Jo", "exact_score": 0.25, "email": None}])
    assert names(page) == ["&lt;b&gt;Jo", "0.25", ""]
    assert "Exact score" in page


def test_an_export_imports_neither_the_web_nor_markdown():
    code = "import sys, server.display.standalone as s; s.table('', []); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"fastapi", "pydantic", "sqlalchemy", "markdown_it"} & set(loaded)
