"""People over time, in percent of a chart's width and height, so that it fits any screen."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from mmdpd.workflows.report.summary import HOUR, Place, Summary

DAY = 24 * HOUR
_COLUMNS = 360
_MOST_TICKS = 5  # What a phone has room for.
_TICK_STEPS = [
    *(unit * n for unit in (1, 60) for n in (1, 2, 5, 10, 15, 30)),
    *(HOUR * n for n in (1, 2, 3, 6, 12)),
    *(DAY * n for n in (1, 2, 7, 14, 28, 91, 364, 3640)),
]


@dataclass(frozen=True)
class Chart:
    """SVG paths and positions, from the top left.

    Attributes:
        line, area: The mean count of each column, and what lies under it.
        band: From each column's lowest count to its highest.
        levels: The counts that the vertical axis marks, with their heights.
    """

    line: str
    area: str
    band: str
    levels: dict[int, float]
    capacity: float | None


def chart(summary: Summary, place: Place) -> Chart:
    most = max(place.people.max(), place.capacity or 0, 1)
    levels = MaxNLocator(4, integer=True, steps=(1, 2, 5, 10)).tick_values(0, 1.05 * most)

    def height(people: np.ndarray | float) -> np.ndarray:
        return 100 - 100 * np.asarray(people) / levels[-1]

    # A column never reaches across a gap, and each run between two gaps is drawn by itself.
    lefts, rights = across(summary, summary.times), across(summary, summary.times + summary.seconds)
    run = np.searchsorted([start for start, _ in summary.gaps], summary.times)
    column = np.floor(lefts * _COLUMNS / 100) + run * (_COLUMNS + 1)
    firsts = np.flatnonzero(np.diff(column, prepend=-1))
    x = np.column_stack([lefts[firsts], np.maximum.reduceat(rights, firsts)])
    person_seconds = np.add.reduceat(place.people * summary.seconds, firsts)
    means = height(person_seconds / np.add.reduceat(summary.seconds, firsts))
    lows, highs = (height(f.reduceat(place.people, firsts)) for f in (np.minimum, np.maximum))

    line = area = band = ""
    for part in np.split(np.arange(len(firsts)), np.flatnonzero(np.diff(run[firsts])) + 1):
        top = _steps(x[part], means[part])
        line += f"M{top}"
        area += f"M{top}V100H{x[part[0], 0]:.2f}Z"
        band += f"M{_steps(x[part], highs[part])} {_steps(x[part[::-1], ::-1], lows[part[::-1]])}Z"
    capacity = None if place.capacity is None else float(height(place.capacity))
    return Chart(line, area, band, {int(n): float(height(n)) for n in levels}, capacity)


def across(summary: Summary, times: np.ndarray | float) -> np.ndarray:
    return 100 * (np.asarray(times) - summary.start) / (summary.end - summary.start)


def ticks(summary: Summary) -> tuple[list[float], int]:
    """A few round times for the horizontal axis, and the seconds between them."""
    step = next(s for s in _TICK_STEPS if (summary.end - summary.start) / s < _MOST_TICKS)
    first, last = ((time + summary.lead) / step for time in (summary.start, summary.end))
    return [n * step - summary.lead for n in range(math.ceil(first), math.floor(last) + 1)], step


def _steps(spans: np.ndarray, heights: np.ndarray) -> str:
    return " ".join(
        f"{a:.2f},{y:.1f} {b:.2f},{y:.1f}" for (a, b), y in zip(spans, heights, strict=True)
    )
