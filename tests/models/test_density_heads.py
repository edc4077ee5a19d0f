"""The density head of OT-M, and STEERER."""

from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from runs import as_flags
from scenes import write_scenes

from mmdpd import InputError, Locator
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.datasets.masks import draw_dots
from mmdpd.heads import Heads
from mmdpd.models import DensityHead, STEERERHead
from mmdpd.models.losses.density import Gaussian, selection_masks


def targets_of(points, side):
    dots = torch.from_numpy(draw_dots(Heads(np.array(points)), (side, side)))[None, None]
    return dict(dots=dots, weight=torch.ones_like(dots))


def tiny_steerer(**settings):
    torch.manual_seed(0)
    levels = [torch.randn(2, 4, side, side, requires_grad=True) for side in (16, 8, 4, 2)]
    return STEERERHead((4,) * 4, channels=4, widths=(4, 4, 4), **settings), levels


def test_dots_count_every_head_inside():
    dots = draw_dots(Heads(np.array([[2.4, 1], [1.6, 1], [-0.4, 0], [3.6, 0], [-1, 1]])), (4, 2))
    assert dots.tolist() == [[1, 0, 0, 0], [0, 0, 2, 0]]


@pytest.mark.parametrize(("window", "peak"), [(15, 0.0113), (11, 0.0144)])
def test_a_head_has_mass_1_and_steerers_peak(window, peak):
    gaussian = Gaussian(4, window)
    density = gaussian.blur(targets_of([[16, 16]], 32)["dots"])
    assert density.sum() == pytest.approx(1)
    assert density[0, 0, 16, 16] == pytest.approx(gaussian.peak) == pytest.approx(peak, abs=5e-5)


def test_the_density_loss_is_zero_only_where_the_density_counts_the_heads():
    head, targets = DensityHead(4), targets_of([[14, 20], [40, 33]], 64)
    heights = torch.nn.functional.avg_pool2d(Gaussian(4, 21).blur(targets["dots"]), 4) / head.peak
    right, raised = head.as_maps(heights, 4), head.as_maps(heights + 0.5, 4)
    assert right.density.sum() == pytest.approx(2)
    assert sum(head.loss_decode(right, targets).values()) < 1e-9
    away = 1 - 2 * 6**2 / 16**2  # Each head's window reaches into 6 × 6 cells.
    assert head.loss_decode(raised, targets)["loss_background"] == pytest.approx(0.1 * 0.5 * away)
    assert head.loss_decode(raised, targets)["loss_density"] == pytest.approx(0.25)
    targets["weight"][..., :32] = 0
    assert head.loss_decode(raised, targets)["loss_density"] == pytest.approx(0.125)


def test_a_patch_teaches_its_best_level_and_the_finer_ones():
    def maps(by_level):
        """A row of patches, each with one value throughout."""
        return [
            torch.tensor(values).repeat_interleave(side).expand(1, 1, side, -1)
            for values, side in zip(by_level, (8, 4, 2, 1), strict=True)
        ]

    errors = [[1.0, 4, 4, 4, 1], [2.0, 1, 3, 3, 9], [3.0, 2, 1, 2, 2], [4.0, 3, 2, 1, 9]]
    # In the last patch, level 0 has 1 + 1 / 0.25 = 5, and level 2 has 2 + 2 / 4 = 2.5.
    expected = [[1.0, 1, 1, 1, last] for last in (0.25, 1, 4, 16)]

    masks = selection_masks(maps(errors), maps(expected), patch=8)

    taught = [[1, 1, 1, 1, 1], [0, 1, 1, 1, 1], [0, 0, 1, 1, 1], [0, 0, 0, 1, 0]]
    assert [mask.int().tolist() for mask in masks] == [each.tolist() for each in maps(taught)]


@pytest.mark.parametrize("patch", [32, 48, 256])
def test_the_inheritance_loss_halves_by_level_and_spares_those_past_the_winner(patch):
    head, _ = tiny_steerer(patch=patch)
    # With no heads, each level's error is its own prediction, squared.
    levels = torch.tensor([4.0, 3, 1, 5]).view(1, 4, 1, 1).expand(1, 4, 64, 64) / 100 / head.peak
    losses = head.loss_decode(head.as_maps(levels[:, :1], 1, levels), targets_of([], 64))
    assert list(map(float, losses.values())) == pytest.approx([16, 9 / 2, 1 / 4, 0], rel=1e-5)


