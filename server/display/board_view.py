"""A board made ready to draw, for the live page, the console's preview and the static export."""

from dataclasses import dataclass

from markupsafe import Markup

from scoring.board import Baseline, Board, Entry
from scoring.metrics import METRICS, Metric
from server.display import plots, svg
from server.display.exports import number
from server.display.scales import Scale, around, usual

# Plain tuples, which a template unpacks several times as fast as it looks up attributes.
# (entry or None for a baseline, name, score, drawing, interval, plausible ranks, guess)
Row = tuple[Entry | None, str, str, Markup, str, str, str]


@dataclass(frozen=True)
class BoardView:
    board: Board
    metric: Metric
    rows: list[Row]  # groups and baselines together, best first
    axis: Markup | None
    has_guesses: bool
    has_moves: bool
    guess_plot: Markup | None
    progress_plot: Markup | None


def of(board: Board) -> BoardView:
    metric = METRICS[board.metric]
    results: list[Entry | Baseline] = [*board.entries, *board.baselines]
    results.sort(key=lambda result: result.score, reverse=metric.higher_is_better)
    scale = _scale(results) if results else None
    return BoardView(
        board=board,
        metric=metric,
        rows=[_row(result, scale) for result in results] if scale else [],
        axis=svg.axis(scale) if scale else None,
        has_guesses=any(entry.estimate is not None for entry in board.entries),
        has_moves=any(entry.public_rank for entry in board.entries),
        guess_plot=plots.guesses(board.entries) if board.state == "published" else None,
        progress_plot=plots.progress(board.progress),
    )


def span(low: object, high: object) -> str:
    return "" if not low else str(low) if low == high else f"{low}–{high}"


def _scale(results: list[Entry | Baseline]) -> Scale:
    """Holds the winner, and everyone else who is not far off."""
    best = results[0]
    width = (best.score_high or 0) - (best.score_low or 0)
    low, high = usual([result.score for result in results], slack=4 * width)
    low, high = min(low, best.score), max(high, best.score)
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


def _row(result: Entry | Baseline, scale: Scale) -> Row:
    score, low, high = result.score, result.score_low, result.score_high
    drawing = svg.interval(scale, score, low, high)
    ends = "" if low is None else f"{number(low)} to {number(high)}"
    if isinstance(result, Baseline):
        return None, result.name, number(score), drawing, ends, "", ""
    ranks = span(result.rank_low, result.rank_high)
    return result, result.codename, number(score), drawing, ends, ranks, number(result.estimate)
