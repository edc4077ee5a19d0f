import json

import numpy as np
import pytest
from walkers import CAMERA

from mmdpd import InputError
from mmdpd.formats.camera_file import read_camera

AREA = "[[0, 0], [50, 0], [50, 50]]"


def read(tmp_path, text, name="camera.yaml", encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding)
    return read_camera(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_shapes_scale_with_the_frame(tmp_path, encoding):
    camera = read(tmp_path, CAMERA, encoding=encoding).scaled_to((160, 96))

    assert camera.zones["east"].polygon.tolist() == [[80, 0], [160, 0], [160, 96], [80, 96]]
    assert (camera.zones["east"].capacity, camera.zones["east"].alert_after) == (1, 2)
    assert camera.lines["gate"].tolist() == [[80, 96], [80, 0]]
    assert camera.ignore[0].max(0).tolist() == [20, 96]
    with pytest.raises(InputError, match=r"camera.yaml: drawn for 160×96, but .* 128×96"):
        camera.scaled_to((128, 96))


def test_names_stay_text(tmp_path):
    zones = "".join(f"  {name}: {{polygon: {AREA}}}\n" for name in ("no", "01", "12:30", "Quai é"))
    camera = read(tmp_path, f"size: [99, 99]\nlines:\nzones:\n{zones}")
    assert list(camera.zones) == ["no", "01", "12:30", "Quai é"]


def test_shapes_drawn_in_labelme(tmp_path):
    shapes = [
        ("hall", "rectangle", [[60, 40], [10, 5]], "North side. Capacity: 12, alert_after 2.5."),
        ("kiosk", "circle", [[50, 50], [53, 54]], None),
        ("Ignore", "polygon", json.loads(AREA), ""),
        ("door", "line", [[1, 2], [30, 40]], ""),
    ]
    keys = "label", "shape_type", "points", "description"
    document = dict(
        imageWidth=99, imageHeight=66, shapes=[dict(zip(keys, s, strict=True)) for s in shapes]
    )

    camera = read(tmp_path, json.dumps(document), "frame.json")

    hall, kiosk = camera.zones.values()
    assert camera.size_wh == (99, 66) and len(camera.ignore) == 1
    assert hall.polygon.tolist() == [[10, 5], [60, 5], [60, 40], [10, 40]]
    assert (hall.capacity, hall.alert_after, kiosk.capacity) == (12, 2.5, None)
    assert np.hypot(*(kiosk.polygon - 50).T) == pytest.approx(5)
    assert camera.lines["door"].tolist() == [[1, 2], [30, 40]]

    document["shapes"][1]["label"] = "hall"
    with pytest.raises(InputError, match="shape 2: 'hall' is there twice"):
        read(tmp_path, json.dumps(document), "frame.json")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("zone: {}", "'zone' is no setting"),
        ("zones: [", "not valid YAML.*line"),
        ("zones: [a]", "zones: write these as"),
        (f"zones: {{a: {AREA}}}", "zone 'a': expected the settings `polygon:`"),
        (f"zones: {{a: {{polygon: {AREA}}}, a: {{polygon: {AREA}}}}}", "'a' is there twice"),
        (f"zones: {{Count: {{polygon: {AREA}}}}}", "name is in use"),
        (f"zones: {{a: {{polygon: {AREA}, capcity: 3}}}}", "'capcity' is no setting"),
        (f"zones: {{a: {{polygon: {AREA}, capacity: -1}}}}", "not a whole number"),
        (f"zones: {{a: {{polygon: {AREA}, alert_after: 5s}}}}", "'5s' is not a finite number"),
        ("zones: {a: {polygon: [[0, 0], [0.5, 0], [0.5, 0.9]]}}", "in pixels"),
        ("zones: {a: {polygon: [[200, 0], [300, 0], [300, 50]]}}", "outside the frame"),
        ("lines: {a: [[5, 5], [5, 5]]}", "line 'a': a line is two different points"),
        (f"lines: {{a: {AREA}}}", "two different points"),
        ("lines: {a: [[5, nan], [5, 9]]}", "not a finite number"),
        (f"ignore: {AREA}", "area 1 to ignore: give its points"),
        ("ignore:\n" + "- " * 1000, "not valid YAML"),
        ("#" * 300_000, "too large"),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"camera.yaml: .*{cause}"):
        read(tmp_path, f"size: [99, 99]\n{text}")


@pytest.mark.parametrize("text", ["", "zones: {}", "size: 640x480", "size: [0, 5]"])
def test_the_size_is_required(tmp_path, text):
    with pytest.raises(InputError, match="size"):
        read(tmp_path, text)
