"""The summary in words and pictures, as a page that needs no other file."""

from base64 import b64encode
from datetime import datetime
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from mmdpd.formats.camera import inward
from mmdpd.formats.files import replacing
from mmdpd.formats.images import read_image
from mmdpd.formats.stream_address import is_url
from mmdpd.visualization.camera_view import draw_camera, draw_heat, name_tags
from mmdpd.visualization.pictures import thumbnail
from mmdpd.workflows.report.chart import DAY, across, chart, ticks
from mmdpd.workflows.report.summary import HOUR, Summary
from mmdpd.workflows.watch.record import VIEW

PAGE = "report.html"


def write_report(folder: Path, title: str | None = None) -> Path:
    summary = Summary(folder)
    camera, source = summary.camera, summary.settings.source
    # The page is made without a picture of the place, if that was deleted.
    has_view = (folder / VIEW).exists()
    view = (
        read_image(folder / VIEW) if has_view else np.full((*summary.heat.shape, 3), 200, np.uint8)
    )
    templates = Environment(
        loader=PackageLoader("mmdpd.workflows.report", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters.update(
        length_of_time=length_of_time,
        moment=partial(_moment, summary),
        when=partial(_when, summary),
        hour=partial(_hour, summary),
        across=lambda time: f"{across(summary, time):.2f}",
        chart=partial(chart, summary),
        percentile=np.percentile,
        thousands="{:,}".format,
        jpeg=lambda picture: f"data:image/jpeg;base64,{b64encode(thumbnail(picture)).decode()}",
    )
    times, step = ticks(summary)
    days = groupby(summary.hours, lambda hour: _day(summary.clock(hour.time), "%A {} %B %Y"))
    page = templates.get_template("report.html.jinja").render(
        title=title or "How full was it?",
        source=source if is_url(source) else Path(source).name or source,
        summary=summary,
        period=_period(summary),
        ticks={time: _tick(summary, time, step) for time in times},
        days=[(day, list(hours)) for day, hours in days],
        directions={name: _directions(ends) for name, ends in camera.lines.items()},
        view=draw_camera(view, camera, with_names=False),
        tags=[
            (text, (100 * xy / camera.size_wh).clip((9, 4), (91, 96)), colour)
            for text, xy, colour in name_tags(camera)
        ],
        heat=draw_heat(view, summary.heat),
    )
    with replacing(folder / PAGE) as scratch:
        scratch.write_bytes(page.encode(errors="backslashreplace"))
    return folder / PAGE


def length_of_time(seconds: float) -> str:
    if 0 < seconds < 1:
        return "under 1 s"
    if (seconds := round(seconds)) < HOUR:
        parts = zip(divmod(seconds, 60), ("min", "s"), strict=True)
    else:
        parts = zip(divmod(round(seconds / 60), 60), ("h", "min"), strict=True)
    return " ".join(f"{number}\N{NBSP}{unit}" for number, unit in parts if number) or "0\N{NBSP}min"


def _moment(summary: Summary, time: float) -> str:
    """With its day, if the page covers several."""
    if (clock := summary.clock(time)) is None:
        minutes, seconds = divmod(int(time), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    is_one_day = _day(summary.clock(summary.start)) == _day(summary.clock(summary.times[-1]))
    return f"{clock:%H:%M:%S}" if is_one_day else f"{_day(clock)}, {clock:%H:%M:%S}"


def _when(summary: Summary, time: float) -> str:
    day, _, time_of_day = _moment(summary, time).rpartition(", ")
    return f"on {day} at {time_of_day}" if day else f"at {time_of_day}"


def _hour(summary: Summary, time: float) -> str:
    clock = summary.clock(time)
    return f"{clock:%H:%M}" if clock else f"Hour\N{NBSP}{round(time / HOUR) + 1}"


def _tick(summary: Summary, time: float, step: int) -> str:
    if (clock := summary.clock(time)) is None:
        return _moment(summary, time)
    if step >= DAY or (step >= HOUR and clock.hour == 0):
        return _day(clock)
    return f"{clock:%H:%M}" if step >= 60 else f"{clock:%H:%M:%S}"


def _period(summary: Summary) -> str:
    first, last = summary.clock(summary.start), summary.clock(summary.end)
    if not (first and last):
        return "Times are hours, minutes and seconds from the start of the recording"
    start, end = (_day(clock, "%A {} %B %Y, ") for clock in (first, last))
    return f"{start}{first:%H:%M} to {end * (end != start)}{last:%H:%M} ({first:%Z})"


def _day(clock: datetime | None, form: str = "{} %b") -> str:
    return clock.strftime(form).format(clock.day) if clock else ""


def _directions(ends: np.ndarray) -> tuple[str, str]:
    """The ways that in and out point in the picture."""
    x, y = inward(ends)
    pair, sign = (("→", "←"), x) if abs(x) > abs(y) else (("↓", "↑"), y)
    return pair if sign > 0 else (pair[1], pair[0])
