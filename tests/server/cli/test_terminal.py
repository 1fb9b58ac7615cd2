import io
import re
import sys

import pytest

from server.cli import terminal

STYLE = re.compile(r"\x1b\[[0-9;]*m")
ROWS = [
    {"Rank": 1, "Codename": "[red]otter[/] :smile:", "Score": "0.123456789"},
    {"Rank": None, "Codename": "獺\x1b[2J", "Score": "1.0000e-07"},
]


class Screen(io.StringIO):
    encoding = "utf-8"

    def isatty(self):
        return True


def on_a_screen(monkeypatch, stream, columns=80):
    monkeypatch.setenv("COLUMNS", str(columns))
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, stream, Screen())
    return getattr(sys, stream)


def test_a_piped_table_is_plain_and_whole(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "10")
    monkeypatch.setenv("FORCE_COLOR", "1")
    terminal.show_table(ROWS)
    assert capsys.readouterr().out.splitlines() == [
        "Rank  Codename               Score",
        "1     [red]otter[/] :smile:  0.123456789",
        "      獺?[2J                 1.0000e-07",
    ]


@pytest.mark.parametrize("columns", [80, 34, 10])
def test_on_a_terminal_text_stays_text_and_no_word_is_cut(monkeypatch, columns):
    screen = on_a_screen(monkeypatch, "stdout", columns)
    terminal.show_table(ROWS)
    words = "Rank Codename Score 1 [red]otter[/] :smile: 0.123456789 獺?[2J 1.0000e-07"
    assert sorted(STYLE.sub("", screen.getvalue()).split()) == sorted(words.split())


def test_short_work_shows_no_progress(monkeypatch):
    screen = on_a_screen(monkeypatch, "stderr")
    monkeypatch.setattr(terminal, "QUIET_SECONDS", 60)
    with terminal.progress() as report:
        report("Reading files", 1, 2)
    assert screen.getvalue() == ""


def test_piped_progress_is_a_plain_line(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "QUIET_SECONDS", -1)
    with terminal.progress() as report:
        report("Reading files", 1, 2000)
    assert capsys.readouterr() == ("", "Reading files: 1 of 2,000\n")


def test_a_failure_takes_the_bar_away_and_gives_the_cursor_back(monkeypatch):
    screen = on_a_screen(monkeypatch, "stderr")
    monkeypatch.setattr(terminal, "QUIET_SECONDS", -1)
    with pytest.raises(OSError), terminal.progress() as report:
        report("Reading files", 1, 2)
        raise OSError
    assert "Reading files" in screen.getvalue()
    assert "\x1b[?25h" in screen.getvalue() and sys.stderr is screen
