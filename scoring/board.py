"""A board: all that the public may see of a challenge's results, and nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from scoring.metrics import METRICS
from scoring.task import Task

DIGITS = 5  # A score at full precision gives labels away.


def shown(score: float) -> float:
    """A score as students see it. Ranks follow this number."""
    return float(f"{score:.{DIGITS}g}")


def places(scores: Sequence[float], *, higher_is_better: bool) -> list[tuple[int, int]]:
    """(index, rank) of each shown score, best first. Ties share a rank and keep their order."""
    order = sorted(range(len(scores)), key=scores.__getitem__, reverse=higher_is_better)
    ranks: dict[float, int] = {}
    return [(i, ranks.setdefault(scores[i], place)) for place, i in enumerate(order, 1)]


@dataclass(frozen=True)
class Entry:
    rank: int
    codename: str
    score: float
    estimate: float | None = None  # the group's own guess of its score
    # Only publications have these 95% intervals.
    score_low: float | None = None
    score_high: float | None = None
    rank_low: int | None = None
    rank_high: int | None = None
    tied_with_first: bool | None = None  # the test set cannot tell it from first place
    # The final publication of a live challenge says where the group stood on the public rows.
    public_rank: int | None = None
    public_score: float | None = None
    also: dict[str, float] | None = None  # These go by the metric's name. One may be missing.


@dataclass(frozen=True)
class Baseline:
    name: str
    score: float
    score_low: float | None = None
    score_high: float | None = None
    also: dict[str, float] | None = None


@dataclass(frozen=True)
class Column:
    """A further metric, which is shown and ranks nothing."""

    metric: str
    title: str


@dataclass(frozen=True)
class DayBest:
    """The best public score by the end of a day."""

    day: str
    score: float


@dataclass(frozen=True)
class Board:
    challenge: str
    title: str
    metric: str
    state: Literal["sealed", "live", "published"]
    entries: tuple[Entry, ...] = ()
    baselines: tuple[Baseline, ...] = ()
    rows: int | None = None  # how many test rows the scores rest on
    round: int | None = None
    final: bool = False
    published_at: str | None = None  # ISO 8601, in the challenge's zone
    optimism: float | None = None  # the median by which guesses were better than results
    progress: tuple[DayBest, ...] = ()
    scored_on: Literal["all", "public", "private"] | None = None  # which test rows those are
    uploads_until: str | None = None  # when a round ended, in ISO 8601
    metric_title: str = ""  # as it reads in the middle of a sentence
    higher_is_better: bool = False
    also: tuple[Column, ...] = ()
    intervals: bool = True  # The instructor can publish without them.

    def __post_init__(self) -> None:
        # A built-in metric's name is enough, and older publications have nothing else.
        if not self.metric_title:
            object.__setattr__(self, "metric_title", METRICS[self.metric].title)
            object.__setattr__(self, "higher_is_better", METRICS[self.metric].higher_is_better)

    @property
    def has_intervals(self) -> bool:
        """A live board has none, and neither has one whose test set is too small for them."""
        results: tuple[Entry | Baseline, ...] = (*self.entries, *self.baselines)
        return self.intervals and any(result.score_low is not None for result in results)

    @property
    def rows_in_words(self) -> str:
        if self.scored_on == "all":
            return f"all {self.rows:,} test rows"
        return f"{self.rows:,} {self.scored_on} rows"


def empty_board(slug: str, title: str, task: Task) -> Board:
    """A sealed board, which says only how scores are made."""
    return Board(
        slug,
        title,
        task.metric.name,
        "sealed",
        metric_title=task.metric.title,
        higher_is_better=task.metric.higher_is_better,
        also=tuple(Column(metric.name, metric.title) for metric in task.also),
    )


def live_entries(
    leaders: Sequence[tuple[str, float, float | None]],
    *,
    higher_is_better: bool,
    also: Mapping[str, dict[str, float]] | None = None,
) -> tuple[Entry, ...]:
    """Rank each group's codename, shown public score and guess, given in order of upload.

    `also` has further shown scores, by codename.
    """
    entries = []
    for index, rank in places([leader[1] for leader in leaders], higher_is_better=higher_is_better):
        codename, score, estimate = leaders[index]
        further = also.get(codename) if also else None
        entries.append(Entry(rank, codename, score, estimate and shown(estimate), also=further))
    return tuple(entries)


def with_public_places(entries: Sequence[Entry], live: Sequence[Entry]) -> tuple[Entry, ...]:
    """A publication's entries, each with where its group stood on the live board, if anywhere."""
    before = {entry.codename: entry for entry in live}
    placed = []
    for entry in entries:
        if public := before.get(entry.codename):
            entry = replace(entry, public_rank=public.rank, public_score=public.score)
        placed.append(entry)
    return tuple(placed)
