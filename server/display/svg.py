"""The marks that plots are made of. Positions are in percent and looks are in the style sheet,
so a plot fits any width, follows the theme and needs no style attribute."""

from collections.abc import Sequence
from itertools import pairwise

from markupsafe import Markup, escape

from server.display.scales import Scale, Ticks

Point = tuple[float, float]  # from the left, and from the bottom


def line(start: Point, end: Point, kind: str = "") -> str:
    return (
        f'<line{_class(kind)} x1="{start[0]:.1f}%" y1="{100 - start[1]:.1f}%"'
        f' x2="{end[0]:.1f}%" y2="{100 - end[1]:.1f}%"/>'
    )


def dot(point: Point, title: str = "", kind: str = "") -> str:
    tip = f"<title>{escape(title)}</title>" if title else ""
    place = f'cx="{point[0]:.1f}%" cy="{100 - point[1]:.1f}%"'
    return f'<circle{_class(kind)} {place} r="4">{tip}</circle>'


def path(points: Sequence[Point]) -> str:
    return "".join(line(start, end) for start, end in pairwise(points))


def plot(name: str, across: tuple[str, Ticks], up: tuple[str, Ticks], marks: str) -> Markup:
    """Marks on a grid. Each axis is its label and its ticks."""
    parts = [f'<svg class="plot" role="img" aria-label="{escape(name)}">']
    for at, text in up[1]:
        parts.append(line((0, at), (100, at), "grid"))
        parts.append(_text(text, f'y="{100 - at:.1f}%" dx="-.6em" dy=".35em" text-anchor="end"'))
    for at, text in across[1]:
        parts.append(line((at, 0), (at, 100), "grid"))
        parts.append(_text(text, f'x="{at:.1f}%" y="100%" dy="1.5em" text-anchor="middle"'))
    parts.append(_text(up[0], 'class="label" dx="-4.5em" dy="-1.2em"'))
    parts.append(_text(across[0], 'class="label" x="50%" y="100%" dy="3.2em" text-anchor="middle"'))
    return Markup(f"{''.join(parts)}{marks}</svg>")


def interval(
    scale: Scale, value: float, low: float | None, high: float | None, *, zero: bool = False
) -> Markup:
    """One row's value with its interval. The row also gives them as text."""
    if value > scale.high:
        marks = '<text x="100%" y="75%" text-anchor="end">off the scale →</text>'
    elif value < scale.low:
        marks = '<text y="75%">← off the scale</text>'
    else:
        marks = f'<circle cx="{scale.at(value):.1f}%" cy="50%" r="4"/>'
        if low is not None and high is not None:
            ends = f'x1="{scale.at(low):.1f}%" x2="{scale.at(high):.1f}%"'
            marks = f'<line {ends} y1="50%" y2="50%"/>{marks}'
    if zero:
        marks += line((scale.at(0), -50), (scale.at(0), 150), "zero")
    return Markup(f'<svg class="interval" aria-hidden="true">{marks}</svg>')


def axis(scale: Scale) -> Markup:
    """The heading of a column of intervals."""
    labels = (
        _text(text, f'x="{at:.1f}%" y="80%" text-anchor="middle"')
        for at, text in scale.ticks(5)
        if 3 < at < 97  # A label nearer to an end would run into the next column.
    )
    return Markup(f'<svg class="axis" aria-hidden="true">{"".join(labels)}</svg>')


def _text(text: str, attributes: str) -> str:
    return f"<text {attributes}>{escape(text)}</text>"


def _class(kind: str) -> str:
    return f' class="{kind}"' if kind else ""
