"""Make a model file, which `predict` takes, from a checkpoint; or ONNX, from either."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from mmdpd.cli.model_options import add_model_options, add_model_output, model_output
from mmdpd.cli.run_options import add_override_options, config_from, overrides
from mmdpd.errors import InputError

if TYPE_CHECKING:
    import numpy as np

_CALIBRATION_IMAGES = 16


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", nargs="?", help="the run's config")
    parser.add_argument("checkpoint", metavar="CHECKPOINT", nargs="?")
    add_model_options(parser)
    add_model_output(parser, "the model file; a name that ends in .onnx gives ONNX")
    parser.add_argument(
        "--int8",
        type=Path,
        metavar="IMAGES",
        help="quantise the ONNX model, calibrated on a folder of the images it was trained on",
    )
    add_override_options(parser)
    parser.set_defaults(misuse=parser.error)


def run(args: Namespace) -> int:
    from mmdpd.runtime.model_file import ModelFile
    from mmdpd.runtime.names import NAMED
    from mmdpd.runtime.settings import is_onnx

    if args.config and (args.model or not args.checkpoint):
        args.misuse("give CONFIG and CHECKPOINT, or else --model FILE")
    if not args.config and (args.cfg_options or args.base):
        args.misuse("--cfg-options and --base need CONFIG; a model file can stand as CHECKPOINT")
    if args.int8 and not is_onnx(args.out):
        args.misuse("--int8 needs an --out that ends in .onnx")
    out = model_output(args, onnx=True)
    if args.config:
        checkpoint = Path(NAMED.get(args.checkpoint, args.checkpoint))
        model = ModelFile.from_run(config := config_from(args), checkpoint)
        if "model.test_cfg.scale" not in overrides(args):
            # Or it would see heads smaller than it was trained on.
            source = (config.get("train_dataloader") or {}).get("dataset", {})
            model = replace(model, pipeline=model.pipeline.enlarged(source.get("scale", 1)))
    else:
        model = ModelFile.read(args.model)
    if is_onnx(out):
        try:
            from mmdpd.runtime.onnx_export import export_onnx
        except ModuleNotFoundError as error:
            remedy = "Install mmdpd with its extra [onnx]"
            raise InputError(f"{out}: needs {error.name}. {remedy}.") from error
        export_onnx(model, out, args.int8 and _calibration_images(args.int8))
    else:
        model.save(out)
    print(out)
    return 0


def _calibration_images(path: Path) -> Iterator[np.ndarray]:
    from mmdpd.formats.sampling import sample_frames
    from mmdpd.formats.sources import find_sources

    return (frame.pixels for frame in sample_frames(find_sources([path]), _CALIBRATION_IMAGES))
