"""A board or a table as one file: CSV, Markdown, JSON or self-contained HTML."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from scoring.board import Baseline, Board, Entry
from scoring.refusal import Refusal
from server.display import standalone
from server.display.words import number, sentence

KINDS = {"html": "text/html", "csv": "text/csv", "md": "text/markdown", "json": "application/json"}
Rows = Sequence[Mapping[str, Any]]
_COLUMNS = [field.name for field in fields(Entry) if field.name != "also"]


def kind_of(file: Path) -> str:
    kind = file.suffix.lower().removeprefix(".")
    if kind not in KINDS:
        endings = ", ".join(f".{kind}" for kind in KINDS)
        raise Refusal("bad_request", f"Expected a name that ends in {endings}, not {file.name}.")
    return kind


def board(board: Board, kind: str) -> bytes:
    if kind == "html":
        return standalone.board(board).encode()
    if kind == "json":
        entries = [_given(entry) for entry in board.entries]
        baselines = [_given_baseline(baseline) for baseline in board.baselines]
        return _json({**vars(board), "entries": entries, "baselines": baselines})
    if kind == "csv":
        columns = [*_COLUMNS, "kind", *(column.metric for column in board.also)]
        blank = dict.fromkeys(columns)
        return _csv(columns, [blank | row | (row["also"] or {}) for row in in_order(board)])
    return _board_markdown(board).encode()


def table(title: str, rows: Rows, kind: str) -> bytes:
    columns = list(rows[0]) if rows else []
    if kind == "html":
        return standalone.table(title, rows).encode()
    if kind == "json":
        return _json(rows)
    if kind == "csv":
        return _csv(columns, rows)
    return f"# {_escaped(title)}\n\n{_markdown(columns, rows)}".encode()


def in_order(board: Board) -> list[dict[str, Any]]:
    """Groups and baselines together, best first. `kind` tells them apart."""
    rows = [{**vars(entry), "kind": "group"} for entry in board.entries]
    for baseline in board.baselines:
        row = {**vars(baseline), "kind": "baseline"}
        rows.append({"codename": row.pop("name"), **row})
    return sorted(rows, key=lambda row: row["score"], reverse=board.higher_is_better)


def readable(board: Board) -> list[dict[str, str]]:
    """The board in words and ranges, for Markdown and the terminal. Empty columns are left out."""
    rows = [_readable_row(row, board) for row in in_order(board)]
    used = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    return [{name: row[name] for name in used} for row in rows]


def what_it_ranks(board: Board) -> str:
    direction = "higher" if board.higher_is_better else "lower"
    text = f"Scored by {board.metric_title} on {board.rows_in_words}; {direction} is better."
    if board.uploads_until:
        text += f" It ranks the uploads up to {board.uploads_until.replace('T', ' ')}."
    return text


def explanation(board: Board) -> str:
    if board.state == "sealed":
        return "Scores are sealed until the instructor publishes."
    text = what_it_ranks(board)
    if board.has_intervals:
        text += (
            " The intervals show where each score and rank could lie, with 95% confidence, on"
            " endless test data; * marks who cannot be told apart from first place."
        )
    if board.optimism:
        side = "better" if board.optimism > 0 else "worse"
        text += f" The typical guess was {abs(board.optimism):.2g} {side} than the result."
    return text


def _given(entry: Entry) -> dict[str, Any]:
    """Its fields that have a value. `estimate` is always there, as null if need be."""
    return {k: v for k, v in vars(entry).items() if v is not None or k == "estimate"}


def _given_baseline(baseline: Baseline) -> dict[str, Any]:
    return {k: v for k, v in vars(baseline).items() if v is not None or k != "also"}


def _readable_row(row: Mapping[str, Any], board: Board) -> dict[str, str]:
    rank = str(row.get("rank", ""))
    name = row["codename"]
    cells = {
        "Rank": f"{rank}*" if row.get("tied_with_first") else rank,
        "Codename": f"{name} (baseline)" if row["kind"] == "baseline" else name,
        "Score": number(row["score"]),
        "95% interval": _span(number(row["score_low"]), number(row["score_high"])),
        "Plausible ranks": _span(str(row.get("rank_low") or ""), str(row.get("rank_high") or "")),
        "Guess": number(row.get("estimate")),
        "Public rank": str(row.get("public_rank") or ""),
    }
    for column in board.also:
        title = sentence(column.title)
        # A title may repeat another column's, which a metric's name cannot.
        heading = column.metric if title in cells else title
        cells[heading] = number((row["also"] or {}).get(column.metric))
    return cells


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def _board_markdown(board: Board) -> str:
    rows = [{_escaped(name): cell for name, cell in row.items()} for row in readable(board)]
    listing = _markdown(list(rows[0]), rows) if rows else ""
    return f"# {_escaped(board.title)}\n\n{_escaped(explanation(board))}\n\n{listing}"


def _json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=vars, allow_nan=False).encode() + b"\n"


def _csv(columns: list[str], rows: Rows) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row[name]) for name in columns] for row in rows)
    text = out.getvalue()
    # Excel needs the mark to read other scripts; a plain file goes without, for simple readers.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    """A spreadsheet would run text that begins like a formula, also where ; splits the cells."""
    if not isinstance(value, str):
        return value
    return re.sub(r"(^|[;\t])(?=\s*[=+\-@])", r"\1'", value)


def _markdown(columns: list[str], rows: Rows) -> str:
    cells = [[_escaped("" if row[c] is None else str(row[c])) for c in columns] for row in rows]
    lines = [columns, ["---"] * len(columns), *cells]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _escaped(text: str) -> str:
    # Not every dialect honours a backslash before these, and some sites run Liquid on a { first.
    text = re.sub(r"[&<>{$]", lambda found: f"&#{ord(found[0])};", " ".join(text.split()))
    return re.sub(r"([\\`*_\[\]|~@]|:(?=//)|(?<=www)\.)", r"\\\1", text)
