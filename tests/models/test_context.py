import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import nn

from mmdpd.models import ContextResNet, DINOv2
from mmdpd.models.compact import compact, expanded

WIDTH = 128
TINY = dict(type="mmdpd.DINOv2", width=WIDTH, blocks=(1,))


def published_weights():
    """One block, under the makers' names."""
    block = "encoder.layer.0"
    shapes = {
        "embeddings.cls_token": (1, 1, WIDTH),
        "embeddings.position_embeddings": (1, 1 + 37**2, WIDTH),
        f"{block}.layer_scale1.lambda1": (WIDTH,),
        f"{block}.layer_scale2.lambda1": (WIDTH,),
    }
    square = [f"attention.attention.{name}" for name in ("query", "key", "value")]
    layers = {
        "embeddings.patch_embeddings.projection": (WIDTH, 3, 14, 14),
        **dict.fromkeys(["layernorm", f"{block}.norm1", f"{block}.norm2"], (WIDTH,)),
        **{f"{block}.{name}": (WIDTH, WIDTH) for name in [*square, "attention.output.dense"]},
        f"{block}.mlp.fc1": (4 * WIDTH, WIDTH),
        f"{block}.mlp.fc2": (WIDTH, 4 * WIDTH),
    }
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return {name: 0.2 * torch.randn(shape) for name, shape in shapes.items()}


def plain_dinov2(weights, image):
    def layer(name):
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(tokens, name):
        return F.layer_norm(tokens, (WIDTH,), *layer(name), 1e-6)

    block = "encoder.layer.0"
    patches = F.conv2d(image, *layer("embeddings.patch_embeddings.projection"), 14)
    tokens = torch.cat([weights["embeddings.cls_token"][0], patches[0].flatten(1).T])
    tokens = tokens + weights["embeddings.position_embeddings"][0]
    normed = norm(tokens, f"{block}.norm1")
    queries, keys, values = (
        F.linear(normed, *layer(f"{block}.attention.attention.{name}")).split(64, 1)
        for name in ("query", "key", "value")
    )
    heads = [(q @ k.T / 8).softmax(1) @ v for q, k, v in zip(queries, keys, values, strict=True)]
    attended = F.linear(torch.cat(heads, 1), *layer(f"{block}.attention.output.dense"))
    tokens = tokens + attended * weights[f"{block}.layer_scale1.lambda1"]
    hidden = F.gelu(F.linear(norm(tokens, f"{block}.norm2"), *layer(f"{block}.mlp.fc1")))
    mixed = F.linear(hidden, *layer(f"{block}.mlp.fc2"))
    return norm(tokens + mixed * weights[f"{block}.layer_scale2.lambda1"], "layernorm")[1:]


def test_the_makers_weights_give_a_plain_transformers_features(tmp_path):
    torch.manual_seed(0)
    save_file(weights := published_weights(), path := tmp_path / "model.safetensors")
    network, image = DINOv2(WIDTH, (1,), str(path)), torch.randn(1, 3, 518, 518)
    network.init_weights()
    expected = plain_dinov2(weights, image)
    torch.testing.assert_close(network(image)[0].flatten(1).T, expected, atol=1e-4, rtol=0)


def backbone(**settings):
    stages = dict(num_stages=3, strides=(1, 2, 2), dilations=(1, 1, 1), out_indices=(0, 1, 2))
    narrow = dict(depth=18, base_channels=4, stem_channels=4, hidden=8)
    return ContextResNet(TINY, **stages, **narrow, **settings)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 7), (8, 5)])
def test_every_token_comes_back_from_its_window_to_its_place(rows, columns):
    network = backbone(window=3)
    network.context.forward = lambda windows: F.avg_pool2d(windows, 14)
    cells = torch.randn(2, 3, rows, columns)
    features = network._context_of(F.interpolate(cells, scale_factor=32))
    torch.testing.assert_close(features, cells)


def test_the_transformer_is_frozen_and_starts_with_no_say():
    network, images = backbone(), torch.randn(2, 3, 64, 64)
    network.init_weights()
    assert not network.join(network._context_of(images)).any()
    network(images)[-1].sum().backward()
    assert network.join[1].weight.grad.any()
    assert all(weight.grad is None for weight in network.context.parameters())


def test_frozen_linear_layers_are_stored_in_8_bits_and_lose_no_more_when_stored_again():
    network = nn.Sequential(nn.Linear(64, 8).requires_grad_(False), nn.Linear(8, 8))
    stored = compact(network, "")
    assert (stored["0.weight"].dtype, stored["1.weight"].dtype) == (torch.int8, torch.float16)
    torch.testing.assert_close(
        expanded(stored), network.state_dict(), atol=5e-4, rtol=0, check_dtype=False
    )
    network.load_state_dict(expanded(stored))
    torch.testing.assert_close(compact(network, ""), stored)
