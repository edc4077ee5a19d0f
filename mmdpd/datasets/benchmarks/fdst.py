from collections.abc import Iterator
from pathlib import Path

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.formats.files import find_files
from mmdpd.formats.labels import read_labels
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class FDSTDataset(HeadDataset):
    """FDST (Fang et al., 2019). Validation is the last 8 of the 60 training videos."""

    folder = "FDST"
    layout = "{train,test}_data/<video>/{001.jpg, 001.json}"
    origin = "https://github.com/sweetyy83/Lstn_fdst_dataset"

    def entries(self) -> Iterator[Entry]:
        half = self.require("test_data" if self.split == "test" else "train_data")
        frames = find_files(half, {".jpg"})
        videos = self.hold_out(list(dict.fromkeys(frame.parent for frame in frames)), 8 / 60)
        for frame in frames:
            if frame.parent in videos:
                yield frame, read_labels(frame.with_suffix(".json"), "via")

    def image_id(self, path: Path) -> str:
        return f"{path.parent.name}/{path.stem}"
