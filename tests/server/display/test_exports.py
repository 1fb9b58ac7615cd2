import csv
import html
import io
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from scoring.board import Baseline, Board, Entry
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
