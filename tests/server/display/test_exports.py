import csv
import html
import io
import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scoring.board import Baseline, Board, Column, Entry
from server.display import exports

NAMES = st.text("a|*_`[]()<>&#\\!$~{}%:/.@=é獺", min_size=1, max_size=20)


def board(*names, metric="log_loss"):
    entries = tuple(Entry(i, name, i / 2) for i, name in enumerate(names, 1))
    return Board("lab", "Lab", metric, "live", entries, (Baseline("Prior", 0.7),), rows=10)


@settings(derandomize=True, deadline=None)
@given(NAMES)
def test_a_codename_stays_text_in_markdown(name):
    text = exports.board(board(name), "md").decode()
    cells = re.findall(r"<td>(.*)</td>", MarkdownIt("commonmark").enable("table").render(text))
    assert "<" not in cells[1] and html.unescape(cells[1]) == name


@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", " =a", "a;=1+1"])
def test_a_spreadsheet_runs_no_name(name):
    text = exports.table("", [{"name": name, "score": -0.5}], "csv").decode()
    cell, score = list(csv.reader(io.StringIO(text)))[1]
    assert cell.replace("'", "") == name and score == "-0.5"
    assert not any(part.strip().startswith(tuple("=+-@")) for part in cell.split(";"))


def test_baselines_stand_in_their_place_with_no_rank():
    rows = csv.DictReader(io.StringIO(exports.board(board("a", "b"), "csv").decode()))
    assert [(row["rank"], row["codename"], row["kind"]) for row in rows] == [
        ("1", "a", "group"),
        ("", "Prior", "baseline"),
        ("2", "b", "group"),
    ]


def test_only_html_imports_jinja():
    code = "import sys, server.display.exports as e; e.table('', [], 'csv'); print(*sys.modules)"
    assert "jinja2" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


def with_further_metrics(*titles):
    columns = tuple(map(Column, ("accuracy", "score.py:top"), titles))
    entries = (
        Entry(1, "a", 9.0, also={"accuracy": 0.5, "score.py:top": 0.0}),
        Entry(2, "b", 7.0, also={"score.py:top": -2.0}),
    )
    baselines = (Baseline("Prior", 8.0, also={"accuracy": 0.25}), Baseline("Old", 1.0))
    named = {"metric_title": "<b>gain</b>", "higher_is_better": True, "also": columns}
    return Board("lab", "Lab", "score.py", "live", entries, baselines, rows=10, **named)


def test_further_metrics_follow_the_columns_of_a_plain_csv():
    plain = exports.board(board("a"), "csv").decode().splitlines()[0]
    assert plain.endswith(",public_rank,public_score,kind")
    lines = exports.board(with_further_metrics("accuracy", "=1+1"), "csv").decode().splitlines()
    assert lines[0] == f"{plain},accuracy,score.py:top"
    assert [line.split(",")[-3:] for line in lines[1:]] == [
        ["group", "0.5", "0.0"],
        ["baseline", "0.25", ""],
        ["group", "", "-2.0"],
        ["baseline", "", ""],
    ]


def test_json_has_further_metrics_only_where_there_are_any():
    shown = json.loads(exports.board(with_further_metrics("accuracy", "top"), "json"))
    assert shown["also"][1] == {"metric": "score.py:top", "title": "top"}
    assert shown["entries"][1]["also"] == {"score.py:top": -2.0}
    assert ["also" in baseline for baseline in shown["baselines"]] == [True, False]
    assert "also" not in json.loads(exports.board(board("a"), "json"))["entries"][0]


def test_titles_stay_text_in_markdown_and_take_no_other_columns_place():
    text = exports.board(with_further_metrics("a|<i>b", "score"), "md").decode()
    page = MarkdownIt("commonmark").enable("table").render(text)
    headings = [html.unescape(cell) for cell in re.findall(r"<th>(.*)</th>", page)]
    assert headings == ["Rank", "Codename", "Score", "A|<i>b", "score.py:top"]
    assert re.findall(r"<td>(.*)</td>", page)[:5] == ["1", "a", "9.0000", "0.50000", "0.0000"]
    assert "<b>" not in page and "<i>" not in page and "higher is better" in page


@pytest.mark.parametrize("kind", ["md", "html"])
def test_a_board_without_intervals_says_nothing_of_them(kind):
    def words(board):
        text = re.sub(r"(?s)<style>.*</style>|<.*?>", " ", exports.board(board, kind).decode())
        return set(re.findall("interval|95%|first place|range|plausible|★", text.lower()))

    published = replace(board("a", "b"), state="published")
    sure = replace(published, entries=(Entry(1, "a", 0.5, None, 0.4, 0.6, 1, 2, True),))
    assert {"interval", "95%", "first place"} <= words(sure)
    assert words(replace(published, intervals=False)) == set()
