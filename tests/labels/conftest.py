import json

import pytest
from PIL import ExifTags, Image

from mmdpd.formats.labels import read_folder
from mmdpd.formats.labels.folder import survey_folder


class Folder:
    """A dataset that a test writes, whose images are 200×100 unless it says otherwise."""

    def __init__(self, root):
        self.root = root
        self._shade = 0

    def images(self, *names, size_wh=(200, 100), orientation=1):
        for name in names:
            self._shade += 7
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = orientation
            Image.new("L", size_wh, self._shade % 256).save(self._path(name), exif=exif)

    def write(self, name, content):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (path := self._path(name)).write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def points(self, below="", **options):
        return {
            image.path.relative_to(self.root).as_posix(): image.heads.points.round(3).tolist()
            for image in read_folder(self.root / below, **options)
        }

    def heads(self, **options):
        (image,) = read_folder(self.root, **options)
        return image.heads

    def problems(self, **options):
        found = survey_folder(self.root, **options).problems
        return [(p.severity, p.kind, p.file.name, p.line) for p in found]

    def _path(self, name):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        return self.root / name


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "set")


@pytest.fixture
def one_image(folder):
    folder.images("a.jpg")
    return folder
