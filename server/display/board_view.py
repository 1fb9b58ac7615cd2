"""A board made ready to draw, for the live page, the console's preview and the static export."""

from dataclasses import dataclass

from markupsafe import Markup

from scoring.board import Baseline, Board, Column, Entry
from server.display import plots, svg
from server.display.scales import Scale, around, usual
from server.display.words import number

SHORT = 8  # A score of more characters, such as 1.2346e+07, needs a wider column.
# A template unpacks a plain tuple several times as fast as it looks up attributes. A row holds
# the entry (None for a baseline), name, score, drawing, interval, plausible ranks and guess, and
# the scores by further metrics.
Row = tuple[Entry | None, str, str, Markup, str, str, str, list[str]]


@dataclass(frozen=True)
class BoardView:
    board: Board
    rows: list[Row]  # groups and baselines together, best first
    axis: Markup | None
    has_guesses: bool
    has_moves: bool
    has_long_scores: bool
    lacks_an_interval: bool
    guess_plot: Markup | None
    progress_plot: Markup | None


def of(board: Board) -> BoardView:
    results: list[Entry | Baseline] = [*board.entries, *board.baselines]
    results.sort(key=lambda result: result.score, reverse=board.higher_is_better)
    scale = _scale(results) if results else None
    rows = [_row(result, scale, board.also) for result in results] if scale else []
    is_published = board.state == "published"
    without = (entry.score_low is None or entry.rank_low is None for entry in board.entries)
    return BoardView(
        board=board,
        rows=rows,
        axis=svg.axis(scale) if scale else None,
        has_guesses=any(entry.estimate is not None for entry in board.entries),
        has_moves=any(entry.public_rank for entry in board.entries),
        has_long_scores=any(len(text) > SHORT for row in rows for text in (row[2], *row[7])),
        lacks_an_interval=is_published and board.intervals and any(without),
        guess_plot=plots.guesses(board.entries) if is_published else None,
        progress_plot=plots.progress(board.progress),
    )


def _ranks(entry: Entry) -> str:
    if not entry.rank_low:
        return ""
    if entry.rank_low == entry.rank_high:
        return str(entry.rank_low)
    return f"{entry.rank_low}–{entry.rank_high}"


def _scale(results: list[Entry | Baseline]) -> Scale:
    """Holds the winner, and everyone else who is not far off."""
    best = results[0]
    width = (best.score_high or 0) - (best.score_low or 0)
    low, high = usual([result.score for result in results], slack=4 * width)
    low = min(low, best.score)
    high = max(high, best.score)
    return around(
        (
            end
            for result in results
            if low <= result.score <= high
            for end in (result.score_low, result.score, result.score_high)
            if end is not None
        ),
        margin=0.02,
    )


def _row(result: Entry | Baseline, scale: Scale, columns: tuple[Column, ...]) -> Row:
    score = number(result.score)
    low = result.score_low
    high = result.score_high
    drawing = svg.interval(scale, result.score, low, high)
    ends = "" if low is None else f"{number(low)} to {number(high)}"
    also = [number((result.also or {}).get(column.metric)) for column in columns]
    if isinstance(result, Baseline):
        return None, result.name, score, drawing, ends, "", "", also
    guess = number(result.estimate)
    return result, result.codename, score, drawing, ends, _ranks(result), guess, also
