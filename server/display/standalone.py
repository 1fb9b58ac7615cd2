"""A board or a table as one HTML file that needs nothing else, not even scripts."""

from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup

from scoring.board import Board
from server.display import board_view, templating


def board(board: Board) -> str:
    return _file(board.title, "board/export.html", view=board_view.of(board), query="")


def table(title: str, rows: Sequence[Mapping[str, Any]]) -> str:
    return _file(title, "rows.html", rows=rows)


def _file(title: str, content: str, **values: Any) -> str:
    style = Markup((templating.STATIC / "labboard.css").read_text("utf-8"))
    return templating.render("standalone.html", title=title, content=content, style=style, **values)
