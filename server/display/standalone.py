"""A board or a table as one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from scoring.board import Board


def board(board: Board) -> str:
    return escape(repr(board))


def table(title: str, rows: Sequence[Mapping[str, Any]]) -> str:
    return escape(f"{title} {rows}")
