"""A result file: what one config scored with one seed."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from mmdpd.errors import InputError
from mmdpd.formats.files import natural_order, replacing

FORMAT_VERSION = 1
NAME = "result.json"


@dataclass
class Result:
    """One run of a sweep.

    Attributes:
        config: The config's name.
        base: What `--base` named, if anything.
        settings: A digest of all that shaped the training.
        curve: What was logged, a record for each logged `step`.
        targets: By name, the `dataset`'s config, its `scores`, those of the `split` decoder, those
            under the best `shifted` threshold, and the `uncertainty`. The last two may be missing.
    """

    config: str
    base: str | None
    seed: int
    steps: int
    settings: str
    curve: list[dict[str, float]] = field(default_factory=list)
    targets: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            if stored.pop("version") > FORMAT_VERSION:
                raise InputError(f"{path}: written by a newer mmdpd. Upgrade to read it.")
            return cls(**stored)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path}: damaged, or not a result file. Delete it.") from error

    def save(self, path: Path) -> None:
        with replacing(path) as scratch:
            scratch.write_text(json.dumps(dict(version=FORMAT_VERSION, **asdict(self))), "utf-8")


def read_results(folder: Path) -> list[Result]:
    paths = sorted(folder.glob(f"runs/*/*/{NAME}"), key=natural_order)
    return [result for path in paths if (result := Result.read(path)).targets]