def test_each_level_is_taught_a_head_in_its_own_cell():
    head, _ = tiny_steerer(window=1)
    levels = torch.zeros(1, 4, 64, 64)
    for level, (x, y) in enumerate([(23, 9), (22, 8), (20, 8), (16, 8)]):
        levels[0, level, y : y + 2**level, x : x + 2**level] = 1
    levels[0, :3] *= 0.5  # So that level 3 wins.
    losses = head.loss_decode(head.as_maps(levels[:, :1], 1, levels), targets_of([[23, 9]], 64))
    expected = [50**2 / 64**2, 50**2 / 32**2 / 2, 50**2 / 16**2 / 4, 0]
    assert list(map(float, losses.values())) == pytest.approx(expected)


def test_only_the_finest_level_trains_the_counter():
    head, levels = tiny_steerer()
    head(levels).levels[:, 1:].sum().backward()
    assert not any(weight.grad.any() for weight in head.counter.parameters())
    assert [bool(level.grad.any()) for level in levels] == [False, True, True, True]
    assert head.counter[1][1].num_batches_tracked == 1

    head(levels).levels[:, 0].sum().backward()
    assert all(weight.grad.any() for weight in head.counter.parameters())


def test_steerer_says_what_it_needs_of_a_backbone():
    head, levels = tiny_steerer()
    with pytest.raises(InputError, match="four stages"):
        head._transform_inputs(levels[:3])


def briefly():
    return {
        "model.locator.backbone_weights": None,
        "train_cfg.max_iters": 2,
        "train_cfg.validations": 1,
        "train_dataloader.batch_size": 2,
        "train_dataloader.dataset.pipeline.1.size": 64,
        "train_dataloader.dataset.type": "GeneratedCrowdDataset",
        "train_dataloader.dataset.count": 2,
        "default_hooks.checkpoint.saves": 1,
        "default_hooks.logger.interval": 1,
        **dict.fromkeys(["val_cfg", "val_dataloader", "val_evaluator"]),
    }


NARROW = {"model.locator.backbone.base_channels": 8, "model.locator.backbone.stem_channels": 8}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "widths"),
    [
        ("otm_r18_shha", {"model.locator.neck.in_channels": [8, 16, 32]}),
        ("steerer_r18_shha", {"model.locator.head.in_channels": [8, 16, 32, 64]}),
    ],
)
def test_a_density_locator_goes_through_every_command(name, widths, mmdpd, monkeypatch):
    monkeypatch.setenv("MMDPD_PRECISION", "fp32")
    scenes = {"targets.day.type": "GeneratedCrowdDataset", "targets.day.count": 1}
    flags = as_flags(briefly() | NARROW | widths | scenes | {"model.test_cfg.scale": 0.25})
    image = GeneratedCrowdDataset(count=1)[0]["inputs"]
    Image.fromarray(image).save("a.png")
    write_scenes("labelled", "day", 1)
    checkpoint = f"work_dirs/{name}/last.pth"
    tuned = ["--steps", 1, "--out", "f.safetensors"]

    for command in (
        ["train", name, *flags],
        ["test", name, checkpoint, "--targets", "day", *flags],
        ["export", name, checkpoint, "--out", "m.safetensors", *flags],
        ["export", "--model", "m.safetensors", "--out", "m.onnx"],
        ["predict", "a.png", "--model", "m.onnx"],
        ["finetune", "labelled", "--model", "m.safetensors", *tuned],
    ):
        done = mmdpd(*command)
        assert done.code == 0, (command, done.err)

    tiles = image[None, :96, :160]
    (ours,), (theirs,) = (Locator(file).forward(tiles) for file in ("m.safetensors", "m.onnx"))
    assert ours.density.sum() > 0
    for field, values in ours._asdict().items():
        assert (values is None) == (getattr(theirs, field) is None)
        if values is not None:
            np.testing.assert_allclose(getattr(theirs, field), values, atol=1e-5)
    refused = mmdpd("adapt", "labelled", "--model", "m.safetensors", "--out", "a.safetensors")
    assert (refused.code, "gives a density" in refused.err) == (1, True)
    assert not Path("a.safetensors").exists()


@pytest.mark.slow
def test_the_authors_hrnet_takes_steps(mmdpd):
    done = mmdpd(
        "train", "steerer_hrnet_shha", *as_flags(briefly() | {"default_hooks.checkpoint": None})
    )
    assert done.code == 0, done.err
    assert done.err.count("loss_level_3") == 2
