"""Clips of bright dots that walk, and a stand-in for the locator that finds them."""

import csv
import json
from pathlib import Path
from time import sleep
from types import SimpleNamespace

import cv2
import numpy as np
from scenes import dots

from mmdpd import Heads

SIZE = (160, 96)
CAMERA = """
size: [320, 192]
zones:
  east: {polygon: [[160, 0], [320, 0], [320, 192], [160, 192]], capacity: 1, alert_after: 2}
lines:
  gate: [[160, 192], [160, 0]]
ignore:
  - [[0, 160], [40, 160], [40, 192], [0, 192]]
"""


def scene(time):
    """One stands in the east and one is a poster. A third is in the east from 4 to 12 seconds."""
    walker = (140 - 15 * abs(time - 8), 50)
    return dots([(130, 20), (10, 88), *([walker] if time <= 16 else [])], SIZE, 4)


class DotLocator:
    pipeline = SimpleNamespace(min_score=0.4)
    delay = 0

    def __init__(self, model=None, **_):
        self.identity = dict(name="dots", sha256=model or "dots", min_score=0.4)

    def fixed_camera(self, min_score):
        return self.locate

    def locate(self, image):
        sleep(self.delay)
        points = cv2.connectedComponentsWithStats((image[..., 1] > 128).view(np.uint8))[3][1:]
        return Heads(points, np.full_like(points, 8), scores=np.full(len(points), 0.9))


def counts(folder):
    with Path(folder, "counts.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def events(folder, *kinds):
    lines = Path(folder, "events.jsonl").read_text().splitlines()
    return [event for event in map(json.loads, lines) if not kinds or event["kind"] in kinds]
