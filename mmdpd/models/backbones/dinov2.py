"""DINOv2 (Oquab et al., 2023), frozen, for the wide context that tells a head from a button."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdpd.models.backbones.pretrained import local_file
from mmdpd.models.weights import read_checkpoint
from mmdpd.registry import MODELS

PATCH = 14  # Pixels a token.
_TRAINED_GRID = 37  # Tokens a side, in the position embedding.
_HEAD_WIDTH = 64


@MODELS.register_module()
class DINOv2(nn.Module):
    """Gives (B, channels, H / 14, W / 14): the normalised outputs of some blocks, side by side.

    Args:
        width: 384 for the small model, and 768 for the base.
        blocks: Those whose outputs are wanted, from 1. Later ones are not built.
        pretrained: A file or a Hugging Face repository, in the makers' format.
    """

    def __init__(
        self, width: int = 384, blocks: Sequence[int] = (4, 8, 12), pretrained: str | None = None
    ) -> None:
        super().__init__()
        self.wanted, self.pretrained, self.channels = blocks, pretrained, width * len(blocks)
        self.patches = nn.Conv2d(3, width, PATCH, PATCH)
        self.summary = nn.Parameter(torch.zeros(width))  # The class token.
        self.positions = nn.Parameter(torch.zeros(width, _TRAINED_GRID, _TRAINED_GRID))
        self.blocks = nn.ModuleList(_Block(width) for _ in range(max(blocks)))
        self.norm = nn.LayerNorm(width, 1e-6)
        self.requires_grad_(False)

    def init_weights(self) -> None:
        if self.pretrained:
            published = read_checkpoint(local_file(self.pretrained))["state_dict"]
            self.load_state_dict(_from_published(published, len(self.blocks)))

    def forward(self, images: Tensor) -> Tensor:
        grid = self.patches(images)
        batch, _, rows, columns = grid.shape
        grid = grid + F.interpolate(self.positions[None], (rows, columns), mode="bicubic")
        tokens = torch.cat([self.summary.expand(batch, 1, -1), grid.flatten(2).mT], 1)
        outputs = []
        for number, block in enumerate(self.blocks, 1):
            tokens = block(tokens)
            if number in self.wanted:
                outputs.append(self.norm(tokens[:, 1:]))
        return torch.cat(outputs, 2).unflatten(1, (rows, columns)).permute(0, 3, 1, 2)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.fc1, self.fc2 = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def forward(self, tokens: Tensor) -> Tensor:
        qkv = self.qkv(self.norm1(tokens)).unflatten(2, (3, -1, _HEAD_WIDTH))
        attended = F.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4))
        tokens = tokens + self.out(torch.cat(attended.unbind(1), 2))
        return tokens + self.fc2(F.gelu(self.fc1(self.norm2(tokens))))


def _from_published(published: dict[str, Tensor], depth: int) -> dict[str, Tensor]:
    """The makers' weights under our names, with each layer scale folded into its layer."""
    positions = published["embeddings.position_embeddings"][0]
    weights = {
        "summary": published["embeddings.cls_token"][0, 0] + positions[0],
        "positions": positions[1:].T.unflatten(1, (_TRAINED_GRID, _TRAINED_GRID)),
    }
    for part in ("weight", "bias"):
        weights[f"patches.{part}"] = published[f"embeddings.patch_embeddings.projection.{part}"]
        weights[f"norm.{part}"] = published[f"layernorm.{part}"]
        for number in range(depth):
            layers = _block_from_published(published, f"encoder.layer.{number}", part)
            weights |= {f"blocks.{number}.{name}.{part}": value for name, value in layers.items()}
    return weights


def _block_from_published(published: dict[str, Tensor], block: str, part: str) -> dict[str, Tensor]:
    def layer(name: str) -> Tensor:
        return published[f"{block}.{name}.{part}"]

    def scaled(name: str, scale: str) -> Tensor:
        return torch.einsum("i...,i->i...", layer(name), published[f"{block}.{scale}.lambda1"])

    return dict(
        norm1=layer("norm1"),
        qkv=torch.cat([layer(f"attention.attention.{n}") for n in ("query", "key", "value")]),
        out=scaled("attention.output.dense", "layer_scale1"),
        norm2=layer("norm2"),
        fc1=layer("mlp.fc1"),
        fc2=scaled("mlp.fc2", "layer_scale2"),
    )
