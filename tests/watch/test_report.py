"""`mmdpd report`, on a record whose figures are known."""

import re
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from browser import facts_of
from walkers import counts

from mmdpd import Heads
from mmdpd.formats.camera import Camera, Zone
from mmdpd.workflows.report.chart import chart
from mmdpd.workflows.report.page import length_of_time, write_report
from mmdpd.workflows.report.summary import Summary
from mmdpd.workflows.watch.frames import WatchedFrame, clock_at
from mmdpd.workflows.watch.record import Settings
from mmdpd.workflows.watch.recorder import Recorder

ZONE = '=Quai <b id="injected">é</b>, "1" & ' + "long" * 12
START = datetime.fromisoformat("2026-03-02T07:50:00+05:30")


@pytest.fixture
def folder(tmp_path):
    """From 07:50, two people for ten minutes; five for five; a gap of ten; and one for five.

    The rows are 60 seconds apart, and 10 while there are five. One person is outside the zone.
    """
    zone = Zone(np.array([[50.0, 0], [100, 0], [100, 60], [50, 60]]), capacity=3)
    camera = Camera((100, 60), {ZONE: zone}, {"gate": np.array([[50.0, 60], [50, 0]])})
    Settings("clips/gate.mp4", camera, START, False, {}).write(tmp_path)
    rows = [(time, [1, 2]) for time in range(0, 600, 60)]
    rows += [(time, [1, 2, 3, 4, 5]) for time in range(600, 900, 10)]
    rows += [(time, [6]) for time in range(1500, 1800, 10)]
    events = {
        60: [dict(kind="crossing", name="gate", direction="in")],
        610: [dict(kind="alert", name=ZONE), dict(kind="crossing", name="gate", direction="in")],
        1500: [
            dict(kind="gap", name="", time=890, seconds=110),
            dict(kind="gap", name="", time=1000, seconds=500),
        ],
        1510: [dict(kind="clear", name=ZONE), dict(kind="crossing", name="gate", direction="out")],
    }
    with closing(Recorder(tmp_path, camera)) as recorder:
        for index, (time, ids) in enumerate(rows):
            points = [(20, 30)] + [(70, 10 * n) for n in ids[1:]]
            heads = Heads(points, np.full((len(ids), 2), 6), scores=np.ones(len(ids)))
            news = [{"frame": index, "time": time, **event} for event in events.get(time, [])]
            clock, zones = clock_at(START, time), {ZONE: len(ids) - 1}
            recorder.write(
                WatchedFrame(index, time, clock, heads, np.array(ids), zones, news, None)
            )
    return tmp_path


def test_figures_are_over_time_and_leave_the_gap_out(folder):
    summary = Summary(folder)

    whole, zone = summary.places
    assert summary.gaps == [(890, 1500)]
    assert whole.mean == (2 * 600 + 5 * 300 + 1 * 300) / 1200
    assert (zone.people.max(), zone.peak_time, zone.seconds_over) == (4, 600, 300)
    assert zone.stays.tolist() == [900, 300, 300, 300]
    assert [(f"{summary.clock(h.time):%H:%M}", h.means, h.crossings) for h in summary.hours] == [
        ("07:00", [2, 1], [(1, 0)]),
        ("08:00", [3, 2], [(1, 1)]),
    ]
    assert summary.crossings == {"gate": [2, 1]}
    assert [(alert["time"], alert["end"]) for alert in summary.alerts] == [(610, 1510)]
    hottest = np.unravel_index(summary.heat.argmax(), summary.heat.shape)
    assert (hottest, summary.heat.max()) == ((96, 64), 1200)

    before, after = chart(summary, whole).line.split("M")[1:]
    assert before.split()[-1].startswith("50.00,") and after.startswith("83.33,")


def test_a_report_of_a_folder_that_is_being_written(folder):
    whole = write_report(folder).read_text()
    unfinished = {
        "tracks.txt": "71,7,1,1,6,6,1,-1,-1,-1\n71,",
        "events.jsonl": '{"kind": "crossing", "name": "gate", "frame": 70}\n{"kind',
        "counts.csv": "70,1800.000,2026-",
    }
    for name, text in unfinished.items():
        with (folder / name).open("a") as file:
            file.write(text)
    assert write_report(folder).read_text() == whole


def test_a_zones_name_is_no_formula_and_no_markup(folder):
    assert f"'{ZONE}" in counts(folder)[0]
    assert (folder / "counts.csv").read_text().startswith("\N{BOM}")
    assert 'id="injected"' not in write_report(folder, ZONE).read_text()


def test_a_report_straight_from_watch(watching, mmdpd, clip):
    watching(clip, "--stride", 2)

    assert mmdpd("report", "out")[:2] == (0, "out/report.html\n")
    page = Path("out/report.html").read_text()
    assert re.search(r"over its capacity of 1 for [89]\ss", page) and str(clip.parent) not in page


def test_a_folder_that_gives_no_report_says_why(folder, mmdpd):
    assert "has no watch.json" in mmdpd("report", "elsewhere").err
    lines = (folder / "counts.csv").read_text().splitlines(keepends=True)
    for text, cause in ((lines[0], "no counts yet"), (lines[0] + "0;0;;2;1;2\n", "is not as")):
        (folder / "counts.csv").write_text(text)
        done = mmdpd("report", folder)
        assert done.code == 1 and cause in done.err


def test_lengths_of_time():
    words = [length_of_time(s).replace("\N{NBSP}", " ") for s in (0, 0.2, 59.7, 61, 3599.9, 9020)]
    assert words == ["0 min", "under 1 s", "1 min", "1 min 1 s", "1 h", "2 h 30 min"]


@pytest.mark.slow
def test_the_page_fits_a_phone_and_a_desktop_and_needs_no_other_file(folder, tmp_path_factory):
    facts = """{
        spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        pictures: [...page.images].filter(image => image.naturalWidth).length,
        text: page.body.innerText}"""

    pages = facts_of(write_report(folder), facts, tmp_path_factory.mktemp("alone"), (340, 1280))

    assert [(page["spill"], page["pictures"]) for page in pages] == [(0, 2), (0, 2)]
    assert f"{ZONE} was over its capacity of 3 for 5\N{NBSP}min" in pages[0]["text"]
    assert "Monday 2 March 2026, 07:50 to 08:20 (UTC+05:30)" in pages[0]["text"]
