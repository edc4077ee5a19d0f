"""Adapt a classifier from a labelled source to a target whose labels serve only to score it."""

import sys
from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from classifier import BOTTLENECK, Classifier, Smoothness
from images import Images, list_images
from mmengine.runner import Runner, set_random_seed

from mmdpd.engine import ProgressBarHook, TargetHook
from mmdpd.errors import InputError
from mmdpd.formats.markdown import markdown_table
from mmdpd.process import tune_process

LECO_WEIGHTS = dict(source=1, mcc=3, bnm=2, cdan=0.5)  # The paper has none for the source alone.
METHODS = [baseline + leco for baseline in LECO_WEIGHTS for leco in ("", "+leco")]


def loader(images: Images, batch: int) -> dict:
    sampler = dict(
        type="InfiniteSampler" if images.train else "DefaultSampler", shuffle=images.train
    )
    collate = dict(type="default_collate")
    return dict(dataset=images, batch_size=batch, sampler=sampler, collate_fn=collate)


def run(method: str, args: Namespace) -> dict[str, float]:
    (source, source_names), (target, target_names) = (
        zip(*list_images(path), strict=True) for path in (args.source, args.target)
    )
    classes = {name: index for index, name in enumerate(sorted(set(source_names)))}
    if unknown := sorted(set(target_names) - set(classes)):
        raise InputError(f"{args.target}: has a class {unknown[0]!r}, which the source lacks.")
    labelled = Images(list(source), [classes[name] for name in source_names], args.size, True)
    unlabelled = Images(list(target), None, args.size, True)
    scored = Images(list(target), [classes[name] for name in target_names], args.size, False)

    name, _, leco = method.partition("+")
    shape = dict(channels=BOTTLENECK, classes=len(classes)) if name == "cdan" else {}
    baseline = None if name == "source" else dict(type=name.upper(), **shape)
    adaptation = dict(type="LeCoLoss", weight=LECO_WEIGHTS[name] * bool(leco), baseline=baseline)
    weights = None if args.backbone_weights == "none" else args.backbone_weights
    hooks = [] if method == "source" else [TargetHook(loader(unlabelled, args.batch))]
    set_random_seed(args.seed)
    with TemporaryDirectory() as work_dir, redirect_stdout(sys.stderr):
        runner = Runner(
            model=Classifier(len(classes), args.depth, weights, adaptation),
            work_dir=work_dir,
            train_dataloader=loader(labelled, args.batch),
            train_cfg=dict(type="RelativeTrainLoop", max_iters=args.steps, validations=0),
            optim_wrapper=dict(
                optimizer=dict(type="SGD", lr=0.01, momentum=0.9, nesterov=True, weight_decay=1e-3),
                paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
            ),
            param_scheduler=dict(type="WarmupPolyLR", power=0.75, by_epoch=False),
            test_dataloader=loader(scored, 64),
            test_cfg={},
            test_evaluator=[Smoothness()],
            default_hooks=dict(checkpoint=None, logger=None),
            custom_hooks=[*hooks, ProgressBarHook()],
            default_scope="mmdpd",
            randomness=dict(seed=args.seed),
            experiment_name=uuid4().hex,
            log_level="ERROR",
        )
        runner.train()
        return runner.test()


def options() -> ArgumentParser:
    parser = ArgumentParser(description=__doc__, formatter_class=ArgumentDefaultsHelpFormatter)
    for domain in ("source", "target"):
        parser.add_argument(domain, type=Path, help="a folder of class folders, or an image list")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS, help="a row each")
    parser.add_argument("--depth", type=int, default=18, help="of the ResNet")
    parser.add_argument("--backbone-weights", default="timm/resnet18.tv_in1k", metavar="FILE|none")
    parser.add_argument("--size", type=int, default=112, help="of a crop; the paper's is 224")
    parser.add_argument("--batch", type=int, default=24, help="from each domain")
    parser.add_argument("--steps", type=int, default=120, help="of training")
    parser.add_argument("--seed", type=int, default=0, help="of the crops and the new weights")
    return parser


def main() -> None:
    args = options().parse_args()
    tune_process()
    rows = [["Method", "Accuracy", "Worst class", "Intra-class", "Inter-class"]]
    try:
        for method in args.methods:
            cells = zip(run(method, args).values(), (".1f", ".0f", ".4f", ".4f"), strict=True)
            rows.append([method, *(format(*cell) for cell in cells)])
    except (InputError, OSError) as error:
        sys.exit(str(error))
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
