"""Where a value lies along an axis, in percent."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Ticks = list[tuple[float, str]]
LARGEST = 1e300  # A guess can be any number, and the distance between two must stay finite.


@dataclass(frozen=True)
class Scale:
    low: float
    high: float

    def at(self, value: float) -> float:
        """A value beyond either end is put on that end."""
        share = (value - self.low) / (self.high - self.low)
        return 100 * min(max(share, 0.0), 1.0)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def ticks(self, most: int = 6) -> Ticks:
        """Round values, with as many decimals each as the step needs."""
        rough = (self.high - self.low) / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(m * power for m in (1, 2, 5, 10, 20) if m * power >= rough)
        first = math.ceil(self.low / step - 1e-9)
        last = math.floor(self.high / step + 1e-9)
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        plain = decimals <= 5 and max(-self.low, self.high) < 1e6
        form = f".{decimals}f" if plain else ".5g"
        return [(self.at(i * step), format(i * step, form)) for i in range(first, last + 1)]


def around(values: Iterable[float], margin: float = 0.05) -> Scale:
    ordered = sorted(values)
    low = _bounded(ordered[0])
    high = _bounded(ordered[-1])
    size = max(abs(low), abs(high))
    if high - low <= size * 1e-9 + 1 / LARGEST:
        room = size * 0.05 if size > 1 / LARGEST else 1.0
    else:
        room = (high - low) * margin
    return Scale(low - room, high + room)


def usual(values: Sequence[float], slack: float = 0) -> tuple[float, float]:
    """The bounds of all but the far outliers. One log loss of 17 would flatten a whole class."""
    ordered = sorted(values)
    if len(ordered) < 5:
        return ordered[0], ordered[-1]
    quarter = len(ordered) // 4
    lower = ordered[quarter]
    upper = ordered[-1 - quarter]
    reach = max(3 * (upper - lower), slack, 0.25 * abs(upper))
    kept = [value for value in ordered if lower - reach <= value <= upper + reach]
    return kept[0], kept[-1]


def _bounded(value: float) -> float:
    return min(max(value, -LARGEST), LARGEST)
