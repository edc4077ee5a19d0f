"""Brief runs of the configs that mix MMSegmentation's parts with ours.

Needs ShanghaiTech under $MMDPD_DATA. --record puts the rows into docs/mmseg.md.
"""

from argparse import ArgumentParser
from tempfile import TemporaryDirectory

from tables import report

from mmdpd.config import load_config
from mmdpd.process import tune_process

STEPS = dict(segformer_iim_shha=260, dpd_mobilenet_fpn_shha=300)
FIGURES = dict(F1="crowd/f1", Precision="crowd/precision", Recall="crowd/recall")


def validation_after(name, steps):
    from mmdpd.engine.runs import running

    brief = {"train_cfg.max_iters": steps, "train_cfg.validations": 1}
    with (
        TemporaryDirectory() as folder,
        running(load_config(name, {**brief, "work_dir": folder})) as runner,
    ):
        runner.train()
        logged = runner.message_hub.log_scalars
    return {title: f"{logged[f'val/{key}'].current():.1f}" for title, key in FIGURES.items()}


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    tune_process()
    for name, steps in STEPS.items():
        row = {"Config": f"`{name}`", "Steps": str(steps), **validation_after(name, steps)}
        report("mixed_configs", row, record=args.record)


if __name__ == "__main__":
    main()
