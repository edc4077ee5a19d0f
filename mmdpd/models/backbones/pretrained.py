"""ImageNet weights for a backbone, from a file or the Hugging Face Hub."""

from pathlib import Path

from huggingface_hub import hf_hub_download
from torch import nn

from mmdpd.errors import InputError
from mmdpd.models.weights import check_fit, read_checkpoint


def load_pretrained(backbone: nn.Module, source: str) -> None:
    """Fill the backbone, or its `trunk` if it has one. The file may hold more, but not less."""
    trunk = getattr(backbone, "trunk", backbone)
    try:
        weights = read_checkpoint(local_file(source))["state_dict"]
        # Older files have no batch counters, which matter to nothing.
        needed = {k: v for k, v in trunk.state_dict().items() if "num_batches_tracked" not in k}
        weights = {name: weights[name] for name in needed if name in weights}
        check_fit(weights, needed, source)
    except InputError as error:
        raise InputError(
            f"{error}\nPass --backbone-weights FILE with this backbone's weights, "
            "or --backbone-weights none for a random start."
        ) from error
    trunk.load_state_dict(weights, strict=False)


def local_file(source: str) -> Path:
    path = Path(source).expanduser()
    if path.exists() or path.suffix in (".safetensors", ".pth", ".pt", ".bin"):
        return path
    try:
        return Path(hf_hub_download(source, "model.safetensors"))
    except Exception as error:  # The Hub's errors and its HTTP client's share no narrower base.
        raise InputError(
            f"{source}: not a file, and not to be had from the Hugging Face Hub "
            f"({type(error).__name__})."
        ) from error
